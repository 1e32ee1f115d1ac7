//! The checks are programs too, so they run on whatever device is wrapped.

use devmath::hal::{
    CompareOp, Destination, Device, Indexing, Launch, Location, MaskTable, Operand, ProgramBuilder, ReduceOp,
    Schedule, Stream, Walk,
};
use devmath::{DType, Result, Scalar};

/// Sets every bit, which is a NaN in both precisions and -1 in every integer.
///
/// # Safety
/// The stream and the bytes are the device's, and nothing else uses them.
pub unsafe fn poison(device: &dyn Device, stream: Stream, first: Location, bytes: usize) -> Result<()> {
    let mut builder = ProgramBuilder::new(&[Operand::new(DType::I8, Indexing::Direct)], &[DType::I8])?;
    let value = builder.scalar(0)?;
    builder.store(0, value)?;
    let (program, operands) = (builder.finish(Schedule::Independent)?, [first]);
    let mut launch = Launch::new(&program, bytes, &operands);
    launch.scalars = &[Scalar::I8(-1)];
    // SAFETY: the program stores only these bytes, and nothing else uses them or the stream.
    unsafe { device.launch(stream, &launch, &mut []).and_then(|()| device.synchronize(stream)) }
}

/// Elements that a kernel may have written.
#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub dtype: DType,
    pub first: Location,
    pub len: usize,
    pub mask: Option<MaskTable>,
    /// For a section, the launch's extents and the walk through it.
    pub section: Option<(&'a [usize], &'a Walk)>,
}

#[derive(Clone, Copy, Default)]
pub struct Nans {
    pub count: usize,
    pub first_position: usize,
}

/// # Safety
/// The stream is the device's, and the elements are what a launch on it may load.
pub unsafe fn find_nans(device: &dyn Device, stream: Stream, written: Written<'_>) -> Result<Nans> {
    if written.dtype.is_integer() || written.len == 0 {
        return Ok(Nans::default());
    }
    let indexing = written.mask.map_or(Indexing::Direct, |_| Indexing::Masked(0));
    let indexing = written.section.map_or(indexing, |_| Indexing::Strided(0));
    let mut builder = ProgramBuilder::new(&[Operand::new(written.dtype, indexing)], &[DType::I64])?;
    written.section.iter().try_for_each(|(extents, _)| builder.set_rank(extents.len()))?;
    let (x, position, none) = (builder.load(0)?, builder.index()?, builder.scalar(0)?);
    let is_nan = builder.compare(CompareOp::Ne, x, x)?;
    let (one_if_nan, position_if_nan) =
        (builder.convert(is_nan, DType::I64)?, builder.select(is_nan, position, none)?);
    builder.reduce(ReduceOp::Sum, one_if_nan)?;
    builder.reduce(ReduceOp::Min, position_if_nan)?;

    let (program, operands) = (builder.finish(Schedule::Independent)?, [written.first]);
    let mut launch = Launch::new(&program, written.len, &operands);
    (launch.masks, launch.scalars) = (written.mask.as_slice(), &[Scalar::I64(i64::MAX)]);
    if let Some((extents, walk)) = written.section {
        (launch.extents, launch.walks) = (extents, std::slice::from_ref(walk));
    }
    launch.destinations = &[Destination::Host; 2];
    let mut totals = [Scalar::I64(0); 2];
    // SAFETY: the program loads only these elements, and `totals` has a place for both reductions.
    unsafe { device.launch(stream, &launch, &mut totals)? };
    let [count, first_position] =
        totals.map(|total| if let Scalar::I64(total) = total { total as usize } else { 0 });
    Ok(Nans { count, first_position })
}
