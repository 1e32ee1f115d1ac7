//! Builds `shim.cpp`, and controls it.

use std::ffi::{CStr, c_char};
use std::process::Command;

use anyhow::{Result, ensure};
use libloading::Library;
use tempfile::TempDir;

#[derive(Clone, Copy)]
#[repr(C)]
struct State {
    calls_left: i64,
    failed: *const c_char,
    live: i64,
    status: i32,
    is_lasting: bool,
    is_wait_owed: bool,
}

pub struct Shim {
    state: *mut State,
    _library: Library,
    _folder: TempDir,
}

impl Shim {
    /// Puts it in front of the loader, for a process that has not used OpenCL yet.
    ///
    /// # Safety
    /// No other thread uses the environment now, or calls OpenCL later.
    pub unsafe fn install() -> Result<Self> {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
        let file = folder.path().join("shim.so");
        let mut compiler = Command::new("g++");
        compiler.args(["-shared", "-fPIC", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/opencl/shim.cpp")]);
        let built =
            compiler.args(["-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-ldl", "-o"]).arg(&file).output()?;
        ensure!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        // SAFETY: the caller promises the environment. The library runs nothing as it loads, and has this symbol.
        unsafe {
            std::env::set_var("OPENCL_DYLIB_PATH", &file);
            std::env::set_var("DEVMATH_CACHE", "off");
            let library = Library::new(&file)?;
            Ok(Self { state: *library.get("devmath_shim")?, _library: library, _folder: folder })
        }
    }

    fn state(&self) -> State {
        // SAFETY: the library is loaded, and only this thread calls it.
        unsafe { *self.state }
    }

    /// Makes the `n`th call from now fail, and if `is_lasting` every later one. With 0 none does.
    pub fn fail_call(&self, n: i64, status: i32, is_lasting: bool) {
        let (failed, live) = (std::ptr::null(), self.live());
        // SAFETY: the library is loaded, and only this thread calls it.
        unsafe {
            *self.state = State { calls_left: n, failed, live, status, is_lasting, is_wait_owed: false }
        };
    }

    pub fn failed_call(&self) -> Option<String> {
        let name = self.state().failed;
        // SAFETY: a name is a literal of the loaded library.
        (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_string_lossy().into_owned())
    }

    /// How many objects have been made and not released.
    pub fn live(&self) -> i64 {
        self.state().live
    }

    /// Whether the last wait failed, so that a copy may still be using host memory.
    pub fn is_wait_owed(&self) -> bool {
        self.state().is_wait_owed
    }
}
