//! `&`, `|` and `!` on comparisons.

use std::ops::{BitAnd, BitOr, Not};

use devmath_hal::CompareOp;

use super::nodes::{Applied, Binary, Both, Compare, Denial, Either, Operation};
use super::{Expr, Formula};
use crate::Element;

/// A comparison, or what `&`, `|` and `!` make of comparisons. It is 1 or 0 at each position.
///
/// A function that returns one writes `Formula<i32, impl Condition>`. It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a comparison",
    note = "`&`, `|` and `!` take comparisons, not the bits of integers; compare first, as in `ne(x, 0)`"
)]
pub trait Condition: Expr<i32> {}

impl<C: Condition> Condition for Formula<i32, C> {}
impl<T: Element, Op: Operation<CompareOp>, X: Expr<T>, Y: Expr<T>> Condition for Compare<T, Op, X, Y> {}
impl<X: Condition, Y: Condition> Condition for Binary<Both, X, Y> {}
impl<X: Condition, Y: Condition> Condition for Binary<Either, X, Y> {}
impl<C: Condition> Condition for Denial<C> {}

macro_rules! connective {
    ($trait:ident $method:ident $op:ident) => {
        impl<X: Condition, Y: Condition> $trait<Y> for Formula<i32, X> {
            type Output = Applied<i32, $op, X, Y>;

            #[inline]
            fn $method(self, right: Y) -> Self::Output {
                Formula::new(Binary($op, self.tree, right))
            }
        }
    };
}

connective!(BitAnd bitand Both);
connective!(BitOr bitor Either);

impl<C: Condition> Not for Formula<i32, C> {
    type Output = Formula<i32, Denial<C>>;

    #[inline]
    fn not(self) -> Self::Output {
        Formula::new(Denial(self.tree))
    }
}
