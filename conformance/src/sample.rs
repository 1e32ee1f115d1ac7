//! Test data for each element type, and the comparison of results.

use devmath::hal::Arithmetic;
use devmath::{Complex, Element};
use fastrand::Rng;

use crate::trial::{Check, ensure};

pub trait Sample: Element {
    /// A finite value that uses every digit. Floats span a few decades, so the order of a sum shows.
    fn ordinary(rng: &mut Rng) -> Self;

    /// A value at an edge of the type.
    fn special(rng: &mut Rng) -> Self;

    /// A special value that makes no NaN in a few products and sums, since one NaN hides all other terms.
    fn small(rng: &mut Rng) -> Self {
        let is_small = |value: &Self| Complex::<f64>::convert_from((*value).into()).l1_norm() <= 300.0;
        std::iter::repeat_with(|| Self::special(rng)).find(is_small).unwrap_or(Self::zero())
    }

    /// Whether two computed values are equal: the same bits, or both NaN.
    fn agrees(self, other: Self) -> bool {
        self.is_identical(other)
    }

    fn is_identical(self, other: Self) -> bool {
        bytemuck::bytes_of(&self) == bytemuck::bytes_of(&other)
    }

    /// The value with its bits, which tell zeros and NaNs apart.
    fn show(self) -> String {
        let bits: String = bytemuck::bytes_of(&self).iter().rev().map(|byte| format!("{byte:02x}")).collect();
        format!("{self:?} (0x{bits})")
    }
}

/// What fills an array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    Ordinary,
    /// Three in four are special, so that every pair of them meets.
    Special,
    /// Likewise, but only zeros, subnormals and other small ones.
    Small,
}

impl Values {
    pub fn draw<T: Sample>(self, rng: &mut Rng, count: usize) -> Vec<T> {
        // Most arrays are ordinary, and their loop is several times quicker on its own.
        if self == Self::Ordinary {
            return (0..count).map(|_| T::ordinary(rng)).collect();
        }
        let one = |_| match self {
            Self::Special if rng.u8(..4) > 0 => T::special(rng),
            Self::Small if rng.u8(..4) > 0 => T::small(rng),
            _ => T::ordinary(rng),
        };
        (0..count).map(one).collect()
    }
}

pub fn expect<T: Sample>(what: impl std::fmt::Display, found: T, expected: T) -> Check {
    if found.agrees(expected) {
        return Ok(());
    }
    ensure(false, format_args!("{what} is {}, expected {}", found.show(), expected.show()))
}

#[inline]
fn pick<T: Copy>(rng: &mut Rng, values: &[T]) -> T {
    values[rng.usize(..values.len())]
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Sample for $type {
            // Every magnitude is as likely as another, so that quotients are not all 0 or 1.
            #[inline]
            fn ordinary(rng: &mut Rng) -> Self {
                (rng.u64(..) as Self) >> rng.u32(..Self::BITS - 2)
            }

            #[inline]
            fn special(rng: &mut Rng) -> Self {
                pick(rng, &[0, 1, -1, 2, -2, Self::MIN, Self::MIN + 1, Self::MAX, Self::MAX - 1])
            }
        }
    )*};
}

macro_rules! floats {
    ($($type:ty: $bits:ty),*) => {$(
        impl Sample for $type {
            #[inline]
            fn ordinary(rng: &mut Rng) -> Self {
                let (bits, fraction_bits) = (rng.u64(..), Self::MANTISSA_DIGITS - 1);
                let exponent = Self::MAX_EXP as u64 - 9 + (bits >> 59 & 15);
                let magnitude = (exponent << fraction_bits | bits & ((1 << fraction_bits) - 1)) as $bits;
                // A branch on the sign would be mispredicted half the time, which took a fifth of the matrix's time.
                Self::from_bits(magnitude | ((bits >> 63) as $bits).rotate_right(1))
            }

            #[inline]
            fn special(rng: &mut Rng) -> Self {
                let magnitudes = &const {
                    let signalling_nan = Self::from_bits(Self::INFINITY.to_bits() | 0x1234);
                    let (least, subnormal) = (Self::from_bits(1), Self::from_bits(Self::MIN_POSITIVE.to_bits() / 3));
                    [0.0, 1.0, Self::INFINITY, Self::NAN, signalling_nan, least, subnormal, Self::MIN_POSITIVE, Self::MAX]
                };
                Self::from_bits(pick(rng, magnitudes).to_bits() ^ <$bits>::from(rng.bool()).rotate_right(1))
            }

            fn agrees(self, other: Self) -> bool {
                self.is_identical(other) || self.is_nan() && other.is_nan()
            }
        }

        impl Sample for Complex<$type> {
            #[inline]
            fn ordinary(rng: &mut Rng) -> Self {
                Self::new(Sample::ordinary(rng), Sample::ordinary(rng))
            }

            #[inline]
            fn special(rng: &mut Rng) -> Self {
                let mut part = || if rng.u8(..4) > 0 { Sample::special(rng) } else { Sample::ordinary(rng) };
                Self::new(part(), part())
            }

            fn agrees(self, other: Self) -> bool {
                self.re.agrees(other.re) && self.im.agrees(other.im)
            }
        }
    )*};
}

integers!(i8, i16, i32, i64);
floats!(f32: u32, f64: u64);
