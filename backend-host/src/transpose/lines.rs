//! Moves contiguous bytes with an eye on cache lines: prefetches, streaming stores and short copies.

use std::ops::Range;

use crate::lookahead::prefetch_into;
use crate::simd::bytes::Vector;

/// The bytes of a cache line.
pub const LINE: usize = 64;

/// The bytes of a small page. On Zen 3, a store that crosses one waits for all streaming stores before it, which takes as long as
/// copying thirty lines.
pub const PAGE: usize = 4096;

/// A stage that starts on a [`PAGE`].
#[repr(align(4096))]
pub struct Paged<T>(pub T);

/// The bytes from an address up to the start of a line.
#[inline(always)]
pub fn to_boundary(address: *const u8) -> usize {
    address.addr().wrapping_neg() % LINE
}

/// Asks for the line around an address, in the second cache, which has room for a tile. Zen 5 is a tenth quicker with the first.
#[inline(always)]
pub fn prefetch<V: Vector>(address: *const u8) {
    if V::CORE.is_zen_5() { prefetch_into::<1>(address.addr()) } else { prefetch_into::<2>(address.addr()) }
}

/// The columns that take turns at being prefetched on Zen. Zen 3 fetches them a tenth faster than one after another.
pub const ABREAST: usize = 8;

/// Prefetches columns of the source, in step with the work on as many other bytes.
///
/// The CPU drops prefetches that come in bursts, so they are shared between turning and writing.
#[derive(Clone, Default)]
pub struct Lookahead<'a> {
    columns: std::slice::Iter<'a, *const u8>,
    skipped: usize,
    column_bytes: usize,
    /// What is left of the current column.
    next: *const u8,
    end: *const u8,
    may_go_abreast: bool,
    /// The bytes that have been fetched of each of the first [`ABREAST`] columns.
    abreast_bytes: usize,
    /// How many quarters of the prefetches are made while turning. On Zen 5 all are, since its writing keeps memory busy by itself.
    turning_quarters: usize,
    /// The quarters of a byte that are due.
    due: isize,
}

impl<'a> Lookahead<'a> {
    pub fn new(columns: &'a [*const u8], column_bytes: usize, turning_quarters: usize) -> Self {
        // The hardware follows a few columns by itself, and those that make one run.
        let may_go_abreast =
            columns.len() > 2 * ABREAST && columns[0].wrapping_add(column_bytes) != columns[1];
        Self { columns: columns.iter(), column_bytes, turning_quarters, may_go_abreast, ..Self::default() }
    }

    /// For some bytes of each column, which are all prefetched while turning.
    pub fn within(columns: &'a [*const u8], bytes: Range<usize>) -> Self {
        Self { skipped: bytes.start, may_go_abreast: true, ..Self::new(columns, bytes.len(), 4) }
    }

    #[inline(always)]
    pub fn turned<V: Vector>(&mut self, bytes: usize) {
        self.advance::<V>(bytes * if V::CORE.is_zen_5() { 4 } else { self.turning_quarters });
    }

    #[inline(always)]
    fn written<V: Vector>(&mut self, bytes: usize) {
        if !V::CORE.is_zen_5() {
            self.advance::<V>(bytes * (4 - self.turning_quarters));
        }
    }

    #[inline(always)]
    fn advance<V: Vector>(&mut self, quarters: usize) {
        self.due += quarters as isize;
        while self.due > 0 {
            if V::CORE.is_zen() && self.may_go_abreast && self.columns.len() >= ABREAST {
                self.fetch_abreast::<V>();
                continue;
            }
            if self.next >= self.end {
                let Some(&column) = self.columns.next() else {
                    self.due = isize::MIN;
                    return;
                };
                let column = column.wrapping_add(self.skipped);
                self.next = column.map_addr(|address| address & !(LINE - 1));
                self.end = column.wrapping_add(self.column_bytes);
                // A column that starts inside a line spans one line more than its bytes pay for.
                self.due += 4 * LINE as isize;
            }
            // For narrow elements, counting each line would be a good part of all the work.
            if self.next.wrapping_add(3 * LINE) < self.end {
                self.fetch::<V, 4>()
            } else {
                self.fetch::<V, 1>()
            }
        }
    }

    #[inline(always)]
    fn fetch_abreast<V: Vector>(&mut self) {
        let (columns, rest) = self.columns.as_slice().split_at(ABREAST);
        let fetch =
            |at| columns.iter().for_each(|column| prefetch::<V>(column.wrapping_add(self.skipped + at)));
        if self.abreast_bytes < self.column_bytes {
            fetch(self.abreast_bytes);
            self.abreast_bytes += LINE;
            self.due -= (4 * ABREAST * LINE) as isize;
        } else {
            // A column that starts inside a line may end in one more.
            fetch(self.column_bytes.saturating_sub(1));
            // The work pays only for the columns' own bytes.
            self.due += (4 * ABREAST * (self.abreast_bytes - self.column_bytes)) as isize;
            (self.columns, self.abreast_bytes) = (rest.iter(), 0);
        }
    }

    #[inline(always)]
    fn fetch<V: Vector, const LINES: usize>(&mut self) {
        (0..LINES).for_each(|line| prefetch::<V>(self.next.wrapping_add(line * LINE)));
        self.next = self.next.wrapping_add(LINES * LINE);
        self.due -= (4 * LINES * LINE) as isize;
    }
}

/// Copies without a call, which would cost more than a few lines do.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`], and the CPU has `V`.
#[inline(always)]
pub unsafe fn copy<V: Vector>(dst: *mut u8, src: *const u8, bytes: usize) {
    // SAFETY: both ends hold `bytes` and are apart, no piece is longer, and the CPU has `V`.
    unsafe {
        let both_ends = |piece: usize| {
            dst.copy_from_nonoverlapping(src, piece);
            dst.add(bytes - piece).copy_from_nonoverlapping(src.add(bytes - piece), piece);
        };
        if bytes >= V::BYTES.max(32) {
            let (mut done, last) = (0, bytes - V::BYTES);
            while done < last {
                V::load(src.add(done)).store(dst.add(done));
                // The `min` keeps the compiler from turning this loop back into a call.
                done = (done + V::BYTES).min(last);
            }
            V::load(src.add(last)).store(dst.add(last));
        } else if bytes >= 32 {
            both_ends(32);
        } else if bytes >= 16 {
            both_ends(16);
        } else if bytes >= 8 {
            both_ends(8);
        } else if bytes >= 4 {
            both_ends(4);
        } else if bytes >= 2 {
            both_ends(2);
        } else if bytes == 1 {
            *dst = *src;
        }
    }
}

/// Prefetches the lines that [`stream`] will write only in part. Stores leave the core in order, so one
/// that waits for its line holds up all the others.
#[inline(always)]
pub fn prefetch_ragged_ends<V: Vector>(dst: *const u8, bytes: usize) {
    [dst, dst.wrapping_add(bytes)].into_iter().for_each(prefetch_if_ragged::<V>);
}

#[inline(always)]
pub fn prefetch_if_ragged<V: Vector>(end: *const u8) {
    if !end.addr().is_multiple_of(LINE) {
        prefetch::<V>(end);
    }
}

/// # Safety
/// As for [`stream`] with a line of bytes, and `dst` starts a line.
#[inline(always)]
pub unsafe fn stream_line<V: Vector>(dst: *mut u8, src: *const u8) {
    for part in 0..LINE / V::BYTES {
        // SAFETY: the CPU has `V`, and the part lies in the line, which aligns it in `dst`.
        unsafe { V::load(src.add(part * V::BYTES)).stream(dst.add(part * V::BYTES)) };
    }
}

/// Writes whole lines past the caches, which saves reading them first, and the ragged ends as usual.
///
/// # Safety
/// As for [`copy`], and the thread calls [`fence`](crate::streaming::fence) before anything uses the destination.
#[inline(always)]
pub unsafe fn stream<V: Vector>(dst: *mut u8, src: *const u8, bytes: usize, ahead: &mut Lookahead<'_>) {
    // SAFETY: the caller promises it all.
    unsafe {
        stream_part::<V>(
            dst,
            src,
            bytes,
            true,
            #[inline(always)]
            |lines| ahead.written::<V>(lines * LINE),
        );
    }
}

/// [`stream`] for a part of a run. Unless that `is_last`, it leaves out the bytes of a line that the next part will fill, and gives their
/// number. It tells `streaming` of each one or two lines.
///
/// # Safety
/// As for [`stream`].
#[inline(always)]
pub unsafe fn stream_part<V: Vector>(
    dst: *mut u8,
    src: *const u8,
    bytes: usize,
    is_last: bool,
    mut streaming: impl FnMut(usize),
) -> usize {
    let mut done = to_boundary(dst).min(bytes);
    // SAFETY: the CPU has `V`, both ends hold `bytes`, the pieces cover those, and the streamed ones are aligned.
    unsafe {
        if done > 0 {
            copy::<V>(dst, src, done);
        }
        while bytes - done >= 2 * LINE {
            streaming(2);
            stream_line::<V>(dst.add(done), src.add(done));
            stream_line::<V>(dst.add(done + LINE), src.add(done + LINE));
            done += 2 * LINE;
        }
        if bytes - done >= LINE {
            streaming(1);
            stream_line::<V>(dst.add(done), src.add(done));
            done += LINE;
        }
        if is_last && done < bytes {
            copy::<V>(dst.add(done), src.add(done), bytes - done);
            done = bytes;
        }
    }
    bytes - done
}

/// From this length, a run has about a page for each of its parts.
pub const LONG_RUN_BYTES: usize = PARTS << 12;
const PARTS: usize = 8;

/// [`stream`] from a source that is not cached. It prefetches the run that lies `lead` bytes further on. A long run takes
/// turns among its own parts instead, since a core fetches only so much of one stream at a time.
///
/// # Safety
/// As for [`stream`].
#[inline(always)]
pub unsafe fn stream_run<V: Vector>(dst: *mut u8, src: *const u8, bytes: usize, lead: isize) {
    const TURN: usize = 4 * LINE;
    let head = to_boundary(dst).min(bytes);
    // An odd number of turns keeps the parts in different sets of the caches. Whole pages apart, Zen 3 has a third of the speed.
    let part = if bytes >= LONG_RUN_BYTES { (((bytes - head) / (PARTS * TURN) - 1) | 1) * TURN } else { 0 };
    let (rest, tail) = (head + PARTS * part, bytes - (bytes - head) % LINE);
    // SAFETY: the CPU has `V`, both ends hold `bytes`, the pieces cover those, and the streamed ones are aligned.
    unsafe {
        [0, bytes - 1].into_iter().for_each(|end| prefetch::<V>(src.add(end).wrapping_offset(lead)));
        copy::<V>(dst, src, head);
        for turn in (head..head + part).step_by(TURN) {
            for first in (0..PARTS).map(|number| turn + number * part) {
                for at in (0..TURN / LINE).map(|line| first + line * LINE) {
                    prefetch_into::<1>(src.addr() + at + 2 * TURN);
                    stream_line::<V>(dst.add(at), src.add(at));
                }
            }
        }
        for at in (0..(tail - rest) / LINE).map(|line| rest + line * LINE) {
            prefetch::<V>(src.add(at).wrapping_offset(lead));
            stream_line::<V>(dst.add(at), src.add(at));
        }
        copy::<V>(dst.add(tail), src.add(tail), bytes - tail);
    }
}
