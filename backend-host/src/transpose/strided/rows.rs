//! Copies the rows of a strided tile, with a loop for each kind of row.

use std::hint::black_box;

use super::ahead::{BATCH, LineList, lead_of_rows};
use super::cursor::Tile;
use super::cut::{Cut, Kind};
use crate::pieces::cover;
use crate::simd::bytes::{LANE, Vector};
use crate::transpose::lines::{self, LINE};

/// Each unsafe method needs what [`copy`](Self::copy) does, and rows of its own kind that have so many `bytes`.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub cut: &'a Cut,
    pub tile: Tile,
}

impl Rows<'_> {
    /// Rows of single elements prefetch the next tile if they are given the `lists` of its lines, in the destination and in the source.
    ///
    /// # Safety
    /// The tile is one of a valid transpose that is cut so, and the CPU has `V`. If the rows are streamed, the thread then calls
    /// [`crate::streaming::fence`].
    #[inline(always)]
    pub unsafe fn copy<V: Vector>(&self, lists: Option<&[LineList; 2]>) {
        let bytes = self.tile.extents[0] * self.cut.size;
        // SAFETY: the caller promises it all. Each type has the element's size, and a row is as long as one or two of its pieces.
        unsafe {
            match self.cut.kind {
                Kind::Long { streams: true } => self.stream_long::<V>(bytes),
                // The last tile of a long row may have a sliver of it.
                Kind::Long { streams: false } if self.cut.is_far && bytes > LINE => {
                    self.copy_vectors::<V>(bytes)
                }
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
                    1 => self.copy_elements::<V, u8>(lists),
                    2 => self.copy_elements::<V, u16>(lists),
                    4 => self.copy_elements::<V, u32>(lists),
                    8 => self.copy_elements::<V, u64>(lists),
                    _ => self.copy_elements::<V, [u64; 2]>(lists),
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

    /// The same, in a function that is compiled for `V`'s instructions.
    #[inline(always)]
    unsafe fn for_each_with<V: Vector>(&self, visit: impl FnMut(*mut u8, *const u8)) {
        // SAFETY: the CPU has `V`.
        unsafe {
            V::enabled(
                #[inline(always)]
                move || self.for_each(visit),
            );
        }
    }

    #[inline(always)]
    unsafe fn stream_long<V: Vector>(&self, bytes: usize) {
        let across = self.cut.axes[1];
        let lead = lead_of_rows(bytes, across.src_stride);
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
            self.for_each_with::<V>(
                #[inline(always)]
                move |dst, src| {
                    prefetch_row::<V>(src.wrapping_offset(src_lead), bytes);
                    lines::prefetch_ragged_ends::<V>(dst.wrapping_offset(dst_lead), bytes);
                    lines::stream_part::<V>(dst, src, bytes, true, |_| {});
                },
            );
        }
    }

    /// Copies the first and the last `PIECE` bytes of each row.
    #[inline(never)]
    unsafe fn copy_ends<V: Vector, const PIECE: usize>(&self, bytes: usize) {
        // SAFETY: both ends hold the row, which is no shorter than a piece.
        let copy = |dst: *mut u8, src: *const u8| unsafe {
            dst.copy_from_nonoverlapping(src, PIECE);
            dst.add(bytes - PIECE).copy_from_nonoverlapping(src.add(bytes - PIECE), PIECE);
        };
        if !self.cut.is_far {
            return self.for_each(copy);
        }
        let [dst_lead, src_lead] = self.tile.leads;
        self.for_each(|dst, src| {
            for later in [dst.wrapping_offset(dst_lead), src.wrapping_offset(src_lead)] {
                lines::prefetch::<V>(later);
                // A shorter row seldom has a second line.
                if PIECE >= LANE {
                    lines::prefetch::<V>(later.wrapping_add(bytes - 1));
                }
            }
            copy(dst, src);
        });
    }

    /// For rows of more than a line.
    #[inline(always)]
    unsafe fn copy_vectors<V: Vector>(&self, bytes: usize) {
        let [dst_lead, src_lead] = self.tile.leads;
        // SAFETY: both ends hold the row and are apart, and the CPU has `V`.
        unsafe {
            if !self.cut.is_far {
                return self.for_each_with::<V>(
                    #[inline(always)]
                    move |dst, src| lines::copy::<V>(dst, src, bytes),
                );
            }
            self.for_each_with::<V>(
                #[inline(always)]
                move |dst, src| {
                    let fetch = |at: usize| {
                        lines::prefetch::<V>(dst.add(at).wrapping_offset(dst_lead));
                        lines::prefetch::<V>(src.add(at).wrapping_offset(src_lead));
                    };
                    cover(
                        bytes,
                        LINE,
                        #[inline(always)]
                        |at| {
                            fetch(at);
                            dst.add(at).copy_from_nonoverlapping(src.add(at), LINE);
                        },
                    );
                    fetch(bytes - 1);
                },
            );
        }
    }

    /// The compiler makes vectors of a row that is filled or mirrored, once it knows the steps. It is not given `V`'s
    /// instructions, since gathers are slower than single loads.
    #[inline(never)]
    unsafe fn copy_elements<V: Vector, T: Copy>(&self, lists: Option<&[LineList; 2]>) {
        let (along, size) = (self.cut.axes[0], size_of::<T>() as isize);
        // Left in sight, each multiple would be an addition that waits for the one before.
        let (multiples, one) = (|step: isize| black_box([1, 2, 3, 4].map(|k| k * step)), [1, 2, 3, 4]);
        // SAFETY: these are the rows' steps.
        unsafe {
            match [along.dst_stride / size, along.src_stride / size] {
                [1, 0] => self.copy_by_steps::<V, T, 1>([[1], [0]], lists),
                [1, -1] => self.copy_by_steps::<V, T, 1>([[1], [-1]], lists),
                [-1, 1] => self.copy_by_steps::<V, T, 1>([[-1], [1]], lists),
                [1, src] => self.copy_by_steps::<V, T, 4>([one, multiples(src)], lists),
                [dst, 1] => self.copy_by_steps::<V, T, 4>([multiples(dst), one], lists),
                steps => self.copy_by_steps::<V, T, 4>(steps.map(multiples), lists),
            }
        }
    }

    #[inline(always)]
    unsafe fn copy_by_steps<V: Vector, T: Copy, const N: usize>(
        &self,
        steps: Steps<N>,
        lists: Option<&[LineList; 2]>,
    ) {
        let Tile { dst, src, extents: [columns, ..], leads } = self.tile;
        // SAFETY: it is given a row, and columns of the tile.
        let copy = |dst: *mut u8, src: *const u8, first: usize, count| unsafe {
            let [to, from] = steps.map(|side| first as isize * side[0]);
            copy_row::<T, N>(dst.cast::<T>().offset(to), src.cast::<T>().offset(from), steps, count);
        };
        let Some([to, from]) = lists else { return self.for_each(|dst, src| copy(dst, src, 0, columns)) };
        let (mut to, mut from) =
            (to.ahead(dst.wrapping_offset(leads[0])), from.ahead(src.wrapping_offset(leads[1])));
        self.for_each(
            #[inline(always)]
            |dst, src| {
                for first in (0..columns).step_by(BATCH) {
                    to.fetch_batch::<V>();
                    from.fetch_batch::<V>();
                    copy(dst, src, first, BATCH.min(columns - first));
                }
            },
        );
    }
}

/// The step from element to element times 1 to `N`, in the destination and in the source.
type Steps<const N: usize> = [[isize; N]; 2];

/// # Safety
/// Both ends have `count` elements, which are these steps apart.
#[inline(always)]
unsafe fn copy_row<T: Copy, const N: usize>(
    mut dst: *mut T,
    mut src: *const T,
    [to, from]: Steps<N>,
    count: usize,
) {
    // SAFETY: the groups and the rest are those elements.
    unsafe {
        for _ in 0..count / N {
            *dst = *src;
            (0..N - 1).for_each(|k| *dst.offset(to[k]) = *src.offset(from[k]));
            (dst, src) = (dst.wrapping_offset(to[N - 1]), src.wrapping_offset(from[N - 1]));
        }
        (0..(count % N) as isize).for_each(|k| *dst.offset(k * to[0]) = *src.offset(k * from[0]));
    }
}

#[inline(always)]
fn prefetch_row<V: Vector>(row: *const u8, bytes: usize) {
    (0..bytes - 1).step_by(LINE).for_each(|at| lines::prefetch::<V>(row.wrapping_add(at)));
    lines::prefetch::<V>(row.wrapping_add(bytes - 1));
}
