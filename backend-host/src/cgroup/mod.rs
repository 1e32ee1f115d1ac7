//! The memory limits of the process's control groups, by which containers and batch systems cap a job.
//!
//! The kernel grants an allocation past such a limit, and kills the process when it is filled.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use devmath_hal::{Error, ErrorKind, Result};

/// A group's use is read again after this many bytes. Reading it is far quicker than filling them.
const BYTES_BETWEEN_READINGS: usize = 4 << 20;

/// Version 1 writes "no limit" as a number near 2^63.
const UNLIMITED: usize = 1 << 62;

static OWN: LazyLock<Limits> = LazyLock::new(|| Limits::read(Path::new("/")));

/// Refuses `bytes` more of the host's memory if filling them would pass a control group's limit.
pub fn check_room(bytes: usize) -> Result<()> {
    OWN.check_room(bytes)
}

/// The least of the limits, without swap.
pub fn memory_limit() -> Option<usize> {
    OWN.memory()
}

struct Limits {
    /// The process's own group and those above it, where they have a limit.
    groups: Vec<Group>,
    bytes_since_reading: AtomicUsize,
}

impl Limits {
    /// `root` stands for `/`. What cannot be read sets no limit.
    fn read(root: &Path) -> Self {
        let [memberships, mounts, machine] =
            ["proc/self/cgroup", "proc/self/mountinfo", "proc/meminfo"].map(|file| text(&root.join(file)));
        let swap = field(&machine, "SwapTotal:").unwrap_or(0).saturating_mul(1024);
        let mut groups = Vec::new();
        for (version, top, own) in mounts.lines().filter_map(|mount| locate(root, mount, &memberships)) {
            let folders = own.ancestors().take_while(|folder| folder.starts_with(&top));
            groups.extend(folders.filter_map(|folder| Group::read(version, folder, swap)));
        }
        Self { groups, bytes_since_reading: AtomicUsize::new(0) }
    }

    fn memory(&self) -> Option<usize> {
        self.groups.iter().map(|group| group.memory).min()
    }

    fn check_room(&self, bytes: usize) -> Result<()> {
        let is_due = || {
            bytes >= BYTES_BETWEEN_READINGS
                || self.bytes_since_reading.fetch_add(bytes, Relaxed) + bytes >= BYTES_BETWEEN_READINGS
        };
        if !self.groups.is_empty() && is_due() {
            self.groups.iter().try_for_each(|group| group.check_room(bytes))?;
            self.bytes_since_reading.store(0, Relaxed);
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Version {
    One,
    Two,
}

/// For a line of `mountinfo` that shows memory groups: where they are mounted, and the process's own folder.
fn locate(root: &Path, mount: &str, memberships: &str) -> Option<(Version, PathBuf, PathBuf)> {
    let (place, kind) = mount.split_once(" - ")?;
    let has_memory = |controllers: &str| controllers.split(',').any(|name| name == "memory");
    let version = match kind.split(' ').collect::<Vec<_>>()[..] {
        ["cgroup2", ..] => Version::Two,
        ["cgroup", _, options] if has_memory(options) => Version::One,
        _ => return None,
    };
    let own = memberships.lines().find_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        match version {
            Version::One => has_memory(controllers).then_some(group),
            Version::Two => controllers.is_empty().then_some(group),
        }
    })?;
    // A container may be shown only its own part of the tree.
    let mut paths = place.split(' ').skip(3);
    let (shown, top) = (paths.next()?, root.join(paths.next()?.trim_start_matches('/')));
    let below = Path::new(own).strip_prefix(shown).ok().filter(|below| !below.starts_with(".."))?;
    Some((version, top.clone(), top.join(below)))
}

struct Group {
    version: Version,
    folder: PathBuf,
    memory: usize,
    swap: usize,
}

impl Group {
    fn read(version: Version, folder: &Path, machine_swap: usize) -> Option<Self> {
        let limit = |file| text(&folder.join(file)).trim().parse().ok().filter(|&bytes| bytes < UNLIMITED);
        let (memory, swap) = match version {
            Version::One => {
                let memory: usize = limit("memory.limit_in_bytes")?;
                (memory, limit("memory.memsw.limit_in_bytes").map(|both| both.saturating_sub(memory)))
            }
            Version::Two => (limit("memory.max")?, limit("memory.swap.max")),
        };
        let swap = swap.unwrap_or(usize::MAX).min(machine_swap);
        Some(Self { version, folder: folder.to_owned(), memory, swap })
    }

    fn check_room(&self, bytes: usize) -> Result<()> {
        // Cached files count towards the limit too, but the kernel gives them up.
        let kept = match self.version {
            Version::One => ["total_active_anon", "total_inactive_anon", "total_unevictable"],
            Version::Two => ["active_anon", "inactive_anon", "unevictable"],
        };
        let statistics = text(&self.folder.join("memory.stat"));
        let used: usize = kept.iter().filter_map(|name| field(&statistics, name)).sum();
        let allowed = self.memory.saturating_add(self.swap);
        if used.saturating_add(bytes) <= allowed {
            return Ok(());
        }
        let message = format!(
            "the cgroup {} allows {allowed} bytes, and {used} are in use; give the job more memory",
            self.folder.display()
        );
        Err(Error::new(ErrorKind::OutOfMemory, message))
    }
}

fn text(file: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(file).unwrap_or_default()).into_owned()
}

/// The number after a line's first word.
fn field(text: &str, name: &str) -> Option<usize> {
    text.lines().find_map(|line| line.strip_prefix(name)?.split_whitespace().next()?.parse().ok())
}

#[cfg(test)]
mod tests;
