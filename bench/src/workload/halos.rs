//! Work on stacks of cubic blocks that have a halo of one, as a solver's grids do.

use anyhow::ensure;
use devmath::{Array, Buffer, Layout};

use super::check::{self, Total};
use super::copies::copy_between;
use super::sections::cube;
use super::{Workload, no_values};
use crate::Arrays;
use crate::arrays::Data;

const U: Data = Data::Input(0);
const V: Data = Data::Input(1);

/// The inner edges of the blocks, by name. One of the last fills 128 MiB.
pub const EDGES: [(&str, usize); 5] = [("12", 12), ("20", 20), ("32", 32), ("60", 60), ("250", 250)];

/// The first so many inner elements of each row of each block.
#[derive(Clone, Copy)]
struct Inner {
    width: usize,
    edge: usize,
    blocks: usize,
}

impl Inner {
    /// With as many blocks as fit. They are smaller than asked if not even one would.
    fn new(arrays: &Arrays, width: usize, edge: usize) -> anyhow::Result<Self> {
        let (_, side) = cube(&arrays.get(U)?)?;
        ensure!(side > 2, "a block with its halo needs 27 elements");
        let edge = edge.min(side - 2);
        Ok(Self { width: width.min(edge), edge, blocks: arrays.len / (edge + 2).pow(3) })
    }

    fn len(self) -> usize {
        self.width * self.edge * self.edge * self.blocks
    }

    fn of(self, buffer: &Buffer<f64>) -> devmath::Result<Array<f64>> {
        let (side, [width, edge]) =
            (0..=self.edge as i64 + 1, [self.width, self.edge].map(|last| 1..=last as i64));
        let layout = Layout::column_major(&[side.clone(), side.clone(), side, 1..=self.blocks as i64])?;
        Array::from_buffer(buffer.view(..layout.len())?, layout)?.section((width, edge.clone(), edge, ..))
    }

    fn has(self, position: usize) -> bool {
        let side = self.edge + 2;
        let is_inside = |(axis, last)| (1..=last).contains(&(position / side.pow(axis) % side));
        position < self.blocks * side.pow(3) && (0..).zip([self.width, self.edge, self.edge]).all(is_inside)
    }

    /// Work that leaves the first input times `factor` in these elements of an output, and nothing in the others.
    fn stores(self, arrays: &Arrays, output: usize, factor: f64) -> anyhow::Result<Workload> {
        let outputs = [arrays.output(output)?];
        let (ctx, w, u) = (arrays.ctx.clone(), self.of(&outputs[0])?, self.of(&arrays.get(U)?)?);
        let expected = move |_, at| if self.has(at) { factor * U.at(at) } else { Data::Output(0).at(at) };
        Ok(Workload::new(
            16 * self.len(),
            &[] as &[Buffer<f64>],
            move || {
                if factor == 1.0 { ctx.copy_array(&w, &u) } else { ctx.run(w.set(factor * &u)) }
                    .map(no_values)
            },
            move |run| check::stores(&outputs, run, &expected).map(drop),
        )?)
    }
}

/// A copy between the inner parts of blocks, and then a contiguous one of as many elements.
pub fn copy(arrays: &Arrays, edge: usize) -> anyhow::Result<[Workload; 2]> {
    let inner = Inner::new(arrays, edge, edge)?;
    let contiguous =
        copy_between(arrays.output(1)?.view(..inner.len())?, arrays.get(U)?.view(..inner.len())?)?;
    Ok([inner.stores(arrays, 0, 1.0)?, contiguous])
}

/// Likewise a dot product.
pub fn dot(arrays: &Arrays, edge: usize) -> anyhow::Result<[Workload; 2]> {
    let (inner, [u, v]) = (Inner::new(arrays, edge, edge)?, [arrays.get(U)?, arrays.get(V)?]);
    let side = |a: Buffer<f64>, b: Buffer<f64>, total: Total| {
        let ctx = arrays.ctx.clone();
        Workload::new(
            16 * inner.len(),
            &[] as &[Buffer<f64>],
            move || ctx.glsc2(&a, &b).map(|total| [total]),
            move |run| check::totals(&run(1)?, &[total]),
        )
    };
    let term = |at| U.at(at) * V.at(at);
    let inside = Total::sum(arrays.len, |at| if inner.has(at) { term(at) } else { 0.0 });
    Ok([
        side((*inner.of(&u)?).clone(), (*inner.of(&v)?).clone(), inside)?,
        side(u.view(..inner.len())?, v.view(..inner.len())?, Total::sum(inner.len(), term))?,
    ])
}

/// A formula on a face that is two elements deep along the fastest axis, and then a copy of that face.
pub fn face(arrays: &Arrays, edge: usize) -> anyhow::Result<[Workload; 2]> {
    let face = Inner::new(arrays, 2, edge)?;
    Ok([face.stores(arrays, 0, -1.0)?, face.stores(arrays, 1, 1.0)?])
}
