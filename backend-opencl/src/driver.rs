//! One OpenCL device. Handles are the runtime's own `cl_mem`, `cl_command_queue` and `cl_event`.
//!
//! The functions are those of <https://registry.khronos.org/OpenCL/sdk/1.2/docs/man/xhtml/>.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{NonNull, null, null_mut};
use std::time::Duration;

use devmath_gpu::{Argument, Dialect, Driver, LARGEST_BLOCK, LOOPING_BLOCK, Target};
use devmath_hal::{
    DeviceInfo, DeviceKind, Error, ErrorKind, Event, Memcpy, Memory, MemoryInfo, Pinned, Result, Stream,
};
use opencl3::command_queue::{self as queue, CL_QUEUE_PROFILING_ENABLE};
use opencl3::context::Context;
use opencl3::context::context::{create_context, release_context, retain_context};
use opencl3::device::{CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, Device};
use opencl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, CL_PROFILING_INFO_NOT_AVAILABLE};
use opencl3::event::{self, CL_COMPLETE, CL_EVENT_COMMAND_EXECUTION_STATUS, CL_PROFILING_COMMAND_END};
use opencl3::kernel::{create_kernel, release_kernel, set_kernel_arg};
use opencl3::memory::{self, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE};
use opencl3::platform::Platform;
use opencl3::program::{self, CL_PROGRAM_BINARIES, CL_PROGRAM_BUILD_LOG, release_program};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING, cl_event, cl_int, cl_mem_flags};
use parking_lot::Mutex;

use crate::error::Checked;
use crate::owned::Owned;

pub struct OpenClDriver {
    device: Device,
    /// The platform's version, where some runtimes name their compiler.
    platform: String,
    info: DeviceInfo,
    target: Target,
    largest_allocation: usize,
    /// PoCL finds a plain buffer's memory at its first use, and aborts if there is none. It finds that of a
    /// `CL_MEM_ALLOC_HOST_PTR` buffer at once, and on the CPU that is the same memory.
    buffer_flags: cl_mem_flags,
    /// In Mesa 22's rusticl, clFinish does not wait for commands that have already been flushed.
    finish_may_not_wait: bool,
    /// Maps and unmaps pinned memory, which belongs to no stream.
    mapping_queue: Owned,
    context: Owned,
}

impl OpenClDriver {
    /// Works in `context`, which is one of this device, or else in a new one.
    pub fn open(device: Device, index: usize, kind: DeviceKind, context: Option<Context>) -> Result<Self> {
        const QUERY: &str = "clGetDeviceInfo";
        let mut info = DeviceInfo::new(crate::NAME, index, device.name().checked(QUERY)?.trim(), kind);
        let (version, driver) = (device.version().checked(QUERY)?, device.driver_version().checked(QUERY)?);
        info.details = format!("{}, driver {}", version.trim(), driver.trim());
        info.compute_units = Some(device.max_compute_units().checked(QUERY)? as usize);

        let threads = device.max_work_group_size().checked(QUERY)?;
        if threads < LARGEST_BLOCK {
            let message = format!("{info} allows work-groups of {threads}, but {LARGEST_BLOCK} are needed");
            return Err(Error::new(ErrorKind::Unsupported, message));
        }

        let mut target = Target::new(Dialect::OpenCl);
        target.has_f64 = crate::names_f64(&device.extensions().checked(QUERY)?);
        target.shared_bytes = device.local_mem_size().checked(QUERY)? as usize;
        target.rounds_f32_division =
            device.single_fp_config().checked(QUERY)? & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0;

        let platform = Platform::new(device.platform().checked(QUERY)?);
        let finish_may_not_wait = platform.name().checked("clGetPlatformInfo")? == "rusticl";
        let platform = platform.version().checked("clGetPlatformInfo")?;
        let is_pocl_cpu = kind == DeviceKind::Cpu && platform.to_lowercase().contains("pocl");
        target.loops_over_threads = is_pocl_cpu && threads >= LOOPING_BLOCK;
        target.block_threads =
            device.max_work_item_sizes().checked(QUERY)?.first().map_or(threads, |&x| x.min(threads));
        // PoCL reports 1024 bytes, but takes any number.
        if !is_pocl_cpu {
            target.argument_bytes = device.max_parameter_size().checked(QUERY)?;
        }
        let largest_allocation = device.max_mem_alloc_size().checked(QUERY)? as usize;
        // SAFETY: each call gives a new reference to an object of that kind, and the device is the context's.
        let (context, mapping_queue) = unsafe {
            let (made, function) = match &context {
                Some(given) => (retain_context(given.get()).map(|()| given.get()), "clRetainContext"),
                None => (create_context(&[device.id()], null(), None, null_mut()), "clCreateContext"),
            };
            let context = Owned::new(made, function, release_context)?;
            let made = queue::create_command_queue(context.get(), device.id(), 0);
            (context, Owned::new(made, "clCreateCommandQueue", queue::release_command_queue)?)
        };
        Ok(Self {
            device,
            platform,
            info,
            target,
            largest_allocation,
            buffer_flags: if is_pocl_cpu { CL_MEM_ALLOC_HOST_PTR } else { 0 },
            finish_may_not_wait,
            mapping_queue,
            context,
        })
    }

    fn options(&self) -> &'static CStr {
        if self.target.rounds_f32_division {
            c"-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
        } else {
            c"-cl-std=CL1.2 -w"
        }
    }

    fn build(&self, module: Owned) -> Result<Owned> {
        let device = self.device.id();
        match program::build_program(module.get(), &[device], self.options(), None, null_mut()) {
            Err(CL_BUILD_PROGRAM_FAILURE) => {
                let log = program::get_program_build_info(module.get(), device, CL_PROGRAM_BUILD_LOG);
                let log =
                    log.checked("clGetProgramBuildInfo").map_or_else(|error| error.to_string(), String::from);
                Err(Error::new(ErrorKind::Compile, format_args!("the OpenCL compiler failed: {log}")))
            }
            built => built.checked("clBuildProgram").map(|()| module),
        }
    }

    fn create_buffer(&self, flags: cl_mem_flags, bytes: usize) -> Result<*mut c_void> {
        // Some runtimes grant any size, and fail only when the buffer is first used.
        if bytes > self.largest_allocation {
            let largest = self.largest_allocation;
            let message = format!("the device allows {largest} bytes in one allocation");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        // SAFETY: no host pointer is given.
        unsafe { memory::create_buffer(self.context.get(), CL_MEM_READ_WRITE | flags, bytes, null_mut()) }
            .checked("clCreateBuffer")
    }
}

fn native(handle: usize) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(handle)
}

/// Drops the event that opencl3 asks for with every command.
fn queued(command: Result<cl_event, cl_int>, function: &str) -> Result<()> {
    // SAFETY: every caller passes the event of a command that it has just queued.
    unsafe { Owned::new(command, function, event::release_event) }.map(drop)
}

/// A wait may fail for lack of resources while a copy still uses the caller's memory, so it is then repeated.
/// The failure is reported all the same, since some runtimes tell of a kernel's fault that way.
fn wait(function: &str, call: impl Fn() -> Result<(), cl_int>) -> Result<()> {
    call().checked(function).inspect_err(|_| {
        let _ = call();
    })
}

// SAFETY: each method makes the OpenCL call of the same meaning on an in-order queue.
unsafe impl Driver for OpenClDriver {
    type Module = Owned;
    /// A kernel holds its arguments, so setting them and queueing it is one critical section.
    type Function = Mutex<Owned>;

    fn info(&self) -> DeviceInfo {
        self.info.clone()
    }

    fn target(&self) -> Target {
        self.target
    }

    fn compile(&self, source: &str) -> Result<Owned> {
        let made = program::create_program_with_source(self.context.get(), &[source]);
        // SAFETY: it is a new program.
        self.build(unsafe { Owned::new(made, "clCreateProgramWithSource", release_program) }?)
    }

    fn compiler_identity(&self) -> String {
        let options = self.options().to_string_lossy();
        format!("{} | {} | {} | {options}", self.platform, self.info.name, self.info.details)
    }

    fn binary(&self, module: &Owned) -> Result<Vec<u8>> {
        // An application's context may have other devices, for which nothing was built.
        let binaries =
            program::get_program_info(module.get(), CL_PROGRAM_BINARIES).checked("clGetProgramInfo")?;
        Ok(binaries.to_vec_vec_uchar().into_iter().find(|binary| !binary.is_empty()).unwrap_or_default())
    }

    unsafe fn load(&self, binary: Vec<u8>) -> Result<Owned> {
        // SAFETY: the caller promises a binary for this device, which is the context's, and the program is new.
        self.build(unsafe {
            let made =
                program::create_program_with_binary(self.context.get(), &[self.device.id()], &[&binary]);
            Owned::new(made, "clCreateProgramWithBinary", release_program)?
        })
    }

    // The runtime keeps a released kernel and its program until the commands that use them have finished.
    fn can_unload(&self) -> bool {
        true
    }

    fn function(&self, module: &Owned, name: &str) -> Result<Mutex<Owned>> {
        let name = CString::new(name).map_err(|error| Error::new(ErrorKind::InvalidArgument, error))?;
        // SAFETY: it is a new kernel.
        unsafe { Owned::new(create_kernel(module.get(), &name), "clCreateKernel", release_kernel) }
            .map(Mutex::new)
    }

    unsafe fn launch(
        &self,
        stream: Stream,
        function: &Mutex<Owned>,
        blocks: u32,
        threads: u32,
        arguments: &[Argument],
    ) -> Result<()> {
        let kernel = function.lock();
        for (index, argument) in (0..).zip(arguments) {
            let bytes = argument.as_bytes();
            // SAFETY: the bytes outlive the call, and the lock keeps other threads off the kernel.
            unsafe { set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast()) }
                .checked("clSetKernelArg")?;
        }
        let (global, local) = (blocks as usize * threads as usize, threads as usize);
        // SAFETY: the caller promises the kernel's arguments, and one size is given for the one dimension.
        let command = unsafe {
            queue::enqueue_nd_range_kernel(
                native(stream.0),
                kernel.get(),
                1,
                null(),
                &global,
                &local,
                0,
                null(),
            )
        };
        queued(command, "clEnqueueNDRangeKernel")
    }

    fn while_current(&self, work: &mut dyn FnMut(usize)) -> Result<()> {
        work(self.context.get().expose_provenance());
        Ok(())
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        Ok(MemoryInfo::new(None, Some(self.device.global_mem_size().checked("clGetDeviceInfo")? as usize)))
    }

    fn alloc(&self, bytes: usize) -> Result<Memory> {
        self.create_buffer(self.buffer_flags, bytes).map(|buffer| Memory(buffer.expose_provenance()))
    }

    // The runtime keeps a released buffer until the commands that use it have finished.
    unsafe fn free(&self, _: Stream, memory: Memory) {
        // SAFETY: the caller gives the memory up.
        let _ = unsafe { memory::release_mem_object(native(memory.0)) };
    }

    // Runtimes pin the memory behind a mapped CL_MEM_ALLOC_HOST_PTR buffer.
    fn alloc_pinned(&self, bytes: usize) -> Result<Pinned> {
        let buffer = self.create_buffer(CL_MEM_ALLOC_HOST_PTR, bytes)?;
        let (access, mut address) = (CL_MAP_READ | CL_MAP_WRITE, null_mut());
        // SAFETY: the buffer has just been made with that size.
        let command = unsafe {
            queue::enqueue_map_buffer(
                self.mapping_queue.get(),
                buffer,
                CL_BLOCKING,
                access,
                0,
                bytes,
                &mut address,
                0,
                null(),
            )
        };
        let mapped = queued(command, "clEnqueueMapBuffer").and_then(|()| {
            NonNull::new(address.cast())
                .ok_or_else(|| Error::new(ErrorKind::Device, "clEnqueueMapBuffer gave no address"))
        });
        if mapped.is_err() {
            // SAFETY: nothing else has the buffer.
            let _ = unsafe { memory::release_mem_object(buffer) };
        }
        Ok(Pinned { address: mapped?, handle: buffer.expose_provenance() })
    }

    unsafe fn free_pinned(&self, pinned: Pinned) {
        let (buffer, address) = (native(pinned.handle), pinned.address.as_ptr().cast());
        let command =
            // SAFETY: the caller gives up this mapping of the buffer, with no copy pending.
            unsafe { queue::enqueue_unmap_mem_object(self.mapping_queue.get(), buffer, address, 0, null()) };
        let _ = queued(command, "clEnqueueUnmapMemObject");
        let _ = wait("clFinish", || queue::finish(self.mapping_queue.get()));
        // SAFETY: the caller gives the buffer up.
        let _ = unsafe { memory::release_mem_object(buffer) };
    }

    unsafe fn memcpy(&self, stream: Stream, copy: Memcpy, bytes: usize) -> Result<()> {
        let stream = native(stream.0);
        match copy {
            Memcpy::ToDevice { dst, src } => queued(
                // SAFETY: the caller promises that both ends hold `bytes` until the copy has run.
                unsafe {
                    queue::enqueue_write_buffer(
                        stream,
                        native(dst.memory.0),
                        CL_NON_BLOCKING,
                        dst.offset,
                        bytes,
                        src.cast(),
                        0,
                        null(),
                    )
                },
                "clEnqueueWriteBuffer",
            ),
            Memcpy::ToHost { dst, src } => queued(
                // SAFETY: the caller promises that both ends hold `bytes` until the copy has run.
                unsafe {
                    queue::enqueue_read_buffer(
                        stream,
                        native(src.memory.0),
                        CL_NON_BLOCKING,
                        src.offset,
                        bytes,
                        dst.cast(),
                        0,
                        null(),
                    )
                },
                "clEnqueueReadBuffer",
            ),
            Memcpy::OnDevice { dst, src } => {
                let (from, to) = (native(src.memory.0), native(dst.memory.0));
                // SAFETY: the caller promises that both ends hold `bytes` until the copy has run.
                let command = unsafe {
                    queue::enqueue_copy_buffer(stream, from, to, src.offset, dst.offset, bytes, 0, null())
                };
                queued(command, "clEnqueueCopyBuffer")
            }
            other => Err(Error::unknown_operation(other)),
        }
    }

    fn create_stream(&self) -> Result<Stream> {
        // SAFETY: the device is one of the context's.
        unsafe {
            queue::create_command_queue(self.context.get(), self.device.id(), CL_QUEUE_PROFILING_ENABLE)
        }
        .checked("clCreateCommandQueue")
        .map(|queue| Stream(queue.expose_provenance()))
    }

    unsafe fn destroy_stream(&self, stream: Stream) {
        // SAFETY: the caller promises a live stream.
        let _ = unsafe { self.synchronize(stream) };
        // SAFETY: the caller gives the stream up.
        let _ = unsafe { queue::release_command_queue(native(stream.0)) };
    }

    unsafe fn synchronize(&self, stream: Stream) -> Result<()> {
        if !self.finish_may_not_wait {
            return wait("clFinish", || queue::finish(native(stream.0)));
        }
        // SAFETY: the caller promises a live stream, and nothing else has the event.
        unsafe {
            let so_far = self.record_event(stream)?;
            let waited = self.synchronize_event(so_far);
            self.destroy_event(so_far);
            waited
        }
    }

    unsafe fn record_event(&self, stream: Stream) -> Result<Event> {
        // SAFETY: the caller promises a live stream.
        let marker = unsafe { queue::enqueue_marker_with_wait_list(native(stream.0), 0, null()) }
            .checked("clEnqueueMarkerWithWaitList")?;
        let event = Event(marker.expose_provenance());
        // Another queue may wait for an event only once its own queue has been flushed.
        queue::flush(native(stream.0))
            .checked("clFlush")
            // SAFETY: nothing else has the event.
            .inspect_err(|_| unsafe { self.destroy_event(event) })?;
        Ok(event)
    }

    unsafe fn wait_event(&self, stream: Stream, event: Event) -> Result<()> {
        // SAFETY: the caller promises that both are live.
        let command = unsafe { queue::enqueue_barrier_with_wait_list(native(stream.0), 1, &native(event.0)) };
        queued(command, "clEnqueueBarrierWithWaitList")
    }

    // A command that has failed has a negative status.
    unsafe fn is_pending(&self, event: Event) -> bool {
        event::get_event_info(native(event.0), CL_EVENT_COMMAND_EXECUTION_STATUS)
            .is_ok_and(|status| status.to_int() > CL_COMPLETE)
    }

    unsafe fn synchronize_event(&self, event: Event) -> Result<()> {
        wait("clWaitForEvents", || event::wait_for_events(&[native(event.0)]))
    }

    unsafe fn elapsed(&self, start: Event, end: Event) -> Result<Duration> {
        if self.device.profiling_timer_resolution().checked("clGetDeviceInfo")? == 0 {
            return Err(Error::new(ErrorKind::Unsupported, format_args!("{} has no timer", self.info)));
        }
        let nanoseconds = |event: Event| {
            // SAFETY: the caller promises that both events are live.
            unsafe { self.synchronize_event(event)? };
            match event::get_event_profiling_info(native(event.0), CL_PROFILING_COMMAND_END) {
                Err(CL_PROFILING_INFO_NOT_AVAILABLE) => Err(Error::new(
                    ErrorKind::Unsupported,
                    "the event's queue keeps no times; make it with CL_QUEUE_PROFILING_ENABLE",
                )),
                time => time.checked("clGetEventProfilingInfo").map(u64::from),
            }
        };
        Ok(Duration::from_nanos(nanoseconds(end)?.saturating_sub(nanoseconds(start)?)))
    }

    unsafe fn destroy_event(&self, event: Event) {
        // SAFETY: the caller gives the event up.
        let _ = unsafe { event::release_event(native(event.0)) };
    }
}
