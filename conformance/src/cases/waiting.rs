//! When the host waits, and whom that holds up.

use std::sync::mpsc::channel;
use std::sync::{Arc, Weak};
use std::time::Duration;

use devmath::hal::Addressing;
use devmath::{Context, Grid, Kernel, Output, max, sum};
use parking_lot::Mutex;

use super::Cases;
use crate::intercept::Intercept;
use crate::trial::{Check, Trial, ensure, ensure_eq};

/// Only a failure waits this long.
const PATIENCE: Duration = Duration::from_secs(20);

pub fn add(cases: &mut Cases) {
    cases.add("streams/back-pressure", back_pressure);
    cases.add("threads/a-delay-holds-up-no-other-stream", delays);
}

/// A CPU's work has finished when its call returns, so it is made to pass for a device whose has not.
fn queueing(trial: &Trial<'_>) -> Intercept {
    let mut device = Intercept::apart(trial.ctx);
    if device.info.addressing == Addressing::Host {
        device.info.addressing = Addressing::Device;
    }
    device
}

fn back_pressure(trial: &mut Trial<'_>) -> Check {
    let (device, ctx) = queueing(trial).open()?;
    let x = ctx.upload(&[0_i32])?;
    let before = device.calls().host_waits;
    let waits_after =
        |calls| (0..calls).try_for_each(|_| ctx.cadd(&x, 1)).map(|()| device.calls().host_waits - before);
    ensure_eq("waits in the first 1000 calls", waits_after(1000)?, 0)?;
    ensure_eq("waits in the next 100", waits_after(100)?, 1)?;
    ensure_eq("x", ctx.download(&x)?, vec![1100])
}

/// Whenever one stream is about to compile or to wait, another thread must get a turn on the other.
fn delays(trial: &mut Trial<'_>) -> Check {
    let (mut device, other, outcomes) =
        (queueing(trial), Arc::new(Mutex::new(Weak::new())), Arc::new(Mutex::new(Vec::new())));
    let (watched, noted) = (Arc::clone(&other), Arc::clone(&outcomes));
    device.before_delay = Box::new(move || {
        let Some(other): Option<Arc<Context>> = watched.lock().upgrade() else { return };
        let (done, hears) = channel();
        std::thread::spawn(move || {
            other.pool_statistics();
            drop(other);
            done.send(())
        });
        noted.lock().push(hears.recv_timeout(PATIENCE).is_ok());
    });
    let (_, ctx) = device.open()?;
    let (x, side) = (ctx.upload(&[1, 2, 3_i32])?, Arc::new(ctx.on(&ctx.create_stream()?)));
    let source = "KERNEL void twice(i32 *x) { x[POINT_X] = 2 * x[POINT_X]; }";
    let twice = Kernel::new(source, |p, (x,): (Output<i32>,)| x.set(p.x, 2 * x.get(p.x)))?;
    let (matrix, turned) = (ctx.upload(&[1, 2, 3, 4_i32])?, ctx.zeros(4)?);

    *other.lock() = Arc::downgrade(&side);
    let transposed = ctx.transposed_copy(&turned, &matrix, &[2, 2], &[1, 0]);
    // SAFETY: each point touches its own element.
    let launched = unsafe { ctx.launch(&twice, Grid::new(&[3])?, (&x,)) };
    let totals = launched.and_then(|()| ctx.run((x.set(&x + 1), sum(&x), max(&x))));
    *other.lock() = Weak::new();

    ensure_eq("totals", totals?, (15, 7))?;
    ensure_eq("turned", transposed.and_then(|()| ctx.download(&turned))?, vec![1, 3, 2, 4])?;
    let outcomes = outcomes.lock().clone();
    ensure(outcomes == [true; 4], format_args!("turns during three compilations and a wait: {outcomes:?}"))
}
