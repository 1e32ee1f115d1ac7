//! The emulator's rules, through the vendors' entry points, and devmath's backends on the emulator.

#![cfg(unix)]

/// Makes a test for CUDA and one for HIP from each function, or one for the vendor that is named.
macro_rules! tests {
    ($vendor:ident: $($name:ident),+ $(,)?) => {$(
        mod $name { tests!(@one $vendor, $name); }
    )+};
    ($($name:ident),+ $(,)?) => {$(
        mod $name { tests!(@one cuda, $name); tests!(@one hip, $name); }
    )+};
    (@one $vendor:ident, $name:ident) => {
        #[test]
        fn $vendor() {
            super::$name(&crate::harness::Test::new(module_path!(), stringify!($vendor)));
        }
    };
}

mod backends;
mod calls;
mod command;
mod compilers;
mod failures;
mod gpu;
mod guest;
mod handles;
mod harness;
mod kernels;
mod matrix;
mod memory;
mod modules;
mod ordering;
mod workload;
