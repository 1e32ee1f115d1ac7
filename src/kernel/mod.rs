//! The user's own kernels, and calls to other libraries on devmath's memory.

mod definition;
mod grid;
mod launch;
mod native;
mod parameters;

pub use self::definition::Kernel;
pub use self::grid::{Grid, Point};
pub use self::native::Native;
pub use self::parameters::{Input, Output, Parameters};
