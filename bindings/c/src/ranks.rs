//! Reductions across ranks, through the application's own MPI.

use std::ffi::{c_int, c_void};
use std::sync::{Arc, Once};

use devmath::Result;
use devmath::hal::process::launcher;

use crate::context::{configure, devmath_context};
use crate::hooks::Hooks;
use crate::raw::{List, ListOut, invalid};
use crate::status::{call, devmath_status};

/// Gives this process's rank and the number of ranks. It is asked at every collective call.
pub type devmath_rank_hook =
    Option<unsafe extern "C" fn(data: *mut c_void, rank: *mut c_int, size: *mut c_int)>;

/// Replaces each word by its sum over all ranks, as MPI_Allreduce does with MPI_IN_PLACE, MPI_INT64_T and MPI_SUM.
/// It returns 0 if that succeeded.
pub type devmath_sum_hook =
    Option<unsafe extern "C" fn(data: *mut c_void, words: ListOut<i64>, count: c_int) -> c_int>;

/// Starts to sum `words` over all ranks into `totals`, as MPI_Iallreduce does. `request` is room for an MPI_Request, or
/// any 64 bytes. All three stay in place until the wait hook has returned. It returns 0 if the sum has started.
pub type devmath_start_hook = Option<
    unsafe extern "C" fn(
        data: *mut c_void,
        words: List<i64>,
        totals: ListOut<i64>,
        count: c_int,
        request: *mut c_void,
    ) -> c_int,
>;

/// Waits for a sum that has started, as MPI_Wait does. It is called once for each, and returns 0 if that succeeded.
pub type devmath_wait_hook = Option<unsafe extern "C" fn(data: *mut c_void, request: *mut c_void) -> c_int>;

/// Makes the context's `gl` routines collective, on all of its streams. With both hooks null they are local again.
/// The hooks get `data`, and run on the calling thread. A rank whose call is refused still takes part, and the
/// others get DEVMATH_ERROR_OTHER_RANK.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_set_ranks(
    context: *mut devmath_context,
    rank: devmath_rank_hook,
    sum: devmath_sum_hook,
    data: *mut c_void,
) -> devmath_status {
    call("set_ranks", || {
        set_hooks(context, Hooks { rank, sum, start: None, wait: None, data: data.expose_provenance() })
    })
}

/// The same with two more hooks, so that a global devmath_script_start does not wait for the other ranks. Every rank
/// gives them, or none does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_set_ranks_async(
    context: *mut devmath_context,
    rank: devmath_rank_hook,
    sum: devmath_sum_hook,
    start: devmath_start_hook,
    wait: devmath_wait_hook,
    data: *mut c_void,
) -> devmath_status {
    call("set_ranks_async", || {
        if rank.is_none() || sum.is_none() || start.is_none() || wait.is_none() {
            return Err(invalid("a hook is null; give all four, or call devmath_set_ranks"));
        }
        set_hooks(context, Hooks { rank, sum, start, wait, data: data.expose_provenance() })
    })
}

fn set_hooks(context: *mut devmath_context, hooks: Hooks) -> Result<()> {
    if hooks.rank.is_some() != hooks.sum.is_some() {
        return Err(invalid("one hook is null; give both or neither"));
    }
    WARNING.call_once(|| {});
    configure(context, |context| context.with_communicator(Arc::new(hooks)))
}

/// It has been given, or is not needed.
static WARNING: Once = Once::new();

/// A program that expects its sums to span the ranks would otherwise get wrong ones in silence.
pub fn warn_if_ranks_are_unknown() {
    WARNING.call_once(|| {
        if launcher::has_other_ranks() {
            let ranks = launcher::ranks().map_or("several".into(), |ranks| ranks.to_string());
            devmath::warning::warn(&format!(
                "this is one of {ranks} ranks, but devmath's `gl` routines and global scripts are local; in Fortran \
                 build devmath with -DDEVMATH_MPI=ON, and in C call devmath_set_ranks"
            ));
        }
    });
}
