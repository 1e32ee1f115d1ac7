//! Work that can be one call or several. Both ways count the bytes of one call, so their rates compare
//! as their speeds do.

use devmath::{Buffer, Result, sum};

use super::check::{self, Total};
use super::{Workload, no_values};
use crate::Arrays;
use crate::arrays::Data;

/// The number of vectors that the `_many` routines take.
pub const MANY: usize = 30;

/// The multiple in an axpy.
pub const ALPHA: f64 = 0.375;

/// How work is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Calls {
    /// As one call.
    Fused,
    /// As a named routine for each part.
    Separate,
}

/// The update of conjugate gradients: `x += αp`, `r −= αw` and `Σ r·mult·r`.
pub fn cg_update(arrays: &Arrays, calls: Calls) -> Result<Workload> {
    let (ctx, outputs) = (arrays.ctx.clone(), [arrays.output(0)?, arrays.output(1)?]);
    let buffers = [&outputs[..], &inputs(arrays, 3)?].concat();
    let [x, r, p, w, mult] = std::array::from_fn(|k| buffers[k].clone());
    let call = move || match calls {
        Calls::Fused => ctx.run((x.set(&x + ALPHA * &p), r.set(&r - ALPHA * &w), sum(&r * &mult * &r))),
        Calls::Separate => {
            ctx.add2s2(&x, &p, ALPHA)?;
            ctx.add2s2(&r, &w, -ALPHA)?;
            ctx.glsc3(&r, &mult, &r)
        }
    };
    let expected = |k: usize, i| Data::Output(k).at(i) + [ALPHA, -ALPHA][k] * Data::Input(k).at(i);
    Workload::new(
        7 * 8 * arrays.len,
        &buffers,
        move || call().map(|value| [value]),
        move |run| {
            let found = check::stores(&outputs, run, &expected)?;
            let r = outputs[1].context().download(&outputs[1])?;
            check::totals(&found, &[Total::sum(r.len(), |i| r[i] * Data::Input(2).at(i) * r[i])])
        },
    )
}

/// `Σ w·v·c` for each of [`MANY`] vectors `v`.
pub fn glsc3_many(arrays: &Arrays, calls: Calls) -> Result<Workload> {
    let (ctx, len, buffers) = (arrays.ctx.clone(), arrays.len, inputs(arrays, MANY + 2)?);
    let (w, c, vs) = (buffers[0].clone(), buffers[1].clone(), buffers[2..].to_vec());
    let call = move || match calls {
        Calls::Fused => ctx.glsc3_many(&w, &vs, &c),
        Calls::Separate => vs.iter().map(|v| ctx.glsc3(&w, v, &c)).collect(),
    };
    Workload::new(8 * len * (MANY + 2), &buffers, call, move |run| {
        let weights: Vec<f64> = (0..len).map(|i| Data::Input(0).at(i) * Data::Input(1).at(i)).collect();
        let total = |k| Total::sum(len, |i| weights[i] * Data::Input(2 + k).at(i));
        check::totals(&run(1)?, &(0..MANY).map(total).collect::<Vec<_>>())
    })
}

/// Adds multiples of [`MANY`] vectors to one.
pub fn add2s2_many(arrays: &Arrays, calls: Calls) -> Result<Workload> {
    let (ctx, y, xs) = (arrays.ctx.clone(), arrays.output(0)?, inputs(arrays, MANY)?);
    let scalars: [f64; MANY] = std::array::from_fn(|k| (k + 1) as f64 / 64.0);
    let (outputs, buffers) = ([y.clone()], [std::slice::from_ref(&y), &xs].concat());
    let call = move || match calls {
        Calls::Fused => ctx.add2s2_many(&y, &xs, &scalars),
        Calls::Separate => xs.iter().zip(scalars).try_for_each(|(x, s)| ctx.add2s2(&y, x, s)),
    };
    let expected =
        move |_, i| Data::Output(0).at(i) + (0..MANY).map(|k| scalars[k] * Data::Input(k).at(i)).sum::<f64>();
    Workload::new(
        8 * arrays.len * (MANY + 2),
        &buffers,
        move || call().map(no_values),
        move |run| check::stores(&outputs, run, &expected).map(drop),
    )
}

/// The calls of modified Gram-Schmidt: for each of eight vectors, a dot product with `w` and then an axpy into it. The
/// multiple is always `-ALPHA`, so that repeating it does not drive `w` to zero.
pub fn gram_schmidt(arrays: &Arrays) -> Result<Workload> {
    const BASIS: usize = 8;
    let (ctx, len, w, vs) = (arrays.ctx.clone(), arrays.len, arrays.output(0)?, inputs(arrays, BASIS)?);
    let (outputs, buffers) = ([w.clone()], [std::slice::from_ref(&w), &vs].concat());
    let step =
        move |v: &Buffer<f64>| ctx.glsc2(&w, v).and_then(|dot| ctx.add2s2(&w, v, -ALPHA).map(|()| dot));
    let expected = |_, i| (0..BASIS).fold(Data::Output(0).at(i), |w, k| w - ALPHA * Data::Input(k).at(i));
    Workload::new(
        5 * 8 * len * BASIS,
        &buffers,
        move || vs.iter().try_fold([0.0], |_, v| step(v).map(|dot| [dot])),
        move |run| {
            let found = check::stores(&outputs, run, &expected)?;
            let (w, last) = (outputs[0].context().download(&outputs[0])?, Data::Input(BASIS - 1));
            check::totals(&found, &[Total::sum(len, |i| (w[i] + ALPHA * last.at(i)) * last.at(i))])
        },
    )
}

/// Calls on three arrays, on two and on one, each of which takes up what the last one touched.
pub fn mixed_calls(arrays: &Arrays) -> Result<Workload> {
    let (ctx, len, w) = (arrays.ctx.clone(), arrays.len, arrays.output(0)?);
    let (a, b) = (arrays.get(Data::Input(0))?, arrays.get(Data::Input(1))?);
    let (outputs, product) = ([w.clone()], |i| Data::Input(0).at(i) * Data::Input(1).at(i));
    Workload::new(
        7 * 8 * len,
        &[w.clone(), a.clone(), b.clone()],
        move || {
            ctx.col3(&w, &a, &b)?;
            let dot = ctx.glsc2(&w, &a)?;
            ctx.cmult(&w, ALPHA).map(|()| [dot])
        },
        move |run| {
            let found = check::stores(&outputs, run, &|_, i| ALPHA * product(i))?;
            check::totals(&found, &[Total::sum(len, |i| product(i) * Data::Input(0).at(i))])
        },
    )
}

fn inputs(arrays: &Arrays, count: usize) -> Result<Vec<Buffer<f64>>> {
    (0..count).map(|k| arrays.get(Data::Input(k))).collect()
}
