//! Errors, element types, scalars and host arrays as they cross from one language to the other.

use std::ptr::NonNull;

use devmath::{DType, Element, Error, ErrorKind, Scalar};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PySequence};

use crate::package::{FLOAT64, FROM_NATIVE, PACK, UNPACK};

/// A devmath error on its way to becoming the package's exception of that kind.
pub struct Failure(Error);

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(Failure(error): Failure) -> Self {
        let arguments = (format!("{:?}", error.kind()), error.to_string());
        Python::attach(|py| FROM_NATIVE.call(py, arguments).map_or_else(|other| other, PyErr::from_value))
    }
}

pub fn invalid(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

/// The package's exception of a kind.
pub fn refusal(kind: ErrorKind, message: impl std::fmt::Display) -> PyErr {
    Failure(Error::new(kind, message)).into()
}

pub fn mistyped(message: impl std::fmt::Display) -> PyErr {
    refusal(ErrorKind::TypeMismatch, message)
}

/// A program's number in a type. `what` names it for an error's message.
pub fn scalar(value: &Bound<'_, PyAny>, dtype: DType, what: impl FnOnce() -> String) -> PyResult<Scalar> {
    if let Some(scalar) = plain_scalar(value, dtype) {
        return Ok(scalar);
    }
    Ok(Scalar::from_bytes(dtype, PACK.call(value.py(), (value, dtype.name(), what()))?.extract()?))
}

/// A Python number in a type, or `None` wherever NumPy's conversion might warn or the package's might refuse.
fn plain_scalar(value: &Bound<'_, PyAny>, dtype: DType) -> Option<Scalar> {
    let real = if let Ok(real) = value.cast::<PyFloat>() {
        real.value()
    } else {
        let whole: i32 = value.cast_exact::<PyInt>().ok()?.extract().ok()?;
        if matches!(dtype, DType::I32 | DType::I64) {
            return Some(Scalar::I32(whole).convert(dtype));
        }
        whole.into()
    };
    let fits = match dtype.part() {
        DType::F64 => true,
        DType::F32 => real == 0.0 || (f32::MIN_POSITIVE.into()..=f32::MAX.into()).contains(&real.abs()),
        _ => false,
    };
    fits.then(|| Scalar::F64(real).convert(dtype))
}

pub fn numpy_scalar(py: Python<'_>, value: Scalar) -> PyResult<Bound<'_, PyAny>> {
    match value {
        Scalar::F64(real) => FLOAT64.call(py, (real,)),
        _ => UNPACK.call(py, (value.dtype().name(), value.as_bytes())),
    }
}

/// Reads a sequence of any length. pyo3's own conversion aborts if there is no room for it.
pub fn each_of<T>(
    items: &Bound<'_, PySequence>,
    read: impl Fn(usize, Bound<'_, PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    let len = items.len()?;
    let mut list = devmath::room::reserved(len).map_err(Failure)?;
    for k in 0..len {
        list.push(read(k, items.get_item(k)?)?);
    }
    Ok(list)
}

/// The memory of a host array, which is valid for as long as `host` is.
pub fn elements<T: Element>(host: &PyUntypedBuffer) -> devmath::Result<NonNull<[T]>> {
    let len = host.item_count();
    let first = if len == 0 { Some(NonNull::dangling()) } else { NonNull::new(host.buf_ptr().cast::<T>()) };
    first
        .filter(|first| first.is_aligned() && host.is_c_contiguous() && host.item_size() == size_of::<T>())
        .map(|first| NonNull::slice_from_raw_parts(first, len))
        .ok_or_else(|| invalid(format_args!("the host array is not an aligned vector of {}", T::DTYPE)))
}
