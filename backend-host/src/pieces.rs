//! Shares a long loop so that a slow thread does not hold up the rest.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Part `part` of `0..count` cut into `parts` even shares.
pub fn share(count: usize, parts: usize, part: usize) -> Range<usize> {
    Cuts::shares(count, parts).get(part)
}

/// The length of the fewest equal tiles of at most `most` that cover `len`. They leave no last one that is mostly empty.
pub fn even(len: usize, most: usize) -> usize {
    len.div_ceil(len.div_ceil(most))
}

/// Visits the starts of blocks of `edge` that cover `len`. At a ragged end the last overlaps the one before, and a lone one may be too long.
#[inline(always)]
pub fn cover(len: usize, edge: usize, mut visit: impl FnMut(usize)) {
    let (mut start, last) = (0, len.saturating_sub(edge));
    loop {
        visit(start);
        if start == last {
            return;
        }
        start = (start + edge).min(last);
    }
}

/// The runs of chunks that threads take whole.
#[derive(Clone, Copy)]
pub struct Cuts {
    chunks: usize,
    /// The chunks of a run, and how many of the first runs have one more.
    len: usize,
    longer: usize,
    count: usize,
}

impl Cuts {
    /// So many runs, which are as even as they can be.
    pub fn shares(chunks: usize, count: usize) -> Self {
        Self { chunks, len: chunks / count, longer: chunks % count, count }
    }

    /// All but the last have `len` chunks.
    pub fn pieces(chunks: usize, len: usize) -> Self {
        Self { chunks, len, longer: 0, count: chunks.div_ceil(len) }
    }

    pub fn count(self) -> usize {
        self.count
    }

    pub fn longest(self) -> usize {
        self.len + usize::from(self.longer > 0)
    }

    /// Whether each but the last is one subtree of a sum.
    pub fn are_subtrees(self) -> bool {
        self.longer == 0 && self.len.is_power_of_two()
    }

    pub fn get(self, cut: usize) -> Range<usize> {
        let start = |cut: usize| self.len * cut + cut.min(self.longer);
        start(cut)..start(cut + 1).min(self.chunks)
    }
}

/// Numbered pieces of work. Each thread takes those of its own share first, whose memory it touched last
/// time, and then helps with what is left of the others'.
pub struct Pieces {
    /// For each share, the next piece and the end.
    shares: Vec<(AtomicUsize, usize)>,
}

impl Pieces {
    pub fn new(count: usize, parts: usize) -> Self {
        let shares = (0..parts).map(|part| share(count, parts, part));
        Self { shares: shares.map(|share| (share.start.into(), share.end)).collect() }
    }

    /// The pieces that this thread gets. Over all threads, each comes once.
    pub fn taken_by(&self, part: usize) -> impl Iterator<Item = usize> {
        let (earlier, own_and_later) = self.shares.split_at(part);
        own_and_later.iter().chain(earlier).flat_map(|(next, end)| {
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(move |piece| piece < end)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_takes_its_own_share_and_then_what_is_left() {
        let pieces = Pieces::new(7, 3);
        assert_eq!(pieces.taken_by(2).next(), Some(5));
        assert_eq!(pieces.taken_by(1).collect::<Vec<_>>(), [3, 4, 6, 0, 1, 2]);
        assert_eq!(pieces.taken_by(0).next(), None);
    }
}
