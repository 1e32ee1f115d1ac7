//! The arguments of scripts and kernels.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use devmath::{Argument, Context, Error, ErrorKind, Mask, Result, Scalar, Variable, room};
use smallvec::SmallVec;

use crate::fortran::DEVMATH_FORTRAN_GAPS;
use crate::masks::devmath_mask;
use crate::raw::{self, List, list};
use crate::types::{devmath_type, dtype};
use crate::{blocks, handle};

/// The lengths that mark an argument as a scalar on the host, and as a mask's handle.
pub const DEVMATH_SCALAR: c_int = -1;
pub const DEVMATH_MASK_HANDLE: c_int = -2;

/// {DEVMATH_F64, x, n} for a vector, {DEVMATH_F64, &alpha, DEVMATH_SCALAR}, or {0, mask, DEVMATH_MASK_HANDLE}.
/// A device scalar, declared as "f64 &s", is a vector of one element.
#[repr(C)]
pub struct devmath_argument {
    pub dtype: devmath_type,
    pub data: *const c_void,
    pub length: i64,
}

/// A call with no more arguments than this allocates nothing for them.
const MOST_ON_STACK: usize = 16;

/// What a call's arguments stand for, kept alive while it runs.
#[derive(Default)]
pub struct Arguments(SmallVec<[Found; MOST_ON_STACK]>);

enum Found {
    Array(Variable),
    Value(Scalar),
    Mask(Arc<Mask>),
}

impl Arguments {
    /// It fills the list in place, since that is too large to move cheaply.
    pub unsafe fn look_up(
        &mut self,
        context: &Context,
        arguments: List<devmath_argument>,
        count: c_int,
        is_written: impl Fn(usize) -> bool,
    ) -> Result<()> {
        // SAFETY: by the header, `arguments` is null or as long as counted.
        let arguments = unsafe { list("arguments", arguments, raw::count("argument_count", count)?)? };
        if arguments.len() > MOST_ON_STACK {
            self.0 = SmallVec::from_vec(room::reserved(arguments.len())?);
        }
        for (k, given) in arguments.iter().enumerate() {
            // SAFETY: by the header, a scalar's `data` is null or points to its value.
            let found = unsafe { Found::new(context, given, || is_written(k)) };
            self.0.push(found.map_err(|error| error.during(format_args!("argument {}", k + 1)))?);
        }
        Ok(())
    }

    pub fn lend<T>(&self, work: impl FnOnce(&[Argument<'_>]) -> Result<T>) -> Result<T> {
        let mut arguments = SmallVec::<[_; MOST_ON_STACK]>::new();
        if self.0.spilled() {
            arguments = SmallVec::from_vec(room::reserved(self.0.len())?);
        }
        arguments.extend(self.0.iter().map(|found| match found {
            Found::Array(variable) => Argument::Array(variable),
            Found::Value(value) => Argument::Value(*value),
            Found::Mask(mask) => Argument::Mask(mask),
        }));
        work(&arguments)
    }
}

impl Found {
    unsafe fn new(
        context: &Context,
        given: &devmath_argument,
        is_written: impl Fn() -> bool,
    ) -> Result<Self> {
        let &devmath_argument { dtype: code, data, length } = given;
        match c_int::try_from(length) {
            Ok(DEVMATH_MASK_HANDLE) => handle::get(data.cast::<devmath_mask>().cast_mut()).map(Self::Mask),
            Ok(DEVMATH_SCALAR) => {
                let dtype = dtype(code)?;
                // SAFETY: by the header, `data` is null or as long as counted.
                let bytes = unsafe { list("data", data.cast(), dtype.size())? };
                Ok(Self::Value(Scalar::from_bytes(dtype, bytes)))
            }
            Ok(DEVMATH_FORTRAN_GAPS) => {
                Err(Error::new(ErrorKind::NotContiguous, "it has gaps; copy the section into an array first"))
            }
            _ => {
                let (dtype, len) = (dtype(code)?, raw::count("length", length)?);
                blocks::vector(context, dtype, data.addr(), len, is_written()).map(Self::Array)
            }
        }
    }
}
