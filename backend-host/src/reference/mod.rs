//! The `reference` backend: the definition of a program, written out.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use devmath_hal::exact::Limbs;
use devmath_hal::tree::{CHUNK, LANES};
use devmath_hal::{
    Arithmetic, Backend, Complex, DType, Destination, Device, DeviceInfo, DeviceKind, Error, Indexing,
    InstructionSet, KernelLaunch, Launch, LineSolve, Node, ReduceOp, Result, Scalar, Schedule, Transpose,
    UserKernel, Value, with_type,
};
use enum_dispatch::enum_dispatch;

use crate::delivery::deliver_exact;
use crate::device::{CpuDevice, Executor};
use crate::jit::{Jit, Toolchain};
use crate::kernel::{Kernels, Order};
use crate::memory::pointer;
use crate::room;

mod operators;

/// The `reference` backend: one thread, one element at a time, and no shortcuts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reference;

impl Backend for Reference {
    fn name(&self) -> &str {
        "reference"
    }

    fn devices(&self) -> Result<Vec<DeviceKind>> {
        Ok(vec![DeviceKind::Cpu])
    }

    fn open(&self, index: usize) -> Result<Arc<dyn Device>> {
        let mut info = DeviceInfo::new(self.name(), index, "scalar CPU", DeviceKind::Cpu);
        info.details = "one element at a time, for checking other backends".into();
        Ok(Arc::new(CpuDevice::new(info, Serial::new())?))
    }
}

struct Serial {
    /// The compiler is looked for only when a kernel needs it.
    toolchain: OnceLock<Result<Toolchain, String>>,
    kernels: Kernels,
}

impl Serial {
    fn new() -> Self {
        Self { toolchain: OnceLock::new(), kernels: Kernels::new(InstructionSet::Baseline, Order::Backward) }
    }

    fn toolchain(&self) -> &Result<Toolchain, String> {
        self.toolchain.get_or_init(|| {
            Jit::from_env().map_err(|error| error.to_string())?.toolchain(InstructionSet::Baseline)
        })
    }
}

impl Executor for Serial {
    fn prepare_kernel(&self, kernel: &UserKernel, block: [usize; 3]) -> Result<()> {
        self.kernels.prepare(self.toolchain(), kernel, block)
    }

    unsafe fn launch_kernel(&self, launch: &KernelLaunch<'_>) -> Result<()> {
        // SAFETY: the launch is valid.
        unsafe { self.kernels.launch(self.toolchain(), launch, None) }
    }

    unsafe fn memcpy(&self, dst: *mut u8, src: *const u8, bytes: usize, _: bool) {
        // SAFETY: both ends hold `bytes`, and do not overlap.
        unsafe { dst.copy_from_nonoverlapping(src, bytes) }
    }

    unsafe fn transpose(&self, transpose: &Transpose) {
        let size = transpose.element_size();
        for element in 0..transpose.element_count() {
            let (dst, src) = operators::offsets(transpose.axes(), element);
            // SAFETY: the caller promises that every element lies inside its allocation.
            unsafe {
                let dst = pointer::<u8>(transpose.dst).offset(dst * size as isize);
                self.memcpy(dst, pointer::<u8>(transpose.src).offset(src * size as isize), size, true);
            }
        }
    }

    unsafe fn solve_lines(&self, solve: &LineSolve) -> Result<()> {
        // SAFETY: the solve is valid, and has this type.
        unsafe {
            if solve.dtype == DType::F32 {
                operators::solve_lines::<f32>(solve)
            } else {
                operators::solve_lines::<f64>(solve)
            }
        }
        Ok(())
    }

    unsafe fn launch(&self, launch: &Launch<'_>, totals: &mut [Scalar]) -> Result<()> {
        let Schedule::Slices { axes, .. } = launch.program.schedule() else {
            // SAFETY: the launch is valid.
            return unsafe { run(launch, 0..launch.len, totals) };
        };
        let (len, Destination::Device(first)) =
            (launch.extents[..axes].iter().product::<usize>(), launch.destinations[0])
        else {
            return Err(Error::unknown_operation(launch.destinations[0]));
        };
        for slice in 0..launch.len / len {
            // SAFETY: the launch is valid, and its destination has room for each slice's total.
            unsafe {
                run(launch, slice * len..(slice + 1) * len, totals)?;
                let total = totals[0].as_bytes();
                pointer::<u8>(first)
                    .add(slice * total.len())
                    .copy_from_nonoverlapping(total.as_ptr(), total.len());
            }
        }
        Ok(())
    }
}

/// Runs some positions as if there were no others.
///
/// # Safety
/// The launch is valid, and has the positions.
unsafe fn run(launch: &Launch<'_>, positions: Range<usize>, totals: &mut [Scalar]) -> Result<()> {
    let program = launch.program;
    let mut values = vec![Register::default(); program.nodes().len()];
    let start = |&(op, _): &(ReduceOp, Value)| match op {
        ReduceOp::ExactSum => Ok(ExactSum::default().into()),
        _ => Tree::new(op, positions.len()).map(Running::from),
    };
    let mut running = room::try_collect(program.reductions().iter().map(start))?;
    for position in positions.clone() {
        for (number, &(node, dtype)) in program.nodes().iter().enumerate() {
            with_type!(dtype, T => {
                // SAFETY: the launch is valid, and the position is below its length.
                let value: T = unsafe { evaluate(launch, position, node, &values)? };
                values[number].set(value);
            });
        }
        for &(operand, value) in program.stores() {
            // SAFETY: a valid launch has an element wherever its program stores.
            with_type!(program.dtype(value), T => unsafe {
                *element::<T>(launch, operand, position)? = values[value.index()].get();
            });
        }
        for (running, &(_, term)) in running.iter_mut().zip(program.reductions()) {
            with_type!(program.dtype(term), T => running.take::<T>(position - positions.start, values[term.index()].get()));
        }
    }
    for (r, running) in running.into_iter().enumerate() {
        let dtype = program.dtype(program.reductions()[r].1);
        // SAFETY: the launch is valid, and these are the type and the destination of reduction `r`.
        totals[r] = with_type!(dtype, T => unsafe { running.total::<T>(launch.destinations[r]) });
    }
    Ok(())
}

/// Room for one value of any type.
#[derive(Clone, Copy, Default)]
struct Register([u64; 2]);

impl Register {
    fn get<T: Arithmetic>(&self) -> T {
        bytemuck::cast_slice(&self.0)[0]
    }

    fn set<T: Arithmetic>(&mut self, value: T) {
        bytemuck::cast_slice_mut(&mut self.0)[0] = value;
    }
}

/// The value of a node of type `T`.
///
/// # Safety
/// The launch is valid, and `position` is below its length.
#[inline(always)]
unsafe fn evaluate<T: Arithmetic>(
    launch: &Launch<'_>,
    position: usize,
    node: Node,
    earlier: &[Register],
) -> Result<T> {
    let of = |value: Value| &earlier[value.index()];
    Ok(match node {
        Node::Load(operand) if let Indexing::Product(mask) = launch.program.operands()[operand].indexing => {
            // SAFETY: a valid launch's matrix has a row for each position, and columns inside the operand.
            unsafe {
                operators::row_product(&launch.masks[mask], position, pointer(launch.operands[operand]))
            }
        }
        // SAFETY: a valid launch has an initialised element wherever its program loads.
        Node::Load(operand) => unsafe { *element(launch, operand, position)? },
        Node::Scalar(scalar) => T::convert_from(launch.scalars[scalar]),
        Node::Index => T::convert_from(Scalar::I64(position as i64)),
        Node::Coordinate(walk) => {
            T::convert_from(Scalar::I64(launch.walks[walk].at(launch.extents, position) as i64))
        }
        Node::Unary(op, x) => T::unary(op, of(x).get()),
        Node::Binary(op, x, y) => T::binary(op, of(x).get(), of(y).get()),
        Node::Fma(a, b, c) => T::fused_multiply_add(of(a).get(), of(b).get(), of(c).get()),
        Node::Compare(op, x, y) => {
            let holds = with_type!(launch.program.dtype(x), U => U::compare(op, of(x).get(), of(y).get()));
            T::convert_from(Scalar::I32(holds.into()))
        }
        Node::Select(condition, then, otherwise) => {
            of(if of(condition).get::<i32>() != 0 { then } else { otherwise }).get()
        }
        Node::Convert(x) => {
            with_type!(launch.program.dtype(x), U => T::convert_from(of(x).get::<U>().into()))
        }
        Node::Imaginary(z) => {
            with_type!(launch.program.dtype(z), U => T::convert_from(Scalar::from(of(z).get::<U>()).imaginary()))
        }
        other => return Err(Error::unknown_operation(other)),
    })
}

/// The address of the element that an operand has at a position.
///
/// # Safety
/// As for [`evaluate`].
#[inline(always)]
unsafe fn element<T>(launch: &Launch<'_>, operand: usize, position: usize) -> Result<*mut T> {
    let index = match launch.program.operands()[operand].indexing {
        Indexing::Direct => position,
        Indexing::Uniform => 0,
        Indexing::Strided(walk) => launch.walks[walk].at(launch.extents, position) as usize,
        // SAFETY: a mask has an entry for every position.
        Indexing::Masked(mask) => unsafe {
            *pointer::<u32>(launch.masks[mask].indices.at(0)).add(position) as usize
        },
        other => return Err(Error::unknown_operation(other)),
    };
    Ok(pointer::<T>(launch.operands[operand]).wrapping_add(index))
}

/// A reduction under way.
#[enum_dispatch]
trait Reduction {
    fn take<T: Arithmetic>(&mut self, position: usize, term: T);

    /// # Safety
    /// `destination` is this reduction's in a valid launch, and `T` is the type of its terms.
    unsafe fn total<T: Arithmetic>(self, destination: Destination) -> Scalar;
}

#[enum_dispatch(Reduction)]
enum Running {
    Tree,
    ExactSum,
}

/// The real and the imaginary part.
#[derive(Default)]
struct ExactSum(Box<[Limbs; 2]>);

impl Reduction for ExactSum {
    fn take<T: Arithmetic>(&mut self, _: usize, term: T) {
        let term = Complex::<f64>::convert_from(term.into());
        self.0[0].add(term.re);
        self.0[1].add(term.im);
    }

    unsafe fn total<T: Arithmetic>(self, destination: Destination) -> Scalar {
        // SAFETY: the destination is this exact sum's, whose type is `T`.
        unsafe { deliver_exact(&self.0, T::DTYPE, destination) }
    }
}

/// The tree of additions, step by step as it is specified. It shares no code with other backends.
struct Tree {
    op: ReduceOp,
    chunks: Vec<[Register; LANES]>,
    level: Vec<Register>,
}

impl Tree {
    /// Takes all its memory now, since a launch must not run out after it has stored something.
    fn new(op: ReduceOp, len: usize) -> Result<Self> {
        let count = len.div_ceil(CHUNK);
        Ok(Self { op, chunks: room::reserved(count)?, level: room::reserved(count)? })
    }
}

impl Reduction for Tree {
    fn take<T: Arithmetic>(&mut self, position: usize, term: T) {
        if position.is_multiple_of(CHUNK) {
            let mut start = Register::default();
            start.set(T::convert_from(self.op.identity(T::DTYPE)));
            self.chunks.push([start; LANES]);
        }
        let lane = &mut self.chunks[position / CHUNK][position % LANES];
        lane.set(T::binary(self.op.combiner(), lane.get(), term));
    }

    unsafe fn total<T: Arithmetic>(self, _: Destination) -> Scalar {
        let combine = |x: T, y: T| T::binary(self.op.combiner(), x, y);
        let fold_lanes = |chunk: &[Register; LANES]| {
            let mut lanes = chunk.map(|lane| lane.get());
            for half in [16, 8, 4, 2, 1] {
                for lane in 0..half {
                    lanes[lane] = combine(lanes[lane], lanes[lane + half]);
                }
            }
            let mut total = Register::default();
            total.set(lanes[0]);
            total
        };
        let mut level = self.level;
        level.extend(self.chunks.iter().map(fold_lanes));
        while level.len() > 1 {
            for left in (0..level.len()).step_by(2) {
                let (own, partner) = (level[left].get(), level.get(left + 1));
                let total = partner.map_or(own, |partner| combine(own, partner.get()));
                level[left / 2].set(total);
            }
            level.truncate(level.len().div_ceil(2));
        }
        level[0].get::<T>().into()
    }
}
