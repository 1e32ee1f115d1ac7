//! Finds the hiprtc that belongs to a runtime. Public only for the tests of its output.

use std::ffi::{CStr, c_char, c_int};
use std::path::Path;

use devmath_gpu::{RuntimeCompiler, Search, SharedLibrary};
use devmath_hal::{Error, ErrorKind, Result};

use crate::runtime::{HOMES, USUAL_HOME};

/// What makes hiprtc round as the other backends do.
pub const SAME_BITS: [&str; 3] =
    ["-ffp-contract=off", "-fhip-fp32-correctly-rounded-divide-sqrt", "-fno-gpu-flush-denormals-to-zero"];

/// The options for an architecture such as `gfx90a:xnack-`.
pub fn options(architecture: &str) -> Vec<String> {
    [format!("--offload-arch={architecture}")].into_iter().chain(SAME_BITS.map(String::from)).collect()
}

/// Finds hiprtc of the runtime's major version: another's code objects may not load.
pub(crate) fn find(major: i32, runtime_file: Option<&Path>) -> Result<RuntimeCompiler> {
    let search = Search {
        what: "hiprtc",
        remedy: &format!("install it from ROCm {major}"),
        variable: "DEVMATH_HIPRTC",
        // Early versions have it only inside the runtime.
        names: &[&format!("libhiprtc.so.{major}"), &format!("libamdhip64.so.{major}")],
        beside: runtime_file.and_then(Path::parent),
        homes: &HOMES,
        usual: &[USUAL_HOME.as_ref()],
    };
    // SAFETY: in a library of these names, the functions with this prefix are hiprtc's.
    unsafe { search.find(|library| RuntimeCompiler::new(library, "hiprtc")) }
}

/// Refuses an architecture that hiprtc does not know, since it would crash the process. The list is that of
/// comgr, the library beside hiprtc that does its work.
pub fn check_known(compiler: &RuntimeCompiler, architecture: &str) -> Result<()> {
    let beside = ["libamd_comgr.so.3", "libamd_comgr.so.2"].map(|name| compiler.file().with_file_name(name));
    // SAFETY: a library of these names is comgr.
    let Some(comgr) = beside.iter().find_map(|file| unsafe { SharedLibrary::load(file) }.ok()) else {
        return Ok(());
    };
    let processor = architecture.split(':').next().unwrap_or_default();
    // SAFETY: this is the signature in amd_comgr.h. It gives a static C string, or fails past the last.
    let is_known = unsafe {
        let get = comgr
            .function::<unsafe extern "C" fn(usize, *mut *const c_char) -> c_int>("amd_comgr_get_isa_name")?;
        let name_at = |index| {
            let mut name = std::ptr::null();
            (get(index, &mut name) == 0).then(|| CStr::from_ptr(name).to_string_lossy())
        };
        (0..).map_while(name_at).any(|name| name.ends_with(&format!("--{processor}")))
    };
    if is_known {
        return Ok(());
    }
    let message = format!(
        "{} does not know {processor}; install a newer ROCm, and set ROCM_PATH to it",
        compiler.file().display()
    );
    Err(Error::new(ErrorKind::Unavailable, message))
}
