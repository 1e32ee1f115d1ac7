//! Random data. An element is a function of its position, so a check needs no copy of an array.

use std::cell::RefCell;
use std::collections::HashMap;

use devmath::{Buffer, Context, Element, Result};

use crate::Size;

/// The most arrays of one size that the workloads hold at a time, masks included.
const MOST_ARRAYS: usize = 16;

/// What an array holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Data {
    /// One of many sequences, with either sign and magnitudes from 1/2 to 2.
    Input(usize),
    /// Likewise, for an array that workloads overwrite.
    Output(usize),
    /// Likewise, without the sign.
    Positive(usize),
    /// Magnitudes within 2^-20 of 1, whose millionth powers are still ordinary numbers.
    Factors,
    /// Binary exponents up to `reach` either way. The second `half` elements are the first, negated. The
    /// rest are large enough to stand out from an ordered sum's rounding.
    Cancelling { half: usize, reach: u64 },
    /// As an input, but the second `half` elements are the first.
    Repeating { half: usize },
}

impl Data {
    #[inline]
    pub fn at(self, position: usize) -> f64 {
        match self {
            Self::Input(k) => signed(random(8 + 2 * k, position), 1),
            Self::Output(k) => signed(random(9 + 2 * k, position), 1),
            Self::Positive(k) => Self::Input(k).at(position).abs(),
            Self::Factors => {
                let value = signed(random(1, position), 1);
                (1.0 + (value.abs() - 1.0) / f64::from(1 << 20)).copysign(value)
            }
            Self::Cancelling { half, reach } if position >= 2 * half => {
                signed(random(2, position), 1) * 2.0_f64.powi(reach as i32 - 6)
            }
            Self::Cancelling { half, reach } if position >= half => {
                -signed(random(2, position - half), reach)
            }
            Self::Cancelling { reach, .. } => signed(random(2, position), reach),
            Self::Repeating { half } => {
                signed(random(3, if position >= half { position - half } else { position }), 1)
            }
        }
    }

    /// The same as an element of any type. Short integers are scaled to use most of their eight bits.
    #[inline]
    pub fn element<T: Element>(self, position: usize) -> T {
        let scale = if size_of::<T>() < 4 { 60.0 } else { 1.0 };
        T::convert_from((scale * self.at(position)).into())
    }

    pub fn upload<T: Element>(self, ctx: &Context, len: usize) -> Result<Buffer<T>> {
        ctx.upload(&(0..len).map(|position| self.element(position)).collect::<Vec<T>>())
    }
}

/// Any term of a seeded sequence, by the mixing function of SplitMix64.
#[inline]
pub(crate) fn random(seed: usize, position: usize) -> u64 {
    let state = ((seed << 44) + position + 1) as u64;
    let state = state.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ (state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ (state >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ (state >> 31)
}

/// A number with a random sign and mantissa, and a magnitude from 2^-reach to 2^reach.
#[inline]
fn signed(bits: u64, reach: u64) -> f64 {
    const EXPONENT: u64 = 0x7ff << 52;
    let exponent = 1023 - reach + ((((bits & EXPONENT) >> 52) * 2 * reach) >> 11);
    f64::from_bits(bits & !EXPONENT | exponent << 52)
}

/// Random f64 arrays of one length on a device. Each is made when first needed, and shared by the workloads.
pub struct Arrays {
    pub(crate) ctx: Context,
    pub(crate) len: usize,
    made: RefCell<HashMap<Data, Buffer<f64>>>,
}

impl Arrays {
    /// Arrays of at most this size, and at least one element.
    pub fn new(ctx: &Context, size: Size) -> Self {
        Self { ctx: ctx.clone(), len: (size.0 / size_of::<f64>()).max(1), made: RefCell::default() }
    }

    /// The size of each.
    pub fn size(&self) -> Size {
        Size(self.len * size_of::<f64>())
    }

    /// The largest size at which every workload fits on the device.
    pub fn largest(ctx: &Context) -> Result<Size> {
        Size::fitting(ctx, MOST_ARRAYS)
    }

    pub(crate) fn get(&self, data: Data) -> Result<Buffer<f64>> {
        if let Some(buffer) = self.made.borrow().get(&data) {
            return Ok(buffer.clone());
        }
        let buffer = data.upload(&self.ctx, self.len)?;
        self.made.borrow_mut().insert(data, buffer.clone());
        Ok(buffer)
    }

    /// An output that holds random numbers again, whatever the last workload left there.
    pub(crate) fn output(&self, k: usize) -> Result<Buffer<f64>> {
        self.refilled(Data::Output(k))
    }

    pub(crate) fn refilled(&self, data: Data) -> Result<Buffer<f64>> {
        let output = self.get(data)?;
        let source = if matches!(data, Data::Positive(_)) { Data::Positive(0) } else { Data::Input(0) };
        self.ctx.copy(&output, &self.get(source)?)?;
        Ok(output)
    }
}

impl Drop for Arrays {
    // The host grants more memory than it has, so the pool would never be told to give any back.
    fn drop(&mut self) {
        self.made.get_mut().clear();
        self.ctx.trim_pool();
    }
}
