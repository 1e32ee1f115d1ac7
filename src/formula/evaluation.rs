//! What each bound node computes, once as a step of a program and once as host code.

use devmath_hal::{Arithmetic, BinaryOp, CompareOp, ProgramBuilder, Scalar, UnaryOp, Value};
use devmath_host::compiled::Operands;

use super::nodes::{
    Binary, Compare, Convert, Gather, HostScalar, Imaginary, Index, Load, Node, Operation, Place, Select,
    Unary, Uniform,
};
use crate::{ComplexNumber, Element, Result};

impl<T: Element> Place for Load<T> {
    const MASKED: bool = false;

    #[inline(always)]
    fn operand(&self) -> usize {
        self.operand
    }

    #[inline(always)]
    unsafe fn address(&self, frame: Operands<'_>, position: usize) -> *mut T {
        // SAFETY: `frame` has the operand, which the run's check found to have the run's length.
        unsafe { frame.operand::<T>(self.operand).add(position) }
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

impl<Op: Operation<UnaryOp>, X: Node> Node for Unary<Op, X> {
    type Element = X::Element;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let x = self.1.lower(builder)?;
        builder.unary(Op::OP, x)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> X::Element {
        // SAFETY: the input was bound with this node, so `frame` has its operands at this position.
        unsafe { Arithmetic::unary(Op::OP, self.1.at(frame, position)) }
    }
}

impl<Op: Operation<BinaryOp>, X: Node, Y: Node<Element = X::Element>> Node for Binary<Op, X, Y> {
    type Element = X::Element;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        let (x, y) = (self.1.lower(builder)?, self.2.lower(builder)?);
        builder.binary(Op::OP, x, y)
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> X::Element {
        // SAFETY: the inputs were bound with this node, so `frame` has their operands at this position.
        unsafe { Arithmetic::binary(Op::OP, self.1.at(frame, position), self.2.at(frame, position)) }
    }
}

impl<T: Element, Op: Operation<CompareOp>, X: Node<Element = T>, Y: Node<Element = T>> Node
    for Compare<T, Op, X, Y>
{
    type Element = i32;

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
