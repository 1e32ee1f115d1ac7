//! Places on the device for totals that the host reads later.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use devmath_hal::{DType, Location, Scalar};

use crate::buffer::View;
use crate::{Buffer, Context, PinnedBuffer, Result, room};

/// A slot for each of a call's reductions. They have no gaps, so one download takes only bytes that were written.
pub struct Slots {
    bytes: Buffer<i8>,
    ranges: Vec<Range<usize>>,
}

/// The same on their way to the host.
pub struct Download {
    bytes: PinnedBuffer<i8>,
    ranges: Vec<Range<usize>>,
}

impl Slots {
    /// Each size is 0, that of an element, or a multiple of 16.
    pub fn new(context: &Context, sizes: &[usize]) -> Result<Self> {
        Ok(Self { bytes: Buffer::uninitialised(context, sizes.iter().sum())?, ranges: packed(sizes)? })
    }

    pub fn all(&self) -> &View {
        &self.bytes.untyped
    }

    pub fn location(&self, r: usize) -> Location {
        self.all().part(self.ranges[r].clone()).location()
    }

    /// A slot as one element.
    ///
    /// # Safety
    /// It has that type's size, and is read only after the run that writes it.
    pub unsafe fn element(&self, r: usize, dtype: DType) -> View {
        // SAFETY: the slot has the element's size, is aligned to that, and is written before it is read.
        unsafe { View::within(Arc::clone(&self.all().allocation), self.ranges[r].start, dtype, 1) }
    }

    pub fn download(&self, context: &Context) -> Result<Download> {
        let mut bytes = context.pinned(self.bytes.len())?;
        context.download_async(&mut bytes, &self.bytes)?;
        Ok(Download { bytes, ranges: room::collect(self.ranges.iter().cloned())? })
    }
}

impl Download {
    /// Waits, and gives each slot's bytes.
    pub fn wait(&mut self) -> Result<Vec<&[u8]>> {
        let bytes: &[u8] = bytemuck::cast_slice(self.bytes.wait()?);
        room::collect(self.ranges.iter().map(|range| &bytes[range.clone()]))
    }

    /// Waits, and sets the total of each reduction that has a slot.
    pub fn wait_into(
        &mut self,
        totals: &mut [Scalar],
        dtypes: impl IntoIterator<Item = DType>,
    ) -> Result<()> {
        for ((total, dtype), bytes) in totals.iter_mut().zip(dtypes).zip(self.wait()?) {
            if !bytes.is_empty() {
                *total = Scalar::from_bytes(dtype, bytes);
            }
        }
        Ok(())
    }
}

/// The largest come first, which keeps each aligned.
fn packed(sizes: &[usize]) -> Result<Vec<Range<usize>>> {
    let mut order = room::collect(0..sizes.len())?;
    order.sort_unstable_by_key(|&r| (Reverse(sizes[r]), r));
    let (mut ranges, mut end) = (room::repeated(0..0, sizes.len())?, 0);
    for r in order {
        ranges[r] = end..end + sizes[r];
        end += sizes[r];
    }
    Ok(ranges)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_are_aligned_and_have_no_gaps() {
        assert_eq!(
            packed(&[4, 8, 0, 576, 4, 16, 8]).unwrap(),
            [608..612, 592..600, 616..616, 0..576, 612..616, 576..592, 600..608]
        );
    }
}
