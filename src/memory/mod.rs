//! A device's blocks of memory, and the order in which streams use them.

mod order;
mod pool;
mod reservation;
pub mod sanitizer;

pub use self::order::{Stamp, StreamName, Streams, Touch, Usage};
pub use self::pool::{BLOCKS, Block, Pool, PoolStatistics};
pub use self::reservation::Reservation;
