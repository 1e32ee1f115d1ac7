//! The modules that a device has loaded, of which the least recently used go when there are too many.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicU64, fence};

use devmath_hal::process::Guest;
use devmath_hal::{Error, ErrorKind, Result};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use crate::kernel::{Kernel, Shape};
use crate::{Driver, source};

const BOUND_VARIABLE: &str = "DEVMATH_MAX_MODULES";
const DEFAULT_BOUND: usize = 1024;

/// A kernel that can be launched. Its module stays loaded while anyone holds it.
pub struct LoadedKernel<D: Driver> {
    pub function: D::Function,
    pub shape: Shape,
    /// The number of loads that had been made when it was last asked for.
    last_use: AtomicU64,
}

struct LoadedModule<D: Driver> {
    module: D::Module,
    kernels: Vec<Kernel>,
}

/// Fields drop in order: functions, then their modules.
pub struct Modules<D: Driver> {
    kernels: RwLock<FxHashMap<Kernel, Arc<LoadedKernel<D>>>>,
    /// Held while compiling, so that two threads do not compile one kernel and others still launch.
    loaded: Mutex<Vec<LoadedModule<D>>>,
    loads: AtomicU64,
    bound: usize,
}

impl<D: Driver> Modules<D> {
    pub fn new(driver: &D) -> Result<Self> {
        let bound = if driver.can_unload() { bound_from_env()? } else { usize::MAX };
        Ok(Self { kernels: RwLock::default(), loaded: Mutex::default(), loads: AtomicU64::new(0), bound })
    }

    /// The kernel, if it is loaded. This never waits for a compilation.
    pub fn find(&self, kernel: &Kernel) -> Option<Arc<LoadedKernel<D>>> {
        let entry = Arc::clone(self.kernels.read().get(kernel)?);
        entry.last_use.store(self.loads.load(Relaxed), Relaxed);
        Some(entry)
    }

    /// Loads those of the distinct kernels that are missing, as the one module that `build` makes of them.
    pub fn load(
        &self,
        driver: &D,
        mut kernels: Vec<Kernel>,
        build: impl FnOnce(&[Kernel]) -> Result<D::Module>,
    ) -> Result<()> {
        let is_missing = |kernel: &Kernel| self.find(kernel).is_none();
        kernels.retain(is_missing);
        if kernels.is_empty() {
            return Ok(());
        }
        let mut loaded = self.loaded.lock();
        // Another thread may have loaded some meanwhile.
        kernels.retain(is_missing);
        if kernels.is_empty() {
            return Ok(());
        }
        let _guest = Guest::enter();
        if loaded.len() >= self.bound {
            self.unload_oldest(driver, &mut loaded)?;
        }
        let new = loaded.push_mut(LoadedModule { module: build(&kernels)?, kernels: Vec::new() });
        let now = self.loads.fetch_add(1, Relaxed);
        for (number, kernel) in kernels.into_iter().enumerate() {
            let function = driver.function(&new.module, &source::kernel_name(&kernel, number))?;
            let entry = LoadedKernel { function, shape: kernel.shape(driver.target()), last_use: now.into() };
            self.kernels.write().insert(kernel.clone(), Arc::new(entry));
            new.kernels.push(kernel);
        }
        Ok(())
    }

    /// Unloads a quarter of the bound at once, since each time costs a wait for the device. It passes over a
    /// module whose kernel a thread holds, as that may be about to launch it.
    #[cold]
    fn unload_oldest(&self, driver: &D, loaded: &mut Vec<LoadedModule<D>>) -> Result<()> {
        const HELD: u64 = u64::MAX;
        // With this lock, no thread can come to hold a kernel.
        let mut kernels = self.kernels.write();
        let last_use = |module: &LoadedModule<D>| {
            let uses = module.kernels.iter().map(|kernel| match &kernels[kernel] {
                held if Arc::strong_count(held) > 1 => HELD,
                idle => idle.last_use.load(Relaxed),
            });
            uses.max()
        };
        loaded.sort_by_cached_key(last_use);
        let excess = loaded.len() - (self.bound - self.bound.div_ceil(4));
        let count = loaded[..excess].iter().take_while(|module| last_use(module) != Some(HELD)).count();
        // The launches of the threads that have let go come before the wait.
        fence(Acquire);
        for kernel in loaded[..count].iter_mut().flat_map(|module| module.kernels.drain(..)) {
            kernels.remove(&kernel);
        }
        drop(kernels);
        // If this fails the modules stay, and with no kernels they are the first to go the next time.
        driver.synchronize_device()?;
        tracing::debug!("unloading {count} modules; {BOUND_VARIABLE} is {}", self.bound);
        loaded.drain(..count);
        Ok(())
    }
}

fn bound_from_env() -> Result<usize> {
    match std::env::var_os(BOUND_VARIABLE).unwrap_or_default().to_string_lossy().trim() {
        "" => Ok(DEFAULT_BOUND),
        bound => bound.parse().map(NonZero::get).map_err(|_| {
            let message = format!("{BOUND_VARIABLE} is {bound:?}, but must be a whole number of 1 or more");
            Error::new(ErrorKind::InvalidArgument, message)
        }),
    }
}
