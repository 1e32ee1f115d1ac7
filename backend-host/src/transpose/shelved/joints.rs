//! Finds the lines in which one row of a band of tiles ends and another begins.
//!
//! Stores to a part of a line have to read it first, which costs as much as streaming two or three. So a row's first bytes wait
//! until the last tile gives the rest of their line.

use crate::transpose::matrix::Matrix;
use crate::transpose::tiling::Chains;

/// At least so many rows of a chain lie in a tile, or the ends that remain would be worth prefetching.
const LEAST_LINKS: usize = 4;

#[derive(Clone, Copy)]
pub struct Joints {
    /// Row `r + apart` may follow row `r`.
    apart: usize,
    row_bytes: usize,
}

impl Joints {
    /// Gives `None` if few rows follow each other, or one tile has both of their ends.
    pub fn of(matrix: &Matrix) -> Option<Self> {
        let row_bytes = matrix.columns.len() * matrix.cell;
        let Chains { count, links } = Chains::of(&matrix.rows, row_bytes);
        let suits = links.min(matrix.tiling.rows / count) >= LEAST_LINKS;
        (suits && matrix.columns.len() > matrix.tiling.columns).then_some(Self { apart: count, row_bytes })
    }

    /// The one of these rows that starts where `row` ends.
    #[inline(always)]
    pub fn after(self, rows: &[*mut u8], row: usize) -> Option<usize> {
        let next = row + self.apart;
        (*rows.get(next)? == rows.get(row)?.wrapping_add(self.row_bytes)).then_some(next)
    }

    /// Whether one of them ends where `row` starts.
    #[inline(always)]
    pub fn has_one_before(self, rows: &[*mut u8], row: usize) -> bool {
        row.checked_sub(self.apart).is_some_and(|before| self.after(rows, before).is_some())
    }
}
