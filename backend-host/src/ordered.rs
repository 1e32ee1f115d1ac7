//! A reduction that follows the tree, for terms that arrive in batches and whose type is known only at run time.

use std::ops::Range;

use devmath_hal::tree::{CHUNK, LANES, Pairwise};
use devmath_hal::{Arithmetic, Complex, DType, InstructionSet, ReduceOp, Scalar, with_type};

use crate::compiled::Aligned;
use crate::rows::{RowLoop, Rows};

pub struct Ordered {
    /// Room for the lanes in any type.
    lanes: Aligned<[Complex<f64>; LANES]>,
    op: ReduceOp,
    identity: Scalar,
    accumulate: RowLoop,
    fold: RowLoop,
    chunks: Pairwise<Scalar>,
}

impl Ordered {
    pub fn new(instructions: InstructionSet, op: ReduceOp, dtype: DType) -> Self {
        let [accumulate, fold] =
            Rows(instructions).reduce(op.combiner(), dtype).expect("every reduction adds or picks");
        let (lanes, identity) = (Aligned([Complex::default(); LANES]), op.identity(dtype));
        Self { lanes, op, identity, accumulate, fold, chunks: Pairwise::default() }
    }

    /// Takes the terms at the next positions of a subtree that goes up to `end`.
    ///
    /// # Safety
    /// There is a term of this type for each position, and the CPU has the instructions. The positions start a
    /// row of lanes, and lie in one chunk.
    #[inline]
    pub unsafe fn add(&mut self, terms: *const u8, positions: Range<usize>, end: usize) {
        let dtype = self.identity.dtype();
        if positions.start.is_multiple_of(CHUNK) {
            with_type!(dtype, T => {
                bytemuck::cast_slice_mut(&mut self.lanes.0)[..LANES].fill(T::convert_from(self.identity));
            });
        }
        let (lanes, unused) = (self.lanes.0.as_mut_ptr().cast(), std::ptr::null());
        // SAFETY: the lanes have room for any type, and the caller vouches for the terms.
        unsafe { (self.accumulate)(lanes, terms, unused, unused, positions.len()) };
        if positions.end == end || positions.end.is_multiple_of(CHUNK) {
            // SAFETY: it touches only the lanes.
            unsafe { (self.fold)(lanes, unused, unused, unused, LANES) };
            let (total, op) = (Scalar::from_bytes(dtype, bytemuck::cast_slice(&self.lanes.0)), self.op);
            self.chunks.push(1, total, |x, y| x.binary(op.combiner(), y));
        }
    }

    /// The subtree's total. The next terms begin another.
    pub fn finish(&mut self) -> Scalar {
        let op = self.op;
        self.chunks.finish(|x, y| x.binary(op.combiner(), y)).unwrap_or(self.identity)
    }
}
