//! Sets of CPUs. A new thread inherits that of the thread that starts it.

use std::num::NonZero;

use super::openmp;

/// Enough for the 8192 CPUs that Linux can be built for.
const WORDS: usize = 128;

/// A bit for each CPU, as the kernel takes it.
#[derive(Clone, PartialEq)]
pub struct Cpus(Box<[u64; WORDS]>);

impl Cpus {
    /// This thread's, and those of OpenMP's places: an OpenMP runtime that binds threads leaves each, the
    /// program's first included, with only one place.
    pub fn of_process() -> Self {
        let places = openmp::cpus_of_places();
        let mut cpus = Self::of_thread();
        for cpu in places.into_iter().filter(|cpu| *cpu < 64 * WORDS) {
            cpus.0[cpu / 64] |= 1 << (cpu % 64);
        }
        cpus
    }

    /// Those of the process's control group, which the node's ranks share however they are bound.
    pub fn of_job() -> Self {
        // The kernel leaves out those that the group lacks.
        let _all = Self(Box::new([u64::MAX; WORDS])).enter();
        Self::of_thread()
    }

    /// It is empty if the kernel does not tell, and the kernel refuses to set an empty one.
    fn of_thread() -> Self {
        let mut words = Box::new([0; WORDS]);
        // SAFETY: the set has the size that is given.
        unsafe { libc::sched_getaffinity(0, size_of_val(&*words), words.as_mut_ptr().cast()) };
        Self(words)
    }

    /// How many threads they can keep busy, within the control group's quota.
    pub fn count(&self) -> NonZero<usize> {
        let _these = self.enter();
        std::thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN)
    }

    /// Gives this thread these CPUs, until the guard is dropped.
    #[must_use]
    pub fn enter(&self) -> CallersCpus {
        let callers = CallersCpus(Self::of_thread());
        self.give_to_thread();
        callers
    }

    /// A thread that was never bound follows its control group's changes, so an equal set is not set again.
    fn give_to_thread(&self) {
        if *self != Self::of_thread() {
            // SAFETY: the set has the size that is given.
            unsafe { libc::sched_setaffinity(0, size_of_val(&*self.0), self.0.as_ptr().cast()) };
        }
    }
}

/// Gives this thread its own CPUs back when dropped.
pub struct CallersCpus(Cpus);

impl Drop for CallersCpus {
    fn drop(&mut self) {
        self.0.give_to_thread();
    }
}
