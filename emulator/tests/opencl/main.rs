//! What the `opencl` backend does when its runtime fails. The runtime is the machine's, behind a shim.

#![cfg(target_os = "linux")]

mod shim;
#[path = "../emulator/workload.rs"]
mod workload;

use std::collections::BTreeSet;
use std::fmt::Debug;

use devmath::{Context, ErrorKind, Result, sum};
use devmath_conformance::skip;

use crate::shim::Shim;

const OUT_OF_RESOURCES: i32 = -5;
const OUT_OF_HOST_MEMORY: i32 = -6;

/// Parts of the names of the calls that a destructor makes, which has nobody to report to.
const CLEANING_UP: [&str; 4] = ["Release", "Unmap", "Finish", "WaitForEvents"];

/// The sweeps must have had an error from each of these.
const REACHED: &str = "clBuildProgram clCreateBuffer clCreateCommandQueue clCreateContext clCreateKernel \
    clCreateProgramWithSource clEnqueueBarrierWithWaitList clEnqueueCopyBuffer clEnqueueMapBuffer \
    clEnqueueMarkerWithWaitList clEnqueueNDRangeKernel clEnqueueReadBuffer clEnqueueWriteBuffer clFinish clFlush \
    clGetDeviceInfo clGetEventProfilingInfo clGetPlatformInfo clSetKernelArg clWaitForEvents";

/// One test, since the loader is chosen once for a process and the shim counts all its calls.
#[test]
fn any_call_may_fail() {
    // SAFETY: this is the only test of its process.
    let shim = match unsafe { Shim::install() } {
        Ok(shim) => shim,
        Err(reason) => return skip("opencl", format_args!("the shim cannot be built: {reason:#}")),
    };
    let ctx = match Context::new("opencl") {
        Ok(ctx) if ctx.info().has_f64 => ctx,
        Ok(_) => return skip("opencl", "the device has no f64"),
        Err(reason) => return skip("opencl", reason),
    };
    assert_eq!(workload::run(&ctx).unwrap(), workload::expected());

    // Compiling takes far longer than all else, so only this sweep has a new context for each call.
    let mut reported = sweep(&shim, OUT_OF_RESOURCES, false, || Context::new("opencl").map(drop));
    for (status, is_lasting) in
        [(OUT_OF_RESOURCES, false), (OUT_OF_HOST_MEMORY, false), (OUT_OF_RESOURCES, true)]
    {
        reported.extend(sweep(&shim, status, is_lasting, || {
            let outcome = workload::run(&ctx);
            ctx.trim_pool();
            outcome
        }));
    }
    // The pool holds something, so running out is retried. That must not add twice.
    sweep(&shim, OUT_OF_HOST_MEMORY, false, || {
        let outcome = ctx.upload(&[1.0; 9000]).and_then(|x| {
            ctx.upload(&[0.0])?;
            ctx.run((x.set(&x + 1.0), sum(&x)))
        });
        ctx.trim_pool();
        outcome
    });
    assert_eq!(Vec::from_iter(reported), Vec::from_iter(REACHED.split(' ')));
    drop(ctx);
    assert_eq!(shim.live(), 0);
}

/// Fails each call that `work` makes in turn, and gives the functions whose lone failure was reported.
fn sweep<T: Debug + PartialEq>(
    shim: &Shim,
    status: i32,
    is_lasting: bool,
    work: impl Fn() -> Result<T>,
) -> BTreeSet<String> {
    shim.fail_call(0, 0, false);
    let (expected, live, mut reported) = (work().unwrap(), shim.live(), BTreeSet::new());
    for n in 1.. {
        shim.fail_call(n, status, is_lasting);
        let outcome = work();
        let Some(call) = shim.failed_call() else {
            assert_eq!(outcome.unwrap(), expected, "after every failure");
            break;
        };
        let situation = format!("call {n}, {call} with {status}");
        assert_eq!(shim.live(), live, "{situation}");
        assert!(is_lasting || !shim.is_wait_owed(), "{situation} was not repeated");
        match outcome {
            Ok(results) => {
                let is_retried = status == OUT_OF_HOST_MEMORY;
                let is_clean_up = CLEANING_UP.iter().any(|part| call.contains(part));
                assert!(is_retried || is_clean_up, "{situation} was ignored");
                assert!(results == expected, "{situation} changed the results");
            }
            Err(error) => {
                // Once work has been queued, running out is a failure of the device.
                let is_of_kind = error.kind() == ErrorKind::Device
                    || (error.kind(), status) == (ErrorKind::OutOfMemory, OUT_OF_HOST_MEMORY);
                let is_named = is_lasting || error.to_string().contains(&call);
                assert!(is_of_kind && is_named, "{situation}: {:?}: {error}", error.kind());
                reported.extend((!is_lasting).then_some(call));
            }
        }
    }
    shim.fail_call(0, 0, false);
    reported
}
