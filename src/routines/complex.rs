//! The routine that takes a choice, and so has no row in the table.

use crate::run::call;
use crate::{Buffer, ComplexNumber, Context, Result, convert, im, re};

/// A part of a complex number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// The real part.
    Re,
    /// The imaginary part.
    Im,
}

/// # Parts of complex numbers
impl Context {
    /// `a = (re(a), 0)` or `a = (im(a), 0)`: the chosen part becomes the real part.
    #[doc(alias("devf_partofcmplx"))]
    pub fn keep_part<T: ComplexNumber>(&self, a: &Buffer<T>, part: Part) -> Result<()> {
        match part {
            Part::Re => self.run_as(call!(keep_part, a), a.set(convert(re(a)))),
            Part::Im => self.run_as(call!(keep_part, a), a.set(convert(im(a)))),
        }
    }
}
