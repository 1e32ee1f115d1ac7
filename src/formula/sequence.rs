//! Tuples and arrays of statements. A bound tuple is a chain of pairs.

use std::slice::Iter;

use devmath_hal::{ProgramBuilder, STREAMING_STEP, Scalar, Terms, Value};
use devmath_host::compiled::{Body, Operands};

use super::Bindings;
use super::statement::{Assignment, Pass, Statement, Step, StepOutput, Stores};
use super::values::Values;
use crate::Result;
use crate::reduce::{Reduction, Summing};

#[derive(Clone, Copy)]
pub struct Then<A, B>(A, B);

#[derive(Clone, Copy)]
pub struct Each<S, const N: usize>([S; N]);

macro_rules! chain_type {
    ($last:ty) => { $last };
    ($first:ty, $($rest:ty),+) => { Then<$first, chain_type!($($rest),+)> };
}

macro_rules! chain {
    ($last:expr) => { $last };
    ($first:expr, $($rest:expr),+) => { Then($first, chain!($($rest),+)) };
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
    (@one $($name:ident)+) => {
        #[allow(non_snake_case)]
        impl<$($name: Statement),+> Statement for ($($name,)+) {
            type Output = StepOutput<Self::Step>;
            type Step = chain_type!($($name::Step),+);

            #[inline]
            fn bind<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Step {
                let ($($name,)+) = self;
                chain!($($name.bind(bindings)),+)
            }
        }

        #[allow(non_snake_case)]
        impl<$($name: Assignment),+> Assignment for ($($name,)+) {
            type Stores = chain_type!($($name::Stores),+);

            #[inline]
            fn bind_stores<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Stores {
                let ($($name,)+) = self;
                chain!($($name.bind_stores(bindings)),+)
            }
        }
    };
}

tuples!(A B C D E F G H I J K L);

impl<A: Stores, B: Stores> Stores for Then<A, B> {
    const MASKED: bool = A::MASKED || B::MASKED;
    const IS_COSTLY: bool = A::IS_COSTLY || B::IS_COSTLY;

    type Row<const N: usize> = (A::Row<N>, B::Row<N>);

    fn lower_values(&self, builder: &mut ProgramBuilder, pending: &mut Vec<(usize, Value)>) -> Result<()> {
        self.0.lower_values(builder, pending)?;
        self.1.lower_values(builder, pending)
    }

    #[inline(always)]
    unsafe fn read<const N: usize>(&self, frame: Operands<'_>, first: usize) -> Self::Row<N> {
        // SAFETY: both were bound to `frame`, and take the same positions.
        unsafe { (self.0.read(frame, first), self.1.read(frame, first)) }
    }

    #[inline(always)]
    unsafe fn write<const N: usize>(&self, frame: Operands<'_>, first: usize, row: &Self::Row<N>) {
        // SAFETY: both were bound to `frame`, and take the same positions.
        unsafe {
            self.0.write(frame, first, &row.0);
            self.1.write(frame, first, &row.1);
        }
    }

    #[inline(always)]
    unsafe fn write_streaming(&self, frame: Operands<'_>, first: usize, row: &Self::Row<STREAMING_STEP>) {
        // SAFETY: both were bound to `frame`, and take the same positions.
        unsafe {
            self.0.write_streaming(frame, first, &row.0);
            self.1.write_streaming(frame, first, &row.1);
        }
    }
}

// SAFETY: it does only what its parts do.
unsafe impl<A: Body, B: Body> Body for Then<A, B> {
    type Lanes = (A::Lanes, B::Lanes);
    type Totals = (A::Totals, B::Totals);
    const REDUCTIONS: usize = A::REDUCTIONS + B::REDUCTIONS;
    const SCATTERS: bool = A::SCATTERS || B::SCATTERS;
    const SUMS_FLOATS: bool = A::SUMS_FLOATS || B::SUMS_FLOATS;
    const IS_COSTLY: bool = A::IS_COSTLY || B::IS_COSTLY;
    const STREAMS: bool = A::STREAMS && B::STREAMS;

    #[inline(always)]
    unsafe fn stream(&self, frame: Operands<'_>, first: usize) {
        // SAFETY: both were bound to `frame`, and a pair `STREAMS` only if both do.
        unsafe {
            self.0.stream(frame, first);
            self.1.stream(frame, first);
        }
    }

    #[inline(always)]
    fn start() -> Self::Lanes {
        (A::start(), B::start())
    }

    #[inline(always)]
    unsafe fn step<const N: usize>(
        &self,
        frame: Operands<'_>,
        first: usize,
        lanes: &mut Self::Lanes,
        lane: usize,
    ) {
        // SAFETY: both were bound to `frame`, and take the same positions.
        unsafe {
            self.0.step::<N>(frame, first, &mut lanes.0, lane);
            self.1.step::<N>(frame, first, &mut lanes.1, lane);
        }
    }

    #[inline(always)]
    unsafe fn terms<const N: usize>(
        &self,
        frame: Operands<'_>,
        first: usize,
        terms: &mut [Terms],
        at: usize,
    ) {
        // SAFETY: both were bound to `frame`, and take the same positions.
        unsafe {
            self.0.terms::<N>(frame, first, terms, at);
            self.1.terms::<N>(frame, first, &mut terms[A::REDUCTIONS..], at);
        }
    }

    #[inline(always)]
    fn fold(lanes: &Self::Lanes) -> Self::Totals {
        (A::fold(&lanes.0), B::fold(&lanes.1))
    }

    #[inline(always)]
    fn combine(left: Self::Totals, right: Self::Totals) -> Self::Totals {
        (A::combine(left.0, right.0), B::combine(left.1, right.1))
    }

    #[inline(always)]
    fn report(totals: Self::Totals, out: &mut [Scalar]) {
        A::report(totals.0, out);
        B::report(totals.1, &mut out[A::REDUCTIONS..]);
    }
}

impl<A: Step, B: Step> Step for Then<A, B> {
    const COUNT: usize = A::COUNT + B::COUNT;
    const STORES_RESULT: bool = A::STORES_RESULT || B::STORES_RESULT;

    type After<V: Values> = B::After<A::After<V>>;

    fn lower(&self, builder: &mut ProgramBuilder, summing: Summing) -> Result<()> {
        self.0.lower(builder, summing)?;
        self.1.lower(builder, summing)
    }

    fn describe(reductions: &mut Vec<Reduction>) {
        A::describe(reductions);
        B::describe(reductions);
    }

    #[inline]
    fn collect<V: Values>(before: V, totals: &mut Iter<'_, Scalar>) -> Self::After<V> {
        B::collect(A::collect(before, totals), totals)
    }

    fn each(&self, visit: &mut dyn FnMut(&dyn Pass) -> Result<()>) -> Result<()> {
        self.0.each(visit)?;
        self.1.each(visit)
    }
}

impl<S: Statement, const N: usize> Statement for [S; N] {
    type Output = [S::Output; N];
    type Step = Each<S::Step, N>;

    #[inline]
    fn bind<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Step {
        Each(self.each_ref().map(|statement| statement.bind(bindings)))
    }
}

// SAFETY: it does only what its parts do.
unsafe impl<S: Body, const COUNT: usize> Body for Each<S, COUNT> {
    type Lanes = [S::Lanes; COUNT];
    type Totals = [S::Totals; COUNT];
    const REDUCTIONS: usize = COUNT * S::REDUCTIONS;
    const SCATTERS: bool = S::SCATTERS;
    const SUMS_FLOATS: bool = S::SUMS_FLOATS;
    const IS_COSTLY: bool = S::IS_COSTLY;

    #[inline(always)]
    fn start() -> Self::Lanes {
        [S::start(); COUNT]
    }

    #[inline(always)]
    unsafe fn step<const N: usize>(
        &self,
        frame: Operands<'_>,
        first: usize,
        lanes: &mut Self::Lanes,
        lane: usize,
    ) {
        for (statement, lanes) in self.0.iter().zip(lanes) {
            // SAFETY: each was bound to `frame`, and takes the same positions.
            unsafe { statement.step::<N>(frame, first, lanes, lane) };
        }
    }

    #[inline(always)]
    unsafe fn terms<const N: usize>(
        &self,
        frame: Operands<'_>,
        first: usize,
        terms: &mut [Terms],
        at: usize,
    ) {
        for (k, statement) in self.0.iter().enumerate() {
            // SAFETY: each was bound to `frame`, and takes the same positions.
            unsafe { statement.terms::<N>(frame, first, &mut terms[k * S::REDUCTIONS..], at) };
        }
    }

    #[inline(always)]
    fn fold(lanes: &Self::Lanes) -> Self::Totals {
        lanes.each_ref().map(S::fold)
    }

    #[inline(always)]
    fn combine(left: Self::Totals, right: Self::Totals) -> Self::Totals {
        std::array::from_fn(|k| S::combine(left[k], right[k]))
    }

    #[inline(always)]
    fn report(totals: Self::Totals, out: &mut [Scalar]) {
        for (k, totals) in totals.into_iter().enumerate() {
            S::report(totals, &mut out[k * S::REDUCTIONS..]);
        }
    }
}

impl<S: Step, const N: usize> Step for Each<S, N> {
    const COUNT: usize = N * S::COUNT;
    const STORES_RESULT: bool = S::STORES_RESULT;

    type After<V: Values> = V::With<[StepOutput<S>; N]>;

    fn lower(&self, builder: &mut ProgramBuilder, summing: Summing) -> Result<()> {
        self.0.iter().try_for_each(|statement| statement.lower(builder, summing))
    }

    fn describe(reductions: &mut Vec<Reduction>) {
        (0..N).for_each(|_| S::describe(reductions));
    }

    #[inline]
    fn collect<V: Values>(before: V, totals: &mut Iter<'_, Scalar>) -> Self::After<V> {
        before.with(std::array::from_fn(|_| S::collect((), totals).finish()))
    }

    fn each(&self, visit: &mut dyn FnMut(&dyn Pass) -> Result<()>) -> Result<()> {
        self.0.iter().try_for_each(|statement| statement.each(visit))
    }
}
