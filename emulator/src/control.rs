//! What a program on the emulator can ask of it.

use std::ffi::c_void;
use std::path::Path;

use anyhow::{Context, Result};
use libloading::Library;

use crate::launcher::{CUDA, FOLDER_VARIABLE};

/// What has been made and not given back, on all devices. It includes what a context took with it when
/// it was released, since that would have leaked had the application also held the context.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Live {
    /// Allocations of device memory.
    pub allocations: usize,
    /// Allocations of pinned host memory.
    pub pinned: usize,
    /// Streams.
    pub streams: usize,
    /// Events.
    pub events: usize,
    /// Loaded modules.
    pub modules: usize,
    /// Programs of the run-time compilers.
    pub programs: usize,
    /// References to CUDA's contexts.
    pub contexts: usize,
}

/// Takes one string of a list, as UTF-8, and appends it to the caller's `list`.
pub(crate) type Append = unsafe extern "C" fn(list: *mut c_void, text: *const u8, bytes: usize);

/// The functions that the shared library exports for [`Control`].
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Controls {
    pub live: extern "C" fn() -> Live,
    pub fail_call: extern "C" fn(u64, bool),
    pub failed_calls: unsafe extern "C" fn(*mut c_void, Append),
    pub take_misuses: unsafe extern "C" fn(*mut c_void, Append),
    pub note_calls: extern "C" fn(),
    pub take_calls: unsafe extern "C" fn(*mut c_void, Append),
}

/// The emulator that this process has loaded.
pub struct Control {
    controls: Controls,
    library: Library,
}

impl Control {
    /// Finds the emulator, in a process that [`Emulator::command`](crate::Emulator::command) started.
    pub fn attach() -> Result<Self> {
        let folder = std::env::var_os(FOLDER_VARIABLE).context("this process is not on the emulator")?;
        // SAFETY: the library is this crate, which exports `Controls` under that name.
        unsafe {
            let library = Library::new(Path::new(&folder).join(CUDA))?;
            let controls = **library.get::<*const Controls>(b"DEVMATH_EMULATOR_CONTROLS")?;
            Ok(Self { controls, library })
        }
    }

    /// The library with every vendor's entry points, for calling them directly.
    pub fn library(&self) -> &Library {
        &self.library
    }

    /// What has been made and not given back.
    pub fn live(&self) -> Live {
        (self.controls.live)()
    }

    /// Makes the `n`-th call from now fail, counting from 1 over all four libraries. 0 makes none fail.
    ///
    /// A call that waits or gives something back does so and then reports the failure, as it does when
    /// a real driver reports an earlier error. Any other call does nothing. The calls that name or
    /// read an error are not counted.
    pub fn fail_call(&self, n: u64) {
        (self.controls.fail_call)(n, false);
    }

    /// As [`fail_call`](Self::fail_call), and every call after that one fails too, as after a kernel's fault. The
    /// compilers' calls, and those about the current context or device, are not counted and still work.
    pub fn lose_device_at(&self, n: u64) {
        (self.controls.fail_call)(n, true);
    }

    /// The entry point that the latest [`fail_call`](Self::fail_call) made fail, once it has.
    pub fn failed_call(&self) -> Option<String> {
        collect(self.controls.failed_calls).pop()
    }

    /// The entry points that any thread calls while `work` runs, in order.
    pub fn calls_in(&self, work: impl FnOnce()) -> Vec<String> {
        (self.controls.note_calls)();
        work();
        collect(self.controls.take_calls)
    }

    /// A description of each rule that was broken since this was last called.
    pub fn take_misuses(&self) -> Vec<String> {
        collect(self.controls.take_misuses)
    }
}

fn collect(source: unsafe extern "C" fn(*mut c_void, Append)) -> Vec<String> {
    unsafe extern "C" fn append(list: *mut c_void, text: *const u8, bytes: usize) {
        // SAFETY: `list` is the vector below, and the library passes a whole string.
        let (list, text) =
            unsafe { (&mut *list.cast::<Vec<String>>(), std::slice::from_raw_parts(text, bytes)) };
        list.push(String::from_utf8_lossy(text).into_owned());
    }
    let mut list = Vec::<String>::new();
    // SAFETY: `append` takes this kind of list.
    unsafe { source((&raw mut list).cast(), append) };
    list
}
