//! Runs programs whose operands are sections, on the loops of contiguous ones.
//!
//! A loop is given a piece of the positions at a time. An operand whose elements lie side by side there is used where
//! it is. Any other is gathered into a buffer that stays in the cache, and scattered from it afterwards. The rows of a
//! sparse product are computed into such a buffer too.

mod along;
mod cursor;
mod pieces;
mod staging;
mod tiles;

use std::ops::Range;

use devmath_hal::tree::{CHUNK, Pairwise};
use devmath_hal::{Frame, HostLoop, InstructionSet, Scalar, TakeTerms, Terms, Traversal};
use smallvec::SmallVec;

pub use self::along::Along;
pub use self::pieces::Geometry;
use self::pieces::Pieces;
pub use self::tiles::Turning;
use crate::streaming;

/// Shorter rows cost less to gather than to run one at a time.
const SHORTEST_ROW: usize = 12;

/// Below this, a row's unaligned ends cost more than bypassing the cache saves.
const SHORTEST_STREAM: usize = 512;

/// The loop of a launch with axes or products, and independent positions.
pub struct Sectioned<'a> {
    pub geometry: Geometry<'a>,
    /// The loop of the flat program.
    pub body: &'a dyn HostLoop,
    /// Whether long rows may bypass the cache.
    pub streams: bool,
}

impl Sectioned<'_> {
    /// It must follow a thread's last [`store`](Self::store).
    fn fence(&self) {
        if self.streams {
            streaming::fence();
        }
    }

    /// Runs the positions up to `end` of a program that only stores.
    ///
    /// # Safety
    /// As for [`HostLoop::run`].
    unsafe fn store_all(&self, instructions: InstructionSet, pieces: &mut Pieces<'_>, end: usize) {
        let (row, is_plain) = (self.geometry.extents[0], self.geometry.has_plain_rows());
        let most = if is_plain { usize::MAX } else { CHUNK };
        let goes_by_rows = self.geometry.products.is_empty()
            && (SHORTEST_ROW..=most / 2).contains(&row)
            && !(self.streams && row >= SHORTEST_STREAM);
        while pieces.position() < end {
            let left = end - pieces.position();
            let plainly = |frame: &Frame, row| {
                // SAFETY: the frame has the flat program's operands at this row, which is the caller's.
                unsafe { self.body.run(instructions, frame, row, &mut []) }
            };
            // SAFETY: these are the caller's next positions, and only a plain row is longer than a chunk.
            unsafe {
                if goes_by_rows && pieces.next_rows(left.min(most), plainly) {
                    continue;
                }
                let len = left.min(if row >= SHORTEST_ROW { pieces.left_in_row().min(most) } else { CHUNK });
                self.store(instructions, pieces, len, SHORTEST_STREAM);
            }
        }
        self.fence();
    }

    /// Runs the next `len` positions of a program that only stores. Fewer than `shortest_stream` go through the cache.
    ///
    /// # Safety
    /// As for [`HostLoop::run`], and they fit [`Pieces::next`].
    #[inline(always)]
    unsafe fn store(
        &self,
        instructions: InstructionSet,
        pieces: &mut Pieces<'_>,
        len: usize,
        shortest_stream: usize,
    ) {
        let streams = self.streams && len >= shortest_stream && pieces.stores_in_place(len);
        // SAFETY: the frame has the flat program's operands at these positions, and one that streams suits that.
        unsafe {
            pieces.next(len, |frame, positions| match streams {
                true => streaming::run(
                    instructions,
                    self.geometry.program.flat(),
                    self.body,
                    frame,
                    positions,
                    Traversal::Forward,
                ),
                false => self.body.run(instructions, frame, positions, &mut []),
            });
        }
    }
}

// SAFETY: each position goes to the flat program's loop once, with its operands' own elements or copies of them.
unsafe impl HostLoop for Sectioned<'_> {
    unsafe fn run(
        &self,
        instructions: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        totals: &mut [Scalar],
    ) {
        let (mut pieces, reductions) =
            (Pieces::new(&self.geometry, frame), self.geometry.program.reductions());
        pieces.seek(positions.start);
        if reductions.is_empty() {
            // SAFETY: the program only stores, and these are the caller's positions.
            return unsafe { self.store_all(instructions, &mut pieces, positions.end) };
        }
        let mut trees = SmallVec::<[Pairwise<Scalar>; 2]>::new();
        trees.resize_with(reductions.len(), Pairwise::default);
        for start in positions.clone().step_by(CHUNK) {
            // SAFETY: this is the caller's next chunk.
            unsafe {
                pieces.next(CHUNK.min(positions.end - start), |frame, chunk| {
                    self.body.run(instructions, frame, chunk, totals)
                });
            }
            for ((tree, &total), &(op, _)) in trees.iter_mut().zip(&*totals).zip(reductions) {
                tree.push(1, total, |left, right| left.binary(op.combiner(), right));
            }
        }
        for ((tree, total), &(op, _)) in trees.iter_mut().zip(totals).zip(reductions) {
            *total = tree.finish(|left, right| left.binary(op.combiner(), right)).unwrap_or(*total);
        }
    }

    unsafe fn run_terms(
        &self,
        instructions: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        terms: &mut [Terms],
        take: &mut TakeTerms<'_>,
    ) {
        let mut pieces = Pieces::new(&self.geometry, frame);
        pieces.seek(positions.start);
        for start in positions.clone().step_by(CHUNK) {
            // SAFETY: this is the caller's next chunk, which is whole batches unless it is the last.
            unsafe {
                pieces.next(CHUNK.min(positions.end - start), |frame, chunk| {
                    self.body.run_terms(instructions, frame, chunk, terms, take);
                });
            }
        }
    }

    unsafe fn run_in_order(&self, _: &Frame, _: Range<usize>, _: Option<&[u32]>) {
        unreachable!("a grouped program has no axes")
    }
}
