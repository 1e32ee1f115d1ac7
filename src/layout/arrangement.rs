//! What the buffer of an array remembers of its layout, so that a run does not pair an ndarray's elements with
//! those of other indices.
//!
//! A program spells out the order of every other array. An ndarray's comes with its data, and may change unseen.

use std::sync::Arc;

use super::Layout;
use crate::{Error, ErrorKind, Result};

#[derive(Clone)]
pub struct Arrangement(Option<Arc<Origin>>);

struct Origin {
    layout: Layout,
    is_ndarray: bool,
}

impl Arrangement {
    pub const NONE: Self = Self(None);

    pub fn of(layout: &Layout, is_ndarray: bool) -> Self {
        let has_order = cfg!(feature = "ndarray") && !layout.is_empty() && steps(layout).count() > 1;
        Self(has_order.then(|| Arc::new(Origin { layout: layout.clone(), is_ndarray })))
    }

    /// Whether it can clash with any other. Without the feature that is known when a call is compiled.
    #[inline(always)]
    pub fn is_known(&self) -> bool {
        cfg!(feature = "ndarray") && self.0.is_some()
    }

    #[inline(always)]
    pub fn clashes(&self, other: &Self) -> bool {
        self.is_known() && self.clashing_layouts(other).is_some()
    }

    pub fn check(
        (name, this): (impl std::fmt::Display, &Self),
        (other_name, other): (impl std::fmt::Display, &Self),
    ) -> Result<()> {
        let Some([this, other]) = this.clashing_layouts(other) else { return Ok(()) };
        let message = format!(
            "{name} and {other_name} are arrays of the shape {:?} with the strides {:?} and {:?}, so elements of \
             different indices would be paired; pass the arrays in place of their buffers, give them one layout with \
             `upload_ndarray_into` or `copy_array`, or pair them by place with `buffer.view(..)`",
            this.shape(),
            this.strides(),
            other.strides()
        );
        Err(Error::new(ErrorKind::InvalidArgument, message))
    }

    fn clashing_layouts<'a>(&'a self, other: &'a Self) -> Option<[&'a Layout; 2]> {
        let (this, other) = (self.0.as_ref()?, other.0.as_ref()?);
        let layouts @ [first, second] = [&this.layout, &other.layout];
        let differ = first.shape() == second.shape() && !steps(first).eq(steps(second));
        (differ && (this.is_ndarray || other.is_ndarray)).then_some(layouts)
    }
}

/// The strides that are ever taken.
fn steps(layout: &Layout) -> impl Iterator<Item = isize> {
    layout.shape().iter().zip(layout.strides()).filter(|&(&extent, _)| extent > 1).map(|(_, &stride)| stride)
}
