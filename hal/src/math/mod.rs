//! The math functions, which give the same bits on every backend. `docs/numerics.md` has their errors.
//!
//! Each is defined once, in `definitions/`, for a type `Float`. `single.rs` and `double.rs` hold the constants of
//! `f32` and `f64`, and each compiles that folder. `devmath-generate` translates the same files to C.
//!
//! # Fast loops
//!
//! A Rust loop vectorises if it is compiled with `avx2` and `fma`. Without `fma` the bits are the same, but each fused
//! operation is a call.
//!
//! Only `sin`, `cos` and `tan` branch, for huge angles, and that keeps a Rust loop scalar. Their `_usual` forms do not,
//! and give the same bits unless `is_rare_angle`. So a loop over many values goes like this:
//!
//! ```
//! use devmath_hal::math::{is_rare_angle_f64, sin_f64, sin_usual_f64};
//!
//! let (angles, mut sines) = ([0.5, 1e22], [0.0; 2]);
//! if angles.iter().fold(false, |any, &x| any | is_rare_angle_f64(x)) {
//!     sines.iter_mut().zip(angles).for_each(|(y, x)| *y = sin_f64(x));
//! } else {
//!     sines.iter_mut().zip(angles).for_each(|(y, x)| *y = sin_usual_f64(x));
//! }
//! assert_eq!(sines, [0.479425538604203, -0.8522008497671888]);
//! ```
//!
//! C needs nothing of the kind: a plain loop that calls `devmath_sin_f64` is vectorised. On the host it must
//! be compiled with the options of `simd::c_attempts`, or it gives the same bits slowly.

#![allow(clippy::duplicate_mod, reason = "the definitions are compiled once for each type")]
#![allow(clippy::unnecessary_cast, reason = "a cast that does nothing in one type is needed in the other")]
#![allow(clippy::approx_constant, clippy::excessive_precision, reason = "C needs the constants' digits")]

mod double;
mod single;

pub use double::definitions::{
    acos as acos_f64, asin as asin_f64, atan2 as atan2_f64, cbrt as cbrt_f64, ceil as ceil_f64,
    copysign as copysign_f64, cos as cos_f64, cos_usual as cos_usual_f64, exp as exp_f64, floor as floor_f64,
    fma as fma_f64, is_rare_angle as is_rare_angle_f64, log as log_f64, pow as pow_f64, sin as sin_f64,
    sin_usual as sin_usual_f64, tan as tan_f64, tan_usual as tan_usual_f64, tanh as tanh_f64,
};
pub use single::definitions::{
    acos as acos_f32, asin as asin_f32, atan2 as atan2_f32, cbrt as cbrt_f32, ceil as ceil_f32,
    copysign as copysign_f32, cos as cos_f32, cos_usual as cos_usual_f32, exp as exp_f32, floor as floor_f32,
    fma as fma_f32, is_rare_angle as is_rare_angle_f32, log as log_f32, pow as pow_f32, sin as sin_f32,
    sin_usual as sin_usual_f32, tan as tan_f32, tan_usual as tan_usual_f32, tanh as tanh_f32,
};
