//! Copies the rows of a strided tile, with a loop for each kind of row.

use super::ahead::{Lines, TURN};
use super::cut::{Cut, Kind};
use super::walk::Tile;
use crate::simd::bytes::{LANE, Vector};
use crate::transpose::lines::{self, LINE};

/// The bytes by which prefetching leads long rows.
const LEAD_BYTES: usize = 4096;

/// Each unsafe method needs what [`copy`](Self::copy) does, and rows of its own kind that have so many `bytes`.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub cut: &'a Cut,
    pub tile: Tile,
}

impl Rows<'_> {
    /// # Safety
    /// The tile is one of a valid transpose that is cut so, and the CPU has `V`. If the rows are streamed, the thread then calls
    /// [`crate::streaming::fence`].
    #[inline(always)]
    pub unsafe fn copy<V: Vector>(&self, lines: &[Lines; 2]) {
        let bytes = self.tile.extents[0] * self.cut.size;
        // SAFETY: the caller promises it all. Each type has the element's size, and a row is as long as one or two of its pieces.
        unsafe {
            match self.cut.kind {
                Kind::Long { streams: true } => self.stream_long::<V>(bytes),
                Kind::Long { streams: false } => {
                    self.for_each(|dst, src| dst.copy_from_nonoverlapping(src, bytes))
                }
                Kind::Short { streams: true } => self.stream_short::<V>(bytes),
                Kind::Short { streams: false } => match bytes {
                    1 => self.copy_ends::<V, 1>(bytes),
                    2..=4 => self.copy_ends::<V, 2>(bytes),
                    5..=8 => self.copy_ends::<V, 4>(bytes),
                    9..=16 => self.copy_ends::<V, 8>(bytes),
                    17..=32 => self.copy_ends::<V, 16>(bytes),
                    33..=LINE => self.copy_ends::<V, 32>(bytes),
                    _ => self.copy_vectors::<V>(bytes),
                },
                Kind::Elements => match self.cut.size {
                    1 => self.copy_elements::<V, u8>(lines),
                    2 => self.copy_elements::<V, u16>(lines),
                    4 => self.copy_elements::<V, u32>(lines),
                    8 => self.copy_elements::<V, u64>(lines),
                    _ => self.copy_elements::<V, [u64; 2]>(lines),
                },
            }
        }
    }

    #[inline(always)]
    fn for_each(&self, mut visit: impl FnMut(*mut u8, *const u8)) {
        let Tile { dst, src, extents: [_, rows, planes], .. } = self.tile;
        let (across, beside) = (self.cut.axes[1], self.cut.axes[2]);
        for plane in 0..planes as isize {
            for row in 0..rows as isize {
                visit(
                    dst.wrapping_offset(plane * beside.dst_stride + row * across.dst_stride),
                    src.wrapping_offset(plane * beside.src_stride + row * across.src_stride),
                );
            }
        }
    }

    /// The same. If the tiles are far, `fetch` first gets the row's place in the next one, on either side.
    #[inline(always)]
    fn for_each_fetching(&self, fetch: impl Fn(*const u8), visit: impl Fn(*mut u8, *const u8)) {
        if !self.cut.is_far {
            return self.for_each(visit);
        }
        let [dst_lead, src_lead] = self.tile.leads;
        self.for_each(
            #[inline(always)]
            |dst, src| {
                fetch(dst.wrapping_add(dst_lead));
                fetch(src.wrapping_add(src_lead));
                visit(dst, src);
            },
        );
    }

    #[inline(always)]
    unsafe fn stream_long<V: Vector>(&self, bytes: usize) {
        let across = self.cut.axes[1];
        let lead = LEAD_BYTES.div_ceil(bytes) as isize * across.src_stride;
        // SAFETY: both ends hold the row and are apart, and the CPU has `V`.
        self.for_each(|dst, src| unsafe {
            lines::prefetch_ragged_ends::<V>(dst.wrapping_offset(across.dst_stride), bytes);
            V::enabled(
                #[inline(always)]
                move || lines::stream_run::<V>(dst, src, bytes, lead),
            );
        });
    }

    #[inline(always)]
    unsafe fn stream_short<V: Vector>(&self, bytes: usize) {
        let [dst_lead, src_lead] = self.tile.leads;
        // SAFETY: both ends hold the row and are apart, and the CPU has `V`.
        unsafe {
            V::enabled(
                #[inline(always)]
                move || {
                    self.for_each(
                        #[inline(always)]
                        |dst, src| {
                            prefetch_row::<V>(src.wrapping_add(src_lead), bytes);
                            lines::prefetch_ragged_ends::<V>(dst.wrapping_add(dst_lead), bytes);
                            lines::stream_part::<V>(dst, src, bytes, true, |_| {});
                        },
                    );
                },
            );
        }
    }

    /// Copies the first and the last `PIECE` bytes of each row.
    #[inline(never)]
    unsafe fn copy_ends<V: Vector, const PIECE: usize>(&self, bytes: usize) {
        self.for_each_fetching(
            |row| {
                lines::prefetch::<V>(row);
                // A shorter row seldom has a second line.
                if PIECE >= LANE {
                    lines::prefetch::<V>(row.wrapping_add(bytes - 1));
                }
            },
            // SAFETY: both ends hold the row, which is no shorter than a piece.
            |dst, src| unsafe {
                dst.copy_from_nonoverlapping(src, PIECE);
                dst.add(bytes - PIECE).copy_from_nonoverlapping(src.add(bytes - PIECE), PIECE);
            },
        );
    }

    #[inline(always)]
    unsafe fn copy_vectors<V: Vector>(&self, bytes: usize) {
        // SAFETY: both ends hold the row and are apart, and the CPU has `V`.
        unsafe {
            V::enabled(
                #[inline(always)]
                move || {
                    self.for_each_fetching(
                        |row| prefetch_row::<V>(row, bytes),
                        #[inline(always)]
                        |dst, src| lines::copy::<V>(dst, src, bytes),
                    );
                },
            );
        }
    }

    /// The compiler makes vectors of a row that is filled or mirrored, once it knows the steps. It is not given `V`'s
    /// instructions, since gathers are slower than single loads.
    #[inline(never)]
    unsafe fn copy_elements<V: Vector, T: Copy>(&self, lines: &[Lines; 2]) {
        let (along, size) = (self.cut.axes[0], size_of::<T>() as isize);
        // SAFETY: these are the rows' steps.
        unsafe {
            match [along.dst_stride / size, along.src_stride / size] {
                [1, 0] => self.copy_by_steps::<V, T, 1>([1, 0], lines),
                [1, -1] => self.copy_by_steps::<V, T, 1>([1, -1], lines),
                [-1, 1] => self.copy_by_steps::<V, T, 1>([-1, 1], lines),
                [1, src_step] => self.copy_by_steps::<V, T, 4>([1, src_step], lines),
                steps => self.copy_by_steps::<V, T, 4>(steps, lines),
            }
        }
    }

    #[inline(always)]
    unsafe fn copy_by_steps<V: Vector, T: Copy, const N: usize>(
        &self,
        steps: [isize; 2],
        lines: &[Lines; 2],
    ) {
        let Tile { dst, src, extents: [columns, ..], leads } = self.tile;
        // SAFETY: it is given a row, and columns of the tile.
        let copy = |dst: *mut u8, src: *const u8, first: usize, count| unsafe {
            let (dst, src) = (
                dst.cast::<T>().offset(first as isize * steps[0]),
                src.cast::<T>().offset(first as isize * steps[1]),
            );
            copy_row::<T, N>(dst, src, steps, count);
        };
        if !self.cut.is_far {
            return self.for_each(|dst, src| copy(dst, src, 0, columns));
        }
        let (mut to, mut from) =
            (lines[0].ahead(dst.wrapping_add(leads[0])), lines[1].ahead(src.wrapping_add(leads[1])));
        self.for_each(
            #[inline(always)]
            |dst, src| {
                for first in (0..columns).step_by(TURN) {
                    to.take_turn::<V>();
                    from.take_turn::<V>();
                    copy(dst, src, first, TURN.min(columns - first));
                }
            },
        );
    }
}

/// Loads `N` elements before it stores them.
///
/// # Safety
/// Both ends have `count` elements, which are these steps apart.
#[inline(always)]
unsafe fn copy_row<T: Copy, const N: usize>(
    mut dst: *mut T,
    mut src: *const T,
    [dst_step, src_step]: [isize; 2],
    count: usize,
) {
    // SAFETY: the groups and the rest are those elements.
    unsafe {
        for _ in 0..count / N {
            let elements: [T; N] = std::array::from_fn(|k| *src.offset(k as isize * src_step));
            (0..N).for_each(|k| *dst.offset(k as isize * dst_step) = elements[k]);
            (dst, src) =
                (dst.wrapping_offset(N as isize * dst_step), src.wrapping_offset(N as isize * src_step));
        }
        (0..(count % N) as isize).for_each(|k| *dst.offset(k * dst_step) = *src.offset(k * src_step));
    }
}

#[inline(always)]
fn prefetch_row<V: Vector>(row: *const u8, bytes: usize) {
    (0..bytes - 1).step_by(LINE).for_each(|at| lines::prefetch::<V>(row.wrapping_add(at)));
    lines::prefetch::<V>(row.wrapping_add(bytes - 1));
}
