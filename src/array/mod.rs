//! Arrays with bounds, and copies between their sections.

mod assign;
mod copies;
mod formulas;
mod staging;
mod transpose;

use std::fmt;

use crate::buffer::View;
use crate::layout::{Arrangement, Section};
use crate::{Buffer, Context, Element, Error, ErrorKind, Layout, Result, Subscripts};

/// An array of rank 1 to 7 on a device: a [`Buffer`] seen through a [`Layout`].
///
/// Like a buffer it is a shared handle. Its clones, sections and transposes name the same memory, and
/// move nothing until they are copied.
#[derive(Clone)]
pub struct Array<T> {
    storage: Buffer<T>,
    layout: Layout,
    /// What a run takes of the storage.
    elements: Buffer<T>,
    /// Whether its order in memory came from an ndarray.
    pub(crate) is_ndarray: bool,
}

/// One side of a copy, without its static type.
#[derive(Clone, Copy)]
pub(crate) struct Strided<'a> {
    storage: &'a View,
    layout: &'a Layout,
}

impl<T: Element> Array<T> {
    /// Sees a buffer of the layout's [`storage_len`](Layout::storage_len) as an array.
    pub fn from_buffer(mut storage: Buffer<T>, layout: Layout) -> Result<Self> {
        check_storage("from_buffer: `storage`", storage.len(), &layout)?;
        storage.untyped.check_dense("from_buffer: `storage`")?;
        (storage.untyped.arrangement, storage.untyped.section) = (Arrangement::NONE, None);
        Ok(Self::new(storage, layout, false))
    }

    /// The storage holds the layout.
    fn new(storage: Buffer<T>, layout: Layout, is_ndarray: bool) -> Self {
        let section = Section::new(layout.shape(), layout.strides());
        let elements = section.and_then(|section| storage.untyped.cut(layout.origin(), section));
        Self {
            elements: Buffer::typed(elements.expect("a layout stays within its storage")),
            storage,
            layout,
            is_ndarray,
        }
    }

    /// The bounds, and where each element lies.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The elements in the order that they lie in memory, for vector math. The array must be
    /// [contiguous](Layout::is_contiguous).
    pub fn buffer(&self) -> Result<Buffer<T>> {
        if !self.layout.is_contiguous() {
            let (layout, strides) = (&self.layout, self.layout.strides());
            let message = format!(
                "buffer: the section {layout} with strides {strides:?} is not contiguous; copy it to an array of its own first"
            );
            return Err(Error::new(ErrorKind::NotContiguous, message));
        }
        let mut buffer = self.storage.view(if self.layout.is_empty() { 0..0 } else { self.layout.span() })?;
        buffer.untyped.arrangement = Arrangement::of(&self.layout, self.is_ndarray);
        Ok(buffer)
    }

    /// The whole vector that the layout indexes, for your own kernels.
    pub fn storage(&self) -> &Buffer<T> {
        &self.storage
    }

    /// The context that the array belongs to, as it was made: on its first stream.
    pub fn context(&self) -> Context {
        self.storage.context()
    }

    /// Names the array's whole allocation in the [`registry`](crate::registry).
    #[must_use]
    pub fn with_label(self, label: &str) -> Self {
        Self { storage: self.storage.with_label(label), ..self }
    }

    /// A part of the array, as [`Layout::section`] gives it.
    pub fn section(&self, subscripts: impl Subscripts) -> Result<Self> {
        self.layout.section(subscripts).map(|layout| self.seen_as(layout))
    }

    /// The same elements with their axes permuted: axis `i` of the result is axis `axes[i]` of this one.
    pub fn transposed(&self, axes: &[usize]) -> Result<Self> {
        self.layout.transposed(axes).map(|layout| self.seen_as(layout))
    }

    /// The same elements with two different axes exchanged.
    pub fn swapped(&self, first: usize, second: usize) -> Result<Self> {
        self.layout.swapped(first, second).map(|layout| self.seen_as(layout))
    }

    /// The same elements with their indices shifted to start at these.
    pub fn with_lower_bounds(&self, lower: &[i64]) -> Result<Self> {
        self.layout.with_lower_bounds(lower).map(|layout| self.seen_as(layout))
    }

    fn seen_as(&self, layout: Layout) -> Self {
        Self::new(self.storage.clone(), layout, self.is_ndarray)
    }

    pub(crate) fn strided(&self) -> Strided<'_> {
        Strided { storage: &self.storage.untyped, layout: &self.layout }
    }
}

/// Every formula and named routine takes an array as it takes a buffer, and pairs it with other arrays by their indices.
/// What needs a plain range, such as a transfer or a kernel, refuses a section with gaps.
impl<T> std::ops::Deref for Array<T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.elements
    }
}

impl<T> fmt::Debug for Array<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let storage = &self.storage.untyped;
        write!(f, "Array({} {} on {})", storage.dtype, self.layout, storage.owner().spec)
    }
}

fn check_storage(name: &str, len: usize, layout: &Layout) -> Result<()> {
    if len == layout.storage_len() {
        return Ok(());
    }
    let message =
        format!("{name} has {len} elements, but the layout {layout} is stored in {}", layout.storage_len());
    Err(Error::new(ErrorKind::LengthMismatch, message))
}

fn check_shapes(dst: &Layout, src: &Layout) -> Result<()> {
    if dst.shape() == src.shape() {
        return Ok(());
    }
    let message = format!(
        "`dst` has the bounds {dst} but `src` has {src}; the shapes {:?} and {:?} must be equal",
        dst.shape(),
        src.shape()
    );
    Err(Error::new(ErrorKind::LengthMismatch, message))
}
