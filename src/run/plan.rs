//! The programs of each formula, lowered once for each way in which its buffers alias.

use std::any::TypeId;
use std::hash::BuildHasher;
use std::num::NonZero;

use devmath_hal::{Indexing, Operand, Program, ProgramBuilder, Scalar, Schedule};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::mixed::Signature;
use super::pattern::Pattern;
use super::{Bindings, Job};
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

struct Plan {
    pattern: Pattern,
    programs: Vec<Program>,
    /// Whether a call has set out to compile them.
    is_prepared: bool,
}

/// A form, how its sums round, and a pattern of one word.
pub type ShortKey = (Form, Sums, u64);

#[derive(Default)]
pub struct Plans {
    by_form: FxHashMap<(Form, Sums), Vec<Plan>>,
    /// How many of those are scripts'.
    scripts: usize,
    /// Runs of one program that have been launched lately. Finding one here takes a single load.
    recent: [Option<(ShortKey, Program)>; 32],
}

impl Plans {
    #[inline(always)]
    fn place(&self, key: ShortKey) -> usize {
        FxBuildHasher.hash_one(key) as usize % self.recent.len()
    }

    #[inline(always)]
    pub fn recent(&self, key: ShortKey) -> Option<&Program> {
        self.recent[self.place(key)].as_ref().filter(|(known, _)| *known == key).map(|(_, program)| program)
    }

    pub fn set_recent(&mut self, key: ShortKey, program: Program) {
        self.recent[self.place(key)] = Some((key, program));
    }

    /// One program for the whole pass, or one for each statement that [`Pass::split`] visits.
    #[inline]
    pub fn get(&mut self, context: &Context, job: &Job<'_, '_>) -> Result<&[Program]> {
        Ok(&self.plan(context, job)?.programs)
    }

    /// The same, but only the first time that it is asked.
    pub fn take_unprepared(&mut self, context: &Context, job: &Job<'_, '_>) -> Result<Option<Vec<Program>>> {
        let plan = self.plan(context, job)?;
        Ok((!std::mem::replace(&mut plan.is_prepared, true)).then(|| plan.programs.clone()))
    }

    #[inline]
    fn plan(&mut self, context: &Context, job: &Job<'_, '_>) -> Result<&mut Plan> {
        let (Job { form, bindings, pass, .. }, key) = (*job, (job.form, context.sums));
        if matches!(form, Form::Script(_)) && !self.by_form.contains_key(&key) {
            self.make_room_for_script();
        }
        let plans = self.by_form.entry(key).or_default();
        if let Some(known) = plans.iter().position(|plan| plan.pattern == bindings.pattern) {
            return Ok(&mut plans[known]);
        }
        let programs = lower(context, bindings, pass)?;
        // Nearly every form has one plan, and a plan is large.
        plans.reserve_exact(1);
        Ok(plans.push_mut(Plan { pattern: bindings.pattern.clone(), programs, is_prepared: false }))
    }

    /// Lowering a script again costs microseconds, so it is not worth finding out which are still in use.
    #[cold]
    fn make_room_for_script(&mut self) {
        if self.scripts == MAX_SCRIPTS {
            self.by_form.retain(|(form, _), _| !matches!(form, Form::Script(_)));
            self.scripts = 0;
        }
        self.scripts += 1;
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
