//! Finds a vendor's shared library where users have it.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use devmath_codegen::setting::as_path;
use devmath_hal::{Error, ErrorKind, Result};

use crate::loaded_copies;

/// A shared library that stays loaded, since vendors' libraries do not all survive being unloaded.
#[derive(Clone, Debug)]
pub struct SharedLibrary {
    library: Arc<ManuallyDrop<libloading::Library>>,
    name: PathBuf,
}

impl SharedLibrary {
    /// Loads a library by its path, or by its name from the loader's path.
    ///
    /// # Safety
    /// Loading it runs its initialisers.
    pub unsafe fn load(name: &Path) -> Result<Self> {
        // SAFETY: `load` is called only for libraries whose initialisers may run.
        let library = unsafe { libloading::Library::new(name.as_os_str()) }.map_err(|error| {
            let reason = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            Error::new(ErrorKind::Unavailable, reason)
        })?;
        Ok(Self { library: Arc::new(ManuallyDrop::new(library)), name: name.to_owned() })
    }

    /// Finds a function.
    ///
    /// # Safety
    /// `F` is a function pointer with the symbol's signature.
    pub unsafe fn function<F: Copy>(&self, symbol: &str) -> Result<F> {
        // SAFETY: `F` is the symbol's signature, and the library is never unloaded.
        unsafe { self.library.get::<F>(symbol) }.map(|function| *function).map_err(|_| {
            Error::new(
                ErrorKind::Unavailable,
                format_args!("{} has no function {symbol}", self.name.display()),
            )
        })
    }

    /// The file that a symbol comes from, with links followed.
    pub fn file_of(&self, symbol: &str) -> PathBuf {
        // SAFETY: the address is not called.
        let address = unsafe { self.function::<*const c_void>(symbol) };
        address
            .ok()
            .and_then(file_at)
            .and_then(|file| file.canonicalize().ok())
            .unwrap_or_else(|| self.name.clone())
    }
}

#[cfg(unix)]
fn file_at(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: zeros are a valid `Dl_info`, and on success it names the file with a C string.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        let found = libc::dladdr(address, &mut info) != 0 && !info.dli_fname.is_null();
        found.then(|| std::ffi::CStr::from_ptr(info.dli_fname).to_string_lossy().into_owned().into())
    }
}

#[cfg(not(unix))]
fn file_at(_: *const c_void) -> Option<PathBuf> {
    None
}

/// Where to look for a library.
#[derive(Clone, Debug)]
pub struct Search<'a> {
    /// What it is called, for messages.
    pub what: &'a str,
    /// How to get it, for messages.
    pub remedy: &'a str,
    /// Our variable for its file or folder. When that is set, nothing else is tried.
    pub variable: &'a str,
    /// Its file names, best first.
    pub names: &'a [&'a str],
    /// The folder of a library in use that this one must go with.
    pub beside: Option<&'a Path>,
    /// Variables that name a vendor's installation.
    pub homes: &'a [&'a str],
    /// The usual installations.
    pub usual: &'a [&'a Path],
}

impl Search<'_> {
    /// The first library that loads and that `accept` takes: from our variable, or else one that is loaded
    /// already, or from beside its partner, the vendor's variables, the loader's path, and the usual places.
    ///
    /// # Safety
    /// As for [`SharedLibrary::load`], with any file of those names.
    pub unsafe fn find<T>(&self, mut accept: impl FnMut(SharedLibrary) -> Result<T>) -> Result<T> {
        let Self { what, remedy, variable, .. } = self;
        let setting = path_in(variable);
        let mut reasons: Vec<String> = Vec::new();
        for candidate in self.candidates(setting.as_deref()) {
            // SAFETY: each candidate is a file of the names that were searched for, all of which may be loaded.
            let failure = match unsafe { SharedLibrary::load(&candidate) } {
                Ok(library) => match accept(library) {
                    Ok(found) => {
                        tracing::debug!("{what} is {}", candidate.display());
                        return Ok(found);
                    }
                    Err(error) => error,
                },
                // A file that is not there is no news.
                Err(error) if candidate.is_file() => error,
                Err(_) => continue,
            };
            if !reasons.contains(&failure.to_string()) {
                reasons.push(failure.to_string());
            }
        }
        let names = self.names.join(" or ");
        let problem = match (&reasons[..], setting) {
            ([], Some(path)) => format!("{variable} is {path:?}, but there is no {names} there"),
            ([], None) => format!("{what} ({names}) was not found"),
            _ => format!("{what} cannot be used: {}", reasons.join("; ")),
        };
        Err(Error::new(
            ErrorKind::Unavailable,
            format_args!("{problem}; {remedy}; if it is elsewhere, set {variable} to its file or folder"),
        ))
    }

    fn candidates(&self, setting: Option<&Path>) -> Vec<PathBuf> {
        let within = |home: &Path, name: &str| {
            let debian = format!("lib/{}-linux-gnu", std::env::consts::ARCH);
            // The last two are where NVIDIA's Python packages put NVRTC.
            ["", "lib64", "lib", &debian, "nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"]
                .map(|folder| home.join(folder).join(name))
        };
        let in_home = |home: &Path| self.names.iter().flat_map(|name| within(home, name)).collect::<Vec<_>>();
        match setting {
            Some(folder) if folder.is_dir() => in_home(folder),
            Some(file) => vec![file.to_owned()],
            None => {
                // What the process uses comes first, and then what the user has named. After that a newer
                // version wins, wherever it lies.
                let mut files = loaded_copies(self.names);
                let named = self.homes.iter().filter_map(|home| path_in(home));
                let homes = self.beside.map(PathBuf::from).into_iter().chain(named);
                files.extend(homes.flat_map(|home| in_home(&home)));
                let usual: Vec<PathBuf> =
                    self.usual.iter().map(PathBuf::from).chain(path_in("CONDA_PREFIX")).collect();
                for name in self.names {
                    files.push(name.into());
                    files.extend(usual.iter().flat_map(|home| within(home, name)));
                }
                files
            }
        }
    }
}

fn path_in(variable: &str) -> Option<PathBuf> {
    Some(as_path(&std::env::var_os(variable)?, std::env::home_dir())).filter(|path| path != Path::new(""))
}
