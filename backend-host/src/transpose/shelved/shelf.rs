//! Where a shelf keeps the pieces of a tile, and how a strip is turned into them.

use crate::simd::bytes::{LANE, LINE_LANES, Vector};
use crate::transpose::lines::LINE;
use crate::transpose::tiling::{shelved_band, shelved_rows};
use crate::transpose::turn::{load_turned, turn_lanes, written_out};

/// The sizes that follow from a cell's bytes and a tile's lines.
pub struct Sizes<const CELL: usize, const LINES: usize>;

impl<const CELL: usize, const LINES: usize> Sizes<CELL, LINES> {
    pub const BAND: usize = shelved_band(CELL);
    pub const PASSES: usize = LINES * LINE / Self::PIECE;
    /// The bytes that a band has of a row.
    const PIECE: usize = Self::BAND * CELL;
    pub const STRIP_ROWS: usize = LINE / CELL;
    pub const SLOT_ROWS: usize = Self::STRIP_ROWS / Self::PASSES;
    /// The parts of a step. Each prefetches four lines, and with AVX2 turns as many.
    pub const PARTS: usize = Self::BAND / 4;
    const BLOCK: usize = Self::BAND * LINE;
    const SLOT: usize = Self::BLOCK / Self::PASSES;
    /// The room for the blocks of a pass. What is spare spreads the slots of a step over the first cache's sets.
    const PITCH: usize =
        shelved_rows(LINES * LINE) * Self::PIECE + Self::BLOCK + Self::SLOT.next_multiple_of(LINE);
    pub const SHELF_LINES: usize = Self::PASSES * Self::PITCH / LINE;

    /// The row of a strip that has this place in its block. Where a piece is a lane, the two rows of a vector stay together.
    #[inline(always)]
    pub fn row(place: usize) -> usize {
        let n = LANE / CELL;
        if Self::PIECE > LANE { place } else { place - place % (2 * n) + place / 2 % n + place % 2 * n }
    }

    /// The inverse.
    #[inline(always)]
    pub fn place(row: usize) -> usize {
        let n = LANE / CELL;
        if Self::PIECE > LANE { row } else { row - row % (2 * n) + row % n * 2 + row / n % 2 }
    }
}

/// The slots of one step. It finds a band's piece of its own rows in each, and leaves its own band's piece of a pass's rows there.
///
/// They lie in one block, or if the shelf is `FLIPPED` in one block of each pass. As constants, their distances take no registers.
#[derive(Clone, Copy)]
pub struct Slots<const CELL: usize, const LINES: usize, const FLIPPED: bool>(*mut u8);

impl<const CELL: usize, const LINES: usize, const FLIPPED: bool> Slots<CELL, LINES, FLIPPED> {
    const TO_PASS: usize = if FLIPPED { Sizes::<CELL, LINES>::SLOT } else { Sizes::<CELL, LINES>::PITCH };
    const TO_SLOT: usize = if FLIPPED { Sizes::<CELL, LINES>::PITCH } else { Sizes::<CELL, LINES>::SLOT };

    /// Those of a pass's first step.
    #[inline(always)]
    pub fn of(shelf: *mut u8, pass: usize) -> Self {
        Self(shelf.wrapping_add(pass * Self::TO_PASS))
    }

    /// Those of the next strip.
    #[inline(always)]
    pub fn below(self) -> Self {
        Self(self.0.wrapping_add(Sizes::<CELL, LINES>::BLOCK))
    }

    /// Where a slot has one of its pieces.
    #[inline(always)]
    fn piece(self, slot: usize, number: usize) -> *mut u8 {
        self.0.wrapping_add(slot * Self::TO_SLOT + number * Sizes::<CELL, LINES>::PIECE)
    }

    /// Turns one part of a strip into the slots.
    ///
    /// # Safety
    /// The CPU has `V`, which is two lanes or a line, and `N` cells fill a lane. Each of a band's columns has a line so far `down`, and the slots
    /// can be written. The parts come in order.
    #[inline(always)]
    pub unsafe fn fill<V: Vector, const N: usize>(self, columns: &[*const u8], down: isize, part: usize) {
        let rows = Sizes::<CELL, LINES>::SLOT_ROWS;
        let piece = |place: usize| self.piece(place / rows, place % rows);
        // SAFETY: the loads lie in those lines, and the stores in the block's pieces.
        unsafe {
            let column = |column: usize, at: usize| columns.get_unchecked(column).offset(down).add(at);
            if const { V::BYTES == LINE && CELL <= 4 } {
                // One part turns as many columns as fill a lane.
                if part * N < Sizes::<CELL, LINES>::BAND {
                    let turned = turn_lanes::<V, CELL, N, true>(
                        #[inline(always)]
                        |number| V::load(column(part * N + number, 0)),
                    );
                    let place = |row: usize| piece(Sizes::<CELL, LINES>::place(row)).add(part * LANE);
                    written_out!(row < N => turned[row].scatter(#[inline(always)] |lane| place(lane * N + row)));
                }
            } else if const { CELL <= 2 } {
                // Sixteen columns of bytes would not fit the registers, so the first eight wait in the slots for the others.
                let (group, half) = (part / 2, part % 2);
                let turned = turn_lanes::<V, CELL, 8, true>(
                    #[inline(always)]
                    |number| V::load(column(8 * group + number, half * V::BYTES)),
                );
                written_out!(@ number, 8, {
                    let row = half * N + number * N / 8;
                    if group == 0 {
                        turned[number].store(piece(2 * row));
                    } else {
                        let [even, odd] = V::load(piece(2 * row)).interleave::<8>(turned[number]);
                        even.store(piece(2 * row));
                        odd.store(piece(2 * row + 2));
                    }
                }, 0 1 2 3 4 5 6 7);
            } else {
                // A part has as many vectors of each lane's rows, and those of a piece have the same columns.
                written_out!(@ number, CELL * LANE / V::BYTES, {
                    let block = part * CELL * LANE / V::BYTES + number;
                    let (vector, lane) = (block / LINE_LANES, block % LINE_LANES);
                    let turned = load_turned::<V, CELL, N, true>(
                        #[inline(always)]
                        |number| column(vector * V::BYTES / CELL + number, lane * LANE),
                    );
                    written_out!(@ row, N, turned[row].store(piece(lane * N + row).add(vector * V::BYTES)), 0 1 2 3);
                }, 0 1 2 3 4 5 6 7);
            }
        }
    }

    /// A line of one of the step's rows.
    ///
    /// # Safety
    /// The CPU has `L`, which is a line, and the bands of that line have been turned.
    #[inline(always)]
    pub unsafe fn line<L: Vector>(self, number: usize, line: usize) -> L {
        let piece = Sizes::<CELL, LINES>::PIECE;
        // SAFETY: each lane lies in a piece of the row.
        unsafe {
            L::gather(
                #[inline(always)]
                |lane| {
                    let at = line * LINE + lane * LANE;
                    self.piece(at / piece, number).add(at % piece)
                },
            )
        }
    }
}
