//! What each vector and masked routine computes, written again without the library's formulas.

use devmath::Part;

use super::elementwise::Routine;
use super::{Cases, for_types};
use crate::model::{ComplexRules, OrderRules, Plain, Rules};
use crate::sample::Sample;

/// `routine!(name(vectors; scalars) => outputs)` calls `Context::name` and models it. In a masked
/// routine, each vector is followed by `[p]` if it is indexed through the mask and `[i]` if not.
macro_rules! routine {
    ($name:ident($($vector:ident),+ $(; $($scalar:ident),+)?) => $($output:expr),+) => {
        routine!(@ stringify!($name), [$($vector i)+] [$($($scalar)+)?] [$($output),+],
            |ctx, _mask| ctx.$name($($vector),+ $($(, $scalar)+)?))
    };
    ($name:ident($($vector:ident[$index:ident]),+ $(; $scalar:ident)?) => $output:expr) => {
        routine!(@ stringify!($name), [$($vector $index)+] [$($scalar)?] [$output],
            |ctx, mask| ctx.$name($($vector,)+ $($scalar,)? mask.expect("a masked routine gets a mask")))
    };
    (@ $name:expr, [$($vector:ident $index:ident)+] [$($scalar:ident)*] [$($output:expr),+], |$ctx:ident, $mask:ident| $call:expr) => {
        Routine::<T> {
            name: $name,
            masked: &[$(routine!(@masked $index)),+],
            outputs: [$(stringify!($output)),+].len(),
            copies: false,
            call: |$ctx, vectors, scalars, $mask| {
                let (&[$($vector),+], &[$($scalar,)* ..]) = (vectors, scalars) else { unreachable!() };
                $call
            },
            model: |elements, scalars| {
                #[allow(unused_variables)]
                let (&[$($vector),+], &[$($scalar,)* ..]) = (&*elements, scalars) else { unreachable!() };
                let outputs = [$($output),+];
                elements[..outputs.len()].copy_from_slice(&outputs);
            },
        }
    };
    (@masked i) => { false };
    (@masked p) => { true };
}

pub fn add(cases: &mut Cases) {
    for_types!(all: copies(cases));
    for_types!(numbers: arithmetic(cases));
    for_types!(reals: order(cases));
    for_types!(f32, f64: roots(cases));
    for_types!(complex: parts(cases));
}

fn copies<T: Sample>(cases: &mut Cases) {
    let routines = [
        routine!(copy(a, b) => b),
        routine!(rzero(a) => Plain(T::zero())),
        routine!(rone(a) => Plain(T::one())),
        routine!(cfill(a; s) => s),
        routine!(masked_copy(a[p], b[p]) => b),
        routine!(masked_gather_copy(a[i], b[p]) => b),
        routine!(masked_scatter_copy(a[p], b[i]) => b),
        routine!(cfill_mask(a[p]; s) => s),
    ];
    routines.into_iter().for_each(|routine| routine.copying().add_to(cases));
}

fn arithmetic<T: Rules>(cases: &mut Cases) {
    let routines = [
        routine!(cmult(a; s) => s * a),
        routine!(cmult2(a, b; s) => s * b),
        routine!(cdiv(a; s) => s / a),
        routine!(cdiv2(a, b; s) => s / b),
        routine!(cadd(a; s) => a + s),
        routine!(cadd2(a, b; s) => b + s),
        routine!(add2(a, b) => a + b),
        routine!(add3(a, b, c) => b + c),
        routine!(add4(a, b, c, d) => (b + c) + d),
        routine!(sub2(a, b) => a - b),
        routine!(sub3(a, b, c) => b - c),
        routine!(add2s1(a, b; s) => s * a + b),
        routine!(add2s2(a, b; s) => a + s * b),
        routine!(addsqr2s2(a, b; s) => a + s * (b * b)),
        routine!(invcol1(a) => Plain(T::one()) / a),
        routine!(invcol2(a, b) => a / b),
        routine!(invcol3(a, b, c) => b / c),
        routine!(col2(a, b) => a * b),
        routine!(col3(a, b, c) => b * c),
        routine!(subcol3(a, b, c) => a - b * c),
        routine!(addcol3(a, b, c) => a + b * c),
        routine!(addcol4(a, b, c, d) => a + (b * c) * d),
        routine!(addcol3s2(a, b, c; s) => a + (s * b) * c),
        routine!(add3s2(a, b, c; s1, s2) => s1 * b + s2 * c),
        routine!(add4s3(a, b, c, d; s1, s2, s3) => (s1 * b + s2 * c) + s3 * d),
        routine!(add5s4(a, b, c, d, e; s1, s2, s3, s4) => (((a + s1 * b) + s2 * c) + s3 * d) + s4 * e),
        routine!(vdot3(a, u1, u2, u3, v1, v2, v3) => (u1 * v1 + u2 * v2) + u3 * v3),
        routine!(vcross(u1, u2, u3, v1, v2, v3, w1, w2, w3) => v2 * w3 - v3 * w2, v3 * w1 - v1 * w3, v1 * w2 - v2 * w1),
        routine!(affine(a; s1, s2) => s1 * a + s2),
        routine!(masked_scatter_add(a[p], b[i]) => a + b),
        routine!(cadd_mask(a[p]; s) => a + s),
        routine!(invcol1_mask(a[p]) => Plain(T::one()) / a),
        routine!(col2_mask(a[p], b[p]) => a * b),
        routine!(col3_mask(a[p], b[p], c[p]) => b * c),
        routine!(sub3_mask(a[p], b[p], c[p]) => b - c),
    ];
    routines.into_iter().for_each(|routine| routine.add_to(cases));
}

fn order<T: OrderRules>(cases: &mut Cases) {
    let routines = [
        routine!(absval(a) => Plain(a.0.magnitude())),
        routine!(pwmax2(a, b) => Plain(a.0.larger(b.0))),
        routine!(pwmax3(a, b, c) => Plain(b.0.larger(c.0))),
        routine!(cpwmax2(a; s) => Plain(a.0.larger(s.0))),
        routine!(cpwmax3(a, b; s) => Plain(b.0.larger(s.0))),
        routine!(pwmin2(a, b) => Plain(a.0.smaller(b.0))),
        routine!(pwmin3(a, b, c) => Plain(b.0.smaller(c.0))),
        routine!(cpwmin2(a; s) => Plain(a.0.smaller(s.0))),
        routine!(cpwmin3(a, b; s) => Plain(b.0.smaller(s.0))),
    ];
    routines.into_iter().for_each(|routine| routine.add_to(cases));
}

fn roots<T: Rules + devmath::Float>(cases: &mut Cases) {
    routine!(sqrt_inplace(a) => Plain(a.0.sqrt())).add_to(cases);
}

fn parts<T: ComplexRules>(cases: &mut Cases) {
    let routines = [
        routine!(conjugate(a) => Plain(a.0.conjugated())),
        routine!(affine_conj(a; s1, s2) => s1 * Plain(a.0.conjugated()) + s2),
        routine!(@ "keep_part-re", [a i] [] [Plain(a.0.real_part())], |ctx, _mask| ctx.keep_part(a, Part::Re)),
        routine!(@ "keep_part-im", [a i] [] [Plain(a.0.imaginary_part())], |ctx, _mask| ctx.keep_part(a, Part::Im)),
    ];
    routines.into_iter().for_each(|routine| routine.add_to(cases));
}
