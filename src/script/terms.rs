//! Gives each number of a script the type of what it meets.

use arrayvec::ArrayVec;
use devmath_hal::{BinaryOp, UnaryOp};

use super::builder::ScriptBuilder;
use super::operation::Operation;
use super::tokens::mistake;
use crate::{DType, Error, ErrorKind, Result, Scalar};

/// Giving them a type recurses.
const MAX_UNTYPED_STEPS: usize = 200;

#[derive(Clone, Copy)]
pub enum Term<'t> {
    /// The number of an operation.
    Typed(usize),
    /// It takes the type of what it meets.
    Literal { digits: &'t str, negative: bool },
    /// So does the step on literals with this number.
    Untyped(usize),
}

/// An operation whose inputs and result have one type.
#[derive(Clone, Copy)]
pub enum Function {
    Unary(UnaryOp),
    Binary(BinaryOp),
    Fma,
    Power(i32),
    Remainder,
    Modulo,
    /// With the number of its condition.
    Select(usize),
}

pub struct Terms<'t> {
    pub builder: ScriptBuilder,
    untyped: Vec<(Function, ArrayVec<Term<'t>, 3>)>,
}

impl<'t> Terms<'t> {
    pub fn new(builder: ScriptBuilder) -> Self {
        Self { builder, untyped: Vec::new() }
    }

    pub fn begin_statement(&mut self) {
        self.untyped.clear();
    }

    pub fn apply(&mut self, operation: Operation) -> Result<Term<'t>> {
        self.builder.push(operation).map(Term::Typed)
    }

    /// Applies a function in the type of its inputs, or puts that off if they have none.
    pub fn combine(&mut self, function: Function, inputs: &[Term<'t>]) -> Result<Term<'t>> {
        if let Some(dtype) = self.type_among(inputs) {
            return self.push(function, inputs, dtype).map(Term::Typed);
        }
        if self.untyped.len() == MAX_UNTYPED_STEPS {
            let message =
                format!("it has more operations on numbers alone than the limit of {MAX_UNTYPED_STEPS}");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        self.untyped.push((function, inputs.iter().copied().collect()));
        Ok(Term::Untyped(self.untyped.len() - 1))
    }

    /// The term's operation. A literal gets one in the type given.
    pub fn typed(&mut self, term: Term<'_>, dtype: DType) -> Result<usize> {
        match term {
            Term::Typed(operation) => Ok(operation),
            Term::Untyped(step) => {
                let (function, inputs) = self.untyped[step].clone();
                self.push(function, &inputs, dtype)
            }
            Term::Literal { digits, negative } => self.literal(digits, negative, dtype),
        }
    }

    /// The operations of two terms that meet nothing but each other.
    pub fn typed_pair(&mut self, x: Term<'_>, y: Term<'_>) -> Result<(usize, usize)> {
        let dtype = self.type_among(&[x, y]).unwrap_or(DType::F64);
        Ok((self.typed(x, dtype)?, self.typed(y, dtype)?))
    }

    fn type_among(&self, terms: &[Term<'_>]) -> Option<DType> {
        terms.iter().find_map(|term| match *term {
            Term::Typed(known) => Some(self.builder.dtype(known)),
            _ => None,
        })
    }

    fn push(&mut self, function: Function, inputs: &[Term<'_>], dtype: DType) -> Result<usize> {
        let mut steps = [0; 3];
        for (step, &input) in steps.iter_mut().zip(inputs) {
            *step = self.typed(input, dtype)?;
        }
        let [x, y, z] = steps;
        self.builder.push(match function {
            Function::Unary(op) => Operation::Unary(op, x),
            Function::Binary(op) => Operation::Binary(op, x, y),
            Function::Fma => Operation::Fma(x, y, z),
            Function::Power(n) => return self.builder.power(x, n),
            Function::Remainder => Operation::Remainder(x, y),
            Function::Modulo => Operation::Modulo(x, y),
            Function::Select(condition) => Operation::Select(condition, x, y),
        })
    }

    fn literal(&mut self, digits: &str, negative: bool, dtype: DType) -> Result<usize> {
        let text = format!("{}{digits}", if negative { "-" } else { "" });
        let value = parse(&text, dtype)
            .ok_or_else(|| mistake(format_args!("`{text}` is not a number of {dtype}")))?;
        self.builder.push(Operation::Literal(value))
    }
}

/// The nearest float, or the integer itself. Fortran writes the exponent of a double with `d`.
fn parse(text: &str, dtype: DType) -> Option<Scalar> {
    let text = text.replace('d', "e");
    let value = match dtype.part() {
        DType::F32 => Scalar::F32(text.parse().ok()?),
        DType::F64 => Scalar::F64(text.parse().ok()?),
        _ => Some(Scalar::I64(text.parse().ok()?))
            .filter(|whole| whole.convert(dtype).convert(DType::I64) == *whole)?,
    };
    Some(value.convert(dtype))
}
