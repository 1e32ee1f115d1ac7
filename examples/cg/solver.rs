//! Conjugate gradients, with every operation on vectors on the device.

use anyhow::{bail, ensure};
use devmath::{Buffer, Context, SparseMatrix, Statement, dot, norm};

const TOLERANCE: f64 = 1e-8;

/// The vectors of a solve of A x = 1.
pub struct Solver {
    ctx: Context,
    a: SparseMatrix,
    jacobi: Buffer<f64>,
    pub x: Buffer<f64>,
    r: Buffer<f64>,
    p: Buffer<f64>,
    w: Buffer<f64>,
}

impl Solver {
    /// Whatever a GPU has to compile for the iterations is compiled here.
    pub fn new(ctx: &Context, a: &SparseMatrix) -> devmath::Result<Self> {
        let zeros = || ctx.zeros(a.shape()[0]);
        let (jacobi, x, r, p, w) = (zeros()?, zeros()?, zeros()?, zeros()?, zeros()?);
        ctx.sparse_diagonal(&jacobi, a)?;
        ctx.invcol1(&jacobi)?;
        let solver = Self { ctx: ctx.clone(), a: a.clone(), jacobi, x, r, p, w };
        ctx.prepare(solver.multiply())?;
        ctx.prepare(solver.descend(0.0))?;
        ctx.prepare(solver.turn(0.0, 0.0))?;
        Ok(solver)
    }

    /// One pass gives w = A p, and p·w.
    fn multiply(&self) -> impl Statement<Output = f64> {
        let Self { a, p, w, .. } = self;
        (w.set(a.times(p)), dot(p, w))
    }

    /// One pass updates r, and takes both sums over the new r.
    fn descend(&self, alpha: f64) -> impl Statement<Output = (f64, f64)> {
        let Self { jacobi, r, w, .. } = self;
        (r.set(r - alpha * w), norm(r), dot(r, jacobi * r))
    }

    /// x takes its step here, where p is read anyway.
    fn turn(&self, alpha: f64, beta: f64) -> impl Statement<Output = ()> {
        let Self { jacobi, x, r, p, .. } = self;
        (x.set(x + alpha * p), p.set(jacobi * r + beta * p))
    }

    /// Iterates from x = 0, and gives the number of iterations.
    pub fn solve(&self) -> anyhow::Result<usize> {
        let Self { ctx, jacobi, x, r, p, .. } = self;
        let (b_norm, mut rz) = ctx.run((x.set(0.0), r.set(1.0), p.set(jacobi * r), norm(r), dot(r, p)))?;
        let (most, mut residual) = (10 * x.len(), 1.0);
        for iteration in 1..=most {
            let curvature = ctx.run(self.multiply())?;
            ensure!(
                curvature.is_finite(),
                "breakdown in iteration {iteration}: p·Ap is {curvature}, so the numbers overflowed"
            );
            ensure!(
                curvature > 0.0,
                "breakdown in iteration {iteration}: p·Ap is {curvature:e}, so the matrix is not positive definite"
            );
            let (r_norm, next_rz) = ctx.run(self.descend(rz / curvature))?;
            ctx.run(self.turn(rz / curvature, next_rz / rz))?;
            (residual, rz) = (r_norm / b_norm, next_rz);
            if residual <= TOLERANCE {
                return Ok(iteration);
            }
        }
        bail!(
            "no convergence in {most} iterations: the relative residual is {residual:.3e}; the matrix is singular, or nearly so"
        )
    }

    /// |b - A x| / |b|, computed afresh.
    pub fn true_residual(&self) -> devmath::Result<f64> {
        Ok(self.ctx.run(norm(1.0 - self.a.times(&self.x)))? / (self.x.len() as f64).sqrt())
    }

    /// The least that an iteration can move. An entry is a value and a column, and the passes read or write a vector
    /// 2 + 4 + 6 times.
    pub fn bytes_per_iteration(&self) -> usize {
        12 * self.a.entries() + 12 * 8 * self.x.len()
    }
}
