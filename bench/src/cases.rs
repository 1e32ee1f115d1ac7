//! What `devmath bench` measures.

use devmath::{DType, Sums};

use crate::workload::{
    Calls, Exponents, MASKED, REDUCTIONS, SCRIPTED, SHAPES, STREAMING, Shape, Transfer, Transposes,
    add2s2_many, arrhenius, cancelling_dot, cg_update, exchanges, glsc3_many, kernels, matrices, sections,
};
use crate::{Arrays, Workload};

/// One or two of each kind run at every size, which shows the caches and the cost of a call.
const SWEPT: [&str; 8] = [
    "stream/add2s2/f64",
    "stream/add3/f64",
    "masked/masked_gather_copy/f64",
    "reduce/glsc2/f64",
    "reduce/glsc2-exact-narrow/f64",
    "fused/cg-update/f64",
    "transfer/upload-pageable",
    "transfer/upload-pinned",
];

/// How large a case's arrays are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    Full,
    /// There are so many that each has a quarter of the size.
    Quarter,
    OneElement,
    /// 10^4 to 10^7 elements, in steps of ten.
    Decades,
}

type Make = dyn Fn(&Arrays) -> anyhow::Result<Workload>;

pub enum Work {
    Vectors(Extent, Box<Make>),
    Transfer(Transfer),
    Transpose(DType, &'static Shape),
}

pub struct Case {
    pub name: String,
    pub work: Work,
}

impl Case {
    pub fn needs_f64(&self) -> bool {
        matches!(self.work, Work::Vectors(..) | Work::Transpose(DType::F64, _))
    }

    pub fn is_swept_by_default(&self) -> bool {
        SWEPT.contains(&self.name.as_str())
    }
}

fn vectors<E: Into<anyhow::Error>>(
    group: &str,
    name: &str,
    extent: Extent,
    make: impl Fn(&Arrays) -> Result<Workload, E> + 'static,
) -> Case {
    let make = move |arrays: &Arrays| make(arrays).map_err(E::into);
    Case { name: format!("{group}/{name}/f64"), work: Work::Vectors(extent, Box::new(make)) }
}

/// What solvers are made of, beside vector routines. They take long to set up, and so get the smaller arrays.
fn operators() -> Vec<Case> {
    use Extent::{Decades, Quarter};
    let first = |[work, _]: [Workload; 2]| work;
    let mut cases = vec![
        vectors("solver", "cg-iteration", Decades, matrices::cg_iteration),
        vectors("script", "arrhenius", Quarter, arrhenius),
        vectors("kernel", "stencil", Quarter, |arrays| kernels::stencil(arrays).map(|it| it.0)),
        vectors("kernel", "laplacian", Quarter, |arrays| kernels::laplacian(arrays, true).map(|it| it.0)),
        vectors("exchange", "gather-scatter", Quarter, exchanges::gather_scatter),
        vectors("exchange", "pencils", Quarter, exchanges::pencils),
        vectors("sections", "turned", Quarter, move |arrays| sections::turned_input(arrays, 2).map(first)),
    ];
    cases.extend(
        SCRIPTED.map(|(name, pair)| vectors("script", name, Quarter, move |arrays| pair(arrays).map(first))),
    );
    for (name, pattern) in matrices::PATTERNS {
        cases.push(vectors("sparse", name, Quarter, move |arrays| {
            matrices::product(arrays, pattern).map(|it| it.0)
        }));
    }
    for axis in 0..3 {
        let sums = move |arrays: &Arrays| sections::sum_along(arrays, axis).map(first);
        let solves = move |arrays: &Arrays| matrices::line_solves(arrays, axis, true).map(|it| it.0);
        cases.push(vectors("sections", &format!("sum-{axis}"), Quarter, sums));
        cases.push(vectors("lines", &format!("periodic-{axis}"), Quarter, solves));
    }
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    cases
}

pub fn all() -> Vec<Case> {
    use Extent::{Full, OneElement, Quarter};
    let mut cases = Vec::new();
    cases.extend(STREAMING.iter().map(|it| vectors("stream", it.name, Full, |arrays| it.workload(arrays))));
    cases.push(vectors("stream", "add2s2_many", Quarter, |arrays| add2s2_many(arrays, Calls::Fused)));
    cases.extend(MASKED.iter().map(|it| vectors("masked", it.name, Full, |arrays| it.workload(arrays))));
    cases.extend(REDUCTIONS.iter().map(|it| vectors("reduce", it.name, Full, |arrays| it.workload(arrays))));
    for (name, exponents) in
        [("glsc2-exact-narrow", Exponents::Narrow), ("glsc2-exact-whole", Exponents::Whole)]
    {
        cases.push(vectors("reduce", name, Full, move |arrays| {
            cancelling_dot(arrays, exponents, Sums::Exact)
        }));
    }
    cases.push(vectors("reduce", "glsc3_many", Quarter, |arrays| glsc3_many(arrays, Calls::Fused)));
    cases.push(vectors("fused", "cg-update", Full, |arrays| cg_update(arrays, Calls::Fused)));
    cases.extend(operators());

    for dtype in Transposes::TYPES {
        cases.extend((1..).zip(&SHAPES).map(|(number, shape)| Case {
            name: format!("transpose/{number:02}/{dtype}"),
            work: Work::Transpose(dtype, shape),
        }));
    }
    for (direction, is_upload) in [("upload", true), ("download", false)] {
        cases.extend([("pageable", false), ("pinned", true)].map(|(memory, is_pinned)| Case {
            name: format!("transfer/{direction}-{memory}"),
            work: Work::Transfer(Transfer { is_upload, is_pinned }),
        }));
    }
    for add2s2 in STREAMING.iter().filter(|it| it.name == "add2s2") {
        cases.push(vectors("latency", "add2s2", OneElement, |arrays| add2s2.workload(arrays)));
        cases.push(vectors("latency", "add2s2-and-wait", OneElement, |arrays| {
            add2s2.workload(arrays).map(|work| work.with_waits(&arrays.ctx))
        }));
    }
    let glsc2 = REDUCTIONS.iter().filter(|it| it.name == "glsc2");
    cases.extend(glsc2.map(|it| vectors("latency", it.name, OneElement, |arrays| it.workload(arrays))));
    cases
}
