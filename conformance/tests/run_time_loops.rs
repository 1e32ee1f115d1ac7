//! The matrix on `host` with every formula's own loop taken away, so that the interpreter or the C compiler has to
//! supply one.

#[allow(dead_code, reason = "only its hook is needed here")]
#[path = "../src/intercept.rs"]
mod intercept;

use std::num::NonZero;
use std::sync::Arc;

use devmath::hal::{Backend, Launch};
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
    let device = Intercept::new(&host.open(0).unwrap()).on_launch(|launch, forward| {
        let mut launch: Launch<'_> = *launch;
        launch.host_loop = None;
        forward(&launch)
    });
    assert!(!matrix.names().is_empty());
    matrix.clone().max_length(4500).run(&(Arc::new(device) as _)).assert_passed();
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

#[test]
#[ignore = "it compiles every program of the matrix, which takes minutes; run it for a new compiler"]
fn every_case_passes_when_compiled() {
    passes_without_loops(&Matrix::new(), Jit::Required, false);
}
