//! Cuts a copy into boxes that have long runs on both sides, however short its axes are.

use devmath_hal::{Axis, Location, MAX_RANK, Transpose};

use super::axes::{Axes, PerAxis, in_cells};
use super::lines::LINE;
use super::zip::Zip;
use crate::memory::pointer;
use crate::pieces::even;

/// The most bytes of a box. Two copies of it stay in the first cache, or nearly.
pub const BOX_BYTES: usize = 20 << 10;

/// The same for one that is gathered or zipped on Zen. It has only one copy, and on Zen 3 its longer runs gain a tenth.
pub const ROOMY_BOX_BYTES: usize = 32 << 10;

/// The most columns of a box, and the most of its moves.
pub const MAX_ENTRIES: usize = 4096;

/// The most runs of a box on either side.
pub const MAX_RUNS: usize = ROOMY_BOX_BYTES / LINE;

/// A longer cell is a long enough run by itself.
const LONGEST_CELL: usize = 4 * LINE;

/// The ragged ends of such a run cost little.
const LONG_RUN_BYTES: usize = 16 * LINE;

/// The source's or the destination's view of the axes.
struct Side {
    /// The axes, fastest first.
    order: PerAxis<usize>,
    /// In bytes.
    strides: PerAxis<isize>,
}

pub struct Boxes {
    dst: Location,
    src: Location,
    /// The bytes of an element, or of a whole axis that is contiguous on both sides.
    pub cell: usize,
    extents: PerAxis<usize>,
    /// The extents of a box that no edge cuts short.
    lengths: PerAxis<usize>,
    /// The destination's, and then the source's.
    sides: [Side; 2],
    /// So many of the source's fastest axes number a box's rows, and so many of the destination's make up one move.
    row_axes: usize,
    move_axes: usize,
}

const DST: usize = 0;
const SRC: usize = 1;

/// Where a box lies.
pub struct Place {
    pub dst: *mut u8,
    pub src: *const u8,
    /// Its extents, if an edge cuts it short.
    pub cut: Option<PerAxis<usize>>,
}

/// How a box's cells lie from its first.
pub struct Form {
    pub to: Runs,
    pub from: Runs,
    pub strips: BoxStrips,
}

/// The contiguous runs of a box on one side.
pub struct Runs {
    pub bytes: usize,
    /// The offsets of each run in a packed copy of a whole box, and on its side.
    pub starts: Axes,
}

/// A box as strips whose columns are its runs in the source. Offsets in the destination are those of a packed whole box.
pub struct BoxStrips {
    pub rows: Axes,
    /// The destination's fastest axes, as far as they lie side by side there and are no part of the source's runs.
    pub columns: Axes,
    pub starts: Axes,
}

impl Boxes {
    /// Each has up to `room` bytes. Gives `None` unless both sides have runs of a line or more.
    pub fn new(transpose: &Transpose, mut room: usize) -> Option<Self> {
        let (cell, axes) = in_cells(transpose);
        if cell > LONGEST_CELL {
            return None;
        }
        let side = |stride: fn(&Axis) -> isize| {
            let strides = PerAxis::from_iter(axes.iter().map(stride));
            let mut order = PerAxis::from_iter(0..axes.len());
            order.sort_unstable_by_key(|&axis| strides[axis].unsigned_abs());
            Side { order, strides }
        };
        let mut boxes = Self {
            dst: transpose.dst,
            src: transpose.src,
            cell,
            extents: axes.iter().map(|axis| axis.extent).collect(),
            lengths: axes.iter().map(|_| 1).collect(),
            sides: [side(|axis| axis.dst_stride), side(|axis| axis.src_stride)],
            row_axes: 0,
            move_axes: 0,
        };
        while room >= 2 * cell {
            boxes.grow(room);
            boxes.choose_rows();
            let entries = boxes.cells() / boxes.rows().min(boxes.move_cells()).max(1);
            if (if boxes.row_axes == 0 { boxes.cells() / boxes.move_cells() } else { entries }) <= MAX_ENTRIES
            {
                return [DST, SRC]
                    .iter()
                    .all(|&side| boxes.run(side, &boxes.lengths).0 >= LINE)
                    .then_some(boxes);
            }
            room /= 2;
        }
        None
    }

    /// Lengthens the shorter side's runs for as long as there is room. Those of the destination count half, since their
    /// ragged ends cost more. Where gaps end the runs, the box goes on beyond them, so that it repays its start.
    fn grow(&mut self, room: usize) {
        self.lengths.fill(1);
        loop {
            let longer = |axis: usize| {
                let (length, extent) = (self.lengths[axis], self.extents[axis]);
                let most = (room / self.cell / (self.cells() / length)).min(2 * length).min(extent);
                (most > length).then_some((axis, most))
            };
            let in_runs = |side: usize| {
                let (bytes, count) = self.run(side, &self.lengths);
                Some((bytes * (1 + side), longer(*self.sides[side].order[..count].last()?)?))
            };
            let over_gaps = |side: usize| {
                let order = &self.sides[side].order;
                let place = order.iter().position(|&axis| self.lengths[axis] < self.extents[axis])?;
                Some((self.product(&order[..=place]), longer(order[place])?))
            };
            let step = [DST, SRC].into_iter().filter_map(in_runs).min();
            let Some((_, (axis, length))) =
                step.or_else(|| [DST, SRC].into_iter().filter_map(over_gaps).min())
            else {
                break;
            };
            self.lengths[axis] = length;
        }
        // Boxes of nearly equal length leave no last one that is mostly empty.
        for (length, &extent) in self.lengths.iter_mut().zip(&self.extents) {
            if extent < 8 * *length {
                *length = even(extent, *length);
            }
        }
    }

    /// Gives the source's fastest axes to the rows and the destination's to a move, the shorter first. Cells that vectors
    /// cannot turn are moved one by one.
    fn choose_rows(&mut self) {
        (self.row_axes, self.move_axes) = (0, 0);
        if !matches!(self.cell, 1 | 2 | 4 | 8) {
            return;
        }
        loop {
            let [to, from] = self.sides.each_ref().map(|side| &side.order);
            let is_free =
                |axis: &&usize| !from[..self.row_axes].contains(axis) && !to[..self.move_axes].contains(axis);
            match (from.get(self.row_axes).filter(is_free), to.get(self.move_axes).filter(is_free)) {
                (Some(_), next)
                    if self.rows() * self.cell < LINE
                        && (next.is_none() || self.rows() <= self.move_cells()) =>
                {
                    self.row_axes += 1;
                }
                (_, Some(_)) => self.move_axes += 1,
                _ => return,
            }
        }
    }

    fn product(&self, axes: &[usize]) -> usize {
        axes.iter().map(|&axis| self.lengths[axis]).product()
    }

    pub fn cells(&self) -> usize {
        self.lengths.iter().product()
    }

    /// Whether a box is one run of the source, and has long ones in the destination.
    pub fn is_one_run_to_long_ones(&self) -> bool {
        let [to, from] = [DST, SRC].map(|side| self.run(side, &self.lengths).0);
        from == self.cells() * self.cell && to >= LONG_RUN_BYTES
    }

    /// 1 if nothing is turned.
    pub fn rows(&self) -> usize {
        self.product(&self.sides[SRC].order[..self.row_axes])
    }

    pub fn move_cells(&self) -> usize {
        self.product(&self.sides[DST].order[..self.move_axes])
    }

    /// The bytes of a run of a box with these lengths, and how many of the side's axes it goes along.
    fn run(&self, side: usize, lengths: &[usize]) -> (usize, usize) {
        let (Side { order, strides }, mut bytes) = (&self.sides[side], self.cell);
        for (count, &axis) in order.iter().enumerate() {
            if strides[axis] != bytes as isize {
                return (bytes, count);
            }
            bytes *= lengths[axis];
            if lengths[axis] < self.extents[axis] {
                return (bytes, count + 1);
            }
        }
        (bytes, order.len())
    }

    /// Each axis's stride where these lie packed, from `unit` bytes up. Other axes get 0.
    fn packed(&self, axes: impl Iterator<Item = usize>, mut unit: usize) -> [isize; MAX_RANK] {
        let mut strides = [0; MAX_RANK];
        for axis in axes {
            (strides[axis], unit) = (unit as isize, unit * self.lengths[axis]);
        }
        strides
    }

    fn walk(&self, axes: impl Iterator<Item = usize>, strides: [isize; MAX_RANK]) -> Axes {
        let mut walk = Axes::new();
        for axis in axes.filter(|&axis| self.lengths[axis] > 1) {
            walk.push(Axis { extent: self.lengths[axis], dst_stride: 0, src_stride: strides[axis] });
        }
        walk
    }

    /// Where each column starts in a box that lies packed as the source is. They are in the destination's order.
    pub fn columns(&self) -> Axes {
        self.walk(self.column_axes(), self.packed(self.sides[SRC].order.iter().copied(), self.cell))
    }

    fn column_axes(&self) -> impl Iterator<Item = usize> {
        self.sides[DST]
            .order
            .iter()
            .copied()
            .filter(|axis| !self.sides[SRC].order[..self.row_axes].contains(axis))
    }

    /// Where each move starts, in the destination's order: in turned rows that lie `pitch` apart, or else in the packed box.
    pub fn moves(&self, pitch: usize) -> Axes {
        let [to, from] = self.sides.each_ref().map(|side| &side.order);
        let mut strides = self.packed(from.iter().copied(), self.cell);
        if self.row_axes > 0 {
            let (down, along) = (
                self.packed(from[..self.row_axes].iter().copied(), pitch),
                self.packed(self.column_axes(), self.cell),
            );
            strides = std::array::from_fn(|axis| down[axis] + along[axis]);
        }
        self.walk(to[self.move_axes..].iter().copied(), strides)
    }

    pub fn count(&self) -> usize {
        self.extents.iter().zip(&self.lengths).map(|(extent, &length)| extent.div_ceil(length)).product()
    }

    /// Successive boxes follow the source, so that reading goes on where it stopped.
    pub fn place(&self, mut index: usize) -> Place {
        let mut place = Place { dst: pointer(self.dst), src: pointer(self.src), cut: None };
        for &axis in self.sides[SRC].order.iter().filter(|&&axis| self.lengths[axis] < self.extents[axis]) {
            let (length, extent) = (self.lengths[axis], self.extents[axis]);
            let start = index % extent.div_ceil(length) * length;
            index /= extent.div_ceil(length);
            place.dst = place.dst.wrapping_offset(start as isize * self.sides[DST].strides[axis]);
            place.src = place.src.wrapping_offset(start as isize * self.sides[SRC].strides[axis]);
            if extent - start < length {
                place.cut.get_or_insert_with(|| self.lengths.clone())[axis] = extent - start;
            }
        }
        place
    }

    /// Some axes of a box with these lengths, with their strides in a whole box that is packed as one side is, and on another side.
    fn packed_and_own(&self, axes: &[usize], lengths: &[usize], [packed, own]: [usize; 2]) -> Axes {
        let (packed, mut walk) =
            (self.packed(self.sides[packed].order.iter().copied(), self.cell), Axes::new());
        for &axis in axes.iter().filter(|&&axis| lengths[axis] > 1) {
            walk.push(Axis {
                extent: lengths[axis],
                dst_stride: packed[axis],
                src_stride: self.sides[own].strides[axis],
            });
        }
        walk
    }

    /// That of a box with these extents, or else of a whole one.
    pub fn form(&self, cut: Option<&[usize]>) -> Form {
        let lengths = cut.unwrap_or(&self.lengths);
        let [(to, adjacent), (from, down)] = [DST, SRC].map(|side| {
            let (bytes, count) = self.run(side, lengths);
            let (along, others) = self.sides[side].order.split_at(count);
            (Runs { bytes, starts: self.packed_and_own(others, lengths, [side; 2]) }, along)
        });
        let across = &adjacent[..adjacent.iter().take_while(|axis| !down.contains(axis)).count()];
        let rest = self.sides[SRC].order[down.len()..].iter().copied().filter(|axis| !across.contains(axis));
        let [rows, columns, starts] = [down, across, &PerAxis::from_iter(rest)]
            .map(|axes| self.packed_and_own(axes, lengths, [DST, SRC]));
        Form { to, from, strips: BoxStrips { rows, columns, starts } }
    }

    /// The zip that packs a box with these extents, or else a whole one, in the destination's order. Its components fill less than a
    /// line, and both sides' runs have one, so no edge cuts them: if a whole box has a zip, every box has.
    pub fn zip(&self, cut: Option<&[usize]>) -> Option<Zip> {
        let lengths = cut.unwrap_or(&self.lengths);
        let (packed, own) = (self.packed(self.sides[DST].order.iter().copied(), self.cell), &self.sides[SRC]);
        let axis = |&axis: &usize| Axis {
            extent: lengths[axis],
            dst_stride: packed[axis],
            src_stride: own.strides[axis],
        };
        let axes = PerAxis::from_iter(own.order.iter().filter(|&&axis| self.lengths[axis] > 1).map(axis));
        Zip::new(self.cell, &axes).filter(|zip| zip.width() < LINE)
    }
}
