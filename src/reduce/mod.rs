//! What becomes of a reduction's total: how it rounds, who shares it, where it goes, and when it is read.

mod communicator;
mod message;
#[cfg(feature = "mpi")]
mod mpi;
mod pending;
mod scalar;
mod slots;
mod totals;

use devmath_hal::{BinaryOp, DType, DefaultFloatMode, ProgramBuilder, ReduceOp, Scalar, UnaryOp, Value};

pub use self::communicator::{Communicator, Request};
#[cfg(feature = "mpi")]
pub use self::mpi::Mpi;
pub use self::pending::Pending;
pub(crate) use self::pending::stored_too_late;
pub use self::scalar::DeviceScalar;
pub(crate) use self::slots::Slots;
pub(crate) use self::totals::{Flight, Queued, Reductions, Scope, Totals};
use crate::{Context, Result};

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

    /// What the caller gets for a total.
    pub fn result(self, total: Scalar, dtype: DType) -> Scalar {
        if total.dtype() == dtype && !self.euclidean {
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

/// # Exact sums
impl Context {
    /// A handle to this context whose sums round as given: named, fused and `_many` alike. Keep it for a
    /// whole solver, or use it for one call.
    ///
    /// ```
    /// # use devmath::Sums;
    /// # let ctx = devmath::Context::from_env()?;
    /// let x = ctx.upload(&[1e100, 1.0, -1e100, 1e50, -1e50])?;
    /// assert_eq!(ctx.with_sums(Sums::Exact).glsum(&x)?, 1.0);
    /// assert_ne!(ctx.glsum(&x)?, 1.0);
    /// # Ok::<(), devmath::Error>(())
    /// ```
    #[must_use]
    pub fn with_sums(&self, sums: Sums) -> Self {
        Self { sums, ..self.clone() }
    }

    /// How this handle's sums round.
    pub fn sums(&self) -> Sums {
        self.sums
    }

    pub(crate) fn summing(&self) -> Summing {
        Summing { sums: self.sums, has_f64: self.shared.has_f64 }
    }
}
