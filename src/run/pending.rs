//! Runs whose reductions span ranks, or are read later.

use std::fmt;

use super::{Call, Flight, Job, Partials, Reductions, Scope};
use crate::formula::statement::{Step, StepOutput};
use crate::formula::values::Values;
use crate::reduce::{Reduction, results_of};
use crate::{Context, Error, ErrorKind, Result, Scalar, Statement};

/// The results of a run that has been started, from [`Context::start`] or [`Context::start_global`].
///
/// Dropping it waits as [`wait`](Self::wait) does.
#[must_use = "`wait` gives the results"]
pub struct Pending<T> {
    routine: Box<str>,
    flight: Flight,
    /// What a script returns. Its totals become results before `results` sees them.
    returned: Option<Vec<(usize, Reduction)>>,
    results: fn(&[Scalar]) -> T,
}

impl Pending<Vec<Scalar>> {
    pub(crate) fn of_script(flight: Flight, returned: Vec<(usize, Reduction)>) -> Self {
        Self { routine: "script".into(), flight, returned: Some(returned), results: <[_]>::to_vec }
    }
}

impl<T> Pending<T> {
    /// Waits for the reductions, though not for work that was queued after them, and gives what
    /// [`Context::run`] would.
    pub fn wait(self) -> Result<T> {
        let totals = self.flight.wait().map_err(|error| error.during(self.routine))?;
        Ok((self.results)(&self.returned.map(|returned| results_of(&returned, &totals)).unwrap_or(totals)))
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

impl Context {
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
        let queue = |statements| Job::of(&statements, |job| reductions.queue(Partials::None, call, job));
        let queued = statements.and_then(queue);
        let flight = reductions.send(queued).map_err(|error| error.during(call.routine()))?;
        Ok(Pending { routine: call.routine().into(), flight, returned: None, results: results::<S::Step> })
    }
}

/// What a run returns, from a total for each reduction. A run of no positions may give none.
#[inline]
pub fn results<S: Step>(totals: &[Scalar]) -> StepOutput<S> {
    S::collect((), &mut totals.iter()).finish()
}
