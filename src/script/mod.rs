//! Fused formulas that are written at run time.

mod bound;
mod builder;
mod expression;
mod operation;
mod parser;
mod running;
mod terms;
mod tokens;

use std::sync::Arc;

pub use self::builder::ScriptBuilder;
use self::operation::Line;
pub use self::operation::{Operation, Place};
use crate::argument::Kind;
use crate::reduce::Reduction;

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

#[derive(Clone, Debug)]
struct Declared {
    name: String,
    kind: Kind,
    is_const: bool,
}

#[derive(Debug)]
struct Contents {
    /// No other script of this process has it, so contexts know the script's programs by it.
    serial: u64,
    parameters: Vec<Declared>,
    lines: Vec<Line>,
    reductions: Vec<Reduction>,
    /// The reductions whose results a run returns, with their numbers.
    returned: Vec<(usize, Reduction)>,
    /// If the result is the position of an extreme, the second pass, which finds it.
    search: Option<Script>,
}

impl Script {
    /// Whether a statement stores to the parameter with this number, counted from 0.
    #[doc(hidden)]
    pub fn writes(&self, parameter: usize) -> bool {
        self.0.lines.iter().any(|line| line.writes(parameter))
    }

    /// Whether its arrays' shapes matter even where they are all contiguous and of one size.
    #[doc(hidden)]
    pub fn uses_axes(&self) -> bool {
        self.0.lines.iter().any(Line::uses_axes)
    }

    /// For each parameter, whether it is an array that a statement indexes directly, and whether through a mask.
    #[doc(hidden)]
    pub fn indexings(&self) -> Vec<(bool, bool)> {
        let mut indexings = vec![(false, false); self.0.parameters.len()];
        for Place { array, mask } in self.0.lines.iter().flat_map(Line::places) {
            let (directly, through_mask) = &mut indexings[array];
            *directly |= mask.is_none() && matches!(self.0.parameters[array].kind, Kind::Array(_));
            *through_mask |= mask.is_some();
        }
        indexings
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
}
