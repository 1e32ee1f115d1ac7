//! What each bound node computes, once as a step of a program and once as host code.

use std::convert::Infallible;

use devmath_hal::{Arithmetic, BinaryOp, CompareOp, ProgramBuilder, Scalar, UnaryOp, Value};
use devmath_host::compiled::Operands;

use super::derived;
use super::nodes::{
    Binary, Compare, Convert, Coordinate, Denial, Fma, Gather, HostScalar, Imaginary, Index, Load, Node,
    Operation, Place, Power, Remainder, Select, Unary, Uniform,
};
use crate::{ComplexNumber, Element, Real, Result};

impl<T: Element> Place for Load<T> {
    const MASKED: bool = false;

    #[inline(always)]
    fn operand(&self) -> usize {
        self.operand
    }

    #[inline(always)]
    unsafe fn address(&self, frame: Operands<'_>, position: usize) -> *mut T {
        // SAFETY: `frame` has the operand, which the run's check found to have the run's length.
        // For a part of a section, only the sum is an address within it.
        unsafe { frame.operand::<T>(self.operand).wrapping_add(position) }
    }
}

impl<T: Element> Node for Load<T> {
    type Element = T;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        builder.load(self.operand)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> T {
        // SAFETY: the run has this position, so the address is that of an initialised element.
        unsafe { *self.address(frame, position) }
    }
}

impl<T: Element> Node for Uniform<T> {
    type Element = T;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        self.0.lower(builder)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, _: usize) -> T {
        // SAFETY: a device scalar's operand has one element.
        unsafe { self.0.at(frame, 0) }
    }
}

impl<T: Element> Place for Gather<T> {
    const MASKED: bool = true;

    #[inline(always)]
    fn operand(&self) -> usize {
        self.operand
    }

    #[inline(always)]
    unsafe fn address(&self, frame: Operands<'_>, position: usize) -> *mut T {
        // SAFETY: the mask has the run's length, and was made for vectors of the operand's.
        unsafe { frame.operand::<T>(self.operand).add(frame.mask_entry(self.mask, position)) }
    }
}

impl<T: Element> Node for Gather<T> {
    type Element = T;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        builder.load(self.operand)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> T {
        match frame.carried(self.operand) {
            Some(value) => T::convert_from(value),
            // SAFETY: the run has this position, so the address is that of an initialised element.
            None => unsafe { *self.address(frame, position) },
        }
    }
}

impl<T: Element> Node for HostScalar<T> {
    type Element = T;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        builder.scalar(self.scalar)
    }

    #[inline(always)]
    unsafe fn at(&self, _: Operands<'_>, _: usize) -> T {
        self.value
    }
}

impl Node for Index {
    type Element = i64;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        builder.index()
    }

    #[inline(always)]
    unsafe fn at(&self, _: Operands<'_>, position: usize) -> i64 {
        position as i64
    }
}

impl Node for Coordinate {
    type Element = i64;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        builder.coordinate(self.0)
    }

    unsafe fn at(&self, _: Operands<'_>, _: usize) -> i64 {
        unreachable!("a run with a coordinate leaves its own loop behind")
    }
}

impl<Op: Operation<UnaryOp>, X: Node> Node for Unary<Op, X> {
    type Element = X::Element;
    const IS_COSTLY: bool = Op::OP.is_costly() || X::IS_COSTLY;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let x = self.1.lower(builder)?;
        builder.unary(Op::OP, x)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> X::Element {
        // SAFETY: the input was bound with this node, so `frame` has its operands at this position.
        let x = unsafe { self.1.at(frame, position) };
        if const { Op::OP.is_costly() } {
            let Some(has_met_rare) = frame.has_met_rare() else { return Arithmetic::unary(Op::OP, x) };
            has_met_rare.set(has_met_rare.get() | Arithmetic::is_rare_argument::<Op>(x));
        }
        Arithmetic::inlined_unary::<Op>(x)
    }
}

impl<Op: Operation<BinaryOp>, X: Node, Y: Node<Element = X::Element>> Node for Binary<Op, X, Y> {
    type Element = X::Element;
    const IS_COSTLY: bool = Op::OP.is_costly() || X::IS_COSTLY || Y::IS_COSTLY;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let (x, y) = (self.1.lower(builder)?, self.2.lower(builder)?);
        builder.binary(Op::OP, x, y)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> X::Element {
        // SAFETY: the inputs were bound with this node, so `frame` has their operands at this position.
        let (x, y) = unsafe { (self.1.at(frame, position), self.2.at(frame, position)) };
        if const { Op::OP.is_costly() } && frame.has_met_rare().is_none() {
            return Arithmetic::binary(Op::OP, x, y);
        }
        Arithmetic::inlined_binary::<Op>(x, y)
    }
}

impl<T: Element, A: Node<Element = T>, B: Node<Element = T>, C: Node<Element = T>> Node for Fma<A, B, C> {
    type Element = T;
    const IS_COSTLY: bool = A::IS_COSTLY || B::IS_COSTLY || C::IS_COSTLY;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let (a, b, c) = (self.0.lower(builder)?, self.1.lower(builder)?, self.2.lower(builder)?);
        builder.fma(a, b, c)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> T {
        // SAFETY: the inputs were bound with this node, so `frame` has their operands at this position.
        let (a, b, c) =
            unsafe { (self.0.at(frame, position), self.1.at(frame, position), self.2.at(frame, position)) };
        T::fused_multiply_add(a, b, c)
    }
}

impl<const N: i32, T: Element, X: Node<Element = T>> Node for Power<N, X, Option<usize>> {
    type Element = T;
    const IS_COSTLY: bool = X::IS_COSTLY;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let x = self.0.lower(builder)?;
        let product = derived::power(x, N.unsigned_abs().max(1), |x, y| builder.binary(BinaryOp::Mul, x, y))?;
        match self.1.map(|one| builder.scalar(one)).transpose()? {
            None => Ok(product),
            Some(one) if N == 0 => Ok(one),
            Some(one) => builder.binary(BinaryOp::Div, one, product),
        }
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> T {
        if N == 0 {
            return T::one();
        }
        // SAFETY: the input was bound with this node, so `frame` has its operands at this position.
        let x = unsafe { self.0.at(frame, position) };
        let multiply = |x, y| Ok::<T, Infallible>(T::binary(BinaryOp::Mul, x, y));
        let Ok(product) = derived::power(x, N.unsigned_abs(), multiply);
        if N < 0 { T::binary(BinaryOp::Div, T::one(), product) } else { product }
    }
}

impl<const FLOORED: bool, T: Real, X: Node<Element = T>, Y: Node<Element = T>> Node
    for Remainder<FLOORED, X, Y>
{
    type Element = T;
    const IS_COSTLY: bool = X::IS_COSTLY || Y::IS_COSTLY;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let (x, y) = (self.0.lower(builder)?, self.1.lower(builder)?);
        derived::remainder(builder, x, y, FLOORED)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> T {
        use BinaryOp::{Add, Div, Mul, Sub};
        // SAFETY: the inputs were bound with this node, so `frame` has their operands at this position.
        let (x, y) = unsafe { (self.0.at(frame, position), self.1.at(frame, position)) };
        let truncated = T::binary(Sub, x, T::binary(Mul, T::binary(Div, x, y), y));
        let has_wrong_sign = if y < T::zero() { T::zero() < truncated } else { truncated < T::zero() };
        if FLOORED && has_wrong_sign { T::binary(Add, truncated, y) } else { truncated }
    }
}

impl<C: Node<Element = i32>> Node for Denial<C> {
    type Element = i32;
    const IS_COSTLY: bool = C::IS_COSTLY;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let condition = self.0.lower(builder)?;
        derived::denial(builder, condition)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> i32 {
        // SAFETY: the input was bound with this node, so `frame` has its operands at this position.
        (unsafe { self.0.at(frame, position) } == 0).into()
    }
}

impl<T: Element, Op: Operation<CompareOp>, X: Node<Element = T>, Y: Node<Element = T>> Node
    for Compare<T, Op, X, Y>
{
    type Element = i32;
    const IS_COSTLY: bool = X::IS_COSTLY || Y::IS_COSTLY;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let (x, y) = (self.2.lower(builder)?, self.3.lower(builder)?);
        builder.compare(Op::OP, x, y)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> i32 {
        // SAFETY: the inputs were bound with this node, so `frame` has their operands at this position.
        unsafe { T::compare(Op::OP, self.2.at(frame, position), self.3.at(frame, position)).into() }
    }
}

impl<C: Node<Element = i32>, X: Node, Y: Node<Element = X::Element>> Node for Select<C, X, Y> {
    type Element = X::Element;
    const IS_COSTLY: bool = C::IS_COSTLY || X::IS_COSTLY || Y::IS_COSTLY;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let (condition, x, y) = (self.0.lower(builder)?, self.1.lower(builder)?, self.2.lower(builder)?);
        builder.select(condition, x, y)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> X::Element {
        // Both sides are evaluated, so that the loop has no branch.
        // SAFETY: the inputs were bound with this node, so `frame` has their operands at this position.
        let (x, y, condition) =
            unsafe { (self.1.at(frame, position), self.2.at(frame, position), self.0.at(frame, position)) };
        if condition != 0 { x } else { y }
    }
}

impl<From: Element, To: Element, X: Node<Element = From>> Node for Convert<From, To, X> {
    type Element = To;
    const IS_COSTLY: bool = X::IS_COSTLY;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let x = self.1.lower(builder)?;
        builder.convert(x, To::DTYPE)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> To {
        // SAFETY: the input was bound with this node, so `frame` has its operands at this position.
        unsafe { To::convert_from(self.1.at(frame, position).into()) }
    }
}

impl<Z: ComplexNumber, X: Node<Element = Z>> Node for Imaginary<Z, X> {
    type Element = Z::Part;
    const IS_COSTLY: bool = X::IS_COSTLY;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let z = self.1.lower(builder)?;
        builder.imaginary(z)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> Z::Part {
        // SAFETY: the input was bound with this node, so `frame` has its operands at this position.
        let z: Scalar = unsafe { self.1.at(frame, position) }.into();
        Arithmetic::convert_from(z.imaginary())
    }
}
