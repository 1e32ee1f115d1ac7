//! Exchanges on one rank, which is the device's share of their work.

use devmath::{Array, Combine, Decomposition, Layout};

use super::sections::cube;
use super::{Workload, check, no_values};
use crate::Arrays;
use crate::arrays::Data;

/// On a row of elements of eight points, whose ends meet. It takes maxima, which can be repeated without end.
pub fn gather_scatter(arrays: &Arrays) -> anyhow::Result<Workload> {
    let (ctx, len, w) = (arrays.ctx.clone(), arrays.len, arrays.output(0)?);
    let plan = ctx.gather_scatter(&Vec::from_iter((0..len as i64).map(|at| at - at / 8)))?;
    let (outputs, field) = ([w.clone()], w.clone());
    let check = move |run: &super::Run| {
        // An element at the edge of a checked window has a copy outside it.
        let ctx = outputs[0].context();
        ctx.copy(&outputs[0], &Data::Output(0).upload(&ctx, len)?)?;
        let expected = |_, at: usize| {
            let copies =
                (at.saturating_sub(1)..len.min(at + 2)).filter(|other| other - other / 8 == at - at / 8);
            copies.map(|copy| Data::Output(0).at(copy)).fold(f64::MIN, f64::max)
        };
        check::stores(&outputs, run, &expected).map(drop)
    };
    let call = move || ctx.begin_gather_scatter(&plan, Combine::Max, &[&field]).end().map(no_values);
    Ok(Workload::new(5 * len, &[w], call, check)?)
}

/// From a cube whose first axis is fastest to one whose last is.
pub fn pencils(arrays: &Arrays) -> anyhow::Result<Workload> {
    let (ctx, (u, side)) = (arrays.ctx.clone(), cube(&arrays.get(Data::Input(0))?)?);
    let (output, whole) = (arrays.output(0)?.view(..u.len())?, Decomposition::even(&[side; 3], &[1; 3]));
    let (w, plan) =
        (Array::from_buffer(output.clone(), Layout::row_major(&[side; 3])?)?, ctx.pencils(&whole, &whole)?);
    let expected = move |_, at: usize| {
        Data::Input(0).at(at / (side * side) + side * (at / side % side + side * (at % side)))
    };
    let outputs = [output.clone()];
    Ok(Workload::new(
        16 * u.len(),
        &[output],
        move || ctx.begin_pencils(&plan, &[&w], &[&u]).end().map(no_values),
        move |run| check::stores(&outputs, run, &expected).map(drop),
    )?)
}
