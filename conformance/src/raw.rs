//! A stream with its allocations, for cases that call a device directly.

use bytemuck::Pod;
use devmath::hal::{Device, Location, Memcpy, Memory, Stream};
use devmath::{Context, Result};

pub struct RawStream<'a> {
    pub device: &'a dyn Device,
    pub stream: Stream,
    allocations: Vec<(Memory, usize)>,
}

impl<'a> RawStream<'a> {
    pub fn new(ctx: &'a Context) -> Result<Self> {
        let device = &**ctx.device();
        Ok(Self { device, stream: device.create_stream()?, allocations: Vec::new() })
    }

    /// A new allocation with a copy of `data`, which is not empty. It lives as long as the stream.
    pub fn upload<T: Pod>(&mut self, data: &[T]) -> Result<Memory> {
        let bytes = size_of_val(data);
        let memory = self.device.alloc(bytes)?;
        self.allocations.push((memory, bytes));
        // SAFETY: the allocation has the data's size.
        unsafe {
            self.copy_and_wait(Memcpy::ToDevice { dst: memory.at(0), src: data.as_ptr().cast() }, bytes)?
        };
        Ok(memory)
    }

    /// # Safety
    /// `count` elements, at least one, lie at `src`.
    pub unsafe fn download<T: Pod>(&self, src: Location, count: usize) -> Result<Vec<T>> {
        let mut data = vec![T::zeroed(); count];
        // SAFETY: `count` elements lie at `src`, and `data` has room for them.
        unsafe {
            self.copy_and_wait(Memcpy::ToHost { dst: data.as_mut_ptr().cast(), src }, count * size_of::<T>())?
        };
        Ok(data)
    }

    unsafe fn copy_and_wait(&self, copy: Memcpy, bytes: usize) -> Result<()> {
        // SAFETY: both ends hold `bytes`, the stream is ours alone, and the host's end outlives the wait.
        unsafe { self.device.memcpy(self.stream, copy, bytes).and(self.device.synchronize(self.stream)) }
    }
}

impl Drop for RawStream<'_> {
    fn drop(&mut self) {
        // SAFETY: these are this stream's allocations, and any other stream that used them is gone.
        unsafe {
            self.allocations.iter().for_each(|&(memory, bytes)| self.device.free(self.stream, memory, bytes));
            self.device.destroy_stream(self.stream);
        }
    }
}
