//! The totals of a call as the words of one integer sum across ranks.
//!
//! An exact sum's limbs add as they are. Any other total is gathered: each rank puts its bits in a place of
//! its own and zeros in the rest, and all fold the result in the same order.

use std::hash::{BuildHasher, Hash};

use devmath_hal::exact::{LIMBS, Limbs};
use devmath_hal::tree::Pairwise;
use devmath_hal::{Complex, DType, DefaultFloatMode, ReduceOp, Scalar};

use super::{Communicator, Reduction, Summing, Sums};
use crate::{Error, ErrorKind, Result};

/// How many ranks failed, the sum of their numbers, how many have elements, and a hash of the reductions.
const FAILURES: usize = 0;
const FAILED_RANKS: usize = 1;
const WITH_ELEMENTS: usize = 2;
const SIGNATURE: usize = 3;
const HEADER: usize = 4;

/// One rank's part of a reduction.
pub enum Partial<'a> {
    Total(Scalar),
    /// The rows of an exact sum.
    Limbs(&'a [i64]),
}

/// What every rank can work out about a call's message, whether or not its own arguments are in order.
pub struct Format {
    /// Each reduction with its operation, and the type of its total on a device with f64.
    reductions: Vec<(Reduction, ReduceOp, DType)>,
    rank: usize,
    size: usize,
}

impl Format {
    pub fn new(reductions: &[Reduction], sums: Sums, peers: &dyn Communicator) -> Self {
        let describe = |&reduction: &Reduction| {
            let (op, dtype) = reduction.on_device(Summing { sums, has_f64: true });
            (reduction, op, dtype)
        };
        Self { reductions: reductions.iter().map(describe).collect(), rank: peers.rank(), size: peers.size() }
    }

    /// The message of a rank whose call went wrong.
    pub fn failure(&self) -> Vec<i64> {
        let mut words = self.blank();
        (words[FAILURES], words[FAILED_RANKS]) = (1, self.rank as i64);
        words
    }

    /// The message of a rank with these parts, or with no elements.
    pub fn encode(&self, partials: Option<&[Partial<'_>]>) -> Vec<i64> {
        let mut words = self.blank();
        words[WITH_ELEMENTS] = partials.is_some().into();
        let mut rest = &mut words[HEADER..];
        for (r, &(_, op, dtype)) in self.reductions.iter().enumerate() {
            let own = rest.split_off_mut(..self.width(op, dtype)).unwrap_or_default();
            let total = match partials.map(|partials| &partials[r]) {
                Some(Partial::Limbs(limbs)) => {
                    own.copy_from_slice(&limbs[..own.len()]);
                    continue;
                }
                None if op == ReduceOp::ExactSum => continue,
                Some(&Partial::Total(total)) => total,
                None => op.identity(dtype),
            };
            let place = &mut own[self.rank * dtype.parts()..][..dtype.parts()];
            let wide = DefaultFloatMode::compute(total, |total| total.convert(widest(dtype)));
            bytemuck::cast_slice_mut(place).copy_from_slice(wide.as_bytes());
        }
        words
    }

    /// The totals over all ranks, from the sum of their messages.
    pub fn decode(&self, words: &[i64]) -> Result<Vec<Scalar>> {
        self.check(words).map(|()| DefaultFloatMode::compute(words, |words| self.totals(words)))
    }

    fn totals(&self, words: &[i64]) -> Vec<Scalar> {
        let mut rest = &words[HEADER..];
        let totals = self.reductions.iter().map(|&(reduction, op, dtype)| {
            let own = rest.split_off(..self.width(op, dtype)).unwrap_or_default();
            if op == ReduceOp::ExactSum {
                return round(own, dtype);
            }
            let (mut ranks, combine) =
                (Pairwise::default(), |left: Scalar, right| left.binary(op.combiner(), right));
            for place in own.chunks(dtype.parts()) {
                ranks.push(1, Scalar::from_bytes(widest(dtype), bytemuck::cast_slice(place)), combine);
            }
            ranks.finish(combine).filter(|_| words[WITH_ELEMENTS] > 0).unwrap_or(reduction.of_nothing())
        });
        totals.collect()
    }

    fn check(&self, words: &[i64]) -> Result<()> {
        let problem = match words {
            _ if words.len() != self.len() || words[SIGNATURE] != self.signature() * self.size as i64 => {
                "the ranks asked for different reductions; each must make the same calls in the same order"
                    .into()
            }
            [0, ..] => return Ok(()),
            [1, rank, ..] => format!("the call was refused or failed on rank {rank}, whose error says why"),
            _ => format!(
                "the call was refused or failed on {} other ranks, whose errors say why",
                words[FAILURES]
            ),
        };
        Err(Error::new(ErrorKind::OtherRank, problem))
    }

    fn blank(&self) -> Vec<i64> {
        let mut words = vec![0; self.len()];
        words[SIGNATURE] = self.signature();
        words
    }

    fn len(&self) -> usize {
        HEADER + self.reductions.iter().map(|&(_, op, dtype)| self.width(op, dtype)).sum::<usize>()
    }

    fn width(&self, op: ReduceOp, dtype: DType) -> usize {
        dtype.parts() * if op == ReduceOp::ExactSum { LIMBS } else { self.size }
    }

    /// Small enough to be summed over any number of ranks.
    fn signature(&self) -> i64 {
        let mut hasher = rustc_hash::FxBuildHasher.build_hasher();
        self.reductions
            .iter()
            .for_each(|(reduction, op, _)| (op, reduction.term, reduction.euclidean).hash(&mut hasher));
        (std::hash::Hasher::finish(&hasher) >> 33) as i64
    }
}

/// The type with 64-bit parts that holds every value of this one.
fn widest(dtype: DType) -> DType {
    dtype.accumulator(true)
}

fn round(rows: &[i64], dtype: DType) -> Scalar {
    let part =
        |row: &Limbs| if dtype.part() == DType::F32 { row.round_f32().into() } else { row.round_f64() };
    let rows: &[Limbs] = bytemuck::cast_slice(rows);
    Scalar::C64(Complex::new(part(&rows[0]), rows.get(1).map_or(0.0, part))).convert(dtype)
}
