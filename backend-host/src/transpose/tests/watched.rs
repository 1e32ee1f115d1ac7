//! Vectors for any CPU, which check what they load and stream.

use std::cell::RefCell;

use crate::simd::bytes::{Core, LANE, LINE_LANES, Portable, Vector};

thread_local! {
    /// The address of the source's bytes, and which of them belong to its elements.
    pub static READABLE: RefCell<(usize, Vec<bool>)> = RefCell::default();
}

/// So many portable lanes, which refuse to load from the source's gaps and guards, or to stream unaligned.
#[derive(Clone, Copy)]
pub struct Watched<const COUNT: usize, const CORE: usize>([Portable; COUNT]);

/// A constant parameter cannot be a [`Core`], so it is a place in this list.
const CORES: [Core; 3] = [Core::Xeon, Core::Zen3, Core::Zen5];

/// With these, any CPU runs the routes of each core.
pub type WatchedLane = Watched<1, 0>;
pub type WatchedXeon = Watched<LINE_LANES, 0>;
pub type WatchedZen3 = Watched<2, 1>;
pub type WatchedZen5 = Watched<LINE_LANES, 2>;

fn check_readable(src: *const u8, bytes: usize) {
    READABLE.with_borrow(|(start, readable)| {
        let allowed = |byte: usize| readable.get((src.addr() + byte).wrapping_sub(*start)) != Some(&false);
        assert!((0..bytes).all(allowed), "a load went outside the source's elements");
    });
}

impl<const COUNT: usize, const CORE: usize> Vector for Watched<COUNT, CORE> {
    type Narrow = Watched<1, CORE>;
    type ForBlocks = Watched<2, CORE>;
    type Line = Watched<LINE_LANES, CORE>;
    const CORE: Core = CORES[CORE];
    const SHUFFLES: bool = true;

    unsafe fn load(src: *const u8) -> Self {
        // SAFETY: each lane can be read.
        unsafe { Self::gather(|lane| src.add(lane * LANE)) }
    }

    unsafe fn gather(lane: impl Fn(usize) -> *const u8) -> Self {
        (0..COUNT).for_each(|number| check_readable(lane(number), LANE));
        // SAFETY: each lane can be read, and `Portable` needs no special instructions.
        Self(std::array::from_fn(|number| unsafe { Portable::load(lane(number)) }))
    }

    unsafe fn scatter(self, lane: impl Fn(usize) -> *mut u8) {
        // SAFETY: each lane can be written.
        (0..COUNT).for_each(|number| unsafe { self.0[number].store(lane(number)) });
    }

    unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2] {
        // SAFETY: `Portable` needs no special instructions.
        let pairs: [_; COUNT] =
            std::array::from_fn(|lane| unsafe { self.0[lane].interleave::<CELL>(other.0[lane]) });
        [0, 1].map(|half| Self(pairs.map(|pair| pair[half])))
    }

    unsafe fn stream(self, dst: *mut u8) {
        assert!(dst.addr().is_multiple_of(Self::BYTES));
        // SAFETY: a vector can be written at `dst`.
        unsafe { self.store(dst) }
    }
}
