//! What devmath reads from the application's process, and what it leaves there. Each case has a process to itself.
#![cfg(target_os = "linux")]

mod auto;
mod child;
mod cpus;
mod launchers;
mod ranges;
mod state;
#[path = "../support/mod.rs"]
mod support;
