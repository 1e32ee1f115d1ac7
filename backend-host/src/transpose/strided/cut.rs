//! Chooses the axes of a strided tile, its length along each, and how its rows are copied.

use devmath_hal::{Axis, Transpose};

use crate::memory::pointer;
use crate::pieces::even;
use crate::simd::bytes::Core;
use crate::transpose::axes::{PerAxis, in_bytes, in_cells};
use crate::transpose::lines::{LINE, LONG_RUN_BYTES};
use crate::transpose::matrix::Plan;

pub const TILE_RANK: usize = 3;

/// About the bytes of the lines that a tile has on either side. Those of one that is prefetched are also the lead.
pub const FAR_TILE_BYTES: usize = 4 << 10;
const NEAR_TILE_BYTES: usize = 8 << 10;

/// Short rows that are spread over so many bytes are prefetched, however few they are.
const FAR_SPAN_BYTES: usize = 4 << 20;

/// A contiguous row of this length needs no neighbours in its tile, and on any CPU streaming its lines saves more than its
/// ragged ends cost.
const LONG_ROW_BYTES: usize = 8 * LINE;

/// On Zen 5, so does streaming a row of this length.
const ZEN_5_STREAMED_BYTES: usize = 5 * LINE / 2;

/// The most long rows of a tile.
const LONG_ROWS: usize = 32;

/// A loop with fewer iterations takes longer to start than to run.
const SHORT_LOOP: usize = 8;

/// What a tile's rows are.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// They are not contiguous on both sides.
    Elements,
    Short {
        streams: bool,
    },
    Long {
        streams: bool,
    },
}

impl Kind {
    #[inline]
    fn of(along: Axis, size: usize, streams: bool) -> Self {
        match along.extent * size {
            _ if [along.dst_stride, along.src_stride] != [size as isize; 2] => Self::Elements,
            ..LONG_ROW_BYTES => Self::Short { streams },
            _ => Self::Long { streams },
        }
    }
}

pub struct Cut {
    /// The bytes of an element.
    pub size: usize,
    /// A tile's come first, from its rows outward. Their strides count bytes.
    pub axes: PerAxis<Axis>,
    pub lengths: [usize; TILE_RANK],
    pub kind: Kind,
    /// Whether rows prefetch, which in the caches would only take time. All but long streamed ones look to the next tile.
    pub is_far: bool,
}

impl Cut {
    pub fn new(transpose: &Transpose, plan: Plan) -> Self {
        let (size, mut axes) = (transpose.element_size(), PerAxis::from_iter(in_bytes(transpose)));
        // The axes come in the destination's order, so its fastest is first.
        bring_forward(&mut axes[1..]);
        let turns = axes.get(1).is_some_and(|across| across.src_stride.abs() < axes[0].src_stride.abs());
        if turns && axes[1].extent < axes[0].extent {
            bring_forward(&mut axes[2..]);
        }
        while axes.len() < TILE_RANK {
            axes.push(Axis { extent: 1, dst_stride: 0, src_stride: 0 });
        }
        let extents @ [columns, rows, planes] = std::array::from_fn(|axis| axes[axis].extent);
        let kind = Kind::of(axes[0], size, streams(transpose, plan));
        let span =
            |axis: &Axis| axis.extent * axis.dst_stride.unsigned_abs().max(axis.src_stride.unsigned_abs());
        let is_far = !matches!(plan, Plan::Cached)
            || matches!(kind, Kind::Short { .. }) && axes.iter().any(|axis| span(axis) >= FAR_SPAN_BYTES);
        let bytes = if is_far { FAR_TILE_BYTES } else { NEAR_TILE_BYTES };

        let mut cut = Self { size, axes, lengths: extents, kind, is_far };
        cut.lengths = match kind {
            Kind::Long { .. } if columns * size < LONG_RUN_BYTES => [columns, rows.min(LONG_ROWS), 1],
            Kind::Long { .. } => [columns.min(8 * LONG_RUN_BYTES / size), 1, 1],
            _ if columns * rows * planes <= bytes / LINE => extents,
            _ if turns => cut.turned_lengths(bytes),
            _ => cut.straight_lengths(bytes),
        };
        cut.lengthen_loops();
        cut
    }

    /// A single tile, whose strides count bytes.
    #[inline]
    pub fn whole(size: usize, axes: [Axis; TILE_RANK], is_far: bool) -> Self {
        let (lengths, kind) = (axes.map(|axis| axis.extent), Kind::of(axes[0], size, false));
        let mut cut = Self { size, axes: axes.into_iter().collect(), lengths, kind, is_far };
        cut.lengthen_loops();
        cut
    }

    /// A tile stays in the cache, so its loops may nest in any order.
    #[inline]
    fn lengthen_loops(&mut self) {
        for axis in (usize::from(self.kind != Kind::Elements)..TILE_RANK - 1).rev() {
            if self.lengths[axis] < SHORT_LOOP.min(self.lengths[axis + 1]) {
                self.axes.swap(axis, axis + 1);
                self.lengths.swap(axis, axis + 1);
            }
        }
    }

    /// Where the sides are fastest along different axes. The third continues the shorter of those.
    fn turned_lengths(&self, bytes: usize) -> [usize; TILE_RANK] {
        let [along, across, beside] = [0, 1, 2].map(|axis| self.axes[axis]);
        let [dst, src] =
            [along.dst_stride, across.src_stride].map(|stride| self.footprint(stride, self.size));
        let (short, long) = (along.extent.min(across.extent), along.extent.max(across.extent));
        let [length, rest] = square(bytes / dst.max(src), [long, short * beside.extent]);
        let [other, planes] = in_turn(rest, [short, beside.extent]);
        if across.extent < along.extent { [length, other, planes] } else { [other, length, planes] }
    }

    /// Where both are fastest along the rows.
    fn straight_lengths(&self, bytes: usize) -> [usize; TILE_RANK] {
        let [along, across, beside] = [0, 1, 2].map(|axis| self.axes[axis]);
        let steps = [along.dst_stride, along.src_stride].map(|stride| self.footprint(stride, self.size));
        let columns = even(along.extent, bytes / steps[0].max(steps[1]));
        let goes_beside = beside.extent > 1 && beside.dst_stride.abs() < across.dst_stride.abs();
        let next = [if goes_beside { beside } else { across }.dst_stride, across.src_stride];
        let [dst, src] = [0, 1].map(|side| self.footprint(next[side], columns * steps[side]));
        let (count, extents) = ((bytes / dst.max(src).max(1)).max(1), [across.extent, beside.extent]);
        let [rows, planes] = if goes_beside { square(count, extents) } else { in_turn(count, extents) };
        [columns, rows, planes]
    }

    /// The bytes of the lines that a step by `stride` brings in on average, if it uses a run of so many `bytes`.
    fn footprint(&self, stride: isize, bytes: usize) -> usize {
        stride.unsigned_abs().min(bytes + LINE - self.size)
    }

    /// Those of each axis, and of a whole tile along it.
    #[inline(always)]
    pub fn extents_and_lengths(&self) -> impl Iterator<Item = (usize, usize)> {
        self.axes
            .iter()
            .enumerate()
            .map(|(number, axis)| (axis.extent, *self.lengths.get(number).unwrap_or(&1)))
    }

    pub fn count(&self) -> usize {
        self.extents_and_lengths().map(|(extent, length)| extent.div_ceil(length)).product()
    }
}

/// Whether a copy's cells are best streamed one by one: they are long, or whole lines.
pub fn streams(transpose: &Transpose, plan: Plan) -> bool {
    let least = match plan {
        Plan::Cached => return false,
        _ if plan.core().is_some_and(Core::is_zen_5) => ZEN_5_STREAMED_BYTES,
        _ => LONG_ROW_BYTES,
    };
    let (cell, axes) = in_cells(transpose);
    let first = pointer::<u8>(transpose.dst).addr();
    let ends = axes.iter().fold(first | cell, |bits, axis| bits | axis.dst_stride.unsigned_abs());
    cell >= least || ends.is_multiple_of(LINE)
}

/// Puts the axis along which the source is fastest before the others.
fn bring_forward(axes: &mut [Axis]) {
    if let Some(fastest) = (0..axes.len()).min_by_key(|&axis| axes[axis].src_stride.unsigned_abs()) {
        axes[..=fastest].rotate_right(1);
    }
}

/// The lengths of a tile of up to this `area` that is as square as the extents allow.
fn square(area: usize, [first, second]: [usize; 2]) -> [usize; 2] {
    let length = even(first, area.isqrt().max(area / second));
    [length, even(second, area / length)]
}

/// Those of one that gives the second axis only what the first leaves.
fn in_turn(area: usize, [first, second]: [usize; 2]) -> [usize; 2] {
    let length = even(first, area);
    [length, even(second, area / length)]
}
