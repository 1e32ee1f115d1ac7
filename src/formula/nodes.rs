//! The nodes of a formula. An inner node is an [`Expr`](super::Expr) over expressions and a [`Node`] over nodes.

use std::fmt;
use std::marker::PhantomData;

use devmath_hal::{BinaryOp, CompareOp, ProgramBuilder, UnaryOp, Value};
use devmath_host::compiled::Operands;

use crate::{Element, Result};

/// A calculation that gives a `T` at each position, made with `+ - * /` and this crate's functions.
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

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value>;

    /// # Safety
    /// `frame` has the operands that the node was bound to, and `position` is below the run's length.
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> Self::Element;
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
pub trait Operation<Kind>: Copy + Sync + 'static {
    const OP: Kind;
}

macro_rules! operations {
    ($kind:ident: $($name:ident = $op:ident),*) => {$(
        #[derive(Clone, Copy)]
        pub struct $name;

        impl Operation<$kind> for $name {
            const OP: $kind = $kind::$op;
        }
    )*};
}

operations!(UnaryOp: Negative = Neg, Magnitude = Abs, Root = Sqrt, Conjugate = Conj);
operations!(BinaryOp: Plus = Add, Minus = Sub, Times = Mul, Over = Div, Smaller = Min, Larger = Max);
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

#[derive(Clone, Copy)]
pub struct Unary<Op, X>(pub Op, pub X);

#[derive(Clone, Copy)]
pub struct Binary<Op, X, Y>(pub Op, pub X, pub Y);

/// A comparison of two `T`.
#[derive(Clone, Copy)]
pub struct Compare<T, Op, X, Y>(pub PhantomData<T>, pub Op, pub X, pub Y);

#[derive(Clone, Copy)]
pub struct Select<C, X, Y>(pub C, pub X, pub Y);

#[derive(Clone, Copy)]
pub struct Convert<From, To, X>(pub PhantomData<(From, To)>, pub X);

#[derive(Clone, Copy)]
pub struct Imaginary<Z, X>(pub PhantomData<Z>, pub X);
