//! The `host` backend: decides how many threads a call deserves and what each of them does.

use std::num::NonZero;
use std::ops::Range;
use std::slice::from_raw_parts;
use std::sync::Arc;

use devmath_hal::fork::Section;
use devmath_hal::process::Cpus;
use devmath_hal::tree::{CHUNK, subtrees};
use devmath_hal::{
    Backend, DefaultFloatMode, Device, DeviceInfo, DeviceKind, Error, Frame, Groups, HostLoop,
    InstructionSet, KernelLaunch, Launch, LineSolve, Memory, Program, Result, Scalar, Schedule, Transpose,
    Traversal, UserKernel,
};
use parking_lot::Mutex;

use crate::device::{CpuDevice, Executor};
use crate::exact_share::{self, ExactShare};
use crate::jit::{Jit, Loops};
use crate::kernel::{Kernels, Order, Team};
use crate::lookahead::Reach;
use crate::memory::{self, pointer};
use crate::pieces::{Cuts, Pieces, share};
use crate::pool::Pool;
use crate::sections::{Along, Geometry, Sectioned, Turning};
use crate::simd::{self, Simd, with_simd};
use crate::subtotals::{self, Subtotals};
use crate::traffic::{Traffic, weights_of_array};
use crate::transpose::Tiles;
use crate::traversal::{Traversals, for_each_part};
use crate::trials::{Lap, LoopKey, Trials};
use crate::tuning::Tuning;
use crate::{room, streaming, thread_count, tridiagonal};

/// The least work that repays waking a thread.
const BYTES_PER_THREAD: usize = 128 << 10;

/// How many times that work a piece of a long loop is, which makes its start and its totals cost nothing.
const PIECE_IN_SHARES: usize = 16;

/// The mean length from which a sorted mask's groups are loops of their own. Shorter ones would lose more to
/// mispredicted ends than they save by not reading the mask.
const LONG_GROUP: usize = 4;

/// The `host` backend: SIMD loops on a pool of threads.
///
/// The default suits the machine. The settings exist so that tests can reach every path; none of
/// them changes a result.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Host {
    /// The number of threads. By default, the process's CPUs, capped by `DEVMATH_THREADS`, or else by
    /// `OMP_NUM_THREADS`, or else by this rank's share of its node.
    pub threads: Option<NonZero<usize>>,
    /// The bytes that a call must touch for each thread that it uses. Most loops count as one over two or four arrays.
    pub bytes_per_thread: Option<NonZero<usize>>,
    /// The bytes that a call must touch before its outputs bypass the cache and its threads help each other.
    /// By default, the size of the last cache, or 4 MiB for each thread if that is more.
    pub streaming_bytes: Option<NonZero<usize>>,
    /// Whether to keep to the instructions that the compilation target always has.
    pub baseline_only: bool,
    #[doc(hidden)]
    pub without_avx512: bool,
    #[doc(hidden)]
    pub as_on_several_nodes: bool,
    #[doc(hidden)]
    pub takes_every_path: bool,
    /// When to compile programs that come without a loop. By default, what `DEVMATH_JIT` says. With `Off`, a kernel
    /// needs a closure.
    #[doc(hidden)]
    pub jit: Option<Jit>,
}

impl Host {
    /// Tries the C compiler. It says how scripts would be compiled, or why they would be interpreted.
    #[doc(hidden)]
    pub fn survey_compiler(&self) -> Result<String, String> {
        let _mode = DefaultFloatMode::enter();
        self.loops().map_err(|error| error.to_string())?.survey()
    }

    fn tuning(&self) -> Tuning {
        if self.takes_every_path { Tuning::EVERYTHING } else { Tuning::of_this_cpu() }
    }

    fn instructions(&self) -> Result<InstructionSet> {
        let most = match (self.baseline_only, self.without_avx512) {
            (true, _) => 1,
            (_, true) => 2,
            _ => usize::MAX,
        };
        simd::choose(most, self.tuning().has_wide_stores)
    }

    fn loops(&self) -> Result<Loops> {
        Ok(Loops::new(self.jit.map_or_else(Jit::from_env, Ok)?, self.instructions()?))
    }
}

impl Backend for Host {
    fn name(&self) -> &str {
        "host"
    }

    fn devices(&self) -> Result<Vec<DeviceKind>> {
        Ok(vec![DeviceKind::Cpu])
    }

    fn open(&self, index: usize) -> Result<Arc<dyn Device>> {
        // A fork must not come while the machine is first looked at.
        let _section = Section::enter();
        let cpus = Cpus::of_process();
        let threads = self.threads.map_or_else(|| thread_count::from_env(&cpus), Ok)?.get();
        let (instructions, loops, tuning) = (self.instructions()?, self.loops()?, self.tuning());
        let mut info =
            DeviceInfo::new(self.name(), index, &format!("{} CPU", std::env::consts::ARCH), DeviceKind::Cpu);
        let simd = with_simd!(instructions, S => S::NAME);
        info.details = format!("{simd}, {threads} thread{}", if threads == 1 { "" } else { "s" });
        info.compute_units = Some(threads);
        let bytes_per_thread = self.bytes_per_thread.map_or(BYTES_PER_THREAD, NonZero::get);
        // Enough work for each thread that handing it out costs little, and about the size of its second cache.
        info.cached_bytes = Some(bytes_per_thread.saturating_mul(4 * threads));
        let streaming_bytes =
            self.streaming_bytes.map_or_else(|| (*streaming::CACHE_BYTES).max(threads << 22), NonZero::get);
        let executor = Threaded {
            instructions,
            threads,
            bytes_per_thread,
            streaming_bytes,
            places_pages: self.as_on_several_nodes || *memory::HAS_SEVERAL_NODES,
            traversals: Traversals::new(&tuning),
            trials: Trials::default(),
            tuning,
            pool: Pool::new(cpus),
            loops,
            kernels: Kernels::new(instructions, Order::Forward),
        };
        Ok(Arc::new(CpuDevice::new(info, executor)?))
    }
}

struct Threaded {
    instructions: InstructionSet,
    threads: usize,
    bytes_per_thread: usize,
    streaming_bytes: usize,
    places_pages: bool,
    traversals: Traversals,
    trials: Trials,
    tuning: Tuning,
    pool: Pool,
    loops: Loops,
    kernels: Kernels,
}

impl Threaded {
    /// The weight that is in force. Where that decides the threads, the call may be timed for as long as it keeps the lap.
    #[inline]
    fn weigh(&self, key: LoopKey, weights: [usize; 2]) -> (usize, Option<Lap<'_>>) {
        let [fewer, more] = weights.map(|weight| self.parts(weight, usize::MAX));
        let lap = if fewer < more { self.trials.lap(key) } else { None };
        (self.trials.pick(weights), lap)
    }

    /// How many threads to use on work that weighs so many `bytes` and can be cut into `pieces`.
    #[inline]
    fn parts(&self, bytes: usize, pieces: usize) -> usize {
        if bytes / 2 < self.bytes_per_thread {
            return 1;
        }
        (bytes / self.bytes_per_thread).min(self.threads).min(pieces)
    }

    /// Whether arrays of so many bytes are too long for the cache.
    fn is_long(&self, bytes: usize) -> bool {
        bytes > self.streaming_bytes
    }

    /// Whether the outputs of a program without axes should bypass the cache, where its arrays have so many bytes.
    fn streams(&self, bytes: usize, flat: &Program) -> bool {
        self.is_long(bytes) && with_simd!(self.instructions, S => S::STREAMS) && streaming::suits(flat)
    }

    /// Gives each thread an even share of `0..pieces`.
    fn split(&self, bytes: usize, pieces: usize, work: &(dyn Fn(Range<usize>) + Sync)) {
        let parts = self.parts(bytes, pieces);
        self.pool.run(parts, &|part| work(share(pieces, parts, part)));
    }

    /// # Safety
    /// The launch is valid, and `body` computes its program.
    #[inline(always)]
    unsafe fn run(&self, launch: &Launch<'_>, body: &dyn HostLoop, totals: &mut [Scalar]) -> Result<()> {
        let mut frame = Frame::default();
        launch.operands.iter().for_each(|&operand| frame.push_operand(pointer(operand)));
        launch.masks.iter().for_each(|mask| frame.push_mask(pointer(mask.indices.at(0))));
        match launch.program.schedule() {
            _ if !launch.program.is_flat() => {
                // SAFETY: the frame is the valid launch's, and the body computes its flat program.
                return unsafe { self.run_sections(launch, &frame, body, totals) };
            }
            // SAFETY: the frame is the valid launch's, and the CPU has the instructions. One chunk has nothing
            // to share, and calls this short feel the planning.
            Schedule::Independent if launch.len <= CHUNK && !launch.program.has_exact_sum() => unsafe {
                body.run(self.instructions, &frame, 0..launch.len, totals);
            },
            // SAFETY: the frame and the body are the valid launch's, and its positions are independent.
            Schedule::Independent => unsafe { self.run_independent(launch, &frame, body, totals) },
            // SAFETY: the frame and the body are the valid launch's, which has the groups of this mask.
            Schedule::Grouped(mask) => unsafe {
                self.run_grouped(launch, &frame, body, mask, launch.masks[mask].groups.unwrap_unchecked());
            },
            other => return Err(Error::unknown_operation(other)),
        }
        Ok(())
    }

    /// # Safety
    /// `frame` belongs to a valid launch with axes or products, and `body` computes its flat program.
    #[inline(never)]
    unsafe fn run_sections(
        &self,
        launch: &Launch<'_>,
        frame: &Frame,
        body: &dyn HostLoop,
        totals: &mut [Scalar],
    ) -> Result<()> {
        let (instructions, Traffic { bytes, weights }) = (self.instructions, Traffic::of(launch));
        if launch.program.schedule() != Schedule::Independent {
            let (weight, _lap) = self.weigh(key_of(launch), weights);
            let along = Along::new(launch, body, instructions, self.parts(weight, usize::MAX))?;
            // SAFETY: the launch is valid, and each group goes to one thread.
            self.split(weight, along.groups(), &|groups| unsafe { along.run(frame, groups) });
            return Ok(());
        }
        let mut geometry = Geometry::new(launch, instructions);
        if self.is_long(bytes) {
            geometry.prefetch_staged();
        }
        let work = Sectioned { geometry, body, streams: self.streams(bytes, launch.program.flat()) };
        match Turning::new(&work) {
            Some(tiles) => {
                let (weight, _lap) = self.weigh(key_of(launch), weights);
                // SAFETY: the launch is valid, and each tile goes to one thread.
                self.split(weight, tiles.count(), &|range| unsafe { tiles.run(instructions, frame, range) })
            }
            // SAFETY: the launch is valid, its positions are independent, and `work` computes its program.
            None => unsafe { self.run_independent(launch, frame, &work, totals) },
        }
        Ok(())
    }

    /// # Safety
    /// `frame` and `body` belong to a valid launch whose positions are independent.
    #[inline(never)]
    unsafe fn run_independent(
        &self,
        launch: &Launch<'_>,
        frame: &Frame,
        body: &dyn HostLoop,
        totals: &mut [Scalar],
    ) {
        let (program, len, reductions) = (launch.program, launch.len, launch.destinations.len());
        let chunks = len.div_ceil(CHUNK);
        let (instructions, is_exact) = (self.instructions, program.has_exact_sum());
        let Traffic { bytes, weights } = Traffic::of(launch);
        let (weight, _lap) = self.weigh(key_of(launch), weights);
        let (parts, is_long) = (self.parts(weight, chunks), self.is_long(bytes));
        let streams = program.is_flat() && self.streams(bytes, program);
        let traversal = self.traversals.choose(program, body, bytes / parts, is_long);
        let reach = match traversal {
            Traversal::Woven => Reach::Woven,
            _ if is_long => self.tuning.exact_reach,
            _ => Reach::Far,
        };
        let new_exact = move || is_exact.then(|| ExactShare::new(program, frame, instructions, reach));
        // These closures hold their values, since each reference that another thread follows is a wait for this one's cache.
        let run = move |chunks: Range<usize>, exact: Option<&mut ExactShare>, totals: &mut [Scalar]| {
            let positions = chunks.start * CHUNK..len.min(chunks.end * CHUNK);
            // SAFETY: the launch is valid, each chunk goes to one call, and the CPU has the instructions, which
            // include AVX2 where they stream.
            unsafe {
                match exact {
                    Some(exact) => exact.run(body, frame, positions, totals),
                    None if streams => {
                        streaming::run(instructions, program, body, frame, positions, traversal);
                        streaming::fence();
                    }
                    None if reductions > 0 => body.reduce(instructions, frame, positions, traversal, totals),
                    None => for_each_part(traversal, positions, |part| {
                        body.run(instructions, frame, part, &mut [])
                    }),
                }
            }
        };
        if parts == 1 {
            let mut exact = new_exact();
            run(0..chunks, exact.as_mut(), totals);
            if let Some(exact) = &exact {
                // SAFETY: the launch is valid, and the share was made for its program.
                unsafe { exact_share::deliver(launch, std::iter::once(exact), totals) };
            }
            return;
        }

        // What fits in the cache goes to the same thread every time. Beyond that, threads help each other.
        let piece = || self.bytes_per_thread.saturating_mul(PIECE_IN_SHARES) / (weights[0] / chunks);
        let cuts = if is_long {
            Cuts::pieces(chunks, piece().next_power_of_two())
        } else {
            Cuts::shares(chunks, parts)
        };
        let pieces = is_long.then(|| Pieces::new(cuts.count(), parts));
        let pieces = pieces.as_ref();
        let each_cut_of = move |part: usize, visit: &mut dyn FnMut(usize)| match pieces {
            Some(pieces) => pieces.taken_by(part).for_each(visit),
            None => visit(part),
        };
        let (operands, masks) = frame.addresses();
        let reads = [operands.as_ptr().addr(), masks.as_ptr().addr(), std::ptr::from_ref(body).addr()];
        if reductions == 0 {
            let job = move |part| each_cut_of(part, &mut |cut| run(cuts.get(cut), None, &mut []));
            return self.pool.run_reading(parts, &job, reads);
        }

        let mut room = subtotals::Room::new();
        let subtotals = Subtotals::new(cuts, reductions, &mut room);
        let shares = Vec::from_iter((0..if is_exact { parts } else { 0 }).map(|_| Mutex::new(None)));
        let places = &shares[..];
        let job = move |part| {
            let mut exact = new_exact().map(Box::new);
            each_cut_of(part, &mut |cut| {
                let count = subtrees(cuts.get(cut)).count();
                for done in 0..count {
                    let subtree = if traversal == Traversal::Backward { count - 1 - done } else { done };
                    let chunks = subtrees(cuts.get(cut)).nth(subtree).expect("they have been counted");
                    // SAFETY: the room outlives the job, and each cut goes to one thread.
                    run(chunks, exact.as_deref_mut(), unsafe { subtotals.of(cut, subtree) });
                }
            });
            if let Some(place) = places.get(part) {
                *place.lock() = exact;
            }
        };
        self.pool.run_reading(parts, &job, reads);
        // SAFETY: the room is there, and each cut has run.
        unsafe { subtotals.fold(cuts, program, totals) };
        if is_exact {
            let shares = Vec::from_iter(shares.into_iter().filter_map(Mutex::into_inner));
            // SAFETY: the launch is valid, and the shares were made for its program.
            unsafe { exact_share::deliver(launch, shares.iter().map(Box::as_ref), totals) };
        }
    }

    /// # Safety
    /// `frame`, `body` and `groups` belong to a valid grouped launch.
    unsafe fn run_grouped(
        &self,
        launch: &Launch<'_>,
        frame: &Frame,
        body: &dyn HostLoop,
        mask: usize,
        groups: Groups,
    ) {
        let len = launch.len;
        let (weight, _lap) = self.weigh(key_of(launch), Traffic::of(launch).weights);
        let parts = self.parts(weight, groups.count);
        let by_group = groups.order.is_none() && len >= LONG_GROUP * groups.count;
        if parts == 1 && !by_group {
            // SAFETY: the launch is valid and grouped, and a single thread can follow the mask as it is.
            return unsafe { body.run_in_order(frame, 0..len, None) };
        }
        // SAFETY: a mask's tables have these lengths, and nothing writes to them.
        let table = |memory: Memory, len| unsafe { from_raw_parts::<u32>(pointer(memory.at(0)), len) };
        let (starts, indices) = (table(groups.starts, groups.count + 1), table(groups.indices, groups.count));
        let order = groups.order.map(|order| table(order, len));
        // Threads get even shares of the entries, moved up to the start of a group.
        let next_group = |entry: usize| starts.partition_point(|&start| (start as usize) < entry);
        self.pool.run(parts, &|part| {
            let entries = share(len, parts, part);
            let (first, end) = (next_group(entries.start), next_group(entries.end));
            // SAFETY: the launch is valid and grouped, and each group goes whole to one thread.
            unsafe {
                if by_group {
                    body.run_sorted(frame, mask, &starts[first..=end], &indices[first..end]);
                } else {
                    body.run_in_order(frame, starts[first] as usize..starts[end] as usize, order);
                }
            }
        });
    }
}

#[inline]
fn key_of(launch: &Launch<'_>) -> LoopKey {
    [std::ptr::from_ref(launch.program).addr(), launch.len]
}

impl Executor for Threaded {
    /// A loop may help with another thread's share, and a transposed copy cuts its work otherwise. So neither may be the
    /// first to touch a page.
    unsafe fn place(&self, memory: Memory, bytes: usize) {
        let parts = self.parts(self.trials.pick(weights_of_array(bytes)), usize::MAX);
        if parts > 1 && self.places_pages {
            // SAFETY: the allocation is new, and the shares are apart.
            self.pool
                .run_in_place(parts, &|part| unsafe { memory::touch(memory, share(bytes, parts, part)) });
        }
    }

    unsafe fn memcpy(&self, dst: *mut u8, src: *const u8, bytes: usize, is_on_device: bool) {
        let (dst, src) = (Memory(dst.expose_provenance()), Memory(src.expose_provenance()));
        let streams = bytes > self.streaming_bytes / 2 && with_simd!(self.instructions, S => S::STREAMS);
        let traversal = self.traversals.of_long_copy();
        // The caller's own array is in the caller's cache, or is wanted there.
        let weights = if is_on_device { weights_of_array(bytes) } else { [bytes; 2] };
        let (weight, _lap) = self.weigh([0, bytes], weights);
        // SAFETY: both ends hold `bytes` and are apart, the threads' ranges are disjoint, and a set that
        // streams has AVX2.
        self.split(weight, bytes, &|range| unsafe {
            let (src, dst) = (pointer(src.at(range.start)), pointer(dst.at(range.start)));
            if streams {
                streaming::copy_long(src, dst, range.len(), traversal);
                streaming::fence();
            } else {
                std::ptr::copy_nonoverlapping(src, dst, range.len());
            }
        });
    }

    unsafe fn transpose(&self, transpose: &Transpose) {
        let tiles = Tiles::new(transpose, self.instructions, self.threads, self.tuning.prefetches_deeply);
        let bytes = 2 * transpose.element_count() * transpose.element_size();
        // SAFETY: the transpose is valid, each tile goes to one thread, and the CPU has the instructions.
        self.split(bytes, tiles.count(), &|range| unsafe { tiles.copy(range) });
    }

    unsafe fn solve_lines(&self, solve: &LineSolve) -> Result<()> {
        let bytes = 2 * solve.starts.element_count() * solve.along.extent * solve.dtype.size();
        let streams = bytes > self.streaming_bytes && with_simd!(self.instructions, S => S::STREAMS);
        let groups =
            tridiagonal::Groups::new(solve, self.instructions, self.parts(bytes, usize::MAX), streams);
        // Memory must not run out after a thread has stored something.
        let parts = self.parts(bytes, groups.count());
        let scratch = room::try_collect((0..parts).map(|_| groups.scratch().map(Mutex::new)))?;
        // SAFETY: the solve is valid, each group goes to one thread, and a set that streams has AVX2.
        self.pool.run(parts, &|part| unsafe {
            groups.solve(share(groups.count(), parts, part), &mut scratch[part].lock())
        });
        Ok(())
    }

    fn prepare_kernel(&self, kernel: &UserKernel, block: [usize; 3]) -> Result<()> {
        self.kernels.prepare(self.loops.toolchain(), kernel, block)
    }

    unsafe fn launch_kernel(&self, launch: &KernelLaunch<'_>) -> Result<()> {
        let team = Team { pool: &self.pool, threads: self.threads, bytes_per_thread: self.bytes_per_thread };
        // SAFETY: the launch is valid.
        unsafe { self.kernels.launch(self.loops.toolchain(), launch, Some(team)) }
    }

    fn prepare_without_loops(&self, programs: &[Program]) -> Result<()> {
        programs.iter().try_for_each(|program| self.loops.prepare(program.flat()))
    }

    unsafe fn launch(&self, launch: &Launch<'_>, totals: &mut [Scalar]) -> Result<()> {
        match launch.host_loop {
            // SAFETY: a valid launch's own loop computes its program.
            Some(body) => unsafe { self.run(launch, body, totals) },
            None => self.loops.with_loop(launch, self.is_long(Traffic::of(launch).bytes), |body| {
                // SAFETY: the launch is valid, and the loop was made from its program and scalars.
                unsafe { self.run(launch, body, totals) }
            }),
        }
    }
}
