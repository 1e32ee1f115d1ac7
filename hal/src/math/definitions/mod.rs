//! The functions, for the `Float` and the constants of the parent module.
//!
//! These files keep to the subset of Rust that `devmath-generate` translates, which `CONTRIBUTING.md` lists. An `if`
//! chooses between values that are already computed, so that it becomes a select.

mod cube_root;
mod exact;
mod exponential;
mod inverse_trigonometric;
mod logarithm;
mod power;
mod reduction;
mod trigonometric;
mod wide;

pub use cube_root::*;
pub use exact::*;
pub use exponential::*;
pub use inverse_trigonometric::*;
pub use logarithm::*;
pub use power::*;
pub use reduction::*;
pub use trigonometric::*;
use wide::*;

use super::*;
