//! Transposed copies.

use std::borrow::Cow;
use std::fmt;

use devmath::{Buffer, Context, DType, Element, Result};

use super::copies::copy_between;
use super::{Workload, check, no_values};
use crate::Size;
use crate::arrays::Data;

/// A column-major array and a permutation of its axes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The input's extents.
    pub extents: Cow<'static, [usize]>,
    /// Axis `i` of the output is axis `axes[i]` of the input.
    pub axes: Cow<'static, [usize]>,
}

/// The first twelve are from the benchmark of HPTT (Springer, Su and Bientinesi, 2017), and have about 200 MB
/// each in f32. The last three add a power of two, a short fastest axis and rank 7.
pub static SHAPES: [Shape; 15] = [
    Shape::new(&[7264, 7264], &[1, 0]),
    Shape::new(&[43408, 1216], &[1, 0]),
    Shape::new(&[368, 384, 384], &[0, 2, 1]),
    Shape::new(&[2320, 384, 59], &[1, 0, 2]),
    Shape::new(&[384, 355, 384], &[2, 1, 0]),
    Shape::new(&[80, 96, 75, 96], &[0, 3, 2, 1]),
    Shape::new(&[96, 75, 96, 75], &[2, 0, 3, 1]),
    Shape::new(&[96, 12, 75, 608], &[3, 2, 1, 0]),
    Shape::new(&[48, 28, 28, 48, 28], &[3, 2, 1, 4, 0]),
    Shape::new(&[352, 4, 28, 28, 48], &[4, 3, 2, 1, 0]),
    Shape::new(&[16, 32, 15, 32, 15, 15], &[0, 3, 2, 5, 4, 1]),
    Shape::new(&[32, 15, 15, 15, 15, 32], &[5, 4, 3, 2, 1, 0]),
    Shape::new(&[8192, 8192], &[1, 0]),
    Shape::new(&[5, 222, 222, 222], &[3, 1, 2, 0]),
    Shape::new(&[17, 12, 12, 12, 12, 12, 13], &[6, 1, 2, 3, 4, 5, 0]),
];

/// Shapes that nobody has chosen, of ranks 2 to 7 in turn and about the size of those. A third of the extents are odd, and a
/// third are powers of two.
pub fn drawn_shapes(seed: u64, count: usize) -> Vec<Shape> {
    const LOG_ELEMENTS: f64 = 25.3;
    let mut rng = fastrand::Rng::with_seed(seed);
    let draw = |number: usize| {
        let rank = 2 + number % 6;
        let mut shares = Vec::from_iter((0..rank).map(|_| 0.3 + rng.f64()));
        let (mut left, mut extents) = (LOG_ELEMENTS, Vec::new());
        while let Some(share) = shares.pop() {
            let log = (left * share / (share + shares.iter().sum::<f64>())).max(1.0);
            let near = log.exp2() as usize;
            let extent = [near | 1, 1 << log as u32, near][rng.usize(..3)];
            left -= (*extents.push_mut(extent) as f64).log2();
        }
        rng.shuffle(&mut extents);
        let mut axes = Vec::from_iter(0..rank);
        while axes.is_sorted() {
            rng.shuffle(&mut axes);
        }
        Shape { extents: extents.into(), axes: axes.into() }
    };
    (0..count).map(draw).collect()
}

/// So many elements as two to eight components, which are interleaved and parted.
pub fn component_shapes(elements: usize) -> Vec<Shape> {
    let extents = [2, 3, 4, 5, 8].into_iter().flat_map(|few| [[elements / few, few], [few, elements / few]]);
    extents.map(|extents| Shape { extents: extents.to_vec().into(), axes: vec![1, 0].into() }).collect()
}

/// Grids of 40 to 50 million elements whose points have three or five components. Those stay the fastest axis, while the grid's own
/// fastest changes places with each of the others. Half of the grids have powers of two as extents.
pub fn field_shapes() -> Vec<Shape> {
    let fields = [[3, 240, 236, 234], [3, 256, 256, 256], [5, 200, 200, 200], [5, 256, 128, 256]];
    let shape = |extents: [usize; 4], axes: [usize; 4]| Shape {
        extents: extents.to_vec().into(),
        axes: axes.to_vec().into(),
    };
    fields.into_iter().flat_map(|field| [[0, 2, 1, 3], [0, 3, 2, 1]].map(|axes| shape(field, axes))).collect()
}

/// Planes that change places, with a power of two as their size and without.
pub fn plane_shapes() -> Vec<Shape> {
    let shape = |extents: [usize; 3]| Shape { extents: extents.to_vec().into(), axes: vec![0, 2, 1].into() };
    [[65_536, 24, 24], [70_000, 24, 24]].map(shape).into()
}

/// Every permutation of cubes that fit in a CPU's caches.
pub fn cube_shapes() -> Vec<Shape> {
    let shape = |edge, axes: [usize; 3]| Shape { extents: vec![edge; 3].into(), axes: axes.to_vec().into() };
    let orders = [[0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]];
    [32, 49, 64].into_iter().flat_map(|edge| orders.map(|axes| shape(edge, axes))).collect()
}

impl Shape {
    const fn new(extents: &'static [usize], axes: &'static [usize]) -> Self {
        Self { extents: Cow::Borrowed(extents), axes: Cow::Borrowed(axes) }
    }

    /// The number of elements.
    pub fn elements(&self) -> usize {
        self.extents.iter().product()
    }

    /// Shortens the longest axis, a little at a time, until there are at most so many elements.
    fn shrunk(&self, most: usize) -> Self {
        let mut shape = self.clone();
        while shape.elements() > most.max(1) {
            if let Some(longest) = shape.extents.to_mut().iter_mut().max() {
                *longest -= longest.div_ceil(8);
            }
        }
        shape
    }

    /// The position in the input of an element of the output.
    fn source(&self, mut position: usize) -> usize {
        let mut source = 0;
        for &axis in &*self.axes {
            source += position % self.extents[axis] * self.extents[..axis].iter().product::<usize>();
            position /= self.extents[axis];
        }
        source
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |numbers: &[usize]| numbers.iter().map(usize::to_string).collect::<Vec<_>>();
        write!(f, "{}, axes {}", list(&self.extents).join("x"), list(&self.axes).join(" "))
    }
}

type MakeWorkloads = dyn Fn(Shape) -> Result<[Workload; 2]>;

/// An input and an output of one element type, long enough for each of [`SHAPES`].
pub struct Transposes {
    len: usize,
    make: Box<MakeWorkloads>,
}

impl Transposes {
    /// The element types that can be timed.
    pub const TYPES: [DType; 4] = [DType::F32, DType::F64, DType::I8, DType::I16];

    /// Shapes will be shrunk to what the device holds, and to `limit` if there is one.
    pub fn new(ctx: &Context, dtype: DType, limit: Option<Size>) -> anyhow::Result<Self> {
        let size = Size::fitting(ctx, 2)?.min(limit.unwrap_or(Size(usize::MAX)));
        let len = SHAPES.iter().map(Shape::elements).fold(1, usize::max).min(size.0 / dtype.size());
        let make = match dtype {
            DType::F32 => maker::<f32>(ctx, len)?,
            DType::F64 => maker::<f64>(ctx, len)?,
            DType::I8 => maker::<i8>(ctx, len)?,
            DType::I16 => maker::<i16>(ctx, len)?,
            _ => anyhow::bail!("transposes of {dtype} cannot be timed"),
        };
        Ok(Self { len, make })
    }

    /// The shape as it will run.
    pub fn fitted(&self, shape: &Shape) -> Shape {
        shape.shrunk(self.len)
    }

    /// The transposed copy, and the device's plain copy between the same two arrays.
    pub fn workloads(&self, shape: &Shape) -> Result<[Workload; 2]> {
        (self.make)(self.fitted(shape))
    }
}

fn maker<T: Element>(ctx: &Context, len: usize) -> Result<Box<MakeWorkloads>> {
    let (dst, src) = (ctx.upload(&vec![T::zero(); len])?, Data::Input(0).upload::<T>(ctx, len)?);
    Ok(Box::new(move |shape| {
        let (dst, src) = (dst.view(..shape.elements())?, src.view(..shape.elements())?);
        Ok([transpose(dst.clone(), src.clone(), shape)?, copy_between(dst, src)?])
    }))
}

fn transpose<T: Element>(dst: Buffer<T>, src: Buffer<T>, shape: Shape) -> Result<Workload> {
    let (ctx, outputs, checked) = (dst.context(), [dst.clone()], shape.clone());
    let expected = move |_, position| Data::Input(0).element(checked.source(position));
    Workload::new(
        2 * dst.len() * size_of::<T>(),
        &[dst.clone(), src.clone()],
        move || ctx.transposed_copy(&dst, &src, &shape.extents, &shape.axes).map(no_values),
        move |run| check::stores(&outputs, run, &expected).map(drop),
    )
}
