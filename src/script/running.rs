//! What a context does with a script.

use crate::reduce::results_of;
use crate::run::{Flight, Partials, Reductions, Scope, stored_too_late};
use crate::{Argument, Context, Pending, Result, Scalar, Script};

/// # Scripts
///
/// Each of these takes one argument for each of the script's parameters.
impl Context {
    /// As [`run`](Self::run), for a script.
    pub fn run_script(&self, script: &Script, arguments: &[Argument<'_>]) -> Result<Vec<Scalar>> {
        self.finish_script(script, arguments, Scope::Local).map_err(|error| error.during("script"))
    }

    /// As [`run_global`](Self::run_global), for a script.
    pub fn run_script_global(&self, script: &Script, arguments: &[Argument<'_>]) -> Result<Vec<Scalar>> {
        self.finish_script(script, arguments, Scope::Global).map_err(|error| error.during("script"))
    }

    /// As [`start`](Self::start), for a script.
    pub fn start_script(&self, script: &Script, arguments: &[Argument<'_>]) -> Result<Pending<Vec<Scalar>>> {
        self.begin_script(script, Ok(arguments), Scope::Local)
    }

    /// As [`start_global`](Self::start_global), for a script.
    pub fn start_script_global(
        &self,
        script: &Script,
        arguments: &[Argument<'_>],
    ) -> Result<Pending<Vec<Scalar>>> {
        let arguments = if script.stores_result() { Err(stored_too_late()) } else { Ok(arguments) };
        self.begin_script(script, arguments, Scope::Global)
    }

    /// As [`prepare`](Self::prepare), for a script. `host` compiles it now, if it has a C compiler.
    pub fn prepare_script(&self, script: &Script, arguments: &[Argument<'_>]) -> Result<()> {
        script
            .with_job(arguments, |call, job| self.prepare_job(call, job))
            .map_err(|error| error.during("script"))
    }

    /// As [`source`](Self::source), for a script.
    pub fn script_source(&self, script: &Script, arguments: &[Argument<'_>]) -> Result<String> {
        script
            .with_job(arguments, |call, job| self.source_of_job(call, job))
            .map_err(|error| error.during("script"))
    }

    fn finish_script(
        &self,
        script: &Script,
        arguments: &[Argument<'_>],
        scope: Scope,
    ) -> Result<Vec<Scalar>> {
        let results = |totals: &[Scalar]| results_of(&script.0.returned, totals);
        if script.stores_result() || scope == Scope::Global && self.peers().is_some() {
            return Ok(results(&self.dispatch_script(script, Ok(arguments), scope, true)?.wait()?));
        }
        script.with_job(arguments, |call, job| self.execute_and_wait(call, job, results))
    }

    fn begin_script(
        &self,
        script: &Script,
        arguments: Result<&[Argument<'_>]>,
        scope: Scope,
    ) -> Result<Pending<Vec<Scalar>>> {
        let flight = self.dispatch_script(script, arguments, scope, false);
        Ok(Pending::of_script(flight.map_err(|error| error.during("script"))?, script.0.returned.clone()))
    }

    /// A run that has been refused already still takes part in a collective.
    fn dispatch_script(
        &self,
        script: &Script,
        arguments: Result<&[Argument<'_>]>,
        scope: Scope,
        blocking: bool,
    ) -> Result<Flight> {
        let reductions = Reductions::new(self, scope, script.0.reductions.clone(), blocking);
        let queue =
            |arguments| script.with_job(arguments, |call, job| reductions.queue(Partials::None, call, job));
        let queued = arguments.and_then(queue);
        reductions.send(queued)
    }
}
