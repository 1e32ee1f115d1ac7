//! The vectors of SSE2, AVX2 and AVX-512.

use std::arch::x86_64::*;
use std::ops::Range;

use super::{LANE, LINE_LANES, Vector};
use crate::compiled::Aligned;

impl Vector for __m128i {
    type Narrow = Self;
    type Line = Self;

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
    type Line = [Self; 2];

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

/// A line in two of AVX2's registers. It is used within their [`Vector::enabled`].
impl Vector for [__m256i; 2] {
    type Narrow = __m128i;
    type Line = Self;
    const IS_SPLIT: bool = true;

    #[inline(always)]
    unsafe fn gather(lane: impl Fn(usize) -> *const u8) -> Self {
        // SAFETY: the CPU has AVX2, and each lane's bytes can be read.
        unsafe { [__m256i::gather(&lane), __m256i::gather(|number| lane(2 + number))] }
    }

    #[inline(always)]
    unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2] {
        // SAFETY: the CPU has AVX2.
        let ([a, b], [c, d]) =
            unsafe { (self[0].interleave::<CELL>(other[0]), self[1].interleave::<CELL>(other[1])) };
        [[a, c], [b, d]]
    }

    #[inline(always)]
    unsafe fn stream(self, dst: *mut u8) {
        // SAFETY: the CPU has AVX2, and `dst` is aligned and has room for a line.
        unsafe {
            self[0].stream(dst);
            self[1].stream(dst.add(32));
        }
    }

    /// AVX2 moves single bytes only within a lane. So each lane is rotated, and then each byte is picked from one of the five
    /// lanes up to its own.
    #[inline(always)]
    unsafe fn shift<const CELL: usize>(bytes: usize) -> impl Fn(Self, Self) -> Self {
        /// For each shift: the rotation, and which bytes go back by a register, else by a lane, and then by another register.
        static STEPS: Aligned<[[[u8; LANE]; 4]; LINE_LANES * LANE]> = {
            let (mut steps, mut at) = ([[[0; LANE]; 4]; LINE_LANES * LANE], 0);
            while at < steps.len() * LANE {
                let (bytes, byte) = (at / LANE, at % LANE);
                let (is_odd, wraps) = (bytes / LANE % 2 == 1, byte < bytes % LANE);
                steps[bytes][0][byte] = (byte.wrapping_sub(bytes) % LANE) as u8;
                steps[bytes][1][byte] = u8::MAX * (is_odd && wraps) as u8;
                steps[bytes][2][byte] = u8::MAX * (is_odd != wraps) as u8;
                steps[bytes][3][byte] = u8::MAX * (bytes >= 2 * LANE) as u8;
                at += 1;
            }
            Aligned(steps)
        };
        // SAFETY: the CPU has AVX2, and each entry is a lane.
        let [rotation, by_register, by_lane, by_another] = unsafe {
            let step =
                |step: usize| _mm256_broadcastsi128_si256(__m128i::load(STEPS.0[bytes][step].as_ptr()));
            [step(0), step(1), step(2), step(3)]
        };
        #[inline(always)]
        // SAFETY: the CPU has AVX2.
        move |[a, b]: Self, [c, d]: Self| unsafe {
            let picked = |before, own| {
                let (before, own) =
                    (_mm256_shuffle_epi8(before, rotation), _mm256_shuffle_epi8(own, rotation));
                let between = _mm256_permute2x128_si256::<0x21>(before, own);
                _mm256_blendv_epi8(_mm256_blendv_epi8(own, before, by_register), between, by_lane)
            };
            let [b, c, d] = [picked(a, b), picked(b, c), picked(c, d)];
            [_mm256_blendv_epi8(c, b, by_another), _mm256_blendv_epi8(d, c, by_another)]
        }
    }
}

impl Vector for __m512i {
    type Narrow = __m128i;
    type Line = Self;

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
    unsafe fn store_part(self, dst: *mut u8, Range { start, end }: Range<usize>) {
        let mask = (u64::MAX << start) & (u64::MAX >> (Self::BYTES - end));
        // SAFETY: the CPU has AVX-512 BW, and the mask names bytes that can be written.
        unsafe { _mm512_mask_storeu_epi8(dst.cast(), mask, self) }
    }

    #[inline(always)]
    unsafe fn transpose_lanes([a, b, c, d]: [Self; LINE_LANES]) -> [Self; LINE_LANES] {
        // SAFETY: the CPU has AVX-512.
        unsafe {
            let (ab_low, ab_high) = (_mm512_shuffle_i64x2::<0x44>(a, b), _mm512_shuffle_i64x2::<0xee>(a, b));
            let (cd_low, cd_high) = (_mm512_shuffle_i64x2::<0x44>(c, d), _mm512_shuffle_i64x2::<0xee>(c, d));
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
