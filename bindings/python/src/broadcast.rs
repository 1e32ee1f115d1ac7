//! NumPy's rule for the shape that several arrays have together.

use pyo3::prelude::*;

use crate::array::ArrayBase;
use crate::layout::PerAxis;
use crate::package::CHECK_SHAPES;

/// Each array has a number, of which `name` makes what an error calls it.
pub fn common_shape<'a, 'py: 'a>(
    routine: &str,
    arrays: impl Iterator<Item = (usize, &'a Bound<'py, ArrayBase>)> + Clone,
    name: impl Fn(usize) -> String,
) -> PyResult<PerAxis<usize>> {
    let mut shape = PerAxis::new();
    for (number, array) in arrays.clone() {
        if !widen(&mut shape, array.get().layout().extents()) {
            for (earlier, model) in arrays.clone() {
                let mut pair = [(earlier, model), (number, array)];
                pair.sort_by_key(|&(number, _)| number);
                let [(first, x), (second, y)] = pair;
                CHECK_SHAPES.call(array.py(), (routine, name(first), x, name(second), y))?;
            }
        }
    }
    Ok(shape)
}

/// Broadcasts `shape` with another, and says whether they fit.
pub fn widen(shape: &mut PerAxis<usize>, other: &[usize]) -> bool {
    (shape.len()..other.len()).for_each(|_| shape.insert(0, 1));
    shape.iter_mut().rev().zip(other.iter().rev()).all(|(own, &other)| {
        if *own == 1 {
            *own = other;
        }
        *own == other || other == 1
    })
}
