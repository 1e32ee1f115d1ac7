//! Worker threads for loops that last microseconds.
//!
//! Part `k` of a job goes to the same thread every time, so its data stays in that core's cache. The
//! caller runs part 0 and then any part whose worker has not started, so a busy machine cannot stall it.
//! It waits by blocking and runs nobody else's work: it holds its context's lock.

use std::cell::UnsafeCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize, fence};
use std::thread::{self, JoinHandle, Thread};
use std::time::{Duration, Instant};

use devmath_hal::process::Cpus;
use parking_lot::Mutex;

use crate::lookahead::{prefetch, prefetch_to_write};
use crate::memory::CACHE_LINE;

/// How long a thread polls before it sleeps. Waking a sleeper costs tens of microseconds, which is
/// more than a solver spends between two calls.
const SPIN: Duration = Duration::from_micros(200);

const IDLE: u8 = 0;
const POSTED: u8 = 1;
const RUNNING: u8 = 2;
const CLOSED: u8 = 3;

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// Addresses that a job will read, in lines that its caller has just written. Fetched together, they are one wait. 0 is none.
pub type Reads = [usize; 3];

/// All that passes between two busy threads, on a cache line of its own. Each further line would add a tenth of a
/// microsecond to every job.
#[derive(Default)]
#[repr(C, align(128))]
struct Letter {
    state: AtomicU8,
    has_panicked: AtomicBool,
    job: UnsafeCell<Option<Job<'static>>>,
    /// The job's address and size, and its [`Reads`]. They are atomic, since the worker looks before it has claimed the job.
    hints: [AtomicUsize; 5],
    end: (),
}

const _: () = assert!(std::mem::offset_of!(Letter, end) <= CACHE_LINE);

#[inline(always)]
fn for_each_hinted_line([job, bytes, reads @ ..]: [usize; 5], visit: impl Fn(usize)) {
    let own = (job - job % CACHE_LINE..job + bytes).step_by(CACHE_LINE);
    own.chain(reads.into_iter().filter(|&address| address != 0)).for_each(visit);
}

// SAFETY: the caller writes the job only while the state is `IDLE`, and the worker reads it only while it is `RUNNING`.
unsafe impl Sync for Letter {}

#[derive(Default)]
struct Mailbox {
    letter: Letter,
    worker_sleeps: AtomicBool,
    caller_sleeps: AtomicBool,
    /// The caller that last went to sleep.
    caller: Mutex<Option<Thread>>,
    panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

impl Mailbox {
    /// Takes the posted part. Of the worker and the caller, only one can.
    fn claim(&self, state: u8) -> bool {
        self.letter.state.compare_exchange(POSTED, state, Acquire, Relaxed).is_ok()
    }

    fn serve(&self, part: usize) {
        let Letter { state, job, hints, .. } = &self.letter;
        while wait_for(state, |state| state != IDLE, &self.worker_sleeps, || ()) != CLOSED {
            for_each_hinted_line(hints.each_ref().map(|hint| hint.load(Relaxed)), prefetch);
            // SAFETY: the caller leaves a claimed job alone.
            let claimed = if self.claim(RUNNING) { unsafe { *job.get() } } else { None };
            if let Some(job) = claimed {
                self.run(job, part);
                state.store(IDLE, SeqCst);
                if self.caller_sleeps.load(SeqCst) {
                    self.caller.lock().iter().for_each(Thread::unpark);
                }
            }
        }
    }

    fn wait_until_idle(&self) {
        let leave_address = || *self.caller.lock() = Some(thread::current());
        wait_for(&self.letter.state, |state| state == IDLE, &self.caller_sleeps, leave_address);
    }

    fn run(&self, job: Job<'_>, part: usize) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| job(part))) {
            *self.panic.lock() = Some(panic);
            self.letter.has_panicked.store(true, Relaxed);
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
        let thread =
            thread::Builder::new().name(format!("devmath-{part}")).spawn(move || inbox.serve(part))?;
        Ok(Self { mailbox, thread, process: std::process::id() })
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
        self.run_reading(parts, job, Reads::default());
    }

    /// The same, for a job so short that it feels each wait for the caller's cache.
    #[inline]
    pub fn run_reading(&self, parts: usize, job: Job<'_>, reads: Reads) {
        if parts == 1 { job(0) } else { self.share(parts, job, reads, true) }
    }

    /// The same, but each part waits for its own thread.
    pub fn run_in_place(&self, parts: usize, job: Job<'_>) {
        self.share(parts, job, Reads::default(), false);
    }

    fn share(&self, parts: usize, job: Job<'_>, reads: Reads, takes_back: bool) {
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
        let hinted = [std::ptr::from_ref(job).addr(), size_of_val(job), reads[0], reads[1], reads[2]];
        for Letter { state, job, hints, .. } in helpers.iter().map(|worker| &worker.mailbox.letter) {
            // SAFETY: every letter is idle between jobs, and the lock keeps other callers away.
            unsafe { *job.get() = Some(lent) };
            hints.iter().zip(hinted).for_each(|(hint, value)| hint.store(value, Relaxed));
            state.store(POSTED, Release);
        }
        // Either a worker sees its letter before it sleeps, or we see that it sleeps. One fence lets the stores overlap.
        fence(SeqCst);
        for worker in helpers.iter().filter(|worker| worker.mailbox.worker_sleeps.load(SeqCst)) {
            worker.thread.thread().unpark();
        }
        let own_parts = std::iter::once(0).chain(helpers.len() + 1..parts);
        let mut panic = catch_unwind(AssertUnwindSafe(|| own_parts.for_each(job))).err();
        for (part, worker) in (1..).zip(helpers) {
            // Even a claim that fails would take the line from the worker.
            let is_waiting = worker.mailbox.letter.state.load(Relaxed) == POSTED;
            if is_waiting
                && (takes_back || worker.process != std::process::id())
                && worker.mailbox.claim(IDLE)
            {
                worker.mailbox.run(job, part);
            }
        }
        for worker in helpers {
            worker.mailbox.wait_until_idle();
            if worker.mailbox.letter.has_panicked.load(Relaxed) {
                worker.mailbox.letter.has_panicked.store(false, Relaxed);
                panic = worker.mailbox.panic.lock().take();
            }
        }
        // The next call will write these lines of the stack again, and would wait for each in turn.
        for_each_hinted_line(hinted, prefetch_to_write);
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
            worker.mailbox.letter.state.store(CLOSED, Release);
            worker.thread.thread().unpark();
            // A worker catches its jobs' panics, so it cannot end in one.
            let _ = worker.thread.join();
        }
    }
}

/// Polls and then sleeps until the state is one that is wanted. Whoever changes it unparks this thread if it `sleeps`.
#[inline]
fn wait_for(
    state: &AtomicU8,
    wanted: impl Fn(u8) -> bool,
    sleeps: &AtomicBool,
    before_sleep: impl Fn(),
) -> u8 {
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
            continue;
        }
        before_sleep();
        sleeps.store(true, SeqCst);
        if !wanted(state.load(SeqCst)) {
            thread::park();
        }
        sleeps.store(false, Relaxed);
        // A part that was taken back while this thread woke up is a sign of more to come.
        began = None;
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

    /// Whoever makes that change has seen nobody asleep, and so wakes nobody.
    #[test]
    fn a_change_just_before_a_thread_sleeps_is_not_missed() {
        let waiter = thread::spawn(|| {
            let (state, sleeps) = (AtomicU8::new(IDLE), AtomicBool::new(false));
            wait_for(&state, |state| state != IDLE, &sleeps, || state.store(POSTED, Release))
        });
        let began = Instant::now();
        while !waiter.is_finished() {
            assert!(began.elapsed() < Duration::from_secs(60), "it sleeps for ever");
            thread::sleep(SPIN);
        }
        assert_eq!(waiter.join().unwrap(), POSTED);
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
