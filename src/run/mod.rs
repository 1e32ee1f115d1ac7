//! A run's way down: bind its formulas, check them, find their programs, and launch.
//!
//! Only binding is generic, so that each formula adds little code beside its own loop.

mod along;
mod buffers;
mod check;
mod extremes;
mod job;
mod launch;
mod mixed;
mod naming;
mod pending;
mod reductions;
mod sections;
mod slices;
mod slots;
mod space;

use devmath_hal::{DType, Program, ReduceOp};

pub(crate) use self::job::Job;
pub(crate) use self::naming::{Call, Named, call, extent_of};
pub use self::pending::Pending;
use self::pending::results;
pub(crate) use self::pending::stored_too_late;
pub(crate) use self::reductions::{Flight, Partials, Queued, Reductions, Scope};
pub(crate) use self::space::check_injective;
use crate::formula::Bindings;
use crate::formula::statement::Step;
use crate::reduce::Reduction;
use crate::{Context, Error, Result, Statement, room};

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
    /// - the shapes of [arrays](crate::Array) fit, and a written one is the same section as any that shares an element with it;
    /// - a range written through a mask appears in that one statement only;
    /// - a vector that a [matrix](crate::SparseMatrix) multiplies has its type and a place for each column, and is not written;
    /// - a scalar that takes a reduction's result appears nowhere else.
    #[inline]
    pub fn run<S: Statement>(&self, statements: S) -> Result<S::Output> {
        self.run_as(call!(run), statements)
    }

    /// Checks and compiles statements without running them, so that their first run is as quick as later
    /// ones. It serves any buffers of any length that alias in the same way.
    pub fn prepare<S: Statement>(&self, statements: S) -> Result<()> {
        Job::of(&statements, |job| self.prepare_job(call!(prepare), job))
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
        Job::of(&statements, |job| self.source_of_job(call!(source), job))
            .map_err(|error| error.during("source"))
    }

    pub(crate) fn prepare_job(&self, call: Call<'_>, job: &Job<'_, '_>) -> Result<()> {
        let programs = self.checked_programs(call, job)?;
        self.turn().compile(|device| {
            match programs.first().and_then(|first| job.host_loop(job.pass, first)) {
                Some(_) => device.prepare(&programs),
                None => device.prepare_without_loops(&programs),
            }
        })
    }

    pub(crate) fn source_of_job(&self, call: Call<'_>, job: &Job<'_, '_>) -> Result<String> {
        let programs = self.checked_programs(call, job)?;
        self.shared.usable_device().source(&programs)?.map_or_else(|| devmath_host::source(&programs), Ok)
    }

    fn checked_programs(&self, call: Call<'_>, job: &Job<'_, '_>) -> Result<Vec<Program>> {
        let checked = check::check(self, call, job.bindings)?;
        Ok(job.plan(self, &call, &mut self.turn(), &checked)?.programs.clone())
    }

    /// [`run`](Self::run), with errors in the terms of a named routine.
    #[inline]
    pub(crate) fn run_as<S: Statement>(&self, call: Call<'_>, statements: S) -> Result<S::Output> {
        if const { S::Step::STORES_RESULT } {
            return self.dispatch(call, Scope::Local, Ok(statements), true)?.wait();
        }
        Job::of(&statements, |job| self.execute_and_wait(call, job, results::<S::Step>))
            .map_err(|error| error.during(call.routine()))
    }

    /// Makes the checks of a run and no more, for a routine that takes several runs.
    pub(crate) fn check_as(&self, call: Call<'_>, statements: impl Statement) -> Result<()> {
        let mut bindings = Bindings::new();
        statements.bind(&mut bindings);
        check::check(self, call, &bindings).map(drop)
    }
}

/// # Global and deferred runs
impl Context {
    /// As [`run`](Self::run), but each reduction spans all ranks. There is one wait and one collective for
    /// them all. With no other ranks it is `run`.
    #[inline]
    #[doc(alias = "allreduce")]
    pub fn run_global<S: Statement>(&self, statements: S) -> Result<S::Output> {
        self.run_global_as(call!(run_global), Ok(statements))
    }

    /// As [`run`](Self::run), but it does not wait for the reductions.
    ///
    /// ```
    /// # use devmath::{max, sum};
    /// # let ctx = devmath::Context::from_env()?;
    /// let x = ctx.upload(&[1.0, 2.0])?;
    /// let pending = ctx.start((sum(&x), max(&x)))?;
    /// ctx.cmult(&x, 10.0)?; // keeps the device busy meanwhile
    /// assert_eq!(pending.wait()?, (3.0, 2.0));
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn start<S: Statement>(&self, statements: S) -> Result<Pending<S::Output>> {
        self.dispatch(call!(start), Scope::Local, Ok(statements), false)
    }

    /// As [`run_global`](Self::run_global), but it does not wait for the other ranks, so the collective
    /// overlaps what comes next. It does wait for this rank's totals, which the collective starts from.
    ///
    /// With other ranks, even a refusal is reported only by [`Pending::wait`], so that all ranks learn of it
    /// at one point. A reduction cannot `store` its result here, since it would arrive at no fixed time.
    #[doc(alias = "iallreduce")]
    pub fn start_global<S: Statement>(&self, statements: S) -> Result<Pending<S::Output>> {
        let statements = if S::Step::STORES_RESULT { Err(stored_too_late()) } else { Ok(statements) };
        self.dispatch(call!(start_global), Scope::Global, statements, false)
    }

    /// Takes part in the collective of a call that a binding has refused, so that no other rank waits for ever. The
    /// call has `count` reductions of `term`, which are norms if `euclidean`.
    #[doc(hidden)]
    pub fn join_refused(&self, (op, euclidean): (ReduceOp, bool), term: DType, count: usize, error: &Error) {
        if let Ok(list) = room::repeated(Reduction { op, euclidean, term }, count) {
            let _ =
                Reductions::new(self, Scope::Global, list, true).send(Err(error.clone())).map(Flight::wait);
        }
    }

    /// [`run_global`](Self::run_global) for a named routine, which may have been refused already.
    #[inline]
    pub(crate) fn run_global_as<S: Statement>(
        &self,
        call: Call<'_>,
        statements: Result<S>,
    ) -> Result<S::Output> {
        match statements {
            Ok(statements) if self.peers().is_none() => self.run_as(call, statements),
            statements => self.dispatch(call, Scope::Global, statements, true)?.wait(),
        }
    }
}
