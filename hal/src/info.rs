//! What a device is and what it can do.

use std::fmt;

/// The kind of hardware behind a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// The host's processors.
    Cpu,
    /// Anything else.
    Other,
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Other => "other",
        })
    }
}

/// What the number in a [`Memory`](crate::Memory) handle is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Addressing {
    /// A name that only the device understands, such as a `cl_mem`.
    Opaque,
    /// The address of the allocation on the device. Any such address that is a multiple of 16 is a handle.
    Device,
    /// Likewise, but in host memory. Any host memory can be used, and work has finished when a call returns.
    Host,
}

/// A device's identity and capabilities.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The backend's name, as `DEVMATH_BACKEND` spells it.
    pub backend: String,
    /// The device's number within its backend.
    pub index: usize,
    /// The device's name.
    pub name: String,
    /// The kind of hardware.
    pub kind: DeviceKind,
    /// What else a bug report should say, such as the driver's version.
    pub details: String,
    /// What its memory handles are.
    pub addressing: Addressing,
    /// If a cache is worth planning for: the bytes of each of a few arrays that stay in it from one launch to
    /// the next. A routine of several passes then takes that much at a time.
    pub cached_bytes: Option<usize>,
    /// Its multiprocessors or compute units, or on the CPU its threads, if that is known.
    pub compute_units: Option<usize>,
    /// Whether it has f64. Without it, f64 and complex f64 are refused.
    pub has_f64: bool,
    /// Why its results may differ from other backends'. `None` where the same bits are promised.
    pub bits_caveat: Option<String>,
    /// The most threads in a block of a user's kernel.
    pub block_threads: usize,
    /// Whether it takes kernels that are not [plain](crate::UserKernel::is_plain), whose arguments overlap, or that
    /// have no native code for the CPU. devmath's own backends do, and so one that passes kernels on to them.
    pub has_whole_dialect: bool,
}

impl DeviceInfo {
    /// A device with every element type, opaque memory handles, and plain kernels alone.
    pub fn new(backend: &str, index: usize, name: &str, kind: DeviceKind) -> Self {
        Self {
            backend: backend.to_owned(),
            index,
            name: name.to_owned(),
            kind,
            details: String::new(),
            addressing: Addressing::Opaque,
            cached_bytes: None,
            compute_units: None,
            has_f64: true,
            bits_caveat: None,
            block_threads: crate::MAX_BLOCK_THREADS,
            has_whole_dialect: false,
        }
    }

    /// Whether the device gives the same bits as every other for which this holds.
    pub fn same_bits(&self) -> bool {
        self.bits_caveat.is_none()
    }

    /// The value of `DEVMATH_BACKEND` that selects the device, such as `opencl:0`.
    pub fn spec(&self) -> String {
        format!("{}:{}", self.backend, self.index)
    }
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.spec(), self.name)
    }
}

/// How much memory a device has, as far as it can tell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// Bytes that are free now.
    pub free: Option<usize>,
    /// Bytes in all.
    pub total: Option<usize>,
}

impl MemoryInfo {
    /// The free and the total bytes, each where it is known.
    pub const fn new(free: Option<usize>, total: Option<usize>) -> Self {
        Self { free, total }
    }
}
