//! Fused formulas that are written at run time.

mod bound;
mod builder;
mod expression;
mod operation;
mod parser;
mod running;
mod tokens;

use std::sync::Arc;

use self::builder::Contents;
pub use self::builder::ScriptBuilder;
pub use self::operation::{Operation, Place};
use crate::{Result, Scalar};

/// The statements of a fused run as text, for programs that learn them at run time or are not written in Rust.
///
/// It gives the bits of the same [`Formula`](crate::Formula)s, and belongs to no context. Make it once and keep
/// it: contexts remember its programs, and a clone is the same script. The manual's page on scripts has the language.
///
/// ```
/// use devmath::{Argument::{Array, Value}, Scalar, Script, Variable};
/// # let ctx = devmath::Context::from_env()?;
///
/// let script = Script::new("f64 *x, const f64 *p, f64 alpha", "x = x + alpha * p; sum(x * x)")?;
/// let x = Variable::from(ctx.upload(&[1.0, 2.0])?);
/// let p = Variable::from(ctx.upload(&[4.0, 4.0])?);
/// let results = ctx.run_script(&script, &[Array(&x), Array(&p), Value(0.5.into())])?;
/// assert_eq!(results, [Scalar::F64(25.0)]);
/// # Ok::<(), devmath::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Script(Arc<Contents>);

impl Script {
    /// Reads a list of parameters and the statements that use them, and checks their types.
    pub fn new(parameters: &str, statements: &str) -> Result<Self> {
        parser::parse(parameters, statements).map_err(|error| error.during("script"))
    }

    /// Whether a statement stores to the parameter with this number, counted from 0.
    #[doc(hidden)]
    pub fn writes(&self, parameter: usize) -> bool {
        self.0.lines.iter().any(|line| line.writes(parameter))
    }

    /// Whether it has any reduction, so that a global run of it needs the other ranks.
    #[doc(hidden)]
    pub fn has_reductions(&self) -> bool {
        !self.0.reductions.is_empty()
    }

    /// The number of a run's results: one for each reduction that does not set a device scalar.
    pub fn reductions(&self) -> usize {
        self.0.returned.len()
    }

    fn stores_result(&self) -> bool {
        self.0.returned.len() < self.0.reductions.len()
    }

    /// A run's results, from a total for each reduction. A run of no positions may give none.
    pub(crate) fn results(&self, totals: &[Scalar]) -> Vec<Scalar> {
        let result = |&number: &usize| {
            let reduction = self.0.reductions[number];
            let total = totals.get(number).copied().unwrap_or_else(|| reduction.of_nothing());
            reduction.result(total, reduction.result_type())
        };
        self.0.returned.iter().map(result).collect()
    }
}
