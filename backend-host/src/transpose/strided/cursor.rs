//! Goes from one strided tile to the next without dividing.

use devmath_hal::MAX_RANK;

use super::cut::{Cut, TILE_RANK};

#[derive(Clone, Copy)]
pub struct Tile {
    pub dst: *mut u8,
    pub src: *const u8,
    pub extents: [usize; TILE_RANK],
    /// The bytes to the next tile, in the destination and in the source. The first tile follows the last.
    pub leads: [isize; 2],
}

pub struct TileCursor<'a> {
    cut: &'a Cut,
    dst: *mut u8,
    src: *const u8,
    /// The tile's first index along each axis.
    starts: [usize; MAX_RANK],
}

impl<'a> TileCursor<'a> {
    /// Starts at this `tile` of a copy whose first element is at `dst` and `src`.
    #[inline]
    pub fn new(cut: &'a Cut, dst: *mut u8, src: *const u8, mut tile: usize) -> Self {
        let mut cursor = Self { cut, dst, src, starts: [0; MAX_RANK] };
        for (axis, (extent, length)) in cut.extents_and_lengths().enumerate() {
            if tile > 0 {
                let count = extent.div_ceil(length);
                cursor.go_to(axis, tile % count * length);
                tile /= count;
            }
        }
        cursor
    }

    /// Gives the tile that it leaves.
    #[inline(always)]
    pub fn advance(&mut self) -> Tile {
        let Self { cut, dst, src, .. } = *self;
        let extents =
            std::array::from_fn(|axis| cut.lengths[axis].min(cut.axes[axis].extent - self.starts[axis]));
        for (axis, (extent, length)) in cut.extents_and_lengths().enumerate() {
            let next = self.starts[axis] + length;
            self.go_to(axis, if next < extent { next } else { 0 });
            if next < extent {
                break;
            }
        }
        let leads = [self.dst.addr().wrapping_sub(dst.addr()), self.src.addr().wrapping_sub(src.addr())]
            .map(usize::cast_signed);
        Tile { dst, src, extents, leads }
    }

    #[inline(always)]
    fn go_to(&mut self, axis: usize, start: usize) {
        let steps = start as isize - std::mem::replace(&mut self.starts[axis], start) as isize;
        self.dst = self.dst.wrapping_offset(steps * self.cut.axes[axis].dst_stride);
        self.src = self.src.wrapping_offset(steps * self.cut.axes[axis].src_stride);
    }
}
