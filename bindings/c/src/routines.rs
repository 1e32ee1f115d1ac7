//! The named routines: a symbol for each name and element type. The header's template declares them.

use std::ffi::{c_int, c_void};

use devmath::hal::Arithmetic;
use devmath::{Context, DType, Element, Mask, Part, Result, Scalar, Variable, room};
use devmath_named::{Returns, Role, Routine, for_each_routine, with_types_of};
use smallvec::SmallVec;

use crate::context::{devmath_context, resolve};
use crate::masks::devmath_mask;
use crate::ranks::{join_as_refused, warn_if_ranks_are_unknown};
use crate::raw::{self, Out, count, list, put_scalars};
use crate::status::{call, devmath_status};
use crate::{blocks, handle, variables};

/// Runs a routine. `vector` gives the address and the length of the vector with a number and a role.
///
/// # Safety
/// `result` is null, or has room for what the routine returns.
pub unsafe fn run(
    routine: &Routine,
    context: &Context,
    dtype: DType,
    vector: &dyn Fn(usize, Role) -> Result<(usize, usize)>,
    scalars: &[Scalar],
    mask: Option<&Mask>,
    result: *mut c_void,
) -> Result<()> {
    let found = |(k, &(name, role)): (usize, &(&str, Role))| {
        let found = vector(k, role)
            .and_then(|(address, len)| blocks::vector(context, dtype, address, len, role.is_written()));
        found.map_err(|error| error.during(format_args!("`{name}`")))
    };
    let checked =
        routine.vectors.iter().enumerate().map(found).collect::<Result<SmallVec<[Variable; 3]>>>().and_then(
            |vectors| {
                // SAFETY: the caller's promise.
                let result = (routine.returns != Returns::Nothing)
                    .then(|| unsafe { Out::new("result", result.cast()) });
                Ok((vectors, result.transpose()?))
            },
        );
    if routine.is_collective() {
        warn_if_ranks_are_unknown();
    }
    if checked.is_err() && routine.is_collective() {
        join_as_refused(dtype, |stranger| {
            routine.call(context, &vec![&stranger; routine.vectors.len()], scalars, mask)
        });
    }
    let (vectors, result) = checked?;
    if let (Some(value), Some(result)) =
        (routine.call(context, &Vec::from_iter(&vectors), scalars, mask)?, result)
    {
        // SAFETY: the caller's promise.
        unsafe { put_scalars(result, &[value]) };
    }
    Ok(())
}

/// What gives a call its lengths.
enum Extent {
    Length(i64),
    Mask(*mut devmath_mask),
}

#[inline(never)]
unsafe fn run_named(
    name: &str,
    dtype: DType,
    context: *mut devmath_context,
    addresses: &[*const c_void],
    scalars: &[Scalar],
    extent: Extent,
    result: *mut c_void,
) -> devmath_status {
    call(name, || {
        let (routine, context) = (Routine::named(name).expect("it is from the same list"), resolve(context)?);
        let (n, mask) = match extent {
            Extent::Length(n) => (n, None),
            Extent::Mask(mask) => handle::get(mask).map(|mask| (mask.vector_len() as i64, Some(mask)))?,
        };
        if mask.as_deref().is_some_and(Mask::is_empty) {
            return Ok(());
        }
        let vector = |k: usize, role: Role| {
            let entries = mask.as_deref().filter(|_| role.has_mask_length()).map(Mask::len);
            Ok((addresses[k].addr(), entries.map_or_else(|| count("n", n), Ok)?))
        };
        // SAFETY: the crate's contract.
        unsafe { run(routine, &context, dtype, &vector, scalars, mask.as_deref(), result) }
    })
}

pub fn add_many(
    context: &Context,
    dtype: DType,
    (y, n): (usize, usize),
    xs: &[*const c_void],
    ss: &[Scalar],
) -> Result<()> {
    let xs = vectors(context, dtype, "xs", xs, n)?;
    let y = blocks::vector(context, dtype, y, n, true).map_err(|error| error.during("`y`"))?;
    devmath_named::add2s2_many(context, &y, &xs, ss)
}

/// `arguments` are the addresses of `w`, `vs` and `c`, and their length, unless they have been refused already.
///
/// # Safety
/// `results` is null, or has room for `count` sums.
pub unsafe fn dot_many(
    context: &Context,
    dtype: DType,
    count: usize,
    arguments: Result<(usize, &[*const c_void], usize, usize)>,
    results: *mut c_void,
) -> Result<()> {
    if count == 0 {
        return arguments.map(drop);
    }
    let checked = arguments.and_then(|(w, vs, c, n)| {
        let named = |name, address| {
            blocks::vector(context, dtype, address, n, false).map_err(|error| error.during(name))
        };
        // SAFETY: the caller's promise.
        let results = unsafe { Out::new("results", results.cast())? };
        Ok((named("`w`", w)?, vectors(context, dtype, "vs", vs, n)?, named("`c`", c)?, results))
    });
    warn_if_ranks_are_unknown();
    if checked.is_err() {
        join_as_refused(dtype, |stranger| {
            devmath_named::glsc3_many(
                context,
                &stranger,
                &room::repeated(stranger.clone(), count)?,
                &stranger,
            )
        });
    }
    let (w, vs, c, results) = checked?;
    // SAFETY: the caller's promise.
    devmath_named::glsc3_many(context, &w, &vs, &c).map(|sums| unsafe { put_scalars(results, &sums) })
}

fn vectors(
    context: &Context,
    dtype: DType,
    name: &str,
    addresses: &[*const c_void],
    n: usize,
) -> Result<Vec<Variable>> {
    let found = |(k, address): (usize, &*const c_void)| {
        blocks::vector(context, dtype, address.addr(), n, false)
            .map_err(|error| error.during(format_args!("`{name}[{k}]`")))
    };
    room::try_collect(addresses.iter().enumerate().map(found))
}

macro_rules! symbol {
    ($name:ident $suffix:ident($($parameter:ident: $type:ty),+) $body:expr) => {
        const _: () = {
            #[unsafe(export_name = concat!("devmath_", stringify!($name), "_", stringify!($suffix)))]
            unsafe extern "C" fn exported($($parameter: $type),+) -> devmath_status {
                $body
            }
        };
    };
}

macro_rules! regular {
    (@ $suffix:ident $type:ty, ($name:ident($($vector:ident)+; $($scalar:ident)*; $mask:ident) Nothing)) => {
        regular!(@ $suffix $type, $name($($vector)+; $($scalar)*)(mask: *mut devmath_mask) Extent::Mask(mask), std::ptr::null_mut());
    };
    (@ $suffix:ident $type:ty, ($name:ident($($vector:ident)+; $($scalar:ident)*;) Nothing)) => {
        regular!(@ $suffix $type, $name($($vector)+; $($scalar)*)(n: i64) Extent::Length(n), std::ptr::null_mut());
    };
    (@ $suffix:ident $type:ty, ($name:ident($($vector:ident)+;;) $returns:ident)) => {
        regular!(@ $suffix $type, $name($($vector)+;)(n: i64, result: *mut c_void) Extent::Length(n), result);
    };
    (@ $suffix:ident $type:ty, $name:ident($($vector:ident)+; $($scalar:ident)*)($($last:ident: $last_type:ty),+) $extent:expr, $result:expr) => {
        symbol!($name $suffix(context: *mut devmath_context, $($vector: *const c_void,)+ $($scalar: $type,)* $($last: $last_type),+) {
            let (addresses, scalars) = (&[$($vector),+], &[$($scalar.into()),*]);
            // SAFETY: the crate's contract.
            unsafe { run_named(stringify!($name), <$type>::DTYPE, context, addresses, scalars, $extent, $result) }
        });
    };
    ($routine:tt $($suffix:ident $type:ty),+) => {
        $(regular!(@ $suffix $type, $routine);)+
    };
}

macro_rules! all_regular {
    ($($class:ident $name:ident($($vector:ident: $role:ident),+; $($scalar:ident),*; $($mask:ident)?)
        $returns:ident $formula:literal;)+) => {
        $(with_types_of!($class, regular($name($($vector)+; $($scalar)*; $($mask)?) $returns));)+
    };
}

for_each_routine!(all_regular);

unsafe fn add2s2_many<T: Element>(
    context: *mut devmath_context,
    y: *const c_void,
    xs: *const *const c_void,
    ss: *const c_void,
    vectors: i64,
    n: i64,
) -> devmath_status {
    // SAFETY: the crate's contract.
    call("add2s2_many", || unsafe {
        let vectors = count("count", vectors)?;
        let ss = room::collect(raw::scalars("ss", T::DTYPE, ss, vectors)?)?;
        add_many(&resolve(context)?, T::DTYPE, (y.addr(), count("n", n)?), list("xs", xs, vectors)?, &ss)
    })
}

macro_rules! many {
    (() $($suffix:ident $type:ty),+) => {$(
        symbol!(add2s2_many $suffix(
            context: *mut devmath_context, y: *const c_void, xs: *const *const c_void, ss: *const c_void, vectors: i64, n: i64
        )
            // SAFETY: the crate's contract.
            unsafe { add2s2_many::<$type>(context, y, xs, ss, vectors, n) }
        );
        symbol!(glsc3_many $suffix(
            context: *mut devmath_context, w: *const c_void, vs: *const *const c_void, c: *const c_void, vectors: i64, n: i64,
            results: *mut c_void
        )
            // SAFETY: the crate's contract.
            call("glsc3_many", || unsafe {
                let vectors = count("count", vectors)?;
                let arguments = list("vs", vs, vectors).and_then(|vs| Ok((w.addr(), vs, c.addr(), count("n", n)?)));
                dot_many(&resolve(context)?, <$type>::DTYPE, vectors, arguments, results)
            })
        );
    )+};
}

with_types_of!(Number, many());

macro_rules! parts {
    (() $($suffix:ident $type:ty),+) => {$(
        symbol!(keep_part $suffix(context: *mut devmath_context, a: *const c_void, part: c_int, n: i64)
            call("keep_part", || {
                let (context, part): (_, Part) = (resolve(context)?, variables::part(part)?);
                let a = blocks::vector(&context, <$type>::DTYPE, a.addr(), count("n", n)?, true);
                devmath_named::keep_part(&context, &a.map_err(|error| error.during("`a`"))?, part)
            })
        );
    )+};
}

with_types_of!(ComplexNumber, parts());
