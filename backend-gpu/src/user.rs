//! The errors and the launch of a user's kernel.

use std::sync::Arc;

use devmath_hal::{Error, ErrorKind, KernelArgument, KernelLaunch, Result, Stream, UserKernel};

use crate::Driver;
use crate::kernel::Kernel;
use crate::library::{ArgumentList, Library};
use crate::modules::LoadedKernel;
use crate::source::user_file;

pub fn load<D: Driver>(
    library: &Library<D>,
    kernel: &UserKernel,
    block: [usize; 3],
) -> Result<Arc<LoadedKernel<D>>> {
    library.get(&Kernel::User(kernel.clone(), block)).map_err(|error| with_line(kernel, error))
}

/// Puts the first line that the compiler complains of in front of its log, since not all compilers show it.
fn with_line(kernel: &UserKernel, error: Error) -> Error {
    let (log, source, file) = (error.to_string(), kernel.parts().concat(), user_file(kernel));
    let quoted = log.lines().filter(|message| message.contains("error")).find_map(|message| {
        // NVRTC writes file(3), and the others file:3.
        let after = message.split_once(&file)?.1.get(1..)?;
        let number: usize = after.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        Some((number, source.lines().nth(number.checked_sub(1)?)?.trim()))
    });
    match quoted {
        Some((number, line)) if error.kind() == ErrorKind::Compile => {
            Error::new(ErrorKind::Compile, format_args!("line {number} does not compile: {line}\n{log}"))
        }
        _ => error,
    }
}

/// # Safety
/// As for [`Device::launch_kernel`](devmath_hal::Device::launch_kernel).
pub unsafe fn launch<D: Driver>(
    library: &Library<D>,
    stream: Stream,
    launch: &KernelLaunch<'_>,
) -> Result<()> {
    let (kernel, mut arguments) = (load(library, launch.kernel, launch.block)?, ArgumentList::new());
    launch.extents.iter().for_each(|&extent| _ = arguments.count(extent));
    for argument in launch.arguments {
        match *argument {
            KernelArgument::Array(first) => arguments.array(first),
            KernelArgument::Value(value) => arguments.value(value),
            other => return Err(Error::unknown_operation(other)),
        };
    }
    let blocks =
        launch.extents.iter().zip(launch.block).map(|(extent, block)| extent.div_ceil(block)).product();
    // SAFETY: the launch is valid, and these are the parameters that `source::user_text` declares.
    unsafe { library.launch(stream, &kernel, blocks, &mut arguments) }
}
