//! What devmath's compiling backends share. It is private to them, and changes with any release.
//!
//! # Decisions
//!
//! - **One generator.** A program becomes the same macros for CUDA, HIP, OpenCL and the host's C. A backend
//!   adds a prelude for its dialect, and templates that arrange those macros into loops or kernels.
//! - **A probe, not trust.** Each compiler first builds a program that shows whether it rounds as it must.
//! - **The cache is disposable.** Whatever is wrong with it costs a compilation and nothing else.

#![doc(hidden)]

pub mod cache;
pub mod math;
pub mod probe;
pub mod setting;
pub mod text;
pub mod trust;
