//! The package's functions that this module calls, for rare cases and for the wording of errors.

use pyo3::call::PyCallArgs;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// A Python function or class that is imported at its first use.
pub struct Function {
    module: &'static str,
    name: &'static str,
    imported: PyOnceLock<Py<PyAny>>,
}

impl Function {
    const fn new(module: &'static str, name: &'static str) -> Self {
        Self { module, name, imported: PyOnceLock::new() }
    }

    pub fn get<'py>(&self, py: Python<'py>) -> PyResult<&Bound<'py, PyAny>> {
        self.imported.import(py, self.module, self.name)
    }

    pub fn call<'py>(&self, py: Python<'py>, arguments: impl PyCallArgs<'py>) -> PyResult<Bound<'py, PyAny>> {
        self.get(py)?.call1(arguments)
    }
}

pub static AS_ARRAY: Function = Function::new("devmath._arguments", "as_array");
pub static CHECK_CONTIGUOUS: Function = Function::new("devmath._arguments", "check_contiguous");
pub static CHECK_DTYPE: Function = Function::new("devmath._arguments", "check_dtype");
pub static CHECK_LAYOUT: Function = Function::new("devmath._arguments", "check_layout");
pub static CHECK_MASK: Function = Function::new("devmath._arguments", "check_mask");
pub static CHECK_SHAPES: Function = Function::new("devmath._arguments", "check_shapes");
pub static CHECK_WRITABLE: Function = Function::new("devmath._arguments", "check_writable");
pub static MASK: Function = Function::new("devmath._bare", "Mask");
pub static PACK: Function = Function::new("devmath._dtypes", "pack");
pub static SCALAR_TYPE: Function = Function::new("devmath._dtypes", "scalar_type");
pub static UNPACK: Function = Function::new("devmath._dtypes", "unpack");
pub static FROM_NATIVE: Function = Function::new("devmath._errors", "from_native");
pub static IS_OPERAND: Function = Function::new("devmath._formula", "is_operand");
pub static SUBSCRIPT: Function = Function::new("devmath._layout", "subscript");
pub static ARRAY_UFUNC: Function = Function::new("devmath._numpy_functions", "array_ufunc");
pub static ARRAY_FUNCTION: Function = Function::new("devmath._numpy_functions", "array_function");
pub static FLOAT64: Function = Function::new("numpy", "float64");
