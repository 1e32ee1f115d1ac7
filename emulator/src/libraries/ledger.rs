//! What every entry point goes through: failures on request, and the record of misuse.

use std::io::Write;
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::failure::{Code, Result};

/// Parts of the names of the calls that do their work even when they are made to fail. Nobody could
/// recover if they did not, and with a real driver an error from one of them is that of earlier work.
const ALWAYS_TAKE_EFFECT: [&str; 6] = ["Synchronize", "Free", "Destroy", "Unload", "Release", "Pop"];

/// Whether a call still works on a lost device: it is a compiler's, or is about a variable of the calling thread.
fn needs_no_device(name: &str) -> bool {
    name.contains("rtc") || name.contains("Current") || ["hipGetDevice", "hipSetDevice"].contains(&name)
}

pub struct Ledger {
    /// Which call from now fails, or 0.
    pub countdown: u64,
    /// Whether the device is lost with that call.
    pub is_fatal: bool,
    pub failed_call: Option<&'static str>,
    pub misuses: Vec<String>,
    /// The entry points that have been called, while that is being noted.
    pub calls: Option<Vec<&'static str>>,
}

pub static LEDGER: LazyLock<Mutex<Ledger>> = LazyLock::new(|| {
    let countdown = super::hardware::number_in("DEVMATH_EMULATOR_FAIL").unwrap_or(0).into();
    Mutex::new(Ledger { countdown, is_fatal: false, failed_call: None, misuses: Vec::new(), calls: None })
});

pub fn call(name: &'static str, body: impl FnOnce() -> Result) -> std::result::Result<(), Code> {
    if let Some(calls) = &mut LEDGER.lock().calls {
        calls.push(name);
    }
    let injected = injected_failure(name);
    if let Some(code) = injected
        && !ALWAYS_TAKE_EFFECT.iter().any(|part| name.contains(part))
    {
        return Err(code);
    }
    body().map_err(|failure| {
        if let Some(misuse) = failure.misuse {
            let misuse = format!("{name}: {misuse}");
            let _ = writeln!(std::io::stderr(), "devmath-emulator: {misuse}");
            LEDGER.lock().misuses.push(misuse);
        }
        failure.code
    })?;
    injected.map_or(Ok(()), Err)
}

fn injected_failure(name: &'static str) -> Option<Code> {
    let mut ledger = LEDGER.lock();
    if ledger.is_fatal && needs_no_device(name) {
        return None;
    }
    let is_due = ledger.countdown == 1;
    ledger.countdown = ledger.countdown.saturating_sub(1);
    if is_due {
        ledger.failed_call = Some(name);
    }
    if ledger.is_fatal {
        return ledger.failed_call.map(|_| Code::DeviceLost);
    }
    let allocates = name.contains("Alloc") || name.contains("Malloc");
    is_due.then_some(if allocates { Code::OutOfMemory } else { Code::Unknown })
}
