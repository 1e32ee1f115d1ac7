//! Options, output formats and exit statuses.

use serde_json::Value;

use crate::{Run, devmath};

/// A run on a machine whose OpenCL loader finds nothing.
fn run(arguments: &[&str], require: &str) -> Run {
    let no_drivers = tempfile::tempdir().unwrap();
    let mut command = devmath(arguments);
    Run::of(
        command
            .env("DEVMATH_REQUIRE", require)
            .env("OCL_ICD_VENDORS", no_drivers.path())
            .env_remove("OCL_ICD_FILENAMES"),
    )
}

#[test]
fn info_gives_devices_or_the_reason_for_none() {
    let info = run(&["info", "--json"], "");
    let (host, opencl) = (info.backend("host"), info.backend("opencl"));
    assert_eq!((info.status, &host["available"], &host["reason"]), (0, &Value::Bool(true), &Value::Null));
    assert_eq!(host["devices"][0]["same_bits"], true);
    assert_eq!(opencl["available"], false);
    assert!(opencl["reason"].as_str().unwrap().contains("install"));

    let table = run(&["info"], "").out;
    assert!(table.contains("host:0") && table.contains("unavailable"), "{table}");
}

#[test]
fn conformance_counts_cases_in_json_and_junit() {
    let junit = tempfile::NamedTempFile::new().unwrap();
    let arguments = [
        "conformance",
        "--backend",
        "CPU",
        "--backend",
        "reference",
        "--filter",
        "Vector/add2s2/F64",
        "--json",
    ];
    let report = run(&[&arguments[..], &["--junit", junit.path().to_str().unwrap()]].concat(), "");
    for name in ["host", "reference"] {
        let counts = ["passed", "failed", "skipped"].map(|key| report.backend(name)[key].as_u64().unwrap());
        assert_eq!((report.status, counts), (0, [4, 0, 0]));
    }
    assert_eq!(std::fs::read_to_string(junit).unwrap().matches("<testcase ").count(), 8);
}

#[test]
fn a_skipped_backend_is_named_and_fails_where_it_is_required() {
    let arguments = ["conformance", "--filter", "numerics/min-max"];
    let optional = run(&arguments, "");
    assert!(optional.status == 0 && optional.log.contains("SKIPPED opencl"), "{optional:?}");
    let required = run(&arguments, "host, OpenCL");
    assert!(required.status == 1 && required.log.contains("DEVMATH_REQUIRE lists opencl"), "{required:?}");
}

#[test]
fn bad_arguments_end_with_status_1_and_the_cause() {
    let refusals = [
        (["--backend", "opencl"], "opencl cannot start"),
        (["--backend", "metal"], "unknown backend \"metal\""),
        (["--filter", "axpy"], "no case's name contains \"axpy\""),
        (["--junit", "no/such/folder.xml"], "cannot write no/such/folder.xml"),
    ];
    for ([option, value], cause) in refusals {
        let refused = run(&["conformance", option, value], "");
        assert!(refused.status == 1 && refused.out.is_empty() && refused.log.contains(cause), "{refused:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_standard_error_changes_no_status() {
    for (backend, status) in [("host", 0), ("hots", 1)] {
        let arguments = ["-v", "conformance", "--filter", "numerics/min-max", "--backend", backend];
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        assert_eq!(Run::of(devmath(&arguments).stderr(full)).status, status);
    }
}
