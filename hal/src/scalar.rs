//! Element types and values whose type is known only at run time.

use std::fmt;

use num_complex::Complex;

use crate::{Arithmetic, BinaryOp, Error, ErrorKind, UnaryOp};

/// The type of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias = "devObject_get_type")]
#[non_exhaustive]
pub enum DType {
    /// `i8`, which is only stored, converted and summed.
    I8,
    /// `i16`, which is only stored, converted and summed.
    I16,
    /// `i32`.
    I32,
    /// `i64`.
    I64,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// `Complex<f32>`.
    C32,
    /// `Complex<f64>`.
    C64,
}

impl DType {
    /// Every element type.
    pub const ALL: &[Self] =
        &[Self::I8, Self::I16, Self::I32, Self::I64, Self::F32, Self::F64, Self::C32, Self::C64];

    /// The size of an element in bytes.
    #[doc(alias = "devObject_get_size")]
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::I8 => 1,
            Self::I16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::C32 => 8,
            Self::C64 => 16,
        }
    }

    /// The size of an element in units of an `f32`.
    #[doc(alias = "devObject_get_relsize")]
    pub const fn relative_size(self) -> f64 {
        self.size() as f64 / size_of::<f32>() as f64
    }

    /// The short name. `c32` and `c64` are complex numbers of two `f32` and of two `f64`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::C32 => "c32",
            Self::C64 => "c64",
        }
    }

    /// Whether this is one of the integer types.
    pub const fn is_integer(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether this is `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether this is one of the complex types.
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C32 | Self::C64)
    }

    /// Whether the type has `+ - * /`.
    pub const fn has_arithmetic(self) -> bool {
        !matches!(self, Self::I8 | Self::I16)
    }

    /// Whether a device needs f64 to work with the type.
    pub const fn needs_f64(self) -> bool {
        matches!(self, Self::F64 | Self::C64)
    }

    /// The type of a complex number's parts; any other type is its own.
    pub const fn part(self) -> Self {
        match self {
            Self::C32 => Self::F32,
            Self::C64 => Self::F64,
            real => real,
        }
    }

    /// Whether converting to `wider` is no step down, either from complex to real to integer or in the
    /// bits of a part. So `i32` widens to `f32`, but `i64` does not.
    pub const fn widens_to(self, wider: Self) -> bool {
        let keeps_kind = wider.is_complex() || self.is_integer() || self.is_float() && wider.is_float();
        keeps_kind && self.part().size() <= wider.part().size()
    }

    /// The number of real parts: 2 for a complex type, and 1 for any other.
    pub const fn parts(self) -> usize {
        if self.is_complex() { 2 } else { 1 }
    }

    /// The type in which terms of this type are summed on a device with or without f64.
    pub const fn accumulator(self, has_f64: bool) -> Self {
        match self {
            Self::I8 | Self::I16 | Self::I32 => Self::I64,
            Self::F32 if has_f64 => Self::F64,
            Self::C32 if has_f64 => Self::C64,
            widest => widest,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// Reads a [`name`](Self::name), or one of Fortran's default types: `integer`, `real` and `complex` or
/// their first letters, which have 32-bit parts, and `double precision`. Case and spaces do not matter.
impl std::str::FromStr for DType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text.to_lowercase().replace(char::is_whitespace, "").as_str() {
            "i" | "integer" => Ok(Self::I32),
            "r" | "real" => Ok(Self::F32),
            "c" | "complex" => Ok(Self::C32),
            "doubleprecision" => Ok(Self::F64),
            name => Self::ALL.iter().copied().find(|dtype| dtype.name() == name).ok_or_else(|| {
                let names: Vec<_> = Self::ALL.iter().map(|dtype| dtype.name()).collect();
                let message = format!(
                    "no element type is called {text:?}; give integer, real, complex, their first letter, \
                     double precision, or one of {}",
                    names.join(", ")
                );
                Error::new(ErrorKind::InvalidArgument, message)
            }),
        }
    }
}

/// Evaluates an expression with a type alias set to the Rust type of a [`DType`].
///
/// ```
/// use devmath_hal::{DType, with_type};
/// assert_eq!(with_type!(DType::C32, T => size_of::<T>()), 8);
/// ```
#[macro_export]
macro_rules! with_type {
    ($dtype:expr, $alias:ident => $body:expr) => {
        match $dtype {
            $crate::DType::I8 => {
                type $alias = i8;
                $body
            }
            $crate::DType::I16 => {
                type $alias = i16;
                $body
            }
            $crate::DType::I32 => {
                type $alias = i32;
                $body
            }
            $crate::DType::I64 => {
                type $alias = i64;
                $body
            }
            $crate::DType::F32 => {
                type $alias = f32;
                $body
            }
            $crate::DType::F64 => {
                type $alias = f64;
                $body
            }
            $crate::DType::C32 => {
                type $alias = $crate::Complex<f32>;
                $body
            }
            $crate::DType::C64 => {
                type $alias = $crate::Complex<f64>;
                $body
            }
            #[allow(unreachable_patterns)]
            _ => unreachable!("this macro is defined beside DType and lists all of it"),
        }
    };
}

/// One value of any element type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are those of DType")]
pub enum Scalar {
    I8(i8),
    I16(i16),
    I32(i32),
    I64(i64),
    F32(f32),
    F64(f64),
    C32(Complex<f32>),
    C64(Complex<f64>),
}

impl Scalar {
    /// The value's type.
    #[inline]
    pub const fn dtype(&self) -> DType {
        match self {
            Self::I8(_) => DType::I8,
            Self::I16(_) => DType::I16,
            Self::I32(_) => DType::I32,
            Self::I64(_) => DType::I64,
            Self::F32(_) => DType::F32,
            Self::F64(_) => DType::F64,
            Self::C32(_) => DType::C32,
            Self::C64(_) => DType::C64,
        }
    }

    /// The value as it lies in memory.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::I8(x) => bytemuck::bytes_of(x),
            Self::I16(x) => bytemuck::bytes_of(x),
            Self::I32(x) => bytemuck::bytes_of(x),
            Self::I64(x) => bytemuck::bytes_of(x),
            Self::F32(x) => bytemuck::bytes_of(x),
            Self::F64(x) => bytemuck::bytes_of(x),
            Self::C32(x) => bytemuck::bytes_of(x),
            Self::C64(x) => bytemuck::bytes_of(x),
        }
    }

    /// The value that `bytes` starts with.
    ///
    /// # Panics
    /// If `bytes` is shorter than an element.
    #[inline]
    pub fn from_bytes(dtype: DType, bytes: &[u8]) -> Self {
        with_type!(dtype, T => bytemuck::pod_read_unaligned::<T>(&bytes[..size_of::<T>()]).into())
    }

    /// The value in another type, by [`Arithmetic::convert_from`].
    #[inline]
    #[must_use]
    pub fn convert(self, dtype: DType) -> Self {
        with_type!(dtype, T => T::convert_from(self).into())
    }

    /// The imaginary part of a complex value, and zero for any other.
    #[inline(always)]
    #[must_use]
    pub fn imaginary(self) -> Self {
        match self {
            Self::C32(z) => Self::F32(z.im),
            Self::C64(z) => Self::F64(z.im),
            real => Self::I8(0).convert(real.dtype()),
        }
    }

    /// [`Arithmetic::unary`] in the value's type.
    ///
    /// # Panics
    /// If the operation does not [suit](UnaryOp::suits) that type.
    #[inline]
    #[must_use]
    pub fn unary(self, op: UnaryOp) -> Self {
        with_type!(self.dtype(), T => T::unary(op, T::convert_from(self)).into())
    }

    /// [`Arithmetic::binary`] in the left value's type.
    ///
    /// # Panics
    /// If the operation does not [suit](BinaryOp::suits) that type.
    #[inline]
    #[must_use]
    pub fn binary(self, op: BinaryOp, right: Self) -> Self {
        with_type!(self.dtype(), T => T::binary(op, T::convert_from(self), T::convert_from(right)).into())
    }
}
