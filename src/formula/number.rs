//! The element types, grouped by the operations that they have.

use std::ops::{Add, Div, Mul, Neg, Sub};

use num_traits::Num;

use super::nodes::{Applied, Minus, Over, Plus, Times};
use crate::{Buffer, Complex, Element};

/// An element type with `+ - * /` and negation: any but `i8` and `i16`.
///
/// In code that is generic over it, a scalar can stand to the left of a buffer, as in `alpha * &p`.
/// To the left of a longer formula it needs [`scalar`](crate::scalar).
pub trait Number:
    Element
    + Num
    + Neg<Output = Self>
    + LeftOf<Buffer<Self>>
    + for<'a> LeftOf<&'a Buffer<Self>>
    + for<'a, 'b> LeftOf<&'a &'b Buffer<Self>>
{
}

/// A scalar that makes a formula with an operator and a `B`.
pub trait LeftOf<B>:
    Sized
    + Add<B, Output = Applied<Self, Plus, Self, B>>
    + Sub<B, Output = Applied<Self, Minus, Self, B>>
    + Mul<B, Output = Applied<Self, Times, Self, B>>
    + Div<B, Output = Applied<Self, Over, Self, B>>
{
}

impl<T, B> LeftOf<B> for T where
    T: Add<B, Output = Applied<T, Plus, T, B>>
        + Sub<B, Output = Applied<T, Minus, T, B>>
        + Mul<B, Output = Applied<T, Times, T, B>>
        + Div<B, Output = Applied<T, Over, T, B>>
{
}

/// A real or complex floating-point number, whose sums have its own type: what a solver is generic over.
pub trait Inexact: Number + Element<Sum = Self> {
    /// The nearest value to a real constant.
    fn from_f64(value: f64) -> Self {
        Self::convert_from(value.into())
    }
}

/// A number with an order: `i32`, `i64`, `f32` or `f64`.
pub trait Real: Number + PartialOrd {}

/// `i32` or `i64`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `i32` or `i64`",
    note = "only integers have a remainder; for floats, write `x - y * floor(x / y)`"
)]
pub trait Integer: Real {}

/// `f32` or `f64`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `f32` or `f64`",
    note = "`devmath::convert` makes a float of an integer, and `re` and `im` give the parts of a complex number"
)]
pub trait Float: Real + Inexact + num_traits::Float {}

/// `Complex<f32>` or `Complex<f64>`.
pub trait ComplexNumber: Inexact {
    /// The type of the real and the imaginary part.
    type Part: Float;
}

macro_rules! classes {
    ($($class:ident: $($type:ty),*;)*) => { $($(impl $class for $type {})*)* };
}

classes! {
    Number: i32, i64, f32, f64, Complex<f32>, Complex<f64>;
    Inexact: f32, f64, Complex<f32>, Complex<f64>;
    Real: i32, i64, f32, f64;
    Integer: i32, i64;
    Float: f32, f64;
}

impl ComplexNumber for Complex<f32> {
    type Part = f32;
}

impl ComplexNumber for Complex<f64> {
    type Part = f64;
}
