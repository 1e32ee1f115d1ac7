//! The few operations that slicing needs, on one `f64` and on x86's registers.
//!
//! Given lanes as arrays, the compiler vectorises across the wrong loop, and runs at half the speed.

/// Lanes of 64 bits, each seen as an `f64` or as an integer.
pub trait FloatVector: Copy {
    const WIDTH: usize;

    /// # Safety
    /// The CPU has the type's instructions. The other methods rely on it.
    unsafe fn splat(value: f64) -> Self;

    /// The first [`WIDTH`](Self::WIDTH) values.
    ///
    /// # Safety
    /// As for [`splat`](Self::splat).
    unsafe fn load(values: &[f64]) -> Self;

    fn add(self, other: Self) -> Self;

    fn sub(self, other: Self) -> Self;

    /// The wrapping sum of the integers.
    fn add_bits(self, other: Self) -> Self;

    /// Also sets the bits in which `x` and `y` differ.
    fn or_difference(self, x: Self, y: Self) -> Self;

    fn fold_bits(self, combine: impl Fn(u64, u64) -> u64) -> u64;
}

/// One lane, which the compiler widens to what the target always has.
impl FloatVector for u64 {
    const WIDTH: usize = 1;

    #[inline(always)]
    unsafe fn splat(value: f64) -> Self {
        value.to_bits()
    }

    #[inline(always)]
    unsafe fn load(values: &[f64]) -> Self {
        values[0].to_bits()
    }

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        (f64::from_bits(self) + f64::from_bits(other)).to_bits()
    }

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        (f64::from_bits(self) - f64::from_bits(other)).to_bits()
    }

    #[inline(always)]
    fn add_bits(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    #[inline(always)]
    fn or_difference(self, x: Self, y: Self) -> Self {
        self | (x ^ y)
    }

    #[inline(always)]
    fn fold_bits(self, _: impl Fn(u64, u64) -> u64) -> u64 {
        self
    }
}

#[cfg(target_arch = "x86_64")]
pub use x86::{Avx2, Avx512};

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    macro_rules! register {
        ($name:ident($bits:ty, $width:literal): $add:ident $sub:ident $add_bits:ident $or:ident $xor:ident) => {
            /// A value exists only on a CPU that has these instructions.
            #[derive(Clone, Copy)]
            pub struct $name($bits);

            impl super::FloatVector for $name {
                const WIDTH: usize = $width;

                #[inline(always)]
                unsafe fn splat(value: f64) -> Self {
                    Self(cast([value; $width]))
                }

                #[inline(always)]
                unsafe fn load(values: &[f64]) -> Self {
                    // SAFETY: the slice has a register's bytes.
                    Self(unsafe { values[..$width].as_ptr().cast::<$bits>().read_unaligned() })
                }

                #[inline(always)]
                fn add(self, other: Self) -> Self {
                    // SAFETY: `self` exists.
                    Self(cast(unsafe { $add(cast(self.0), cast(other.0)) }))
                }

                #[inline(always)]
                fn sub(self, other: Self) -> Self {
                    // SAFETY: `self` exists.
                    Self(cast(unsafe { $sub(cast(self.0), cast(other.0)) }))
                }

                #[inline(always)]
                fn add_bits(self, other: Self) -> Self {
                    // SAFETY: `self` exists.
                    Self(unsafe { $add_bits(self.0, other.0) })
                }

                #[inline(always)]
                fn or_difference(self, x: Self, y: Self) -> Self {
                    // SAFETY: `self` exists.
                    Self(unsafe { $or(self.0, $xor(x.0, y.0)) })
                }

                #[inline(always)]
                fn fold_bits(self, combine: impl Fn(u64, u64) -> u64) -> u64 {
                    let [first, rest @ ..]: [u64; $width] = cast(self.0);
                    rest.into_iter().fold(first, combine)
                }
            }
        };
    }

    register!(Avx2(__m256i, 4): _mm256_add_pd _mm256_sub_pd _mm256_add_epi64 _mm256_or_si256 _mm256_xor_si256);
    register!(Avx512(__m512i, 8): _mm512_add_pd _mm512_sub_pd _mm512_add_epi64 _mm512_or_si512 _mm512_xor_si512);
}
