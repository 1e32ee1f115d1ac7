//! The work that is timed, each piece with the check of its results.

mod check;
mod copies;
pub mod exchanges;
mod fused;
pub mod halos;
pub mod kernels;
mod masked;
pub mod matrices;
mod scripts;
pub mod sections;
mod streaming;
mod sums;
mod transposes;

use std::rc::Rc;

use devmath::hal::{Location, Memory};
use devmath::{Buffer, Context, Element};

pub use self::copies::{Transfer, device_copy};
pub use self::fused::{ALPHA, Calls, MANY, add2s2_many, cg_update, glsc3_many, gram_schmidt, mixed_calls};
pub use self::masked::{MASKED, Masked, scattered_product};
pub use self::scripts::{SCRIPTED, arrhenius};
pub use self::streaming::{SCALARS, STREAMING, Streaming};
pub use self::sums::{Exponents, REDUCTIONS, Reduction, cancelling_dot};
pub use self::transposes::{
    SHAPES, Shape, Transposes, component_shapes, cube_shapes, drawn_shapes, field_shapes, plane_shapes,
};

/// Does the work so many times, and gives the values of the last time's reductions.
type Run = dyn Fn(usize) -> anyhow::Result<Vec<f64>>;

/// Has the work done once, and looks at its results.
type Check = dyn Fn(&Run) -> anyhow::Result<()>;

/// Work on particular arrays that can be repeated, and a check of its results.
#[derive(Clone)]
pub struct Workload {
    bytes: usize,
    operands: Vec<Location>,
    run: Rc<Run>,
    /// It holds the arrays too, so they outlive a peer's use of `operands`.
    check: Rc<Check>,
}

impl Workload {
    fn new<T: Element, V: IntoIterator<Item = f64>>(
        bytes: usize,
        operands: &[Buffer<T>],
        call: impl Fn() -> devmath::Result<V> + 'static,
        check: impl Fn(&Run) -> anyhow::Result<()> + 'static,
    ) -> devmath::Result<Self> {
        let held = operands.to_vec();
        Ok(Self {
            bytes,
            operands: operands.iter().map(locate).collect::<Result<_, _>>()?,
            run: Rc::new(move |calls| {
                (1..calls).try_for_each(|_| call().map(drop))?;
                Ok(call()?.into_iter().collect())
            }),
            check: Rc::new(move |run| {
                let _ = &held;
                check(run)
            }),
        })
    }

    /// Work that holds its own arrays. `run` is as in [`done_by`](Self::done_by), and `check` has it done once.
    pub fn of_program(
        bytes: usize,
        run: impl Fn(usize) -> anyhow::Result<Vec<f64>> + 'static,
        check: impl Fn(&Run) -> anyhow::Result<()> + 'static,
    ) -> Self {
        Self { bytes, operands: Vec::new(), run: Rc::new(run), check: Rc::new(check) }
    }

    /// The least number of bytes that one call must move.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Where the arrays lie, in the order of the routine's arguments.
    pub fn operands(&self) -> &[Location] {
        &self.operands
    }

    /// The same work on the same arrays and with the same check, done by a peer.
    ///
    /// `run` makes as many calls as it is told, at least one, and gives the last one's reductions.
    #[must_use]
    pub fn done_by(&self, run: impl Fn(usize) -> anyhow::Result<Vec<f64>> + 'static) -> Self {
        Self { run: Rc::new(run), ..self.clone() }
    }

    /// The same work with a wait for the device after each call.
    #[must_use]
    pub fn with_waits(&self, ctx: &Context) -> Self {
        let (ctx, run) = (ctx.clone(), Rc::clone(&self.run));
        self.done_by(move |calls| {
            (0..calls).try_fold(Vec::new(), |_, _| {
                let values = run(1)?;
                ctx.synchronize()?;
                Ok(values)
            })
        })
    }

    /// Makes so many calls, at least one. A device may still be at work on them when this returns.
    pub fn run(&self, calls: usize) -> anyhow::Result<Vec<f64>> {
        (self.run)(calls.max(1))
    }

    /// Checks that earlier calls left ordinary numbers, and that one more gives the right results.
    pub fn check(&self) -> anyhow::Result<()> {
        (self.check)(&*self.run)
    }
}

fn locate<T: Element>(buffer: &Buffer<T>) -> devmath::Result<Location> {
    let (memory, before) = buffer.context().with_native(|native| native.memory(buffer))?;
    Ok(Memory(memory.expose_provenance()).at(before * size_of::<T>()))
}

/// The outcome of a call that has no reduction.
fn no_values((): ()) -> [f64; 0] {
    []
}
