//! The native loop that travels beside a program, because generics cannot cross `dyn Device`.

use std::ops::Range;

use arrayvec::ArrayVec;

use crate::{Arithmetic, Complex, MAX_MASKS, MAX_OPERANDS, Scalar};

/// The positions that [`HostLoop::run_streaming`] takes at a time.
pub const STREAMING_STEP: usize = 16;

/// The bytes to which its outputs are aligned: a cache line.
pub const STREAMING_ALIGNMENT: usize = 64;

/// The vector instructions that a [`HostLoop`] may use. It is not public API, so the host matches it exhaustively.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionSet {
    /// What the compilation target always has, such as SSE2 or NEON.
    Baseline,
    /// AVX2 and FMA.
    #[cfg(target_arch = "x86_64")]
    Avx2,
    /// Those, and AVX-512 F, VL, DQ and BW.
    #[cfg(target_arch = "x86_64")]
    Avx512 {
        /// Whether loops that do little but store use it too.
        has_wide_stores: bool,
    },
}

/// The order in which a [`HostLoop`] takes its chunks. None changes a result. It is not public API.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Traversal {
    /// From the first to the last.
    Forward,
    /// In a few parts, from the last to the first, so that it starts on what a forward loop has just left in the cache.
    Backward,
    /// Neighbours take turns, so that memory has more streams to serve at once.
    Woven,
}

/// The host addresses of a launch's operands and masks.
///
/// They lie inline, so that a loop which holds a `&Frame` can keep them in registers across its stores.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    operands: ArrayVec<usize, MAX_OPERANDS>,
    masks: ArrayVec<usize, MAX_MASKS>,
}

impl Frame {
    /// Adds the next operand.
    ///
    /// # Panics
    /// Past [`MAX_OPERANDS`].
    #[inline]
    pub fn push_operand(&mut self, first: *mut u8) {
        self.operands.push(first.expose_provenance());
    }

    /// Moves an operand.
    ///
    /// # Panics
    /// Unless the frame has it.
    #[inline]
    pub fn set_operand(&mut self, operand: usize, first: *mut u8) {
        self.operands[operand] = first.expose_provenance();
    }

    /// Moves each operand by its number of bytes.
    #[inline(always)]
    pub fn move_operands(&mut self, bytes: &[isize]) {
        self.operands.iter_mut().zip(bytes).for_each(|(first, &by)| *first = first.wrapping_add_signed(by));
    }

    /// Adds the next mask's indices.
    ///
    /// # Panics
    /// Past [`MAX_MASKS`].
    #[inline]
    pub fn push_mask(&mut self, indices: *const u32) {
        self.masks.push(indices.expose_provenance());
    }

    /// The addresses of all operands, and of all masks' indices.
    #[inline]
    pub fn addresses(&self) -> (&[usize], &[usize]) {
        (&self.operands, &self.masks)
    }

    /// An operand's first element.
    ///
    /// # Safety
    /// The frame has that operand.
    #[inline(always)]
    pub unsafe fn operand<T>(&self, operand: usize) -> *mut T {
        // SAFETY: the frame has that operand, so its address has been pushed.
        std::ptr::with_exposed_provenance_mut(unsafe { *self.operands.as_ptr().add(operand) })
    }

    /// The index that a mask holds at `position`.
    ///
    /// # Safety
    /// The frame has that mask, and the mask has that entry.
    #[inline(always)]
    pub unsafe fn mask_entry(&self, mask: usize, position: usize) -> usize {
        // SAFETY: the frame has that mask, and the mask has that entry.
        unsafe {
            let indices = std::ptr::with_exposed_provenance::<u32>(*self.masks.as_ptr().add(mask));
            *indices.add(position) as usize
        }
    }
}

/// One reduction's terms at a batch of consecutive positions.
///
/// They have the type of the reduction's term, but an exact sum's are widened to `f64` or complex `f64`.
/// One loop thus serves a formula whichever way its sums round.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct Terms([Complex<f64>; Self::CAPACITY]);

impl Terms {
    /// The positions in a whole batch: whole rows of a chunk, and few enough that the loads of the next
    /// batch overlap the work on this one.
    pub const CAPACITY: usize = 256;

    /// All [`CAPACITY`](Self::CAPACITY) places, as values of one type.
    #[inline(always)]
    pub fn values<T: Arithmetic>(&self) -> &[T] {
        &bytemuck::cast_slice(&self.0)[..Self::CAPACITY]
    }

    /// The same, to be written.
    #[inline(always)]
    pub fn values_mut<T: Arithmetic>(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.0)[..Self::CAPACITY]
    }

    /// Cuts positions into batches, all whole but the last.
    #[inline(always)]
    pub fn batches(positions: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let end = positions.end;
        positions.step_by(Self::CAPACITY).map(move |start| start..end.min(start + Self::CAPACITY))
    }
}

impl Default for Terms {
    fn default() -> Self {
        Self([Complex::default(); Self::CAPACITY])
    }
}

/// What is given a loop's terms.
pub struct TakeTerms<'a> {
    /// It gets a batch's positions, and each reduction's terms at them.
    pub batch: &'a mut dyn FnMut(Range<usize>, &[Terms]),
    /// It only prefetches, and is best told of the positions a few rows at a time while their terms are made.
    pub pause: Option<&'a dyn Fn(Range<usize>)>,
}

impl TakeTerms<'_> {
    /// For a loop that makes a batch's terms without pausing.
    #[inline]
    pub fn whole(&mut self, batch: Range<usize>, terms: &[Terms]) {
        self.pause.inspect(|pause| pause(batch.clone()));
        (self.batch)(batch, terms);
    }
}

/// A program's loop over some of its positions, as native code. `host` runs it, a wrapper passes it on, and any other
/// backend ignores it. Its methods are not public API.
///
/// # Safety
/// The methods touch only what the [`Launch`](crate::Launch) that carries the loop touches at the
/// positions given. Their callers pass that launch's addresses, and positions below its length that
/// no other thread is running.
pub unsafe trait HostLoop: Sync {
    /// Runs positions that are independent, and writes each reduction's total over them.
    ///
    /// # Safety
    /// As the trait says, and the CPU has `instructions`. `positions` is not empty. With reductions,
    /// it starts at a chunk of the [`tree`](crate::tree), `totals` has a place for each, and none is exact.
    #[doc(hidden)]
    unsafe fn run(
        &self,
        instructions: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        totals: &mut [Scalar],
    );

    /// Whether the loop gains by any [`Traversal`]. Its calls must then start so quickly that a few dozen positions repay one.
    #[doc(hidden)]
    fn takes_any_traversal(&self) -> bool {
        false
    }

    /// [`run`](Self::run) for a program with reductions, in another order if the loop has it.
    ///
    /// # Safety
    /// As for `run`.
    #[doc(hidden)]
    unsafe fn reduce(
        &self,
        instructions: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        traversal: Traversal,
        totals: &mut [Scalar],
    ) {
        let _ = traversal;
        // SAFETY: the caller promises what `run` needs.
        unsafe { self.run(instructions, frame, positions, totals) }
    }

    /// Runs positions that are independent, stores included, but leaves the reductions to `take`. For each
    /// of the [`batches`](Terms::batches) in order, it fills the front of each of `terms` and hands them to `take`.
    ///
    /// # Safety
    /// As the trait says, and the CPU has `instructions`. The program has an exact sum, and `terms` has a
    /// place for each reduction.
    #[doc(hidden)]
    unsafe fn run_terms(
        &self,
        instructions: InstructionSet,
        frame: &Frame,
        positions: Range<usize>,
        terms: &mut [Terms],
        take: &mut TakeTerms<'_>,
    );

    /// Runs positions with stores that bypass the cache, or says that it cannot and does nothing.
    ///
    /// # Safety
    /// As the trait says, and the CPU has AVX2. The program has no reduction and only direct stores. There are
    /// whole steps of [`STREAMING_STEP`], from a position where every output has [`STREAMING_ALIGNMENT`]. A store
    /// fence follows before anything reads the outputs.
    #[doc(hidden)]
    unsafe fn run_streaming(&self, frame: &Frame, positions: Range<usize>) -> bool {
        let _ = (frame, positions);
        false
    }

    /// Runs position `order[k]`, or with no order position `k`, for each `k` of `entries` in turn.
    ///
    /// # Safety
    /// As the trait says, and the program is grouped.
    #[doc(hidden)]
    unsafe fn run_in_order(&self, frame: &Frame, entries: Range<usize>, order: Option<&[u32]>);

    /// Runs positions `starts[g]..starts[g + 1]` in turn for each `g`, where the mask holds `indices[g]`.
    ///
    /// # Safety
    /// As the trait says. The program is grouped by the mask with this number, which is sorted, and these are
    /// some of its groups, with one more start than indices.
    #[doc(hidden)]
    unsafe fn run_sorted(&self, frame: &Frame, mask: usize, starts: &[u32], indices: &[u32]) {
        let _ = mask;
        // SAFETY: the program is grouped, and a sorted mask's groups are these entries in their own order.
        unsafe { self.run_in_order(frame, starts[0] as usize..starts[indices.len()] as usize, None) }
    }
}
