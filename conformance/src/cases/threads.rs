//! Threads that use one device at once.

use std::mem::take;
use std::panic::resume_unwind;
use std::sync::mpsc::channel;
use std::sync::{Arc, Barrier, Weak};
use std::thread::current;

use devmath::hal::Addressing;
use devmath::{Array, Context, Layout, Result};
use parking_lot::Mutex;

use super::Cases;
use crate::intercept::Intercept;
use crate::trial::{Check, Trial, ensure, ensure_eq};

pub fn add(cases: &mut Cases) {
    cases.add("threads/own-contexts", own_contexts);
    cases.add("threads/one-stream", |trial| eight_solvers(trial, 1));
    cases.add("threads/three-streams", |trial| eight_solvers(trial, 3));
    cases.add("threads/own-streams", |trial| eight_solvers(trial, 8));
    cases.add("threads/staging", staging_beside_a_writer);
}

/// Starts a thread for each item, all at one moment.
fn side_by_side<T: Send, const N: usize>(items: [T; N], work: impl Fn(T) -> Check + Sync) -> Check {
    let (start, work) = (&Barrier::new(N), &work);
    std::thread::scope(|scope| {
        let spawn = |item| {
            scope.spawn(move || {
                start.wait();
                work(item)
            })
        };
        let mut threads = items.map(spawn).into_iter();
        threads.try_for_each(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// Eight threads share a context, with its pool and its scratch memory. Each has data and a length of its own.
fn eight_solvers(trial: &mut Trial<'_>, stream_count: usize) -> Check {
    let ctx = Context::from_device(trial.ctx.device().clone())?;
    let mut streams = vec![ctx.clone()];
    for _ in 1..stream_count {
        streams.push(ctx.on(&ctx.create_stream()?));
    }
    let (lengths, visits) = (trial.some_lengths(), ctx.zeros::<i64>(37)?);
    side_by_side(std::array::from_fn::<_, 8, _>(|thread| thread), |thread| {
        let (on, len) =
            (&streams[thread % stream_count], lengths[lengths.len() - 1 - thread % lengths.len()]);
        (0..ROUNDS).try_for_each(|round| {
            solver_step(on, len, 100 * thread as i64 + round)?;
            Ok(on.cadd(&visits, 1)?)
        })
    })?;
    ensure_eq("the buffer that all have added to", ctx.download(&visits)?, vec![8 * ROUNDS; 37])
}

const ROUNDS: i64 = 4;

/// Every vector is constant, so each result has a closed form. There are enough for several groups.
fn solver_step(ctx: &Context, len: usize, seed: i64) -> Check {
    let (values, n) = (Vec::from_iter(seed + 1..=seed + 9), len as i64);
    let basis = values.iter().map(|&value| ctx.upload(&vec![value; len])).collect::<Result<Vec<_>>>()?;
    let (y, total) = (ctx.zeros(len)?, values.iter().map(|value| value * value).sum::<i64>());
    ctx.add2s2_many(&y, &basis, &values)?;
    ensure_eq(format_args!("glsum, seed {seed}"), ctx.glsum(&y)?, n * total)?;
    let dots: Vec<i64> = values.iter().map(|value| n * total * value * values[0]).collect();
    ensure_eq(format_args!("glsc3_many, seed {seed}"), ctx.glsc3_many(&y, &basis, &basis[0])?, dots)?;
    ensure_eq(format_args!("glsc2, seed {seed}"), ctx.glsc2(&y, &basis[8])?, n * total * values[8])
}

/// Threads that share a context, and threads with contexts of their own on one device.
fn own_contexts(trial: &mut Trial<'_>) -> Check {
    const ROUNDS: i32 = 25;
    const LEN: usize = 1100;
    let shared = trial.ctx.zeros::<i32>(LEN)?;
    let work = |thread: i32| -> Check {
        let own = Context::from_device(trial.ctx.device().clone())?;
        let private = own.zeros::<i32>(LEN)?;
        for round in 1..=ROUNDS {
            trial.ctx.cadd(&shared, thread)?;
            own.cadd(&private, thread)?;
            let total = own.glsum(&private)?;
            ensure(
                total == i64::from(round * thread) * LEN as i64,
                format_args!("thread {thread} summed to {total}"),
            )?;
        }
        Ok(())
    };
    side_by_side([1, 10, 100, 1000], work)?;
    ensure(trial.ctx.download(&shared)? == [1111 * ROUNDS; LEN], "updates of a shared buffer were lost")
}

/// A download in several pieces sees an array as it is between two other calls. At each of its waits a new thread
/// comes to add to the array, and the download goes on only once that thread is at its call.
fn staging_beside_a_writer(trial: &mut Trial<'_>) -> Check {
    let mut device = Intercept::apart(trial.ctx);
    (device.info.addressing, device.ration) = (Addressing::Opaque, 4 * 1600 + 1024);
    let (target, writers) = (Arc::new(Mutex::new(Weak::new())), Arc::new(Mutex::new(Vec::new())));
    let (watched, started, reader) = (Arc::clone(&target), Arc::clone(&writers), current().id());
    device.before_delay = Box::new(move || {
        let target = watched.lock().upgrade().filter(|_| current().id() == reader);
        let Some(target): Option<Arc<(Context, Array<i32>)>> = target else { return };
        let (at_call, hears) = channel();
        started.lock().push(std::thread::spawn(move || {
            let _ = at_call.send(());
            target.0.cadd(target.1.storage(), 1)
        }));
        let _ = hears.recv();
    });
    let (device, ctx) = device.open()?;
    let (side, array) = (ctx.on(&ctx.create_stream()?), ctx.array(&Layout::column_major(&[40, 40])?, 0)?);
    // A writer that first had to compile would come too late.
    ctx.cadd(array.storage(), 1)?;
    let shared = Arc::new((ctx, array));
    *target.lock() = Arc::downgrade(&shared);

    (0..8).try_for_each(|_| {
        let (mut seen, before) = ([0; 1600], device.calls().transposes);
        let outcome = side.download_array_into(&mut seen, &Layout::row_major(&[40, 40])?, &shared.1);
        let (pieces, writers) = (device.calls().transposes - before, take(&mut *writers.lock()));
        let written = Vec::from_iter(
            writers.into_iter().map(|writer| writer.join().unwrap_or_else(|panic| resume_unwind(panic))),
        );
        let count = outcome.and(written.into_iter().collect::<Result<Vec<()>>>())?.len();
        ensure(pieces > 1 && count >= pieces, format_args!("{count} writers came to {pieces} pieces"))?;
        ensure(seen == [seen[0]; 1600], "the download is torn")
    })
}
