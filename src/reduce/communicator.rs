//! What the `gl` routines need from a group of processes.

use crate::Result;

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
}
