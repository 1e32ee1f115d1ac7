//! What a run needs to know of an array, and the indexing that a formula written afresh repeats.

use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyString;
use pyo3::{PyTraverseError, PyVisit};

use crate::formula::Place;
use crate::handles::Vector;
use crate::layout::Layout;

/// The native part of `devmath.Array`.
#[pyclass(frozen, subclass, mapping, extends = Place, module = "devmath._native")]
pub struct ArrayBase {
    #[pyo3(get, name = "_context")]
    pub context: Py<PyAny>,
    #[pyo3(get, name = "_vector")]
    pub vector: Py<Vector>,
    /// NumPy's object for the vector's type.
    #[pyo3(get, name = "_dtype")]
    dtype: Py<PyAny>,
    #[pyo3(get, name = "_layout")]
    pub layout: Py<Layout>,
    /// `None` if it may be written.
    #[pyo3(get, name = "_why_read_only")]
    pub why_read_only: Option<Py<PyString>>,
}

#[pymethods]
impl ArrayBase {
    #[new]
    fn new(
        context: Py<PyAny>,
        vector: Py<Vector>,
        dtype: Py<PyAny>,
        layout: Py<Layout>,
        why_read_only: Option<Py<PyString>>,
    ) -> PyClassInitializer<Self> {
        Place::initializer().add_subclass(Self { context, vector, dtype, layout, why_read_only })
    }

    fn __getitem__<'py>(this: &Bound<'py, Self>, key: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        // Only `__new__` can make an instance of the class that the package derives from this one.
        static NEW: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let (py, Self { context, vector, dtype, layout, why_read_only }) = (this.py(), this.get());
        let new = NEW.get_or_try_init(py, || py.get_type::<Self>().getattr("__new__").map(Bound::unbind))?;
        let (first, layout) = layout.get().section(key)?;
        let vector = vector.get().view(first, first + layout.size())?;
        new.bind(py).call1((this.get_type(), context, vector, dtype, layout, why_read_only))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.context)
    }
}
