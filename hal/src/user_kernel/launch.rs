//! A user's kernel with its arguments.

use std::ops::Range;

use super::UserKernel;
use crate::{Location, Scalar};

/// One argument of a user's kernel.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum KernelArgument {
    /// The first element of an array.
    Array(Location),
    /// A value.
    Value(Scalar),
}

/// A user's kernel with its arguments.
///
/// # What a device trusts
/// No extent is 0, and their product fits an `isize`. A block has 1 to
/// [`block_threads`](crate::DeviceInfo::block_threads) threads. The arguments match the parameters, the device has
/// their types, and running the kernel on them is sound. Unless it
/// [`has_whole_dialect`](crate::DeviceInfo::has_whole_dialect), the kernel is [plain](UserKernel::is_plain), and no
/// output overlaps another argument.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct KernelLaunch<'a> {
    /// What to run.
    pub kernel: &'a UserKernel,
    /// The number of points along x, y and z.
    pub extents: [usize; 3],
    /// The threads of a block along x, y and z.
    pub block: [usize; 3],
    /// An argument for each parameter.
    pub arguments: &'a [KernelArgument],
    /// For a device with [`Addressing::Host`](crate::Addressing::Host) alone: the same work as native code,
    /// for a range of the points, x fastest. A device with the whole dialect may get a kernel that has none.
    pub on_host: &'a (dyn Fn(Range<usize>) + Sync),
}

impl<'a> KernelLaunch<'a> {
    /// A launch from its parts.
    pub fn new(
        kernel: &'a UserKernel,
        [extents, block]: [[usize; 3]; 2],
        arguments: &'a [KernelArgument],
        on_host: &'a (dyn Fn(Range<usize>) + Sync),
    ) -> Self {
        Self { kernel, extents, block, arguments, on_host }
    }
}
