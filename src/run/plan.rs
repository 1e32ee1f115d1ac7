//! The programs of each formula, lowered once for each way in which its buffers alias.

use std::any::TypeId;
use std::num::NonZero;

use devmath_hal::{Indexing, Operand, Program, ProgramBuilder, Scalar, Schedule};
use rustc_hash::FxHashMap;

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
    pattern: Pattern,
    /// One for the whole run, or one for each of its statements.
    pub programs: Vec<Program>,
    /// Whether a call has set out to compile them.
    pub is_prepared: bool,
}

#[derive(Default)]
pub struct Plans {
    by_form: FxHashMap<(Form, Sums), Vec<Plan>>,
    /// How many of those are scripts'.
    scripts: usize,
}

impl Plans {
    /// The plan of a run, whose programs `lower` makes the first time.
    #[inline(always)]
    pub fn get(
        &mut self,
        (form, sums, pattern): (Form, Sums, &Pattern),
        lower: impl FnOnce() -> Result<Vec<Program>>,
    ) -> Result<&mut Plan> {
        if self.scripts > MAX_SCRIPTS {
            // Lowering a script again costs microseconds, so it is not worth finding out which are still in use.
            self.by_form.retain(|(form, _), _| !matches!(form, Form::Script(_)));
            self.scripts = 0;
        }
        let plans = self.by_form.entry((form, sums)).or_insert_with(|| {
            self.scripts += usize::from(matches!(form, Form::Script(_)));
            Vec::new()
        });
        if let Some(known) = plans.iter().position(|plan| plan.pattern == *pattern) {
            return Ok(&mut plans[known]);
        }
        // Nearly every form has one plan, and a plan is large.
        plans.reserve_exact(1);
        Ok(plans.push_mut(Plan { programs: lower()?, pattern: pattern.clone(), is_prepared: false }))
    }
}

impl Job<'_, '_> {
    #[inline(always)]
    pub(super) fn plan<'t>(&self, context: &Context, turn: &'t mut Turn<'_>) -> Result<&'t mut Plan> {
        let key = (self.form, context.sums, &self.bindings.pattern);
        turn.state.plans.get(key, || lower(context, self.bindings, self.pass))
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
fn lower(context: &Context, bindings: &Bindings<'_>, pass: &dyn Pass) -> Result<Vec<Program>> {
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
