//! Where the last step of a reduction writes its totals, and how they get from there to their destinations.

use devmath_hal::{Destination, Launch, Location, MAX_REDUCTIONS, Memcpy, Pinned, Result, Scalar, Stream};

use crate::library::ArgumentList;
use crate::scratch::{Array, SLOT, Scratch};
use crate::{Dialect, Driver};

/// `RESULT_PARAMETERS` of `program.h`.
pub struct Results {
    first: Location,
    gap: i64,
    way: Way,
}

enum Way {
    /// The destinations themselves, which are evenly spaced on the device.
    Straight,
    /// Slots in the host's memory.
    Mapped(Pinned),
    /// Slots on the device, from which each is copied.
    Copied,
}

impl Results {
    /// # Safety
    /// `scratch` is the stream's.
    pub unsafe fn new(
        driver: &impl Driver,
        stream: Stream,
        launch: &Launch<'_>,
        scratch: &mut Scratch,
    ) -> Result<Self> {
        if let Some((first, gap)) = evenly_spaced(launch.destinations) {
            return Ok(Self { first, gap, way: Way::Straight });
        }
        let gap = SLOT as i64;
        // OpenCL's kernels cannot be given memory that the host has mapped.
        if driver.target().dialect == Dialect::Cuda
            && launch.destinations.iter().all(|&to| to == Destination::Host)
        {
            let pinned = scratch.pinned(driver)?;
            if let Some(memory) = driver.mapped(pinned) {
                return Ok(Self { first: memory.at(0), gap, way: Way::Mapped(pinned) });
            }
        }
        // SAFETY: the scratch is this stream's.
        let row = unsafe { scratch.reserve(driver, stream, Array::Results, MAX_REDUCTIONS * SLOT)? };
        Ok(Self { first: row.at(0), gap, way: Way::Copied })
    }

    pub fn push<'a>(&self, arguments: &'a mut ArgumentList) -> &'a mut ArgumentList {
        arguments.array(self.first).value(self.gap)
    }

    /// # Safety
    /// These are the launch's, whose kernels have been queued.
    pub unsafe fn deliver(
        self,
        driver: &impl Driver,
        stream: Stream,
        launch: &Launch<'_>,
        totals: &mut [Scalar],
    ) -> Result<()> {
        let program = launch.program;
        let dtypes = || program.reductions().iter().map(|&(_, term)| program.dtype(term)).enumerate();
        let (mut slots, bytes) = ([0_u8; MAX_REDUCTIONS * SLOT], launch.destinations.len() * SLOT);
        match self.way {
            Way::Straight => return Ok(()),
            // SAFETY: the memory has these slots, and nothing writes to them after the wait.
            Way::Mapped(pinned) => unsafe {
                driver.synchronize(stream)?;
                slots.as_mut_ptr().copy_from_nonoverlapping(pinned.address.as_ptr(), bytes);
            },
            Way::Copied => {
                for (r, dtype) in dtypes() {
                    if let Destination::Device(dst) = launch.destinations[r] {
                        let copy = Memcpy::OnDevice { dst, src: self.first.memory.at(r * SLOT) };
                        // SAFETY: a destination holds one element of the total's type.
                        unsafe { driver.memcpy(stream, copy, dtype.size())? };
                    }
                }
                if !launch.destinations.contains(&Destination::Host) {
                    return Ok(());
                }
                let copy = Memcpy::ToHost { dst: slots.as_mut_ptr(), src: self.first };
                // SAFETY: `slots` is large enough, and outlives the copy even if queueing it fails.
                unsafe { driver.memcpy(stream, copy, bytes).and(driver.synchronize(stream))? };
            }
        }
        dtypes().for_each(|(r, dtype)| totals[r] = Scalar::from_bytes(dtype, &slots[r * SLOT..]));
        Ok(())
    }
}

/// The first destination and the bytes from each to the next, if they lie so in one allocation.
fn evenly_spaced(destinations: &[Destination]) -> Option<(Location, i64)> {
    let Destination::Device(first) = destinations[0] else { return None };
    let distance = |to: &Destination| match to {
        Destination::Device(place) if place.memory == first.memory => {
            Some(place.offset as i64 - first.offset as i64)
        }
        _ => None,
    };
    let gap = destinations.get(1).map_or(Some(0), distance)?;
    (0..).zip(destinations).all(|(r, to)| distance(to) == Some(r * gap)).then_some((first, gap))
}
