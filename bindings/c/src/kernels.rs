//! The application's own kernels. A kernel belongs to no context.

use std::ffi::{c_char, c_int, c_void};
use std::ops::Range;

use devmath::hal::{Parameter, UserKernel};
use devmath::{Constant, Grid, Result, Scalar};

use crate::arguments::{Arguments, devmath_argument};
use crate::context::{devmath_context, resolve};
use crate::handle::{self, Handle};
use crate::raw::{List, ListOut, Out, count, counts, invalid, list, list_out, text};
use crate::sections::Usage;
use crate::status::{call, devmath_status};
use crate::types::{devmath_type, dtype};

/// One source for every backend.
pub enum devmath_kernel {}

/// What a name in a kernel's source stands for: {"N", DEVMATH_I32, &n} for a number, or {"T", DEVMATH_F64, NULL} for
/// the type itself.
#[repr(C)]
pub struct devmath_constant {
    pub name: *const c_char,
    pub dtype: devmath_type,
    pub value: *const c_void,
}

/// The points x_begin <= x < x_end of one row of a grid, counted from 0.
#[repr(C)]
pub struct devmath_row {
    pub x_begin: i64,
    pub x_end: i64,
    pub y: i64,
    pub z: i64,
    pub extents: [i64; 3],
}

/// Runs a kernel's points on the CPU, given a pointer to each argument. Several threads call it at once, and it
/// must not call devmath.
pub type devmath_host_kernel =
    Option<unsafe extern "C" fn(row: *const devmath_row, arguments: List<*mut c_void>)>;

impl Handle for devmath_kernel {
    type Object = (UserKernel, devmath_host_kernel);
    const NOUN: &str = "kernel";
}

/// Reads the one KERNEL in `source`. Each device compiles it at its first launch. `on_host` may be null. If it is not,
/// the CPU backends run it in place of the source, and need no C compiler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_kernel_create(
    source: *const c_char,
    on_host: devmath_host_kernel,
    kernel: *mut *mut devmath_kernel,
) -> devmath_status {
    // SAFETY: by the header, `source` is null or terminated; `kernel` is null or writable.
    unsafe { devmath_kernel_create_named(source, std::ptr::null(), std::ptr::null(), 0, on_host, kernel) }
}

/// As devmath_kernel_create, for the kernel with this name, and with constants. With a null or empty `name`, the source
/// has only one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_kernel_create_named(
    source: *const c_char,
    name: *const c_char,
    constants: List<devmath_constant>,
    constant_count: c_int,
    on_host: devmath_host_kernel,
    kernel: *mut *mut devmath_kernel,
) -> devmath_status {
    // SAFETY: by the header, each text is null or terminated, `constants` is as long as counted, a value has its
    // type, and `kernel` is null or writable.
    call("kernel_create", || unsafe {
        let (kernel, name) = (Out::new("kernel", kernel)?, text(name));
        let given = list("constants", constants, count("constant_count", constant_count)?)?;
        let names = devmath::room::collect(given.iter().map(|constant| text(constant.name)))?;
        let read = |(constant, name): (&devmath_constant, _)| {
            let dtype = dtype(constant.dtype)?;
            if constant.value.is_null() {
                return Ok((name, Constant::Type(dtype)));
            }
            let bytes = list("value", constant.value.cast(), dtype.size())?;
            Ok((name, Constant::Number(Scalar::from_bytes(dtype, bytes))))
        };
        let constants =
            given.iter().zip(names.iter().map(|name| name.trim())).map(read).collect::<Result<Vec<_>>>()?;
        let source =
            UserKernel::select(&text(source), Some(name.trim()).filter(|name| !name.is_empty()), &constants)?;
        kernel.set(handle::new((source, on_host)));
        Ok(())
    })
}

/// Compiles a kernel for launches of this rank and block, and runs nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_kernel_prepare(
    context: *mut devmath_context,
    kernel: *mut devmath_kernel,
    dimensions: c_int,
    extents: List<i64>,
    block: List<i64>,
) -> devmath_status {
    call("kernel_prepare", || {
        // SAFETY: by the header, each list is null or has `dimensions` entries.
        let grid = unsafe { grid(dimensions, extents, block) }?;
        let (context, kernel) = (resolve(context)?, handle::get(kernel)?);
        context.prepare_source(&kernel.0, grid, kernel.1.is_some())
    })
}

/// Queues a kernel once for each point of a grid of 1 to 3 dimensions. A null `block` gives the default shape.
/// Arguments of one type may overlap. Nothing checks the indices that the kernel uses.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_kernel_launch(
    context: *mut devmath_context,
    kernel: *mut devmath_kernel,
    dimensions: c_int,
    extents: List<i64>,
    block: List<i64>,
    arguments: List<devmath_argument>,
    argument_count: c_int,
) -> devmath_status {
    // SAFETY: by the header, each list is as long as counted, and the kernel's indices lie in its arrays.
    call("kernel_launch", || unsafe {
        let (context, kernel, grid) =
            (resolve(context)?, handle::get(kernel)?, grid(dimensions, extents, block)?);
        let (source, on_host) = &*kernel;
        let is_output = |k: usize| matches!(source.parameters().get(k), Some((_, Parameter::Output(_))));
        let usage = |k| Usage { is_paired: false, is_range: true, is_written: is_output(k) };
        let mut found = Arguments::default();
        found.look_up(&context, arguments, argument_count, false, usage)?;
        let given = list("arguments", arguments, argument_count as usize)?;
        let places =
            devmath::room::collect(given.iter().map(|given| given.typed_address().1.expose_provenance()))?;
        let [nx, ny, _] = grid.extents();
        let rows = |mut points: Range<usize>| {
            while let Some(on_host) = on_host.filter(|_| !points.is_empty()) {
                let (row, first) = (points.start / nx, points.start % nx);
                let end = nx.min(first + points.len());
                let [x_begin, x_end, y, z] = [first, end, row % ny, row / ny].map(|index| index as i64);
                let extents = grid.extents().map(|extent| extent as i64);
                on_host(&devmath_row { x_begin, x_end, y, z, extents }, places.as_ptr().cast());
                points.start += end - first;
            }
        };
        found.lend(|arguments| context.launch_source(source, grid, arguments, on_host.map(|_| &rows as _)))
    })
}

/// Gives the number of blocks along each dimension of such a launch.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_grid_blocks(
    dimensions: c_int,
    extents: List<i64>,
    block: List<i64>,
    blocks: ListOut<i64>,
) -> devmath_status {
    // SAFETY: by the header, each list is null or has `dimensions` entries.
    call("grid_blocks", || unsafe {
        let counted = grid(dimensions, extents, block)?.blocks();
        let blocks = list_out("blocks", blocks, dimensions as usize)?;
        blocks.iter_mut().zip(counted).for_each(|(place, count)| *place = count as i64);
        Ok(())
    })
}

unsafe fn grid(dimensions: c_int, extents: List<i64>, block: List<i64>) -> Result<Grid> {
    if !(1..=3).contains(&dimensions) {
        return Err(invalid(format_args!("a grid has 1 to 3 dimensions, not {dimensions}")));
    }
    // SAFETY: by the header, both lists are null or have `dimensions` entries.
    let read = |name, values| counts(name, unsafe { list(name, values, dimensions as usize)? });
    let grid = Grid::new(&read("extents", extents)?)?;
    if block.is_null() { Ok(grid) } else { grid.with_block(&read("block", block)?) }
}
