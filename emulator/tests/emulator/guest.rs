//! devmath beside another library that uses the same GPU.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use devmath::{Context, Direction, ErrorKind};
use devmath_emulator::Control;

use crate::gpu::{OUT_OF_MEMORY, call};
use crate::harness::Test;

tests!(
    a_panic_leaves_the_callers_device_current,
    work_that_was_queued_before_a_panic_is_ordered,
    a_new_field_is_ready_for_other_streams,
    synchronize_device_waits_for_other_libraries_and_synchronize_does_not,
    exposed_memory_is_not_reused_under_other_libraries_work,
);
tests!(cuda: the_driver_that_is_loaded_comes_before_the_loaders_path);
tests!(hip: the_runtime_that_is_loaded_comes_before_rocm_path, our_failures_do_not_stay_the_last_error);

fn a_panic_leaves_the_callers_device_current(test: &Test) {
    test.raw(|gpu| {
        let (before, ctx) = (gpu.current(), Context::new(&format!("{}:1", test.backend)).unwrap());
        let panicking = || ctx.with_native::<()>(|_| panic!("in the other library"));
        assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
        assert_eq!(gpu.current(), before);
    });
}

fn work_that_was_queued_before_a_panic_is_ordered(test: &Test) {
    test.raw(|gpu| {
        let ctx = Context::new(test.backend).unwrap();
        let side = ctx.on(&ctx.create_stream().unwrap());
        let (x, seven) = (ctx.upload(&[1]).unwrap(), gpu.pinned(7));
        let panicking = || {
            ctx.with_native::<()>(|native| {
                let address = native.pointer::<i32>(&x)?.addr();
                // After this, only the end of the call can tell `side` that there is more to wait for.
                ctx.synchronize()?;
                gpu.copy_up(address, seven.0, 4, native.stream().addr()).unwrap();
                panic!("in the other library")
            })
        };
        assert!(catch_unwind(AssertUnwindSafe(panicking)).is_err());
        assert_eq!(side.download(&x).unwrap(), [7]);
    });
}

fn a_new_field_is_ready_for_other_streams(test: &Test) {
    test.raw(|gpu| {
        let ctx = Context::new(test.backend).unwrap();
        let pooled = ctx.field_pool::<f32>([2; 3], [false; 3], 16).unwrap().take(Direction::X).unwrap();
        assert_eq!(gpu.download::<f32>(pooled.buffer().address(), 1), [0.0]);
        let alone = ctx.field::<f32>(1, Direction::X).unwrap();
        assert_eq!(gpu.download::<f32>(alone.buffer().address(), 1), [0.0]);
    });
}

fn synchronize_device_waits_for_other_libraries_and_synchronize_does_not(test: &Test) {
    test.raw(|gpu| {
        let (ctx, seen) = (Context::new(test.backend).unwrap(), gpu.pinned(0));
        gpu.copy_down(seen.0, gpu.upload(&[7]), 4, gpu.stream()).unwrap();
        ctx.synchronize().unwrap();
        assert_eq!(seen.get(), 0);
        ctx.synchronize_device().unwrap();
        assert_eq!(seen.get(), 7);
    });
}

fn exposed_memory_is_not_reused_under_other_libraries_work(test: &Test) {
    test.raw(|gpu| {
        let (ctx, theirs, seen) = (Context::new(test.backend).unwrap(), gpu.stream(), gpu.pinned(0));
        // Other memory goes to the pool without a wait, so their copy finds the next buffer's value.
        for (is_exposed, expected) in [(true, 7), (false, 8)] {
            let first = ctx.upload(&[7]).unwrap();
            let address = first.address();
            if is_exposed {
                first.view(..).unwrap().expose();
            }
            gpu.copy_down(seen.0, address, 4, theirs).unwrap();
            drop(first);
            let second = ctx.upload(&[8]).unwrap();
            gpu.synchronize(theirs).unwrap();
            assert_eq!((second.address(), seen.get()), (address, expected));
        }
    });
}

fn emulators_folder() -> PathBuf {
    std::env::var_os("DEVMATH_EMULATOR_FOLDER").unwrap().into()
}

/// Whether a context works, and does so on the emulator that `control` has attached to.
fn works_on_the_attached_emulator(backend: &str, control: &Control) -> bool {
    let ctx = Context::new(backend).unwrap();
    assert_eq!(ctx.download(&ctx.upload(&[1, 2]).unwrap()).unwrap(), [1, 2]);
    control.live().streams == 1
}

/// A copy of the file is a second installation, with devices of its own.
fn install_another(file: &Path) {
    std::fs::copy(emulators_folder().join("libcuda.so.1"), file).unwrap();
}

fn the_driver_that_is_loaded_comes_before_the_loaders_path(test: &Test) {
    let elsewhere = tempfile::tempdir().unwrap();
    test.run_with(&[("LD_LIBRARY_PATH", elsewhere.path().as_os_str())], |control| {
        let elsewhere = PathBuf::from(std::env::var_os("LD_LIBRARY_PATH").unwrap());
        ["libcuda.so", "libcuda.so.1"].iter().for_each(|name| install_another(&elsewhere.join(name)));
        assert!(works_on_the_attached_emulator("cuda", control));
    });
}

fn the_runtime_that_is_loaded_comes_before_rocm_path(test: &Test) {
    // The application's is as in ROCm, as in a Python package, or of a version that is not served.
    for (name, is_used) in
        [("libamdhip64.so.6.3.1", true), ("libamdhip64.so", true), ("libamdhip64.so.4", false)]
    {
        let home = tempfile::tempdir().unwrap();
        test.run_with(&[("DEVMATH_HIP", "".as_ref()), ("ROCM_PATH", home.path().as_os_str())], |control| {
            let home = PathBuf::from(std::env::var_os("ROCM_PATH").unwrap());
            let attached = emulators_folder().join("libamdhip64.so.6");
            std::os::unix::fs::symlink(attached, home.join("libamdhip64.so.6")).unwrap();
            let applications = home.join("application").join(name);
            std::fs::create_dir(home.join("application")).unwrap();
            install_another(&applications);
            // SAFETY: it is the emulator, which does nothing until it is called.
            let _loaded = unsafe { libloading::Library::new(applications.as_os_str()) }.unwrap();
            assert_eq!(works_on_the_attached_emulator("hip", control), !is_used, "{name}");
        });
    }
}

fn our_failures_do_not_stay_the_last_error(test: &Test) {
    test.raw(|gpu| {
        let (ctx, last_error) = (Context::new("hip").unwrap(), || call!(gpu, "hipGetLastError"));
        assert_eq!(ctx.zeros::<i8>(1 << 40).unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(last_error(), Ok(()));

        // The application's own error outlasts our successes.
        assert_eq!(gpu.alloc(1 << 40), Err(OUT_OF_MEMORY));
        ctx.upload(&[1]).unwrap();
        assert_eq!((last_error(), last_error()), (Err(OUT_OF_MEMORY), Ok(())));

        // No caller sees this failure, since the allocation is tried again with the pool emptied.
        gpu.control.fail_call(2);
        ctx.upload(&[1; 1000]).unwrap();
        assert_eq!((gpu.control.failed_call().unwrap().as_str(), last_error()), ("hipMalloc", Ok(())));
    });
}
