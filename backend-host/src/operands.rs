//! Where a loop finds its elements and its scalars.

use std::cell::Cell;

use devmath_hal::{DType, Frame, Scalar, with_type};

/// A value of any type as it lies in memory, for loops that are made at run time.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub(crate) struct Slot([u8; 16]);

impl Slot {
    #[inline]
    pub fn get(&self, dtype: DType) -> Scalar {
        Scalar::from_bytes(dtype, &self.0)
    }
}

impl From<&Scalar> for Slot {
    #[inline]
    fn from(value: &Scalar) -> Self {
        let mut slot = Self::default();
        with_type!(value.dtype(), T => slot.0[..size_of::<T>()].copy_from_slice(value.as_bytes()));
        slot
    }
}

/// A frame, and what a loop over a row, or over one group of a mask, already knows. It is always inlined, so what is not
/// known costs nothing.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    frame: &'a Frame,
    /// A mask's number, and the index that it holds throughout the group.
    index: Option<(usize, usize)>,
    /// An operand's number, and what its element holds by now.
    element: Option<(usize, Scalar)>,
    /// In a vector loop with math functions: whether one has met an argument that its vector form does not take.
    has_met_rare: Option<&'a Cell<bool>>,
}

impl<'a> From<&'a Frame> for Operands<'a> {
    #[inline(always)]
    fn from(frame: &'a Frame) -> Self {
        Self { frame, index: None, element: None, has_met_rare: None }
    }
}

impl<'a> Operands<'a> {
    /// The same, where this mask holds this index.
    #[inline(always)]
    #[must_use]
    pub(crate) fn in_group(self, mask: usize, index: usize) -> Self {
        Self { index: Some((mask, index)), ..self }
    }

    /// The same, where this operand's element is in a register and not yet in memory.
    #[inline(always)]
    #[must_use]
    pub fn carrying(self, operand: usize, value: Scalar) -> Self {
        Self { element: Some((operand, value)), ..self }
    }

    /// The same, in a vector loop that is done again one position at a time if this flag gets set.
    #[inline(always)]
    #[must_use]
    pub fn in_vectors(self, has_met_rare: &'a Cell<bool>) -> Self {
        Self { has_met_rare: Some(has_met_rare), ..self }
    }

    /// That flag, in such a loop.
    #[inline(always)]
    pub fn has_met_rare(self) -> Option<&'a Cell<bool>> {
        self.has_met_rare
    }

    /// The operand's element, if it is being carried.
    #[inline(always)]
    pub fn carried(self, operand: usize) -> Option<Scalar> {
        match self.element {
            Some((carried, value)) if carried == operand => Some(value),
            _ => None,
        }
    }

    /// # Safety
    /// As for [`Frame::operand`].
    #[inline(always)]
    pub unsafe fn operand<T>(self, operand: usize) -> *mut T {
        // SAFETY: the frame has that operand.
        unsafe { self.frame.operand(operand) }
    }

    /// # Safety
    /// As for [`Frame::mask_entry`].
    #[inline(always)]
    pub unsafe fn mask_entry(self, mask: usize, position: usize) -> usize {
        match self.index {
            Some((known, index)) if known == mask => index,
            // SAFETY: the frame has that mask, and the mask has that entry.
            _ => unsafe { self.frame.mask_entry(mask, position) },
        }
    }
}
