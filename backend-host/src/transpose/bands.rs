//! Turns a block of a long array into a buffer, for a formula whose input lies in another order.

use std::mem::MaybeUninit;

use devmath_hal::InstructionSet;

use super::lines::{LINE, Lookahead};
use super::table::Table;
use super::turn::Strip;
use crate::simd::bytes::Vector;
use crate::simd::{Simd, with_simd};

/// Columns that are contiguous in the source become those of a buffer whose rows are.
pub struct Block {
    pub src: *const u8,
    /// The bytes from one column of the source to the next.
    pub step: isize,
    pub dst: *mut u8,
    /// The bytes from one row of the buffer to the next.
    pub pitch: usize,
    /// The bytes of an element.
    pub cell: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Block {
    /// Takes a band of columns at a time, from top to bottom, so that the source is read in a few long runs.
    ///
    /// # Safety
    /// Both ends hold the block's cells and are apart, and the CPU has the instructions.
    pub unsafe fn turn(&self, instructions: InstructionSet) {
        // SAFETY: the CPU has this set and so its register, and the caller vouches for the cells.
        with_simd!(instructions, S => unsafe {
            <S as Simd>::Bytes::enabled(#[inline(always)] || self.turn_with::<<S as Simd>::Bytes>())
        })
    }

    #[inline(always)]
    unsafe fn turn_with<V: Vector>(&self) {
        let edge = LINE / self.cell;
        let band = (2 * edge).min(LINE);
        let [mut own_room, mut next_room] = [[MaybeUninit::uninit(); LINE]; 2];
        let mut row_room = [MaybeUninit::uninit(); LINE];
        for left in (0..self.columns).step_by(band) {
            let columns = self.list_columns(left, band, &mut own_room);
            let next = self.list_columns(left + band, band, &mut next_room);
            let mut ahead = Lookahead::within(next, 0..self.rows * self.cell);
            for top in (0..self.rows).step_by(edge) {
                let mut rows = Table::new(&mut row_room);
                for row in top..self.rows.min(top + edge) {
                    rows.push(self.dst.wrapping_add(row * self.pitch + left * self.cell));
                }
                let strip = Strip { columns, skipped: top * self.cell, rows: rows.finish() };
                // SAFETY: the CPU has `V`, and the strip lies in the block.
                unsafe { strip.turn::<V, false>(self.cell, &mut ahead) };
            }
        }
    }

    #[inline(always)]
    fn list_columns<'a>(
        &self,
        left: usize,
        band: usize,
        room: &'a mut [MaybeUninit<*const u8>],
    ) -> &'a [*const u8] {
        let mut columns = Table::new(room);
        for column in left..self.columns.min(left + band) {
            columns.push(self.src.wrapping_offset(column as isize * self.step));
        }
        columns.finish()
    }
}
