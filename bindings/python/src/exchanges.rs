//! Plans and exchanges between ranks. A rank whose call the package has refused still takes part.

use std::sync::{Mutex, PoisonError};

use devmath::{AnyPlan, Combine, Context, Decomposition, Exchange, Variable};
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;

use crate::handles::{Detached, Vector};
use crate::queue::Queue;
use crate::values::{Failure, Result, elements, invalid};

/// The parts' lengths along each axis.
type Lengths = Vec<Vec<usize>>;

fn decomposition(lengths: &Lengths, is_row_major: bool) -> Decomposition {
    let parts = Decomposition::new(lengths);
    if is_row_major { parts.row_major() } else { parts }
}

#[pyclass(frozen, module = "devmath._native")]
pub struct Plan(Detached<AnyPlan>);

impl Plan {
    fn make<P: Into<AnyPlan>>(
        py: Python<'_>,
        queue: &Queue,
        plan: impl FnOnce(&Context) -> devmath::Result<P> + Send,
    ) -> Result<Self> {
        queue.work(py, |context| plan(context).map(Into::into)).map(|plan: AnyPlan| Self(plan.into()))
    }
}

#[pymethods]
impl Plan {
    #[staticmethod]
    fn gather_scatter(
        queue: &Queue,
        ids: &Bound<'_, PyAny>,
        keys: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Self> {
        let (py, ids, keys) =
            (ids.py(), PyUntypedBuffer::get(ids)?, keys.map(PyUntypedBuffer::get).transpose()?);
        // SAFETY: the buffers outlive the slices. As in NumPy's own calls, a program must not write to an array while another
        // thread's call reads it.
        let read =
            |buffer| unsafe { elements::<i64>(buffer).map(|list| list.as_ref()).map_err(Failure::from) };
        let (ids, keys) = (read(&ids)?, keys.as_ref().map(read).transpose()?);
        Ok(Self::make(py, queue, |context| {
            keys.map_or_else(|| context.gather_scatter(ids), |keys| context.gather_scatter_by_keys(ids, keys))
        })?)
    }

    #[staticmethod]
    fn halo(
        py: Python<'_>,
        queue: &Queue,
        parts: (Lengths, bool),
        widths: Vec<usize>,
        periodic: Vec<bool>,
        corners: bool,
    ) -> Result<Self> {
        Self::make(py, queue, |context| {
            context.halo(&decomposition(&parts.0, parts.1), &widths, &periodic, corners)
        })
    }

    #[staticmethod]
    fn pencils(py: Python<'_>, queue: &Queue, to: (Lengths, bool), source: (Lengths, bool)) -> Result<Self> {
        Self::make(py, queue, |context| {
            context.pencils(&decomposition(&to.0, to.1), &decomposition(&source.0, source.1))
        })
    }

    /// `kind` counts through gather-scatter, halo and pencils.
    #[staticmethod]
    fn refuse(py: Python<'_>, queue: &Queue, kind: usize) -> Result<()> {
        let name = ["gather-scatter", "halo", "pencil transpose"][kind];
        queue.work(py, |context| Ok(context.refuse_plan(name, invalid("refused")))).map(drop)
    }

    /// A byte for each element.
    fn is_shared(&self, py: Python<'_>) -> Result<Vec<u8>> {
        Ok(py.detach(|| self.0.is_shared())?.into_iter().map(u8::from).collect())
    }

    /// `how` counts through add, multiply, min and max. There are no `fields` if the package has refused them.
    fn begin(
        &self,
        py: Python<'_>,
        queue: &Queue,
        how: usize,
        fields: Option<Vec<PyRef<'_, Vector>>>,
        sources: Option<Vec<PyRef<'_, Vector>>>,
    ) -> Result<Begun> {
        let how = [Combine::Add, Combine::Multiply, Combine::Min, Combine::Max][how];
        let variables = |vectors: &[PyRef<'_, Vector>]| {
            Vec::from_iter(vectors.iter().map(|vector| vector.variable.clone()))
        };
        let [fields, sources]: [Option<Vec<Variable>>; 2] =
            [&fields, &sources].map(|list| list.as_deref().map(variables));
        let lists =
            fields.as_deref().map(|fields| (fields, sources.as_deref())).ok_or_else(|| invalid("refused"));
        queue.work(py, |context| Ok(Begun(Mutex::new(Some(context.begin_any(&self.0, how, lists))).into())))
    }
}

#[pyclass(frozen, module = "devmath._native")]
pub struct Begun(Detached<Mutex<Option<Exchange>>>);

#[pymethods]
impl Begun {
    fn end(&self, py: Python<'_>) -> Result<()> {
        Ok(py.detach(|| {
            self.0.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Exchange::end)
        })?)
    }
}
