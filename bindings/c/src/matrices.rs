//! Sparse matrices, and tridiagonal solves along the lines of an array.

use std::ffi::{c_int, c_void};

use devmath::{Context, Result, SparseMatrix, Tridiagonal, Variable};
use devmath_named::matrices::{self, HostList};

use crate::blocks::Finder;
use crate::context::{devmath_context, resolve};
use crate::handle::{self, Handle};
use crate::raw::{self, Out, given, list};
use crate::sections::{Language, Pairing, Usage};
use crate::status::{call, devmath_status};
use crate::types::{self, devmath_array, devmath_type};

/// A matrix on a device, of up to 2^31 rows, columns and entries. A script takes it for a parameter "sparse f64 A", and
/// "A @ x" is then a term of a formula.
pub enum devmath_sparse {}

/// A tridiagonal matrix that has been factored.
pub enum devmath_tridiagonal {}

impl Handle for devmath_sparse {
    type Object = SparseMatrix;
    const NOUN: &str = "sparse matrix";
}

impl Handle for devmath_tridiagonal {
    type Object = Tridiagonal;
    const NOUN: &str = "tridiagonal matrix";
}

/// Makes a matrix from compressed rows on the host. `starts` has one element more than there are rows. Indices are
/// DEVMATH_I32 or DEVMATH_I64, and count from `base`, which is 0 or 1. Values are real or complex.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_sparse_from_rows(
    context: *mut devmath_context,
    row_count: i64,
    column_count: i64,
    entry_count: i64,
    starts: *const c_void,
    start_type: devmath_type,
    columns: *const c_void,
    column_type: devmath_type,
    values: *const c_void,
    dtype: devmath_type,
    base: c_int,
    matrix: *mut *mut devmath_sparse,
) -> devmath_status {
    let lists = [
        (starts, start_type, row_count.saturating_add(1)),
        (columns, column_type, entry_count),
        (values, dtype, entry_count),
    ];
    // SAFETY: by the header, each list is null or as long as counted, and `matrix` is null or writable.
    unsafe { sparse(context, false, [row_count, column_count], lists, base, matrix) }
}

/// The same from each entry's row, column and value, in any order. Entries may repeat.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_sparse_from_triplets(
    context: *mut devmath_context,
    row_count: i64,
    column_count: i64,
    entry_count: i64,
    rows: *const c_void,
    row_type: devmath_type,
    columns: *const c_void,
    column_type: devmath_type,
    values: *const c_void,
    dtype: devmath_type,
    base: c_int,
    matrix: *mut *mut devmath_sparse,
) -> devmath_status {
    let lists = [(rows, row_type), (columns, column_type), (values, dtype)]
        .map(|(first, code)| (first, code, entry_count));
    // SAFETY: by the header, each list is null or as long as counted, and `matrix` is null or writable.
    unsafe { sparse(context, true, [row_count, column_count], lists, base, matrix) }
}

/// y = matrix x, where x is contiguous. Each row starts at +0, and adds its entries in the order that they were given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_sparse_multiply(
    context: *mut devmath_context,
    y: *const devmath_array,
    matrix: *mut devmath_sparse,
    x: *const devmath_array,
) -> devmath_status {
    // SAFETY: by the header, `y` and `x` are null or readable.
    call("sparse_multiply", || unsafe {
        let (context, matrix) = (resolve(context)?, handle::get(matrix)?);
        matrices::multiply(
            &context,
            &section(&context, "y", y, true)?,
            &matrix,
            &section(&context, "x", x, false)?,
        )
    })
}

/// Replaces a matrix's values by those of a device array, in the order that it was made with.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_sparse_set_values(
    context: *mut devmath_context,
    matrix: *mut devmath_sparse,
    values: *const devmath_array,
) -> devmath_status {
    // SAFETY: by the header, `values` is null or readable.
    call("sparse_set_values", || unsafe {
        let (context, matrix) = (resolve(context)?, handle::get(matrix)?);
        matrices::set_values(&context, &matrix, &section(&context, "values", values, false)?)
    })
}

/// Sets a device array to the diagonal, which is as long as the matrix's shorter side.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_sparse_diagonal(
    context: *mut devmath_context,
    dst: *const devmath_array,
    matrix: *mut devmath_sparse,
) -> devmath_status {
    // SAFETY: by the header, `dst` is null or readable.
    call("sparse_diagonal", || unsafe {
        let (context, matrix) = (resolve(context)?, handle::get(matrix)?);
        matrices::diagonal(&context, &section(&context, "dst", dst, true)?, &matrix)
    })
}

/// Factors the matrix whose row i is lower[i] x[i-1] + diagonal[i] x[i] + upper[i] x[i+1], from lists on the host of
/// DEVMATH_F32 or DEVMATH_F64. Unless `is_periodic` is 0, lower[0] and upper[n-1] are its corners. Rows are never exchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_tridiagonal_create(
    context: *mut devmath_context,
    lower: *const c_void,
    diagonal: *const c_void,
    upper: *const c_void,
    dtype: devmath_type,
    n: i64,
    is_periodic: c_int,
    matrix: *mut *mut devmath_tridiagonal,
) -> devmath_status {
    // SAFETY: by the header, each list is null or as long as counted, and `matrix` is null or writable.
    unsafe {
        tridiagonal(context, [lower, diagonal, upper].map(|first| (first, dtype, n)), is_periodic, matrix)
    }
}

/// Solves matrix x = rhs along every line of an axis, which counts from 0. The two have one shape, and are the same
/// section or share no element.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_solve_lines(
    context: *mut devmath_context,
    x: *const devmath_array,
    matrix: *mut devmath_tridiagonal,
    rhs: *const devmath_array,
    axis: c_int,
) -> devmath_status {
    // SAFETY: by the header, `x` and `rhs` are null or readable.
    call("solve_lines", || unsafe {
        let (context, matrix, axis) = (resolve(context)?, handle::get(matrix)?, raw::count("axis", axis)?);
        let (x, rhs) = (section(&context, "x", x, true)?, section(&context, "rhs", rhs, false)?);
        matrices::solve_lines(&context, &x, &matrix, &rhs, axis)
    })
}

/// A list on the host: its first element, its type and its length.
pub type Counted = (*const c_void, devmath_type, i64);

pub unsafe fn sparse(
    context: *mut devmath_context,
    are_triplets: bool,
    [rows, columns]: [i64; 2],
    lists: [Counted; 3],
    base: c_int,
    matrix: *mut *mut devmath_sparse,
) -> devmath_status {
    let (routine, first) =
        if are_triplets { ("sparse_from_triplets", "rows") } else { ("sparse_from_rows", "starts") };
    // SAFETY: each list is null or as long as counted, and `matrix` is null or writable.
    call(routine, || unsafe {
        let (context, matrix, base) =
            (resolve(context)?, Out::new("matrix", matrix)?, raw::count("base", base)?);
        let shape = [raw::count("row_count", rows)?, raw::count("column_count", columns)?];
        let lists = host_lists([first, "columns", "values"], lists)?;
        matrices::sparse(&context, are_triplets, shape, lists, base).map(|made| matrix.set(handle::new(made)))
    })
}

pub unsafe fn tridiagonal(
    context: *mut devmath_context,
    lists: [Counted; 3],
    is_periodic: c_int,
    matrix: *mut *mut devmath_tridiagonal,
) -> devmath_status {
    // SAFETY: each list is null or as long as counted, and `matrix` is null or writable.
    call("tridiagonal", || unsafe {
        let (context, matrix) = (resolve(context)?, Out::new("matrix", matrix)?);
        let lists = host_lists(["lower", "diagonal", "upper"], lists)?;
        matrices::tridiagonal(&context, lists, is_periodic != 0).map(|made| matrix.set(handle::new(made)))
    })
}

unsafe fn host_lists<'a>(names: [&str; 3], lists: [Counted; 3]) -> Result<[HostList<'a>; 3]> {
    let one = |k: usize| {
        let (first, dtype) = (lists[k].0, types::dtype(lists[k].1)?);
        let len = raw::count("the length", lists[k].2)
            .map_err(|error| error.during(format_args!("`{}`", names[k])))?;
        // SAFETY: the list is null or as long as counted.
        unsafe { list(names[k], first.cast(), len.saturating_mul(dtype.size())) }
            .map(|bytes| HostList { dtype, bytes })
    };
    Ok([one(0)?, one(1)?, one(2)?])
}

/// Nothing here is broadcast, so a stride of 0 is refused as it is from Fortran.
unsafe fn section(
    context: &Context,
    name: &str,
    array: *const devmath_array,
    is_written: bool,
) -> Result<Variable> {
    // SAFETY: the array is null or readable.
    let array = unsafe { given(name, array)? };
    Pairing::by_index(Language::Fortran)
        .variable(&mut Finder::new(context), array, Usage::paired(is_written))
        .map_err(|error| error.during(format_args!("`{name}`")))
}
