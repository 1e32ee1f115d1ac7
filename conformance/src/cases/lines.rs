//! Tridiagonal solves, against the order of operations in `docs/numerics.md`.

use devmath::hal::Arithmetic;
use devmath::{Context, ErrorKind, Float, Layout, Tridiagonal};

use super::Cases;
use super::sections::{Cut, random_shape, rounds};
use crate::sample::Sample;
use crate::trial::{Check, Stop, Trial, ensure, ensure_eq, ensure_refused};

pub fn add(cases: &mut Cases) {
    cases.add_for::<f32>("lines/random", "sections", random::<f32>);
    cases.add_for::<f64>("lines/random", "sections", random::<f64>);
    cases.add_for::<f32>("lines/long", "groups", long::<f32>);
    cases.add_for::<f64>("lines/long", "groups", long::<f64>);
    cases.add("lines/refusals", refusals);
}

/// The lower, the main and the upper diagonal.
struct Model<T> {
    diagonals: [Vec<T>; 3],
    is_periodic: bool,
}

impl<T: Float + Sample> Model<T> {
    /// It is diagonally dominant.
    fn draw(trial: &mut Trial<'_>, n: usize, is_periodic: bool) -> Self {
        let diagonals = [0.0, 3.0, 0.0]
            .map(|mean| (0..n).map(|_| T::from_f64(mean + 2.0 * trial.rng.f64() - 1.0)).collect());
        Self { diagonals, is_periodic: is_periodic && n >= 3 }
    }

    fn upload(&self, ctx: &Context) -> devmath::Result<Tridiagonal> {
        let (factor, [a, b, c]) = (
            if self.is_periodic { Context::periodic_tridiagonal } else { Context::tridiagonal },
            &self.diagonals,
        );
        factor(ctx, a, b, c)
    }

    fn solve(&self, mut y: Vec<T>) -> Vec<T> {
        let ([a, b, c], n) = (&self.diagonals, y.len());
        let (mut p, mut w, mut v, mut t) = (b.clone(), vec![a[0]; n], c[n - 1], None);
        let small_to_zero = |x: T| if x.is_normal() { x } else { T::zero() };
        for i in 1..n - usize::from(self.is_periodic) {
            let m = a[i] / p[i - 1];
            (p[i], w[i], y[i]) = (b[i] - m * c[i - 1], -(m * w[i - 1]), y[i] - m * y[i - 1]);
        }
        if self.is_periodic {
            for i in 0..n - 1 {
                let (row, column) = if i == n - 2 { (v + a[n - 1], w[i] + c[i]) } else { (v, w[i]) };
                let g = small_to_zero(row / p[i]);
                (p[n - 1], v, t) =
                    (p[n - 1] - g * column, -(g * c[i]), Some(t.map_or(g * y[i], |t| t + g * y[i])));
            }
            y[n - 1] = y[n - 1] - t.expect("it has three rows");
        }
        for i in (0..n).rev() {
            y[i] = y[i] * p[i].recip();
            if self.is_periodic && i < n - 1 {
                y[i] = y[i] - small_to_zero(w[i] / p[i]) * y[n - 1];
            }
            if i < n - 1 {
                y[i] = y[i] - c[i] / p[i] * y[i + 1];
            }
        }
        y
    }

    /// The manual's steps must really solve the system.
    fn check(&self, x: &[T], d: &[T]) -> Check {
        let ([a, b, c], n) = (&self.diagonals, x.len());
        let bound =
            T::from_f64(32.0) * T::epsilon() * d.iter().fold(T::zero(), |largest, d| largest.max(d.abs()));
        (0..n).try_for_each(|i| {
            let term = |factor: T, j: usize, is_inside: bool| {
                if is_inside || self.is_periodic { factor * x[j % n] } else { T::zero() }
            };
            let residual = term(a[i], i + n - 1, i > 0) + b[i] * x[i] + term(c[i], i + 1, i + 1 < n) - d[i];
            ensure(
                residual.abs() <= bound,
                format_args!("row {i} is off by {}", f64::convert_from(residual.into())),
            )
        })
    }
}

/// Without `rhs`, it is in place.
fn solve<T: Float + Sample>(
    trial: &mut Trial<'_>,
    mut x: Cut<T>,
    rhs: Option<Cut<T>>,
    axis: usize,
    is_periodic: bool,
) -> Check {
    let (shape, source) = (x.array.layout().shape(), rhs.as_ref().unwrap_or(&x));
    let (n, strides) = (shape[axis], [&x, source].map(|cut| cut.array.layout().strides()));
    trial.trying(format_args!("shape {shape:?}, strides {strides:?}, axis {axis}, periodic: {is_periodic}"));
    let model = Model::<T>::draw(trial, n, is_periodic);
    match trial.ctx.solve_lines(&x.array, &model.upload(trial.ctx)?, &source.array, axis) {
        Err(error) if error.kind() == ErrorKind::Unsupported => return Err(Stop::Skipped(error.to_string())),
        outcome => outcome?,
    }
    for start in x.indices().into_iter().filter(|index| index[axis] == 0) {
        let line = Vec::from_iter((0..n).map(|i| [&start[..axis], &[i], &start[axis + 1..]].concat()));
        let d = Vec::from_iter(line.iter().map(|index| rhs.as_ref().unwrap_or(&x).at(index)));
        let solution = model.solve(d.clone());
        model.check(&solution, &d)?;
        line.iter().zip(solution).for_each(|(index, value)| x.expect(index, value));
    }
    x.verify(trial, "x").and(rhs.map_or(Ok(()), |rhs| rhs.verify(trial, "rhs")))
}

fn random<T: Float + Sample>(trial: &mut Trial<'_>) -> Check {
    // Every layout has the same two kernels.
    for round in 0..rounds(trial).max(if trial.allows(100) { 40 } else { 0 }) {
        let mut shape = random_shape(&mut trial.rng, round);
        let axis = trial.rng.usize(..shape.len());
        shape[axis] = shape[axis].max(1);
        let (x, rhs) =
            (Cut::<T>::random(trial, &shape)?, (round % 3 > 0).then(|| Cut::random(trial, &shape)));
        solve(trial, x, rhs.transpose()?, axis, round % 2 == 0)?;
    }
    Ok(())
}

/// These reach whole and ragged groups, seams between them, several blocks, the threads, and corners that decay to 0.
fn long<T: Float + Sample>(trial: &mut Trial<'_>) -> Check {
    let layouts: [([usize; 3], [isize; 3]); 6] = [
        ([3, 1, 2], [1, 3, 3]),
        ([37, 17, 1], [1, 39, 1]),
        ([70, 33, 18], [1, 72, 2400]),
        ([1101, 40, 1], [1, 1101, 1]),
        ([5501, 3, 1], [1, 5503, 1]),
        ([16, 16, 3], [1, 16, 256]),
    ];
    for ((shape, strides), round) in
        layouts.into_iter().flat_map(|layout| (0..6).map(move |round| (layout, round)))
    {
        if trial.allows(shape.iter().product()) {
            let (x, rhs) = (
                Cut::<T>::new(trial, &shape, &strides)?,
                (round % 4 > 0).then(|| Cut::new(trial, &shape, &strides)),
            );
            solve(trial, x, rhs.transpose()?, round % 3, round >= 3)?;
        }
    }
    Ok(())
}

fn refusals(trial: &mut Trial<'_>) -> Check {
    use ErrorKind::{InvalidArgument, LengthMismatch, OutOfRange, Overlap, WrongContext};
    let (ctx, ones) = (trial.ctx, [1.0_f32; 3]);
    ensure_refused(ctx.tridiagonal(&ones, &ones, &ones), InvalidArgument, &["row 1", "is 0.0"])?;
    ensure_refused(ctx.tridiagonal(&ones, &[4.0, 4.0, f32::NAN], &ones), InvalidArgument, &["row 2", "NaN"])?;
    ensure_refused(ctx.tridiagonal(&ones, &[f32::INFINITY; 3], &ones), InvalidArgument, &["row 0", "inf"])?;
    ensure_refused(ctx.tridiagonal(&ones, &[1e-40; 3], &ones), InvalidArgument, &["row 0", "not finite"])?;
    ensure_refused(
        ctx.periodic_tridiagonal(&ones, &[-2.0; 3], &ones),
        InvalidArgument,
        &["row 2", "is 0.0"],
    )?;
    ensure_refused(ctx.tridiagonal(&ones[1..], &ones, &ones), LengthMismatch, &["2, 3 and 3"])?;
    ensure_refused(ctx.tridiagonal::<f32>(&[], &[], &[]), LengthMismatch, &["at least 1"])?;
    ensure_refused(
        ctx.periodic_tridiagonal(&ones[1..], &ones[1..], &ones[1..]),
        LengthMismatch,
        &["at least 3"],
    )?;

    // A plain matrix ignores its corners.
    let made = |ctx: &Context| ctx.tridiagonal(&[f32::NAN, 1.0, 1.0], &[4.0; 3], &[1.0, 1.0, f32::NAN]);
    let (matrix, u) = (made(ctx)?, ctx.array(&Layout::column_major(&[4, 3])?, 7.0_f32)?);
    let [upper, lower] = [u.section((0..3, ..))?, u.section((1..4, ..))?];
    ensure_refused(ctx.solve_lines(&u, &matrix, &u, 0), LengthMismatch, &["[4, 3] has 4", "3 rows"])?;
    ensure_refused(ctx.solve_lines(&u, &matrix, &u, 2), OutOfRange, &["no axis 2", "[4, 3]"])?;
    ensure_refused(ctx.solve_lines(&u, &matrix, &upper, 1), LengthMismatch, &["[4, 3]", "[3, 3]"])?;
    ensure_refused(
        ctx.solve_lines(&upper, &matrix, &lower, 1),
        Overlap,
        &["from element 0", "from element 1"],
    )?;
    ensure_refused(ctx.solve_lines(&upper, &matrix, &*upper.swapped(0, 1)?, 1), Overlap, &["[4, 1]"])?;
    ensure_refused(ctx.solve_lines(&u, &made(trial.reference)?, &u, 1), WrongContext, &["the matrix"])?;
    if trial.has(devmath::DType::F64) {
        let wide = ctx.zeros::<f64>(3)?;
        ensure_refused(ctx.solve_lines(&wide, &matrix, &wide, 0), ErrorKind::TypeMismatch, &["f64", "f32"])?;
    }
    ensure_eq("u", ctx.download(&u)?, vec![7.0; 12])
}
