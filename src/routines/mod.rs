//! The named routines. Each is a formula, so no backend knows of them.

mod complex;
mod many;
#[rustfmt::skip]
mod named;

pub use complex::Part;
