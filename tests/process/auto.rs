//! What `auto` and `local` choose, and what the user is told.

use std::fs::File;

use devmath::{Context, DeviceKind, ErrorKind, device_named};

use crate::child::Child;

fn selected(spec: &str) -> String {
    let opened = Context::new(spec).unwrap().info().spec();
    assert_eq!(device_named(spec).unwrap(), opened);
    opened
}

#[test]
fn a_gpu_without_f64_loses_to_the_host_but_has_every_rank_that_names_it() {
    let Some(child) = Child::new("mixed").with_opencl("rusticl") else { return };
    let Some(child) = child.with_opencl("pocl") else { return };
    child.with("RUSTICL_DEVICE_TYPE=gpu MPI_LOCALRANKID=1").run(|| {
        let opencl = devmath::backends().into_iter().find(|backend| backend.name() == "opencl").unwrap();
        assert_eq!(opencl.devices().unwrap(), [DeviceKind::Gpu, DeviceKind::Cpu]);
        assert_eq!([0, 1].map(|index| opencl.lacks_f64(index)), [true, false]);
        assert_eq!(["auto", "auto:local", "opencl:local"].map(selected), ["host:0", "host:0", "opencl:0"]);
    });
}

fn with_broken_gpus(case: &str) -> Option<Child> {
    Some(Child::emulated(case)?.with("DEVMATH_NVRTC=/no/such/nvrtc DEVMATH_HIPRTC=/no/such/hiprtc"))
}

fn open_twice() {
    assert_eq!(["auto", ""].map(selected), ["host:0"; 2]);
}

#[test]
fn each_broken_gpu_is_reported_once() {
    let Some(log) = with_broken_gpus("plain").and_then(|child| child.run(open_twice)) else { return };
    let lines: Vec<&str> = log.lines().collect();
    assert!(
        lines.len() == 2 && lines[0].contains("/no/such/nvrtc") && lines[1].contains("/no/such/hiprtc"),
        "{log}"
    );
}

#[test]
fn a_subscriber_takes_the_warning_in_place_of_standard_error() {
    let Some(child) = with_broken_gpus("subscriber") else { return };
    let log = child.run(|| {
        tracing_subscriber::fmt().with_writer(std::io::stderr).init();
        open_twice();
    });
    let Some(log) = log else { return };
    assert!(log.matches("passing over").count() == 2 && !log.contains("WARNING"), "{log}");
}

#[test]
fn a_full_standard_error_fails_no_call() {
    let Some(mut child) = with_broken_gpus("full") else { return };
    child.command.stderr(File::options().write(true).open("/dev/full").unwrap());
    child.run(open_twice);
}

#[test]
fn a_cache_that_pocl_cannot_write_is_named() {
    // Not even root can make a folder or a file in /proc.
    for (name, folder) in [("XDG_CACHE_HOME", "/proc/none"), ("POCL_CACHE_DIR", "/proc")] {
        let Some(child) = Child::new(name).with_opencl("pocl") else { return };
        child.with(&format!("{name}={folder}")).run(|| {
            let message = Context::new("opencl").unwrap_err().to_string();
            let is_named = message.contains(&format!("under {name} ({folder:?}); set POCL_CACHE_DIR"));
            assert!(is_named && !message.contains("apt install"), "{message}");
        });
    }
}

#[test]
fn a_name_is_read_without_opening_its_device() {
    assert_eq!([" CPU ", "rocm : 7"].map(|name| device_named(name).unwrap()), ["host:0", "hip:7"]);
    assert_eq!(device_named("host:1, reference").unwrap(), "reference:0");
    assert_eq!(device_named("hots").unwrap_err().kind(), ErrorKind::UnknownBackend);
}
