//! A kernel's parameters as Rust types: what a launch takes for each, and what the closure gets.

use std::ops::Index;

use devmath_hal::{Parameter, Scalar};

use crate::buffer::View;
use crate::{Buffer, Element};

/// What a kernel's source declares as `const T *` or `const T &`. In a closure, its indices are checked.
#[derive(Clone, Copy, Debug)]
pub struct Input<T>(Output<T>);

/// What a kernel's source declares as `T *` or `T &`. In a closure, its indices are checked.
#[derive(Clone, Copy, Debug)]
pub struct Output<T> {
    first: *mut T,
    len: usize,
}

// SAFETY: one exists only during a launch, whose caller promises that the kernel's points do not race.
unsafe impl<T: Element> Sync for Output<T> {}

#[allow(clippy::len_without_is_empty, reason = "a point has no use for it")]
impl<T: Element> Input<T> {
    /// The number of elements.
    pub fn len(self) -> usize {
        self.0.len
    }
}

#[allow(clippy::len_without_is_empty, reason = "a point has no use for it")]
impl<T: Element> Output<T> {
    /// The number of elements.
    pub fn len(self) -> usize {
        self.len
    }

    /// The element at `index`.
    #[inline]
    #[track_caller]
    pub fn get(self, index: usize) -> T {
        // SAFETY: the index is checked, and `launch` requires that no other point writes this element.
        unsafe { *self.element(index) }
    }

    /// Sets the element at `index`.
    #[inline]
    #[track_caller]
    pub fn set(self, index: usize, value: T) {
        // SAFETY: as in `get`.
        unsafe { *self.element(index) = value }
    }

    #[inline]
    #[track_caller]
    fn element(self, index: usize) -> *mut T {
        let len = self.len;
        assert!(index < len, "a kernel used index {index} of an array of {len} elements");
        self.first.wrapping_add(index)
    }
}

impl<T: Element> Index<usize> for Input<T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: usize) -> &T {
        // SAFETY: the index is checked, and `launch` requires that nothing sets the element while this lasts.
        unsafe { &*self.0.element(index) }
    }
}

/// An argument without its static type.
#[derive(Clone, Copy)]
pub struct Untyped<'a>(pub(super) Given<'a>);

#[derive(Clone, Copy)]
pub(super) enum Given<'a> {
    Array(&'a View),
    Value(Scalar),
}

pub trait Kind: Copy + Sync + 'static {
    type Argument<'a>: Copy;
    const PARAMETER: Parameter;

    fn untyped(argument: Self::Argument<'_>) -> Untyped<'_>;

    /// # Safety
    /// As for [`Parameters::on_host`].
    unsafe fn on_host(argument: Self::Argument<'_>) -> Self;
}

impl<T: Element> Kind for T {
    type Argument<'a> = T;
    const PARAMETER: Parameter = Parameter::Value(T::DTYPE);

    fn untyped(value: Self::Argument<'_>) -> Untyped<'_> {
        Untyped(Given::Value(value.into()))
    }

    unsafe fn on_host(value: T) -> T {
        value
    }
}

impl<T: Element> Kind for Output<T> {
    type Argument<'a> = &'a Buffer<T>;
    const PARAMETER: Parameter = Parameter::Output(T::DTYPE);

    fn untyped(buffer: Self::Argument<'_>) -> Untyped<'_> {
        Untyped(Given::Array(&buffer.untyped))
    }

    unsafe fn on_host(buffer: &Buffer<T>) -> Self {
        Self { first: std::ptr::with_exposed_provenance_mut(buffer.address()), len: buffer.len() }
    }
}

impl<T: Element> Kind for Input<T> {
    type Argument<'a> = &'a Buffer<T>;
    const PARAMETER: Parameter = Parameter::Input(T::DTYPE);

    fn untyped(buffer: Self::Argument<'_>) -> Untyped<'_> {
        Output::untyped(buffer)
    }

    unsafe fn on_host(buffer: &Buffer<T>) -> Self {
        // SAFETY: the input, like the output in it, serves only a launch on this buffer in host memory.
        Self(unsafe { Output::on_host(buffer) })
    }
}

pub trait Sealed {}

/// A kernel's parameters: a tuple of 1 to 24 of [`Input`], [`Output`] and element types. It cannot be
/// implemented outside this crate.
pub trait Parameters: Sealed + Copy + Sync + 'static {
    /// What a launch takes: the same tuple, with a `&Buffer<T>` for each array.
    type Arguments<'a>: Copy;

    #[doc(hidden)]
    const LIST: &'static [Parameter];

    #[doc(hidden)]
    fn untyped(arguments: Self::Arguments<'_>) -> impl AsRef<[Untyped<'_>]>;

    /// # Safety
    /// What it gives is used only by a launch on these arguments, on a device that works in host memory.
    #[doc(hidden)]
    unsafe fn on_host(arguments: Self::Arguments<'_>) -> Self;
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($name:ident)+) => {
        impl<$($name: Kind),+> Sealed for ($($name,)+) {}

        #[allow(non_snake_case)]
        impl<$($name: Kind),+> Parameters for ($($name,)+) {
            type Arguments<'a> = ($($name::Argument<'a>,)+);
            const LIST: &'static [Parameter] = &[$($name::PARAMETER),+];

            fn untyped(arguments: Self::Arguments<'_>) -> impl AsRef<[Untyped<'_>]> {
                let ($($name,)+) = arguments;
                [$($name::untyped($name)),+]
            }

            unsafe fn on_host(($($name,)+): Self::Arguments<'_>) -> Self {
                // SAFETY: each part serves only the launch that the tuple does, on its own argument.
                unsafe { ($($name::on_host($name),)+) }
            }
        }
    };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T U V W X);
