//! Estimates how much memory a call moves, and how many threads' work that is.

use devmath_hal::{Indexing, Launch};

/// Threads are counted as if a loop had so many arrays. If they followed the true number, a solver's loops would each cut its
/// vectors elsewhere, and moving the parts between the cores' caches would take longer than the loops do.
const USUAL_ARRAYS: usize = 4;

/// A loop that moves more than so many arrays' bytes is long beside that moving, and counts as what it is.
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
        let is_usual = each <= MOST_USUAL_ARRAYS * widest;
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
    use devmath_hal::{DType, Operand, ProgramBuilder, ReduceOp, Schedule};

    use super::*;

    fn traffic(arrays: usize, dtype: DType) -> Traffic {
        let mut operands = vec![Operand::new(dtype, Indexing::Direct); arrays];
        operands.push(Operand::new(DType::C64, Indexing::Uniform));
        let mut builder = ProgramBuilder::new(&operands, &[]).unwrap();
        let index = builder.index().unwrap();
        builder.reduce(ReduceOp::Sum, index).unwrap();
        Traffic::of(&Launch::new(&builder.finish(Schedule::Independent).unwrap(), 1000, &[]))
    }

    #[test]
    fn a_copy_and_the_usual_loops_over_a_vector_weigh_the_same() {
        for dtype in [DType::I8, DType::F32, DType::F64, DType::C64] {
            let array = 1000 * dtype.size();
            for arrays in 1..=8 {
                let Traffic { bytes, weight } = traffic(arrays, dtype);
                assert_eq!((bytes, weight), (arrays * array, weight_of_array(array)), "{arrays} of {dtype}");
            }
            assert_eq!(traffic(31, dtype).weight, 32 * array);
        }
    }
}
