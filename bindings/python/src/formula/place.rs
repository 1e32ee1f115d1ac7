//! The formulas that can be set.

use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};
use smallvec::smallvec;

use super::{Formula, Input, Object, Store};
use crate::array::ArrayBase;
use crate::values::mistyped;

/// A formula that can also be set: an array, an array through a mask, or a device scalar.
#[pyclass(frozen, subclass, extends = Formula, module = "devmath")]
pub struct Place;

impl Place {
    pub fn initializer() -> PyClassInitializer<Self> {
        PyClassInitializer::from(Formula).add_subclass(Self)
    }
}

#[pymethods]
impl Place {
    /// The statement that stores a formula here. It takes effect in `Context.run`.
    fn set(this: Bound<'_, Self>, value: Py<PyAny>) -> PyResult<Bound<'_, Store>> {
        Bound::new(this.py(), Store::initializer(smallvec![(this.unbind(), value.into())]))
    }

    fn __iadd__(&self, _other: &Object<'_>) -> PyResult<()> {
        refuse_update()
    }

    fn __isub__(&self, _other: &Object<'_>) -> PyResult<()> {
        refuse_update()
    }

    fn __imul__(&self, _other: &Object<'_>) -> PyResult<()> {
        refuse_update()
    }

    fn __itruediv__(&self, _other: &Object<'_>) -> PyResult<()> {
        refuse_update()
    }

    fn __ipow__(&self, _other: &Object<'_>, _modulus: &Object<'_>) -> PyResult<()> {
        refuse_update()
    }

    fn __imod__(&self, _other: &Object<'_>) -> PyResult<()> {
        refuse_update()
    }

    fn __iand__(&self, _other: &Object<'_>) -> PyResult<()> {
        refuse_update()
    }

    fn __ior__(&self, _other: &Object<'_>) -> PyResult<()> {
        refuse_update()
    }
}

/// Python would otherwise bind the name to a formula, and leave the place as it was. `Array` has its own.
fn refuse_update() -> PyResult<()> {
    Err(mistyped("operators such as `+=` update only arrays and their views; write `ctx.run(x.set(x + y))`"))
}

/// An array's elements at the positions that a mask names.
#[pyclass(frozen, extends = Place, module = "devmath._native")]
pub struct Masked {
    pub array: Py<ArrayBase>,
    pub mask: Input,
}

#[pymethods]
impl Masked {
    #[new]
    fn new(array: Py<ArrayBase>, mask: Py<PyAny>) -> PyClassInitializer<Self> {
        Place::initializer().add_subclass(Self { array, mask: mask.into() })
    }

    /// For `copy`.
    fn __getnewargs__(&self) -> (&Py<ArrayBase>, &Py<PyAny>) {
        (&self.array, &self.mask)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.array)?;
        visit.call(&*self.mask)
    }
}

/// The native part of `devmath.DeviceScalar`.
#[pyclass(frozen, subclass, extends = Place, module = "devmath._native")]
pub struct DeviceScalarBase {
    /// It has one element.
    #[pyo3(get, name = "_array")]
    pub array: Py<ArrayBase>,
}

#[pymethods]
impl DeviceScalarBase {
    #[new]
    fn new(array: Py<ArrayBase>) -> PyClassInitializer<Self> {
        Place::initializer().add_subclass(Self { array })
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&self.array)
    }
}
