//! Element types and arrays.

use std::ffi::{c_int, c_void};

use devmath::hal::Arithmetic;
use devmath::{Complex, DType, Error, ErrorKind, Layout, Result, Scalar};

use crate::raw::{Out, counts, invalid, text};
use crate::status::{call, devmath_status};

/// An element type. A complex number is named for the bits of each part.
pub type devmath_type = c_int;

pub const DEVMATH_I8: c_int = 1;
pub const DEVMATH_I16: c_int = 2;
pub const DEVMATH_I32: c_int = 3;
pub const DEVMATH_I64: c_int = 4;
pub const DEVMATH_F32: c_int = 5;
pub const DEVMATH_F64: c_int = 6;
pub const DEVMATH_C32: c_int = 7;
pub const DEVMATH_C64: c_int = 8;

const TYPES: [(c_int, DType); 8] = [
    (DEVMATH_I8, DType::I8),
    (DEVMATH_I16, DType::I16),
    (DEVMATH_I32, DType::I32),
    (DEVMATH_I64, DType::I64),
    (DEVMATH_F32, DType::F32),
    (DEVMATH_F64, DType::F64),
    (DEVMATH_C32, DType::C32),
    (DEVMATH_C64, DType::C64),
];

/// An array or a section of one, on the host or the device.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct devmath_array {
    /// The element whose indices are all 0.
    pub first: *mut c_void,
    pub dtype: devmath_type,
    /// 1 to 7.
    pub rank: c_int,
    pub shape: [i64; 7],
    /// The step along each axis, in elements. It may be negative. In an input of a script or a routine, 0 broadcasts.
    pub strides: [i64; 7],
}

/// A result whose type is known only at run time.
#[repr(C)]
pub struct devmath_number {
    /// The value, or its real part.
    pub re: f64,
    pub im: f64,
    /// The value, if it is an integer.
    pub whole: i64,
    pub dtype: devmath_type,
}

/// Reads a type's name, such as f64, or one of Fortran's: integer, real, complex, their first letters, and
/// double precision. It gives the type and its size in bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_type_named(
    name: *const std::ffi::c_char,
    dtype: *mut devmath_type,
    bytes: *mut i64,
) -> devmath_status {
    // SAFETY: by the header, `name` is null or terminated; `dtype` and `bytes` are null or writable.
    call("type_named", || unsafe {
        let (named, dtype, bytes) =
            (text(name).parse()?, Out::new("dtype", dtype)?, Out::new("bytes", bytes)?);
        dtype.set(code_of(named));
        bytes.set(named.size() as i64);
        Ok(())
    })
}

pub fn dtype(code: devmath_type) -> Result<DType> {
    choice("the element type", code, &TYPES)
}

pub fn code_of(dtype: DType) -> devmath_type {
    TYPES.iter().find(|(_, known)| *known == dtype).map_or(0, |&(code, _)| code)
}

/// What a code stands for.
pub fn choice<T: Copy + std::fmt::Debug>(what: &str, code: c_int, all: &[(c_int, T)]) -> Result<T> {
    all.iter().find(|(known, _)| *known == code).map(|&(_, meaning)| meaning).ok_or_else(|| {
        let all: Vec<_> = all.iter().map(|(code, meaning)| format!("{code} ({meaning:?})")).collect();
        invalid(format_args!("{what} is {code}, but must be one of {}", all.join(", ")))
    })
}

impl From<Scalar> for devmath_number {
    fn from(value: Scalar) -> Self {
        let Complex { re, im } = Complex::<f64>::convert_from(value);
        Self { re, im, whole: i64::convert_from(value), dtype: code_of(value.dtype()) }
    }
}

impl devmath_array {
    /// An array without gaps whose first index is the fastest.
    pub fn packed(first: *const c_void, dtype: devmath_type, shape: &[i64]) -> Self {
        let mut array = Self {
            first: first.cast_mut(),
            dtype,
            rank: shape.len() as c_int,
            shape: [0; 7],
            strides: [0; 7],
        };
        let mut stride = 1_i64;
        for (axis, &extent) in shape.iter().enumerate() {
            (array.shape[axis], array.strides[axis]) = (extent, stride);
            stride = stride.saturating_mul(extent.max(1));
        }
        array
    }

    pub fn extents(&self) -> Result<&[i64]> {
        Ok(&self.shape[..checked_rank(self.rank)?])
    }

    pub fn layout(&self) -> Result<Layout> {
        let shape = counts("shape", self.extents()?)?;
        Layout::strided(&shape, &self.strides.map(|stride| stride as isize)[..shape.len()])
    }

    /// The number of elements, if they lie side by side with the first index fastest.
    #[inline]
    pub fn len_in_columns(&self) -> Option<usize> {
        match (self.rank, self.shape[0], self.strides[0]) {
            (1, len @ 0.., 1) => Some(len as usize),
            (rank @ 1..=7, ..) => self.len_in_order(0..rank as usize),
            _ => None,
        }
    }

    /// The same, or why it has none.
    pub fn packed_len(&self) -> Result<usize> {
        let shape = counts("shape", self.extents()?)?;
        self.len_in_columns().ok_or_else(|| {
            let strides = &self.strides[..shape.len()];
            let message = format!("it is not contiguous: shape {shape:?}, strides {strides:?}");
            Error::new(ErrorKind::NotContiguous, message)
        })
    }

    /// The number of elements, if they lie side by side with the last index fastest.
    pub fn len_in_rows(&self) -> Option<usize> {
        self.len_in_order((0..checked_rank(self.rank).ok()?).rev())
    }

    fn len_in_order(&self, fastest_first: impl Iterator<Item = usize>) -> Option<usize> {
        let (mut len, mut has_gaps) = (1_i64, false);
        for axis in fastest_first {
            let extent = Some(self.shape[axis]).filter(|&extent| extent >= 0)?;
            has_gaps |= extent > 1 && self.strides[axis] != len;
            len = len.saturating_mul(extent);
        }
        (len == 0 || !has_gaps).then_some(len as usize)
    }
}

pub fn checked_rank(rank: c_int) -> Result<usize> {
    match rank {
        1..=7 => Ok(rank as usize),
        _ => Err(invalid(format_args!("the rank is {rank}, but must be 1 to 7"))),
    }
}
