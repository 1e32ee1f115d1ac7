//! The rows of the `opencl` backend, against CLBlast on the same queue and buffers. The signatures are those
//! of `clblast_c.h`.

use std::ffi::{c_int, c_void};
use std::path::Path;
use std::ptr::{null_mut, with_exposed_provenance_mut};

use anyhow::{Context as _, bail, ensure};
use devmath::{Context, DType};
use devmath_bench::workload::{SCALARS, SHAPES, Shape};
use devmath_bench::{Size, Workload};
use devmath_gpu::SharedLibrary;

use crate::routine::{Identified, Peer, Routine, repeat};
use crate::station::{Loaded, Station};
use crate::table::{Outcome, Row, Target};

const LARGE: Size = Size(256 << 20);
const COLUMN_MAJOR: c_int = 102;
const TRANSPOSED: c_int = 112;

/// A `cl_mem`, a `cl_command_queue` or a `cl_event`.
type Handle = *mut c_void;

// An array is a handle, an offset in elements and a stride. Each call ends with a queue and an event.
#[rustfmt::skip]
type Axpy = unsafe extern "C" fn(
    usize, f64, Handle, usize, usize, Handle, usize, usize, *mut Handle, *mut Handle,
) -> c_int;
#[rustfmt::skip]
type Dot = unsafe extern "C" fn(
    usize, Handle, usize, Handle, usize, usize, Handle, usize, usize, *mut Handle, *mut Handle,
) -> c_int;
#[rustfmt::skip]
type Omatcopy = unsafe extern "C" fn(
    c_int, c_int, usize, usize, f64, Handle, usize, usize, Handle, usize, usize, *mut Handle, *mut Handle,
) -> c_int;

pub fn measure(station: &Station<'_>) -> anyhow::Result<()> {
    let clblast = Loaded::new();
    let clblast = || station.with_peer(&clblast, ClBlast::load);
    let row = Row { name: "opencl/clblast", baseline: "CLBlast", target: Target::Each(1.0) };
    station.against_peer(&row, LARGE, Routine::named(&["add2s2", "glsc2"]), clblast)?;

    let matrices = (1..).zip(&SHAPES).filter(|(_, shape)| *shape.axes == [1, 0]);
    let members = matrices.map(|(number, shape)| (format!("transpose/f64/{number:02}"), shape));
    station.table.measure(&row, members, clblast, |&(ctx, clblast), shape| {
        let room = station.transposes_of(ctx, DType::F64)?;
        let (shape, [ours, _]) = (room.fitted(shape), room.workloads(shape)?);
        let theirs = clblast.transpose(&ours, &shape);
        let outcome = station.compare(ctx, Size(8 * shape.elements()), &[ours, theirs], clblast.spin())?;
        Ok(Outcome { detail: Some(shape.to_string()), ..outcome })
    })
}

struct ClBlast {
    ctx: Context,
    /// The context's own, so its work and ours are in order.
    queue: Handle,
    functions: (Axpy, Dot, Omatcopy),
    identity: String,
}

impl ClBlast {
    fn load(ctx: &Context) -> anyhow::Result<Self> {
        // SAFETY: a library of this name is CLBlast, and the signatures are its header's.
        unsafe {
            let library = SharedLibrary::load(Path::new("libclblast.so.1"))
                .context("CLBlast is missing (apt install libclblast1)")?;
            // It has no call that gives its version, but its file's name does.
            let file = library.file_of("CLBlastDaxpy");
            Ok(Self {
                ctx: ctx.clone(),
                queue: ctx.with_native(|native| Ok(native.stream()))?,
                functions: (
                    library.function("CLBlastDaxpy")?,
                    library.function("CLBlastDdot")?,
                    library.function("CLBlastDomatcopy")?,
                ),
                identity: format!(
                    "CLBlast: {}, as installed",
                    file.file_name().unwrap_or_default().display()
                ),
            })
        }
    }

    /// `ours` is the transpose of this matrix of f64.
    fn transpose(&self, ours: &Workload, shape: &Shape) -> Workload {
        let (queue, omatcopy, [(b, b_at), (a, a_at)]) = (self.queue, self.functions.2, arrays(ours));
        let (m, n) = (shape.extents[0], shape.extents[1]);
        ours.done_by(move |calls| {
            repeat(calls, || {
                let (layout, queue) = (COLUMN_MAJOR, &mut { queue });
                // SAFETY: the workload holds both buffers, of m × n elements each, in the queue's context.
                checked(unsafe {
                    omatcopy(layout, TRANSPOSED, m, n, 1.0, a, a_at, m, b, b_at, n, queue, null_mut())
                })?;
                Ok(None)
            })
        })
    }
}

impl Identified for ClBlast {
    fn identity(&self) -> String {
        self.identity.clone()
    }
}

impl Peer for ClBlast {
    fn workload(&self, routine: Routine, ours: &Workload, n: usize) -> anyhow::Result<Workload> {
        let (queue, (axpy, dot, _), [(a, a_at), (b, b_at)]) = (self.queue, self.functions, arrays(ours));
        match routine.name() {
            "add2s2" => Ok(ours.done_by(move |calls| {
                repeat(calls, || {
                    // SAFETY: the workload holds both buffers, of n elements each, in the queue's context.
                    checked(unsafe {
                        axpy(n, SCALARS[0], b, b_at, 1, a, a_at, 1, &mut { queue }, null_mut())
                    })?;
                    Ok(None)
                })
            })),
            "glsc2" => {
                let (ctx, total) = (self.ctx.clone(), self.ctx.device_scalar(0.0)?);
                let (sum, sum_at) = ctx.with_native(|native| native.memory(total.buffer()))?;
                Ok(ours.done_by(move |calls| {
                    repeat(calls, || {
                        let queue = &mut { queue };
                        // SAFETY: as above, and this closure holds the total.
                        checked(unsafe { dot(n, sum, sum_at, a, a_at, 1, b, b_at, 1, queue, null_mut()) })?;
                        // Ours also brings each result to the host.
                        Ok(Some(ctx.download_scalar(&total)?))
                    })
                }))
            }
            name => bail!("CLBlast's {name} is not loaded"),
        }
    }
}

/// Each of two operands as its `cl_mem` and the elements before it there.
fn arrays(work: &Workload) -> [(Handle, usize); 2] {
    [0, 1].map(|k| work.operands()[k]).map(|at| (with_exposed_provenance_mut(at.memory.0), at.offset / 8))
}

fn checked(status: c_int) -> anyhow::Result<()> {
    ensure!(status == 0, "CLBlast failed with status {status}");
    Ok(())
}
