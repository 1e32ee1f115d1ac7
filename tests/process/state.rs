//! Signal handlers and floating-point flags stay as the application left them.

use std::ffi::c_int;
use std::mem::zeroed;
use std::ptr::null;
use std::sync::Barrier;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use devmath::hal::process::Guest;
use devmath::{Argument, Context, Script, Variable};

use crate::child::Child;

const FE_INVALID: c_int = 1;
const ANY_FLAG: c_int = 0x3f;

unsafe extern "C" {
    safe fn feclearexcept(flags: c_int) -> c_int;
    safe fn feraiseexcept(flags: c_int) -> c_int;
    safe fn fetestexcept(flags: c_int) -> c_int;
}

static CHECKPOINTS: AtomicUsize = AtomicUsize::new(0);

extern "C" fn checkpoint(_: c_int) {
    CHECKPOINTS.fetch_add(1, Relaxed);
}

fn applications_handler() -> usize {
    checkpoint as *const () as usize
}

/// A function that does no harm as a handler, in a library that has none yet.
fn librarys_handler() -> usize {
    // SAFETY: it only looks up a name.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"getpid".as_ptr()) }.addr()
}

fn install(signal: c_int, handler: usize) {
    // SAFETY: the handlers here are safe in a signal.
    assert_ne!(unsafe { libc::signal(signal, handler) }, libc::SIG_ERR);
}

fn handler(signal: c_int) -> usize {
    // SAFETY: zeros are a valid `sigaction`, and the call only fills it.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(signal, null(), &mut action);
        action.sa_sigaction
    }
}

fn ask_for_a_checkpoint() {
    // SAFETY: the signal has a handler.
    unsafe { libc::raise(libc::SIGUSR1) };
}

/// Each signal's handler and whether it is blocked, the signal stack, and the floating-point flags.
fn state() -> (Vec<(c_int, usize, c_int)>, usize, c_int) {
    // SAFETY: zeros are valid for both structs, and the calls only fill or read them.
    unsafe {
        let (mut mask, mut stack) = (zeroed(), zeroed());
        libc::pthread_sigmask(libc::SIG_BLOCK, null(), &mut mask);
        libc::sigaltstack(null(), &mut stack);
        let signals =
            (1..=libc::SIGRTMAX()).map(|signal| (signal, handler(signal), libc::sigismember(&mask, signal)));
        (signals.collect(), stack.ss_sp.addr(), fetestexcept(ANY_FLAG))
    }
}

fn probe_open_compile_and_close(spec: &str) {
    install(libc::SIGUSR1, applications_handler());
    feclearexcept(ANY_FLAG);
    feraiseexcept(FE_INVALID);
    let before = state();

    devmath::backends().iter().for_each(|backend| drop(backend.devices()));
    assert_eq!(state(), before, "after probing");
    let ctx = Context::new(spec).unwrap();
    assert_eq!(state(), before, "after opening");
    // It underflows, and then divides by zero.
    let script = Script::new("f32 *x", "x = 1 / (x * x)").unwrap();
    let x = ctx.upload(&[1e-30_f32; 3]).unwrap();
    ctx.run_script(&script, &[Argument::Array(&Variable::from(x.clone()))]).unwrap();
    assert_eq!(ctx.download(&x).unwrap()[0].to_bits(), f32::INFINITY.to_bits());
    assert_eq!(state(), before, "after compiling and running");
    drop((x, ctx));
    assert_eq!(state(), before, "after closing");

    ask_for_a_checkpoint();
    assert_eq!(CHECKPOINTS.load(Relaxed), 1);
}

#[test]
fn the_cpu_backends_leave_them_alone() {
    for (spec, jit) in [("reference", "off"), ("host", "off"), ("host", "always")] {
        let child = Child::new(&format!("{spec} {jit}")).with(&format!("DEVMATH_JIT={jit}"));
        child.run(|| probe_open_compile_and_close(spec));
    }
}

#[test]
fn opencl_runtimes_leave_them_alone() {
    for runtime in ["pocl", "intel", "rusticl"] {
        let Some(child) = Child::new(runtime).with_opencl(runtime) else { continue };
        child.run(|| probe_open_compile_and_close("opencl"));
    }
}

#[test]
fn a_request_that_comes_while_a_driver_has_the_signal_reaches_the_application() {
    Child::new("request").run(|| {
        install(libc::SIGUSR1, applications_handler());
        let guest = Guest::enter();
        install(libc::SIGUSR1, librarys_handler());
        ask_for_a_checkpoint();
        drop(guest);
        assert_eq!(CHECKPOINTS.load(Relaxed), 1);
    });
}

#[test]
fn what_the_application_installs_meanwhile_stays() {
    Child::new("meanwhile").run(|| {
        let guest = Guest::enter();
        install(libc::SIGUSR1, applications_handler());
        install(libc::SIGUSR2, libc::SIG_IGN);
        drop(guest);
        assert_eq!([libc::SIGUSR1, libc::SIGUSR2].map(handler), [applications_handler(), libc::SIG_IGN]);

        // A library that handles one signal is a part of the application.
        install(libc::SIGUSR1, librarys_handler());
        let guest = Guest::enter();
        install(libc::SIGUSR2, librarys_handler());
        drop(guest);
        assert_eq!(handler(libc::SIGUSR2), librarys_handler());
    });
}

#[test]
fn a_thread_that_comes_second_does_not_keep_the_first_ones_driver() {
    Child::new("overlap").run(|| {
        // SAFETY: it only looks up a name.
        let other_library = unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"fegetround".as_ptr()) }.addr();
        install(libc::SIGUSR1, other_library);
        let (first, step) = (Guest::enter(), Barrier::new(2));
        install(libc::SIGUSR1, librarys_handler());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let _second = Guest::enter();
                step.wait();
                step.wait();
            });
            step.wait();
            drop(first);
            step.wait();
        });
        assert_eq!(handler(libc::SIGUSR1), other_library);
    });
}
