//! The two sweeps of a tridiagonal solve, on rows that have an element of each of several lines.

use std::ops::{Add, Mul, Range, Sub};

use devmath_hal::{Arithmetic, LineSolve, STREAMING_STEP};

use crate::lookahead::prefetch_bytes;
use crate::streaming;

/// The lines that a loop takes at a time.
pub const BLOCK: usize = STREAMING_STEP;

pub trait Float: Arithmetic + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {}

impl Float for f32 {}
impl Float for f64 {}

/// A group of lines in scratch memory.
#[derive(Clone, Copy)]
pub struct Sweep<'a, T> {
    pub factors: &'a [[T; LineSolve::FACTORS]],
    pub is_periodic: bool,
    /// The number of lines.
    pub width: usize,
    pub first_row: *mut T,
    /// The elements from one row to the next.
    pub pitch: isize,
    /// A further row. For a periodic matrix it holds the running sum `t`, and then the last element of the solution.
    pub corner: *mut T,
}

impl<T: Float> Sweep<'_, T> {
    #[inline(always)]
    pub fn row(&self, i: usize) -> *mut T {
        self.first_row.wrapping_offset(i as isize * self.pitch)
    }

    /// Those of these lines that it has, if there are any.
    #[inline(always)]
    pub fn part(&self, lines: &Range<usize>) -> Option<Self> {
        let [first_row, corner] = [self.first_row, self.corner].map(|row| row.wrapping_add(lines.start));
        let width = lines.end.min(self.width).saturating_sub(lines.start);
        (width > 0).then_some(Self { first_row, corner, width, ..*self })
    }

    /// Sets row `i` to `y[i]`.
    ///
    /// # Safety
    /// The earlier rows have been set. `d` has `width` elements, and is this row or lies outside the scratch memory.
    #[inline(always)]
    pub unsafe fn forward(&self, i: usize, d: *const T) {
        let ([m, _, _, g, _], y, t) = (self.factors[i], self.row(i), self.corner);
        let (before, is_last) = (y.wrapping_offset(-self.pitch), i + 1 == self.factors.len());
        // SAFETY: every row has `width` elements, and those that are read have been set.
        unsafe {
            match i {
                0 => self.set(y, [d], |[d]| d),
                _ if is_last && self.is_periodic => return self.set(y, [d, t], |[d, t]| d - t),
                _ => self.set(y, [d, before], |[d, before]| d - m * before),
            }
            match i {
                _ if !self.is_periodic => {}
                0 => self.set(t, [y], |[y]| g * y),
                _ => self.set(t, [t, y], |[t, y]| t + g * y),
            }
        }
    }

    /// Turns row `i` into `x[i]`.
    ///
    /// # Safety
    /// The forward sweep is done, and so is this for the later rows. The next of those is still there.
    #[inline(always)]
    pub unsafe fn backward(&self, i: usize) {
        let ([_, r, e, _, h], x) = (self.factors[i], self.row(i));
        let (after, last) = (x.wrapping_offset(self.pitch), self.corner);
        // SAFETY: every row has `width` elements, and those that are read have been set.
        unsafe {
            if i + 1 == self.factors.len() {
                self.set(x, [x], |[y]| y * r);
                self.set(last, [x], |[x]| x);
            } else if self.is_periodic {
                self.set(x, [x, last, after], |[y, last, after]| (y * r - h * last) - e * after);
            } else {
                self.set(x, [x, after], |[y, after]| y * r - e * after);
            }
        }
    }

    /// [`forward`](Self::forward) on rows that hold their `d`. A group of one block keeps the row before in registers, since
    /// a step would otherwise wait for it to come back from memory. It calls `meanwhile` for each row.
    #[inline(always)]
    pub unsafe fn forward_in_place(&self, rows: Range<usize>, mut meanwhile: impl FnMut()) {
        // SAFETY: as for `forward`, and the rows of the second way are one block wide and are not the first or the last.
        unsafe {
            if !self.is_inner_block(&rows) {
                return rows.for_each(
                    #[inline(always)]
                    |i| {
                        meanwhile();
                        self.forward(i, self.row(i))
                    },
                );
            }
            let corner = self.corner.cast::<[T; BLOCK]>();
            let mut y = *self.block(rows.start - 1);
            let mut t = if self.is_periodic { *corner } else { y };
            for i in rows {
                meanwhile();
                let ([m, _, _, g, _], d) = (self.factors[i], *self.block(i));
                for k in 0..BLOCK {
                    y[k] = d[k] - m * y[k];
                    t[k] = t[k] + g * y[k];
                }
                *self.block(i) = y;
            }
            if self.is_periodic {
                *corner = t;
            }
        }
    }

    /// The same for [`backward`](Self::backward).
    #[inline(always)]
    pub unsafe fn backward_in_place(&self, rows: Range<usize>, mut meanwhile: impl FnMut()) {
        // SAFETY: as above.
        unsafe {
            if !self.is_inner_block(&rows) {
                return rows.rev().for_each(
                    #[inline(always)]
                    |i| {
                        meanwhile();
                        self.backward(i)
                    },
                );
            }
            let (mut x, last) = (*self.block(rows.end), *self.corner.cast::<[T; BLOCK]>());
            for i in rows.rev() {
                meanwhile();
                let ([_, r, e, _, h], y) = (self.factors[i], *self.block(i));
                for k in 0..BLOCK {
                    let own = if self.is_periodic { y[k] * r - h * last[k] } else { y[k] * r };
                    x[k] = own - e * x[k];
                }
                *self.block(i) = x;
            }
        }
    }

    #[inline(always)]
    fn is_inner_block(&self, rows: &Range<usize>) -> bool {
        self.width == BLOCK && rows.start > 0 && rows.end < self.factors.len()
    }

    #[inline(always)]
    fn block(&self, i: usize) -> *mut [T; BLOCK] {
        self.row(i).cast()
    }

    /// It computes a block and then stores it, which is vectorised even though `out` may be an input.
    #[inline(always)]
    unsafe fn set<const N: usize>(&self, out: *mut T, inputs: [*const T; N], value: impl Fn([T; N]) -> T) {
        let whole = self.width - self.width % BLOCK;
        // SAFETY: each row has `width` elements.
        unsafe {
            let at = |k: usize| value(inputs.map(|row| *row.add(k)));
            for first in (0..whole).step_by(BLOCK) {
                let mut block = [T::zeroed(); BLOCK];
                block.iter_mut().enumerate().for_each(|(k, element)| *element = at(first + k));
                out.add(first).cast::<[T; BLOCK]>().write(block);
            }
            (whole..self.width).for_each(|k| out.add(k).write(at(k)));
        }
    }
}

/// Step `i` of one group's backward sweep and of the next one's forward sweep, in one loop, so that the arithmetic hides
/// behind the traffic. It streams the solution to `dst` unless that is null, reads `src`, and asks for `later`.
///
/// # Safety
/// As for both steps, of which neither is the first or the last. `lines` is whole blocks, `dst` begins a
/// cache line, and the CPU has AVX2.
#[inline(always)]
pub unsafe fn both<T: Float, const IS_PERIODIC: bool>(
    [leaving, coming]: [&Sweep<'_, T>; 2],
    i: usize,
    lines: usize,
    [dst, src, later]: [*mut T; 3],
) {
    let back = leaving.factors.len() - 1 - i;
    let ([_, r, e, _, h], [m, _, _, g, _]) = (leaving.factors[back], coming.factors[i]);
    let (xs, afters, lasts) = (leaving.row(back), leaving.row(back + 1), leaving.corner);
    let (ys, befores, sums) = (coming.row(i), coming.row(i - 1), coming.corner);
    for first in (0..lines).step_by(BLOCK) {
        prefetch_bytes(later.wrapping_add(first).addr(), BLOCK * size_of::<T>());
        let at = |row: *mut T| row.wrapping_add(first).cast::<[T; BLOCK]>();
        // SAFETY: every row has these lines, and those that are read have been set.
        unsafe {
            let (mut x, after, mut y, before) = (*at(xs), *at(afters), *at(src), *at(befores));
            let (last, mut t) = if IS_PERIODIC { (*at(lasts), *at(sums)) } else { (x, x) };
            for k in 0..BLOCK {
                let own = if IS_PERIODIC { x[k] * r - h * last[k] } else { x[k] * r };
                x[k] = own - e * after[k];
                y[k] = y[k] - m * before[k];
                t[k] = t[k] + g * y[k];
            }
            (*at(xs), *at(ys)) = (x, y);
            if IS_PERIODIC {
                *at(sums) = t;
            }
            if !dst.is_null() {
                streaming::store(dst.add(first), &x);
            }
        }
    }
}
