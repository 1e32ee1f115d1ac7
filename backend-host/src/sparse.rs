//! The product of a sparse matrix and a vector, for some of its rows.

use std::ops::Range;

use devmath_hal::sparse::{NO_COLUMN, SLICE_ROWS, Slice};
use devmath_hal::{Arithmetic, BinaryOp, Complex, DType, InstructionSet, Launch};

use crate::compiled::Aligned;
use crate::lookahead::prefetch_bytes;
use crate::memory::pointer;
use crate::simd::with_simd;

/// The entries between a step and the one that is prefetched with it. The hardware alone leaves memory idle a fifth of the time.
const AHEAD: usize = 384;

/// An operand that a matrix multiplies.
pub struct Product {
    pub operand: usize,
    pub size: usize,
    /// The addresses of the matrix's tables, and of the vector.
    slices: usize,
    columns: usize,
    values: usize,
    vector: usize,
    multiply: unsafe fn(&Self, Range<usize>, *mut u8),
}

impl Product {
    /// The operand has the matrix of the mask with this number.
    pub fn new(launch: &Launch<'_>, operand: usize, mask: usize, instructions: InstructionSet) -> Self {
        let (table, dtype) = (launch.masks[mask], launch.program.operands()[operand].dtype);
        let matrix = table.matrix.expect("a valid launch has the matrix of each product");
        let [slices, columns, values, vector] =
            [matrix.slices.at(0), table.indices.at(0), matrix.values.at(0), launch.operands[operand]]
                .map(|location| pointer::<u8>(location).expose_provenance());
        let multiply = with_simd!(narrowed: instructions, S => match dtype {
            DType::F32 => multiply::<f32>,
            DType::F64 => multiply::<f64>,
            DType::C32 => multiply::<Complex<f32>>,
            _ => multiply::<Complex<f64>>,
        }, where
            unsafe fn multiply<T: Arithmetic>(product: &Product, rows: Range<usize>, out: *mut u8) {
                // SAFETY: the caller of `Product::compute` vouches for the rows and their room, and `T` is the operand's.
                unsafe { product.compute_as::<T>(rows, out.cast()) }
            }
        );
        Self { operand, size: dtype.size(), slices, columns, values, vector, multiply }
    }

    /// # Safety
    /// The launch is valid and has these rows, `out` has room for them, and the CPU has the instructions.
    pub unsafe fn compute(&self, rows: Range<usize>, out: *mut u8) {
        // SAFETY: the loop was chosen for this operand's type.
        unsafe { (self.multiply)(self, rows, out) }
    }

    #[inline(always)]
    unsafe fn compute_as<T: Arithmetic>(&self, rows: Range<usize>, out: *mut T) {
        let mut part = Aligned([T::zeroed(); SLICE_ROWS]);
        for number in rows.start / SLICE_ROWS..rows.end.div_ceil(SLICE_ROWS) {
            let first = number * SLICE_ROWS;
            let wanted = rows.start.max(first)..rows.end.min(first + SLICE_ROWS);
            // SAFETY: the matrix has this slice, and `out` has room for the rows that are wanted of it.
            unsafe {
                let (own, is_whole) = (out.add(wanted.start - rows.start), wanted.len() == SLICE_ROWS);
                self.slice(number, if is_whole { &mut *own.cast() } else { &mut part.0 });
                if !is_whole {
                    own.copy_from_nonoverlapping(&part.0[wanted.start - first], wanted.len());
                }
            }
        }
    }

    #[inline(always)]
    #[allow(
        clippy::needless_range_loop,
        reason = "the sums stay in registers only if their numbers are constants"
    )]
    unsafe fn slice<T: Arithmetic>(&self, number: usize, out: &mut [T; SLICE_ROWS]) {
        let (words, columns) = (table::<u32>(self.slices), table::<u32>(self.columns));
        let (values, vector, zero) = (table::<T>(self.values), table::<T>(self.vector), T::zeroed());
        // SAFETY: a slice names entries of its matrix, and each column an element of the vector. So does padding without
        // its mark, since a slice with a step has an entry.
        unsafe {
            let term = |entry: usize, column: u32| {
                T::binary(BinaryOp::Mul, *values.add(entry), *vector.add(column as usize))
            };
            let add = |sum: T, entry: usize| T::binary(BinaryOp::Add, sum, term(entry, *columns.add(entry)));
            let Slice { start, steps, tails } = *words.cast::<Slice>().add(number);
            let steps = (0..steps as usize).map(|step| start as usize + step * SLICE_ROWS);
            // A sum that starts at +0 is never -0, so no zero changes it. Padding then needs no branch, as long as it gives one.
            if steps.len() == 0 || T::binary(BinaryOp::Mul, zero, *vector) == zero {
                let mut sums = [zero; SLICE_ROWS];
                for first in steps {
                    self.fetch::<T>(first);
                    for row in 0..SLICE_ROWS {
                        let column = *columns.add(first + row) & !NO_COLUMN;
                        sums[row] = T::binary(BinaryOp::Add, sums[row], term(first + row, column));
                    }
                }
                *out = sums;
            } else {
                for (row, sum) in out.iter_mut().enumerate() {
                    let entries = steps.clone().map(|first| first + row);
                    *sum = entries.filter(|&entry| *columns.add(entry) != NO_COLUMN).fold(zero, add);
                }
            }
            if tails > 0 {
                let starts = &*words.add(tails as usize).cast::<[u32; SLICE_ROWS + 1]>();
                // Found without a branch, since which rows have a tail is anyone's guess.
                let mut rows = (0..SLICE_ROWS)
                    .fold(0_u32, |rows, row| rows | u32::from(starts[row] < starts[row + 1]) << row);
                while rows != 0 {
                    let row = rows.trailing_zeros() as usize;
                    rows &= rows - 1;
                    self.fetch::<T>(starts[row] as usize);
                    out[row] = (starts[row] as usize..starts[row + 1] as usize).fold(out[row], add);
                }
            }
        }
    }

    /// Asks for a step's worth of the entries that lie a little further on.
    #[inline(always)]
    fn fetch<T>(&self, entry: usize) {
        for (table, size) in [(self.values, size_of::<T>()), (self.columns, size_of::<u32>())] {
            prefetch_bytes(table + (entry + AHEAD) * size, SLICE_ROWS * size);
        }
    }
}

#[inline(always)]
fn table<T>(address: usize) -> *const T {
    std::ptr::with_exposed_provenance(address)
}
