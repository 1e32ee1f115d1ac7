//! Tridiagonal solves. Lines are taken in groups, so that a vector's lanes are on different lines.

mod seams;
mod sweep;
mod turned;

use std::mem::MaybeUninit;
use std::ops::Range;

use devmath_hal::{Axis, DType, InstructionSet, LineSolve, Result};

use self::seams::Seams;
use self::sweep::{BLOCK, Float, Sweep};
use self::turned::{Lines, WIDEST};
use crate::compiled::Aligned;
use crate::lookahead::{prefetch, prefetch_bytes};
use crate::memory::{CACHE_LINE, pointer};
use crate::pieces::even;
use crate::simd::bytes::Vector;
use crate::simd::{Simd, with_simd};
use crate::{room, streaming};

/// The most bytes of a group's rows. Memory gives long rows faster, but they must stay cached between the sweeps.
const GROUP_BYTES: usize = 512 << 10;
const ROW_BYTES: usize = 4096;

/// The same for whole rows with at most ghost cells between them. One unbroken stream is worth a trip to the last cache.
const PLANE_BYTES: usize = 4 << 20;

/// The rows by which prefetching leads the forward sweep.
const LEAD: usize = 2;

/// Fewer neighbours than this do not fill the vectors.
const NARROWEST: usize = 16;

/// A thread's rows.
pub type Scratch = Vec<MaybeUninit<Aligned<[u8; CACHE_LINE]>>>;

/// A solve cut into groups, each of which has some lines that follow one another along one axis.
pub struct Groups<'a> {
    solve: &'a LineSolve,
    instructions: InstructionSet,
    axis: usize,
    width: usize,
    /// Whether a group's lines have their elements side by side, in the source and the destination.
    lie_in_rows: bool,
    /// Whether the solution should bypass the cache.
    streams: bool,
}

/// The first elements of a group, and the number of its lines.
struct Group<T> {
    dst: *mut T,
    src: *mut T,
    width: usize,
}

/// A group whose sweep is under way, if there is one.
type Moving<'a, T> = Option<(Group<T>, Sweep<'a, T>)>;

impl<'a> Groups<'a> {
    pub fn new(solve: &'a LineSolve, instructions: InstructionSet, threads: usize, streams: bool) -> Self {
        let (axes, size) = (solve.starts.axes(), solve.dtype.size());
        let longest = (0..axes.len()).max_by_key(|&axis| axes[axis].extent).unwrap_or(0);
        let axis = if axes[0].extent >= NARROWEST { 0 } else { longest };
        let Axis { extent, dst_stride, src_stride } = axes[axis];
        let lie_in_rows = (dst_stride, src_stride) == (1, 1);
        let Axis { extent: n, dst_stride: dst_pitch, src_stride: src_pitch } = solve.along;
        let is_unbroken = dst_pitch.unsigned_abs().max(src_pitch.unsigned_abs()) <= extent + extent / 8;
        let is_shared_evenly = solve.starts.element_count() / extent >= 8 * (threads - 1);
        let is_plane = streams
            && is_unbroken
            && is_shared_evenly
            && extent * size <= (PLANE_BYTES / n).min(2 * ROW_BYTES);
        let fitting = if is_plane { extent } else { (GROUP_BYTES / n).min(ROW_BYTES) / size };
        let widest = if lie_in_rows {
            fitting.min(solve.starts.element_count() / threads).max(NARROWEST)
        } else {
            WIDEST
        };
        let width = even(extent, widest).next_multiple_of(NARROWEST).min(extent);
        Self {
            solve,
            instructions,
            axis,
            width,
            lie_in_rows,
            streams: streams && width * size >= 4 * CACHE_LINE,
        }
    }

    pub fn count(&self) -> usize {
        let extent = self.solve.starts.axes()[self.axis].extent;
        self.solve.starts.element_count() / extent * extent.div_ceil(self.width)
    }

    /// Room for the sweeps, and then for any seams.
    pub fn scratch(&self) -> Result<Scratch> {
        let seams = if self.streams && self.lie_in_rows { self.solve.along.extent } else { 0 };
        room::reserved(self.sweep_bytes().div_ceil(CACHE_LINE) + seams)
    }

    /// Of a group, one more row, and two corners.
    fn sweep_bytes(&self) -> usize {
        (self.solve.along.extent + 3).saturating_mul(self.pitch() * self.solve.dtype.size())
    }

    /// The elements from one row of scratch memory to the next. Rows a power of two apart would share a few sets of the cache.
    fn pitch(&self) -> usize {
        let in_line = CACHE_LINE / self.solve.dtype.size();
        if self.width <= NARROWEST { self.width } else { self.width.next_multiple_of(in_line) | in_line }
    }

    /// # Safety
    /// The solve is valid, no other thread runs these groups, and the CPU has the instructions, with AVX2 if it streams.
    /// The scratch memory is from [`scratch`](Self::scratch).
    pub unsafe fn solve(&self, groups: Range<usize>, scratch: &mut Scratch) {
        let solve: unsafe fn(&Self, Range<usize>, *mut u8) = with_simd!(self.instructions, S => if self.solve.dtype == DType::F32 { run::<f32> } else { run::<f64> }, where
            unsafe fn run<T: Float>(all: &Groups<'_>, groups: Range<usize>, scratch: *mut u8) {
                // SAFETY: the caller of `solve` vouches for the groups and the memory, and `T` is the solve's type.
                unsafe {
                    match all.lie_in_rows {
                        true => all.solve_rows::<T>(groups, scratch.cast()),
                        false => all.solve_turned::<<S as Simd>::Bytes, T>(groups, scratch.cast()),
                    }
                }
            }
        );
        // SAFETY: the loop is for the solve's type and these instructions.
        unsafe { solve(self, groups, scratch.as_mut_ptr().cast()) };
        if self.streams {
            streaming::fence();
        }
    }

    /// One group's backward sweep takes turns with the next one's forward sweep, so that memory is read and written at
    /// the same time. The second fills each row that the first has left, and so runs through them the other way.
    #[inline(always)]
    unsafe fn solve_rows<T: Float>(&self, groups: Range<usize>, scratch: *mut T) {
        let mut behind: Moving<'_, T> = None;
        let mut seams = Seams::new(scratch.wrapping_byte_add(self.sweep_bytes()).cast());
        for number in groups.start..=groups.end {
            let ahead = (number < groups.end).then(|| {
                let group = self.group::<T>(number);
                // SAFETY: the solve is valid.
                let sweep = unsafe { self.sweep(scratch, group.width, number % 2 == 1) };
                (group, sweep)
            });
            let spans = [&behind, &ahead].map(|moving| {
                moving.as_ref().map(|(group, _)| group.dst.addr()..group.dst.wrapping_add(group.width).addr())
            });
            seams.move_on(spans);
            for i in 0..self.solve.along.extent {
                // SAFETY: each group has these rows, and the two sweeps are one row apart in the scratch memory.
                unsafe {
                    let [done, written] = self.step_together(&behind, &ahead, i);
                    self.step_in_turn(&behind, &ahead, i, done..self.width);
                    self.write(&behind, &seams, i, written);
                }
            }
            behind = ahead;
        }
    }

    /// Takes step `i` of both sweeps in one loop, on the first so many lines. It gives their number, and the number whose
    /// solution it has written.
    #[inline(always)]
    unsafe fn step_together<T: Float>(
        &self,
        behind: &Moving<'_, T>,
        ahead: &Moving<'_, T>,
        i: usize,
    ) -> [usize; 2] {
        let Axis { extent: n, dst_stride, src_stride } = self.solve.along;
        let (Some((old, leaving)), Some((new, coming))) = (behind, ahead) else { return [0; 2] };
        if !self.streams || i == 0 || i == n - 1 {
            return [0; 2];
        }
        let dst = old.dst.wrapping_offset((n - 1 - i) as isize * dst_stride);
        let [src, later] = [i, i + LEAD].map(|row| new.src.wrapping_offset(row as isize * src_stride));
        let width = old.width.min(new.width);
        let lines = width - width % BLOCK;
        let is_aligned = dst.addr().is_multiple_of(CACHE_LINE);
        // SAFETY: both groups have these lines, which are whole blocks, and streaming means AVX2.
        unsafe {
            let rows = [if is_aligned { dst } else { std::ptr::null_mut() }, src, later];
            match self.solve.is_periodic {
                true => sweep::both::<T, true>([leaving, coming], i, lines, rows),
                false => sweep::both::<T, false>([leaving, coming], i, lines, rows),
            }
        }
        // Those prefetches miss the last line of a ragged row.
        prefetch(later.wrapping_add(lines).addr());
        [lines, if is_aligned { lines } else { 0 }]
    }

    /// Takes step `i` of one sweep and then of the other, on those of these lines that each has.
    #[inline(always)]
    unsafe fn step_in_turn<T: Float>(
        &self,
        behind: &Moving<'_, T>,
        ahead: &Moving<'_, T>,
        i: usize,
        lines: Range<usize>,
    ) {
        let Axis { extent: n, src_stride, .. } = self.solve.along;
        // SAFETY: a part has only lines of its group, and the caller takes the steps in their order.
        unsafe {
            if let Some(part) = behind.as_ref().and_then(|(_, sweep)| sweep.part(&lines)) {
                part.backward(n - 1 - i);
            }
            if let Some((Group { src, .. }, sweep)) = ahead
                && let Some(part) = sweep.part(&lines)
            {
                let row = |number: usize| src.add(lines.start).wrapping_offset(number as isize * src_stride);
                prefetch_bytes(row(i + LEAD).addr(), part.width * size_of::<T>());
                part.forward(i, row(i));
            }
        }
    }

    /// Writes the row that step `i` of the backward sweep has finished, from line `first` on.
    #[inline(always)]
    unsafe fn write<T: Float>(&self, behind: &Moving<'_, T>, seams: &Seams, i: usize, first: usize) {
        let Some((group, sweep)) = behind else { return };
        let Axis { extent: n, dst_stride, .. } = self.solve.along;
        let (back, size) = (n - 1 - i, size_of::<T>());
        let (src, dst) = (sweep.row(back), group.dst.wrapping_offset(back as isize * dst_stride));
        // SAFETY: both rows have the group's width. A solve that streams has AVX2 and room for seams, and ends in a fence.
        unsafe {
            if !self.streams {
                return dst.copy_from_nonoverlapping(src, group.width);
            }
            seams.prefetch(dst.wrapping_offset(-2 * LEAD as isize * dst_stride).cast(), group.width * size);
            seams.write(back, src.cast(), dst.cast(), first * size..group.width * size);
        }
    }

    #[inline(always)]
    unsafe fn solve_turned<V: Vector, T: Float>(&self, groups: Range<usize>, scratch: *mut T) {
        let (along, across) = (self.solve.along, self.solve.starts.axes()[self.axis]);
        let source = |first| Lines { first, along: along.src_stride, across: across.src_stride };
        let mut next = self.group::<T>(groups.start);
        for number in groups {
            let Group { dst, src, width } = std::mem::replace(&mut next, self.group(number + 1));
            let dst = Lines { first: dst, along: along.dst_stride, across: across.dst_stride };
            // SAFETY: the solve is valid and has this group, and the scratch memory has room for it.
            unsafe {
                turned::solve::<V, T>(self.sweep(scratch, width, false), [dst, source(src), source(next.src)])
            };
        }
    }

    #[inline(always)]
    unsafe fn sweep<T>(&self, scratch: *mut T, width: usize, is_reversed: bool) -> Sweep<'a, T> {
        let (n, pitch) = (self.solve.along.extent, self.pitch());
        let row = |number: usize| scratch.wrapping_add(number * pitch);
        Sweep {
            // SAFETY: a valid solve has factors of its type for each row, and nothing writes to them.
            factors: unsafe { std::slice::from_raw_parts(pointer(self.solve.factors.at(0)), n) },
            is_periodic: self.solve.is_periodic,
            width,
            first_row: row(if is_reversed { n } else { 0 }),
            pitch: if is_reversed { -(pitch as isize) } else { pitch as isize },
            corner: row(n + 1 + usize::from(is_reversed)),
        }
    }

    /// After the last one comes the first.
    fn group<T>(&self, mut number: usize) -> Group<T> {
        let starts = &self.solve.starts;
        let mut group = Group { dst: pointer::<T>(starts.dst), src: pointer(starts.src), width: 0 };
        for (axis, &Axis { extent, dst_stride, src_stride }) in starts.axes().iter().enumerate() {
            let step = if axis == self.axis { self.width } else { 1 };
            let index = number % extent.div_ceil(step) * step;
            number /= extent.div_ceil(step);
            group.dst = group.dst.wrapping_offset(index as isize * dst_stride);
            group.src = group.src.wrapping_offset(index as isize * src_stride);
            group.width = group.width.max(step.min(extent - index));
        }
        group
    }
}
