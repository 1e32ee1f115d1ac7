//! Scripts beside the same formulas in Rust, on the same arrays and with the same check.

use devmath::{Argument, Buffer, Context, Mask, Scalar, Script, Variable};

use super::fused::ALPHA;
use super::masked::sparse_parts;
use super::{Calls, Workload, cg_update, check, no_values};
use crate::Arrays;
use crate::arrays::{Data, random};

/// Gives the script's workload, which has been prepared, and then the formula's.
type Pair = fn(&Arrays) -> anyhow::Result<[Workload; 2]>;

/// Each kind of work by name.
pub static SCRIPTED: [(&str, Pair); 5] =
    [("axpy", axpy), ("cg-update", update), ("stencil", stencil), ("gather", gather), ("sparse", sparse)];

/// A call of statements whose parameters are these arrays, these masks, and `alpha`.
fn call_of(
    ctx: &Context,
    arrays: &[(&str, &Buffer<f64>)],
    masks: &[(&str, &Mask)],
    statements: &str,
) -> anyhow::Result<impl Fn() -> devmath::Result<Vec<Scalar>> + use<>> {
    let mut parameters: String = arrays.iter().map(|(name, _)| format!("f64 *{name}, ")).collect();
    parameters.extend(masks.iter().map(|(name, _)| format!("mask {name}, ")));
    let (ctx, script) = (ctx.clone(), Script::new(&(parameters + "f64 alpha"), statements)?);
    let variables: Vec<Variable> = arrays.iter().map(|&(_, array)| array.clone().into()).collect();
    let masks: Vec<Mask> = masks.iter().map(|&(_, mask)| mask.clone()).collect();
    let call = move |prepares: bool| {
        let mut arguments = [Argument::Value(ALPHA.into()); 8];
        let given = variables.iter().map(Argument::Array).chain(masks.iter().map(Argument::Mask));
        arguments.iter_mut().zip(given).for_each(|(argument, given)| *argument = given);
        let arguments = &arguments[..=variables.len() + masks.len()];
        if prepares {
            ctx.prepare_script(&script, arguments).map(|()| Vec::new())
        } else {
            ctx.run_script(&script, arguments)
        }
    };
    call(true)?;
    Ok(move || call(false))
}

fn beside(formula: Workload, call: impl Fn() -> devmath::Result<Vec<Scalar>> + 'static) -> [Workload; 2] {
    let script = formula.done_by(move |calls| {
        (1..calls).try_for_each(|_| call().map(drop))?;
        Ok(call()?.into_iter().map(devmath::hal::Arithmetic::convert_from).collect())
    });
    [script, formula]
}

/// A formula that sets `y`, which is output 0, to what `expected` gives.
fn setting(
    y: &Buffer<f64>,
    bytes_per_element: usize,
    formula: impl Fn(&Context, &Buffer<f64>) -> devmath::Result<()> + 'static,
    expected: impl Fn(usize) -> f64 + 'static,
) -> devmath::Result<Workload> {
    let (ctx, output, outputs) = (y.context(), y.clone(), [y.clone()]);
    Workload::new(
        bytes_per_element * y.len(),
        std::slice::from_ref(y),
        move || formula(&ctx, &output).map(no_values),
        move |run| check::stores(&outputs, run, &|_, position| expected(position)).map(drop),
    )
}

fn axpy(arrays: &Arrays) -> anyhow::Result<[Workload; 2]> {
    let (y, x) = (arrays.output(0)?, arrays.get(Data::Input(0))?);
    let script = call_of(&arrays.ctx, &[("y", &y), ("x", &x)], &[], "y = y + alpha * x")?;
    let expected = |i| Data::Output(0).at(i) + ALPHA * Data::Input(0).at(i);
    Ok(beside(setting(&y, 24, move |ctx, y| ctx.run(y.set(y + ALPHA * &x)), expected)?, script))
}

fn update(arrays: &Arrays) -> anyhow::Result<[Workload; 2]> {
    let formula = cg_update(arrays, Calls::Fused)?;
    let [x, r, p, w, mult] =
        [Data::Output(0), Data::Output(1), Data::Input(0), Data::Input(1), Data::Input(2)]
            .map(|data| arrays.get(data));
    let named = [("x", &x?), ("r", &r?), ("p", &p?), ("w", &w?), ("mult", &mult?)];
    Ok(beside(
        formula,
        call_of(&arrays.ctx, &named, &[], "x = x + alpha * p; r = r - alpha * w; sum(r * mult * r)")?,
    ))
}

/// Five points of a square grid.
fn stencil(arrays: &Arrays) -> anyhow::Result<[Workload; 2]> {
    let (u, edge) = (arrays.get(Data::Input(0))?, arrays.len.isqrt());
    let len = arrays.len.saturating_sub(2 * edge);
    let offsets = [0, edge - 1, edge, edge + 1, 2 * edge];
    let views = offsets.iter().map(|&offset| u.view(offset..offset + len)).collect::<Result<Vec<_>, _>>()?;
    let (y, [south, west, centre, east, north]) =
        (arrays.output(0)?.view(..len)?, std::array::from_fn(|k| views[k].clone()));
    let named = [("y", &y), ("s", &south), ("w", &west), ("c", &centre), ("e", &east), ("n", &north)];
    let script = call_of(&arrays.ctx, &named, &[], "y = s + w + e + n - 4 * c")?;
    let formula =
        move |ctx: &Context, y: &Buffer<f64>| ctx.run(y.set(&south + &west + &east + &north - 4.0 * &centre));
    let expected = move |i: usize| {
        let [s, w, c, e, n] = offsets.map(|offset| Data::Input(0).at(i + offset));
        s + w + e + n - 4.0 * c
    };
    Ok(beside(setting(&y, 16, formula, expected)?, script))
}

/// Each element comes from somewhere in its own block of 64, as in a mesh that is numbered well.
fn gather(arrays: &Arrays) -> anyhow::Result<[Workload; 2]> {
    let (y, x, len) = (arrays.output(0)?, arrays.get(Data::Input(0))?, arrays.len);
    let index = move |i: usize| (i - i % 64 + random(5, i) as usize % 64).min(len - 1);
    let mask = arrays.ctx.mask(&(0..len).map(index).collect::<Vec<_>>(), len)?;
    let script = call_of(&arrays.ctx, &[("y", &y), ("x", &x)], &[("m", &mask)], "y = alpha * x[m]")?;
    let expected = move |i| ALPHA * Data::Input(0).at(index(i));
    Ok(beside(setting(&y, 20, move |ctx, y| ctx.run(y.set(ALPHA * x.at(&mask))), expected)?, script))
}

fn sparse(arrays: &Arrays) -> anyhow::Result<[Workload; 2]> {
    let (ctx, (formula, _, [y, values, x], [rows, columns])) = (arrays.ctx.clone(), sparse_parts(arrays)?);
    let (named, masks) =
        ([("y", &y), ("values", &values), ("x", &x)], [("rows", &rows), ("columns", &columns)]);
    let product = call_of(&ctx, &named, &masks, "y[rows] = y[rows] + values * x[columns]")?;
    Ok(beside(formula, move || ctx.rzero(&y).and_then(|()| product())))
}

/// A reaction rate, whose cost is its math functions.
pub fn arrhenius(arrays: &Arrays) -> anyhow::Result<Workload> {
    let (y, t) = (arrays.output(0)?, arrays.get(Data::Positive(0))?);
    let script = call_of(&arrays.ctx, &[("y", &y), ("t", &t)], &[], "y = exp(alpha * log(t) - 1 / t)")?;
    let expected = |i| Data::Positive(0).at(i).powf(ALPHA) * (-1.0 / Data::Positive(0).at(i)).exp();
    Ok(setting(&y, 16, move |_, _| script().map(drop), expected)?)
}
