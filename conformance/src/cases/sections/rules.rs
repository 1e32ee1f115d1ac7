//! Which sections may meet in a run, and the routines that take lists of them.

use devmath::{Array, ErrorKind, Layout, index, step, sum};

use super::{Cut, needs_sections};
use crate::cases::Cases;
use crate::model::SumRules;
use crate::sample::expect;
use crate::trial::{Check, Trial, ensure_eq, ensure_refused};

pub fn add(cases: &mut Cases) {
    cases.add("sections/one-array", one_array);
    cases.add("sections/refusals", refusals);
    cases.add_for::<f32>("sections/many", "mixed-orders", many);
}

/// Ghost cells and a red-black sweep.
fn one_array(trial: &mut Trial<'_>) -> Check {
    needs_sections(trial)?;
    let ctx = trial.ctx;
    let u = Array::from_buffer(ctx.upload(&Vec::from_iter(0..12))?, Layout::column_major(&[4, 3])?)?;
    ctx.copy(&*u.section((0, ..))?, &*u.section((2, ..))?)?;
    ctx.add2(&*u.section((step(1, 3, 2), ..))?, &*u.section((step(0, 2, 2), ..))?)?;
    ensure_eq("u", ctx.download(u.storage())?, vec![2, 3, 2, 5, 6, 11, 6, 13, 10, 19, 10, 21])
}

fn refusals(trial: &mut Trial<'_>) -> Check {
    let (ctx, layout) = (trial.ctx, Layout::column_major(&[4, 4])?);
    let (u, v, p) = (ctx.array(&layout, 7)?, ctx.array(&layout, 1)?, ctx.zeros::<i64>(4)?);
    let [upper, lower, row] = [u.section((0..3, ..))?, u.section((1..4, ..))?, v.section((0..1, ..))?];
    let mismatch = ErrorKind::LengthMismatch;
    ensure_refused(
        ctx.add2(&upper, &v),
        mismatch,
        &["`a` has the shape [3, 4]", "`b` has the shape [4, 4]"],
    )?;
    ensure_refused(ctx.add2(&u, &*v.section((0, ..))?), mismatch, &["[4, 4]", "[4]", "ranks"])?;
    ensure_refused(ctx.add2(&row, &u), mismatch, &["[1, 4]", "[4, 4]", "never broadcast"])?;
    ensure_refused(ctx.add2(&upper, v.storage()), mismatch, &["[3, 4]", "16 elements"])?;
    ensure_refused(
        ctx.add2(&upper, &lower),
        ErrorKind::Overlap,
        &["from element 0 with the shape [3, 4]", "from element 1"],
    )?;
    ensure_refused(ctx.copy(&u, &*u.swapped(0, 1)?), ErrorKind::Overlap, &["[1, 4]", "[4, 1]"])?;
    ensure_refused(ctx.download(&upper), ErrorKind::NotContiguous, &["[3, 4]"])?;
    ensure_refused(
        ctx.cfill_mask(&upper, 0, &ctx.mask(&[0], 15)?),
        ErrorKind::NotContiguous,
        &["a mask indexes"],
    )?;

    ensure_refused(ctx.run(sum(&u).along(&[2], &p)), ErrorKind::OutOfRange, &["no axis 2", "[4, 4]"])?;
    ensure_refused(ctx.run(sum(&u).along(&[0, 0], &p)), ErrorKind::InvalidArgument, &["twice"])?;
    ensure_refused(ctx.run(sum(&upper).along(&[1], &p)), mismatch, &["[4]", "[3, 4]", "gives [3]"])?;
    ensure_refused(ctx.run((u.set(0), sum(&u).along(&[0], &p))), ErrorKind::InvalidArgument, &["to itself"])?;
    ensure_refused(
        ctx.run(devmath::max(&u).along(&[0], &*u.section((0, ..))?)),
        ErrorKind::Overlap,
        &["results"],
    )?;
    if ctx.device().takes_sections() {
        let with_position = sum(devmath::convert::<i64, _, _>(&u) + index()).along(&[0], &p);
        ensure_refused(ctx.run(with_position), ErrorKind::InvalidArgument, &["index()"])?;
    } else {
        ensure_refused(ctx.cfill(&upper, 0), ErrorKind::Unsupported, &["only contiguous arrays"])?;
    }
    ensure_eq("u and p", (ctx.download(&u)?, ctx.download(&p)?), (vec![7; 16], vec![0; 4]))
}

fn many(trial: &mut Trial<'_>) -> Check {
    needs_sections(trial)?;
    let (ctx, mut y) = (trial.ctx, Cut::<f32>::new(trial, &[5, 7], &[8, 1])?);
    let xs = (0..5).map(|_| Cut::<f32>::new(trial, &[5, 7], &[1, 5])).collect::<Check<Vec<_>>>()?;
    let (vectors, indices) = (Vec::from_iter(xs.iter().map(|x| &*x.array)), y.indices());
    ctx.add2s2_many(&y.array, &vectors, &[0.3; 5])?;
    for index in &indices {
        y.expect(index, y.at(index) + xs.iter().fold(0.0, |t, x| t + x.at(index) * 0.3));
    }
    y.verify(trial, "y")?;
    for (x, found) in xs.iter().zip(ctx.glsc3_many(&y.array, &vectors[..2], &y.array)?) {
        let terms = Vec::from_iter(indices.iter().map(|at| y.at(at) * x.at(at) * y.at(at)));
        expect("a sum", found, f32::total(&terms, ctx.info().has_f64))?;
    }
    Ok(())
}
