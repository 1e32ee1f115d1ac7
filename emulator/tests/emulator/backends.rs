//! What the matrix does not ask of the backends: two devices, other threads, PTX and the disk cache.

use std::sync::Arc;

use devmath::{Communicator, Context, ErrorKind};
use devmath_emulator::{Control, Live};

use crate::gpu::{Gpu, call};
use crate::harness::Test;
use crate::workload;

tests!(
    both_devices_work_and_the_callers_stays_current,
    there_is_no_third_device,
    local_takes_the_communicators_rank_and_not_the_launchers,
    other_libraries_find_the_device_current,
    a_context_works_and_closes_on_other_threads,
    a_second_process_needs_only_the_disk_cache,
);
tests!(cuda: a_gpu_newer_than_the_compiler_runs_ptx);

fn open(test: &Test, device: i32) -> Context {
    Context::new(&format!("{}:{device}", test.backend)).unwrap()
}

fn both_devices_work_and_the_callers_stays_current(test: &Test) {
    for callers in [None, Some(0), Some(1)] {
        test.run(|control| {
            let gpu = Gpu::new(control, test.backend);
            call!(gpu, "cuInit" | "hipInit", 0).unwrap();
            callers.inspect(|&device| gpu.select(device));
            let before = (gpu.current(), control.live());

            let contexts = [open(test, 0), open(test, 1)];
            assert_ne!(contexts[0].info().name, contexts[1].info().name);
            let first = contexts[0].with_native(|native| Ok(native.context().addr())).unwrap();
            let kept = if test.backend == "cuda" && callers.is_none() { first } else { before.0 };
            for context in contexts.iter().chain(&contexts) {
                assert_eq!(workload::run(context).unwrap(), workload::expected());
                assert_eq!(gpu.current(), kept);
            }
            drop(contexts);
            assert_eq!((gpu.current(), control.live()), before);
        });
    }
}

fn there_is_no_third_device(test: &Test) {
    test.run(|_| {
        let error = Context::new(&format!("{}:2", test.backend)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.to_string().contains("has 2"), "{error}");
    });
}

fn local_takes_the_communicators_rank_and_not_the_launchers(test: &Test) {
    struct FourthOnItsNode;
    impl Communicator for FourthOnItsNode {
        fn rank(&self) -> usize {
            0
        }

        fn size(&self) -> usize {
            1
        }

        fn local_rank(&self) -> Option<usize> {
            Some(3)
        }

        fn sum(&self, _: &mut [i64]) -> devmath::Result<()> {
            Ok(())
        }
    }
    // The index, the launcher's rank, and the devices that are chosen without the communicator and with it.
    for (index, launchers, expected) in
        [(":local", "2", [0, 1]), (":local", "1", [1, 1]), ("", "1", [0, 1]), (":0", "1", [0, 0])]
    {
        let spec = format!("{}{index}", test.backend);
        let settings =
            [("DEVMATH_BACKEND", spec.as_ref()), ("OMPI_COMM_WORLD_LOCAL_RANK", launchers.as_ref())];
        test.run_with(&settings, |_| {
            let contexts = [Context::from_env(), Context::for_rank(Arc::new(FourthOnItsNode))];
            assert_eq!(contexts.map(|context| context.unwrap().info().index), expected);
        });
    }
}

fn other_libraries_find_the_device_current(test: &Test) {
    test.raw(|gpu| {
        let (before, context) = (gpu.current(), open(test, 1));
        let (inside, handle) =
            context.with_native(|native| Ok((gpu.current(), native.context().addr()))).unwrap();
        assert_eq!((inside, gpu.current()), (if test.backend == "cuda" { handle } else { 1 }, before));
        assert_ne!(inside, before);
    });
}

fn a_context_works_and_closes_on_other_threads(test: &Test) {
    test.run(|control| {
        // A new thread has no context on CUDA, and has device 0 on HIP.
        let context = open(test, 1);
        let threads = [context.clone(), context.clone(), context.clone(), context]
            .map(|context| std::thread::spawn(move || workload::run(&context).unwrap()));
        for thread in threads {
            assert_eq!(thread.join().unwrap(), workload::expected());
        }
        assert_eq!(control.live(), Live::default());
    });
}

fn a_second_process_needs_only_the_disk_cache(test: &Test) {
    let (cache, empty) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let (cache, no_compiler) =
        (("DEVMATH_CACHE", cache.path().as_os_str()), ("PATH", empty.path().as_os_str()));
    let work = |_: &Control| {
        for device in [0, 1] {
            assert_eq!(workload::run(&open(test, device)).unwrap(), workload::expected());
        }
    };
    test.run_with(&[cache, no_compiler], |_| {
        let error = Context::new(test.backend).unwrap_err();
        assert!(error.to_string().contains("cannot run g++"), "{error}");
    });
    test.run_with(&[cache], work);
    test.run_with(&[cache, no_compiler], work);
}

/// The compiler refuses sm_130, and the device refuses machine code for anything else.
fn a_gpu_newer_than_the_compiler_runs_ptx(test: &Test) {
    test.run_with(&[("DEVMATH_EMULATOR_SM", "130".as_ref())], |_| {
        let context = open(test, 0);
        assert!(context.info().name.contains("sm_130"), "{}", context.info());
        assert_eq!(context.info().bits_caveat, None);
        assert_eq!(workload::run(&context).unwrap(), workload::expected());
    });
}
