//! A device's compiled kernels, and how one is launched.

use std::sync::Arc;

use devmath_codegen::cache::{Cache, Entry};
use devmath_hal::{Error, ErrorKind, Result, Scalar, Stream};
use smallvec::SmallVec;

use crate::kernel::Kernel;
use crate::modules::{LoadedKernel, Modules};
use crate::{Argument, Driver, source};

/// The most threads in one launch. HIP and some OpenCL devices count a grid's threads in 32 bits.
const GRID_THREADS: usize = 1 << 30;

/// A kernel's arguments. The first, the number of its first block, is set at the launch.
pub struct ArgumentList(SmallVec<[Argument; 32]>);

impl ArgumentList {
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

/// Fields drop in order: the modules, then the driver.
pub struct Library<D: Driver> {
    modules: Modules<D>,
    cache: Option<Cache>,
    /// The compute units that a grid should fill.
    pub units: usize,
    pub driver: D,
}

impl<D: Driver> Library<D> {
    pub fn new(driver: D) -> Result<Self> {
        let cache = Cache::from_env(driver.compiler_identity());
        let units = driver.info().compute_units.unwrap_or(1).max(1);
        Ok(Self { modules: Modules::new(&driver)?, cache, units, driver })
    }

    /// Compiles, as one module, those of the distinct kernels that are not compiled yet.
    pub fn prepare(&self, kernels: Vec<Kernel>) -> Result<()> {
        self.modules.load(&self.driver, kernels, |missing| {
            let source = source::module(self.driver.target(), missing)?;
            tracing::trace!("{source}");
            let _span = tracing::debug_span!(
                "compile",
                name = source::kernel_name(&missing[0], 0),
                kernels = missing.len(),
                bytes = source.len()
            )
            .entered();
            self.build(&source)
        })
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

    pub fn get(&self, kernel: &Kernel) -> Result<Arc<LoadedKernel<D>>> {
        // Another thread may unload it before this one has found it.
        loop {
            match self.modules.find(kernel) {
                Some(loaded) => return Ok(loaded),
                None => self.prepare(vec![kernel.clone()])?,
            }
        }
    }

    /// Queues `blocks` blocks of a kernel, in as many grids as that takes.
    ///
    /// # Safety
    /// As for [`Driver::launch`].
    pub unsafe fn launch(
        &self,
        stream: Stream,
        kernel: &LoadedKernel<D>,
        blocks: usize,
        arguments: &mut ArgumentList,
    ) -> Result<()> {
        let threads = kernel.shape.threads;
        for (first_block, blocks) in grids(blocks, threads) {
            arguments.0[0] = Argument::Value(Scalar::I64(first_block as i64));
            // SAFETY: the arguments are this kernel's, its shape gives the block size, and each block runs once.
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
