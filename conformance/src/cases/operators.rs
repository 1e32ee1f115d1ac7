//! Powers by products, remainders, and `&`, `|` and `~`, against the rules written out.

use devmath::math::{Integer, modulo, powi};
use devmath::{Buffer, Complex, Context, Inexact, Result, convert, eq, gt, le, lt};

use super::pointwise::{Expression, check};
use super::{Cases, for_types};
use crate::model::Rules;
use crate::sample::{Sample, Values};
use crate::trial::Trial;

pub fn add(cases: &mut Cases) {
    for_types!(i32, i64: integers(cases));
    for_types!(f32, f64, Complex<f32>: powers(cases));
    cases.add_for::<f32>("operators/logic", "all", |trial| {
        let expressions: [Expression<f32>; 4] = [
            ("T(x < y & y <= z)", |x, y, z| (x < y && y <= z).into()),
            ("T(x < y | y <= z)", |x, y, z| (x < y || y <= z).into()),
            ("T(~(x < y))", |x, y, _| (x >= y || x.is_nan() || y.is_nan()).into()),
            ("T(x == y | ~(y == z | x > z) & x < 0)", |x, y, z| {
                (x == y || !(y == z || x > z) && x < 0.0).into()
            }),
        ];
        let inputs = inputs(trial);
        check(trial, &expressions, logic, &inputs)
    });
}

fn logic(ctx: &Context, [x, y, z]: [&Buffer<f32>; 3], out: &[&Buffer<f32>]) -> Result<()> {
    ctx.run((
        out[0].set(convert(lt(x, y) & le(y, z))),
        out[1].set(convert(lt(x, y) | le(y, z))),
        out[2].set(convert(!lt(x, y))),
        out[3].set(convert(eq(x, y) | !(eq(y, z) | gt(x, z)) & lt(x, 0.0))),
    ))
}

fn integers<T: Rules + Integer + Into<i128>>(cases: &mut Cases) {
    let expressions: [Expression<T>; 4] = [
        ("x % y", |x, y, _| narrowed(i128::checked_rem(x.into(), y.into()).unwrap_or(x.into()))),
        ("modulo(x, y)", |x, y, _| floored(x.into(), y.into())),
        ("x ** 5", |x, _, _| x.times(x).times(x).times(x).times(x)),
        ("z ** 0", |_, _, _| T::one()),
    ];
    cases.add_for::<T>("operators/integers", "all", move |trial| {
        let inputs = inputs(trial);
        let formulas = |ctx: &Context, [x, y, z]: [&Buffer<T>; 3], out: &[&Buffer<T>]| {
            let powers = (out[2].set(powi::<5, _, _>(x)), out[3].set(powi::<0, _, _>(z)));
            ctx.run((out[0].set(x % y), out[1].set(modulo(x, y)), powers))
        };
        check(trial, &expressions, formulas, &inputs)
    });
}

fn floored<T: Integer>(x: i128, y: i128) -> T {
    narrowed(match y {
        0 => x,
        1.. => x.rem_euclid(y),
        _ => -(-x).rem_euclid(y),
    })
}

fn narrowed<T: Integer>(x: i128) -> T {
    T::convert_from((x as i64).into())
}

fn powers<T: Rules + Inexact>(cases: &mut Cases) {
    fn square<T: Rules>(x: T) -> T {
        x.times(x)
    }
    let expressions: [Expression<T>; 5] = [
        ("x ** 0", |_, _, _| T::one()),
        ("x ** 1", |x, _, _| x),
        ("x ** 4", |x, _, _| square(square(x))),
        ("y ** 11", |_, y, _| square(square(square(y)).times(y)).times(y)),
        ("z ** -3", |_, _, z| T::one().over(square(z).times(z))),
    ];
    cases.add_for::<T>("operators/powers", "all", move |trial| {
        let inputs = inputs(trial);
        let formulas = |ctx: &Context, [x, y, z]: [&Buffer<T>; 3], out: &[&Buffer<T>]| {
            ctx.run((
                out[0].set(powi::<0, _, _>(x)),
                out[1].set(powi::<1, _, _>(x)),
                out[2].set(powi::<4, _, _>(x)),
                out[3].set(powi::<11, _, _>(y)),
                out[4].set(powi::<-3, _, _>(z)),
            ))
        };
        check(trial, &expressions, formulas, &inputs)
    });
}

fn inputs<T: Sample>(trial: &mut Trial<'_>) -> Vec<Vec<[T; 3]>> {
    let kinds = trial
        .allowed([37, 4500])
        .into_iter()
        .flat_map(|len| [(len, Values::Ordinary), (len, Values::Special)]);
    kinds.map(|(len, values)| values.draw::<T>(&mut trial.rng, 3 * len).as_chunks().0.to_vec()).collect()
}
