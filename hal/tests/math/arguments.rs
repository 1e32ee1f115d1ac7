//! The arguments for each function: special values, random bits, and those that are hard for it.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_4, LN_2, SQRT_2};

use fastrand::Rng;

use crate::float::Float;
use crate::mpfr::Mpfr;

/// Pairs, of which a function of one argument takes the first.
pub struct Arguments<'a, F> {
    mpfr: &'a Mpfr,
    samples: usize,
    random: Rng,
    pairs: Vec<[F; 2]>,
}

fn two_to(exponent: i32) -> f64 {
    f64::from(exponent).exp2()
}

fn between(random: &mut Rng, start: f64, end: f64) -> f64 {
    start + (end - start) * random.f64()
}

/// A magnitude between these powers of two, with every exponent as likely.
fn spread(random: &mut Rng, first: i32, end: i32) -> f64 {
    between(random, 1.0, 2.0) * two_to(random.i32(first..end))
}

fn sign(random: &mut Rng) -> f64 {
    if random.bool() { 1.0 } else { -1.0 }
}

impl<'a, F: Float> Arguments<'a, F> {
    /// The logarithms of the limits of the range, and of the smallest normal number.
    const OVERFLOW: f64 = F::END as f64 * LN_2;
    const UNDERFLOW: f64 = (F::LEAST - 1) as f64 * LN_2;
    const SUBNORMAL: f64 = (2 - F::END) as f64 * LN_2;

    /// Starts with every pair of special values, and with random bits.
    pub fn new(mpfr: &'a Mpfr, samples: usize) -> Self {
        let mut special = Vec::from([0.0, 2.5, 3.0, 10.0, f64::INFINITY, f64::NAN].map(F::nearest));
        for exponent in [F::LEAST + 1, 2 - F::END, -1, 0, 1, F::DIGITS - 1, F::DIGITS, F::DIGITS + 1] {
            special.extend([-1, 0, 1].map(|ulps| F::nearest(two_to(exponent)).step(ulps)));
        }
        special.push(F::nearest(f64::INFINITY).step(-1));
        special.extend(special.clone().into_iter().map(|x| F::nearest(-x.into())));
        let mut pairs = Vec::from_iter(special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y])));
        let mut random = Rng::with_seed(16);
        pairs.extend((0..samples).map(|_| [(); 2].map(|()| F::nearest(0.0).step(random.i64(..)))));
        Self { mpfr, samples, random, pairs }
    }

    fn pairs(mut self, pair: impl Fn(&mut Rng) -> [f64; 2]) -> Self {
        self.pairs.extend((0..self.samples).map(|_| pair(&mut self.random).map(F::nearest)));
        self
    }

    fn singles(self, single: impl Fn(&mut Rng) -> f64) -> Self {
        self.pairs(|random| [single(random), sign(random)])
    }

    /// The nearest few numbers to each of these, with both signs.
    fn around(mut self, centres: impl IntoIterator<Item = f64>, ulps: i64) -> Self {
        for centre in centres.into_iter().flat_map(|centre| [centre, -centre]).map(F::nearest) {
            self.pairs.extend((-ulps..=ulps).map(|ulps| [centre.step(ulps), centre]));
        }
        self
    }

    pub fn for_exp(self) -> Vec<[F; 2]> {
        self.singles(|random| between(random, Self::UNDERFLOW, Self::OVERFLOW))
            .singles(|random| between(random, Self::UNDERFLOW, Self::SUBNORMAL))
            .singles(|random| between(random, Self::SUBNORMAL - 2.0, Self::SUBNORMAL))
            .singles(|random| sign(random) * spread(random, -F::DIGITS - 2, 2))
            .singles(|random| (f64::from(random.i32(-20..20)) + between(random, 0.45, 0.55)) * LN_2)
            .around([Self::OVERFLOW, Self::UNDERFLOW, Self::SUBNORMAL], 50)
            .pairs
    }

    pub fn for_log(self) -> Vec<[F; 2]> {
        self.singles(|random| between(random, 0.25, 4.0))
            .singles(|random| between(random, 0.69, 0.72) * two_to(random.i32(0..2)))
            .singles(|random| 1.0 + sign(random) * spread(random, -F::DIGITS, -1))
            .singles(|random| spread(random, F::LEAST, 2 - F::END))
            .around([FRAC_1_SQRT_2, 1.0, SQRT_2], 50)
            .pairs
    }

    pub fn for_pow(self) -> Vec<[F; 2]> {
        let with_result = |random: &mut Rng, x: f64, start: f64, end: f64| {
            [x, between(random, start, end) / F::nearest(x).into().ln()]
        };
        let in_range = |base: fn(&mut Rng) -> f64| {
            move |random: &mut Rng| {
                let x = base(random);
                with_result(random, x, Self::UNDERFLOW - 1.0, Self::OVERFLOW + 1.0)
            }
        };
        // The logarithm is least accurate beside √2 and its reciprocal, and the edges of the range magnify that most.
        let at_edge = |start: f64, end: f64| {
            move |random: &mut Rng| {
                let x = between(random, 0.69, 0.72) * two_to(random.i32(0..2));
                with_result(random, x, start, end)
            }
        };
        self.pairs(in_range(|random| spread(random, F::LEAST, F::END)))
            .pairs(in_range(|random| between(random, 0.5, 2.0)))
            .pairs(in_range(|random| 1.0 + sign(random) * spread(random, -F::DIGITS, -2)))
            .pairs(at_edge(Self::SUBNORMAL - 2.0, Self::SUBNORMAL + 2.0))
            .pairs(at_edge(Self::OVERFLOW - 2.0, Self::OVERFLOW + 0.1))
            .pairs(|random| [between(random, -10.0, 10.0), f64::from(random.i32(-60..60)) / 2.0])
            .pairs(|random| [random.i32(-30..30).into(), random.i32(-4..20).into()])
            .pairs(|random| {
                [-1.0 - spread(random, -F::DIGITS, 4 - F::DIGITS), spread(random, 20, F::DIGITS + 2)]
            })
            .pairs
    }

    pub fn angles(self) -> Vec<[F; 2]> {
        let near = self.mpfr.near_quarter_turns(-F::DIGITS..F::END - F::DIGITS + 1, F::DIGITS);
        let closest = near.iter().flat_map(|(exponent, integers)| {
            integers.iter().rev().take(3).map(move |&integer| integer as f64 * two_to(*exponent))
        });
        self.singles(|random| between(random, -10.0, 10.0))
            .singles(|random| sign(random) * spread(random, -F::DIGITS, 34))
            .singles(|random| spread(random, 0, 32).round() * FRAC_PI_4)
            .singles(|random| (2.0 * spread(random, 0, 15).round() + between(random, 0.9, 1.1)) * FRAC_PI_4)
            .around(closest, 0)
            .around([two_to(15), two_to(30)], 20)
            .pairs
    }

    pub fn sines(self) -> Vec<[F; 2]> {
        self.singles(|random| between(random, -1.0, 1.0))
            .singles(|random| sign(random) * between(random, 0.45, 0.55))
            .singles(|random| sign(random) * spread(random, -F::DIGITS, 0))
            .singles(|random| sign(random) * (1.0 - spread(random, -F::DIGITS, -1)))
            .around([0.5, 1.0], 50)
            .pairs
    }

    pub fn for_atan2(self) -> Vec<[F; 2]> {
        let with_ratio = |ratio: fn(&mut Rng) -> f64| {
            move |random: &mut Rng| {
                let x = sign(random) * spread(random, F::LEAST, F::END);
                let mut pair = [sign(random) * x * ratio(random), x];
                random.shuffle(&mut pair);
                pair
            }
        };
        self.pairs(|random| [between(random, -1.0, 1.0), between(random, -1.0, 1.0)])
            .pairs(with_ratio(|random| between(random, 0.0, 1.0)))
            .pairs(with_ratio(|random| between(random, 0.45, 0.55)))
            .pairs(with_ratio(|random| spread(random, -F::DIGITS, 0)))
            .pairs(with_ratio(|random| spread(random, F::LEAST, 8 - F::END)))
            .pairs(|random| [(); 2].map(|()| sign(random) * spread(random, F::END - 2, F::END)))
            .pairs(|random| [(); 2].map(|()| sign(random) * spread(random, F::LEAST, 4 - F::END)))
            .pairs
    }

    pub fn for_tanh(self) -> Vec<[F; 2]> {
        self.singles(|random| between(random, -25.0, 25.0))
            .singles(|random| between(random, -1.0, 1.0))
            .singles(|random| between(random, 0.3, 0.6))
            .singles(|random| sign(random) * spread(random, -F::DIGITS, 0))
            .around([0.375], 50)
            .pairs
    }

    pub fn for_cbrt(self) -> Vec<[F; 2]> {
        self.singles(|random| between(random, -8.0, 8.0))
            .singles(|random| sign(random) * spread(random, F::LEAST, 2 - F::END))
            .singles(|random| f64::from(random.i32(-255..256)).powi(3) * two_to(3 * random.i32(-30..30)))
            .pairs
    }

    pub fn for_floor(self) -> Vec<[F; 2]> {
        self.singles(|random| sign(random) * spread(random, -2, F::DIGITS + 2))
            .around((0..20).map(|halves| f64::from(halves) / 2.0), 2)
            .pairs
    }
}
