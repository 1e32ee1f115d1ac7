//! Runs the same-bits probe on a device.

use devmath_codegen::probe::{self, ARRAY_BYTES, SAMPLES};
use devmath_hal::{Device, Launch, Memcpy, Program, Result, Scalar};

/// Why the promise does not hold on the device, if it does not.
pub fn caveat(device: &dyn Device) -> Result<Option<String>> {
    probe::caveat(device.info().has_f64, true, |program, scalars, data| run(device, program, scalars, data))
}

/// Uploads `data`, runs the program on its arrays, and downloads it again.
fn run(device: &dyn Device, program: &Program, scalars: &[Scalar], data: &mut [u8]) -> Result<()> {
    let (host, bytes) = (data.as_mut_ptr(), data.len());
    let stream = device.create_stream()?;
    // SAFETY: the operands are disjoint arrays of `SAMPLES` elements in the allocation, and `data` is
    // not touched until the stream has been waited for, whatever fails.
    unsafe {
        let outcome = device.alloc(bytes).and_then(|memory| {
            let operands: Vec<_> = (0..bytes).step_by(ARRAY_BYTES).map(|offset| memory.at(offset)).collect();
            let mut launch = Launch::new(program, SAMPLES, &operands);
            launch.scalars = scalars;
            let outcome = device
                .memcpy(stream, Memcpy::ToDevice { dst: memory.at(0), src: host }, bytes)
                .and_then(|()| device.launch(stream, &launch, &mut []))
                .and_then(|()| device.memcpy(stream, Memcpy::ToHost { dst: host, src: memory.at(0) }, bytes))
                .and(device.synchronize(stream));
            device.free(stream, memory, bytes);
            outcome
        });
        device.destroy_stream(stream);
        outcome
    }
}
