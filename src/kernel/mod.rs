//! The user's own kernels, and calls to other libraries on devmath's memory.

mod grid;
mod native;
mod parameters;

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use devmath_hal::{KernelArgument, KernelLaunch, Parameter, UserKernel};
use smallvec::SmallVec;

pub use self::grid::{Grid, Point};
pub use self::native::Native;
use self::parameters::{Given, Untyped};
pub use self::parameters::{Input, Output, Parameters};
use crate::argument::{Argument, Kind, check_arguments};
use crate::memory::Touch;
use crate::{Context, Error, ErrorKind, Result};

/// Runs a range of the points of a grid with these extents.
type HostLoop<P> = dyn Fn(Range<usize>, [usize; 3], P) + Send + Sync;

/// A kernel of your own: one source for CUDA, HIP and OpenCL, and a closure that does the same on the CPU.
///
/// It belongs to no context. Each device compiles it at its first launch, through the kernel cache.
///
/// ```
/// use devmath::{Grid, Input, Kernel, Output};
/// # let ctx = devmath::Context::from_env()?;
///
/// let slope = Kernel::new(
///     "KERNEL void slope(const f32 *u, f32 *du, f32 scale) {
///          du[POINT_X] = scale * (u[POINT_X + 1] - u[POINT_X]);
///      }",
///     |p, (u, du, scale): (Input<f32>, Output<f32>, f32)| du.set(p.x, scale * (u[p.x + 1] - u[p.x])),
/// )?;
/// let (u, du) = (ctx.upload(&[1.0, 4.0, 9.0])?, ctx.zeros(2)?);
/// // SAFETY: `u` has one element more than the grid, and each point writes its own.
/// unsafe { ctx.launch(&slope, Grid::new(&[2])?, (&u, &du, 0.5))? };
/// assert_eq!(ctx.download(&du)?, [1.5, 2.5]);
/// # Ok::<(), devmath::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel<P> {
    source: UserKernel,
    on_host: Arc<HostLoop<P>>,
}

impl<P: Parameters> Kernel<P> {
    /// Reads the head of the one `KERNEL` in `source`, whose parameters must be those of the closure.
    /// The closure is called once for each point, from several threads.
    pub fn new(source: &str, on_host: impl Fn(Point, P) + Send + Sync + 'static) -> Result<Self> {
        let source = UserKernel::parse(source)?;
        check_parameters(&source, P::LIST)?;
        let rows = move |mut points: Range<usize>, extents @ [nx, ny, _]: [usize; 3], parameters: P| {
            while !points.is_empty() {
                let (row, first) = (points.start / nx, points.start % nx);
                let (y, z, end) = (row % ny, row / ny, nx.min(first + points.len()));
                (first..end).for_each(|x| on_host(Point { x, y, z, extents }, parameters));
                points.start += end - first;
            }
        };
        Ok(Self { source, on_host: Arc::new(rows) })
    }
}

impl<P> fmt::Debug for Kernel<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({})", self.source.name())
    }
}

fn check_parameters(source: &UserKernel, closures: &[Parameter]) -> Result<()> {
    let declared = source.parameters().iter().map(|&(_, parameter)| parameter);
    if declared.clone().eq(closures.iter().copied()) {
        return Ok(());
    }
    let list = |parameters: &mut dyn Iterator<Item = Parameter>| {
        parameters.map(|parameter| parameter.to_string()).collect::<Vec<_>>().join(", ")
    };
    let message = format!(
        "the source of {} takes ({}), but its closure takes ({}); `const T *` is an `Input<T>` and `T *` an `Output<T>`",
        source.name(),
        list(&mut declared.clone()),
        list(&mut closures.iter().copied())
    );
    Err(Error::new(ErrorKind::TypeMismatch, message))
}

/// # Your own kernels
impl Context {
    /// Queues a kernel on this stream, once for each point of the grid.
    ///
    /// It is ordered with other calls by its buffers, like any routine. An output may overlap no other
    /// argument. A compile error quotes the line of your source.
    ///
    /// # Safety
    /// - The source touches only elements of its arrays, and never writes through a `const T *`.
    /// - Neither the source nor the closure touches an element that another point writes.
    /// - Every thread of a block reaches each `BARRIER`. Shared memory is written before it is read, with a
    ///   barrier between two threads' uses.
    /// - The closure lets no [`Input`] or [`Output`] outlive its call, and does not use this context, whose lock
    ///   is held.
    ///
    /// # Panics
    /// If the closure does, as it will for an index outside an array.
    pub unsafe fn launch<P: Parameters>(
        &self,
        kernel: &Kernel<P>,
        grid: Grid,
        arguments: P::Arguments<'_>,
    ) -> Result<()> {
        // SAFETY: only the closure below has them, and only a device in host memory calls that.
        let parameters = unsafe { P::on_host(arguments) };
        let on_host = |points| (kernel.on_host)(points, grid.extents(), parameters);
        // SAFETY: the caller vouches for the kernel's accesses, and `Kernel::new` matched its types.
        unsafe { self.launch_untyped(&kernel.source, grid, P::untyped(arguments).as_ref(), &on_host) }
            .map_err(|error| error.during(kernel.source.name()))
    }

    /// As [`launch`](Self::launch), for a kernel whose parameters are known only at run time. On the CPU,
    /// `on_host` is called from several threads with ranges of the points, which count with x fastest.
    ///
    /// # Safety
    /// As for [`launch`](Self::launch).
    #[doc(hidden)]
    pub unsafe fn launch_source(
        &self,
        kernel: &UserKernel,
        grid: Grid,
        arguments: &[Argument<'_>],
        on_host: &(dyn Fn(Range<usize>) + Sync),
    ) -> Result<()> {
        let expected =
            kernel.parameters().iter().map(|(name, parameter)| (name.as_str(), Kind::from(*parameter)));
        let launched = check_arguments(expected, arguments).and_then(|()| {
            let given = arguments.iter().filter_map(|argument| match *argument {
                Argument::Array(variable) => Some(Untyped(Given::Array(&variable.view))),
                Argument::Value(value) => Some(Untyped(Given::Value(value))),
                Argument::Mask(_) => None,
            });
            // SAFETY: the caller vouches for the kernel's accesses, and the arguments match its parameters.
            unsafe { self.launch_untyped(kernel, grid, &given.collect::<Vec<_>>(), on_host) }
        });
        launched.map_err(|error| error.during(kernel.name()))
    }

    /// Compiles a kernel for the grid's block without running it.
    pub fn prepare_kernel<P>(&self, kernel: &Kernel<P>, grid: Grid) -> Result<()> {
        self.check_types(&kernel.source)
            .and_then(|()| self.turn().compile(|device| device.prepare_kernel(&kernel.source, grid.block())))
            .map_err(|error| error.during(kernel.source.name()))
    }

    fn check_types(&self, kernel: &UserKernel) -> Result<()> {
        kernel.parameters().iter().try_for_each(|(_, parameter)| self.check_type(parameter.dtype()))
    }

    unsafe fn launch_untyped(
        &self,
        kernel: &UserKernel,
        grid: Grid,
        given: &[Untyped<'_>],
        on_host: &(dyn Fn(Range<usize>) + Sync),
    ) -> Result<()> {
        self.check_types(kernel)?;
        let arrays = kernel.parameters().iter().zip(given).filter_map(|((name, parameter), given)| {
            let touch = if matches!(parameter, Parameter::Output(_)) { Touch::Write } else { Touch::Read };
            if let Given::Array(view) = given.0 { Some((name, view, touch)) } else { None }
        });
        for (k, (name, view, touch)) in arrays.clone().enumerate() {
            self.check_owner(view.owner(), format_args!("`{name}`"))?;
            let clash = arrays.clone().take(k).find(|&(_, other, others)| {
                (touch, others) != (Touch::Read, Touch::Read) && view.overlaps(other)
            });
            if let Some((other, ..)) = clash {
                let message =
                    format!("`{name}` overlaps `{other}`, and one of them is written; pass the array once");
                return Err(Error::new(ErrorKind::Overlap, message));
            }
        }
        let points: usize = grid.extents().iter().product();
        if points == 0 {
            return Ok(());
        }

        let argument = |given: &Untyped<'_>| match given.0 {
            Given::Array(view) => KernelArgument::Array(view.location()),
            Given::Value(value) => KernelArgument::Value(value),
        };
        let arguments: SmallVec<[KernelArgument; 12]> = given.iter().map(argument).collect();
        let launch = KernelLaunch::new(kernel, [grid.extents(), grid.block()], &arguments, on_host);
        let bytes = || arrays.clone().map(|(_, view, _)| view.bytes()).sum::<usize>();
        let _span =
            tracing::debug_span!("kernel", name = kernel.name(), len = points, bytes = bytes()).entered();
        let mut turn = self.turn_to_queue();
        if self.could_stall(&turn) {
            turn.compile(|device| device.prepare_kernel(kernel, grid.block()))?;
        }
        arrays.clone().try_for_each(|(_, view, touch)| turn.order(&view.allocation, touch))?;
        // SAFETY: the kernel stays within its arrays, which are checked and ordered, and the turn is ours.
        turn.with_room(|turn| unsafe { turn.device.launch_kernel(turn.stream, &launch) })
    }
}
