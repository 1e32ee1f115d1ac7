//! A [`Communicator`] on the `mpi` crate.

use std::ffi::{c_int, c_void};
use std::sync::Arc;

use devmath_hal::process::launcher;
use mpi::datatype::Equivalence;
use mpi::ffi;
use mpi::raw::AsRaw;
use mpi::topology::{Communicator as _, SimpleCommunicator};

use super::{Communicator, Message, Messenger, Request, merge_totals};
use crate::{DeviceInfo, Error, ErrorKind, Result};

/// The ranks of an MPI communicator that the application owns. It needs the feature `mpi`.
///
/// It works on a duplicate, so its collectives cannot meet the application's. A call after
/// `MPI_Finalize` is an error, and so is one off the main thread without `Threading::Multiple`.
#[derive(Debug)]
pub struct Mpi {
    duplicate: Handle<ffi::MPI_Comm>,
    merge: Handle<ffi::MPI_Op>,
    rank: usize,
    size: usize,
    local_rank: usize,
}

#[derive(Debug)]
struct Handle<T>(T);

// SAFETY: MPI's handles mean the same on every thread, and `check_thread` checks that a thread may use them.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl Mpi {
    /// Every rank of `communicator` must call this together.
    ///
    /// ```no_run
    /// let universe = mpi::initialize().unwrap();
    /// let ctx = devmath::Context::for_rank(devmath::Mpi::new(&universe.world())?)?;
    /// let ranks = ctx.glsum(&ctx.upload(&[1.0])?)?;
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn new(communicator: &impl mpi::topology::Communicator) -> Result<Arc<Self>> {
        check_thread()?;
        if communicator.test_inter() {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "an intercommunicator cannot reduce within its own group",
            ));
        }
        launcher::check_world(SimpleCommunicator::world().size() as usize)?;
        // SAFETY: the function has the signature of MPI's operations, and MPI is running.
        let merge = unsafe {
            let mut merge = ffi::RSMPI_SUM;
            check("MPI_Op_create", ffi::MPI_Op_create(Some(merge_elements), 0, &mut merge))?;
            Handle(merge)
        };
        let duplicate: SimpleCommunicator = communicator.duplicate();
        let [rank, size, local_rank] =
            [duplicate.rank(), duplicate.size(), duplicate.split_shared(duplicate.rank()).rank()]
                .map(|number| number as usize);
        // Its own `Drop` would abort the process after `MPI_Finalize`.
        let duplicate = Handle(std::mem::ManuallyDrop::new(duplicate).as_raw());
        Ok(Arc::new(Self { duplicate, merge, rank, size, local_rank }))
    }

    /// A sum, or else a merge. Unless it blocks, the words of what it gives are there only after the wait.
    fn reduce(&self, own: Vec<i64>, merges: bool, blocks: bool) -> Result<Started> {
        check_thread()?;
        let (mut count, mut element, mut results) =
            (count(&own)?, i64::equivalent_datatype().as_raw(), vec![0; own.len()]);
        // SAFETY: both arrays have that many words, and stay where they are until the request has been waited for. The
        // communicator is live, and MPI keeps a freed type for as long as a request uses it.
        unsafe {
            let op = if merges { self.merge.0 } else { ffi::RSMPI_SUM };
            if merges {
                check(
                    "MPI_Type_contiguous",
                    ffi::MPI_Type_contiguous(std::mem::replace(&mut count, 1), element, &mut element),
                )?;
                check("MPI_Type_commit", ffi::MPI_Type_commit(&mut element))?;
            }
            let (mut request, from, to) =
                (ffi::RSMPI_REQUEST_NULL, own.as_ptr().cast(), results.as_mut_ptr().cast());
            let started = match blocks {
                true => {
                    check("MPI_Allreduce", ffi::MPI_Allreduce(from, to, count, element, op, self.duplicate.0))
                }
                false => check(
                    "MPI_Iallreduce",
                    ffi::MPI_Iallreduce(from, to, count, element, op, self.duplicate.0, &mut request),
                ),
            };
            let started = started.map(|()| Started(Some((Handle(request), [own, results]))));
            if merges {
                ffi::MPI_Type_free(&mut element);
            }
            started
        }
    }
}

impl Communicator for Mpi {
    fn rank(&self) -> usize {
        self.rank
    }

    fn size(&self) -> usize {
        self.size
    }

    fn local_rank(&self) -> Option<usize> {
        Some(self.local_rank)
    }

    fn sum(&self, words: &mut [i64]) -> Result<()> {
        self.reduce(words.to_vec(), false, true)?.finish().map(|sums| words.copy_from_slice(&sums))
    }

    fn start_sum(&self, words: Vec<i64>) -> Result<Box<dyn Request>> {
        Ok(Box::new(self.reduce(words, false, false)?))
    }

    fn messenger(&self) -> Option<&dyn Messenger> {
        Some(self)
    }
}

/// A ticket holds a request, which is a pointer or an integer.
#[repr(C)]
union Ticket {
    number: u64,
    request: ffi::MPI_Request,
}

impl Messenger for Mpi {
    unsafe fn post(&self, Message { is_sent, peer, tag, address, bytes }: Message) -> Result<u64> {
        check_thread()?;
        let (address, count, byte) =
            (address.cast::<c_void>(), bytes as c_int, u8::equivalent_datatype().as_raw());
        let (peer, tag, comm, mut ticket) =
            (peer as c_int, tag.into(), self.duplicate.0, Ticket { number: 0 });
        // SAFETY: the caller keeps the memory until the wait, and every byte of the ticket is initialised.
        unsafe {
            match is_sent {
                true => check(
                    "MPI_Isend",
                    ffi::MPI_Isend(address, count, byte, peer, tag, comm, &raw mut ticket.request),
                ),
                false => check(
                    "MPI_Irecv",
                    ffi::MPI_Irecv(address, count, byte, peer, tag, comm, &raw mut ticket.request),
                ),
            }
            .map(|()| ticket.number)
        }
    }

    unsafe fn wait(&self, number: u64) -> Result<usize> {
        let mut ticket = Ticket { number };
        // SAFETY: the ticket holds a live request.
        bytes_of("MPI_Wait", |status| unsafe { ffi::MPI_Wait(&raw mut ticket.request, status) })
    }

    fn probe(&self, peer: usize, tag: i16) -> Result<usize> {
        // SAFETY: the communicator is live.
        bytes_of("MPI_Probe", |status| unsafe {
            ffi::MPI_Probe(peer as c_int, tag.into(), self.duplicate.0, status)
        })
    }

    // A probe that finds something may do nothing else, and no rank sends to itself.
    fn progress(&self) {
        if check_thread().is_ok() {
            // SAFETY: the communicator is live, and this thread may call MPI.
            unsafe {
                ffi::MPI_Iprobe(self.rank as c_int, 0, self.duplicate.0, &mut 0, ffi::RSMPI_STATUS_IGNORE)
            };
        }
    }

    fn merge(&self, words: &mut [i64]) -> Result<()> {
        self.reduce(words.to_vec(), true, true)?.finish().map(|merged| words.copy_from_slice(&merged))
    }

    fn start_merge(&self, words: Vec<i64>) -> Result<Box<dyn Request>> {
        Ok(Box::new(self.reduce(words, true, false)?))
    }

    fn takes_memory_of(&self, device: &DeviceInfo) -> bool {
        super::mpi_takes_memory_of(device)
    }
}

/// The length of the message whose status a call gives.
fn bytes_of(function: &str, call: impl FnOnce(*mut ffi::MPI_Status) -> c_int) -> Result<usize> {
    check_thread()?;
    // SAFETY: a status is plain integers.
    unsafe {
        let (mut status, mut count) = (std::mem::zeroed(), 0);
        check(function, call(&mut status))?;
        check("MPI_Get_count", ffi::MPI_Get_count(&status, u8::equivalent_datatype().as_raw(), &mut count))?;
        Ok(count.max(0) as usize)
    }
}

unsafe extern "C" fn merge_elements(
    earlier: *mut c_void,
    later: *mut c_void,
    count: *mut c_int,
    element: *mut ffi::MPI_Datatype,
) {
    // SAFETY: MPI gives so many elements on each side, and each is the words of one message.
    unsafe {
        let mut bytes = 0;
        ffi::MPI_Type_size_x(*element, &mut bytes);
        let len = bytes as usize / size_of::<i64>();
        for first in (0..*count as usize).map(|number| number * len) {
            let (earlier, later) = (earlier.cast::<i64>().add(first), later.cast::<i64>().add(first));
            merge_totals(
                std::slice::from_raw_parts(earlier, len),
                std::slice::from_raw_parts_mut(later, len),
            );
        }
    }
}

impl Drop for Mpi {
    fn drop(&mut self) {
        if check_thread().is_ok() {
            // SAFETY: they are ours. MPI keeps them until pending collectives have finished.
            unsafe {
                ffi::MPI_Comm_free(&mut self.duplicate.0);
                ffi::MPI_Op_free(&mut self.merge.0);
            }
        }
    }
}

/// A request with the words that it reads and writes, until it has been waited for.
struct Started(Option<(Handle<ffi::MPI_Request>, [Vec<i64>; 2])>);

impl Started {
    fn finish(&mut self) -> Result<Vec<i64>> {
        let Some((mut request, [own, sums])) = self.0.take() else { return Ok(Vec::new()) };
        let waited = check_thread().and_then(|()| {
            // SAFETY: the request is live, and is not used again.
            check("MPI_Wait", unsafe { ffi::MPI_Wait(&mut request.0, ffi::RSMPI_STATUS_IGNORE) })
        });
        if let Err(error) = waited {
            // MPI may still use them.
            std::mem::forget([own, sums]);
            return Err(error);
        }
        Ok(sums)
    }
}

impl Request for Started {
    fn wait(mut self: Box<Self>) -> Result<Vec<i64>> {
        self.finish()
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let _ = self.finish();
    }
}

/// Checks that this thread may call MPI. Below the highest level of threading only the main one is let in,
/// since nothing here can know whether the application is in MPI on another.
fn check_thread() -> Result<()> {
    let refuse = |reason: &str| Err(Error::new(ErrorKind::InvalidArgument, reason));
    let (mut finalized, mut level, mut is_main) = (0, 0, 0);
    // SAFETY: any thread may ask these, and the last two are asked only while MPI runs. A communicator
    // exists only once it has started.
    unsafe {
        ffi::MPI_Finalized(&mut finalized);
        if finalized != 0 {
            return refuse("MPI has been finalized");
        }
        ffi::MPI_Query_thread(&mut level);
        ffi::MPI_Is_thread_main(&mut is_main);
        if is_main == 0 && level < ffi::RSMPI_THREAD_MULTIPLE {
            return refuse("only the main thread may call MPI; initialize it with `Threading::Multiple`");
        }
    }
    Ok(())
}

fn count(words: &[i64]) -> Result<c_int> {
    words.len().try_into().map_err(|_| {
        Error::new(
            ErrorKind::LimitExceeded,
            format_args!("{} words are more than MPI takes in one collective", words.len()),
        )
    })
}

fn check(function: &str, status: c_int) -> Result<()> {
    if status == ffi::MPI_SUCCESS as c_int {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Device, format_args!("{function} failed with error {status}")))
}
