//! What the backends do when the vendor's library fails.

use std::collections::BTreeSet;

use devmath::{Buffer, Context, ErrorKind, Result, Sums};
use devmath_emulator::Live;

use crate::gpu::{Gpu, ILLEGAL_ADDRESS};
use crate::harness::Test;
use crate::workload;

tests!(any_one_call_may_fail, the_device_may_be_lost_at_any_call, a_device_that_has_faulted_gives_errors);

/// Parts of the names of the calls that a destructor makes, which has nobody to report to.
const CLEANING_UP: [&str; 5] = ["Free", "Destroy", "Unload", "Release", "StreamSynchronize"];

/// Parts of the names of the calls that read or set the thread's device, which are repeated or done without.
const SWITCHING: [&str; 4] = ["Current", "CtxGetState", "hipGetDevice", "hipSetDevice"];

/// The sweep must have had an error from a call of each of these kinds.
const REACHED: [&str; 14] = [
    "Init",
    "CompileProgram",
    "ModuleLoadData",
    "ModuleGetFunction",
    "LaunchKernel",
    "HtoD",
    "DtoH",
    "DtoD",
    "StreamCreate",
    "StreamSynchronize",
    "StreamWaitEvent",
    "EventRecord",
    "EventElapsedTime",
    "MemGetInfo",
];

fn any_one_call_may_fail(test: &Test) {
    test.run(|control| {
        let (expected, mut reported) = (workload::expected(), BTreeSet::new());
        for n in 1.. {
            control.fail_call(n);
            let outcome = Context::new(&format!("{}:1", test.backend)).and_then(|ctx| {
                let still_works =
                    |_: &_| assert_eq!(workload::run(&ctx).unwrap(), expected, "after call {n}");
                workload::run(&ctx).inspect_err(still_works)
            });
            let Some(call) = control.failed_call() else {
                assert_eq!(outcome.unwrap(), expected);
                break;
            };
            let situation = format!("call {n}, {call}");
            assert_eq!((control.live(), control.take_misuses()), (Live::default(), vec![]), "{situation}");
            match outcome {
                Ok(results) => {
                    // An allocation is tried again with the pool emptied, or for less scratch memory.
                    let is_retried = call.to_lowercase().contains("alloc")
                        || SWITCHING.iter().any(|end| call.trim_end_matches("_v2").ends_with(end));
                    assert!(
                        is_retried || CLEANING_UP.iter().any(|part| call.contains(part)),
                        "{situation} was ignored"
                    );
                    assert_eq!(results, expected, "{situation}");
                }
                Err(error) => {
                    assert!(
                        error.to_string().contains(call.trim_end_matches("R0600")),
                        "{situation}: {error}"
                    );
                    let allocates = call.to_lowercase().contains("alloc");
                    assert_eq!(error.kind() == ErrorKind::OutOfMemory, allocates, "{situation}: {error}");
                    reported.insert(call);
                }
            }
        }
        for kind in REACHED {
            assert!(reported.iter().any(|call| call.contains(kind)), "no {kind} in {reported:?}");
        }
    });
}

fn the_device_may_be_lost_at_any_call(test: &Test) {
    test.run(|control| {
        let (expected, mut stopped) = (workload::expected(), 0);
        for n in 1.. {
            control.fail_call(0);
            let ctx = Context::new(test.backend).unwrap();
            let x = ctx.upload(&[1.0, 2.0]).unwrap();
            control.lose_device_at(n);
            let outcome = workload::run(&ctx);
            let Some(call) = control.failed_call() else { break };
            match outcome {
                // Only clean-ups were left.
                Ok(results) => assert_eq!(results, expected, "call {n}, {call}"),
                lost => {
                    assert_lost(lost.map(drop));
                    stopped += 1;
                }
            }
            assert_every_call_says_lost(&ctx, &x);
            drop((ctx, x));
            assert_eq!(
                (control.live(), control.take_misuses()),
                (Live::default(), vec![]),
                "call {n}, {call}"
            );
        }
        assert!(stopped > 50, "{stopped}");
    });
}

#[track_caller]
fn assert_lost(outcome: Result<()>) {
    let error = outcome.unwrap_err();
    assert!(error.kind() == ErrorKind::Device && error.to_string().contains("the device is lost"), "{error}");
}

/// `x` has two elements.
fn assert_every_call_says_lost(ctx: &Context, x: &Buffer<f64>) {
    assert_lost(ctx.zeros::<f64>(2).map(drop));
    assert_lost(ctx.upload(&[1.0, 2.0]).map(drop));
    assert_lost(ctx.upload_into(x, &[1.0, 2.0]));
    assert_lost(ctx.download(x).map(drop));
    assert_lost(ctx.add2s2(x, x, 2.0));
    assert_lost(ctx.glsc2(x, x).map(drop));
    assert_lost(ctx.with_sums(Sums::Exact).glsum(x).map(drop));
    assert_lost(ctx.transposed_copy(&x.view(..1).unwrap(), &x.view(1..).unwrap(), &[1], &[0]));
    assert_lost(ctx.mask(&[1, 0], 2).map(drop));
    assert_lost(ctx.pinned(2).and_then(|mut staged| ctx.download_async(&mut staged, x)));
    assert_lost(ctx.create_stream().map(drop));
    assert_lost(ctx.record_event().map(drop));
    assert_lost(ctx.memory_info().map(drop));
    assert_lost(ctx.synchronize());
}

fn a_device_that_has_faulted_gives_errors(test: &Test) {
    test.run(|control| {
        let context = Context::new(test.backend).unwrap();
        let x = context.upload(&[1.0, 2.0]).unwrap();
        assert_eq!(context.glsum(&x).unwrap(), 3.0);

        let other_library = Gpu::open(control, test.backend);
        let fault = other_library.run(other_library.kernel("increment"), 1, &[0]);
        other_library.refused(fault, ILLEGAL_ADDRESS, "read of 4 bytes");

        assert_every_call_says_lost(&context, &x);
    });
}
