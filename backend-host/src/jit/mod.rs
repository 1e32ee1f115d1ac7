//! Gives a loop to programs that come without one.

mod source;

pub use self::source::source;
