//! Estimates how much memory a call moves, and how many threads' work that is.

use devmath_hal::{Indexing, Launch};

use crate::jit::is_costly;

/// Threads are counted as if a loop had so many arrays. [`Trials`](crate::trials::Trials) picks one of the two.
const USUAL_ARRAYS: [usize; 2] = [2, 4];

/// A loop that moves more arrays' bytes than this counts as what it is: moving its parts between cores is then a small matter.
const MOST_USUAL_ARRAYS: usize = 8;

pub struct Traffic {
    pub bytes: usize,
    /// The bytes that threads are counted by, for each of [`USUAL_ARRAYS`]. Each position has a power of two, which puts the
    /// step from one thread to two at a length that the conformance matrix has.
    pub weights: [usize; 2],
}

/// The [weights](Traffic::weights) of work on one array, which should fall to the same threads as its loops do.
#[inline]
pub fn weights_of_array(bytes: usize) -> [usize; 2] {
    USUAL_ARRAYS.map(|arrays| bytes.saturating_mul(arrays))
}

impl Traffic {
    /// Most loops weigh as much as the usual arrays. If threads followed the true number, a solver's loops would each cut its
    /// vectors elsewhere, and moving the parts between the cores' caches would take longer than the loops do. One with a math
    /// function weighs no less than it moves.
    #[inline]
    pub fn of(launch: &Launch<'_>) -> Self {
        let (mut each, mut widest) = (0, 1);
        for operand in
            launch.program.operands().iter().filter(|operand| operand.indexing != Indexing::Uniform)
        {
            let size = operand.dtype.size();
            (each, widest) = (each + size, widest.max(size));
            if let Indexing::Product(mask) = operand.indexing
                && let Some(matrix) = launch.masks[mask].matrix
            {
                each += matrix.stored * (size + size_of::<u32>()) / launch.len;
            }
        }
        let is_usual = each <= USUAL_ARRAYS[0] * widest
            || each <= MOST_USUAL_ARRAYS * widest && !is_costly(launch.program);
        let least = if is_usual { 0 } else { each.next_power_of_two() };
        let weights = weights_of_array(widest).map(|usual| launch.len.saturating_mul(least.max(usual)));
        Self { bytes: launch.len.saturating_mul(each), weights }
    }
}

#[cfg(test)]
mod tests {
    use devmath_hal::{DType, Operand, ProgramBuilder, ReduceOp, Schedule, UnaryOp};

    use super::*;

    fn traffic(arrays: usize, dtype: DType, op: Option<UnaryOp>) -> Traffic {
        let mut operands = vec![Operand::new(dtype, Indexing::Direct); arrays];
        operands.push(Operand::new(DType::C64, Indexing::Uniform));
        let mut builder = ProgramBuilder::new(&operands, &[]).unwrap();
        if let Some(op) = op {
            builder.load(0).and_then(|x| builder.unary(op, x)).and_then(|y| builder.store(0, y)).unwrap();
        }
        let index = builder.index().unwrap();
        builder.reduce(ReduceOp::Sum, index).unwrap();
        Traffic::of(&Launch::new(&builder.finish(Schedule::Independent).unwrap(), 1000, &[]))
    }

    #[test]
    fn a_loop_with_a_math_function_weighs_no_less_than_it_moves() {
        let weights = |arrays, op| traffic(arrays, DType::F64, Some(op)).weights.map(|weight| weight / 8000);
        assert_eq!([1, 3, 5].map(|arrays| weights(arrays, UnaryOp::Exp)), [[2, 4], [4, 4], [8, 8]]);
        assert_eq!(weights(5, UnaryOp::Neg), [2, 4]);
    }

    #[test]
    fn the_usual_loops_over_a_vector_weigh_the_same() {
        for dtype in [DType::I8, DType::F32, DType::F64, DType::C64] {
            let array = 1000 * dtype.size();
            for arrays in 1..=8 {
                let Traffic { bytes, weights } = traffic(arrays, dtype, None);
                assert_eq!((bytes, weights), (arrays * array, [2 * array, 4 * array]), "{arrays} of {dtype}");
            }
            assert_eq!(traffic(31, dtype, None).weights, [32 * array; 2]);
        }
    }
}
