//! Reductions across ranks, through the application's own MPI.

use std::ffi::{c_int, c_void};
use std::sync::{Arc, Once};

use devmath::Result;
use devmath::hal::process::launcher;

use crate::context::{configure, devmath_context};
use crate::hooks::{Hooks, MessageHooks};
use crate::raw::{self, List, ListOut, invalid};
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

/// As the start hook, but for one element that holds all the words, and devmath_merge_totals as an operation that does not
/// commute. If `request` is null it waits, as MPI_Allreduce does.
pub type devmath_merge_hook = Option<
    unsafe extern "C" fn(
        data: *mut c_void,
        words: List<i64>,
        totals: ListOut<i64>,
        count: c_int,
        request: *mut c_void,
    ) -> c_int,
>;

/// Starts to send or receive up to 2^30 bytes, as MPI_Isend and MPI_Irecv do, and sets a ticket. It returns 0 if it has.
pub type devmath_post_hook = Option<
    unsafe extern "C" fn(
        data: *mut c_void,
        is_sent: c_int,
        peer: c_int,
        tag: c_int,
        address: *mut c_void,
        bytes: c_int,
        ticket: *mut i64,
    ) -> c_int,
>;

/// Waits for a ticket's message, and sets its number of bytes if it was received. It returns 0 if that succeeded.
pub type devmath_finish_hook =
    Option<unsafe extern "C" fn(data: *mut c_void, ticket: i64, bytes: *mut c_int) -> c_int>;

/// Waits until a rank has sent a message, and sets its number of bytes, as MPI_Probe does. It returns 0 if that succeeded.
pub type devmath_probe_hook =
    Option<unsafe extern "C" fn(data: *mut c_void, peer: c_int, tag: c_int, bytes: *mut c_int) -> c_int>;

/// Lets messages and started collectives move, without waiting, as MPI_Iprobe does. While any are under way, the thread that
/// began them calls it before it queues work, and again and again while it waits for the device.
pub type devmath_progress_hook = Option<unsafe extern "C" fn(data: *mut c_void)>;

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
        set_hooks(
            context,
            Hooks { rank, sum, start: None, wait: None, messages: None, data: data.expose_provenance() },
        )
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
        set_hooks(context, Hooks { rank, sum, start, wait, messages: None, data: data.expose_provenance() })
    })
}

/// The same with five more, which exchanges need, and which keep ordered totals short on many ranks. Their messages must
/// not meet the application's. devmath_set_comm, in devmath_mpi.h, gives all nine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_set_messenger(
    context: *mut devmath_context,
    rank: devmath_rank_hook,
    sum: devmath_sum_hook,
    start: devmath_start_hook,
    wait: devmath_wait_hook,
    merge: devmath_merge_hook,
    post: devmath_post_hook,
    finish: devmath_finish_hook,
    probe: devmath_probe_hook,
    progress: devmath_progress_hook,
    data: *mut c_void,
) -> devmath_status {
    call("set_messenger", || {
        let given = [
            rank.is_some(),
            sum.is_some(),
            start.is_some(),
            wait.is_some(),
            merge.is_some(),
            post.is_some(),
            finish.is_some(),
            probe.is_some(),
            progress.is_some(),
        ];
        if given.contains(&false) {
            return Err(invalid("a hook is null; give all nine"));
        }
        let messages = Some(MessageHooks { merge, post, finish, probe, progress });
        set_hooks(context, Hooks { rank, sum, start, wait, messages, data: data.expose_provenance() })
    })
}

/// Sets `later` to the join of two ranks' words, where `earlier` is from the ranks just before.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_merge_totals(
    earlier: List<i64>,
    later: ListOut<i64>,
    count: i64,
) -> devmath_status {
    // SAFETY: by the header, each list is null or as long as counted.
    call("merge_totals", || unsafe {
        let count = raw::count("count", count)?;
        devmath::merge_totals(raw::list("earlier", earlier, count)?, raw::list_out("later", later, count)?);
        Ok(())
    })
}

/// For devmath_mpi.h alone. It refuses an MPI_COMM_WORLD of one rank in a job of several, which is what a program gets
/// from another MPI's launcher.
#[unsafe(no_mangle)]
pub extern "C" fn devmath_check_world(size: c_int) -> devmath_status {
    call("check_world", || launcher::check_world(raw::count("size", size)?))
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
                 build devmath with -DDEVMATH_MPI=ON, and in C call devmath_set_comm or devmath_set_ranks"
            ));
        }
    });
}
