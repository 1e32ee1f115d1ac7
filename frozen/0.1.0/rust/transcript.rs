//! What a topic saw, as lines that hold every defined bit and no message.

use std::fmt::{Debug, Write};

use devmath::hal::{Arithmetic, with_type};
use devmath::{Buffer, Complex, Context, Element, Result, Scalar};

#[derive(Default)]
pub struct Transcript(String);

impl Transcript {
    /// `Debug` prints a float with enough digits to give its bits back, and every NaN alike.
    pub fn value(&mut self, name: &str, value: impl Debug) {
        writeln!(self.0, "{name}: {value:?}").unwrap();
    }

    pub fn buffer<T: Element>(&mut self, name: &str, ctx: &Context, buffer: &Buffer<T>) -> Result<()> {
        self.value(name, format_args!("{:016x}", digest(ctx, buffer)?));
        Ok(())
    }

    pub fn scalars(&mut self, name: &str, scalars: &[Scalar]) {
        self.value(name, format_args!("{}", spelled(scalars)));
    }

    pub fn append(&mut self, other: Self) {
        self.0 += &other.0;
    }

    pub fn refusal<T>(&mut self, name: &str, outcome: Result<T>) {
        self.value(name, outcome.err().map(|error| error.kind()));
    }

    pub fn compare(self, topic: &str, backend: &str, expected: &str) {
        if self.0 != expected {
            let path = format!("{}/{topic}.txt", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, &self.0).unwrap();
            let first = self.0.lines().zip(expected.lines()).find(|(now, released)| now != released);
            panic!("{backend} differs from the release; all is in {path}\n(now, released) = {first:#?}");
        }
    }
}

/// Each value after its type.
pub fn spelled(scalars: &[Scalar]) -> String {
    let one =
        |x: &Scalar| with_type!(x.dtype(), T => format!("{} {:?}", x.dtype().name(), T::convert_from(*x)));
    scalars.iter().map(one).collect::<Vec<_>>().join(", ")
}

/// FNV-1a of the elements' bits. Those of a computed NaN are not defined.
pub fn digest<T: Element>(ctx: &Context, buffer: &Buffer<T>) -> Result<u64> {
    let bits = |x: f64| if x.is_nan() { u64::MAX } else { x.to_bits() };
    let words = ctx.download(buffer)?.into_iter().flat_map(|element| match element.into() {
        Scalar::I64(whole) => [whole as u64, 0],
        other => {
            let Complex { re, im } = Complex::<f64>::convert_from(other);
            [bits(re), bits(im)]
        }
    });
    let step = |hash: u64, byte: u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    Ok(words.flat_map(u64::to_le_bytes).fold(0xcbf2_9ce4_8422_2325, step))
}
