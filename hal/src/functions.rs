//! Which function of [`math`] each operation is.
//!
//! The functions are long and always inlined. In a `match` that is itself inlined, all of them would be compiled
//! with every `x + y`. So an operation that is a value makes a call, and only one that is a type is inlined.

use crate::arithmetic::undefined;
use crate::{Arithmetic, BinaryOp, UnaryOp, math};

/// An operation as a type.
pub trait Fixed<Op> {
    /// The operation.
    const OP: Op;
}

pub trait Functions {
    fn call_unary(op: UnaryOp, x: Self) -> Self;
    fn call_binary(op: BinaryOp, x: Self, y: Self) -> Self;
    /// These two also take the operations that are no math functions.
    fn inline_unary<Op: Fixed<UnaryOp>>(x: Self) -> Self;
    fn inline_binary<Op: Fixed<BinaryOp>>(x: Self, y: Self) -> Self;
    fn is_rare_angle(x: Self) -> bool;
    fn fma(a: Self, b: Self, c: Self) -> Self;
}

/// Evaluates an expression with the CPU's FMA instruction if it has one. Without it, each fused operation is a call.
macro_rules! with_fma {
    (($($name:ident: $type:ty),*) -> $result:ty $body:block) => {{
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("fma") {
            #[target_feature(enable = "fma")]
            fn fused($($name: $type),*) -> $result $body
            // SAFETY: the CPU has the instruction.
            return unsafe { fused($($name),*) };
        }
        $body
    }};
}

macro_rules! functions {
    (
        $type:ty;
        $($unary:ident $of_one:ident),*;
        $($circular:ident $of_angle:ident $of_usual_angle:ident),*;
        $($binary:ident $of_two:ident),*;
        $is_rare_angle:ident, $fma:ident
    ) => {
        impl Functions for $type {
            #[inline(never)]
            fn call_unary(op: UnaryOp, x: Self) -> Self {
                with_fma!((op: UnaryOp, x: $type) -> $type {
                    match op {
                        $(UnaryOp::$unary => math::$of_one(x),)*
                        $(UnaryOp::$circular => math::$of_angle(x),)*
                        _ => undefined(&op, <$type>::DTYPE),
                    }
                })
            }

            #[inline(never)]
            fn call_binary(op: BinaryOp, x: Self, y: Self) -> Self {
                with_fma!((op: BinaryOp, x: $type, y: $type) -> $type {
                    match op {
                        $(BinaryOp::$binary => math::$of_two(x, y),)*
                        _ => undefined(&op, <$type>::DTYPE),
                    }
                })
            }

            // The compiler generates no code behind a false `if const`, as it would for the arms of a `match`.
            #[inline(always)]
            fn inline_unary<Op: Fixed<UnaryOp>>(x: Self) -> Self {
                $(if const { matches!(Op::OP, UnaryOp::$unary) } { math::$of_one(x) } else)*
                $(if const { matches!(Op::OP, UnaryOp::$circular) } { math::$of_usual_angle(x) } else)* {
                    Self::unary(Op::OP, x)
                }
            }

            #[inline(always)]
            fn inline_binary<Op: Fixed<BinaryOp>>(x: Self, y: Self) -> Self {
                $(if const { matches!(Op::OP, BinaryOp::$binary) } { math::$of_two(x, y) } else)* {
                    Self::binary(Op::OP, x, y)
                }
            }

            #[inline(always)]
            fn is_rare_angle(x: Self) -> bool {
                math::$is_rare_angle(x)
            }

            #[inline(always)]
            fn fma(a: Self, b: Self, c: Self) -> Self {
                math::$fma(a, b, c)
            }
        }
    };
}

functions!(
    f32;
    Exp exp_f32, Log log_f32, Asin asin_f32, Acos acos_f32, Tanh tanh_f32, Cbrt cbrt_f32,
    Floor floor_f32, Ceil ceil_f32;
    Sin sin_f32 sin_usual_f32, Cos cos_f32 cos_usual_f32, Tan tan_f32 tan_usual_f32;
    Pow pow_f32, Atan2 atan2_f32, CopySign copysign_f32;
    is_rare_angle_f32, fma_f32
);

functions!(
    f64;
    Exp exp_f64, Log log_f64, Asin asin_f64, Acos acos_f64, Tanh tanh_f64, Cbrt cbrt_f64,
    Floor floor_f64, Ceil ceil_f64;
    Sin sin_f64 sin_usual_f64, Cos cos_f64 cos_usual_f64, Tan tan_f64 tan_usual_f64;
    Pow pow_f64, Atan2 atan2_f64, CopySign copysign_f64;
    is_rare_angle_f64, fma_f64
);
