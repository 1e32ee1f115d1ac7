//! Reductions, ordered and exact.

use devmath::{Buffer, Context, Result, Sums};

use super::Workload;
use super::check::{self, Total};
use crate::Arrays;
use crate::arrays::Data;

/// A named reduction.
pub struct Reduction {
    /// Its name as a method of `Context`.
    pub name: &'static str,
    arrays: usize,
    call: fn(&Context, &[Buffer<f64>]) -> Result<f64>,
    fold: Fold,
    /// The term at a position.
    term: fn(usize) -> f64,
}

enum Fold {
    Sum,
    Norm,
    Max,
    Min,
}

macro_rules! routines {
    ($($fold:ident $name:ident($($array:ident),+; $($scalar:literal)*) = $term:expr;)+) => {
        &[$(Reduction {
            name: stringify!($name),
            arrays: [$(stringify!($array)),+].len(),
            call: |ctx, arrays| match arrays {
                [$($array),+] => ctx.$name($($array),+ $(, super::SCALARS[$scalar])*),
                _ => unreachable!("`workload` makes an array for each argument"),
            },
            fold: Fold::$fold,
            term: |position| {
                let [$($array),+] = std::array::from_fn(|k| Data::Input(k).at(position));
                $term
            },
        }),+]
    };
}

impl Reduction {
    fn expected(&self, len: usize) -> Total {
        match self.fold {
            Fold::Sum => Total::sum(len, self.term),
            Fold::Norm => {
                let squares = Total::sum(len, |i| (self.term)(i).powi(2));
                Total { value: squares.value.sqrt(), tolerance: squares.tolerance / squares.value.sqrt() }
            }
            Fold::Max => Total::exactly((0..len).map(self.term).fold(f64::MIN, f64::max)),
            Fold::Min => Total::exactly((0..len).map(self.term).fold(f64::MAX, f64::min)),
        }
    }

    /// The reduction of these arrays, with ordered sums.
    pub fn workload(&'static self, arrays: &Arrays) -> Result<Workload> {
        let buffers = (0..self.arrays).map(|k| arrays.get(Data::Input(k))).collect::<Result<Vec<_>>>()?;
        let (ctx, arguments, expected) = (arrays.ctx.clone(), buffers.clone(), self.expected(arrays.len));
        Workload::new(
            8 * arrays.len * self.arrays,
            &buffers,
            move || (self.call)(&ctx, &arguments).map(|value| [value]),
            move |run| check::totals(&run(1)?, &[expected]),
        )
    }
}

/// How far the terms of a sum range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exponents {
    /// Over about four decades, as in a solver.
    Narrow,
    /// From 2^-980 to 2^980: as far as they can with no sum overflowing and no product subnormal.
    Whole,
}

/// `glsc2` of arrays whose terms cancel in distant pairs, all but the last one or two. So the exact sum is
/// known to the bit, and an ordered sum misses it.
pub fn cancelling_dot(arrays: &Arrays, exponents: Exponents, sums: Sums) -> Result<Workload> {
    let (len, half) = (arrays.len, (arrays.len - 1) / 2);
    let reach = if exponents == Exponents::Narrow { 6 } else { 980 };
    let data = [Data::Cancelling { half, reach }, Data::Repeating { half }];
    let term = |position| data[0].at(position) * data[1].at(position);
    let expected = match sums {
        Sums::Exact => Total::exactly((2 * half..len).map(term).sum()),
        _ => Total::sum(len, term),
    };
    let (ctx, x, y) = (arrays.ctx.with_sums(sums), arrays.get(data[0])?, arrays.get(data[1])?);
    Workload::new(
        16 * len,
        &[x.clone(), y.clone()],
        move || ctx.glsc2(&x, &y).map(|value| [value]),
        move |run| check::totals(&run(1)?, &[expected]),
    )
}

// Generated from here on: edit src/routines/table.txt or the template, and run devmath-generate.
/// Every named reduction of one result that takes f64.
pub static REDUCTIONS: &[Reduction] = routines! {
    Sum vlsc3(u, v, w;) = (u * v) * w;
    Sum glsum(a;) = a;
    Sum glsc2(a, b;) = a * b;
    Sum glsc3(a, b, c;) = (a * b) * c;
    Norm glsubnorm(a, b;) = a - b;
    Max glmax(a;) = a;
    Min glmin(a;) = a;
};
