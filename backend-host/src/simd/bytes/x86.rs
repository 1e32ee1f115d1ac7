//! The vectors of SSE2, AVX2 and AVX-512.

use std::arch::x86_64::*;
use std::ops::Range;

use super::{Core, LANE, LINE_LANES, Vector};
use crate::compiled::Aligned;

impl Vector for __m128i {
    type Narrow = Self;
    type ForBlocks = Self;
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
    type ForBlocks = Self;
    type Line = [Self; 2];
    const CORE: Core = Core::Zen3;
    const SHUFFLES: bool = true;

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

    #[inline(always)]
    unsafe fn shuffle(self, picks: Self) -> Self {
        // SAFETY: the CPU has AVX2.
        unsafe { _mm256_shuffle_epi8(self, picks) }
    }

    #[inline(always)]
    unsafe fn or(self, other: Self) -> Self {
        // SAFETY: the CPU has AVX2.
        unsafe { _mm256_or_si256(self, other) }
    }
}

/// From entry `k`, it marks the last `k` bytes of a line.
static LAST: Aligned<[[u8; LINE_LANES * LANE]; 2]> = Aligned([[0; _], [u8::MAX; _]]);

/// A line in two of AVX2's registers. It is used within their [`Vector::enabled`].
impl Vector for [__m256i; 2] {
    type Narrow = __m128i;
    type ForBlocks = Self;
    type Line = Self;
    const CORE: Core = Core::Zen3;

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

    #[inline(always)]
    unsafe fn splice(self, other: Self, bytes: usize) -> Self {
        // SAFETY: the CPU has AVX2, and the table has the entry.
        unsafe {
            let rest = Self::load(LAST.0.as_ptr().cast::<u8>().add(Self::BYTES - bytes));
            [_mm256_blendv_epi8(self[0], other[0], rest[0]), _mm256_blendv_epi8(self[1], other[1], rest[1])]
        }
    }

    /// What is wanted of the two lines is merged into one, which is then rotated. Each register is rotated, and then some of its bytes
    /// go on to the other. AVX2 moves single bytes only within a lane, so for those it is each lane, and some go on by a lane too.
    #[inline(always)]
    unsafe fn shift<const CELL: usize>(bytes: usize) -> impl Fn(Self, Self) -> Self {
        const HALF: usize = 2 * LANE;
        /// For each shift by single bytes: the rotation, and which bytes then go on by a register, and by a lane.
        static BY_BYTES: Aligned<[[[u8; LANE]; 4]; 2 * HALF]> = {
            let (mut steps, mut at) = ([[[0; LANE]; 4]; 2 * HALF], 0);
            while at < steps.len() * LANE {
                let (bytes, byte) = (at / LANE, at % LANE);
                let lanes = bytes / LANE + (byte < bytes % LANE) as usize;
                steps[bytes][0][byte] = (byte.wrapping_sub(bytes) % LANE) as u8;
                steps[bytes][1][byte] = u8::MAX * (lanes & 2 != 0) as u8;
                steps[bytes][2][byte] = u8::MAX * (lanes & 1 != 0) as u8;
                at += 1;
            }
            Aligned(steps)
        };
        /// For each shift by words: the rotation, which words then go on by a register, and what [`LAST`] has, but aligned.
        static BY_WORDS: Aligned<[[[i32; 8]; 4]; 16]> = {
            let (mut steps, mut at) = ([[[0; 8]; 4]; 16], 0);
            while at < steps.len() * 8 {
                let (words, word) = (at / 8, at % 8);
                steps[words][0][word] = (word.wrapping_sub(words) % 8) as i32;
                steps[words][1][word] = -((word.wrapping_sub(words) % 16 >= 8) as i32);
                steps[words][2][word] = -((word + words >= 16) as i32);
                steps[words][3][word] = -((word + words >= 8) as i32);
                at += 1;
            }
            Aligned(steps)
        };
        debug_assert!(bytes < 2 * HALF && (!CELL.is_multiple_of(4) || bytes.is_multiple_of(4)));
        // SAFETY: the CPU has AVX2. The shift is less than a line, and whole words if `CELL` is, so the tables have its entries.
        let (last, [rotation, by_register, by_lane]) = unsafe {
            if CELL.is_multiple_of(4) {
                let entry = BY_WORDS.0.as_ptr().cast::<u8>().add(bytes * HALF);
                let [rotation, by_register] = Self::load(entry);
                (Self::load(entry.add(2 * HALF)), [rotation, by_register, _mm256_setzero_si256()])
            } else {
                let step = |step: usize| {
                    _mm256_broadcastsi128_si256(__m128i::load(BY_BYTES.0[bytes][step].as_ptr()))
                };
                (Self::load(LAST.0.as_ptr().cast::<u8>().add(bytes)), [step(0), step(1), step(2)])
            }
        };
        #[inline(always)]
        // SAFETY: the CPU has AVX2.
        move |before: Self, own: Self| unsafe {
            let (a, b) = (
                _mm256_blendv_epi8(own[0], before[0], last[0]),
                _mm256_blendv_epi8(own[1], before[1], last[1]),
            );
            let (a, b) = match CELL.is_multiple_of(4) {
                true => (_mm256_permutevar8x32_epi32(a, rotation), _mm256_permutevar8x32_epi32(b, rotation)),
                false => (_mm256_shuffle_epi8(a, rotation), _mm256_shuffle_epi8(b, rotation)),
            };
            let (a, b) = (_mm256_blendv_epi8(a, b, by_register), _mm256_blendv_epi8(b, a, by_register));
            if CELL.is_multiple_of(4) {
                return [a, b];
            }
            [
                _mm256_blendv_epi8(a, _mm256_permute2x128_si256::<0x21>(b, a), by_lane),
                _mm256_blendv_epi8(b, _mm256_permute2x128_si256::<0x21>(a, b), by_lane),
            ]
        }
    }
}

impl Vector for __m512i {
    type Narrow = __m128i;
    type ForBlocks = Self;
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
