//! The few operations that slicing needs, on one `f64` and on an AVX2 register.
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
pub use avx2::Avx2;

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{
        __m256d, _mm256_add_epi64, _mm256_add_pd, _mm256_castpd_si256, _mm256_castsi256_pd, _mm256_loadu_pd,
        _mm256_or_pd, _mm256_set1_pd, _mm256_sub_pd, _mm256_xor_pd,
    };

    /// Four lanes. A value exists only on a CPU that has AVX2.
    #[derive(Clone, Copy)]
    pub struct Avx2(__m256d);

    impl super::FloatVector for Avx2 {
        const WIDTH: usize = 4;

        #[inline(always)]
        unsafe fn splat(value: f64) -> Self {
            // SAFETY: the CPU has AVX2.
            Self(unsafe { _mm256_set1_pd(value) })
        }

        #[inline(always)]
        unsafe fn load(values: &[f64]) -> Self {
            // SAFETY: the CPU has AVX2, and the slice has four values.
            Self(unsafe { _mm256_loadu_pd(values[..Self::WIDTH].as_ptr()) })
        }

        #[inline(always)]
        fn add(self, other: Self) -> Self {
            // SAFETY: `self` exists.
            Self(unsafe { _mm256_add_pd(self.0, other.0) })
        }

        #[inline(always)]
        fn sub(self, other: Self) -> Self {
            // SAFETY: `self` exists.
            Self(unsafe { _mm256_sub_pd(self.0, other.0) })
        }

        #[inline(always)]
        fn add_bits(self, other: Self) -> Self {
            // SAFETY: `self` exists.
            Self(unsafe {
                _mm256_castsi256_pd(_mm256_add_epi64(
                    _mm256_castpd_si256(self.0),
                    _mm256_castpd_si256(other.0),
                ))
            })
        }

        #[inline(always)]
        fn or_difference(self, x: Self, y: Self) -> Self {
            // SAFETY: `self` exists.
            Self(unsafe { _mm256_or_pd(self.0, _mm256_xor_pd(x.0, y.0)) })
        }

        #[inline(always)]
        fn fold_bits(self, combine: impl Fn(u64, u64) -> u64) -> u64 {
            let [a, b, c, d]: [u64; 4] = bytemuck::cast(self.0);
            combine(combine(a, c), combine(b, d))
        }
    }
}
