//! Why a call failed, before it is put in a vendor's terms.

use std::fmt::Display;

pub type Result<T = ()> = std::result::Result<T, Failure>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    InvalidValue,
    OutOfMemory,
    NotInitialized,
    InvalidLaunch,
    InvalidDevice,
    InvalidImage,
    InvalidContext,
    ContextDestroyed,
    WrongArchitecture,
    InvalidHandle,
    NotFound,
    NotReady,
    IllegalAddress,
    MisalignedAddress,
    LaunchFailed,
    /// A fault of the hardware.
    DeviceLost,
    NotSupported,
    InvalidOption,
    Compilation,
    Unknown,
}

#[derive(Debug)]
pub struct Failure {
    pub code: Code,
    /// The rule that the caller broke. A correct program can meet a failure that has none.
    pub misuse: Option<String>,
}

impl Code {
    #[cold]
    pub fn misuse(self, description: impl Display) -> Failure {
        Failure { code: self, misuse: Some(description.to_string()) }
    }

    /// Fails with this code if a rule is broken.
    pub fn unless(self, holds: bool, description: impl Display) -> Result {
        if holds { Ok(()) } else { Err(self.misuse(description)) }
    }
}

impl From<Code> for Failure {
    fn from(code: Code) -> Self {
        Self { code, misuse: None }
    }
}
