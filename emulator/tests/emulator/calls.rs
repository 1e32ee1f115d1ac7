//! What a repeated operation asks of the vendor's library, which is most of its cost on short arrays.

use devmath::{Complex, Context, Sums, max, re, sum};
use devmath_emulator::Control;

use crate::gpu::Gpu;
use crate::harness::Test;

tests!(a_short_sum_is_one_launch_and_no_copy, waits_between_streams_make_no_events);
tests!(cuda: the_last_block_folds_hundreds_in_the_order_of_the_tree);
tests!(cuda: beyond_the_last_blocks_reach_ordered_totals_are_folded_after_exact_ones);
tests!(cuda: only_a_thread_with_another_context_has_ours_pushed);

/// The calls of the second run, without the vendor's prefix and without those that ask for the thread's device.
fn repeated(control: &Control, work: impl Fn()) -> Vec<String> {
    work();
    let names = control.calls_in(work).into_iter().filter(|name| !name.contains("Get"));
    names.map(|name| name.trim_start_matches("cu").trim_start_matches("hip").replace("Module", "")).collect()
}

fn a_short_sum_is_one_launch_and_no_copy(test: &Test) {
    test.run(|control| {
        let ctx = Context::new(test.backend).unwrap();
        let (exact, total) = (ctx.with_sums(Sums::Exact), ctx.zeros::<f64>(1).unwrap());
        let scalar = total.element(0).unwrap();
        for len in [1, 1025, 100_000] {
            let x = ctx.upload(&vec![2.0; len]).unwrap();
            let to_host = |ctx: &Context| assert_eq!(ctx.glsc2(&x, &x).unwrap(), 4.0 * len as f64);
            assert_eq!(repeated(control, || to_host(&ctx)), ["LaunchKernel", "StreamSynchronize"]);
            assert_eq!(repeated(control, || to_host(&exact)), ["LaunchKernel", "StreamSynchronize"]);
            let mixed = || assert_eq!(exact.run((sum(&x), max(&x))).unwrap(), (2.0 * len as f64, 2.0));
            assert_eq!(repeated(control, mixed), ["LaunchKernel", "StreamSynchronize"]);
            assert_eq!(repeated(control, || ctx.run(sum(&x).store(&scalar)).unwrap()), ["LaunchKernel"]);
            assert_eq!(ctx.download(&total).unwrap(), [2.0 * len as f64]);
        }
    });
}

fn the_last_block_folds_hundreds_in_the_order_of_the_tree(test: &Test) {
    test.run(|control| {
        let terms = Vec::from_iter((0..301 * 8192 - 5).map(|k| f64::from(k).sin()));
        let [ctx, reference] = [test.backend, "host"].map(|spec| Context::new(spec).unwrap());
        let (x, expected) =
            (ctx.upload(&terms).unwrap(), reference.glsum(&reference.upload(&terms).unwrap()).unwrap());
        let calls = repeated(control, || assert_eq!(ctx.glsum(&x).unwrap(), expected));
        assert_eq!(calls, ["LaunchKernel", "StreamSynchronize"]);
    });
}

fn beyond_the_last_blocks_reach_ordered_totals_are_folded_after_exact_ones(test: &Test) {
    test.run(|control| {
        // A block takes 4096 of these.
        let terms = Vec::from_iter((0..1024 * 4096 + 1).map(|k| Complex::new(f64::from(k).sin(), 1.0)));
        let [ctx, host] =
            [test.backend, "host"].map(|spec| Context::new(spec).unwrap().with_sums(Sums::Exact));
        let [x, y] = [&ctx, &host].map(|ctx| ctx.upload(&terms).unwrap());
        let expected = host.run((sum(&y), max(re(&y)))).unwrap();
        let calls = control.calls_in(|| assert_eq!(ctx.run((sum(&x), max(re(&x)))).unwrap(), expected));
        // The program, and two levels of folds.
        assert_eq!(calls.iter().filter(|name| name.contains("LaunchKernel")).count(), 3);
    });
}

fn waits_between_streams_make_no_events(test: &Test) {
    test.run(|control| {
        let ctx = Context::new(test.backend).unwrap();
        let (stream, x) = (ctx.create_stream().unwrap(), ctx.upload(&[1.0]).unwrap());
        let calls = repeated(control, || {
            ctx.on(&stream).cmult(&x, 2.0).unwrap();
            assert!(ctx.glsum(&x).unwrap() > 1.0);
        });
        let count = |part: &str| calls.iter().filter(|name| name.contains(part)).count();
        assert_eq!(
            (count("EventRecord") > 0, count("EventCreate"), count("EventDestroy")),
            (true, 0, 0),
            "{calls:?}"
        );
    });
}

fn only_a_thread_with_another_context_has_ours_pushed(test: &Test) {
    test.run(|control| {
        let ctx = Context::new("cuda").unwrap();
        let x = ctx.upload(&[1.0]).unwrap();
        let launch = || ctx.cmult(&x, 2.0).unwrap();
        launch();
        assert_eq!(control.calls_in(launch), ["cuCtxGetCurrent", "cuLaunchKernel"]);
        Gpu::new(control, "cuda").select(1);
        assert_eq!(repeated(control, launch), ["CtxPushCurrent_v2", "LaunchKernel", "CtxPopCurrent_v2"]);
    });
}
