//! Reductions that give a total for each slice.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null;

use devmath_hal::tree::{CHUNK, LANES};
use devmath_hal::{Destination, Error, Frame, HostLoop, InstructionSet, Launch, Node, Result, Schedule};

use super::pieces::{Geometry, Pieces};
use crate::compiled::Aligned;
use crate::memory::pointer;
use crate::ordered::Ordered;
use crate::rows::{RowLoop, Rows};

/// The most bytes of a row of neighbouring slices' terms. Memory gives long rows faster, and their lanes still stay cached.
const ROW_BYTES: usize = 32 << 10;

/// A row is taken in pieces, so that its prefetches are spread out, and they run this far ahead.
const PIECE_BYTES: usize = 1024;
const AHEAD_BYTES: usize = 4096;

/// The fewest neighbouring slices that are kept together for the sake of a further thread.
const NARROWEST: usize = 32;

type Line = MaybeUninit<Aligned<[u8; 64]>>;

/// A launch in slices, cut into groups of them.
pub struct Along<'a> {
    /// Where slices go side by side, the axes between them come first.
    geometry: Geometry<'a>,
    /// It stores the terms.
    body: &'a dyn HostLoop,
    instructions: InstructionSet,
    combine: RowLoop,
    size: usize,
    totals: usize,
    count: usize,
    len: usize,
    /// If they go side by side: how many are neighbours, and how many of those make a group.
    widths: Option<[usize; 2]>,
}

impl<'a> Along<'a> {
    pub fn new(
        launch: &Launch<'a>,
        body: &'a dyn HostLoop,
        instructions: InstructionSet,
        threads: usize,
    ) -> Result<Self> {
        let (Schedule::Slices { axes, side_by_side }, Destination::Device(totals)) =
            (launch.program.schedule(), launch.destinations[0])
        else {
            return Err(Error::unknown_operation(launch.destinations[0]));
        };
        let (mut geometry, (op, term)) = (Geometry::new(launch), launch.program.reductions()[0]);
        let (len, dtype) = (launch.extents[..axes].iter().product::<usize>(), launch.program.dtype(term));
        let (count, size) = (launch.len / len, dtype.size());
        let widths = side_by_side.then(|| {
            geometry.extents.rotate_left(axes);
            geometry.walks.iter_mut().for_each(|walk| walk.steps[..launch.extents.len()].rotate_left(axes));
            let neighbours = if geometry.extents[0] >= NARROWEST { geometry.extents[0] } else { count };
            let widest = (count / threads).max(NARROWEST).min(ROW_BYTES / size);
            [neighbours, neighbours.div_ceil(neighbours.div_ceil(widest))]
        });
        let (combine, totals) =
            (Rows(instructions).binary(op.combiner(), dtype)?, pointer::<u8>(totals).expose_provenance());
        Ok(Self { geometry, body, instructions, combine, size, totals, count, len, widths })
    }

    pub fn groups(&self) -> usize {
        self.widths
            .map_or(self.count, |[neighbours, width]| self.count / neighbours * neighbours.div_ceil(width))
    }

    /// # Safety
    /// `frame` is that of the valid launch, no other thread runs these groups, and the CPU has the instructions.
    pub unsafe fn run(&self, frame: &Frame, groups: Range<usize>) {
        let mut terms = TermSource::new(self, frame);
        // SAFETY: the groups' slices are the launch's, and this thread's alone.
        unsafe {
            let Some([neighbours, width]) = self.widths else {
                return self.one_after_another(&mut terms, groups);
            };
            let (in_row, pitch) = (neighbours.div_ceil(width), (width * self.size).next_multiple_of(64) | 64);
            let waiting = self.len.div_ceil(CHUNK).ilog2() as usize + 1;
            let mut rows = Vec::<Line>::with_capacity((waiting + LANES.min(self.len)) * pitch / 64);
            for group in groups {
                let (row, first) = (group / in_row * neighbours, group % in_row * width);
                let slices = row + first..row + neighbours.min(first + width);
                self.side_by_side(&mut terms, slices, (rows.as_mut_ptr().cast(), pitch));
            }
        }
    }

    unsafe fn one_after_another(&self, terms: &mut TermSource<'_>, slices: Range<usize>) {
        let (op, term) = self.geometry.program.reductions()[0];
        let mut running = Ordered::new(self.instructions, op, self.geometry.program.dtype(term));
        terms.pieces.seek(slices.start * self.len);
        for slice in slices {
            for start in (0..self.len).step_by(CHUNK) {
                let chunk = start..self.len.min(start + CHUNK);
                // SAFETY: the chunk is the launch's next, and the terms have the reduction's type.
                unsafe {
                    let row = terms.next(chunk.len());
                    terms.pieces.prefetch(0..chunk.len());
                    running.add(row, chunk, self.len);
                }
            }
            // SAFETY: the destination has room for each slice's total.
            unsafe {
                self.total(slice).copy_from_nonoverlapping(running.finish().as_bytes().as_ptr(), self.size)
            };
        }
    }

    /// Follows the tree with rows in place of values. `rows` has room for the totals that wait for a partner, and the lanes.
    unsafe fn side_by_side(
        &self,
        terms: &mut TermSource<'_>,
        slices: Range<usize>,
        (rows, pitch): (*mut u8, usize),
    ) {
        let (width, row) = (slices.len(), |number: usize| rows.wrapping_add(number * pitch));
        // SAFETY: every row has a value for each slice, and the result is also the first input.
        let join =
            |left: *mut u8, right: *const u8| unsafe { (self.combine)(left, left, right, null(), width) };
        let mut waiting = 0;
        for (number, start) in (0..self.len).step_by(CHUNK).enumerate() {
            let (end, lane) = (self.len.min(start + CHUNK), |lane: usize| row(waiting + lane));
            for position in start..end {
                // SAFETY: the launch has these positions, and a lane has room for their terms.
                unsafe {
                    self.take_row(terms, position, &slices, lane(position % LANES), position - start < LANES)
                };
            }
            // A lane without a term would change no bit.
            for gap in std::iter::successors(Some(LANES / 2), |gap| (*gap > 1).then_some(gap / 2)) {
                (0..gap)
                    .filter(|low| low + gap < end - start)
                    .for_each(|low| join(lane(low), lane(low + gap)));
            }
            // A chunk completes a pair for each trailing one of its number, and the last chunk all that are left.
            let pairs = if end == self.len { waiting } else { number.trailing_ones() as usize };
            (waiting - pairs..waiting).rev().for_each(|left| join(row(left), row(left + 1)));
            waiting = waiting - pairs + 1;
        }
        // SAFETY: the destination has room for each slice's total.
        unsafe { self.total(slices.start).copy_from_nonoverlapping(rows, width * self.size) };
    }

    /// Takes the slices' terms at one position into a lane.
    unsafe fn take_row(
        &self,
        terms: &mut TermSource<'_>,
        position: usize,
        slices: &Range<usize>,
        lane: *mut u8,
        is_empty: bool,
    ) {
        let (width, ahead) = (slices.len(), slices.len().min(AHEAD_BYTES / self.size));
        terms.pieces.seek(position * self.count + slices.start);
        terms.next_row.seek((position + 1).min(self.len - 1) * self.count + slices.start);
        for first in (0..width).step_by(PIECE_BYTES / self.size) {
            let len = (width - first).min(PIECE_BYTES / self.size);
            match (first + ahead).checked_sub(width) {
                Some(beyond) => terms.next_row.prefetch(beyond..beyond + len),
                None => terms.pieces.prefetch(ahead..ahead + len),
            }
            // SAFETY: the launch has these positions, and the lane has room for their terms.
            unsafe {
                let (own, piece) = (lane.add(first * self.size), terms.next(len));
                if is_empty {
                    own.copy_from_nonoverlapping(piece, len * self.size)
                } else {
                    (self.combine)(own, own, piece, null(), len)
                }
            }
        }
    }

    fn total(&self, slice: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.totals + slice * self.size)
    }
}

/// Gives a launch's terms, a piece at a time.
struct TermSource<'a> {
    along: &'a Along<'a>,
    pieces: Pieces<'a>,
    /// It only prefetches.
    next_row: Pieces<'a>,
    /// The operand that is the term itself, if one is.
    plain: Option<usize>,
    computed: Vec<Line>,
}

impl<'a> TermSource<'a> {
    fn new(along: &'a Along<'a>, frame: &Frame) -> Self {
        let program = along.geometry.program;
        let plain = match program.nodes()[program.reductions()[0].1.index()].0 {
            Node::Load(operand) => {
                along.geometry.movers.iter().map(|mover| mover.operand).find(|&own| own == operand)
            }
            _ => None,
        };
        let computed = Vec::with_capacity(if plain.is_some() { 0 } else { CHUNK * along.size / 64 });
        let [pieces, next_row] = [(); 2].map(|()| Pieces::new(&along.geometry, frame));
        Self { along, pieces, next_row, plain, computed }
    }

    /// The terms of the next positions, which last until the next call.
    ///
    /// # Safety
    /// As for [`Pieces::next`], with at most a chunk.
    #[inline(always)]
    unsafe fn next(&mut self, len: usize) -> *const u8 {
        let Along { geometry, body, instructions, size, .. } = self.along;
        let mut terms = self.computed.as_mut_ptr().cast::<u8>();
        let output = geometry.program.flat().operands().len() - 1;
        self.pieces.frame.set_operand(output, terms.wrapping_sub(self.pieces.position().wrapping_mul(*size)));
        // SAFETY: the frame has the flat program's operands at these positions, and room for what it stores.
        unsafe {
            self.pieces.next(len, |frame, positions| match self.plain {
                Some(operand) => {
                    terms = frame.operand::<u8>(operand).wrapping_add(positions.start.wrapping_mul(*size))
                }
                None => body.run(*instructions, frame, positions, &mut []),
            });
        }
        terms
    }
}
