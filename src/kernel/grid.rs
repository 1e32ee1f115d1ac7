//! The points that a kernel runs on.

use crate::{Error, ErrorKind, Layout, Result};

/// More threads than any device has in a block.
const LARGEST_BLOCK: usize = 1 << 16;

/// The points of a launch in 1 to 3 dimensions, and the blocks of threads that cover them on a GPU.
///
/// ```
/// let grid = devmath::Grid::new(&[100, 20])?;
/// assert_eq!((grid.block(), grid.blocks()), ([32, 8, 1], [4, 3, 1]));
/// # Ok::<(), devmath::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    extents: [usize; 3],
    block: [usize; 3],
}

/// One point of a [`Grid`], as a kernel's closure is given it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Point {
    /// The source's `POINT_X`.
    pub x: usize,
    /// The source's `POINT_Y`.
    pub y: usize,
    /// The source's `POINT_Z`.
    pub z: usize,
    /// The source's `EXTENT_X`, `EXTENT_Y` and `EXTENT_Z`.
    pub extents: [usize; 3],
}

impl Grid {
    /// A grid with these numbers of points along x, y and z. Its blocks are 256, 32 × 8 or 32 × 4 × 2.
    pub fn new(extents: &[usize]) -> Result<Self> {
        let padded = padded("`extents`", extents)?;
        Layout::column_major(extents)?;
        Ok(Self { extents: padded, block: [[256, 1, 1], [32, 8, 1], [32, 4, 2]][extents.len() - 1] })
    }

    /// The same points in blocks of another shape. A kernel is compiled for each shape.
    ///
    /// Every device takes 256 threads. A launch with more than [its own limit](crate::DeviceInfo::block_threads) is
    /// refused.
    pub fn with_block(self, block: &[usize]) -> Result<Self> {
        let threads = block.iter().fold(1_usize, |threads, &along| threads.saturating_mul(along));
        if !(1..=LARGEST_BLOCK).contains(&threads) {
            let message = format!(
                "a block of {block:?} must have 1 to {LARGEST_BLOCK} threads, and most devices take 1024"
            );
            let kind = if threads == 0 { ErrorKind::InvalidArgument } else { ErrorKind::LimitExceeded };
            return Err(Error::new(kind, message));
        }
        Ok(Self { block: padded("`block`", block)?, ..self })
    }

    /// The number of axes up to the last one with more than one point or thread.
    pub(super) fn rank(&self) -> usize {
        1 + (1..3).rfind(|&axis| self.extents[axis] > 1 || self.block[axis] > 1).unwrap_or(0)
    }

    /// The number of points along x, y and z.
    pub fn extents(&self) -> [usize; 3] {
        self.extents
    }

    /// The number of threads in a block along x, y and z.
    pub fn block(&self) -> [usize; 3] {
        self.block
    }

    /// The number of blocks along x, y and z.
    #[doc(alias = "devObject_get_number_of_blocks")]
    pub fn blocks(&self) -> [usize; 3] {
        std::array::from_fn(|axis| self.extents[axis].div_ceil(self.block[axis]))
    }
}

fn padded(name: &str, counts: &[usize]) -> Result<[usize; 3]> {
    if !(1..=3).contains(&counts.len()) {
        let message = format!("{name} is {counts:?}, but a grid has 1 to 3 dimensions");
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    Ok(std::array::from_fn(|axis| counts.get(axis).copied().unwrap_or(1)))
}
