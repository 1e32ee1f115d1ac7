//! A third party's communicator, with threads as ranks and the required methods alone.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use devmath::{
    Argument, Communicator, Context, Error, ErrorKind, Result, Script, Sums, Variable, abs, dot, max,
};

use crate::samples::vector;
use crate::transcript::Transcript;

const LENGTHS: [usize; 3] = [1500, 0, 585];

/// Its ranks pass words to the next one.
struct Ring {
    rank: usize,
    next: Sender<Vec<i64>>,
    previous: Mutex<Receiver<Vec<i64>>>,
}

impl Communicator for Ring {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        LENGTHS.len()
    }

    fn sum(&self, words: &mut [i64]) -> Result<()> {
        let lost = || Error::new(ErrorKind::Device, "a rank has left the ring");
        let mut passing = words.to_vec();
        for _ in 1..self.size() {
            self.next.send(passing).map_err(|_| lost())?;
            passing =
                self.previous.lock().unwrap().recv_timeout(Duration::from_secs(300)).map_err(|_| lost())?;
            assert_eq!(passing.len(), words.len());
            words.iter_mut().zip(&passing).for_each(|(word, other)| *word += other);
        }
        Ok(())
    }
}

pub fn run(ctx: &Context, out: &mut Transcript) -> Result<()> {
    let (mut senders, receivers): (Vec<_>, Vec<_>) = LENGTHS.iter().map(|_| channel()).unzip();
    senders.rotate_left(1);
    let start = |(rank, (next, previous))| {
        let (spec, ring) = (ctx.info().spec(), Ring { rank, next, previous: Mutex::new(previous) });
        std::thread::spawn(move || one_rank(&Context::new(&spec)?.with_communicator(Arc::new(ring)), rank))
    };
    let threads: Vec<_> = senders.into_iter().zip(receivers).enumerate().map(start).collect();
    for thread in threads {
        out.append(thread.join().unwrap()?);
    }
    Ok(())
}

fn one_rank(ctx: &Context, rank: usize) -> Result<Transcript> {
    let mut out = Transcript::default();
    out.value("rank", rank);
    let (x, y) = (&vector::<f64>(ctx, rank, LENGTHS[rank])?, &vector::<f64>(ctx, rank + 7, LENGTHS[rank])?);
    let (script, variable) =
        (Script::new("const f64 *x", "sum(x); norm(x); min(x)")?, Variable::from(x.clone()));
    for ctx in [Sums::Ordered, Sums::Exact].map(|sums| ctx.with_sums(sums)) {
        out.value("global and local", (ctx.glsc3(x, y, x)?, ctx.vlsc3(x, y, x)?));
        out.value("started", ctx.start_global((dot(x, y), max(abs(x))))?.wait()?);
        let stored = ctx.device_scalar(0.0)?;
        ctx.run_global(dot(x, y).store(&stored))?;
        out.value("stored", ctx.download_scalar(&stored)?);
        out.scalars("script", &ctx.run_script_global(&script, &[Argument::Array(&variable)])?);
        out.scalars("local script", &ctx.run_script(&script, &[Argument::Array(&variable)])?);
    }
    let wrong = ctx.zeros(1)?;
    out.refusal("rank 2 is refused", ctx.glsc3(x, y, if rank == 2 { &wrong } else { x }));
    Ok(out)
}
