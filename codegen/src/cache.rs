//! Compiled modules on disk.
//!
//! An entry is named by a hash of the compiler's identity and the source. It holds a checksum of that
//! name and the binary, then the binary. It appears by a rename, so processes need no lock, and one
//! that is damaged or misplaced is only a miss. Entries are code, so a folder or a file that another user could
//! have written is not used.

use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use sha2::digest::Output;
use sha2::{Digest, Sha256};

use crate::setting::{as_path, as_switch};
use crate::trust::{check_private, close_to_group, make_private};

pub struct Cache {
    folder: PathBuf,
    compiler: String,
}

impl Cache {
    /// The cache that `DEVMATH_CACHE` asks for, if any.
    pub fn from_env(compiler: String) -> Option<Self> {
        let variable = |name| std::env::var_os(name).unwrap_or_default();
        let folder =
            folder(&variable("DEVMATH_CACHE"), Path::new(&variable("XDG_CACHE_HOME")), std::env::home_dir())?;
        if as_switch(&variable("DEVMATH_CACHE")) == Some(true) {
            close_to_group(&folder);
        }
        Some(Self { folder, compiler })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Finds out whether entries can be written, and if not, why.
    pub fn check_writable(&self) -> io::Result<()> {
        make_private(&self.folder)?;
        tempfile::tempfile_in(&self.folder).map(drop)
    }

    pub fn entry(&self, source: &str) -> Entry<'_> {
        let key = Sha256::new().chain_update(Sha256::digest(&self.compiler)).chain_update(source).finalize();
        Entry { folder: &self.folder, key }
    }
}

fn folder(setting: &OsStr, user_caches: &Path, home: Option<PathBuf>) -> Option<PathBuf> {
    match as_switch(setting) {
        Some(false) => None,
        Some(true) if user_caches.is_absolute() => Some(user_caches.join("devmath")),
        Some(true) => Some(home?.join(".cache/devmath")),
        None => Some(as_path(setting, home)),
    }
}

pub struct Entry<'a> {
    folder: &'a Path,
    key: Output<Sha256>,
}

impl Entry<'_> {
    fn path(&self) -> PathBuf {
        self.folder.join(format!("{:x}.bin", self.key))
    }

    fn checksum(&self, binary: &[u8]) -> Output<Sha256> {
        Sha256::new().chain_update(self.key).chain_update(binary).finalize()
    }

    /// The binary, if it is there and intact.
    pub fn read(&self) -> Option<Vec<u8>> {
        let (mut file, mut contents) = (File::open(self.path()).ok()?, Vec::new());
        // The open file is checked too, since a folder above may let someone swap this one.
        let is_private = |metadata: io::Result<Metadata>| check_private(&metadata?);
        is_private(self.folder.metadata())
            .and_then(|()| is_private(file.metadata()))
            .and_then(|()| file.read_to_end(&mut contents))
            .inspect_err(|error| tracing::info!("ignoring {}: {error}", self.path().display()))
            .ok()?;
        let intact = contents
            .split_at_checked(Sha256::output_size())
            .filter(|(stored, binary)| **stored == *self.checksum(binary));
        tracing::debug!(
            "{} {}",
            if intact.is_some() { "loading" } else { "ignoring the damaged" },
            self.path().display()
        );
        intact.map(|(_, binary)| binary.to_vec())
    }

    /// Stores a binary if it can. Making one is slow on some runtimes, so the folder is tried first.
    pub fn write(&self, binary: impl FnOnce() -> devmath_hal::Result<Vec<u8>>) {
        let store = || {
            make_private(self.folder)?;
            let mut file = tempfile::NamedTempFile::new_in(self.folder)?;
            let binary = binary().map_err(io::Error::other)?;
            file.write_all(&self.checksum(&binary))?;
            file.write_all(&binary)?;
            io::Result::Ok(file.persist(self.path())?)
        };
        if let Err(error) = store() {
            tracing::info!("cannot write to the kernel cache in {}: {error}", self.folder.display());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache(folder: &Path, compiler: &str) -> Cache {
        Cache { folder: folder.join("made/on/demand"), compiler: compiler.into() }
    }

    #[test]
    fn an_entry_serves_only_its_own_source_and_compiler() {
        let folder = tempfile::tempdir().unwrap();
        let (old, new) = (cache(folder.path(), "12.0"), cache(folder.path(), "12.1"));
        old.entry("a").write(|| Ok(vec![1, 2, 3]));
        assert_eq!(old.entry("a").read(), Some(vec![1, 2, 3]));
        assert_eq!((old.entry("b").read(), new.entry("a").read()), (None, None));

        std::fs::copy(old.entry("a").path(), old.entry("b").path()).unwrap();
        assert_eq!(old.entry("b").read(), None);
    }

    #[test]
    fn every_truncation_and_every_altered_byte_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(folder.path(), "");
        let entry = cache.entry("a");
        entry.write(|| Ok(vec![7; 20]));
        let intact = std::fs::read(entry.path()).unwrap();
        for at in 0..intact.len() {
            let mut altered = intact.clone();
            altered[at] ^= 1;
            for damaged in [&intact[..at], &altered] {
                std::fs::write(entry.path(), damaged).unwrap();
                assert_eq!(entry.read(), None, "byte {at}");
            }
        }
    }

    #[cfg(unix)]
    #[test]
    fn what_another_user_can_write_is_neither_read_nor_written() {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::tempdir().unwrap();
        let cache = cache(folder.path(), "");
        let chmod =
            |path: &Path, mode| std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
        cache.entry("a").write(|| Ok(vec![1]));
        for mode in [0o777, 0o1777, 0o770, 0o702] {
            chmod(cache.folder(), mode);
            cache.entry("b").write(|| Ok(vec![2]));
            assert!(cache.entry("a").read().is_none() && !cache.entry("b").path().exists(), "{mode:o}");
            assert!(cache.check_writable().unwrap_err().to_string().contains("other users can write"));
        }
        chmod(cache.folder(), 0o755);
        assert_eq!(cache.entry("a").read(), Some(vec![1]));
        chmod(&cache.entry("a").path(), 0o666);
        assert_eq!(cache.entry("a").read(), None);
    }

    #[test]
    fn the_setting_is_read_as_users_type_it() {
        let read =
            |setting: &str, caches: &str| folder(setting.as_ref(), caches.as_ref(), Some("/home/me".into()));
        for off in ["off", " OFF ", "0", "None", "false"] {
            assert_eq!(read(off, "/c"), None);
        }
        assert_eq!(read("", "/c"), Some("/c/devmath".into()));
        assert_eq!(read("1", ""), Some("/home/me/.cache/devmath".into()));
        assert_eq!(read("~/Kernels\r", ""), Some("/home/me/Kernels".into()));
        assert_eq!(read("./off", ""), Some("./off".into()));
    }
}
