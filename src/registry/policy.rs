//! How strictly copies treat raw addresses.

use std::str::FromStr;

use devmath_hal::fork::Lock;

use crate::{Error, ErrorKind, Result};

/// The first that is set and not empty counts.
const VARIABLES: [&str; 2] = ["DEVMATH_REGISTRY", "FUNDAL_REGISTRY"];

static POLICY: Lock<Option<Policy>> = Lock::new(None);

/// What [`array_at`](super::array_at) lets pass. The safe API is checked whatever the policy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Policy {
    /// Gaps, and memory that the registry does not know.
    Off,
    /// Unknown memory. Gaps pass with a warning if an error would stop the program.
    #[default]
    Warn,
    /// Neither.
    Error,
}

/// Reads `off`, `warn` or `error`, or 0, 1 or 2. Letter case and surrounding spaces do not matter.
impl FromStr for Policy {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "off" | "0" => Ok(Self::Off),
            "warn" | "warning" | "1" => Ok(Self::Warn),
            "error" | "2" => Ok(Self::Error),
            _ => {
                let message = format!("the registry's policy is {text:?}, but must be off, warn or error");
                Err(Error::new(ErrorKind::InvalidArgument, message))
            }
        }
    }
}

/// The process's policy: the one that was set, or else that of `DEVMATH_REGISTRY` or `FUNDAL_REGISTRY`,
/// which are read once.
pub fn policy() -> Result<Policy> {
    let mut policy = POLICY.lock();
    let chosen = policy.map_or_else(from_env, Ok)?;
    Ok(*policy.insert(chosen))
}

/// Sets the policy for the whole process.
#[doc(alias = "dev_set_registry_policy")]
pub fn set_policy(policy: Policy) {
    *POLICY.lock() = Some(policy);
}

fn from_env() -> Result<Policy> {
    let settings = VARIABLES
        .map(|name| (name, std::env::var_os(name).unwrap_or_default().to_string_lossy().into_owned()));
    match settings.iter().find(|(_, text)| !text.trim().is_empty()) {
        Some((name, text)) => text.parse().map_err(|error: Error| error.during(name)),
        None => Ok(Policy::default()),
    }
}
