//! What the tests need to know of `f32` and `f64`.

pub trait Float: Copy + std::fmt::Debug + Into<f64> {
    const DIGITS: i32;
    /// 2 to this power overflows.
    const END: i32;
    /// 2 to this power is the smallest subnormal number.
    const LEAST: i32 = 3 - Self::END - Self::DIGITS;

    fn nearest(x: f64) -> Self;
    /// The number whose bits are greater by this.
    fn step(self, ulps: i64) -> Self;
}

impl Float for f32 {
    const DIGITS: i32 = 24;
    const END: i32 = 128;

    fn nearest(x: f64) -> Self {
        x as f32
    }

    fn step(self, ulps: i64) -> Self {
        Self::from_bits(self.to_bits().wrapping_add(ulps as u32))
    }
}

impl Float for f64 {
    const DIGITS: i32 = 53;
    const END: i32 = 1024;

    fn nearest(x: f64) -> Self {
        x
    }

    fn step(self, ulps: i64) -> Self {
        Self::from_bits(self.to_bits().wrapping_add(ulps as u64))
    }
}
