//! What a section takes from each axis.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use crate::{Error, ErrorKind, Result};

/// What a section takes from one axis: an `i64` index, any range of them, or a [`step`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Subscript(Cut);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cut {
    /// Both are inclusive, and stand for the axis's own bound where they are missing.
    first: Option<i128>,
    last: Option<i128>,
    step: i128,
    pub removes_axis: bool,
    pub keeps_indices: bool,
}

impl Cut {
    /// The first index, the number of indices and the step, on an axis with these bounds.
    pub fn resolve(&self, lower: i128, upper: i128) -> Result<(i128, i128, i128)> {
        if self.step == 0 {
            return Err(Error::new(ErrorKind::InvalidArgument, "a step cannot be 0"));
        }
        let (first, last) = (self.first.unwrap_or(lower), self.last.unwrap_or(upper));
        Ok((first, ((last - first + self.step) / self.step).max(0), self.step))
    }
}

/// The indices from `first` in steps of `by`, as far as `last` at most: Fortran's `first:last:by`.
/// A negative step counts down. In the section, the axis is indexed from 0.
pub fn step(first: i64, last: i64, by: i64) -> Subscript {
    Subscript(Cut {
        step: by.into(),
        keeps_indices: false,
        ..between(Some(first.into()), Some(last.into())).0
    })
}

fn between(first: Option<i128>, last: Option<i128>) -> Subscript {
    Subscript(Cut { first, last, step: 1, removes_axis: false, keeps_indices: true })
}

macro_rules! subscripts {
    ($($value:tt: $type:ty => $subscript:expr;)*) => {$(
        impl From<$type> for Subscript {
            fn from($value: $type) -> Self {
                $subscript
            }
        }
    )*};
}

subscripts! {
    index: i64 => Self(Cut { removes_axis: true, ..Self::from(index..=index).0 });
    _: RangeFull => between(None, None);
    range: RangeInclusive<i64> => between(Some((*range.start()).into()), Some((*range.end()).into()));
    range: Range<i64> => between(Some(range.start.into()), Some(i128::from(range.end) - 1));
    range: RangeFrom<i64> => between(Some(range.start.into()), None);
    range: RangeTo<i64> => between(None, Some(i128::from(range.end) - 1));
    range: RangeToInclusive<i64> => between(None, Some(range.end.into()));
}

/// A subscript for each axis: a tuple of what converts to a [`Subscript`], or a slice of subscripts.
/// It cannot be implemented outside this crate.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of subscripts",
    note = "write a tuple such as `(0, .., 1..=4)`, or `(1..=4,)` at rank 1; indices are `i64`"
)]
pub trait Subscripts {
    #[doc(hidden)]
    fn cuts(self) -> Vec<Cut>;
}

impl Subscripts for &[Subscript] {
    fn cuts(self) -> Vec<Cut> {
        self.iter().map(|subscript| subscript.0).collect()
    }
}

macro_rules! tuples {
    () => {};
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<$first: Into<Subscript>, $($rest: Into<Subscript>),*> Subscripts for ($first, $($rest,)*) {
            fn cuts(self) -> Vec<Cut> {
                let ($first, $($rest,)*) = self;
                vec![$first.into().0, $($rest.into().0),*]
            }
        }
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G);
