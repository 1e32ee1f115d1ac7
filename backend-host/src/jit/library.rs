//! A compiler's output, loaded into the process.

use std::io::Write;
use std::path::Path;

use devmath_hal::process::Guest;

pub struct Library(libloading::Library);

impl Library {
    /// Loads a shared object by way of a file in `folder`, which is gone again when this returns.
    ///
    /// # Safety
    /// The binary was compiled from a source that has no initialiser.
    pub unsafe fn load(binary: &[u8], folder: &Path) -> Result<Self, String> {
        let written = || {
            devmath_codegen::trust::check_files_stay_ours(folder)?;
            let mut file = tempfile::Builder::new().prefix("devmath-").rand_bytes(12).tempfile_in(folder)?;
            file.write_all(binary).map(|()| file.into_temp_path())
        };
        let path = written().map_err(|error| error.to_string())?;
        // A wrapper may link in start-up code that flushes subnormals or installs handlers.
        let _guest = Guest::enter();
        // SAFETY: the file is ours alone, and its source has no initialiser.
        unsafe { libloading::Library::new(path.as_os_str()) }.map(Self).map_err(|error| {
            let cause = std::error::Error::source(&error).map_or_else(|| error.to_string(), <_>::to_string);
            format!("code cannot be loaded from it, as under `noexec`: {cause}")
        })
    }

    /// # Safety
    /// `F` is the function's type, and it is not called after the library has been dropped.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Option<F> {
        // SAFETY: `F` is the function's type.
        unsafe { self.0.get::<F>(name) }.ok().map(|symbol| *symbol)
    }
}
