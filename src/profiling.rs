//! Shows devmath's `tracing` spans as ranges in NVIDIA's and AMD's profilers.

use std::cell::RefCell;
use std::ffi::{c_char, c_int};
use std::path::Path;
use std::sync::LazyLock;

use devmath_gpu::{Search, SharedLibrary};
use tracing::field::{Field, Visit};
use tracing::level_filters::LevelFilter;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

use crate::{Error, ErrorKind, Result};

const VARIABLE: &str = "DEVMATH_RANGES";

/// A subscriber that opens a range for each span.
pub struct Ranges {
    push: unsafe extern "C" fn(*const c_char) -> c_int,
    pop: unsafe extern "C" fn() -> c_int,
}

thread_local! {
    /// The latest span's name, with a zero after it. devmath enters each span as it makes it.
    static NAME: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// Installs the subscriber if the environment asks for it, and says whether it has. Only the first call does anything.
pub fn start() -> Result<bool> {
    static STARTED: LazyLock<Result<bool>> = LazyLock::new(|| {
        let setting = std::env::var_os(VARIABLE).unwrap_or_default();
        let ranges = match setting.to_string_lossy().trim().to_ascii_lowercase().as_str() {
            "" | "off" | "0" | "false" | "no" => return Ok(false),
            "nvtx" => Ranges::nvtx(),
            "roctx" => Ranges::roctx(),
            _ => Err(refusal(format_args!("it is {setting:?}, but must be nvtx, roctx or off"))),
        };
        tracing::subscriber::set_global_default(ranges?)
            .map(|()| true)
            .map_err(|_| refusal("the program has a `tracing` subscriber of its own, which gets the spans"))
    });
    STARTED.clone().map_err(|error| error.during(VARIABLE))
}

fn refusal(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

impl Ranges {
    fn nvtx() -> Result<Self> {
        let search = Search {
            what: "NVTX",
            remedy: "install the CUDA toolkit, or run `pip install --target DIR nvidia-nvtx-cu12` and set DEVMATH_NVTX=DIR",
            variable: "DEVMATH_NVTX",
            names: &["libnvtx3interop.so.1", "libnvToolsExt.so.1"],
            beside: None,
            homes: &["CUDA_HOME", "CUDA_PATH"],
            usual: &["/usr/local/cuda", "/opt/cuda"].map(Path::new),
        };
        // SAFETY: a library of these names is NVTX.
        unsafe { search.find(|library| Self::load(&library, "nvtx")) }
    }

    fn roctx() -> Result<Self> {
        let search = Search {
            what: "ROCTX",
            remedy: "install ROCm's rocprofiler-sdk or roctracer",
            variable: "DEVMATH_ROCTX",
            names: &["librocprofiler-sdk-roctx.so.1", "librocprofiler-sdk-roctx.so.0", "libroctx64.so.4"],
            beside: None,
            homes: &["ROCM_PATH", "HIP_PATH"],
            usual: &[Path::new("/opt/rocm")],
        };
        // SAFETY: a library of these names is ROCTX.
        unsafe { search.find(|library| Self::load(&library, "roctx")) }
    }

    /// # Safety
    /// The library is the one whose functions have this prefix.
    unsafe fn load(library: &SharedLibrary, prefix: &str) -> Result<Self> {
        // SAFETY: both vendors give these functions the same signatures.
        unsafe {
            let push = library.function(&format!("{prefix}RangePushA"))?;
            Ok(Self { push, pop: library.function(&format!("{prefix}RangePop"))? })
        }
    }
}

/// Reads a span's field `name`.
struct Naming<'a>(&'a mut Vec<u8>);

impl Visit for Naming<'_> {
    fn record_str(&mut self, field: &Field, value: &str) {
        if field.name() == "name" {
            self.0.extend(value.bytes());
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn std::fmt::Debug) {}
}

impl Subscriber for Ranges {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_span() && *metadata.level() == Level::DEBUG && metadata.target().starts_with("devmath")
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        Some(LevelFilter::DEBUG)
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let _ = NAME.try_with(|name| {
            let (name, own) = (&mut *name.borrow_mut(), span.metadata().name());
            name.clear();
            if own == "kernel" {
                span.record(&mut Naming(name));
            }
            if name.is_empty() {
                name.extend(own.bytes());
            }
            name.push(0);
        });
        Id::from_u64(1)
    }

    fn enter(&self, _: &Id) {
        // SAFETY: each name ends with a zero, and the library copies it.
        unsafe {
            let pushed = NAME.try_with(|name| (self.push)(name.borrow().as_ptr().cast()));
            pushed.unwrap_or_else(|_| (self.push)(c"devmath".as_ptr()));
        }
    }

    fn exit(&self, _: &Id) {
        // SAFETY: it has no arguments.
        unsafe { (self.pop)() };
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn event(&self, _: &Event<'_>) {}
}
