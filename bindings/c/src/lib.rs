//! devmath's C library. `devmath-generate` writes its header, and Fortran's interfaces, from these sources.
//!
//! # Safety
//! Every function trusts its host pointers: each is null, or valid for what the header says of it. Text ends
//! with a zero byte. Handles and device addresses are checked.

#![allow(non_camel_case_types, reason = "the names are C's")]
#![allow(clippy::missing_safety_doc, reason = "one contract, above, serves every function")]

// The header has the modules in this order, which the blank lines keep.
mod status;

mod types;

mod handle;

mod context;

mod streams;

mod ranks;

mod memory;

mod copies;

mod pinned;

mod masks;

mod matrices;

mod variables;

mod fields;

mod arguments;

mod scripts;

mod kernels;

mod exchanges;

mod by_name;

// These add nothing to the header.
mod blocks;
mod fortran;
mod hooks;
mod pairings;
mod plugins;
mod raw;
mod routines;
mod sections;
