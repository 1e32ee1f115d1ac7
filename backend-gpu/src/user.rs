//! The errors and the launch of a user's kernel.

use std::sync::Arc;

use devmath_codegen::user::explain;
use devmath_hal::{
    Error, ErrorKind, KernelArgument, KernelLaunch, Parameter, Result, Stream, Usage, UserKernel,
};

use crate::Driver;
use crate::kernel::Kernel;
use crate::library::{ArgumentList, Library};
use crate::modules::LoadedKernel;

pub fn load<D: Driver>(
    library: &Library<D>,
    kernel: &UserKernel,
    block: [usize; 3],
) -> Result<Arc<LoadedKernel<D>>> {
    let target = library.driver.target();
    let (bytes, limit) = (argument_bytes(kernel), target.argument_bytes);
    if bytes > limit {
        let message = format!(
            "its arguments take {bytes} bytes, more than the device's limit of {limit}; an array takes 16, so \
             put several in one"
        );
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    // The text never says that arguments are apart, so only the rank tells two usages apart.
    let general = kernel.used_as(Usage { overlaps: true, has_host_code: false, ..kernel.usage() });
    library.get(&Kernel::User(general, block)).map_err(|error| explain(kernel, target.shared_bytes, error))
}

/// With the first block's number, the extents, and the gaps that alignment leaves.
fn argument_bytes(kernel: &UserKernel) -> usize {
    kernel.parameters().iter().fold(32, |bytes: usize, (_, parameter)| match parameter {
        Parameter::Value(dtype) => bytes.next_multiple_of(dtype.size()) + dtype.size(),
        _ => bytes.next_multiple_of(8) + 16,
    })
}

/// # Safety
/// As for [`Device::launch_kernel`](devmath_hal::Device::launch_kernel).
pub unsafe fn launch<D: Driver>(
    library: &Library<D>,
    stream: Stream,
    launch: &KernelLaunch<'_>,
) -> Result<()> {
    let (kernel, mut arguments) = (load(library, launch.kernel, launch.block)?, ArgumentList::new());
    launch.extents[..launch.kernel.usage().rank].iter().for_each(|&extent| _ = arguments.count(extent));
    for argument in launch.arguments {
        match *argument {
            KernelArgument::Array(first) => arguments.array(first),
            KernelArgument::Value(value) => arguments.value(value),
            other => return Err(Error::unknown_operation(other)),
        };
    }
    let blocks =
        launch.extents.iter().zip(launch.block).map(|(extent, block)| extent.div_ceil(block)).product();
    // SAFETY: the launch is valid, and these are the parameters that `user_source::text` declares.
    unsafe { library.launch(stream, &kernel, blocks, &mut arguments) }
}
