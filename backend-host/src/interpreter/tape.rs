//! A program as a list of loops over rows, and the places that they read and write.

use devmath_hal::{MAX_MASKS, MAX_OPERANDS, Terms};

use super::update::Update;
use crate::rows::RowLoop;

/// The positions that one pass over a tape takes: enough to spread the cost of starting each loop, and few enough
/// that the rows stay in the first cache.
pub const BATCH: usize = Terms::CAPACITY;

/// What an address is counted from. Operands have their own numbers, and masks follow them.
pub mod base {
    use super::{MAX_MASKS, MAX_OPERANDS};

    pub const MASKS: usize = MAX_OPERANDS;
    /// The positions of a scatter, in the order of their groups.
    pub const ORDER: usize = MASKS + MAX_MASKS;
    pub const SCALARS: usize = ORDER + 1;
    pub const NULL: usize = SCALARS + 1;
    /// From here on they hold one batch, and so do not move with its first position.
    pub const SCRATCH: usize = NULL + 1;
    pub const TERMS: usize = SCRATCH + 1;
    pub const COUNT: usize = TERMS + 1;
}

/// Where a row lies for any batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    base: u8,
    /// The bytes that it moves by for each position before the batch, and for each within it.
    per_position: u8,
    per_lane: u8,
    offset: u32,
}

impl Place {
    pub const UNUSED: Self = Self::new(base::NULL, 0, 0);

    /// Elements of this size. With the size 0, the address is always the same.
    pub const fn new(base: usize, offset: usize, size: usize) -> Self {
        let per_position = if base < base::SCRATCH { size as u8 } else { 0 };
        Self { base: base as u8, per_position, per_lane: size as u8, offset: offset as u32 }
    }

    /// Its offset, if it lies in the scratch memory.
    pub fn in_scratch(self) -> Option<usize> {
        (usize::from(self.base) == base::SCRATCH).then_some(self.offset as usize)
    }

    #[inline(always)]
    pub fn address(self, bases: &[*mut u8; base::COUNT], first: usize, lane: usize) -> *mut u8 {
        let moved = first * usize::from(self.per_position) + lane * usize::from(self.per_lane);
        bases[usize::from(self.base)].wrapping_add(self.offset as usize + moved)
    }
}

pub struct Instruction {
    pub run: RowLoop,
    pub out: Place,
    pub inputs: [Place; 3],
}

/// An [`Update`] with its array, its terms and its indices.
pub struct Scatter {
    pub update: Update,
    pub array: Place,
    pub terms: Place,
    pub indices: Place,
}

#[derive(Default)]
pub struct Tape {
    /// Fills the rows that are the same in every batch: scalars, and what is computed from them alone.
    pub once: Vec<Instruction>,
    pub each_batch: Vec<Instruction>,
    /// The rest of a scatter with duplicates, if it has the usual form.
    pub scatter: Option<Scatter>,
    /// The rest of any other, which depends on what the entries before have stored.
    pub each_entry: Vec<Instruction>,
    /// Each reduction's terms. A program with an exact sum copies them to [`base::TERMS`] instead.
    pub terms: Vec<Place>,
    pub scratch_bytes: usize,
}

impl Tape {
    /// Whether nothing reads its rows after a batch, and it has so few loops that it waits for memory. A longer
    /// tape loses more by starting each loop for every strip than it gains.
    pub fn suits_strips(&self) -> bool {
        self.each_batch.len() <= 3
            && self.terms.is_empty()
            && self.scatter.is_none()
            && self.each_entry.is_empty()
    }
}
