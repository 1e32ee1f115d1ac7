//! Device memory for the partial results of reductions.

use devmath_hal::exact::Limbs;
use devmath_hal::{MAX_REDUCTIONS, Memcpy, Memory, Pinned, Result, Stream};

use crate::Driver;

/// The bytes that a total takes on the device, whatever its type.
pub const SLOT: usize = 16;

/// The bytes of [`Array::Ended`] with so many rows.
pub const fn ended_bytes(rows: usize) -> usize {
    size_of::<u64>() + rows * size_of::<Limbs>()
}

/// The levels of a fold go back and forth between the first two, and those of a merge between the next two.
#[derive(Clone, Copy)]
pub enum Array {
    Totals,
    FoldedTotals,
    Rows,
    MergedRows,
    /// Whole totals that cannot go straight to their destinations.
    Results,
    /// The count of the blocks that have ended, and the rows that they have added to. It is 0 between launches.
    Ended,
}

/// The arrays of one stream, which grow as they are needed.
#[derive(Default)]
pub struct Scratch {
    arrays: [Option<(Memory, usize)>; 6],
    pinned: Option<Pinned>,
}

impl Scratch {
    /// Pinned memory with a slot for each total.
    pub fn pinned(&mut self, driver: &impl Driver) -> Result<Pinned> {
        match self.pinned {
            Some(pinned) => Ok(pinned),
            None => Ok(*self.pinned.insert(driver.alloc_pinned(MAX_REDUCTIONS * SLOT)?)),
        }
    }

    /// # Safety
    /// The scratch is used only with this driver and stream.
    pub unsafe fn reserve(
        &mut self,
        driver: &impl Driver,
        stream: Stream,
        array: Array,
        bytes: usize,
    ) -> Result<Memory> {
        let (is_added_to, array) = (matches!(array, Array::Ended), &mut self.arrays[array as usize]);
        if let Some((memory, _)) = array.filter(|&(_, held)| held >= bytes) {
            return Ok(memory);
        }
        let bytes = bytes.next_power_of_two().max(4096);
        let memory = driver.alloc(bytes)?;
        // The totals are downloaded as a row of slots, which smaller types do not fill.
        static ZEROS: [u8; ended_bytes(2 * MAX_REDUCTIONS)] = [0; _];
        let zeros = &ZEROS[..if is_added_to { bytes.min(ZEROS.len()) } else { MAX_REDUCTIONS * SLOT }];
        let clear = Memcpy::ToDevice { dst: memory.at(0), src: zeros.as_ptr() };
        // SAFETY: the array has room for the zeros, which never change, and nothing else has it.
        unsafe { driver.memcpy(stream, clear, zeros.len()).inspect_err(|_| driver.free(stream, memory))? };
        if let Some((smaller, _)) = array.replace((memory, bytes)) {
            // SAFETY: only this stream has used it.
            unsafe { driver.free(stream, smaller) };
        }
        Ok(memory)
    }

    /// # Safety
    /// As for [`reserve`](Self::reserve).
    pub unsafe fn free(self, driver: &impl Driver, stream: Stream) {
        // SAFETY: only this stream has used them.
        self.arrays.into_iter().flatten().for_each(|(memory, _)| unsafe { driver.free(stream, memory) });
        if let Some(pinned) = self.pinned {
            // SAFETY: only this stream has used it, and nothing is pending after the wait.
            unsafe {
                let _ = driver.synchronize(stream);
                driver.free_pinned(pinned);
            }
        }
    }
}
