//! Each operation as a vector loop over a row of values, compiled for every type and instruction set.

use std::marker::PhantomData;

use devmath_hal::tree::{LANES, fold_lanes};
use devmath_hal::{
    Arithmetic, BinaryOp, CompareOp, DType, Error, Fixed, InstructionSet, Result, STREAMING_STEP, Scalar,
    UnaryOp, with_type,
};

use crate::compiled::Aligned;
use crate::lookahead::prefetch_bytes;
use crate::simd::with_simd;

/// Takes an output, three inputs of which it may ignore some, and a count.
///
/// # Safety
/// Each pointer is valid for what the loop's own comment says, with that many elements unless it says otherwise. An
/// input is the output itself or apart from it. The CPU has the instructions that the loop was chosen for.
pub type RowLoop = unsafe fn(*mut u8, *const u8, *const u8, *const u8, usize);

/// More streams keep more loads in flight, and the running totals are stored less often.
pub const ROWS_AT_ONCE: usize = 4;

/// Chooses loops.
#[derive(Clone, Copy)]
pub struct Rows(pub InstructionSet);

/// Evaluates an expression with a type alias set to the [`Fixed`] of an operation, as `with_type` does for types.
macro_rules! with_op {
    ($op:expr, $kind:ident($($name:ident)*), $alias:ident => $body:expr) => {
        match $op {
            $($kind::$name => {
                struct $alias;
                impl devmath_hal::Fixed<$kind> for $alias {
                    const OP: $kind = $kind::$name;
                }
                Ok($body)
            })*
            other => Err(Error::unknown_operation(other)),
        }
    };
}
pub(crate) use with_op;

/// Whether an operation is among the commonest, of which two can be one loop. That saves storing and loading a row.
pub fn can_pair(op: BinaryOp, dtype: DType) -> bool {
    dtype.is_float() && matches!(op, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul)
}

impl Rows {
    /// `out = op x`
    pub fn unary(self, op: UnaryOp, dtype: DType) -> Result<RowLoop> {
        with_op!(op, UnaryOp(Neg Abs Sqrt Conj Exp Log Asin Acos Tanh Cbrt Floor Ceil), Op => {
            with_type!(dtype, T => self.of::<Unary<T, Op>>())
        })
.or_else(|_: Error| with_op!(op, UnaryOp(Sin Cos Tan), Op => with_type!(dtype, T => self.of::<OfAngles<T, Op>>())))
    }

    /// `out = x op y`
    pub fn binary(self, op: BinaryOp, dtype: DType) -> Result<RowLoop> {
        with_op!(op, BinaryOp(Add Sub Mul Div Min Max Pow Atan2 CopySign), Op => {
            with_type!(dtype, T => self.of::<Binary<T, Op>>())
        })
    }

    /// `out = (x first y) second z`, or with `is_mirrored` `out = z second (x first y)`, for what [`can_pair`]
    pub fn pair(self, [first, second]: [BinaryOp; 2], is_mirrored: bool, dtype: DType) -> Result<RowLoop> {
        with_op!(first, BinaryOp(Add Sub Mul), First => with_op!(second, BinaryOp(Add Sub Mul), Second => {
            // The other two commute.
            match (dtype, is_mirrored && second == BinaryOp::Sub) {
                (DType::F32, false) => self.of::<Pair<f32, First, Second>>(),
                (DType::F32, true) => self.of::<TakenFrom<f32, First>>(),
                (_, false) => self.of::<Pair<f64, First, Second>>(),
                (_, true) => self.of::<TakenFrom<f64, First>>(),
            }
        })?)
    }

    /// `out = x y + z`, rounded once
    pub fn fma(self, dtype: DType) -> RowLoop {
        if dtype == DType::F32 { self.of::<Fma<f32>>() } else { self.of::<Fma<f64>>() }
    }

    /// `out = x op y`, as an `i32`
    pub fn compare(self, op: CompareOp, dtype: DType) -> Result<RowLoop> {
        with_op!(op, CompareOp(Eq Ne Lt Le), Op => with_type!(dtype, T => self.of::<Compare<T, Op>>()))
    }

    /// `out = if x != 0 { y } else { z }`
    pub fn select(self, dtype: DType) -> RowLoop {
        with_type!(dtype, T => self.of::<Select<T>>())
    }

    /// `out = x`, in the same or another type
    pub fn convert(self, from: DType, to: DType) -> RowLoop {
        with_type!(from, T => with_type!(to, U => self.of::<Convert<T, U>>()))
    }

    /// `out = im(x)`, where `out` has this type
    pub fn imaginary(self, part: DType) -> RowLoop {
        if part == DType::F32 { self.of::<Imaginary<f32>>() } else { self.of::<Imaginary<f64>>() }
    }

    /// `out = x[0]`
    pub fn fill(self, dtype: DType) -> RowLoop {
        with_type!(dtype, T => self.of::<Fill<T>>())
    }

    /// `out[k] = x + k`, where `x` is a number that is never followed as a pointer
    pub fn count_up(self) -> RowLoop {
        self.of::<CountUp>()
    }

    /// `out = x`, from `u32` to `i64`
    pub fn widen_index(self) -> RowLoop {
        self.of::<WidenIndex>()
    }

    /// `out[k] = x[y[k]]`, where `y` holds `u32`
    pub fn gather(self, dtype: DType) -> RowLoop {
        with_type!(dtype, T => self.of::<Gather<T>>())
    }

    /// `out[y[k]] = x[k]` for each `k` in turn, where `y` holds `u32`
    pub fn scatter(self, dtype: DType) -> RowLoop {
        with_type!(dtype, T => scatter::<T>)
    }

    /// `out = x` in whole steps, for what [`store`](crate::streaming::store) asks
    pub fn stream(self, dtype: DType) -> RowLoop {
        with_type!(dtype, T => self.of::<Stream<T>>())
    }

    /// Two loops on the [`LANES`] running totals of a chunk, which are `out`. The first adds the terms `x`, from lane
    /// 0 on. The second folds the lanes into lane 0.
    pub fn reduce(self, op: BinaryOp, dtype: DType) -> Result<[RowLoop; 2]> {
        with_op!(op, BinaryOp(Add Min Max), Op => {
            with_type!(dtype, T => [self.of::<Accumulate<T, Op>>(), self.of::<Fold<T, Op>>()])
        })
    }

    /// Two loops for reductions along axes. The first sets `out[0]` to the total of the terms `x`, which are at most a
    /// chunk, given the identity `y[0]`. The second sets `out = x op y[0] op y[1] ..`, where `y` lists [`ROWS_AT_ONCE`] rows.
    pub fn reduce_along(self, op: BinaryOp, dtype: DType) -> Result<[RowLoop; 2]> {
        with_op!(op, BinaryOp(Add Min Max), Op => {
            with_type!(dtype, T => [self.of::<Total<T, Op>>(), self.of::<WithRows<T, Op>>()])
        })
    }

    fn of<L: Loop>(self) -> RowLoop {
        if const { L::EXISTS } {
            with_simd!(narrowed: self.0, S => run::<L>, where
                unsafe fn run<L: Loop>(out: *mut u8, x: *const u8, y: *const u8, z: *const u8, count: usize) {
                    // SAFETY: this is a `RowLoop`, whose pointers are valid for what `L` does with `count`.
                    unsafe { L::run(out, [x, y, z], count) }
                }
            )
        } else {
            NOTHING
        }
    }
}

trait Loop {
    /// Whether its type has its operation. No program asks for the others, so they are not worth compiling.
    const EXISTS: bool = true;

    /// # Safety
    /// As for [`RowLoop`].
    unsafe fn run(out: *mut u8, inputs: [*const u8; 3], count: usize);
}

const NOTHING: RowLoop = |_, _, _, _, _| {};

/// # Safety
/// The row has that element.
#[inline(always)]
unsafe fn at<T>(row: *const u8, k: usize) -> T {
    // SAFETY: the row has that element.
    unsafe { row.cast::<T>().add(k).read() }
}

/// Defines a loop that sets each `out[k]` to an expression.
///
/// It computes a block and then stores it. That is vectorised with no test for overlap, which an output that is
/// also an input would fail.
macro_rules! elementwise {
    ($name:ident$(<$($type:ident: $bound:path),*>)? $(if $exists:expr)?, |[$($input:pat),*], $k:ident| -> $result:ty $value:block) => {
        struct $name$(<$($type),*>(PhantomData<($($type,)*)>))?;

        impl$(<$($type: $bound),*>)? Loop for $name$(<$($type),*>)? {
            $(const EXISTS: bool = $exists;)?

            #[inline(always)]
            #[allow(clippy::needless_range_loop, reason = "an iterator would be more code to optimise in every loop")]
            unsafe fn run(out: *mut u8, [$($input),*]: [*const u8; 3], count: usize) {
                const BLOCK: usize = 16;
                let (out, whole) = (out.cast::<$result>(), count - count % BLOCK);
                // SAFETY: each `k` is below `count`, for which a `RowLoop`'s caller vouches.
                unsafe {
                    let mut first = 0;
                    while first < whole {
                        let mut block = [bytemuck::Zeroable::zeroed(); BLOCK];
                        for lane in 0..BLOCK {
                            let $k = first + lane;
                            block[lane] = $value;
                        }
                        out.add(first).cast::<[$result; BLOCK]>().write(block);
                        first += BLOCK;
                    }
                    for $k in whole..count {
                        out.add($k).write($value);
                    }
                }
            }
        }
    };
}

elementwise!(Unary<T: Arithmetic, Op: Fixed<UnaryOp>> if Op::OP.suits(T::DTYPE), |[x, _, _], k| -> T {
    T::inlined_unary::<Op>(at(x, k))
});
elementwise!(Binary<T: Arithmetic, Op: Fixed<BinaryOp>> if Op::OP.suits(T::DTYPE), |[x, y, _], k| -> T {
    T::inlined_binary::<Op>(at(x, k), at(y, k))
});
elementwise!(Pair<T: Arithmetic, First: Fixed<BinaryOp>, Second: Fixed<BinaryOp>>, |[x, y, z], k| -> T {
    T::binary(Second::OP, T::binary(First::OP, at(x, k), at(y, k)), at(z, k))
});
elementwise!(TakenFrom<T: Arithmetic, Op: Fixed<BinaryOp>>, |[x, y, z], k| -> T {
    T::binary(BinaryOp::Sub, at(z, k), T::binary(Op::OP, at(x, k), at(y, k)))
});
elementwise!(Fma<T: Arithmetic>, |[x, y, z], k| -> T { T::fused_multiply_add(at(x, k), at(y, k), at(z, k)) });
elementwise!(Compare<T: Arithmetic, Op: Fixed<CompareOp>> if Op::OP.suits(T::DTYPE), |[x, y, _], k| -> i32 {
    i32::from(T::compare(Op::OP, at(x, k), at(y, k)))
});
elementwise!(Select<T: Arithmetic>, |[condition, x, y], k| -> T {
    std::hint::select_unpredictable(at::<i32>(condition, k) != 0, at::<T>(x, k), at::<T>(y, k))
});
elementwise!(Convert<T: Arithmetic, U: Arithmetic>, |[x, _, _], k| -> U {
    U::convert_from(Into::<Scalar>::into(at::<T>(x, k)))
});
elementwise!(Imaginary<T: Arithmetic>, |[z, _, _], k| -> T { at::<T>(z, 2 * k + 1) });
elementwise!(Fill<T: Arithmetic>, |[x, _, _], _k| -> T { at::<T>(x, 0) });
elementwise!(CountUp, |[first, _, _], k| -> i64 { (first.addr() + k) as i64 });
elementwise!(WidenIndex, |[x, _, _], k| -> i64 { i64::from(at::<u32>(x, k)) });
elementwise!(Gather<T: Arithmetic>, |[x, indices, _], k| -> T { at::<T>(x, at::<u32>(indices, k) as usize) });

elementwise!(WithRows<T: Arithmetic, Op: Fixed<BinaryOp>> if Op::OP.suits(T::DTYPE), |[x, rows, _], k| -> T {
    at::<[*const u8; ROWS_AT_ONCE]>(rows, 0).iter().fold(at(x, k), |total, &row| T::binary(Op::OP, total, at(row, k)))
});

/// It goes an element at a time, so one loop serves every instruction set.
unsafe fn scatter<T>(out: *mut u8, x: *const u8, indices: *const u8, _: *const u8, count: usize) {
    for k in 0..count {
        // SAFETY: `k` is below `count`, and a mask's indices lie inside its arrays.
        unsafe { out.cast::<T>().add(at::<u32>(indices, k) as usize).write(at(x, k)) };
    }
}

/// [`Unary`] for a function whose vector loop does not take every argument.
struct OfAngles<T, Op>(PhantomData<(T, Op)>);

impl<T: Arithmetic, Op: Fixed<UnaryOp>> Loop for OfAngles<T, Op> {
    const EXISTS: bool = Op::OP.suits(T::DTYPE);

    #[inline(always)]
    unsafe fn run(out: *mut u8, [x, _, _]: [*const u8; 3], count: usize) {
        /// So few that a rare argument slows little else.
        const STRIP: usize = 32;
        for first in (0..count).step_by(STRIP) {
            let len = STRIP.min(count - first);
            // SAFETY: the strip lies within `count`.
            unsafe {
                let (out, x) = (out.cast::<T>().add(first), x.add(first * size_of::<T>()));
                if len == STRIP && !(0..STRIP).fold(false, |any, k| any | T::is_rare_argument::<Op>(at(x, k)))
                {
                    Unary::<T, Op>::run(out.cast(), [x; 3], STRIP);
                } else {
                    (0..len).for_each(|k| out.add(k).write(T::unary(Op::OP, at(x, k))));
                }
            }
        }
    }
}

struct Stream<T>(PhantomData<T>);

impl<T: Arithmetic> Loop for Stream<T> {
    #[inline(always)]
    unsafe fn run(out: *mut u8, [x, _, _]: [*const u8; 3], count: usize) {
        for step in 0..count / STREAMING_STEP {
            // SAFETY: the step lies within `count`, and the caller has what `store` asks.
            unsafe { crate::streaming::store(out.cast::<T>().add(step * STREAMING_STEP), &at(x, step)) };
        }
    }
}

struct Accumulate<T, Op>(PhantomData<(T, Op)>);

impl<T: Arithmetic, Op: Fixed<BinaryOp>> Loop for Accumulate<T, Op> {
    const EXISTS: bool = Op::OP.suits(T::DTYPE);

    #[inline(always)]
    #[allow(
        clippy::needless_range_loop,
        reason = "the lanes stay in registers only if their numbers are constants"
    )]
    unsafe fn run(out: *mut u8, [terms, _, _]: [*const u8; 3], count: usize) {
        // SAFETY: `out` holds the lanes, and each term is below `count`.
        unsafe {
            let mut lanes: [T; LANES] = at(out, 0);
            for row in 0..count / LANES {
                for lane in 0..LANES {
                    lanes[lane] = T::binary(Op::OP, lanes[lane], at(terms, row * LANES + lane));
                }
            }
            out.cast::<[T; LANES]>().write(lanes);
            for lane in 0..count % LANES {
                let term = at(terms, count - count % LANES + lane);
                out.cast::<T>().add(lane).write(T::binary(Op::OP, at(out, lane), term));
            }
        }
    }
}

struct Fold<T, Op>(PhantomData<(T, Op)>);

impl<T: Arithmetic, Op: Fixed<BinaryOp>> Loop for Fold<T, Op> {
    const EXISTS: bool = Op::OP.suits(T::DTYPE);

    #[inline(always)]
    unsafe fn run(out: *mut u8, _: [*const u8; 3], _: usize) {
        // SAFETY: `out` holds the lanes.
        unsafe { out.cast::<T>().write(fold_lanes(at(out, 0), |x, y| T::binary(Op::OP, x, y))) }
    }
}

struct Total<T, Op>(PhantomData<(T, Op)>);

impl<T: Arithmetic, Op: Fixed<BinaryOp>> Loop for Total<T, Op> {
    const EXISTS: bool = Op::OP.suits(T::DTYPE);

    #[inline(always)]
    unsafe fn run(out: *mut u8, [terms, identity, _]: [*const u8; 3], count: usize) {
        // SAFETY: the lanes are a local array, `out` and `identity` have one value, and there are `count` terms.
        unsafe {
            let mut lanes = Aligned([at::<T>(identity, 0); LANES]);
            // The hardware alone does not keep memory busy during the fold, and the next slice most likely follows.
            prefetch_bytes(terms.addr() + count * size_of::<T>(), count * size_of::<T>());
            Accumulate::<T, Op>::run(lanes.0.as_mut_ptr().cast(), [terms; 3], count);
            out.cast::<T>().write(fold_lanes(lanes.0, |x, y| T::binary(Op::OP, x, y)));
        }
    }
}
