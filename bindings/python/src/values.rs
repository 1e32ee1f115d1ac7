//! Errors, element types, scalars and host arrays as they cross from one language to the other.

use std::ptr::NonNull;

use devmath::{DType, Element, Error, ErrorKind, Scalar};
use devmath_named::ROUTINES;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyFloat, PyInt, PySequence};

use crate::package::{FLOAT64, FROM_NATIVE, UNPACK};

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

/// A Python number in a type, or `None` wherever NumPy's conversion might warn or the package's might refuse.
pub fn plain_scalar(value: &Bound<'_, PyAny>, dtype: DType) -> Option<Scalar> {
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

/// A scalar as its type's name and its bytes, so that no bit changes on the way.
pub type Packed = (String, Vec<u8>);

pub fn pack(value: Scalar) -> Packed {
    (value.dtype().name().to_owned(), value.as_bytes().to_vec())
}

pub fn unpack(dtype: DType, bytes: &[u8]) -> devmath::Result<Scalar> {
    if bytes.len() != dtype.size() {
        return Err(invalid(format_args!("{} bytes are not a scalar of {dtype}", bytes.len())));
    }
    Ok(Scalar::from_bytes(dtype, bytes))
}

pub fn unpack_all(dtype: DType, scalars: &[Vec<u8>]) -> devmath::Result<Vec<Scalar>> {
    scalars.iter().map(|bytes| unpack(dtype, bytes)).collect()
}

/// Reads a sequence of any length. pyo3's own conversion aborts if there is no room for it.
pub fn each_of<T>(
    items: &Bound<'_, PySequence>,
    read: impl Fn(Bound<'_, PyAny>) -> PyResult<T>,
) -> PyResult<Vec<T>> {
    let len = items.len()?;
    let mut list = devmath::room::reserved(len).map_err(Failure)?;
    for k in 0..len {
        list.push(read(items.get_item(k)?)?);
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

type Signature = (&'static str, Vec<(&'static str, bool, bool)>, Vec<&'static str>, bool);

/// Each routine's name, vectors, scalars, and whether it takes a mask. A vector is its name, whether it is
/// written, and whether it has the mask's length.
#[pyfunction]
pub fn routines() -> Vec<Signature> {
    let signature = |routine: &devmath_named::Routine| {
        let vectors = routine.vectors.iter();
        let vectors = vectors.map(|&(name, role)| (name, role.is_written(), role.has_mask_length()));
        (routine.name, vectors.collect(), routine.scalars.to_vec(), routine.is_masked)
    };
    ROUTINES.iter().map(signature).collect()
}
