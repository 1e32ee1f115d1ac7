//! How many threads a context gets.

use std::num::NonZero;

use devmath_hal::process::{Cpus, launcher};
use devmath_hal::{Error, ErrorKind, Result};

const VARIABLE: &str = "DEVMATH_THREADS";

/// The first of `DEVMATH_THREADS`, `OMP_NUM_THREADS` and this rank's share of its node, but no more than `cpus`.
pub fn from_env(cpus: &Cpus) -> Result<NonZero<usize>> {
    let cap = own_setting()?.or_else(openmps_setting).or_else(share_of_node);
    Ok(cpus.count().min(cap.unwrap_or(NonZero::<usize>::MAX)))
}

fn own_setting() -> Result<Option<NonZero<usize>>> {
    match std::env::var_os(VARIABLE).unwrap_or_default().to_string_lossy().trim() {
        "" => Ok(None),
        cap => cap.parse().map(Some).map_err(|_| {
            let message = format!("{VARIABLE} is {cap:?}, but must be a whole number of 1 or more");
            Error::new(ErrorKind::InvalidArgument, message)
        }),
    }
}

/// It lists a number for each level of nesting. A malformed one is for OpenMP to complain of.
fn openmps_setting() -> Option<NonZero<usize>> {
    std::env::var("OMP_NUM_THREADS").ok()?.split(',').next()?.trim().parse().ok()
}

/// It is a share of the job's CPUs and not of the process's, so ranks that are bound to even parts keep them whole.
fn share_of_node() -> Option<NonZero<usize>> {
    let ranks = Some(launcher::ranks_on_node()).filter(|ranks| *ranks > 1)?;
    NonZero::new((Cpus::of_job().count().get() / ranks).max(1))
}
