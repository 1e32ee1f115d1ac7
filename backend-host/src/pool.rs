//! Worker threads for loops that last microseconds.
//!
//! Part `k` of a job goes to the same thread every time, so its data stays in that core's cache. The
//! caller runs part 0 and then any part whose worker has not started, so a busy machine cannot stall it.
//! It waits by blocking and runs nobody else's work: it holds its context's lock.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};

use devmath_hal::process::Cpus;
use parking_lot::Mutex;

/// How long a thread polls before it sleeps. Waking a sleeper costs tens of microseconds, which is
/// more than a solver spends between two calls.
const SPIN: Duration = Duration::from_micros(200);

const IDLE: u8 = 0;
const POSTED: u8 = 1;
const RUNNING: u8 = 2;
const CLOSED: u8 = 3;

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// A worker's mailbox, on cache lines of its own.
#[derive(Default)]
#[repr(align(128))]
struct Mailbox {
    state: AtomicU8,
    /// The job, and the thread to wake when its part is done.
    letter: Mutex<Option<(Job<'static>, Thread)>>,
    panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

impl Mailbox {
    /// Takes the posted part. Of the worker and the caller, only one can.
    fn claim(&self, state: u8) -> Option<(Job<'static>, Thread)> {
        self.state.compare_exchange(POSTED, state, Acquire, Relaxed).ok()?;
        self.letter.lock().take()
    }

    fn run(&self, job: Job<'_>, part: usize) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| job(part))) {
            *self.panic.lock() = Some(panic);
        }
    }
}

struct Worker {
    mailbox: Arc<Mailbox>,
    thread: JoinHandle<()>,
    /// The process that has the thread. A forked child has only the handle.
    process: u32,
}

impl Worker {
    /// A new thread inherits the floating-point mode, which is the default one inside a call. It also inherits
    /// the caller's CPUs, which may be a single one.
    fn spawn(part: usize, cpus: &Cpus) -> std::io::Result<Self> {
        let _cpus = cpus.enter();
        let mailbox = Arc::new(Mailbox::default());
        let inbox = Arc::clone(&mailbox);
        let thread = thread::Builder::new().name(format!("devmath-{part}")).spawn(move || {
            while wait_for(&inbox.state, |state| state != IDLE) != CLOSED {
                if let Some((job, caller)) = inbox.claim(RUNNING) {
                    inbox.run(job, part);
                    inbox.state.store(IDLE, Release);
                    caller.unpark();
                }
            }
        })?;
        Ok(Self { mailbox, thread, process: std::process::id() })
    }

    fn signal(&self, state: u8) {
        self.mailbox.state.store(state, Release);
        self.thread.thread().unpark();
    }
}

/// Threads start when a job first needs them, and end with the pool.
pub struct Pool {
    cpus: Cpus,
    workers: Mutex<Vec<Worker>>,
}

impl Pool {
    pub fn new(cpus: Cpus) -> Self {
        Self { cpus, workers: Mutex::default() }
    }

    /// Calls `job` once with each of `0..parts`, and returns when all calls have.
    #[inline]
    pub fn run(&self, parts: usize, job: Job<'_>) {
        if parts == 1 { job(0) } else { self.share(parts, job, true) }
    }

    /// The same, but each part waits for its own thread.
    pub fn run_in_place(&self, parts: usize, job: Job<'_>) {
        self.share(parts, job, false);
    }

    fn share(&self, parts: usize, job: Job<'_>, takes_back: bool) {
        let mut workers = self.workers.lock();
        // Parts for which the system refuses a thread fall to the caller.
        while workers.len() + 1 < parts
            && let Ok(worker) = Worker::spawn(workers.len() + 1, &self.cpus)
        {
            workers.push(worker);
        }
        let helpers = &workers[..workers.len().min(parts - 1)];

        // SAFETY: below, each letter is either taken back or waited for before this function returns or
        // unwinds, so no worker uses the job after its real lifetime.
        let lent = unsafe { std::mem::transmute::<Job<'_>, Job<'static>>(job) };
        for worker in helpers {
            *worker.mailbox.letter.lock() = Some((lent, thread::current()));
            worker.signal(POSTED);
        }
        let own_parts = std::iter::once(0).chain(helpers.len() + 1..parts);
        let mut panic = catch_unwind(AssertUnwindSafe(|| own_parts.for_each(job))).err();
        for (part, worker) in (1..).zip(helpers) {
            if (takes_back || worker.process != std::process::id()) && worker.mailbox.claim(IDLE).is_some() {
                worker.mailbox.run(job, part);
            }
        }
        for worker in helpers {
            wait_for(&worker.mailbox.state, |state| state == IDLE);
            panic = worker.mailbox.panic.lock().take().or(panic);
        }
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        for worker in self.workers.get_mut().drain(..) {
            if worker.process != std::process::id() {
                std::mem::forget(worker);
                continue;
            }
            worker.signal(CLOSED);
            // A worker catches its jobs' panics, so it cannot end in one.
            let _ = worker.thread.join();
        }
    }
}

/// Polls and then sleeps until the state is one that is wanted. Whoever changes it unparks this thread.
fn wait_for(state: &AtomicU8, wanted: impl Fn(u8) -> bool) -> u8 {
    let mut began = None;
    loop {
        for _ in 0..128 {
            let now = state.load(Acquire);
            if wanted(now) {
                return now;
            }
            std::hint::spin_loop();
        }
        if began.get_or_insert_with(Instant::now).elapsed() < SPIN {
            thread::yield_now();
        } else {
            thread::park();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Barrier;
    use std::sync::atomic::{AtomicPtr, AtomicUsize};

    use super::*;

    #[test]
    fn every_part_runs_exactly_once_in_every_job() {
        let pool = Pool::new(Cpus::of_process());
        for round in 0..2000 {
            let counts: Vec<AtomicUsize> = (0..1 + round % 5).map(|_| AtomicUsize::new(0)).collect();
            pool.run(counts.len(), &|part| _ = counts[part].fetch_add(1, Relaxed));
            assert!(counts.iter().all(|count| count.load(Relaxed) == 1), "round {round}");
        }
    }

    /// Only the pool orders these plain accesses, so ThreadSanitizer reports it if the pool does not.
    #[test]
    fn a_job_sees_the_callers_writes_and_the_caller_sees_the_jobs() {
        const PARTS: usize = 3;
        let (pool, mut counts) = (Pool::new(Cpus::of_process()), [0_usize; PARTS]);
        for round in 0..300 {
            if round % 30 == 0 {
                // The workers go to sleep.
                thread::sleep(2 * SPIN);
            }
            let (first, started) = (AtomicPtr::new(counts.as_mut_ptr()), AtomicUsize::new(0));
            pool.run(PARTS, &|part| {
                started.fetch_add(1, Relaxed);
                // In odd rounds the caller may take parts back. In even ones each worker must run its own.
                while round % 2 == 0 && started.load(Relaxed) < PARTS {
                    thread::yield_now();
                }
                // SAFETY: each part has an element of its own, which the caller leaves alone until `run` returns.
                unsafe { *first.load(Relaxed).add(part) += part };
            });
            assert_eq!(counts, std::array::from_fn(|part| round + part));
            counts = [round + 1; PARTS];
        }
    }

    #[test]
    fn a_part_in_place_always_has_the_same_thread_of_its_own() {
        let pool = Pool::new(Cpus::of_process());
        for _ in 0..20 {
            // The workers go to sleep, so the caller would otherwise take their parts back.
            thread::sleep(2 * SPIN);
            pool.run_in_place(3, &|part| {
                assert!(part == 0 || thread::current().name() == Some(&format!("devmath-{part}")));
            });
        }
    }

    #[test]
    fn a_workers_panic_reaches_the_caller_and_the_pool_goes_on() {
        let (pool, both_running) = (Pool::new(Cpus::of_process()), Barrier::new(2));
        let job = |part| {
            both_running.wait();
            assert_eq!(part, 0, "the worker's part fails");
        };
        assert!(catch_unwind(AssertUnwindSafe(|| pool.run(2, &job))).is_err());
        let parts = AtomicUsize::new(0);
        pool.run(2, &|_| _ = parts.fetch_add(1, Relaxed));
        assert_eq!(parts.into_inner(), 2);
    }
}
