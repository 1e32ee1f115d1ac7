//! Device memory, vector math and reductions for PDE solvers, with the same bits on every backend.
//!
//! ```
//! use devmath::{Context, sum};
//!
//! let ctx = Context::from_env()?; // DEVMATH_BACKEND chooses the device
//! let x = ctx.upload(&[1.0, 2.0, 3.0])?;
//! let y = ctx.upload(&[10.0, 20.0, 30.0])?;
//! ctx.add2s2(&y, &x, 2.0)?; // y = y + 2 x
//! let xx = ctx.run((x.set(&y - 11.0 * &x), sum(&x * &x)))?; // one pass over memory
//! assert_eq!(xx, 14.0);
//! assert_eq!(ctx.download(&y)?, [12.0, 24.0, 36.0]);
//! # Ok::<(), devmath::Error>(())
//! ```
//!
//! A [`Context`] owns a device and has a method for each named routine. A [`Buffer`] is an array on
//! that device, and a [`Mask`] a list of indices into one. Operators on buffers make a [`Formula`], and
//! [`Context::run`] runs several statements as one pass.
//!
//! | For | See |
//! |---|---|
//! | Bounds, sections and transposes | [`Array`], [`Layout`], [`Variable`], [`Field`] |
//! | Overlapping work and transfers | [`Stream`], [`PinnedBuffer`] |
//! | Krylov solvers | [`Sums`], [`DeviceScalar`], [`Pending`], [`Communicator`] |
//! | Sparse products and line solves | [`SparseMatrix`], [`Tridiagonal`] |
//! | Exchanges between ranks | [`GatherScatter`], [`Halo`], [`Pencils`] |
//! | Stencils, and other libraries | [`Kernel`], [`Native`] |
//! | Formulas that are known only at run time | [`Script`] |
//! | Leaks and raw addresses | [`registry`] |
//!
//! # Decisions
//!
//! - **Fusion is explicit.** Nothing is deferred behind the caller's back.
//! - **Routines take `&`**, because solvers alias: `col2(w, w)`, `glsc3(r, mult, r)`.
//! - **A refused call changes nothing**, and its [`Error`] names the routine, the argument and the values.
//! - **Formulas compile in your crate.** For the CPU they become SIMD loops at your optimisation
//!   level, so build with `--release`: a debug build's checks keep them scalar.

mod argument;
mod array;
mod buffer;
mod context;
mod element;
mod exchange;
mod field;
mod formula;
#[cfg(any(feature = "cudarc", feature = "ndarray", feature = "ocl"))]
pub mod interop;
mod kernel;
mod layout;
mod mask;
mod memory;
mod plan;
mod profiling;
mod reduce;
pub mod registry;
mod routines;
mod run;
mod script;
mod selection;
mod sparse;
mod tridiagonal;
mod typed;
mod variable;
#[doc(hidden)]
pub mod warning;

pub use argument::Argument;
pub use array::Array;
pub use buffer::{Buffer, DeviceScalar, PinnedBuffer};
pub use context::{Context, Event, Stream};
/// The `Device` trait and its data, for those who write or wrap a backend.
pub use devmath_hal as hal;
pub use devmath_hal::{
    Constant, DType, DeviceInfo, DeviceKind, Error, ErrorKind, MemoryInfo, Result, Scalar,
};
/// For devmath's own bindings.
#[doc(hidden)]
pub use devmath_host::room;
pub use element::Element;
#[doc(hidden)]
pub use exchange::AnyPlan;
pub use exchange::{Combine, Decomposition, Exchange, GatherScatter, Halo, Pencils};
pub use field::{DataLocation, Direction, Field, FieldPool};
pub use formula::functions::{
    abs, conj, convert, eq, ge, gt, im, index, index_along, le, lt, maximum, minimum, ne, re, scalar, select,
    sqrt,
};
pub use formula::number::{ComplexNumber, Float, Inexact, Number, Real};
pub use formula::reduction::{dot, max, min, norm, sum};
pub use formula::statement::{Assignment, Statement, together};
pub use formula::{Expr, Formula, math};
pub use kernel::{Grid, Input, Kernel, Native, Output, Parameters, Point};
pub use layout::{Extent, Layout, Subscript, Subscripts, step};
pub use mask::Mask;
pub use memory::PoolStatistics;
pub use num_complex::Complex;
/// The traits behind [`Number`] and [`Float`], for arithmetic on scalars in generic code.
pub use num_traits;
#[cfg(feature = "mpi")]
pub use reduce::Mpi;
#[doc(hidden)]
pub use reduce::mpi_takes_memory_of;
pub use reduce::{Communicator, Message, Messenger, Request, Sums, merge_totals};
pub use routines::Part;
pub use run::Pending;
pub use script::Script;
pub use selection::{backends, register_backend};
pub use sparse::SparseMatrix;
pub use tridiagonal::Tridiagonal;
pub use typed::Typed;
pub use variable::Variable;
#[doc(hidden)]
pub use {profiling::start as start_ranges, selection::device_named, selection::leaves_the_cpu_to_auto};

/// Makes a [`Script`] without text, for devmath's own bindings.
#[doc(hidden)]
pub mod building {
    pub use crate::argument::Kind;
    pub use crate::script::{Operation, Place, ScriptBuilder};
}

/// Runs the Rust snippets of the manual as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[cfg(feature = "mpi")]
    #[doc = include_str!("../docs/tutorial-rust.md")]
    struct Tutorial;
    #[doc = include_str!("../docs/porting.md")]
    struct Porting;
    #[doc = include_str!("../docs/formulas.md")]
    struct Formulas;
    #[doc = include_str!("../docs/scripts.md")]
    struct Scripts;
    #[doc = include_str!("../docs/arrays.md")]
    struct Arrays;
    #[doc = include_str!("../docs/numerics.md")]
    struct Numerics;
    #[doc = include_str!("../docs/matrices.md")]
    struct Matrices;
    #[doc = include_str!("../docs/routines.md")]
    struct Routines;
    #[doc = include_str!("../docs/memory.md")]
    struct Memory;
    #[cfg(feature = "mpi")]
    #[doc = include_str!("../docs/ranks.md")]
    struct Ranks;
    #[doc = include_str!("../docs/kernels.md")]
    struct Kernels;
    #[cfg(all(feature = "cudarc", feature = "ndarray", feature = "ocl"))]
    #[doc = include_str!("../docs/interop.md")]
    struct Interop;
}
