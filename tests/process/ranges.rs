//! What a profiler is told.

use std::process::Command;

use devmath::{Context, ErrorKind, sum};

use crate::child::Child;

/// It stands in for both vendors' libraries, and prints what it gets.
const LIBRARY: &str = r#"
    #include <stdio.h>
    extern "C" int PUSH(const char *name) { return fprintf(stderr, "(%s", name); }
    extern "C" int POP() { return fprintf(stderr, ")"); }"#;

#[test]
fn calls_are_named_ranges_only_when_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ranges.cpp"), LIBRARY).unwrap();
    for (setting, prefix, file) in [
        ("NVTX", "nvtx", "libnvToolsExt.so.1"),
        ("roctx", "roctx", "libroctx64.so.4"),
        ("off", "nvtx", "unused"),
    ] {
        let names = [format!("-DPUSH={prefix}RangePushA"), format!("-DPOP={prefix}RangePop")];
        let mut compiler = Command::new("g++");
        compiler.current_dir(&folder).args(["-shared", "-fPIC", "ranges.cpp", "-o", file]).args(names);
        assert!(compiler.status().unwrap().success());
        let mut child = Child::new(setting).with(&format!("DEVMATH_RANGES={setting}"));
        child.command.env("DEVMATH_NVTX", folder.path()).env("DEVMATH_ROCTX", folder.path());
        let log = child.run(|| {
            let ctx = Context::new("host").unwrap();
            let x = ctx.upload(&[1.0]).unwrap();
            ctx.add2s2(&x, &x, 2.0).unwrap();
            assert_eq!(ctx.run(sum(&x)).unwrap(), 3.0);
            devmath::warning::warn("still heard");
        });
        if let Some(log) = log {
            assert_eq!(log.contains("(allocate)(upload)(add2s2)(run)"), setting != "off", "{log}");
            assert!(log.contains("still heard"), "{log}");
        }
    }
}

#[test]
fn a_setting_that_cannot_work_is_named() {
    for (variables, kind, words) in [
        ("DEVMATH_RANGES=nsight", ErrorKind::InvalidArgument, "nvtx, roctx or off"),
        ("DEVMATH_RANGES=nvtx DEVMATH_NVTX=/nowhere", ErrorKind::Unavailable, "there is no libnvtx3interop"),
    ] {
        Child::new(variables).with(variables).run(|| {
            let error = Context::new("host").unwrap_err();
            assert!(error.kind() == kind && error.to_string().contains(words), "{error}");
        });
    }
}

#[test]
fn a_kernel_on_a_gpu_has_the_name_of_its_routine() {
    let Some(child) = Child::emulated("cuda") else { return };
    let log = child.run(|| {
        tracing_subscriber::fmt().with_max_level(tracing::Level::TRACE).with_writer(std::io::stderr).init();
        let ctx = Context::new("cuda").unwrap();
        ctx.addsqr2s2(&ctx.upload(&[1.0]).unwrap(), &ctx.upload(&[1.0]).unwrap(), 2.0).unwrap();
    });
    assert!(log.is_none_or(|log| log.contains("NAME devmath_0_addsqr2s2")));
}
