//! The emulated devices, and the launches that they take.

use std::fmt;

use super::failure::{Code, Result};

pub const DEVICES: usize = 2;
pub const COMPUTE_UNITS: u32 = 4;
pub const MEMORY_BYTES: usize = 4 << 30;
pub const BLOCK_THREADS: u32 = 1024;

pub type Dim = [u32; 3];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vendor {
    Nvidia,
    Amd,
}

#[derive(Clone, Copy, Debug)]
pub enum Model {
    /// The compute capability, as 10 major + minor.
    Nvidia(u32),
    /// The processor and its features.
    Amd(&'static str),
}

impl Vendor {
    /// The two differ, so that code for one does not load on the other.
    pub fn models(self) -> [Model; DEVICES] {
        match self {
            Self::Nvidia => [number_in("DEVMATH_EMULATOR_SM").unwrap_or(90), 80].map(Model::Nvidia),
            Self::Amd => ["gfx90a:sramecc+:xnack-", "gfx1100"].map(Model::Amd),
        }
    }
}

impl Model {
    pub fn name(self) -> String {
        match self {
            Self::Nvidia(_) => format!("emulated NVIDIA {self}"),
            Self::Amd(target) => format!("emulated AMD {}", processor(target)),
        }
    }

    pub fn warp_width(self) -> u32 {
        if matches!(self, Self::Amd(target) if target.starts_with("gfx9")) { 64 } else { 32 }
    }

    /// Checks a launch's size, for a kernel that takes blocks of at most `bound` threads.
    pub fn check_launch(self, grid: Dim, block: Dim, bound: u32) -> Result {
        let (largest_grid, largest_block) = match self {
            Self::Nvidia(_) => ([i32::MAX as u32, 65535, 65535], [BLOCK_THREADS, BLOCK_THREADS, 64]),
            // HIP counts each axis's threads in 32 bits.
            Self::Amd(_) => (block.map(|threads| u32::MAX / threads.max(1)), [BLOCK_THREADS; 3]),
        };
        let fits = |size: Dim, largest: Dim| (0..3).all(|axis| (1..=largest[axis]).contains(&size[axis]));
        let bound = bound.min(BLOCK_THREADS);
        Code::InvalidLaunch.unless(
            fits(block, largest_block) && block.iter().product::<u32>() <= bound,
            format_args!("a block of {block:?} is illegal: this kernel takes 1 to {bound} threads"),
        )?;
        Code::InvalidLaunch.unless(
            fits(grid, largest_grid),
            format_args!("a grid of {grid:?} is illegal: the axes go from 1 to {largest_grid:?}"),
        )
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia(capability) => write!(f, "sm_{capability}"),
            Self::Amd(target) => f.write_str(target),
        }
    }
}

/// An AMD target without its features.
pub fn processor(target: &str) -> &str {
    target.split_once(':').map_or(target, |(processor, _)| processor)
}

/// A setting from the environment. A malformed one ends the process, lest a test pass without it.
pub fn number_in(variable: &str) -> Option<u32> {
    let text = std::env::var_os(variable)?;
    let number = text.to_str().and_then(|text| text.parse().ok());
    if number.is_none() {
        eprintln!("devmath-emulator: {variable} must be a whole number, not {text:?}");
        std::process::exit(2);
    }
    number
}
