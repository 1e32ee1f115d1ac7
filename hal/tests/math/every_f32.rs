//! Every `f32`, for the functions of one argument.
//!
//! The reference is the same function in `f64`, which the other tests hold within 2^−29 ulps of `f32` from MPFR's.

#![cfg(target_arch = "x86_64")]

use devmath_hal::math::*;

const BATCH: u32 = 1 << 10;

/// An even or odd function only sets its result's sign from its argument's, so half of the bits are enough for it.
const POSITIVE: u64 = 1 << 31;
const ALL: u64 = 1 << 32;

/// In ulps, by the rules of `Mpfr::error`.
#[inline(always)]
fn error(result: f32, truth: f64) -> f64 {
    let end = f64::from(f32::MAX) + 2_f64.powi(104);
    let limited = |x: f64| if x.abs() > end { end } else { x.abs() };
    let power = f64::from_bits(limited(truth).to_bits() & f64::INFINITY.to_bits());
    let ulp = power.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON);
    let distance = (limited(result.into()) - limited(truth)).abs() / ulp;
    let is_wrong = result.is_nan()
        | truth.is_nan()
        | (result.is_sign_negative() != truth.is_sign_negative())
        | (((truth == 0.0) | (truth.abs() >= end)) & (distance != 0.0));
    let unless_nan = if is_wrong { f64::INFINITY } else { distance };
    if result.is_nan() & truth.is_nan() { 0.0 } else { unless_nan }
}

macro_rules! sweep {
    ($end:expr, $bound:expr, $single:path, $double:path $(, $usual_single:path, $usual_double:path)?) => {{
        #[target_feature(enable = "avx2,fma")]
        fn batch(first: u32, errors: &mut [f64; BATCH as usize]) {
            $(if !(first..=first + (BATCH - 1)).any(|bits| is_rare_angle_f32(f32::from_bits(bits))) {
                for (at, slot) in errors.iter_mut().enumerate() {
                    let x = f32::from_bits(first.wrapping_add(at as u32));
                    *slot = error($usual_single(x), $usual_double(x.into()));
                }
                return;
            })?
            for (at, slot) in errors.iter_mut().enumerate() {
                let x = f32::from_bits(first.wrapping_add(at as u32));
                *slot = error($single(x), $double(x.into()));
            }
        }
        let (mut errors, mut worst) = ([0.0; BATCH as usize], (0.0, 0.0));
        for first in (0..$end).step_by(BATCH as usize).map(|first| first as u32) {
            // SAFETY: the test has checked that the CPU has these instructions.
            unsafe { batch(first, &mut errors) };
            if errors.iter().fold(false, |any, &error| any | (error > worst.0)) {
                let (at, &error) = errors.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
                worst = (error, f32::from_bits(first + at as u32));
            }
        }
        println!("{}: {:.4} ulps at {:e}", stringify!($single), worst.0, worst.1);
        assert!(worst.0 < $bound);
    }};
}

#[test]
#[ignore = "takes minutes"]
fn every_f32_is_within_one_ulp() {
    assert!(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"), "it needs AVX2 and FMA");
    sweep!(ALL, 1.0, exp_f32, exp_f64);
    sweep!(ALL, 1.0, log_f32, log_f64);
    sweep!(POSITIVE, 1.0, asin_f32, asin_f64);
    sweep!(ALL, 1.0, acos_f32, acos_f64);
    sweep!(POSITIVE, 1.0, tanh_f32, tanh_f64);
    sweep!(POSITIVE, 1.0, cbrt_f32, cbrt_f64);
    sweep!(ALL, f64::MIN_POSITIVE, floor_f32, f64::floor);
    sweep!(ALL, f64::MIN_POSITIVE, ceil_f32, f64::ceil);
    sweep!(POSITIVE, 1.0, sin_f32, sin_f64, sin_usual_f32, sin_usual_f64);
    sweep!(POSITIVE, 1.0, cos_f32, cos_f64, cos_usual_f32, cos_usual_f64);
    sweep!(POSITIVE, 1.0, tan_f32, tan_f64, tan_usual_f32, tan_usual_f64);
}
