//! The few vector operations that a transposed copy needs, for each instruction set.

#[cfg(target_arch = "aarch64")]
mod arm;
#[cfg(target_arch = "x86_64")]
mod x86;
#[cfg(target_arch = "x86_64")]
mod zen5;

use std::ops::Range;

#[cfg(target_arch = "x86_64")]
pub use self::zen5::Zen5;

/// The bytes of a lane. Cells are interleaved only within one.
pub const LANE: usize = 16;

/// The lanes of a cache line.
pub const LINE_LANES: usize = 4;

/// A pick that gives zero in a [shuffle](Vector::shuffle).
pub const NO_BYTE: u8 = 0x80;

/// The vector that the compilation target always has.
#[cfg(target_arch = "x86_64")]
pub type Baseline = std::arch::x86_64::__m128i;
#[cfg(target_arch = "aarch64")]
pub type Baseline = std::arch::aarch64::uint8x16_t;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
pub type Baseline = Portable;

/// The core whose routes and prefetches a vector takes. Vectors that make up no line take the Xeon's prefetches.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Core {
    Xeon,
    /// A line takes two of its registers.
    Zen3,
    /// Its first cache can wait for a hundred lines at once.
    #[cfg_attr(not(any(test, target_arch = "x86_64")), expect(dead_code, reason = "no vector is for it"))]
    Zen5,
}

impl Core {
    /// Those want a few long runs to read, and their caches' banks and sets spared.
    pub const fn is_zen(self) -> bool {
        matches!(self, Self::Zen3 | Self::Zen5)
    }

    pub const fn is_zen_5(self) -> bool {
        matches!(self, Self::Zen5)
    }
}

/// A register of one or more lanes. The defaults suit one lane that the compilation target always has.
///
/// # Safety
/// Every method needs a CPU that has the type, and the bytes that it reads or writes to be valid.
/// Only `stream` needs them aligned.
pub trait Vector: Copy {
    const BYTES: usize = size_of::<Self>();

    /// The vector of one lane, for rows too short for this one.
    type Narrow: Vector;

    /// The vector of [`LINE_LANES`] that is made of this one, or else this one.
    type Line: Vector;

    /// The vector that turns the blocks of flows.
    type ForBlocks: Vector;

    const CORE: Core = Core::Xeon;

    /// Whether [`shuffle`](Self::shuffle) and [`or`](Self::or) are one instruction each.
    const SHUFFLES: bool = false;

    /// Calls `work` from a function that is compiled for this vector's instructions.
    unsafe fn enabled(work: impl FnOnce()) {
        work();
    }

    /// Loads each lane from the address that `lane` gives for its number.
    #[inline(always)]
    unsafe fn gather(lane: impl Fn(usize) -> *const u8) -> Self {
        const { assert!(Self::BYTES == LANE) };
        // SAFETY: the one lane's bytes can be read.
        unsafe { Self::load(lane(0)) }
    }

    /// Stores each lane at the address that `lane` gives for its number.
    #[inline(always)]
    unsafe fn scatter(self, lane: impl Fn(usize) -> *mut u8) {
        const { assert!(Self::BYTES == LANE) };
        // SAFETY: the one lane's bytes can be written.
        unsafe { self.store(lane(0)) }
    }

    /// Alternates the cells of the two vectors' low half lanes, and likewise those of the high ones.
    unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2];

    /// Stores past the caches, where the CPU can. Arm's cores notice whole lines being written, and then do not read them.
    #[inline(always)]
    unsafe fn stream(self, dst: *mut u8) {
        // SAFETY: a vector's bytes can be written at `dst`.
        unsafe { self.store(dst) }
    }

    #[inline(always)]
    unsafe fn load(src: *const u8) -> Self {
        // SAFETY: a vector's bytes can be read at `src`.
        unsafe { src.cast::<Self>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store(self, dst: *mut u8) {
        // SAFETY: a vector's bytes can be written at `dst`.
        unsafe { dst.cast::<Self>().write_unaligned(self) }
    }

    // The defaults of the rest say what they do, and go through memory.

    /// Gives for each of the picks the byte that it numbers in the same lane, or zero for [`NO_BYTE`].
    unsafe fn shuffle(self, mut picks: Self) -> Self {
        let (own, each) = ((&raw const self).cast::<u8>(), (&raw mut picks).cast::<u8>());
        for byte in 0..Self::BYTES {
            // SAFETY: both vectors have the byte and all of its lane.
            unsafe {
                let pick = each.add(byte);
                *pick = if *pick == NO_BYTE { 0 } else { *own.add(byte / LANE * LANE + usize::from(*pick)) };
            }
        }
        picks
    }

    unsafe fn or(mut self, other: Self) -> Self {
        let (own, other) = ((&raw mut self).cast::<u8>(), (&raw const other).cast::<u8>());
        // SAFETY: both vectors have the byte.
        (0..Self::BYTES).for_each(|byte| unsafe { *own.add(byte) |= *other.add(byte) });
        self
    }

    // These are only for a vector of `LINE_LANES`.

    /// Writes only these bytes from `dst`, of which there is at least one.
    unsafe fn store_part(self, dst: *mut u8, bytes: Range<usize>) {
        let own = (&raw const self).cast::<u8>();
        // SAFETY: the vector has these bytes, and they can be written.
        unsafe { dst.wrapping_add(bytes.start).copy_from(own.add(bytes.start), bytes.len()) }
    }

    /// So many of its first bytes, which are a vector at most, and the rest of the other.
    unsafe fn splice(self, mut other: Self, bytes: usize) -> Self {
        // SAFETY: both vectors have these bytes.
        unsafe { (&raw mut other).cast::<u8>().copy_from((&raw const self).cast(), bytes) };
        other
    }

    /// Lane `l` of result `k` is lane `k` of vector `l`.
    unsafe fn transpose_lanes(vectors: [Self; LINE_LANES]) -> [Self; LINE_LANES] {
        let lane =
            |vector: usize, lane: usize| (&raw const vectors[vector]).cast::<u8>().wrapping_add(lane * LANE);
        // SAFETY: each is a lane of one of the vectors.
        std::array::from_fn(|k| unsafe { Self::gather(|l| lane(l, k)) })
    }

    /// Gives what puts the last `bytes` of one vector before the start of another. They are less than a vector, and a multiple
    /// of 4 if `CELL` is.
    unsafe fn shift<const CELL: usize>(bytes: usize) -> impl Fn(Self, Self) -> Self {
        debug_assert!(!CELL.is_multiple_of(4) || bytes.is_multiple_of(4));
        // SAFETY: the bytes lie in the pair.
        move |before, own| unsafe { Self::load([before, own].as_ptr().cast::<u8>().add(Self::BYTES - bytes)) }
    }
}

/// A lane as plain bytes, which the compiler maps to the target's vectors as well as it can.
#[cfg(any(test, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[derive(Clone, Copy)]
pub struct Portable([u8; LANE]);

#[cfg(any(test, not(any(target_arch = "x86_64", target_arch = "aarch64"))))]
impl Vector for Portable {
    type Narrow = Self;
    type ForBlocks = Self;
    type Line = Self;

    #[inline(always)]
    unsafe fn interleave<const CELL: usize>(self, other: Self) -> [Self; 2] {
        let mut both = [[0; LANE]; 2];
        for (index, pair) in both.as_flattened_mut().chunks_exact_mut(2 * CELL).enumerate() {
            pair[..CELL].copy_from_slice(&self.0[index * CELL..][..CELL]);
            pair[CELL..].copy_from_slice(&other.0[index * CELL..][..CELL]);
        }
        [Self(both[0]), Self(both[1])]
    }
}
