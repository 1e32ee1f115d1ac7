//! What a context does with a script.

use crate::reduce::results_of;
use crate::run::{Partials, Reductions, Scope, stored_too_late};
use crate::{Argument, Context, Error, ErrorKind, Pending, Result, Scalar, Script};

/// # Scripts
///
/// Each of these takes one argument for each of the script's parameters.
impl Context {
    /// As [`run`](Self::run), for a script.
    pub fn run_script(&self, script: &Script, arguments: &[Argument<'_>]) -> Result<Vec<Scalar>> {
        if script.stores_result() {
            return self.dispatch_script(script, Ok(arguments), Scope::Local, true)?.wait();
        }
        let results = |totals: &[Scalar]| results_of(&script.0.returned, totals);
        let results = script
            .with_job(arguments, |call, job| self.execute_and_wait(call, job, results))
            .map_err(named)?;
        let Some(search) = &script.0.search else { return Ok(results) };
        let first = self.run_script(search, &[arguments, &[Argument::Value(results[0])]].concat())?;
        Ok(if first == [Scalar::I64(i64::MAX)] { vec![Scalar::I64(-1)] } else { first })
    }

    /// As [`run_global`](Self::run_global), for a script.
    pub fn run_script_global(&self, script: &Script, arguments: &[Argument<'_>]) -> Result<Vec<Scalar>> {
        match self.peers() {
            None if script.0.search.is_none() => self.run_script(script, arguments),
            _ => self.dispatch_script(script, Ok(arguments), Scope::Global, true)?.wait(),
        }
    }

    /// As [`start`](Self::start), for a script.
    pub fn start_script(&self, script: &Script, arguments: &[Argument<'_>]) -> Result<Pending<Vec<Scalar>>> {
        self.dispatch_script(script, Ok(arguments), Scope::Local, false)
    }

    /// As [`start_global`](Self::start_global), for a script.
    pub fn start_script_global(
        &self,
        script: &Script,
        arguments: &[Argument<'_>],
    ) -> Result<Pending<Vec<Scalar>>> {
        let arguments = if script.stores_result() { Err(stored_too_late()) } else { Ok(arguments) };
        self.dispatch_script(script, arguments, Scope::Global, false)
    }

    /// As [`prepare`](Self::prepare), for a script. `host` compiles it now, if it has a C compiler.
    pub fn prepare_script(&self, script: &Script, arguments: &[Argument<'_>]) -> Result<()> {
        script.with_job(arguments, |call, job| self.prepare_job(call, job)).map_err(named)
    }

    /// As [`source`](Self::source), for a script.
    pub fn script_source(&self, script: &Script, arguments: &[Argument<'_>]) -> Result<String> {
        script.with_job(arguments, |call, job| self.source_of_job(call, job)).map_err(named)
    }

    /// A run that has been refused already still takes part in a collective.
    fn dispatch_script(
        &self,
        script: &Script,
        arguments: Result<&[Argument<'_>]>,
        scope: Scope,
        blocking: bool,
    ) -> Result<Pending<Vec<Scalar>>> {
        if script.0.search.is_some() {
            let message =
                "`argmin` and `argmax` take two passes on one rank, so they cannot be started or global";
            return Err(named(Error::new(ErrorKind::InvalidArgument, message)));
        }
        let reductions = Reductions::new(self, scope, script.0.reductions.clone(), blocking);
        let queue =
            |arguments| script.with_job(arguments, |call, job| reductions.queue(Partials::None, call, job));
        let queued = arguments.and_then(queue);
        Ok(Pending::of_script(reductions.send(queued).map_err(named)?, script.0.returned.clone()))
    }
}

fn named(error: Error) -> Error {
    error.during("script")
}
