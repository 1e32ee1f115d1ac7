//! Finds out by the clock whether short loops gain from twice as many threads.
//!
//! No table can say. A hand-over takes six times as long between two dies as within one, and the system moves threads while
//! they run. Two threads of one core gain nothing, and nor does a worker that has to be woken for every call.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use parking_lot::Mutex;

/// The calls of a stage.
const STAGE: usize = 128;

/// Before each timed stage, workers wake and vectors move between caches. The choice in force is timed last, since a core
/// that has been idle gets quicker for a while, and that should not change it.
const STAGES: [Stage; 5] = [Stage::Resting, Stage::Switched, Stage::Timed, Stage::Switched, Stage::Timed];

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Resting,
    Switched,
    Timed,
}

/// The time from one trial to the next, in stages at the pace of the latest. Under a fiftieth of even calls then take the
/// worse choice, and a pause brings the next trial forward: threads that have slept often wake elsewhere.
const REST: u32 = 128;

/// A trial times the first so many different loops.
const MOST_LOOPS: usize = 32;

/// More threads must take less than this part of the time, or their cores are better left idle.
const WORTHWHILE: f64 = 0.97;

/// Tells apart the loops whose times cannot be compared: a program's address, or 0 for a copy, and a length.
pub type LoopKey = [usize; 2];

#[derive(Clone, Copy, Default)]
struct Tally {
    calls: u32,
    time: Duration,
}

#[derive(Default)]
struct Trial {
    /// For each loop, its calls on fewer threads and on more.
    tallies: ArrayVec<(LoopKey, [Tally; 2]), MOST_LOOPS>,
    /// When the rest after the last trial began, and when its latest stage did.
    resting_since: Option<[Instant; 2]>,
}

impl Trial {
    /// A solver may have moved on to other loops meanwhile, so each counts for as many calls as both choices had.
    fn favours_more(&self) -> Option<bool> {
        let mut seconds = [0.0; 2];
        for (_, both) in &self.tallies {
            let calls = f64::from(both[0].calls.min(both[1].calls));
            for (seconds, tally) in seconds.iter_mut().zip(both) {
                *seconds += tally.time.as_secs_f64() * calls / f64::from(tally.calls.max(1));
            }
        }
        let [on_fewer, on_more] = seconds;
        (on_fewer > 0.0).then_some(on_more < WORTHWHILE * on_fewer)
    }
}

/// One choice for all of a device's loops, so that a thread has the same part of a vector in each. Calls that race can
/// only spoil a trial.
#[derive(Default)]
pub struct Trials {
    takes_more: AtomicBool,
    /// How far into [`STAGES`] the calls have come.
    calls: AtomicUsize,
    trial: Mutex<Trial>,
}

impl Trials {
    /// Of what suits fewer threads and what suits more, the one in force.
    #[inline]
    pub fn pick<T: Copy>(&self, choices: [T; 2]) -> T {
        choices[usize::from(self.takes_more.load(Relaxed))]
    }

    /// Comes before a call whose threads depend on the choice. If the call is to be timed, that lasts until the lap is dropped.
    #[inline]
    pub fn lap(&self, key: LoopKey) -> Option<Lap<'_>> {
        self.count_call(Instant::now).then(|| Lap { trials: self, key, began: Instant::now() })
    }

    /// Says whether the call is to be timed.
    #[inline]
    fn count_call(&self, now: impl Fn() -> Instant) -> bool {
        let mut call = self.calls.load(Relaxed) + 1;
        if call.is_multiple_of(STAGE) {
            call = STAGE * self.next_stage(call / STAGE - 1, now());
        }
        self.calls.store(call, Relaxed);
        STAGES[call / STAGE] == Stage::Timed
    }

    #[cold]
    fn next_stage(&self, ended: usize, now: Instant) -> usize {
        let mut trial = self.trial.lock();
        if let Some([rest, stage]) = trial.resting_since.take()
            && now - rest < (now - stage) * REST
        {
            trial.resting_since = Some([rest, now]);
            return ended;
        }
        let next = (ended + 1) % STAGES.len();
        match STAGES[next] {
            Stage::Resting => {
                trial.favours_more().inspect(|&takes_more| self.takes_more.store(takes_more, Relaxed));
                *trial = Trial { resting_since: Some([now; 2]), ..Trial::default() };
            }
            Stage::Switched => _ = self.takes_more.fetch_not(Relaxed),
            Stage::Timed => {}
        }
        next
    }

    #[cold]
    fn record(&self, key: LoopKey, time: Duration) {
        let tallies = &mut self.trial.lock().tallies;
        if !tallies.is_full() && tallies.iter().all(|(known, _)| *known != key) {
            tallies.push((key, Default::default()));
        }
        if let Some((_, both)) = tallies.iter_mut().find(|(known, _)| *known == key) {
            let tally = &mut both[self.pick([0, 1])];
            (tally.calls, tally.time) = (tally.calls + 1, tally.time + time);
        }
    }
}

/// A call that is being timed.
pub struct Lap<'a> {
    trials: &'a Trials,
    key: LoopKey,
    began: Instant,
}

impl Drop for Lap<'_> {
    #[inline]
    fn drop(&mut self) {
        self.trials.record(self.key, self.began.elapsed());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The nanoseconds of a call on fewer threads and on more.
    const NEAR: [u64; 2] = [1400, 1000];
    const FAR: [u64; 2] = [1400, 2200];

    const ROUND: usize = STAGES.len() * STAGE;

    /// Its clock moves only by what its calls say that they take, and by the gap after each.
    struct Solver {
        trials: Trials,
        now: Instant,
        gap: Duration,
    }

    impl Solver {
        fn new() -> Self {
            Self { trials: Trials::default(), now: Instant::now(), gap: Duration::ZERO }
        }

        /// Counts the calls that took more threads. A call's number gives its loop and its times.
        fn run(&mut self, calls: usize, call: impl Fn(usize) -> (usize, [u64; 2])) -> usize {
            let run = |(program, nanoseconds)| {
                let is_timed = self.trials.count_call(|| self.now);
                let time = Duration::from_nanos(self.trials.pick(nanoseconds));
                if is_timed {
                    self.trials.record([program, 8192], time);
                }
                self.now += time + self.gap;
                self.trials.pick([0, 1])
            };
            (0..calls).map(call).map(run).sum()
        }

        /// Runs all stages, and says whether more threads are in force. A pause in the rest lets the next trial follow at once.
        fn try_out(&mut self, call: impl Fn(usize) -> (usize, [u64; 2])) -> bool {
            self.run(ROUND, call);
            self.now += Duration::from_secs(10);
            self.run(STAGE, |_| (0, FAR));
            self.trials.pick([false, true])
        }
    }

    #[test]
    fn each_trial_takes_the_quicker_choice_and_fewer_threads_at_a_tie() {
        let mut solver = Solver::new();
        let choices = [FAR, NEAR, NEAR, FAR, NEAR, [1400, 1390]].map(|times| solver.try_out(|_| (0, times)));
        assert_eq!(choices, [false, true, true, false, true, false]);
    }

    #[test]
    fn trials_go_on_and_take_a_small_part_of_the_calls_at_any_pace() {
        const CALLS: usize = 500_000;
        for gap in [0, 50, 1000].map(Duration::from_micros) {
            let mut solver = Solver { gap, ..Solver::new() };
            let worse = [solver.run(CALLS, |_| (0, FAR)), CALLS - solver.run(CALLS, |_| (0, NEAR))];
            assert!(
                worse.iter().all(|calls| (CALLS / 200..CALLS / 20).contains(calls)),
                "{worse:?} at {gap:?}"
            );
        }
    }

    #[test]
    fn a_loop_is_judged_by_its_mean_however_often_each_choice_met_it() {
        // More threads come first, and meet it in every eighth call.
        let is_met = |call: usize| call >= 3 * STAGE || call.is_multiple_of(8);
        assert!(!Solver::new().try_out(|call| if is_met(call) { (0, FAR) } else { (1, FAR) }));
    }

    #[test]
    fn loops_that_only_one_choice_met_do_not_count() {
        // In each case, the times of all calls together would favour the other choice.
        for (common, before, after) in [(FAR, 1, 90_000), (NEAR, 90_000, 1)] {
            let takes_more = Solver::new().try_out(|call| match (call % 2, call < 3 * STAGE) {
                (0, _) => (0, common),
                (_, true) => (1, [before; 2]),
                (_, false) => (2, [after; 2]),
            });
            assert_eq!(takes_more, common == NEAR);
        }
    }

    #[test]
    fn the_choice_stays_where_no_loop_comes_again() {
        for (first, then) in [(NEAR, FAR), (FAR, NEAR)] {
            let mut solver = Solver::new();
            assert_eq!(
                [solver.try_out(|_| (0, first)), solver.try_out(|call| (call, then))],
                [first == NEAR; 2]
            );
        }
    }

    #[test]
    fn a_lap_lasts_until_it_is_dropped_and_goes_to_its_loop() {
        let (trials, nap) = (Trials::default(), Duration::from_millis(2));
        let lap = (0..ROUND).find_map(|_| trials.lap([1, 2]));
        std::thread::sleep(nap);
        drop(lap);
        let [(key, [on_fewer, on_more])] = trials.trial.lock().tallies[..] else {
            panic!("one loop has run")
        };
        assert_eq!((key, on_fewer.calls, on_more.calls), ([1, 2], 0, 1));
        assert!(on_more.time >= nap);
    }
}
