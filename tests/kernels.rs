//! What the CPU backends alone do with a kernel's source. The matrix has what all backends share.

use devmath::{Context, ErrorKind, Grid, Kernel, Output};

/// The array after one launch of a body on 64 points.
fn run(backend: &str, body: &str) -> devmath::Result<Vec<f64>> {
    let kernel = Kernel::<(Output<f64>,)>::from_source(&format!("KERNEL void test(f64 *x) {{ {body} }}"))?;
    let ctx = Context::new(backend)?;
    let x = ctx.upload(&[0.25; 64])?;
    // SAFETY: each body stays within the array, and so short a launch has one thread, so its races are defined.
    unsafe { ctx.launch(&kernel, Grid::new(&[64])?.with_block(&[32])?, (&x,))? };
    ctx.download(&x)
}

#[test]
fn a_race_gives_other_results_on_reference_than_on_host() {
    let races = [
        "x[0] = POINT_X;",
        "SHARED f64 last; EACH_THREAD { last = THREAD; } EACH_THREAD { x[POINT_X] = last; }",
        "SHARED f64 last; last = THREAD; BARRIER(); x[POINT_X] = last;",
        "EACH_THREAD { if (THREAD == 0) x[0] = BLOCK_X; }",
    ];
    for body in races {
        assert_ne!(run("host", body).unwrap(), run("reference", body).unwrap(), "{body}");
    }
}

#[test]
fn the_functions_that_gpus_have_built_in_come_from_the_c_library() {
    let body = "x[POINT_X] = max(sqrt(x[POINT_X]), fabs(-0.125)) + pow(2.0, 3.0 + min(POINT_X, 0)) + erf(1e3 * x[POINT_X]);";
    assert_eq!(run("host", body).unwrap(), [9.5; 64]);
}

#[test]
fn a_float_that_goes_through_an_integer_or_an_f32_keeps_nothing_that_those_lack() {
    for (expression, expected) in [
        ("(f64)(i64)-x[POINT_X]", 0.0),
        ("(f32)(x[POINT_X] + 1e-12)", 0.25_f64),
        ("0.0 - (i64)x[POINT_X]", 0.0),
    ] {
        let found = run("host", &format!("x[POINT_X] = {expression};")).unwrap();
        assert!(found.iter().all(|x| x.to_bits() == expected.to_bits()), "{expression}: {found:?}");
    }
}

#[test]
fn a_shared_variable_with_an_initial_value_is_refused_as_on_a_gpu() {
    let error = run("host", "SHARED f64 s = 0; BARRIER(); x[POINT_X] = s;").unwrap_err();
    assert!(error.to_string().contains("takes_no_initial_value"), "{error}");
}

#[test]
fn variables_that_would_overflow_a_stack_are_refused() {
    for (count, barrier) in [("3 << 20", ""), ("30000", "BARRIER();")] {
        let body =
            format!("volatile f64 own[{count}]; own[POINT_X] = 1; {barrier} x[POINT_X] = own[POINT_X];");
        let error = run("host", &body).unwrap_err();
        assert!(error.kind() == ErrorKind::LimitExceeded && error.to_string().contains("192 KiB"), "{error}");
        assert_eq!(run("host", &body.replace(count, "20000")).unwrap(), [1.0; 64]);
    }
}
