//! What the engine needs from a vendor's runtime.

use std::time::Duration;

use devmath_hal::{DeviceInfo, Event, Memcpy, Memory, MemoryInfo, Pinned, Result, Scalar, Stream};

/// The language that a driver compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// CUDA C++, which HIP compiles too.
    Cuda,
    /// OpenCL C 1.2.
    OpenCl,
}

/// What kernel text depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// The language.
    pub dialect: Dialect,
    /// Whether the device has f64.
    pub has_f64: bool,
    /// Whether f32 division and square root are correctly rounded. If not, they go through f64.
    pub rounds_f32_division: bool,
    /// Whether the compiler makes a block a loop over its threads on one CPU core, and vectorises that loop.
    pub loops_over_threads: bool,
    /// The shared memory that a block may declare, in bytes.
    pub shared_bytes: usize,
    /// What all the blocks on one compute unit share, if that is more.
    #[doc(hidden)]
    pub unit_shared_bytes: usize,
    /// The most threads in a block of a user's kernel.
    pub block_threads: usize,
    /// The most bytes that a kernel's arguments may take.
    pub argument_bytes: usize,
}

impl Target {
    /// A target with every capability.
    pub const fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            has_f64: true,
            rounds_f32_division: true,
            loops_over_threads: false,
            shared_bytes: 48 << 10,
            unit_shared_bytes: 0,
            block_threads: devmath_hal::MAX_BLOCK_THREADS,
            argument_bytes: 4096,
        }
    }
}

/// One argument of a kernel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Argument {
    /// A pointer to the start of an allocation.
    Memory(Memory),
    /// A value.
    Value(Scalar),
}

impl Argument {
    /// The argument as a kernel takes it, for a driver whose handles are native pointers or buffers.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Memory(memory) => bytemuck::bytes_of(&memory.0),
            Self::Value(value) => value.as_bytes(),
        }
    }

    /// The address of those bytes, as an entry of CUDA's and HIP's `kernelParams`, which they only read.
    pub fn as_pointer(&self) -> *mut std::ffi::c_void {
        self.as_bytes().as_ptr().cast_mut().cast()
    }
}

/// One device of a vendor's runtime: it allocates, copies, compiles, launches and orders.
///
/// A method that has a namesake in [`Device`](devmath_hal::Device) means and trusts the same.
///
/// # Safety
/// As for [`Device`](devmath_hal::Device).
#[allow(missing_docs, clippy::missing_safety_doc, reason = "Device documents the namesakes")]
pub unsafe trait Driver: Send + Sync + 'static {
    /// Compiled source.
    type Module: Send + Sync;
    /// A kernel of a module. The engine drops it before the module, and both before the driver.
    type Function: Send + Sync;

    /// The device's identity. The engine fills in its capabilities.
    fn info(&self) -> DeviceInfo;

    /// What the device's compiler takes.
    fn target(&self) -> Target;

    /// Compiles source without contraction, with subnormals, and with correctly rounded division and
    /// square root where [`target`](Self::target) says so.
    fn compile(&self, source: &str) -> Result<Self::Module>;

    /// All that decides a binary beside its source: the compiler's version, its options and the device.
    fn compiler_identity(&self) -> String;

    /// The module as bytes for the kernel cache.
    fn binary(&self, module: &Self::Module) -> Result<Vec<u8>>;

    /// Loads a module from the kernel cache.
    ///
    /// # Safety
    /// The bytes came from [`binary`](Self::binary) of a driver with the same
    /// [`compiler_identity`](Self::compiler_identity).
    unsafe fn load(&self, binary: Vec<u8>) -> Result<Self::Module>;

    /// Whether the engine may drop a module, and its functions before it, while streams are in use. It calls
    /// [`synchronize_device`](Self::synchronize_device) between the two. So either that waits for every stream, or
    /// the runtime keeps what a queued kernel needs. If not, modules stay until the device closes.
    fn can_unload(&self) -> bool {
        false
    }

    /// Finds a kernel.
    fn function(&self, module: &Self::Module, name: &str) -> Result<Self::Function>;

    /// Queues a kernel on a one-dimensional grid of at most 2^30 threads.
    ///
    /// # Safety
    /// The arguments and the block size are those that the kernel declares, and running it is sound.
    unsafe fn launch(
        &self,
        stream: Stream,
        function: &Self::Function,
        blocks: u32,
        threads: u32,
        arguments: &[Argument],
    ) -> Result<()>;

    /// Pinned memory as a kernel can write to it, if one can. The host sees that once it has waited for the stream.
    #[doc(hidden)]
    fn mapped(&self, _pinned: Pinned) -> Option<Memory> {
        None
    }

    /// Makes an event without a timer, for [`record_again`](Self::record_again), if the runtime has such events.
    #[doc(hidden)]
    fn create_marker(&self) -> Result<Option<Event>> {
        Ok(None)
    }

    /// Moves a marker to the end of a stream. A stream that was told to wait for it keeps to the earlier point.
    ///
    /// # Safety
    /// Both are live, and the marker came from [`create_marker`](Self::create_marker).
    #[doc(hidden)]
    unsafe fn record_again(&self, _stream: Stream, marker: Event) -> Result<()> {
        Err(devmath_hal::Error::unknown_operation(marker))
    }

    fn while_current(&self, work: &mut dyn FnMut(usize)) -> Result<()>;
    fn memory_info(&self) -> Result<MemoryInfo>;
    fn alloc(&self, bytes: usize) -> Result<Memory>;
    unsafe fn free(&self, stream: Stream, memory: Memory);
    fn alloc_pinned(&self, bytes: usize) -> Result<Pinned>;
    unsafe fn free_pinned(&self, pinned: Pinned);
    unsafe fn memcpy(&self, stream: Stream, copy: Memcpy, bytes: usize) -> Result<()>;
    fn create_stream(&self) -> Result<Stream>;
    unsafe fn destroy_stream(&self, stream: Stream);
    unsafe fn synchronize(&self, stream: Stream) -> Result<()>;
    fn synchronize_device(&self) -> Result<()> {
        Ok(())
    }
    unsafe fn record_event(&self, stream: Stream) -> Result<Event>;
    unsafe fn wait_event(&self, stream: Stream, event: Event) -> Result<()>;
    unsafe fn is_pending(&self, _event: Event) -> bool {
        false
    }
    unsafe fn synchronize_event(&self, event: Event) -> Result<()>;
    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration>;
    unsafe fn destroy_event(&self, event: Event);
}
