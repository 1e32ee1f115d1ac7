//! What `devmath info` says of the host's C compiler, and that scripts give the same bits whatever is wrong with it.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use devmath_conformance::skip;
use tempfile::TempDir;

use crate::{Run, devmath};

const INFO: [&str; 2] = ["info", "--json"];
const CASE: [&str; 8] =
    ["-vv", "conformance", "--backend", "host", "--filter", "script/f64/together", "--max-length", "40"];

/// A machine with a temporary folder and a cache of its own, and no OpenCL to wait for.
struct Machine(TempDir);

impl Machine {
    fn new() -> Option<Self> {
        let has_compiler = Command::new("cc").arg("--version").output().is_ok();
        if !has_compiler {
            skip("cc", "there is no C compiler");
        }
        let machine = Self(tempfile::tempdir().unwrap());
        for folder in ["tmp", "cache"] {
            std::fs::create_dir(machine.path(folder)).unwrap();
            chmod(&machine.path(folder), 0o700);
        }
        has_compiler.then_some(machine)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn set_up(&self, mut command: Command) -> Command {
        command.env("TMPDIR", self.path("tmp")).env("DEVMATH_CACHE", self.path("cache"));
        command.env("OCL_ICD_VENDORS", self.path("none"));
        command
    }

    fn run(&self, arguments: &[&str], settings: &[(&str, &str)]) -> Run {
        let run = Run::of(self.set_up(devmath(arguments)).envs(settings.iter().copied()));
        assert_eq!((run.status, self.count("tmp")), (0, 0), "{run:?}");
        run
    }

    /// A compiler that is a shell script. A shell writes it, so that no child of another test holds it open.
    fn wrapper(&self, name: &str, body: &str) -> String {
        let (path, write) = (self.path(name), r#"printf '#!/bin/sh\n%s\n' "$1" >"$0" && chmod +x "$0""#);
        assert!(Command::new("sh").args(["-c", write]).arg(&path).arg(body).status().unwrap().success());
        path.to_str().unwrap().to_owned()
    }

    fn count(&self, folder: &str) -> usize {
        self.path(folder).read_dir().unwrap().count()
    }
}

fn chmod(path: &Path, mode: u32) {
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

#[track_caller]
fn assert_says(info: &Run, compiles: bool, phrase: &str) {
    let jit = &info.backend("host")["devices"][0]["jit"];
    assert!(jit["compiles"] == compiles && jit["details"].as_str().unwrap().contains(phrase), "{jit}");
    assert_eq!(info.log, "");
}

fn compiled(run: &Run) -> bool {
    run.log.contains("compiling with")
}

#[test]
fn a_second_process_loads_what_the_first_compiled_unless_the_compiler_has_changed() {
    let Some(machine) = Machine::new() else { return };
    let noisy = machine.wrapper("my cc", r#"echo NOISE; echo NOISE >&2; exec cc -ffast-math "$@""#);
    let settings = [("DEVMATH_CC", noisy.as_str()), ("CFLAGS", "--no-such-option")];
    assert_says(&machine.run(&INFO, &settings), true, "my cc once they have run long enough, and cached in");
    let first = machine.run(&CASE, &settings);
    assert!(compiled(&first) && !(first.out + &first.log).contains("NOISE") && machine.count("cache") > 0);
    assert!(!compiled(&machine.run(&CASE, &settings)));

    machine.wrapper("my cc", r#"exec cc "$@""#);
    assert!(compiled(&machine.run(&CASE, &settings)));
}

#[test]
fn without_a_compiler_that_works_scripts_are_interpreted_and_the_cause_is_named() {
    let Some(machine) = Machine::new() else { return };
    let reordering =
        r#"sed -i 's/ v[0-9]* = sub_f64(\(v[0-9]*\), v[0-9]*)/& * 1.5/' "$TMPDIR"/*.c; exec cc "$@""#;
    let garbage = r#"echo text >"$TMPDIR/loops.so""#;
    for (variable, setting, cause) in [
        ("DEVMATH_JIT", " OFF\r".to_owned(), "DEVMATH_JIT is off"),
        ("DEVMATH_CC", "no-such-cc".to_owned(), "there is no C compiler \"no-such-cc\""),
        ("PATH", machine.path("none").display().to_string(), "there is no C compiler \"cc\""),
        ("DEVMATH_CC", machine.wrapper("fails", "echo 'error: no licence' >&2; exit 3"), "error: no licence"),
        ("DEVMATH_CC", machine.wrapper("idles", "true"), "left no output"),
        ("DEVMATH_CC", machine.wrapper("scribbles", garbage), "cannot be loaded"),
        ("DEVMATH_CC", machine.wrapper("hurries", r#"exec cc "$@" -ffast-math"#), "uses fast math"),
        (
            "DEVMATH_CC",
            machine.wrapper("stops", r#"cc "$@" && truncate -s 5000 "$TMPDIR/loops.so""#),
            "unfinished",
        ),
        ("DEVMATH_CC", machine.wrapper("fuses", r#"exec cc "$@" -D__FMA__"#), "may fuse products"),
        ("DEVMATH_CC", machine.wrapper("miscompiles", reordering), "would change results"),
    ] {
        // With AVX-512, the options themselves turn FMA on.
        let settings = [(variable, setting.as_str()), ("DEVMATH_SIMD", "avx2")];
        assert_says(&machine.run(&INFO, &settings), false, cause);
        machine.run(&CASE, &settings);
        assert_eq!(machine.count("cache"), 0, "{setting}");
    }
}

#[test]
fn a_setting_is_read_as_users_type_it_or_is_refused_by_name() {
    let Some(machine) = Machine::new() else { return };
    let settings = [("DEVMATH_JIT", "Always "), ("DEVMATH_CC", " env  cc -g0\r")];
    assert_says(&machine.run(&INFO, &settings), true, "at their first run");
    assert_says(&machine.run(&INFO, &[("TMPDIR", ""), ("DEVMATH_CACHE", "off")]), true, "and not cached");
    let host = machine.run(&INFO, &[("DEVMATH_JIT", "sometimes")]).backend("host");
    assert!(host["reason"].as_str().unwrap().contains("must be auto, always or off"), "{host}");
}

#[test]
fn a_cache_that_others_can_write_is_not_loaded_from() {
    let Some(machine) = Machine::new() else { return };
    assert!(compiled(&machine.run(&CASE, &[])));
    chmod(&machine.path("cache"), 0o777);
    assert!(compiled(&machine.run(&CASE, &[])));
    assert_says(&machine.run(&INFO, &[]), true, "other users can write to it");
    chmod(&machine.path("tmp"), 0o777);
    assert_says(&machine.run(&INFO, &[]), false, "set TMPDIR");
}

#[test]
fn the_default_folder_that_the_first_release_left_open_to_the_group_is_closed_and_used() {
    let Some(machine) = Machine::new() else { return };
    std::fs::create_dir(machine.path("devmath")).unwrap();
    chmod(&machine.path("devmath"), 0o775);
    let settings = [("DEVMATH_CACHE", ""), ("XDG_CACHE_HOME", machine.0.path().to_str().unwrap())];
    assert_says(&machine.run(&INFO, &settings), true, "and cached in");
}

/// Permissions do not stop root, so these are file systems of their own, in a private mount namespace.
#[test]
fn one_folder_that_can_hold_code_is_enough_and_without_one_scripts_are_interpreted() {
    let Some(machine) = Machine::new() else { return };
    let mounted = |[tmp, cache]: [&str; 2], program: &str, arguments: &[&str]| {
        let script = format!(
            r#"mount -t tmpfs -o mode=700,{tmp} none "$TMPDIR" && mount -t tmpfs -o mode=700,{cache} none "$DEVMATH_CACHE" && "$@""#
        );
        let mut command = machine.set_up(Command::new("unshare"));
        command.args(["--map-root-user", "--mount", "sh", "-c", &script, "sh", program]).args(arguments);
        command.env_remove("DEVMATH_JIT").env_remove("DEVMATH_CC").output()
    };
    if !mounted(["ro", "ro"], "true", &[]).is_ok_and(|output| output.status.success()) {
        return skip("unshare", "this user cannot mount a file system in a namespace");
    }
    for (options, compiles, phrase) in [
        (["rw", "ro"], true, "Read-only file system"),
        (["rw", "noexec"], true, "and cached in"),
        (["noexec", "rw"], true, "and cached in"),
        (["noexec", "noexec"], false, "`noexec`"),
        (["ro", "ro"], false, "Read-only file system"),
    ] {
        let run = |arguments| Run::from(mounted(options, env!("CARGO_BIN_EXE_devmath"), arguments).unwrap());
        assert_says(&run(&INFO), compiles, phrase);
        let case = run(&CASE);
        assert!(case.status == 0 && case.log.contains("interpreting a program") != compiles, "{case:?}");
    }
}
