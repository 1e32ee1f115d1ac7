//! The arguments by which a kernel finds its positions along axes.

use devmath_hal::Walk;

use crate::library::ArgumentList;

/// Reciprocals hold below 2^31, and a kernel also looks at positions a little past its last.
const SHORT: usize = 1 << 30;

/// Adds `AXES_PARAMETERS` of `walks.h`, which are none without extents.
pub fn push_axes(arguments: &mut ArgumentList, extents: &[usize], walks: &[Walk]) {
    let Some((_, inner)) = extents.split_last() else { return };
    let is_short = extents.iter().product::<usize>() <= SHORT;
    arguments.value(i32::from(is_short));
    for &extent in inner {
        let (reciprocal, shift) = if is_short { reciprocal(extent as u32) } else { (0, 0) };
        arguments.count(extent).value(reciprocal as i32).value(shift as i32);
    }
    for walk in walks {
        arguments.value(walk.start as i64);
        walk.steps[..extents.len()].iter().for_each(|&step| _ = arguments.value(step as i64));
    }
}

/// A factor and a shift that divide any number below 2^31, by Granlund and Montgomery's method.
fn reciprocal(divisor: u32) -> (u32, u32) {
    let shift = 31 + divisor.next_power_of_two().ilog2();
    ((1_u64 << shift).div_ceil(divisor.into()) as u32, shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reciprocal_divides_on_both_sides_of_the_last_multiples() {
        let near_powers = (1..=30).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
        for divisor in near_powers.chain(1..3000).filter(|&divisor| divisor as usize <= SHORT) {
            let ((factor, shift), last) = (reciprocal(divisor), i32::MAX as u32 / divisor * divisor);
            for x in [0, divisor - 1, divisor, last - 1, last, i32::MAX as u32] {
                assert_eq!(
                    (u64::from(x) * u64::from(factor)) >> shift,
                    (x / divisor).into(),
                    "{x} / {divisor}"
                );
            }
        }
    }
}
