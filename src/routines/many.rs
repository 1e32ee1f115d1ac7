//! Routines over any number of vectors, which run in compiled groups of a few.

use std::borrow::Borrow;

use devmath_hal::tree::{CHUNK, Pairwise};
use devmath_hal::{Arithmetic, BinaryOp, DefaultFloatMode, ProgramBuilder, ReduceOp, Scalar, Value};
use devmath_host::compiled::Operands;

use crate::formula::Bindings;
use crate::formula::nodes::Node;
use crate::layout::Section;
use crate::reduce::Reduction;
use crate::run::{Call, Job, Named, Partials, Queued, Reductions, Scope, call};
use crate::{Buffer, Context, Error, ErrorKind, Expr, Formula, Number, Result, Sums, room, sum};

/// # Many vectors at once
///
/// The lists may hold buffers or references to them. Each vector is read once, and the others once for
/// every eight, or on `host` from the cache.
impl Context {
    /// `y = y + t`, where `t` starts at 0 and takes `t = t + xs[k]·ss[k]` for each `k` in order.
    ///
    /// With more than four vectors it takes one more from the pool for `t`.
    #[doc(alias("device_add2s2_many", "maxpy"))]
    pub fn add2s2_many<T: Number>(
        &self,
        y: &Buffer<T>,
        xs: &[impl Borrow<Buffer<T>>],
        ss: &[T],
    ) -> Result<()> {
        if xs.len() != ss.len() {
            let message =
                format!("add2s2_many: `xs` has {} vectors but `ss` has {} scalars", xs.len(), ss.len());
            return Err(Error::new(ErrorKind::LengthMismatch, message));
        }
        let terms = room::collect(xs.iter().map(Borrow::borrow).zip(ss.iter().copied()));
        self.add_terms(y, &terms.map_err(|error| error.during("add2s2_many"))?)
    }

    /// For each `k`, `Σ (w·vs[k])·c`, with the bits that [`glsc3`](Self::glsc3) gives. There is one wait and
    /// one collective for them all.
    #[doc(alias("device_glsc3_many", "mdot"))]
    pub fn glsc3_many<T: Number>(
        &self,
        w: &Buffer<T>,
        vs: &[impl Borrow<Buffer<T>>],
        c: &Buffer<T>,
    ) -> Result<Vec<T::Sum>> {
        let sums = room::collect(vs.iter().map(Borrow::borrow)).and_then(|vs| self.weighted_dots(w, &vs, c));
        sums.map_err(|error| error.during("glsc3_many"))
    }

    fn add_terms<T: Number>(&self, y: &Buffer<T>, terms: &[Term<'_, T>]) -> Result<()> {
        let arguments = [y.place()];
        let call = Call::new(&["add2s2_many", "y"], &arguments);
        let named = |error: Error| error.during(call.routine());
        self.check_as(call, y.set(y)).map_err(named)?;
        for (k, &(xs, _)) in terms.iter().enumerate() {
            self.check_as(call!(add2s2_many, y, xs).at(k), y.set(xs)).map_err(named)?;
        }

        let zero = T::zero();
        if terms.len() <= 4 {
            return match *terms {
                [a] => self.run_as(call, y.set(y + chain(zero, [a]))),
                [a, b] => self.run_as(call, y.set(y + chain(zero, [a, b]))),
                [a, b, c] => self.run_as(call, y.set(y + chain(zero, [a, b, c]))),
                [a, b, c, d] => self.run_as(call, y.set(y + chain(zero, [a, b, c, d]))),
                _ => self.run_as(call, y.set(y + zero)),
            };
        }

        if has_sections(terms.iter().map(|&(x, _)| x).chain([y])) {
            let t = like(self, y).map_err(named)?;
            return self.add_in_groups(call, y, &t, terms);
        }
        let block = self.block_len::<T>().unwrap_or(usize::MAX).min(y.len());
        let t = Buffer::uninitialised(self, block).map_err(named)?;
        for start in (0..y.len()).step_by(block.max(1)) {
            let part = start..y.len().min(start + block);
            let views = room::try_collect(terms.iter().map(|(x, _)| x.view(part.clone()))).map_err(named)?;
            let terms = room::collect(views.iter().zip(terms).map(|(x, &(_, s))| (x, s))).map_err(named)?;
            self.add_in_groups(call, &y.view(part.clone())?, &t.view(..part.len())?, &terms)?;
        }
        Ok(())
    }

    /// There are more than four terms. The first group takes the odd ones, and only the last writes `y`, which
    /// may be one of the vectors.
    fn add_in_groups<T: Number>(
        &self,
        call: Call<'_>,
        y: &Buffer<T>,
        t: &Buffer<T>,
        terms: &[Term<'_, T>],
    ) -> Result<()> {
        let ((odd, fours), zero) = (terms.split_at((terms.len() - 1) % 4 + 1), T::zero());
        match *odd {
            [a] => self.run_as(call, t.set(chain(zero, [a])))?,
            [a, b] => self.run_as(call, t.set(chain(zero, [a, b])))?,
            [a, b, c] => self.run_as(call, t.set(chain(zero, [a, b, c])))?,
            _ => self.run_as(call, t.set(chain(zero, [odd[0], odd[1], odd[2], odd[3]])))?,
        }
        let (middle, last) = fours.split_at(fours.len() - 4);
        let (eights, fours) = middle.as_chunks::<8>();
        eights.iter().try_for_each(|&group| self.run_as(call, t.set(chain(t, group))))?;
        fours.as_chunks::<4>().0.iter().try_for_each(|&group| self.run_as(call, t.set(chain(t, group))))?;
        self.run_as(call, y.set(y + chain(t, [last[0], last[1], last[2], last[3]])))
    }

    /// How many positions to take through all the groups at a time, on a device with a cache to plan for.
    /// It is a subtree of an ordered sum.
    fn block_len<T>(&self) -> Option<usize> {
        self.info().cached_bytes.map(|bytes| 1 << (bytes / size_of::<T>()).max(CHUNK).ilog2())
    }

    fn weighted_dots<T: Number>(
        &self,
        w: &Buffer<T>,
        vs: &[&Buffer<T>],
        c: &Buffer<T>,
    ) -> Result<Vec<T::Sum>> {
        let reduction = Reduction { op: ReduceOp::Sum, euclidean: false, term: T::DTYPE };
        let reductions = Reductions::new(self, Scope::Global, room::repeated(reduction, vs.len())?, true);
        let queued = self.queue_dots(&reductions, w, vs, c);
        let totals = reductions.send(queued)?.wait()?;
        let result = |total| Arithmetic::convert_from(reduction.result(total, T::Sum::DTYPE));
        room::collect(totals.into_iter().map(result))
    }

    fn queue_dots<T: Number>(
        &self,
        reductions: &Reductions<'_>,
        w: &Buffer<T>,
        vs: &[&Buffer<T>],
        c: &Buffer<T>,
    ) -> Result<Queued> {
        let arguments = [w.place(), c.place()];
        let call = Call::new(&["glsc3_many", "w", "c"], &arguments);
        self.check_as(call, sum(w * c))?;
        for (k, &vs) in vs.iter().enumerate() {
            self.check_as(call!(glsc3_many, w, c, vs).at(k), sum(w * vs * c))?;
        }
        let block = self
            .block_len::<T>()
            .filter(|&block| block < w.len() && vs.len() > 1 && self.sums() == Sums::Ordered)
            .filter(|_| !has_sections(vs.iter().copied().chain([w, c])));
        let Some(block) = block else {
            let mut queued = Queued::default();
            each_group(w, vs, c, &mut |job| {
                reductions.queue(std::mem::take(&mut queued.0), call, job).map(|so_far| queued = so_far)
            })?;
            return Ok(queued);
        };
        let add = |left: Vec<Scalar>, right: Vec<Scalar>| {
            DefaultFloatMode::compute((left, right), |(left, right)| {
                left.into_iter().zip(right).map(|(x, y)| x.binary(BinaryOp::Add, y)).collect()
            })
        };
        let mut blocks = Pairwise::default();
        for start in (0..w.len()).step_by(block) {
            let part = |vector: &Buffer<T>| vector.view(start..w.len().min(start + block));
            let (views, mut totals) =
                (room::try_collect(vs.iter().map(|v| part(v)))?, room::reserved(vs.len())?);
            each_group(&part(w)?, &room::collect(views.iter())?, &part(c)?, &mut |job| {
                self.execute_and_wait(call, job, |group| totals.extend_from_slice(group))
            })?;
            blocks.push(1, totals, add);
        }
        Ok(Queued(blocks.finish(add).map_or(Partials::None, Partials::OnHost), Vec::new()))
    }
}

/// Gives `add` runs that take the sums in order.
fn each_group<T: Number>(
    w: &Buffer<T>,
    vs: &[&Buffer<T>],
    c: &Buffer<T>,
    add: &mut dyn FnMut(&Job<'_, '_>) -> Result<()>,
) -> Result<()> {
    // In a group, one vector's shape or order could become another's.
    let decides = w.untyped.section.as_ref().is_some_and(|own| {
        own.is_injective
            && vs.iter().all(|v| v.untyped.section.as_ref().is_none_or(|other| other.shape == own.shape))
    });
    if has_sections(vs.iter().copied()) && !decides {
        return vs.iter().try_for_each(|&v| Job::of(&sum(w * v * c), &mut *add));
    }
    let rest = dots_in_groups::<T, 8>(w, vs, c, add)?;
    let rest = dots_in_groups::<T, 4>(w, rest, c, add)?;
    let rest = dots_in_groups::<T, 2>(w, rest, c, add)?;
    rest.iter().try_for_each(|&v| Job::of(&sum(w * v * c), &mut *add))
}

/// Adds the sums of each whole group of `N`, and gives the vectors that are left.
fn dots_in_groups<'v, T: Number, const N: usize>(
    w: &Buffer<T>,
    vs: &'v [&'v Buffer<T>],
    c: &Buffer<T>,
    add: &mut dyn FnMut(&Job<'_, '_>) -> Result<()>,
) -> Result<&'v [&'v Buffer<T>]> {
    let (groups, rest) = vs.as_chunks::<N>();
    groups.iter().try_for_each(|group| Job::of(&group.map(|v| sum(w * v * c)), &mut *add))?;
    Ok(rest)
}

fn has_sections<'b, T: Number>(mut vectors: impl Iterator<Item = &'b Buffer<T>>) -> bool {
    vectors.any(|vector| vector.untyped.section.is_some())
}

/// New memory without gaps, which pairs with the terms as `y` does.
fn like<T: Number>(context: &Context, y: &Buffer<T>) -> Result<Buffer<T>> {
    let memory = Buffer::<T>::uninitialised(context, y.len())?;
    let Some(section) = &y.untyped.section else { return Ok(memory) };
    let strides = Section::dense_strides(&section.shape, section.fastest_first());
    memory.untyped.cut(0, Section::new(&section.shape, &strides)?).map(Buffer::typed)
}

/// A vector and its coefficient.
type Term<'b, T> = (&'b Buffer<T>, T);

/// `((start + x0·s0) + x1·s1) + ...`
fn chain<T: Number, const N: usize>(
    start: impl Expr<T>,
    terms: [Term<'_, T>; N],
) -> Formula<T, impl Expr<T>> {
    Formula::new(Chain { start, terms: terms.map(|(x, s)| x * s) })
}

/// A sum from left to right, whose length is a constant.
#[derive(Clone, Copy)]
struct Chain<S, X, const N: usize> {
    start: S,
    terms: [X; N],
}

impl<T: Number, S: Expr<T>, X: Expr<T>, const N: usize> Expr<T> for Chain<S, X, N> {
    type Node = Chain<S::Node, X::Node, N>;

    fn bind<'a>(&'a self, bindings: &mut Bindings<'a>) -> Self::Node {
        Chain {
            start: self.start.bind(bindings),
            terms: self.terms.each_ref().map(|term| term.bind(bindings)),
        }
    }
}

impl<S: Node, X: Node<Element = S::Element>, const N: usize> Node for Chain<S, X, N> {
    type Element = S::Element;

    fn lower(&self, builder: &mut ProgramBuilder) -> Result<Value> {
        self.terms.iter().try_fold(self.start.lower(builder)?, |total, term| {
            let term = term.lower(builder)?;
            builder.binary(BinaryOp::Add, total, term)
        })
    }

    #[inline(always)]
    unsafe fn at(&self, frame: Operands<'_>, position: usize) -> S::Element {
        // SAFETY: the inputs were bound with this node, so `frame` has their operands at this position.
        unsafe {
            let mut total = self.start.at(frame, position);
            for term in &self.terms {
                total = Arithmetic::binary(BinaryOp::Add, total, term.at(frame, position));
            }
            total
        }
    }
}
