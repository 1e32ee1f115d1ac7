//! Arguments that overlap, device scalars, constants and atomics.

use devmath::{Complex, DType, Element, Grid, Input, Kernel, Output, Scalar};

use super::{SEVERAL, needs_compiler};
use crate::cases::Cases;
use crate::trial::{Check, Stop, Trial, ensure_eq};

pub fn add(cases: &mut Cases) {
    cases.add("kernel/overlap", overlap);
    cases.add("kernel/constants", constants);
    cases.add_for::<i32>("kernel/atomics", "with-scalars", |trial| atomics::<i32>(trial, 1));
    cases.add_for::<i64>("kernel/atomics", "with-scalars", |trial| atomics::<i64>(trial, 1 << 33));
}

fn overlap(trial: &mut Trial<'_>) -> Check {
    needs_compiler(trial)?;
    let kernel: Kernel<(Output<i32>, Input<i32>)> = Kernel::named(SEVERAL, "doubled_twice", &[])?;
    let (ctx, grid) = (trial.ctx, Grid::new(&[37])?);
    let (x, y) = (ctx.upload(&Vec::from_iter(0..37))?, ctx.zeros(37)?);
    for (to, factor) in [(&y, 3), (&x, 4), (&y, 12)] {
        // SAFETY: each point touches its own element of each.
        unsafe { ctx.launch(&kernel, grid, (to, &x))? };
        ensure_eq("the result", ctx.download(to)?, Vec::from_iter((0..37).map(|value| factor * value)))?;
    }
    Ok(())
}

/// Each must arrive with all its bits, and as one term.
fn constants(trial: &mut Trial<'_>) -> Check {
    needs_compiler(trial)?;
    let source = "KERNEL void constants(Whole *whole, f32 *real) {
        whole[0] = LEAST, whole[1] = 3-NEGATIVE;
        real[0] = THIRD, real[1] = IM(TURN);
    }";
    let given = [
        ("Whole", DType::I64.into()),
        ("LEAST", i64::MIN.into()),
        ("NEGATIVE", (-2).into()),
        ("THIRD", (1.0_f32 / 3.0).into()),
        ("TURN", Complex::new(1.0_f32, -1e-30).into()),
    ];
    let kernel: Kernel<(Output<i64>, Output<f32>)> = Kernel::named(source, "constants", &given)?;
    let (whole, real) = (trial.ctx.zeros(2)?, trial.ctx.zeros(2)?);
    // SAFETY: the one point writes two elements of each.
    unsafe { trial.ctx.launch(&kernel, Grid::new(&[1])?, (&whole, &real))? };
    ensure_eq("the integers", trial.ctx.download(&whole)?, vec![i64::MIN, 5])?;
    ensure_eq("the floats", trial.ctx.download(&real)?, vec![1.0 / 3.0, -1e-30])
}

fn atomics<T: Element>(trial: &mut Trial<'_>, scale: i64) -> Check {
    needs_compiler(trial)?;
    let (ctx, name) = (trial.ctx, format!("tally_{}", T::DTYPE));
    let kernel = Kernel::<(Output<T>, Input<T>, Input<T>, Output<T>)>::named(SEVERAL, &name, &[])?;
    let typed =
        |values: &[i64]| Vec::from_iter(values.iter().map(|&value| T::convert_from(Scalar::I64(value))));
    for len in trial.allowed([1, 37, 20_001]) {
        trial.trying(format_args!("length {len}"));
        let values = Vec::from_iter((0..len).map(|_| trial.rng.i64(-1000 * scale..1000 * scale)));
        let (results, x) = (ctx.zeros(6)?, ctx.upload(&typed(&values))?);
        let (offset, last) = (ctx.upload(&typed(&[-3]))?, ctx.zeros(1)?);
        // SAFETY: the results are touched only by atomics, and one point writes the last.
        match unsafe { ctx.launch(&kernel, Grid::new(&[len])?, (&results, &x, &offset, &last)) } {
            Err(error) if error.to_string().contains("no_64_bit_atomics") => {
                return Err(Stop::Skipped("the device has no 64-bit atomics".into()));
            }
            launched => launched?,
        }
        let shifted = || values.iter().map(|value| value - 3);
        let [least, most] = [i64::min, i64::max].map(|pick| shifted().fold(0, pick));
        let bits = shifted().fold(0, |bits, value| bits | value & 0x5555);
        ensure_eq(
            "the results",
            ctx.download(&results)?,
            typed(&[shifted().sum(), least, most, bits, 1, 7]),
        )?;
        ensure_eq("the last", ctx.download(&last)?, typed(&[values[len - 1] - 3]))?;
    }
    Ok(())
}
