//! Arrays whose element type is known only at run time.

use std::fmt;
use std::ops::RangeBounds;

use devmath_hal::with_type;

use crate::buffer::View;
use crate::layout::Section;
use crate::{Array, Buffer, Context, DType, DeviceScalar, Element, Error, ErrorKind, Layout, Result};

/// A column-major array that carries its element type at run time, made by [`Context::variable`].
///
/// It is a shared handle. [`Context::typed`] has its routines, and [`buffer`](Self::buffer) leads to all others.
#[derive(Clone)]
pub struct Variable {
    pub(crate) view: View,
    /// `None` at rank 1, which other languages make for every argument of every call.
    shape: Option<Box<[usize]>>,
}

impl Variable {
    /// The element type.
    pub fn dtype(&self) -> DType {
        self.view.dtype
    }

    /// The number of elements along each axis.
    pub fn shape(&self) -> &[usize] {
        let of_section = self.view.section.as_ref().map(|section| &section.shape[..]);
        of_section.or(self.shape.as_deref()).unwrap_or(std::slice::from_ref(&self.view.len))
    }

    /// The same memory as a buffer, if `T` is the element type.
    pub fn buffer<T: Element>(&self) -> Result<Buffer<T>> {
        self.as_buffer().cloned()
    }

    /// As [`buffer`](Self::buffer), without a new handle.
    #[doc(hidden)]
    #[inline]
    pub fn as_buffer<T: Element>(&self) -> Result<&Buffer<T>> {
        if T::DTYPE != self.dtype() {
            let message = format!("the variable holds {}, not {}", self.dtype(), T::DTYPE);
            return Err(Error::new(ErrorKind::TypeMismatch, message));
        }
        // SAFETY: a buffer is a transparent wrapper of a view that holds `T`, as this one has been found to.
        Ok(unsafe { &*std::ptr::from_ref(&self.view).cast() })
    }

    /// The `len` elements of any type at an address, unless they are misaligned, reach outside this variable, or
    /// are of a type that the device lacks.
    #[doc(hidden)]
    #[inline]
    pub fn elements_at(&self, address: usize, dtype: DType, len: usize) -> Option<Self> {
        let (view, size) = (&self.view, dtype.size());
        let before = address.checked_sub(view.address())?;
        let fits = len.checked_mul(size)? <= view.bytes().checked_sub(before)?;
        let is_usable = address & (size - 1) == 0 && (view.owner().has_f64 || !dtype.needs_f64());
        let offset = view.location().offset + before;
        // SAFETY: the elements are aligned and lie within an initialised view, and any bytes are an element.
        let part = || unsafe { View::within(view.allocation.clone(), offset, dtype, len) };
        (fits && is_usable).then(|| Self { view: part(), shape: None })
    }

    /// The elements that a shape and strides name, counted from element `first` of this variable, which is no section.
    /// A run pairs them with those of other sections by their indices.
    #[doc(hidden)]
    pub fn section(&self, first: usize, shape: &[usize], strides: &[isize]) -> Result<Self> {
        Ok(Self { view: self.view.cut(first, Section::shared(shape, strides)?)?, shape: None })
    }

    /// The same memory as an array, if `T` is the element type.
    pub fn array<T: Element>(&self) -> Result<Array<T>> {
        if let Some(section) = &self.view.section {
            let span = self.as_buffer::<T>()?.untyped.part(0..section.span);
            return Array::from_buffer(
                Buffer::typed(span),
                Layout::strided(&section.shape, &section.strides)?,
            );
        }
        Array::from_buffer(self.buffer()?, Layout::column_major(self.shape())?)
    }

    /// A range of a variable of rank 1, as a variable that shares its memory.
    #[doc(alias = "devObject_check1d")]
    pub fn view(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        if self.shape().len() > 1 {
            let message = format!(
                "view: the variable has the shape {:?}, but only one of rank 1 has ranges",
                self.shape()
            );
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        Ok(Self { view: self.view.checked_part(range)?, shape: None })
    }

    /// Names the variable's whole allocation in the [`registry`](crate::registry).
    #[must_use]
    pub fn with_label(self, label: &str) -> Self {
        *self.view.allocation.label.lock() = label.into();
        self
    }
}

/// The same memory as a variable of rank 1.
impl<T: Element> From<Buffer<T>> for Variable {
    fn from(buffer: Buffer<T>) -> Self {
        Self { view: buffer.untyped, shape: None }
    }
}

/// The same elements as a variable with the array's shape, which a script pairs with others by their indices.
impl<T: Element> From<Array<T>> for Variable {
    fn from(array: Array<T>) -> Self {
        Buffer::clone(&array).into()
    }
}

/// The same memory as a variable of one element, which a script takes for a parameter `T &`.
impl<T: Element> From<DeviceScalar<T>> for Variable {
    fn from(scalar: DeviceScalar<T>) -> Self {
        scalar.0.into()
    }
}

impl fmt::Debug for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Variable({} {:?} on {})", self.dtype(), self.shape(), self.view.owner().spec)
    }
}

// Whatever chooses among compiled loops is inline, so that only programs that use it compile them all.

/// # Typed variables
impl Context {
    /// A new variable of zeros, with 1 to 7 axes.
    ///
    /// ```
    /// # use devmath::{Complex, DType};
    /// # let ctx = devmath::Context::from_env()?;
    /// let (n, x) = (ctx.variable("integer".parse()?, &[2])?, ctx.variable(DType::F32, &[2])?);
    /// let (z, typed) = (ctx.variable(DType::C32, &[2])?, ctx.typed());
    /// typed.upload_into(&n, &[3, 4])?;
    /// typed.upload_into(&x, &[0.5_f32, 0.25])?;
    /// typed.col3(&z, &n, &x)?; // converts both to complex, in the same kernel
    /// assert_eq!(typed.download::<Complex<f32>>(&z)?, [1.5.into(), 1.0.into()]);
    /// assert!(typed.col3(&n, &n, &x).is_err()); // it would narrow x
    /// # Ok::<(), devmath::Error>(())
    /// ```
    #[doc(alias = "allocate_dv")]
    #[inline]
    pub fn variable(&self, dtype: DType, shape: &[usize]) -> Result<Variable> {
        let made = Layout::column_major(shape).and_then(|layout| {
            let view = with_type!(dtype, T => self.zeros::<T>(layout.len())?.untyped);
            Ok(Variable { view, shape: (shape.len() > 1).then(|| shape.into()) })
        });
        made.map_err(|error| error.during("variable"))
    }
}
