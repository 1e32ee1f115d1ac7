//! Messages are kept moving while they are under way, and only by the thread that began them.

use std::sync::atomic::Ordering::Relaxed;

use devmath::{Combine, Result, sum};

use crate::threads::{self, Transport};
use crate::trial::{Check, Trial, ensure_eq};

pub fn while_under_way(trial: &mut Trial<'_>) -> Check {
    threads::run(trial, (2, 0), Transport::WHOLE, &|ctx, thread| {
        let (plan, u, x) = (ctx.gather_scatter(&[0])?, ctx.upload(&[1_i64])?, ctx.upload(&[1_i64, 2])?);
        let calls: [&(dyn Fn() -> Result<()> + Sync); 5] = [
            &|| ctx.cadd(&x, 1),
            &|| ctx.synchronize(),
            &|| ctx.download(&x).map(drop),
            &|| ctx.run(sum(&x)).map(drop),
            &|| ctx.record_event()?.synchronize(),
        ];
        let advancing = || {
            let advances = |call: &dyn Fn() -> Result<()>| {
                thread.advances.store(0, Relaxed);
                call().map(|()| usize::from(thread.advances.load(Relaxed) > 0))
            };
            calls.iter().map(|call| advances(call)).sum::<Result<usize>>()
        };
        let exchange = ctx.begin_gather_scatter(&plan, Combine::Add, &[&u]);
        ensure_eq("the calls that move an exchange", advancing()?, calls.len())?;
        let elsewhere = std::thread::scope(|scope| scope.spawn(advancing).join().expect("it does not panic"));
        ensure_eq("those on another thread", elsewhere?, 0)?;
        exchange.end()?;
        let pending = ctx.start_global(sum(&u))?;
        ensure_eq("the calls that move a collective", advancing()?, calls.len())?;
        ensure_eq("the total", pending.wait()?, 4)?;
        ensure_eq("the calls that move nothing", advancing()?, 0)?;
        ensure_eq("what they computed", ctx.run(sum(&x))?, 11)
    })
}
