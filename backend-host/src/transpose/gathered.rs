//! Turns a box straight from the source's runs into the destination's order, where the destination's fastest axes lie across those runs.

use std::mem::MaybeUninit;

use super::boxes::{BoxStrips, MAX_RUNS};
use super::lines::Lookahead;
use super::table::Table;
use super::turn::Strip;
use crate::simd::bytes::{LANE, Vector};

/// The most cells of a run.
const MAX_ROWS: usize = 1024;

/// Whether vectors turn the cells, and a whole box's strips have enough columns for a lane.
pub fn suits(BoxStrips { rows, columns, .. }: &BoxStrips, cell: usize) -> bool {
    matches!(cell, 1 | 2 | 4 | 8) && columns.len() * cell >= LANE && rows.len() <= MAX_ROWS
}

/// # Safety
/// The CPU has `V`, the strips are those of a valid box that starts at `src`, a whole one's are what it [`suits`], and `buffer` has room for a whole box.
#[inline(always)]
pub unsafe fn turn<V: Vector>(
    strips: &BoxStrips,
    cell: usize,
    buffer: *mut u8,
    src: *const u8,
    ahead: &mut Lookahead<'_>,
) {
    let (mut row_room, mut column_room) =
        ([MaybeUninit::uninit(); MAX_ROWS], [MaybeUninit::uninit(); MAX_RUNS]);
    let (mut rows, mut columns) = (Table::new(&mut row_room), Table::new(&mut column_room));
    strips.rows.for_each(0, strips.rows.len(), |at, _| rows.push(buffer.wrapping_offset(at)));
    strips.columns.for_each(0, strips.columns.len(), |_, at| columns.push(src.wrapping_offset(at)));
    let (rows, columns, mut last) = (rows.finish(), columns.finish(), (0, 0));
    strips.starts.for_each(
        0,
        strips.starts.len(),
        #[inline(always)]
        |to, from| {
            rows.iter_mut().for_each(|row| *row = row.wrapping_offset(to - last.0));
            columns.iter_mut().for_each(|column| *column = column.wrapping_offset(from - last.1));
            last = (to, from);
            // SAFETY: the CPU has `V`, each column is a run of the box, and each row lies in the buffer.
            unsafe { Strip { columns, skipped: 0, rows }.turn::<V, false>(cell, ahead) };
        },
    );
}
