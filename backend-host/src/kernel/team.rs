//! Shares a kernel's launch among threads by its work, which only a clock can tell.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use crate::pieces::{Pieces, share};
use crate::pool::Pool;

/// The least that a point is taken to cost: a stencil on two arrays of f64.
const BYTES_PER_POINT: usize = 32;

/// About what a loop streams from the cache, which makes time and bytes comparable.
const BYTES_PER_NANOSECOND: usize = 16;

/// How many pieces a long launch has for each thread, so that uneven work evens out. A sample is one such piece.
const PIECES: usize = 16;

/// Runs ranges of units as the thread with this number. Any but thread 0 may decline, by taking none.
pub type Work<'a> = &'a (dyn Fn(usize, &mut dyn Iterator<Item = Range<usize>>) + Sync);

#[derive(Clone, Copy)]
pub struct Team<'a> {
    pub pool: &'a Pool,
    pub threads: usize,
    /// The least work that repays waking a thread.
    pub bytes_per_thread: usize,
}

impl Team<'_> {
    /// Runs `0..units`, which hold this many points. `last_cost` has the work of the kernel's last launch, in bytes.
    ///
    /// A launch that seems light starts with a timed sample, so a heavy one never stays on one thread. One that
    /// seems heavy starts on all threads at once, and if it is not, that costs only their waking.
    pub fn run(self, units: usize, points: usize, last_cost: &AtomicUsize, work: Work<'_>) {
        let alone = |range: Range<usize>| work(0, &mut std::iter::once(range));
        let most = self.threads.min(units);
        if most == 1 {
            return alone(0..units);
        }
        let least_cost = points.saturating_mul(BYTES_PER_POINT);
        let (mut cost, mut first) = (least_cost.max(last_cost.load(Relaxed)), 0);
        if cost / self.bytes_per_thread < most {
            first = units.div_ceil(PIECES * most);
            cost = least_cost.max(timed(|| alone(0..first)).saturating_mul(units / first));
        }
        let (left, shares) = (units - first, cost / self.bytes_per_thread);
        let parts = shares.clamp(1, most.min(left));
        let count = if shares >= PIECES * parts { left.min(PIECES * parts) } else { parts };
        if parts == 1 {
            return last_cost.store(timed(|| alone(first..units)), Relaxed);
        }
        // Each thread times its own work, or the waking would keep a light launch heavy.
        let (pieces, spent) = (Pieces::new(count, parts), AtomicUsize::new(0));
        self.pool.run(parts, &|part| {
            let ranges = pieces.taken_by(part).map(|piece| share(left, count, piece));
            let mut ranges = ranges.map(|range| first + range.start..first + range.end);
            spent.fetch_add(timed(|| work(part, &mut ranges)), Relaxed);
        });
        last_cost.store(spent.into_inner(), Relaxed);
    }
}

/// The time that it takes, as bytes.
fn timed(work: impl FnOnce()) -> usize {
    let began = Instant::now();
    work();
    (began.elapsed().as_nanos() as usize).saturating_mul(BYTES_PER_NANOSECOND)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use devmath_hal::process::Cpus;
    use parking_lot::Mutex;

    use super::*;

    #[test]
    fn few_points_with_much_work_are_shared_from_the_first_launch_and_each_runs_once() {
        const POINTS: usize = 16 * 255;
        let (pool, last_cost) = (Pool::new(Cpus::of_process()), AtomicUsize::new(0));
        let team = Team { pool: &pool, threads: 2, bytes_per_thread: 128 << 10 };
        for _ in 0..2 {
            let (parts, points) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
            team.run(POINTS, POINTS, &last_cost, &|part, ranges| {
                parts.lock().push(part);
                points.lock().extend(ranges.flatten());
                std::thread::sleep(Duration::from_millis(1));
            });
            points.lock().sort_unstable();
            assert!(parts.lock().contains(&1) && points.into_inner().into_iter().eq(0..POINTS));
        }
    }
}
