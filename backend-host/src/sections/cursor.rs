//! A position of a launch, with its indices and where each walk is there.

use devmath_hal::MAX_RANK;
use smallvec::SmallVec;

use super::pieces::{Geometry, Mover};
use crate::transpose::TILE_RANK;

#[derive(Clone)]
pub struct Cursor {
    pub position: usize,
    pub indices: [usize; MAX_RANK],
    pub places: SmallVec<[isize; 4]>,
}

impl Cursor {
    pub fn new(geometry: &Geometry<'_>) -> Self {
        Self { position: 0, indices: [0; _], places: geometry.walks.iter().map(|walk| walk.start).collect() }
    }

    #[inline]
    pub fn seek(&mut self, Geometry { extents, walks, .. }: &Geometry<'_>, position: usize) {
        self.position = position;
        let (Self { indices, places, .. }, mut rest) = (self, position);
        for (index, &extent) in indices.iter_mut().zip(extents) {
            (*index, rest) = if rest < extent { (rest, 0) } else { (rest % extent, rest / extent) };
        }
        for (place, walk) in places.iter_mut().zip(walks) {
            *place = walk.start
                + indices.iter().zip(walk.steps).map(|(&index, step)| index as isize * step).sum::<isize>();
        }
    }

    /// Takes some `steps` along an axis, which are so many `positions`. They go no further than to its end, which is the start of
    /// its next turn.
    #[inline(always)]
    pub fn advance(
        &mut self,
        Geometry { extents, walks, .. }: &Geometry<'_>,
        along: usize,
        mut steps: usize,
        positions: usize,
    ) {
        self.position += positions;
        let places = &mut self.places[..];
        for (axis, (index, &extent)) in self.indices.iter_mut().zip(extents).enumerate().skip(along) {
            let carries = *index + steps == extent;
            let moved = if carries { -(*index as isize) } else { steps as isize };
            *index = index.wrapping_add_signed(moved);
            places.iter_mut().zip(walks).for_each(|(place, walk)| *place += moved * walk.steps[axis]);
            if !carries {
                break;
            }
            steps = 1;
        }
    }

    /// The extents of the largest box that starts here, has the next positions, and has no more than `most`. All are whole before
    /// the axis that it gives with them.
    #[inline(always)]
    pub fn next_box(&self, geometry: &Geometry<'_>, most: usize) -> ([usize; TILE_RANK], usize) {
        let (mut lengths, mut volume, mut last) = ([1; TILE_RANK], 1, 0);
        for (axis, &extent) in geometry.extents.iter().enumerate().take(TILE_RANK) {
            let left = extent - self.indices[axis];
            (lengths[axis], last) = (if left * volume <= most { left } else { most / volume }, axis);
            volume *= lengths[axis];
            if lengths[axis] < extent {
                break;
            }
        }
        (lengths, last)
    }

    /// That of a mover's element here.
    #[inline(always)]
    pub fn address(&self, mover: &Mover) -> *mut u8 {
        let offset = self.places[mover.walk] * mover.size as isize;
        std::ptr::with_exposed_provenance_mut(mover.first.unwrap_or(0).wrapping_add_signed(offset))
    }
}
