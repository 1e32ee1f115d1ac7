//! Copies with any strides, in tiles of three axes that stay in the first cache. Nothing passes through a buffer.

mod ahead;
mod cursor;
mod cut;
mod rows;

use std::ops::Range;

use devmath_hal::{Axis, InstructionSet, Location, Transpose};

use self::ahead::LineList;
pub use self::ahead::{LEAD_BYTES, lead_of_rows};
use self::cursor::{Tile, TileCursor};
use self::cut::{Cut, streams};
pub use self::cut::{Kind, TILE_RANK};
use self::rows::Rows;
use super::axes::{self, in_bytes};
use super::lines::LINE;
use super::matrix::Plan;
use crate::memory::pointer;
use crate::simd::bytes::Vector;
use crate::simd::{Simd, with_simd};

/// A copy cut into tiles that threads can take in any order.
pub struct Strided {
    dst: Location,
    src: Location,
    pub cut: Cut,
}

impl Strided {
    pub fn new(transpose: &Transpose, plan: Plan) -> Self {
        Self { dst: transpose.dst, src: transpose.src, cut: Cut::new(transpose, plan) }
    }

    /// Whether a copy has long cells that a buffer would not help: none has a neighbour in the destination, or none has one
    /// in the source and each can be streamed by itself.
    pub fn is_quickest(transpose: &Transpose, plan: Plan) -> bool {
        let cell = axes::cell(transpose);
        let lies_alone =
            |stride: fn(Axis) -> isize| in_bytes(transpose).all(|axis| stride(axis).unsigned_abs() != cell);
        cell >= LINE
            && (lies_alone(|axis| axis.dst_stride)
                || lies_alone(|axis| axis.src_stride) && streams(transpose, plan))
    }

    pub fn count(&self) -> usize {
        self.cut.count()
    }

    /// # Safety
    /// The transpose is valid, the CPU has `V`, and `tiles` lie below [`count`](Self::count). Unless the plan was for the
    /// caches, the thread then calls [`crate::streaming::fence`].
    #[inline(never)]
    pub unsafe fn copy<V: Vector>(&self, tiles: Range<usize>) {
        let (cut, mut lists) = (&self.cut, [LineList::default(), LineList::default()]);
        let lists_lines = cut.is_far && cut.kind == Kind::Elements;
        if lists_lines {
            lists[0].list(cut, |axis| axis.dst_stride);
            lists[1].list(cut, |axis| axis.src_stride);
        }
        let mut cursor = TileCursor::new(cut, pointer(self.dst), pointer(self.src), tiles.start);
        for _ in tiles {
            // SAFETY: the tile is one of a valid transpose, and the caller promises the rest.
            unsafe { Rows { cut, tile: cursor.advance() }.copy::<V>(lists_lines.then_some(&lists)) };
        }
    }
}

/// Copies elements of `size` bytes that fit in the first cache. The strides count bytes. Unless both `leads` are 0, contiguous
/// rows prefetch what lies so many bytes further on in the destination and in the source.
///
/// # Safety
/// Both ends have the elements, which are aligned to their size or to 8. The ends are apart, and the CPU has the instructions.
pub unsafe fn copy_tile(
    instructions: InstructionSet,
    size: usize,
    axes: [Axis; TILE_RANK],
    (dst, src): (*mut u8, *const u8),
    leads: [isize; 2],
) {
    let cut = &Cut::whole(size, axes, leads != [0; 2]);
    let rows = Rows { cut, tile: Tile { dst, src, extents: cut.lengths, leads } };
    // SAFETY: the caller promises it all, and nothing is streamed.
    unsafe { with_simd!(instructions, S => rows.copy::<<S as Simd>::Bytes>(None)) }
}
