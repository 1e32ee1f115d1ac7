//! The ways of moving a strip's cells to its stage.

use std::marker::PhantomData;

use crate::simd::bytes::{LANE, Vector};
use crate::transpose::lines;
use crate::transpose::tiling::moved_pitch;
use crate::transpose::turn::{turn_lanes, written_out};

/// # Safety
/// Both methods need a CPU that has the mover's vector, and cells that the mover suits.
pub trait Mover {
    /// The columns that it takes at once.
    const COLUMNS: usize = 1;

    /// The most bytes that it reads or writes past a cell.
    const OVERSHOOT: usize;

    unsafe fn new(cell: usize) -> Self;

    /// Moves `ROWS` cells of each of its columns, from so far `down`, to rows that lie a [`moved_pitch`] apart. Both sides hold those, and the overshoot.
    unsafe fn copy<const ROWS: usize>(&self, dst: *mut u8, columns: &[*const u8], down: usize);
}

/// Moves a cell that is at most a vector, and what follows it.
pub struct Loosely<V> {
    cell: usize,
    vector: PhantomData<V>,
}

impl<V: Vector> Mover for Loosely<V> {
    const OVERSHOOT: usize = LANE;

    #[inline(always)]
    unsafe fn new(cell: usize) -> Self {
        debug_assert!(cell <= V::BYTES && V::BYTES <= cell + Self::OVERSHOOT);
        Self { cell, vector: PhantomData }
    }

    #[inline(always)]
    unsafe fn copy<const ROWS: usize>(&self, dst: *mut u8, columns: &[*const u8], down: usize) {
        // SAFETY: the CPU has `V`, and a vector is no longer than a cell and the overshoot.
        unsafe {
            let src = columns[0].add(down);
            written_out!(row < ROWS => V::load(src.add(row * self.cell)).store(dst.add(row * moved_pitch(ROWS))));
        }
    }
}

/// Moves any cell, and nothing else.
pub struct Exactly<V> {
    cell: usize,
    vector: PhantomData<V>,
}

impl<V: Vector> Mover for Exactly<V> {
    const OVERSHOOT: usize = 0;

    #[inline(always)]
    unsafe fn new(cell: usize) -> Self {
        Self { cell, vector: PhantomData }
    }

    #[inline(always)]
    unsafe fn copy<const ROWS: usize>(&self, dst: *mut u8, columns: &[*const u8], down: usize) {
        // SAFETY: the CPU has `V`, and both sides hold each cell.
        unsafe {
            let src = columns[0].add(down);
            written_out!(row < ROWS => lines::copy::<V>(dst.add(row * moved_pitch(ROWS)), src.add(row * self.cell), self.cell));
        }
    }
}

/// Widens cells that fill more than half of a `SLOT` to one each, turns the `N` of a lane, and packs them again.
pub struct Shuffled<V, const SLOT: usize, const N: usize> {
    cell: usize,
    widening: V,
    packing: V,
}

impl<V: Vector, const SLOT: usize, const N: usize> Mover for Shuffled<V, SLOT, N> {
    const COLUMNS: usize = N;
    const OVERSHOOT: usize = LANE / 2;

    #[inline(always)]
    unsafe fn new(cell: usize) -> Self {
        debug_assert!(cell <= SLOT && LANE <= N * cell + Self::OVERSHOOT);
        let picks = |from: usize, to: usize| -> [u8; LANE] {
            std::array::from_fn(|byte| ((byte / to * from + byte % to) % LANE) as u8)
        };
        let (widening, packing) = (picks(cell, SLOT), picks(SLOT, cell));
        // SAFETY: the CPU has `V`, and each is a lane.
        unsafe {
            Self {
                cell,
                widening: V::gather(|_| widening.as_ptr()),
                packing: V::gather(|_| packing.as_ptr()),
            }
        }
    }

    #[inline(always)]
    unsafe fn copy<const ROWS: usize>(&self, dst: *mut u8, columns: &[*const u8], down: usize) {
        // SAFETY: the CPU has `V`, and a lane is no longer than its cells and the overshoot.
        unsafe {
            written_out!(block < ROWS / (V::BYTES / SLOT) => {
                let top = |lane: usize| block * V::BYTES / SLOT + lane * N;
                let rows = turn_lanes::<V, SLOT, N, true>(
                    #[inline(always)]
                    |column| V::gather(|lane| columns[column].add(down + top(lane) * self.cell)).shuffle(self.widening),
                );
                written_out!(@ row, N, {
                    rows[row].shuffle(self.packing).scatter(|lane| dst.add((top(lane) + row) * moved_pitch(ROWS)));
                }, 0 1 2 3);
            });
        }
    }
}
