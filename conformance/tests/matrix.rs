//! The whole matrix on every backend that this machine has.

mod pool_tests;

use std::collections::HashSet;
use std::num::NonZero;

use devmath::Context;
use devmath::hal::Backend;
use devmath_conformance::{Matrix, skip};
use devmath_host::{Host, Jit};

fn passes_on(backend: &dyn Backend) {
    passes(backend, Matrix::new);
}

fn passes(backend: &dyn Backend, matrix: impl FnOnce() -> Matrix) {
    if let Err(reason) = backend.devices() {
        return skip(backend.name(), reason);
    }
    let context = Context::new(backend.name()).unwrap();
    matrix().run(context.device()).assert_passed();
}

#[test]
fn reference() {
    passes_on(&devmath_host::Reference);
}

#[test]
fn host() {
    passes_on(&Host::default());
}

/// `run_time_loops.rs` has the compiled loops with the settings below.
fn interpreting_host() -> Host {
    let mut host = Host::default();
    host.jit = Some(Jit::OnlyKernels);
    host
}

fn baseline_host() -> Host {
    let mut host = interpreting_host();
    (host.baseline_only, host.threads, host.bytes_per_thread) = (true, NonZero::new(3), NonZero::new(64));
    host
}

/// The default is tested too, so a CPU with AVX-512 runs all three sets.
fn streaming_host() -> Host {
    let mut host = interpreting_host();
    (host.without_avx512, host.as_on_several_nodes) = (true, true);
    (host.streaming_bytes, host.threads, host.bytes_per_thread) =
        (NonZero::new(1), NonZero::new(3), NonZero::new(2048));
    host
}

#[test]
fn host_with_baseline_instructions_and_three_eager_threads() {
    Matrix::new().max_length(17_000).run(&baseline_host().open(0).unwrap()).assert_passed();
}

#[test]
fn host_with_streaming_stores_and_shared_pieces_at_every_length() {
    Matrix::new().max_length(17_000).run(&streaming_host().open(0).unwrap()).assert_passed();
}

/// These settings reach the threads and the streaming stores on arrays that an unoptimised build can afford.
#[test]
#[ignore = "scripts/sanitizer-check runs it"]
fn short_arrays_for_a_sanitizer() {
    for host in [baseline_host(), streaming_host()] {
        Matrix::new().max_length(1100).run(&host.open(0).unwrap()).assert_passed();
    }
    // Loops go backward from two chunks, and weave from four.
    let mut host = interpreting_host();
    host.takes_every_path = true;
    for streaming_bytes in [usize::MAX, 1] {
        host.streaming_bytes = NonZero::new(streaming_bytes);
        for filter in ["/add3/f64", "reduce/glsc2/", "device/transfer/i8"] {
            Matrix::new().filter(filter).max_length(17_000).run(&host.open(0).unwrap()).assert_passed();
        }
    }
}

/// What depends on the CPU: its arithmetic, its vector code, and what its C compiler makes of our options.
#[test]
#[ignore = "scripts/aarch64-check runs it"]
fn numerics_for_an_emulated_cpu() {
    let mut compiling = Host::default();
    compiling.jit = Some(Jit::Required);
    let interpreted = [
        "numerics/",
        "convert/f",
        "math/",
        "reduce/glsc2/",
        "exact/f64/f",
        "transpose/edges/",
        "transpose/components/",
        "lines/long/",
    ];
    for (host, filters) in
        [(streaming_host(), &interpreted[..]), (compiling, &["numerics/", "script/", "math/"])]
    {
        let device = host.open(0).unwrap();
        for filter in filters {
            let matrix = Matrix::new().filter(filter).max_length(1100);
            assert!(!matrix.names().is_empty(), "{filter}");
            matrix.run(&device).assert_passed();
        }
    }
}

#[test]
fn cuda() {
    passes_on(&devmath_cuda::Cuda);
}

#[test]
fn hip() {
    passes_on(&devmath_hip::Hip);
}

/// It takes longest, and tests start in the order of their names.
#[test]
fn any_opencl() {
    passes(&devmath_opencl::OpenCl, || Matrix::new().whole_if_required("opencl", 12));
}

#[test]
fn no_two_cases_share_a_name() {
    let names = Matrix::new().names();
    assert_eq!(names.iter().collect::<HashSet<_>>().len(), names.len());
}

/// The oracles are written by hand, so that they share nothing with the table's formulas.
#[test]
fn every_routine_of_the_table_has_cases() {
    let (names, table) =
        (Matrix::new().names(), std::fs::read_to_string("../src/routines/table.txt").unwrap());
    let rows = table.lines().filter(|row| !row.starts_with('#')).filter_map(|row| row.split_once('('));
    for (routine, _) in rows {
        let has_case = names.iter().any(|name| name.split('/').nth(1) == Some(routine));
        assert!(has_case, "give {routine} an oracle in conformance/src/cases");
    }
}
