//! Copies to and from ndarray's arrays.
//!
//! A view with gaps never becomes a slice, since its gaps may be the elements of another mutable view. ndarray
//! packs it instead, a bounded piece at a time.

use std::cmp::Reverse;

use devmath_hal::MAX_RANK;
use ndarray::{ArrayRef, ArrayViewD, ArrayViewMutD, Axis, Dimension, IxDyn, ShapeBuilder, SliceInfoElem};

use crate::buffer::STAGING_BYTES;
use crate::{Array, Buffer, Context, Element, Error, ErrorKind, Layout, Result, Subscript, room};

/// # ndarray
///
/// These take owned arrays and views with any strides, up to rank 7. An array of rank 0 has the shape `[1]` on
/// the device. The first element along an axis goes with the device array's lower bound.
impl Context {
    /// A new array with the shape and the elements of `src`. Its axes lie in memory in the same order, without
    /// gaps or reversal. A broadcast axis counts as the slowest.
    ///
    /// Routines pair arrays by their indices, but buffers by their place in memory. So they refuse this array's
    /// [`buffer`](Array::buffer) beside that of one with the same shape and another order; pass the arrays themselves.
    pub fn upload_ndarray<T: Element, D: Dimension>(&self, src: &ArrayRef<T, D>) -> Result<Array<T>> {
        let upload = || {
            let src = with_an_axis(src.view().into_dyn());
            let layout = packed_layout(src.shape(), src.strides())?;
            let mut dst = Array::from_buffer(Buffer::uninitialised(self, layout.len())?, layout)?;
            dst.is_ndarray = true;
            self.upload_view(&dst, src).map(|()| dst)
        };
        upload().map_err(|error| error.during("upload_ndarray"))
    }

    /// Copies `src` into an array or a section of the same shape, whatever the order of either.
    pub fn upload_ndarray_into<T: Element, D: Dimension>(
        &self,
        dst: &Array<T>,
        src: &ArrayRef<T, D>,
    ) -> Result<()> {
        let src = with_an_axis(src.view().into_dyn());
        self.check_counterparts(("dst", dst), ("src", src.shape()))
            .and_then(|()| self.upload_view(dst, src))
            .map_err(|error| error.during("upload_ndarray_into"))
    }

    /// A new array with the shape and the elements of `src`, and its axes in the same order in memory. `D` has
    /// the rank of `src`, or is [`IxDyn`](type@IxDyn).
    pub fn download_ndarray<T: Element, D: Dimension>(&self, src: &Array<T>) -> Result<ndarray::Array<T, D>> {
        self.download_owned(src).map_err(|error| error.during("download_ndarray"))
    }

    /// Copies `src` into an array or a mutable view of the same shape. What lies in its gaps is not touched.
    pub fn download_ndarray_into<T: Element, D: Dimension>(
        &self,
        dst: &mut ArrayRef<T, D>,
        src: &Array<T>,
    ) -> Result<()> {
        let dst = with_an_axis(dst.view_mut().into_dyn());
        self.check_counterparts(("src", src), ("dst", dst.shape()))
            .and_then(|()| self.download_view(dst, src))
            .map_err(|error| error.during("download_ndarray_into"))
    }

    fn check_counterparts<T: Element>(
        &self,
        (name, array): (&str, &Array<T>),
        (other, shape): (&str, &[usize]),
    ) -> Result<()> {
        self.check_owner(array.storage().untyped.owner(), format_args!("`{name}`"))?;
        check_rank(shape.len())?;
        let expected = array.layout().shape();
        if expected == shape {
            return Ok(());
        }
        let message =
            format!("`{name}` has the shape {expected:?} but `{other}` has {shape:?}; they must be equal");
        Err(Error::new(ErrorKind::LengthMismatch, message))
    }

    fn download_owned<T: Element, D: Dimension>(&self, src: &Array<T>) -> Result<ndarray::Array<T, D>> {
        let layout = src.layout().packed();
        let rank = D::NDIM.unwrap_or(layout.rank());
        if rank != layout.rank() && (rank, layout.shape()) != (0, &[1]) {
            let message = format!(
                "`src` has the shape {:?}, but an array of rank {rank} was asked for; ask for its rank, or for `IxDyn`",
                layout.shape()
            );
            return Err(Error::new(ErrorKind::LengthMismatch, message));
        }
        let mut data = room::zeroed(layout.len())?;
        self.download_strided(&mut data, &layout, src.strided())?;
        let (mut shape, mut strides) = (D::zeros(rank), D::zeros(rank));
        for axis in 0..rank {
            shape[axis] = layout.shape()[axis];
            // ndarray wants no steps in an array without elements.
            strides[axis] = if layout.is_empty() { 0 } else { layout.strides()[axis].unsigned_abs() };
        }
        ndarray::Array::from_shape_vec(shape.strides(strides), data).map_err(refused_by_ndarray)
    }

    /// The shapes are equal.
    fn upload_view<T: Element>(&self, dst: &Array<T>, src: ArrayViewD<'_, T>) -> Result<()> {
        if src.is_empty() {
            return Ok(());
        }
        if let Some(elements) = src.as_slice_memory_order() {
            return self.upload_strided(
                dst.strided(),
                elements,
                &Layout::strided(src.shape(), src.strides())?,
            );
        }
        if let Some((axis, at)) = cut::<T>(src.shape(), src.strides()) {
            let ([dst_front, dst_back], (front, back)) =
                (split(dst, axis, at)?, src.split_at(Axis(axis), at));
            return self.upload_view(&dst_front, front).and_then(|()| self.upload_view(&dst_back, back));
        }
        let (layout, mut packed) = (packed_layout(src.shape(), src.strides())?, room::zeroed(src.len())?);
        seen_as(&mut packed, &layout)?.assign(&src);
        self.upload_strided(dst.strided(), &packed, &layout)
    }

    /// The shapes are equal.
    fn download_view<T: Element>(&self, mut dst: ArrayViewMutD<'_, T>, src: &Array<T>) -> Result<()> {
        if dst.is_empty() {
            return Ok(());
        }
        let (shape, strides) = (dst.shape().to_vec(), dst.strides().to_vec());
        if let Some(elements) = dst.as_slice_memory_order_mut() {
            return self.download_strided(elements, &Layout::strided(&shape, &strides)?, src.strided());
        }
        if let Some((axis, at)) = cut::<T>(&shape, &strides) {
            let ((front, back), [src_front, src_back]) =
                (dst.split_at(Axis(axis), at), split(src, axis, at)?);
            return self.download_view(front, &src_front).and_then(|()| self.download_view(back, &src_back));
        }
        let (layout, mut packed) = (packed_layout(&shape, &strides)?, room::zeroed(dst.len())?);
        self.download_strided(&mut packed, &layout, src.strided())?;
        dst.assign(&seen_as(&mut packed, &layout)?);
        Ok(())
    }
}

/// # ndarray
impl<T: Element> Array<T> {
    /// The section that ndarray's `s![..]` names, with indices from 0. A `NewAxis` has an extent of 1, along which
    /// formulas broadcast.
    ///
    /// ```
    /// # use ndarray::{NewAxis, array, s};
    /// # let ctx = devmath::Context::from_env()?;
    /// let (u, dy) = (ctx.upload_ndarray(&array![[1, 2, 3], [4, 5, 6]])?, ctx.upload_ndarray(&array![10, 100])?);
    /// let ends = u.slice(s![.., ..;-2])?;
    /// ctx.run(ends.set(&ends * dy.slice(s![.., NewAxis])?))?;
    /// assert_eq!(ctx.download_ndarray(&u)?, array![[10, 2, 30], [400, 5, 600]]);
    /// # Ok::<(), devmath::Error>(())
    /// ```
    pub fn slice(&self, info: impl AsRef<[SliceInfoElem]>) -> Result<Self> {
        let (info, shape) = (info.as_ref(), self.layout().shape());
        let given = info.iter().filter(|subscript| !subscript.is_new_axis());
        let subscripts = given
            .zip(shape.iter().chain(std::iter::repeat(&0)))
            .map(|(&given, &extent)| subscript(given, extent));
        let section = self
            .with_lower_bounds(&[0; MAX_RANK][..shape.len()])?
            .section(&subscripts.collect::<Vec<_>>()[..])?;

        let layout = section.layout();
        let mut axes = layout.shape().iter().copied().zip(layout.strides().iter().copied());
        let kept = info.iter().filter(|subscript| !subscript.is_index());
        let (shape, strides): (Vec<usize>, Vec<isize>) = kept
            .filter_map(|subscript| if subscript.is_new_axis() { Some((1, 0)) } else { axes.next() })
            .unzip();
        let span = if layout.is_empty() { 0..0 } else { layout.span() };
        let mut sliced =
            Self::from_buffer(section.storage().view(span)?, Layout::strided(&shape, &strides)?)?;
        sliced.is_ndarray = self.is_ndarray;
        Ok(sliced)
    }
}

/// A negative index counts from the end, and a negative step starts at the end of its range.
fn subscript(given: SliceInfoElem, extent: usize) -> Subscript {
    let place = |index: isize| if index < 0 { index as i64 + extent as i64 } else { index as i64 };
    match given {
        SliceInfoElem::Index(index) => place(index).into(),
        SliceInfoElem::Slice { start, end, step } => {
            let (first, last) = (place(start), end.map_or(extent as i64, place) - 1);
            if step < 0 {
                crate::step(last, first, step as i64)
            } else {
                crate::step(first, last, step as i64)
            }
        }
        SliceInfoElem::NewAxis => (..).into(),
    }
}

fn with_an_axis<S: ndarray::Data>(view: ndarray::ArrayBase<S, IxDyn>) -> ndarray::ArrayBase<S, IxDyn> {
    if view.ndim() == 0 { view.insert_axis(Axis(0)) } else { view }
}

fn check_rank(rank: usize) -> Result<()> {
    if rank <= MAX_RANK {
        return Ok(());
    }
    let message = format!("the array has rank {rank}, but the limit is {MAX_RANK}; merge some of its axes");
    Err(Error::new(ErrorKind::LimitExceeded, message))
}

/// Ties keep C's order.
fn slowest_first(strides: &[isize]) -> Vec<usize> {
    let mut axes: Vec<usize> = (0..strides.len()).collect();
    axes.sort_by_key(|&axis| (strides[axis] != 0, Reverse(strides[axis].unsigned_abs())));
    axes
}

/// The layout without gaps that has its axes in the order of these strides.
fn packed_layout(shape: &[usize], strides: &[isize]) -> Result<Layout> {
    check_rank(shape.len())?;
    let order = slowest_first(strides);
    let mut places = vec![0; order.len()];
    order.iter().enumerate().for_each(|(place, &axis)| places[axis] = place);
    Layout::row_major(&order.iter().map(|&axis| shape[axis]).collect::<Vec<_>>())?.transposed(&places)
}

/// Where to halve a view that is too large to be packed at once: an axis, and an index along it.
fn cut<T>(shape: &[usize], strides: &[isize]) -> Option<(usize, usize)> {
    let is_large = shape.iter().product::<usize>() > STAGING_BYTES / size_of::<T>();
    let axis = slowest_first(strides).into_iter().find(|&axis| is_large && shape[axis] > 1)?;
    Some((axis, shape[axis] / 2))
}

fn split<T: Element>(array: &Array<T>, axis: usize, at: usize) -> Result<[Array<T>; 2]> {
    let (rank, at) = (array.layout().rank(), at as i64);
    let from_zero = array.with_lower_bounds(&[0; MAX_RANK][..rank])?;
    let part = |range: Subscript| {
        let mut subscripts = [Subscript::from(..); MAX_RANK];
        subscripts[axis] = range;
        from_zero.section(&subscripts[..rank])
    };
    Ok([part((..at).into())?, part((at..).into())?])
}

/// The elements of a packed layout, as ndarray indexes them.
fn seen_as<'a, T>(elements: &'a mut [T], layout: &Layout) -> Result<ArrayViewMutD<'a, T>> {
    let strides: Vec<usize> = layout.strides().iter().map(|stride| stride.unsigned_abs()).collect();
    ArrayViewMutD::from_shape(IxDyn(layout.shape()).strides(IxDyn(&strides)), elements)
        .map_err(refused_by_ndarray)
}

fn refused_by_ndarray(error: ndarray::ShapeError) -> Error {
    Error::new(ErrorKind::InvalidArgument, format_args!("ndarray refuses the shape: {error}"))
}
