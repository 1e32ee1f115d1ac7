//! The application's own kernels. A kernel belongs to no context.

use std::ffi::{c_char, c_int, c_void};
use std::ops::Range;

use devmath::hal::{Addressing, Parameter, UserKernel};
use devmath::{Error, ErrorKind, Grid, Result};

use crate::arguments::{Arguments, devmath_argument};
use crate::context::{devmath_context, resolve};
use crate::handle::{self, Handle};
use crate::raw::{List, ListOut, Out, counts, invalid, list, list_out, text};
use crate::status::{call, devmath_status};

/// One source for CUDA, HIP and OpenCL, with a function that does the same on the CPU.
pub enum devmath_kernel {}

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

/// Reads the head of the one KERNEL in `source`. Each device compiles it at its first launch. With a null `on_host` it
/// cannot run on the CPU backends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_kernel_create(
    source: *const c_char,
    on_host: devmath_host_kernel,
    kernel: *mut *mut devmath_kernel,
) -> devmath_status {
    // SAFETY: by the header, `source` is null or terminated; `kernel` is null or writable.
    call("kernel_create", || unsafe {
        let kernel = Out::new("kernel", kernel)?;
        UserKernel::parse(&text(source)).map(|source| kernel.set(handle::new((source, on_host))))
    })
}

/// Queues a kernel once for each point of a grid of 1 to 3 dimensions. A null `block` gives the default shape. An
/// output may overlap no other argument. Nothing checks the indices that the kernel uses.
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
        if on_host.is_none() && context.info().addressing == Addressing::Host {
            let message = format!(
                "{} has no function for the CPU, which {} needs",
                source.name(),
                context.info().spec()
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let is_output = |k: usize| matches!(source.parameters().get(k), Some((_, Parameter::Output(_))));
        let mut found = Arguments::default();
        found.look_up(&context, arguments, argument_count, is_output)?;
        let given = list("arguments", arguments, argument_count as usize)?;
        let places = devmath::room::collect(given.iter().map(|given| given.data.expose_provenance()))?;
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
        found.lend(|arguments| context.launch_source(source, grid, arguments, &rows))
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
