//! The one GPU engine of devmath: kernel text and launch plans over any [`Driver`].
//!
//! # Decisions
//!
//! - **One kernel text.** CUDA, HIP and OpenCL differ by a short prelude, so what runs on
//!   one is nearly all that runs on the others. The text is in `kernels/`, and `devmath-codegen` adds a
//!   program's lists and arithmetic.
//! - **One kernel for each program.** Length, offsets and alignment are arguments. A kernel makes
//!   128-bit accesses where its operands are aligned, and coalesced narrow ones elsewhere.
//! - **No floating-point atomics and no warp operations.** Results cannot depend on timing or on a
//!   warp's width. The only atomics are on 32-bit integers, where order makes no difference: the limbs
//!   of exact sums, and the count of a reduction's blocks that have ended.
//! - **A probe, not trust.** [`Engine::open`] runs a kernel that shows whether the device rounds as
//!   it must.

mod driver;
mod engine;
mod exact;
mod failure;
mod kernel;
mod library;
mod line_solve;
mod loaded;
mod locate;
mod modules;
mod probe;
mod program;
mod results;
mod rtc;
mod scratch;
mod source;
mod transpose;
mod user;
mod user_source;
mod walks;

pub use driver::{Argument, Dialect, Driver, Target};
pub use engine::Engine;
pub use kernel::LARGEST_BLOCK;
// What devmath's own drivers and tests share.
#[doc(hidden)]
pub use self::{
    failure::{insisting, vendor_failure},
    kernel::LOOPING_BLOCK,
    loaded::loaded_copies,
    locate::{Search, SharedLibrary},
    rtc::{Compilation, RuntimeCompiler},
    source::{inspect, inspect_user},
};
