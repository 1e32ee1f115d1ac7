//! The launches that run a program.

use devmath_hal::tree::CHUNK;
use devmath_hal::{Destination, Error, Indexing, Launch, Result, Scalar, Schedule, Stream};

use crate::Driver;
use crate::exact::Merge;
use crate::kernel::{FAN, Kernel, Shape, exact_rows, last_block_finishes, matrices};
use crate::library::{ArgumentList, Library, midway};
use crate::modules::LoadedKernel;
use crate::results::Results;
use crate::scratch::{Array, SLOT, Scratch, ended_bytes};
use crate::walks::push_axes;

/// Runs a program that has no reduction.
///
/// # Safety
/// As for [`Device::launch`](devmath_hal::Device::launch).
pub unsafe fn map<D: Driver>(library: &Library<D>, stream: Stream, launch: &Launch<'_>) -> Result<()> {
    let kernel = library.get(&Kernel::Program(launch.program.clone()))?;
    let mut arguments = ArgumentList::new();
    let work = match launch.program.schedule() {
        Schedule::Independent => {
            arguments.count(launch.len).value(i32::from(is_aligned(launch, &kernel)));
            launch.len
        }
        Schedule::Grouped(mask) => {
            let mask = launch.masks[mask];
            // SAFETY: the caller promises that this mask has its groups.
            let groups = unsafe { mask.groups.unwrap_unchecked() };
            // A sorted mask has no order, and the kernel does not read what stands in for it.
            arguments.count(groups.count).memory(groups.starts).value(i32::from(groups.order.is_none()));
            arguments.memory(groups.order.unwrap_or(groups.starts)).memory(groups.indices);
            groups.count
        }
        other => return Err(Error::unknown_operation(other)),
    };
    push_program_arguments(&mut arguments, launch);
    // SAFETY: the launch is valid, and these are the parameters of map.cl and grouped.cl.
    unsafe { library.launch(stream, &kernel, work.div_ceil(kernel.shape.span), &mut arguments) }
}

/// Runs a program, folds its subtrees' totals, merges its exact sums, and delivers them all.
///
/// # Safety
/// As for [`Device::launch`](devmath_hal::Device::launch), and `scratch` is the stream's.
pub unsafe fn reduce<D: Driver>(
    library: &Library<D>,
    stream: Stream,
    launch: &Launch<'_>,
    scratch: &mut Scratch,
    totals: &mut [Scalar],
) -> Result<()> {
    let is_known =
        |to: &&Destination| matches!(to, Destination::Host | Destination::Device(_) | Destination::Limbs(_));
    if let Some(other) = launch.destinations.iter().find(|to| !is_known(to)) {
        return Err(Error::unknown_operation(other));
    }
    if let Schedule::Slices { axes, .. } = launch.program.schedule() {
        // SAFETY: the launch is valid, and the scratch is the stream's.
        return unsafe { reduce_slices(library, stream, launch, axes, scratch) };
    }
    // All that can be refused comes before the first launch, which may store.
    let program = launch.program;
    let kernel = library.get(&Kernel::Program(program.clone()))?;
    let (driver, is_exact) = (&library.driver, program.has_exact_sum());
    let span = span_to_fill(library.units, launch.len, kernel.shape);
    let subtrees = launch.len.div_ceil(span);
    let folds_itself = last_block_finishes(driver.target()) && subtrees <= FAN * kernel.shape.threads;
    let fold = if subtrees > 1 && !folds_itself { Kernel::fold_of(program) } else { None };
    let fold = fold.map(|fold| library.get(&fold)).transpose()?;
    let row = launch.destinations.len() * SLOT;

    // SAFETY: the launch is valid and the scratch is the stream's. These are the parameters of reduce.cl or exact.cl
    // and of fold.cl, and each array has a row for every subtree that writes to it.
    unsafe {
        let results = Results::new(driver, stream, launch, scratch)?;
        let mut reserve = |array, bytes| scratch.reserve(driver, stream, array, bytes);
        let mut below = reserve(Array::Totals, subtrees * row)?;
        let above =
            fold.as_ref().map(|fold| reserve(Array::FoldedTotals, subtrees.div_ceil(fold.shape.span) * row));
        let mut above = above.transpose()?.unwrap_or(below);
        let ended = match last_block_finishes(driver.target()) {
            true => reserve(Array::Ended, ended_bytes(exact_rows(program).count()))?,
            false => below,
        };
        let merge = is_exact.then(|| Merge::new(library, stream, program, subtrees, scratch)).transpose()?;

        let mut arguments = ArgumentList::new();
        results.push(arguments.count(launch.len).value(i32::from(is_aligned(launch, &kernel))).memory(below));
        arguments.value((span / CHUNK) as i32).memory(ended);
        merge.iter().for_each(|merge| merge.push(&mut arguments));
        push_program_arguments(&mut arguments, launch);
        let blocks = merge.as_ref().map_or(subtrees, |merge| merge.blocks);
        library.launch(stream, &kernel, blocks, &mut arguments)?;
        let mut count = subtrees;
        while let Some(fold) = fold.as_ref().filter(|_| count > 1) {
            let (blocks, mut arguments) = (count.div_ceil(fold.shape.span), ArgumentList::new());
            results.push(arguments.count(count).memory(below).memory(above));
            library.launch(stream, fold, blocks, &mut arguments).map_err(midway)?;
            (count, below, above) = (blocks, above, below);
        }
        if let Some(merge) = merge {
            merge.finish(library, stream, launch, &results).map_err(midway)?;
        }
        results.deliver(driver, stream, launch, totals).map_err(midway)
    }
}

/// The positions for each block, up to the shape's, that give every compute unit two blocks, but no more blocks than the
/// last can fold. It is a power of two of chunks, and so a subtree.
fn span_to_fill(units: usize, len: usize, shape: Shape) -> usize {
    let filling: usize = 1 << (len / (2 * units)).max(CHUNK).ilog2();
    filling.max(len.div_ceil(FAN * shape.threads).next_power_of_two()).min(shape.span)
}

/// # Safety
/// As for [`reduce`], and a slice has this many axes.
unsafe fn reduce_slices<D: Driver>(
    library: &Library<D>,
    stream: Stream,
    launch: &Launch<'_>,
    axes: usize,
    scratch: &mut Scratch,
) -> Result<()> {
    let (program, Destination::Device(totals)) = (launch.program, launch.destinations[0]) else {
        return Err(Error::unknown_operation(launch.destinations[0]));
    };
    let slice_len: usize = launch.extents[..axes].iter().product();
    let (slices, chunks) = (launch.len / slice_len, slice_len.div_ceil(CHUNK));
    let kernel = library.get(&Kernel::Program(program.clone()))?;
    let fold = Kernel::fold_of(program).filter(|_| chunks > 1).map(|fold| library.get(&fold)).transpose()?;
    let bytes = slices * chunks * program.dtype(program.reductions()[0].1).size();
    // SAFETY: the launch is valid and the scratch is the stream's. These are the parameters of slices.cl and of
    // fold_slices.cl, and `below` has room for every chunk's total.
    unsafe {
        let below = match fold {
            Some(_) => scratch.reserve(&library.driver, stream, Array::Totals, bytes)?.at(0),
            None => totals,
        };
        let mut arguments = ArgumentList::new();
        push_program_arguments(arguments.count(slices).count(slice_len).array(below), launch);
        library.launch(stream, &kernel, (slices * chunks).div_ceil(kernel.shape.span), &mut arguments)?;
        let Some(fold) = fold else { return Ok(()) };
        let mut arguments = ArgumentList::new();
        arguments.count(slices).count(chunks).memory(below.memory).array(totals);
        library.launch(stream, &fold, slices.div_ceil(fold.shape.span), &mut arguments)
    }
}

/// Whether every direct operand starts on a whole pack. Allocations are aligned to a wide access.
fn is_aligned<D: Driver>(launch: &Launch<'_>, kernel: &LoadedKernel<D>) -> bool {
    launch.program.operands().iter().zip(launch.operands).all(|(operand, first)| {
        let pack = operand.dtype.size() * kernel.shape.width;
        operand.indexing != Indexing::Direct || first.offset.is_multiple_of(pack)
    })
}

fn push_program_arguments(arguments: &mut ArgumentList, launch: &Launch<'_>) {
    launch.operands.iter().for_each(|&first| _ = arguments.array(first));
    launch.masks.iter().for_each(|mask| _ = arguments.memory(mask.indices));
    for matrix in matrices(launch.program).filter_map(|(mask, _)| launch.masks[mask].matrix) {
        arguments.memory(matrix.slices).memory(matrix.values);
    }
    launch.scalars.iter().for_each(|&scalar| _ = arguments.value(scalar));
    push_axes(arguments, launch.extents, launch.walks);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_sum_is_spread_over_the_device() {
        let shape = Shape { threads: 128, width: 2, depth: 4, span: 8192 };
        let blocks = |units: usize, len: usize| len.div_ceil(span_to_fill(units, len, shape));
        // An H100 and an MI300X.
        assert_eq!(
            [1, 10_000, 100_000, 1_000_000, 10_000_000].map(|len| blocks(132, len)),
            [1, 10, 98, 489, 1221]
        );
        assert_eq!([1 << 20, 1_200_000, 1 << 23].map(|len| blocks(304, len)), [1024, 586, 1024]);
    }
}
