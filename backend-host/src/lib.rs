//! The CPU backends of devmath.
//!
//! - [`Reference`] evaluates a program one element at a time. It is written to be read, and other
//!   backends are checked against it.
//! - [`Host`] runs a formula's compiled SIMD loop on a pool of threads. A program that arrives without one is
//!   interpreted, until the system's C compiler has made it one. For an exact sum the loop only yields terms, which shared SIMD code adds.
//!
//! Both give a user's kernel to the C compiler, unless it comes with native code. On both, a [`Memory`](devmath_hal::Memory) handle is the allocation's address, and work has finished
//! when the call returns.

mod binned;
mod cgroup;
#[doc(hidden)]
pub mod compiled;
mod delivery;
mod device;
mod exact_share;
mod host;
mod interpreter;
mod jit;
mod kernel;
mod lookahead;
mod memory;
mod operands;
mod ordered;
mod pieces;
mod pool;
mod reference;
#[doc(hidden)]
pub mod room;
mod rows;
mod sections;
mod simd;
mod slices;
mod sparse;
mod streaming;
mod subtotals;
mod subtree;
mod thread_count;
mod traffic;
mod transpose;
mod traversal;
mod trials;
mod tridiagonal;
mod tuning;

pub use host::Host;
#[doc(hidden)]
pub use jit::{Jit, source};
pub use reference::Reference;
