//! Kernels whose threads work together.

use devmath::{Constant, Float, Grid, Input, Kernel, Output};

use super::{SEVERAL, draw, needs_compiler};
use crate::array::Array;
use crate::cases::Cases;
use crate::sample::Sample;
use crate::trial::{Check, Trial};

pub fn add(cases: &mut Cases) {
    cases.add_for::<f64>("kernel/laplacian", "phases", |trial| laplacian::<f64>(trial, 8, true));
    cases.add_for::<f32>("kernel/laplacian", "phases", |trial| laplacian::<f32>(trial, 3, true));
    cases.add_for::<f32>("kernel/laplacian", "barriers", |trial| laplacian::<f32>(trial, 4, false));
    cases.add("kernel/large-blocks", large_blocks);
}

fn laplacian<T: Sample + Float>(trial: &mut Trial<'_>, n: usize, in_phases: bool) -> Check {
    needs_compiler(trial)?;
    let constants: [(_, Constant); 3] =
        [("N", (n as i32).into()), ("T", T::DTYPE.into()), ("IN_PHASES", i32::from(in_phases).into())];
    let kernel = Kernel::<(Output<T>, Input<T>, Input<T>, Input<T>, T)>::named(
        include_str!("../../../kernels/laplacian.cl"),
        "laplacian",
        &constants,
    )?;
    let points = n * n * n;
    for elements in [1, 11] {
        if elements > 1 && !trial.allows(elements * points) {
            continue;
        }
        trial.trying(format_args!("{elements} elements"));
        let len = elements * points;
        let (mut w, u, d, g) =
            (draw::<T>(trial, len)?, draw(trial, len)?, draw(trial, n * n)?, draw(trial, 6 * len)?);
        let (h, grid) = (T::ordinary(&mut trial.rng), Grid::new(&[n * elements, n])?.with_block(&[n, n])?);
        // SAFETY: the arrays have every element, and each block writes its own.
        unsafe { trial.ctx.launch(&kernel, grid, (&w.buffer, &u.buffer, &d.buffer, &g.buffer, h))? };
        let parts = u.expected().chunks(points).zip(g.expected().chunks(6 * points));
        let expected = parts.flat_map(|(u, g)| of_element(n, u, d.expected(), g, h));
        expected.enumerate().for_each(|(at, value)| w.expect(at, value));
        w.verify(trial.ctx, "w")?;
    }
    Ok(())
}

/// It adds in the kernel's order.
fn of_element<T: Float>(n: usize, u: &[T], d: &[T], g: &[T], h: T) -> Vec<T> {
    let place = |i, j, k| i + n * (j + n * k);
    let indices = || (0..u.len()).map(|at| [at % n, at / n % n, at / n / n]);
    let sum = |term: &dyn Fn(usize) -> T| (0..n).fold(T::zero(), |sum, l| sum + term(l));
    let flux = Vec::from_iter(indices().map(|[i, j, k]| {
        let r = sum(&|l| d[i + n * l] * u[place(l, j, k)]);
        let s = sum(&|l| d[j + n * l] * u[place(i, l, k)]);
        let t = sum(&|l| d[k + n * l] * u[place(i, j, l)]);
        let factor = |number: usize| g[place(i, j, k) + number * u.len()];
        [[0, 1, 2], [1, 3, 4], [2, 4, 5]].map(|[a, b, c]| h * (factor(a) * r + factor(b) * s + factor(c) * t))
    }));
    let divergence = |[i, j, k]: [usize; 3]| {
        let in_layer =
            sum(&|l| d[l + n * i] * flux[place(l, j, k)][0] + d[l + n * j] * flux[place(i, l, k)][1]);
        (0..n).fold(T::zero(), |sum, l| {
            let sum = sum + d[l + n * k] * flux[place(i, j, l)][2];
            if l == k { sum + in_layer } else { sum }
        })
    };
    indices().map(divergence).collect()
}

/// The grids end inside a block along each axis.
fn large_blocks(trial: &mut Trial<'_>) -> Check {
    needs_compiler(trial)?;
    let launches =
        [("block_totals", [9, 10, 11], [8, 8, 8]), ("block_totals_at_barriers", [33, 35, 1], [32, 32, 1])];
    for (name, extents @ [nx, ny, nz], mut block) in launches {
        // The device's own limit is the most that can be asked of it.
        while block.iter().product::<usize>() > trial.ctx.info().block_threads {
            block[1] /= 2;
        }
        trial.trying(format_args!("{name} in blocks of {block:?}"));
        let kernel: Kernel<(Output<i32>, Input<i32>)> = Kernel::named(SEVERAL, name, &[])?;
        let values = Vec::from_iter((0..nx * ny * nz).map(|_| trial.rng.i32(-1000..1000)));
        let (mut to, from) = (Array::new(trial.ctx, &values, 1)?, trial.ctx.upload(&values)?);
        // SAFETY: each point of the grid touches its own elements, and every thread reaches each barrier.
        unsafe { trial.ctx.launch(&kernel, Grid::new(&extents)?.with_block(&block)?, (&to.buffer, &from))? };
        let block_of =
            |at: usize| at % nx / block[0] + nx * (at / nx % ny / block[1] + ny * (at / nx / ny / block[2]));
        let mut totals = vec![0; values.len()];
        values.iter().enumerate().for_each(|(at, value)| totals[block_of(at)] += value);
        (0..values.len()).for_each(|at| to.expect(at, totals[block_of(at)]));
        to.verify(trial.ctx, "totals")?;
    }
    Ok(())
}
