//! Inputs that depend on no library.

use devmath::{Buffer, Complex, Context, Element, Mask, Result, Scalar};

/// Two whole chunks of a sum, and a ragged third.
pub const N: usize = 2085;

/// Its significand is full and its size varies, so that any change of order or rounding shows.
pub fn real(seed: usize, i: usize) -> f64 {
    (((i * 7919 + seed * 104_729) % 1009) as f64 - 504.5) / 97.0 * (1 << (i % 7)) as f64
}

pub fn vector<T: Element>(ctx: &Context, seed: usize, len: usize) -> Result<Buffer<T>> {
    let element = |i| T::convert_from(Scalar::C64(Complex::new(real(seed, i), real(seed + 50, i))));
    ctx.upload(&(0..len).map(element).collect::<Vec<_>>())
}

/// It names each index once.
pub fn shuffle(ctx: &Context, len: usize) -> Result<Mask> {
    ctx.mask(&(0..len).map(|i| (i * 11 + 3) % len).collect::<Vec<_>>(), len)
}

/// It names some indices many times, in no order.
pub fn repeats(ctx: &Context, len: usize) -> Result<Mask> {
    ctx.mask_with_base(&(0..len).map(|i| i * i % len.min(301) + 1).collect::<Vec<_>>(), len, 1)
}

/// It names each of some indices seven times, in order, as the rows of a sparse matrix do.
pub fn rows(ctx: &Context, len: usize) -> Result<Mask> {
    ctx.mask(&(0..len).map(|i| i / 7).collect::<Vec<_>>(), len)
}
