//! A bound run without its type, and how it becomes programs.

use std::any::TypeId;
use std::num::NonZero;

use devmath_hal::{HostLoop, Indexing, Operand, Program, ProgramBuilder, Scalar, Schedule};
use devmath_host::compiled::{Body, BodyLoop};

use super::Call;
use super::check::Checked;
use super::sections::Sections;
use crate::context::Turn;
use crate::formula::Bindings;
use crate::formula::statement::Pass;
use crate::plan::{Form, Plan};
use crate::{Context, Error, ErrorKind, Result, Statement};

/// Bound statements with all that their form says about them.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a, 'b> {
    pub form: Form,
    pub reductions: usize,
    pub bindings: &'a Bindings<'b>,
    pub pass: &'a dyn Pass,
}

impl Job<'_, '_> {
    /// Binds statements, and gives their job to `work`.
    #[inline]
    pub fn of<S: Statement, R>(statements: &S, work: impl FnOnce(&Job<'_, '_>) -> R) -> R {
        let (form, mut bindings) = (Form::Formula(TypeId::of::<S::Step>()), Bindings::new());
        let pass = &BodyLoop(statements.bind(&mut bindings));
        work(&Job { form, reductions: S::Step::REDUCTIONS, bindings: &bindings, pass })
    }

    #[inline(always)]
    pub(super) fn plan<'t>(
        &self,
        context: &Context,
        call: &Call<'_>,
        turn: &'t mut Turn<'_>,
        checked: &Checked,
    ) -> Result<&'t mut Plan> {
        let sections = checked.sections.as_deref();
        let pattern = sections.map_or(&self.bindings.pattern, |sections| &sections.pattern);
        turn.state.plans.get((&self.form, context.sums), pattern, || lower(context, call, self, sections))
    }

    /// A pass's own loop, which knows nothing of coordinates or slices.
    #[inline(always)]
    pub(super) fn host_loop<'p>(&self, pass: &'p dyn Pass, program: &Program) -> Option<&'p dyn HostLoop> {
        let has_slices = matches!(program.schedule(), Schedule::Slices { .. });
        pass.host_loop().filter(|_| self.bindings.coordinates.is_empty() && !has_slices)
    }
}

/// Starts a program with the operands, the scalars and the axes of a run.
fn builder_for(bindings: &Bindings<'_>, sections: Option<&Sections>) -> Result<ProgramBuilder> {
    let operands = Vec::from_iter(bindings.accesses.iter().enumerate().map(|(number, access)| {
        let unmasked = if access.uniform { Indexing::Uniform } else { Indexing::Direct };
        let strided = sections.and_then(|sections| sections.indexing(number));
        let masked = access.mask().map(|mask| match bindings.masks[mask].matrix_type() {
            Some(_) => Indexing::Product(mask),
            None => Indexing::Masked(mask),
        });
        Operand::new(access.view.dtype, strided.or(masked).unwrap_or(unmasked))
    }));
    let mut builder =
        ProgramBuilder::new(&operands, &bindings.scalars.iter().map(Scalar::dtype).collect::<Vec<_>>())?;
    if let Some(rank @ 1..) = sections.map(|sections| sections.extents.len()) {
        builder.set_rank(rank)?;
    }
    Ok(builder)
}

#[cold]
fn lower(
    context: &Context,
    call: &Call<'_>,
    &Job { bindings, pass, .. }: &Job<'_, '_>,
    sections: Option<&Sections>,
) -> Result<Vec<Program>> {
    let has_f64 = context.info().has_f64;
    let build = |pass: &dyn Pass, schedule| {
        let mut builder = builder_for(bindings, sections)?;
        pass.lower(&mut builder, context.summing())?;
        if bindings.along.is_some() && builder.has_index() {
            let message = "a reduction along axes has no `index()`; read the index along an axis";
            return Err(Error::new(ErrorKind::InvalidArgument, message));
        }
        // A profiler should show a kernel by the call that runs it.
        let routine = if matches!(call.routine(), "prepare" | "source") { "run" } else { call.routine() };
        let program = builder.finish(schedule)?.named(routine);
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
        return Ok(vec![build(pass, sections.map_or(Schedule::Independent, |sections| sections.schedule))?]);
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
