//! Packs and unpacks the boxes of structured arrays, by transposed copies.

use std::fmt::Display;

use devmath_hal::{Axis, Location, MAX_RANK, Transpose};

use crate::buffer::View;
use crate::layout::{PerAxis, Section};
use crate::{Context, Error, ErrorKind, Result};

/// A box of an array. It is not empty.
pub struct Block {
    /// Its lowest indices, counted from 0.
    pub corner: PerAxis<usize>,
    pub shape: PerAxis<usize>,
    /// The elements of one field that come before it in the messages. There each block has its fields one after another.
    pub place: usize,
}

/// Each list is sorted by shape, so that like blocks can share a copy.
pub struct Blocks {
    /// Of the arrays that are set, and of those that are read.
    pub shapes: [PerAxis<usize>; 2],
    pub sent: Vec<Block>,
    pub received: Vec<Block>,
    /// What this rank gives itself: where to, and where from.
    pub own: Vec<[Block; 2]>,
    /// Whether the last axis is the fastest in a message.
    pub is_row_major: bool,
}

/// Where a block lies on one side of a copy: its first element, counted from the memory's, and its strides.
type Side = (isize, PerAxis<isize>);

/// Each of the unsafe methods needs arrays that have passed [`check`](Self::check) and are the context's, outputs that
/// overlap nothing but a halo's own input, and a tray of their type for all of the fields.
impl Blocks {
    pub fn check(&self, name: impl Display, view: &View, is_output: bool) -> Result<()> {
        let needed = &self.shapes[usize::from(!is_output)];
        let shape = view.section.as_ref().map_or(std::slice::from_ref(&view.len), |section| &section.shape);
        if shape == &needed[..] {
            return Ok(());
        }
        let message = format!(
            "{name} has the shape {shape:?}, but this rank's part, with any ghost cells, has {needed:?}"
        );
        Err(Error::new(ErrorKind::LengthMismatch, message))
    }

    pub unsafe fn pack(&self, context: &Context, tray: &View, input: &View, field: [usize; 2]) -> Result<()> {
        let moves = self.sent.iter().map(|block| (block, self.packed(block, field), within(input, block)));
        // SAFETY: each block lies in both.
        unsafe { copy(context, tray, input, moves) }
    }

    pub unsafe fn unpack(
        &self,
        context: &Context,
        output: &View,
        tray: &View,
        field: [usize; 2],
    ) -> Result<()> {
        let moves =
            self.received.iter().map(|block| (block, within(output, block), self.packed(block, field)));
        // SAFETY: each block lies in both.
        unsafe { copy(context, output, tray, moves) }
    }

    pub unsafe fn copy_own(&self, context: &Context, output: &View, input: &View) -> Result<()> {
        let moves = self.own.iter().map(|[to, from]| (to, within(output, to), within(input, from)));
        // SAFETY: each block lies in its array. Within one array, ghost cells are set and the others are read.
        unsafe { copy(context, output, input, moves) }
    }

    fn packed(&self, block: &Block, [field, fields]: [usize; 2]) -> Side {
        let (rank, start) =
            (block.shape.len(), block.place * fields + field * block.shape.iter().product::<usize>());
        let order = (0..rank).map(|axis| if self.is_row_major { rank - 1 - axis } else { axis });
        (start as isize, Section::dense_strides(&block.shape, order))
    }
}

fn within(array: &View, block: &Block) -> Side {
    let strides =
        array.section.as_ref().map_or_else(|| PerAxis::from_iter([1]), |section| section.strides.clone());
    (block.corner.iter().zip(&strides).map(|(&index, stride)| index as isize * stride).sum(), strides)
}

fn moved(view: &View, elements: isize) -> Location {
    let first = view.first_element();
    first.memory.at(first.offset.wrapping_add_signed(elements * view.dtype.size() as isize))
}

/// Blocks of one shape that are evenly spaced become one copy with a further axis. That saves launches, and opposite faces
/// then share the cache lines at the ends of the rows.
unsafe fn copy<'a>(
    context: &Context,
    dst: &View,
    src: &View,
    moves: impl Iterator<Item = (&'a Block, Side, Side)>,
) -> Result<()> {
    let mut moves = moves.peekable();
    while let Some((Block { shape, .. }, (to, dst_strides), (from, src_strides))) = moves.next() {
        let axis =
            |k: usize| Axis { extent: shape[k], dst_stride: dst_strides[k], src_stride: src_strides[k] };
        let mut axes: PerAxis<Axis> = (0..shape.len()).map(axis).collect();
        if let Some((_, next_to, next_from)) = moves.peek().filter(|_| shape.len() < MAX_RANK) {
            let (dst_stride, src_stride) = (next_to.0 - to, next_from.0 - from);
            let mut count = 1;
            let is_at = |count: isize, (block, (at, _), (source, _)): &(&Block, Side, Side)| {
                block.shape == *shape && [at - to, source - from] == [count * dst_stride, count * src_stride]
            };
            while moves.next_if(|next| is_at(count, next)).is_some() {
                count += 1;
            }
            axes.push(Axis { extent: count as usize, dst_stride, src_stride });
        }
        let transpose = Transpose::new(moved(dst, to), moved(src, from), dst.dtype.size(), &axes)?;
        // SAFETY: the caller's sides hold the blocks, and share no element. No two blocks set the same one.
        unsafe { context.queue_copy(dst, src, transpose) }?;
    }
    Ok(())
}
