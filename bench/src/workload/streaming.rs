//! The routines that work element by element.

use devmath::{Buffer, Context, Result};

use super::{Workload, check, no_values};
use crate::Arrays;
use crate::arrays::Data;

/// The scalar arguments of every routine, in order. The first is so near −1 that its powers stay ordinary.
pub const SCALARS: [f64; 4] = [-1.0 - 1.0 / (1 << 22) as f64, 0.75, 1.25, -0.625];

/// What a routine does to its output.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(dead_code, reason = "the table need not have a row of each kind")]
pub(super) enum Effect {
    Sets,
    Updates,
    /// Multiplies or divides it by an input, which must then be near 1.
    Scales,
    /// With a root, its arrays must be positive.
    SetsWithRoot,
    UpdatesWithRoot,
}

impl Effect {
    pub fn input(self, k: usize) -> Data {
        match self {
            Self::Scales => Data::Factors,
            Self::SetsWithRoot | Self::UpdatesWithRoot => Data::Positive(2 * k),
            Self::Sets | Self::Updates => Data::Input(k),
        }
    }

    pub fn output(self, k: usize) -> Data {
        if self == Self::UpdatesWithRoot { Data::Positive(2 * k + 1) } else { Data::Output(k) }
    }

    pub fn only_writes(self) -> bool {
        matches!(self, Self::Sets | Self::SetsWithRoot)
    }
}

/// A routine that works element by element.
pub struct Streaming {
    /// Its name as a method of `Context`.
    pub name: &'static str,
    effect: Effect,
    arrays: usize,
    outputs: usize,
    call: fn(&Context, &[Buffer<f64>]) -> Result<()>,
    /// An output's element, from each array's.
    model: fn(&[f64], usize) -> f64,
}

macro_rules! routines {
    ($($effect:ident $name:ident($($array:ident),+; $($scalar:literal)*) = $($value:expr),+;)+) => {
        &[$(Streaming {
            name: stringify!($name),
            effect: Effect::$effect,
            arrays: [$(stringify!($array)),+].len(),
            outputs: [$(stringify!($value)),+].len(),
            call: |ctx, arrays| match arrays {
                [$($array),+] => ctx.$name($($array),+ $(, SCALARS[$scalar])*),
                _ => unreachable!("`workload` makes an array for each argument"),
            },
            #[allow(unused_variables, reason = "some routines do not read their output")]
            model: |elements, output| match *elements {
                [$($array),+] => [$($value),+][output],
                _ => unreachable!("`workload` gives an element of each array"),
            },
        }),+]
    };
}

impl Streaming {
    /// Whether it writes its output without reading it.
    pub fn only_writes(&self) -> bool {
        self.effect.only_writes()
    }

    /// The routine on these arrays.
    pub fn workload(&'static self, arrays: &Arrays) -> Result<Workload> {
        let inputs = (0..self.arrays - self.outputs).map(|k| self.effect.input(k));
        let data: Vec<Data> =
            (0..self.outputs).map(|k| self.effect.output(k)).chain(inputs.clone()).collect();
        let outputs = (0..self.outputs).map(|k| arrays.refilled(self.effect.output(k)));
        let buffers = outputs.chain(inputs.map(|data| arrays.get(data))).collect::<Result<Vec<_>>>()?;

        let passes = self.arrays + if self.only_writes() { 0 } else { self.outputs };
        let (ctx, arguments, outputs) =
            (arrays.ctx.clone(), buffers.clone(), buffers[..self.outputs].to_vec());
        let expected = move |output, position| {
            (self.model)(&data.iter().map(|data| data.at(position)).collect::<Vec<_>>(), output)
        };
        Workload::new(
            8 * arrays.len * passes,
            &buffers,
            move || (self.call)(&ctx, &arguments).map(no_values),
            move |run| check::stores_over(&|k| self.effect.output(k), &outputs, run, &expected).map(drop),
        )
    }
}

// Generated from here on: edit src/routines/table.txt or the template, and run devmath-generate.
/// Every streaming routine that takes f64.
pub static STREAMING: &[Streaming] = routines! {
    Sets copy(a, b;) = b;
    Sets rzero(a;) = 0.0;
    Sets rone(a;) = 1.0;
    Sets cfill(a; 0) = SCALARS[0];
    Updates cmult(a; 0) = SCALARS[0] * a;
    Sets cmult2(a, b; 0) = SCALARS[0] * b;
    Updates cdiv(a; 0) = SCALARS[0] / a;
    Sets cdiv2(a, b; 0) = SCALARS[0] / b;
    Updates cadd(a; 0) = a + SCALARS[0];
    Sets cadd2(a, b; 0) = b + SCALARS[0];
    Updates add2(a, b;) = a + b;
    Sets add3(a, b, c;) = b + c;
    Sets add4(a, b, c, d;) = (b + c) + d;
    Updates sub2(a, b;) = a - b;
    Sets sub3(a, b, c;) = b - c;
    Updates add2s1(a, b; 0) = SCALARS[0] * a + b;
    Updates add2s2(a, b; 0) = a + SCALARS[0] * b;
    Updates addsqr2s2(a, b; 0) = a + SCALARS[0] * (b * b);
    Sets add3s2(a, b, c; 0 1) = SCALARS[0] * b + SCALARS[1] * c;
    Sets add4s3(a, b, c, d; 0 1 2) = (SCALARS[0] * b + SCALARS[1] * c) + SCALARS[2] * d;
    Updates add5s4(a, b, c, d,
        e; 0 1 2 3) = (((a + SCALARS[0] * b) + SCALARS[1] * c) + SCALARS[2] * d) + SCALARS[3] * e;
    Updates invcol1(a;) = 1.0 / a;
    Scales invcol2(a, b;) = a / b;
    Sets invcol3(a, b, c;) = b / c;
    Scales col2(a, b;) = a * b;
    Sets col3(a, b, c;) = b * c;
    Updates subcol3(a, b, c;) = a - b * c;
    Updates addcol3(a, b, c;) = a + b * c;
    Updates addcol4(a, b, c, d;) = a + (b * c) * d;
    Updates addcol3s2(a, b, c; 0) = a + (SCALARS[0] * b) * c;
    Updates absval(a;) = f64::abs(a);
    UpdatesWithRoot sqrt_inplace(a;) = f64::sqrt(a);
    Updates pwmax2(a, b;) = f64::max(a, b);
    Sets pwmax3(a, b, c;) = f64::max(b, c);
    Updates cpwmax2(a; 0) = f64::max(a, SCALARS[0]);
    Sets cpwmax3(a, b; 0) = f64::max(b, SCALARS[0]);
    Updates pwmin2(a, b;) = f64::min(a, b);
    Sets pwmin3(a, b, c;) = f64::min(b, c);
    Updates cpwmin2(a; 0) = f64::min(a, SCALARS[0]);
    Sets cpwmin3(a, b; 0) = f64::min(b, SCALARS[0]);
    Sets vdot3(a, u1, u2, u3, v1, v2, v3;) = (u1 * v1 + u2 * v2) + u3 * v3;
    Sets vcross(u1, u2, u3, v1, v2, v3, w1, w2, w3;) = v2 * w3 - v3 * w2, v3 * w1 - v1 * w3, v1 * w2 - v2 * w1;
    Updates affine(a; 0 1) = SCALARS[0] * a + SCALARS[1];
};
