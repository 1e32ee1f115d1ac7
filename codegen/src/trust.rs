//! Whether another user could have put code where devmath would load it.

use std::fs::{DirBuilder, Metadata};
use std::io;
use std::path::Path;

use tempfile::TempDir;

/// Refuses a file or folder that anyone but this user can write to.
pub fn check_private(metadata: &Metadata) -> io::Result<()> {
    let access = Access::of(metadata);
    if !access.is_ours {
        return Err(io::Error::other("it belongs to another user"));
    }
    if access.others_write {
        return Err(io::Error::other("other users can write to it; run `chmod go-w` on it"));
    }
    Ok(())
}

/// Refuses a folder in which another user could replace a file that this one has made. `/tmp` is not such a one.
pub fn check_files_stay_ours(folder: &Path) -> io::Result<()> {
    let metadata = folder.metadata()?;
    let access = Access::of(&metadata);
    let is_guarded = (access.is_ours || access.is_roots) && (access.is_sticky || !access.others_write);
    if is_guarded { Ok(()) } else { check_private(&metadata) }
}

/// Makes the folder if need be, and refuses one that is not private.
pub fn make_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    check_private(&folder.metadata()?)
}

/// devmath 0.1.0 made its own folder with the umask, which often lets the group write. That would put it out of use.
pub fn close_to_group(folder: &Path) {
    #[cfg(unix)]
    if let Ok(metadata) = folder.metadata() {
        use std::os::unix::fs::PermissionsExt;
        if Access::of(&metadata).is_ours && metadata.permissions().mode() & 0o777 == 0o775 {
            let _ = std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700));
        }
    }
}

/// A new folder that is private whatever the umask, and is removed when it is dropped.
pub fn private_temporary_folder(parent: &Path) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("devmath-").tempdir_in(parent)
}

struct Access {
    is_ours: bool,
    is_roots: bool,
    others_write: bool,
    /// Whether only its owner may remove or rename a file in it.
    is_sticky: bool,
}

impl Access {
    #[cfg(unix)]
    fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        // SAFETY: the call takes nothing and cannot fail.
        let (user, owner, mode) = (unsafe { libc::geteuid() }, metadata.uid(), metadata.mode());
        Self {
            is_ours: owner == user,
            is_roots: owner == 0,
            others_write: mode & 0o022 != 0,
            is_sticky: mode & 0o1000 != 0,
        }
    }

    #[cfg(not(unix))]
    fn of(_: &Metadata) -> Self {
        Self { is_ours: true, is_roots: false, others_write: false, is_sticky: false }
    }
}
