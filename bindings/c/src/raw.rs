//! Reads and writes what C passes.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::fmt::Display;
use std::thread::LocalKey;

use devmath::{DType, Error, ErrorKind, Result, Scalar, room};

/// An array that is read. Fortran's interface needs to know that it is no scalar.
pub type List<T> = *const T;
/// An array that is written.
pub type ListOut<T> = *mut T;

pub fn invalid(message: impl Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

fn null(name: &str) -> Error {
    invalid(format_args!("`{name}` is null"))
}

pub fn count(name: &str, value: impl Into<i64>) -> Result<usize> {
    let value = value.into();
    value.try_into().map_err(|_| invalid(format_args!("`{name}` is {value}, but cannot be negative")))
}

pub fn counts(name: &str, values: &[impl Into<i64> + Copy]) -> Result<Vec<usize>> {
    room::try_collect(values.iter().map(|&value| count(name, value)))
}

pub fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// Keeps a text for C. An exit handler runs after this thread's places have gone, and then the text stays for good.
pub fn kept(place: &'static LocalKey<RefCell<CString>>, text: &str) -> *const c_char {
    let keep = |place: &RefCell<CString>| {
        place.replace(c_text(text));
        place.borrow().as_ptr()
    };
    place.try_with(keep).unwrap_or_else(|_| c_text(text).into_raw())
}

pub fn pointer(address: usize) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(address)
}

/// Null is the empty text.
pub unsafe fn text<'a>(text: *const c_char) -> Cow<'a, str> {
    // SAFETY: it is not null, and text from C ends with a zero byte.
    if text.is_null() { "".into() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy() }
}

pub unsafe fn given<'a, T>(name: &str, value: *const T) -> Result<&'a T> {
    // SAFETY: a pointer from C is null or points to a value that lasts for the call.
    unsafe { value.as_ref() }.ok_or_else(|| null(name))
}

/// Checks an array on the host. An empty one may be null.
fn checked<T>(name: &str, first: *mut T, len: usize) -> Result<*mut [T]> {
    if len == 0 {
        return Ok(&raw mut *<&mut [T]>::default());
    }
    if first.is_null() {
        return Err(null(name));
    }
    if !first.is_aligned() || len > isize::MAX as usize / size_of::<T>() {
        return Err(invalid(format_args!("`{name}` cannot be {len} aligned elements at {first:p}")));
    }
    Ok(std::ptr::slice_from_raw_parts_mut(first, len))
}

pub unsafe fn list<'a, T>(name: &str, first: List<T>, len: usize) -> Result<&'a [T]> {
    // SAFETY: it is aligned and not null, and a list from C is as long as it is counted.
    checked(name, first.cast_mut(), len).map(|list| unsafe { &*list })
}

pub unsafe fn list_out<'a, T>(name: &str, first: ListOut<T>, len: usize) -> Result<&'a mut [T]> {
    // SAFETY: as in `list`, and nothing else uses a list for results during the call.
    checked(name, first, len).map(|list| unsafe { &mut *list })
}

/// A place for a result. It is checked before the work, and written only if that succeeds.
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub unsafe fn new(name: &str, place: *mut T) -> Result<Self> {
        if place.is_null() { Err(null(name)) } else { Ok(Self(place)) }
    }

    pub fn set(self, value: T) {
        // SAFETY: `new` has refused null, and a place from C for a result is writable.
        unsafe { self.0.write_unaligned(value) }
    }
}

/// Scalars that lie side by side.
pub unsafe fn scalars<'a>(
    name: &str,
    dtype: DType,
    first: *const c_void,
    len: usize,
) -> Result<impl ExactSizeIterator<Item = Scalar> + use<'a>> {
    // SAFETY: `first` is null or holds `len` scalars, which have this many bytes.
    let bytes: &'a [u8] = unsafe { list(name, first.cast(), len.saturating_mul(dtype.size()))? };
    Ok(bytes.chunks(dtype.size()).map(move |bytes| Scalar::from_bytes(dtype, bytes)))
}

/// Writes scalars side by side.
pub unsafe fn put_scalars(first: Out<u8>, values: &[Scalar]) {
    for (k, bytes) in values.iter().map(Scalar::as_bytes).enumerate() {
        // SAFETY: the place has room for all of `values`, which are of one type.
        unsafe { first.0.add(k * bytes.len()).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }
}
