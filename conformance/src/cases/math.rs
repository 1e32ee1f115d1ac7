//! Every math function gives the bits of its definition, whose accuracy the hal's own tests measure.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_4, PI};

use devmath::hal::math as defined;
use devmath::math::{
    acos, asin, atan2, cbrt, ceil, copysign, cos, exp, floor, fma, log, pow, sin, tan, tanh,
};
use devmath::{Buffer, Context, Float, Grid, Input, Kernel, Output, Result};
use fastrand::Rng;

use super::Cases;
use super::kernels::needs_compiler;
use super::pointwise::{Expression, check};
use crate::array::Array;
use crate::sample::Sample;
use crate::trial::{Check, Stop, Trial};

macro_rules! expressions {
    ($($of_one:ident $one:ident),*; $($of_two:ident $two:ident),*; $fma:ident) => {
        [
            $((concat!(stringify!($of_one), "(x)"), |x, _, _| defined::$one(x)),)*
            $((concat!(stringify!($of_two), "(x, y)"), |x, y, _| defined::$two(x, y)),)*
            ("fma(x, y, z)", defined::$fma),
        ]
    };
}

const IN_F32: [Expression<f32>; 15] = expressions!(
    exp exp_f32, log log_f32, sin sin_f32, cos cos_f32, tan tan_f32, asin asin_f32, acos acos_f32,
    tanh tanh_f32, cbrt cbrt_f32, floor floor_f32, ceil ceil_f32;
    pow pow_f32, atan2 atan2_f32, copysign copysign_f32;
    fma_f32
);

const IN_F64: [Expression<f64>; 15] = expressions!(
    exp exp_f64, log log_f64, sin sin_f64, cos cos_f64, tan tan_f64, asin asin_f64, acos acos_f64,
    tanh tanh_f64, cbrt cbrt_f64, floor floor_f64, ceil ceil_f64;
    pow pow_f64, atan2 atan2_f64, copysign copysign_f64;
    fma_f64
);

pub fn add(cases: &mut Cases) {
    // The angle that is nearest to a multiple of π/2, and where `exp` overflows, turns subnormal and vanishes.
    let hard_f32 = [16_367_173.0 * 2_f32.powi(72), 88.722_84, 87.336_55, 95.0, 103.972_08];
    let hard_f64 =
        [6_381_956_970_095_103.0 * 2_f64.powi(797), 709.782_712_893_384, 708.396_42, 730.0, 745.133_219_1];
    cases.add_for::<f32>("math/functions", "all", move |trial| in_formulas(trial, &IN_F32, hard_f32));
    cases.add_for::<f64>("math/functions", "all", move |trial| in_formulas(trial, &IN_F64, hard_f64));
    cases.add_for::<f32>("kernel/functions", "all", move |trial| in_a_kernel(trial, &IN_F32, hard_f32));
    cases.add_for::<f64>("kernel/functions", "all", move |trial| in_a_kernel(trial, &IN_F64, hard_f64));
}

fn in_formulas<T: Sample + Float>(
    trial: &mut Trial<'_>,
    expressions: &[Expression<T>],
    hard: [T; 5],
) -> Check {
    needs_fma(trial)?;
    let inputs = inputs(trial, hard);
    check(trial, expressions, formulas, &inputs)
}

fn in_a_kernel<T: Sample + Float>(
    trial: &mut Trial<'_>,
    expressions: &[Expression<T>],
    hard: [T; 5],
) -> Check {
    needs_fma(trial).and_then(|()| needs_compiler(trial))?;
    let kernel: Kernel<(Output<T>, Input<T>)> =
        Kernel::named(include_str!("../../kernels/functions.cl"), "functions", &[("T", T::DTYPE.into())])?;
    for points in inputs(trial, hard) {
        let (ctx, len) = (trial.ctx, points.len());
        let arguments =
            ctx.upload(&Vec::from_iter((0..3).flat_map(|k| points.iter().map(move |point| point[k]))))?;
        let mut results = Array::new(ctx, &vec![T::zero(); expressions.len() * len], 1)?;
        // SAFETY: a point touches its own element of each row.
        unsafe { ctx.launch(&kernel, Grid::new(&[len])?, (&results.buffer, &arguments))? };
        for (row, (_, model)) in expressions.iter().enumerate() {
            points
                .iter()
                .enumerate()
                .for_each(|(i, &[x, y, z])| results.expect(row * len + i, model(x, y, z)));
        }
        trial.trying(format_args!("a row of {len} for each function"));
        results.verify(ctx, "results")?;
    }
    Ok(())
}

/// A device that says so itself cannot give the functions' bits.
fn needs_fma(trial: &Trial<'_>) -> Check {
    match &trial.ctx.info().bits_caveat {
        Some(caveat) if caveat.contains(" in fma") => Err(Stop::Skipped(caveat.clone())),
        _ => Ok(()),
    }
}

/// Lists of arguments.
fn inputs<T: Sample + Float>(trial: &mut Trial<'_>, hard: [T; 5]) -> Vec<Vec<[T; 3]>> {
    let edges = edges(hard);
    // With -xy as its addend, a fused product gives the product's rounding error.
    let pairs = edges.iter().flat_map(|&x| edges.iter().map(move |&y| [x, y, -(x * y)]));
    let mut inputs: Vec<Vec<_>> =
        trial.allows(edges.len().pow(2)).then(|| pairs.collect()).into_iter().collect();
    for len in trial.allowed([1, 37, 1100, 4500]) {
        // Some vectors have only usual arguments, and others mix them with those that take a rare path.
        let mut point = |i: usize| {
            let [x, y, z] = [(); 3].map(|()| argument(&mut trial.rng, &edges, i % 128 >= 64 || len < 64));
            [x, y, if i.is_multiple_of(2) { z } else { -(x * y) }]
        };
        inputs.push((0..len).map(&mut point).collect());
    }
    inputs
}

/// Special values and hard arguments, with both signs.
fn edges<T: Float>(hard: [T; 5]) -> Vec<T> {
    let (one, epsilon, normal) = (T::one(), T::epsilon(), T::min_positive_value());
    let half = T::from_f64(0.5);
    let limits =
        [T::nan(), T::infinity(), T::max_value(), normal, normal * T::from_f64(0.3), normal * epsilon];
    let near_one = [one, one + epsilon, one - half * epsilon, epsilon];
    // Around the size from which every value is whole.
    let whole = [epsilon.recip() - half, epsilon.recip() + one];
    let plain = [0.0, 0.5, 2.0, 2.5, 3.0, 27.0, 140.0, 1060.0, FRAC_PI_4, FRAC_PI_2, PI, 1e5 * PI, 1e9, 1e22];
    let magnitudes = [&hard[..], &limits, &near_one, &whole, &plain.map(T::from_f64)].concat();
    magnitudes.into_iter().flat_map(|x| [x, -x]).collect()
}

fn argument<T: Sample + Float>(rng: &mut Rng, edges: &[T], may_be_rare: bool) -> T {
    match rng.u8(..if may_be_rare { 5 } else { 2 }) {
        0 => T::ordinary(rng),
        1 => T::from_f64(2.0 * rng.f64() - 1.0),
        2 => edges[rng.usize(..edges.len())],
        3 => T::from_f64(f64::from(rng.i32(..) >> rng.u32(..31)) * FRAC_PI_2),
        _ => bytemuck::pod_read_unaligned(&rng.u64(..).to_ne_bytes()[..size_of::<T>()]),
    }
}

fn formulas<T: Float>(ctx: &Context, [x, y, z]: [&Buffer<T>; 3], out: &[&Buffer<T>]) -> Result<()> {
    ctx.run((
        (out[0].set(exp(x)), out[1].set(log(x)), out[2].set(sin(x)), out[3].set(cos(x)), out[4].set(tan(x))),
        (out[5].set(asin(x)), out[6].set(acos(x)), out[7].set(tanh(x)), out[8].set(cbrt(x))),
        (out[9].set(floor(x)), out[10].set(ceil(x)), out[11].set(pow(x, y)), out[12].set(atan2(x, y))),
        (out[13].set(copysign(x, y)), out[14].set(fma(x, y, z))),
    ))
}
