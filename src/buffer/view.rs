//! A range of an allocation's elements.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use devmath_hal::{DType, Location, Memory};

use super::Allocation;
use crate::context::{Lender, Shared};
use crate::layout::{Arrangement, Lattice, Section, may_meet};
use crate::{Context, Error, ErrorKind, Result};

/// A buffer without its static type, so that checks are compiled once.
#[derive(Clone)]
pub(crate) struct View {
    pub allocation: Arc<Allocation>,
    /// These two follow from the allocation. They are kept here because every call looks at them.
    location: Location,
    addresses: Range<usize>,
    pub len: usize,
    pub dtype: DType,
    pub arrangement: Arrangement,
    /// With one, a run takes the elements that it names, and the fields above describe its span.
    pub section: Option<Arc<Section>>,
}

impl View {
    /// New memory that must be written before it is read or handed out.
    pub fn uninitialised(context: &Context, dtype: DType, len: usize) -> Result<Self> {
        context.check_type(dtype)?;
        let bytes = len.checked_mul(dtype.size()).ok_or_else(|| {
            let message = format!("cannot allocate {len} elements of {dtype}: their size overflows 64 bits");
            Error::new(ErrorKind::OutOfMemory, message)
        })?;
        Ok(Self::new(Allocation::new(context, bytes)?, 0, dtype, len))
    }

    /// # Safety
    /// The allocation holds that many initialised elements at `offset`, aligned to their size.
    pub unsafe fn within(allocation: Arc<Allocation>, offset: usize, dtype: DType, len: usize) -> Self {
        Self::new(allocation, offset, dtype, len)
    }

    fn new(allocation: Arc<Allocation>, offset: usize, dtype: DType, len: usize) -> Self {
        let (location, first) = (allocation.memory.at(offset), allocation.address + offset);
        Self {
            allocation,
            location,
            addresses: first..first.saturating_add(len.saturating_mul(dtype.size())),
            len,
            dtype,
            arrangement: Arrangement::NONE,
            section: None,
        }
    }

    /// Elements at a native address that someone else frees.
    ///
    /// # Safety
    /// They are initialised and aligned to their size, lie on the context's device, and outlive all work on them.
    pub unsafe fn foreign(
        context: &Context,
        address: usize,
        dtype: DType,
        len: usize,
        lender: Option<Lender>,
    ) -> Self {
        // Kernels take an allocation to start on a wide access.
        let (first, offset) = (address - address % 16, address % 16);
        Self::new(Allocation::foreign(context, Memory(first), first, lender), offset, dtype, len)
    }

    /// The elements in a range, which the caller has checked.
    pub fn part(&self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        let offset = self.location.offset + range.start * self.dtype.size();
        Self::new(Arc::clone(&self.allocation), offset, self.dtype, range.len())
    }

    /// A section whose indices 0 are at position `first` of this view.
    pub fn cut(&self, first: usize, section: impl Into<Arc<Section>>) -> Result<Self> {
        let section = section.into();
        let start = if section.len == 0 { Some(0) } else { first.checked_sub(section.origin) };
        let Some(start) = start.filter(|start| start.saturating_add(section.span) <= self.len) else {
            let message = format!("from element {first}, {section} reach outside {} elements", self.len);
            return Err(Error::new(ErrorKind::OutOfRange, message));
        };
        let mut part = self.part(start..start + section.span);
        part.section = Some(section);
        Ok(part)
    }

    /// The number of elements, which for a section leaves out its gaps.
    #[inline]
    pub fn count(&self) -> usize {
        self.section.as_ref().map_or(self.len, |section| section.len)
    }

    /// Refuses a section that cannot be taken for the plain range of its span.
    #[inline]
    pub fn check_dense(&self, name: impl std::fmt::Display) -> Result<()> {
        let Some(section) = self.section.as_ref().filter(|section| !section.is_dense()) else {
            return Ok(());
        };
        let message =
            format!("{name} has {section}, so it is not contiguous; copy it to an array of its own first");
        Err(Error::new(ErrorKind::NotContiguous, message))
    }

    /// The elements in a range that a user gave.
    pub fn checked_part(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        self.check_dense("view: the array")?;
        // Wide enough that an inclusive end cannot overflow.
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&start) => start as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => self.len as u128,
        };
        if start > end || end > self.len as u128 {
            let message = format!("view: {start}..{end} is not a range within the buffer's 0..{}", self.len);
            return Err(Error::new(ErrorKind::OutOfRange, message));
        }
        Ok(self.part(start as usize..end as usize))
    }

    #[inline]
    pub fn owner(&self) -> &Arc<Shared> {
        &self.allocation.owner
    }

    #[inline]
    pub fn location(&self) -> Location {
        self.location
    }

    /// Where the element lies whose indices are 0.
    pub fn first_element(&self) -> Location {
        let origin = self.section.as_ref().map_or(0, |section| section.origin);
        self.location.memory.at(self.location.offset + origin * self.dtype.size())
    }

    #[inline]
    pub fn address(&self) -> usize {
        self.addresses.start
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.addresses.len()
    }

    /// The view's elements within its allocation.
    pub fn range(&self) -> Range<usize> {
        let start = self.location.offset / self.dtype.size();
        start..start + self.len
    }

    #[inline]
    pub fn is_same(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.addresses == other.addresses && self.is_alike(other)
    }

    /// Out of line, so that the search for an operand stays small enough to be inlined.
    #[inline(never)]
    fn is_alike(&self, other: &Self) -> bool {
        self.dtype == other.dtype
            // Memory that was adopted twice has two allocations.
            && Arc::ptr_eq(self.owner(), other.owner())
            // Otherwise a square array and its transpose would be one operand, and escape the check.
            && !self.arrangement.clashes(&other.arrangement)
            && self.section == other.section
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.addresses.start.max(other.addresses.start) < self.addresses.end.min(other.addresses.end)
    }

    /// As [`overlaps`](Self::overlaps), but what lies in a section's gaps is apart from it.
    pub fn shares_elements(&self, other: &Self) -> bool {
        self.overlaps(other) && may_meet(&self.lattice(), &other.lattice())
    }

    fn lattice(&self) -> Lattice<'_> {
        let (shape, strides): (&[usize], &[isize]) = match &self.section {
            Some(section) => (&section.shape, &section.strides),
            None => (std::slice::from_ref(&self.len), &[1]),
        };
        Lattice { start: self.address(), element_size: self.dtype.size(), shape, strides }
    }
}
