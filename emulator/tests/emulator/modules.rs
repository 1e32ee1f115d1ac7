//! The bound on a device's loaded modules.

use devmath::{Buffer, Context, ErrorKind, Grid, Kernel, Output, Result};

use crate::harness::Test;

tests!(modules_are_bounded_and_outlast_their_queued_kernels, a_module_in_steady_use_stays_loaded);
tests!(cuda: threads_launch_while_others_unload, a_bound_that_is_no_count_is_refused);

const BOUND: &str = "DEVMATH_MAX_MODULES";

/// Queues a kernel that has a module to itself for each `step`.
fn add(ctx: &Context, x: &Buffer<i32>, step: i32) -> Result<()> {
    let source = format!("KERNEL void add(i32 *x) {{ x[POINT_X] = x[POINT_X] + {step}; }}");
    let kernel = Kernel::new(&source, move |p, (x,): (Output<i32>,)| x.set(p.x, x.get(p.x) + step))?;
    // SAFETY: the one point touches the one element.
    unsafe { ctx.launch(&kernel, Grid::new(&[1])?, (x,)) }
}

fn modules_are_bounded_and_outlast_their_queued_kernels(test: &Test) {
    test.run_with(&[(BOUND, "2".as_ref())], |control| {
        let ctx = Context::new(test.backend).unwrap();
        let streams = [ctx.clone(), ctx.on(&ctx.create_stream().unwrap())];
        let totals = [0; 2].map(|zero| ctx.upload(&[zero]).unwrap());
        // The last two have been unloaded by the time that they come again.
        for (turn, step) in [1, 2, 3, 4, 1, 2].into_iter().enumerate() {
            add(&streams[turn % 2], &totals[turn % 2], step).unwrap();
            assert!(control.live().modules <= 2, "{:?}", control.live());
        }
        assert_eq!(totals.map(|total| ctx.download(&total).unwrap()), [[5], [8]]);
    });
}

fn a_module_in_steady_use_stays_loaded(test: &Test) {
    test.run_with(&[(BOUND, "3".as_ref())], |control| {
        let ctx = Context::new(test.backend).unwrap();
        let x = ctx.upload(&[0]).unwrap();
        add(&ctx, &x, 1).unwrap();
        for step in [2, 3, 4, 2] {
            add(&ctx, &x, step).unwrap();
            // A launch takes at most four calls, and a compilation more.
            control.fail_call(5);
            add(&ctx, &x, 1).unwrap();
            assert_eq!(control.failed_call(), None);
            control.fail_call(0);
        }
        assert_eq!((ctx.download(&x).unwrap(), control.live().modules), (vec![16], 3));
    });
}

fn threads_launch_while_others_unload(test: &Test) {
    test.run_with(&[(BOUND, "1".as_ref())], |_| {
        let ctx = Context::new(test.backend).unwrap();
        std::thread::scope(|scope| {
            for step in 1..=3 {
                // Contexts on one device share its modules, and no lock.
                let ctx = Context::from_device(ctx.device().clone()).unwrap();
                scope.spawn(move || {
                    let x = ctx.upload(&[0]).unwrap();
                    (0..20).for_each(|_| add(&ctx, &x, step).unwrap());
                    assert_eq!(ctx.download(&x).unwrap(), [20 * step]);
                });
            }
        });
    });
}

fn a_bound_that_is_no_count_is_refused(test: &Test) {
    for setting in ["0", "many"] {
        test.run_with(&[(BOUND, setting.as_ref())], |_| {
            let error = Context::new(test.backend).unwrap_err();
            assert!(
                error.kind() == ErrorKind::InvalidArgument && error.to_string().contains(BOUND),
                "{error}"
            );
        });
    }
}
