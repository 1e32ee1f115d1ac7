//! Asks the OpenMP runtimes that the application has loaded for their places.
//!
//! libgomp binds the first thread before `main`, so only it still knows which CPUs the process was given.

use std::ffi::{CStr, CString, c_int, c_void};
use std::mem::transmute;

/// A runtime binds no thread unless one of these is set.
const BINDING_VARIABLES: [&str; 4] = ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"];

/// How the runtimes' files begin. Python's wheels add a hash to the name.
const RUNTIMES: [&str; 5] = ["libgomp", "libomp.", "libomp-", "libiomp", "libnvomp"];

pub fn cpus_of_places() -> Vec<usize> {
    if BINDING_VARIABLES.iter().all(|name| std::env::var_os(name).is_none()) {
        return Vec::new();
    }
    let mut cpus = Vec::new();
    // A runtime that came with a plug-in or a Python module is not among the global symbols.
    for file in loaded_runtimes() {
        // SAFETY: with RTLD_NOLOAD no code is loaded, and the handle is closed after its last use.
        unsafe {
            let runtime = libc::dlopen(file.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            if !runtime.is_null() {
                cpus.extend(ask(runtime));
                libc::dlclose(runtime);
            }
        }
    }
    // SAFETY: the global symbols are always there to be searched.
    cpus.extend(unsafe { ask(libc::RTLD_DEFAULT) });
    cpus
}

/// # Safety
/// `runtime` is a handle that `dlsym` takes.
unsafe fn ask(runtime: *mut c_void) -> Vec<usize> {
    let names = [c"omp_get_num_places", c"omp_get_place_num_procs", c"omp_get_place_proc_ids"];
    // SAFETY: `runtime` is a handle that `dlsym` takes, and the names are C strings.
    let functions = names.map(|name| unsafe { libc::dlsym(runtime, name.as_ptr()) });
    if functions.iter().any(|function| function.is_null()) {
        return Vec::new();
    }
    let mut cpus = Vec::new();
    // SAFETY: these are the functions' types from OpenMP 4.5 on, and `ids` has room for all of a place's CPUs.
    unsafe {
        let places = transmute::<*mut c_void, unsafe extern "C" fn() -> c_int>(functions[0]);
        let size_of_place = transmute::<*mut c_void, unsafe extern "C" fn(c_int) -> c_int>(functions[1]);
        let ids_of_place = transmute::<*mut c_void, unsafe extern "C" fn(c_int, *mut c_int)>(functions[2]);
        for place in 0..places() {
            let mut ids = vec![-1; size_of_place(place).try_into().unwrap_or(0)];
            ids_of_place(place, ids.as_mut_ptr());
            cpus.extend(ids.into_iter().filter_map(|id| usize::try_from(id).ok()));
        }
    }
    cpus
}

fn loaded_runtimes() -> Vec<CString> {
    unsafe extern "C" fn visit(object: *mut libc::dl_phdr_info, _: usize, found: *mut c_void) -> c_int {
        // SAFETY: the loader gives a live record with a C string, and `found` is the vector below.
        let (path, found) =
            unsafe { (CStr::from_ptr((*object).dlpi_name), &mut *found.cast::<Vec<CString>>()) };
        let name = path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        if RUNTIMES.iter().any(|start| name.starts_with(start.as_bytes())) {
            found.push(path.to_owned());
        }
        0
    }
    let mut found = Vec::<CString>::new();
    // SAFETY: `visit` takes this vector, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut found).cast()) };
    found
}
