//! Environment variables as users type them.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// A path from a setting. Only a shell expands the tilde, and job scripts often set variables without one.
pub fn as_path(setting: &OsStr, home: Option<PathBuf>) -> PathBuf {
    let path = Path::new(setting.to_str().map_or(setting, |text| OsStr::new(text.trim())));
    home.zip(path.strip_prefix("~").ok()).map_or(path.to_owned(), |(home, rest)| home.join(rest))
}

/// Whether a setting says yes or no, if it says either. An empty one says yes.
pub fn as_switch(setting: &OsStr) -> Option<bool> {
    match setting.to_string_lossy().trim().to_lowercase().as_str() {
        "" | "on" | "1" | "yes" | "true" => Some(true),
        "off" | "0" | "no" | "none" | "false" | "disable" | "disabled" => Some(false),
        _ => None,
    }
}
