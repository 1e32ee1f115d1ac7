//! A queued launch: its arguments as they were at the call, and what they point to when it runs.

use std::ffi::{c_int, c_void};
use std::ops::Range;

use super::fibers::Grid;
use super::module::Function;
use crate::libraries::failure::{Code, Result};
use crate::libraries::hardware::{Dim, Model};
use crate::libraries::memory::Memory;

/// Room for one argument, aligned for any type.
type AlignedBytes = Box<[u128]>;

pub struct Launch {
    function: Function,
    warp_width: u32,
    grid_size: Dim,
    block_size: Dim,
    arguments: Vec<AlignedBytes>,
}

impl Launch {
    /// # Safety
    /// `values` is null, or has a pointer to a value for each of the kernel's parameters.
    pub unsafe fn new(
        function: &Function,
        model: Model,
        grid_size: Dim,
        block_size: Dim,
        values: *const *const c_void,
    ) -> Result<Self> {
        model.check_launch(grid_size, block_size, function.thread_bound)?;
        let mut arguments = Vec::new();
        for (number, parameter) in function.parameters.iter().enumerate() {
            // SAFETY: `values` is not null, so it has a pointer for each parameter.
            let value = if values.is_null() { std::ptr::null() } else { unsafe { *values.add(number) } };
            Code::InvalidValue.unless(!value.is_null(), format_args!("argument {number} is missing"))?;
            let bytes = parameter.bytes as usize;
            let mut argument: AlignedBytes = vec![0; bytes.div_ceil(size_of::<u128>())].into();
            // SAFETY: `value` points to this parameter's bytes, and the argument has room for them.
            unsafe { argument.as_mut_ptr().cast::<u8>().copy_from(value.cast(), bytes) };
            arguments.push(argument);
        }
        Ok(Self {
            function: function.clone(),
            warp_width: model.warp_width(),
            grid_size,
            block_size,
            arguments,
        })
    }

    pub fn run(mut self, device: usize, memory: &Memory) -> Result {
        let allocations = self.translate_pointers(device, memory);
        let Self { function, warp_width, grid_size, block_size, .. } = &self;
        let module = function.module.upgrade().ok_or_else(|| {
            Code::LaunchFailed
                .misuse(format_args!("the module of {} was unloaded under a queued launch", function.name))
        })?;
        let arguments: Vec<_> = self.arguments.iter().map(|argument| argument.as_ptr().cast()).collect();
        let grid = Grid {
            function,
            arguments: &arguments,
            allocations: &allocations,
            size: *grid_size,
            block_size: *block_size,
            warp_width: *warp_width,
        };
        in_default_float_mode(|| grid.run(&module))
    }

    /// Points the arguments at the real bytes, and gives their allocations. A bad pointer stays as it is,
    /// since only using it is an error.
    fn translate_pointers(&mut self, device: usize, memory: &Memory) -> Vec<Range<usize>> {
        let pairs = self.arguments.iter_mut().zip(self.function.parameters.iter());
        let translate = |(argument, _): (&mut AlignedBytes, _)| {
            let address = argument[0] as usize;
            let (place, allocation) = memory.find(memory.space_of(address)?, device, address).ok()?;
            argument[0] = place as u128;
            Some(allocation)
        };
        pairs.filter(|(_, parameter)| parameter.is_pointer).filter_map(translate).collect()
    }
}

/// A kernel runs on whichever thread waits for it, but a GPU does not share that thread's rounding mode.
fn in_default_float_mode<T>(work: impl FnOnce() -> T) -> T {
    /// At least as large as `fenv_t`.
    type Environment = [u64; 8];
    const FE_DFL_ENV: *const Environment = usize::MAX as _;
    #[link(name = "m")]
    unsafe extern "C" {
        fn fegetenv(environment: *mut Environment) -> c_int;
        fn fesetenv(environment: *const Environment) -> c_int;
    }
    let mut callers = Environment::default();
    // SAFETY: there is room for the environment, and the caller gets its own back.
    unsafe {
        fegetenv(&mut callers);
        fesetenv(FE_DFL_ENV);
        let result = work();
        fesetenv(&callers);
        result
    }
}
