//! The named routines: a symbol for each name and element type. The header's template declares them.

use std::ffi::{c_int, c_void};

use arrayvec::ArrayVec;
use devmath::hal::ReduceOp;
use devmath::{Complex, Context, DType, Mask, Result, Scalar, Variable, room};
use devmath_named::{ROUTINES, Role, Routine};

use crate::blocks::Finder;
use crate::context::{devmath_context, resolve};
use crate::masks::devmath_mask;
use crate::ranks::warn_if_ranks_are_unknown;
use crate::raw::{self, List, Out, count, list, put_scalars};
use crate::status::{call, devmath_status};
use crate::{blocks, handle, variables};

/// A vector's place on the device. It is looked up, and never read through.
type Address = *const c_void;

/// The generator refuses a row with more.
const MOST_VECTORS: usize = 9;

include!(concat!(env!("OUT_DIR"), "/symbols.rs"));

/// Runs a routine. `vector` finds the vector with a number and a role.
///
/// # Safety
/// `result` is null, or has room for what the routine returns.
#[inline]
pub unsafe fn run(
    routine: &Routine,
    context: &Context,
    dtype: DType,
    vector: impl Fn(&mut Finder<'_>, usize, Role) -> Result<Variable>,
    scalars: &[Scalar],
    mask: Option<&Mask>,
    result: *mut c_void,
) -> Result<()> {
    let mut vectors = ArrayVec::<Variable, MOST_VECTORS>::new();
    let mut find_all = || {
        let mut finder = Finder::new(context);
        for (k, &(name, role)) in routine.vectors.iter().enumerate() {
            vectors
                .push(vector(&mut finder, k, role).map_err(|error| error.during(format_args!("`{name}`")))?);
        }
        Ok(())
    };
    let found = find_all();
    // SAFETY: `result` is null, or has room for the one value that is put there.
    let place = |_| unsafe { Out::new("result", result.cast()) };
    let checked = found.and_then(|()| routine.reduction.map(place).transpose());
    if let Some(reduction) = routine.reduction.filter(|_| routine.is_global) {
        join_if_refused(context, &checked, reduction, dtype, 1);
    }
    let (result, mut borrowed) = (checked?, ArrayVec::<&Variable, MOST_VECTORS>::new());
    vectors.iter().for_each(|vector| borrowed.push(vector));
    if let (Some(value), Some(result)) = (routine.call(context, &borrowed, scalars, mask)?, result) {
        // SAFETY: `result` has room for this value, which is what the routine returns.
        unsafe { put_scalars(result, &[value]) };
    }
    Ok(())
}

/// Comes before a collective call. No other rank must wait for ever for one whose arguments have been refused.
pub fn join_if_refused<T>(
    context: &Context,
    checked: &Result<T>,
    reduction: (ReduceOp, bool),
    dtype: DType,
    count: usize,
) {
    warn_if_ranks_are_unknown();
    if let Err(error) = checked {
        context.join_refused(reduction, dtype, count, error);
    }
}

/// What gives a call its lengths.
enum Extent {
    Length(i64),
    Mask(*mut devmath_mask),
}

/// # Safety
/// As for [`run`].
#[inline(never)]
unsafe fn run_typed(
    routine: &Routine,
    dtype: DType,
    context: *mut devmath_context,
    addresses: &[Address],
    scalars: &[Scalar],
    extent: Extent,
    result: *mut c_void,
) -> devmath_status {
    call(routine.name, || {
        let context = resolve(context)?;
        let (n, mask) = match extent {
            Extent::Length(n) => (n, None),
            Extent::Mask(mask) => handle::get(mask).map(|mask| (mask.vector_len() as i64, Some(mask)))?,
        };
        if mask.as_deref().is_some_and(Mask::is_empty) {
            return Ok(());
        }
        let vector = |finder: &mut Finder<'_>, k: usize, role: Role| {
            let entries = mask.as_deref().filter(|_| role.has_mask_length()).map(Mask::len);
            let len = entries.map_or_else(|| count("n", n), Ok)?;
            finder.vector(dtype, addresses[k].addr(), len, role.is_written())
        };
        // SAFETY: `result` is null or has room, as this function requires too.
        unsafe { run(routine, &context, dtype, vector, scalars, mask.as_deref(), result) }
    })
}

/// `find` gives the variable for a vector, and is told whether that is written.
pub fn add_many<V>(
    context: &Context,
    (y, xs): (&V, &[V]),
    ss: &[Scalar],
    find: impl Fn(&V, bool) -> Result<Variable>,
) -> Result<()> {
    let xs = inputs("xs", xs, &find)?;
    let y = find(y, true).map_err(|error| error.during("`y`"))?;
    devmath_named::add2s2_many(context, &y, &xs, ss)
}

/// `arguments` are `w`, `vs` and `c`, unless they have been refused already. `find` is as for [`add_many`].
///
/// # Safety
/// `results` is null, or has room for `count` sums.
pub unsafe fn dot_many<V>(
    context: &Context,
    dtype: DType,
    count: usize,
    arguments: Result<(&V, &[V], &V)>,
    find: impl Fn(&V, bool) -> Result<Variable>,
    results: *mut c_void,
) -> Result<()> {
    if count == 0 {
        return arguments.map(drop);
    }
    let checked = arguments.and_then(|(w, vs, c)| {
        let named = |name, vector| find(vector, false).map_err(|error| error.during(name));
        // SAFETY: by the header, `results` is null or writable.
        let results = unsafe { Out::new("results", results.cast())? };
        Ok((named("`w`", w)?, inputs("vs", vs, &find)?, named("`c`", c)?, results))
    });
    join_if_refused(context, &checked, (ReduceOp::Sum, false), dtype, count);
    let (w, vs, c, results) = checked?;
    // SAFETY: there are `count` sums, for which `results` has room.
    devmath_named::glsc3_many(context, &w, &vs, &c).map(|sums| unsafe { put_scalars(results, &sums) })
}

fn inputs<V>(
    name: &str,
    vectors: &[V],
    find: impl Fn(&V, bool) -> Result<Variable>,
) -> Result<Vec<Variable>> {
    let found =
        |(k, vector)| find(vector, false).map_err(|error| error.during(format_args!("`{name}[{k}]`")));
    room::try_collect(vectors.iter().enumerate().map(found))
}

/// # Safety
/// `xs` and `ss` are null, or hold `vectors` addresses and as many scalars of `dtype`.
unsafe fn add2s2_many(
    dtype: DType,
    context: *mut devmath_context,
    y: Address,
    xs: List<Address>,
    ss: *const c_void,
    vectors: i64,
    n: i64,
) -> devmath_status {
    // SAFETY: each list is read at the length that it is required to have.
    call("add2s2_many", || unsafe {
        let vectors = count("count", vectors)?;
        let ss = room::collect(raw::scalars("ss", dtype, ss, vectors)?)?;
        let (context, n) = (resolve(context)?, count("n", n)?);
        let find = |x: &Address, is_written| blocks::vector(&context, dtype, x.addr(), n, is_written);
        add_many(&context, (&y, list("xs", xs, vectors)?), &ss, find)
    })
}

/// # Safety
/// `vs` and `results` are null, or hold `vectors` addresses and have room for as many sums.
unsafe fn glsc3_many(
    dtype: DType,
    context: *mut devmath_context,
    (w, vs, c): (Address, List<Address>, Address),
    vectors: i64,
    n: i64,
    results: *mut c_void,
) -> devmath_status {
    // SAFETY: each list is used at the length that it is required to have.
    call("glsc3_many", || unsafe {
        let vectors = count("count", vectors)?;
        let arguments = list("vs", vs, vectors).and_then(|vs| count("n", n).map(|_| (&w, vs, &c)));
        let context = resolve(context)?;
        let find = |v: &Address, _| blocks::vector(&context, dtype, v.addr(), count("n", n)?, false);
        dot_many(&context, dtype, vectors, arguments, find, results)
    })
}

fn keep_part(dtype: DType, context: *mut devmath_context, a: Address, part: c_int, n: i64) -> devmath_status {
    call("keep_part", || {
        let (context, part) = (resolve(context)?, variables::part(part)?);
        let a = blocks::vector(&context, dtype, a.addr(), count("n", n)?, true);
        devmath_named::keep_part(&context, &a.map_err(|error| error.during("`a`"))?, part)
    })
}
