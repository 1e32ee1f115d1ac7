//! The vendors' real libraries, with no GPU behind them.
//!
//! Each backend looks up every function that it uses before it starts the library. So a reason that comes
//! from starting it also shows that none is missing.

use std::ffi::OsStr;

use devmath_conformance::tool;

use crate::{Run, devmath};

/// With these variables, the backend is unavailable for this reason, `auto` passes it over, and naming it fails.
fn assert_unavailable(backend: &str, variables: &[(&str, &OsStr)], reason: &str) {
    // Hides any GPU that the machine does have.
    let hidden =
        [("CUDA_VISIBLE_DEVICES", "-1"), ("HIP_VISIBLE_DEVICES", "-1"), ("OCL_ICD_VENDORS", "none.icd")];
    let run = |arguments| Run::of(devmath(arguments).envs(hidden).envs(variables.iter().copied()));

    let info = run(&["info", "--json"]).backend(backend);
    assert!(info["available"] == false && info["reason"].as_str().unwrap().contains(reason), "{info}");
    let auto = run(&["conformance", "--backend", "auto", "--filter", "numerics/min-max", "--json"]);
    assert_eq!((auto.status, auto.backend("host")["passed"].as_u64()), (0, Some(1)));
    let arguments = ["conformance", "--backend", backend];
    let named = run(&arguments);
    assert!(
        named.status == 1
            && named.log.contains(&format!("{backend} cannot start"))
            && named.log.contains(reason),
        "{named:?}"
    );
}

#[test]
fn nvidias_12_0_stub_has_every_function_and_is_named_as_a_stub() {
    let Some(stubs) = tool("cuda-stub") else { return };
    // Once it is loaded, it comes before any driver that the machine has.
    assert_unavailable("cuda", &[("LD_PRELOAD", stubs.join("libcuda.so").as_os_str())], "a stub for linking");
}

#[test]
fn rocm_6_has_every_function_and_no_gpu_however_it_is_found() {
    let Some(home) = tool("rocm6") else { return };
    let (folder, file) = (home.join("lib"), home.join("lib/libamdhip64.so.6"));
    for variable in
        [("DEVMATH_HIP", &file), ("DEVMATH_HIP", &home), ("LD_LIBRARY_PATH", &folder), ("ROCM_PATH", &home)]
    {
        assert_unavailable("hip", &[(variable.0, variable.1.as_os_str())], "sees no GPU");
        let log =
            Run::of(devmath(&["-vv", "info"]).env(variable.0, variable.1).env("OCL_ICD_VENDORS", "none.icd"))
                .log;
        assert!(log.contains("libamdhip64.so.6"), "{variable:?} found another: {log}");
    }
}

#[test]
fn rocm_5_has_every_function_and_no_gpu() {
    let Some(file) = tool("rocm5") else { return };
    assert_unavailable("hip", &[("DEVMATH_HIP", file.as_os_str())], "sees no GPU");
}

#[test]
fn a_rocm_that_is_loaded_comes_before_a_newer_one_in_rocm_path() {
    let (Some(loaded), Some(newer)) = (tool("rocm5"), tool("rocm6")) else { return };
    let mut command = devmath(&["-vv", "info"]);
    command.env("LD_PRELOAD", loaded.canonicalize().unwrap()).env("ROCM_PATH", newer);
    let log = Run::of(command.env("OCL_ICD_VENDORS", "none.icd")).log;
    assert!(log.contains("libamdhip64.so.5") && !log.contains("libamdhip64.so.6"), "{log}");
}

#[test]
fn a_wrong_path_or_library_is_named() {
    assert_unavailable(
        "hip",
        &[("DEVMATH_HIP", "/no/such/rocm".as_ref())],
        "DEVMATH_HIP is \"/no/such/rocm\"",
    );
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        assert_unavailable(
            "hip",
            &[("DEVMATH_HIP", "libm.so.6".as_ref())],
            "libm.so.6 has no function hipInit",
        );
    }
}
