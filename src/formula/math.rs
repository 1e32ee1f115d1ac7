//! The math functions of formulas. They give the same bits on every backend.
//!
//! ```
//! use devmath::math::{cos, exp, powi};
//! # let ctx = devmath::Context::from_env()?;
//!
//! let x = ctx.upload(&[0.0, 40.0])?;
//! ctx.run(x.set(cos(&x) * exp(-powi::<2, _, _>(&x)) + 1.0))?;
//! assert_eq!(ctx.download(&x)?, [2.0, 1.0]);
//! # Ok::<(), devmath::Error>(())
//! ```
//!
//! Those that round are within 1 ulp, and have C's special values. `use devmath::*` does not bring them in, so
//! they never clash with another crate's `exp` or `pow`.

pub use super::logic::Condition;
use super::nodes::{self, Applied, Binary, Fma, Power, Remainder, Unary};
pub use super::number::Integer;
use super::{Expr, Formula};
use crate::{Float, Number};

macro_rules! of_one {
    ($($(#[$doc:meta])* $name:ident: $op:ident,)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name<T: Float, X: Expr<T>>(x: X) -> Formula<T, Unary<nodes::$op, X>> {
            Formula::new(Unary(nodes::$op, x))
        }
    )*};
}

of_one! {
    /// e to the power of `x`.
    exp: Exp,
    /// The natural logarithm.
    log: Log,
    /// The sine of an angle in radians.
    sin: Sin,
    /// The cosine of an angle in radians.
    cos: Cos,
    /// The tangent of an angle in radians.
    tan: Tan,
    /// The angle from -π/2 to π/2 whose sine is `x`.
    asin: Asin,
    /// The angle from 0 to π whose cosine is `x`.
    acos: Acos,
    /// The hyperbolic tangent.
    tanh: Tanh,
    /// The cube root, which has the sign of `x`.
    cbrt: Cbrt,
    /// The nearest whole number that is not above `x`.
    floor: Floor,
    /// The nearest whole number that is not below `x`.
    ceil: Ceil,
}

/// `x` to the power of `y`. For a small whole exponent, [`powi`] is much quicker.
#[inline]
pub fn pow<T: Float, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Applied<T, nodes::Pow, X, Y> {
    Formula::new(Binary(nodes::Pow, x, y))
}

/// The angle from -π to π of the point `(x, y)`.
#[inline]
pub fn atan2<T: Float, Y: Expr<T>, X: Expr<T>>(y: Y, x: X) -> Applied<T, nodes::Atan2, Y, X> {
    Formula::new(Binary(nodes::Atan2, y, x))
}

/// The magnitude of `x` with the sign of `y`.
#[inline]
pub fn copysign<T: Float, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Applied<T, nodes::CopySign, X, Y> {
    Formula::new(Binary(nodes::CopySign, x, y))
}

/// `a * b + c`, rounded once.
#[inline]
pub fn fma<T: Float, A: Expr<T>, B: Expr<T>, C: Expr<T>>(a: A, b: B, c: C) -> Formula<T, Fma<A, B, C>> {
    Formula::new(Fma(a, b, c))
}

/// `x` to the power of `N`, by squares and products, as `x ** N` in a script. It is 1 for `N` = 0, and the
/// reciprocal of a power for a negative `N`, which integers do not have:
///
/// ```compile_fail,E0080
/// # let ctx = devmath::Context::from_env()?;
/// let k = ctx.upload(&[2_i32])?;
/// ctx.run(k.set(devmath::math::powi::<-1, _, _>(&k)))?;
/// # Ok::<(), devmath::Error>(())
/// ```
#[inline]
pub fn powi<const N: i32, T: Number, X: Expr<T>>(x: X) -> Formula<T, Power<N, X>> {
    const { assert!(N >= 0 || !T::DTYPE.is_integer(), "an integer has no negative power; `convert` it first") };
    Formula::new(Power(x, ()))
}

/// The remainder that has the sign of `y`, as a periodic index needs. That of `x % y` has the sign of `x`. Both
/// give `x` where `y` is 0.
#[inline]
pub fn modulo<T: Integer, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Formula<T, Remainder<true, X, Y>> {
    Formula::new(Remainder(x, y))
}
