//! `+ - * / %` and negation on buffers, formulas and scalars.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use num_complex::Complex;

use super::nodes::{Applied, Binary, Minus, Negative, Over, Plus, Remainder, Times, Unary};
use super::number::Integer;
use super::{Expr, Formula};
use crate::{Buffer, DeviceScalar, Number};

/// Calls a macro once for each binary operator.
macro_rules! each_operator {
    ($implement:ident!($($argument:tt)*)) => {
        $implement!(Add add Plus, $($argument)*);
        $implement!(Sub sub Minus, $($argument)*);
        $implement!(Mul mul Times, $($argument)*);
        $implement!(Div div Over, $($argument)*);
    };
}

macro_rules! formula_on_the_left {
    ($trait:ident $method:ident $op:ident,) => {
        impl<T: Number, X: Expr<T>, Y: Expr<T>> $trait<Y> for Formula<T, X> {
            type Output = Applied<T, $op, X, Y>;

            #[inline]
            fn $method(self, right: Y) -> Self::Output {
                Formula::new(Binary($op, self.tree, right))
            }
        }
    };
}

macro_rules! buffer_on_the_left {
    ($trait:ident $method:ident $op:ident, $buffer:ty) => {
        impl<T: Number, Y: Expr<T>> $trait<Y> for $buffer {
            type Output = Applied<T, $op, Self, Y>;

            #[inline]
            fn $method(self, right: Y) -> Self::Output {
                Formula::new(Binary($op, self, right))
            }
        }
    };
}

/// The orphan rule allows a scalar on the left only type by type.
macro_rules! scalar_on_the_left {
    ($trait:ident $method:ident $op:ident, for $holder:ident: $($scalar:ty),*) => {$(
        scalar_on_the_left!(@one $trait $method $op, $scalar, [] $holder<$scalar>);
        scalar_on_the_left!(@one $trait $method $op, $scalar, ['a] &'a $holder<$scalar>);
    )*};
    ($trait:ident $method:ident $op:ident, $($scalar:ty),*) => {$(
        scalar_on_the_left!(@one $trait $method $op, $scalar, [] Buffer<$scalar>);
        scalar_on_the_left!(@one $trait $method $op, $scalar, ['a] &'a Buffer<$scalar>);
        scalar_on_the_left!(@one $trait $method $op, $scalar, ['a, 'b] &'a &'b Buffer<$scalar>);
        scalar_on_the_left!(@one $trait $method $op, $scalar, ['a] &'a DeviceScalar<$scalar>);
        scalar_on_the_left!(@one $trait $method $op, $scalar, [E] Formula<$scalar, E>);
    )*};
    (@one $trait:ident $method:ident $op:ident, $scalar:ty, [$($generics:tt)*] $right:ty) => {
        #[doc(hidden)]
        impl<$($generics)*> $trait<$right> for $scalar {
            type Output = Applied<$scalar, $op, $scalar, $right>;

            #[inline]
            fn $method(self, right: $right) -> Self::Output {
                Formula::new(Binary($op, self, right))
            }
        }
    };
}

macro_rules! negation {
    ($([$($generics:tt)*] $operand:ty),*) => {$(
        impl<T: Number, $($generics)*> Neg for $operand {
            type Output = Formula<T, Unary<Negative, Self>>;

            #[inline]
            fn neg(self) -> Self::Output {
                Formula::new(Unary(Negative, self))
            }
        }
    )*};
}

macro_rules! remainder {
    ($([$($generics:tt)*] $left:ty),*) => {$(
        impl<T: Integer, Y: Expr<T>, $($generics)*> Rem<Y> for $left {
            type Output = Formula<T, Remainder<false, Self, Y>>;

            #[inline]
            fn rem(self, right: Y) -> Self::Output {
                Formula::new(Remainder(self, right))
            }
        }
    )*};
    ($scalar:ty: $([$($generics:tt)*] $right:ty),*) => {$(
        #[doc(hidden)]
        impl<$($generics)*> Rem<$right> for $scalar {
            type Output = Formula<$scalar, Remainder<false, $scalar, $right>>;

            #[inline]
            fn rem(self, right: $right) -> Self::Output {
                Formula::new(Remainder(self, right))
            }
        }
    )*};
    ($($scalar:ty),*) => {$(
        remainder!($scalar: [] Buffer<$scalar>, ['a] &'a Buffer<$scalar>, ['a, 'b] &'a &'b Buffer<$scalar>);
        remainder!($scalar: ['a] &'a DeviceScalar<$scalar>, [E] Formula<$scalar, E>);
    )*};
}

each_operator!(formula_on_the_left!());
each_operator!(buffer_on_the_left!(Buffer<T>));
each_operator!(buffer_on_the_left!(&Buffer<T>));
each_operator!(buffer_on_the_left!(&&Buffer<T>));
each_operator!(buffer_on_the_left!(DeviceScalar<T>));
each_operator!(buffer_on_the_left!(&DeviceScalar<T>));
each_operator!(buffer_on_the_left!(&&DeviceScalar<T>));
each_operator!(scalar_on_the_left!(i32, i64, f32, f64, Complex<f32>, Complex<f64>));
negation!([] Buffer<T>, [] &Buffer<T>, [] &&Buffer<T>, [E] Formula<T, E>);
negation!([] DeviceScalar<T>, [] &DeviceScalar<T>, [] &&DeviceScalar<T>);
remainder!([] Buffer<T>, [] &Buffer<T>, [] &&Buffer<T>, [E] Formula<T, E>);
remainder!([] DeviceScalar<T>, [] &DeviceScalar<T>, [] &&DeviceScalar<T>);
remainder!(i32, i64);

pub(crate) use {buffer_on_the_left, each_operator, negation, remainder, scalar_on_the_left};
