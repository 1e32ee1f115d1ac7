//! NEON's vector.

use std::arch::aarch64::*;

use bytemuck::cast;

use super::Vector;

impl Vector for uint8x16_t {
    type Narrow = Self;
    type ForBlocks = Self;
    type Line = Self;
    const SHUFFLES: bool = true;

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

    #[inline(always)]
    unsafe fn shuffle(self, picks: Self) -> Self {
        // SAFETY: every AArch64 CPU has NEON.
        unsafe { vqtbl1q_u8(self, picks) }
    }

    #[inline(always)]
    unsafe fn or(self, other: Self) -> Self {
        // SAFETY: every AArch64 CPU has NEON.
        unsafe { vorrq_u8(self, other) }
    }
}
