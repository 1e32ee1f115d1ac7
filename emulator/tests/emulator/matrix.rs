//! The conformance matrix on the unmodified backends.

use devmath::Context;
use devmath_conformance::Matrix;
use devmath_emulator::Live;

use crate::harness::Test;

tests!(on_device_0);
tests!(hip: on_device_1);

fn matrix() -> Matrix {
    Matrix::new().whole_if_required("emulator", 8)
}

fn passes(test: &Test, device: usize, architecture: &str, matrix: &Matrix) {
    test.run(|control| {
        let context = Context::new(&format!("{}:{device}", test.backend)).unwrap();
        let info = context.info();
        assert!(info.name.contains("emulated") && info.name.contains(architecture), "{info}");
        assert_eq!(info.bits_caveat, None);
        let report = matrix.run(context.device());
        report.assert_passed();
        assert_eq!(report.passed(), matrix.names().len());
        drop(context);
        assert_eq!(control.live(), Live::default());
    });
}

/// Warps are 32 wide on CUDA and 64 wide on HIP.
fn on_device_0(test: &Test) {
    passes(test, 0, if test.backend == "cuda" { "sm_90" } else { "gfx90a" }, &matrix());
}

/// Warps are 32 wide. The longest arrays take most of the time, and would run the same code as on CUDA.
fn on_device_1(test: &Test) {
    passes(test, 1, "gfx1100", &matrix().max_length(17_000));
}
