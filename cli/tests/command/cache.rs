//! The kernel cache, through whole processes on OpenCL. The other GPU backends use the same code.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use devmath_conformance::skip;

use crate::{Run, devmath};

const ARGUMENTS: [&str; 8] = [
    "-vv",
    "conformance",
    "--backend",
    "opencl",
    "--filter",
    "reduce/glsc2/f32/aligned",
    "--max-length",
    "20000",
];

fn scratch_if_opencl() -> Option<tempfile::TempDir> {
    let opencl = devmath::backends().into_iter().find(|backend| backend.name() == "opencl").unwrap();
    opencl.devices().inspect_err(|reason| skip("opencl", reason)).ok().map(|_| tempfile::tempdir().unwrap())
}

fn with_cache(folder: &Path) -> Command {
    let mut command = devmath(&ARGUMENTS);
    command.env("DEVMATH_CACHE", folder);
    command
}

/// Checks that the case passed, and gives whether anything had to be compiled.
#[track_caller]
fn compiled(run: Run) -> bool {
    assert_eq!(run.status, 0, "{run:?}");
    run.log.contains("compiling")
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn sixteen_processes_fill_it_at_once_and_damaged_entries_are_replaced() {
    let Some(scratch) = scratch_if_opencl() else { return };
    let folder = scratch.path().join("with space/kernels");
    let start = |_| with_cache(&folder).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let racing: Vec<_> = (0..16).map(start).collect();
    let compilers = racing
        .into_iter()
        .map(|child| compiled(child.wait_with_output().unwrap().into()))
        .filter(|&compiled| compiled);
    assert!(compilers.count() > 0);
    assert_eq!(entries(&folder).len(), 2, "the probe and the case's module, with no leftovers");
    assert!(!compiled(Run::of(&mut with_cache(&folder))));

    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes.truncate(bytes.len() / 2), Vec::clear, |bytes| *bytes.last_mut().unwrap() ^= 1];
    for damage in damages {
        for entry in entries(&folder) {
            let mut bytes = std::fs::read(&entry).unwrap();
            damage(&mut bytes);
            std::fs::write(entry, bytes).unwrap();
        }
        assert!(compiled(Run::of(&mut with_cache(&folder))));
        assert!(!compiled(Run::of(&mut with_cache(&folder))));
    }
}

#[test]
fn it_can_be_turned_off_and_defaults_to_the_users_cache_folder() {
    let Some(scratch) = scratch_if_opencl() else { return };
    let run = |setting| {
        compiled(Run::of(
            with_cache(Path::new(setting)).env("XDG_CACHE_HOME", scratch.path()).current_dir(&scratch),
        ))
    };
    assert!(run("Off") && !scratch.path().join("devmath").exists() && !scratch.path().join("Off").exists());
    assert!(run("") && !run(""));
    assert_eq!(entries(&scratch.path().join("devmath")).len(), 2);
}

#[test]
fn a_folder_that_cannot_be_made_only_costs_time() {
    let Some(scratch) = scratch_if_opencl() else { return };
    std::fs::write(scratch.path().join("file"), "").unwrap();
    assert!(compiled(Run::of(&mut with_cache(&scratch.path().join("file/kernels")))));
}

/// Permissions do not stop root, so these are file systems of their own, in a private mount namespace.
#[test]
fn a_read_only_or_full_folder_only_costs_time() {
    let Some(scratch) = scratch_if_opencl() else { return };
    let mounted = |options: &str, program: &str| {
        let script = format!(
            r#"mount -t tmpfs -o mode=700,{options} none "$DEVMATH_CACHE" && "$@" && ls -A "$DEVMATH_CACHE" >&2"#
        );
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script, "sh", program]).args(ARGUMENTS);
        command.env("DEVMATH_CACHE", scratch.path()).output()
    };
    if !mounted("ro", "true").is_ok_and(|output| output.status.success()) {
        return skip("unshare", "this user cannot mount a file system in a namespace");
    }
    for (options, cause) in [("ro", "Read-only file system"), ("size=4k", "No space left")] {
        let run = Run::from(mounted(options, env!("CARGO_BIN_EXE_devmath")).unwrap());
        assert!(run.log.contains(cause) && !run.log.lines().any(|line| line.starts_with(".tmp")), "{run:?}");
        assert!(compiled(run));
    }
}
