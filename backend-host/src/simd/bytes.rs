//! The few vector operations that a transposed copy needs, for each instruction set.

use std::ops::Range;

/// The bytes of a lane. Cells are interleaved only within one.
pub const LANE: usize = 16;

/// The lanes of a cache line.
pub const LINE_LANES: usize = 4;

/// The vector that the compilation target always has.
#[cfg(target_arch = "x86_64")]
pub type Baseline = std::arch::x86_64::__m128i;
#[cfg(target_arch = "aarch64")]
pub type Baseline = std::arch::aarch64::uint8x16_t;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub type Baseline = Portable;

/// A register of one or more lanes. The defaults suit one lane that the compilation target always has.
///
/// # Safety
/// Every method needs a CPU that has the type, and the bytes that it reads or writes to be valid.
/// Only `stream` needs them aligned.
pub trait Vector: Copy {
    const BYTES: usize = size_of::<Self>();

    /// The vector of one lane, for rows too short for this one.
    type Narrow: Vector;

    /// Calls `work` from a function that is compiled for this vector's instructions.
    unsafe fn enabled(work: impl FnOnce()) {
        work();
    }

    /// Loads each lane from the address that `lane` gives for its number.
    #[inline(always)]
    unsafe fn gather(lane: impl Fn(usize) -> *const u8) -> Self {
        const { assert!(Self::BYTES == LANE) };
        // SAFETY: the one lane's bytes can be read.
        unsafe { Self::load(lane(0)) }
    }

    /// Stores each lane at the address that `lane` gives for its number.
    #[inline(always)]
    unsafe fn scatter(self, lane: impl Fn(usize) -> *mut u8) {
        const { assert!(Self::BYTES == LANE) };
        // SAFETY: the one lane's bytes can be written.
        unsafe { self.store(lane(0)) }
    }

    /// Alternates the cells of the two vectors' low half lanes, and likewise those of the high ones.
    unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2];

    /// Stores past the caches, where the CPU can. Arm's cores notice whole lines being written, and then do not read them.
    #[inline(always)]
    unsafe fn stream(self, dst: *mut u8) {
        // SAFETY: a vector's bytes can be written at `dst`.
        unsafe { self.store(dst) }
    }

    #[inline(always)]
    unsafe fn load(src: *const u8) -> Self {
        // SAFETY: a vector's bytes can be read at `src`.
        unsafe { src.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store(self, dst: *mut u8) {
        // SAFETY: a vector's bytes can be written at `dst`.
        unsafe { dst.cast::<Self>().write_unaligned(self) }
    }

    // The rest are only for a vector of `LINE_LANES`. The defaults say what they do, and go through memory.

    /// Reads only so many bytes, of which there is at least one, and gives zeros for the others.
    unsafe fn load_part(src: *const u8, bytes: usize) -> Self {
        let mut line = [0; LINE_LANES * LANE];
        // SAFETY: these bytes can be read, and the line holds a vector.
        unsafe {
            line[..bytes].copy_from_slice(std::slice::from_raw_parts(src, bytes));
            Self::load(line.as_ptr())
        }
    }

    /// Writes only these bytes from `dst`, of which there is at least one.
    unsafe fn store_part(self, dst: *mut u8, bytes: Range<usize>) {
        let own = (&raw const self).cast::<u8>();
        // SAFETY: the vector has these bytes, and they can be written.
        unsafe { dst.wrapping_add(bytes.start).copy_from(own.add(bytes.start), bytes.len()) }
    }

    /// Lane `l` of result `k` is lane `k` of vector `l`.
    unsafe fn transpose_lanes(vectors: [Self; LINE_LANES]) -> [Self; LINE_LANES] {
        let lane =
            |vector: usize, lane: usize| (&raw const vectors[vector]).cast::<u8>().wrapping_add(lane * LANE);
        // SAFETY: each is a lane of one of the vectors.
        std::array::from_fn(|k| unsafe { Self::gather(|l| lane(l, k)) })
    }

    /// Gives what puts the last `bytes` of one vector before the start of another. They are less than a vector, and a multiple
    /// of 4 if `CELL` is.
    unsafe fn shift<const CELL: usize>(bytes: usize) -> impl Fn(Self, Self) -> Self {
        debug_assert!(!CELL.is_multiple_of(4) || bytes.is_multiple_of(4));
        // SAFETY: the bytes lie in the pair.
        move |before, own| unsafe { Self::load([before, own].as_ptr().cast::<u8>().add(Self::BYTES - bytes)) }
    }
}

/// A lane as plain bytes, which the compiler maps to the target's vectors as well as it can.
#[cfg(any(test, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[derive(Clone, Copy)]
pub struct Portable([u8; LANE]);

#[cfg(any(test, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
impl Vector for Portable {
    type Narrow = Self;

    #[inline(always)]
    unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2] {
        let mut both = [[0; LANE]; 2];
        for (index, pair) in both.as_flattened_mut().chunks_exact_mut(2 * CELL).enumerate() {
            pair[..CELL].copy_from_slice(&self.0[index * CELL..][..CELL]);
            pair[CELL..].copy_from_slice(&other.0[index * CELL..][..CELL]);
        }
        [Self(both[0]), Self(both[1])]
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;
    use std::ops::Range;

    use super::{LINE_LANES, Vector};
    use crate::compiled::Aligned;

    impl Vector for __m128i {
        type Narrow = Self;

        #[inline(always)]
        unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2] {
            // SAFETY: every x86-64 CPU has SSE2.
            unsafe {
                match CELL {
                    1 => [_mm_unpacklo_epi8(self, other), _mm_unpackhi_epi8(self, other)],
                    2 => [_mm_unpacklo_epi16(self, other), _mm_unpackhi_epi16(self, other)],
                    4 => [_mm_unpacklo_epi32(self, other), _mm_unpackhi_epi32(self, other)],
                    _ => [_mm_unpacklo_epi64(self, other), _mm_unpackhi_epi64(self, other)],
                }
            }
        }

        #[inline(always)]
        unsafe fn stream(self, dst: *mut u8) {
            // SAFETY: every x86-64 CPU has SSE2, and `dst` is aligned and has room for a lane.
            unsafe { _mm_stream_si128(dst.cast(), self) }
        }
    }

    impl Vector for __m256i {
        type Narrow = __m128i;

        #[target_feature(enable = "avx2")]
        unsafe fn enabled(work: impl FnOnce()) {
            work();
        }

        #[inline(always)]
        unsafe fn gather(lane: impl Fn(usize) -> *const u8) -> Self {
            // SAFETY: the CPU has AVX2, and both lanes' bytes can be read.
            unsafe { _mm256_loadu2_m128i(lane(1).cast(), lane(0).cast()) }
        }

        #[inline(always)]
        unsafe fn scatter(self, lane: impl Fn(usize) -> *mut u8) {
            // SAFETY: the CPU has AVX2, and both lanes' bytes can be written.
            unsafe { _mm256_storeu2_m128i(lane(1).cast(), lane(0).cast(), self) }
        }

        #[inline(always)]
        unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2] {
            // SAFETY: the CPU has AVX2.
            unsafe {
                match CELL {
                    1 => [_mm256_unpacklo_epi8(self, other), _mm256_unpackhi_epi8(self, other)],
                    2 => [_mm256_unpacklo_epi16(self, other), _mm256_unpackhi_epi16(self, other)],
                    4 => [_mm256_unpacklo_epi32(self, other), _mm256_unpackhi_epi32(self, other)],
                    _ => [_mm256_unpacklo_epi64(self, other), _mm256_unpackhi_epi64(self, other)],
                }
            }
        }

        #[inline(always)]
        unsafe fn stream(self, dst: *mut u8) {
            // SAFETY: the CPU has AVX2, and `dst` is aligned and has room for a vector.
            unsafe { _mm256_stream_si256(dst.cast(), self) }
        }
    }

    impl Vector for __m512i {
        type Narrow = __m128i;

        #[target_feature(enable = "avx2,avx512f,avx512vl,avx512bw")]
        unsafe fn enabled(work: impl FnOnce()) {
            work();
        }

        #[inline(always)]
        unsafe fn gather(lane: impl Fn(usize) -> *const u8) -> Self {
            // SAFETY: the CPU has AVX-512, and each lane's bytes can be read.
            unsafe {
                let low = _mm512_castsi256_si512(__m256i::gather(&lane));
                let most = _mm512_inserti32x4::<2>(low, __m128i::load(lane(2)));
                _mm512_inserti32x4::<3>(most, __m128i::load(lane(3)))
            }
        }

        #[inline(always)]
        unsafe fn scatter(self, lane: impl Fn(usize) -> *mut u8) {
            // SAFETY: the CPU has AVX-512, and each lane's bytes can be written.
            unsafe {
                _mm512_castsi512_si128(self).store(lane(0));
                _mm512_extracti32x4_epi32::<1>(self).store(lane(1));
                _mm512_extracti32x4_epi32::<2>(self).store(lane(2));
                _mm512_extracti32x4_epi32::<3>(self).store(lane(3));
            }
        }

        #[inline(always)]
        unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2] {
            // SAFETY: the CPU has AVX-512 F and BW.
            unsafe {
                match CELL {
                    1 => [_mm512_unpacklo_epi8(self, other), _mm512_unpackhi_epi8(self, other)],
                    2 => [_mm512_unpacklo_epi16(self, other), _mm512_unpackhi_epi16(self, other)],
                    4 => [_mm512_unpacklo_epi32(self, other), _mm512_unpackhi_epi32(self, other)],
                    _ => [_mm512_unpacklo_epi64(self, other), _mm512_unpackhi_epi64(self, other)],
                }
            }
        }

        #[inline(always)]
        unsafe fn stream(self, dst: *mut u8) {
            // SAFETY: the CPU has AVX-512, and `dst` is aligned and has room for a vector.
            unsafe { _mm512_stream_si512(dst.cast(), self) }
        }

        #[inline(always)]
        unsafe fn load_part(src: *const u8, bytes: usize) -> Self {
            // SAFETY: the CPU has AVX-512 BW, and the mask names bytes that can be read.
            unsafe { _mm512_maskz_loadu_epi8(u64::MAX >> (Self::BYTES - bytes), src.cast()) }
        }

        #[inline(always)]
        unsafe fn store_part(self, dst: *mut u8, Range { start, end }: Range<usize>) {
            let mask = (u64::MAX << start) & (u64::MAX >> (Self::BYTES - end));
            // SAFETY: the CPU has AVX-512 BW, and the mask names bytes that can be written.
            unsafe { _mm512_mask_storeu_epi8(dst.cast(), mask, self) }
        }

        #[inline(always)]
        unsafe fn transpose_lanes([a, b, c, d]: [Self; LINE_LANES]) -> [Self; LINE_LANES] {
            // SAFETY: the CPU has AVX-512.
            unsafe {
                let (ab_low, ab_high) =
                    (_mm512_shuffle_i64x2::<0x44>(a, b), _mm512_shuffle_i64x2::<0xee>(a, b));
                let (cd_low, cd_high) =
                    (_mm512_shuffle_i64x2::<0x44>(c, d), _mm512_shuffle_i64x2::<0xee>(c, d));
                [
                    _mm512_shuffle_i64x2::<0x88>(ab_low, cd_low),
                    _mm512_shuffle_i64x2::<0xdd>(ab_low, cd_low),
                    _mm512_shuffle_i64x2::<0x88>(ab_high, cd_high),
                    _mm512_shuffle_i64x2::<0xdd>(ab_high, cd_high),
                ]
            }
        }

        /// Moving single bytes across lanes needs VBMI, so words of four are moved, and then shifted.
        #[inline(always)]
        unsafe fn shift<const CELL: usize>(bytes: usize) -> impl Fn(Self, Self) -> Self {
            /// Entry `k` picks the words from `16 - k` of two vectors.
            static PICKS: Aligned<[[u32; 16]; 17]> = {
                let (mut picks, mut at) = ([[0; 16]; 17], 0);
                while at < 17 * 16 {
                    picks[at / 16][at % 16] = (16 - at / 16 + at % 16) as u32;
                    at += 1;
                }
                Aligned(picks)
            };
            /// Whole vectors, since a shift by one count for all words takes the port that moves them.
            static BITS: Aligned<[[u32; 16]; 4]> = Aligned([[0; 16], [8; 16], [16; 16], [24; 16]]);
            // SAFETY: the CPU has AVX-512, and each entry is a vector.
            let [high, low, up, down] = unsafe {
                // The mask spares the shifts a check of their counts.
                let (entry, mask) =
                    (|words: &[u32; 16]| Self::load(words.as_ptr().cast()), _mm512_set1_epi32(31));
                let [up, down] = [entry(&BITS.0[bytes % 4]), entry(&BITS.0[bytes.wrapping_neg() % 4])];
                let [high, low] = [entry(&PICKS.0[bytes / 4]), entry(&PICKS.0[bytes.div_ceil(4)])];
                [high, low, _mm512_and_si512(up, mask), _mm512_and_si512(down, mask)]
            };
            #[inline(always)]
            // SAFETY: the CPU has AVX-512.
            move |before, own| unsafe {
                let high = _mm512_permutex2var_epi32(before, high, own);
                if CELL.is_multiple_of(4) {
                    return high;
                }
                let low = _mm512_permutex2var_epi32(before, low, own);
                _mm512_or_si512(_mm512_sllv_epi32(high, up), _mm512_srlv_epi32(low, down))
            }
        }
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::aarch64::*;

    use bytemuck::cast;

    use super::Vector;

    impl Vector for uint8x16_t {
        type Narrow = Self;

        #[inline(always)]
        unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2] {
            macro_rules! zip {
                ($low:ident, $high:ident) => {
                    [cast($low(cast(self), cast(other))), cast($high(cast(self), cast(other)))]
                };
            }
            // SAFETY: every AArch64 CPU has NEON.
            unsafe {
                match CELL {
                    1 => zip!(vzip1q_u8, vzip2q_u8),
                    2 => zip!(vzip1q_u16, vzip2q_u16),
                    4 => zip!(vzip1q_u32, vzip2q_u32),
                    _ => zip!(vzip1q_u64, vzip2q_u64),
                }
            }
        }
    }
}
