//! The named routines for other languages: each is compiled once here, and chosen by number and type at run time.

mod irregular;
mod list;
mod routine;

pub use self::irregular::{add2s2_many, affine, binary, convert, glsc3_many, keep_part};
pub use self::list::ROUTINES;
pub use self::routine::{Role, Routine};
