//! The heat equation on a square, by explicit steps of a kernel of our own.

use std::f64::consts::PI;

use anyhow::ensure;
use devmath::{Context, Grid, Input, Kernel, Output, abs, max, sum};

/// Points along each side, the two on the cold boundary included.
const SIDE: usize = 130;
const STEPS: i32 = 200;
/// The diffusivity times the time step, over the square of the spacing.
const RATE: f64 = 0.2;

fn main() -> anyhow::Result<()> {
    let ctx = Context::from_env()?;
    let step: Kernel<(Output<f64>, Input<f64>, f64)> = Kernel::from_source(include_str!("heat.cl"))?;

    // The lowest mode keeps its shape, and decays by a known factor in each step.
    let angle = PI / (SIDE - 1) as f64;
    let wave = |i: usize| if i == SIDE - 1 { 0.0 } else { (angle * i as f64).sin() };
    let mode: Vec<f64> = (0..SIDE * SIDE).map(|at| wave(at % SIDE) * wave(at / SIDE)).collect();
    let decay = (1.0 - 4.0 * RATE * (1.0 - angle.cos())).powi(STEPS);

    let (start, mut u, mut next) = (ctx.upload(&mode)?, ctx.upload(&mode)?, ctx.zeros(mode.len())?);
    let interior = Grid::new(&[SIDE - 2, SIDE - 2])?;
    for _ in 0..STEPS {
        // SAFETY: an interior point writes its own element, and its four neighbours are in the array.
        unsafe { ctx.launch(&step, interior, (&next, &u, RATE))? };
        std::mem::swap(&mut u, &mut next);
    }

    let (heat, error) = ctx.run((sum(&u), max(abs(&u - decay * &start))))?;
    println!("after {STEPS} steps the heat is {heat}, and the largest error is {error:e}");
    ensure!(error < 1e-12, "the mode did not decay as it should");
    Ok(())
}
