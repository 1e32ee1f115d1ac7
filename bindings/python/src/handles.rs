//! What Python holds on to: vectors, masks and streams.

use std::ops::Deref;
use std::sync::Arc;

use devmath::Variable;
use devmath::hal::with_type;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PySequence;

use crate::package::{CHECK_MASK, MASK};
use crate::values::{Result, each_of};

/// A value that is dropped with the GIL released, since that takes its context's lock and may wait for work.
///
/// A Python object that the value keeps alive is let go once the GIL is back, and so outside that lock.
pub struct Detached<T: Send>(Option<T>);

impl<T: Send> From<T> for Detached<T> {
    fn from(value: T) -> Self {
        Self(Some(value))
    }
}

impl<T: Send> Deref for Detached<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("only dropping takes the value")
    }
}

impl<T: Send> Drop for Detached<T> {
    fn drop(&mut self) {
        Python::try_attach(|py| py.detach(|| self.0 = None));
    }
}

/// Elements that lie side by side on a device.
#[pyclass(frozen, module = "devmath._native")]
pub struct Vector {
    pub variable: Variable,
    /// Where the first element lies.
    #[pyo3(get)]
    address: usize,
    /// Shared by all views, and dropped after `variable`. So only the last of them releases the GIL.
    whole: Arc<Detached<Variable>>,
}

impl From<Variable> for Vector {
    fn from(variable: Variable) -> Self {
        let address =
            with_type!(variable.dtype(), T => variable.buffer::<T>().expect("it holds T").address());
        Self { whole: Arc::new(variable.clone().into()), variable, address }
    }
}

#[pymethods]
impl Vector {
    /// Gives the address for another library, whose work is then waited for before the memory is reused.
    fn expose(&self) -> Result<usize> {
        with_type!(self.variable.dtype(), T => self.variable.buffer::<T>()?.expose());
        Ok(self.address)
    }
}

impl Vector {
    /// Whether both have the same elements, given that they belong to one context.
    pub fn is_same(&self, other: &Self) -> bool {
        let extent = |vector: &Self| (vector.variable.shape()[0], vector.variable.dtype());
        self.address == other.address && extent(self) == extent(other)
    }

    /// The same memory, as a section of this vector names it.
    pub fn with_variable(&self, variable: Variable) -> Self {
        Self { variable, address: self.address, whole: Arc::clone(&self.whole) }
    }

    /// The elements from `start` up to `stop`, in the same memory.
    pub fn view(&self, start: usize, stop: usize) -> Result<Self> {
        let variable = self.variable.view(start..stop)?;
        let address = self.address + start * variable.dtype().size();
        Ok(Self { variable, address, whole: Arc::clone(&self.whole) })
    }
}

/// Handles for the core's calls. None is the last, since Python holds the vectors during a call.
pub fn listed_variables(vectors: &Bound<'_, PySequence>) -> PyResult<Vec<Variable>> {
    each_of(vectors, |_, vector| Ok(vector.cast::<Vector>()?.get().variable.clone()))
}

/// Whether a context or a mask of the package's belongs with `context`, on whichever stream.
pub fn is_same_family(holder: &Bound<'_, PyAny>, context: &Bound<'_, PyAny>) -> PyResult<bool> {
    let family = intern!(context.py(), "_family");
    Ok(holder.is(context) || holder.getattr(family)?.is(context.getattr(family)?))
}

/// Checked indices on a device.
#[pyclass(frozen, module = "devmath._native")]
pub struct Mask(pub Detached<devmath::Mask>);

impl Mask {
    /// The native part of `given`, which must be a `devmath.Mask` of this context.
    pub fn checked<'py>(
        context: &Bound<'py, PyAny>,
        routine: &str,
        given: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, Self>> {
        let py = context.py();
        if !(given.is_instance(MASK.get(py)?)? && is_same_family(given, context)?) {
            CHECK_MASK.call(py, (context, routine, given))?;
        }
        Ok(given.getattr(intern!(py, "_native"))?.cast_into()?)
    }
}

/// A further queue of a context.
#[pyclass(frozen, module = "devmath._native")]
pub struct Stream(pub Detached<devmath::Stream>);
