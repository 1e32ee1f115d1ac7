//! Stores and reductions.

use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering};

use devmath::ErrorKind;
use devmath::hal::MAX_OPERANDS;
use pyo3::prelude::*;
use pyo3::pyclass::CompareOp;
use pyo3::types::PyTuple;
use pyo3::{PyTraverseError, PyVisit};
use smallvec::SmallVec;

use super::{DeviceScalarBase, Input, Object, Place, Reducer, unused};
use crate::values::{mistyped, refusal};

/// A store or a reduction, which does nothing until it is given to `Context.run`.
#[pyclass(frozen, subclass, module = "devmath")]
pub struct Statement {
    /// What to say if it is dropped without having been used. Only a statement that stores has something.
    warning: Option<&'static CStr>,
    is_used: AtomicBool,
}

impl Statement {
    fn initializer(warning: Option<&'static CStr>) -> PyClassInitializer<Self> {
        Self { warning, is_used: false.into() }.into()
    }

    pub fn mark_used(&self) {
        self.is_used.store(true, Ordering::Relaxed);
    }
}

#[pymethods]
impl Statement {
    fn __bool__(&self) -> PyResult<bool> {
        Err(no_value())
    }

    fn __float__(&self) -> PyResult<f64> {
        Err(no_value())
    }

    fn __richcmp__(&self, _other: &Object<'_>, _op: CompareOp) -> PyResult<bool> {
        Err(no_value())
    }
}

fn no_value() -> PyErr {
    mistyped("a statement has no value; write `ctx.run(devmath.sum(x))`")
}

/// In CuPy, `set` copies at once.
impl Drop for Statement {
    fn drop(&mut self) {
        let Some(warning) = self.warning.filter(|_| !*self.is_used.get_mut()) else { return };
        Python::try_attach(|py| unused::warn(py, warning));
    }
}

type Assignment = (Py<Place>, Input);

/// Sets one place, or several from the values that they all had before.
#[pyclass(frozen, extends = Statement, module = "devmath._native")]
pub struct Store {
    pub assignments: SmallVec<[Assignment; 1]>,
}

impl Store {
    pub fn initializer(assignments: SmallVec<[Assignment; 1]>) -> PyClassInitializer<Self> {
        let warning = c"`x.set(..)` was never run; write `ctx.run(x.set(..))`, or `x[...] = values`";
        Statement::initializer(Some(warning)).add_subclass(Self { assignments })
    }
}

#[pymethods]
impl Store {
    #[new]
    fn new(assignments: Vec<(Py<Place>, Py<PyAny>)>) -> PyClassInitializer<Self> {
        Self::initializer(assignments.into_iter().map(|(place, value)| (place, value.into())).collect())
    }

    /// One store with the assignments of all these.
    #[staticmethod]
    fn together<'py>(stores: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, Self>> {
        let py = stores.py();
        // All count as used, also if one is refused.
        stores
            .iter()
            .filter_map(|given| given.cast_into::<Statement>().ok())
            .for_each(|it| it.get().mark_used());
        let mut assignments = SmallVec::new();
        for given in stores {
            let Ok(store) = given.cast::<Self>() else {
                let found = given.get_type().name()?;
                return Err(mistyped(format_args!(
                    "together: each argument must be `x.set(..)`, not {found}"
                )));
            };
            let own = store.get().assignments.iter();
            assignments.extend(own.map(|(place, value)| (place.clone_ref(py), value.clone_ref(py).into())));
            if assignments.len() > MAX_OPERANDS {
                let message = format!("together: there are more outputs than the limit of {MAX_OPERANDS}");
                return Err(refusal(ErrorKind::LimitExceeded, message));
            }
        }
        if assignments.is_empty() {
            return Err(refusal(ErrorKind::InvalidArgument, "together: give at least one `x.set(..)`"));
        }
        Bound::new(py, Self::initializer(assignments))
    }

    /// For `copy`.
    fn __getnewargs__(&self) -> (Vec<(&Py<Place>, &Py<PyAny>)>,) {
        (self.assignments.iter().map(|(place, value)| (place, &**value)).collect(),)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        self.assignments
            .iter()
            .try_for_each(|(place, value)| visit.call(place).and_then(|()| visit.call(&**value)))
    }
}

/// A statement that gives one value for all elements, made by `devmath.sum` and its kin.
///
/// With `axis` it gives one for each slice, and is what an array is set to.
#[pyclass(frozen, extends = Statement, module = "devmath")]
pub struct Reduction {
    pub reducer: Reducer,
    pub term: Input,
    pub target: Option<Py<DeviceScalarBase>>,
    /// As the program gave them, so negative ones count from the end.
    #[pyo3(get, name = "_axes")]
    pub axes: Option<Vec<i8>>,
    /// Whether a new array of the results has the reduced axes, with extent 1.
    pub keeps_axes: bool,
}

impl Reduction {
    fn initializer(self) -> PyClassInitializer<Self> {
        let warning = c"`.store(s)` was never run; write `ctx.run(devmath.sum(x).store(s))`";
        Statement::initializer(self.target.as_ref().map(|_| warning)).add_subclass(self)
    }
}

#[pymethods]
impl Reduction {
    #[new]
    #[pyo3(signature = (name, term, target = None, axes = None, keeps_axes = false))]
    fn new(
        name: &str,
        term: Py<PyAny>,
        target: Option<Py<DeviceScalarBase>>,
        axes: Option<Vec<i8>>,
        keeps_axes: bool,
    ) -> PyResult<PyClassInitializer<Self>> {
        let reducer = Reducer::named(name).ok_or_else(|| {
            refusal(ErrorKind::InvalidArgument, format_args!("there is no reduction `{name}`"))
        })?;
        Ok(Self { reducer, term: term.into(), target, axes, keeps_axes }.initializer())
    }

    /// The statement that leaves the result in a device scalar of its type, so that the host need not wait.
    ///
    /// The run then returns no value for it. The scalar must appear nowhere else in that run.
    fn store<'py>(&self, scalar: &Object<'py>) -> PyResult<Bound<'py, Self>> {
        let py = scalar.py();
        let Ok(target) = scalar.cast::<DeviceScalarBase>() else {
            let found = scalar.get_type().name()?;
            let message =
                format!("store: `scalar` must come from `ctx.device_scalar` or `a.element`, not be {found}");
            return Err(mistyped(message));
        };
        if self.axes.is_some() {
            return Err(mistyped(
                "store: a reduction along axes gives an array; write `p.set(devmath.sum(..))`",
            ));
        }
        if self.target.is_some() {
            let message = "store: the result already goes to a scalar; copy it from there with `t.set(s)`";
            return Err(refusal(ErrorKind::InvalidArgument, message));
        }
        let (term, target) = (self.term.clone_ref(py).into(), Some(target.clone().unbind()));
        Bound::new(
            py,
            Self { reducer: self.reducer, term, target, axes: None, keeps_axes: false }.initializer(),
        )
    }

    /// For `copy` and `pickle`.
    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (self.reducer.name(), &*self.term, &self.target, &self.axes, self.keeps_axes).into_pyobject(py)
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(&*self.term)?;
        visit.call(&self.target)
    }
}
