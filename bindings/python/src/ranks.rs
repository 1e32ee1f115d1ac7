//! The package's `Transport`, which calls mpi4py, as a communicator.

use devmath::{Communicator, DeviceInfo, Error, ErrorKind, Message, Messenger, Request, Result};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::call::PyCallArgs;
use pyo3::prelude::*;

use crate::values::{Failure, elements};

pub struct Ranks {
    transport: Py<PyAny>,
    rank: usize,
    size: usize,
    local_rank: usize,
}

/// Each of the transport's methods gives a number.
fn call(transport: &Py<PyAny>, method: &str, arguments: impl for<'py> PyCallArgs<'py>) -> Result<u64> {
    let outcome = Python::try_attach(|py| transport.call_method1(py, method, arguments)?.extract(py));
    let failure =
        |cause: &dyn std::fmt::Display| Error::new(ErrorKind::Device, format_args!("MPI failed: {cause}"));
    outcome.ok_or_else(|| failure(&"Python has ended"))?.map_err(|error: PyErr| failure(&error))
}

impl Ranks {
    pub fn new(transport: Bound<'_, PyAny>) -> PyResult<Self> {
        let (rank, size, local_rank, world) = transport.getattr("place")?.extract()?;
        devmath::hal::process::launcher::check_world(world).map_err(Failure::from)?;
        Ok(Self { transport: transport.unbind(), rank, size, local_rank })
    }

    fn reduce(&self, own: Vec<i64>, merges: bool, blocks: bool) -> Result<Box<Started>> {
        let mut results = vec![0; own.len()];
        let addresses = (own.as_ptr().expose_provenance(), results.as_mut_ptr().expose_provenance());
        let ticket = call(&self.transport, "reduce", (addresses, own.len(), merges, blocks))?;
        Ok(Box::new(Started {
            transport: Python::attach(|py| self.transport.clone_ref(py)),
            ticket,
            words: Some([own, results]),
        }))
    }
}

impl Communicator for Ranks {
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
        self.reduce(words.to_vec(), false, true)?.wait().map(|sums| words.copy_from_slice(&sums))
    }

    fn start_sum(&self, words: Vec<i64>) -> Result<Box<dyn Request>> {
        Ok(self.reduce(words, false, false)?)
    }

    fn messenger(&self) -> Option<&dyn Messenger> {
        Some(self)
    }
}

impl Messenger for Ranks {
    unsafe fn post(&self, Message { is_sent, peer, tag, address, bytes, .. }: Message) -> Result<u64> {
        call(&self.transport, "post", (is_sent, peer, tag, address.expose_provenance(), bytes))
    }

    unsafe fn wait(&self, ticket: u64) -> Result<usize> {
        call(&self.transport, "wait", (ticket,)).map(|bytes| bytes as usize)
    }

    fn probe(&self, peer: usize, tag: i16) -> Result<usize> {
        call(&self.transport, "probe", (peer, tag)).map(|bytes| bytes as usize)
    }

    // A failure shows again in the wait.
    fn progress(&self) {
        let _ = call(&self.transport, "progress", ());
    }

    fn merge(&self, words: &mut [i64]) -> Result<()> {
        self.reduce(words.to_vec(), true, true)?.wait().map(|merged| words.copy_from_slice(&merged))
    }

    fn start_merge(&self, words: Vec<i64>) -> Result<Box<dyn Request>> {
        Ok(self.reduce(words, true, false)?)
    }

    fn takes_memory_of(&self, device: &DeviceInfo) -> bool {
        devmath::mpi_takes_memory_of(device)
    }
}

/// A collective with the words that it reads and writes, until it has been waited for.
struct Started {
    transport: Py<PyAny>,
    ticket: u64,
    words: Option<[Vec<i64>; 2]>,
}

impl Started {
    fn finish(&mut self) -> Result<Vec<i64>> {
        let Some([own, results]) = self.words.take() else { return Ok(Vec::new()) };
        if let Err(error) = call(&self.transport, "wait", (self.ticket,)) {
            // MPI may still use them.
            std::mem::forget([own, results]);
            return Err(error);
        }
        Ok(results)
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

/// The operation of a merge, on two arrays of int64 that MPI has lent.
#[pyfunction]
pub fn merge_totals(earlier: &Bound<'_, PyAny>, later: &Bound<'_, PyAny>) -> PyResult<()> {
    let buffers = [PyUntypedBuffer::get(earlier)?, PyUntypedBuffer::get(later)?];
    // SAFETY: the buffers outlive the slices, and MPI gives its operation two that lie apart.
    unsafe {
        let [earlier, later] =
            buffers.each_ref().map(|buffer| elements::<i64>(buffer).map_err(Failure::from));
        devmath::merge_totals(earlier?.as_ref(), later?.as_mut());
    }
    Ok(())
}
