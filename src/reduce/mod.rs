//! What a reduction is: how its total rounds, and how ranks share it.

pub mod agreement;
mod communicator;
mod device_memory;
mod merging;
pub mod message;
#[cfg(feature = "mpi")]
mod mpi;

use devmath_hal::{BinaryOp, DType, DefaultFloatMode, ProgramBuilder, ReduceOp, Scalar, UnaryOp, Value};

pub use self::communicator::{Communicator, Message, Messenger, Request};
pub use self::device_memory::mpi_takes_memory_of;
pub use self::merging::merge_totals;
#[cfg(feature = "mpi")]
pub use self::mpi::Mpi;
use crate::Result;

/// How sums of floats and complex numbers round. Sums of integers wrap, and need no choice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Sums {
    /// After each addition, along a tree that the terms' positions fix. The bits are the same on every
    /// backend, for one division of the terms among ranks.
    #[default]
    Ordered,
    /// Once, from the true sum of the terms. The bits are also the same in any order and at any number of
    /// ranks. The device needs f64.
    Exact,
}

/// How a context's device takes sums.
#[derive(Clone, Copy, Debug)]
pub struct Summing {
    pub sums: Sums,
    pub has_f64: bool,
}

/// A reduction as its statement's type describes it.
#[derive(Clone, Copy, Debug)]
pub struct Reduction {
    /// Never the exact sum, which is the context's choice.
    pub op: ReduceOp,
    /// Whether terms are squared and the total's root is taken.
    pub euclidean: bool,
    pub term: DType,
}

impl Reduction {
    /// What the device does, and the type of its terms and total.
    pub fn on_device(self, Summing { sums, has_f64 }: Summing) -> (ReduceOp, DType) {
        match self.op {
            // A root is taken before any rounding to f32.
            ReduceOp::Sum if sums == Sums::Exact && ReduceOp::ExactSum.suits(self.term) => {
                (ReduceOp::ExactSum, if self.euclidean { DType::F64 } else { self.term })
            }
            ReduceOp::Sum => (self.op, self.term.accumulator(has_f64)),
            _ => (self.op, self.term),
        }
    }

    /// Adds this reduction of `term` to a program.
    pub fn lower(self, builder: &mut ProgramBuilder, term: Value, summing: Summing) -> Result<()> {
        let term = if self.euclidean { builder.binary(BinaryOp::Mul, term, term)? } else { term };
        let (op, dtype) = self.on_device(summing);
        let term = builder.convert(term, dtype)?;
        builder.reduce(op, term)
    }

    /// The type of what the caller gets.
    pub fn result_type(self) -> DType {
        if self.op == ReduceOp::Sum && self.term.is_integer() { DType::I64 } else { self.term }
    }

    /// Whether a total is its own [`result`](Self::result).
    #[inline]
    pub(crate) fn keeps(self, total: &Scalar, dtype: DType) -> bool {
        total.dtype() == dtype && !self.euclidean
    }

    /// What the caller gets for a total.
    pub fn result(self, total: Scalar, dtype: DType) -> Scalar {
        if self.keeps(&total, dtype) {
            return total;
        }
        DefaultFloatMode::compute(total, |x| {
            if self.euclidean { x.unary(UnaryOp::Sqrt) } else { x }.convert(dtype)
        })
    }

    /// The total of no terms.
    pub fn of_nothing(self) -> Scalar {
        if self.op == ReduceOp::Sum { 0.0.into() } else { self.op.identity(self.term) }
    }
}

/// The results of the reductions with these numbers, from every total. A run of no positions may give none.
pub fn results_of(reductions: &[(usize, Reduction)], totals: &[Scalar]) -> Vec<Scalar> {
    let result = |&(r, reduction): &(usize, Reduction)| {
        let total = totals.get(r).copied().unwrap_or_else(|| reduction.of_nothing());
        reduction.result(total, reduction.result_type())
    };
    reductions.iter().map(result).collect()
}
