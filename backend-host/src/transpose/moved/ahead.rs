//! Prefetches a later strip of a moved tile, or one of the next tile, a few columns at a time.

use crate::simd::bytes::Vector;
use crate::transpose::direct::ahead_bytes;
use crate::transpose::lines::{self, LINE, PAGE};

pub struct Ahead<'a> {
    columns: &'a [*const u8],
    /// So many of them have been fetched.
    done: usize,
    /// How far from the next one's start its `bytes` lie, and by how much that falls with each column.
    down: isize,
    skew: isize,
    bytes: usize,
}

impl<'a> Ahead<'a> {
    /// For the `strip` that starts so far `down` a tile. The columns are that tile's and the next one's, and the sizes count bytes of one.
    #[inline(always)]
    pub fn new<V: Vector>(
        [own, next]: [&'a [*const u8]; 2],
        height: usize,
        strip: usize,
        down: usize,
    ) -> Self {
        let (whole, others) = (height.next_multiple_of(strip), next.len() - 1);
        if height < PAGE && next[others] == next[0].wrapping_add(others * height) {
            // The hardware does not follow several columns in one page, so the next tile is fetched as the one run that it is.
            let bytes = strip.min(height - down);
            let (down, skew) = ((down * next.len()) as isize, (height - bytes) as isize);
            return Self { columns: next, done: 0, down, skew, bytes };
        }
        let down = down + ahead_bytes::<V>().next_multiple_of(strip).min(whole);
        let (columns, down) = down.checked_sub(whole).map_or((own, down), |down| (next, down));
        // A strip that starts inside a line has that from the one before, unless it is the first.
        let before = if down == 0 { LINE } else { 0 };
        Self {
            columns,
            done: 0,
            down: down as isize - before as isize,
            skew: 0,
            bytes: before + strip.min(height - down),
        }
    }

    /// Goes on to so many of the columns.
    #[inline(always)]
    pub fn fetch_up_to<V: Vector>(&mut self, count: usize) {
        while self.done < count
            && let Some(column) = self.columns.get(self.done)
        {
            // Each column gets as many, however it lies, so that the CPU foresees the loop's end.
            let (start, mut last) = (column.wrapping_offset(self.down), (self.bytes - 1) % LINE);
            while last < self.bytes {
                lines::prefetch::<V>(start.wrapping_add(last));
                last += LINE;
            }
            (self.done, self.down) = (self.done + 1, self.down - self.skew);
        }
    }
}
