//! The arguments of one run of a [`Program`].

use crate::sparse::Matrix;
use crate::{HostLoop, Location, Memory, Program, Scalar, Walk};

/// A mask on the device: one `u32` index for each position of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MaskTable {
    /// The indices.
    pub indices: Memory,
    /// The entries grouped by index. `None` where no index repeats.
    pub groups: Option<Groups>,
    /// With this, it is a [sparse matrix](crate::sparse) that has a row for each position, and the indices are its columns.
    #[doc(hidden)]
    pub matrix: Option<Matrix>,
}

impl MaskTable {
    /// A mask from its tables.
    pub const fn new(indices: Memory, groups: Option<Groups>) -> Self {
        Self { indices, groups, matrix: None }
    }
}

/// The entries of a mask, grouped by the index that they hold. Groups can run side by side, and
/// running each in order gives what a serial loop gives, without atomics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Groups {
    /// The number of distinct indices.
    pub count: usize,
    /// `count + 1` `u32` values: group `g` is `order[starts[g]..starts[g + 1]]`.
    pub starts: Memory,
    /// `count` `u32` values: the index that each group holds.
    pub indices: Memory,
    /// Every position as a `u32`, sorted by its index and then by itself. `None` where the mask is
    /// sorted already, so that `order[k]` would be `k`.
    pub order: Option<Memory>,
}

impl Groups {
    /// Groups from their tables.
    pub const fn new(count: usize, starts: Memory, indices: Memory, order: Option<Memory>) -> Self {
        Self { count, starts, indices, order }
    }
}

/// Where the total of a reduction goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Destination {
    /// To the caller of [`Device::launch`](crate::Device::launch), which therefore waits.
    Host,
    /// To one element of device memory, in stream order and with no wait.
    Device(Location),
    /// For an exact sum only: unrounded, to device memory, in stream order and with no wait. It is one
    /// normalised [`Limbs`](crate::exact::Limbs), or for a complex sum the real and then the imaginary one.
    Limbs(Location),
}

/// A program with its arguments.
///
/// # What a device trusts
///
/// - `len` is at least 1. The four slices match the program's declarations in length and type.
/// - An operand is aligned to its element's size, and holds initialised elements wherever the program
///   loads. A direct one has `len` elements, and a uniform one has one. A mask has `len` entries, each
///   inside its operands.
/// - The mask of an [`Indexing::Product`](crate::Indexing::Product) is a matrix of the operand's type, whose columns lie
///   inside the operand. No other mask is a matrix.
/// - [`Destination::Limbs`] belongs to an exact sum, is aligned to 16 bytes, and has room for its rows.
/// - A written operand shares no element with another operand, mask or destination. Read ones may overlap each other.
/// - With [`Schedule::Independent`](crate::Schedule::Independent), a mask that is stored through has no
///   duplicates. With [`Schedule::Grouped`](crate::Schedule::Grouped), that mask has its groups.
/// - There are as many extents and walks as the program declares, and the extents' product is `len`. A strided operand
///   has an element wherever its walk arrives. One that is written arrives at no element twice.
/// - With [`Schedule::Slices`](crate::Schedule::Slices), the destination is on the device, and has room for a total for
///   each slice, in their order.
/// - The device has every capability that the program needs.
/// - `host_loop` computes what the program does with these scalars, if all its operands lay side by side.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// What to compute.
    pub program: &'a Program,
    /// The number of positions.
    pub len: usize,
    /// The first element of each operand.
    pub operands: &'a [Location],
    /// The number of positions along each axis, the fastest first, if the program has axes.
    pub extents: &'a [usize],
    /// The walks of strided operands and of coordinates.
    pub walks: &'a [Walk],
    /// The masks.
    pub masks: &'a [MaskTable],
    /// The scalar arguments.
    pub scalars: &'a [Scalar],
    /// Where the total of each of the program's reductions goes.
    pub destinations: &'a [Destination],
    /// The same computation as native code. A CPU backend may run it, a wrapper forwards it unless it
    /// changes the program or the scalars, and other backends ignore it.
    pub host_loop: Option<&'a dyn HostLoop>,
}

impl<'a> Launch<'a> {
    /// A launch with no axes, masks, scalars, destinations or host loop. Set those fields afterwards.
    #[inline]
    pub const fn new(program: &'a Program, len: usize, operands: &'a [Location]) -> Self {
        Self {
            program,
            len,
            operands,
            extents: &[],
            walks: &[],
            masks: &[],
            scalars: &[],
            destinations: &[],
            host_loop: None,
        }
    }
}
