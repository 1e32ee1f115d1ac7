//! The kinds of kernel, and the shape that both their text and their launches follow.

use devmath_codegen::text::loads;
use devmath_hal::exact::LIMBS;
use devmath_hal::tree::{CHUNK, LANES};
use devmath_hal::{DType, Indexing, Operand, Program, ReduceOp, Schedule, UserKernel, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{Dialect, Target};

/// The totals that each thread takes where the last block of a reduction folds them all.
pub const FAN: usize = 8;

/// The widest access that a GPU makes, in bytes.
pub const WIDE_ACCESS: usize = 16;

/// Most copies have no more axes than this, and their kernel need not look for any.
pub const LOW_RANK: usize = 3;

/// The most threads that a kernel has in a block, unless a block is a loop.
pub const LARGEST_BLOCK: usize = devmath_hal::MAX_BLOCK_THREADS;

/// The threads in a block that maps, where a block is a loop: enough that starting it costs little.
pub const LOOPING_BLOCK: usize = 4096;

/// The threads in a block that reduces. There is one for each limb of an exact sum's row.
const REDUCING_BLOCK: usize = 128;
const _: () = assert!(REDUCING_BLOCK >= LIMBS);

/// A thread takes a whole line, so small blocks are needed to fill a device.
const LINES_IN_BLOCK: usize = 64;

/// The edge of the tile that one thread takes in bands.
const BANDED_EDGE: usize = 128;

/// The operation and type of each reduction of a program.
pub type Signature = SmallVec<[(ReduceOp, DType); 8]>;

/// A kernel's identity.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// Runs a program, and leaves each block's totals if it has reductions.
    Program(Program),
    /// Folds such totals.
    Fold(Signature),
    /// Folds the totals of each slice's chunks.
    FoldSlices(Signature),
    /// Merges the rows that blocks leave for exact sums, and rounds them.
    Merge,
    /// Copies elements of this size between layouts that have the same fastest axis, and have at most so many axes.
    Rows(usize, usize),
    /// Copies elements of this size between layouts that do not, in tiles with this edge.
    Tiles(usize, usize),
    /// The same, where a block is a loop on one core.
    Bands(usize, usize),
    /// Solves tridiagonal systems. If they are turned, it is in shared memory.
    Lines { dtype: DType, is_turned: bool },
    /// A user's kernel, for blocks of this shape. It has a module to itself.
    User(UserKernel, [usize; 3]),
}

/// How a kernel divides its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Threads in a block.
    pub threads: usize,
    /// Elements in a wide access.
    pub width: usize,
    /// Accesses to each array that a thread has in flight.
    pub depth: usize,
    /// The work of one block: positions, groups, chunks of slices, totals, rows, lines or elements.
    pub span: usize,
}

impl Kernel {
    /// The kernel that folds a program's totals, if it has any that follow the tree.
    pub fn fold_of(program: &Program) -> Option<Self> {
        let follows_tree = program.reductions().iter().any(|&(op, _)| op != ReduceOp::ExactSum);
        let fold =
            if matches!(program.schedule(), Schedule::Slices { .. }) { Self::FoldSlices } else { Self::Fold };
        follows_tree.then(|| fold(signature(program)))
    }

    /// The kernel that merges exact sums, unless a program's last block does.
    pub fn merge_for(target: Target) -> Option<Self> {
        (!last_block_finishes(target)).then_some(Self::Merge)
    }

    /// The kernel that turns tiles of such elements, and their edge.
    ///
    /// An edge of 64 has four times the loads in flight for each barrier and each search for a tile's place. It is
    /// taken where a compute unit has room for two such blocks, so that one can load while the other stores.
    pub fn turning(target: Target, size: usize) -> (Self, usize) {
        if target.loops_over_threads {
            return (Self::Bands(size, BANDED_EDGE), BANDED_EDGE);
        }
        let (bytes, unit) = (64 * 65 * size + 4096, target.unit_shared_bytes.max(target.shared_bytes));
        let edge = if bytes <= target.shared_bytes.min(48 << 10) && 2 * bytes <= unit { 64 } else { 32 };
        (Self::Tiles(size, edge), edge)
    }

    /// The kernels that finish a program's reductions.
    pub fn after(program: &Program, target: Target) -> impl Iterator<Item = Self> + use<> {
        Self::fold_of(program).into_iter().chain(Self::merge_for(target).filter(|_| program.has_exact_sum()))
    }

    /// The kernels that run the programs, each of them once.
    pub fn all_for(programs: &[Program], target: Target) -> Vec<Self> {
        let of = |program: &Program| {
            std::iter::once(Self::Program(program.clone())).chain(Self::after(program, target))
        };
        let mut seen = FxHashSet::default();
        programs.iter().flat_map(of).filter(|kernel| seen.insert(kernel.clone())).collect()
    }

    pub fn program(&self) -> Option<&Program> {
        if let Self::Program(program) = self { Some(program) } else { None }
    }

    /// Whether the kernel needs the text of exact sums.
    pub fn is_exact(&self) -> bool {
        matches!(self, Self::Merge) || matches!(self, Self::Program(program) if program.has_exact_sum())
    }

    pub fn shape(&self, target: Target) -> Shape {
        let plain = |depth| Shape { threads: LARGEST_BLOCK, width: 1, depth, span: LARGEST_BLOCK * depth };
        match self {
            // The loop over a block's threads is vectorised only if each takes single elements.
            Self::Program(program)
                if target.loops_over_threads
                    && program.schedule() == Schedule::Independent
                    && program.reductions().is_empty() =>
            {
                Shape { threads: LOOPING_BLOCK, span: LOOPING_BLOCK, ..plain(1) }
            }
            Self::Program(program) => match program.schedule() {
                Schedule::Independent => streaming_shape(program),
                Schedule::Slices { side_by_side, .. } => {
                    let shape = streaming_shape(program);
                    Shape { span: if side_by_side { shape.threads } else { shape.threads / LANES }, ..shape }
                }
                _ => plain(1),
            },
            Self::FoldSlices(_) => plain(1),
            Self::Fold(_) | Self::Rows(..) => plain(4),
            Self::Merge => Shape { threads: REDUCING_BLOCK, width: 1, depth: 64, span: 64 },
            Self::User(_, [x, y, z]) => Shape { threads: x * y * z, span: x * y * z, ..plain(1) },
            // A turned line is read a cache line at a time.
            Self::Lines { dtype, is_turned } => {
                let depth = if *is_turned { 128 / dtype.size() } else { 8 };
                Shape { threads: LINES_IN_BLOCK, width: 1, depth, span: LINES_IN_BLOCK }
            }
            Self::Bands(_, edge) => Shape { threads: 1, span: edge * edge, ..plain(1) },
            Self::Tiles(_, edge) => plain(edge * edge / LARGEST_BLOCK),
        }
    }
}

/// Whether the dialect has `DEVICE_FENCE`, with which the block that ends last can finish a reduction.
pub fn last_block_finishes(target: Target) -> bool {
    target.dialect == Dialect::Cuda
}

/// One real exact sum.
#[derive(Clone, Copy)]
pub struct ExactRow {
    pub reduction: usize,
    /// 0 for the real part, and 1 for the imaginary one.
    pub part: usize,
    pub term: Value,
}

/// A program's rows, in the order in which they lie in memory.
pub fn exact_rows(program: &Program) -> impl Iterator<Item = ExactRow> {
    let exact = program.reductions().iter().enumerate().filter(|(_, (op, _))| *op == ReduceOp::ExactSum);
    exact.flat_map(|(reduction, &(_, term))| {
        (0..program.dtype(term).parts()).map(move |part| ExactRow { reduction, part, term })
    })
}

/// `parts` and `narrow` of `deliver_row` in `limbs.h`.
pub fn row_bits(program: &Program) -> [u64; 2] {
    let bit = |row: ExactRow| 1 << (2 * row.reduction + row.part);
    let is_narrow = |row: &ExactRow| program.dtype(row.term).part() == DType::F32;
    [exact_rows(program).map(bit).sum(), exact_rows(program).filter(is_narrow).map(bit).sum()]
}

/// The number and the type of each matrix that a program multiplies by, in the order of their masks.
pub fn matrices(program: &Program) -> impl Iterator<Item = (usize, DType)> {
    let dtype = |mask: usize| {
        program.products().find(|&(_, own)| own == mask).map(|(k, _)| program.operands()[k].dtype)
    };
    (0..program.mask_count()).filter_map(move |mask| Some((mask, dtype(mask)?)))
}

fn signature(program: &Program) -> Signature {
    program.reductions().iter().map(|&(op, term)| (op, program.dtype(term))).collect()
}

fn streaming_shape(program: &Program) -> Shape {
    // A uniform operand is loaded once, so it has no say in the shape.
    let streams = |operand: &Operand| operand.indexing != Indexing::Uniform;
    let operands = || program.operands().iter().copied().filter(streams);
    let widest = operands().map(|operand| operand.dtype.size()).max().unwrap_or(WIDE_ACCESS);
    let mut width = WIDE_ACCESS / widest;
    // Each element of a gather or of a running total takes registers of its own, however small it is.
    let reduces = !program.reductions().is_empty();
    if reduces || operands().any(|operand| operand.indexing != Indexing::Direct) {
        width = width.min(4);
    }
    // With axes, neighbouring threads take neighbouring elements, wherever a row starts.
    // So they do neighbouring rows of a matrix, and each of those has loads enough in flight.
    let has_products = program.products().next().is_some();
    if program.rank() > 0 || has_products {
        width = 1;
    }
    // A reduction has a thread for only every few dozen elements, so each must have more in flight.
    let in_flight: usize = if reduces || program.rank() > 0 { 8 } else { 4 };
    let loaded = loads(program).filter(|&operand| streams(&program.operands()[operand])).count();
    // A step's terms of exact sums wait in registers, as loaded elements do.
    let held = loaded.max(exact_rows(program).count() / 2);
    // So do the intermediate values of a function such as `exp`, which is also written out for each element.
    let held = held.max(2 * program.nodes().iter().filter(|(node, _)| node.is_costly()).count());
    // And so does each walk's place.
    let held = held.max(program.walk_count());
    let deepest = if has_products {
        1
    } else if program.rank() > 0 {
        4
    } else {
        16 / width
    };
    let depth = (in_flight / held.next_power_of_two()).clamp(1, deepest);
    if reduces {
        let threads = REDUCING_BLOCK;
        Shape { threads, width, depth, span: threads * width / LANES * CHUNK }
    } else {
        let threads = LARGEST_BLOCK;
        Shape { threads, width, depth, span: threads * width * depth }
    }
}

#[cfg(test)]
mod tests {
    use devmath_hal::ProgramBuilder;

    use super::*;

    #[test]
    fn a_compute_unit_has_room_for_two_tiles() {
        let edges = |block: usize, unit: usize| {
            let mut target = Target::new(Dialect::Cuda);
            (target.shared_bytes, target.unit_shared_bytes) = (block << 10, unit << 10);
            [4, 8, 16].map(|size| Kernel::turning(target, size).1)
        };
        // An H100, an MI250X and OpenCL's least.
        assert_eq!([edges(48, 228), edges(64, 0), edges(32, 0)], [[64, 64, 32], [64, 32, 32], [32, 32, 32]]);
    }

    #[test]
    fn a_uniform_operand_leaves_the_shape_as_it_is() {
        let shape_of_copy = |source: Indexing, extra: &[Operand]| {
            let arrays = [Indexing::Direct, source].map(|indexing| Operand::new(DType::I16, indexing));
            let mut builder = ProgramBuilder::new(&[&arrays, extra].concat(), &[]).unwrap();
            let loaded: Vec<_> = (1..2 + extra.len()).map(|k| builder.load(k).unwrap()).collect();
            builder.store(0, loaded[0]).unwrap();
            streaming_shape(&builder.finish(Schedule::Independent).unwrap())
        };
        let uniforms = [Operand::new(DType::C64, Indexing::Uniform); 4];
        for source in [Indexing::Direct, Indexing::Masked(0)] {
            assert_eq!(shape_of_copy(source, &uniforms), shape_of_copy(source, &[]));
        }
    }
}
