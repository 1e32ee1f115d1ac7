//! A device with a stream, and the one gate through which every call reaches it.

mod event;
mod pooling;
mod refusing;
mod shared;
mod stream;
mod traffic;
mod turn;

use std::fmt;
use std::sync::Arc;

use devmath_hal::{DType, DefaultFloatMode, Device};

pub use self::event::Event;
pub(crate) use self::pooling::SMALL_PINNED_BYTES;
pub(crate) use self::shared::{Lender, Shared};
pub use self::stream::Stream;
pub(crate) use self::turn::Turn;
use crate::reduce::Summing;
use crate::{
    Communicator, DeviceInfo, Error, ErrorKind, MemoryInfo, PoolStatistics, Result, Sums, selection,
};

/// A device and a stream of work on it. Calls take effect in the order that they are made.
///
/// A context is a cheap handle: its clones are the same context, and any thread may use it. Buffers
/// and masks belong to the context that made them, and keep its device open. A handle from [`on`](Self::on),
/// [`with_sums`](Self::with_sums) or [`with_communicator`](Self::with_communicator) is the same context with
/// another setting, and shares them.
#[derive(Clone)]
#[doc(alias("open_devObjects", "close_devObjects"))]
pub struct Context {
    pub(crate) shared: Arc<Shared>,
    /// `None` for the stream that the context was made with.
    pub(crate) stream: Option<Stream>,
    pub(crate) sums: Sums,
    pub(crate) communicator: Option<Arc<dyn Communicator>>,
}

impl Context {
    /// Opens the device that the environment variable `DEVMATH_BACKEND` selects, as [`new`](Self::new)
    /// reads it.
    pub fn from_env() -> Result<Self> {
        Self::select(None, None)
    }

    /// Opens a list of devices, or else the environment's. With a rank within the node, a name that has no index
    /// takes `local`.
    #[doc(hidden)]
    pub fn select(spec: Option<&str>, local_rank: Option<usize>) -> Result<Self> {
        if let Some(spec) = spec {
            return Self::open(spec, local_rank);
        }
        let spec = std::env::var_os(selection::VARIABLE).unwrap_or_default();
        Self::open(&spec.to_string_lossy(), local_rank).map_err(|error| error.during(selection::VARIABLE))
    }

    /// Opens the first device of a comma-separated list of `name[:index]` that starts.
    ///
    /// - The names are `cuda`, `hip` (or `rocm`), `opencl`, `host` (or `cpu`) and `reference`. Letter
    ///   case and spaces do not matter.
    /// - The index counts from 0. `local` is the MPI rank within the node, modulo the number of GPUs, or of
    ///   devices where none is one. It is read from the launcher's variables, or by [`for_rank`](Self::for_rank)
    ///   from the communicator.
    /// - An empty list, or `auto`, means CUDA, HIP, an OpenCL GPU that has f64, then the host.
    ///
    /// If nothing in the list starts, the error gives each reason. There is no other fallback.
    pub fn new(spec: &str) -> Result<Self> {
        Self::open(spec, None)
    }

    fn open(spec: &str, local_rank: Option<usize>) -> Result<Self> {
        let _mode = DefaultFloatMode::enter();
        Self::from_device(selection::open(spec, local_rank)?)
    }

    /// Makes a context on a device of your own, or on a wrapper around one of ours.
    pub fn from_device(device: Arc<dyn Device>) -> Result<Self> {
        Ok(Self::of(&Shared::open(device)?))
    }

    /// The handle that a context is made with.
    pub(crate) fn of(shared: &Arc<Shared>) -> Self {
        Self { shared: Arc::clone(shared), stream: None, sums: Sums::default(), communicator: None }
    }

    /// The device, for wrapping it or calling it directly.
    pub fn device(&self) -> &Arc<dyn Device> {
        &self.shared.device
    }

    /// What the device is and what it can do.
    pub fn info(&self) -> &DeviceInfo {
        self.shared.device.info()
    }

    /// How much memory the device has. What the pool holds does not count as free.
    pub fn memory_info(&self) -> Result<MemoryInfo> {
        self.turn().device.memory_info()
    }

    /// Waits until all work on this stream so far has finished. Downloads and reductions wait by themselves.
    pub fn synchronize(&self) -> Result<()> {
        self.turn().wait().map_err(|error| error.during("synchronize"))
    }

    #[inline]
    pub(crate) fn turn(&self) -> Turn<'_> {
        self.shared.turn_on(self.stream.as_ref().map_or(self.shared.first_stream, |stream| stream.0.name))
    }

    /// A turn for a call that queues work and may return before it has run.
    #[inline(always)]
    pub(crate) fn turn_to_queue(&self) -> Turn<'_> {
        if self.shared.traffic().is_busy() {
            self.shared.traffic().advance();
        }
        let mut turn = self.turn();
        if self.shared.queues_work {
            turn.hold_back();
        }
        turn
    }

    /// A turn for a copy to or from pageable memory, within which a driver waits for the stream.
    pub(crate) fn turn_to_copy(&self) -> Result<Turn<'_>> {
        let mut turn = self.turn();
        if self.shared.traffic().is_busy() {
            turn.wait()?;
        }
        Ok(turn)
    }

    /// Whether a wait or a compilation during a turn would hold up work that could run meanwhile.
    #[inline]
    pub(crate) fn could_stall(&self, turn: &Turn<'_>) -> bool {
        self.shared.queues_work && turn.is_in_the_way()
    }

    /// Refuses an argument that belongs to `owner`, unless that is this context.
    #[inline]
    pub(crate) fn check_owner(&self, owner: &Arc<Shared>, argument: impl fmt::Display) -> Result<()> {
        if Arc::ptr_eq(&self.shared, owner) { Ok(()) } else { Err(self.foreign(owner, &argument)) }
    }

    #[cold]
    fn foreign(&self, owner: &Shared, argument: &dyn fmt::Display) -> Error {
        let (here, there) = (&self.shared.spec, &owner.spec);
        let message = format!(
            "{argument} belongs to another context (on {there}; this one is on {here}); make it with this \
             context, or bring an array over with `copy_across`"
        );
        Error::new(ErrorKind::WrongContext, message)
    }

    pub(crate) fn check_type(&self, dtype: DType) -> Result<()> {
        if dtype.needs_f64() && !self.info().has_f64 { Err(self.lacks_f64()) } else { Ok(()) }
    }

    #[cold]
    pub(crate) fn lacks_f64(&self) -> Error {
        let message = format!("{} has no f64; use f32, or select another device", self.info());
        Error::new(ErrorKind::Unsupported, message)
    }
}

/// # The memory pool
///
/// Dropped memory goes to the context's pool, and serves later allocations of about its size without a
/// wait. When the device runs out, the pools on it are emptied before an error is reported.
impl Context {
    /// What the pool holds and has done.
    pub fn pool_statistics(&self) -> PoolStatistics {
        self.turn().state.pool.statistics
    }

    /// Gives what the pool holds back to the driver, for other libraries to use, and says how many bytes
    /// that was. It may wait for work that still uses them.
    pub fn trim_pool(&self) -> usize {
        self.turn().trim_pool()
    }
}

/// # Exact sums
impl Context {
    /// A handle to this context whose sums round as given: named, fused and `_many` alike. Keep it for a
    /// whole solver, or use it for one call.
    ///
    /// ```
    /// # use devmath::Sums;
    /// # let ctx = devmath::Context::from_env()?;
    /// let x = ctx.upload(&[1e100, 1.0, -1e100, 1e50, -1e50])?;
    /// assert_eq!(ctx.with_sums(Sums::Exact).glsum(&x)?, 1.0);
    /// assert_ne!(ctx.glsum(&x)?, 1.0);
    /// # Ok::<(), devmath::Error>(())
    /// ```
    #[must_use]
    pub fn with_sums(&self, sums: Sums) -> Self {
        Self { sums, ..self.clone() }
    }

    /// How this handle's sums round.
    pub fn sums(&self) -> Sums {
        self.sums
    }

    pub(crate) fn summing(&self) -> Summing {
        Summing { sums: self.sums, has_f64: self.shared.has_f64 }
    }
}

/// # Ranks
///
/// With a communicator, the `gl` routines, the reductions of fields, [`run_global`](Self::run_global) and
/// [`start_global`](Self::start_global) are collective: every rank makes the same calls in the same order,
/// with the same [`Sums`] and number of vectors. A rank may have no elements. If one rank's call
/// is refused or fails, it still takes part, and the others get an error of the kind
/// [`OtherRank`](crate::ErrorKind::OtherRank).
impl Context {
    /// As [`from_env`](Self::from_env), for one rank of a communicator. If that knows the rank within the
    /// node, a backend with the index `local` or with none takes that rank modulo its number of GPUs, or
    /// of devices if it has no GPU.
    pub fn for_rank(communicator: Arc<dyn Communicator>) -> Result<Self> {
        Ok(Self::select(None, communicator.local_rank())?.with_communicator(communicator))
    }

    /// A handle to this context whose global reductions span the communicator's ranks.
    #[must_use]
    pub fn with_communicator(&self, communicator: Arc<dyn Communicator>) -> Self {
        Self { communicator: Some(communicator), ..self.clone() }
    }

    /// The communicator, if there are other ranks.
    #[inline]
    pub(crate) fn peers(&self) -> Option<&Arc<dyn Communicator>> {
        self.communicator.as_ref().filter(|communicator| communicator.size() > 1)
    }

    /// Says that this thread has begun messages.
    pub(crate) fn under_way(&self, peers: &Arc<dyn Communicator>) -> UnderWay {
        let starter = self.shared.traffic().add(peers);
        UnderWay { owner: Arc::clone(&self.shared), peers: Arc::clone(peers), starter }
    }
}

/// While it lasts, the context's calls and waits keep a communicator's messages moving.
pub(crate) struct UnderWay {
    owner: Arc<Shared>,
    peers: Arc<dyn Communicator>,
    starter: traffic::Starter,
}

impl Drop for UnderWay {
    fn drop(&mut self) {
        self.owner.traffic().remove(self.starter, &self.peers);
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Context({})", self.info())
    }
}
