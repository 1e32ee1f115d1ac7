//! A third party's backend. It has the required methods alone, and memory that only it can reach.

use std::collections::HashMap;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use devmath::hal::{
    Backend, Device, DeviceInfo, DeviceKind, Error, ErrorKind, Event, Launch, Location, Memcpy, Memory,
    MemoryInfo, Pinned, Result, Scalar, Stream, Transpose,
};

pub struct Outsider;

impl Backend for Outsider {
    fn name(&self) -> &str {
        "outsider"
    }

    fn devices(&self) -> Result<Vec<DeviceKind>> {
        Ok(vec![DeviceKind::Other])
    }

    fn open(&self, index: usize) -> Result<Arc<dyn Device>> {
        let info = DeviceInfo::new(self.name(), index, "vectors of bytes", DeviceKind::Other);
        Ok(Arc::new(Vectors { info, heap: Mutex::default(), last_handle: AtomicUsize::new(0) }))
    }
}

#[derive(Default)]
pub struct Heap(HashMap<Memory, Vec<u8>>);

impl Heap {
    /// It panics on a freed handle, or past the end of an allocation.
    pub fn bytes(&mut self, place: Location, len: usize) -> &mut [u8] {
        &mut self.0.get_mut(&place.memory).unwrap()[place.offset..][..len]
    }
}

struct Vectors {
    info: DeviceInfo,
    heap: Mutex<Heap>,
    last_handle: AtomicUsize,
}

impl Vectors {
    fn new_handle(&self) -> usize {
        self.last_handle.fetch_add(1, Ordering::Relaxed) + 1
    }
}

// SAFETY: every method finishes before it returns, and touches only what the call names.
unsafe impl Device for Vectors {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn memory_info(&self) -> Result<MemoryInfo> {
        Ok(MemoryInfo::new(None, Some(1 << 30)))
    }

    fn alloc(&self, bytes: usize) -> Result<Memory> {
        assert!(bytes > 0);
        let memory = Memory(self.new_handle());
        // Fresh memory is not promised to be zeros.
        self.heap.lock().unwrap().0.insert(memory, vec![0xa5; bytes]);
        Ok(memory)
    }

    unsafe fn free(&self, _: Stream, memory: Memory, bytes: usize) {
        assert_eq!(self.heap.lock().unwrap().0.remove(&memory).unwrap().len(), bytes);
    }

    fn alloc_pinned(&self, bytes: usize) -> Result<Pinned> {
        let words = Box::leak(vec![0_u128; bytes.div_ceil(16)].into_boxed_slice());
        Ok(Pinned { handle: words.len(), address: NonNull::from(words).cast() })
    }

    unsafe fn free_pinned(&self, Pinned { address, handle }: Pinned, _: usize) {
        let words = NonNull::slice_from_raw_parts(address.cast::<u128>(), handle);
        // SAFETY: this is the box that `alloc_pinned` leaked.
        drop(unsafe { Box::from_raw(words.as_ptr()) });
    }

    unsafe fn memcpy(&self, _: Stream, copy: Memcpy, bytes: usize) -> Result<()> {
        assert!(bytes > 0);
        let mut heap = self.heap.lock().unwrap();
        match copy {
            // SAFETY: the host's end holds that many bytes.
            Memcpy::ToDevice { dst, src } => unsafe {
                src.copy_to(heap.bytes(dst, bytes).as_mut_ptr(), bytes)
            },
            // SAFETY: as above.
            Memcpy::ToHost { dst, src } => unsafe { dst.copy_from(heap.bytes(src, bytes).as_ptr(), bytes) },
            Memcpy::OnDevice { dst, src } => {
                let data = heap.bytes(src, bytes).to_vec();
                heap.bytes(dst, bytes).copy_from_slice(&data);
            }
            other => return Err(Error::unknown_operation(other)),
        }
        Ok(())
    }

    unsafe fn transpose(&self, _: Stream, transpose: &Transpose) -> Result<()> {
        let (mut heap, size) = (self.heap.lock().unwrap(), transpose.element_size());
        for mut rest in 0..transpose.element_count() {
            let (mut dst, mut src) = (transpose.dst, transpose.src);
            for axis in transpose.axes() {
                let bytes = (rest % axis.extent * size) as isize;
                dst.offset = dst.offset.wrapping_add_signed(bytes * axis.dst_stride);
                src.offset = src.offset.wrapping_add_signed(bytes * axis.src_stride);
                rest /= axis.extent;
            }
            let element = heap.bytes(src, size).to_vec();
            heap.bytes(dst, size).copy_from_slice(&element);
        }
        Ok(())
    }

    unsafe fn launch(&self, _: Stream, launch: &Launch<'_>, totals: &mut [Scalar]) -> Result<()> {
        crate::evaluator::run(&mut self.heap.lock().unwrap(), launch, totals)
    }

    fn create_stream(&self) -> Result<Stream> {
        Ok(Stream(self.new_handle()))
    }

    unsafe fn destroy_stream(&self, _: Stream) {}

    unsafe fn synchronize(&self, _: Stream) -> Result<()> {
        Ok(())
    }

    unsafe fn record_event(&self, _: Stream) -> Result<Event> {
        Ok(Event(self.new_handle()))
    }

    unsafe fn wait_event(&self, _: Stream, _: Event) -> Result<()> {
        Ok(())
    }

    unsafe fn synchronize_event(&self, _: Event) -> Result<()> {
        Ok(())
    }

    unsafe fn elapsed(&self, _: Event, _: Event) -> Result<Duration> {
        Err(Error::new(ErrorKind::Unsupported, "this device has no timer"))
    }

    unsafe fn destroy_event(&self, _: Event) {}
}
