//! Transfers between layouts that differ, a piece at a time through bounded scratch memory.
//!
//! A piece crosses the bus in the host's order, and the device transposes it. The host only closes the
//! gaps of a section.

use devmath_hal::{Addressing, Axis, Memory, Transpose};

use super::transpose::axes;
use super::{Layout, Strided, check_shapes, check_storage};
use crate::buffer::{STAGING_BYTES, View};
use crate::context::Turn;
use crate::layout::PerAxis;
use crate::memory::Touch;
use crate::{Buffer, Context, Element, ErrorKind, Result, room};

/// Below this, a device that cannot give scratch memory has run out.
const LEAST_STAGING_BYTES: usize = 1024;

/// A box of elements. In its axes, fastest first, the host stands as the destination whichever way
/// the data goes.
#[derive(Clone)]
struct Piece {
    host_origin: usize,
    device_origin: usize,
    axes: PerAxis<Axis>,
}

impl Piece {
    /// All of an array that is not empty, with the host's strides made positive and neighbouring axes merged.
    fn whole(host: &Layout, device: &Layout) -> Result<Self> {
        let mut whole =
            Self { host_origin: host.span().start, device_origin: device.origin(), axes: axes(host, device) };
        for axis in whole.axes.iter_mut().filter(|axis| axis.dst_stride < 0 && axis.extent > 1) {
            whole.device_origin =
                whole.device_origin.wrapping_add_signed(axis.src_stride * (axis.extent as isize - 1));
            (axis.dst_stride, axis.src_stride) = (-axis.dst_stride, -axis.src_stride);
        }
        let nowhere = Memory(0).at(0);
        whole.axes = Transpose::new(nowhere, nowhere, 1, &whole.axes)?.axes().iter().copied().collect();
        Ok(whole)
    }

    fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.extent).product()
    }

    /// The strides of the piece without gaps.
    fn packed_strides(&self) -> impl Iterator<Item = isize> {
        self.axes
            .iter()
            .scan(1, |stride, axis| Some(std::mem::replace(stride, *stride * axis.extent as isize)))
    }

    fn is_packed(&self, stride: impl Fn(&Axis) -> isize) -> bool {
        self.axes.iter().map(stride).eq(self.packed_strides())
    }

    /// Visits pieces of at most `most` elements that make up this one, by cutting its slowest axes.
    fn split(mut self, most: usize, visit: &mut dyn FnMut(&Self) -> Result<()>) -> Result<()> {
        if self.len() <= most {
            return visit(&self);
        }
        let slowest = self.axes.remove(self.axes.len() - 1);
        let layers = (most / self.len()).max(1);
        for start in (0..slowest.extent).step_by(layers) {
            let mut part = self.clone();
            part.host_origin += start * slowest.dst_stride as usize;
            part.device_origin = part.device_origin.wrapping_add_signed(start as isize * slowest.src_stride);
            if layers > 1 || part.axes.is_empty() {
                part.axes.push(Axis { extent: layers.min(slowest.extent - start), ..slowest });
            }
            part.split(most, visit)?;
        }
        Ok(())
    }

    /// The host's position of each row along the fastest axis, in order.
    fn rows(&self) -> impl Iterator<Item = usize> {
        (0..self.len() / self.axes[0].extent).map(|mut row| {
            self.axes[1..].iter().fold(self.host_origin, |position, axis| {
                let index = row % axis.extent;
                row /= axis.extent;
                position + index * axis.dst_stride as usize
            })
        })
    }

    fn pack<T: Copy>(&self, packed: &mut [T], host: &[T]) {
        let Axis { extent, dst_stride: stride, .. } = self.axes[0];
        for (row, first) in packed.chunks_mut(extent).zip(self.rows()) {
            match stride {
                1 => row.copy_from_slice(&host[first..first + extent]),
                _ => row
                    .iter_mut()
                    .zip(host[first..].iter().step_by(stride as usize))
                    .for_each(|(to, from)| *to = *from),
            }
        }
    }

    fn unpack<T: Copy>(&self, host: &mut [T], packed: &[T]) {
        let Axis { extent, dst_stride: stride, .. } = self.axes[0];
        for (row, first) in packed.chunks(extent).zip(self.rows()) {
            match stride {
                1 => host[first..first + extent].copy_from_slice(row),
                _ => host[first..]
                    .iter_mut()
                    .step_by(stride as usize)
                    .zip(row)
                    .for_each(|(to, from)| *to = *from),
            }
        }
    }
}

/// A transfer, with the scratch memory that it needs.
struct Stage<T> {
    whole: Piece,
    most: usize,
    /// Where the device does not have the host's order without gaps.
    on_device: Option<View>,
    /// Where the host has gaps.
    on_host: Option<Vec<T>>,
}

impl<T: Element> Stage<T> {
    fn new(context: &Context, host: &Layout, device: &Layout) -> Result<Self> {
        let whole = Piece::whole(host, device)?;
        let (transposes, packs) =
            (!whole.is_packed(|axis| axis.src_stride), !whole.is_packed(|axis| axis.dst_stride));
        let mut most =
            if transposes || packs { whole.len().min(STAGING_BYTES / size_of::<T>()) } else { whole.len() };
        let on_device = loop {
            match transposes.then(|| scratch::<T>(context, most)).transpose() {
                Err(error)
                    if error.kind() == ErrorKind::OutOfMemory
                        && most * size_of::<T>() > LEAST_STAGING_BYTES =>
                {
                    most /= 2
                }
                scratch => break scratch?,
            }
        };
        Ok(Self { whole, most, on_device, on_host: packs.then(|| room::zeroed(most)).transpose()? })
    }
}

/// OpenCL may find memory only at a buffer's first use, so there the scratch is used once.
fn scratch<T: Element>(context: &Context, len: usize) -> Result<View> {
    let scratch = Buffer::uninitialised(context, len)?;
    if context.info().addressing == Addressing::Opaque {
        context.write(&scratch.view(..1)?, &[T::zero()])?;
    }
    Ok(scratch.untyped)
}

impl Turn<'_> {
    /// Copies a piece of `array` to or from the front of `scratch`, where it is packed in the host's order.
    ///
    /// # Safety
    /// Both are this context's and share no memory, and the piece lies within each.
    unsafe fn turn_piece(&mut self, array: &View, touch: Touch, piece: &Piece, scratch: &View) -> Result<()> {
        let (size, first) = (array.dtype.size(), array.location());
        let sides = (first.memory.at(first.offset + piece.device_origin * size), scratch.location());
        let axes = piece.axes.iter().zip(piece.packed_strides()).map(|(axis, packed)| match touch {
            Touch::Write => Axis { dst_stride: axis.src_stride, src_stride: packed, ..*axis },
            Touch::Read => Axis { dst_stride: packed, ..*axis },
        });
        let ((dst, src), other) = match touch {
            Touch::Write => (sides, Touch::Read),
            Touch::Read => ((sides.1, sides.0), Touch::Write),
        };
        self.order(&array.allocation, touch)?;
        self.order(&scratch.allocation, other)?;
        // SAFETY: the piece lies within two views that share no memory, and both have just been ordered.
        unsafe { self.transpose(&Transpose::new(dst, src, size, &axes.collect::<PerAxis<_>>())?) }
    }
}

impl Context {
    pub(crate) fn upload_strided<T: Element>(
        &self,
        dst: Strided<'_>,
        src: &[T],
        layout: &Layout,
    ) -> Result<()> {
        self.check_owner(dst.storage.owner(), "`dst`")?;
        check_storage("`src`", src.len(), layout)?;
        check_shapes(dst.layout, layout)?;
        if layout.is_empty() {
            return Ok(());
        }
        // SAFETY: the view is only read, and only until the copy returns.
        if let Some(storage) = unsafe { self.borrow_host(src.as_ptr(), src.len()) } {
            return self.copy_strided(dst, Strided { storage: &storage, layout });
        }
        let Stage { whole, most, on_device, mut on_host } = Stage::<T>::new(self, layout, dst.layout)?;
        let mut turn = self.turn_to_copy()?;
        let queued = whole.split(most, &mut |piece| {
            let packed = match &mut on_host {
                Some(packed) => {
                    turn.pause()?;
                    piece.pack(packed, src);
                    &packed[..piece.len()]
                }
                None => &src[piece.host_origin..][..piece.len()],
            };
            // SAFETY: each view has the piece's length, and a wait comes before `packed` changes or goes.
            unsafe {
                let Some(scratch) = &on_device else {
                    let part = dst.storage.part(piece.device_origin..piece.device_origin + piece.len());
                    return turn.upload(&part, packed.as_ptr().cast());
                };
                turn.upload(&scratch.part(0..piece.len()), packed.as_ptr().cast())?;
                turn.turn_piece(dst.storage, Touch::Write, piece, scratch)
            }
        });
        queued.and(turn.wait())
    }

    pub(crate) fn download_strided<T: Element>(
        &self,
        dst: &mut [T],
        layout: &Layout,
        src: Strided<'_>,
    ) -> Result<()> {
        self.check_owner(src.storage.owner(), "`src`")?;
        check_storage("`dst`", dst.len(), layout)?;
        check_shapes(layout, src.layout)?;
        if layout.is_empty() {
            return Ok(());
        }
        // SAFETY: the slice is ours alone until the copy returns.
        if let Some(storage) = unsafe { self.borrow_host(dst.as_mut_ptr(), dst.len()) } {
            return self.copy_strided(Strided { storage: &storage, layout }, src);
        }
        let Stage { whole, most, on_device, mut on_host } = Stage::<T>::new(self, layout, src.layout)?;
        let mut turn = self.turn_to_copy()?;
        whole.split(most, &mut |piece| {
            let part = match &on_device {
                Some(scratch) => {
                    // SAFETY: the scratch is new, and has room for any piece.
                    unsafe { turn.turn_piece(src.storage, Touch::Read, piece, scratch)? };
                    scratch.part(0..piece.len())
                }
                None => src.storage.part(piece.device_origin..piece.device_origin + piece.len()),
            };
            let packed = on_host.as_deref_mut().unwrap_or(&mut dst[piece.host_origin..]);
            // SAFETY: the slice has the piece's length, and the wait comes even after a failure.
            unsafe { turn.download(packed[..piece.len()].as_mut_ptr().cast(), &part) }.and(turn.pause())?;
            on_host.iter().for_each(|packed| piece.unpack(dst, packed));
            Ok(())
        })
    }

    /// Host memory as a view, if the device works in host memory and it is aligned for that.
    ///
    /// # Safety
    /// The elements outlive the view, and may be accessed as it is.
    unsafe fn borrow_host<T: Element>(&self, first: *const T, len: usize) -> Option<View> {
        let address = first.expose_provenance();
        (self.info().addressing == Addressing::Host && address.is_multiple_of(size_of::<T>()))
            // SAFETY: the elements outlive the view, lie in the device's memory and have just been found aligned.
            .then(|| unsafe { View::foreign(self, address, T::DTYPE, len, None) })
    }
}
