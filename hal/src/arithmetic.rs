//! What each operation computes, to the bit.

use std::fmt::Debug;

use bytemuck::Pod;
use num_complex::Complex;

use crate::functions::{Fixed, Functions};
use crate::{BinaryOp, CompareOp, DType, Scalar, UnaryOp};

/// The arithmetic of an element type. Every backend must give these results.
///
/// The functions are always inlined, so with a constant operation each is that operation alone, or a call of one
/// math function.
/// They panic on an operation that the type does not have, which no [`Program`](crate::Program) holds.
pub trait Arithmetic: Pod + Debug + PartialEq + Send + Sync + Into<Scalar> + Sealed {
    /// The type's name at run time.
    const DTYPE: DType;

    /// Converts as Rust's `as` does. A real `x` becomes `(x, +0)`, and a complex value gives a real
    /// type its real part. A value of this type keeps all its bits.
    fn convert_from(value: Scalar) -> Self;

    /// Applies an operation to one value.
    fn unary(op: UnaryOp, x: Self) -> Self;

    /// Applies an operation to two values.
    fn binary(op: BinaryOp, x: Self, y: Self) -> Self;

    /// [`unary`](Self::unary) for a vector loop, with a math function inlined too. It has no branch, and so is
    /// wrong for an argument that [is rare](Self::is_rare_argument).
    #[doc(hidden)]
    #[inline(always)]
    fn inlined_unary<Op: Fixed<UnaryOp>>(x: Self) -> Self {
        Self::unary(Op::OP, x)
    }

    /// Whether the argument needs [`unary`](Self::unary), as a huge angle does.
    #[doc(hidden)]
    #[inline(always)]
    fn is_rare_argument<Op: Fixed<UnaryOp>>(_: Self) -> bool {
        false
    }

    /// [`binary`](Self::binary) for a vector loop, with a math function inlined too.
    #[doc(hidden)]
    #[inline(always)]
    fn inlined_binary<Op: Fixed<BinaryOp>>(x: Self, y: Self) -> Self {
        Self::binary(Op::OP, x, y)
    }

    /// `a * b + c` for floats, rounded once.
    #[inline(always)]
    #[doc(hidden)]
    fn fused_multiply_add(a: Self, b: Self, c: Self) -> Self {
        let _ = (a, b, c);
        undefined(&format_args!("Fma"), Self::DTYPE)
    }

    /// Compares two values. A NaN makes every comparison false except [`CompareOp::Ne`].
    fn compare(op: CompareOp, x: Self, y: Self) -> bool;
}

pub trait Sealed {}

#[cold]
pub(crate) fn undefined(op: &dyn Debug, dtype: DType) -> ! {
    panic!("{op:?} is not defined for {dtype}")
}

macro_rules! element {
    ($type:ty, $variant:ident) => {
        impl Sealed for $type {}

        impl From<$type> for Scalar {
            #[inline(always)]
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }
    };
}

/// The items that integers and floats share.
macro_rules! real_items {
    ($variant:ident) => {
        const DTYPE: DType = DType::$variant;

        #[inline(always)]
        fn convert_from(value: Scalar) -> Self {
            match value {
                Scalar::I8(x) => x as Self,
                Scalar::I16(x) => x as Self,
                Scalar::I32(x) => x as Self,
                Scalar::I64(x) => x as Self,
                Scalar::F32(x) => x as Self,
                Scalar::F64(x) => x as Self,
                Scalar::C32(z) => z.re as Self,
                Scalar::C64(z) => z.re as Self,
            }
        }

        #[inline(always)]
        fn compare(op: CompareOp, x: Self, y: Self) -> bool {
            match op {
                CompareOp::Eq => x == y,
                CompareOp::Ne => x != y,
                CompareOp::Lt => x < y,
                CompareOp::Le => x <= y,
            }
        }
    };
}

macro_rules! integer {
    ($type:ty, $variant:ident) => {
        element!($type, $variant);

        impl Arithmetic for $type {
            real_items!($variant);

            #[inline(always)]
            fn unary(op: UnaryOp, x: Self) -> Self {
                match op {
                    UnaryOp::Neg => x.wrapping_neg(),
                    UnaryOp::Abs => x.wrapping_abs(),
                    _ => undefined(&op, Self::DTYPE),
                }
            }

            #[inline(always)]
            fn binary(op: BinaryOp, x: Self, y: Self) -> Self {
                match op {
                    BinaryOp::Add => x.wrapping_add(y),
                    BinaryOp::Sub => x.wrapping_sub(y),
                    BinaryOp::Mul => x.wrapping_mul(y),
                    BinaryOp::Div if y == 0 => 0,
                    BinaryOp::Div => x.wrapping_div(y),
                    BinaryOp::Min => x.min(y),
                    BinaryOp::Max => x.max(y),
                    _ => undefined(&op, Self::DTYPE),
                }
            }
        }
    };
}

macro_rules! float {
    ($type:ty, $variant:ident) => {
        element!($type, $variant);

        impl Arithmetic for $type {
            real_items!($variant);

            #[inline(always)]
            fn fused_multiply_add(a: Self, b: Self, c: Self) -> Self {
                Functions::fma(a, b, c)
            }

            #[inline(always)]
            fn inlined_unary<Op: Fixed<UnaryOp>>(x: Self) -> Self {
                Functions::inline_unary::<Op>(x)
            }

            #[inline(always)]
            fn is_rare_argument<Op: Fixed<UnaryOp>>(x: Self) -> bool {
                matches!(Op::OP, UnaryOp::Sin | UnaryOp::Cos | UnaryOp::Tan) && Functions::is_rare_angle(x)
            }

            #[inline(always)]
            fn inlined_binary<Op: Fixed<BinaryOp>>(x: Self, y: Self) -> Self {
                Functions::inline_binary::<Op>(x, y)
            }

            #[inline(always)]
            fn unary(op: UnaryOp, x: Self) -> Self {
                match op {
                    UnaryOp::Neg => -x,
                    UnaryOp::Abs => x.abs(),
                    UnaryOp::Sqrt => x.sqrt(),
                    _ => Functions::call_unary(op, x),
                }
            }

            #[inline(always)]
            fn binary(op: BinaryOp, x: Self, y: Self) -> Self {
                match op {
                    BinaryOp::Add => x + y,
                    BinaryOp::Sub => x - y,
                    BinaryOp::Mul => x * y,
                    BinaryOp::Div => x / y,
                    BinaryOp::Min => {
                        // The two picks differ only for a NaN or for zeros of either sign. The union
                        // of their bits is then a NaN, or -0 if one of them is.
                        let (first, second) = (if x < y { x } else { y }, if y < x { y } else { x });
                        Self::from_bits(first.to_bits() | second.to_bits())
                    }
                    BinaryOp::Max => {
                        // As for Min, except that the sign stays only where both picks have it.
                        let (first, second) = (if x > y { x } else { y }, if y > x { y } else { x });
                        let (first, second) = (first.to_bits(), second.to_bits());
                        Self::from_bits((first | second) ^ ((first ^ second) & Self::to_bits(-0.0)))
                    }
                    _ => Functions::call_binary(op, x, y),
                }
            }
        }
    };
}

macro_rules! complex {
    ($part:ty, $variant:ident) => {
        element!(Complex<$part>, $variant);

        impl Arithmetic for Complex<$part> {
            const DTYPE: DType = DType::$variant;

            #[inline(always)]
            fn convert_from(value: Scalar) -> Self {
                match value {
                    Scalar::C32(z) => Self::new(z.re as $part, z.im as $part),
                    Scalar::C64(z) => Self::new(z.re as $part, z.im as $part),
                    real => Self::new(<$part>::convert_from(real), 0.0),
                }
            }

            #[inline(always)]
            fn unary(op: UnaryOp, x: Self) -> Self {
                match op {
                    UnaryOp::Neg => Self::new(-x.re, -x.im),
                    UnaryOp::Conj => Self::new(x.re, -x.im),
                    _ => undefined(&op, Self::DTYPE),
                }
            }

            #[inline(always)]
            fn binary(op: BinaryOp, x: Self, y: Self) -> Self {
                let (a, b, c, d) = (x.re, x.im, y.re, y.im);
                match op {
                    BinaryOp::Add => Self::new(a + c, b + d),
                    BinaryOp::Sub => Self::new(a - c, b - d),
                    BinaryOp::Mul => Self::new(a * c - b * d, a * d + b * c),
                    // Smith's quotient, which does not overflow in c² + d².
                    BinaryOp::Div if c.abs() >= d.abs() => {
                        let r = d / c;
                        let t = c + d * r;
                        Self::new((a + b * r) / t, (b - a * r) / t)
                    }
                    BinaryOp::Div => {
                        let r = c / d;
                        let t = c * r + d;
                        Self::new((a * r + b) / t, (b * r - a) / t)
                    }
                    _ => undefined(&op, Self::DTYPE),
                }
            }

            #[inline(always)]
            fn compare(op: CompareOp, x: Self, y: Self) -> bool {
                match op {
                    CompareOp::Eq => x == y,
                    CompareOp::Ne => x != y,
                    CompareOp::Lt | CompareOp::Le => undefined(&op, Self::DTYPE),
                }
            }
        }
    };
}

integer!(i8, I8);
integer!(i16, I16);
integer!(i32, I32);
integer!(i64, I64);
float!(f32, F32);
float!(f64, F64);
complex!(f32, C32);
complex!(f64, C64);
