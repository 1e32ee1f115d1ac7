//! Exchanges between ranks: gather-scatter, halos and pencil transposes.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::Arc;

use devmath::hal::MAX_RANK;
use devmath::{AnyPlan, Combine, Context, Decomposition, Error, ErrorKind, Exchange, Result};
use parking_lot::Mutex;

use crate::arguments::{Arguments, devmath_argument};
use crate::context::{devmath_context, resolve};
use crate::handle::{self, Handle};
use crate::raw::{self, List, ListOut, Out, given, invalid, list, list_out};
use crate::sections::Usage;
use crate::status::{call, devmath_status};
use crate::types::choice;

/// What an exchange moves, and with whom. Making one is collective, and fails on all ranks or on none. With other ranks
/// the context needs devmath_set_comm or devmath_set_messenger.
pub enum devmath_plan {}

/// An exchange that has begun.
pub enum devmath_exchange {}

impl Handle for devmath_plan {
    type Object = AnyPlan;
    const NOUN: &str = "plan";
}

impl Handle for devmath_exchange {
    type Object = Mutex<Option<Exchange>>;
    const NOUN: &str = "exchange";
}

thread_local! {
    /// What the handles of exchanges that have ended stood for, so that a repeated one allocates nothing.
    static ENDED: Cell<Vec<Arc<Mutex<Option<Exchange>>>>> = const { Cell::new(Vec::new()) };
}

/// More than a solver has under way at once.
const MOST_ENDED: usize = 64;

fn with_ended<T>(work: impl FnOnce(&mut Vec<Arc<Mutex<Option<Exchange>>>>) -> T) -> Option<T> {
    let lend = |ended: &Cell<Vec<_>>| {
        let mut list = ended.take();
        let outcome = work(&mut list);
        ended.set(list);
        outcome
    };
    ENDED.try_with(lend).ok()
}

/// A grid of ranks that share an array. They are numbered with the last axis fastest, as by MPI_Cart_create.
#[repr(C)]
pub struct devmath_decomposition {
    pub axes: c_int,
    /// Whether the arrays' last axis is the fastest. It changes only the speed, and is the same on all ranks.
    pub is_row_major: c_int,
    /// Of the whole array.
    pub shape: [i64; 7],
    /// The ranks along each axis.
    pub ranks: [i64; 7],
    /// The parts' lengths along the first axis, then along the second, and so on. With null they are even, and the first
    /// have one more.
    pub lengths: *const i64,
}

/// What a gather-scatter does with the copies of an id.
pub const DEVMATH_COMBINE_ADD: c_int = 0;
pub const DEVMATH_COMBINE_MULTIPLY: c_int = 1;
pub const DEVMATH_COMBINE_MIN: c_int = 2;
pub const DEVMATH_COMBINE_MAX: c_int = 3;

/// Gives a rank's first index along each axis, counted from 0, and its number of elements there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_decomposition_part(
    parts: *const devmath_decomposition,
    rank: c_int,
    first: ListOut<i64>,
    extents: ListOut<i64>,
) -> devmath_status {
    // SAFETY: by the header, `parts` is null or readable, and each list is null or has an entry for each axis.
    call("decomposition_part", || unsafe {
        let part = decomposition("parts", parts)?.0.part(raw::count("rank", rank)?)?;
        let (first, extents) =
            (list_out("first", first, part.len())?, list_out("extents", extents, part.len())?);
        for (axis, range) in part.into_iter().enumerate() {
            (first[axis], extents[axis]) = (range.start as i64, range.len() as i64);
        }
        Ok(())
    })
}

/// Plans a gather-scatter from the global id of each of this rank's `n` elements, on the host. A negative id takes no part.
/// An id's copies are combined by their keys, unless `keys` is null, then by rank, and then by position.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_gather_scatter_create(
    context: *mut devmath_context,
    ids: List<i64>,
    keys: List<i64>,
    n: i64,
    plan: *mut *mut devmath_plan,
) -> devmath_status {
    // SAFETY: by the header, each list is null or as long as counted, and `plan` is null or writable.
    unsafe {
        let read = || {
            let n = raw::count("n", n)?;
            Ok((list("ids", ids, n)?, (!keys.is_null()).then(|| list("keys", keys, n)).transpose()?))
        };
        make(context, "gather-scatter", plan, read, |context, (ids, keys)| match keys {
            Some(keys) => context.gather_scatter_by_keys(ids, keys),
            None => context.gather_scatter(ids),
        })
    }
}

/// Sets the flag of each of a gather-scatter's `n` elements to 1 if another rank has its id too, and otherwise to 0. Only
/// those elements are read when an exchange begins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_gather_scatter_is_shared(
    plan: *mut devmath_plan,
    flags: ListOut<c_int>,
    n: i64,
) -> devmath_status {
    call("gather_scatter_is_shared", || {
        let found = handle::get(plan)?.is_shared()?;
        if raw::count("n", n)? != found.len() {
            let message = format!("there are {n} flags, but this rank gave {} ids", found.len());
            return Err(Error::new(ErrorKind::LengthMismatch, message));
        }
        // SAFETY: by the header, `flags` is null or as long as counted.
        let flags = unsafe { list_out("flags", flags, found.len()) }?;
        flags.iter_mut().zip(found).for_each(|(flag, is_shared)| *flag = is_shared.into());
        Ok(())
    })
}

/// Plans the filling of `widths` ghost cells on both sides of each axis of a rank's part. Beyond the ends of an axis whose
/// `periodic` is 0 they stay as they are, and so do those that are ghosts along several axes, if `corners` is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_halo_create(
    context: *mut devmath_context,
    parts: *const devmath_decomposition,
    widths: List<i64>,
    periodic: List<c_int>,
    corners: c_int,
    plan: *mut *mut devmath_plan,
) -> devmath_status {
    // SAFETY: by the header, each pointer is null or valid, and each list has an entry for each axis.
    unsafe {
        let read = || {
            let (parts, axes) = decomposition("parts", parts)?;
            let periodic = Vec::from_iter(list("periodic", periodic, axes)?.iter().map(|&wraps| wraps != 0));
            Ok((parts, raw::counts("widths", list("widths", widths, axes)?)?, periodic))
        };
        make(context, "halo", plan, read, |context, (parts, widths, periodic)| {
            context.halo(&parts, &widths, &periodic, corners != 0)
        })
    }
}

/// Plans the move of an array from one decomposition to another, such as from pencils along x to pencils along y.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_pencils_create(
    context: *mut devmath_context,
    to: *const devmath_decomposition,
    from: *const devmath_decomposition,
    plan: *mut *mut devmath_plan,
) -> devmath_status {
    // SAFETY: by the header, each pointer is null or valid.
    unsafe {
        let read = || Ok((decomposition("to", to)?.0, decomposition("from", from)?.0));
        make(context, "pencil transpose", plan, read, |context, (to, from)| context.pencils(&to, &from))
    }
}

/// Begins an exchange of `count` fields, which are vectors or sections of one type. Only a gather-scatter looks at
/// `combine`, and only a pencil transpose has `sources`, from which it sets the fields. Every rank begins its exchanges in
/// the same order. A refusal of the fields is reported by devmath_exchange_end, where the rank's partners learn of it too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_exchange_begin(
    context: *mut devmath_context,
    plan: *mut devmath_plan,
    combine: c_int,
    fields: List<devmath_argument>,
    sources: List<devmath_argument>,
    count: c_int,
    exchange: *mut *mut devmath_exchange,
) -> devmath_status {
    const WAYS: [(c_int, Combine); 4] = [
        (DEVMATH_COMBINE_ADD, Combine::Add),
        (DEVMATH_COMBINE_MULTIPLY, Combine::Multiply),
        (DEVMATH_COMBINE_MIN, Combine::Min),
        (DEVMATH_COMBINE_MAX, Combine::Max),
    ];
    // SAFETY: by the header, each list is null or as long as counted, and `exchange` is null or writable.
    call("exchange_begin", || unsafe {
        let (context, plan, how) =
            (resolve(context)?, handle::get(plan)?, choice("`combine`", combine, &WAYS));
        let arrays = |list, is_written| {
            let mut found = Arguments::default();
            found.look_up(&context, list, count, true, |_| Usage::paired(is_written))?;
            found.into_arrays()
        };
        let place = Out::new("exchange", exchange);
        let found = place.as_ref().map_err(Clone::clone).and(how.clone()).and_then(|_| {
            Ok((arrays(fields, true)?, (!sources.is_null()).then(|| arrays(sources, false)).transpose()?))
        });
        let lists =
            found.as_ref().map(|(fields, sources)| (&fields[..], sources.as_deref())).map_err(Clone::clone);
        let begun = context.begin_any(&plan, how.unwrap_or(Combine::Add), lists);
        let place = place?;
        let holder = with_ended(Vec::pop).flatten().unwrap_or_default();
        *holder.lock() = Some(begun);
        place.set(handle::new(holder));
        Ok(())
    })
}

/// Waits for an exchange's messages, and queues the work that sets its fields. Whether that succeeds or not, it releases the
/// handle and sets it to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_exchange_end(exchange: *mut *mut devmath_exchange) -> devmath_status {
    // SAFETY: by the header, `exchange` is null or writable.
    call("exchange_end", || unsafe {
        let (number, place) = (*given("exchange", exchange)?, Out::new("exchange", exchange)?);
        let holder = handle::get(number)?;
        let begun = holder.lock().take().ok_or_else(|| invalid("another thread ends this exchange"))?;
        handle::remove(number);
        if Arc::strong_count(&holder) == 1 {
            with_ended(|ended| (ended.len() < MOST_ENDED).then(|| ended.push(holder)));
        }
        place.set(std::ptr::null_mut());
        begun.end()
    })
}

/// A rank whose arguments cannot be read still takes part in the planning.
unsafe fn make<A, P: Into<AnyPlan>>(
    context: *mut devmath_context,
    name: &'static str,
    place: *mut *mut devmath_plan,
    read: impl FnOnce() -> Result<A>,
    plan: impl FnOnce(&Context, A) -> Result<P>,
) -> devmath_status {
    call(name, || {
        let context = resolve(context)?;
        // SAFETY: by the header, the place is null or writable.
        let given = unsafe { Out::new("plan", place) }.and_then(|place| Ok((place, read()?)));
        let (place, arguments) = given.map_err(|error| context.refuse_plan(name, error))?;
        plan(&context, arguments).map(|made| place.set(handle::new::<devmath_plan>(made.into())))
    })
}

/// It comes with its number of axes.
unsafe fn decomposition(name: &str, parts: *const devmath_decomposition) -> Result<(Decomposition, usize)> {
    // SAFETY: by the header, it is null or readable.
    let parts = unsafe { given(name, parts) }?;
    let axes = usize::try_from(parts.axes).ok().filter(|axes| (1..=MAX_RANK).contains(axes));
    let axes = axes.ok_or_else(|| {
        invalid(format_args!("`{name}` has {} axes, but must have 1 to {MAX_RANK}", parts.axes))
    })?;
    let (shape, ranks) =
        (raw::counts("shape", &parts.shape[..axes])?, raw::counts("ranks", &parts.ranks[..axes])?);
    let mut found = Decomposition::even(&shape, &ranks);
    if !parts.lengths.is_null() {
        found.part(0)?;
        // SAFETY: by the header, there is a length for each part.
        let all = raw::counts("lengths", unsafe { list("lengths", parts.lengths, ranks.iter().sum()) }?)?;
        let mut rest = &all[..];
        let lengths = Vec::from_iter(ranks.iter().filter_map(|&count| rest.split_off(..count)));
        let sums = Vec::from_iter(
            lengths
                .iter()
                .map(|lengths| lengths.iter().fold(0_usize, |sum, &length| sum.saturating_add(length))),
        );
        if sums != shape {
            return Err(invalid(format_args!(
                "the lengths of `{name}` add up to {sums:?}, but its shape is {shape:?}"
            )));
        }
        found = Decomposition::new(&lengths);
    }
    Ok((if parts.is_row_major != 0 { found.row_major() } else { found }, axes))
}
