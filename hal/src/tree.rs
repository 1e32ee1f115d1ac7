//! The fixed tree of additions that makes a sum the same on every backend.
//!
//! 1. Cut the terms into chunks of [`CHUNK`].
//! 2. In a chunk, term `i` goes to lane `i % LANES`. Each lane starts at -0 and adds in order.
//! 3. Fold the lanes by halving: [`fold_lanes`].
//! 4. Fold the chunks level by level, `2k` with `2k + 1`, an unpaired last one moving up: [`Pairwise`].
//!
//! The tree fixes the additions, not who does them. Any aligned power-of-two run of chunks is a
//! subtree, and a missing term may be replaced by -0.

use std::ops::Range;

use arrayvec::ArrayVec;

/// The number of running totals in a chunk.
pub const LANES: usize = 32;

/// The number of terms in a chunk.
pub const CHUNK: usize = 1024;

/// Folds a chunk's lanes: lane `i` takes lane `i + 16`, then lane `i + 8`, and so on.
#[inline(always)]
pub fn fold_lanes<T: Copy>(mut lanes: [T; LANES], combine: impl Fn(T, T) -> T) -> T {
    #[inline(always)]
    fn halve<T: Copy, const HALF: usize>(lanes: &mut [T; LANES], combine: &impl Fn(T, T) -> T) {
        for lane in 0..HALF {
            lanes[lane] = combine(lanes[lane], lanes[lane + HALF]);
        }
    }
    // Constant widths let each level become a few vector instructions.
    halve::<T, 16>(&mut lanes, &combine);
    halve::<T, 8>(&mut lanes, &combine);
    halve::<T, 4>(&mut lanes, &combine);
    halve::<T, 2>(&mut lanes, &combine);
    // The vectoriser works back from stores, and would leave a fold that ends in one number scalar throughout.
    let [left, right] = std::hint::black_box([lanes[0], lanes[1]]);
    combine(left, right)
}

/// Cuts a range of chunks into the fewest subtrees, in order.
pub fn subtrees(mut chunks: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let start = chunks.start;
        chunks.start += 1 << chunks.len().checked_ilog2()?.min(start.trailing_zeros());
        Some(start..chunks.start)
    })
}

/// Folds the totals of consecutive subtrees as they arrive.
#[derive(Debug)]
pub struct Pairwise<T> {
    /// The totals that still wait for a partner: one for each set bit of `count`, largest first.
    unpaired: ArrayVec<T, { usize::BITS as usize }>,
    count: usize,
}

impl<T> Default for Pairwise<T> {
    #[inline(always)]
    fn default() -> Self {
        Self { unpaired: ArrayVec::new(), count: 0 }
    }
}

impl<T> Pairwise<T> {
    /// Takes the total of the next `chunks` chunks: a power of two that divides the number taken so far.
    #[inline]
    pub fn push(&mut self, chunks: usize, mut total: T, combine: impl Fn(T, T) -> T) {
        for _ in 0..(self.count >> chunks.trailing_zeros()).trailing_ones() {
            if let Some(left) = self.unpaired.pop() {
                total = combine(left, total);
            }
        }
        self.unpaired.push(total);
        self.count += chunks;
    }

    /// The total of all that was pushed, if anything was. It leaves the fold empty.
    #[inline]
    pub fn finish(&mut self, combine: impl Fn(T, T) -> T) -> Option<T> {
        self.unpaired.pop().map(|last| self.finish_with(last, combine))
    }

    /// The same, after the total of a last chunk.
    #[inline]
    #[doc(hidden)]
    pub fn finish_with(&mut self, mut total: T, combine: impl Fn(T, T) -> T) -> T {
        self.count = 0;
        while let Some(left) = self.unpaired.pop() {
            total = combine(left, total);
        }
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bracketed(leaves: &str) -> Option<String> {
        let join = |left, right| format!("({left}{right})");
        let mut fold = Pairwise::default();
        leaves.chars().for_each(|leaf| fold.push(1, leaf.to_string(), join));
        fold.finish(join)
    }

    #[test]
    fn an_unpaired_total_moves_up_a_level() {
        assert_eq!(bracketed(""), None);
        assert_eq!(bracketed("abc").unwrap(), "((ab)c)");
        assert_eq!(bracketed("abcde").unwrap(), "(((ab)(cd))e)");
        assert_eq!(bracketed("abcdefg").unwrap(), "(((ab)(cd))((ef)g))");
    }

    #[test]
    fn any_cut_into_subtrees_gives_the_same_tree() {
        let (leaves, join) = ("abcdefghijklm", |left, right| format!("({left}{right})"));
        for cut in 0..=leaves.len() {
            let mut fold = Pairwise::default();
            for run in subtrees(0..cut).chain(subtrees(cut..leaves.len())) {
                fold.push(run.len(), bracketed(&leaves[run]).unwrap(), join);
            }
            assert_eq!(fold.finish(join), bracketed(leaves), "cut at {cut}");
        }
    }

    #[test]
    fn lane_0_meets_lane_16_before_lane_1() {
        let mut lanes = [0.0; LANES];
        (lanes[0], lanes[1], lanes[16]) = (1e100, 1.0, -1e100);
        assert_eq!(fold_lanes(lanes, |x, y| x + y), 1.0);
    }
}
