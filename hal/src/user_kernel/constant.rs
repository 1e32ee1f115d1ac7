//! Named values that are fixed when a kernel is compiled.

use super::names::is_taken;
use super::tokens::is_identifier;
use crate::{Arithmetic, DType, Error, ErrorKind, Result, Scalar};

/// The most constants that a kernel is given.
const MAX_CONSTANTS: usize = 256;

/// What a name in a kernel's source stands for. Make one with `into`, from a number or a [`DType`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Constant {
    /// A finite number. An integer can size an array and stand in an `#if`.
    Number(Scalar),
    /// An element type.
    Type(DType),
}

impl<T: Arithmetic> From<T> for Constant {
    fn from(number: T) -> Self {
        Self::Number(number.into())
    }
}

impl From<DType> for Constant {
    fn from(dtype: DType) -> Self {
        Self::Type(dtype)
    }
}

impl Constant {
    /// As C, unless it is not finite.
    fn spelled(self) -> Option<String> {
        // The shortest decimal that reads back as the same bits.
        let single = |x: f32| x.is_finite().then(|| format!("({x:e}f)"));
        let double = |x: f64| x.is_finite().then(|| format!("({x:e})"));
        match self {
            Self::Type(dtype) => Some(dtype.to_string()),
            Self::Number(Scalar::F32(x)) => single(x),
            Self::Number(Scalar::F64(x)) => double(x),
            Self::Number(Scalar::C32(z)) => Some(format!("make_c32({}, {})", single(z.re)?, single(z.im)?)),
            Self::Number(Scalar::C64(z)) => Some(format!("make_c64({}, {})", double(z.re)?, double(z.im)?)),
            // A count has no brackets, so that `##` can join it to a name. The most negative has no literal.
            Self::Number(integer) => Some(match i64::convert_from(integer) {
                count @ 0.. => count.to_string(),
                negative => format!("(-{} - 1)", -(negative + 1)),
            }),
        }
    }
}

/// Each name with its value as C, in the order of the names.
pub fn spell<'a>(constants: &[(&'a str, Constant)]) -> Result<Vec<(&'a str, String)>> {
    if constants.len() > MAX_CONSTANTS {
        let message =
            format!("there are {} constants, more than the limit of {MAX_CONSTANTS}", constants.len());
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    let mut spelled = Vec::new();
    for &(name, constant) in constants {
        let refuse = |problem: &str| {
            Error::new(ErrorKind::InvalidArgument, format_args!("the constant {name:?} {problem}"))
        };
        if !is_identifier(name) {
            return Err(refuse("needs a name of letters, digits and `_` that starts with no digit"));
        }
        if is_taken(name) {
            return Err(refuse("has a name that belongs to C or to the dialect, so give it another"));
        }
        if spelled.iter().any(|&(earlier, _)| earlier == name) {
            return Err(refuse("is given twice"));
        }
        let text = constant.spelled().ok_or_else(|| refuse("is not finite; pass it as an argument"))?;
        spelled.push((name, text));
    }
    spelled.sort();
    Ok(spelled)
}
