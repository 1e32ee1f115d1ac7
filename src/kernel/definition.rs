//! A kernel's source, with its parameters as Rust types.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use devmath_hal::{Constant, Parameter, UserKernel};

use super::grid::Point;
use super::parameters::Parameters;
use crate::{Error, ErrorKind, Result};

/// Runs a range of the points of a grid with these extents.
type HostLoop<P> = dyn Fn(Range<usize>, [usize; 3], P) + Send + Sync;

/// A kernel of your own, in one source for every backend. `P` lists its parameters.
///
/// It belongs to no context. Each device compiles it at its first launch, through the kernel cache.
///
/// ```
/// use devmath::{Grid, Input, Kernel, Output};
/// # let ctx = devmath::Context::from_env()?;
///
/// let slope: Kernel<(Input<f32>, Output<f32>, f32)> = Kernel::from_source(
///     "KERNEL void slope(const f32 *u, f32 *du, f32 scale) {
///          du[POINT_X] = scale * (u[POINT_X + 1] - u[POINT_X]);
///      }",
/// )?;
/// let (u, du) = (ctx.upload(&[1.0, 4.0, 9.0])?, ctx.zeros(2)?);
/// // SAFETY: `u` has one element more than the grid, and each point writes its own.
/// unsafe { ctx.launch(&slope, Grid::new(&[2])?, (&u, &du, 0.5))? };
/// assert_eq!(ctx.download(&du)?, [1.5, 2.5]);
/// # Ok::<(), devmath::Error>(())
/// ```
#[derive(Clone)]
pub struct Kernel<P> {
    pub(super) source: UserKernel,
    pub(super) on_host: Option<Arc<HostLoop<P>>>,
}

impl<P: Parameters> Kernel<P> {
    /// Reads the one `KERNEL` in `source`. The CPU backends give it to the system's C compiler.
    pub fn from_source(source: &str) -> Result<Self> {
        Self::typed(UserKernel::parse(source)?)
    }

    /// As [`from_source`](Self::from_source), for the kernel with this name, and with numbers or element types for
    /// some names of the source: `&[("N", 8.into()), ("T", DType::F64.into())]`.
    pub fn named(source: &str, name: &str, constants: &[(&str, Constant)]) -> Result<Self> {
        Self::typed(UserKernel::select(source, Some(name), constants)?)
    }

    /// As [`from_source`](Self::from_source), with a closure that the CPU backends run in place of the source. They
    /// then need no compiler. The closure is called once for each point, from several threads.
    pub fn new(source: &str, on_host: impl Fn(Point, P) + Send + Sync + 'static) -> Result<Self> {
        let rows = move |mut points: Range<usize>, extents @ [nx, ny, _]: [usize; 3], parameters: P| {
            while !points.is_empty() {
                let (row, first) = (points.start / nx, points.start % nx);
                let (y, z, end) = (row % ny, row / ny, nx.min(first + points.len()));
                (first..end).for_each(|x| on_host(Point { x, y, z, extents }, parameters));
                points.start += end - first;
            }
        };
        Ok(Self { on_host: Some(Arc::new(rows)), ..Self::from_source(source)? })
    }

    fn typed(source: UserKernel) -> Result<Self> {
        check_parameters(&source, P::LIST).map(|()| Self { source, on_host: None })
    }
}

impl<P> fmt::Debug for Kernel<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Kernel({})", self.source.name())
    }
}

fn check_parameters(source: &UserKernel, in_rust: &[Parameter]) -> Result<()> {
    let declared = source.parameters().iter().map(|&(_, parameter)| parameter);
    if declared.clone().eq(in_rust.iter().copied()) {
        return Ok(());
    }
    let list = |parameters: &mut dyn Iterator<Item = Parameter>| {
        parameters.map(|parameter| parameter.to_string()).collect::<Vec<_>>().join(", ")
    };
    let message = format!(
        "the source of {} takes ({}), but in Rust it takes ({}); `const T *` is an `Input<T>` and `T *` an `Output<T>`",
        source.name(),
        list(&mut declared.clone()),
        list(&mut in_rust.iter().copied())
    );
    Err(Error::new(ErrorKind::TypeMismatch, message))
}
