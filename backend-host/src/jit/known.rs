//! A bounded table of what has been made for the programs or kernels that ran lately.

use std::hash::Hash;
use std::sync::Arc;

use devmath_hal::Result;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// The most entries that are kept. It bounds the loaded code too.
const CAPACITY: usize = 512;

pub struct Known<K, T>(Mutex<Table<K, T>>);

struct Table<K, T> {
    /// Each with the time of its last use.
    entries: FxHashMap<K, (Arc<T>, u64)>,
    /// Counts the uses.
    now: u64,
}

impl<K, T> Default for Known<K, T> {
    fn default() -> Self {
        Self(Mutex::new(Table { entries: FxHashMap::default(), now: 0 }))
    }
}

impl<K: Clone + Eq + Hash, T> Known<K, T> {
    /// Entries are made and dropped outside the lock, since both may load or unload code.
    #[inline]
    pub fn get_or_insert(&self, key: &K, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        if let Some(known) = self.0.lock().get(key) {
            return Ok(known);
        }
        let made = Arc::new(make()?);
        let mut table = self.0.lock();
        let (stale, now) = (table.make_room(), table.now);
        let entry = Arc::clone(&table.entries.entry(key.clone()).or_insert((Arc::clone(&made), now)).0);
        drop(table);
        drop(stale);
        Ok(entry)
    }
}

impl<K: Clone + Eq + Hash, T> Table<K, T> {
    #[inline]
    fn get(&mut self, key: &K) -> Option<Arc<T>> {
        self.now += 1;
        let (entry, last_use) = self.entries.get_mut(key)?;
        *last_use = self.now;
        Some(Arc::clone(entry))
    }

    /// If the table is full, takes out the half that has gone unused for longest.
    fn make_room(&mut self) -> Vec<Arc<T>> {
        if self.entries.len() < CAPACITY {
            return Vec::new();
        }
        let mut last_uses: Vec<u64> = self.entries.values().map(|&(_, last_use)| last_use).collect();
        let median = *last_uses.select_nth_unstable(CAPACITY / 2).1;
        self.entries.extract_if(|_, (_, last_use)| *last_use <= median).map(|(_, (entry, _))| entry).collect()
    }
}

#[cfg(test)]
mod tests {
    use devmath_hal::{Program, ProgramBuilder, ReduceOp, Schedule};

    use super::*;

    fn program(nodes: usize) -> Program {
        let mut builder = ProgramBuilder::new(&[], &[]).unwrap();
        let last = (0..nodes).map(|_| builder.index().unwrap()).last().unwrap();
        builder.reduce(ReduceOp::Sum, last).unwrap();
        builder.finish(Schedule::Independent).unwrap()
    }

    #[test]
    fn a_program_in_use_outlasts_any_number_that_ran_once() {
        let (known, alive) = (Known::default(), Arc::new(()));
        let first = known.get_or_insert(&program(1), || Ok(Arc::clone(&alive))).unwrap();
        for nodes in 2..3 * CAPACITY {
            known.get_or_insert(&program(nodes), || Ok(Arc::clone(&alive))).unwrap();
            assert!(Arc::strong_count(&alive) <= 1 + CAPACITY);
            if nodes % 100 == 0 {
                let again = known.get_or_insert(&program(1), || panic!("it was dropped")).unwrap();
                assert!(Arc::ptr_eq(&first, &again));
            }
        }
    }
}
