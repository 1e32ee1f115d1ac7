//! The functions of formulas that work position by position.

use std::marker::PhantomData;

use super::nodes::{
    Applied, AtMost, Below, Binary, Compare, Conjugate, Convert, Coordinate, Equal, Imaginary, Index, Larger,
    Magnitude, Root, Select, Smaller, Unary, Unequal,
};
use super::{Expr, Formula};
use crate::{ComplexNumber, Element, Float, Number, Real};

type Comparison<T, Op, X, Y> = Formula<i32, Compare<T, Op, X, Y>>;

/// A scalar as a formula. Code that is generic over the element type needs it to the left of a
/// formula: `scalar(alpha) * (&x + &y)`.
#[inline]
pub fn scalar<T: Element>(value: T) -> Formula<T, T> {
    Formula::new(value)
}

/// The index along an axis of the run's arrays. Both count from 0, whatever the arrays' bounds.
#[inline]
pub fn index_along(axis: usize) -> Formula<i64, Coordinate> {
    Formula::new(Coordinate(axis))
}

/// The position in the run, counted from 0: within a view, within a mask, or within a contiguous copy of a section.
#[inline]
pub fn index() -> Formula<i64, Index> {
    Formula::new(Index)
}

/// `|x|`. The least integer is its own magnitude.
#[inline]
pub fn abs<T: Real, X: Expr<T>>(x: X) -> Formula<T, Unary<Magnitude, X>> {
    Formula::new(Unary(Magnitude, x))
}

/// The correctly rounded square root.
#[inline]
pub fn sqrt<T: Float, X: Expr<T>>(x: X) -> Formula<T, Unary<Root, X>> {
    Formula::new(Unary(Root, x))
}

/// The smaller of two values at each position. NaN propagates, and -0 is below +0.
#[inline]
pub fn minimum<T: Real, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Applied<T, Smaller, X, Y> {
    Formula::new(Binary(Smaller, x, y))
}

/// The larger of two values at each position. NaN propagates, and +0 is above -0.
#[inline]
pub fn maximum<T: Real, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Applied<T, Larger, X, Y> {
    Formula::new(Binary(Larger, x, y))
}

/// 1 where `x == y`, and 0 elsewhere.
#[inline]
pub fn eq<T: Number, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Comparison<T, Equal, X, Y> {
    Formula::new(Compare(PhantomData, Equal, x, y))
}

/// 1 where `x != y`, which includes every NaN, and 0 elsewhere.
#[inline]
pub fn ne<T: Number, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Comparison<T, Unequal, X, Y> {
    Formula::new(Compare(PhantomData, Unequal, x, y))
}

/// 1 where `x < y`, and 0 elsewhere.
#[inline]
pub fn lt<T: Real, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Comparison<T, Below, X, Y> {
    Formula::new(Compare(PhantomData, Below, x, y))
}

/// 1 where `x <= y`, and 0 elsewhere.
#[inline]
pub fn le<T: Real, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Comparison<T, AtMost, X, Y> {
    Formula::new(Compare(PhantomData, AtMost, x, y))
}

/// 1 where `x > y`, and 0 elsewhere.
#[inline]
pub fn gt<T: Real, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Comparison<T, Below, Y, X> {
    lt(y, x)
}

/// 1 where `x >= y`, and 0 elsewhere.
#[inline]
pub fn ge<T: Real, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Comparison<T, AtMost, Y, X> {
    le(y, x)
}

/// `then` where `condition` is not 0, and `otherwise` elsewhere, with all bits kept.
///
/// ```
/// # use devmath::{gt, select};
/// # let ctx = devmath::Context::from_env()?;
/// let x = ctx.upload(&[4.0, 0.0, -1.0])?;
/// ctx.run(x.set(select(gt(&x, 0.0), 1.0 / &x, 0.0)))?;
/// assert_eq!(ctx.download(&x)?, [0.25, 0.0, 0.0]);
/// # Ok::<(), devmath::Error>(())
/// ```
#[inline]
pub fn select<T: Element, C: Expr<i32>, X: Expr<T>, Y: Expr<T>>(
    condition: C,
    then: X,
    otherwise: Y,
) -> Formula<T, Select<C, X, Y>> {
    Formula::new(Select(condition, then, otherwise))
}

/// `x` in another element type, as Rust's `as` gives it: a float saturates to an integer, and NaN
/// gives 0. A real `x` becomes `(x, +0)`, and a complex one gives a real type its real part.
///
/// ```
/// # use devmath::{convert, index};
/// # let ctx = devmath::Context::from_env()?;
/// let x = ctx.zeros::<f32>(3)?;
/// ctx.run(x.set(convert::<f32, _, _>(index()) * 0.5))?;
/// assert_eq!(ctx.download(&x)?, [0.0, 0.5, 1.0]);
/// # Ok::<(), devmath::Error>(())
/// ```
#[inline]
pub fn convert<To: Element, From: Element, X: Expr<From>>(x: X) -> Formula<To, Convert<From, To, X>> {
    Formula::new(Convert(PhantomData, x))
}

/// The complex conjugate.
#[inline]
pub fn conj<Z: ComplexNumber, X: Expr<Z>>(z: X) -> Formula<Z, Unary<Conjugate, X>> {
    Formula::new(Unary(Conjugate, z))
}

/// The real part.
#[inline]
pub fn re<Z: ComplexNumber, X: Expr<Z>>(z: X) -> Formula<Z::Part, Convert<Z, Z::Part, X>> {
    convert(z)
}

/// The imaginary part.
#[inline]
pub fn im<Z: ComplexNumber, X: Expr<Z>>(z: X) -> Formula<Z::Part, Imaginary<Z, X>> {
    Formula::new(Imaginary(PhantomData, z))
}
