//! Transposed copies, against index arithmetic.

use devmath::hal::{Axis, MAX_RANK, Transpose};

use super::{Cases, for_types};
use crate::array::{Array, GUARD, Placement};
use crate::raw::RawStream;
use crate::sample::{Sample, Values};
use crate::trial::{Check, Trial, ensure};

/// Shapes at the edges of tiles, of wide accesses and of threads, each with its permutation.
pub const EDGES: [(&[usize], &[usize]); 14] = [
    (&[0, 5], &[1, 0]),
    (&[1, 1], &[1, 0]),
    (&[1, 65], &[1, 0]),
    (&[33, 31], &[1, 0]),
    (&[31, 33], &[1, 0]),
    (&[32, 32], &[1, 0]),
    (&[64, 65], &[1, 0]),
    (&[2, 1025], &[1, 0]),
    (&[462, 1024], &[1, 0]),
    (&[16, 3, 5], &[0, 2, 1]),
    (&[6, 33, 7], &[0, 2, 1]),
    (&[4097, 2, 33], &[0, 2, 1]),
    (&[3, 0, 4], &[2, 0, 1]),
    (&[5, 22, 3, 37], &[3, 1, 2, 0]),
];

pub fn add(cases: &mut Cases) {
    for_types!(all: transposes(cases));
}

fn transposes<T: Sample>(cases: &mut Cases) {
    for rank in 1..=MAX_RANK {
        cases.add_for::<T>(&format!("transpose/rank{rank}"), "pairs", move |trial| {
            every_pair::<T>(trial, rank)
        });
        cases.add_for::<T>(&format!("transpose/rank{rank}"), "random", move |trial| {
            (0..12).try_for_each(|_| {
                let (shape, axes) = random_shape(trial, rank);
                check::<T>(trial, &shape, &axes)
            })
        });
    }
    cases.add_for::<T>("transpose/edges", "ragged", |trial| {
        EDGES.iter().try_for_each(|(shape, axes)| check::<T>(trial, shape, axes))
    });
    // A few components are interleaved and parted. The arrays are short enough for the slowest runs of the matrix.
    cases.add_for::<T>("transpose/components", "ragged", |trial| {
        let shapes = [2, 3, 4, 5, 8, 11, 16].map(|count| [[count, 1090 / count], [1090 / count, count]]);
        shapes.as_flattened().iter().try_for_each(|shape| check::<T>(trial, shape, &[1, 0]))
    });
    cases.add_for::<T>("transpose/strided", "random", |trial| {
        (1..=MAX_RANK).cycle().take(28).try_for_each(|rank| strided::<T>(trial, rank))
    });
}

/// The identity, and every swap of two axes, with unequal extents.
fn every_pair<T: Sample>(trial: &mut Trial<'_>, rank: usize) -> Check {
    let shape = &[5, 2, 3, 4, 2, 3, 2][..rank];
    for (first, second) in
        (0..rank).flat_map(|second| (0..second).map(move |first| (first, second))).chain([(0, 0)])
    {
        let mut axes: Vec<usize> = (0..rank).collect();
        axes.swap(first, second);
        check::<T>(trial, shape, &axes)?;
    }
    Ok(())
}

pub fn random_shape(trial: &mut Trial<'_>, rank: usize) -> (Vec<usize>, Vec<usize>) {
    let longest = [5000, 100, 36, 14, 8, 6, 5][rank - 1];
    let shape = (0..rank).map(|_| trial.rng.usize(1..=longest)).collect();
    let mut axes: Vec<usize> = (0..rank).collect();
    trial.rng.shuffle(&mut axes);
    (shape, axes)
}

/// The index along each axis of the element at a column-major position.
pub fn unravel(mut position: usize, shape: &[usize]) -> [usize; MAX_RANK] {
    let mut index = [0; MAX_RANK];
    for (index, extent) in index.iter_mut().zip(shape) {
        (*index, position) = (position % extent, position / extent);
    }
    index
}

fn check<T: Sample>(trial: &mut Trial<'_>, shape: &[usize], axes: &[usize]) -> Check {
    let len = shape.iter().product();
    if !trial.allows(len) {
        return Ok(());
    }
    for placement in [Placement::Aligned, Placement::Unaligned] {
        trial.trying(format_args!("shape {shape:?}, axes {axes:?}, {placement:?}"));
        let mut arrays = Array::<T>::several(trial, &[len, len], Values::Special, placement)?;
        // Ordinary values tell positions apart, and a few special ones show that all bits are kept.
        let mut data: Vec<T> = Values::Ordinary.draw(&mut trial.rng, len);
        data.iter_mut().step_by(7).for_each(|element| *element = T::special(&mut trial.rng));
        trial.ctx.upload_into(&arrays[1].buffer, &data)?;
        trial.ctx.transposed_copy(&arrays[0].buffer, &arrays[1].buffer, shape, axes)?;
        for (position, &value) in data.iter().enumerate() {
            let index = unravel(position, shape);
            arrays[0].expect_bits(
                axes.iter().rev().fold(0, |place, &axis| place * shape[axis] + index[axis]),
                value,
            );
            arrays[1].expect_bits(position, value);
        }
        Array::verify_all(&arrays, trial.ctx)?;
    }
    Ok(())
}

/// One side of a copy between sections.
struct Section {
    strides: Vec<isize>,
    origin: usize,
    len: usize,
}

impl Section {
    /// Lays the axes out in the given order, each with padding, a step and a direction, between guards.
    fn draw(trial: &mut Trial<'_>, shape: &[usize], order: &[usize]) -> Self {
        let (mut strides, mut origin, mut span) = (vec![0; shape.len()], GUARD, 1);
        for &axis in order {
            let step = [1, 1, 1, 2, -1][trial.rng.usize(..5)];
            strides[axis] = step * span as isize;
            origin += if step < 0 { span * (shape[axis] - 1) } else { 0 };
            span *= shape[axis] * step.unsigned_abs() + usize::from(trial.rng.u8(..4) == 0);
        }
        Self { strides, origin, len: span + 2 * GUARD }
    }

    fn place(&self, index: &[usize]) -> usize {
        self.origin
            .wrapping_add_signed(self.strides.iter().zip(index).map(|(stride, &i)| stride * i as isize).sum())
    }
}

/// What the trait takes beyond whole arrays: gaps, steps and reversed axes.
fn strided<T: Sample>(trial: &mut Trial<'_>, rank: usize) -> Check {
    let (shape, order) = random_shape(trial, rank);
    let (to, from) =
        (Section::draw(trial, &shape, &order), Section::draw(trial, &shape, &(0..rank).collect::<Vec<_>>()));
    if !trial.allows(shape.iter().product()) {
        return Ok(());
    }
    trial.trying(format_args!("shape {shape:?}, strides {:?} from {:?}", to.strides, from.strides));
    let mut expected: Vec<T> = Values::Ordinary.draw(&mut trial.rng, to.len);
    let source: Vec<T> = Values::Ordinary.draw(&mut trial.rng, from.len);
    let mut raw = RawStream::new(trial.ctx)?;
    let (dst, src, size) = (raw.upload(&expected)?, raw.upload(&source)?, size_of::<T>());
    let axes: Vec<Axis> = (0..rank)
        .map(|k| Axis { extent: shape[k], dst_stride: to.strides[k], src_stride: from.strides[k] })
        .collect();
    let transpose = Transpose::new(dst.at(to.origin * size), src.at(from.origin * size), size, &axes)?;
    // SAFETY: each section lies in an allocation of its own, and reaches no element twice.
    let found = unsafe {
        raw.device.transpose(raw.stream, &transpose)?;
        raw.download::<T>(dst.at(0), to.len)?
    };
    for index in (0..shape.iter().product()).map(|position| unravel(position, &shape)) {
        expected[to.place(&index)] = source[from.place(&index)];
    }
    let wrong = found.iter().zip(&expected).position(|(found, &expected)| !found.is_identical(expected));
    ensure(wrong.is_none(), format_args!("element {wrong:?} of the destination's allocation is wrong"))
}
