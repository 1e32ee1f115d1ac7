//! A run's way down: bind its formulas, check them, find their programs, and launch.
//!
//! Only binding is generic, so that each formula adds little code beside its own loop.

mod bindings;
mod check;
mod mixed;
mod pattern;
mod plan;

use std::any::TypeId;

use arrayvec::ArrayVec;
use devmath_hal::{
    DType, Destination, HostLoop, Launch, MAX_MASKS, MAX_REDUCTIONS, MaskTable, Program, Scalar,
};
use devmath_host::compiled::{Body, BodyLoop};
use tracing::Level;
use tracing::level_filters::LevelFilter;
use tracing::span::EnteredSpan;

pub use self::bindings::Bindings;
pub(crate) use self::check::{Call, Named, call};
pub(crate) use self::mixed::Mixed;
use self::plan::ShortKey;
pub(crate) use self::plan::{Form, Plans};
use crate::buffer::View;
use crate::context::{Touch, Turn};
use crate::formula::statement::{Pass, Step};
use crate::formula::values::{StepOutput, Values};
use crate::reduce::{Scope, Slots};
use crate::{Context, Error, ErrorKind, Result, Statement};

/// # Fused formulas
impl Context {
    /// Runs statements in one pass over memory, and returns the value of each reduction.
    ///
    /// The result is what the statements give one after another: each sees what those before it stored.
    ///
    /// ```
    /// # use devmath::{max, sum};
    /// # let ctx = devmath::Context::from_env()?;
    /// let (x, p) = (ctx.upload(&[1.0, 2.0])?, ctx.upload(&[10.0, 20.0])?);
    /// let (total, largest) = ctx.run((x.set(&x + 0.5 * &p), sum(&x), max(&x)))?;
    /// assert_eq!((total, largest), (18.0, 12.0));
    /// # Ok::<(), devmath::Error>(())
    /// ```
    ///
    /// # Errors
    /// The run is refused, and changes nothing, unless:
    ///
    /// - every buffer and mask belongs to this context;
    /// - every direct buffer and every mask has one length, and every masked buffer has the length that
    ///   its mask was made for;
    /// - whatever overlaps a written range is that same range, indexed the same way. Ranges that are
    ///   only read may overlap freely;
    /// - a range written through a mask appears in that one statement only;
    /// - a scalar that takes a reduction's result appears nowhere else.
    #[inline]
    pub fn run<S: Statement>(&self, statements: S) -> Result<S::Output> {
        self.run_as(call!(run), statements)
    }

    /// Checks and compiles statements without running them, so that their first run is as quick as later
    /// ones. It serves any buffers of any length that alias in the same way.
    pub fn prepare<S: Statement>(&self, statements: S) -> Result<()> {
        Self::with_job(&statements, |job| self.prepare_job(call!(prepare), job))
            .map_err(|error| error.during("prepare"))
    }

    /// Checks statements, and gives the source that is generated for them. It compiles and runs nothing.
    ///
    /// A GPU backend gives the text of its kernels. The CPU backends give the C that `host` compiles for a
    /// [`Script`](crate::Script) with these statements. The text is for reading, and changes between releases.
    ///
    /// ```
    /// # let ctx = devmath::Context::from_env()?;
    /// let x = ctx.upload(&[1.0_f32, 4.0])?;
    /// assert!(ctx.source(x.set(devmath::sqrt(&x)))?.contains("v1 = sqrt_f32(v0)"));
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn source<S: Statement>(&self, statements: S) -> Result<String> {
        Self::with_job(&statements, |job| self.source_of_job(call!(source), job))
            .map_err(|error| error.during("source"))
    }

    pub(crate) fn prepare_job(&self, call: Call<'_>, job: &Job<'_, '_>) -> Result<()> {
        let programs = self.checked_programs(call, job)?;
        self.compile(|device| match job.pass.host_loop() {
            Some(_) => device.prepare(&programs),
            None => device.prepare_without_loops(&programs),
        })
    }

    pub(crate) fn source_of_job(&self, call: Call<'_>, job: &Job<'_, '_>) -> Result<String> {
        let programs = self.checked_programs(call, job)?;
        self.shared.usable_device().source(&programs)?.map_or_else(|| devmath_host::source(&programs), Ok)
    }

    fn checked_programs(&self, call: Call<'_>, job: &Job<'_, '_>) -> Result<Vec<Program>> {
        check::check(self, call, job.bindings)?;
        Ok(self.turn().state.plans.get(self, job)?.to_vec())
    }

    /// [`run`](Self::run), with errors in the terms of a named routine.
    #[inline]
    pub(crate) fn run_as<S: Statement>(&self, call: Call<'_>, statements: S) -> Result<S::Output> {
        if const { S::Step::STORES_RESULT } {
            return self.dispatch(call, Scope::Local, Ok(statements), true)?.wait();
        }
        // A run with more reductions than this is refused.
        let to_host = &[Destination::Host; MAX_REDUCTIONS][..S::Step::REDUCTIONS.min(MAX_REDUCTIONS)];
        let mut totals = ArrayVec::<Scalar, MAX_REDUCTIONS>::new();
        to_host.iter().for_each(|_| totals.push(Scalar::I8(0)));
        match Self::with_job(&statements, |job| self.execute(call, job, to_host, None, &mut totals)) {
            Ok(has_elements) => Ok(results::<S::Step>(if has_elements { &totals } else { &[] })),
            Err(error) => Err(error.during(call.routine())),
        }
    }

    /// Makes the checks of a run and no more, for a routine that takes several runs.
    pub(crate) fn check_as(&self, call: Call<'_>, statements: impl Statement) -> Result<()> {
        let mut bindings = Bindings::new();
        statements.bind(&mut bindings);
        check::check(self, call, &bindings).map(drop)
    }

    #[inline]
    pub(crate) fn with_job<S: Statement, R>(statements: &S, work: impl FnOnce(&Job<'_, '_>) -> R) -> R {
        let mut bindings = Bindings::new();
        let pass = &BodyLoop(statements.bind(&mut bindings));
        work(&Job {
            form: Form::Formula(TypeId::of::<S::Step>()),
            reductions: S::Step::REDUCTIONS,
            bindings: &bindings,
            pass,
        })
    }

    /// Checks and launches a run, and says whether it has any positions. A destination on the device lies
    /// in one of the run's targets or in `slots`.
    pub(crate) fn execute(
        &self,
        call: Call<'_>,
        job: &Job<'_, '_>,
        destinations: &[Destination],
        slots: Option<&View>,
        totals: &mut [Scalar],
    ) -> Result<bool> {
        if let Some(key) = self.short_key(job)
            && let Some(len @ 1..) = check::plain_length(self, job.bindings)
            && !is_traced()
        {
            // What most calls come to: one known program on one stream. Anything else goes the long way.
            let mut turn = self.turn();
            if self.shared.queues_work && !turn.state.streams.are_several() {
                turn.hold_back();
            }
            if let Some(program) = turn.state.plans.recent(key).filter(|_| !turn.state.streams.are_several())
            {
                let mut launch = Launch::new(program, len, &job.bindings.locations);
                (launch.scalars, launch.destinations) = (&job.bindings.scalars, destinations);
                launch.host_loop = self.host_loop(job.pass);
                // SAFETY: as in `launch_checked`, for which a plain run passes every check.
                match unsafe { turn.device.launch(turn.stream, &launch, totals) } {
                    Err(error) if error.kind() == ErrorKind::OutOfMemory => {}
                    outcome => return outcome.map(|()| true),
                }
            }
        }
        self.execute_in_full(call, job, destinations, slots, totals)
    }

    #[inline(always)]
    fn short_key(&self, job: &Job<'_, '_>) -> Option<ShortKey> {
        Some((job.form, self.sums, job.bindings.pattern.as_word()?))
    }

    /// The compiled loop always sums f32 in f64, which a program for a device without f64 does not.
    #[inline(always)]
    fn host_loop<'a>(&self, pass: &'a dyn Pass) -> Option<&'a dyn HostLoop> {
        pass.host_loop().filter(|_| self.shared.has_f64)
    }

    #[inline(never)]
    fn execute_in_full(
        &self,
        call: Call<'_>,
        job: &Job<'_, '_>,
        destinations: &[Destination],
        slots: Option<&View>,
        totals: &mut [Scalar],
    ) -> Result<bool> {
        let bindings = job.bindings;
        let len = check::check(self, call, bindings)?;
        let (_span, mut turn) = (span(call, bindings, len), self.turn_to_queue());
        if len > 0 && self.could_stall(&turn) {
            if let Some(programs) = turn.state.plans.take_unprepared(self, job)? {
                turn.with_room(|turn| turn.unlocked(|device| device.prepare(&programs)))?;
            }
            if destinations.contains(&Destination::Host) {
                let dtypes = total_types(turn.state.plans.get(self, job)?);
                drop(turn);
                return self
                    .launch_and_wait_aside(job, len, destinations, slots, &dtypes, totals)
                    .map(|()| true);
            }
        }
        turn.order_run(bindings, slots)?;
        turn.with_room(|turn| self.launch_checked(turn, job, len, destinations, totals))?;
        if let Some(key) = self.short_key(job).filter(|&key| turn.state.plans.recent(key).is_none())
            && let [program] = turn.state.plans.get(self, job)?
        {
            let program = program.clone();
            turn.state.plans.set_recent(key, program);
        }
        Ok(len > 0)
    }

    /// A device that delivers totals to the host waits inside its launch, and so inside the turn. Here they go to
    /// slots instead, and the wait for those comes after the turn.
    fn launch_and_wait_aside(
        &self,
        job: &Job<'_, '_>,
        len: usize,
        destinations: &[Destination],
        slots: Option<&View>,
        dtypes: &[DType],
        totals: &mut [Scalar],
    ) -> Result<()> {
        let size =
            |(&to, dtype): (&Destination, &DType)| if to == Destination::Host { dtype.size() } else { 0 };
        let own = Slots::new(self, &Vec::from_iter(destinations.iter().zip(dtypes).map(size)))?;
        let redirected =
            |(r, &to)| if to == Destination::Host { Destination::Device(own.location(r)) } else { to };
        let destinations = Vec::from_iter(destinations.iter().enumerate().map(redirected));
        let mut turn = self.turn();
        turn.order_run(job.bindings, slots.into_iter().chain([own.all()]))?;
        turn.with_room(|turn| self.launch_checked(turn, job, len, &destinations, totals))?;
        drop(turn);
        own.download(self).map_err(after_stores)?.wait_into(totals, dtypes.iter().copied())
    }

    #[inline]
    fn launch_checked(
        &self,
        turn: &mut Turn<'_>,
        job: &Job<'_, '_>,
        len: usize,
        mut destinations: &[Destination],
        mut totals: &mut [Scalar],
    ) -> Result<()> {
        let (Job { bindings, pass, .. }, device, stream) = (*job, turn.device, turn.stream);
        let programs = turn.state.plans.get(self, job)?;
        if len == 0 {
            return Ok(());
        }
        let mut masks = ArrayVec::<MaskTable, MAX_MASKS>::new();
        masks.extend(bindings.masks.iter().map(|mask| mask.table()));
        let mut remaining = programs.iter();

        let mut launch_next = |pass: &dyn Pass| {
            let Some(program) = remaining.next() else { return Ok(()) };
            let count = program.reductions().len();
            let mut launch = Launch::new(program, len, &bindings.locations);
            launch.masks = &masks;
            launch.scalars = &bindings.scalars;
            launch.destinations = destinations.split_off(..count).unwrap_or_default();
            launch.host_loop = self.host_loop(pass);
            let own_totals = totals.split_off_mut(..count).unwrap_or_default();
            // SAFETY: `check` and the plan have established what a launch trusts, the program was lowered
            // from this pass, and the turn keeps other threads away.
            unsafe { device.launch(stream, &launch, own_totals) }
        };
        if let [_] = programs {
            return launch_next(pass);
        }
        // A failure to compile must come before the first statement has stored anything. After that, running
        // out of memory must not lead to a second attempt.
        device.prepare(programs)?;
        pass.split(&mut launch_next).map_err(after_stores)
    }
}

/// An error that came after something was stored. It must not read as running out of memory, which changes nothing.
fn after_stores(error: Error) -> Error {
    if error.kind() == ErrorKind::OutOfMemory { Error::new(ErrorKind::Device, error) } else { error }
}

/// The type of each total of a run.
fn total_types(programs: &[Program]) -> Vec<DType> {
    programs
        .iter()
        .flat_map(|program| program.reductions().iter().map(|&(_, term)| program.dtype(term)))
        .collect()
}

/// What a run returns, from a total for each reduction. A run of no positions may give none.
#[inline]
pub(crate) fn results<S: Step>(totals: &[Scalar]) -> StepOutput<S> {
    S::collect((), &mut totals.iter()).finish()
}

impl Turn<'_> {
    #[inline(never)]
    fn order_run<'v>(
        &mut self,
        bindings: &Bindings<'_>,
        slots: impl IntoIterator<Item = &'v View>,
    ) -> Result<()> {
        if !self.state.streams.are_several() {
            return Ok(());
        }
        slots.into_iter().try_for_each(|slots| self.order(&slots.allocation, Touch::Write))?;
        bindings.targets.iter().try_for_each(|(_, target)| self.order(&target.allocation, Touch::Write))?;
        for access in &bindings.accesses {
            self.order(
                &access.view.allocation,
                if access.writer.is_some() { Touch::Write } else { Touch::Read },
            )?;
        }
        bindings
            .masks
            .iter()
            .flat_map(|mask| mask.allocations())
            .try_for_each(|table| self.order(table, Touch::Read))
    }
}

/// Even a span that is off would cost a short call a tenth of its time.
#[inline(always)]
fn is_traced() -> bool {
    Level::DEBUG <= LevelFilter::current()
}

fn span(call: Call<'_>, bindings: &Bindings<'_>, len: usize) -> EnteredSpan {
    let vectors = bindings.accesses.iter().filter(|access| !access.uniform);
    let bytes = || len * vectors.map(|access| access.view.dtype.size()).sum::<usize>();
    tracing::debug_span!("kernel", name = call.routine(), len, bytes = bytes()).entered()
}

/// Bound statements with all that their form says about them.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a, 'b> {
    pub form: Form,
    pub reductions: usize,
    pub bindings: &'a Bindings<'b>,
    pub pass: &'a dyn Pass,
}
