//! A device array between guard cells, beside what it should hold.

use std::ops::Range;

use devmath::{Buffer, Context};

use crate::sample::{Sample, Values};
use crate::trial::{Check, Trial, ensure};

/// Guard cells on each side. As an offset, it keeps every type aligned to a cache line.
pub const GUARD: usize = 64;

/// Where arrays start.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Aligned,
    /// Each array has an offset of its own, and the first is never aligned.
    Unaligned,
}

pub struct Array<T> {
    whole: Buffer<T>,
    /// The part between the guards.
    pub buffer: Buffer<T>,
    inner: Range<usize>,
    expected: Vec<T>,
    /// Where a NaN may have any bits.
    computed: Vec<bool>,
}

impl<T: Sample> Array<T> {
    pub fn new(ctx: &Context, data: &[T], offset: usize) -> Check<Self> {
        // Guards vary, so that neither a copied guard nor a constant goes unseen.
        let mut guards = fastrand::Rng::with_seed((data.len() + offset) as u64 ^ seed_of(data.first()));
        let mut expected = Values::Ordinary.draw(&mut guards, GUARD + offset);
        let inner = expected.len()..expected.len() + data.len();
        expected.extend(data);
        expected.extend(Values::Ordinary.draw::<T>(&mut guards, GUARD));
        let whole = ctx.upload(&expected)?;
        Ok(Self {
            buffer: whole.view(inner.clone())?,
            whole,
            inner,
            computed: vec![false; expected.len()],
            expected,
        })
    }

    /// Random arrays of these lengths.
    pub fn several(
        trial: &mut Trial<'_>,
        lengths: &[usize],
        values: Values,
        placement: Placement,
    ) -> Check<Vec<Self>> {
        let array = |(k, &len): (usize, &usize)| {
            let offset = match placement {
                Placement::Aligned => 0,
                Placement::Unaligned => trial.rng.usize(..8) | usize::from(k == 0),
            };
            Self::new(trial.ctx, &values.draw(&mut trial.rng, len), offset)
        };
        lengths.iter().enumerate().map(array).collect()
    }

    /// What the part between the guards should hold.
    #[inline]
    pub fn expected(&self) -> &[T] {
        &self.expected[self.inner.clone()]
    }

    /// Expects a computed value at an index.
    #[inline]
    pub fn expect(&mut self, index: usize, value: T) {
        self.expect_bits(index, value);
        self.computed[self.inner.start + index] = true;
    }

    /// Expects exactly these bits at an index.
    #[inline]
    pub fn expect_bits(&mut self, index: usize, value: T) {
        self.expected[self.inner.start + index] = value;
    }

    /// Compares the device's memory, guards included, with what is expected.
    pub fn verify(&self, ctx: &Context, name: impl std::fmt::Display) -> Check {
        let found = ctx.download(&self.whole)?;
        if bytemuck::cast_slice::<T, u8>(&found) == bytemuck::cast_slice(&self.expected) {
            return Ok(());
        }
        for (at, (&found, &expected)) in found.iter().zip(&self.expected).enumerate() {
            if !(found.is_identical(expected) || self.computed[at] && found.agrees(expected)) {
                let index = at as isize - self.inner.start as isize;
                let guard = if self.inner.contains(&at) { "" } else { "the guard cell " };
                ensure(
                    false,
                    format_args!("{guard}{name}[{index}] is {}, expected {}", found.show(), expected.show()),
                )?;
            }
        }
        Ok(())
    }

    pub fn verify_all(arrays: &[Self], ctx: &Context) -> Check {
        arrays.iter().enumerate().try_for_each(|(k, array)| array.verify(ctx, format_args!("array{k}")))
    }
}

fn seed_of<T: Sample>(value: Option<&T>) -> u64 {
    value.map_or(&[][..], bytemuck::bytes_of).iter().fold(0, |seed, &byte| seed << 8 | u64::from(byte))
}
