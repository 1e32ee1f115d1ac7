//! Keeps memory busy while a thread works on terms that it has already loaded.

use std::ops::Range;

use devmath_codegen::text::loads;
use devmath_hal::{Frame, Indexing, Operand, Program, Schedule, Terms};
use smallvec::SmallVec;

use crate::memory::CACHE_LINE;
use crate::pieces::share;
use crate::traversal::woven_ahead;

/// What a batch prefetches.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reach {
    /// The batch after the next.
    #[default]
    Far,
    /// Half a batch further, and some arrays while the terms are made, so that memory never idles.
    Throughout,
    /// Half a batch nearer than the first, as lines that no cache need keep.
    Passing,
    /// Chunks that take turns, although the loop goes forward.
    Woven,
}

/// What a program reads in order.
pub struct Streams {
    /// The address and the element size of each array and mask.
    arrays: SmallVec<[(usize, usize); 8]>,
    reach: Reach,
}

impl Streams {
    pub fn new(program: &Program, frame: &Frame, reach: Reach) -> Self {
        let ((operands, masks), mut streams) = (frame.addresses(), SmallVec::<[(usize, usize); 8]>::new());
        for operand in loads(program) {
            let Operand { dtype, indexing, .. } = program.operands()[operand];
            let (address, size) = match indexing {
                Indexing::Direct => (operands[operand], dtype.size()),
                Indexing::Masked(mask) if program.schedule() != Schedule::Grouped(mask) => {
                    (masks[mask], size_of::<u32>())
                }
                _ => continue,
            };
            // The neighbours of a stencil have the same lines.
            if !streams.iter().any(|&(other, _)| other.abs_diff(address) < CACHE_LINE) {
                streams.push((address, size));
            }
        }
        Self { arrays: streams, reach }
    }

    /// Part `part` of the arrays, cut into `parts` even shares.
    pub fn share(&self, part: usize, parts: usize) -> Self {
        let arrays = &self.arrays[share(self.arrays.len(), parts, part)];
        Self { arrays: SmallVec::from_slice(arrays), reach: self.reach }
    }

    pub fn len(&self) -> usize {
        self.arrays.len()
    }

    /// Prefetches at once for these positions.
    #[inline]
    pub fn fetch(&self, positions: Range<usize>) {
        positions.step_by(Lookahead::STEP).for_each(|first| self.lookahead(first).fetch(0));
    }

    /// The prefetches for the batch that starts at `first`.
    #[inline]
    pub fn lookahead(&self, first: usize) -> Lookahead<'_> {
        Lookahead { streams: Some(self), first }
    }

    /// Of the step that starts at this position.
    #[inline(always)]
    fn for_each_line(&self, position: usize, visit: impl Fn(usize)) {
        for &(address, size) in &self.arrays {
            let start = address.wrapping_add(position * size);
            // Four lines are a step of f64. More than is needed does no harm.
            let four_lines =
                |start: usize| (0..4).for_each(|line| visit(start.wrapping_add(line * CACHE_LINE)));
            four_lines(start);
            if size * Lookahead::STEP > 4 * CACHE_LINE {
                four_lines(start.wrapping_add(4 * CACHE_LINE));
            }
        }
    }
}

/// Prefetches that are to be spread over the work on a batch. Issued together, they would stall it.
///
/// It has two words, so that it passes in registers. A copy through memory may wait for the batch's stores, and so for its loads.
#[derive(Clone, Copy, Default)]
pub struct Lookahead<'a> {
    streams: Option<&'a Streams>,
    first: usize,
}

impl Lookahead<'_> {
    /// The positions that one call of [`fetch`](Self::fetch) covers.
    pub const STEP: usize = 32;

    /// Prefetches for the positions from place `at` of the batch.
    #[inline(always)]
    pub fn fetch(self, at: usize) {
        let (Some(streams), position) = (self.streams, self.first + at) else { return };
        match streams.reach {
            Reach::Far => streams.for_each_line(position + 2 * Terms::CAPACITY, prefetch),
            Reach::Throughout => streams.for_each_line(position + 5 * Terms::CAPACITY / 2, prefetch),
            Reach::Passing => streams.for_each_line(position + 3 * Terms::CAPACITY / 2, prefetch_in_passing),
            Reach::Woven => streams.for_each_line(woven_ahead(position), prefetch),
        }
    }
}

/// Asks for the lines from this address on.
#[inline(always)]
pub fn prefetch_bytes(address: usize, bytes: usize) {
    (0..bytes).step_by(CACHE_LINE).for_each(|at| prefetch(address.wrapping_add(at)));
}

/// Asks for the line around an address, in the first cache.
#[inline(always)]
pub fn prefetch(address: usize) {
    prefetch_into::<1>(address);
}

/// The same for the first or the second cache. This is a hint, which reads nothing and cannot fault.
#[inline(always)]
pub fn prefetch_into<const LEVEL: u8>(address: usize) {
    const { assert!(matches!(LEVEL, 1 | 2)) };
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it takes any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _MM_HINT_T1, _mm_prefetch};
        let line = std::ptr::without_provenance(address);
        if LEVEL == 1 { _mm_prefetch::<_MM_HINT_T0>(line) } else { _mm_prefetch::<_MM_HINT_T1>(line) }
    }
    #[cfg(target_arch = "aarch64")]
    // SAFETY: likewise.
    unsafe {
        std::arch::asm!("prfm pldl{}keep, [{}]", const LEVEL, in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    let _ = address;
}

/// Asks for a line that is to be read once, so that it pushes no other out of the larger caches.
#[inline(always)]
fn prefetch_in_passing(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has the instruction, and it takes any address.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_NTA, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_NTA>(std::ptr::without_provenance(address));
    }
    #[cfg(not(target_arch = "x86_64"))]
    prefetch(address);
}

/// Takes the line around an address back from other cores. This too is only a hint.
#[inline(always)]
pub fn prefetch_to_write(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it takes any address, and Intel's CPUs that lack it pass over it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_share_the_arrays_evenly_and_leave_none_out() {
        for (count, shares) in (0..12).flat_map(|count| (1..6).map(move |shares| (count, shares))) {
            let streams = Streams { arrays: (0..count).map(|k| (k << 20, 8)).collect(), reach: Reach::Far };
            let parts = Vec::from_iter((0..shares).map(|share| streams.share(share, shares).arrays.to_vec()));
            assert_eq!(parts.concat(), streams.arrays[..]);
            assert!(parts.iter().all(|part| part.len() <= count.div_ceil(shares)), "{count} in {shares}");
        }
    }
}
