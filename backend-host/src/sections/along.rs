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
use crate::pieces::even;
use crate::rows::{ROWS_AT_ONCE, RowLoop, Rows};

/// The most bytes of a row of neighbouring slices' terms. Memory gives long rows faster, and their lanes still stay cached.
const ROW_BYTES: usize = 32 << 10;

/// Rows whose terms are computed or gathered are taken in pieces that stay in the first cache.
const PIECE_BYTES: usize = 4096;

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
    /// The loops of [`Rows::reduce_along`].
    total_of: RowLoop,
    with_rows: RowLoop,
    /// A piece of the value that changes no total.
    identities: Vec<Aligned<[u8; 64]>>,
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
        let (mut geometry, (op, term)) =
            (Geometry::new(launch, instructions), launch.program.reductions()[0]);
        let (len, dtype) = (launch.extents[..axes].iter().product::<usize>(), launch.program.dtype(term));
        let (count, size) = (launch.len / len, dtype.size());
        let widths = side_by_side.then(|| {
            geometry.extents.rotate_left(axes);
            geometry.walks.iter_mut().for_each(|walk| walk.steps[..launch.extents.len()].rotate_left(axes));
            let neighbours = if geometry.extents[0] >= NARROWEST { geometry.extents[0] } else { count };
            let widest = (count / threads).max(NARROWEST).min(ROW_BYTES / size);
            [neighbours, even(neighbours, widest)]
        });
        let (combine, totals) =
            (Rows(instructions).binary(op.combiner(), dtype)?, pointer::<u8>(totals).expose_provenance());
        let [total_of, with_rows] = Rows(instructions).reduce_along(op.combiner(), dtype)?;
        let identity = op.identity(dtype);
        let line = Aligned(std::array::from_fn(|byte| identity.as_bytes()[byte % size]));
        let identities =
            vec![line; widths.map_or(size, |[_, width]| PIECE_BYTES.min(width * size)).div_ceil(64)];
        Ok(Self {
            geometry,
            body,
            instructions,
            combine,
            total_of,
            with_rows,
            identities,
            size,
            totals,
            count,
            len,
            widths,
        })
    }

    pub fn groups(&self) -> usize {
        self.widths
            .map_or(self.count, |[neighbours, width]| self.count / neighbours * neighbours.div_ceil(width))
    }

    /// # Safety
    /// `frame` is that of the valid launch, no other thread runs these groups, and the CPU has the instructions.
    pub unsafe fn run(&self, frame: &Frame, groups: Range<usize>) {
        // SAFETY: the groups' slices are the launch's, and this thread's alone.
        unsafe {
            let Some([neighbours, width]) = self.widths else {
                return self.one_after_another(&mut TermSource::new(self, frame), groups);
            };
            let mut terms = std::array::from_fn(|_| TermSource::new(self, frame));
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
            if self.len <= CHUNK {
                // SAFETY: the slice is the launch's next, and the destination has room for its total.
                unsafe {
                    (self.total_of)(
                        self.total(slice),
                        terms.next(self.len),
                        self.identities(),
                        null(),
                        self.len,
                    )
                };
                continue;
            }
            for start in (0..self.len).step_by(CHUNK) {
                let chunk = start..self.len.min(start + CHUNK);
                // SAFETY: the chunk is the launch's next, and the terms have the reduction's type.
                unsafe { running.add(terms.next(chunk.len()), chunk, self.len) };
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
        terms: &mut [TermSource<'_>; ROWS_AT_ONCE],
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
            for first in (start..end).step_by(ROWS_AT_ONCE * LANES) {
                for position in first..end.min(first + LANES) {
                    // SAFETY: the launch has these positions, and a lane has room for their terms.
                    unsafe {
                        self.take_rows(terms, position..end, &slices, lane(position % LANES), first == start)
                    };
                }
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

    /// Takes into a lane the slices' terms at the first of its positions among `positions`, one for each source.
    unsafe fn take_rows(
        &self,
        sources: &mut [TermSource<'_>; ROWS_AT_ONCE],
        positions: Range<usize>,
        slices: &Range<usize>,
        lane: *mut u8,
        is_empty: bool,
    ) {
        let sources = &mut sources[..ROWS_AT_ONCE.min(positions.len().div_ceil(LANES))];
        for (source, position) in sources.iter_mut().zip(positions.step_by(LANES)) {
            source.pieces.seek(position * self.count + slices.start);
        }
        let piece = (PIECE_BYTES / self.size).min(CHUNK);
        for first in (0..slices.len()).step_by(piece) {
            let (len, mut rows) = (piece.min(slices.len() - first), [self.identities(); ROWS_AT_ONCE]);
            // SAFETY: the launch has these positions, the lane has room for their terms, and the identities are a piece.
            unsafe {
                rows.iter_mut().zip(&mut *sources).for_each(|(row, source)| *row = source.next(len));
                let own = lane.add(first * self.size);
                (self.with_rows)(
                    own,
                    if is_empty { self.identities() } else { own },
                    rows.as_ptr().cast(),
                    null(),
                    len,
                );
            }
        }
    }

    fn identities(&self) -> *const u8 {
        self.identities.as_ptr().cast()
    }

    fn total(&self, slice: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.totals + slice * self.size)
    }
}

/// Gives a launch's terms, a piece at a time.
struct TermSource<'a> {
    along: &'a Along<'a>,
    pieces: Pieces<'a>,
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
        Self { along, pieces: Pieces::new(&along.geometry, frame), plain, computed }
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
