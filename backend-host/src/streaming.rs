//! Stores that bypass the cache, for outputs that are too long to stay in it.
//!
//! An ordinary store first reads its cache line, which for `a = b + c` is a third more traffic.

use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::LazyLock;

use devmath_hal::{
    Frame, HostLoop, Indexing, InstructionSet, Node, Program, STREAMING_ALIGNMENT, STREAMING_STEP, Traversal,
    Value,
};

use crate::compiled::Aligned;
use crate::traversal::for_each_part;

/// The size of the last cache, or a usual one where the system does not say.
pub static CACHE_BYTES: LazyLock<usize> = LazyLock::new(|| crate::memory::last_cache().unwrap_or(32 << 20));

/// Whether a program only writes its outputs, directly. A later statement that used one of their values would
/// fetch it back from memory, so none may be used again.
pub fn suits(program: &Program) -> bool {
    let is_output_only = |&(operand, value): &(usize, Value)| {
        let uses = |node: Node| node == Node::Load(operand) || node.inputs().any(|input| input == value);
        program.operands()[operand].indexing == Indexing::Direct
            && !program.nodes().iter().any(|&(node, _)| uses(node))
            && program.stores().iter().filter(|&&(_, stored)| stored == value).count() == 1
    };
    program.reductions().is_empty() && program.stores().iter().all(is_output_only)
}

/// Runs positions with streaming stores from the first at which all outputs are aligned, and the ends as usual.
///
/// # Safety
/// As for [`HostLoop::run`], the CPU has AVX2, and the program [`suits`]. A [`fence`] follows before anything reads
/// the outputs. It waits for memory, so one serves many rows.
pub unsafe fn run(
    instructions: InstructionSet,
    program: &Program,
    body: &dyn HostLoop,
    frame: &Frame,
    positions: Range<usize>,
    traversal: Traversal,
) {
    let is_aligned = |position: &usize| {
        program.stores().iter().all(|&(operand, value)| {
            // SAFETY: the frame has the program's operands.
            let first = unsafe { frame.operand::<u8>(operand) }.addr();
            first.wrapping_add(position * program.dtype(value).size()).is_multiple_of(STREAMING_ALIGNMENT)
        })
    };
    let start = positions.clone().take(STREAMING_ALIGNMENT).find(is_aligned).unwrap_or(positions.end);
    let middle = start..positions.end - (positions.end - start) % STREAMING_STEP;
    // SAFETY: the CPU has AVX2, the program suits, the middle is whole aligned steps, and each position runs once.
    unsafe {
        let mut streamed = false;
        for_each_part(traversal, middle.clone(), |steps| streamed = body.run_streaming(frame, steps));
        let rest = [positions.start..start, if streamed { middle.end } else { start }..positions.end];
        for end in rest.into_iter().filter(|end| !end.is_empty()) {
            body.run(instructions, frame, end, &mut []);
        }
    }
}

/// Copies bytes, with streaming stores to all whole cache lines. The C library does so only for far longer ones.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`], and the CPU has AVX2. A [`fence`] follows before anything reads the copy.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub unsafe fn copy(src: *const u8, dst: *mut u8, bytes: usize) {
    type Row = [MaybeUninit<u32>; STREAMING_STEP];
    const { assert!(size_of::<Row>() == crate::memory::CACHE_LINE) };
    let head = dst.align_offset(size_of::<Row>()).min(bytes);
    let tail = bytes - (bytes - head) % size_of::<Row>();
    // SAFETY: both ends hold `bytes` and are apart, the three parts cover them, and the rows are aligned.
    unsafe {
        // Even a call for no bytes shows in the time of a short row.
        if head > 0 {
            dst.copy_from_nonoverlapping(src, head);
        }
        for at in (head..tail).step_by(size_of::<Row>()) {
            store(dst.add(at).cast(), &src.add(at).cast::<Row>().read_unaligned());
        }
        if tail < bytes {
            dst.add(tail).copy_from_nonoverlapping(src.add(tail), bytes - tail);
        }
    }
}

/// [`copy`] in the order of a loop over `f64`.
///
/// # Safety
/// As for that.
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
pub unsafe fn copy_long(src: *const u8, dst: *mut u8, bytes: usize, traversal: Traversal) {
    const WORD: usize = size_of::<f64>();
    let head = dst.align_offset(crate::memory::CACHE_LINE).min(bytes);
    // SAFETY: both ends hold `bytes` and are apart, and the head and the parts cover them.
    let copy = |Range { start, end }| unsafe { copy(src.add(start), dst.add(start), bytes.min(end) - start) };
    copy(0..head);
    for_each_part(traversal, 0..(bytes - head).div_ceil(WORD), |words| {
        copy(head + words.start * WORD..head + words.end * WORD)
    });
}

/// Stores a row of values without reading their cache lines.
///
/// # Safety
/// The CPU has AVX2. `dst` has room for the row, and is aligned to 32 bytes, or to 16 if that is the row's
/// size. A store fence comes before another thread looks.
#[inline(always)]
pub unsafe fn store<T: Copy>(dst: *mut T, row: &[T; STREAMING_STEP]) {
    // In assembly, so that the row is first stored to the stack as any other is, which is what gets it vectorised.
    let row = &Aligned(*row).0;
    #[cfg(target_arch = "x86_64")]
    for at in (0..size_of_val(row)).step_by(32) {
        // SAFETY: the CPU has AVX2, `dst` is aligned and has room for the row, and `at` lies in both.
        unsafe {
            let (to, from) = (dst.byte_add(at), row.as_ptr().byte_add(at));
            if size_of_val(row) == 16 {
                std::arch::asm!("vmovdqu xmm15, [{from}]", "vmovntdq [{to}], xmm15", to = in(reg) to, from = in(reg) from, out("xmm15") _, options(nostack, preserves_flags));
            } else {
                std::arch::asm!("vmovdqu ymm15, [{from}]", "vmovntdq [{to}], ymm15", to = in(reg) to, from = in(reg) from, out("xmm15") _, options(nostack, preserves_flags));
            }
        }
    }
    // SAFETY: `dst` has room for the row, which is a local copy and so apart from it.
    #[cfg(not(target_arch = "x86_64"))]
    unsafe {
        dst.copy_from_nonoverlapping(row.as_ptr(), STREAMING_STEP);
    }
}

/// Puts this thread's streaming stores before all its later ones.
#[inline(always)]
pub fn fence() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: x86-64 always has SSE.
    unsafe {
        std::arch::x86_64::_mm_sfence()
    };
}
