//! Where a context's memory comes from, and how data gets in and out of it.

mod allocation;
mod foreign;
mod pinned;
mod pool;
mod reservation;
mod sanitizer;
mod transfer;

pub(crate) use self::allocation::{Allocation, Lender};
pub use self::pinned::PinnedBuffer;
pub(crate) use self::pool::Pool;
pub use self::pool::PoolStatistics;
#[cfg(feature = "ocl")]
pub(crate) use self::reservation::Reservation;
pub(crate) use self::transfer::STAGING_BYTES;
