//! The ways of cutting a step that fit its stage and its tables.

use devmath_hal::Axis;

use crate::pieces::even;
use crate::simd::bytes::LANE;
use crate::transpose::lines::LINE;
use crate::transpose::tiling::COLLIDING_STRIDE;
use crate::transpose::zip::Zip;

/// The most bytes of a step's stage.
pub const STEP_BYTES: usize = 24 << 10;

/// The most lanes that a step turns, and the most of its blocks.
pub const MAX_LANES: usize = 2048;
pub const MAX_BLOCKS: usize = MAX_LANES / 2;

/// The most outlets, each of which has three lines of the stage at least.
pub const MAX_OUTLETS: usize = STEP_BYTES / (3 * LINE);

/// The bytes of a wide block's row.
pub const WIDE: usize = 2 * LANE;

/// The lines of one set that the first cache holds.
const WAYS: usize = 8;

/// The axes of a step on each side, fastest first. The last of each is the one that it goes along.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub cell: usize,
    pub axes: &'a [Axis],
    pub to: &'a [usize],
    pub from: &'a [usize],
    /// That of the whole copy, if its components do not fill a lane.
    pub zip: Option<&'a Zip>,
}

/// One way of cutting the steps.
#[derive(Clone, Copy)]
pub struct Cut {
    /// The extent of a step along its axis.
    pub length: usize,
    pub inlets: usize,
    pub outlets: usize,
    /// The bytes that a step takes from each inlet, and gives to each outlet.
    pub run: usize,
    pub piece: usize,
    /// The bytes from one outlet's piece of the stage to the next. A line before each is left for what the last step held back.
    pub pitch: usize,
    /// The bytes from one inlet's piece to the next, if they are first copied to the stage, after the outlets' pieces. A block's
    /// columns would otherwise push each other out of the first cache.
    pub inlet_pitch: Option<usize>,
}

/// One way of turning a step, in so many `blocks`.
#[derive(Clone, Copy)]
pub enum Turning {
    /// By [`Blocks`](super::blocks::Blocks) whose rows are a lane, or else [`WIDE`]. So many of the source's fastest axes number
    /// the rows, and so many of the destination's the columns.
    Blocks { blocks: usize, is_wide: bool, row_axes: usize, column_axes: usize, rows: usize },
    /// By a [`Zip`] with so many runs.
    Zipped { blocks: usize, runs: usize },
}

impl Turning {
    pub fn is_wide(self) -> bool {
        matches!(self, Self::Blocks { is_wide: true, .. })
    }
}

impl Step<'_> {
    pub fn along(self) -> usize {
        self.to[self.to.len() - 1]
    }

    pub fn inlet_axes(self) -> impl Iterator<Item = usize> {
        self.to.iter().copied().filter(move |axis| !self.from.contains(axis))
    }

    pub fn outlet_axes(self) -> impl Iterator<Item = usize> {
        self.from.iter().copied().filter(move |axis| !self.to.contains(axis))
    }

    /// Whether each inlet goes on in the next flow.
    pub fn flows_adjoin(self) -> bool {
        let along = self.axes[self.along()];
        let next = (0..self.axes.len()).find(|&axis| !self.has(axis));
        next.is_some_and(|axis| self.axes[axis].src_stride == along.src_stride * along.extent as isize)
    }

    pub fn has(self, axis: usize) -> bool {
        self.to.contains(&axis) || self.from.contains(&axis)
    }

    /// Whether neighbouring inlets lie a multiple of so many bytes apart.
    pub fn inlets_repeat(self, period: isize) -> bool {
        self.inlet_axes().next().is_some_and(|axis| self.axes[axis].src_stride % period == 0)
    }

    fn product(self, axes: impl Iterator<Item = usize>, length: usize) -> usize {
        axes.map(|axis| if axis == self.along() { length } else { self.axes[axis].extent }).product()
    }

    pub fn cuts(self) -> impl Iterator<Item = (Cut, Turning)> {
        let extent = self.axes[self.along()].extent;
        let lengths =
            (0..=STEP_BYTES.ilog2()).map(|log| 1 << log).take_while(move |length| length / 2 < extent);
        // Steps of nearly equal length leave no first one that is mostly empty.
        let lengths =
            lengths.map(move |length| if extent < 8 * length { even(extent, length) } else { length });
        let row_axes = 1..=self.from.iter().take_while(|&&axis| axis != self.to[0]).count();
        lengths.filter_map(move |length| self.cut(length)).flat_map(move |cut| {
            let kinds = row_axes.clone().flat_map(|rows| [(rows, false), (rows, true)]);
            kinds
                .filter_map(move |(rows, is_wide)| self.in_blocks(cut, rows, is_wide))
                .chain(self.zipped(cut))
                .map(move |turning| (cut, turning))
        })
    }

    /// Gives `None` unless the step has a line for each run, and fits its stage.
    fn cut(self, length: usize) -> Option<Cut> {
        let (cell, along) = (self.cell, self.axes[self.along()]);
        let [piece, run] = [along.dst_stride, along.src_stride].map(|stride| stride as usize * length);
        if piece.min(run) < LINE || piece.max(run) > STEP_BYTES {
            return None;
        }
        let (inlets, outlets) =
            (self.product(self.inlet_axes(), length), self.product(self.outlet_axes(), length));
        let pitch = (LINE + piece + WIDE).next_multiple_of(LINE) | LINE;
        let is_read_in = inlets.min(WIDE / cell) > WAYS && self.inlets_repeat(COLLIDING_STRIDE);
        let inlet_pitch = is_read_in.then(|| run.next_multiple_of(LINE) | LINE);
        (outlets * pitch + inlets * inlet_pitch.unwrap_or(0) <= STEP_BYTES).then_some(Cut {
            length,
            inlets,
            outlets,
            run,
            piece,
            pitch,
            inlet_pitch,
        })
    }

    /// Gives `None` unless the blocks fit their tables.
    fn in_blocks(self, cut: Cut, row_axes: usize, is_wide: bool) -> Option<Turning> {
        let Self { cell, to, from, .. } = self;
        let column_axes = to.iter().take_while(|axis| !from[..row_axes].contains(axis)).count();
        let [rows, columns] = [&from[..row_axes], &to[..column_axes]]
            .map(|axes| self.product(axes.iter().copied(), cut.length));
        let (height, width) = (LANE / cell, if is_wide { WIDE } else { LANE } / cell);
        let blocks = cut.outlets * cut.piece / cell / (rows * columns)
            * rows.div_ceil(height)
            * columns.div_ceil(width);
        // What a block writes past a short row must belong to later places along the flow, which then overwrite it.
        let is_overwritten = columns >= width || column_axes + 1 == to.len();
        (is_overwritten && blocks <= MAX_BLOCKS && blocks * width <= MAX_LANES).then_some(Turning::Blocks {
            blocks,
            is_wide,
            row_axes,
            column_axes,
            rows,
        })
    }

    /// Gives `None` unless a run has a lane of each component.
    fn zipped(self, cut: Cut) -> Option<Turning> {
        let (zip, along) = (self.zip?, self.axes[self.along()]);
        let is_cut = along.dst_stride.min(along.src_stride) == self.cell as isize;
        let positions = if is_cut { cut.length } else { zip.positions };
        let (runs, bytes) = (cut.outlets * cut.piece / (positions * zip.width()), positions * self.cell);
        (bytes >= LANE).then_some(Turning::Zipped { blocks: runs * bytes.div_ceil(WIDE), runs })
    }
}
