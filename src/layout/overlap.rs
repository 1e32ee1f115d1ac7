//! Decides whether two sections share a byte, which is whether a linear equation has a solution in bounded integers.

use arrayvec::ArrayVec;
use devmath_hal::MAX_RANK;

/// Slices of one array take a handful of tries. Strides that are unrelated can take any number.
const MOST_TRIES: u32 = 1 << 20;

/// Elements in memory.
pub struct Lattice<'a> {
    /// The lowest address.
    pub start: usize,
    pub element_size: usize,
    pub shape: &'a [usize],
    pub strides: &'a [isize],
}

/// `step · x` for any `x` from 0 to `most`.
#[derive(Clone, Copy)]
struct Term {
    step: u128,
    most: u128,
}

impl Lattice<'_> {
    /// Its bytes are `start` plus these.
    fn terms(&self) -> impl Iterator<Item = Term> {
        let size = self.element_size as u128;
        let axis = move |(&extent, stride): (&usize, &isize)| Term {
            step: stride.unsigned_abs() as u128 * size,
            most: extent as u128 - 1,
        };
        self.shape.iter().zip(self.strides).map(axis).chain([Term { step: 1, most: size - 1 }])
    }
}

/// Whether they share a byte, or it would take too long to tell. Neither is empty.
pub fn may_meet(first: &Lattice<'_>, second: &Lattice<'_>) -> bool {
    // Counting the second down from its highest byte makes all the steps positive.
    let highest = second.start as u128 + second.terms().map(|term| term.step * term.most).sum::<u128>();
    let Some(distance) = highest.checked_sub(first.start as u128) else { return false };
    let mut terms = ArrayVec::<Term, { 2 * MAX_RANK + 2 }>::new();
    for term in first.terms().chain(second.terms()).filter(|term| term.step * term.most > 0) {
        match terms.iter_mut().find(|known| known.step == term.step) {
            Some(known) => known.most += term.most,
            None => terms.push(term),
        }
    }
    terms.sort_unstable_by_key(|term| std::cmp::Reverse(term.step));
    reaches(&terms, distance, &mut { MOST_TRIES })
}

/// Whether the terms, whose steps descend, can add up to `sum`.
fn reaches(terms: &[Term], sum: u128, tries: &mut u32) -> bool {
    let Some((largest, others)) = terms.split_first() else { return sum == 0 };
    let reach = others.iter().map(|term| term.step * term.most).sum::<u128>();
    // Whatever the larger steps have no divisor for must come from the smaller ones.
    let (mut divisor, mut rest) = (0, reach + largest.step * largest.most);
    for term in terms {
        (divisor, rest) = (greatest_common_divisor(divisor, term.step), rest - term.step * term.most);
        if sum % divisor > rest {
            return false;
        }
    }
    (sum.saturating_sub(reach).div_ceil(largest.step)..=largest.most.min(sum / largest.step)).any(|x| {
        *tries = tries.saturating_sub(1);
        *tries == 0 || reaches(others, sum - x * largest.step, tries)
    })
}

fn greatest_common_divisor(x: u128, y: u128) -> u128 {
    if y == 0 { x } else { greatest_common_divisor(y, x % y) }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn it_agrees_with_a_list_of_every_byte() {
        let (mut random, mut outcomes) = (fastrand::Rng::with_seed(17), [0; 2]);
        for _ in 0..3000 {
            let [first, second] = [(); 2].map(|()| {
                let axes = (0..random.usize(1..4)).map(|_| (random.usize(1..5), random.isize(-12..13)));
                let (shape, strides): (Vec<_>, Vec<_>) = axes.unzip();
                let size = [4, 4, 8][random.usize(..3)];
                (size * random.usize(..12), size, shape, strides)
            });
            let lattices = [&first, &second].map(|(start, size, shape, strides)| Lattice {
                start: *start,
                element_size: *size,
                shape,
                strides,
            });
            let [these, those] = lattices.each_ref().map(|lattice| {
                lattice.terms().fold(HashSet::from([lattice.start as u128]), |bytes, term| {
                    bytes.iter().flat_map(|byte| (0..=term.most).map(move |x| byte + x * term.step)).collect()
                })
            });
            let meet = !these.is_disjoint(&those);
            assert_eq!(may_meet(&lattices[0], &lattices[1]), meet, "{first:?} and {second:?}");
            outcomes[usize::from(meet)] += 1;
        }
        assert!(outcomes.iter().all(|&count| count > 500), "{outcomes:?}");
    }

    #[test]
    fn long_axes_with_different_steps_are_told_apart_by_a_short_one() {
        let (n, strides) = (1 << 20, |step: isize| [1, 6 * step, (6 << 20) * step]);
        let (even, thirds) = (strides(2), strides(3));
        let first = Lattice { start: 0, element_size: 8, shape: &[3, n / 2, n / 2], strides: &even };
        let second = Lattice { start: 24, element_size: 8, shape: &[3, n / 3, n / 3], strides: &thirds };
        assert!(!may_meet(&first, &second));
        assert!(may_meet(&first, &Lattice { start: 16, ..second }));
    }
}
