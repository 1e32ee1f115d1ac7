//! Streams [`Flows`] through a small stage, so that reading and writing never wait long for each other.
//!
//! A step is turned by its [`Blocks`], or by a [`Zip`]. Each outlet then writes the whole lines of its piece, and holds the rest back for the next.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::Flows;
use super::blocks::{Blocks, MAX_LINES, Room, SPARE_BYTES, early_lines, list_lines};
use super::relay::Relay;
use super::step::{MAX_OUTLETS, STEP_BYTES, WIDE};
use crate::lookahead::prefetch;
use crate::simd::bytes::{LANE, Vector};
use crate::transpose::lines::{self, LINE, Paged};
use crate::transpose::table::Table;
use crate::transpose::zip::Zip;

/// How far the prefetches run ahead: in each inlet, and in all together.
const AHEAD_BYTES: usize = 4 * LINE;
const ALL_AHEAD_BYTES: usize = 32 * LINE;

/// # Safety
/// The flows are of a valid transpose, the CPU has `V`, and `steps` lie below their count. The thread then calls
/// [`crate::streaming::fence`].
pub unsafe fn copy<V: Vector>(flows: &Flows, steps: Range<usize>) {
    assert_eq!(V::ForBlocks::BYTES, WIDE);
    macro_rules! with_cell {
        ($cell:literal) => {
            match flows.turning.is_wide() {
                true => copy_cells::<V, V::ForBlocks, $cell, { LANE / $cell }>(flows, steps),
                false => copy_cells::<V, V::Narrow, $cell, { LANE / $cell }>(flows, steps),
            }
        };
    }
    // SAFETY: the caller promises it all, and flows have only these sizes.
    unsafe {
        match flows.cell {
            _ if let Some(zip) = &flows.zip => copy_zipped::<V>(flows, zip, steps),
            1 => with_cell!(1),
            2 => with_cell!(2),
            4 => with_cell!(4),
            8 => with_cell!(8),
            _ => with_cell!(16),
        }
    }
}

/// # Safety
/// As for [`copy`]. `B` is as wide as the cut says, and `N` cells of `CELL` bytes fill a lane.
#[inline(never)]
unsafe fn copy_cells<V: Vector, B: Vector, const CELL: usize, const N: usize>(
    flows: &Flows,
    steps: Range<usize>,
) {
    let mut room = Room::new();
    let blocks = Blocks::list::<B>(flows, &mut room);
    // SAFETY: the caller promises it all, and the blocks are these flows' own.
    unsafe {
        copy_by::<V>(
            flows,
            steps,
            blocks.late,
            #[inline(always)]
            |stage, src, spare, soon| blocks.turn::<B, CELL, N>(stage, src, spare, soon),
        );
    }
}

/// # Safety
/// As for [`copy`], and the zip is the flows' own.
#[inline(never)]
unsafe fn copy_zipped<V: Vector>(flows: &Flows, zip: &Zip, steps: Range<usize>) {
    let mut room = [MaybeUninit::uninit(); MAX_LINES];
    let lines = list_lines(flows, &mut room);
    let (early, late) = lines.split_at(early_lines(lines.len()));
    // The bytes that are turned for each early line.
    let pace = (flows.cut.outlets * flows.cut.piece / early.len()) as isize;
    // SAFETY: the caller promises it all, and the zip takes a step to its stage.
    unsafe {
        copy_by::<V>(
            flows,
            steps,
            late,
            #[inline(always)]
            |stage, src, _, soon| {
                let (mut early, mut due) = (early.iter(), 0);
                zip.copy::<V::ForBlocks>(
                    stage.add(LINE),
                    src,
                    0..zip.runs.len(),
                    zip.positions,
                    #[inline(always)]
                    move |bytes| {
                        due += bytes as isize;
                        while due > 0
                            && let Some(&at) = early.next()
                        {
                            prefetch(soon.wrapping_offset(at).addr());
                            due -= pace;
                        }
                    },
                );
            },
        );
    }
}

/// # Safety
/// As for [`copy`], and `turn` does what [`Blocks::turn`] does. It leaves the `late` lines to be prefetched.
#[inline(always)]
unsafe fn copy_by<V: Vector>(
    flows: &Flows,
    steps: Range<usize>,
    late: &[isize],
    turn: impl Fn(*mut u8, *const u8, usize, *const u8),
) {
    // Vectors carry bytes that belong to no cell, so those must be initialised.
    let mut stage = Paged([0_u8; STEP_BYTES + SPARE_BYTES]);
    let mut outlet_room = [MaybeUninit::uninit(); MAX_OUTLETS];
    let mut outlets = Table::new(&mut outlet_room);
    flows.outlets.for_each(0, flows.outlets.len(), |offset, _| outlets.push(Outlet { offset, held: 0 }));
    // SAFETY: the caller promises it all, and the outlets are these flows' own.
    unsafe {
        V::enabled(
            #[inline(always)]
            || copy_steps::<V>(flows, steps, late, turn, outlets.finish(), stage.0.as_mut_ptr()),
        );
    }
}

/// # Safety
/// As for [`copy_by`], with its outlets and its stage.
#[inline(always)]
unsafe fn copy_steps<V: Vector>(
    flows: &Flows,
    steps: Range<usize>,
    late: &[isize],
    turn: impl Fn(*mut u8, *const u8, usize, *const u8),
    outlets: &mut [Outlet],
    stage: *mut u8,
) {
    let (extent, pitch, run) = (flows.along.extent, flows.cut.pitch, flows.cut.run);
    let (to, from) = (flows.along.dst_stride as usize, flows.along.src_stride as usize);
    let [mut own, mut ahead] = [Place::new(flows, steps.start); 2];
    let relay = Relay::of(flows);
    let lead = AHEAD_BYTES.max(ALL_AHEAD_BYTES / flows.inlets.len());
    (0..lead.div_ceil(run)).for_each(|_| ahead.advance(flows));
    for left in (0..steps.len()).rev() {
        if ahead.start == 0 {
            flows
                .inlets
                .for_each(0, flows.inlets.len(), |_, at| prefetch(ahead.src.wrapping_offset(at).addr()));
            outlets.iter().for_each(|outlet| outlet.prefetch_end::<V>(ahead.dst));
        }
        if ahead.end == extent {
            outlets.iter().for_each(|outlet| outlet.prefetch_end::<V>(ahead.dst.wrapping_add(extent * to)));
        }
        let group = relay.map_or(0, |relay| relay.offset(flows, steps.len() - left));
        let soon = ahead.src.wrapping_add(ahead.start * from).wrapping_offset(group);
        let mut late = late.iter().map(|&at| soon.wrapping_offset(at).addr());
        // SAFETY: a whole step lies in its flow, and the outlets have held back only what comes before it there.
        unsafe {
            let end = if flows.adjoin && own.beside > 0 { 2 * extent } else { extent };
            let (mut src, mut spare) = (own.src.add(own.start * from), (end - own.start) * from - run);
            if let Some(inlet_pitch) = flows.cut.inlet_pitch {
                let copy = stage.add(outlets.len() * pitch);
                let mut piece = copy;
                flows.inlets.for_each(
                    0,
                    flows.inlets.len(),
                    #[inline(always)]
                    |_, at| {
                        lines::copy::<V>(piece, src.offset(at), run);
                        piece = piece.add(inlet_pitch);
                    },
                );
                // Bytes that are spare follow the copy.
                (src, spare) = (copy, LANE);
            }
            turn(stage, src, spare, soon);
            let (dst, bytes) = (own.dst.add(own.start * to), (own.end - own.start) * to);
            let is_last = own.end == extent || left == 0;
            for (number, outlet) in outlets.iter_mut().enumerate() {
                outlet.write::<V>(dst, stage.add(number * pitch + LINE), bytes, is_last, &mut late);
            }
        }
        late.for_each(prefetch);
        own.advance(flows);
        ahead.advance(flows);
    }
}

/// Where a step lies.
#[derive(Clone, Copy)]
struct Place {
    flow: usize,
    /// The flows that follow this one along the fastest of their axes.
    beside: usize,
    /// The flow's first cell on each side.
    dst: *mut u8,
    src: *const u8,
    /// The step's part of the flow's axis. The first step is the short one, and turns as much as any other.
    start: usize,
    end: usize,
    first_end: usize,
}

impl Place {
    #[inline(always)]
    fn new(flows: &Flows, step: usize) -> Self {
        let (flow, length, across) = (step / flows.steps(), flows.cut.length, flows.outer.fastest().extent);
        let ((dst, src), first_end) = (flows.place(flow), (flows.along.extent - 1) % length + 1);
        let end = first_end + step % flows.steps() * length;
        Self {
            flow,
            beside: across - 1 - flow % across,
            dst,
            src,
            start: end.saturating_sub(length),
            end,
            first_end,
        }
    }

    /// After the last flow comes the first. It seldom divides, which would show in the time of a short flow.
    #[inline(always)]
    fn advance(&mut self, flows: &Flows) {
        if self.end < flows.along.extent {
            (self.start, self.end) = (self.end, self.end + flows.cut.length);
        } else if self.beside > 0 {
            let across = flows.outer.fastest();
            (self.flow, self.beside, self.start, self.end) =
                (self.flow + 1, self.beside - 1, 0, self.first_end);
            (self.dst, self.src) =
                (self.dst.wrapping_offset(across.dst_stride), self.src.wrapping_offset(across.src_stride));
        } else {
            *self = Self::new(flows, (self.flow + 1) * flows.steps());
        }
    }
}

/// One of a flow's runs in the destination.
#[derive(Clone, Copy)]
struct Outlet {
    offset: isize,
    /// The bytes that the last step held back. They lie before the piece in the stage.
    held: usize,
}

impl Outlet {
    /// For the reason that [`lines::prefetch_ragged_ends`] gives.
    #[inline(always)]
    fn prefetch_end<V: Vector>(&self, first_outlet: *const u8) {
        lines::prefetch_if_ragged::<V>(first_outlet.wrapping_offset(self.offset));
    }

    /// Adds a piece to the run, and prefetches one of `late` for every other line.
    ///
    /// # Safety
    /// The CPU has `V`. The run has room for the piece, which follows what was held back, and the stage has a line before it.
    #[inline(always)]
    unsafe fn write<V: Vector>(
        &mut self,
        first_outlet: *mut u8,
        piece: *mut u8,
        bytes: usize,
        is_last: bool,
        late: &mut impl Iterator<Item = usize>,
    ) {
        // SAFETY: both ends hold what was held back and the piece.
        unsafe {
            let (dst, staged) = (first_outlet.offset(self.offset).sub(self.held), piece.sub(self.held));
            self.held = lines::stream_part::<V>(
                dst,
                staged,
                self.held + bytes,
                is_last,
                #[inline(always)]
                |lines| late.take(lines / 2).for_each(prefetch),
            );
            if self.held > 0 {
                piece.sub(LINE).copy_from(piece.add(bytes).sub(LINE), LINE);
            }
        }
    }
}
