//! Addresses for memory that has none.
//!
//! They lie where no mapping can, so they fault when touched and do not count towards `ulimit -v`.

use std::collections::BTreeMap;
use std::ops::Range;

use devmath_hal::fork::Lock;

use crate::{Error, ErrorKind, Result};

/// Bit 60 makes an address invalid on x86-64. AArch64 ignores the top byte, and there bit 55 makes it the kernel's.
const FIRST: usize = 1 << 60 | 1 << 55;
const PAGE: usize = 4096;

static SPACE: Lock<Space> = Lock::new(Space::new(FIRST..FIRST + (1 << 54)));

/// A range of addresses that nothing else in the process has, and that faults when it is touched.
pub struct Reservation {
    pub address: usize,
}

impl Reservation {
    pub fn new(bytes: usize) -> Result<Self> {
        let refusal = || Error::new(ErrorKind::OutOfMemory, format_args!("cannot reserve {bytes} addresses"));
        SPACE.lock().take(bytes).map(|address| Self { address }).ok_or_else(refusal)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        SPACE.lock().taken.remove(&self.address);
    }
}

struct Space {
    all: Range<usize>,
    /// The end of each range, by its start.
    taken: BTreeMap<usize, usize>,
    /// The search goes on from here, so that a stale address stays unknown for as long as it can.
    next: usize,
}

impl Space {
    const fn new(all: Range<usize>) -> Self {
        Self { next: all.start, all, taken: BTreeMap::new() }
    }

    fn take(&mut self, bytes: usize) -> Option<usize> {
        // The spare byte keeps an address just past the end from being another allocation's first.
        let len = bytes.checked_add(1)?.checked_next_multiple_of(PAGE)?;
        let start = self.gap(self.next, len).or_else(|| self.gap(self.all.start, len))?;
        self.next = start + len;
        self.taken.insert(start, self.next);
        Some(start)
    }

    /// The first `len` free addresses from `start` on, which is inside no range.
    fn gap(&self, mut start: usize, len: usize) -> Option<usize> {
        for (&first, &end) in self.taken.range(start..) {
            if first - start >= len {
                break;
            }
            start = end;
        }
        (self.all.end - start >= len).then_some(start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_used_again_only_after_all_others_and_around_those_still_taken() {
        let mut space = Space::new(0..6 * PAGE);
        assert_eq!([1, PAGE, 1].map(|bytes| space.take(bytes)), [0, PAGE, 3 * PAGE].map(Some));
        space.taken.remove(&PAGE);
        assert_eq!([1, PAGE, PAGE].map(|bytes| space.take(bytes)), [Some(4 * PAGE), Some(PAGE), None]);
        assert_eq!([1, 1, usize::MAX].map(|bytes| space.take(bytes)), [Some(5 * PAGE), None, None]);
    }
}
