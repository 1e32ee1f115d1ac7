//! Conjugate gradients, with every operation on vectors on the device.

use std::time::{Duration, Instant};

use anyhow::{bail, ensure};
use devmath::{Buffer, Context, Mask, dot, norm};
use nalgebra_sparse::CsrMatrix;

const TOLERANCE: f64 = 1e-8;

/// How far an entry may be from its mirror image, relative to their diagonal. It allows for rounding to `f32`.
const ASYMMETRY: f64 = 1e-6;

pub struct Solution {
    pub x: Vec<f64>,
    pub iterations: usize,
    /// |b - A x| / |b|, computed afresh.
    pub true_residual: f64,
    /// The time of the iterations, without set-up or compilation.
    pub time: Duration,
    /// The least that the iterations can move: each array of each pass once.
    pub bytes_moved: usize,
}

/// A sparse matrix on the device, as its entries.
struct Operator {
    rows: Mask,
    columns: Mask,
    values: Buffer<f64>,
}

impl Operator {
    fn upload(ctx: &Context, a: &CsrMatrix<f64>) -> devmath::Result<Self> {
        let rows: Vec<usize> = a.triplet_iter().map(|(row, _, _)| row).collect();
        Ok(Self {
            rows: ctx.mask(&rows, a.nrows())?,
            columns: ctx.mask(a.col_indices(), a.ncols())?,
            values: ctx.upload(a.values())?,
        })
    }

    /// y = A x
    fn apply(&self, ctx: &Context, y: &Buffer<f64>, x: &Buffer<f64>) -> devmath::Result<()> {
        ctx.rzero(y)?;
        ctx.run(y.at(&self.rows).set(y.at(&self.rows) + &self.values * x.at(&self.columns)))
    }
}

pub fn solve(ctx: &Context, matrix: &CsrMatrix<f64>) -> anyhow::Result<Solution> {
    let n = matrix.nrows();
    let diagonal = diagonal(matrix)?;
    check_symmetry(matrix, &diagonal)?;
    let a = Operator::upload(ctx, matrix)?;
    let jacobi = &ctx.upload(&diagonal)?;
    ctx.invcol1(jacobi)?;

    let [x, r, p, w] = &[ctx.zeros(n)?, ctx.zeros(n)?, ctx.zeros(n)?, ctx.zeros(n)?];
    let (b_norm, mut rz) = ctx.run((r.set(1.0), p.set(jacobi * r), norm(r), dot(r, p)))?;

    // One pass updates x and r, and takes both sums over the new r.
    let descend = |alpha: f64| (x.set(x + alpha * p), r.set(r - alpha * w), norm(r), dot(r, jacobi * r));
    let turn = |beta: f64| p.set(jacobi * r + beta * p);
    // Whatever a GPU has to compile is compiled before the clock starts.
    a.apply(ctx, w, p)?;
    ctx.glsc2(p, w)?;
    ctx.prepare(descend(0.0))?;
    ctx.prepare(turn(0.0))?;

    let (began, mut iterations) = (Instant::now(), 0);
    loop {
        iterations += 1;
        a.apply(ctx, w, p)?;
        let curvature = ctx.glsc2(p, w)?;
        ensure!(
            curvature.is_finite(),
            "breakdown in iteration {iterations}: p·Ap is {curvature}, so the numbers overflowed"
        );
        ensure!(
            curvature > 0.0,
            "breakdown in iteration {iterations}: p·Ap is {curvature:e}, so the matrix is not positive definite"
        );
        let (r_norm, next_rz) = ctx.run(descend(rz / curvature))?;
        if r_norm / b_norm <= TOLERANCE {
            break;
        }
        if iterations == 10 * n {
            let residual = r_norm / b_norm;
            bail!(
                "no convergence in {iterations} iterations: the relative residual is {residual:.3e}; the matrix is singular, or nearly so"
            );
        }
        ctx.run(turn(next_rz / rz))?;
        rz = next_rz;
    }
    let time = began.elapsed();

    a.apply(ctx, w, x)?;
    let true_residual = ctx.run(norm(1.0 - w))? / b_norm;
    // An entry is a value and two indices. The passes read or write a vector 1 + 3 + 2 + 7 + 4 times.
    let bytes_moved = iterations * (16 * matrix.nnz() + 17 * 8 * n);
    Ok(Solution { x: ctx.download(x)?, iterations, true_residual, time, bytes_moved })
}

fn check_symmetry(a: &CsrMatrix<f64>, diagonal: &[f64]) -> anyhow::Result<()> {
    for (row, column, &value) in a.triplet_iter() {
        let (mirrored, i, j) = (a.index_entry(column, row).into_value(), row + 1, column + 1);
        if (value - mirrored).abs() > ASYMMETRY * diagonal[row].sqrt() * diagonal[column].sqrt() {
            bail!(
                "the matrix is not symmetric: entry ({i}, {j}) is {value:?} but entry ({j}, {i}) is {mirrored:?}"
            );
        }
    }
    Ok(())
}

fn diagonal(a: &CsrMatrix<f64>) -> anyhow::Result<Vec<f64>> {
    let entry = |row: usize| {
        let (value, place) = (a.index_entry(row, row).into_value(), row + 1);
        ensure!(
            value > 0.0,
            "breakdown: entry ({place}, {place}) is {value}, so the matrix is not positive definite"
        );
        Ok(value)
    };
    (0..a.nrows()).map(entry).collect()
}
