//! When `host` calls the C compiler, and what that does to the process around it.
//!
//! Each test runs again in a child, whose compiler is a shell script that notes its calls.
#![cfg(target_os = "linux")]

use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use devmath::{Argument, Context, ErrorKind, Grid, Kernel, Output, Scalar, Script, Variable, sum};
use tempfile::TempDir;

const FOLDER: &str = "DEVMATH_TEST_FOLDER";

const WORKS: &str = r#"exec cc "$@""#;
/// It has a child of its own, as a compiler's driver has.
const HANGS: &str = r#"sleep 600 & echo $! >"$DEVMATH_TEST_FOLDER/pid.new"; mv "$DEVMATH_TEST_FOLDER/pid.new" "$DEVMATH_TEST_FOLDER/pid"; wait"#;

/// The calling test's folder, if this is the child.
fn own_folder() -> Option<PathBuf> {
    std::env::var_os(FOLDER).map(PathBuf::from)
}

/// Starts the calling test in a child. Rust links with `cc`, so a machine that built this has one.
fn start(jit: &str, compiler: &str) -> (Child, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let [script, tmp] = ["cc.sh", "tmp"].map(|name| folder.path().join(name));
    std::fs::write(&script, format!("echo >>\"${FOLDER}/calls\"; {compiler}")).unwrap();
    std::fs::write(folder.path().join("calls"), "").unwrap();
    std::os::unix::fs::DirBuilderExt::mode(&mut std::fs::DirBuilder::new(), 0o700).create(&tmp).unwrap();
    let mut child = Command::new(std::env::current_exe().unwrap());
    child
        .args(["--exact", std::thread::current().name().unwrap()])
        .current_dir(&folder)
        .env(FOLDER, folder.path());
    child
        .env("DEVMATH_CC", "sh cc.sh")
        .env("DEVMATH_JIT", jit)
        .env("DEVMATH_CACHE", "off")
        .env("TMPDIR", tmp);
    (child.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(), folder)
}

/// Does the work in a child, which must print nothing of its own and leave no file and no child.
fn with_compiler(jit: &str, compiler: &str, work: impl FnOnce(&Path)) {
    if let Some(folder) = own_folder() {
        work(&folder);
        // SAFETY: it writes no status.
        return assert_eq!(unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG) }, -1);
    }
    let (child, folder) = start(jit, compiler);
    let output = child.wait_with_output().unwrap();
    let (out, log) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && out.contains(" 1 passed") && log.is_empty(), "{out}\n{log}");
    assert!(is_tidy(folder.path()));
}

fn is_tidy(folder: &Path) -> bool {
    folder.join("tmp").read_dir().unwrap().count() == 0
}

fn calls(folder: &Path) -> usize {
    std::fs::read(folder.join("calls")).unwrap().len()
}

/// The number of compiled programs in this process.
fn loaded(folder: &Path) -> usize {
    let (maps, folder) = (std::fs::read_to_string("/proc/self/maps").unwrap(), folder.to_str().unwrap());
    maps.lines().filter(|line| line.contains(folder) && line.contains("r-xp")).count()
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < Duration::from_secs(120));
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn compilers_child_lives(folder: &Path) -> bool {
    let pid = std::fs::read_to_string(folder.join("pid")).unwrap();
    std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).is_ok_and(|stat| !stat.contains(") Z "))
}

/// A script that sums `terms` times each of `len` ones.
struct Work(Context, Script, Variable, Scalar);

impl Work {
    fn new(ctx: &Context, terms: usize, len: usize) -> Self {
        let script = Script::new("f64 *x", &format!("sum(x{})", "+x".repeat(terms - 1))).unwrap();
        Self(ctx.clone(), script, ctx.upload(&vec![1.0; len]).unwrap().into(), ((terms * len) as f64).into())
    }

    fn run(&self) {
        assert_eq!(self.0.run_script(&self.1, &[Argument::Array(&self.2)]).unwrap(), [self.3]);
    }

    fn prepare(&self) {
        self.0.prepare_script(&self.1, &[Argument::Array(&self.2)]).unwrap();
    }
}

fn host() -> Context {
    Context::new("host").unwrap()
}

#[test]
fn a_script_is_interpreted_at_first_and_compiled_once_it_has_run_long_enough() {
    with_compiler("auto", WORKS, |folder| {
        let work = Work::new(&host(), 20, 1 << 20);
        work.run();
        assert_eq!((calls(folder), loaded(folder)), (0, 0));
        eventually(|| {
            work.run();
            loaded(folder) == 1
        });
        work.run();
        assert_eq!(calls(folder), 2, "the probe and the script");
        drop(work);
        assert_eq!(loaded(folder), 0);
    });
}

#[test]
fn preparing_compiles_a_script_at_once_but_never_a_rust_formula() {
    with_compiler("auto", WORKS, |folder| {
        let ctx = host();
        let (x, mask) = (ctx.upload(&[1.0, 2.0]).unwrap(), ctx.mask(&[0, 0], 1).unwrap());
        ctx.prepare(sum(&x)).unwrap();
        // A run of several passes prepares them for a GPU's sake.
        let passes = Script::new("f64 *y, f64 *x, mask m", "y[m] = y[m] + x; sum(x)").unwrap();
        let [y, x] = [ctx.zeros(1).unwrap(), x].map(Variable::from);
        ctx.run_script(&passes, &[Argument::Array(&y), Argument::Array(&x), Argument::Mask(&mask)]).unwrap();
        assert_eq!(calls(folder), 0);

        for _ in 0..2 {
            Work::new(&ctx, 2, 3).prepare();
            assert_eq!((calls(folder), loaded(folder)), (2, 1));
        }
    });
}

#[test]
fn off_calls_no_compiler_even_to_prepare() {
    with_compiler("off", WORKS, |folder| {
        let work = Work::new(&host(), 2, 3);
        work.prepare();
        work.run();
        assert_eq!(calls(folder), 0);
    });
}

#[test]
fn code_is_unloaded_once_enough_other_scripts_have_run() {
    with_compiler("auto", WORKS, |folder| {
        let ctx = host();
        Work::new(&ctx, 1, 3).prepare();
        assert_eq!(loaded(folder), 1);
        (2..600).for_each(|terms| Work::new(&ctx, terms, 3).run());
        assert_eq!(loaded(folder), 0);
    });
}

#[test]
fn an_application_that_ignores_its_children_still_gets_its_scripts_compiled() {
    with_compiler("always", WORKS, |folder| {
        // SAFETY: it installs no handler.
        unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
        let work = Work::new(&host(), 2, 3);
        work.run();
        assert_eq!(loaded(folder), 1);
    });
}

#[test]
fn a_hanging_compiler_holds_up_no_other_context_is_stopped_and_is_not_tried_again() {
    let after_the_probe = format!(r#"test "$(wc -l <"${FOLDER}/calls")" = 1 && {WORKS}; {HANGS}"#);
    with_compiler("auto", &after_the_probe, |folder| {
        let ctx = host();
        std::thread::scope(|scope| {
            scope.spawn(|| Work::new(&ctx, 2, 3).prepare());
            eventually(|| folder.join("pid").exists());
            Work::new(&host(), 2, 3).run();
            assert!(compilers_child_lives(folder), "the other context waited for the compiler");
        });
        eventually(|| !compilers_child_lives(folder));
        let work = Work::new(&ctx, 3, 3);
        work.prepare();
        work.run();
        assert_eq!((calls(folder), loaded(folder)), (2, 0));
    });
}

#[test]
fn a_process_that_is_killed_while_it_compiles_leaves_nothing_behind() {
    if own_folder().is_some() {
        return Work::new(&host(), 2, 3).run();
    }
    let (mut child, folder) = start("always", HANGS);
    let folder = folder.path();
    eventually(|| folder.join("pid").exists());
    assert!(compilers_child_lives(folder) && !is_tidy(folder));
    child.kill().and_then(|()| child.wait()).unwrap();
    eventually(|| !compilers_child_lives(folder) && is_tidy(folder));
}

fn launch(kernel: &Kernel<(Output<f64>,)>) -> devmath::Result<Vec<f64>> {
    let ctx = host();
    let x = ctx.zeros(1)?;
    // SAFETY: the one point writes the one element.
    unsafe { ctx.launch(kernel, Grid::new(&[1])?, (&x,))? };
    ctx.download(&x)
}

const KERNEL: &str = "KERNEL void one(f64 *x) { x[0] = exp_f64(x[0]); }";

#[test]
fn without_a_compiler_a_kernel_needs_a_closure_and_the_error_names_both_remedies() {
    with_compiler("off", WORKS, |folder| {
        let error = launch(&Kernel::from_source(KERNEL).unwrap()).unwrap_err();
        let names_remedies =
            ["gcc", "DEVMATH_JIT", "closure"].iter().all(|word| error.to_string().contains(word));
        assert!(error.kind() == ErrorKind::Unsupported && names_remedies, "{error}");
        assert_eq!(
            launch(&Kernel::new(KERNEL, |_, (x,): (Output<f64>,)| x.set(0, 1.0)).unwrap()).unwrap(),
            [1.0]
        );
        assert_eq!(calls(folder), 0);
    });
}

/// With AVX2, only the math functions are compiled with the FMA instruction, so the first probe cannot see this.
#[test]
#[cfg(target_arch = "x86_64")]
fn a_compiler_that_contracts_is_given_no_math_function() {
    with_compiler("auto", &format!("{WORKS} -ffp-contract=fast"), |_| {
        // SAFETY: this process runs one test, and has opened no device.
        unsafe { std::env::set_var("DEVMATH_SIMD", "avx2") };
        assert_eq!(
            launch(&Kernel::from_source("KERNEL void two(f64 *x) { x[0] = 2; }").unwrap()).unwrap(),
            [2.0]
        );
        let outcome = launch(&Kernel::from_source(KERNEL).unwrap());
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            assert!(outcome.unwrap_err().to_string().contains("fuses multiplication and addition"));
        } else {
            assert_eq!(outcome.unwrap(), [1.0]);
        }
    });
}
