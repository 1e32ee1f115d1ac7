//! Reads a script's expressions into operations, and gives each number the type of what it meets.

use devmath_hal::{BinaryOp, CompareOp, UnaryOp};

use super::builder::ScriptBuilder;
use super::operation::{Operation, Place};
use super::tokens::{Tokens, element_type, is_name, is_number, mistake};
use crate::argument::Kind;
use crate::{DType, Error, ErrorKind, Result, Scalar};

/// Reading recurses. At this depth, an unoptimised build still fits a stack of 1 MiB.
const MAX_NESTING: usize = 100;

/// Giving them a type recurses too.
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

#[derive(Clone, Copy)]
enum Step<'t> {
    Negation(Term<'t>),
    Binary(BinaryOp, Term<'t>, Term<'t>),
    Select(usize, Term<'t>, Term<'t>),
}

pub struct Reader<'t> {
    pub tokens: Tokens<'t>,
    pub builder: ScriptBuilder,
    untyped: Vec<Step<'t>>,
    nesting: usize,
}

impl<'t> Reader<'t> {
    pub fn new(tokens: Tokens<'t>, builder: ScriptBuilder) -> Self {
        Self { tokens, builder, untyped: Vec::new(), nesting: 0 }
    }

    pub fn begin_statement(&mut self) {
        self.untyped.clear();
    }

    fn apply(&mut self, operation: Operation) -> Result<Term<'t>> {
        self.builder.push(operation).map(Term::Typed)
    }

    fn put_off(&mut self, step: Step<'t>) -> Result<Term<'t>> {
        if self.untyped.len() == MAX_UNTYPED_STEPS {
            let message =
                format!("it has more operations on numbers alone than the limit of {MAX_UNTYPED_STEPS}");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        self.untyped.push(step);
        Ok(Term::Untyped(self.untyped.len() - 1))
    }

    /// The term's operation. A literal gets one in the type given.
    pub fn typed(&mut self, term: Term<'_>, dtype: DType) -> Result<usize> {
        match term {
            Term::Typed(operation) => Ok(operation),
            Term::Untyped(step) => {
                let operation = match self.untyped[step] {
                    Step::Negation(x) => Operation::Unary(UnaryOp::Neg, self.typed(x, dtype)?),
                    Step::Binary(op, x, y) => {
                        Operation::Binary(op, self.typed(x, dtype)?, self.typed(y, dtype)?)
                    }
                    Step::Select(condition, x, y) => {
                        Operation::Select(condition, self.typed(x, dtype)?, self.typed(y, dtype)?)
                    }
                };
                self.builder.push(operation)
            }
            Term::Literal { digits, negative } => {
                let text = format!("{}{digits}", if negative { "-" } else { "" });
                let value = literal(&text, dtype)
                    .ok_or_else(|| mistake(format_args!("`{text}` is not a number of {dtype}")))?;
                self.builder.push(Operation::Literal(value))
            }
        }
    }

    fn typed_pair(&mut self, x: Term<'_>, y: Term<'_>) -> Result<(usize, usize)> {
        let dtype = match (x, y) {
            (Term::Typed(known), _) | (_, Term::Typed(known)) => self.builder.dtype(known),
            _ => DType::F64,
        };
        Ok((self.typed(x, dtype)?, self.typed(y, dtype)?))
    }

    pub fn binary(&mut self, op: BinaryOp, x: Term<'t>, y: Term<'t>) -> Result<Term<'t>> {
        if are_untyped(x, y) {
            return self.put_off(Step::Binary(op, x, y));
        }
        let (x, y) = self.typed_pair(x, y)?;
        self.apply(Operation::Binary(op, x, y))
    }

    pub fn expression(&mut self) -> Result<Term<'t>> {
        let left = self.sum()?;
        let (op, is_mirrored) = match self.tokens.peek(0) {
            "==" => (CompareOp::Eq, false),
            "!=" | "/=" => (CompareOp::Ne, false),
            sign @ ("<" | ">") => (CompareOp::Lt, sign == ">"),
            sign @ ("<=" | ">=") => (CompareOp::Le, sign == ">="),
            _ => return Ok(left),
        };
        self.tokens.take();
        let right = self.sum()?;
        let (x, y) = if is_mirrored { self.typed_pair(right, left)? } else { self.typed_pair(left, right)? };
        self.apply(Operation::Compare(op, x, y))
    }

    fn sum(&mut self) -> Result<Term<'t>> {
        self.chain([("+", BinaryOp::Add), ("-", BinaryOp::Sub)], Self::product)
    }

    fn product(&mut self) -> Result<Term<'t>> {
        self.chain([("*", BinaryOp::Mul), ("/", BinaryOp::Div)], Self::factor)
    }

    fn chain(
        &mut self,
        signs: [(&str, BinaryOp); 2],
        link: fn(&mut Self) -> Result<Term<'t>>,
    ) -> Result<Term<'t>> {
        let mut left = link(self)?;
        while let Some((_, op)) = signs.into_iter().find(|(sign, _)| self.tokens.take_if(sign)) {
            let right = link(self)?;
            left = self.binary(op, left, right)?;
        }
        Ok(left)
    }

    fn factor(&mut self) -> Result<Term<'t>> {
        if self.nesting > MAX_NESTING {
            let message = format!("it is nested deeper than the limit of {MAX_NESTING}");
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        self.nesting += 1;
        let term = self.nested_factor();
        self.nesting -= 1;
        term
    }

    fn nested_factor(&mut self) -> Result<Term<'t>> {
        match self.tokens.peek(0) {
            "(" => self.inputs("a bracket").map(|[inner]| inner),
            "+" | "-" => match (self.tokens.take() == "-", self.factor()?) {
                (false, term) => Ok(term),
                (_, Term::Literal { digits, negative }) => Ok(Term::Literal { digits, negative: !negative }),
                (_, Term::Typed(x)) => self.apply(Operation::Unary(UnaryOp::Neg, x)),
                (_, untyped) => self.put_off(Step::Negation(untyped)),
            },
            token if is_number(token) => Ok(Term::Literal { digits: self.tokens.take(), negative: false }),
            token if is_name(token) && self.tokens.peek(1) == "(" => self.function(),
            _ => match self.parameter()? {
                (number, Kind::Value(_)) => {
                    self.tokens.take();
                    self.apply(Operation::Scalar(number))
                }
                _ => self.place().and_then(|(place, _)| self.apply(Operation::Load(place))),
            },
        }
    }

    /// The parameter that the next token names.
    fn parameter(&self) -> Result<(usize, Kind)> {
        self.builder
            .parameter(self.tokens.peek(0))
            .ok_or_else(|| self.tokens.unexpected("one of the parameters"))
    }

    /// Reads `x` or `x[mask]`.
    pub fn place(&mut self) -> Result<(Place, DType)> {
        let (array, Kind::Array(dtype) | Kind::DeviceScalar(dtype)) = self.parameter()? else {
            return Err(self
                .tokens
                .unexpected("an array or a device scalar, declared as `f64 *x` or `f64 &s`"));
        };
        self.tokens.take();
        if !self.tokens.take_if("[") {
            return Ok((Place { array, mask: None }, dtype));
        }
        let Ok((mask, Kind::Mask)) = self.parameter() else {
            return Err(self.tokens.unexpected("a mask, which is declared as `mask m`"));
        };
        self.tokens.take();
        self.tokens.expect("]").map(|()| (Place { array, mask: Some(mask) }, dtype))
    }

    /// Reads `N` expressions in brackets.
    pub fn inputs<const N: usize>(&mut self, name: &str) -> Result<[Term<'t>; N]> {
        self.tokens.expect("(")?;
        let mut terms = Vec::new();
        while !self.tokens.take_if(")") {
            if !terms.is_empty() && !self.tokens.take_if(",") {
                return Err(self.tokens.unexpected("`)`"));
            }
            terms.push(self.expression()?);
        }
        let count = terms.len();
        terms.try_into().map_err(|_| mistake(format_args!("{name} takes {N} in its brackets, not {count}")))
    }

    fn function(&mut self) -> Result<Term<'t>> {
        let name = self.tokens.take();
        let mut only_input = |dtype| self.inputs(name).and_then(|[x]| self.typed(x, dtype));
        let operation = match name {
            "abs" => Operation::Unary(UnaryOp::Abs, only_input(DType::F64)?),
            "sqrt" => Operation::Unary(UnaryOp::Sqrt, only_input(DType::F64)?),
            "conj" => Operation::Unary(UnaryOp::Conj, only_input(DType::C64)?),
            "im" => Operation::Imaginary(only_input(DType::C64)?),
            "re" => {
                let z = only_input(DType::C64)?;
                Operation::Convert(z, self.builder.dtype(z).part())
            }
            "index" => self.inputs(name).map(|[]| Operation::Index)?,
            "minimum" | "maximum" | "min" | "max" => {
                let [x, y] = self.inputs(name)?;
                return self.binary(
                    if name.starts_with("min") { BinaryOp::Min } else { BinaryOp::Max },
                    x,
                    y,
                );
            }
            "sum" | "dot" | "norm" => {
                return Err(mistake(format_args!(
                    "`{name}` is a statement of its own, or all that a device scalar `f64 &s` is set to"
                )));
            }
            "select" => {
                let [condition, x, y] = self.inputs(name)?;
                let condition = self.typed(condition, DType::I32)?;
                if are_untyped(x, y) {
                    return self.put_off(Step::Select(condition, x, y));
                }
                let (x, y) = self.typed_pair(x, y)?;
                Operation::Select(condition, x, y)
            }
            _ => {
                let dtype = element_type(name).ok_or_else(|| {
                    mistake(format_args!(
                        "there is no function `{name}`; there are abs, sqrt, conj, re, im, min, max, select, index and \
                         the types, and a mask goes in square brackets"
                    ))
                })?;
                Operation::Convert(only_input(dtype)?, dtype)
            }
        };
        self.apply(operation)
    }
}

fn are_untyped(x: Term<'_>, y: Term<'_>) -> bool {
    !matches!((x, y), (Term::Typed(_), _) | (_, Term::Typed(_)))
}

/// The nearest float, or the integer itself. Fortran writes the exponent of a double with `d`.
fn literal(text: &str, dtype: DType) -> Option<Scalar> {
    let text = text.replace('d', "e");
    let value = match dtype.part() {
        DType::F32 => Scalar::F32(text.parse().ok()?),
        DType::F64 => Scalar::F64(text.parse().ok()?),
        _ => Some(Scalar::I64(text.parse().ok()?))
            .filter(|whole| whole.convert(dtype).convert(DType::I64) == *whole)?,
    };
    Some(value.convert(dtype))
}
