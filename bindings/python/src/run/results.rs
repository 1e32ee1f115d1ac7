//! The values of a run's reductions as Python gets them, at once or later.

use std::sync::{Mutex, PoisonError, TryLockError};

use devmath::Scalar;
use devmath::hal::fork;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::renamed;
use crate::handles::Detached;
use crate::queue::Queue;
use crate::values::numpy_scalar;

/// How a run returns its values.
#[derive(Clone, Copy)]
pub struct Results {
    /// A list of statements gives a tuple whatever its length.
    pub is_tuple: bool,
}

impl Results {
    pub fn of<'py>(self, py: Python<'py>, values: &[Scalar]) -> PyResult<Bound<'py, PyAny>> {
        match values {
            [] if !self.is_tuple => Ok(py.None().into_bound(py)),
            &[value] if !self.is_tuple => numpy_scalar(py, value),
            _ => {
                let scalars: PyResult<Vec<_>> = values.iter().map(|&value| numpy_scalar(py, value)).collect();
                PyTuple::new(py, scalars?).map(Bound::into_any)
            }
        }
    }
}

struct Progress {
    running: Option<devmath::Pending<Vec<Scalar>>>,
    /// What the first wait gave, for the later ones.
    outcome: devmath::Result<Vec<Scalar>>,
}

/// The results of a run that `Context.start` has begun. Dropping it waits as `wait` does.
#[pyclass(frozen, module = "devmath")]
pub struct Pending {
    /// It is locked only with the GIL released.
    progress: Detached<Mutex<Progress>>,
    /// The process that started the run. In its child, a thread that holds `progress` is gone.
    generation: u32,
    queue: Py<Queue>,
    results: Results,
}

impl Pending {
    /// `running` is `None` for a run of no statements.
    pub fn new(queue: Py<Queue>, running: Option<devmath::Pending<Vec<Scalar>>>, results: Results) -> Self {
        let progress = Mutex::new(Progress { running, outcome: Ok(Vec::new()) }).into();
        Self { progress, generation: fork::generation(), queue, results }
    }
}

#[pymethods]
impl Pending {
    /// Gives what `Context.run` would, as often as it is called.
    ///
    /// It waits for the run's reductions, but not for work that was queued after them.
    fn wait<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let values = self.queue.get().work(py, |_| {
            if self.generation != fork::generation()
                && matches!(self.progress.try_lock(), Err(TryLockError::WouldBlock))
            {
                return Err(fork::was_in_use());
            }
            let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(running) = progress.running.take() {
                progress.outcome = running.wait().map_err(|error| renamed(error, "wait"));
            }
            progress.outcome.clone()
        })?;
        self.results.of(py, &values)
    }
}
