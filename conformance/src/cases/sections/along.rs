//! Reductions along axes: each result must have the bits of its slice's own reduction.

use std::collections::HashMap;

use devmath::{Argument, Script, Sums, Variable, convert, index_along, min, norm, sum};

use super::{Cut, needs_sections, random_shape, rounds};
use crate::cases::Cases;
use crate::cases::sums::true_sum;
use crate::model::{NormRules, OrderRules, SumRules};
use crate::sample::Sample;
use crate::trial::{Check, Trial};

pub fn add(cases: &mut Cases) {
    cases.add_for::<f64>("sections/along", "random", random);
    cases.add_for::<f64>("sections/along", "long", long);
    cases.add_for::<f64>("sections/along", "exact", exact);
    cases.add_for::<f32>("sections/along", "each-kind", each_kind);
}

/// Expects each result to be `total` of its slice's terms, which come in the order of `model`'s strides. The results
/// have an extent of 1 along the axes that are reduced.
fn verify<T: Sample, R: Sample>(
    trial: &Trial<'_>,
    (results, model): (&mut Cut<R>, &Cut<T>),
    term: impl Fn(&[usize]) -> T,
    total: impl Fn(&[T]) -> R,
) -> Check {
    let mut slices = HashMap::<usize, Vec<T>>::new();
    model
        .indices()
        .iter()
        .for_each(|index| slices.entry(results.place(index)).or_default().push(term(index)));
    for index in results.indices() {
        results.expect(&index, total(slices.get(&results.place(&index)).map_or(&[], Vec::as_slice)));
    }
    results.verify(trial, "results")
}

fn reduced(shape: &[usize], axes: &[usize]) -> Vec<usize> {
    (0..shape.len()).map(|axis| if axes.contains(&axis) { 1 } else { shape[axis] }).collect()
}

fn random(trial: &mut Trial<'_>) -> Check {
    needs_sections(trial)?;
    for round in 0..rounds(trial) {
        let shape = random_shape(&mut trial.rng, round);
        let axes = Vec::from_iter((0..shape.len()).filter(|_| trial.rng.bool()));
        let narrow = Vec::from_iter(shape.iter().map(|&extent| if trial.rng.bool() { extent } else { 1 }));
        let (u, weights) = (Cut::<f64>::random(trial, &shape)?, Cut::<f64>::random(trial, &narrow)?);
        let mut results = Cut::random(trial, &reduced(&shape, &axes))?;
        trial
            .trying(format_args!("shape {shape:?}, strides {:?}, axes {axes:?}", u.array.layout().strides()));
        trial.ctx.run(sum(&u.array * &weights.array).along(&axes, &results.array))?;
        verify(trial, (&mut results, &u), |at| u.at(at) * weights.at(at), |terms| f64::total(terms, true))?;
    }
    Ok(())
}

/// Slices of several chunks, one after another and side by side, and a few that get a launch each.
fn long(trial: &mut Trial<'_>) -> Check {
    needs_sections(trial)?;
    let cases = [
        ([33, 17], 0),
        ([17, 33], 1),
        ([2100, 2], 0),
        ([16, 1030], 1),
        ([17, 5200], 1),
        ([1100, 40], 1),
        ([70_001, 2], 0),
    ];
    for (shape, axis) in cases {
        if shape[0] * shape[1] > 1000 && !trial.allows(shape[0] * shape[1]) {
            continue;
        }
        trial.trying(format_args!("shape {shape:?}, axis {axis}"));
        let u = Cut::<f64>::new(trial, &shape, &[1, shape[0] as isize + 2])?;
        let mut results = Cut::new(trial, &reduced(&shape, &[axis]), &[1, 1])?;
        trial.ctx.run(sum(&u.array).along(&[axis], &results.array))?;
        verify(trial, (&mut results, &u), |at| u.at(at), |terms| f64::total(terms, true))?;
    }
    Ok(())
}

fn exact(trial: &mut Trial<'_>) -> Check {
    needs_sections(trial)?;
    let (u, mut results) =
        (Cut::<f64>::new(trial, &[2, 19, 2], &[-1, 3, 60])?, Cut::new(trial, &[2, 1, 2], &[5, 1, 2])?);
    let term = &u.array * convert::<f64, _, _>(index_along(1) + index_along(2));
    trial.ctx.with_sums(Sums::Exact).run(sum(term).along(&[1], &results.array))?;
    verify(
        trial,
        (&mut results, &u),
        |at| u.at(at) * (at[1] + at[2]) as f64,
        |terms| true_sum(terms.to_vec()),
    )
}

/// The results leave out the reduced axis, or are a plain buffer.
fn each_kind(trial: &mut Trial<'_>) -> Check {
    needs_sections(trial)?;
    let (ctx, u) = (trial.ctx, Cut::<f32>::new(trial, &[35, 3], &[1, 37])?);
    let (has_f64, mut results) = (ctx.info().has_f64, Cut::<f32>::new(trial, &[1, 3], &[1, 1])?);
    let (row, buffer) = (results.array.section((0, ..))?, results.array.buffer()?);
    ctx.run(norm(&u.array).along(&[0], &row))?;
    verify(trial, (&mut results, &u), |at| u.at(at) * u.at(at), |terms| f32::root_of_total(terms, has_f64))?;
    ctx.run(min(&u.array).along(&[0], &buffer))?;
    verify(
        trial,
        (&mut results, &u),
        |at| u.at(at),
        |terms| terms.iter().fold(f32::INFINITY, |x, &y| x.smaller(y)),
    )?;

    let variables = [Variable::from(row), u.array.clone().into()];
    let script = Script::new("f32 *p, const f32 *u", "p = dot(u, u, dim=1)")?;
    ctx.run_script(&script, &variables.each_ref().map(Argument::Array))?;
    verify(trial, (&mut results, &u), |at| u.at(at) * u.at(at), |terms| f32::total(terms, has_f64))
}
