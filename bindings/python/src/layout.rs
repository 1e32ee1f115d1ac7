//! Where the elements of an array without gaps lie, and which an index selects. Strides count elements.

use devmath::ErrorKind;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyEllipsis, PyInt, PySlice, PyTuple};
use smallvec::{SmallVec, smallvec};

use crate::package::INTEGER;
use crate::values::refusal;

type PerAxis<T> = SmallVec<[T; 4]>;

/// A shape and an order. Where both orders mean the same it is C, so layouts that agree are equal.
#[pyclass(frozen, eq, module = "devmath._native")]
#[derive(PartialEq)]
pub struct Layout {
    extents: PerAxis<usize>,
    is_fortran: bool,
}

#[pymethods]
impl Layout {
    /// The package has checked that the extents which are not 0 have a product below 2^63.
    #[new]
    fn new(shape: Vec<usize>, order: &str) -> Self {
        Self::dense(shape.into(), order == "F")
    }

    /// The layout that has these strides, if one does. `unit` is the step from one element to the next.
    #[staticmethod]
    fn of_strides(shape: Vec<usize>, strides: Vec<i128>, unit: usize) -> Option<Self> {
        Self::with_strides(shape.into(), &strides, unit)
    }

    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.extents)
    }

    #[getter]
    fn order(&self) -> &'static str {
        if self.is_fortran { "F" } else { "C" }
    }

    #[getter]
    pub fn size(&self) -> usize {
        self.extents.iter().product()
    }

    #[getter]
    fn strides(&self) -> Vec<usize> {
        strides_of(&self.extents, self.is_fortran).into_vec()
    }
}

impl Layout {
    fn dense(extents: PerAxis<usize>, is_fortran: bool) -> Self {
        let order_matters = || !extents.contains(&0) && extents.iter().filter(|&&n| n > 1).count() > 1;
        Self { is_fortran: is_fortran && order_matters(), extents }
    }

    fn with_strides(extents: PerAxis<usize>, strides: &[i128], unit: usize) -> Option<Self> {
        let fits = |&is_fortran: &bool| {
            let mut axes = extents.iter().zip(strides).zip(strides_of(&extents, is_fortran));
            axes.all(|((&extent, &found), needed)| extent == 1 || found == unit as i128 * needed as i128)
        };
        let is_fortran = !extents.contains(&0) && [false, true].into_iter().find(fits)?;
        Some(Self::dense(extents, is_fortran))
    }

    /// The position of the first element that NumPy's basic indexing selects, and the layout of them all.
    pub fn section(&self, key: &Bound<'_, PyAny>) -> PyResult<(usize, Self)> {
        // A slice's start and step may lie far outside the array.
        let (mut first, mut extents, mut strides) = (0_i128, PerAxis::new(), PerAxis::new());
        let axes = self.extents.iter().zip(strides_of(&self.extents, self.is_fortran));
        for (subscript, (&extent, stride)) in one_for_each_axis(key, self.extents.len())?.iter().zip(axes) {
            let (start, kept) = match subscript {
                Some(subscript) => select(subscript, extent)?,
                None => (0, Some((extent, 1))),
            };
            first += start as i128 * stride as i128;
            if let Some((count, step)) = kept {
                extents.push(count);
                strides.push(step as i128 * stride as i128);
            }
        }
        let Some(found) = Self::with_strides(extents, &strides, 1) else {
            let (shape, order) = (self.shape(key.py())?, self.order());
            let message = format!(
                "view: {key:?} of an array of shape {shape} in {order} order is not contiguous; use a \
                 mask, or transpose it first"
            );
            return Err(refusal(ErrorKind::NotContiguous, message));
        };
        Ok((if found.size() == 0 { 0 } else { first as usize }, found))
    }
}

fn strides_of(extents: &[usize], is_fortran: bool) -> PerAxis<usize> {
    let (mut strides, mut step): (PerAxis<_>, _) = (smallvec![0; extents.len()], 1);
    for count in 0..extents.len() {
        let axis = if is_fortran { count } else { extents.len() - 1 - count };
        strides[axis] = step;
        step *= extents[axis].max(1);
    }
    strides
}

/// The key's subscripts, with `None` for each axis that `...` or its end leaves whole.
fn one_for_each_axis<'py>(
    key: &Bound<'py, PyAny>,
    rank: usize,
) -> PyResult<PerAxis<Option<Bound<'py, PyAny>>>> {
    let given =
        |subscript: Bound<'py, PyAny>| Some(subscript).filter(|it| !it.is_instance_of::<PyEllipsis>());
    let mut subscripts: PerAxis<_> = match key.cast::<PyTuple>() {
        Ok(tuple) => tuple.iter().map(given).collect(),
        Err(_) => smallvec![given(key.clone())],
    };
    let gap = subscripts.iter().position(Option::is_none);
    if let Some(gap) = gap {
        subscripts.remove(gap);
    }
    if subscripts.len() > rank || subscripts.iter().any(Option::is_none) {
        let message = format!("view: {key:?} has too many subscripts for {rank} axes");
        return Err(refusal(ErrorKind::OutOfRange, message));
    }
    let gap = gap.unwrap_or(subscripts.len());
    (subscripts.len()..rank).for_each(|_| subscripts.insert(gap, None));
    Ok(subscripts)
}

/// Where a subscript starts along its axis. A slice keeps the axis, and so also has a count and a step.
fn select(subscript: &Bound<'_, PyAny>, extent: usize) -> PyResult<(isize, Option<(usize, isize)>)> {
    let (py, extent) = (subscript.py(), extent as isize);
    if let Ok(slice) = subscript.cast::<PySlice>() {
        return match slice.indices(extent) {
            Ok(chosen) => Ok((chosen.start, Some((chosen.slicelength, chosen.step)))),
            Err(error)
                if error.is_instance_of::<PyTypeError>(py) || error.is_instance_of::<PyValueError>(py) =>
            {
                Err(refusal(ErrorKind::InvalidArgument, format_args!("view: {slice}: {}", error.value(py))))
            }
            Err(error) => Err(error),
        };
    }
    if subscript.is_instance_of::<PyBool>() {
        let message = format!("view: a subscript must be an integer, not {subscript}");
        return Err(refusal(ErrorKind::TypeMismatch, message));
    }
    let index = match subscript.is_instance_of::<PyInt>() {
        true => subscript.clone(),
        false => INTEGER.call(py, (subscript, "view: a subscript that is no slice"))?,
    };
    match index.extract::<isize>() {
        Ok(index) if (-extent..extent).contains(&index) => Ok((index.rem_euclid(extent), None)),
        _ => {
            let message = format!("view: the index {} is outside an axis of {extent}", index.str()?);
            Err(refusal(ErrorKind::OutOfRange, message))
        }
    }
}
