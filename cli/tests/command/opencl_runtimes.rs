//! The matrix on OpenCL runtimes other than the machine's usual one.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use devmath_conformance::{Matrix, tool};

use crate::{Run, devmath};

fn run_on(runtime: &Path, variables: &[(&str, &OsStr)], arguments: &[&str]) -> Run {
    let vendors = tempfile::tempdir().unwrap();
    std::fs::write(
        vendors.path().join("only.icd"),
        runtime.canonicalize().unwrap().as_os_str().as_encoded_bytes(),
    )
    .unwrap();
    Run::of(devmath(arguments).env("OCL_ICD_VENDORS", vendors.path()).envs(variables.iter().copied()))
}

const MATRIX: [&str; 4] = ["conformance", "--backend", "opencl", "--json"];

#[test]
fn intels_cpu_runtime_passes() {
    let Some(home) = tool("intel") else { return };
    let libraries = home.join("lib");
    let run = run_on(
        &libraries.join("intel-ocl-cpu/libintelocl.so"),
        &[("LD_LIBRARY_PATH", libraries.as_os_str())],
        &MATRIX,
    );
    assert_eq!((run.status, run.backend("opencl")["skipped"].as_u64()), (0, Some(0)), "{run:?}");
}

/// The whole matrix on short arrays, then every kind of kernel on arrays that fill a block.
#[test]
fn oclgrind_finds_no_race_overrun_or_misuse() {
    let Some(runtime) = tool("oclgrind") else { return };
    // Above -O1 its compiler makes 128-bit integers, which it cannot run.
    let checks =
        [("OCLGRIND_DATA_RACES", "1"), ("OCLGRIND_CHECK_API", "1"), ("OCLGRIND_BUILD_OPTIONS", "-O1")]
            .map(|(name, value)| (name, OsStr::new(value)));
    let selections = [
        ("add2s2/", "1100"),
        ("masked_scatter_add/f32", "1100"),
        ("fused/scatter-duplicates/f64/al", "1100"),
        ("fused/stencil/f32/al", "1100"),
        ("reduce/glsc2/c64/al", "4097"),
        ("transpose/edges", "5000"),
        ("exact/f64/mixed", "1100"),
    ];
    // It cannot run two queues at once, and it ignores `#line`, which a user's compile errors need.
    let left_out = ["threads/", "kernel/compile-error", "kernel/too-much-shared-memory"];
    let names = Matrix::new().names().into_iter();
    let names = names.filter(|name| !left_out.iter().any(|case| name.starts_with(case)));
    let group = |name: String| {
        let group = format!("{}/", name.split('/').next().unwrap());
        if left_out.iter().any(|case| case.starts_with(&group)) { name } else { group }
    };
    let groups: BTreeSet<String> = names.map(group).collect();
    for (filter, length) in groups.iter().map(|group| (group.as_str(), "40")).chain(selections) {
        let run =
            run_on(&runtime, &checks, &[&MATRIX[..], &["--filter", filter, "--max-length", length]].concat());
        // Oclgrind reports only on standard error, where one case puts a warning of ours.
        let reports: Vec<&str> = run.log.lines().filter(|line| !line.contains("is not contiguous")).collect();
        assert_eq!((run.status, reports), (0, vec![]), "{}", run.out);
    }
}

#[test]
fn a_device_without_f64_passes_in_f32_and_refuses_f64() {
    let Some(runtime) = tool("rusticl") else { return };
    let llvmpipe = [("RUSTICL_ENABLE", "llvmpipe".as_ref()), ("LP_CL", "1".as_ref())];
    let device = run_on(&runtime, &llvmpipe, &["info", "--json"]).backend("opencl")["devices"][0].clone();
    assert!(device["f64"] == false && device["same_bits"] == false, "{device}");
    assert!(device["bits_caveat"].as_str().unwrap().contains("no f64"));
    assert!(device["bits_caveat"].as_str().unwrap().contains("flushes subnormal numbers in fma"));

    // The matrix's `refuse/f64-only-where-missing` checks the error.
    let run = run_on(&runtime, &llvmpipe, &[&MATRIX[..], &["--max-length", "1100"]].concat());
    assert_eq!(run.status, 0, "{run:?}");
    for skipped in run.backend("opencl")["skips"].as_array().unwrap() {
        let case = skipped["case"].as_str().unwrap();
        // This runtime has no timer either, nor 64-bit atomics, and its fma flushes subnormal numbers.
        let is_beyond_it =
            case.split('/').any(|part| ["f64", "c64", "events-time", "functions"].contains(&part));
        assert!(is_beyond_it || case.starts_with("kernel/atomics/i64"), "{skipped}");
    }
}

#[test]
fn the_probe_reports_a_device_that_rounds_otherwise() {
    let Some(runtime) = tool("pocl") else { return };
    let fast = [("POCL_EXTRA_BUILD_FLAGS", "-cl-denorms-are-zero".as_ref())];
    let device = run_on(&runtime, &fast, &["info", "--json"]).backend("opencl")["devices"][0].clone();
    assert_eq!(device["same_bits"], false);
    assert!(
        device["bits_caveat"].as_str().unwrap().contains("in f32 it flushes subnormal numbers"),
        "{device}"
    );

    let narrow = run_on(&runtime, &[("POCL_MAX_WORK_GROUP_SIZE", "128".as_ref())], &MATRIX);
    assert!(
        narrow.status == 1 && narrow.log.contains("work-groups of 128, but 256 are needed"),
        "{narrow:?}"
    );
}
