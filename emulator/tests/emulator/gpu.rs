//! Either vendor's entry points, with nothing checked on the way, so that tests can misuse them.

use std::ffi::{CString, c_char, c_int};
use std::fmt::Debug;
use std::ptr::null;

use devmath_emulator::Control;

/// A status other than success.
pub type Status<T = ()> = Result<T, c_int>;

// The two vendors number these alike.
pub const INVALID_VALUE: c_int = 1;
pub const OUT_OF_MEMORY: c_int = 2;
pub const INVALID_HANDLE: c_int = 400;
pub const ILLEGAL_ADDRESS: c_int = 700;
pub const LAUNCH_FAILED: c_int = 719;

/// Calls the CUDA or the HIP entry point. The types of the arguments are its signature.
macro_rules! call {
    ($gpu:expr, $cuda:literal $(| $hip:literal)? $(, $argument:expr)*) => {{
        let name = [$cuda $(, $hip)?][$gpu.pick(0, [$cuda $(, $hip)?].len() - 1)];
        // SAFETY: each use follows the vendor's header, and what it gets wrong the emulator refuses.
        #[allow(unused_unsafe)]
        let status = unsafe {
            type Int = std::ffi::c_int;
            let library = $gpu.control.library();
            let function = library.get::<unsafe extern "C" fn($(call!(@any $argument)),*) -> Int>(name.as_bytes());
            function.unwrap()($($argument),*)
        };
        if status == 0 { Ok(()) } else { Err(status) }
    }};
    (@any $argument:expr) => { _ };
}
pub(crate) use call;

/// The value that a call gives through a pointer.
pub fn given<T: Default>(call: impl FnOnce(*mut T) -> Status) -> Status<T> {
    let mut value = T::default();
    call(&raw mut value).map(|()| value)
}

pub struct Gpu<'a> {
    pub control: &'a Control,
    is_cuda: bool,
}

impl<'a> Gpu<'a> {
    /// Makes no call.
    pub fn new(control: &'a Control, backend: &str) -> Self {
        Self { control, is_cuda: backend == "cuda" }
    }

    pub fn open(control: &'a Control, backend: &str) -> Self {
        let gpu = Self::new(control, backend);
        call!(gpu, "cuInit" | "hipInit", 0).unwrap();
        gpu.select(0);
        gpu
    }

    pub fn pick<T>(&self, cuda: T, hip: T) -> T {
        if self.is_cuda { cuda } else { hip }
    }

    /// Asserts that a call failed with this status, and that the one misuse so far has these words.
    #[track_caller]
    pub fn refused<T: Debug>(&self, outcome: Status<T>, status: c_int, words: &str) {
        let misuses = self.control.take_misuses();
        assert!(matches!(&misuses[..], [only] if only.contains(words)), "{outcome:?}, {misuses:?}");
        assert_eq!(outcome.unwrap_err(), status);
    }

    pub fn select(&self, device: c_int) {
        if self.is_cuda {
            let context: usize = given(|out| call!(self, "cuDevicePrimaryCtxRetain", out, device)).unwrap();
            call!(self, "cuCtxPushCurrent_v2", context).unwrap();
        } else {
            call!(self, "hipSetDevice", device).unwrap();
        }
    }

    /// The thread's CUDA context, or its HIP device. HIP writes only an int, and the rest stays 0.
    pub fn current(&self) -> usize {
        given(|out| call!(self, "cuCtxGetCurrent" | "hipGetDevice", out)).unwrap()
    }

    pub fn alloc(&self, bytes: usize) -> Status<usize> {
        given(|out| call!(self, "cuMemAlloc_v2" | "hipMalloc", out, bytes))
    }

    pub fn free(&self, address: usize) -> Status {
        call!(self, "cuMemFree_v2" | "hipFree", address)
    }

    pub fn pinned(&self, value: i32) -> Pinned {
        let pinned = Pinned(self.alloc_pinned(4));
        pinned.set(value);
        pinned
    }

    pub fn alloc_pinned(&self, bytes: usize) -> usize {
        given(|out| call!(self, "cuMemHostAlloc" | "hipHostMalloc", out, bytes, 0)).unwrap()
    }

    pub fn free_pinned(&self, address: usize) -> Status {
        call!(self, "cuMemFreeHost" | "hipHostFree", address)
    }

    pub fn copy_up(&self, dst: usize, src: usize, bytes: usize, stream: usize) -> Status {
        call!(self, "cuMemcpyHtoDAsync_v2" | "hipMemcpyHtoDAsync", dst, src, bytes, stream)
    }

    pub fn copy_down(&self, dst: usize, src: usize, bytes: usize, stream: usize) -> Status {
        call!(self, "cuMemcpyDtoHAsync_v2" | "hipMemcpyDtoHAsync", dst, src, bytes, stream)
    }

    pub fn copy_within(&self, dst: usize, src: usize, bytes: usize, stream: usize) -> Status {
        call!(self, "cuMemcpyDtoDAsync_v2" | "hipMemcpyDtoDAsync", dst, src, bytes, stream)
    }

    /// A new allocation with these values, by way of the default stream.
    pub fn upload<T>(&self, values: &[T]) -> usize {
        let address = self.alloc(size_of_val(values)).unwrap();
        self.copy_up(address, values.as_ptr() as usize, size_of_val(values), 0).unwrap();
        self.synchronize(0).unwrap();
        address
    }

    /// Waits for the default stream only.
    pub fn download<T: Clone + Default>(&self, address: usize, len: usize) -> Vec<T> {
        let mut values = vec![T::default(); len];
        self.copy_down(values.as_mut_ptr() as usize, address, len * size_of::<T>(), 0).unwrap();
        self.synchronize(0).unwrap();
        values
    }

    /// A stream that does not take turns with the default one.
    pub fn stream(&self) -> usize {
        given(|out| call!(self, "cuStreamCreate" | "hipStreamCreateWithFlags", out, 1)).unwrap()
    }

    pub fn destroy_stream(&self, stream: usize) -> Status {
        call!(self, "cuStreamDestroy_v2" | "hipStreamDestroy", stream)
    }

    pub fn synchronize(&self, stream: usize) -> Status {
        call!(self, "cuStreamSynchronize" | "hipStreamSynchronize", stream)
    }

    pub fn event(&self) -> usize {
        given(|out| {
            if self.is_cuda {
                call!(self, "cuEventCreate", out, 0)
            } else {
                call!(self, "hipEventCreate", out)
            }
        })
        .unwrap()
    }

    pub fn record(&self, event: usize, stream: usize) -> Status {
        call!(self, "cuEventRecord" | "hipEventRecord", event, stream)
    }

    pub fn wait_event(&self, stream: usize, event: usize) -> Status {
        call!(self, "cuStreamWaitEvent" | "hipStreamWaitEvent", stream, event, 0)
    }

    pub fn synchronize_event(&self, event: usize) -> Status {
        call!(self, "cuEventSynchronize" | "hipEventSynchronize", event)
    }

    pub fn destroy_event(&self, event: usize) -> Status {
        call!(self, "cuEventDestroy_v2" | "hipEventDestroy", event)
    }

    /// The option that names a device's architecture.
    pub fn architecture(&self, device: usize) -> &'static str {
        self.pick(
            ["--gpu-architecture=sm_90", "--gpu-architecture=sm_80"],
            ["--offload-arch=gfx90a", "--offload-arch=gfx1100"],
        )[device]
    }

    pub fn no_contraction(&self) -> &'static str {
        self.pick("--fmad=false", "-ffp-contract=off")
    }

    /// Makes a program, and gives it whether or not it compiled.
    pub fn program(&self, source: &str, options: &[&str]) -> (usize, Status) {
        let (source, none) = (CString::new(source).unwrap(), null::<c_char>());
        let create = |out| {
            call!(
                self,
                "nvrtcCreateProgram" | "hiprtcCreateProgram",
                out,
                source.as_ptr(),
                none,
                0,
                none,
                none
            )
        };
        let program: usize = given(create).unwrap();
        let options: Vec<_> = options.iter().map(|&option| CString::new(option).unwrap()).collect();
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let count = options.len() as c_int;
        (
            program,
            call!(self, "nvrtcCompileProgram" | "hiprtcCompileProgram", program, count, options.as_ptr()),
        )
    }

    pub fn log(&self, program: usize) -> String {
        let size =
            given(|out| call!(self, "nvrtcGetProgramLogSize" | "hiprtcGetProgramLogSize", program, out));
        let mut log = vec![1_u8; size.unwrap()];
        call!(self, "nvrtcGetProgramLog" | "hiprtcGetProgramLog", program, log.as_mut_ptr()).unwrap();
        CString::from_vec_with_nul(log).unwrap().into_string().unwrap()
    }

    pub fn compile(&self, source: &str, options: &[&str]) -> Vec<u8> {
        let (mut program, outcome) = self.program(source, options);
        assert_eq!(outcome, Ok(()), "{}", self.log(program));
        let size = given(|out| call!(self, "nvrtcGetCUBINSize" | "hiprtcGetCodeSize", program, out));
        let mut image = vec![0_u8; size.unwrap()];
        call!(self, "nvrtcGetCUBIN" | "hiprtcGetCode", program, image.as_mut_ptr()).unwrap();
        call!(self, "nvrtcDestroyProgram" | "hiprtcDestroyProgram", &raw mut program).unwrap();
        image
    }

    pub fn load(&self, image: &[u8]) -> Status<usize> {
        given(|out| call!(self, "cuModuleLoadData" | "hipModuleLoadData", out, image.as_ptr()))
    }

    /// Compiles and loads text for the device, which is the current one.
    pub fn module(&self, source: &str, device: usize) -> usize {
        self.load(&self.compile(source, &[self.architecture(device), self.no_contraction()])).unwrap()
    }

    pub fn unload(&self, module: usize) -> Status {
        call!(self, "cuModuleUnload" | "hipModuleUnload", module)
    }

    pub fn function(&self, module: usize, name: &str) -> Status<usize> {
        let name = CString::new(name).unwrap();
        given(|out| call!(self, "cuModuleGetFunction" | "hipModuleGetFunction", out, module, name.as_ptr()))
    }

    /// A kernel of `kernels.cu`, for device 0.
    pub fn kernel(&self, name: &str) -> usize {
        self.function(self.module(KERNELS, 0), name).unwrap()
    }

    pub fn launch(
        &self,
        function: usize,
        grid: [u32; 3],
        block: [u32; 3],
        stream: usize,
        arguments: &[usize],
    ) -> Status {
        let pointers: Vec<*const usize> = arguments.iter().map(std::ptr::from_ref).collect();
        let ([gx, gy, gz], [bx, by, bz], values) = (grid, block, pointers.as_ptr());
        call!(
            self,
            "cuLaunchKernel" | "hipModuleLaunchKernel",
            function,
            gx,
            gy,
            gz,
            bx,
            by,
            bz,
            0,
            stream,
            values,
            0_usize
        )
    }

    /// Queues one block, which must be accepted, on the default stream, and waits for it.
    pub fn run(&self, function: usize, threads: u32, arguments: &[usize]) -> Status {
        self.launch(function, [1; 3], [threads, 1, 1], 0, arguments).unwrap();
        self.synchronize(0)
    }
}

pub const KERNELS: &str = include_str!("kernels.cu");

/// The address of one number in pinned memory.
#[derive(Clone, Copy)]
pub struct Pinned(pub usize);

impl Pinned {
    pub fn get(self) -> i32 {
        // SAFETY: it is a live allocation, and the emulator touches it only inside a call.
        unsafe { (self.0 as *const i32).read_volatile() }
    }

    pub fn set(self, value: i32) {
        // SAFETY: as for `get`.
        unsafe { (self.0 as *mut i32).write_volatile(value) }
    }
}
