//! Runs users' kernels: by their native code if they have any, and otherwise through the C compiler.

mod built_ins;
mod code;
mod source;
mod stacks;
mod team;

use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use devmath_codegen::user::explain;
use devmath_hal::{
    Error, ErrorKind, Form, InstructionSet, KernelArgument, KernelLaunch, Result, Scalar, UserKernel,
};
use parking_lot::Mutex;
use smallvec::SmallVec;

use self::code::Code;
use self::stacks::Stacks;
pub use self::team::Team;
use self::team::Work;
use crate::jit::{Failure, Known, Toolchain};
use crate::memory::pointer;
use crate::operands::Slot;

/// As on CUDA and HIP.
pub const BLOCK_THREADS: usize = 1024;

/// More than any GPU has.
const SHARED_BYTES: usize = 1 << 20;

/// Each fiber's stack takes two of the 65,530 mappings that Linux allows a process.
const MOST_FIBERS: usize = 8192;

/// About how long the compiler takes over a large kernel.
const COMPILING_COST: Duration = Duration::from_secs(5);

/// The order of blocks, and of the threads in each. The two CPU backends differ, so that a race shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Forward,
    Backward,
}

/// What is compiled.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Variant {
    kernel: UserKernel,
    block: [usize; 3],
    /// Whether `POINT_X` may be too large for an `int`.
    has_long_rows: bool,
}

/// What a device keeps of one variant.
#[derive(Default)]
struct Entry {
    code: OnceLock<Code>,
    /// Held while compiling, so that two threads do not compile one variant.
    compiling: Mutex<()>,
    last_cost: AtomicUsize,
}

/// The kernels of one device.
pub struct Kernels {
    instructions: InstructionSet,
    order: Order,
    known: Known<Variant, Entry>,
    block_stacks: Stacks,
    fiber_stacks: Stacks,
}

/// A toolchain, or why there is none.
type Tools = Result<Toolchain, String>;

impl Kernels {
    pub fn new(instructions: InstructionSet, order: Order) -> Self {
        let (block_stacks, fiber_stacks) = (Stacks::for_blocks(), Stacks::for_fibers());
        Self { instructions, order, known: Known::default(), block_stacks, fiber_stacks }
    }

    pub fn prepare(&self, tools: &Tools, kernel: &UserKernel, block: [usize; 3]) -> Result<()> {
        self.entry(tools, &Variant { kernel: kernel.clone(), block, has_long_rows: false }).map(drop)
    }

    /// # Safety
    /// The launch is valid, and its handles are addresses.
    pub unsafe fn launch(
        &self,
        tools: &Tools,
        launch: &KernelLaunch<'_>,
        team: Option<Team<'_>>,
    ) -> Result<()> {
        let KernelLaunch { kernel, extents, block, on_host, .. } = *launch;
        let has_long_rows = extents[0] > i32::MAX as usize;
        let entry = self.entry(tools, &Variant { kernel: kernel.clone(), block, has_long_rows })?;
        let points = extents.iter().product();
        let share = |team: Option<Team<'_>>, units, work: Work<'_>| match team {
            Some(team) => team.run(units, points, &entry.last_cost, work),
            None => work(0, &mut std::iter::once(0..units)),
        };
        let Some(code) = entry.code.get() else {
            share(team, points, &|_, ranges| ranges.for_each(on_host));
            return Ok(());
        };

        let slots = launch.arguments.iter().map(slot).collect::<Result<SmallVec<[Slot; 16]>>>()?;
        let blocks = extents.iter().zip(block).map(|(extent, block)| extent.div_ceil(block)).product();
        let (units, stacks, count) = match kernel.text().form {
            Form::Points => (points, &self.block_stacks, 1),
            Form::Phases => (blocks, &self.block_stacks, 1),
            Form::Barriers => (blocks, &self.fiber_stacks, block.iter().product()),
        };
        let team = team.map(|team| Team { threads: team.threads.min(MOST_FIBERS / count), ..team });
        // The caller can do all of the work, so only its stacks must be had.
        let callers = Mutex::new(stacks.lend(count)?);
        share(team, units, &|part, ranges| {
            let mut run = |stacks: &mut [_]| {
                // SAFETY: the launch is valid, each range comes once, and these are the stacks of the kernel's form.
                ranges.for_each(|range| unsafe { code.run(&slots, &extents, range, stacks) })
            };
            if part == 0 {
                run(&mut callers.lock().stacks);
            } else if let Ok(mut loan) = stacks.lend(count) {
                run(&mut loan.stacks);
            }
        });
        Ok(())
    }

    /// It has code unless the kernel comes with its own.
    fn entry(&self, tools: &Tools, variant: &Variant) -> Result<Arc<Entry>> {
        let entry = self.known.get_or_insert(variant, || Ok(Entry::default()))?;
        if !variant.kernel.usage().has_host_code && entry.code.get().is_none() {
            let _compiling = entry.compiling.lock();
            if entry.code.get().is_none() {
                _ = entry.code.set(self.compile(tools, variant)?);
            }
        }
        Ok(entry)
    }

    #[cold]
    fn compile(&self, tools: &Tools, variant: &Variant) -> Result<Code> {
        let unable = |reason: &str| {
            let message = format!(
                "on the CPU a kernel needs a C compiler, such as gcc, with DEVMATH_JIT not off, or else a closure or \
                 row function of its own: {reason}"
            );
            Error::new(ErrorKind::Unsupported, message)
        };
        let (toolchain, kernel) = (tools.as_ref().map_err(|reason| unable(reason))?, &variant.kernel);
        // SAFETY: the library is compiled from this job, for the device's instructions.
        let open = |library| unsafe { Code::new(library, kernel.text().form, self.order) };
        let job = source::job(variant, self.instructions, self.order);
        toolchain.build(kernel.name(), &job, COMPILING_COST, open).map_err(|failure| match failure {
            Failure::Rejected { log, .. } if ["frame-larger-than=]", "frame-larger-than]"].iter().any(|flag| log.contains(flag)) => {
                let message = "its variables take more than the CPU's limit: 16 MiB for a block, or with BARRIER 192 \
                               KiB for a thread";
                Error::new(ErrorKind::LimitExceeded, message)
            }
            Failure::Rejected { outcome, log } => {
                explain(kernel, SHARED_BYTES, Error::new(ErrorKind::Compile, format_args!("{outcome}:\n{log:.8000}")))
            }
            Failure::Hung(reason) | Failure::Other(reason) => unable(&reason),
        })
    }
}

fn slot(argument: &KernelArgument) -> Result<Slot> {
    match *argument {
        KernelArgument::Array(first) => {
            Ok(Slot::from(&Scalar::I64(pointer::<u8>(first).expose_provenance() as i64)))
        }
        KernelArgument::Value(value) => Ok(Slot::from(&value)),
        other => Err(Error::unknown_operation(other)),
    }
}
