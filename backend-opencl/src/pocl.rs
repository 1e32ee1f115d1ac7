//! PoCL needs a cache folder of its own, and does not tell its caller when it cannot write there.

use devmath_hal::{Error, ErrorKind};
use opencl3::platform::Platform;

/// Adds the likely cause to the error of a PoCL that offers no device, or cannot compile its first kernel.
pub fn with_cache_remedy(error: Error, platforms: &[Platform]) -> Error {
    let is_pocl =
        |platform: &Platform| platform.version().is_ok_and(|text| text.to_lowercase().contains("pocl"));
    if !matches!(error.kind(), ErrorKind::Unavailable | ErrorKind::Compile) || !platforms.iter().any(is_pocl)
    {
        return error;
    }
    let set = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| (name, value));
    let place = ["POCL_CACHE_DIR", "XDG_CACHE_HOME", "HOME"].into_iter().find_map(set);
    let place =
        place.map_or_else(String::new, |(name, value)| format!(", which is under {name} ({value:?})"));
    let failure = error.to_string();
    let remedy = "set POCL_CACHE_DIR to a folder that you can write to";
    Error::new(
        error.kind(),
        format_args!(
            "{}; PoCL fails in this way if it cannot write its cache{place}; {remedy}",
            failure.trim_end()
        ),
    )
}
