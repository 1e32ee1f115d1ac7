//! Merges and rounds a program's exact sums, where its own kernel cannot, and delivers their limbs.

use std::sync::Arc;

use devmath_hal::exact::Limbs;
use devmath_hal::{Destination, Launch, Memcpy, Memory, Program, Result, Stream};

use crate::Driver;
use crate::kernel::{Kernel, exact_rows, row_bits};
use crate::library::{ArgumentList, Library};
use crate::modules::LoadedKernel;
use crate::results::Results;
use crate::scratch::{Array, Scratch};

const ROW_BYTES: usize = size_of::<Limbs>();

/// Enough blocks to fill a GPU several times over, and few enough that their rows take a few megabytes.
fn most_blocks(rows: usize) -> usize {
    (8192 / rows).clamp(512, 4096)
}

/// What a launch with exact sums needs beside the totals of its subtrees.
pub struct Merge<D: Driver> {
    /// `None` where the program's last block does the work.
    kernel: Option<Arc<LoadedKernel<D>>>,
    rows: usize,
    /// The blocks of the program's kernel.
    pub blocks: usize,
    subtrees: usize,
    /// The subtrees that each block takes.
    run: usize,
    /// Where the blocks leave their rows.
    below: Memory,
    above: Memory,
}

impl<D: Driver> Merge<D> {
    /// Compiles and allocates, and launches nothing.
    ///
    /// # Safety
    /// `scratch` is the stream's.
    pub unsafe fn new(
        library: &Library<D>,
        stream: Stream,
        program: &Program,
        subtrees: usize,
        scratch: &mut Scratch,
    ) -> Result<Self> {
        let kernel =
            Kernel::merge_for(library.driver.target()).map(|merge| library.get(&merge)).transpose()?;
        let rows = exact_rows(program).count();
        let run = subtrees.div_ceil(most_blocks(rows));
        let blocks = subtrees.div_ceil(run);
        // SAFETY: the scratch is this stream's, and so this driver's.
        let mut reserve =
            |array, sets| unsafe { scratch.reserve(&library.driver, stream, array, sets * rows * ROW_BYTES) };
        let below = reserve(Array::Rows, if kernel.is_some() { blocks } else { 1 })?;
        let above = match &kernel {
            Some(kernel) => reserve(Array::MergedRows, blocks.div_ceil(kernel.shape.span))?,
            None => below,
        };
        Ok(Self { kernel, rows, blocks, subtrees, run, below, above })
    }

    /// The parameters that `exact.cl` has beyond those of `reduce.cl`.
    pub fn push(&self, arguments: &mut ArgumentList) {
        arguments.count(self.subtrees).count(self.run).memory(self.below);
    }

    /// Merges the blocks' rows, rounds them into their results, and delivers the limbs that are
    /// asked for.
    ///
    /// # Safety
    /// The launch is valid, and its kernel has been queued with this plan.
    pub unsafe fn finish(
        self,
        library: &Library<D>,
        stream: Stream,
        launch: &Launch<'_>,
        results: &Results,
    ) -> Result<()> {
        let program = launch.program;
        let Self { blocks: mut count, mut below, mut above, .. } = self;
        while let Some(kernel) = &self.kernel {
            let sets = count.div_ceil(kernel.shape.span);
            let ([parts, narrow], mut arguments) =
                (row_bits(program).map(u64::cast_signed), ArgumentList::new());
            arguments.count(count).value(self.rows as i32).memory(below).memory(above);
            results.push(arguments.value(parts).value(narrow));
            // SAFETY: these are the parameters of merge.cl, and both arrays have room for their sets.
            unsafe { library.launch(stream, kernel, sets * self.rows, &mut arguments)? };
            if sets == 1 {
                break;
            }
            (count, below, above) = (sets, above, below);
        }
        for (number, row) in exact_rows(program).enumerate().filter(|(_, row)| row.part == 0) {
            if let Destination::Limbs(dst) = launch.destinations[row.reduction] {
                let copy = Memcpy::OnDevice { dst, src: above.at(number * ROW_BYTES) };
                // SAFETY: the destination has room for a row for each part.
                unsafe { library.driver.memcpy(stream, copy, program.dtype(row.term).parts() * ROW_BYTES)? };
            }
        }
        Ok(())
    }
}
