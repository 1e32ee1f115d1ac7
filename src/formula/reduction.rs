//! The statements that give one value for a whole run.

use std::marker::PhantomData;

use bytemuck::Zeroable;
use devmath_hal::tree::{LANES, fold_lanes};
use devmath_hal::{Arithmetic, BinaryOp, ProgramBuilder, ReduceOp, Scalar, Terms};
use devmath_host::compiled::{Body, Operands};

use super::nodes::{Binary, Node, Times, costly_row};
use super::statement::{Statement, Step};
use super::values::Values;
use super::{Bindings, Expr};
use crate::reduce::{Reduction, Summing};
use crate::{Buffer, DeviceScalar, Element, Float, Number, Real, Result};

/// The statement `Σ x`. Its value is 0 where there are no positions.
///
/// Each term is rounded in its own type. `f32` terms are added in `f64`, and integers in `i64`,
/// so convert first where a product of `i32` may wrap.
/// The order of the additions depends on nothing but the positions, and [`Sums::Exact`](crate::Sums) makes it
/// not matter.
///
/// `sum(x).store(&scalar)` leaves the value in a [`DeviceScalar`] instead, as it does for any reduction.
#[inline]
pub fn sum<T: Element, X: Expr<T>>(x: X) -> Reduce<T, Sum, X> {
    Reduce(PhantomData, x)
}

/// The statement `Σ x·y`, summed as [`sum`] does. It does not conjugate.
#[inline]
pub fn dot<T: Number, X: Expr<T>, Y: Expr<T>>(x: X, y: Y) -> Reduce<T, Sum, Binary<Times, X, Y>> {
    sum(Binary(Times, x, y))
}

/// The statement `√(Σ x·x)`, summed as [`sum`] does. The root is taken before any rounding to `f32`.
///
/// Unlike BLAS's `nrm2` it does not scale, so a square can overflow or vanish: in `f32`, beyond about
/// 1e19 and below 1e-23.
#[inline]
pub fn norm<T: Float, X: Expr<T>>(x: X) -> Reduce<T, Norm, X> {
    Reduce(PhantomData, x)
}

/// The statement that finds the smallest `x`. NaN propagates, and -0 is below +0.
/// With no positions its value is +∞, or the largest integer.
#[inline]
pub fn min<T: Real, X: Expr<T>>(x: X) -> Reduce<T, Min, X> {
    Reduce(PhantomData, x)
}

/// The statement that finds the largest `x`. NaN propagates, and +0 is above -0.
/// With no positions its value is -∞, or the least integer.
#[inline]
pub fn max<T: Real, X: Expr<T>>(x: X) -> Reduce<T, Max, X> {
    Reduce(PhantomData, x)
}

/// A reduction of kind `K` over a formula `X` of `T`.
#[derive(Clone, Copy)]
#[must_use = "a statement does nothing until `Context::run` runs it"]
pub struct Reduce<T, K, X>(PhantomData<(T, K)>, X);

pub trait Kind<T: Element>: Copy + Sync + 'static {
    const OP: ReduceOp;
    /// Whether terms are squared and the total's root is taken.
    const EUCLIDEAN: bool = false;
    type Accumulator: Arithmetic;
    type Result: Element;

    const REDUCTION: Reduction = Reduction { op: Self::OP, euclidean: Self::EUCLIDEAN, term: T::DTYPE };
    const STORES_RESULT: bool = false;
    /// The results `V` of a run, followed by this one if the run returns it.
    type After<V: Values>: Values;

    fn append<V: Values>(before: V, result: impl FnOnce() -> Self::Result) -> Self::After<V>;
}

#[derive(Clone, Copy)]
pub struct Sum;
#[derive(Clone, Copy)]
pub struct Norm;
#[derive(Clone, Copy)]
pub struct Min;
#[derive(Clone, Copy)]
pub struct Max;
/// The kind `K`, with its result left on the device.
#[derive(Clone, Copy)]
pub struct Kept<K>(K);

/// The items of a kind whose result a run returns.
macro_rules! returned {
    () => {
        type After<V: Values> = V::With<Self::Result>;

        #[inline]
        fn append<V: Values>(before: V, result: impl FnOnce() -> Self::Result) -> Self::After<V> {
            before.with(result())
        }
    };
}

impl<T: Element, K: Kind<T>> Kind<T> for Kept<K> {
    const OP: ReduceOp = K::OP;
    const EUCLIDEAN: bool = K::EUCLIDEAN;
    const STORES_RESULT: bool = true;
    type Accumulator = K::Accumulator;
    type Result = K::Result;
    type After<V: Values> = V;

    fn append<V: Values>(before: V, _: impl FnOnce() -> K::Result) -> V {
        before
    }
}

impl<T: Element> Kind<T> for Sum {
    const OP: ReduceOp = ReduceOp::Sum;
    type Accumulator = T::Accumulator;
    type Result = T::Sum;
    returned!();
}

impl<T: Element> Kind<T> for Norm {
    const OP: ReduceOp = ReduceOp::Sum;
    const EUCLIDEAN: bool = true;
    type Accumulator = T::Accumulator;
    type Result = T;
    returned!();
}

impl<T: Element> Kind<T> for Min {
    const OP: ReduceOp = ReduceOp::Min;
    type Accumulator = T;
    type Result = T;
    returned!();
}

impl<T: Element> Kind<T> for Max {
    const OP: ReduceOp = ReduceOp::Max;
    type Accumulator = T;
    type Result = T;
    returned!();
}

impl<T: Element, K: Kind<T, After<()> = (<K as Kind<T>>::Result,)>, X: Expr<T>> Statement
    for Reduce<T, K, X>
{
    type Output = K::Result;
    type Step = Reduce<T, K, X::Node>;

    #[inline]
    fn bind<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Step {
        bindings.begin_reduction(None);
        Reduce(PhantomData, self.1.bind(bindings))
    }
}

/// The statement that [`Reduce::store`] makes.
#[derive(Clone, Copy)]
#[must_use = "a statement does nothing until `Context::run` runs it"]
pub struct Store<'s, T: Element, K: Kind<T>, X>(X, &'s DeviceScalar<K::Result>);

impl<T: Element, K: Kind<T>, X: Expr<T>> Reduce<T, K, X> {
    /// The statement that leaves the result in a scalar on the device. The run does not return it, and on
    /// one rank need not wait for it.
    pub fn store(self, scalar: &DeviceScalar<K::Result>) -> Store<'_, T, K, X> {
        Store(self.1, scalar)
    }

    /// The statement that reduces only along these axes, counted from 0, and leaves the results in `results`. That has
    /// the formula's shape without the axes, or with an extent of 1 along them.
    ///
    /// Each result has the bits of the whole reduction of its slice. The statement needs a run to itself.
    ///
    /// ```
    /// # use devmath::{Array, Layout, sum};
    /// # let ctx = devmath::Context::from_env()?;
    /// let u = Array::from_buffer(ctx.upload(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?, Layout::column_major(&[2, 3])?)?;
    /// let columns = ctx.zeros(3)?;
    /// ctx.run(sum(&u).along(&[0], &columns))?;
    /// assert_eq!(ctx.download(&columns)?, [3.0, 7.0, 11.0]);
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn along<'s>(self, axes: &'s [usize], results: &'s Buffer<K::Result>) -> AlongAxes<'s, T, K, X> {
        AlongAxes(self.1, axes, results)
    }
}

/// The statement that [`Reduce::along`] makes.
#[derive(Clone, Copy)]
#[must_use = "a statement does nothing until `Context::run` runs it"]
pub struct AlongAxes<'s, T: Element, K: Kind<T>, X>(X, &'s [usize], &'s Buffer<K::Result>);

impl<T: Element, K: Kind<T>, X: Expr<T>> Statement for AlongAxes<'_, T, K, X> {
    type Output = ();
    type Step = Reduce<T, Kept<K>, X::Node>;

    #[inline]
    fn bind<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Step {
        bindings.begin_reduction_along(self.1, &self.2.untyped, K::REDUCTION);
        Reduce(PhantomData, self.0.bind(bindings))
    }
}

impl<T: Element, K: Kind<T>, X: Expr<T>> Statement for Store<'_, T, K, X> {
    type Output = ();
    type Step = Reduce<T, Kept<K>, X::Node>;

    #[inline]
    fn bind<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Step {
        bindings.begin_reduction(Some(&self.1.0.untyped));
        Reduce(PhantomData, self.0.bind(bindings))
    }
}

impl<T: Element, K: Kind<T>, X: Node<Element = T>> Reduce<T, K, X> {
    /// The values at `N` positions from `first`, if they must be computed together.
    ///
    /// # Safety
    /// As for [`costly_row`].
    #[inline(always)]
    unsafe fn ahead<const N: usize>(&self, frame: Operands<'_>, first: usize) -> Option<[T; N]> {
        // SAFETY: `frame` has the term's operands, and the run has those positions.
        if const { X::IS_COSTLY } { Some(unsafe { costly_row(&self.1, frame, first) }) } else { None }
    }

    /// # Safety
    /// As for [`Node::at`], at `first + offset`.
    #[inline(always)]
    unsafe fn term<const N: usize>(
        &self,
        ahead: &Option<[T; N]>,
        frame: Operands<'_>,
        first: usize,
        offset: usize,
    ) -> K::Accumulator {
        let x = match ahead {
            Some(row) if const { X::IS_COSTLY } => row[offset],
            // SAFETY: `frame` has the term's operands, and the position is below the run's length.
            _ => unsafe { self.1.at(frame, first + offset) },
        };
        let term = if K::EUCLIDEAN { T::binary(BinaryOp::Mul, x, x) } else { x };
        Arithmetic::convert_from(term.into())
    }
}

// SAFETY: it reads the operands that `lower` loads.
unsafe impl<T: Element, K: Kind<T>, X: Node<Element = T>> Body for Reduce<T, K, X> {
    type Lanes = [K::Accumulator; LANES];
    type Totals = K::Accumulator;
    const REDUCTIONS: usize = 1;
    const SCATTERS: bool = false;
    const SUMS_FLOATS: bool = matches!(K::OP, ReduceOp::Sum) && ReduceOp::ExactSum.suits(T::DTYPE);
    const IS_COSTLY: bool = X::IS_COSTLY;

    #[inline(always)]
    fn start() -> Self::Lanes {
        [Arithmetic::convert_from(K::OP.identity(K::Accumulator::DTYPE)); LANES]
    }

    #[inline(always)]
    unsafe fn step<const N: usize>(
        &self,
        frame: Operands<'_>,
        first: usize,
        lanes: &mut Self::Lanes,
        lane: usize,
    ) {
        let mut complex_terms = [K::Accumulator::zeroed(); N];
        // SAFETY: `frame` has the term's operands, and the run has the `N` positions from `first`.
        let ahead = unsafe { self.ahead::<N>(frame, first) };
        for offset in 0..N {
            // SAFETY: as above.
            let term = unsafe { self.term(&ahead, frame, first, offset) };
            if const { T::DTYPE.is_complex() } {
                complex_terms[offset] = term;
            } else {
                lanes[lane + offset] = Self::combine(lanes[lane + offset], term);
            }
        }
        // A complex sum goes part by part, which the compiler vectorises only as a flat row of parts.
        if const { T::DTYPE.is_complex() } {
            let totals: &mut [f64] = bytemuck::cast_slice_mut(&mut lanes[lane..lane + N]);
            let parts: &[f64] = bytemuck::cast_slice(&complex_terms);
            totals.iter_mut().zip(parts).for_each(|(total, part)| *total += part);
        }
    }

    #[inline(always)]
    #[allow(
        clippy::needless_range_loop,
        reason = "an iterator would be more code to optimise in every formula"
    )]
    unsafe fn terms<const N: usize>(
        &self,
        frame: Operands<'_>,
        first: usize,
        terms: &mut [Terms],
        at: usize,
    ) {
        let row = &mut terms[0].values_mut()[at..][..N];
        // SAFETY: `frame` has the term's operands, and the run has the `N` positions from `first`.
        let ahead = unsafe { self.ahead::<N>(frame, first) };
        for offset in 0..N {
            // SAFETY: as above.
            row[offset] = unsafe { self.term(&ahead, frame, first, offset) };
        }
    }

    #[inline(always)]
    fn fold(lanes: &Self::Lanes) -> K::Accumulator {
        fold_lanes(*lanes, Self::combine)
    }

    #[inline(always)]
    fn combine(left: K::Accumulator, right: K::Accumulator) -> K::Accumulator {
        Arithmetic::binary(const { K::OP.combiner() }, left, right)
    }

    #[inline(always)]
    fn report(total: K::Accumulator, out: &mut [Scalar]) {
        out[0] = total.into();
    }
}

impl<T: Element, K: Kind<T>, X: Node<Element = T>> Step for Reduce<T, K, X> {
    const COUNT: usize = 1;

    const STORES_RESULT: bool = K::STORES_RESULT;

    type After<V: Values> = K::After<V>;

    fn lower(&self, builder: &mut ProgramBuilder, summing: Summing) -> Result<()> {
        let term = self.1.lower(builder)?;
        K::REDUCTION.lower(builder, term, summing)
    }

    fn describe(reductions: &mut Vec<Reduction>) {
        reductions.push(K::REDUCTION);
    }

    #[inline]
    fn collect<V: Values>(before: V, totals: &mut std::slice::Iter<'_, Scalar>) -> Self::After<V> {
        let total = totals.next();
        K::append(before, || match total {
            // Read in place: a copy of a whole `Scalar` that has just been written waits for all earlier stores.
            Some(total) if K::REDUCTION.keeps(total, K::Result::DTYPE) => Arithmetic::convert_from(*total),
            _ => {
                let total = total.copied().unwrap_or_else(|| K::REDUCTION.of_nothing());
                Arithmetic::convert_from(K::REDUCTION.result(total, K::Result::DTYPE))
            }
        })
    }
}
