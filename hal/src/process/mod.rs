//! What devmath's own crates know of the application's process, and how they leave it as it was.

#[cfg(target_os = "linux")]
mod cpus;
#[cfg(not(target_os = "linux"))]
mod elsewhere;
#[cfg(target_os = "linux")]
mod guest;
pub mod launcher;
#[cfg(target_os = "linux")]
mod openmp;
#[cfg(target_os = "linux")]
mod signals;

#[cfg(not(target_os = "linux"))]
pub use self::elsewhere::{Cpus, Guest};
#[cfg(target_os = "linux")]
pub use self::{cpus::Cpus, guest::Guest};
