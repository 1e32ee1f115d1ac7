//! What the `gl` routines need from a group of processes.

use std::sync::Arc;

use crate::{Context, Result};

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

/// # Ranks
///
/// With a communicator, the `gl` routines, the reductions of fields, [`run_global`](Self::run_global) and
/// [`start_global`](Self::start_global) are collective: every rank makes the same calls in the same order,
/// with the same [`Sums`](crate::Sums) and number of vectors. A rank may have no elements. If one rank's call
/// is refused or fails, it still takes part, and the others get an error of the kind
/// [`OtherRank`](crate::ErrorKind::OtherRank).
impl Context {
    /// As [`from_env`](Self::from_env), for one rank of a communicator. If that knows the rank within the
    /// node, a backend with the index `local` or with none takes that rank modulo its number of GPUs, or
    /// of devices if it has no GPU.
    pub fn for_rank(communicator: Arc<dyn Communicator>) -> Result<Self> {
        Ok(Self::select(None, communicator.local_rank())?.with_communicator(communicator))
    }

    /// A handle to this context whose global reductions span the communicator's ranks.
    #[must_use]
    pub fn with_communicator(&self, communicator: Arc<dyn Communicator>) -> Self {
        Self { communicator: Some(communicator), ..self.clone() }
    }

    /// The communicator, if there are other ranks.
    #[inline]
    pub(crate) fn peers(&self) -> Option<&Arc<dyn Communicator>> {
        self.communicator.as_ref().filter(|communicator| communicator.size() > 1)
    }
}
