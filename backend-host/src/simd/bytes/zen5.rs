//! AVX-512's vector as Zen 5 is best served: with VBMI, and with the routes that were timed there.

use std::arch::x86_64::*;
use std::ops::Range;

use super::{Core, Vector};
use crate::compiled::Aligned;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Zen5(__m512i);

impl Zen5 {
    /// For a CPU that has the rest of AVX-512.
    pub fn is_available() -> bool {
        is_x86_feature_detected!("avx512vbmi")
    }
}

/// The numbers of the bytes of two vectors.
static NUMBERS: Aligned<[u8; 128]> = {
    let (mut numbers, mut number) = ([0; 128], 0);
    while number < numbers.len() {
        numbers[number] = number as u8;
        number += 1;
    }
    Aligned(numbers)
};

impl Vector for Zen5 {
    type Narrow = __m128i;
    /// Four lanes take twice as long to gather as two.
    type ForBlocks = __m256i;
    type Line = Self;
    const CORE: Core = Core::Zen5;

    #[target_feature(enable = "avx2,avx512f,avx512vl,avx512bw,avx512vbmi")]
    unsafe fn enabled(work: impl FnOnce()) {
        work();
    }

    #[inline(always)]
    unsafe fn gather(lane: impl Fn(usize) -> *const u8) -> Self {
        // SAFETY: the CPU has AVX-512, and each lane's bytes can be read.
        Self(unsafe { __m512i::gather(lane) })
    }

    #[inline(always)]
    unsafe fn scatter(self, lane: impl Fn(usize) -> *mut u8) {
        // SAFETY: the CPU has AVX-512, and each lane's bytes can be written.
        unsafe { self.0.scatter(lane) }
    }

    #[inline(always)]
    unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2] {
        // SAFETY: the CPU has AVX-512.
        let [low, high] = unsafe { self.0.interleave::<CELL>(other.0) };
        [Self(low), Self(high)]
    }

    #[inline(always)]
    unsafe fn stream(self, dst: *mut u8) {
        // SAFETY: the CPU has AVX-512, and `dst` is aligned and has room for a vector.
        unsafe { self.0.stream(dst) }
    }

    #[inline(always)]
    unsafe fn store_part(self, dst: *mut u8, bytes: Range<usize>) {
        // SAFETY: the CPU has AVX-512, and these bytes can be written.
        unsafe { self.0.store_part(dst, bytes) }
    }

    #[inline(always)]
    unsafe fn splice(self, other: Self, bytes: usize) -> Self {
        // SAFETY: the CPU has AVX-512 BW.
        Self(unsafe { _mm512_mask_blend_epi8(u64::MAX.unbounded_shl(bytes as u32), self.0, other.0) })
    }

    #[inline(always)]
    unsafe fn shift<const CELL: usize>(bytes: usize) -> impl Fn(Self, Self) -> Self {
        // SAFETY: the CPU has AVX-512, and the table has a vector from each of these numbers.
        let picks = unsafe { __m512i::load(NUMBERS.0.as_ptr().add(Self::BYTES - bytes)) };
        #[inline(always)]
        // SAFETY: the CPU has VBMI.
        move |before: Self, own: Self| Self(unsafe { _mm512_permutex2var_epi8(before.0, picks, own.0) })
    }
}
