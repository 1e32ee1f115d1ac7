//! OpenBLAS. The signatures are those of `cblas.h`.

use std::ffi::{CStr, c_char, c_int};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context as _, bail};
use devmath_bench::Workload;
use devmath_bench::workload::{ALPHA, SCALARS};
use devmath_gpu::SharedLibrary;

use crate::routine::{Identified, Peer, Routine, pointers, repeat};

type Axpy = unsafe extern "C" fn(c_int, f64, *const f64, c_int, *mut f64, c_int);
type Dot = unsafe extern "C" fn(c_int, *const f64, c_int, *const f64, c_int) -> f64;
type Scal = unsafe extern "C" fn(c_int, f64, *mut f64, c_int);
type Copy = unsafe extern "C" fn(c_int, *const f64, c_int, *mut f64, c_int);

pub struct OpenBlas {
    functions: (Axpy, Dot, Scal, Copy),
    identity: String,
}

impl OpenBlas {
    pub fn load(threads: c_int) -> anyhow::Result<Self> {
        // SAFETY: loading it only starts its threads. The signatures are the header's, and the configuration
        // is a C string.
        unsafe {
            let library = SharedLibrary::load(Path::new("libopenblas.so.0"))
                .context("OpenBLAS is missing (apt install libopenblas0)")?;
            library.function::<unsafe extern "C" fn(c_int)>("openblas_set_num_threads")?(threads);
            let threads = library.function::<unsafe extern "C" fn() -> c_int>("openblas_get_num_threads")?();
            let config =
                library.function::<unsafe extern "C" fn() -> *const c_char>("openblas_get_config")?();
            Ok(Self {
                functions: (
                    library.function("cblas_daxpy")?,
                    library.function("cblas_ddot")?,
                    library.function("cblas_dscal")?,
                    library.function("cblas_dcopy")?,
                ),
                identity: format!("{}, threads: {threads}", CStr::from_ptr(config).to_string_lossy()),
            })
        }
    }

    /// Its side of [`gram_schmidt`](devmath_bench::workload::gram_schmidt).
    pub fn gram_schmidt(&self, ours: &Workload, len: usize) -> anyhow::Result<Workload> {
        let ((axpy, dot, ..), n, v) = (self.functions, c_int::try_from(len)?, pointers(ours));
        // SAFETY: the workload holds a separate host array of this length for each vector.
        let step = move |w: *mut f64, v| unsafe { (dot(n, w, 1, v, 1), axpy(n, -ALPHA, v, 1, w, 1)).0 };
        let call = move || Ok(v[1..].iter().fold(None, |_, &basis| Some(step(v[0], basis))));
        Ok(ours.done_by(move |calls| repeat(calls, &call)))
    }
}

impl Identified for OpenBlas {
    fn identity(&self) -> String {
        self.identity.clone()
    }
}

impl Peer for OpenBlas {
    /// Its idle threads spin for up to 2^28 cycles.
    fn spin(&self) -> Duration {
        Duration::from_millis(150)
    }

    fn workload(&self, routine: Routine, ours: &Workload, len: usize) -> anyhow::Result<Workload> {
        let ((axpy, dot, scal, copy), n, v) = (self.functions, c_int::try_from(len)?, pointers(ours));
        let name = routine.name();
        // SAFETY: the workload holds a separate host array of this length for each argument.
        let call: Box<dyn Fn() -> Option<f64>> = unsafe {
            match name {
                "add2s2" => Box::new(move || {
                    axpy(n, SCALARS[0], v[1], 1, v[0], 1);
                    None
                }),
                "glsc2" => Box::new(move || Some(dot(n, v[0], 1, v[1], 1))),
                "cmult" => Box::new(move || {
                    scal(n, SCALARS[0], v[0], 1);
                    None
                }),
                "copy" => Box::new(move || {
                    copy(n, v[1], 1, v[0], 1);
                    None
                }),
                _ => bail!("OpenBLAS has no {name}"),
            }
        };
        Ok(ours.done_by(move |calls| repeat(calls, || Ok(call()))))
    }
}
