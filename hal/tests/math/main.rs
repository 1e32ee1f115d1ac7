//! The math functions against MPFR. `docs/numerics.md` gives the commands for the longer, ignored tests.

#![cfg(target_os = "linux")]

mod arguments;
mod every_f32;
mod float;
mod mpfr;

use devmath_hal::math::*;

use arguments::Arguments;
use float::Float;
use mpfr::{Mpfr, Operation};

/// Of each random kind of argument.
const SAMPLES: usize = 6000;

/// The largest error in ulps, and its arguments.
fn largest_error<F: Float>(
    mpfr: &Mpfr,
    name: &str,
    function: impl Fn(F, F) -> F,
    arguments: Vec<[F; 2]>,
) -> (f64, [F; 2]) {
    let operation = match name {
        "pow" | "atan2" => Operation::binary(mpfr, name),
        _ => Operation::unary(mpfr, name),
    };
    let errors = arguments.into_iter().map(|[x, y]| (mpfr.error(&operation, [x, y], function(x, y)), [x, y]));
    errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

macro_rules! within_one_ulp {
    ($($name:ident($($argument:ident),+): $single:ident, $double:ident, $arguments:ident;)+) => {
        fn check(name: &str, samples: usize) {
            let Some(mpfr) = Mpfr::load() else { return };
            $(if name == stringify!($name) {
                let single = Arguments::new(&mpfr, samples).$arguments();
                let single = largest_error(&mpfr, name, within_one_ulp!(@binary $single($($argument),+)), single);
                let double = Arguments::new(&mpfr, samples).$arguments();
                let double = largest_error(&mpfr, name, within_one_ulp!(@binary $double($($argument),+)), double);
                println!("{name}: f32 {single:?}, f64 {double:?}");
                assert!(single.0 < 1.0 && double.0 < 1.0);
            })+
        }

        mod is_within_one_ulp {
            $(#[test] fn $name() { super::check(stringify!($name), super::SAMPLES) })+
        }

        #[test]
        #[ignore = "takes minutes"]
        fn many_more_arguments() {
            $(check(stringify!($name), 50 * SAMPLES);)+
        }
    };
    (@binary $function:ident($x:ident)) => { |x, _| $function(x) };
    (@binary $function:ident($x:ident, $y:ident)) => { $function };
}

within_one_ulp! {
    exp(x): exp_f32, exp_f64, for_exp;
    log(x): log_f32, log_f64, for_log;
    pow(x, y): pow_f32, pow_f64, for_pow;
    sin(x): sin_f32, sin_f64, angles;
    cos(x): cos_f32, cos_f64, angles;
    tan(x): tan_f32, tan_f64, angles;
    asin(x): asin_f32, asin_f64, sines;
    acos(x): acos_f32, acos_f64, sines;
    atan2(y, x): atan2_f32, atan2_f64, for_atan2;
    tanh(x): tanh_f32, tanh_f64, for_tanh;
    cbrt(x): cbrt_f32, cbrt_f64, for_cbrt;
}

fn is_same<F: Float>(a: F, b: F) -> bool {
    let (a, b): (f64, f64) = (a.into(), b.into());
    a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan())
}

#[test]
fn floor_ceil_and_copysign_are_exact() {
    let Some(mpfr) = Mpfr::load() else { return };
    for [x, y] in Arguments::<f32>::new(&mpfr, SAMPLES).for_floor() {
        assert!(is_same(floor_f32(x), x.floor()) && is_same(ceil_f32(x), x.ceil()), "{x:e}");
        assert_eq!(copysign_f32(x, y).to_bits(), x.copysign(y).to_bits());
    }
    for [x, y] in Arguments::<f64>::new(&mpfr, SAMPLES).for_floor() {
        assert!(is_same(floor_f64(x), x.floor()) && is_same(ceil_f64(x), x.ceil()), "{x:e}");
        assert_eq!(copysign_f64(x, y).to_bits(), x.copysign(y).to_bits());
    }
}

#[test]
fn fma_rounds_once() {
    assert_eq!(fma_f32(1.0 + f32::EPSILON, 1.0 - f32::EPSILON, -1.0), -f32::EPSILON * f32::EPSILON);
    assert_eq!(fma_f64(1.0 + f64::EPSILON, 1.0 - f64::EPSILON, -1.0), -f64::EPSILON * f64::EPSILON);
}

#[test]
fn the_usual_forms_agree_unless_an_angle_is_rare() {
    type Function<F> = fn(F) -> F;
    fn compare<F: Float>(mpfr: &Mpfr, is_rare: fn(F) -> bool, pairs: [[Function<F>; 2]; 3]) {
        for [x, _] in Arguments::new(mpfr, SAMPLES).angles().into_iter().filter(|&[x, _]| !is_rare(x)) {
            assert!(pairs.iter().all(|[whole, usual]| is_same(whole(x), usual(x))), "{x:?}");
        }
    }
    let Some(mpfr) = Mpfr::load() else { return };
    let single = [[sin_f32, sin_usual_f32], [cos_f32, cos_usual_f32], [tan_f32, tan_usual_f32]];
    compare(&mpfr, is_rare_angle_f32, single);
    let double = [[sin_f64, sin_usual_f64], [cos_f64, cos_usual_f64], [tan_f64, tan_usual_f64]];
    compare(&mpfr, is_rare_angle_f64, double);
}

#[test]
fn the_measure_of_error_sees_wrong_results() {
    let Some(mpfr) = Mpfr::load() else { return };
    let (exp, sin) = (Operation::unary(&mpfr, "exp"), Operation::unary(&mpfr, "sin"));
    let error = |operation, x: f64, result| mpfr.error(operation, [x, 0.0], result);
    // e exceeds its nearest f64 by 1.4456e-16, and an ulp is 4.4409e-16 there.
    assert!((error(&exp, 1.0, std::f64::consts::E) - 0.3255).abs() < 1e-4);
    assert!(error(&exp, 1.0, std::f64::consts::E.next_down()) > 1.0);
    assert!(error(&exp, -744.0, 0.0) > 1.0);
    assert!(error(&exp, 0.0, 1_f64.next_down()) > 1.0);
    assert!(error(&exp, 710.0, f64::MAX) > 1.0 && error(&exp, 709.0, f64::INFINITY) > 1.0);
    assert!(error(&sin, -0.0, 0.0) > 1.0);
    assert!(error(&sin, f64::INFINITY, 0.0) > 1.0 && error(&sin, 1.0, f64::NAN) > 1.0);
}

#[test]
fn the_angles_include_the_closest_of_all_to_a_multiple_of_half_pi() {
    let Some(mpfr) = Mpfr::load() else { return };
    let closest = 6381956970095103.0 * 2_f64.powi(797);
    assert!(Arguments::<f64>::new(&mpfr, 0).angles().iter().any(|&[x, _]| x == closest));
}
