//! The serial part of the usual scatter with duplicates, `y[m] = y[m] op term`, for a batch of terms.

use std::ops::Range;

use devmath_hal::{Arithmetic, BinaryOp, DType, Error, Fixed, Result, with_type};

use crate::rows::with_op;

/// Both loops take the array, and a term for each entry of the batch.
///
/// # Safety
/// Those are valid for the type that the loops were chosen for, and every index lies inside the array.
#[derive(Clone, Copy)]
pub struct Update {
    /// Also takes each entry's index, and their count.
    pub by_entry: unsafe fn(*mut u8, *const u8, *const u32, usize),
    /// Also takes the entries of a sorted mask, and its groups from the one that has the first of them. It gives the
    /// number of groups that it has finished.
    pub by_group: ByGroup,
}

type ByGroup = unsafe fn(*mut u8, *const u8, Range<usize>, &[u32], &[u32]) -> usize;

impl Update {
    pub fn new(op: BinaryOp, dtype: DType) -> Result<Self> {
        with_op!(op, BinaryOp(Add Sub Mul Div Min Max), Op => {
            with_type!(dtype, T => Self { by_entry: by_entry::<T, Op>, by_group: by_group::<T, Op> })
        })
    }
}

unsafe fn by_entry<T: Arithmetic, Op: Fixed<BinaryOp>>(
    array: *mut u8,
    terms: *const u8,
    indices: *const u32,
    count: usize,
) {
    if const { Op::OP.suits(T::DTYPE) } {
        for k in 0..count {
            // SAFETY: `k` is below `count`, and its index lies inside the array.
            unsafe {
                let element = array.cast::<T>().add(*indices.add(k) as usize);
                *element = T::binary(Op::OP, *element, *terms.cast::<T>().add(k));
            }
        }
    }
}

// Through memory, each addition of a sparse row would wait for the store of the one before.
unsafe fn by_group<T: Arithmetic, Op: Fixed<BinaryOp>>(
    array: *mut u8,
    terms: *const u8,
    entries: Range<usize>,
    starts: &[u32],
    indices: &[u32],
) -> usize {
    if const { Op::OP.suits(T::DTYPE) } {
        let (mut k, count) = (0, entries.len());
        for (finished, (&end, &index)) in starts[1..].iter().zip(indices).enumerate() {
            let end = end as usize - entries.start;
            // SAFETY: `k` stays below `count`, and the index lies inside the array.
            unsafe {
                let element = array.cast::<T>().add(index as usize);
                let mut value = *element;
                while k < end.min(count) {
                    value = T::binary(Op::OP, value, *terms.cast::<T>().add(k));
                    k += 1;
                }
                *element = value;
            }
            if end > count {
                return finished;
            }
        }
    }
    indices.len()
}
