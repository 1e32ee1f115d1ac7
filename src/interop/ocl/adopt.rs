//! Uses ocl's buffers in place.

use std::ptr::{null_mut, with_exposed_provenance_mut};

use ocl::core::Mem;
use ocl::{OclPrm, ffi};

use super::{check_context, failure, join, known};
use crate::buffer::View;
use crate::memory::Touch;
use crate::{Buffer, Context, Element, Error, ErrorKind, Result};

/// Any call may read or write a buffer, from a kernel or from the host.
const RESTRICTIONS: [(ffi::cl_mem_flags, &str); 5] = [
    (ffi::CL_MEM_READ_ONLY, "CL_MEM_READ_ONLY"),
    (ffi::CL_MEM_WRITE_ONLY, "CL_MEM_WRITE_ONLY"),
    (ffi::CL_MEM_HOST_READ_ONLY, "CL_MEM_HOST_READ_ONLY"),
    (ffi::CL_MEM_HOST_WRITE_ONLY, "CL_MEM_HOST_WRITE_ONLY"),
    (ffi::CL_MEM_HOST_NO_ACCESS, "CL_MEM_HOST_NO_ACCESS"),
];

/// Kernels take an allocation to start on a wide access.
const ALIGNMENT: usize = 16;

/// # ocl's buffers
impl Context {
    /// Uses a buffer or a sub-buffer of this context's `cl_context` in place, and retains it. Calls on the result
    /// come after the commands so far on this stream's queue and on the buffer's default queue.
    ///
    /// Buffers that share memory are known to overlap, as views are. One whose flags restrict reading or writing
    /// is refused.
    ///
    /// # Safety
    /// The elements are initialised. While a call's work uses the result, the memory is not mapped, and no command
    /// outside this context writes it, or reads what that work writes. Commands on the queue that takes the call
    /// are ordered, and so meet this. For a sub-buffer, the memory is the whole of its parent.
    pub unsafe fn adopt_ocl<T: Element + OclPrm>(&self, buffer: &ocl::Buffer<T>) -> Result<Buffer<T>> {
        let adopt = || {
            let ours = self.own_queue()?;
            self.check_type(T::DTYPE)?;
            check_context(
                &ours,
                with_exposed_provenance_mut(word(buffer, ffi::CL_MEM_CONTEXT)?),
                "`buffer`",
            )?;
            check_access(buffer)?;
            let (whole, offset) = (whole_of(buffer)?, word(buffer, ffi::CL_MEM_OFFSET)?);
            check_placement::<T>(buffer, buffer.len(), &whole, offset)?;
            if let Some(theirs) = buffer.default_queue() {
                check_context(
                    &ours,
                    theirs.context_ptr().map_err(failure)?,
                    "the default queue of `buffer`",
                )?;
                join(&ours, theirs)?;
            }
            let bytes = word(&whole, ffi::CL_MEM_SIZE)?;
            let allocation = known::allocation_of(self, whole, bytes)?;
            self.turn().order(&allocation, Touch::Write)?;
            // SAFETY: the caller has initialised the elements, and `check_placement` found them inside and aligned.
            Ok(Buffer::typed(unsafe { View::within(allocation, offset, T::DTYPE, buffer.len()) }))
        };
        adopt().map_err(|error: Error| error.during("adopt_ocl"))
    }
}

fn check_access(buffer: &Mem) -> Result<()> {
    let flags: ffi::cl_mem_flags = property(buffer, ffi::CL_MEM_FLAGS)?;
    let Some((_, name)) = RESTRICTIONS.iter().find(|(flag, _)| flags & flag != 0) else { return Ok(()) };
    let message =
        format!("`buffer` has the flag {name}, but calls may read and write it; copy it to a buffer without");
    Err(Error::new(ErrorKind::Unsupported, message))
}

fn check_placement<T: Element>(buffer: &Mem, len: usize, whole: &Mem, offset: usize) -> Result<()> {
    // ocl lets safe code put any handle into a buffer, so its length is not taken on trust.
    let bytes = word(buffer, ffi::CL_MEM_SIZE)?;
    if len > bytes / size_of::<T>() {
        let message = format!("`buffer` claims {len} elements of {}, but has {bytes} bytes", T::DTYPE);
        return Err(Error::new(ErrorKind::OutOfRange, message));
    }
    let host_address = word(whole, ffi::CL_MEM_HOST_PTR)?;
    if !host_address.is_multiple_of(ALIGNMENT) || !offset.is_multiple_of(size_of::<T>()) {
        let message = format!(
            "`buffer` lies {offset} bytes into host memory at {host_address:#x}; align that memory to {ALIGNMENT} bytes"
        );
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    Ok(())
}

/// The parent of a sub-buffer, or else the buffer. OpenCL leaves undefined a kernel that is given overlapping parts.
fn whole_of(buffer: &Mem) -> Result<Mem> {
    Ok(match word(buffer, ffi::CL_MEM_ASSOCIATED_MEMOBJECT)? {
        0 => buffer.clone(),
        // SAFETY: a parent lives as long as its sub-buffer, and the wrapper retains it.
        parent => unsafe { Mem::from_raw_copied_ptr(with_exposed_provenance_mut(parent)) },
    })
}

/// A size, an address or a handle.
fn word(buffer: &Mem, name: ffi::cl_mem_info) -> Result<usize> {
    property(buffer, name)
}

fn property<V: bytemuck::Pod>(buffer: &Mem, name: ffi::cl_mem_info) -> Result<V> {
    let mut value = V::zeroed();
    // SAFETY: the buffer is live, and at most the value's size is written, of which any bits are valid.
    let status = unsafe {
        ffi::clGetMemObjectInfo(buffer.as_ptr(), name, size_of::<V>(), (&raw mut value).cast(), null_mut())
    };
    if status == ffi::CL_SUCCESS {
        Ok(value)
    } else {
        Err(failure(format_args!("clGetMemObjectInfo gave {status}")))
    }
}
