//! Finds out by the clock whether short loops gain from twice as many threads.
//!
//! No table can say. A hand-over takes six times as long between two dies as within one, and the system moves threads while
//! they run. Two threads of one core gain nothing, and nor does a worker that has to be woken for every call.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use parking_lot::Mutex;

/// The calls of each of a trial's four stages. They time the choice in force and then the other one, each after a stage in
/// which workers wake and vectors move between caches.
const STAGE: usize = 128;

/// The calls from one trial to the next. Under a hundredth of them take the worse choice.
const PERIOD: usize = 256 * STAGE;

/// A trial times the first so many different loops.
const MOST_LOOPS: usize = 32;

/// More threads must take less than this part of the time, or their cores are better left idle.
const WORTHWHILE: f64 = 0.97;

/// Tells apart the loops whose times cannot be compared: a program's address, and a length.
pub type LoopKey = [usize; 2];

#[derive(Clone, Copy, Default)]
struct Tally {
    calls: u32,
    time: Duration,
}

/// One choice for all of a device's loops, so that a thread has the same part of a vector in each. Calls that race can
/// only spoil a trial.
#[derive(Default)]
pub struct Sharing {
    is_eager: AtomicBool,
    /// Those since the last trial began.
    calls: AtomicUsize,
    /// For each loop of this trial, its calls on fewer threads and on more.
    tallies: Mutex<ArrayVec<(LoopKey, [Tally; 2]), MOST_LOOPS>>,
}

impl Sharing {
    /// Of what suits fewer threads and what suits more, the one in force.
    #[inline]
    pub fn pick<T: Copy>(&self, choices: [T; 2]) -> T {
        choices[usize::from(self.is_eager.load(Relaxed))]
    }

    /// Comes before a call whose threads depend on the choice. If the call is to be timed, that lasts until the lap is dropped.
    #[inline]
    pub fn lap(&self, key: LoopKey) -> Option<Lap<'_>> {
        self.count_call().then(|| Lap { sharing: self, key, began: Instant::now() })
    }

    /// Says whether the call is to be timed.
    #[inline]
    fn count_call(&self) -> bool {
        let call = self.calls.load(Relaxed);
        self.calls.store((call + 1) % PERIOD, Relaxed);
        if call == 2 * STAGE {
            self.is_eager.fetch_not(Relaxed);
        } else if call == 4 * STAGE {
            self.decide();
        }
        matches!(call / STAGE, 1 | 3)
    }

    #[cold]
    fn record(&self, key: LoopKey, time: Duration) {
        let mut tallies = self.tallies.lock();
        if !tallies.is_full() && tallies.iter().all(|(known, _)| *known != key) {
            tallies.push((key, Default::default()));
        }
        if let Some((_, both)) = tallies.iter_mut().find(|(known, _)| *known == key) {
            let tally = &mut both[self.pick([0, 1])];
            (tally.calls, tally.time) = (tally.calls + 1, tally.time + time);
        }
    }

    /// A solver may have moved on to other loops within the trial, so each counts for as many calls as both choices had.
    #[cold]
    fn decide(&self) {
        let mut seconds = [0.0; 2];
        for (_, both) in self.tallies.lock().drain(..) {
            let calls = f64::from(both[0].calls.min(both[1].calls));
            for (seconds, tally) in seconds.iter_mut().zip(both) {
                *seconds += tally.time.as_secs_f64() * calls / f64::from(tally.calls.max(1));
            }
        }
        let [on_fewer, on_more] = seconds;
        let was_eager = !self.is_eager.load(Relaxed);
        self.is_eager
            .store(if on_fewer > 0.0 { on_more < WORTHWHILE * on_fewer } else { was_eager }, Relaxed);
    }
}

/// A call that is being timed.
pub struct Lap<'a> {
    sharing: &'a Sharing,
    key: LoopKey,
    began: Instant,
}

impl Drop for Lap<'_> {
    #[inline]
    fn drop(&mut self) {
        self.sharing.record(self.key, self.began.elapsed());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs a period, and counts its eager calls. A call's number gives its loop, and its nanoseconds on fewer threads and on more.
    fn eager_calls(sharing: &Sharing, solver: impl Fn(usize) -> (usize, [u64; 2])) -> usize {
        let run = |call| {
            let (program, nanoseconds) = solver(call);
            if sharing.count_call() {
                sharing.record([program, 8192], Duration::from_nanos(sharing.pick(nanoseconds)));
            }
            sharing.pick([0, 1])
        };
        (0..PERIOD).map(run).sum()
    }

    #[test]
    fn the_choice_follows_the_quicker_side_within_a_trial() {
        let sharing = Sharing::default();
        let (near, far, even) = ([1400, 1200], [1400, 2200], [1400, 1390]);
        let periods = [far, near, near, far, far, even].map(|times| eager_calls(&sharing, |_| (0, times)));
        let half_trial = 2 * STAGE;
        let mostly = PERIOD - half_trial;
        assert_eq!(periods, [half_trial, mostly, mostly, half_trial, half_trial, half_trial]);
    }

    #[test]
    fn loops_that_only_one_choice_met_do_not_count() {
        // In each case, the times of all calls together would favour the other choice.
        for (common, before, after, is_eager) in [([14, 22], 900, 1, false), ([14, 12], 1, 900, true)] {
            let sharing = Sharing::default();
            eager_calls(&sharing, |call| match (call % 2, call < 2 * STAGE) {
                (0, _) => (0, common),
                (_, true) => (1, [before; 2]),
                (_, false) => (2, [after; 2]),
            });
            assert_eq!(sharing.pick([false, true]), is_eager);
        }
    }

    #[test]
    fn the_choice_stays_where_no_loop_comes_again() {
        for times in [[1400, 1200], [1400, 2200]] {
            let sharing = Sharing::default();
            eager_calls(&sharing, |_| (0, times));
            eager_calls(&sharing, |call| (call, [times[1], times[0]]));
            assert_eq!(sharing.pick(times), times[0].min(times[1]));
        }
    }

    #[test]
    fn a_lap_is_recorded_when_it_ends() {
        let sharing = Sharing::default();
        (0..2 * STAGE).for_each(|_| drop(sharing.lap([1, 2])));
        let tallies = sharing.tallies.lock();
        assert_eq!((tallies.len(), tallies[0].1.map(|tally| tally.calls)), (1, [STAGE as u32, 0]));
    }
}
