//! Sparse matrices, against a loop over their entries.

use devmath::hal::Arithmetic;
use devmath::{Argument, Complex, ErrorKind, Inexact, Script, SparseMatrix, Sums, Variable, dot};
use fastrand::Rng;

use super::sections::{Cut, needs_sections};
use super::sums::true_sum;
use super::{Cases, for_types};
use crate::array::Array;
use crate::model::{Rules, SumRules};
use crate::sample::{Values, expect};
use crate::trial::{Check, Stop, Trial, ensure_eq, ensure_refused};

pub fn add(cases: &mut Cases) {
    for_types!(f32, f64, Complex<f32>, Complex<f64>: add_for(cases));
    cases.add_for::<f32>("sparse/fused", "script-and-section", script_and_section);
    cases.add_for::<f64>("sparse/fused", "exact", exact);
    cases.add("sparse/refusals/indices", refused_indices);
    cases.add("sparse/refusals/runs", refused_runs);
}

fn add_for<T: Rules + SumRules + Inexact>(cases: &mut Cases) {
    cases.add_for::<T>("sparse/product", "ordinary", |trial| products::<T>(trial, Values::Ordinary));
    cases.add_for::<T>("sparse/product", "special", |trial| products::<T>(trial, Values::Special));
    cases.add_for::<T>("sparse/values", "replaced", values::<T>);
}

fn needs_matrices(trial: &Trial<'_>) -> Check {
    match trial.ctx.device().takes_matrices() {
        true => Ok(()),
        false => Err(Stop::Skipped("the device takes no matrices".into())),
    }
}

/// The lengths of rows: all alike, nearly so, mostly none, and a few far longer than the rest.
const LENGTHS: [fn(&mut Rng) -> usize; 4] = [
    |_| 3,
    |rng| rng.usize(3..=6),
    |rng| rng.usize(..12).saturating_sub(9),
    |rng| if rng.usize(..40) == 0 { rng.usize(..200) } else { rng.usize(..4) },
];

/// Entries in the order that they are given. Columns are unsorted and repeat.
struct Entries<T> {
    shape: [usize; 2],
    rows: Vec<usize>,
    columns: Vec<usize>,
    values: Vec<T>,
}

impl<T: Rules + Inexact> Entries<T> {
    fn draw(rng: &mut Rng, shape: [usize; 2], length: fn(&mut Rng) -> usize, values: Values) -> Self {
        let mut rows = Vec::new();
        (0..shape[0]).filter(|_| shape[1] > 0).for_each(|row| rows.resize(rows.len() + length(rng), row));
        let column = |&row: &usize| if rng.bool() { row % shape[1] } else { rng.usize(..shape[1]) };
        let columns = rows.iter().map(column).collect();
        Self { shape, values: values.draw(rng, rows.len()), rows, columns }
    }

    /// As compressed rows from 0, or shuffled and as triplets from 1.
    fn upload(&mut self, trial: &mut Trial<'_>, as_triplets: bool) -> Check<SparseMatrix> {
        if !as_triplets {
            let starts = Vec::from_iter(
                (0..=self.shape[0]).map(|row| self.rows.partition_point(|&own| own < row) as i64),
            );
            return Ok(trial.ctx.sparse_from_rows(self.shape, &starts, &self.columns, &self.values, 0)?);
        }
        trial.rng.shuffle(&mut self.rows);
        let [rows, columns] = [&self.rows, &self.columns]
            .map(|list| Vec::from_iter(list.iter().map(|&index| index as i32 + 1)));
        Ok(trial.ctx.sparse_from_triplets(self.shape, &rows, &columns, &self.values, 1)?)
    }

    fn times(&self, x: &[T]) -> Vec<T> {
        let mut y = vec![T::zero(); self.shape[0]];
        for ((&row, &column), value) in self.rows.iter().zip(&self.columns).zip(&self.values) {
            y[row] = y[row].plus(value.times(x[column]));
        }
        y
    }
}

fn random_vector<T: Rules>(trial: &mut Trial<'_>, len: usize, values: Values) -> Check<Array<T>> {
    let (data, offset) = (values.draw(&mut trial.rng, len), trial.rng.usize(..3));
    Array::new(trial.ctx, &data, offset)
}

/// Only `x` is special, so that a row is NaN only if it has an entry for such an element.
fn products<T: Rules + SumRules + Inexact>(trial: &mut Trial<'_>, values: Values) -> Check {
    needs_matrices(trial)?;
    let shapes = [[0, 3], [3, 0], [1, 1], [37, 5], [32, 40], [1100, 900], [20_001, 25_000]];
    for (round, shape) in (0..).zip(shapes.into_iter().flat_map(|shape| [shape; LENGTHS.len()])) {
        if !trial.allows(shape[0]) {
            continue;
        }
        trial.trying(format_args!("shape {shape:?}, lengths {}", round % LENGTHS.len()));
        let mut entries =
            Entries::<T>::draw(&mut trial.rng, shape, LENGTHS[round % LENGTHS.len()], Values::Ordinary);
        entries.values.iter_mut().step_by(7).for_each(|value| *value = -T::zero());
        let (a, mut x) = (entries.upload(trial, round % 3 == 0)?, values.draw::<T>(&mut trial.rng, shape[1]));
        // It is the element that padding is nearest to reading.
        if let (Some(first), Values::Special) = (x.first_mut(), values) {
            *first = T::from_f64(if round % 8 < 4 { f64::INFINITY } else { -1.0 });
        }
        let (ctx, product, x) = (trial.ctx, entries.times(&x), Array::new(trial.ctx, &x, 1)?);
        let (mut y, mut z) = (
            random_vector::<T>(trial, shape[0], Values::Ordinary)?,
            random_vector::<T>(trial, shape[0], Values::Ordinary)?,
        );
        ctx.sparse_multiply(&y.buffer, &a, &x.buffer)?;
        let total = ctx.run((z.buffer.set(&z.buffer - a.times(&x.buffer)), dot(&y.buffer, &z.buffer)))?;
        for (row, &value) in product.iter().enumerate() {
            y.expect(row, value);
            z.expect(row, z.expected()[row].minus(value));
        }
        let terms = Vec::from_iter(product.iter().zip(z.expected()).map(|(y, &z)| y.times(z)));
        Array::verify_all(&[y, z, x], ctx)?;
        expect("the dot product", total, T::total(&terms, ctx.info().has_f64))?;
    }
    Ok(())
}

fn values<T: Rules + Inexact>(trial: &mut Trial<'_>) -> Check {
    needs_matrices(trial)?;
    for (round, shape) in [[39, 35], [35, 39], [0, 2], [2, 0], [1100, 1100]].into_iter().enumerate() {
        if !trial.allows(shape[0]) {
            continue;
        }
        trial.trying(format_args!("shape {shape:?}"));
        let mut entries =
            Entries::<T>::draw(&mut trial.rng, shape, LENGTHS[[1, 3][round % 2]], Values::Ordinary);
        let (ctx, a, len) = (trial.ctx, entries.upload(trial, round < 1)?, shape[0].min(shape[1]));
        ensure_eq(
            "its sizes and type",
            (a.shape(), a.entries(), a.dtype()),
            (shape, entries.values.len(), T::DTYPE),
        )?;
        for _ in 0..2 {
            entries.values = Values::Ordinary.draw(&mut trial.rng, a.entries());
            ctx.sparse_set_values(&a, &ctx.upload(&entries.values)?)?;
            let [x, mut y, mut diagonal] = [shape[1], shape[0], len]
                .map(|len| random_vector::<T>(trial, len, Values::Ordinary).expect("it is short"));
            ctx.run(y.buffer.set(a.times(&x.buffer)))?;
            ctx.sparse_diagonal(&diagonal.buffer, &a)?;
            entries.times(x.expected()).into_iter().enumerate().for_each(|(row, value)| y.expect(row, value));
            (0..len).for_each(|row| diagonal.expect(row, T::zero()));
            for k in (0..a.entries()).filter(|&k| entries.rows[k] == entries.columns[k]) {
                diagonal
                    .expect(entries.rows[k], diagonal.expected()[entries.rows[k]].plus(entries.values[k]));
            }
            Array::verify_all(&[y, diagonal], ctx)?;
        }
    }
    Ok(())
}

/// Two matrices and a mask in one script, whose output has rows that are no whole slices.
fn script_and_section(trial: &mut Trial<'_>) -> Check {
    needs_matrices(trial).and(needs_sections(trial))?;
    let parameters = "f32 *w, mask m, sparse f32 A, const sparse f32 B, const f32 *x";
    let script = Script::new(parameters, "w = x[m] - 2 * A @ x + B @ x; sum(w)")?;
    for shape in [[13, 3], [45, 30]] {
        let (ctx, n) = (trial.ctx, shape[0] * shape[1]);
        if !trial.allows(n) {
            continue;
        }
        let [mut first, mut second] =
            [1, 3].map(|kind| Entries::<f32>::draw(&mut trial.rng, [n, 9], LENGTHS[kind], Values::Ordinary));
        let (a, b, x) = (
            first.upload(trial, false)?,
            second.upload(trial, true)?,
            random_vector::<f32>(trial, 9, Values::Ordinary)?,
        );
        let (mut w, mask) =
            (Cut::<f32>::new(trial, &shape, &[1, 50])?, ctx.mask(&Vec::from_iter((0..n).map(|k| k % 9)), 9)?);
        let arrays = [Variable::from(w.array.clone()), Variable::from(x.buffer.clone())];
        let [out, vector] = arrays.each_ref().map(Argument::Array);
        let total = ctx.run_script(
            &script,
            &[out, Argument::Mask(&mask), Argument::Matrix(&a), Argument::Matrix(&b), vector],
        )?;
        let (x, mut terms) = (x.expected(), Vec::new());
        for (k, ((index, a), b)) in w.indices().iter().zip(first.times(x)).zip(second.times(x)).enumerate() {
            w.expect(index, *terms.push_mut(x[k % 9] - 2.0 * a + b));
        }
        w.verify(trial, "w")?;
        expect("the sum", f32::convert_from(total[0]), f32::total(&terms, ctx.info().has_f64))?;
    }
    Ok(())
}

fn exact(trial: &mut Trial<'_>) -> Check {
    needs_matrices(trial)?;
    for n in trial.allowed([37, 20_001]) {
        let mut entries = Entries::<f64>::draw(&mut trial.rng, [n; 2], LENGTHS[3], Values::Ordinary);
        let (a, x) = (entries.upload(trial, false)?, random_vector::<f64>(trial, n, Values::Ordinary)?);
        let terms = Vec::from_iter(entries.times(x.expected()).iter().zip(x.expected()).map(|(y, x)| x * y));
        let total = trial.ctx.with_sums(Sums::Exact).run(dot(&x.buffer, a.times(&x.buffer)))?;
        expect("the exact sum", total, true_sum(terms))?;
    }
    Ok(())
}

fn refused_indices(trial: &mut Trial<'_>) -> Check {
    use ErrorKind::{InvalidArgument, LengthMismatch, LimitExceeded, OutOfRange};
    let rows = |starts: &[i64], columns: &[i32], base| {
        trial.ctx.sparse_from_rows([2, 3], starts, columns, &[1.0_f32; 3], base)
    };
    ensure_refused(
        rows(&[0, 1, 3], &[0, 3, 1], 0),
        OutOfRange,
        &["element 1 of `columns` is 3", "3 columns"],
    )?;
    ensure_refused(rows(&[1, 2, 4], &[1, 3, 0], 1), OutOfRange, &["from 1, element 3 of `columns` is 0"])?;
    ensure_refused(rows(&[0, 1, 3], &[0, -1, 1], 0), OutOfRange, &["is -1"])?;
    ensure_refused(rows(&[0, 2, 1], &[0; 3], 0), OutOfRange, &["element 2 of `starts` is 1", "below the 2"])?;
    ensure_refused(rows(&[0, -2, 3], &[0; 3], 0), OutOfRange, &["element 1 of `starts` is -2"])?;
    ensure_refused(rows(&[1, 2, 4], &[1; 3], 0), OutOfRange, &["element 0 of `starts` is 1", "`base`"])?;
    ensure_refused(rows(&[0, 1, 2], &[0; 3], 0), LengthMismatch, &["is 2", "ends at 3"])?;
    ensure_refused(rows(&[0, 1 << 32, 3], &[0; 3], 0), LengthMismatch, &["is 4294967296"])?;
    ensure_refused(rows(&[0, 3], &[0; 3], 0), LengthMismatch, &["`starts` has 2", "need 3"])?;
    ensure_refused(rows(&[0, 1, 3], &[0; 2], 0), LengthMismatch, &["`columns` has 2", "`values` has 3"])?;
    ensure_refused(rows(&[2, 3, 5], &[2; 3], 2), InvalidArgument, &["`base` is 2"])?;
    let triplets =
        |shape, rows: &[i32]| trial.ctx.sparse_from_triplets(shape, rows, &[0, 0], &[1.0_f32; 2], 0);
    ensure_refused(triplets([2, 3], &[0, 2]), OutOfRange, &["element 1 of `rows` is 2", "2 rows"])?;
    ensure_refused(triplets([2, 3], &[0]), LengthMismatch, &["`rows` has 1"])?;
    ensure_refused(triplets([usize::MAX, 3], &[0, 0]), LimitExceeded, &["rows", "2147483648"])?;
    if !trial.ctx.device().takes_matrices() {
        ensure_refused(triplets([2, 3], &[0, 0]), ErrorKind::Unsupported, &["no sparse matrices"])?;
    }
    Ok(())
}

fn refused_runs(trial: &mut Trial<'_>) -> Check {
    use ErrorKind::{InvalidArgument, LengthMismatch, NotContiguous, Overlap, TypeMismatch, WrongContext};
    needs_matrices(trial)?;
    let (ctx, made) = (trial.ctx, |ctx: &devmath::Context| {
        ctx.sparse_from_rows([2, 2], &[0, 1, 2], &[1, 0], &[1.0_f32; 2], 0)
    });
    let (a, x, y, long) =
        (made(ctx)?, ctx.upload(&[1.0_f32, 2.0])?, ctx.zeros::<f32>(2)?, ctx.zeros::<f32>(3)?);
    ensure_refused(
        ctx.run(y.set(a.times(&long))),
        LengthMismatch,
        &["3 elements", "matrix 1 has 2 columns"],
    )?;
    ensure_refused(ctx.run(long.set(a.times(&x))), LengthMismatch, &["3 elements", "matrix 1 has 2 rows"])?;
    ensure_refused(ctx.run(x.set(a.times(&x))), Overlap, &["matrix 1 multiplies"])?;
    ensure_refused(ctx.run((x.set(0.0), y.set(a.times(&x)))), Overlap, &["two runs"])?;
    ensure_refused(ctx.run(y.set(made(trial.reference)?.times(&x))), WrongContext, &["matrix 1"])?;
    let [z, w] = [ctx.zeros::<Complex<f32>>(2)?, ctx.zeros(2)?];
    ensure_refused(ctx.run(w.set(a.times(&z))), TypeMismatch, &["holds c32", "holds f32"])?;
    let apart = devmath::Array::from_buffer(long.clone(), devmath::Layout::strided(&[2], &[2])?)?;
    ensure_refused(ctx.run(y.set(a.times(&apart))), NotContiguous, &["a matrix multiplies"])?;
    ensure_refused(ctx.run(y.at(&ctx.mask(&[0, 0], 2)?).set(a.times(&x))), InvalidArgument, &["duplicates"])?;
    let (four, square) = (
        ctx.sparse_from_rows([4, 2], &[0; 5], &[0; 0], &[0.0_f32; 0], 0)?,
        devmath::Layout::column_major(&[2, 2])?,
    );
    let (u, turned) = (ctx.array(&square, 0.0)?, ctx.array(&square, 0.0)?.swapped(0, 1)?);
    ensure_refused(ctx.run(u.set(&turned - four.times(&x))), NotContiguous, &["another order"])?;
    ensure_refused(ctx.sparse_set_values(&a, &long), LengthMismatch, &["`values` has 3", "2 entries"])?;
    ensure_refused(ctx.sparse_set_values(&a, &z), TypeMismatch, &["`values` holds c32"])?;
    ensure_refused(
        ctx.sparse_diagonal(&long, &a),
        LengthMismatch,
        &["`dst` has 3", "2 elements on its diagonal"],
    )?;
    for (statement, kind, phrase) in [
        ("y = A * x", InvalidArgument, "as in `a @ x`"),
        ("y = A @ (x + x)", InvalidArgument, "whole array"),
        ("y = re(A @ z)", TypeMismatch, "cannot multiply"),
        ("y = x[A]", InvalidArgument, "a mask"),
    ] {
        ensure_refused(Script::new("f32 *y, f32 *x, c32 *z, sparse f32 A", statement), kind, &[phrase])?;
    }
    ensure_eq("x and y", (ctx.download(&x)?, ctx.download(&y)?), (vec![1.0, 2.0], vec![0.0; 2]))
}
