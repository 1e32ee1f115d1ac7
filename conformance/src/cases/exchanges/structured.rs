//! Halos and pencil transposes, against the whole array.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use devmath::hal::Addressing;
use devmath::{Array, Context, Decomposition, Element, Layout};
use fastrand::Rng;

use super::transport;
use crate::sample::{Sample, Values};
use crate::threads;
use crate::trial::{Check, Trial, ensure_eq};

/// A rank's array, which lies in a random order with gaps, and what its whole storage should hold.
struct Part<T> {
    array: Array<T>,
    expected: Vec<T>,
}

impl<T: Element + Sample> Part<T> {
    /// An element is random unless `value` gives it for its indices.
    fn new(
        ctx: &Context,
        rng: &mut Rng,
        shape: &[usize],
        value: impl Fn(&[i64]) -> Option<T>,
    ) -> Check<Self> {
        let (mut order, mut strides, mut stride) = (Vec::from_iter(0..shape.len()), vec![0; shape.len()], 1);
        rng.shuffle(&mut order);
        for axis in order {
            strides[axis] = if rng.u8(..4) == 0 { -stride } else { stride };
            stride = stride * shape[axis].max(1) as isize + rng.isize(0..2);
        }
        let layout = Layout::strided(shape, &strides)?;
        let mut expected = Values::Ordinary.draw(rng, layout.storage_len());
        set(&mut expected, &layout, value)?;
        Ok(Self { array: Array::from_buffer(ctx.upload(&expected)?, layout)?, expected })
    }

    fn expect(mut self, ctx: &Context, value: impl Fn(&[i64]) -> Option<T>) -> Check {
        set(&mut self.expected, self.array.layout(), value)?;
        ensure_eq(
            format_args!("the storage of {:?}", self.array),
            ctx.download(self.array.storage())?,
            self.expected,
        )
    }
}

fn set<T>(storage: &mut [T], layout: &Layout, value: impl Fn(&[i64]) -> Option<T>) -> Check {
    for mut number in 0..layout.len() {
        let mut next = |&extent: &usize| {
            let index = number % extent;
            number /= extent;
            index as i64
        };
        let index = Vec::from_iter(layout.shape().iter().map(&mut next));
        if let Some(value) = value(&index) {
            storage[layout.position(&index)?] = value;
        }
    }
    Ok(())
}

/// Random cuts, some of them empty, for so many ranks.
fn decomposition(rng: &mut Rng, shape: &[usize], size: usize) -> Decomposition {
    let mut grid = vec![1; shape.len()];
    [[1, 1], [1, 2], [1, 3], [2, 2], [1, 5], [2, 3]][size - 1]
        .iter()
        .for_each(|factor| grid[rng.usize(..shape.len())] *= factor);
    let lengths = |(&extent, count): (&usize, &usize)| {
        let mut cuts = Vec::from_iter((1..*count).map(|_| rng.usize(..=extent)).chain([0, extent]));
        cuts.sort_unstable();
        Vec::from_iter(cuts.windows(2).map(|cut| cut[1] - cut[0]))
    };
    let uneven = Decomposition::new(&Vec::from_iter(shape.iter().zip(&grid).map(lengths)));
    match rng.u8(..4) {
        0 => Decomposition::even(shape, &grid),
        1 => uneven.row_major(),
        _ => uneven,
    }
}

/// The number of the whole array's element that is so far from a part's corner, if there is one.
fn global(
    shape: &[usize],
    part: &[Range<usize>],
    offset: impl Fn(usize) -> i64,
    periodic: &[bool],
) -> Option<usize> {
    (0..shape.len()).try_fold(0, |number, axis| {
        let (index, extent) = (part[axis].start as i64 + offset(axis), shape[axis] as i64);
        let index = if periodic[axis] { index.checked_rem_euclid(extent)? } else { index };
        (0..extent).contains(&index).then(|| number * shape[axis] + index as usize)
    })
}

fn rounds(trial: &Trial<'_>) -> Range<usize> {
    0..if trial.allows(1000) { 36 } else { 4 }
}

pub fn halos<T: Element + Sample>(trial: &mut Trial<'_>) -> Check {
    for round in rounds(trial) {
        let (size, axes, rng) = (1 + round % 6, 1 + round / 2 % 3, &mut trial.rng);
        let shape = Vec::from_iter((0..axes).map(|_| rng.usize(usize::from(round != 9)..8)));
        let (widths, periodic): (Vec<_>, Vec<_>) = (0..axes).map(|_| (rng.usize(..4), rng.bool())).unzip();
        let (parts, corners, seed) = (decomposition(rng, &shape, size), rng.bool(), rng.u64(..1 << 32));
        let wholes = [(); 2].map(|()| Values::Ordinary.draw::<T>(rng, shape.iter().product()));
        trial.trying(format_args!("{parts:?}, widths {widths:?}, periodic {periodic:?}, corners {corners}"));
        threads::run(trial, (size, round / 6 % size), transport(round / 6), &|ctx, thread| {
            let (plan, part) = (ctx.halo(&parts, &widths, &periodic, corners)?, parts.part(thread.rank)?);
            let padded =
                Vec::from_iter(part.iter().zip(&widths).map(|(range, width)| range.len() + 2 * width));
            let value = |field: usize, index: &[i64], most_ghostly: usize| {
                let offset = |axis: usize| index[axis] - widths[axis] as i64;
                let ghostly =
                    (0..axes).filter(|&axis| !(0..part[axis].len() as i64).contains(&offset(axis))).count();
                global(&shape, &part, offset, &periodic)
                    .filter(|_| ghostly <= most_ghostly)
                    .map(|number| wholes[field][number])
            };
            let rng = &mut Rng::with_seed(seed + thread.rank as u64);
            let [u, v] = [0, 1].map(|field| Part::new(ctx, rng, &padded, |index| value(field, index, 0)));
            let (u, v) = (u?, v?);
            ctx.begin_halo(&plan, &[&u.array, &v.array]).end()?;
            [u, v].into_iter().enumerate().try_for_each(|(field, part)| {
                part.expect(ctx, |index| value(field, index, if corners { axes } else { 1 }))
            })
        })?;
    }
    Ok(())
}

pub fn pencils<T: Element + Sample>(trial: &mut Trial<'_>) -> Check {
    for round in rounds(trial) {
        let (size, rng) = (1 + round % 6, &mut trial.rng);
        let shape = Vec::from_iter((0..[3, 3, 2, 4][round % 4]).map(|_| rng.usize(1..8)));
        let (to, from, seed) =
            (decomposition(rng, &shape, size), decomposition(rng, &shape, size), rng.u64(..1 << 32));
        let wholes = [(); 2].map(|()| Values::Ordinary.draw::<T>(rng, shape.iter().product()));
        trial.trying(format_args!("to {to:?} from {from:?}"));
        threads::run(trial, (size, round / 6 % size), transport(round / 6), &|ctx, thread| {
            let (plan, to, from) = (ctx.pencils(&to, &from)?, to.part(thread.rank)?, from.part(thread.rank)?);
            let value = |field: usize, part: &[Range<usize>], index: &[i64]| {
                global(&shape, part, |axis| index[axis], &[false; 4]).map(|number| wholes[field][number])
            };
            let (rng, extents) =
                (&mut Rng::with_seed(seed + thread.rank as u64), |part: &[Range<usize>]| {
                    Vec::from_iter(part.iter().map(Range::len))
                });
            let [a, b] =
                [0, 1].map(|field| Part::new(ctx, rng, &extents(&from), |index| value(field, &from, index)));
            let [c, d] = [(); 2].map(|()| Part::new(ctx, rng, &extents(&to), |_| None));
            let (sources, results) = ([a?, b?], [c?, d?]);
            let [dst, src] = [&results, &sources].map(|parts| parts.each_ref().map(|part| &*part.array));
            ctx.begin_pencils(&plan, &dst, &src).end()?;
            sources.into_iter().try_for_each(|source| source.expect(ctx, |_| None))?;
            results
                .into_iter()
                .enumerate()
                .try_for_each(|(field, result)| result.expect(ctx, |index| value(field, &to, index)))
        })?;
    }
    Ok(())
}

/// A GPU's pointers go to a messenger just if it takes them, and several fields make one message.
pub fn device_memory(trial: &mut Trial<'_>) -> Check {
    [0, 3].into_iter().try_for_each(|round| {
        threads::run(trial, (2, 0), transport(round), &|ctx, thread| {
            let (plan, rank) =
                (ctx.halo(&Decomposition::even(&[2], &[2]), &[1], &[true], false)?, thread.rank as i32);
            let (u, v) = (ctx.upload(&[0, 1 + rank, 0])?, ctx.zeros(3)?);
            ctx.begin_halo(&plan, &[&u, &v]).end()?;
            ensure_eq("the field", ctx.download(&u)?, vec![2 - rank, 1 + rank, 2 - rank])?;
            ensure_eq(
                "messages and bytes",
                thread.sent.each_ref().map(|count| count.load(Relaxed)),
                [1, 16],
            )?;
            let setting = std::env::var("DEVMATH_DEVICE_MPI").unwrap_or_default().to_lowercase();
            let is_asked_for = match setting.trim() {
                "" | "auto" => round == 3,
                other => ["on", "1", "true", "yes"].contains(&other),
            };
            let is_direct = is_asked_for && ctx.info().addressing == Addressing::Device;
            ensure_eq(
                "messages on the device",
                thread.copies_on_device.load(Relaxed),
                if is_direct { 2 } else { 0 },
            )
        })
    })
}
