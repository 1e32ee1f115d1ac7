//! The guard around a vendor's code while it loads, starts or compiles.

use std::ffi::c_int;

use super::cpus::{CallersCpus, Cpus};
use super::signals::CallersSignals;
use crate::DefaultFloatMode;

/// When dropped, puts back the signal handlers, and this thread's CPUs and floating-point environment.
///
/// Threads that a driver starts meanwhile inherit all of the process's CPUs and the default floating-point mode.
/// It takes over a hundred system calls, so it is not for a launch or a copy.
pub struct Guest {
    // They drop in this order, so a signal that was held back finds the rest as the application had it.
    _mode: DefaultFloatMode,
    _environment: CallersFloatEnvironment,
    _cpus: CallersCpus,
    _signals: CallersSignals,
}

impl Guest {
    #[must_use]
    pub fn enter() -> Self {
        let cpus = Cpus::of_process();
        Self {
            _signals: CallersSignals::save(),
            _cpus: cpus.enter(),
            _environment: CallersFloatEnvironment::hold(),
            _mode: DefaultFloatMode::enter(),
        }
    }
}

/// Room for C's `fenv_t`, which has 32 bytes on x86-64 and fewer elsewhere.
type Environment = [u64; 8];

#[link(name = "m")]
unsafe extern "C" {
    fn feholdexcept(saved: &mut Environment) -> c_int;
    fn fesetenv(saved: &Environment) -> c_int;
}

/// It includes the x87's flags and traps, which C's `long double` uses and Rust never does.
struct CallersFloatEnvironment(Environment);

impl CallersFloatEnvironment {
    fn hold() -> Self {
        let mut saved = Environment::default();
        // SAFETY: `saved` has room for a `fenv_t`, and masked traps are what Rust assumes.
        unsafe { feholdexcept(&mut saved) };
        Self(saved)
    }
}

impl Drop for CallersFloatEnvironment {
    fn drop(&mut self) {
        // SAFETY: `hold` filled it with the environment that the caller came with.
        unsafe { fesetenv(&self.0) };
    }
}
