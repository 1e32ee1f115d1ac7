//! A range of an allocation's elements.

use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use devmath_hal::{DType, Location, Memory};

use super::Allocation;
use crate::context::{Lender, Shared};
use crate::layout::Arrangement;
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

    /// The elements in a range that a user gave.
    pub fn checked_part(&self, range: impl RangeBounds<usize>) -> Result<Self> {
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
        std::ptr::eq(self, other)
            || (&self.addresses, self.dtype) == (&other.addresses, other.dtype)
                // Memory that was adopted twice has two allocations.
                && Arc::ptr_eq(self.owner(), other.owner())
                // Otherwise a square array and its transpose would be one operand, and escape the check.
                && !self.arrangement.clashes(&other.arrangement)
    }

    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        self.addresses.start.max(other.addresses.start) < self.addresses.end.min(other.addresses.end)
    }
}
