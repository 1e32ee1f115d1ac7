//! Chooses the order in which a thread takes the chunks of a flat loop, to suit the caches and the prefetchers.

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use devmath_hal::tree::{CHUNK, LANES};
use devmath_hal::{HostLoop, Indexing, Operand, Program, STREAMING_STEP, Traversal};

use crate::tuning::Tuning;

/// The chunks that take turns in a woven loop.
pub const STRANDS: usize = 4;

/// The positions of a turn: whole rows of lanes, and few enough that the loads of several turns overlap.
pub const TURN: usize = 64;
const _: () =
    assert!(TURN.is_multiple_of(LANES) && TURN.is_multiple_of(STREAMING_STEP) && CHUNK.is_multiple_of(TURN));

/// More arrays than this are enough streams without weaving.
const MOST_WOVEN_ARRAYS: usize = 4;

/// The most parts in which a loop goes backward. Each goes forward, since every jump starts the prefetchers afresh.
pub const BACKWARD_PARTS: usize = 8;

pub struct Traversals {
    backward_bytes: Range<usize>,
    weaves: bool,
    last_went_forward: AtomicBool,
}

impl Traversals {
    pub fn new(tuning: &Tuning) -> Self {
        Self {
            backward_bytes: tuning.backward_bytes.clone(),
            weaves: tuning.weaves,
            last_went_forward: false.into(),
        }
    }

    pub fn of_long_copy(&self) -> Traversal {
        if self.weaves { Traversal::Woven } else { Traversal::Forward }
    }

    /// For the next loop, of which each thread touches `bytes`. It `is_long` if no cache holds its arrays.
    #[inline]
    pub fn choose(&self, program: &Program, body: &dyn HostLoop, bytes: usize, is_long: bool) -> Traversal {
        let follows_forward = self.last_went_forward.load(Relaxed);
        let wanted = if is_long {
            (self.weaves && suits_weaving(program)).then_some(Traversal::Woven)
        } else {
            (self.backward_bytes.contains(&bytes) && follows_forward && !program.has_exact_sum())
                .then_some(Traversal::Backward)
        };
        // The loop is asked last, since it may look through its whole program.
        let traversal = wanted.filter(|_| body.takes_any_traversal()).unwrap_or(Traversal::Forward);
        self.last_went_forward.store(traversal != Traversal::Backward, Relaxed);
        traversal
    }
}

/// Whether a program has few arrays, all direct, in which a chunk fills a page.
fn suits_weaving(program: &Program) -> bool {
    let mut arrays = program.operands().iter().filter(|operand| operand.indexing != Indexing::Uniform);
    let fills_pages = |array: &Operand| array.indexing == Indexing::Direct && array.dtype.size() >= 4;
    arrays.clone().count() <= MOST_WOVEN_ARRAYS && arrays.all(fills_pages)
}

/// Where a turn starts, from the start of the first strand.
#[inline(always)]
pub fn turn_start(turn: usize) -> usize {
    turn % STRANDS * CHUNK + turn / STRANDS * TURN
}

/// What a woven loop would read in this position's place, if it were one set of strands ahead.
#[inline(always)]
pub fn woven_ahead(position: usize) -> usize {
    let within = position % (STRANDS * CHUNK);
    position - within + STRANDS * CHUNK + turn_start(within / TURN) + within % TURN
}

/// The positions of a backward loop's parts, but for the last. Each is a subtree, so their totals fold as chunks' do.
#[inline(always)]
pub fn backward_part(positions: usize) -> usize {
    positions.div_ceil(BACKWARD_PARTS).next_power_of_two().max(CHUNK)
}

/// Cuts the positions of a loop that has no total to carry. Each part starts a multiple of [`TURN`] from the first.
#[inline(always)]
pub fn for_each_part(traversal: Traversal, positions: Range<usize>, mut visit: impl FnMut(Range<usize>)) {
    let Range { mut start, mut end } = positions;
    match traversal {
        Traversal::Forward => {}
        Traversal::Backward => {
            let part = backward_part(end - start);
            while end - start > part {
                let first = start + ((end - start - 1) & !(part - 1));
                visit(first..std::mem::replace(&mut end, first));
            }
        }
        Traversal::Woven => {
            while end - start >= STRANDS * CHUNK {
                for turn in 0..STRANDS * CHUNK / TURN {
                    let first = start + turn_start(turn);
                    visit(first..first + TURN);
                }
                start += STRANDS * CHUNK;
            }
        }
    }
    if start < end {
        visit(start..end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(traversal: Traversal, positions: Range<usize>) -> Vec<Range<usize>> {
        let mut parts = Vec::new();
        for_each_part(traversal, positions, |part| parts.push(part));
        parts
    }

    #[test]
    fn every_traversal_visits_each_position_once() {
        for traversal in [Traversal::Forward, Traversal::Backward, Traversal::Woven] {
            for len in [0, 1, CHUNK, CHUNK + 1, 4 * CHUNK - 1, 4 * CHUNK, 8 * CHUNK + 1, 37 * CHUNK + 5] {
                let parts = parts(traversal, 3..3 + len);
                assert!(parts.iter().all(|part| !part.is_empty() && (part.start - 3) % TURN == 0));
                let mut positions = Vec::from_iter(parts.into_iter().flatten());
                positions.sort_unstable();
                assert!(positions.into_iter().eq(3..3 + len), "{traversal:?} of {len}");
            }
        }
    }

    #[test]
    fn a_backward_loop_starts_at_the_end_and_a_woven_one_takes_turns() {
        assert_eq!(parts(Traversal::Backward, 0..2500), [2048..2500, 1024..2048, 0..1024]);
        assert_eq!(parts(Traversal::Woven, 0..4096)[2..5], [2048..2112, 3072..3136, 64..128]);
    }
}
