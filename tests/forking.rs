//! A child of `fork`, on the backend that `DEVMATH_BACKEND` selects: its calls work or are refused, and it can exit.
#![cfg(target_os = "linux")]

mod alone;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use devmath::hal::Addressing;
use devmath::{Context, Direction, Grid, Kernel, Output, Result, registry};

use crate::alone::alone;

/// Long enough for `host` to start its threads.
const LEN: usize = 1_000_000;

/// Does the work in a child, which then exits as a program does, through the C library's handlers.
#[track_caller]
fn in_child(work: impl FnOnce()) {
    let mut status = -1;
    // SAFETY: that the child may use devmath is what is tested, and it ends without returning.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            // A child that hangs is ended by the signal.
            libc::alarm(60);
            libc::exit(i32::from(catch_unwind(AssertUnwindSafe(work)).is_err()));
        }
        libc::waitpid(child, &mut status, 0);
    }
    assert_eq!(status, 0);
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>) {
    let message = outcome.err().expect("the call is refused").to_string();
    assert!(message.contains("`fork`") && message.contains("`spawn`"), "{message}");
}

fn assert_works(ctx: &Context) {
    assert_eq!(ctx.glsum(&ctx.upload(&[1.0_f32, 2.0]).unwrap()).unwrap(), 3.0);
}

#[test]
fn an_inherited_context_works_on_the_cpu_and_is_refused_elsewhere() {
    alone(|| {
        let ctx = Context::from_env().unwrap();
        let (x, side) = (ctx.upload(&vec![2.0_f32; LEN]).unwrap(), ctx.on(&ctx.create_stream().unwrap()));
        let mut staged = ctx.pinned(LEN).unwrap();
        (0..20).for_each(|_| side.cadd(&x, 1.0).unwrap());
        side.download_async(&mut staged, &x).unwrap();
        let event = side.record_event().unwrap();
        let mut handles = Some((ctx, x, side, staged, event));
        in_child(|| {
            let (ctx, x, side, mut staged, event) = handles.take().unwrap();
            if ctx.info().addressing == Addressing::Host {
                assert_eq!(side.glsum(&x).unwrap(), 22.0 * LEN as f32);
                return in_child(|| assert_works(&ctx));
            }
            assert_refused(ctx.glsum(&x));
            assert_refused(ctx.download(&x));
            assert_refused(ctx.zeros::<f32>(1));
            assert_refused(side.synchronize());
            assert_refused(event.synchronize());
            assert_refused(staged.wait());
            assert_refused(ctx.with_native(|_| Ok(())));
            assert_refused(Context::from_env());
            assert_works(&Context::new("auto").unwrap());
        });
        // With work queued, it drops everything or nothing.
        in_child(|| handles = None);
        in_child(|| {});
        let (ctx, x, ..) = handles.unwrap();
        assert_eq!(ctx.glsum(&x).unwrap(), 22.0 * LEN as f32);
    });
}

#[test]
fn a_driver_that_was_only_asked_for_its_devices_is_refused_too() {
    alone(|| {
        let mut drivers = devmath::backends();
        drivers
            .retain(|backend| !["host", "reference"].contains(&backend.name()) && backend.devices().is_ok());
        in_child(|| {
            drivers.iter().for_each(|backend| assert_refused(Context::new(backend.name())));
            assert_works(&Context::new("auto").unwrap());
        });
    });
}

#[test]
fn a_child_that_is_forked_before_any_driver_has_started_opens_its_own() {
    alone(|| {
        assert_works(&Context::new("host").unwrap());
        in_child(|| assert_works(&Context::from_env().unwrap()));
    });
}

#[test]
fn an_idle_context_works_whatever_other_threads_do_with_theirs() {
    alone(|| {
        let (idle, stop) = (Context::new("host").unwrap(), AtomicBool::new(false));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !stop.load(Relaxed) {
                    let ctx = Context::new("host").unwrap();
                    (0..50).for_each(|_| drop(ctx.zeros::<f32>(1).unwrap().with_label("busy")));
                }
            });
            let forks = catch_unwind(AssertUnwindSafe(|| {
                for _ in 0..200 {
                    in_child(|| {
                        [&idle, &Context::new("host").unwrap()].into_iter().for_each(assert_works);
                        assert!(registry::report().contains("host:0"));
                    });
                }
            }));
            stop.store(true, Relaxed);
            forks.unwrap();
        });
    });
}

#[test]
fn a_context_that_was_in_a_call_is_refused_and_a_new_one_works() {
    static MEETING: Barrier = Barrier::new(2);
    alone(|| {
        let ctx = Context::new("host").unwrap();
        let (x, on_same_device) =
            (ctx.zeros::<f32>(1).unwrap(), Context::from_device(ctx.device().clone()).unwrap());
        let pause = |_, _: (Output<f32>,)| (0..2).for_each(|_| _ = MEETING.wait());
        let pause = Kernel::new("KERNEL void pause(f32 *x) {}", pause).unwrap();
        std::thread::scope(|scope| {
            // SAFETY: it touches nothing.
            scope.spawn(|| unsafe { ctx.launch(&pause, Grid::new(&[1]).unwrap(), (&x,)) }.unwrap());
            MEETING.wait();
            let forked = catch_unwind(AssertUnwindSafe(|| {
                in_child(|| {
                    assert_refused(ctx.glsum(&x));
                    assert_refused(on_same_device.zeros::<f32>(1));
                    assert_works(&Context::new("host").unwrap());
                });
            }));
            MEETING.wait();
            forked.unwrap();
        });
    });
}

#[test]
fn a_field_pool_works_whatever_other_threads_do_with_its_fields() {
    alone(|| {
        let pool = Context::new("host").unwrap().field_pool::<f32>([4, 4, 4], [false; 3], 16).unwrap();
        // With blocks to spare, no `take` calls the context, which would be refused if it were in use.
        let (shared, stop) = (pool.take(Direction::X).unwrap(), AtomicBool::new(false));
        drop([(); 2].map(|()| pool.take(Direction::X).unwrap()));
        let use_it = || shared.set_location(pool.take(Direction::Y).unwrap().location());
        std::thread::scope(|scope| {
            scope.spawn(|| {
                while !stop.load(Relaxed) {
                    use_it();
                }
            });
            let forks = catch_unwind(AssertUnwindSafe(|| (0..200).for_each(|_| in_child(use_it))));
            stop.store(true, Relaxed);
            forks.unwrap();
        });
    });
}
