//! The plans of the forms that were used lately, for all contexts.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use devmath::Result;
use rustc_hash::FxHashMap;

use super::form::Step;
use super::plan::Plan;

/// The steps that a generation holds. That is thousands of usual forms, in a few megabytes.
const GENERATION_STEPS: usize = 1 << 16;

type Generation = FxHashMap<Box<[Step]>, Arc<Plan>>;

/// A form that is used moves to the young generation. When that is full, it replaces the old one.
#[derive(Default)]
struct Cache {
    young: Generation,
    young_steps: usize,
    old: Generation,
}

/// It is locked only with the GIL held and with no call into Python, so a `fork` never finds it locked.
static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

pub fn plan(steps: &[Step]) -> Result<Arc<Plan>> {
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(plan) = cache.young.get(steps) {
        return Ok(Arc::clone(plan));
    }
    let plan = cache.old.remove(steps).map_or_else(|| Plan::new(steps).map(Arc::new), Ok)?;
    if cache.young_steps + steps.len() > GENERATION_STEPS {
        cache.old = std::mem::take(&mut cache.young);
        cache.young_steps = 0;
    }
    cache.young_steps += steps.len();
    cache.young.insert(steps.into(), Arc::clone(&plan));
    Ok(plan)
}
