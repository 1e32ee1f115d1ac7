//! A node's hold on an object that the program gave it.

use std::cell::{Cell, RefCell};
use std::ops::Deref;

use pyo3::prelude::*;

/// A formula may be deeper than the stack, so dropping one of these never recurses into another.
pub struct Input(Option<Py<PyAny>>);

impl From<Py<PyAny>> for Input {
    fn from(object: Py<PyAny>) -> Self {
        Self(Some(object))
    }
}

impl<T> From<Bound<'_, T>> for Input {
    fn from(object: Bound<'_, T>) -> Self {
        object.into_any().unbind().into()
    }
}

impl Deref for Input {
    type Target = Py<PyAny>;

    fn deref(&self) -> &Py<PyAny> {
        self.0.as_ref().expect("only dropping takes the object")
    }
}

thread_local! {
    /// The objects of dropped inputs, which the outermost drop lets go of one by one.
    static ORPHANS: RefCell<Vec<Py<PyAny>>> = const { RefCell::new(Vec::new()) };
    static IS_DROPPING: Cell<bool> = const { Cell::new(false) };
}

impl Drop for Input {
    fn drop(&mut self) {
        // This fails only while the thread ends, and the object then goes with the input.
        let _ = ORPHANS.try_with(|orphans| {
            orphans.borrow_mut().extend(self.0.take());
            if !IS_DROPPING.replace(true) {
                std::iter::from_fn(|| orphans.borrow_mut().pop()).for_each(drop);
                IS_DROPPING.set(false);
            }
        });
    }
}
