//! The buffers, masks and scalars of a run, each distinct one numbered once.
//!
//! Every list lies inline with room for a program's limit, so binding neither allocates nor has anything to drop.

use std::num::NonZero;

use arrayvec::ArrayVec;
use devmath_hal::{Location, MAX_MASKS, MAX_OPERANDS, MAX_RANK, MAX_REDUCTIONS, MAX_SCALARS, Scalar};

use crate::Mask;
use crate::buffer::View;
use crate::plan::{MAX_MENTIONS, Pattern};
use crate::reduce::Reduction;

/// One operand: a range with one indexing, however often the formulas mention it.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub view: &'a View,
    mask: Option<u8>,
    /// Whether it is a device scalar that is only ever read as one.
    pub uniform: bool,
    /// The first and the last statement that mention it, counted from 1.
    pub statements: (u32, u32),
    /// The last statement that writes it.
    pub writer: Option<NonZero<u32>>,
}

impl Access<'_> {
    /// The number of the mask that indexes it.
    #[inline(always)]
    pub fn mask(&self) -> Option<usize> {
        self.mask.map(usize::from)
    }
}

/// A reduction along axes.
#[derive(Clone, Copy)]
pub(crate) struct Along<'a> {
    pub axes: &'a [usize],
    pub results: &'a View,
    pub reduction: Reduction,
}

/// What binding collects.
pub struct Bindings<'a> {
    pub(crate) accesses: ArrayVec<Access<'a>, MAX_OPERANDS>,
    /// The first element of each.
    pub(crate) locations: ArrayVec<Location, MAX_OPERANDS>,
    pub(crate) masks: ArrayVec<&'a Mask, MAX_MASKS>,
    /// The device scalars that take results, each with the number of its reduction.
    pub(crate) targets: ArrayVec<(usize, &'a View), MAX_REDUCTIONS>,
    pub(crate) scalars: ArrayVec<Scalar, MAX_SCALARS>,
    /// The number given at each mention of a buffer or mask, and whether each mask that is written
    /// through has duplicates. With the formula's type, that decides the programs.
    pub(crate) pattern: Pattern,
    /// Two outputs of one statement that are indexed differently, if there are such.
    pub(crate) mixed_outputs: Option<[usize; 2]>,
    /// What there were too many of, and their limit. The numbers that were given out are then wrong.
    pub(crate) excess: Option<(&'static str, usize)>,
    /// The axes whose indices are read, in the order of their walks.
    pub(crate) coordinates: ArrayVec<usize, MAX_RANK>,
    pub(crate) along: Option<Along<'a>>,
    /// Whether there is a section, a coordinate or a reduction along axes.
    pub(crate) has_axes: bool,
    /// The first output, if the first statement has one.
    pub(crate) leader: Option<usize>,
    /// The number of statements so far.
    pub(crate) statement: u32,
    reductions: usize,
    first_output: Option<usize>,
}

/// Appends an item and gives its number, or else notes the excess and gives 0.
#[inline(always)]
fn push<T, const LIMIT: usize>(
    list: &mut ArrayVec<T, LIMIT>,
    item: T,
    what: &'static str,
    excess: &mut Option<(&'static str, usize)>,
) -> usize {
    if list.try_push(item).is_ok() {
        return list.len() - 1;
    }
    *excess = Some((what, LIMIT));
    0
}

impl<'a> Bindings<'a> {
    #[inline(always)]
    pub(crate) fn new() -> Self {
        Self {
            accesses: ArrayVec::new(),
            locations: ArrayVec::new(),
            masks: ArrayVec::new(),
            targets: ArrayVec::new(),
            scalars: ArrayVec::new(),
            pattern: Pattern::new(),
            mixed_outputs: None,
            excess: None,
            coordinates: ArrayVec::new(),
            along: None,
            has_axes: false,
            leader: None,
            statement: 0,
            reductions: 0,
            first_output: None,
        }
    }

    #[inline]
    pub(crate) fn begin_statement(&mut self) {
        self.statement += 1;
        self.first_output = None;
    }

    pub(crate) fn begin_reduction(&mut self, target: Option<&'a View>) {
        self.begin_statement();
        if self.reductions == MAX_REDUCTIONS {
            self.excess = Some(("reductions", MAX_REDUCTIONS));
        }
        if let Some(target) = target {
            push(&mut self.targets, (self.reductions, target), "reductions", &mut self.excess);
        }
        self.reductions += 1;
    }

    pub(crate) fn begin_reduction_along(
        &mut self,
        axes: &'a [usize],
        results: &'a View,
        reduction: Reduction,
    ) {
        self.begin_reduction(None);
        (self.along, self.has_axes) = (Some(Along { axes, results, reduction }), true);
    }

    /// The number of the walk that gives the index along an axis.
    pub(crate) fn coordinate(&mut self, axis: usize) -> usize {
        let known = self.coordinates.iter().position(|&known| known == axis);
        let walk = known.unwrap_or_else(|| push(&mut self.coordinates, axis, "axes", &mut self.excess));
        self.has_axes = true;
        self.record(walk)
    }

    // Inlined, it makes a short call a sixth quicker, and a formula slower to compile.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn operand(&mut self, view: &'a View, mask: Option<usize>) -> usize {
        self.access(view, mask, false)
    }

    /// If the scalar is also used as a buffer, the run has one position and the two uses are one operand.
    pub(crate) fn uniform(&mut self, view: &'a View) -> usize {
        self.access(view, None, true)
    }

    #[inline(always)]
    fn access(&mut self, view: &'a View, mask: Option<usize>, uniform: bool) -> usize {
        let (statement, mask) = (self.statement, mask.map(|mask| mask as u8));
        let known = self
            .accesses
            .iter_mut()
            .enumerate()
            .find(|(_, access)| access.view.is_same(view) && access.mask == mask);
        let operand = if let Some((operand, access)) = known {
            (access.statements.1, access.uniform) = (statement, access.uniform && uniform);
            operand
        } else {
            let access = Access { view, mask, uniform, statements: (statement, statement), writer: None };
            self.has_axes |= view.section.is_some();
            let _ = self.locations.try_push(view.location());
            push(&mut self.accesses, access, "distinct arrays", &mut self.excess)
        };
        self.record(operand)
    }

    pub(crate) fn mask(&mut self, mask: &'a Mask) -> usize {
        let known = self.masks.iter().position(|known| known.is_same(mask));
        let number = known.unwrap_or_else(|| push(&mut self.masks, mask, "distinct masks", &mut self.excess));
        self.record(number)
    }

    #[inline]
    pub(crate) fn scalar(&mut self, value: Scalar) -> usize {
        push(&mut self.scalars, value, "scalars", &mut self.excess)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn write(&mut self, operand: usize) {
        let first = *self.first_output.get_or_insert(operand);
        if self.statement == 1 {
            self.leader = Some(first);
        }
        if self.accesses[first].mask != self.accesses[operand].mask {
            self.mixed_outputs = Some([first, operand]);
        }
        let access = &mut self.accesses[operand];
        access.writer = NonZero::new(self.statement);
        if let Some(mask) = access.mask() {
            self.record(self.masks[mask].has_duplicates().into());
        }
    }

    #[inline(always)]
    fn record(&mut self, number: usize) -> usize {
        if !self.pattern.push(number) {
            self.excess = Some(("mentions of arrays and masks", MAX_MENTIONS));
        }
        number
    }
}
