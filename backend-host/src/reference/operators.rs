//! The definitions of a sparse product and of a line solve, written out.

use devmath_hal::BinaryOp::{Add, Mul, Sub};
use devmath_hal::sparse::{NO_COLUMN, SLICE_ROWS, Slice};
use devmath_hal::{Arithmetic, Axis, LineSolve, MaskTable};

use crate::memory::pointer;

/// # Safety
/// The mask is a matrix of `T` that has this row, and `x` has an element for each of its columns.
pub unsafe fn row_product<T: Arithmetic>(mask: &MaskTable, row: usize, x: *const T) -> T {
    let matrix = mask.matrix.expect("a valid launch has the matrix of each product");
    let (words, own) = (pointer::<u32>(matrix.slices.at(0)), row % SLICE_ROWS);
    let (columns, values) = (pointer::<u32>(mask.indices.at(0)), pointer::<T>(matrix.values.at(0)));
    // SAFETY: the row's slice names entries of the matrix, and each column but padding's an element of `x`.
    unsafe {
        let slice = *words.cast::<Slice>().add(row / SLICE_ROWS);
        let tail_start =
            |own: usize| if slice.tails == 0 { 0 } else { *words.add(slice.tails as usize + own) as usize };
        let in_steps = (0..slice.steps as usize).map(|step| slice.start as usize + step * SLICE_ROWS + own);
        let mut sum = T::zeroed();
        for entry in in_steps.chain(tail_start(own)..tail_start(own + 1)) {
            let column = *columns.add(entry);
            if column != NO_COLUMN {
                sum = T::binary(Add, sum, T::binary(Mul, *values.add(entry), *x.add(column as usize)));
            }
        }
        sum
    }
}

/// # Safety
/// The solve is valid, and has the type `T`.
pub unsafe fn solve_lines<T: Arithmetic>(solve: &LineSolve) {
    let LineSolve { starts, along, is_periodic, .. } = solve;
    let (last, [add, sub, mul]) =
        (along.extent - 1, [Add, Sub, Mul].map(|op| move |x, y| T::binary(op, x, y)));
    for line in 0..starts.element_count() {
        let (dst, src) = offsets(starts.axes(), line);
        // SAFETY: a valid solve has these elements in each line, and factors for each of them.
        unsafe {
            let d = |i: usize| *pointer::<T>(starts.src).offset(src + i as isize * along.src_stride);
            // It holds y until the backward sweep comes.
            let x = |i: usize| pointer::<T>(starts.dst).offset(dst + i as isize * along.dst_stride);
            let factors = |i: usize| *pointer::<[T; LineSolve::FACTORS]>(solve.factors.at(0)).add(i);
            *x(0) = d(0);
            let mut t = mul(factors(0)[3], *x(0));
            for i in 1..=last {
                let [m, _, _, g, _] = factors(i);
                *x(i) = sub(d(i), if *is_periodic && i == last { t } else { mul(m, *x(i - 1)) });
                t = add(t, mul(g, *x(i)));
            }
            *x(last) = mul(*x(last), factors(last)[1]);
            for i in (0..last).rev() {
                let [_, r, e, _, h] = factors(i);
                let scaled = mul(*x(i), r);
                *x(i) =
                    sub(if *is_periodic { sub(scaled, mul(h, *x(last))) } else { scaled }, mul(e, *x(i + 1)));
            }
        }
    }
}

/// Where the element with this number lies in the destination, and in the source.
pub fn offsets(axes: &[Axis], element: usize) -> (isize, isize) {
    let (mut rest, mut dst, mut src) = (element, 0, 0);
    for axis in axes {
        let index = (rest % axis.extent) as isize;
        rest /= axis.extent;
        dst += index * axis.dst_stride;
        src += index * axis.src_stride;
    }
    (dst, src)
}
