//! The way in which a run's buffers alias, as a key.

use arrayvec::ArrayVec;
use devmath_hal::MAX_OPERANDS;

const BITS: u32 = MAX_OPERANDS.ilog2();
const PER_WORD: usize = ((u64::BITS - 1) / BITS) as usize;

/// Far more than a formula that compiles in reasonable time has.
pub const MAX_MENTIONS: usize = 1000;

/// A list of small numbers, packed so that a usual run's is one word.
#[derive(Clone)]
pub struct Pattern {
    /// The last numbers, behind a 1 that shows how many there are.
    last: u64,
    earlier: ArrayVec<u64, { MAX_MENTIONS / PER_WORD - 1 }>,
}

impl Pattern {
    #[inline(always)]
    pub fn new() -> Self {
        Self { last: 1, earlier: ArrayVec::new() }
    }

    /// Appends a number below [`MAX_OPERANDS`], and says whether there was room.
    #[inline(always)]
    pub fn push(&mut self, number: usize) -> bool {
        let is_full = self.last >> (BITS * PER_WORD as u32) != 0;
        let has_room = !is_full || self.earlier.try_push(std::mem::replace(&mut self.last, 1)).is_ok();
        self.last = self.last << BITS | number as u64;
        has_room
    }
}

/// The derived comparison would call `memcmp` for no words.
impl PartialEq for Pattern {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        let are_short = self.earlier.is_empty() && other.earlier.is_empty();
        self.last == other.last && (are_short || self.earlier == other.earlier)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_that_differ_in_length_or_in_one_place_differ_up_to_the_limit() {
        let pattern = |len: usize, marked: usize| {
            let mut pattern = Pattern::new();
            (0..len)
                .all(|place| pattern.push(if place == marked { MAX_OPERANDS - 1 } else { 0 }))
                .then_some(pattern)
        };
        let all: Vec<_> = (0..25).flat_map(|len| (0..=len).map(move |marked| pattern(len, marked))).collect();
        assert!(all.iter().all(|one| all.iter().filter(|&other| other == one).count() == 1));
        assert!(pattern(MAX_MENTIONS, 0).is_some() && pattern(MAX_MENTIONS + 1, 0).is_none());
    }
}
