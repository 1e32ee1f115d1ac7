//! cuBLAS, on devmath's stream. See <https://docs.nvidia.com/cuda/cublas/>.

use std::ffi::{c_int, c_void};
use std::path::Path;
use std::ptr::null_mut;
use std::rc::Rc;

use anyhow::{bail, ensure};
use devmath::Context;
use devmath_bench::Workload;
use devmath_bench::workload::SCALARS;
use devmath_gpu::{Search, SharedLibrary};

use crate::cuda::while_current;
use crate::routine::{Peer, Routine, pointers, repeat};

type Handle = *mut c_void;
type Axpy = unsafe extern "C" fn(Handle, c_int, *const f64, *const f64, c_int, *mut f64, c_int) -> c_int;
type Dot = unsafe extern "C" fn(Handle, c_int, *const f64, c_int, *const f64, c_int, *mut f64) -> c_int;
type Scal = unsafe extern "C" fn(Handle, c_int, *const f64, *mut f64, c_int) -> c_int;
type Copy = unsafe extern "C" fn(Handle, c_int, *const f64, c_int, *mut f64, c_int) -> c_int;

pub struct CuBlas {
    session: Rc<Session>,
    functions: (Axpy, Dot, Scal, Copy),
    version: c_int,
}

/// A `cublasHandle_t`. In its default mode, scalars and results are on the host, and a dot product waits.
struct Session {
    ctx: Context,
    handle: Handle,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and nothing else holds it.
        let _ = while_current(&self.ctx, |_| checked(unsafe { (self.destroy)(self.handle) }));
    }
}

impl CuBlas {
    pub fn load(ctx: &Context) -> anyhow::Result<Self> {
        let search = Search {
            what: "cuBLAS",
            remedy: "install the CUDA toolkit",
            variable: "DEVMATH_CUBLAS",
            names: &["libcublas.so.13", "libcublas.so.12"],
            beside: None,
            homes: &["CUDA_HOME", "CUDA_PATH"],
            usual: &["/usr/local/cuda", "/opt/cuda"].map(Path::new),
        };
        // SAFETY: a library of these names is cuBLAS.
        let library: SharedLibrary = unsafe { search.find(Ok)? };
        // SAFETY: the signatures are those of `cublas_api.h`. The handle is made in the current context, which
        // is the stream's.
        while_current(ctx, |stream| unsafe {
            let create: unsafe extern "C" fn(*mut Handle) -> c_int = library.function("cublasCreate_v2")?;
            let set_stream: unsafe extern "C" fn(Handle, Handle) -> c_int =
                library.function("cublasSetStream_v2")?;
            let get_version: unsafe extern "C" fn(Handle, *mut c_int) -> c_int =
                library.function("cublasGetVersion_v2")?;
            let (mut handle, mut version, destroy) = (null_mut(), 0, library.function("cublasDestroy_v2")?);
            checked(create(&mut handle))?;
            let session = Rc::new(Session { ctx: ctx.clone(), handle, destroy });
            checked(set_stream(handle, stream))?;
            checked(get_version(handle, &mut version))?;
            let functions = (
                library.function("cublasDaxpy_v2")?,
                library.function("cublasDdot_v2")?,
                library.function("cublasDscal_v2")?,
                library.function("cublasDcopy_v2")?,
            );
            Ok(Self { session, functions, version })
        })
    }
}

impl Peer for CuBlas {
    fn identity(&self) -> String {
        format!("cuBLAS {}.{}.{}", self.version / 10000, self.version / 100 % 100, self.version % 100)
    }

    fn workload(&self, routine: Routine, ours: &Workload, len: usize) -> anyhow::Result<Workload> {
        let ((axpy, dot, scal, copy), n, v) = (self.functions, c_int::try_from(len)?, pointers(ours));
        let (session, handle, s) = (Rc::clone(&self.session), self.session.handle, &SCALARS[0]);
        // SAFETY: the workload holds a separate device array of this length for each argument, and the session.
        let call: Box<dyn Fn(&mut f64) -> c_int> = unsafe {
            match routine.name() {
                "add2s2" => Box::new(move |_| axpy(handle, n, s, v[1], 1, v[0], 1)),
                "glsc2" => Box::new(move |total| dot(handle, n, v[0], 1, v[1], 1, total)),
                "cmult" => Box::new(move |_| scal(handle, n, s, v[0], 1)),
                "copy" => Box::new(move |_| copy(handle, n, v[1], 1, v[0], 1)),
                name => bail!("cuBLAS has no {name}"),
            }
        };
        Ok(ours.done_by(move |calls| {
            while_current(&session.ctx, |_| {
                repeat(calls, || {
                    let mut total = 0.0;
                    checked(call(&mut total))?;
                    Ok(matches!(routine, Routine::Reduction(_)).then_some(total))
                })
            })
        }))
    }
}

fn checked(status: c_int) -> anyhow::Result<()> {
    ensure!(status == 0, "cuBLAS failed with status {status}");
    Ok(())
}
