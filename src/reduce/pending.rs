//! Runs whose reductions span ranks, or are read later.

use std::fmt;

use devmath_hal::{DType, ReduceOp, Scalar};

use super::{Flight, Reduction, Reductions, Scope, Totals};
use crate::formula::statement::Step;
use crate::run::{Call, call, results};
use crate::{Context, Error, ErrorKind, Result, Script, Statement, room};

/// The results of a run that has been started, from [`Context::start`] or [`Context::start_global`].
///
/// Dropping it waits as [`wait`](Self::wait) does.
#[must_use = "`wait` gives the results"]
pub struct Pending<T> {
    routine: Box<str>,
    flight: Flight,
    /// The script that was started, which turns totals into results before `results` sees them.
    script: Option<Script>,
    results: fn(&[Scalar]) -> T,
}

impl Pending<Vec<Scalar>> {
    pub(crate) fn of_script(flight: Flight, script: &Script) -> Self {
        Self { routine: "script".into(), flight, script: Some(script.clone()), results: <[_]>::to_vec }
    }
}

impl<T> Pending<T> {
    /// Waits for the reductions, though not for work that was queued after them, and gives what
    /// [`Context::run`] would.
    pub fn wait(self) -> Result<T> {
        let totals = self.flight.wait().map_err(|error| error.during(self.routine))?;
        Ok(match self.script {
            Some(script) => (self.results)(&script.results(&totals)),
            None => (self.results)(&totals),
        })
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pending({})", self.routine)
    }
}

/// The refusal of a global run that is not waited for, but leaves a result on the device.
pub fn stored_too_late() -> Error {
    let message = "a result cannot be stored in a device scalar before the ranks have been waited for; use `run_global`";
    Error::new(ErrorKind::InvalidArgument, message)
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

    pub(crate) fn dispatch<S: Statement>(
        &self,
        call: Call<'_>,
        scope: Scope,
        statements: Result<S>,
        blocking: bool,
    ) -> Result<Pending<S::Output>> {
        let mut list = Vec::new();
        S::Step::describe(&mut list);
        let reductions = Reductions::new(self, scope, list, blocking);
        let queue = |statements| Self::with_job(&statements, |job| reductions.queue(Totals::None, call, job));
        let queued = statements.and_then(queue);
        let flight = reductions.send(queued).map_err(|error| error.during(call.routine()))?;
        Ok(Pending { routine: call.routine().into(), flight, script: None, results: results::<S::Step> })
    }
}
