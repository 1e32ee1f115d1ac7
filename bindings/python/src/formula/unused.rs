//! The warning for a statement that is dropped without having been run.

use std::ffi::{CStr, c_int, c_void};

use pyo3::exceptions::{PyException, PyRuntimeWarning};
use pyo3::ffi;
use pyo3::prelude::*;

pub fn warn(py: Python<'_>, warning: &CStr) {
    // Warning runs Python code, which must not see an exception that is passing through.
    let passing = PyErr::take(py);
    if let Err(error) = PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), warning, 1) {
        // That code is also where a signal's handler runs, whose KeyboardInterrupt or SystemExit must not be lost.
        if error.is_instance_of::<PyException>(py) || !is_main_thread(py).unwrap_or(true) {
            error.write_unraisable(py, None);
        } else {
            raise_soon(py, error);
        }
    }
    if let Some(passing) = passing {
        passing.restore(py);
    }
}

fn is_main_thread(py: Python<'_>) -> PyResult<bool> {
    let threading = py.import("threading")?;
    threading.call_method0("main_thread")?.getattr("ident")?.eq(threading.call_method0("get_ident")?)
}

/// Raises an exception where the main thread next looks for signals, since a destructor cannot raise.
fn raise_soon(py: Python<'_>, error: PyErr) {
    extern "C" fn raise(exception: *mut c_void) -> c_int {
        // SAFETY: Python makes a pending call once and with the GIL, and its argument is the reference below.
        let exception = unsafe { Bound::from_owned_ptr(Python::assume_attached(), exception.cast()) };
        let py = exception.py();
        PyErr::from_value(exception).restore(py);
        -1
    }
    let exception = error.clone_ref(py).into_value(py);
    // SAFETY: `raise` takes over the reference if the call is queued, and it is then forgotten here.
    if unsafe { ffi::Py_AddPendingCall(Some(raise), exception.as_ptr().cast()) } == 0 {
        std::mem::forget(exception);
    } else {
        error.write_unraisable(py, None);
    }
}
