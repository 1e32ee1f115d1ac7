//! Cuts a copy into flows: small steps along an axis that continues the runs of both sides.
//!
//! A step has all of each axis that is faster than that one on either side. It takes a few lines from each of the source's runs,
//! its inlets, and adds a few to each of the destination's, its outlets. Interleaving a few components is such a copy, and so are
//! parting them and turning a stack of small matrices.

mod blocks;
mod cycles;
mod relay;
mod step;
mod stream;

use devmath_hal::{Axis, Location, Transpose};

#[cfg(test)]
pub use self::relay::Relay;
use self::step::Step;
#[cfg(test)]
pub use self::step::WIDE;
use self::step::{Cut, Turning};
pub use self::stream::copy;
use super::axes::{Axes, PerAxis, in_cells};
use super::zip::Zip;
use crate::memory::pointer;
use crate::simd::bytes::LANE;

/// All strides count bytes.
pub struct Flows {
    dst: Location,
    src: Location,
    /// The bytes of an element, or of a whole axis that is contiguous on both sides.
    pub cell: usize,
    /// The axis that the steps go along.
    pub along: Axis,
    pub cut: Cut,
    pub turning: Turning,
    /// As [`cycles::of`] estimates them.
    pub cycles: f32,
    /// A step's cells are numbered by these three, with their offsets in the stage and in the source, or in its copy. The source is
    /// contiguous along the rows, and the stage along the columns.
    pub rows: Axes,
    pub columns: Axes,
    pub starts: Axes,
    /// It turns a step in their place, if the turning says so.
    pub zip: Option<Zip>,
    pub inlets: Axes,
    pub outlets: Axes,
    /// The axes that number the flows, in the source's order.
    pub outer: Axes,
    /// Whether the source's runs go on along the fastest of those.
    pub adjoin: bool,
}

impl Flows {
    /// Gives the cheapest, or `None` if vectors do not turn the cells or no step fits the stage.
    pub fn new(transpose: &Transpose) -> Option<Self> {
        let (cell, mut axes) = in_cells(transpose);
        if !matches!(cell, 1 | 2 | 4 | 8 | 16) {
            return None;
        }
        axes.sort_unstable_by_key(|axis| axis.src_stride.unsigned_abs());
        let to = contiguous(&axes, cell, |axis| axis.dst_stride);
        let from = contiguous(&axes, cell, |axis| axis.src_stride);
        let zip = Zip::new(cell, &axes).filter(|zip| zip.width() < LANE);
        let steps = to.iter().enumerate().filter_map(|(last, along)| {
            let from = &from[..=from.iter().position(|axis| axis == along)?];
            Some(Step { cell, axes: &axes, to: &to[..=last], from, zip: zip.as_ref() })
        });
        let cuts = steps.flat_map(|step| {
            step.cuts().map(move |(cut, turning)| (step, cut, turning, cycles::of(step, cut, turning)))
        });
        let (step, cut, turning, cycles) = cuts.min_by(|(.., a), (.., b)| a.total_cmp(b))?;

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
        let (inner, outer): (PerAxis<_>, PerAxis<_>) = (0..axes.len()).partition(|&axis| step.has(axis));
        let (rows, columns, zip) = match turning {
            Turning::Blocks { row_axes, column_axes, .. } => {
                (&step.from[..row_axes], &step.to[..column_axes], None)
            }
            Turning::Zipped { .. } => {
                let zip = Zip::new(cell, &PerAxis::from_iter(inner.iter().map(|&axis| staged[axis])))?;
                (&[][..], &[][..], Some(zip))
            }
        };
        let starts = inner.iter().filter(|axis| !rows.contains(axis) && !columns.contains(axis));
        Some(Self {
            zip,
            dst: transpose.dst,
            src: transpose.src,
            cell,
            along: axes[step.along()],
            cut,
            turning,
            cycles,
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
