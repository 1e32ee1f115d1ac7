//! Sparse products, and line solves.

use devmath::{Buffer, Context, SparseMatrix, dot};

use super::check::Total;
use super::sections::cube;
use super::{Workload, check, no_values};
use crate::Arrays;
use crate::arrays::{Data, random};

const VALUES: Data = Data::Input(0);
const X: Data = Data::Input(1);

/// The lower, the main and the upper diagonal of the line solves: those of a compact derivative of order 6.
pub const DIAGONALS: [f64; 3] = [1.0 / 3.0, 1.0, 1.0 / 3.0];

/// The pattern of a square sparse matrix, in compressed rows.
pub struct Csr {
    /// Where each row's entries start, and where the last one's end.
    pub starts: Vec<i32>,
    /// Each entry's column.
    pub columns: Vec<i32>,
}

/// A kind of matrix, made with at most so many entries.
pub type Pattern = fn(usize) -> Csr;

/// The patterns of the benchmark.
pub const PATTERNS: [(&str, Pattern); 3] = [
    ("7-point", Csr::seven_points),
    ("27-point", |entries| Csr::stencil(entries, 27, 3)),
    ("uneven", Csr::uneven),
];

impl Csr {
    /// That of the Laplacian on the largest cube that has at most so many entries.
    pub fn seven_points(entries: usize) -> Self {
        Self::stencil(entries, 7, 1)
    }

    /// A point's neighbours are a step away along at most `reach` axes.
    fn stencil(entries: usize, points: usize, reach: usize) -> Self {
        let edge = (((entries / points) as f64 + 0.5).cbrt() as i32).max(1);
        Self::of_rows((0..edge.pow(3)).map(|row| {
            (0..27).filter_map(move |code: i32| {
                let steps = [1, 3, 9].map(|digit| code / digit % 3 - 1);
                let is_inside = (0..3)
                    .all(|axis| (0..edge).contains(&(row / edge.pow(axis as u32) % edge + steps[axis])));
                (is_inside && steps.iter().filter(|&&step| step != 0).count() <= reach)
                    .then_some(row + steps[0] + edge * (steps[1] + edge * steps[2]))
            })
        }))
    }

    /// The lengths have a power law from 2 to 2000, with a mean of about 15. Columns lie within 10,000 of the diagonal.
    fn uneven(entries: usize) -> Self {
        let rows = (entries / 17).max(1);
        let mut left = entries;
        Self::of_rows((0..rows).map(|row| {
            let length = (2 * 1_000_000 / (1000 + random(5, row) as usize % 1_000_000)).min(left);
            left -= length;
            let column =
                |k: usize| (row + 10_000 * (rows - 1) + random(6, 2048 * row + k) as usize % 20_000) % rows;
            let mut columns = Vec::from_iter((0..length).map(|k| column(k) as i32));
            columns.sort_unstable();
            columns
        }))
    }

    fn of_rows(rows: impl Iterator<Item: IntoIterator<Item = i32>>) -> Self {
        let mut csr = Self { starts: vec![0], columns: Vec::new() };
        for row in rows {
            csr.columns.extend(row);
            csr.starts.push(csr.columns.len() as i32);
        }
        csr
    }

    /// The number of rows, and of columns.
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// Each entry's row.
    pub fn row_indices(&self) -> Vec<usize> {
        let of_row = |(row, &[start, end]): (usize, &[i32; 2])| (start..end).map(move |_| row);
        self.starts.array_windows().enumerate().flat_map(of_row).collect()
    }

    /// The matrix with this pattern and these values.
    pub fn upload(&self, ctx: &Context, values: &[f64]) -> devmath::Result<SparseMatrix> {
        ctx.sparse_from_rows([self.rows(); 2], &self.starts, &self.columns, values, 0)
    }

    /// The operands of `y = A x`: `y`, the values and `x`.
    pub(super) fn operands(&self, arrays: &Arrays) -> devmath::Result<[Buffer<f64>; 3]> {
        let (n, entries) = (self.rows(), self.columns.len());
        Ok([arrays.output(0)?.view(..n)?, arrays.get(VALUES)?.view(..entries)?, arrays.get(X)?.view(..n)?])
    }

    /// That product, as `call` does it. The bytes are those of compressed rows.
    pub(super) fn workload(
        &self,
        operands: &[Buffer<f64>; 3],
        call: impl Fn() -> devmath::Result<()> + 'static,
    ) -> devmath::Result<Workload> {
        let term = |entry: i32| VALUES.at(entry as usize) * X.at(self.columns[entry as usize] as usize);
        let expected = Vec::from_iter(
            self.starts.array_windows().map(|&[start, end]| (start..end).map(term).sum::<f64>()),
        );
        let (bytes, outputs) = (12 * self.columns.len() + 20 * self.rows(), [operands[0].clone()]);
        Workload::new(
            bytes,
            operands,
            move || call().map(no_values),
            move |run| check::stores(&outputs, run, &|_, row| expected[row]).map(drop),
        )
    }
}

/// `y = A x`, where the values of `A` are random and nearly fill one of the arrays.
pub fn product(arrays: &Arrays, pattern: Pattern) -> anyhow::Result<(Workload, Csr)> {
    let (ctx, csr) = (arrays.ctx.clone(), pattern(arrays.len));
    let operands = csr.operands(arrays)?;
    let ([y, _, x], a) = (operands.clone(), csr.upload(&ctx, &ctx.download(&operands[1])?)?);
    Ok((csr.workload(&operands, move || ctx.run(y.set(a.times(&x))))?, csr))
}

/// The same with a matrix that is made afresh for each product, from triplets that run backward.
pub fn building(arrays: &Arrays) -> anyhow::Result<Workload> {
    let (ctx, csr) = (arrays.ctx.clone(), Csr::seven_points(arrays.len));
    let (operands, shape, mut rows, mut columns) =
        (csr.operands(arrays)?, [csr.rows(); 2], csr.row_indices(), csr.columns.clone());
    let ([y, _, x], mut values) = (operands.clone(), ctx.download(&operands[1])?);
    rows.reverse();
    columns.reverse();
    values.reverse();
    Ok(csr.workload(&operands, move || {
        ctx.run(y.set(ctx.sparse_from_triplets(shape, &rows, &columns, &values, 0)?.times(&x)))
    })?)
}

/// An iteration of conjugate gradients with an unknown for each element of a cube: three passes, two of which wait for
/// their sums. The step is tiny and fixed, so that it can be repeated without converging.
pub fn cg_iteration(arrays: &Arrays) -> anyhow::Result<Workload> {
    const STEP: f64 = 1.0 / (1_u64 << 30) as f64;
    let (ctx, csr) = (arrays.ctx.clone(), Csr::seven_points(7 * arrays.len));
    let (n, entries) = (csr.rows(), csr.columns.len());
    let a = csr.upload(&ctx, &vec![0.25; entries])?;
    let fresh = |data: Data| data.upload::<f64>(&ctx, n);
    let vectors = [fresh(Data::Output(0))?, fresh(Data::Output(1))?, fresh(Data::Output(2))?, ctx.zeros(n)?];
    let ([x, r, p, w], outputs) = (vectors.clone(), vectors[..3].to_vec());
    let call = move || {
        let curvature = ctx.run((w.set(a.times(&p)), dot(&p, &w)))?;
        let residual = ctx.run((r.set(&r - STEP * &w), dot(&r, &r)))?;
        ctx.run((x.set(&x + STEP * &p), p.set(&r + 0.5 * &p)))?;
        Ok([curvature, residual])
    };
    let check = move |run: &super::Run| {
        let ([x, r, p], ctx) = ([0, 1, 2].map(|k| move |i| Data::Output(k).at(i)), outputs[0].context());
        for (k, output) in outputs.iter().enumerate() {
            ctx.upload_into(output, &Vec::from_iter((0..n).map(|i| Data::Output(k).at(i))))?;
        }
        let row = |&[start, end]: &[i32; 2]| {
            (start..end).map(|entry| 0.25 * p(csr.columns[entry as usize] as usize)).sum()
        };
        let w: Vec<f64> = csr.starts.array_windows().map(row).collect();
        let next_r = |i| r(i) - STEP * w[i];
        let found =
            check::stores(&outputs, run, &|k, i| [x(i) + STEP * p(i), next_r(i), next_r(i) + 0.5 * p(i)][k])?;
        check::totals(&found, &[Total::sum(n, |i| p(i) * w[i]), Total::sum(n, |i| next_r(i).powi(2))])
    };
    Ok(Workload::new(12 * entries + 10 * 8 * n, &vectors, call, check)?)
}

/// Solves along an axis of a cube. The operands are the solution and the right-hand side. It also gives the cube's side.
pub fn line_solves(arrays: &Arrays, axis: usize, is_periodic: bool) -> anyhow::Result<(Workload, usize)> {
    let (ctx, (rhs, side), (x, _)) =
        (arrays.ctx.clone(), cube(&arrays.get(Data::Input(0))?)?, cube(&arrays.output(0)?)?);
    let ([lower, diagonal, upper], is_periodic) =
        (DIAGONALS.map(|value| vec![value; side]), is_periodic && side >= 3);
    let factor = if is_periodic { Context::periodic_tridiagonal } else { Context::tridiagonal };
    let (matrix, operands, step) =
        (factor(&ctx, &lower, &diagonal, &upper)?, [x.buffer()?, rhs.buffer()?], side.pow(axis as u32));
    let (solution, bytes) = (operands[0].clone(), 16 * x.len());
    let check = move |run: &super::Run| {
        let ctx = solution.context();
        ctx.rzero(&solution)?;
        run(1)?;
        let x = ctx.download(&solution)?;
        for (at, own) in x.iter().enumerate() {
            let i = at / step % side;
            let neighbour = |j: usize, exists: bool| {
                if exists || is_periodic { x[at - i * step + j % side * step] } else { 0.0 }
            };
            let found = DIAGONALS[0] * neighbour(i + side - 1, i > 0)
                + DIAGONALS[1] * own
                + DIAGONALS[2] * neighbour(i + 1, i + 1 < side);
            anyhow::ensure!(
                (found - Data::Input(0).at(at)).abs() <= 1e-13,
                "element {at} does not solve its row"
            );
        }
        Ok(())
    };
    Ok((
        Workload::new(
            bytes,
            &operands,
            move || ctx.solve_lines(&x, &matrix, &rhs, axis).map(no_values),
            check,
        )?,
        side,
    ))
}
