//! Math on arrays or sections whose types are known only at run time. They have one shape. Inputs are converted to
//! the type of the output `a`, which must be no narrower.

use std::ffi::{c_int, c_void};

use devmath::hal::BinaryOp;
use devmath::{Context, Error, ErrorKind, Part, Result, Variable};

use crate::blocks::Finder;
use crate::context::{devmath_context, resolve};
use crate::raw::{given, scalars};
use crate::sections::{Language, Pairing, Usage};
use crate::status::{call, devmath_status};
use crate::types::{self, choice, devmath_array, devmath_type};

pub const DEVMATH_ADD: c_int = 1;
pub const DEVMATH_SUBTRACT: c_int = 2;
pub const DEVMATH_MULTIPLY: c_int = 3;
pub const DEVMATH_DIVIDE: c_int = 4;

/// The parts of a complex number, for devmath_keep_part.
pub const DEVMATH_RE: c_int = 1;
pub const DEVMATH_IM: c_int = 2;

/// a = b
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_typed_copy(
    context: *mut devmath_context,
    a: *const devmath_array,
    b: *const devmath_array,
) -> devmath_status {
    call("copy", || {
        let context = resolve(context)?;
        // SAFETY: by the header, each array's description is null or readable.
        let [a, b] = unsafe { variables(&context, [a, b])? };
        devmath_named::convert(&context, &a, &b)
    })
}

/// a = b + c, b - c, b c or b / c, in one kernel
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_typed_binary(
    context: *mut devmath_context,
    operation: c_int,
    a: *const devmath_array,
    b: *const devmath_array,
    c: *const devmath_array,
) -> devmath_status {
    let operations = [
        (DEVMATH_ADD, (BinaryOp::Add, "add3")),
        (DEVMATH_SUBTRACT, (BinaryOp::Sub, "sub3")),
        (DEVMATH_MULTIPLY, (BinaryOp::Mul, "col3")),
        (DEVMATH_DIVIDE, (BinaryOp::Div, "invcol3")),
    ];
    let chosen = choice("`operation`", operation, &operations);
    call(chosen.as_ref().map_or("typed_binary", |(_, name)| name), || {
        let (context, (op, _)) = (resolve(context)?, chosen.clone()?);
        // SAFETY: by the header, each array's description is null or readable.
        devmath_named::binary(&context, op, unsafe { variables(&context, [a, b, c])? }.each_ref())
    })
}

/// a = s1 a + s2, or if `conjugates` is not 0, a = s1 conj(a) + s2. The scalars have the type `dtype`, which may
/// be wider than that of `a`, if that holds their values exactly.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_typed_affine(
    context: *mut devmath_context,
    a: *const devmath_array,
    s1: *const c_void,
    s2: *const c_void,
    dtype: devmath_type,
    conjugates: c_int,
) -> devmath_status {
    // SAFETY: by the header, `a` is null or readable, and each scalar is null or a value of `dtype`.
    call(if conjugates != 0 { "affine_conj" } else { "affine" }, || unsafe {
        let (context, dtype) = (resolve(context)?, types::dtype(dtype)?);
        let both = Vec::from_iter(scalars("s1", dtype, s1, 1)?.chain(scalars("s2", dtype, s2, 1)?));
        let [a] = variables(&context, [a])?;
        devmath_named::affine(&context, &a, [both[0], both[1]], conjugates != 0)
    })
}

/// a = (that part of a, 0), for complex data
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_typed_keep_part(
    context: *mut devmath_context,
    a: *const devmath_array,
    part: c_int,
) -> devmath_status {
    call("keep_part", || {
        let context = resolve(context)?;
        // SAFETY: by the header, `a` is null or readable.
        let [a] = unsafe { variables(&context, [a])? };
        devmath_named::keep_part(&context, &a, self::part(part)?)
    })
}

pub fn part(code: c_int) -> Result<Part> {
    choice("`part`", code, &[(DEVMATH_RE, Part::Re), (DEVMATH_IM, Part::Im)])
}

/// The first is the output.
unsafe fn variables<const N: usize>(
    context: &Context,
    arrays: [*const devmath_array; N],
) -> Result<[Variable; N]> {
    let names = ["a", "b", "c"];
    // SAFETY: by the header, each array's description is null or readable.
    let described = names.iter().zip(arrays).map(|(name, array)| unsafe { given(name, array) });
    let arrays = described.collect::<Result<Vec<_>>>()?;
    let (pairing, mut found) = (Pairing::of(Language::C, arrays.iter().copied()), Vec::new());
    for (name, array) in names.iter().zip(&arrays) {
        let variable = pairing.variable(&mut Finder::new(context), array, Usage::paired(found.is_empty()));
        found.push(variable.map_err(|error| error.during(format_args!("`{name}`")))?);
        let (shape, expected) = (array.extents()?, arrays[0].extents()?);
        if shape != expected {
            let message = format!("`a` has the shape {expected:?} but `{name}` has {shape:?}");
            return Err(Error::new(ErrorKind::LengthMismatch, message));
        }
    }
    Ok(std::array::from_fn(|k| found[k].clone()))
}
