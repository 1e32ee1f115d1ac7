//! Finds an NVRTC that suits the driver and the device. Public only for the tests of its output.

use std::ffi::c_int;
use std::path::Path;

use devmath_gpu::{RuntimeCompiler, Search, SharedLibrary};
use devmath_hal::{Error, ErrorKind, Result};

/// What makes NVRTC round as the other backends do.
pub const SAME_BITS: [&str; 4] = ["--fmad=false", "--prec-div=true", "--prec-sqrt=true", "--ftz=false"];

/// NVRTC, set up for one device.
#[derive(Clone, Debug)]
pub struct Nvrtc {
    /// The compiler.
    pub compiler: RuntimeCompiler,
    /// The options for the device.
    pub options: Vec<String>,
    /// Whether the device is newer than the compiler, so that the driver must finish the job from PTX.
    /// Machine code is better otherwise: a driver cannot read the PTX of a newer compiler.
    needs_ptx: bool,
}

impl Nvrtc {
    /// Finds one for a driver of this major CUDA version, and a compute capability such as 90.
    pub fn find(driver_major: i32, capability: i32) -> Result<Self> {
        let wheel =
            if driver_major < 13 || capability < 75 { "nvidia-cuda-nvrtc-cu12" } else { "nvidia-cuda-nvrtc" };
        let search = Search {
            what: "NVRTC",
            remedy: &format!(
                "install the CUDA toolkit, or run `pip install --target DIR {wheel}` and set DEVMATH_NVRTC=DIR"
            ),
            variable: "DEVMATH_NVRTC",
            names: &["libnvrtc.so.13", "libnvrtc.so.12"],
            beside: None,
            homes: &["CUDA_HOME", "CUDA_PATH"],
            usual: &["/usr/local/cuda", "/usr/local/cuda-13", "/usr/local/cuda-12", "/opt/cuda"]
                .map(Path::new),
        };
        // SAFETY: a library of these names is NVRTC.
        unsafe { search.find(|library| Self::new(library, driver_major, capability)) }
    }

    /// Takes a loaded library, if it can serve that driver and capability.
    ///
    /// # Safety
    /// The library is NVRTC.
    pub unsafe fn new(library: SharedLibrary, driver_major: i32, capability: i32) -> Result<Self> {
        // SAFETY: the library is NVRTC, whose functions start with this prefix.
        let (compiler, known) =
            unsafe { (RuntimeCompiler::new(library.clone(), "nvrtc")?, architectures(&library)?) };
        let (major, minor) = compiler.version();
        let unsuited = |reason: String| {
            Error::new(ErrorKind::Unavailable, format_args!("NVRTC {major}.{minor} {reason}"))
        };
        if major > driver_major {
            return Err(unsuited(format!("is too new for a driver of CUDA {driver_major}")));
        }
        let nearest = known.into_iter().filter(|&known| known <= capability).max();
        let nearest = nearest.ok_or_else(|| unsuited(format!("no longer compiles for sm_{capability}")))?;

        // NVRTC asks the loader for this by name, which fails outside the loader's path unless it is loaded.
        let builtins =
            library.file_of("nvrtcVersion").with_file_name(format!("libnvrtc-builtins.so.{major}.{minor}"));
        // SAFETY: it is part of NVRTC. If it is missing and needed, compiling says so.
        let _ = unsafe { SharedLibrary::load(&builtins) };

        let needs_ptx = nearest != capability;
        let architecture =
            format!("--gpu-architecture={}_{nearest}", if needs_ptx { "compute" } else { "sm" });
        Ok(Self {
            compiler,
            options: [architecture].into_iter().chain(SAME_BITS.map(String::from)).collect(),
            needs_ptx,
        })
    }

    /// An image for `cuModuleLoadData`.
    pub fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let compilation = self.compiler.compile(source, &self.options)?;
        if self.needs_ptx { compilation.ptx() } else { compilation.cubin() }
    }
}

/// # Safety
/// The library is NVRTC.
unsafe fn architectures(library: &SharedLibrary) -> Result<Vec<c_int>> {
    let fill = |name: &str, numbers: &mut [c_int]| {
        // SAFETY: both functions write ints: the first one, and the second as many as the first says.
        match unsafe {
            library.function::<unsafe extern "C" fn(*mut c_int) -> c_int>(name)?(numbers.as_mut_ptr())
        } {
            0 => Ok(()),
            status => {
                Err(Error::new(ErrorKind::Unavailable, format_args!("{name} failed with error {status}")))
            }
        }
    };
    let mut count = [0];
    fill("nvrtcGetNumSupportedArchs", &mut count)?;
    let mut known = vec![0; count[0].max(0) as usize];
    fill("nvrtcGetSupportedArchs", &mut known)?;
    Ok(known)
}
