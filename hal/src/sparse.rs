//! How a sparse matrix lies on a device. It is hidden, since measuring it on GPUs may change it.
//!
//! Its rows are cut into slices of [`SLICE_ROWS`]. A slice begins with some *steps*, each of which has one entry of every
//! row, side by side. Neighbouring threads of a GPU then read neighbouring entries, and so do the lanes of a CPU's vector.
//! A row that has run out of entries is padded, and one that has more than there are steps keeps the rest as a *tail*.
//!
//! A row's product starts at +0. It adds `value * x[column]` for its entry in each step, and then for each of its tail.

use bytemuck::{Pod, Zeroable};

use crate::Memory;

/// The rows of a slice. The last slice is padded to as many.
pub const SLICE_ROWS: usize = 32;

/// The column of padding, whose value is +0. Every other column is less. Padding adds nothing, whatever the vector holds.
pub const NO_COLUMN: u32 = 1 << 31;

/// What a matrix has beside its entries' columns, which are the [`indices`](crate::MaskTable::indices) of its mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Matrix {
    /// A [`Slice`] for each, followed by their lists of tails.
    pub slices: Memory,
    /// Each entry's value, in the type of the vector.
    pub values: Memory,
    /// The number of entries, with padding.
    pub stored: usize,
}

impl Matrix {
    /// A matrix from its tables.
    pub const fn new(slices: Memory, values: Memory, stored: usize) -> Self {
        Self { slices, values, stored }
    }
}

/// Where the entries of a slice lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Slice {
    /// Row `r` has its entry of step `s` at `start + s * SLICE_ROWS + r`.
    pub start: u32,
    /// The number of steps.
    pub steps: u32,
    /// 0 if no row has a tail. Otherwise the table of slices, seen as `u32` values, has [`SLICE_ROWS`] + 1 of them here,
    /// and row `r` has the entries from its own value up to the next.
    pub tails: u32,
}

// SAFETY: it is three integers with no padding between them, and so may hold any bits.
unsafe impl Zeroable for Slice {}
// SAFETY: as above.
unsafe impl Pod for Slice {}
