//! The nodes of a formula. An inner node is an [`Expr`](super::Expr) over expressions and a [`Node`] over nodes.

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use bytemuck::Zeroable;
use devmath_hal::{BinaryOp, CompareOp, Fixed, ProgramBuilder, UnaryOp, Value};
use devmath_host::compiled::Operands;

use crate::{Element, Result};

/// A calculation that gives a `T` at each position, made with operators and this crate's functions.
///
/// It does nothing until it is part of a statement given to [`Context::run`](crate::Context::run).
/// It is evaluated in the order written. `E` records its structure; a function that returns a formula
/// writes `Formula<T, impl Expr<T>>`.
#[derive(Clone, Copy)]
#[must_use = "a formula does nothing until `Context::run` runs it"]
pub struct Formula<T, E> {
    pub(super) tree: E,
    element: PhantomData<T>,
}

impl<T, E> Formula<T, E> {
    #[inline]
    pub(crate) fn new(tree: E) -> Self {
        Self { tree, element: PhantomData }
    }
}

impl<T: Element, E> fmt::Debug for Formula<T, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Formula({})", T::DTYPE)
    }
}

/// The formula `x op y`.
pub type Applied<T, Op, X, Y> = Formula<T, Binary<Op, X, Y>>;

/// A bound formula. Its two methods must compute the same thing.
pub trait Node: Copy + Sync + 'static {
    type Element: Element;

    /// Whether it holds a function such as `exp`, so that a row of it comes from [`costly_row`].
    const IS_COSTLY: bool = false;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value>;

    /// # Safety
    /// `frame` has the operands that the node was bound to, and `position` is below the run's length.
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> Self::Element;
}

/// The values of a node that [is costly](Node::IS_COSTLY), at `N` positions from `first`.
///
/// Only here are its math functions inlined, in their forms without a branch. Everywhere else they are calls, which
/// take every argument and cost nothing to compile.
///
/// # Safety
/// As for [`Node::at`], at each of those positions.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "an iterator would be more code to optimise in every formula")]
pub unsafe fn costly_row<X: Node, const N: usize>(
    node: &X,
    frame: Operands<'_>,
    first: usize,
) -> [X::Element; N] {
    let (mut row, has_met_rare) = ([X::Element::zeroed(); N], Cell::new(false));
    if const { N > 1 } {
        for lane in 0..N {
            // SAFETY: `frame` has the node's operands, and the run has this position.
            row[lane] = unsafe { node.at(frame.in_vectors(&has_met_rare), first + lane) };
        }
    }
    if N == 1 || has_met_rare.get() {
        // SAFETY: as above.
        return unsafe { row_by_calls(node, frame, first) };
    }
    row
}

#[cold]
#[inline(never)]
unsafe fn row_by_calls<X: Node, const N: usize>(
    node: &X,
    frame: Operands<'_>,
    first: usize,
) -> [X::Element; N] {
    // SAFETY: `frame` has the node's operands, and the run has the `N` positions from `first`.
    std::array::from_fn(|lane| unsafe { node.at(frame, first + lane) })
}

/// A node that can also be written.
pub trait Place: Node {
    const MASKED: bool;

    fn operand(&self) -> usize;

    /// # Safety
    /// As for [`Node::at`].
    unsafe fn address(&self, frame: Operands<'_>, position: usize) -> *mut Self::Element;
}

/// An operation as a type, so that a host loop has it as a constant.
pub trait Operation<Kind>: Fixed<Kind> + Copy + Sync + 'static {}

macro_rules! operations {
    ($kind:ident: $($name:ident = $op:ident),*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Operation<$kind> for $name {}

        impl Fixed<$kind> for $name {
            const OP: $kind = $kind::$op;
        }
    )*};
}

operations!(UnaryOp: Negative = Neg, Magnitude = Abs, Root = Sqrt, Conjugate = Conj);
operations!(BinaryOp: Plus = Add, Minus = Sub, Times = Mul, Over = Div, Smaller = Min, Larger = Max);
operations!(UnaryOp: Exp = Exp, Log = Log, Tanh = Tanh, Cbrt = Cbrt, Floor = Floor, Ceil = Ceil);
operations!(UnaryOp: Sin = Sin, Cos = Cos, Tan = Tan, Asin = Asin, Acos = Acos);
operations!(BinaryOp: Pow = Pow, Atan2 = Atan2, CopySign = CopySign);
// Conditions are 0 or 1.
operations!(BinaryOp: Both = Min, Either = Max);
operations!(CompareOp: Equal = Eq, Unequal = Ne, Below = Lt, AtMost = Le);

#[derive(Clone, Copy)]
pub struct Load<T> {
    pub operand: usize,
    pub element: PhantomData<T>,
}

/// A device scalar.
#[derive(Clone, Copy)]
pub struct Uniform<T>(pub Load<T>);

#[derive(Clone, Copy)]
pub struct Gather<T> {
    pub operand: usize,
    pub mask: usize,
    pub element: PhantomData<T>,
}

#[derive(Clone, Copy)]
pub struct HostScalar<T> {
    pub scalar: usize,
    pub value: T,
}

#[derive(Clone, Copy)]
pub struct Index;

/// The index along an axis. Once bound, it has the number of a walk.
#[derive(Clone, Copy)]
pub struct Coordinate(pub usize);

#[derive(Clone, Copy)]
pub struct Unary<Op, X>(pub Op, pub X);

#[derive(Clone, Copy)]
pub struct Binary<Op, X, Y>(pub Op, pub X, pub Y);

#[derive(Clone, Copy)]
pub struct Fma<A, B, C>(pub A, pub B, pub C);

/// `X` to the power of `N`, by products. Once bound, it has the scalar 1 if `N` is not positive.
#[derive(Clone, Copy)]
pub struct Power<const N: i32, X, One = ()>(pub X, pub One);

/// It has the sign of `Y` if it is `FLOORED`, and otherwise that of `X`.
#[derive(Clone, Copy)]
pub struct Remainder<const FLOORED: bool, X, Y>(pub X, pub Y);

/// Where a condition does not hold.
#[derive(Clone, Copy)]
pub struct Denial<C>(pub C);

/// A comparison of two `T`.
#[derive(Clone, Copy)]
pub struct Compare<T, Op, X, Y>(pub PhantomData<T>, pub Op, pub X, pub Y);

#[derive(Clone, Copy)]
pub struct Select<C, X, Y>(pub C, pub X, pub Y);

#[derive(Clone, Copy)]
pub struct Convert<From, To, X>(pub PhantomData<(From, To)>, pub X);

#[derive(Clone, Copy)]
pub struct Imaginary<Z, X>(pub PhantomData<Z>, pub X);
