//! DLPack capsules, versioned and legacy: who owns a tensor, and what it says. The package judges that.
//!
//! See <https://dmlc.github.io/dlpack/latest/python_spec.html>.

use std::ffi::CStr;
use std::ptr::{NonNull, with_exposed_provenance_mut};

use dlpark::ffi::{
    DLDataType, DLDataTypeCode, DLDevice, DLDeviceType, DLManagedTensor, DLManagedTensorVersioned,
    DLPACK_MAJOR_VERSION, DLTensor,
};
use dlpark::{DlpackFlags, ManagedTensorBase};
use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// One of the two kinds of managed tensor, with its capsule's name before and after a consumer takes it.
trait Managed: ManagedTensorBase + Sized {
    const FRESH: &CStr;
    const USED: &CStr;
}

impl Managed for DLManagedTensor {
    const FRESH: &CStr = c"dltensor";
    const USED: &CStr = c"used_dltensor";
}

impl Managed for DLManagedTensorVersioned {
    const FRESH: &CStr = c"dltensor_versioned";
    const USED: &CStr = c"used_dltensor_versioned";
}

/// Calls the deleter of a tensor that was taken from its capsule.
struct Release {
    managed: usize,
    delete: unsafe fn(usize),
}

/// # Safety
/// `managed` is the address of an `M` that the caller owns, and does not use again.
unsafe fn delete<M: Managed>(managed: usize) {
    // SAFETY: `take` exposed this address of a live `M`, and only its `Release` calls this, once, when dropped.
    unsafe { M::drop_raw(with_exposed_provenance_mut(managed)) }
}

impl Drop for Release {
    fn drop(&mut self) {
        Python::try_attach(|py| {
            // A deleter may run Python code, which must not see an exception that is passing through.
            let passing = PyErr::take(py);
            // SAFETY: `take` made this the tensor's only owner, with the function for its kind.
            unsafe { (self.delete)(self.managed) };
            if let Some(passing) = passing {
                passing.restore(py);
            }
        });
    }
}

/// A tensor taken from its capsule. Its memory lasts as long as this does.
#[pyclass(frozen, module = "devmath._native")]
pub struct Tensor {
    /// Where the first element lies, with the byte offset added.
    #[pyo3(get)]
    address: u64,
    /// The device's type and number.
    #[pyo3(get)]
    device: (u32, i32),
    /// The type's code, bits and lanes.
    #[pyo3(get)]
    dtype: (u8, u8, u16),
    #[pyo3(get)]
    shape: Vec<i64>,
    /// In elements. `None` means C order.
    #[pyo3(get)]
    strides: Option<Vec<i64>>,
    /// `None` for a legacy tensor, which cannot say.
    #[pyo3(get)]
    read_only: Option<bool>,
    #[pyo3(get)]
    is_copy: bool,
    _release: Release,
}

#[pymethods]
impl Tensor {
    #[new]
    fn new(capsule: &Bound<'_, PyCapsule>) -> PyResult<Self> {
        if let Ok(managed) = capsule.pointer_checked(Some(DLManagedTensorVersioned::FRESH)) {
            // SAFETY: the name promises a tensor whose first field, in every version, is that version.
            let major = unsafe { managed.cast::<u32>().read() };
            if major != DLPACK_MAJOR_VERSION {
                let message = format!("it is of DLPack {major}, but devmath reads {DLPACK_MAJOR_VERSION}");
                return Err(PyBufferError::new_err(message));
            }
            take::<DLManagedTensorVersioned>(capsule)
        } else if capsule.is_valid_checked(Some(DLManagedTensor::FRESH)) {
            take::<DLManagedTensor>(capsule)
        } else {
            Err(PyBufferError::new_err("its capsule holds no DLPack tensor, or has been used"))
        }
    }
}

/// A capsule that is refused stays whole, and frees its tensor itself.
fn take<M: Managed>(capsule: &Bound<'_, PyCapsule>) -> PyResult<Tensor> {
    let pointer = capsule.pointer_checked(Some(M::FRESH))?.cast::<M>();
    // SAFETY: the name promises a live tensor of this kind.
    let managed = unsafe { pointer.as_ref() };
    let DLTensor { data, device, ndim, dtype, shape, strides, byte_offset } = *managed.tensor();
    let malformed = || PyBufferError::new_err("its DLPack tensor is malformed");
    let rank = usize::try_from(ndim).map_err(|_| malformed())?;
    let per_axis = |list: *mut i64| match rank {
        0 => Some(Vec::new()),
        // SAFETY: a list that is not null has an entry for each axis.
        _ => (!list.is_null()).then(|| unsafe { std::slice::from_raw_parts(list, rank) }.to_vec()),
    };
    let (shape, strides) = (per_axis(shape).ok_or_else(malformed)?, per_axis(strides));
    let address = (data.expose_provenance() as u64).checked_add(byte_offset).ok_or_else(malformed)?;
    // SAFETY: the capsule is alive, and the name is static. Its destructor now leaves the tensor to us.
    if unsafe { ffi::PyCapsule_SetName(capsule.as_ptr(), M::USED.as_ptr()) } != 0 {
        return Err(PyErr::fetch(capsule.py()));
    }
    Ok(Tensor {
        address,
        device: (device.device_type.0, device.device_id),
        dtype: (dtype.code.0, dtype.bits, dtype.lanes),
        shape,
        strides,
        read_only: managed.version().map(|_| managed.flags().contains(DlpackFlags::READ_ONLY)),
        is_copy: managed.flags().contains(DlpackFlags::IS_COPIED),
        _release: Release { managed: pointer.as_ptr().expose_provenance(), delete: delete::<M> },
    })
}

/// What an exported tensor points into.
struct Lent {
    shape: Vec<i64>,
    strides: Vec<i64>,
    _owner: Py<PyAny>,
}

/// # Safety
/// `managed` came from `lend`, and is not used again.
unsafe extern "C" fn take_back<M: Managed>(managed: *mut M) {
    // SAFETY: `lend` made both from boxes.
    let mut lent = Some(unsafe { Box::from_raw(Box::from_raw(managed).manager_ctx().cast::<Lent>()) });
    // A consumer may call this on any thread, and after the interpreter has gone.
    Python::try_attach(|_| lent = None);
}

/// # Safety
/// `capsule` came from `lend`, and Python is destroying it.
unsafe extern "C" fn destroy_capsule<M: Managed>(capsule: *mut ffi::PyObject) {
    // SAFETY: a capsule that still has its first name still owns its tensor. Neither call raises then.
    unsafe {
        if ffi::PyCapsule_IsValid(capsule, M::FRESH.as_ptr()) == 1 {
            take_back::<M>(ffi::PyCapsule_GetPointer(capsule, M::FRESH.as_ptr()).cast());
        }
    }
}

fn lend<M: Managed>(
    py: Python<'_>,
    tensor: DLTensor,
    mut lent: Box<Lent>,
    flags: DlpackFlags,
) -> PyResult<Bound<'_, PyCapsule>> {
    let tensor = DLTensor { shape: lent.shape.as_mut_ptr(), strides: lent.strides.as_mut_ptr(), ..tensor };
    let mut managed = Box::new(M::from_parts(tensor, Box::into_raw(lent).cast(), Some(take_back::<M>)));
    // SAFETY: the package says that memory is a copy only when it has just made one.
    unsafe { managed.set_flags_unchecked(flags) };
    let managed = NonNull::from(Box::leak(managed));
    // SAFETY: the tensor lives until the destructor or a consumer takes it back. Without a capsule, we do.
    unsafe {
        PyCapsule::new_with_pointer_and_destructor(py, managed.cast(), M::FRESH, Some(destroy_capsule::<M>))
            .inspect_err(|_| take_back(managed.as_ptr()))
    }
}

/// A capsule for memory that `owner` keeps alive. `axes` has each axis's extent and its stride in elements.
/// `flags` says whether it is read-only and whether it is a copy, and is `None` for a legacy capsule.
#[pyfunction]
pub fn export_tensor<'py>(
    owner: Bound<'py, PyAny>,
    address: usize,
    device: (u32, i32),
    dtype: (u8, u8),
    axes: Vec<(i64, i64)>,
    flags: Option<(bool, bool)>,
) -> PyResult<Bound<'py, PyCapsule>> {
    let tensor = DLTensor {
        data: with_exposed_provenance_mut(address),
        device: DLDevice { device_type: DLDeviceType(device.0), device_id: device.1 },
        ndim: axes.len().try_into()?,
        dtype: DLDataType { code: DLDataTypeCode(dtype.0), bits: dtype.1, lanes: 1 },
        shape: std::ptr::null_mut(),
        strides: std::ptr::null_mut(),
        byte_offset: 0,
    };
    let (py, (shape, strides)) = (owner.py(), axes.into_iter().unzip());
    let lent = Box::new(Lent { shape, strides, _owner: owner.unbind() });
    let Some((read_only, is_copy)) = flags else {
        return lend::<DLManagedTensor>(py, tensor, lent, DlpackFlags::empty());
    };
    let mut flags = DlpackFlags::empty();
    flags.set(DlpackFlags::READ_ONLY, read_only);
    flags.set(DlpackFlags::IS_COPIED, is_copy);
    lend::<DLManagedTensorVersioned>(py, tensor, lent, flags)
}
