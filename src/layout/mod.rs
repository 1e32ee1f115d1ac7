//! Which element of a vector each index of an array names.

mod arrangement;
mod overlap;
mod section;
mod subscript;

use std::fmt;
use std::ops::RangeInclusive;

use arrayvec::ArrayVec;
use devmath_hal::MAX_RANK;

pub(crate) use self::arrangement::Arrangement;
pub(crate) use self::overlap::{Lattice, may_meet};
pub(crate) use self::section::Section;
use self::subscript::Cut;
pub use self::subscript::{Subscript, Subscripts, step};
use crate::{Error, ErrorKind, Result};

pub(crate) type PerAxis<T> = ArrayVec<T, MAX_RANK>;

/// The bounds of an axis: a count such as `5`, for indices from 0, or an inclusive range such as `-1..=3`.
/// A range that ends before it starts is empty. It cannot be implemented outside this crate.
pub trait Extent {
    /// The lower bound and the count, in types that cannot overflow.
    #[doc(hidden)]
    fn bounds(&self) -> Bounds;
}

pub struct Bounds {
    lower: i64,
    count: u128,
}

impl Extent for usize {
    fn bounds(&self) -> Bounds {
        Bounds { lower: 0, count: *self as u128 }
    }
}

impl Extent for RangeInclusive<i64> {
    fn bounds(&self) -> Bounds {
        let count = i128::from(*self.end()) - i128::from(*self.start()) + 1;
        Bounds { lower: *self.start(), count: count.max(0) as u128 }
    }
}

/// The bounds of 1 to 7 axes, and where each index lies in the vector that stores the array.
///
/// A layout holds no data. With a [`Buffer`](crate::Buffer) it makes an [`Array`](crate::Array), and with
/// a slice it describes an array on the host. Axes are numbered from 0.
///
/// ```
/// use devmath::{Layout, step};
///
/// let layout = Layout::column_major(&[-1..=0, 2..=4, 0..=4])?;
/// assert_eq!((layout.len(), layout.position(&[0, 3, 0])?), (30, 3));
/// let section = layout.section((0, .., step(4, 0, -2)))?; // Fortran's (0, :, 4:0:-2)
/// assert_eq!((section.shape(), section.position(&[2, 0])?), (&[3, 3][..], 25));
/// # Ok::<(), devmath::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    lower: PerAxis<i64>,
    shape: PerAxis<usize>,
    /// No two indices share a position, and every position is below `storage_len`.
    strides: PerAxis<isize>,
    /// Each axis's place from the fastest, which strides cannot tell where extents are 0 or 1.
    places: PerAxis<usize>,
    origin: usize,
    storage_len: usize,
}

impl Layout {
    /// An array without gaps whose first index is the fastest, as in Fortran.
    pub fn column_major(bounds: &[impl Extent]) -> Result<Self> {
        Self::dense(bounds.iter().map(Extent::bounds), 0..bounds.len())
    }

    /// An array without gaps whose last index is the fastest, as in C.
    pub fn row_major(bounds: &[impl Extent]) -> Result<Self> {
        Self::dense(bounds.iter().map(Extent::bounds), (0..bounds.len()).rev())
    }

    /// An array whose axes have these steps in elements, which may be negative. Its storage runs from its
    /// lowest element to its highest. Each axis must step past all that the faster ones cover.
    pub fn strided(bounds: &[impl Extent], strides: &[isize]) -> Result<Self> {
        let mut layout = Self::column_major(bounds)?;
        layout.check_count("`strides`", strides.len())?;
        layout.strides = strides.iter().copied().collect();
        let mut fastest_first = layout.axes_by_speed();
        fastest_first.sort_by_key(|&axis| strides[axis].unsigned_abs());
        fastest_first.iter().enumerate().for_each(|(place, &axis)| layout.places[axis] = place);
        let mut span: usize = 1;
        for axis in fastest_first.into_iter().filter(|&axis| !layout.is_empty() && layout.shape[axis] > 1) {
            let (steps, stride) = (layout.shape[axis] - 1, strides[axis].unsigned_abs());
            if stride < span {
                let message = format!(
                    "with shape {:?}, the strides {strides:?} repeat or interleave elements",
                    layout.shape()
                );
                return Err(Error::new(ErrorKind::Overlap, message));
            }
            span = span.saturating_add(stride.saturating_mul(steps));
            if isize::try_from(span).is_err() {
                return Err(too_large(format_args!("the span of the strides {strides:?}")));
            }
        }
        Ok(layout.trimmed())
    }

    fn dense(
        bounds: impl ExactSizeIterator<Item = Bounds>,
        fastest_first: impl Iterator<Item = usize>,
    ) -> Result<Self> {
        let rank = bounds.len();
        if !(1..=MAX_RANK).contains(&rank) {
            let kind = if rank == 0 { ErrorKind::InvalidArgument } else { ErrorKind::LimitExceeded };
            return Err(Error::new(
                kind,
                format_args!("there are {rank} axes, but the rank must be 1 to {MAX_RANK}"),
            ));
        }
        let (lower, counts): (PerAxis<i64>, PerAxis<u128>) =
            bounds.map(|axis| (axis.lower, axis.count)).unzip();
        let volume = counts.iter().fold(1_u128, |volume, &count| volume.saturating_mul(count.max(1)));
        if isize::try_from(volume).is_err() {
            return Err(too_large(format_args!("the size of the shape {counts:?}")));
        }
        let shape: PerAxis<usize> = counts.iter().map(|&count| count as usize).collect();
        let (strides, places) = shape.iter().map(|_| (0, 0)).unzip();
        Ok(Self { lower, shape, strides, places, origin: 0, storage_len: 0 }.packed_in_order(fastest_first))
    }

    /// The number of axes.
    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    /// The number of indices along each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The first index along each axis.
    pub fn lower_bounds(&self) -> &[i64] {
        &self.lower
    }

    /// The last index along each axis. That of an empty axis is the one before its first.
    pub fn upper_bounds(&self) -> Vec<i64> {
        self.lower
            .iter()
            .zip(&self.shape)
            .map(|(lower, &count)| lower.saturating_add(count as i64 - 1))
            .collect()
    }

    /// The step along each axis, in elements of the storage.
    pub fn strides(&self) -> &[isize] {
        &self.strides
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// The length of the vector that stores the array. A section has that of the whole.
    pub fn storage_len(&self) -> usize {
        self.storage_len
    }

    /// Whether the elements lie side by side, with no axis reversed. The axes may be in any order.
    pub fn is_contiguous(&self) -> bool {
        self.is_empty() || self.span() == (self.origin..self.origin + self.len())
    }

    /// Where the element with this index lies in the storage.
    pub fn position(&self, index: &[i64]) -> Result<usize> {
        self.check_count("the index", index.len())?;
        let mut position = self.origin;
        for (axis, &index) in index.iter().enumerate() {
            position = position.wrapping_add_signed(self.steps_to(axis, index.into())? * self.strides[axis]);
        }
        Ok(position)
    }

    /// A part of the array, from one [`Subscript`] for each axis.
    ///
    /// An index removes its axis. A range keeps its indices, and an axis with a [`step`] counts from 0.
    pub fn section(&self, subscripts: impl Subscripts) -> Result<Self> {
        self.cut(&subscripts.cuts()).map_err(|error| error.during("section"))
    }

    fn cut(&self, cuts: &[Cut]) -> Result<Self> {
        self.check_count("the list of subscripts", cuts.len())?;
        let mut section = Self {
            lower: PerAxis::new(),
            shape: PerAxis::new(),
            strides: PerAxis::new(),
            places: PerAxis::new(),
            ..*self
        };
        for (axis, cut) in cuts.iter().enumerate() {
            let lower = i128::from(self.lower[axis]);
            let (first, count, step) = cut.resolve(lower, lower + self.shape[axis] as i128 - 1)?;
            if count > 0 {
                self.steps_to(axis, first + (count - 1) * step)?;
                section.origin =
                    section.origin.wrapping_add_signed(self.steps_to(axis, first)? * self.strides[axis]);
            }
            if !cut.removes_axis {
                section.lower.push(if cut.keeps_indices { i64::try_from(first).unwrap_or(0) } else { 0 });
                section.shape.push(count as usize);
                section.places.push(self.places[axis]);
                section.strides.push(self.strides[axis].wrapping_mul(if count > 1 {
                    step as isize
                } else {
                    1
                }));
            }
        }
        if section.shape.is_empty() {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "no axis is left; write one index i as i..=i",
            ));
        }
        Ok(section)
    }

    /// The same elements with their axes permuted: axis `i` of the result is axis `axes[i]` of this one.
    pub fn transposed(&self, axes: &[usize]) -> Result<Self> {
        self.check_count("`axes`", axes.len())?;
        if !(0..self.rank()).all(|axis| axes.contains(&axis)) {
            let kind = if axes.iter().any(|&axis| axis >= self.rank()) {
                ErrorKind::OutOfRange
            } else {
                ErrorKind::InvalidArgument
            };
            let message =
                format!("`axes` is {axes:?}, but must name each of the axes 0 to {} once", self.rank() - 1);
            return Err(Error::new(kind, message));
        }
        fn pick<T: Copy>(values: &[T], axes: &[usize]) -> PerAxis<T> {
            axes.iter().map(|&axis| values[axis]).collect()
        }
        Ok(Self {
            lower: pick(&self.lower, axes),
            shape: pick(&self.shape, axes),
            strides: pick(&self.strides, axes),
            places: pick(&self.places, axes),
            ..*self
        })
    }

    /// The same elements with two different axes exchanged.
    pub fn swapped(&self, first: usize, second: usize) -> Result<Self> {
        if first == second || first.max(second) >= self.rank() {
            let kind = if first.max(second) >= self.rank() {
                ErrorKind::OutOfRange
            } else {
                ErrorKind::InvalidArgument
            };
            let message = format!(
                "cannot swap axes {first} and {second}: give two different ones of 0 to {}",
                self.rank() - 1
            );
            return Err(Error::new(kind, message));
        }
        let mut axes: PerAxis<usize> = (0..self.rank()).collect();
        axes.swap(first, second);
        self.transposed(&axes)
    }

    /// The same elements with their indices shifted to start at these.
    pub fn with_lower_bounds(&self, lower: &[i64]) -> Result<Self> {
        self.check_count("the list of lower bounds", lower.len())?;
        if lower
            .iter()
            .zip(&self.shape)
            .any(|(lower, &count)| lower.checked_add(count.max(1) as i64 - 1).is_none())
        {
            return Err(too_large(format_args!(
                "an upper bound of the shape {:?} from {lower:?}",
                self.shape()
            )));
        }
        Ok(Self { lower: lower.iter().copied().collect(), ..self.clone() })
    }

    /// The position of the element at the lower bounds.
    pub(crate) fn origin(&self) -> usize {
        self.origin
    }

    /// From the lowest position to just past the highest, for a layout that is not empty.
    pub(crate) fn span(&self) -> std::ops::Range<usize> {
        let reaches =
            self.shape.iter().zip(&self.strides).map(|(&count, stride)| stride * (count as isize - 1));
        let (below, above): (isize, isize) =
            (reaches.clone().map(|reach| reach.min(0)).sum(), reaches.map(|reach| reach.max(0)).sum());
        self.origin.wrapping_add_signed(below)..self.origin.wrapping_add_signed(above).wrapping_add(1)
    }

    /// The same layout in storage that is just its span.
    pub(crate) fn trimmed(&self) -> Self {
        if self.is_empty() {
            return self.packed();
        }
        let span = self.span();
        Self {
            origin: self.origin.wrapping_sub(span.start),
            storage_len: span.end.wrapping_sub(span.start),
            ..self.clone()
        }
    }

    /// The same bounds without gaps or reversed axes, and with the axes in the same order of speed.
    pub(crate) fn packed(&self) -> Self {
        self.packed_in_order_of(self)
    }

    /// As [`packed`](Self::packed), but in the order of another layout if that has the same rank.
    pub(crate) fn packed_in_order_of(&self, model: &Self) -> Self {
        self.packed_in_order(if model.rank() == self.rank() { model } else { self }.axes_by_speed())
    }

    fn packed_in_order(&self, fastest_first: impl IntoIterator<Item = usize>) -> Self {
        let (mut packed, mut stride) = (Self { origin: 0, storage_len: self.len(), ..self.clone() }, 1);
        for (place, axis) in fastest_first.into_iter().enumerate() {
            (packed.strides[axis], packed.places[axis]) = (stride, place);
            stride *= self.shape[axis].max(1) as isize;
        }
        packed
    }

    fn axes_by_speed(&self) -> PerAxis<usize> {
        let mut axes: PerAxis<usize> = (0..self.rank()).collect();
        axes.sort_by_key(|&axis| self.places[axis]);
        axes
    }

    /// How far an index lies from the lower bound.
    fn steps_to(&self, axis: usize, index: i128) -> Result<isize> {
        let steps = index - i128::from(self.lower[axis]);
        if (0..self.shape[axis] as i128).contains(&steps) {
            return Ok(steps as isize);
        }
        Err(Error::new(
            ErrorKind::OutOfRange,
            format_args!("index {index} of axis {axis} is outside the bounds {self}"),
        ))
    }

    fn check_count(&self, what: &str, count: usize) -> Result<()> {
        if count == self.rank() {
            return Ok(());
        }
        let message = format!("{what} has {count} entries, but the bounds {self} have {} axes", self.rank());
        Err(Error::new(ErrorKind::LengthMismatch, message))
    }
}

fn too_large(what: fmt::Arguments<'_>) -> Error {
    Error::new(ErrorKind::LimitExceeded, format_args!("{what} overflows a signed 64-bit integer"))
}

/// The bounds as Fortran writes them, such as `(-1:0, 2:4)`.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axis =
            |(&lower, &count): (&i64, &usize)| format!("{lower}:{}", i128::from(lower) + count as i128 - 1);
        write!(f, "({})", self.lower.iter().zip(&self.shape).map(axis).collect::<Vec<_>>().join(", "))
    }
}
