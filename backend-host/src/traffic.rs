//! Estimates how much memory a call moves, and how many threads' work that is.

use devmath_hal::{Indexing, Launch};

use crate::jit::is_costly;

/// Threads are counted as if a loop had so many arrays. If they followed the true number, a solver's loops would each cut its
/// vectors elsewhere, and moving the parts between the cores' caches would take longer than the loops do.
const USUAL_ARRAYS: usize = 4;

/// A loop that moves more than so many arrays' bytes is long beside that moving, and counts as what it is. So does one
/// with a math function, if that is more.
const MOST_USUAL_ARRAYS: usize = 8;

pub struct Traffic {
    pub bytes: usize,
    /// The bytes that threads are counted by. Each position has a power of two, which puts the step from one thread to two at a
    /// length that the conformance matrix has.
    pub weight: usize,
}

impl Traffic {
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
        let is_usual =
            each <= USUAL_ARRAYS * widest || each <= MOST_USUAL_ARRAYS * widest && !is_costly(launch.program);
        let weight = if is_usual { weight_of_array(widest) } else { each.next_power_of_two() };
        Self { bytes: launch.len.saturating_mul(each), weight: launch.len.saturating_mul(weight) }
    }
}

/// The weight of work on one array that should fall to the same threads as its loops do.
#[inline]
pub fn weight_of_array(bytes: usize) -> usize {
    bytes.saturating_mul(USUAL_ARRAYS)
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
        let weight = |arrays, op| traffic(arrays, DType::F64, Some(op)).weight / 8000;
        assert_eq!([weight(1, UnaryOp::Exp), weight(5, UnaryOp::Exp), weight(5, UnaryOp::Neg)], [4, 8, 4]);
    }

    #[test]
    fn a_copy_and_the_usual_loops_over_a_vector_weigh_the_same() {
        for dtype in [DType::I8, DType::F32, DType::F64, DType::C64] {
            let array = 1000 * dtype.size();
            for arrays in 1..=8 {
                let Traffic { bytes, weight } = traffic(arrays, dtype, None);
                assert_eq!((bytes, weight), (arrays * array, weight_of_array(array)), "{arrays} of {dtype}");
            }
            assert_eq!(traffic(31, dtype, None).weight, 32 * array);
        }
    }
}
