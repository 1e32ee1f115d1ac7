//! Stores whose inputs lie in memory in another order. A row of such an input touches a cache line for each element, so
//! several rows are turned at once.

use std::mem::MaybeUninit;
use std::ops::Range;

use devmath_hal::tree::CHUNK;
use devmath_hal::{Frame, InstructionSet};

use super::Sectioned;
use super::pieces::{Geometry, Mover, Pieces};
use crate::compiled::Aligned;
use crate::pieces::even;
use crate::transpose::Block;

/// The bytes that a tile takes from each line of a turned input, and the most that all its turned inputs have.
const DEPTH_BYTES: usize = 2048;
const TILE_BYTES: usize = 512 << 10;

/// A tile's rows lie apart, where the hardware does not prefetch their lines, so bypassing the cache pays for short ones too.
const SHORTEST_STREAM: usize = 128;

/// With a shorter axis, or fewer positions, the lines stay in the cache anyway.
const SHORTEST_AXIS: usize = 16;
const FEWEST_POSITIONS: usize = 4 * CHUNK;

/// A launch cut into tiles of some rows along one axis, and some of their columns.
pub struct Turning<'a> {
    work: &'a Sectioned<'a>,
    axis: usize,
    columns: usize,
    rows: usize,
}

impl<'a> Turning<'a> {
    /// `None` unless the program only stores, and has an input that is worth turning.
    pub fn new(work: &'a Sectioned<'a>) -> Option<Self> {
        let geometry @ Geometry { program, extents, movers, .. } = &work.geometry;
        if !program.reductions().is_empty()
            || extents[0] < SHORTEST_AXIS
            || extents.iter().product::<usize>() < FEWEST_POSITIONS
        {
            return None;
        }
        let turned = |axis: usize| movers.iter().filter(move |mover| is_turned(geometry, mover, axis));
        let axis = (1..extents.len())
            .find(|&axis| extents[axis] >= SHORTEST_AXIS && turned(axis).next().is_some())?;
        let rows = (DEPTH_BYTES / turned(axis).map(|mover| mover.size).max()?).min(extents[axis]);
        let most =
            (TILE_BYTES / (rows * turned(axis).map(|mover| mover.size).sum::<usize>())).clamp(64, CHUNK);
        Some(Self { work, axis, rows, columns: even(extents[0], most).next_multiple_of(16) })
    }

    pub fn count(&self) -> usize {
        self.counts().product()
    }

    /// The number of tiles along each axis.
    fn counts(&self) -> impl Iterator<Item = usize> {
        self.work
            .geometry
            .extents
            .iter()
            .enumerate()
            .map(|(axis, extent)| extent.div_ceil(self.size_along(axis)))
    }

    /// A tile's first position, and its extents.
    fn locate(&self, tile: usize) -> (usize, [usize; devmath_hal::MAX_RANK]) {
        let extents = &self.work.geometry.extents;
        let (mut rest, mut position, mut gap, mut sizes) = (tile, 0, 1, [1; _]);
        for (axis, count) in self.counts().enumerate() {
            let first = rest % count * self.size_along(axis);
            sizes[axis] = self.size_along(axis).min(extents[axis] - first);
            (rest, position, gap) = (rest / count, position + first * gap, gap * extents[axis]);
        }
        (position, sizes)
    }

    fn size_along(&self, axis: usize) -> usize {
        match axis {
            0 => self.columns,
            _ if axis == self.axis => self.rows,
            _ => 1,
        }
    }

    /// # Safety
    /// `frame` is that of the valid launch, no other thread runs these tiles, and the CPU has the instructions.
    pub unsafe fn run(&self, instructions: InstructionSet, frame: &Frame, tiles: Range<usize>) {
        let geometry @ Geometry { extents, walks, movers, .. } = &self.work.geometry;
        let turned = || movers.iter().enumerate().filter(|(_, mover)| is_turned(geometry, mover, self.axis));
        // Rows a power of two apart would share a few sets of the cache.
        let pitch = |mover: &Mover| (self.columns * mover.size).next_multiple_of(64) | 64;
        let bytes: usize = turned().map(|(_, mover)| self.rows * pitch(mover)).sum();
        let mut buffer = Vec::<MaybeUninit<Aligned<[u8; 64]>>>::with_capacity(bytes / 64);
        let (mut pieces, row_gap) =
            (Pieces::new(geometry, frame), extents[..self.axis].iter().product::<usize>());
        for tile in tiles {
            let (position, sizes) = self.locate(tile);
            pieces.seek(position);
            let mut room = buffer.as_mut_ptr().cast::<u8>();
            for (number, mover) in turned() {
                let block = Block {
                    src: pieces.address(mover),
                    step: walks[mover.walk].steps[0] * mover.size as isize,
                    dst: room,
                    pitch: pitch(mover),
                    cell: mover.size,
                    rows: sizes[self.axis],
                    columns: sizes[0],
                };
                // SAFETY: the input has the tile's elements, and the buffer has room for them.
                unsafe { block.turn(instructions) };
                pieces.supplied[number] = Some(room);
                room = room.wrapping_add(self.rows * pitch(mover));
            }
            for row in 0..sizes[self.axis] {
                pieces.seek(position + row * row_gap);
                // SAFETY: the row lies in this tile, and is at most a chunk.
                unsafe { self.work.store(instructions, &mut pieces, sizes[0], SHORTEST_STREAM) };
                for (number, mover) in turned() {
                    pieces.supplied[number] =
                        pieces.supplied[number].map(|row| row.wrapping_add(pitch(mover)));
                }
            }
        }
        self.work.fence();
    }
}

/// Whether it is an input that is contiguous along `axis`, and not along the rows.
fn is_turned(geometry: &Geometry<'_>, mover: &Mover, axis: usize) -> bool {
    let steps = &geometry.walks[mover.walk].steps;
    mover.first.is_some() && !mover.is_stored && steps[axis] == 1 && steps[0].unsigned_abs() > 1
}
