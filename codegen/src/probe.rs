//! Finds out whether a compiler and its device round as the same-bits promise requires, by running a program.

use devmath_hal::{
    Arithmetic, BinaryOp, DType, Indexing, Operand, Program, ProgramBuilder, Result, Scalar, Schedule,
    UnaryOp,
};

/// The number of positions of the probe's program.
pub const SAMPLES: usize = 512;

/// Each array takes this much, whatever its type.
pub const ARRAY_BYTES: usize = SAMPLES * size_of::<f64>();

const FAULTS: [&str; 7] = [
    "fuses multiplication and addition",
    "does not round division correctly",
    "does not round square roots correctly",
    "flushes subnormal numbers to zero",
    "reorders additions",
    "rounds twice in fma",
    "flushes subnormal numbers in fma",
];

/// The first so many faults need no `fma`.
const PLAIN_FAULTS: usize = 5;

/// Why the promise does not hold, if it does not.
///
/// `run` launches a program with these scalars. Its operands are the consecutive arrays of the bytes, which are
/// aligned for them. `with_fma` is for a compiler that has other options for a program with `fma` than without.
pub fn caveat(
    has_f64: bool,
    with_fma: bool,
    run: impl FnOnce(&Program, &[Scalar], &mut [u8]) -> Result<()>,
) -> Result<Option<String>> {
    let dtypes: &[DType] = if has_f64 { &[DType::F32, DType::F64] } else { &[DType::F32] };
    let faults = if with_fma { &FAULTS } else { &FAULTS[..PLAIN_FAULTS] };
    // Each type has two inputs, and then an output for each fault.
    let arrays = 2 + faults.len();
    let place = |kind: usize, array: usize, sample: usize| {
        (kind * arrays + array) * ARRAY_BYTES + sample * dtypes[kind].size()
    };

    let mut words = vec![0_u64; dtypes.len() * arrays * SAMPLES];
    let data: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
    for (kind, &dtype) in dtypes.iter().enumerate() {
        for sample in 0..SAMPLES {
            for (array, input) in inputs(dtype, sample).iter().enumerate() {
                data[place(kind, array, sample)..][..dtype.size()].copy_from_slice(input.as_bytes());
            }
        }
    }
    let scalars: Vec<Scalar> = dtypes.iter().copied().map(smallest_normal).collect();
    run(&program(dtypes, arrays)?, &scalars, data)?;

    let mut reasons = Vec::new();
    if !has_f64 {
        reasons.push("it has no f64, so f32 terms are summed in f32".to_owned());
    }
    for (kind, &dtype) in dtypes.iter().enumerate() {
        for (check, fault) in faults.iter().enumerate() {
            let found = |sample| Scalar::from_bytes(dtype, &data[place(kind, 2 + check, sample)..]);
            if (0..SAMPLES).any(|sample| found(sample) != expected(inputs(dtype, sample))[check]) {
                reasons.push(format!("in {dtype} it {fault}"));
            }
        }
    }
    Ok((!reasons.is_empty()).then(|| reasons.join("; ")))
}

/// Two numbers between 1/2 and 1 that use every digit.
fn inputs(dtype: DType, sample: usize) -> [Scalar; 2] {
    [std::f64::consts::SQRT_2, std::f64::consts::E]
        .map(|step| Scalar::F64(0.5 + (step * (sample + 1) as f64).fract() / 2.0).convert(dtype))
}

fn smallest_normal(dtype: DType) -> Scalar {
    if dtype == DType::F32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE.into() }
}

/// What [`program`] must give, in the order of [`FAULTS`].
fn expected([x, y]: [Scalar; 2]) -> [Scalar; 7] {
    let (product, subnormal) =
        (x.binary(BinaryOp::Mul, y), x.binary(BinaryOp::Mul, smallest_normal(x.dtype())));
    [
        product.binary(BinaryOp::Sub, x),
        x.binary(BinaryOp::Div, y),
        x.unary(UnaryOp::Sqrt),
        subnormal.binary(BinaryOp::Mul, y),
        x.binary(BinaryOp::Add, y).binary(BinaryOp::Sub, x),
        fma(x, y, x.unary(UnaryOp::Neg)),
        fma(subnormal, y, subnormal),
    ]
}

fn fma(a: Scalar, b: Scalar, c: Scalar) -> Scalar {
    fn in_type<T: Arithmetic>(terms: [Scalar; 3]) -> Scalar {
        let [a, b, c] = terms.map(T::convert_from);
        T::fused_multiply_add(a, b, c).into()
    }
    if a.dtype() == DType::F32 { in_type::<f32>([a, b, c]) } else { in_type::<f64>([a, b, c]) }
}

fn program(dtypes: &[DType], arrays: usize) -> Result<Program> {
    let operands: Vec<Operand> =
        dtypes.iter().flat_map(|&dtype| vec![Operand::new(dtype, Indexing::Direct); arrays]).collect();
    let mut builder = ProgramBuilder::new(&operands, dtypes)?;
    for kind in 0..dtypes.len() {
        let first = kind * arrays;
        let (x, y, tiny) = (builder.load(first)?, builder.load(first + 1)?, builder.scalar(kind)?);
        let (product, subnormal) =
            (builder.binary(BinaryOp::Mul, x, y)?, builder.binary(BinaryOp::Mul, x, tiny)?);
        let sum = builder.binary(BinaryOp::Add, x, y)?;
        let mut results = vec![
            builder.binary(BinaryOp::Sub, product, x)?,
            builder.binary(BinaryOp::Div, x, y)?,
            builder.unary(UnaryOp::Sqrt, x)?,
            builder.binary(BinaryOp::Mul, subnormal, y)?,
            builder.binary(BinaryOp::Sub, sum, x)?,
        ];
        if arrays > 2 + PLAIN_FAULTS {
            // A second use of the product would keep compilers from fusing the first.
            let negated = builder.unary(UnaryOp::Neg, x)?;
            results.extend([builder.fma(x, y, negated)?, builder.fma(subnormal, y, subnormal)?]);
        }
        for (operand, result) in (first + 2..).zip(results) {
            builder.store(operand, result)?;
        }
    }
    builder.finish(Schedule::Independent)
}
