//! What one of NumPy's basic indices selects.

use devmath::ErrorKind;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyEllipsis, PyInt, PySlice, PyTuple};

use crate::layout::{Layout, PerAxis};
use crate::package::SUBSCRIPT;
use crate::values::refusal;

/// The layout of the elements that `key` selects, and where the lowest of them lies in the array's span.
pub fn selection(layout: &Layout, key: &Bound<'_, PyAny>) -> PyResult<(usize, Layout)> {
    let subscripts: PerAxis<_> = match key.cast::<PyTuple>() {
        Ok(tuple) => tuple.iter().collect(),
        Err(_) => std::iter::once(key.clone()).collect(),
    };
    let gaps = subscripts.iter().filter(|it| it.is_instance_of::<PyEllipsis>()).count();
    let taken = subscripts.iter().filter(|it| !it.is_none()).count() - gaps;
    let rank = layout.extents().len();
    if taken > rank || gaps > 1 {
        let message = format!("view: {key:?} has too many subscripts for {rank} axes");
        return Err(refusal(ErrorKind::OutOfRange, message));
    }
    // The start of an empty slice may lie outside the array.
    let (mut first, mut kept) = (layout.origin() as i128, PerAxis::new());
    let mut axes = layout.axes();
    for subscript in &subscripts {
        if subscript.is_none() {
            kept.push((1, 0));
        } else if subscript.is_instance_of::<PyEllipsis>() {
            kept.extend(axes.by_ref().take(rank - taken));
        } else {
            let (extent, stride) = axes.next().expect("the subscripts were counted");
            let (start, run) = select(subscript, extent)?;
            first += start as i128 * stride as i128;
            kept.extend(run.map(|(count, step)| (count, if count > 1 { step * stride } else { 0 })));
        }
    }
    let found = Layout::of_axes(kept.into_iter().chain(axes));
    Ok((if found.size() == 0 { 0 } else { first as usize - found.origin() }, found))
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
        false => SUBSCRIPT.call(py, (subscript,))?,
    };
    match index.extract::<isize>() {
        Ok(index) if (-extent..extent).contains(&index) => Ok((index.rem_euclid(extent), None)),
        _ => {
            let message = format!("view: the index {} is outside an axis of {extent}", index.str()?);
            Err(refusal(ErrorKind::OutOfRange, message))
        }
    }
}
