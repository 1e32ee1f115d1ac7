//! Streams the rows of a group, whose ends may lie within cache lines.
//!
//! Part of a line takes an ordinary store, which waits for memory. So where the next group continues a row, this one keeps its
//! last part, and the next streams the whole line.

use std::ops::Range;

use crate::lookahead::prefetch;
use crate::memory::CACHE_LINE;
use crate::streaming;

type Line = [u8; CACHE_LINE];

pub struct Seams {
    /// For each row, the last bytes that the group before had in it.
    kept: *mut Line,
    /// Whether the group that is written continues the one before, and is continued by the next.
    is_joined: [bool; 2],
}

impl Seams {
    pub fn new(kept: *mut Line) -> Self {
        Self { kept, is_joined: [false; 2] }
    }

    /// Turns to a group. It takes the addresses of its first row, and of the next group's.
    #[inline(always)]
    pub fn move_on(&mut self, rows: [Option<Range<usize>>; 2]) {
        let is_continued = matches!(rows, [Some(own), Some(next)] if own.end == next.start && own.len().min(next.len()) >= CACHE_LINE);
        self.is_joined = [self.is_joined[1], is_continued];
    }

    /// Asks for the lines that a row will have only part of.
    #[inline(always)]
    pub fn prefetch(&self, dst: *mut u8, bytes: usize) {
        for (end, is_joined) in [dst.addr(), dst.addr().wrapping_add(bytes)].into_iter().zip(self.is_joined) {
            if !is_joined && !end.is_multiple_of(CACHE_LINE) {
                prefetch(end);
            }
        }
    }

    /// Writes a row, whose bytes before `rest` are whole cache lines that have been written.
    ///
    /// # Safety
    /// As for [`streaming::copy`] on the row. There is room to keep a line of it, and every group writes all of its rows.
    #[inline(always)]
    pub unsafe fn write(&self, row: usize, src: *const u8, dst: *mut u8, mut rest: Range<usize>) {
        let [before, after] = [0, rest.end].map(|at| (dst.addr() + at) % CACHE_LINE);
        // SAFETY: joined rows are neighbours of a line or more, and the earlier one has kept its end.
        unsafe {
            let kept = self.kept.add(row);
            if self.is_joined[0] && before > 0 {
                let both = [*kept, *src.cast()];
                streaming::copy(
                    both.as_flattened()[CACHE_LINE - before..].as_ptr(),
                    dst.sub(before),
                    CACHE_LINE,
                );
                rest.start = CACHE_LINE - before;
            }
            if self.is_joined[1] {
                *kept = *src.add(rest.end - CACHE_LINE).cast();
                rest.end -= after;
            }
            if !rest.is_empty() {
                streaming::copy(src.add(rest.start), dst.add(rest.start), rest.len());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_neighbours_of_a_line_or_more_are_joined() {
        let rows = [8..136, 136..200, 200..256, 256..512, 520..900];
        let mut seams = Seams::new(std::ptr::null_mut());
        let joined = [0, 1, 2, 3, 4].map(|group| {
            seams.move_on([group, group + 1].map(|number| rows.get(number).cloned()));
            seams.is_joined
        });
        assert_eq!(joined, [[false, true], [true, false], [false; 2], [false; 2], [false; 2]]);
    }
}
