//! Takes a compiled formula through the chunks of a subtree in any [`Traversal`], and folds their totals as the tree does.

use std::mem::MaybeUninit;
use std::ops::Range;

use arrayvec::ArrayVec;
use devmath_hal::tree::{CHUNK, Pairwise};
use devmath_hal::{Frame, Traversal};

use crate::compiled::{Aligned, Body};
use crate::traversal::{BACKWARD_PARTS, STRANDS, TURN, backward_part, turn_start};

/// The chunks whose totals are folded together. Pairing them as they come takes branches that are hard to predict, and the
/// loads stop at each.
const BATCH: usize = 32;
const _: () = assert!(BATCH.is_power_of_two() && BATCH.is_multiple_of(STRANDS));

/// Runs positions of one chunk, and adds their terms to its lanes. Those are written first if the positions start it.
pub type Rows<B> = unsafe fn(&B, &Frame, Range<usize>, bool, *mut Lanes<B>);
pub type Lanes<B> = Aligned<<B as Body>::Lanes>;

/// All methods use the same, since those of many complex sums take much of a small stack.
type Strands<B> = [MaybeUninit<Lanes<B>>; STRANDS];

/// Each method needs what [`HostLoop::reduce`](devmath_hal::HostLoop::reduce) does, and `rows` that the CPU can run.
pub struct Subtree<'a, B: Body> {
    pub body: &'a B,
    pub frame: &'a Frame,
    pub rows: Rows<B>,
}

impl<B: Body> Subtree<'_, B> {
    /// The total, if there are positions.
    #[inline(always)]
    pub unsafe fn total(
        &self,
        Range { start, end }: Range<usize>,
        traversal: Traversal,
    ) -> Option<B::Totals> {
        let (len, strands) = (end - start, &mut [MaybeUninit::uninit(); STRANDS]);
        if len <= CHUNK {
            // SAFETY: the positions are the caller's.
            return (len > 0).then(|| unsafe { self.chunk(start..end, strands) });
        }
        // Any loop but a backward one is a single part.
        let part =
            if traversal == Traversal::Backward { backward_part(len) } else { len.next_power_of_two() };
        let mut totals = [MaybeUninit::uninit(); BACKWARD_PARTS];
        let totals = &mut totals[..=(len - 1) >> part.trailing_zeros()];
        for (number, total) in totals.iter_mut().enumerate().rev() {
            let first = start + number * part;
            // SAFETY: the part lies among the caller's positions.
            total.write(unsafe {
                self.part(first..end.min(first + part), traversal == Traversal::Woven, strands)
            });
        }
        // SAFETY: each part has left its total.
        Some(fold_levels(unsafe { totals.assume_init_mut() }, B::combine))
    }

    /// Goes forward through a part, which has positions.
    #[inline(always)]
    unsafe fn part(
        &self,
        Range { start: mut first, end }: Range<usize>,
        weaves: bool,
        strands: &mut Strands<B>,
    ) -> B::Totals {
        let mut batches = Pairwise::default();
        loop {
            let (batch_end, mut totals) = (end.min(first + BATCH * CHUNK), ArrayVec::<_, BATCH>::new());
            while weaves && batch_end - first >= STRANDS * CHUNK {
                // SAFETY: these chunks lie in the part.
                unsafe { self.weave(first, strands, &mut totals) };
                first += STRANDS * CHUNK;
            }
            while first < batch_end {
                // SAFETY: so does this one.
                totals.push(unsafe { self.chunk(first..end.min(first + CHUNK), strands) });
                first += CHUNK;
            }
            let total = fold_levels(&mut totals, B::combine);
            if batch_end == end {
                return batches.finish_with(total, B::combine);
            }
            batches.push(1, total, B::combine);
        }
    }

    /// Appends the totals of [`STRANDS`] whole chunks, which take turns.
    #[inline(always)]
    unsafe fn weave(&self, start: usize, strands: &mut Strands<B>, totals: &mut ArrayVec<B::Totals, BATCH>) {
        for turn in 0..STRANDS * CHUNK / TURN {
            let (first, lanes) = (start + turn_start(turn), strands[turn % STRANDS].as_mut_ptr());
            // SAFETY: the turn lies in these chunks, and a chunk's first one has left its lanes.
            unsafe { (self.rows)(self.body, self.frame, first..first + TURN, turn < STRANDS, lanes) };
        }
        // SAFETY: each strand has had a turn.
        strands.iter().for_each(|lanes| totals.push(fold::<B>(unsafe { lanes.assume_init_ref() })));
    }

    #[inline(always)]
    unsafe fn chunk(&self, positions: Range<usize>, [lanes, ..]: &mut Strands<B>) -> B::Totals {
        // SAFETY: the positions start a chunk, so its rows leave the lanes.
        unsafe {
            (self.rows)(self.body, self.frame, positions, true, lanes.as_mut_ptr());
            fold::<B>(lanes.assume_init_ref())
        }
    }
}

#[inline(never)]
fn fold<B: Body>(lanes: &Lanes<B>) -> B::Totals {
    B::fold(&lanes.0)
}

/// What [`Pairwise`] makes of these totals, of which there is at least one.
#[inline(always)]
fn fold_levels<T: Copy>(totals: &mut [T], combine: impl Fn(T, T) -> T) -> T {
    let mut apart = 1;
    while apart < totals.len() {
        let mut right = apart;
        while right < totals.len() {
            totals[right - apart] = combine(totals[right - apart], totals[right]);
            right += 2 * apart;
        }
        apart *= 2;
    }
    totals[0]
}

#[cfg(test)]
mod tests {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

    use devmath_hal::{Scalar, Terms};

    use super::*;
    use crate::operands::Operands;

    /// Its totals tell any two trees apart, and its lanes are the positions that a chunk has had so far.
    struct Hashed;

    fn hash(left: u64, right: u64) -> u64 {
        BuildHasherDefault::<DefaultHasher>::new().hash_one((left, right))
    }

    // SAFETY: it touches nothing.
    unsafe impl Body for Hashed {
        type Lanes = [usize; 2];
        type Totals = u64;
        const REDUCTIONS: usize = 1;
        const SCATTERS: bool = false;
        const SUMS_FLOATS: bool = false;
        const IS_COSTLY: bool = false;

        fn start() -> [usize; 2] {
            unreachable!()
        }

        unsafe fn step<const N: usize>(&self, _: Operands<'_>, _: usize, _: &mut [usize; 2], _: usize) {}

        unsafe fn terms<const N: usize>(&self, _: Operands<'_>, _: usize, _: &mut [Terms], _: usize) {}

        fn fold(&[start, end]: &[usize; 2]) -> u64 {
            hash(start as u64, end as u64)
        }

        fn combine(left: u64, right: u64) -> u64 {
            hash(left, right)
        }

        fn report(_: u64, _: &mut [Scalar]) {}
    }

    unsafe fn rows(_: &Hashed, _: &Frame, positions: Range<usize>, starts: bool, lanes: *mut Lanes<Hashed>) {
        // SAFETY: the caller has room for lanes, and has left them unless the positions start a chunk.
        unsafe {
            let [start, so_far] = if starts { [positions.start; 2] } else { (*lanes).0 };
            assert_eq!(so_far, positions.start);
            lanes.write(Aligned([start, positions.end]));
        }
    }

    #[test]
    fn every_traversal_gives_the_tree_of_single_chunks() {
        let subtree = Subtree { body: &Hashed, frame: &Frame::default(), rows };
        let counts = (0..=3 * BATCH + 1).chain([8 * BATCH + 1, 23 * BATCH + 7, 32 * BATCH]);
        for len in counts.flat_map(|chunks| [chunks * CHUNK, chunks * CHUNK + 1]) {
            let (start, mut tree) = (64 * BATCH * CHUNK, Pairwise::default());
            for first in (start..start + len).step_by(CHUNK) {
                tree.push(1, Hashed::fold(&[first, (start + len).min(first + CHUNK)]), hash);
            }
            let expected = tree.finish(hash);
            for traversal in [Traversal::Forward, Traversal::Backward, Traversal::Woven] {
                // SAFETY: the rows touch only their lanes.
                let total = unsafe { subtree.total(start..start + len, traversal) };
                assert_eq!(total, expected, "{traversal:?} through {len}");
            }
        }
    }
}
