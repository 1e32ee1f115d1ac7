//! One HIP device. Handles are the runtime's own device pointers, `hipStream_t` and `hipEvent_t`.

use std::ffi::{CStr, CString, c_int};
use std::ptr::{NonNull, null_mut, with_exposed_provenance_mut as native};
use std::time::Duration;

use devmath_gpu::{Argument, Dialect, Driver, RuntimeCompiler, Target};
use devmath_hal::{
    Addressing, DeviceInfo, DeviceKind, Error, ErrorKind, Event, Location, Memcpy, Memory, MemoryInfo,
    Pinned, Result, Stream,
};
use smallvec::SmallVec;

use crate::api::{EVENT_DISABLE_TIMING, HOST_MALLOC_DEFAULT, Handle, NOT_READY, STREAM_NON_BLOCKING};
use crate::hiprtc;
use crate::runtime::{Runtime, call};

/// Calls a function of the runtime with the device of a driver or a module current.
macro_rules! on_device {
    ($owner:expr, $($call:tt)*) => {
        $owner.runtime.on($owner.device, || call!($owner.runtime, $($call)*))
    };
}

pub struct HipDriver {
    runtime: &'static Runtime,
    device: c_int,
    info: DeviceInfo,
    compiler: RuntimeCompiler,
    options: Vec<String>,
}

pub struct Module {
    runtime: &'static Runtime,
    device: c_int,
    handle: usize,
    /// The runtime may read this as late as the first launch.
    image: Vec<u8>,
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the engine has dropped its functions, and has waited for every launch of them.
        let _ = unsafe { on_device!(self, hipModuleUnload(native(self.handle))) };
    }
}

impl HipDriver {
    /// The runtime has started, and has this device.
    pub fn open(runtime: &'static Runtime, index: usize) -> Result<Self> {
        let (device, mut name) = (index as c_int, [0_u8; 256]);
        // SAFETY: it writes at most that many bytes, so the name keeps its last zero.
        unsafe {
            call!(runtime, hipDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int - 1, device))?
        };
        let ((major, minor), (architecture, units)) = (runtime.version()?, runtime.properties(device)?);
        let compiler = hiprtc::find(major, runtime.file.as_deref())?;
        hiprtc::check_known(&compiler, &architecture)?;

        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        let mut info = DeviceInfo::new(crate::NAME, index, &name, DeviceKind::Gpu);
        (info.addressing, info.compute_units) = (Addressing::Device, Some(units));
        info.details = format!("{architecture}, HIP {major}.{minor}");
        Ok(Self { runtime, device, info, compiler, options: hiprtc::options(&architecture) })
    }
}

fn address(location: Location) -> Handle {
    native(location.memory.0 + location.offset)
}

// SAFETY: each method makes the HIP call of the same meaning, with the device current.
unsafe impl Driver for HipDriver {
    type Module = Module;
    type Function = usize;

    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn target(&self) -> Target {
        let mut target = Target::new(Dialect::Cuda);
        target.block_threads = 1024;
        target.shared_bytes = if self.info.details.starts_with("gfx950") { 160 << 10 } else { 64 << 10 };
        target
    }

    // Early versions of hiprtc look at the current device whatever the options say.
    fn compile(&self, source: &str) -> Result<Module> {
        // SAFETY: the image has just come from this driver's compiler.
        unsafe {
            self.load(self.runtime.on(self.device, || self.compiler.compile(source, &self.options)?.code())?)
        }
    }

    fn compiler_identity(&self) -> String {
        format!(
            "{} | {:?} | {} | {}",
            self.compiler.identity(),
            self.options,
            self.info.name,
            self.info.details
        )
    }

    fn binary(&self, module: &Module) -> Result<Vec<u8>> {
        Ok(module.image.clone())
    }

    unsafe fn load(&self, image: Vec<u8>) -> Result<Module> {
        let mut handle = null_mut();
        // SAFETY: the caller promises a whole image, and the module keeps it.
        unsafe { on_device!(self, hipModuleLoadData(&mut handle, image.as_ptr().cast()))? };
        Ok(Module { runtime: self.runtime, device: self.device, handle: handle.expose_provenance(), image })
    }

    fn can_unload(&self) -> bool {
        true
    }

    fn function(&self, module: &Module, name: &str) -> Result<usize> {
        let name = CString::new(name).map_err(|error| Error::new(ErrorKind::InvalidArgument, error))?;
        let mut function = null_mut();
        // SAFETY: the module is loaded, and the name ends with a zero.
        unsafe {
            on_device!(self, hipModuleGetFunction(&mut function, native(module.handle), name.as_ptr()))?
        };
        Ok(function.expose_provenance())
    }

    unsafe fn launch(
        &self,
        stream: Stream,
        function: &usize,
        blocks: u32,
        threads: u32,
        arguments: &[Argument],
    ) -> Result<()> {
        let mut parameters: SmallVec<[Handle; 32]> = arguments.iter().map(Argument::as_pointer).collect();
        let (function, stream, parameters) = (native(*function), native(stream.0), parameters.as_mut_ptr());
        // SAFETY: the caller promises the kernel's arguments, which outlive the call.
        unsafe {
            on_device!(
                self,
                hipModuleLaunchKernel(
                    function,
                    blocks,
                    1,
                    1,
                    threads,
                    1,
                    1,
                    0,
                    stream,
                    parameters,
                    null_mut()
                )
            )
        }
    }

    // By default, pinned memory is mapped at the address that the host has.
    fn mapped(&self, pinned: Pinned) -> Option<Memory> {
        Some(Memory(pinned.address.as_ptr().expose_provenance()))
    }

    fn create_marker(&self) -> Result<Option<Event>> {
        let mut handle = null_mut();
        // SAFETY: it only writes to the places given.
        unsafe { on_device!(self, hipEventCreateWithFlags(&mut handle, EVENT_DISABLE_TIMING))? };
        Ok(Some(Event(handle.expose_provenance())))
    }

    unsafe fn record_again(&self, stream: Stream, marker: Event) -> Result<()> {
        // SAFETY: the caller promises that both are live.
        unsafe { on_device!(self, hipEventRecord(native(marker.0), native(stream.0))) }
    }

    fn while_current(&self, work: &mut dyn FnMut(usize)) -> Result<()> {
        self.runtime.on(self.device, || {
            work(0);
            Ok(())
        })
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it only writes to the places given.
        unsafe { on_device!(self, hipMemGetInfo(&mut free, &mut total))? };
        Ok(MemoryInfo::new(Some(free), Some(total)))
    }

    fn alloc(&self, bytes: usize) -> Result<Memory> {
        let mut address = null_mut();
        // SAFETY: it only writes to the places given.
        unsafe { on_device!(self, hipMalloc(&mut address, bytes))? };
        Ok(Memory(address.expose_provenance()))
    }

    unsafe fn free(&self, stream: Stream, memory: Memory) {
        // SAFETY: the caller promises a live stream.
        let _ = unsafe { self.synchronize(stream) };
        // SAFETY: the caller gives the memory up, and its last use has finished.
        let _ = unsafe { on_device!(self, hipFree(address(memory.at(0)))) };
    }

    fn alloc_pinned(&self, bytes: usize) -> Result<Pinned> {
        let mut address = null_mut();
        // SAFETY: it only writes to the places given.
        unsafe { on_device!(self, hipHostMalloc(&mut address, bytes, HOST_MALLOC_DEFAULT))? };
        let address = NonNull::new(address.cast())
            .ok_or_else(|| Error::new(ErrorKind::Device, "hipHostMalloc gave no address"))?;
        Ok(Pinned { address, handle: 0 })
    }

    unsafe fn free_pinned(&self, pinned: Pinned) {
        // SAFETY: the caller gives the memory up, with no copy pending.
        let _ = unsafe { on_device!(self, hipHostFree(pinned.address.as_ptr().cast())) };
    }

    unsafe fn memcpy(&self, stream: Stream, copy: Memcpy, bytes: usize) -> Result<()> {
        let stream = native(stream.0);
        // SAFETY: the caller promises that both ends hold `bytes` until the copy has run.
        unsafe {
            match copy {
                Memcpy::ToDevice { dst, src } => {
                    on_device!(self, hipMemcpyHtoDAsync(address(dst), src.cast_mut().cast(), bytes, stream))
                }
                Memcpy::ToHost { dst, src } => {
                    on_device!(self, hipMemcpyDtoHAsync(dst.cast(), address(src), bytes, stream))
                }
                Memcpy::OnDevice { dst, src } => {
                    on_device!(self, hipMemcpyDtoDAsync(address(dst), address(src), bytes, stream))
                }
                other => Err(Error::unknown_operation(other)),
            }
        }
    }

    fn create_stream(&self) -> Result<Stream> {
        let mut stream = null_mut();
        // SAFETY: it only writes to the places given.
        unsafe { on_device!(self, hipStreamCreateWithFlags(&mut stream, STREAM_NON_BLOCKING))? };
        Ok(Stream(stream.expose_provenance()))
    }

    unsafe fn destroy_stream(&self, stream: Stream) {
        // SAFETY: the caller promises a live stream.
        let _ = unsafe { self.synchronize(stream) };
        // SAFETY: the caller gives the stream up.
        let _ = unsafe { on_device!(self, hipStreamDestroy(native(stream.0))) };
    }

    unsafe fn synchronize(&self, stream: Stream) -> Result<()> {
        // SAFETY: the caller promises a live stream.
        unsafe { on_device!(self, hipStreamSynchronize(native(stream.0))) }
    }

    fn synchronize_device(&self) -> Result<()> {
        // SAFETY: it has no arguments, and the device is current.
        unsafe { on_device!(self, hipDeviceSynchronize()) }
    }

    unsafe fn record_event(&self, stream: Stream) -> Result<Event> {
        let mut handle = null_mut();
        // SAFETY: the caller promises a live stream, and the event is new.
        unsafe {
            on_device!(self, hipEventCreate(&mut handle))?;
            let event = Event(handle.expose_provenance());
            on_device!(self, hipEventRecord(handle, native(stream.0)))
                .inspect_err(|_| self.destroy_event(event))?;
            Ok(event)
        }
    }

    unsafe fn wait_event(&self, stream: Stream, event: Event) -> Result<()> {
        // SAFETY: the caller promises that both are live.
        unsafe { on_device!(self, hipStreamWaitEvent(native(stream.0), native(event.0), 0)) }
    }

    unsafe fn is_pending(&self, event: Event) -> bool {
        // SAFETY: the caller promises a live event.
        let query = || match unsafe { (self.runtime.api.hipEventQuery)(native(event.0)) } {
            NOT_READY => Ok(true),
            status => self.runtime.check(status, "hipEventQuery").map(|()| false),
        };
        self.runtime.on(self.device, query).unwrap_or(false)
    }

    unsafe fn synchronize_event(&self, event: Event) -> Result<()> {
        // SAFETY: the caller promises a live event.
        unsafe { on_device!(self, hipEventSynchronize(native(event.0))) }
    }

    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: the caller promises that both events are live.
        unsafe {
            self.synchronize_event(start).and(self.synchronize_event(end))?;
            on_device!(self, hipEventElapsedTime(&mut milliseconds, native(start.0), native(end.0)))?;
        }
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }

    unsafe fn destroy_event(&self, event: Event) {
        // SAFETY: the caller gives the event up.
        let _ = unsafe { on_device!(self, hipEventDestroy(native(event.0))) };
    }
}
