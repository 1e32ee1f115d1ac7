//! The element types.

use std::fmt::Display;

use devmath_hal::Arithmetic;
use num_complex::Complex;
use num_traits::{One, Zero};

/// What a [`Buffer`](crate::Buffer) can hold: `i8`, `i16`, `i32`, `i64`, `f32`, `f64`, `Complex<f32>` or
/// `Complex<f64>`.
///
/// Every element type can be filled, copied, transposed, converted and summed.
pub trait Element: Arithmetic + Display + Zero + One {
    /// The type of a sum: `i64` for integers, and the type itself otherwise.
    type Sum: Element;

    /// The type in which a sum is accumulated.
    #[doc(hidden)]
    type Accumulator: Arithmetic;
}

/// A type whose sums have that same type.
pub trait OwnSum: Arithmetic + Display + Zero + One {
    type Accumulator: Arithmetic;
}

// One impl for them all lets the compiler type the sum of `[1.0, 2.0]` before it has chosen f32 or f64.
impl<T: OwnSum> Element for T {
    type Sum = T;
    type Accumulator = <T as OwnSum>::Accumulator;
}

macro_rules! summed_in {
    ($($integer:ty),*; $($inexact:ty: $accumulator:ty),*) => {
        $(impl Element for $integer {
            type Sum = i64;
            type Accumulator = i64;
        })*
        $(impl OwnSum for $inexact {
            type Accumulator = $accumulator;
        })*
    };
}

summed_in!(i8, i16, i32, i64; f32: f64, f64: f64, Complex<f32>: Complex<f64>, Complex<f64>: Self);
