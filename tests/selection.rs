//! Choosing a device, by argument and through the environment.

use devmath::{Context, DeviceKind, ErrorKind};
use serial_test::serial;

fn with_variable<R>(name: &str, value: &str, test: impl FnOnce() -> R) -> R {
    let before = std::env::var_os(name);
    // SAFETY: every test of this program is serial, so no other thread reads the environment.
    unsafe { std::env::set_var(name, value) };
    let result = test();
    // SAFETY: as above.
    unsafe {
        match before {
            Some(value) => std::env::set_var(name, value),
            None => std::env::remove_var(name),
        }
    }
    result
}

fn selected(spec: &str) -> String {
    Context::new(spec).unwrap().info().spec()
}

#[test]
#[serial]
fn case_spaces_and_aliases_do_not_matter() {
    for spec in ["host", "HOST", " Cpu ", "host : 0", "host,", ",cpu\r\n", "host:local", "host,reference"] {
        assert_eq!(selected(spec), "host:0", "{spec:?}");
    }
}

#[test]
#[serial]
fn a_list_is_tried_in_order() {
    assert_eq!(selected("opencl:99, host:1, reference, host"), "reference:0");
}

#[test]
#[serial]
fn auto_takes_a_gpu_or_the_host() {
    for spec in ["", " ", "auto", "Auto:local"] {
        let context = Context::new(spec).unwrap();
        assert!(context.info().kind == DeviceKind::Gpu || context.info().backend == "host", "{context:?}");
    }
}

#[test]
#[serial]
fn a_named_device_that_cannot_start_is_an_error_with_every_reason() {
    let error = Context::new("host:1,reference:2").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    assert!(
        error.to_string().contains("no device host:1") && error.to_string().contains("no device reference:2")
    );
}

#[test]
#[serial]
fn an_unknown_name_is_refused_even_after_one_that_works() {
    let error = with_variable("DEVMATH_BACKEND", "host,opncl", Context::from_env).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownBackend);
    let message = error.to_string();
    assert!(
        message.starts_with("DEVMATH_BACKEND: unknown backend \"opncl\"") && message.contains("opencl"),
        "{message}"
    );
}

#[test]
#[serial]
fn a_malformed_index_is_refused() {
    for spec in ["host:", "host:-1", "host:first", "host:0:0", "host:99999999999999999999"] {
        assert_eq!(Context::new(spec).unwrap_err().kind(), ErrorKind::InvalidArgument, "{spec}");
    }
}

#[test]
#[serial]
fn local_wraps_the_rank_around_the_device_count() {
    const RANK: &str = "OMPI_COMM_WORLD_LOCAL_RANK";
    for rank in ["5", ""] {
        assert_eq!(with_variable(RANK, rank, || selected("host:local")), "host:0");
    }
    assert!(with_variable(RANK, "x", || Context::new("host:local")).unwrap_err().to_string().contains(RANK));
}

#[test]
#[serial]
fn the_thread_cap_is_applied_or_refused() {
    let details = |cap| {
        with_variable("DEVMATH_THREADS", cap, || Context::new("host")).map(|ctx| ctx.info().details.clone())
    };
    assert!(details(" 1 ").unwrap().ends_with(" 1 thread"));
    assert_eq!(details("100000").unwrap(), with_variable("OMP_NUM_THREADS", "", || details("")).unwrap());
    for cap in ["0", "-2", "two", "1.5"] {
        assert!(details(cap).unwrap_err().to_string().contains("DEVMATH_THREADS"), "{cap}");
    }
}

#[test]
#[serial]
fn a_backend_needs_a_plain_name_that_is_not_taken() {
    struct Named(&'static str);
    impl devmath::hal::Backend for Named {
        fn name(&self) -> &str {
            self.0
        }
        fn devices(&self) -> devmath::Result<Vec<devmath::DeviceKind>> {
            Ok(vec![devmath::DeviceKind::Gpu])
        }
        fn open(&self, _: usize) -> devmath::Result<std::sync::Arc<dyn devmath::hal::Device>> {
            Ok(Context::new("reference")?.device().clone())
        }
    }
    let register =
        |name| devmath::register_backend(std::sync::Arc::new(Named(name))).map_err(|error| error.to_string());
    register("my_gpu-2").unwrap();
    assert_eq!(Context::new(" MY_gpu-2 : 0").unwrap().info().backend, "reference");
    assert!(Context::new("my_gpu-2:1").unwrap_err().to_string().contains("no device my_gpu-2:1"));
    assert_ne!(Context::new("auto").unwrap().info().backend, "reference");
    for name in ["my_gpu-2", "auto", "cpu", "cuda", "hip", "host", "opencl", "reference", "rocm"] {
        assert!(register(name).unwrap_err().ends_with("is taken"), "{name}");
    }
    for name in ["", "Mine", "a b", "a:1", "a,b"] {
        assert!(register(name).unwrap_err().contains("lower-case"), "{name}");
    }
}
