//! The programs of each formula, lowered once for each way in which its buffers alias.

use std::any::TypeId;
use std::hash::BuildHasher;
use std::num::NonZero;

use devmath_hal::{Indexing, Operand, Program, ProgramBuilder, Scalar, Schedule};
use rustc_hash::FxBuildHasher;

use super::mixed::Signature;
use super::pattern::Pattern;
use super::{Bindings, Job};
use crate::context::Turn;
use crate::formula::statement::Pass;
use crate::{Context, Result, Sums};

/// The most scripts whose programs a context keeps. Unlike formulas' types, there is no end to them.
const MAX_SCRIPTS: usize = 1024;

/// What a run's statements are, whatever their arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// The type of a Rust formula.
    Formula(TypeId),
    /// The serial number of a script.
    Script(u64),
    Mixed(Signature),
}

pub struct Plan {
    key: (Form, Sums),
    pattern: Pattern,
    /// One for the whole run, or one for each of its statements.
    pub programs: Vec<Program>,
    /// Whether a call has set out to compile them.
    pub is_prepared: bool,
}

/// A table that never grows, since looking into a `HashMap` costs a short call a tenth of its time.
pub struct Plans {
    by_hash: [Vec<Plan>; 256],
    /// How many of those are scripts'.
    scripts: usize,
}

impl Plans {
    pub const NONE: Self = Self { by_hash: [const { Vec::new() }; _], scripts: 0 };

    /// The plan of a run, whose programs `lower` makes the first time.
    #[inline(always)]
    pub fn get(
        &mut self,
        key: (Form, Sums),
        pattern: &Pattern,
        lower: impl FnOnce() -> Result<Vec<Program>>,
    ) -> Result<&mut Plan> {
        let place = FxBuildHasher.hash_one(key) as usize % self.by_hash.len();
        for (known, plan) in self.by_hash[place].iter().enumerate() {
            if plan.key == key && plan.pattern == *pattern {
                return Ok(&mut self.by_hash[place][known]);
            }
        }
        Ok(self.add(place, key, pattern, lower()?))
    }

    #[cold]
    fn add(
        &mut self,
        place: usize,
        key: (Form, Sums),
        pattern: &Pattern,
        programs: Vec<Program>,
    ) -> &mut Plan {
        let is_script = |(form, _)| matches!(form, Form::Script(_));
        self.scripts += usize::from(is_script(key));
        // Lowering a script again costs microseconds, so it is not worth finding out which are still in use.
        if self.scripts > MAX_SCRIPTS {
            for plans in &mut self.by_hash {
                plans.retain(|plan| !is_script(plan.key));
                plans.shrink_to_fit();
            }
            self.scripts = 1;
        }
        // A plan is large.
        self.by_hash[place].reserve_exact(1);
        self.by_hash[place].push_mut(Plan { key, pattern: pattern.clone(), programs, is_prepared: false })
    }
}

impl Job<'_, '_> {
    #[inline(always)]
    pub(super) fn plan<'t>(&self, context: &Context, turn: &'t mut Turn<'_>) -> Result<&'t mut Plan> {
        turn.state.plans.get((self.form, context.sums), &self.bindings.pattern, || lower(context, self))
    }
}

/// Starts a program with the operands and scalars of a run.
fn builder_for(bindings: &Bindings<'_>) -> Result<ProgramBuilder> {
    let operands: Vec<Operand> = bindings
        .accesses
        .iter()
        .map(|access| {
            Operand::new(
                access.view.dtype,
                access.mask().map_or(
                    if access.uniform { Indexing::Uniform } else { Indexing::Direct },
                    Indexing::Masked,
                ),
            )
        })
        .collect();
    ProgramBuilder::new(&operands, &bindings.scalars.iter().map(Scalar::dtype).collect::<Vec<_>>())
}

#[cold]
fn lower(context: &Context, &Job { bindings, pass, .. }: &Job<'_, '_>) -> Result<Vec<Program>> {
    let has_f64 = context.info().has_f64;
    let build = |pass: &dyn Pass, schedule| {
        let mut builder = builder_for(bindings)?;
        pass.lower(&mut builder, context.summing())?;
        let program = builder.finish(schedule)?;
        match program.needs_f64() && !has_f64 {
            true if program.has_exact_sum() => Err(context.lacks_f64().during("exact sums need f64")),
            true => Err(context.lacks_f64()),
            false => Ok(program),
        }
    };

    // A scatter with duplicates visits its positions in another order than a reduction or another
    // scatter does, so a run that has one takes a pass for each statement.
    let scatters_with_duplicates: Vec<(NonZero<u32>, usize)> = bindings
        .accesses
        .iter()
        .filter_map(|access| access.writer.zip(access.mask()))
        .filter(|&(_, mask)| bindings.masks[mask].has_duplicates())
        .collect();
    if scatters_with_duplicates.is_empty() {
        return Ok(vec![build(pass, Schedule::Independent)?]);
    }
    let mut programs = Vec::new();
    pass.split(&mut |statement| {
        let grouped =
            scatters_with_duplicates.iter().find(|&&(writer, _)| writer.get() as usize == programs.len() + 1);
        programs.push(build(
            statement,
            grouped.map_or(Schedule::Independent, |&(_, mask)| Schedule::Grouped(mask)),
        )?);
        Ok(())
    })?;
    Ok(programs)
}
