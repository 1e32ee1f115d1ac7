//! The routines that take lists, a choice, or vectors of several types.

use devmath::hal::BinaryOp;
use devmath::{
    Buffer, Complex, Context, DType, Error, ErrorKind, Number, Part, Result, Scalar, Variable, room,
};

/// Calls a generic function in the element type of a variable.
macro_rules! dispatch {
    ($routine:literal, $variable:ident, $function:ident $arguments:tt) => {
        match $variable.dtype() {
            DType::I32 => $function::<i32> $arguments,
            DType::I64 => $function::<i64> $arguments,
            DType::F32 => $function::<f32> $arguments,
            DType::F64 => $function::<f64> $arguments,
            DType::C32 => $function::<Complex<f32>> $arguments,
            DType::C64 => $function::<Complex<f64>> $arguments,
            other => Err(Error::new(ErrorKind::TypeMismatch, format_args!("{}: {other} has no arithmetic", $routine))),
        }
    };
}

fn buffers<'v, T: Number>(routine: &str, name: &str, list: &'v [Variable]) -> Result<Vec<&'v Buffer<T>>> {
    let typed = |(k, variable): (usize, &'v Variable)| {
        variable.as_buffer().map_err(|error| error.during(format_args!("{routine}: `{name}[{k}]`")))
    };
    room::try_collect(list.iter().enumerate().map(typed))
}

/// [`Context::add2s2_many`], with the scalars converted to the type of `y`.
pub fn add2s2_many(context: &Context, y: &Variable, xs: &[Variable], ss: &[Scalar]) -> Result<()> {
    fn run<T: Number>(context: &Context, y: &Variable, xs: &[Variable], ss: &[Scalar]) -> Result<()> {
        let ss = room::collect(ss.iter().map(|&s| T::convert_from(s)))?;
        context.add2s2_many(y.as_buffer()?, &buffers("add2s2_many", "xs", xs)?, &ss)
    }
    dispatch!("add2s2_many", y, run(context, y, xs, ss))
}

/// [`Context::glsc3_many`].
pub fn glsc3_many(context: &Context, w: &Variable, vs: &[Variable], c: &Variable) -> Result<Vec<Scalar>> {
    fn run<T: Number>(context: &Context, w: &Variable, vs: &[Variable], c: &Variable) -> Result<Vec<Scalar>> {
        let c = c.as_buffer::<T>().map_err(|error| error.during("glsc3_many: `c`"))?;
        let sums = context.glsc3_many(w.as_buffer()?, &buffers("glsc3_many", "vs", vs)?, c)?;
        room::collect(sums.into_iter().map(Into::into))
    }
    dispatch!("glsc3_many", w, run(context, w, vs, c))
}

/// [`devmath::Typed::keep_part`].
#[inline(never)]
pub fn keep_part(context: &Context, a: &Variable, part: Part) -> Result<()> {
    context.typed().keep_part(a, part)
}

/// [`devmath::Typed::copy`].
pub fn convert(context: &Context, a: &Variable, b: &Variable) -> Result<()> {
    context.typed().copy(a, b)
}

/// [`devmath::Typed::affine`], or with `conjugates` [`devmath::Typed::affine_conj`].
pub fn affine(context: &Context, a: &Variable, [s1, s2]: [Scalar; 2], conjugates: bool) -> Result<()> {
    if conjugates { context.typed().affine_conj(a, s1, s2) } else { context.typed().affine(a, s1, s2) }
}

/// `a = b op c` as [`devmath::Typed`] does it, where the inputs may be of narrower types.
pub fn binary(context: &Context, op: BinaryOp, [a, b, c]: [&Variable; 3]) -> Result<()> {
    match op {
        BinaryOp::Add => context.typed().add3(a, b, c),
        BinaryOp::Sub => context.typed().sub3(a, b, c),
        BinaryOp::Mul => context.typed().col3(a, b, c),
        BinaryOp::Div => context.typed().invcol3(a, b, c),
        other => Err(Error::new(ErrorKind::InvalidArgument, format_args!("variables have no {other:?}"))),
    }
}
