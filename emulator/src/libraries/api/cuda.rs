//! The CUDA driver: <https://docs.nvidia.com/cuda/cuda-driver-api/>.

use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::status::CUDA;
use super::{Out, device_number, give, give_text, take_text};
use crate::Live;
use crate::libraries::failure::{Code, Result};
use crate::libraries::hardware::{BLOCK_THREADS, COMPUTE_UNITS, DEVICES, MEMORY_BYTES, Model, Vendor};
use crate::libraries::memory::Space;
use crate::libraries::runtime::{Current, Direction, LaunchRequest, Runtime, check_flags};
use crate::libraries::table::{Handle, new_handle};

const VERSION: c_int = 13000;

const ATTRIBUTE_MAX_THREADS_PER_BLOCK: c_int = 1;
const ATTRIBUTE_WARP_SIZE: c_int = 10;
const ATTRIBUTE_MULTIPROCESSOR_COUNT: c_int = 16;
const ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: c_int = 75;
const ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: c_int = 76;
const ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: c_int = 81;
const ATTRIBUTE_MEMORY_POOLS_SUPPORTED: c_int = 115;

/// Portable, mapped and write-combined.
const HOST_ALLOC_FLAGS: c_uint = 1 | 2 | 4;

/// The contexts of one device share its memory and objects, which on hardware they do not.
struct Context {
    handle: Handle,
    device: usize,
    references: usize,
}

struct Driver {
    is_initialised: bool,
    /// Each device's primary context at its number, and then all that were ever created.
    contexts: Vec<Context>,
    runtime: Runtime,
}

impl Driver {
    fn live_context(&self, handle: Handle) -> Result<usize> {
        let number =
            self.contexts.iter().position(|context| context.handle == handle && context.references > 0);
        number.ok_or_else(|| Code::InvalidContext.misuse("this is not a retained context"))
    }

    fn release(&mut self, number: usize) -> Result {
        let Context { device, ref mut references, .. } = self.contexts[number];
        Code::InvalidContext.unless(*references > 0, "the context is not retained")?;
        *references -= 1;
        if self.contexts.iter().all(|context| context.device != device || context.references == 0) {
            self.runtime.reset(device);
        }
        Ok(())
    }
}

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| {
    let contexts =
        (0..DEVICES).map(|device| Context { handle: new_handle(), device, references: 0 }).collect();
    Mutex::new(Driver { is_initialised: false, contexts, runtime: Runtime::new(Vendor::Nvidia) })
});

thread_local! {
    /// The numbers of the thread's stack of contexts. It is never dropped, since the destructors of the
    /// caller's own thread-local values may call the driver.
    static STACK: RefCell<ManuallyDrop<Vec<usize>>> = const { RefCell::new(ManuallyDrop::new(Vec::new())) };
}

pub fn add_live(live: &mut Live) {
    let driver = DRIVER.lock();
    live.contexts += driver.contexts.iter().map(|context| context.references).sum::<usize>();
    driver.runtime.add_live(live);
}

fn initialised(name: &'static str, body: impl FnOnce(&mut Driver) -> Result) -> c_int {
    CUDA.call(name, || {
        let mut driver = DRIVER.lock();
        Code::NotInitialized.unless(driver.is_initialised, "cuInit has not been called")?;
        body(&mut driver)
    })
}

fn in_context(name: &'static str, body: impl FnOnce(&mut Current<'_>) -> Result) -> c_int {
    initialised(name, |driver| {
        let number = STACK.with_borrow(|stack| stack.last().copied());
        let number =
            number.ok_or_else(|| Code::InvalidContext.misuse("the thread has no current context"))?;
        let Context { device, references, .. } = driver.contexts[number];
        Code::ContextDestroyed.unless(references > 0, "the current context was released")?;
        body(&mut driver.runtime.on(device)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(flags: c_uint) -> c_int {
    CUDA.call("cuInit", || check_flags(flags, 0).map(|()| DRIVER.lock().is_initialised = true))
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: Out<c_int>) -> c_int {
    CUDA.call("cuDriverGetVersion", || give(version, || Ok(VERSION)))
}

/// These two are not counted as calls, so that reporting a failure cannot meet another.
fn give_status_text(out: Out<*const c_char>, text: Option<&CStr>) -> c_int {
    let given = give(out, || Ok(text.map_or(std::ptr::null(), CStr::as_ptr)));
    c_int::from(given.is_err() || text.is_none())
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(status: c_int, name: Out<*const c_char>) -> c_int {
    give_status_text(name, CUDA.name(status))
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(status: c_int, description: Out<*const c_char>) -> c_int {
    give_status_text(description, CUDA.description(status))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: Out<c_int>) -> c_int {
    initialised("cuDeviceGetCount", |_| give(count, || Ok(DEVICES as c_int)))
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: Out<c_int>, ordinal: c_int) -> c_int {
    initialised("cuDeviceGet", |_| give(device, || device_number(ordinal).map(|_| ordinal)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuDeviceGetName(name: *mut u8, room: c_int, device: c_int) -> c_int {
    // SAFETY: the caller says how much room there is.
    initialised("cuDeviceGetName", |driver| unsafe {
        give_text(name, room, &driver.runtime.models[device_number(device)?].name())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: Out<c_uint>, attribute: c_int, device: c_int) -> c_int {
    initialised("cuDeviceGetAttribute", |driver| {
        give(value, || match (attribute, driver.runtime.models[device_number(device)?]) {
            (ATTRIBUTE_MAX_THREADS_PER_BLOCK, _) => Ok(BLOCK_THREADS),
            (ATTRIBUTE_MULTIPROCESSOR_COUNT, _) => Ok(COMPUTE_UNITS),
            (ATTRIBUTE_WARP_SIZE, model) => Ok(model.warp_width()),
            (ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, Model::Nvidia(capability)) => Ok(capability / 10),
            (ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, Model::Nvidia(capability)) => Ok(capability % 10),
            (ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, _) => Ok(164 << 10),
            (ATTRIBUTE_MEMORY_POOLS_SUPPORTED, _) => Ok(0),
            _ => Err(Code::InvalidValue.misuse(format_args!("attribute {attribute} is not emulated"))),
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: Out<Handle>, device: c_int) -> c_int {
    initialised("cuDevicePrimaryCtxRetain", |driver| {
        give(context, || {
            let primary = &mut driver.contexts[device_number(device)?];
            primary.references += 1;
            Ok(primary.handle)
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRelease_v2(device: c_int) -> c_int {
    initialised("cuDevicePrimaryCtxRelease_v2", |driver| driver.release(device_number(device)?))
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxGetState(device: c_int, flags: Out<c_uint>, active: Out<c_int>) -> c_int {
    initialised("cuDevicePrimaryCtxGetState", |driver| {
        give(active, || Ok((driver.contexts[device_number(device)?].references > 0).into()))?;
        give(flags, || Ok(0))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxCreate_v3(
    context: Out<Handle>,
    _affinities: *const c_void,
    affinity_count: c_int,
    flags: c_uint,
    device: c_int,
) -> c_int {
    initialised("cuCtxCreate_v3", |driver| {
        check_flags(flags, 0)?;
        Code::NotSupported.unless(affinity_count == 0, "execution affinity is not emulated")?;
        give(context, || {
            let (handle, device) = (new_handle(), device_number(device)?);
            STACK.with_borrow_mut(|stack| stack.push(driver.contexts.len()));
            driver.contexts.push(Context { handle, device, references: 1 });
            Ok(handle)
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxDestroy_v2(context: Handle) -> c_int {
    initialised("cuCtxDestroy_v2", |driver| {
        let number = driver.live_context(context)?;
        Code::InvalidContext.unless(number >= DEVICES, "a primary context is released, not destroyed")?;
        STACK.with_borrow_mut(|stack| stack.pop_if(|current| *current == number));
        driver.release(number)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: Handle) -> c_int {
    initialised("cuCtxSetCurrent", |driver| {
        let number = (context != 0).then(|| driver.live_context(context)).transpose()?;
        STACK.with_borrow_mut(|stack| {
            stack.pop();
            stack.extend(number);
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> c_int {
    in_context("cuCtxSynchronize", |gpu| gpu.synchronize_all())
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetDevice(device: Out<c_int>) -> c_int {
    in_context("cuCtxGetDevice", |gpu| give(device, || Ok(gpu.device as c_int)))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: Out<Handle>) -> c_int {
    initialised("cuCtxGetCurrent", |driver| {
        let number = STACK.with_borrow(|stack| stack.last().copied());
        give(context, || Ok(number.map_or(0, |number| driver.contexts[number].handle)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPushCurrent_v2(context: Handle) -> c_int {
    initialised("cuCtxPushCurrent_v2", |driver| {
        let number = driver.live_context(context)?;
        STACK.with_borrow_mut(|stack| stack.push(number));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxPopCurrent_v2(context: Out<Handle>) -> c_int {
    initialised("cuCtxPopCurrent_v2", |driver| {
        let number = STACK.with_borrow_mut(|stack| stack.pop());
        let number =
            number.ok_or_else(|| Code::InvalidContext.misuse("the thread has no current context"))?;
        if let Some(context) = context {
            context.write(driver.contexts[number].handle);
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemGetInfo_v2(free: Out<usize>, total: Out<usize>) -> c_int {
    in_context("cuMemGetInfo_v2", |gpu| {
        give(free, || Ok(gpu.free_bytes())).and(give(total, || Ok(MEMORY_BYTES)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: Out<usize>, bytes: usize) -> c_int {
    in_context("cuMemAlloc_v2", |gpu| give(address, || gpu.alloc(Space::Device, bytes)))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: usize) -> c_int {
    in_context("cuMemFree_v2", |gpu| gpu.free(Space::Device, address))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemHostAlloc(address: Out<usize>, bytes: usize, flags: c_uint) -> c_int {
    in_context("cuMemHostAlloc", |gpu| {
        check_flags(flags, HOST_ALLOC_FLAGS)?;
        give(address, || gpu.alloc(Space::Pinned, bytes))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFreeHost(address: usize) -> c_int {
    in_context("cuMemFreeHost", |gpu| gpu.free(Space::Pinned, address))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoDAsync_v2(dst: usize, src: usize, bytes: usize, stream: Handle) -> c_int {
    // SAFETY: the caller keeps the host's end until the copy has run.
    in_context("cuMemcpyHtoDAsync_v2", |gpu| unsafe {
        gpu.copy(Direction::ToDevice, dst, src, bytes, stream)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoHAsync_v2(dst: usize, src: usize, bytes: usize, stream: Handle) -> c_int {
    // SAFETY: the caller keeps the host's end until the copy has run.
    in_context("cuMemcpyDtoHAsync_v2", |gpu| unsafe { gpu.copy(Direction::ToHost, dst, src, bytes, stream) })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemcpyDtoDAsync_v2(dst: usize, src: usize, bytes: usize, stream: Handle) -> c_int {
    // SAFETY: a pageable end is refused.
    in_context("cuMemcpyDtoDAsync_v2", |gpu| unsafe {
        gpu.copy(Direction::OnDevice, dst, src, bytes, stream)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemsetD8Async(dst: usize, byte: u8, bytes: usize, stream: Handle) -> c_int {
    in_context("cuMemsetD8Async", |gpu| gpu.fill(dst, byte, bytes, stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamCreate(stream: Out<Handle>, flags: c_uint) -> c_int {
    in_context("cuStreamCreate", |gpu| give(stream, || gpu.create_stream(flags)))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamDestroy_v2(stream: Handle) -> c_int {
    in_context("cuStreamDestroy_v2", |gpu| gpu.destroy_stream(stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamSynchronize(stream: Handle) -> c_int {
    in_context("cuStreamSynchronize", |gpu| gpu.synchronize(stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint) -> c_int {
    in_context("cuStreamWaitEvent", |gpu| gpu.wait_event(stream, event, flags))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventCreate(event: Out<Handle>, flags: c_uint) -> c_int {
    in_context("cuEventCreate", |gpu| give(event, || gpu.create_event(flags)))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventRecord(event: Handle, stream: Handle) -> c_int {
    in_context("cuEventRecord", |gpu| gpu.record(event, stream))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventQuery(event: Handle) -> c_int {
    in_context("cuEventQuery", |gpu| gpu.query_event(event))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventSynchronize(event: Handle) -> c_int {
    in_context("cuEventSynchronize", |gpu| gpu.synchronize_event(event))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventElapsedTime(milliseconds: Out<f32>, start: Handle, end: Handle) -> c_int {
    in_context("cuEventElapsedTime", |gpu| give(milliseconds, || gpu.elapsed_milliseconds(start, end)))
}

#[unsafe(no_mangle)]
extern "C" fn cuEventDestroy_v2(event: Handle) -> c_int {
    in_context("cuEventDestroy_v2", |gpu| gpu.destroy_event(event))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadData(module: Out<Handle>, image: *const u8) -> c_int {
    // SAFETY: the caller passes a whole image.
    in_context("cuModuleLoadData", |gpu| give(module, || unsafe { gpu.load_module(image) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    function: Out<Handle>,
    module: Handle,
    name: *const c_char,
) -> c_int {
    in_context("cuModuleGetFunction", |gpu| {
        // SAFETY: the caller passes a C string.
        let name = unsafe { take_text(name)? };
        give(function, || gpu.function(module, name))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleUnload(module: Handle) -> c_int {
    in_context("cuModuleUnload", |gpu| gpu.unload_module(module))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    function: Handle,
    grid_x: c_uint,
    grid_y: c_uint,
    grid_z: c_uint,
    block_x: c_uint,
    block_y: c_uint,
    block_z: c_uint,
    shared_bytes: c_uint,
    stream: Handle,
    parameters: *const *const c_void,
    extra: *const c_void,
) -> c_int {
    let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
    let request = LaunchRequest { function, grid, block, shared_bytes, stream, parameters, extra };
    // SAFETY: the caller passes a value for each parameter.
    in_context("cuLaunchKernel", |gpu| unsafe { gpu.launch(&request) })
}
