//! The HIP runtime: <https://rocm.docs.amd.com/projects/HIP/>.
//!
//! Unlike CUDA's driver it starts by itself, and each thread begins with device 0 as its current one.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::LazyLock;

use parking_lot::Mutex;

use super::status::HIP;
use super::{Out, device_number, give, give_all, give_text, take_text};
use crate::Live;
use crate::libraries::failure::Result;
use crate::libraries::hardware::{COMPUTE_UNITS, DEVICES, MEMORY_BYTES, Model, Vendor};
use crate::libraries::memory::Space;
use crate::libraries::runtime::{Current, Direction, LaunchRequest, Runtime, check_flags};
use crate::libraries::table::Handle;

/// 6.3.
const VERSION: c_int = 60_300_000;

/// Portable, mapped and write-combined.
const HOST_MALLOC_FLAGS: c_uint = 1 | 2 | 4;

/// The size of a version of `hipDeviceProp_t` and the offsets of its fields. The name comes first.
struct PropertiesLayout {
    bytes: usize,
    total_memory: usize,
    warp_size: usize,
    units: usize,
    architecture: usize,
}

const PROPERTIES_5: PropertiesLayout =
    PropertiesLayout { bytes: 792, total_memory: 256, warp_size: 276, units: 336, architecture: 396 };
const PROPERTIES_6: PropertiesLayout =
    PropertiesLayout { bytes: 1472, total_memory: 288, warp_size: 308, units: 388, architecture: 1160 };

static RUNTIME: LazyLock<Mutex<Runtime>> = LazyLock::new(|| Mutex::new(Runtime::new(Vendor::Amd)));

thread_local! {
    static DEVICE: Cell<usize> = const { Cell::new(0) };
    static LAST_ERROR: Cell<c_int> = const { Cell::new(0) };
}

pub fn add_live(live: &mut Live) {
    RUNTIME.lock().add_live(live);
}

pub fn current_model() -> Model {
    Vendor::Amd.models()[DEVICE.get()]
}

fn model(device: c_int) -> Result<Model> {
    Ok(Vendor::Amd.models()[device_number(device)?])
}

/// As in ROCm 7, a failure stays the thread's last error through later successes. Not being ready is none.
fn call(name: &'static str, body: impl FnOnce() -> Result) -> c_int {
    let status = HIP.call(name, body);
    if status != 0 && HIP.name(status) != Some(c"hipErrorNotReady") {
        LAST_ERROR.set(status);
    }
    status
}

fn on_device(name: &'static str, body: impl FnOnce(&mut Current<'_>) -> Result) -> c_int {
    call(name, || body(&mut RUNTIME.lock().on(DEVICE.get())?))
}

#[unsafe(no_mangle)]
extern "C" fn hipInit(flags: c_uint) -> c_int {
    call("hipInit", || check_flags(flags, 0))
}

#[unsafe(no_mangle)]
extern "C" fn hipRuntimeGetVersion(version: Out<c_int>) -> c_int {
    call("hipRuntimeGetVersion", || give(version, || Ok(VERSION)))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(status: c_int) -> *const c_char {
    HIP.name(status).unwrap_or(c"hipErrorUnknown").as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(status: c_int) -> *const c_char {
    HIP.description(status).unwrap_or(c"unknown error").as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetLastError() -> c_int {
    LAST_ERROR.take()
}

#[unsafe(no_mangle)]
extern "C" fn hipDeviceSynchronize() -> c_int {
    on_device("hipDeviceSynchronize", |gpu| gpu.synchronize_all())
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDeviceCount(count: Out<c_int>) -> c_int {
    call("hipGetDeviceCount", || give(count, || Ok(DEVICES as c_int)))
}

#[unsafe(no_mangle)]
extern "C" fn hipGetDevice(device: Out<c_int>) -> c_int {
    call("hipGetDevice", || give(device, || Ok(DEVICE.get() as c_int)))
}

#[unsafe(no_mangle)]
extern "C" fn hipSetDevice(device: c_int) -> c_int {
    call("hipSetDevice", || device_number(device).map(|device| DEVICE.set(device)))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipDeviceGetName(name: *mut u8, room: c_int, device: c_int) -> c_int {
    // SAFETY: the caller says how much room there is.
    call("hipDeviceGetName", || unsafe { give_text(name, room, &model(device)?.name()) })
}

fn properties(layout: &PropertiesLayout, model: Model) -> Vec<u8> {
    let mut properties = vec![0; layout.bytes];
    let mut set = |offset: usize, field: &[u8]| properties[offset..][..field.len()].copy_from_slice(field);
    set(0, model.name().as_bytes());
    set(layout.total_memory, &MEMORY_BYTES.to_ne_bytes());
    set(layout.warp_size, &model.warp_width().to_ne_bytes());
    set(layout.units, &COMPUTE_UNITS.to_ne_bytes());
    set(layout.architecture, model.to_string().as_bytes());
    properties
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipGetDeviceProperties(out: *mut u8, device: c_int) -> c_int {
    // SAFETY: the caller passes the structure of HIP 5.
    call("hipGetDeviceProperties", || unsafe { give_all(out, &properties(&PROPERTIES_5, model(device)?)) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipGetDevicePropertiesR0600(out: *mut u8, device: c_int) -> c_int {
    // SAFETY: the caller passes the structure of HIP 6.
    call("hipGetDevicePropertiesR0600", || unsafe {
        give_all(out, &properties(&PROPERTIES_6, model(device)?))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemGetInfo(free: Out<usize>, total: Out<usize>) -> c_int {
    on_device("hipMemGetInfo", |gpu| {
        give(free, || Ok(gpu.free_bytes())).and(give(total, || Ok(MEMORY_BYTES)))
    })
}

/// In HIP, 0 bytes are at the null address, which may be freed.
fn alloc(gpu: &mut Current<'_>, space: Space, bytes: usize) -> Result<usize> {
    if bytes == 0 { Ok(0) } else { gpu.alloc(space, bytes) }
}

fn free(gpu: &mut Current<'_>, space: Space, address: usize) -> Result {
    if address == 0 { Ok(()) } else { gpu.free(space, address) }
}

#[unsafe(no_mangle)]
extern "C" fn hipMalloc(address: Out<usize>, bytes: usize) -> c_int {
    on_device("hipMalloc", |gpu| give(address, || alloc(gpu, Space::Device, bytes)))
}

#[unsafe(no_mangle)]
extern "C" fn hipFree(address: usize) -> c_int {
    on_device("hipFree", |gpu| free(gpu, Space::Device, address))
}

#[unsafe(no_mangle)]
extern "C" fn hipHostMalloc(address: Out<usize>, bytes: usize, flags: c_uint) -> c_int {
    on_device("hipHostMalloc", |gpu| {
        check_flags(flags, HOST_MALLOC_FLAGS)?;
        give(address, || alloc(gpu, Space::Pinned, bytes))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipHostFree(address: usize) -> c_int {
    on_device("hipHostFree", |gpu| free(gpu, Space::Pinned, address))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipMemcpyHtoDAsync(dst: usize, src: usize, bytes: usize, stream: Handle) -> c_int {
    // SAFETY: the caller's host end holds that many bytes.
    on_device("hipMemcpyHtoDAsync", |gpu| unsafe { gpu.copy(Direction::ToDevice, dst, src, bytes, stream) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipMemcpyDtoHAsync(dst: usize, src: usize, bytes: usize, stream: Handle) -> c_int {
    // SAFETY: the caller's host end holds that many bytes.
    on_device("hipMemcpyDtoHAsync", |gpu| unsafe { gpu.copy(Direction::ToHost, dst, src, bytes, stream) })
}

#[unsafe(no_mangle)]
extern "C" fn hipMemcpyDtoDAsync(dst: usize, src: usize, bytes: usize, stream: Handle) -> c_int {
    // SAFETY: a pageable end is refused.
    on_device("hipMemcpyDtoDAsync", |gpu| unsafe { gpu.copy(Direction::OnDevice, dst, src, bytes, stream) })
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamCreateWithFlags(stream: Out<Handle>, flags: c_uint) -> c_int {
    on_device("hipStreamCreateWithFlags", |gpu| give(stream, || gpu.create_stream(flags)))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamDestroy(stream: Handle) -> c_int {
    on_device("hipStreamDestroy", |gpu| gpu.destroy_stream(stream))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamSynchronize(stream: Handle) -> c_int {
    on_device("hipStreamSynchronize", |gpu| gpu.synchronize(stream))
}

#[unsafe(no_mangle)]
extern "C" fn hipStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint) -> c_int {
    on_device("hipStreamWaitEvent", |gpu| gpu.wait_event(stream, event, flags))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreate(event: Out<Handle>) -> c_int {
    on_device("hipEventCreate", |gpu| give(event, || gpu.create_event(0)))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventCreateWithFlags(event: Out<Handle>, flags: c_uint) -> c_int {
    on_device("hipEventCreateWithFlags", |gpu| give(event, || gpu.create_event(flags)))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventRecord(event: Handle, stream: Handle) -> c_int {
    on_device("hipEventRecord", |gpu| gpu.record(event, stream))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventQuery(event: Handle) -> c_int {
    on_device("hipEventQuery", |gpu| gpu.query_event(event))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventSynchronize(event: Handle) -> c_int {
    on_device("hipEventSynchronize", |gpu| gpu.synchronize_event(event))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventElapsedTime(milliseconds: Out<f32>, start: Handle, end: Handle) -> c_int {
    on_device("hipEventElapsedTime", |gpu| give(milliseconds, || gpu.elapsed_milliseconds(start, end)))
}

#[unsafe(no_mangle)]
extern "C" fn hipEventDestroy(event: Handle) -> c_int {
    on_device("hipEventDestroy", |gpu| gpu.destroy_event(event))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleLoadData(module: Out<Handle>, image: *const u8) -> c_int {
    // SAFETY: the caller passes a whole image.
    on_device("hipModuleLoadData", |gpu| give(module, || unsafe { gpu.load_module(image) }))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleGetFunction(
    function: Out<Handle>,
    module: Handle,
    name: *const c_char,
) -> c_int {
    on_device("hipModuleGetFunction", |gpu| {
        // SAFETY: the caller passes a C string.
        let name = unsafe { take_text(name)? };
        give(function, || gpu.function(module, name))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hipModuleUnload(module: Handle) -> c_int {
    on_device("hipModuleUnload", |gpu| gpu.unload_module(module))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn hipModuleLaunchKernel(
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
    on_device("hipModuleLaunchKernel", |gpu| unsafe { gpu.launch(&request) })
}
