//! What reductions and exchanges need from a group of processes.

use crate::{DeviceInfo, Result};

/// A sum that has been started. Dropping it without waiting must be sound.
pub trait Request: Send {
    /// Waits, and gives the summed words.
    fn wait(self: Box<Self>) -> Result<Vec<i64>>;
}

/// A sum that has finished already.
impl Request for Vec<i64> {
    fn wait(self: Box<Self>) -> Result<Vec<i64>> {
        Ok(*self)
    }
}

/// A group of ranks that reduce together. The feature `mpi` implements it as `Mpi`.
///
/// Every reduction travels as integers, whose sum has no order, so every rank gets the same bits. No sum
/// that devmath asks for overflows.
pub trait Communicator: Send + Sync {
    /// This process's number, from 0.
    fn rank(&self) -> usize;

    /// The number of ranks.
    fn size(&self) -> usize;

    /// This process's number among the ranks on its node, if that is known.
    fn local_rank(&self) -> Option<usize> {
        None
    }

    /// Replaces each word by its sum over all ranks, as `MPI_Allreduce` with `MPI_SUM` does.
    fn sum(&self, words: &mut [i64]) -> Result<()>;

    /// Starts such a sum, as `MPI_Iallreduce` does. The default finishes it at once.
    fn start_sum(&self, mut words: Vec<i64>) -> Result<Box<dyn Request>> {
        self.sum(&mut words)?;
        Ok(Box::new(words))
    }

    /// What else it can do. Every rank has one, or none has. Without one, exchanges are refused, and an ordered total
    /// takes a word for each rank.
    fn messenger(&self) -> Option<&dyn Messenger> {
        None
    }
}

/// Bytes on their way to or from another rank.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Message {
    /// Whether this rank sends them, or else receives them.
    pub is_sent: bool,
    /// The other rank.
    pub peer: usize,
    /// Between two ranks, the sends and the receives with one tag pair in the order that they were posted.
    pub tag: i16,
    /// It is in host memory, unless [`Messenger::takes_memory_of`] allows the device's.
    pub address: *mut u8,
    /// At most [`Messenger::longest`]. What arrives may be shorter, or empty.
    pub bytes: usize,
}

/// The part of a [`Communicator`] that carries messages between two ranks, and merges in the order of the ranks.
pub trait Messenger {
    /// Starts a message, as `MPI_Isend` and `MPI_Irecv` do, and gives a ticket for [`wait`](Self::wait).
    ///
    /// # Safety
    /// The memory has those bytes, and nothing else writes to them, or reads those that are received, until the wait.
    unsafe fn post(&self, message: Message) -> Result<u64>;

    /// Waits for a message. If it was received, this gives the number of its bytes.
    ///
    /// # Safety
    /// The ticket is from [`post`](Self::post), and has not been waited for.
    unsafe fn wait(&self, ticket: u64) -> Result<usize>;

    /// Waits until a rank has sent a message that is not being received yet, and gives its bytes, as `MPI_Probe` does.
    fn probe(&self, peer: usize, tag: i16) -> Result<usize>;

    /// Lets messages and started collectives move, without waiting, as `MPI_Iprobe` does. While any are under way, the
    /// thread that began them calls this before it queues work, and again and again while it waits for the device.
    fn progress(&self) {}

    /// Replaces the words by those of all ranks, joined by [`merge_totals`](crate::merge_totals). That is `MPI_Allreduce`
    /// on one element that holds all the words, with an operation that does not commute.
    fn merge(&self, words: &mut [i64]) -> Result<()>;

    /// Starts such a merge. The default finishes it at once.
    fn start_merge(&self, mut words: Vec<i64>) -> Result<Box<dyn Request>> {
        self.merge(&mut words)?;
        Ok(Box::new(words))
    }

    /// Whether a message may lie in this device's memory.
    fn takes_memory_of(&self, _device: &DeviceInfo) -> bool {
        false
    }

    /// The most bytes of a message, which is the same on every rank. Longer ones are cut.
    fn longest(&self) -> usize {
        1 << 30
    }
}
