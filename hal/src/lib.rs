//! The [`Device`] trait of devmath, and the plain data that it takes.
//!
//! Solvers use the `devmath` crate. This one is for those who write a backend, or wrap one.
//!
//! # Decisions
//!
//! - **Operations are data.** Vector math and reductions arrive as a [`Program`], so a new routine
//!   touches no backend and a new backend implements no routine.
//! - **A program has no hazards.** The layer above merges aliased operands and forwards stored values
//!   to later loads. What is left is a graph that a backend may run in any order, at any width.
//! - **Memory is a handle and a byte offset**, because OpenCL has no pointers.
//! - **Checks happen once, above the trait.** Each `unsafe` method says what it trusts. Empty work
//!   never reaches a backend.
//! - **No fallback.** What a device lacks is stated in its [`DeviceInfo`].
//! - **Results are defined to the bit**, by [`Arithmetic`], the [`tree`] of additions and [`exact`] sums.

#[cfg(not(target_pointer_width = "64"))]
compile_error!("devmath needs a 64-bit target: lengths and offsets are 64-bit `usize` values");

mod arithmetic;
mod axes;
mod builder;
mod device;
mod error;
pub mod exact;
mod float_mode;
#[doc(hidden)]
pub mod fork;
mod functions;
mod handle;
mod host_loop;
mod info;
mod launch;
mod line_solve;
#[doc(hidden)]
pub mod math;
#[doc(hidden)]
pub mod process;
mod program;
mod scalar;
#[doc(hidden)]
pub mod sparse;
mod transpose;
pub mod tree;
mod user_kernel;

pub use arithmetic::Arithmetic;
pub use axes::Walk;
pub use builder::ProgramBuilder;
pub use device::{Backend, Device};
pub use error::{Error, ErrorKind, Result};
pub use float_mode::DefaultFloatMode;
#[doc(hidden)]
pub use functions::Fixed;
pub use handle::{Event, Location, Memcpy, Memory, Pinned, Stream};
pub use host_loop::HostLoop;
#[doc(hidden)]
pub use host_loop::{
    Frame, InstructionSet, STREAMING_ALIGNMENT, STREAMING_STEP, TakeTerms, Terms, Traversal,
};
pub use info::{Addressing, DeviceInfo, DeviceKind, MemoryInfo};
pub use launch::{Destination, Groups, Launch, MaskTable};
pub use line_solve::LineSolve;
pub use num_complex::Complex;
pub use program::{
    BinaryOp, CompareOp, Indexing, MAX_MASKS, MAX_NODES, MAX_OPERANDS, MAX_REDUCTIONS, MAX_SCALARS, Node,
    Operand, Program, ReduceOp, Schedule, UnaryOp, Value,
};
pub use scalar::{DType, Scalar};
pub use transpose::{Axis, MAX_RANK, Transpose};
pub use user_kernel::{
    Constant, KernelArgument, KernelLaunch, MAX_BLOCK_THREADS, MAX_SOURCE_BYTES, Parameter, UserKernel,
};
#[doc(hidden)]
pub use user_kernel::{Form, KernelText, SHARED_LIMIT_FILE, Usage};
