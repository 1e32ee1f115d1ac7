//! Where threads leave the totals of a loop's subtrees, so that neither their number nor their timing can change a sum.

use std::mem::MaybeUninit;

use devmath_hal::tree::{Pairwise, subtrees};
use devmath_hal::{Arithmetic, Program, ReduceOp, Scalar, with_type};
use smallvec::SmallVec;

use crate::memory::CACHE_LINE;
use crate::pieces::Cuts;

/// Calls that are short enough to feel an allocation make none.
pub type Room = SmallVec<[MaybeUninit<Scalar>; 128]>;

/// For each cut of a loop, for each of its subtrees, a place for each reduction. Only a place that is used is ever touched,
/// since each line that passes between threads is a wait.
#[derive(Clone, Copy)]
pub struct Subtotals {
    first: *mut Scalar,
    /// The places from one cut to the next.
    stride: usize,
    reductions: usize,
}

// SAFETY: it gives a cut's places only to the thread that runs the cut.
unsafe impl Sync for Subtotals {}

impl Subtotals {
    pub fn new(cuts: Cuts, reductions: usize, room: &mut Room) -> Self {
        // A run of chunks has at most two subtrees of each size.
        let most = 2 * (cuts.longest().ilog2() as usize + 1) * reductions;
        let stride =
            if cuts.are_subtrees() { reductions } else { most } + CACHE_LINE.div_ceil(size_of::<Scalar>());
        room.reserve_exact((cuts.count() - 1) * stride + most);
        Self { first: room.as_mut_ptr().cast(), stride, reductions }
    }

    fn place(self, cut: usize, subtree: usize) -> *mut Scalar {
        self.first.wrapping_add(cut * self.stride + subtree * self.reductions)
    }

    /// # Safety
    /// The room is still there, the cut has this subtree, and nothing else uses its places.
    pub unsafe fn of<'a>(self, cut: usize, subtree: usize) -> &'a mut [Scalar] {
        let first = self.place(cut, subtree);
        // SAFETY: the room has these places, which are written before they are lent.
        unsafe {
            (0..self.reductions).for_each(|r| first.add(r).write(Scalar::I8(0)));
            std::slice::from_raw_parts_mut(first, self.reductions)
        }
    }

    /// Folds the subtrees in order, for each reduction that follows the tree.
    ///
    /// # Safety
    /// The room is still there, and each subtree's places have been written.
    pub unsafe fn fold(self, cuts: Cuts, program: &Program, totals: &mut [Scalar]) {
        let reductions = program.reductions().iter().enumerate();
        for (r, &(op, _)) in reductions.filter(|(_, (op, _))| *op != ReduceOp::ExactSum) {
            // SAFETY: the caller vouches for the places.
            let total = |cut, subtree| unsafe { &*self.place(cut, subtree).add(r) };
            with_type!(total(0, 0).dtype(), T => {
                let (mut tree, combine) = (Pairwise::default(), |x, y| T::binary(op.combiner(), x, y));
                for cut in 0..cuts.count() {
                    for (subtree, chunks) in subtrees(cuts.get(cut)).enumerate() {
                        tree.push(chunks.len(), T::convert_from(*total(cut, subtree)), combine);
                    }
                }
                if let Some(total) = tree.finish(combine) {
                    totals[r] = total.into();
                }
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cuts_cover_the_chunks_and_their_places_lie_in_the_room_on_lines_apart() {
        for (chunks, number) in (1..300).flat_map(|chunks| (1..=chunks.min(9)).map(move |n| (chunks, n))) {
            for cuts in [Cuts::shares(chunks, number), Cuts::pieces(chunks, 1 << (number - 1))] {
                assert!((0..cuts.count()).flat_map(|cut| cuts.get(cut)).eq(0..chunks));
                for reductions in [1, 32] {
                    let mut room = Room::new();
                    let subtotals = Subtotals::new(cuts, reductions, &mut room);
                    let end = |cut| subtotals.place(cut, subtrees(cuts.get(cut)).count()).addr();
                    assert!(
                        (1..cuts.count())
                            .all(|cut| end(cut - 1) + CACHE_LINE <= subtotals.place(cut, 0).addr())
                    );
                    assert!(end(cuts.count() - 1) <= room.as_ptr().wrapping_add(room.capacity()).addr());
                }
            }
        }
    }
}
