//! Fused formulas written as text. A script belongs to no context.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};

use devmath::{Argument, Context, Error, ErrorKind, Pending, Result, Scalar, Script};
use parking_lot::Mutex;

use crate::arguments::{Arguments, devmath_argument};
use crate::context::{devmath_context, resolve};
use crate::handle::{self, Handle};
use crate::ranks::warn_if_ranks_are_unknown;
use crate::raw::{List, ListOut, Out, given, invalid, kept, list_out, text};
use crate::sections::Usage;
use crate::status::{call, devmath_status};
use crate::types::devmath_number;

/// Statements that run in one pass over memory.
pub enum devmath_script {}

/// The results of a run that has been started. Releasing it waits, and discards them.
pub enum devmath_pending {}

impl Handle for devmath_script {
    type Object = Parsed;
    const NOUN: &str = "script";
}

impl Handle for devmath_pending {
    type Object = Started;
    const NOUN: &str = "pending run";
}

/// A script, with what every run must know to look up its arguments.
pub struct Parsed {
    script: Script,
    usages: Vec<Usage>,
    uses_axes: bool,
}

impl Parsed {
    fn new(script: Script) -> Self {
        let usage = |(k, (is_paired, is_range))| Usage { is_paired, is_range, is_written: script.writes(k) };
        let usages = script.indexings().into_iter().enumerate().map(usage).collect();
        Self { usages, uses_axes: script.uses_axes(), script }
    }

    /// Unless it `runs`, no argument counts as written.
    unsafe fn look_up(
        &self,
        found: &mut Arguments,
        context: &Context,
        (arguments, count): (List<devmath_argument>, c_int),
        runs: bool,
    ) -> Result<()> {
        let usage = |k: usize| {
            let usage = self.usages.get(k).copied().unwrap_or_default();
            Usage { is_written: runs && usage.is_written, ..usage }
        };
        // SAFETY: by the header, `arguments` is null or as long as counted.
        unsafe { found.look_up(context, arguments, count, self.uses_axes, usage) }
    }
}

pub struct Started {
    /// `None` once a thread waits for it.
    pending: Mutex<Option<Pending<Vec<Scalar>>>>,
    result_count: usize,
    /// Why this rank takes part in the collective as one that was refused.
    refusal: Option<Error>,
}

thread_local! {
    static SOURCE: RefCell<CString> = RefCell::default();
}

/// Reads parameters such as "f64 *x, const f64 *p, f64 alpha" and statements such as "x = x + alpha * p; sum(x * x)".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_script_create(
    parameters: *const c_char,
    statements: *const c_char,
    script: *mut *mut devmath_script,
) -> devmath_status {
    // SAFETY: by the header, both texts are null or terminated, and `script` is null or writable.
    call("script", || unsafe {
        let script = Out::new("script", script)?;
        Script::new(&text(parameters), &text(statements))
            .map(|made| script.set(handle::new(Parsed::new(made))))
    })
}

/// Runs a script, and gives a result for each reduction that it does not store in a device scalar. Unless `is_global`
/// is 0, its reductions span all ranks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_script_run(
    context: *mut devmath_context,
    script: *mut devmath_script,
    arguments: List<devmath_argument>,
    argument_count: c_int,
    results: ListOut<devmath_number>,
    result_count: c_int,
    is_global: c_int,
) -> devmath_status {
    call("script", || {
        let (context, parsed) = (resolve(context)?, handle::get(script)?);
        let script = &parsed.script;
        let is_collective = spans_ranks(script, is_global);
        let run = if is_collective { Context::run_script_global } else { Context::run_script };
        let mut found = Arguments::default();
        // SAFETY: by the header, `arguments` and `results` are null or as long as counted.
        let checked = unsafe {
            parsed
                .look_up(&mut found, &context, (arguments, argument_count), true)
                .and_then(|()| room(results, result_count, script.reductions()))
        };
        let results = checked.inspect_err(|_| drop(run(&context, script, REFUSED)))?;
        found.lend(|arguments| run(&context, script, arguments)).map(|values| deliver(results, values))
    })
}

/// As devmath_script_run, but it does not wait for the results. A global run waits for this rank's totals, and then
/// for the other ranks only if the context lacks the hooks of devmath_set_ranks_async. It cannot store a reduction.
/// With other ranks, even a refusal is reported only by devmath_wait, so that all learn of it at one point.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_script_start(
    context: *mut devmath_context,
    script: *mut devmath_script,
    arguments: List<devmath_argument>,
    argument_count: c_int,
    is_global: c_int,
    pending: *mut *mut devmath_pending,
) -> devmath_status {
    call("script", || {
        let (context, parsed) = (resolve(context)?, handle::get(script)?);
        let script = &parsed.script;
        let is_collective = spans_ranks(script, is_global);
        let start = if is_collective { Context::start_script_global } else { Context::start_script };
        let start_refused = || start(&context, script, REFUSED);
        // SAFETY: by the header, `pending` is null or writable.
        let place = unsafe { Out::new("pending", pending) }.inspect_err(|_| drop(start_refused()))?;
        let mut found = Arguments::default();
        // SAFETY: by the header, `arguments` is null or as long as counted.
        let refusal =
            unsafe { parsed.look_up(&mut found, &context, (arguments, argument_count), true) }.err();
        let pending = match &refusal {
            None => found.lend(|arguments| start(&context, script, arguments))?,
            // With no other ranks this fails, and the refusal is reported at once.
            Some(refusal) => start_refused().map_err(|_| refusal.clone())?,
        };
        let started =
            Started { pending: Mutex::new(Some(pending)), result_count: script.reductions(), refusal };
        place.set(handle::new(started));
        Ok(())
    })
}

/// Waits for a started run's results, though not for work that was queued after it. Whether the run has succeeded or
/// not, it releases the handle and sets it to null. It keeps the handle only if it refuses its own arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_wait(
    pending: *mut *mut devmath_pending,
    results: ListOut<devmath_number>,
    result_count: c_int,
) -> devmath_status {
    // SAFETY: by the header, `pending` is null or writable, and `results` as long as counted.
    call("wait", || unsafe {
        let (number, place) = (*given("pending", pending)?, Out::new("pending", pending)?);
        let started = handle::get(number)?;
        let results = room(results, result_count, started.result_count)?;
        let pending = started.pending.lock().take();
        let pending = pending.ok_or_else(|| invalid("another thread waits for this run"))?;
        handle::remove(number);
        place.set(std::ptr::null_mut());
        let values = pending.wait();
        started.refusal.clone().map_or(values, Err).map(|values| deliver(results, values))
    })
}

/// Compiles what a run with these arguments needs, and runs nothing. The values of scalars do not matter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_script_prepare(
    context: *mut devmath_context,
    script: *mut devmath_script,
    arguments: List<devmath_argument>,
    argument_count: c_int,
) -> devmath_status {
    // SAFETY: by the header, `arguments` is null or as long as counted.
    call("script", || unsafe { inspect(context, script, arguments, argument_count, Context::prepare_script) })
}

/// Gives the source that is generated for a run with these arguments, and runs nothing. It lasts until this thread
/// asks again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_script_source(
    context: *mut devmath_context,
    script: *mut devmath_script,
    arguments: List<devmath_argument>,
    argument_count: c_int,
    source: *mut *const c_char,
) -> devmath_status {
    // SAFETY: by the header, `arguments` is as long as counted, and `source` is null or writable.
    call("script", || unsafe {
        let source = Out::new("source", source)?;
        let generated = inspect(context, script, arguments, argument_count, Context::script_source)?;
        source.set(kept(&SOURCE, &generated));
        Ok(())
    })
}

/// No script is without parameters, so with these arguments a rank takes part as one that was refused.
const REFUSED: &[Argument<'_>] = &[];

/// Does work that needs a run's arguments, but writes to none of them.
unsafe fn inspect<T>(
    context: *mut devmath_context,
    script: *mut devmath_script,
    arguments: List<devmath_argument>,
    count: c_int,
    work: fn(&Context, &Script, &[Argument<'_>]) -> Result<T>,
) -> Result<T> {
    let (context, parsed, mut found) = (resolve(context)?, handle::get(script)?, Arguments::default());
    // SAFETY: by the header, `arguments` is null or as long as counted.
    unsafe { parsed.look_up(&mut found, &context, (arguments, count), false)? };
    found.lend(|arguments| work(&context, &parsed.script, arguments))
}

/// The place for a call's results, which must hold exactly those.
pub unsafe fn room<'a>(
    results: ListOut<devmath_number>,
    count: c_int,
    needed: usize,
) -> Result<&'a mut [devmath_number]> {
    if usize::try_from(count) != Ok(needed) {
        let message = format!("there is room for {count} results, but it has {needed}");
        return Err(Error::new(ErrorKind::LengthMismatch, message));
    }
    // SAFETY: by the header, `results` is null or as long as counted.
    unsafe { list_out("results", results, needed) }
}

pub fn deliver(results: &mut [devmath_number], values: Vec<Scalar>) {
    results.iter_mut().zip(values).for_each(|(result, value)| *result = value.into());
}

fn spans_ranks(script: &Script, is_global: c_int) -> bool {
    let is_collective = is_global != 0 && script.has_reductions();
    if is_collective {
        warn_if_ranks_are_unknown();
    }
    is_collective
}
