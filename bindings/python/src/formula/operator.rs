//! The operators, functions and reductions of a formula, and the names by which the package asks for them.

use std::borrow::Cow;

use devmath::DType;
use devmath::hal::{BinaryOp, CompareOp, ReduceOp, UnaryOp};
use pyo3::pyclass;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    Index,
    /// A run makes a negative axis count from the start of its shape.
    IndexAlong(i8),
    Unary(UnaryOp),
    Re,
    Im,
    Convert(DType),
    /// Its `Div` refuses integers, since Python's `/` never truncates.
    Binary(BinaryOp),
    Quotient,
    /// `**` as it is written. A run makes it a `Power` if its exponent is an integer, and otherwise it is `pow`.
    Raise,
    Power(i32),
    /// It has the sign of its left side, and so goes with `Quotient`.
    Remainder,
    /// Python's `%`, which has the sign of its right side.
    Modulo,
    Fma,
    And,
    Or,
    Not,
    Compare(CompareOp),
    /// The comparison with its sides exchanged.
    Mirrored(CompareOp),
    Select,
}

/// It is followed by the axis.
const INDEX_ALONG: &str = "index along ";

/// A conversion has the name of its type instead.
const NAMES: &[(&str, Operator)] = &[
    ("+", Operator::ADD),
    ("-", Operator::SUB),
    ("*", Operator::MUL),
    ("/", Operator::DIV),
    ("**", Operator::Raise),
    ("%", Operator::Modulo),
    ("&", Operator::And),
    ("|", Operator::Or),
    ("~", Operator::Not),
    ("==", Operator::Compare(CompareOp::Eq)),
    ("!=", Operator::Compare(CompareOp::Ne)),
    ("<", Operator::Compare(CompareOp::Lt)),
    ("<=", Operator::Compare(CompareOp::Le)),
    (">", Operator::Mirrored(CompareOp::Lt)),
    (">=", Operator::Mirrored(CompareOp::Le)),
    ("negative", Operator::NEG),
    ("abs", Operator::ABS),
    ("sqrt", Operator::Unary(UnaryOp::Sqrt)),
    ("exp", Operator::Unary(UnaryOp::Exp)),
    ("log", Operator::Unary(UnaryOp::Log)),
    ("sin", Operator::Unary(UnaryOp::Sin)),
    ("cos", Operator::Unary(UnaryOp::Cos)),
    ("tan", Operator::Unary(UnaryOp::Tan)),
    ("asin", Operator::Unary(UnaryOp::Asin)),
    ("acos", Operator::Unary(UnaryOp::Acos)),
    ("tanh", Operator::Unary(UnaryOp::Tanh)),
    ("cbrt", Operator::Unary(UnaryOp::Cbrt)),
    ("floor", Operator::Unary(UnaryOp::Floor)),
    ("ceil", Operator::Unary(UnaryOp::Ceil)),
    ("pow", Operator::Binary(BinaryOp::Pow)),
    ("atan2", Operator::Binary(BinaryOp::Atan2)),
    ("copysign", Operator::Binary(BinaryOp::CopySign)),
    ("fma", Operator::Fma),
    ("conj", Operator::Unary(UnaryOp::Conj)),
    ("re", Operator::Re),
    ("im", Operator::Im),
    ("minimum", Operator::Binary(BinaryOp::Min)),
    ("maximum", Operator::Binary(BinaryOp::Max)),
    ("quotient", Operator::Quotient),
    ("fmod", Operator::Remainder),
    ("select", Operator::Select),
    ("index", Operator::Index),
];

impl Operator {
    pub const ADD: Self = Self::Binary(BinaryOp::Add);
    pub const SUB: Self = Self::Binary(BinaryOp::Sub);
    pub const MUL: Self = Self::Binary(BinaryOp::Mul);
    pub const DIV: Self = Self::Binary(BinaryOp::Div);
    pub const NEG: Self = Self::Unary(UnaryOp::Neg);
    pub const ABS: Self = Self::Unary(UnaryOp::Abs);

    pub fn named(name: &str) -> Option<Self> {
        let listed = NAMES.iter().find(|(known, _)| *known == name).map(|&(_, operator)| operator);
        listed
            .or_else(|| DType::ALL.iter().find(|dtype| dtype.name() == name).copied().map(Self::Convert))
            .or_else(|| name.strip_prefix(INDEX_ALONG)?.parse().ok().map(Self::IndexAlong))
    }

    pub fn name(self) -> Cow<'static, str> {
        match self {
            Self::Convert(dtype) => dtype.name().into(),
            Self::IndexAlong(axis) => format!("{INDEX_ALONG}{axis}").into(),
            Self::Power(_) => Self::Raise.name(),
            _ => NAMES.iter().find(|(_, known)| *known == self).expect("every operator is listed").0.into(),
        }
    }

    pub fn input_count(self) -> usize {
        match self {
            Self::Index | Self::IndexAlong(_) => 0,
            Self::Unary(_) | Self::Re | Self::Im | Self::Convert(_) | Self::Power(_) | Self::Not => 1,
            Self::Binary(_) | Self::Quotient | Self::Compare(_) | Self::Mirrored(_) => 2,
            Self::Raise | Self::Remainder | Self::Modulo | Self::And | Self::Or => 2,
            Self::Select | Self::Fma => 3,
        }
    }
}

impl From<pyclass::CompareOp> for Operator {
    fn from(op: pyclass::CompareOp) -> Self {
        match op {
            pyclass::CompareOp::Eq => Self::Compare(CompareOp::Eq),
            pyclass::CompareOp::Ne => Self::Compare(CompareOp::Ne),
            pyclass::CompareOp::Lt => Self::Compare(CompareOp::Lt),
            pyclass::CompareOp::Le => Self::Compare(CompareOp::Le),
            pyclass::CompareOp::Gt => Self::Mirrored(CompareOp::Lt),
            pyclass::CompareOp::Ge => Self::Mirrored(CompareOp::Le),
        }
    }
}

/// What a reduction does with its terms.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reducer {
    Sum,
    Norm,
    Min,
    Max,
}

impl Reducer {
    pub fn named(name: &str) -> Option<Self> {
        [Self::Sum, Self::Norm, Self::Min, Self::Max].into_iter().find(|reducer| reducer.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Sum => "sum",
            Self::Norm => "norm",
            Self::Min => "min",
            Self::Max => "max",
        }
    }

    pub fn result_type(self, term: DType) -> DType {
        if self == Self::Sum && term.is_integer() { DType::I64 } else { term }
    }

    pub fn op(self) -> ReduceOp {
        match self {
            Self::Sum | Self::Norm => ReduceOp::Sum,
            Self::Min => ReduceOp::Min,
            Self::Max => ReduceOp::Max,
        }
    }
}
