//! A device's compiled kernels, and how one is launched.

use std::sync::Arc;

use devmath_codegen::cache::{Cache, Entry};
use devmath_hal::process::Guest;
use devmath_hal::{Error, ErrorKind, Result, Scalar, Stream};
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::kernel::{Kernel, Shape};
use crate::{Argument, Driver, source};

/// The most threads in one launch. HIP and some OpenCL devices count a grid's threads in 32 bits.
const GRID_THREADS: usize = 1 << 30;

/// A kernel's arguments. The first, the number of its first block, is set at the launch.
pub struct Arguments(SmallVec<[Argument; 32]>);

impl Arguments {
    pub fn new() -> Self {
        Self(smallvec::smallvec![Argument::Value(Scalar::I64(0))])
    }

    pub fn value(&mut self, value: impl Into<Scalar>) -> &mut Self {
        self.0.push(Argument::Value(value.into()));
        self
    }

    pub fn count(&mut self, count: usize) -> &mut Self {
        self.value(count as i64)
    }

    pub fn memory(&mut self, memory: devmath_hal::Memory) -> &mut Self {
        self.0.push(Argument::Memory(memory));
        self
    }

    pub fn array(&mut self, first: devmath_hal::Location) -> &mut Self {
        self.memory(first.memory).count(first.offset)
    }
}

pub struct Compiled<D: Driver> {
    function: D::Function,
    pub shape: Shape,
}

/// Fields drop in order: functions, then their modules, then the driver.
pub struct Library<D: Driver> {
    kernels: RwLock<FxHashMap<Kernel, Arc<Compiled<D>>>>,
    /// Held while compiling, so that two threads do not compile one kernel and others still launch.
    modules: Mutex<Vec<D::Module>>,
    cache: Option<Cache>,
    pub driver: D,
}

impl<D: Driver> Library<D> {
    pub fn new(driver: D) -> Self {
        let cache = Cache::from_env(driver.compiler_identity());
        Self { kernels: RwLock::default(), modules: Mutex::default(), cache, driver }
    }

    /// Compiles, as one module, those of the kernels that are not compiled yet.
    pub fn prepare(&self, kernels: impl IntoIterator<Item = Kernel>) -> Result<()> {
        let mut modules = self.modules.lock();
        let mut seen = FxHashSet::default();
        let is_new =
            |kernel: &Kernel| !self.kernels.read().contains_key(kernel) && seen.insert(kernel.clone());
        let missing: Vec<Kernel> = kernels.into_iter().filter(is_new).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let source = source::module(self.driver.target(), &missing)?;
        tracing::trace!("{source}");
        let _span = tracing::debug_span!(
            "compile",
            name = source::kernel_name(&missing[0], 0),
            kernels = missing.len(),
            bytes = source.len()
        )
        .entered();
        let _guest = Guest::enter();
        let module = modules.push_mut(self.build(&source)?);
        for (number, kernel) in missing.into_iter().enumerate() {
            let function = self.driver.function(module, &source::kernel_name(&kernel, number))?;
            let shape = kernel.shape(self.driver.target());
            self.kernels.write().insert(kernel, Arc::new(Compiled { function, shape }));
        }
        Ok(())
    }

    /// Loads a module from the cache, or else compiles it. Nothing that goes wrong with the cache is an error.
    fn build(&self, source: &str) -> Result<D::Module> {
        let entry = self.cache.as_ref().map(|cache| cache.entry(source));
        if let Some(binary) = entry.as_ref().and_then(Entry::read) {
            // SAFETY: the entry's checksum covers the compiler's identity, the source and these bytes.
            match unsafe { self.driver.load(binary) } {
                Ok(module) => return Ok(module),
                Err(error) => tracing::debug!("the driver refused a cached module: {error}"),
            }
        }
        tracing::debug!("compiling");
        let module = self.driver.compile(source)?;
        if let Some(entry) = entry {
            entry.write(|| self.driver.binary(&module));
        }
        Ok(module)
    }

    pub fn get(&self, kernel: &Kernel) -> Result<Arc<Compiled<D>>> {
        if let Some(compiled) = self.kernels.read().get(kernel) {
            return Ok(Arc::clone(compiled));
        }
        self.prepare([kernel.clone()])?;
        Ok(Arc::clone(&self.kernels.read()[kernel]))
    }

    /// Queues `blocks` blocks of a kernel, in as many grids as that takes.
    ///
    /// # Safety
    /// As for [`Driver::launch`].
    pub unsafe fn launch(
        &self,
        stream: Stream,
        kernel: &Compiled<D>,
        blocks: usize,
        arguments: &mut Arguments,
    ) -> Result<()> {
        let threads = kernel.shape.threads;
        for (first_block, blocks) in grids(blocks, threads) {
            arguments.0[0] = Argument::Value(Scalar::I64(first_block as i64));
            // SAFETY: the caller's promise.
            unsafe { self.driver.launch(stream, &kernel.function, blocks, threads as u32, &arguments.0) }
                .map_err(|error| if first_block == 0 { error } else { midway(error) })?;
        }
        Ok(())
    }
}

/// An error that came after work was queued. It must not read as running out of memory, which is retried.
pub fn midway(error: Error) -> Error {
    if error.kind() == ErrorKind::OutOfMemory { Error::new(ErrorKind::Device, error) } else { error }
}

/// The first block and the number of blocks of each grid.
fn grids(blocks: usize, threads: usize) -> impl Iterator<Item = (usize, u32)> {
    let most = GRID_THREADS / threads;
    (0..blocks).step_by(most).map(move |first| (first, most.min(blocks - first) as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_past_the_grid_limit_is_cut_without_gaps() {
        let most = 1 << 22;
        assert_eq!(grids(most, 256).collect::<Vec<_>>(), [(0, 1 << 22)]);
        assert_eq!(
            grids(2 * most + 1, 256).collect::<Vec<_>>(),
            [(0, 1 << 22), (most, 1 << 22), (2 * most, 1)]
        );
    }

    #[test]
    fn no_grid_passes_a_vendors_limit_whatever_the_block_and_the_length() {
        for threads in [1, 3, 128, 255, 256, 4096] {
            for len in [31, 32, 40].into_iter().flat_map(|power| [(1_usize << power) - 1, (1 << power) + 1]) {
                let (blocks, mut covered) = (len.div_ceil(threads), 0);
                for (first, count) in grids(blocks, threads) {
                    assert!(first == covered && count > 0 && count as usize * threads <= i32::MAX as usize);
                    covered += count as usize;
                }
                assert_eq!(covered, blocks, "{len} in blocks of {threads}");
            }
        }
    }
}
