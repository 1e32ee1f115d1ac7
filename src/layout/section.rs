//! The shape and the strides by which a run pairs an array's elements with those of others.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use devmath_hal::MAX_RANK;

use super::PerAxis;
use crate::{Error, ErrorKind, Result};

/// Unlike a [`Layout`](super::Layout), it may reach an element twice, as a broadcast array of another library does.
#[derive(Clone, PartialEq, Eq)]
pub struct Section {
    pub shape: PerAxis<usize>,
    /// 0 along an axis of one element, and everywhere if there is none.
    pub strides: PerAxis<isize>,
    /// The elements from the lowest to the one whose indices are 0.
    pub origin: usize,
    /// The elements from the lowest to the highest, those in gaps included.
    pub span: usize,
    pub len: usize,
    /// Whether it surely reaches no element twice.
    pub is_injective: bool,
}

/// More than the sections of a step of a stencil, or of an exchange.
const MOST_RECENT: usize = 16;

thread_local! {
    /// The latest comes first.
    static RECENT: RefCell<Vec<Arc<Section>>> = const { RefCell::new(Vec::new()) };
}

impl Section {
    /// As [`new`](Self::new), but one that this thread has made lately costs no allocation. C and Fortran describe theirs
    /// anew at every call.
    pub fn shared(shape: &[usize], strides: &[isize]) -> Result<Arc<Self>> {
        let is_it = |known: &Arc<Self>| {
            let moves_alike = |k: usize| shape[k] == 1 || known.strides[k] == strides[k];
            *known.shape == *shape && strides.len() == shape.len() && (0..shape.len()).all(moves_alike)
        };
        let among = |recent: &RefCell<Vec<Arc<Self>>>| {
            let mut recent = recent.borrow_mut();
            match recent.iter().position(is_it) {
                Some(place) => recent[..=place].rotate_right(1),
                None => recent.insert(0, Arc::new(Self::new(shape, strides)?)),
            }
            recent.truncate(MOST_RECENT);
            Ok(Arc::clone(&recent[0]))
        };
        RECENT.try_with(among).unwrap_or_else(|_| Self::new(shape, strides).map(Arc::new))
    }

    pub fn new(shape: &[usize], strides: &[isize]) -> Result<Self> {
        if !(1..=MAX_RANK).contains(&shape.len()) || strides.len() != shape.len() {
            let message = format!("a section has {} axes, but the rank must be 1 to {MAX_RANK}", shape.len());
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        let overflow = || {
            let message =
                format!("the shape {shape:?} with the strides {strides:?} overflows a signed 64-bit integer");
            Error::new(ErrorKind::LimitExceeded, message)
        };
        let len = Self::volume(shape).ok_or_else(overflow)?;
        let moving = |(&extent, &stride)| if extent > 1 && len > 0 { stride } else { 0 };
        let (shape, strides) =
            (shape.iter().copied().collect(), shape.iter().zip(strides).map(moving).collect());
        let mut section = Self { shape, strides, origin: 0, span: len.min(1), len, is_injective: true };
        for axis in section.fastest_first().into_iter().filter(|_| len > 0) {
            let (steps, stride) = (section.shape[axis] - 1, section.strides[axis]);
            let reach = stride.unsigned_abs().saturating_mul(steps);
            section.is_injective &= steps == 0 || stride.unsigned_abs() >= section.span;
            section.span = section
                .span
                .checked_add(reach)
                .filter(|&span| span <= isize::MAX as usize)
                .ok_or_else(overflow)?;
            section.origin += if stride < 0 { reach } else { 0 };
        }
        Ok(section)
    }

    /// Whether its elements are all of its span, in the order of some permutation of its axes.
    #[inline]
    pub fn is_dense(&self) -> bool {
        self.is_injective && self.span == self.len && self.origin == 0
    }

    /// The axes by the size of their strides.
    pub fn fastest_first(&self) -> PerAxis<usize> {
        let mut axes: PerAxis<usize> = (0..self.shape.len()).collect();
        axes.sort_by_key(|&axis| self.strides[axis].unsigned_abs());
        axes
    }

    /// The strides of a copy without gaps, whose axes lie in memory in this order.
    pub fn dense_strides(shape: &[usize], fastest_first: impl IntoIterator<Item = usize>) -> PerAxis<isize> {
        let (mut strides, mut stride): (PerAxis<_>, isize) = (shape.iter().map(|_| 0).collect(), 1);
        for axis in fastest_first.into_iter().filter(|&axis| shape[axis] > 1) {
            strides[axis] = stride;
            stride = stride.wrapping_mul(shape[axis] as isize);
        }
        strides
    }

    /// The number of elements of a shape, unless that overflows.
    pub fn volume(shape: &[usize]) -> Option<usize> {
        let product =
            shape.iter().try_fold(1_isize, |product, &extent| product.checked_mul(extent.try_into().ok()?));
        if shape.contains(&0) { Some(0) } else { product.map(isize::unsigned_abs) }
    }
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the shape {:?} and the strides {:?}", self.shape, self.strides)
    }
}
