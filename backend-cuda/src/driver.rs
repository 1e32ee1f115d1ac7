//! One CUDA device. Handles are the driver's own device pointers, `CUstream` and `CUevent`.
//!
//! The functions are those of <https://docs.nvidia.com/cuda/cuda-driver-api/>.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{NonNull, null_mut, with_exposed_provenance_mut as native};
use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
};
use cudarc::driver::sys::{CUdeviceptr, CUevent_flags, CUstream_flags};
use devmath_gpu::{Argument, Dialect, Driver, Target};
use devmath_hal::{
    Addressing, DeviceInfo, DeviceKind, Error, ErrorKind, Event, Location, Memcpy, Memory, MemoryInfo,
    Pinned, Result, Stream,
};
use smallvec::SmallVec;

use crate::api::NOT_READY;
use crate::context::PrimaryContext;
use crate::library::{self, api, call};
use crate::nvrtc::Nvrtc;

pub struct CudaDriver {
    info: DeviceInfo,
    unit_shared_bytes: usize,
    nvrtc: Nvrtc,
    context: Arc<PrimaryContext>,
}

pub struct Module {
    handle: usize,
    image: Vec<u8>,
    context: Arc<PrimaryContext>,
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the engine has dropped its functions, and has waited for every launch of them.
        let _ = self.context.within(|| unsafe { call!(cuModuleUnload(native(self.handle))) });
    }
}

impl CudaDriver {
    /// The library has started, and has this device.
    pub fn open(index: usize) -> Result<Self> {
        let (mut device, mut name, mut major, mut minor, mut units, mut shared) =
            (0, [0_u8; 256], 0, 0, 0, 0);
        // SAFETY: each writes to the place given, and the name keeps its last zero.
        unsafe {
            call!(cuDeviceGet(&mut device, index as i32))?;
            call!(cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as i32 - 1, device))?;
            call!(cuDeviceGetAttribute(&mut major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device))?;
            call!(cuDeviceGetAttribute(&mut minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))?;
            call!(cuDeviceGetAttribute(&mut units, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device))?;
            call!(cuDeviceGetAttribute(
                &mut shared,
                CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
                device
            ))?;
        }
        let (driver, capability) = (library::version()?, 10 * major + minor);
        let nvrtc = Nvrtc::find(driver.0, capability)?;
        let compiler = nvrtc.compiler.version();

        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy();
        let mut info = DeviceInfo::new(crate::NAME, index, &name, DeviceKind::Gpu);
        (info.addressing, info.compute_units) = (Addressing::Device, Some(units as usize));
        info.details = format!(
            "sm_{capability}, CUDA {}.{} driver, NVRTC {}.{}",
            driver.0, driver.1, compiler.0, compiler.1
        );
        Ok(Self {
            info,
            unit_shared_bytes: shared as usize,
            nvrtc,
            context: Arc::new(PrimaryContext::retain(device)?),
        })
    }
}

fn address(location: Location) -> CUdeviceptr {
    (location.memory.0 + location.offset) as CUdeviceptr
}

// SAFETY: each method makes the CUDA call of the same meaning, in the device's context.
unsafe impl Driver for CudaDriver {
    type Module = Module;
    type Function = usize;

    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn target(&self) -> Target {
        let mut target = Target::new(Dialect::Cuda);
        (target.block_threads, target.unit_shared_bytes) = (1024, self.unit_shared_bytes);
        target
    }

    fn compile(&self, source: &str) -> Result<Module> {
        // SAFETY: the image has just come from this driver's compiler.
        unsafe { self.load(self.nvrtc.compile(source)?) }
    }

    fn compiler_identity(&self) -> String {
        format!("{} | {:?} | {}", self.nvrtc.compiler.identity(), self.nvrtc.options, self.info.name)
    }

    fn binary(&self, module: &Module) -> Result<Vec<u8>> {
        Ok(module.image.clone())
    }

    unsafe fn load(&self, image: Vec<u8>) -> Result<Module> {
        let mut handle = null_mut();
        // SAFETY: the caller promises a whole image, and the module keeps it.
        self.context.within(|| unsafe { call!(cuModuleLoadData(&mut handle, image.as_ptr().cast())) })?;
        Ok(Module { handle: handle.expose_provenance(), image, context: Arc::clone(&self.context) })
    }

    fn can_unload(&self) -> bool {
        true
    }

    fn function(&self, module: &Module, name: &str) -> Result<usize> {
        let name = CString::new(name).map_err(|error| Error::new(ErrorKind::InvalidArgument, error))?;
        let mut function = null_mut();
        // SAFETY: the module is loaded, and the name ends with a zero.
        self.context.within(|| unsafe {
            call!(cuModuleGetFunction(&mut function, native(module.handle), name.as_ptr()))
        })?;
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
        let mut parameters: SmallVec<[*mut c_void; 32]> =
            arguments.iter().map(Argument::as_pointer).collect();
        let (function, stream, parameters) = (native(*function), native(stream.0), parameters.as_mut_ptr());
        // SAFETY: the caller promises the kernel's arguments, which outlive the call.
        self.context.within(|| unsafe {
            call!(cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream, parameters, null_mut()))
        })
    }

    // Addresses are unified in every 64-bit process.
    fn mapped(&self, pinned: Pinned) -> Option<Memory> {
        Some(Memory(pinned.address.as_ptr().expose_provenance()))
    }

    fn create_marker(&self) -> Result<Option<Event>> {
        let (mut event, flags) = (null_mut(), CUevent_flags::CU_EVENT_DISABLE_TIMING as u32);
        // SAFETY: it only writes to the places given.
        self.context.within(|| unsafe { call!(cuEventCreate(&mut event, flags)) })?;
        Ok(Some(Event(event.expose_provenance())))
    }

    unsafe fn record_again(&self, stream: Stream, marker: Event) -> Result<()> {
        // SAFETY: the caller promises that both are live.
        self.context.within(|| unsafe { call!(cuEventRecord(native(marker.0), native(stream.0))) })
    }

    fn while_current(&self, work: &mut dyn FnMut(usize)) -> Result<()> {
        self.context.within(|| {
            work(self.context.handle());
            Ok(())
        })
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it only writes to the places given.
        self.context.within(|| unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) })?;
        Ok(MemoryInfo::new(Some(free), Some(total)))
    }

    fn alloc(&self, bytes: usize) -> Result<Memory> {
        let mut address = 0;
        // SAFETY: it only writes to the places given.
        self.context.within(|| unsafe { call!(cuMemAlloc_v2(&mut address, bytes)) })?;
        Ok(Memory(address as usize))
    }

    // Whether cuMemFree waits is not documented.
    unsafe fn free(&self, stream: Stream, memory: Memory) {
        // SAFETY: the caller promises a live stream.
        let _ = unsafe { self.synchronize(stream) };
        // SAFETY: the caller gives the memory up, and its last use has finished.
        let _ = self.context.within(|| unsafe { call!(cuMemFree_v2(address(memory.at(0)))) });
    }

    // No flags, since write-combined memory is slow to read.
    fn alloc_pinned(&self, bytes: usize) -> Result<Pinned> {
        let mut address = null_mut();
        // SAFETY: it only writes to the places given.
        self.context.within(|| unsafe { call!(cuMemHostAlloc(&mut address, bytes, 0)) })?;
        let address = NonNull::new(address.cast())
            .ok_or_else(|| Error::new(ErrorKind::Device, "cuMemHostAlloc gave no address"))?;
        Ok(Pinned { address, handle: 0 })
    }

    unsafe fn free_pinned(&self, pinned: Pinned) {
        // SAFETY: the caller gives the memory up, with no copy pending.
        let _ = self.context.within(|| unsafe { call!(cuMemFreeHost(pinned.address.as_ptr().cast())) });
    }

    unsafe fn memcpy(&self, stream: Stream, copy: Memcpy, bytes: usize) -> Result<()> {
        let stream = native(stream.0);
        // SAFETY: the caller promises that both ends hold `bytes` until the copy has run.
        self.context.within(|| unsafe {
            match copy {
                Memcpy::ToDevice { dst, src } => {
                    call!(cuMemcpyHtoDAsync_v2(address(dst), src.cast(), bytes, stream))
                }
                Memcpy::ToHost { dst, src } => {
                    call!(cuMemcpyDtoHAsync_v2(dst.cast(), address(src), bytes, stream))
                }
                Memcpy::OnDevice { dst, src } => {
                    call!(cuMemcpyDtoDAsync_v2(address(dst), address(src), bytes, stream))
                }
                other => Err(Error::unknown_operation(other)),
            }
        })
    }

    fn create_stream(&self) -> Result<Stream> {
        let mut stream = null_mut();
        // SAFETY: it only writes to the places given.
        self.context.within(|| unsafe {
            call!(cuStreamCreate(&mut stream, CUstream_flags::CU_STREAM_NON_BLOCKING as u32))
        })?;
        Ok(Stream(stream.expose_provenance()))
    }

    unsafe fn destroy_stream(&self, stream: Stream) {
        // SAFETY: the caller promises a live stream.
        let _ = unsafe { self.synchronize(stream) };
        // SAFETY: the caller gives the stream up.
        let _ = self.context.within(|| unsafe { call!(cuStreamDestroy_v2(native(stream.0))) });
    }

    unsafe fn synchronize(&self, stream: Stream) -> Result<()> {
        // SAFETY: the caller promises a live stream.
        self.context.within(|| unsafe { call!(cuStreamSynchronize(native(stream.0))) })
    }

    fn synchronize_device(&self) -> Result<()> {
        // SAFETY: it has no arguments, and the context is current.
        self.context.within(|| unsafe { call!(cuCtxSynchronize()) })
    }

    unsafe fn record_event(&self, stream: Stream) -> Result<Event> {
        let mut event = null_mut();
        // SAFETY: the caller promises a live stream, and the event is new.
        self.context.within(|| unsafe {
            call!(cuEventCreate(&mut event, 0))?;
            call!(cuEventRecord(event, native(stream.0))).inspect_err(|_| _ = call!(cuEventDestroy_v2(event)))
        })?;
        Ok(Event(event.expose_provenance()))
    }

    unsafe fn wait_event(&self, stream: Stream, event: Event) -> Result<()> {
        // SAFETY: the caller promises that both are live.
        self.context.within(|| unsafe { call!(cuStreamWaitEvent(native(stream.0), native(event.0), 0)) })
    }

    unsafe fn is_pending(&self, event: Event) -> bool {
        // SAFETY: the caller promises a live event.
        let status = self.context.within(|| Ok(unsafe { (api().cuEventQuery)(native(event.0)) }));
        status.is_ok_and(|status| status == NOT_READY)
    }

    unsafe fn synchronize_event(&self, event: Event) -> Result<()> {
        // SAFETY: the caller promises a live event.
        self.context.within(|| unsafe { call!(cuEventSynchronize(native(event.0))) })
    }

    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: the caller promises that both events are live.
        self.context.within(|| unsafe {
            self.synchronize_event(start).and(self.synchronize_event(end))?;
            call!(cuEventElapsedTime(&mut milliseconds, native(start.0), native(end.0)))
        })?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }

    unsafe fn destroy_event(&self, event: Event) {
        // SAFETY: the caller gives the event up.
        let _ = self.context.within(|| unsafe { call!(cuEventDestroy_v2(native(event.0))) });
    }
}
