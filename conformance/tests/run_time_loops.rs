//! The matrix on `host` with every formula's own loop taken away, so that the interpreter or the C compiler has to
//! supply one.

#[allow(dead_code, reason = "only its hook is needed here")]
#[path = "../src/intercept.rs"]
mod intercept;

use std::num::NonZero;
use std::sync::Arc;

use devmath::Context;
use devmath::hal::tree::CHUNK;
use devmath::hal::{Backend, Device, Launch};
use devmath_conformance::{Matrix, skip};
use devmath_host::{Host, Jit};

use crate::intercept::Intercept;

/// Short arrays reach the threads, and with the widest instructions the streaming stores too.
fn passes_without_loops(matrix: &Matrix, jit: Jit, baseline_only: bool) {
    let mut host = Host::default();
    (host.jit, host.baseline_only, host.threads) = (Some(jit), baseline_only, NonZero::new(3));
    (host.bytes_per_thread, host.streaming_bytes) = (NonZero::new(8192), NonZero::new(4096));
    if let Err(reason) = host.survey_compiler() {
        return skip("cc", reason);
    }
    assert!(!matrix.names().is_empty());
    matrix.clone().max_length(4500).run(&without_loops(host)).assert_passed();
}

fn without_loops(host: Host) -> Arc<dyn Device> {
    let device = Intercept::new(&host.open(0).unwrap()).on_launch(|launch, forward| {
        let mut launch: Launch<'_> = *launch;
        launch.host_loop = None;
        forward(&launch)
    });
    Arc::new(device)
}

#[test]
fn every_case_passes_on_the_interpreter() {
    passes_without_loops(&Matrix::new(), Jit::OnlyKernels, false);
}

#[test]
fn random_programs_and_math_functions_pass_on_the_interpreter_with_baseline_instructions() {
    for filter in ["random/", "math/"] {
        passes_without_loops(&Matrix::new().filter(filter), Jit::OnlyKernels, true);
    }
}

/// The plain run of the matrix compiles the random programs and the scripts. These are the kinds that it leaves out.
#[test]
fn each_kind_of_loop_passes_when_compiled() {
    for filter in
        ["/copy/", "/add3/", "masked_scatter_add/f64", "/glsc2/f32", "numerics/", "math/functions/f64"]
    {
        passes_without_loops(&Matrix::new().filter(filter), Jit::Required, false);
    }
    passes_without_loops(&Matrix::new().filter("random/0"), Jit::Required, true);
}

/// Which loops go backward or weave by default depends on the CPU and its caches.
#[test]
fn rust_loops_and_compiled_ones_pass_in_every_traversal() {
    let mut host = Host::default();
    (host.jit, host.takes_every_path, host.threads) = (Some(Jit::Required), true, NonZero::new(3));
    if let Err(reason) = host.survey_compiler() {
        return skip("cc", reason);
    }
    // Every other loop that is not long goes backward, and long ones weave.
    for streaming_bytes in [usize::MAX, 1] {
        host.streaming_bytes = NonZero::new(streaming_bytes);
        for device in [host.open(0).unwrap(), without_loops(host)] {
            for filter in [
                "/add3/f64",
                "/add2s2/f32",
                "reduce/glsc2/",
                "reduce/glmax/f64",
                "fused/cg",
                "device/transfer/i8",
            ] {
                let matrix = Matrix::new().filter(filter).max_length(70_000);
                assert!(!matrix.names().is_empty(), "{filter}");
                matrix.run(&device).assert_passed();
            }
        }
    }
}

/// Five arrays are too many to weave, so some are prefetched in pauses between the rows of a batch.
#[test]
fn a_long_exact_sum_has_the_same_bits_when_its_loop_pauses() {
    let mut host = Host::default();
    (host.jit, host.takes_every_path) = (Some(Jit::Required), true);
    host.streaming_bytes = NonZero::new(1);
    if let Err(reason) = host.survey_compiler() {
        return skip("cc", reason);
    }
    let sum = |context: &Context, len: usize| {
        let mut rng = fastrand::Rng::with_seed(2);
        let [a, b, c, d, e] =
            [(); 5].map(|()| context.upload(&Vec::from_iter((0..len).map(|_| rng.f64()))).unwrap());
        context.with_sums(devmath::Sums::Exact).run(devmath::sum(&a * &b + &c * &d - &e)).unwrap().to_bits()
    };
    let reference = Context::new("reference").unwrap();
    for device in [host.open(0).unwrap(), without_loops(host)] {
        let context = Context::from_device(device).unwrap();
        for len in (1..3 * CHUNK).step_by(31) {
            assert_eq!(sum(&context, len), sum(&reference, len), "{len} terms");
        }
    }
}

/// A backward loop is cut into subtrees, of which the last may be short.
#[test]
fn a_sum_of_any_number_of_chunks_has_the_same_bits_going_backward() {
    let mut host = Host::default();
    (host.jit, host.takes_every_path, host.threads) = (Some(Jit::Required), true, NonZero::new(1));
    host.streaming_bytes = NonZero::new(usize::MAX);
    if let Err(reason) = host.survey_compiler() {
        return skip("cc", reason);
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let terms = Vec::from_iter((0..70 * CHUNK).map(|_| (rng.f64() - 0.5) * 1e3_f64.powf(rng.f64())));
    let sum =
        |context: &Context, len| context.glsum(&context.upload(&terms[..len]).unwrap()).unwrap().to_bits();
    let reference = Context::new("reference").unwrap();
    for device in [host.open(0).unwrap(), without_loops(host)] {
        let context = Context::from_device(device).unwrap();
        for len in (2..=70).map(|chunks| chunks * CHUNK - chunks % 3 * 500) {
            // One of two loops in a row goes backward.
            assert_eq!([sum(&context, len), sum(&context, len)], [sum(&reference, len); 2], "{len} terms");
        }
    }
}

#[test]
#[ignore = "it compiles every program of the matrix, which takes minutes; run it for a new compiler"]
fn every_case_passes_when_compiled() {
    passes_without_loops(&Matrix::new(), Jit::Required, false);
}
