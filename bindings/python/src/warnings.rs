//! devmath's warnings as Python's.

use std::ffi::CString;

use pyo3::exceptions::PyRuntimeWarning;
use pyo3::prelude::*;

use crate::values::Failure;

/// Past the package's own method, to the line that called it.
const STACK_LEVEL: i32 = 2;

/// Runs `work` with the GIL released, and then issues its warnings.
pub fn relayed<T: Send>(py: Python<'_>, work: impl FnOnce() -> devmath::Result<T> + Send) -> PyResult<T> {
    let (outcome, warnings) = py.detach(|| devmath::warning::collect(work));
    for warning in warnings {
        PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), &CString::new(warning)?, STACK_LEVEL)?;
    }
    Ok(outcome.map_err(Failure::from)?)
}
