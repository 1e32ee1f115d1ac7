//! A run's way down: bind its formulas, check them, find their programs, and launch.
//!
//! Only binding is generic, so that each formula adds little code beside its own loop.

mod bindings;
mod check;
mod launch;
mod mixed;
mod pattern;
mod plan;

use std::any::TypeId;

use arrayvec::ArrayVec;
use devmath_hal::{Destination, MAX_REDUCTIONS, Program, Scalar};
use devmath_host::compiled::{Body, Compiled};

pub use self::bindings::Bindings;
pub(crate) use self::check::{Call, Named, call};
pub(crate) use self::mixed::Mixed;
pub(crate) use self::plan::{Form, Plans};
use crate::formula::statement::{Pass, Step};
use crate::formula::values::{StepOutput, Values};
use crate::reduce::Scope;
use crate::{Context, Result, Statement};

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
        Ok(job.plan(self, &mut self.turn())?.programs.clone())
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
        let pass = &Compiled(statements.bind(&mut bindings));
        work(&Job {
            form: Form::Formula(TypeId::of::<S::Step>()),
            reductions: S::Step::REDUCTIONS,
            bindings: &bindings,
            pass,
        })
    }
}

/// What a run returns, from a total for each reduction. A run of no positions may give none.
#[inline]
pub(crate) fn results<S: Step>(totals: &[Scalar]) -> StepOutput<S> {
    S::collect((), &mut totals.iter()).finish()
}

/// Bound statements with all that their form says about them.
#[derive(Clone, Copy)]
pub(crate) struct Job<'a, 'b> {
    pub form: Form,
    pub reductions: usize,
    pub bindings: &'a Bindings<'b>,
    pub pass: &'a dyn Pass,
}
