//! The copies of a library that the process has loaded already.
//!
//! A second copy of a runtime starts too, and then the streams and memory of one mean nothing to the other.

use std::path::PathBuf;

/// The loaded files of the library that `names` starts with, in the order of loading. A name is like
/// `libnvrtc.so.12`, and a file of a major version that is not among them is left out.
pub fn loaded_copies(names: &[&str]) -> Vec<PathBuf> {
    let mut files = loaded_files();
    files.retain(|file| file.file_name().is_some_and(|file| is_copy(&file.to_string_lossy(), names)));
    files
}

fn is_copy(file: &str, names: &[&str]) -> bool {
    let (Some((stem, major)), Some((wanted, _))) = (parts(file), names.first().and_then(|name| parts(name)))
    else {
        return false;
    };
    // Python packages drop the version from the libraries that they bring, or add a hash to the name.
    let is_hash = |(_, end): &(&str, &str)| end.bytes().all(|digit| digit.is_ascii_hexdigit());
    let stem = stem.rsplit_once('-').filter(is_hash).map_or(stem, |(stem, _)| stem);
    stem == wanted && (major.is_empty() || names.iter().any(|name| parts(name) == Some((stem, major))))
}

/// What comes before `.so`, and the major version after it.
fn parts(name: &str) -> Option<(&str, &str)> {
    let (stem, version) = name.split_once(".so")?;
    Some((stem, version.split('.').nth(1).unwrap_or_default()))
}

#[cfg(target_os = "linux")]
fn loaded_files() -> Vec<PathBuf> {
    use std::ffi::{CStr, OsStr, c_int, c_void};
    use std::os::unix::ffi::OsStrExt;

    unsafe extern "C" fn note(object: *mut libc::dl_phdr_info, _: usize, files: *mut c_void) -> c_int {
        // SAFETY: the loader describes an object whose name is null or a C string, and `files` is the vector below.
        unsafe {
            if !(*object).dlpi_name.is_null() {
                let name = OsStr::from_bytes(CStr::from_ptr((*object).dlpi_name).to_bytes());
                (*files.cast::<Vec<PathBuf>>()).push(name.into());
            }
        }
        0
    }
    let mut files = Vec::<PathBuf>::new();
    // SAFETY: `note` takes this kind of vector, and only during the call.
    unsafe { libc::dl_iterate_phdr(Some(note), (&raw mut files).cast()) };
    files
}

#[cfg(not(target_os = "linux"))]
fn loaded_files() -> Vec<PathBuf> {
    Vec::new()
}

#[cfg(test)]
mod tests {
    use super::is_copy;

    #[test]
    fn a_copy_is_known_by_its_name_and_major_version() {
        let names = ["libnvrtc.so.13", "libnvrtc.so.12", "libother.so.11"];
        for file in ["libnvrtc.so.13", "libnvrtc.so.12.4.127", "libnvrtc.so", "libnvrtc-672ee683.so.12"] {
            assert!(is_copy(file, &names), "{file}");
        }
        for file in ["libnvrtc.so.11", "libnvrtc.so.120", "libnvrtc-builtins.so.12.4", "libother.so.11", ""] {
            assert!(!is_copy(file, &names), "{file}");
        }
    }
}
