//! Cuts a copy into flows: small steps along an axis that continues the runs of both sides.
//!
//! A step has all of each axis that is faster than that one on either side. It takes a few lines from each of the source's runs,
//! its inlets, and adds a few to each of the destination's, its outlets. Interleaving a few components is such a copy, and so are
//! parting them and turning a stack of small matrices.

use arrayvec::ArrayVec;
use devmath_hal::{Axis, Location, MAX_RANK, Transpose};

use super::axes::Axes;
use super::lines::LINE;
use super::tiling::{BANKS_BYTES, COLLIDING_STRIDE};
use crate::memory::pointer;
use crate::pieces::even;
use crate::simd::bytes::LANE;

/// The most bytes of a step's stage.
pub const STAGE_BYTES: usize = 24 << 10;

/// The most lanes that a step turns. A block counts as two at least.
pub const MAX_LANES: usize = 2048;

/// The bytes of a wide block's row.
pub const WIDE: usize = 2 * LANE;

/// The most outlets, each of which has three lines of the stage at least.
pub const MAX_OUTLETS: usize = STAGE_BYTES / (3 * LINE);

/// The most runs that the hardware follows by itself.
pub const FOLLOWED_RUNS: usize = 20;

/// The lines of one set that the first cache holds.
const WAYS: usize = 8;

type PerAxis<T> = ArrayVec<T, MAX_RANK>;

/// All strides count bytes.
pub struct Flows {
    dst: Location,
    src: Location,
    /// The bytes of an element, or of a whole axis that is contiguous on both sides.
    pub cell: usize,
    /// The axis that the steps go along.
    pub along: Axis,
    pub cut: Cut,
    /// A step's cells are numbered by these three, with their offsets in the stage and in the source, or in its copy. The source is
    /// contiguous along the rows, and the stage along the columns.
    pub rows: Axes,
    pub columns: Axes,
    pub starts: Axes,
    pub inlets: Axes,
    pub outlets: Axes,
    /// The axes that number the flows, in the source's order.
    pub outer: Axes,
    /// Whether the source's runs go on along the fastest of those.
    pub adjoin: bool,
}

/// One way of cutting the steps.
#[derive(Clone, Copy)]
pub struct Cut {
    /// The extent of a step along its axis.
    pub length: usize,
    /// The bytes from one outlet's piece of the stage to the next. A line before each is left for what the last step held back.
    pub pitch: usize,
    /// Whether a block's rows are [`WIDE`], or else a lane.
    pub is_wide: bool,
    /// The bytes from one inlet's piece to the next, if they are first copied to the stage, after the outlets' pieces. A block's
    /// columns would otherwise push each other out of the first cache.
    pub inlet_pitch: Option<usize>,
    /// So many of the source's fastest axes number the rows, and so many of the destination's the columns.
    row_axes: usize,
    column_axes: usize,
    /// About the cycles for a line, of which a plain copy takes 11. The terms were fitted on Zen 3.
    pub cycles: f32,
}

/// The axes of a step on each side, fastest first. The last of each is the one that it goes along.
#[derive(Clone, Copy)]
struct Step<'a> {
    cell: usize,
    axes: &'a [Axis],
    to: &'a [usize],
    from: &'a [usize],
}

impl Flows {
    /// Gives the cheapest, or `None` if vectors do not turn the cells or no step fits the stage.
    pub fn new(transpose: &Transpose) -> Option<Self> {
        let size = transpose.element_size() as isize;
        let in_bytes = |axis: &Axis| Axis {
            dst_stride: axis.dst_stride * size,
            src_stride: axis.src_stride * size,
            ..*axis
        };
        let (mut axes, mut cell) = (PerAxis::from_iter(transpose.axes().iter().map(in_bytes)), size as usize);
        if (axes[0].dst_stride, axes[0].src_stride) == (size, size) {
            cell *= axes.remove(0).extent;
        }
        if !matches!(cell, 1 | 2 | 4 | 8 | 16) {
            return None;
        }
        axes.sort_unstable_by_key(|axis| axis.src_stride.unsigned_abs());
        let to = contiguous(&axes, cell, |axis| axis.dst_stride);
        let from = contiguous(&axes, cell, |axis| axis.src_stride);
        let cuts = to.iter().enumerate().filter_map(|(last, along)| {
            let from = &from[..=from.iter().position(|axis| axis == along)?];
            let step = Step { cell, axes: &axes, to: &to[..=last], from };
            Some((step, step.cheapest_cut()?))
        });
        let (step, cut) = cuts.min_by(|(_, a), (_, b)| a.cycles.total_cmp(&b.cycles))?;

        let (mut staged, mut pitch) = (axes.clone(), cut.pitch);
        staged[step.along()].extent = cut.length;
        for axis in step.outlet_axes() {
            (staged[axis].dst_stride, pitch) = (pitch as isize, pitch * axes[axis].extent);
        }
        if let Some(mut pitch) = cut.inlet_pitch {
            for axis in step.inlet_axes() {
                (staged[axis].src_stride, pitch) = (pitch as isize, pitch * axes[axis].extent);
            }
        }
        let (rows, columns) = (&step.from[..cut.row_axes], &step.to[..cut.column_axes]);
        let (inner, outer): (PerAxis<_>, PerAxis<_>) = (0..axes.len()).partition(|&axis| step.has(axis));
        let starts = inner.iter().filter(|axis| !rows.contains(axis) && !columns.contains(axis));
        Some(Self {
            dst: transpose.dst,
            src: transpose.src,
            cell,
            along: axes[step.along()],
            cut,
            rows: rows.iter().map(|&axis| staged[axis]).collect(),
            columns: columns.iter().map(|&axis| staged[axis]).collect(),
            starts: starts.map(|&axis| staged[axis]).collect(),
            inlets: step.inlet_axes().map(|axis| axes[axis]).collect(),
            outlets: step.outlet_axes().map(|axis| axes[axis]).collect(),
            outer: outer.iter().map(|&axis| axes[axis]).collect(),
            adjoin: step.flows_adjoin(),
        })
    }

    /// The steps of one flow.
    pub fn steps(&self) -> usize {
        self.along.extent.div_ceil(self.cut.length)
    }

    /// The steps of all.
    pub fn count(&self) -> usize {
        self.steps() * self.outer.len()
    }

    /// The bytes that a step takes from each inlet.
    pub fn run_bytes(&self) -> usize {
        self.cut.length * self.along.src_stride as usize
    }

    /// A flow's first cell on each side.
    pub fn place(&self, flow: usize) -> (*mut u8, *const u8) {
        let (dst, src) = self.outer.offsets(flow);
        (pointer::<u8>(self.dst).wrapping_offset(dst), pointer::<u8>(self.src).wrapping_offset(src))
    }
}

/// The axes along which one side is contiguous, fastest first.
fn contiguous(axes: &[Axis], mut bytes: usize, stride: fn(&Axis) -> isize) -> PerAxis<usize> {
    let next = || {
        let index = axes.iter().position(|axis| axis.extent > 1 && stride(axis) == bytes as isize)?;
        bytes *= axes[index].extent;
        Some(index)
    };
    std::iter::from_fn(next).collect()
}

impl Step<'_> {
    fn along(self) -> usize {
        self.to[self.to.len() - 1]
    }

    fn inlet_axes(self) -> impl Iterator<Item = usize> {
        self.to.iter().copied().filter(move |axis| !self.from.contains(axis))
    }

    fn outlet_axes(self) -> impl Iterator<Item = usize> {
        self.from.iter().copied().filter(move |axis| !self.to.contains(axis))
    }

    /// Whether each inlet goes on in the next flow.
    fn flows_adjoin(self) -> bool {
        let along = self.axes[self.along()];
        let next = (0..self.axes.len()).find(|&axis| !self.has(axis));
        next.is_some_and(|axis| self.axes[axis].src_stride == along.src_stride * along.extent as isize)
    }

    fn has(self, axis: usize) -> bool {
        self.to.contains(&axis) || self.from.contains(&axis)
    }

    /// The bytes between neighbouring inlets.
    fn inlet_stride(self) -> isize {
        self.inlet_axes().next().map_or(0, |axis| self.axes[axis].src_stride)
    }

    fn product(self, axes: impl Iterator<Item = usize>, length: usize) -> usize {
        axes.map(|axis| if axis == self.along() { length } else { self.axes[axis].extent }).product()
    }

    fn cheapest_cut(self) -> Option<Cut> {
        let extent = self.axes[self.along()].extent;
        let lengths = (0..=STAGE_BYTES.ilog2()).map(|log| 1 << log).take_while(|length| length / 2 < extent);
        // Steps of nearly equal length leave no first one that is mostly empty.
        let lengths = lengths.map(|length| if extent < 8 * length { even(extent, length) } else { length });
        let row_axes = 1..=self.from.iter().take_while(|&&axis| axis != self.to[0]).count();
        let cuts = lengths.flat_map(|length| {
            row_axes
                .clone()
                .flat_map(move |rows| [false, true].map(|is_wide| self.cut(length, rows, is_wide)))
        });
        cuts.flatten().min_by(|a, b| a.cycles.total_cmp(&b.cycles))
    }

    /// Gives `None` unless the step has a line for each run, and fits its stage and its tables.
    fn cut(self, length: usize, row_axes: usize, is_wide: bool) -> Option<Cut> {
        let (Self { cell, to, from, .. }, along) = (self, self.axes[self.along()]);
        let [piece, run] = [along.dst_stride, along.src_stride].map(|stride| stride as usize * length);
        if piece.min(run) < LINE || piece.max(run) > STAGE_BYTES {
            return None;
        }
        let (outlets, pitch) =
            (self.product(self.outlet_axes(), length), (LINE + piece + WIDE).next_multiple_of(LINE) | LINE);
        let inlets = self.product(self.inlet_axes(), length);
        let collides = inlets.min(WIDE / cell) > WAYS && self.inlet_stride() % COLLIDING_STRIDE == 0;
        let inlet_pitch = collides.then(|| run.next_multiple_of(LINE) | LINE);
        if outlets * pitch + inlets * inlet_pitch.unwrap_or(0) > STAGE_BYTES {
            return None;
        }
        let column_axes = to.iter().take_while(|axis| !from[..row_axes].contains(axis)).count();
        let [rows, columns] =
            [&from[..row_axes], &to[..column_axes]].map(|axes| self.product(axes.iter().copied(), length));
        let (height, width, bytes) = (LANE / cell, if is_wide { WIDE } else { LANE } / cell, outlets * piece);
        let blocks = bytes / cell / (rows * columns) * rows.div_ceil(height) * columns.div_ceil(width);
        // What a block writes past a short row must belong to later places along the flow, which then overwrite it.
        if blocks * width.max(2) > MAX_LANES || columns < width && column_axes + 1 != to.len() {
            return None;
        }

        let turned = if height >= 8 && rows <= height / 2 { 5 * height / 8 } else { height };
        let turning = blocks * (2 + turned * (3 + usize::from(is_wide)) / 2);
        let flow_bytes = along.dst_stride as usize * along.extent;
        let ends = 60 + outlets * if flow_bytes.is_multiple_of(LINE) { 10 } else { 60 };
        // Short columns are moved cell by cell where the source's runs end.
        let is_moved = rows < height && inlet_pitch.is_none() && !self.flows_adjoin();
        let moving = if is_moved { 2 * bytes / cell } else { 0 };
        let work = along.extent.div_ceil(length) * (40 + turning + 15 * outlets) + ends + moving;
        let cycles = (work * LINE) as f32 / (outlets * flow_bytes) as f32
            + self.waiting(bytes, piece, run, inlet_pitch.is_some());
        Some(Cut { length, pitch, is_wide, inlet_pitch, row_axes, column_axes, cycles })
    }

    /// The cycles that a line waits for memory, in a step of so many `bytes`.
    fn waiting(self, bytes: usize, piece: usize, run: usize, is_read_in: bool) -> f32 {
        let (inlets, outlets) = (bytes / run, bytes / piece);
        let to = self.outlet_axes().next().map_or(0, |axis| self.axes[axis].dst_stride);
        // The longer a step is, the less its reading and its writing overlap.
        let mut cycles = (bytes as f32 / 512.0).min(6.0 + bytes as f32 / 2048.0);
        if inlets > FOLLOWED_RUNS {
            cycles += 4.0 + (inlets - FOLLOWED_RUNS).min(24) as f32 * 42.0 / run as f32;
        }
        if inlets > FOLLOWED_RUNS && !is_read_in && self.inlet_stride() % COLLIDING_STRIDE == 0
            || outlets > 32 && to % COLLIDING_STRIDE == 0
        {
            cycles += 12.0;
        }
        if outlets > 4 && to % BANKS_BYTES as isize == 0 {
            cycles += 3.0 * BANKS_BYTES as f32 / piece.min(BANKS_BYTES) as f32;
        }
        cycles
    }
}
