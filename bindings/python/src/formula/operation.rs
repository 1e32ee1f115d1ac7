//! The inner nodes of a formula.

use std::borrow::Cow;

use devmath::ErrorKind;
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use pyo3::{PyTraverseError, PyVisit};
use smallvec::SmallVec;

use super::{Formula, Input, Object, Operator};
use crate::values::refusal;

type Inputs = SmallVec<[Input; 3]>;

/// An operator or a function, and its inputs.
#[pyclass(frozen, extends = Formula, module = "devmath._native")]
pub struct Operation {
    pub operator: Operator,
    pub inputs: Inputs,
}

impl Operation {
    pub fn object(py: Python<'_>, operator: Operator, inputs: Inputs) -> PyResult<Object<'_>> {
        Bound::new(py, PyClassInitializer::from(Formula).add_subclass(Self { operator, inputs }))
            .map(Bound::into_any)
    }
}

#[pymethods]
impl Operation {
    #[new]
    fn new(name: &str, inputs: &Bound<'_, PyTuple>) -> PyResult<PyClassInitializer<Self>> {
        let count = inputs.len();
        let Some(operator) = Operator::named(name).filter(|operator| operator.input_count() == count) else {
            return Err(refusal(
                ErrorKind::InvalidArgument,
                format_args!("there is no `{name}` of {count} inputs"),
            ));
        };
        let inputs = inputs.iter().map(Input::from).collect();
        Ok(PyClassInitializer::from(Formula).add_subclass(Self { operator, inputs }))
    }

    /// Whether it is a comparison, or combines some.
    #[getter]
    fn _is_condition(&self) -> bool {
        use Operator::{And, Compare, Mirrored, Not, Or};
        matches!(self.operator, Compare(_) | Mirrored(_) | And | Or | Not)
    }

    fn __repr__(&self) -> &'static str {
        "<devmath.Formula>"
    }

    /// For `copy` and `pickle`.
    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<(Cow<'static, str>, Bound<'py, PyTuple>)> {
        Ok((self.operator.name(), PyTuple::new(py, self.inputs.iter().map(|input| input.bind(py)))?))
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.inputs.iter().try_for_each(|input| visit.call(&**input))
    }
}
