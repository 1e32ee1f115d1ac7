//! Other systems than Linux, where only the floating-point mode is kept.

use std::num::NonZero;

use crate::DefaultFloatMode;

pub struct Guest(#[allow(dead_code, reason = "it acts when dropped")] DefaultFloatMode);

impl Guest {
    pub fn enter() -> Self {
        Self(DefaultFloatMode::enter())
    }
}

pub struct Cpus;

impl Cpus {
    pub fn of_process() -> Self {
        Self
    }

    pub fn of_job() -> Self {
        Self
    }

    pub fn count(&self) -> NonZero<usize> {
        std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN)
    }

    pub fn enter(&self) -> impl Sized + use<> {
        Self
    }
}
