//! Each routine, compiled for each of its types.

use devmath::hal::{Arithmetic, ReduceOp};
use devmath::{Complex, Context, Element, Mask, Result, Scalar, Variable};

use crate::routine::{Role, Routine};

type C32 = Complex<f32>;
type C64 = Complex<f64>;

const SUM: (ReduceOp, bool) = (ReduceOp::Sum, false);
const NORM: (ReduceOp, bool) = (ReduceOp::Sum, true);
const MAX: (ReduceOp, bool) = (ReduceOp::Max, false);
const MIN: (ReduceOp, bool) = (ReduceOp::Min, false);

macro_rules! routine {
    ($name:ident<$class:ident: $($type:ident)+>($($vector:ident: $role:ident),+; $($scalar:ident)*; $($mask:ident)?)
        $(-> $reduction:ident, is_global: $is_global:literal)?) => {{
        fn run<T: Element + devmath::$class>(
            context: &Context,
            vectors: &[&Variable],
            scalars: &[Scalar],
            mask: Option<&Mask>,
        ) -> Result<Option<Scalar>> {
            let ([$($vector),+], [$($scalar),*], [$($mask)?]) = (vectors, scalars, mask.as_slice()) else {
                panic!("{} was given the wrong number of arguments", stringify!($name))
            };
            let outcome = context.$name($($vector.as_buffer::<T>()?,)+ $(T::convert_from(*$scalar),)* $($mask)?);
            outcome.map(|_total| [$(Some($reduction).map(|_| _total.into()),)? None][0])
        }
        Routine {
            name: stringify!($name),
            vectors: &[$((stringify!($vector), Role::$role)),+],
            scalars: &[$(stringify!($scalar)),*],
            is_masked: !stringify!($($mask)?).is_empty(),
            reduction: [$(Some($reduction),)? None][0],
            is_global: $($is_global ||)? false,
            instances: &[$((<$type>::DTYPE, run::<$type>)),+],
        }
    }};
}

// Generated from here on: edit src/routines/table.txt or the template, and run devmath-generate.
/// Every routine of the table, in its order.
#[rustfmt::skip]
pub static ROUTINES: &[Routine] = &[
    routine! { copy<Element: i8 i16 i32 i64 f32 f64 C32 C64>(a: Out, b: In;;) },
    routine! { rzero<Element: i8 i16 i32 i64 f32 f64 C32 C64>(a: Out;;) },
    routine! { rone<Element: i8 i16 i32 i64 f32 f64 C32 C64>(a: Out;;) },
    routine! { cfill<Element: i8 i16 i32 i64 f32 f64 C32 C64>(a: Out; s;) },
    routine! { cmult<Number: i32 i64 f32 f64 C32 C64>(a: Out; s;) },
    routine! { cmult2<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In; s;) },
    routine! { cdiv<Number: i32 i64 f32 f64 C32 C64>(a: Out; s;) },
    routine! { cdiv2<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In; s;) },
    routine! { cadd<Number: i32 i64 f32 f64 C32 C64>(a: Out; s;) },
    routine! { cadd2<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In; s;) },
    routine! { add2<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In;;) },
    routine! { add3<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In;;) },
    routine! { add4<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In, d: In;;) },
    routine! { sub2<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In;;) },
    routine! { sub3<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In;;) },
    routine! { add2s1<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In; s;) },
    routine! { add2s2<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In; s;) },
    routine! { addsqr2s2<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In; s;) },
    routine! { add3s2<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In; s1 s2;) },
    routine! { add4s3<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In, d: In; s1 s2 s3;) },
    routine! { add5s4<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In, d: In, e: In; s1 s2 s3 s4;) },
    routine! { invcol1<Number: i32 i64 f32 f64 C32 C64>(a: Out;;) },
    routine! { invcol2<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In;;) },
    routine! { invcol3<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In;;) },
    routine! { col2<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In;;) },
    routine! { col3<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In;;) },
    routine! { subcol3<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In;;) },
    routine! { addcol3<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In;;) },
    routine! { addcol4<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In, d: In;;) },
    routine! { addcol3s2<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In; s;) },
    routine! { absval<Real: i32 i64 f32 f64>(a: Out;;) },
    routine! { sqrt_inplace<Float: f32 f64>(a: Out;;) },
    routine! { pwmax2<Real: i32 i64 f32 f64>(a: Out, b: In;;) },
    routine! { pwmax3<Real: i32 i64 f32 f64>(a: Out, b: In, c: In;;) },
    routine! { cpwmax2<Real: i32 i64 f32 f64>(a: Out; s;) },
    routine! { cpwmax3<Real: i32 i64 f32 f64>(a: Out, b: In; s;) },
    routine! { pwmin2<Real: i32 i64 f32 f64>(a: Out, b: In;;) },
    routine! { pwmin3<Real: i32 i64 f32 f64>(a: Out, b: In, c: In;;) },
    routine! { cpwmin2<Real: i32 i64 f32 f64>(a: Out; s;) },
    routine! { cpwmin3<Real: i32 i64 f32 f64>(a: Out, b: In; s;) },
    routine! { vdot3<Number: i32 i64 f32 f64 C32 C64>(a: Out, u1: In, u2: In, u3: In, v1: In, v2: In, v3: In;;) },
    routine! { vcross<Number: i32 i64 f32 f64 C32 C64>(u1: Out, u2: Out, u3: Out, v1: In, v2: In, v3: In, w1: In,
        w2: In, w3: In;;) },
    routine! { affine<Number: i32 i64 f32 f64 C32 C64>(a: Out; s1 s2;) },
    routine! { conjugate<ComplexNumber: C32 C64>(a: Out;;) },
    routine! { affine_conj<ComplexNumber: C32 C64>(a: Out; s1 s2;) },
    routine! { vlsc3<Number: i32 i64 f32 f64 C32 C64>(u: In, v: In, w: In;;) -> SUM, is_global: false },
    routine! { glsum<Element: i8 i16 i32 i64 f32 f64 C32 C64>(a: In;;) -> SUM, is_global: true },
    routine! { glsc2<Number: i32 i64 f32 f64 C32 C64>(a: In, b: In;;) -> SUM, is_global: true },
    routine! { glsc3<Number: i32 i64 f32 f64 C32 C64>(a: In, b: In, c: In;;) -> SUM, is_global: true },
    routine! { glsubnorm<Float: f32 f64>(a: In, b: In;;) -> NORM, is_global: true },
    routine! { glmax<Real: i32 i64 f32 f64>(a: In;;) -> MAX, is_global: true },
    routine! { glmin<Real: i32 i64 f32 f64>(a: In;;) -> MIN, is_global: true },
    routine! { masked_copy<Element: i8 i16 i32 i64 f32 f64 C32 C64>(a: Out, b: In;; mask) },
    routine! { masked_gather_copy<Element: i8 i16 i32 i64 f32 f64 C32 C64>(a: OutEntries, b: In;; mask) },
    routine! { masked_scatter_copy<Element: i8 i16 i32 i64 f32 f64 C32 C64>(a: Out, b: InEntries;; mask) },
    routine! { masked_scatter_add<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: InEntries;; mask) },
    routine! { cfill_mask<Element: i8 i16 i32 i64 f32 f64 C32 C64>(a: Out; s; mask) },
    routine! { cadd_mask<Number: i32 i64 f32 f64 C32 C64>(a: Out; s; mask) },
    routine! { invcol1_mask<Number: i32 i64 f32 f64 C32 C64>(a: Out;; mask) },
    routine! { col2_mask<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In;; mask) },
    routine! { col3_mask<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In;; mask) },
    routine! { sub3_mask<Number: i32 i64 f32 f64 C32 C64>(a: Out, b: In, c: In;; mask) },
];
