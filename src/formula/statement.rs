//! What a run is made of, and the statements that store.

use std::marker::PhantomData;
use std::ops::Range;

use devmath_hal::{HostLoop, ProgramBuilder, STREAMING_STEP, Scalar, Terms, Value};
use devmath_host::compiled::{Body, BodyLoop, Operands, store_streaming};

use super::nodes::{Node, Place, costly_row};
use super::values::Values;
use super::{Bindings, Expr, Formula, Masked};
use crate::reduce::{Reduction, Summing};
use crate::{Buffer, DeviceScalar, Element, Result};

/// What [`Context::run`](crate::Context::run) takes: an assignment such as `x.set(..)`, a reduction
/// such as [`sum`](crate::sum), or a tuple or array of statements. It cannot be implemented outside
/// this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a statement",
    note = "store a formula with `buffer.set(formula)`, or reduce it with `sum(formula)`; a tuple holds at most twelve"
)]
pub trait Statement {
    /// What a run returns: `()` with no reduction, the value itself with one, and a tuple with two to
    /// twelve. An array of statements counts as one, whose value is an array.
    type Output;

    #[doc(hidden)]
    type Step: Step<After<()>: Values<Finished = Self::Output>>;

    #[doc(hidden)]
    fn bind<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Step;
}

/// A `set` statement or a tuple of them, as [`together`] takes. It cannot be implemented outside this crate.
pub trait Assignment {
    #[doc(hidden)]
    type Stores: Stores;

    #[doc(hidden)]
    fn bind_stores<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Stores;
}

/// Bound statements.
pub trait Step: Body + Copy + 'static {
    /// The number of statements.
    const COUNT: usize;

    /// Whether a reduction leaves its result on the device.
    const STORES_RESULT: bool = false;

    /// The results `V`, followed by those of these statements.
    type After<V: Values>: Values;

    fn lower(&self, builder: &mut ProgramBuilder, summing: Summing) -> Result<()>;

    /// Appends each reduction.
    fn describe(_reductions: &mut Vec<Reduction>) {}

    /// Takes each reduction's total. A run of no positions has none.
    fn collect<V: Values>(before: V, totals: &mut std::slice::Iter<'_, Scalar>) -> Self::After<V>;

    /// Visits each statement on its own.
    fn each(&self, visit: &mut dyn FnMut(&dyn Pass) -> Result<()>) -> Result<()> {
        visit(&BodyLoop(*self))
    }
}

pub type StepOutput<S> = <<S as Step>::After<()> as Values>::Finished;

/// Bound statements without their type: what one launch runs.
pub trait Pass {
    /// Its loop, unless it was written at run time.
    fn host_loop(&self) -> Option<&dyn HostLoop>;

    fn lower(&self, builder: &mut ProgramBuilder, summing: Summing) -> Result<()>;

    /// Visits each statement on its own, if there are several and one of them scatters.
    fn split(&self, visit: &mut dyn FnMut(&dyn Pass) -> Result<()>) -> Result<()>;
}

impl<S: Step> Pass for BodyLoop<S> {
    fn host_loop(&self) -> Option<&dyn HostLoop> {
        Some(self)
    }

    fn lower(&self, builder: &mut ProgramBuilder, summing: Summing) -> Result<()> {
        self.0.lower(builder, summing)
    }

    fn split(&self, visit: &mut dyn FnMut(&dyn Pass) -> Result<()>) -> Result<()> {
        // The constant keeps other formulas from having each statement compiled a second time.
        if const { S::SCATTERS && S::COUNT > 1 } { self.0.each(visit) } else { visit(self) }
    }
}

/// The bound stores of one statement, which reads everything before it writes anything.
pub trait Stores: Copy + Sync + 'static {
    const MASKED: bool;
    const IS_COSTLY: bool;

    /// The values for `N` positions.
    type Row<const N: usize>;

    /// Appends each operand with the value that it will take.
    fn lower_values(&self, builder: &mut ProgramBuilder, pending: &mut Vec<(usize, Value)>) -> Result<()>;

    /// # Safety
    /// As for [`Node::at`], at each of the `N` positions.
    unsafe fn read<const N: usize>(&self, frame: Operands<'_>, first: usize) -> Self::Row<N>;

    /// # Safety
    /// As for [`read`](Self::read), and no other thread touches these elements.
    unsafe fn write<const N: usize>(&self, frame: Operands<'_>, first: usize, row: &Self::Row<N>);

    /// # Safety
    /// As for [`write`](Self::write) and [`Body::stream`].
    unsafe fn write_streaming(&self, frame: Operands<'_>, first: usize, row: &Self::Row<STREAMING_STEP>);

    /// # Safety
    /// As for [`Body::run_group`].
    #[inline(always)]
    unsafe fn run_group(&self, frame: Operands<'_>, positions: Range<usize>) {
        // SAFETY: the group's positions are the run's, and its element is this thread's alone.
        positions.for_each(|position| unsafe {
            self.write::<1>(frame, position, &self.read::<1>(frame, position))
        });
    }
}

/// The statement that [`Buffer::set`] makes.
#[derive(Clone, Copy)]
#[must_use = "a statement does nothing until `Context::run` runs it"]
pub struct Set<T, P, E> {
    place: P,
    value: E,
    element: PhantomData<T>,
}

impl<T, P, E> Set<T, P, E> {
    #[inline]
    fn new(place: P, value: E) -> Self {
        Self { place, value, element: PhantomData }
    }
}

impl<T: Element> Buffer<T> {
    /// The statement `self[i] = value[i]`, for [`Context::run`](crate::Context::run).
    #[inline]
    pub fn set<E: Expr<T>>(&self, value: E) -> Set<T, &Self, E> {
        Set::new(self, value)
    }
}

impl<T: Element> DeviceScalar<T> {
    /// The statement `self = value`. Its run has one position, so it holds only other scalars.
    #[inline]
    pub fn set<E: Expr<T>>(&self, value: E) -> Set<T, &Buffer<T>, E> {
        self.0.set(value)
    }
}

impl<'b, T: Element> Formula<T, Masked<'b, T>> {
    /// The statement `buffer[mask[i]] = value[i]`, for each `i` in order.
    #[inline]
    pub fn set<E: Expr<T>>(self, value: E) -> Set<T, Masked<'b, T>, E> {
        Set::new(self.tree, value)
    }
}

/// The statement that [`together`] makes.
#[derive(Clone, Copy)]
#[must_use = "a statement does nothing until `Context::run` runs it"]
pub struct Together<A>(A);

/// One statement that sets several outputs, and reads all its inputs before it writes any.
///
/// The outputs are either all direct or all through one mask.
///
/// ```
/// # use devmath::together;
/// # let ctx = devmath::Context::from_env()?;
/// let (x, y) = (ctx.upload(&[1, 2])?, ctx.upload(&[3, 4])?);
/// ctx.run(together((x.set(&y), y.set(&x))))?; // a swap
/// assert_eq!((ctx.download(&x)?, ctx.download(&y)?), (vec![3, 4], vec![1, 2]));
/// # Ok::<(), devmath::Error>(())
/// ```
#[inline]
pub fn together<A: Assignment>(assignments: A) -> Together<A> {
    Together(assignments)
}

impl<T: Element, P: Expr<T, Node: Place>, E: Expr<T>> Assignment for Set<T, P, E> {
    type Stores = Set<T, P::Node, E::Node>;

    #[inline]
    fn bind_stores<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Stores {
        let place = self.place.bind(bindings);
        bindings.write(place.operand());
        Set::new(place, self.value.bind(bindings))
    }
}

impl<T: Element, P: Expr<T, Node: Place>, E: Expr<T>> Statement for Set<T, P, E> {
    type Output = ();
    type Step = Together<<Self as Assignment>::Stores>;

    #[inline]
    fn bind<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Step {
        bindings.begin_statement();
        Together(self.bind_stores(bindings))
    }
}

impl<A: Assignment> Statement for Together<A> {
    type Output = ();
    type Step = Together<A::Stores>;

    #[inline]
    fn bind<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Step {
        bindings.begin_statement();
        Together(self.0.bind_stores(bindings))
    }
}

impl<T: Element, P: Place<Element = T>, E: Node<Element = T>> Stores for Set<T, P, E> {
    const MASKED: bool = P::MASKED;
    const IS_COSTLY: bool = E::IS_COSTLY;

    type Row<const N: usize> = [T; N];

    fn lower_values(&self, builder: &mut ProgramBuilder, pending: &mut Vec<(usize, Value)>) -> Result<()> {
        pending.push((self.place.operand(), self.value.lower(builder)?));
        Ok(())
    }

    #[inline(always)]
    #[allow(
        clippy::needless_range_loop,
        reason = "an iterator would be more code to optimise in every formula"
    )]
    unsafe fn read<const N: usize>(&self, frame: Operands<'_>, first: usize) -> [T; N] {
        if const { E::IS_COSTLY } {
            // SAFETY: `frame` has the value's operands, and the run has the `N` positions from `first`.
            return unsafe { costly_row(&self.value, frame, first) };
        }
        let mut row = [T::zeroed(); N];
        for lane in 0..N {
            // SAFETY: `frame` has the value's operands, and the run has the `N` positions from `first`.
            row[lane] = unsafe { self.value.at(frame, first + lane) };
        }
        row
    }

    #[inline(always)]
    #[allow(clippy::needless_range_loop, reason = "as for read")]
    unsafe fn write<const N: usize>(&self, frame: Operands<'_>, first: usize, row: &[T; N]) {
        for lane in 0..N {
            // SAFETY: the run has this position, and no other thread touches its element.
            unsafe { *self.place.address(frame, first + lane) = row[lane] };
        }
    }

    #[inline(always)]
    unsafe fn write_streaming(&self, frame: Operands<'_>, first: usize, row: &[T; STREAMING_STEP]) {
        // SAFETY: the `STREAMING_STEP` elements from `first` are the run's, aligned, and this thread's alone.
        unsafe { store_streaming(self.place.address(frame, first), row) }
    }

    // Through memory, each addition of a sparse row would wait for the store of the one before.
    #[inline(always)]
    unsafe fn run_group(&self, frame: Operands<'_>, positions: Range<usize>) {
        // SAFETY: the group has a position, and each names this element, which is this thread's alone.
        unsafe {
            let element = self.place.address(frame, positions.start);
            let mut value = *element;
            for position in positions {
                value = self.value.at(frame.carrying(self.place.operand(), value.into()), position);
            }
            *element = value;
        }
    }
}

// SAFETY: it reads and writes the operands that `lower` loads and stores.
unsafe impl<S: Stores> Body for Together<S> {
    type Lanes = ();
    type Totals = ();
    const REDUCTIONS: usize = 0;
    const SCATTERS: bool = S::MASKED;
    const SUMS_FLOATS: bool = false;
    const IS_COSTLY: bool = S::IS_COSTLY;
    const STREAMS: bool = !S::MASKED;

    #[inline(always)]
    unsafe fn run_group(&self, frame: Operands<'_>, positions: Range<usize>) {
        // SAFETY: the positions are one whole group, as the stores need too.
        unsafe { self.0.run_group(frame, positions) }
    }

    #[inline(always)]
    unsafe fn stream(&self, frame: Operands<'_>, first: usize) {
        // SAFETY: a body that `STREAMS` has only direct stores, and these positions are this thread's.
        unsafe { self.0.write_streaming(frame, first, &self.0.read::<STREAMING_STEP>(frame, first)) }
    }

    #[inline(always)]
    fn start() {}

    #[inline(always)]
    unsafe fn step<const N: usize>(&self, frame: Operands<'_>, first: usize, (): &mut (), _: usize) {
        // SAFETY: `frame` has the stores' operands, and the `N` positions from `first` are this thread's.
        unsafe { self.0.write::<N>(frame, first, &self.0.read::<N>(frame, first)) }
    }

    #[inline(always)]
    unsafe fn terms<const N: usize>(&self, frame: Operands<'_>, first: usize, _: &mut [Terms], _: usize) {
        // SAFETY: `step` needs the same frame and positions, and a store has no lanes.
        unsafe { self.step::<N>(frame, first, &mut (), 0) }
    }

    #[inline(always)]
    fn fold((): &()) {}

    #[inline(always)]
    fn combine((): (), (): ()) {}

    #[inline(always)]
    fn report((): (), _: &mut [Scalar]) {}
}

impl<S: Stores> Step for Together<S> {
    const COUNT: usize = 1;

    type After<V: Values> = V;

    fn lower(&self, builder: &mut ProgramBuilder, _: Summing) -> Result<()> {
        let mut pending = Vec::new();
        self.0.lower_values(builder, &mut pending)?;
        pending.into_iter().try_for_each(|(operand, value)| builder.store(operand, value))
    }

    #[inline]
    fn collect<V: Values>(before: V, _: &mut std::slice::Iter<'_, Scalar>) -> V {
        before
    }
}
