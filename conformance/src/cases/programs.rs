//! Seeded random programs, launched directly on the device and on another that shares none of its loops.

use devmath::hal::{
    Addressing, Backend, BinaryOp, CompareOp, DType, Destination, Groups, Indexing, Launch, MAX_MASKS,
    MAX_OPERANDS, MAX_REDUCTIONS, MAX_SCALARS, MaskTable, Operand, Program, ProgramBuilder, ReduceOp, Scalar,
    Schedule, UnaryOp, Value, with_type,
};
use devmath::{Context, Result};
use devmath_host::{Host, Jit};
use fastrand::Rng;

use super::Cases;
use super::fused::expect_scalars;
use super::masks::MaskKind;
use crate::array::GUARD;
use crate::raw::RawStream;
use crate::sample::{Sample, Values, expect};
use crate::trial::{Check, Trial, ensure};

const PROGRAMS: usize = 48;

/// The mask that has duplicates. The others have none.
const CROWDED: usize = 1;

pub fn add(cases: &mut Cases) {
    for number in 0..PROGRAMS {
        cases.add(format!("random/{number:02}"), move |trial| {
            let dtypes: Vec<DType> = DType::ALL.iter().copied().filter(|&dtype| trial.has(dtype)).collect();
            let program = Generator::program(&mut trial.rng, &dtypes, number % 4 == 3)?;
            check(trial, &program, trial.allowed([2, 37, 1100, 17_000]))
        });
    }
    cases.add("random/largest", |trial| check(trial, &largest()?, trial.allowed([37, 1100])));
    for (dtype, by_way_of) in [
        (DType::F32, &[DType::I8, DType::I32][..]),
        (DType::F64, &[DType::I32, DType::I64, DType::F32]),
        (DType::C64, &[DType::I32, DType::C32]),
    ] {
        cases.add(format!("programs/round-trip/{dtype}"), move |trial| {
            trial.needs(dtype)?;
            check(trial, &round_trips(dtype, by_way_of)?, trial.allowed([1, 37, 1100]))
        });
    }
    for kernel in ["map", "reduce", "grouped"] {
        cases.add(format!("programs/uniform/{kernel}"), move |trial| {
            check(trial, &with_uniforms(kernel)?, trial.allowed([2, 37, 1100, 70_001]))
        });
    }
}

/// `y += u x + v` for uniforms `u` and `v`, in one kind of kernel. Only the first element of each may show.
fn with_uniforms(kernel: &str) -> Result<Program> {
    let (output, schedule) = match kernel {
        "grouped" => (Indexing::Masked(CROWDED), Schedule::Grouped(CROWDED)),
        _ => (Indexing::Direct, Schedule::Independent),
    };
    let operands = [
        Operand::new(DType::F32, output),
        Operand::new(DType::F32, Indexing::Direct),
        Operand::new(DType::C32, Indexing::Uniform),
        Operand::new(DType::I8, Indexing::Uniform),
    ];
    let mut builder = ProgramBuilder::new(&operands, &[])?;
    let (y, x, u, v) = (builder.load(0)?, builder.load(1)?, builder.load(2)?, builder.load(3)?);
    let (u, v) = (builder.imaginary(u)?, builder.convert(v, DType::F32)?);
    let product = builder.binary(BinaryOp::Mul, u, x)?;
    let step = builder.binary(BinaryOp::Add, product, v)?;
    let y = builder.binary(BinaryOp::Add, y, step)?;
    builder.store(0, y)?;
    if kernel == "reduce" {
        builder.reduce(ReduceOp::Sum, u)?;
        builder.reduce(ReduceOp::Max, y)?;
    }
    builder.finish(schedule)
}

/// Converts to each narrower type and back, which compilers are tempted to simplify.
fn round_trips(dtype: DType, by_way_of: &[DType]) -> Result<Program> {
    let mut builder =
        ProgramBuilder::new(&vec![Operand::new(dtype, Indexing::Direct); 1 + by_way_of.len()], &[])?;
    let x = builder.load(0)?;
    for (output, &narrower) in (1..).zip(by_way_of) {
        let back = builder.convert(x, narrower).and_then(|there| builder.convert(there, dtype))?;
        builder.store(output, back)?;
    }
    builder.finish(Schedule::Independent)
}

/// A program with as many operands, masks, scalars and reductions as the limits allow.
fn largest() -> Result<Program> {
    let indexing = |k| if k < MAX_MASKS { Indexing::Masked(k) } else { Indexing::Direct };
    let operands: Vec<_> = (0..MAX_OPERANDS).map(|k| Operand::new(DType::I64, indexing(k))).collect();
    let mut builder = ProgramBuilder::new(&operands, &[DType::I64; MAX_SCALARS])?;
    let mut total = builder.index()?;
    for k in 0..MAX_OPERANDS.max(MAX_SCALARS) {
        let (x, s) = (builder.load(k % MAX_OPERANDS)?, builder.scalar(k % MAX_SCALARS)?);
        let term = builder.binary(BinaryOp::Mul, x, s)?;
        total = builder.binary(BinaryOp::Add, total, term)?;
        if k < MAX_REDUCTIONS {
            builder.reduce(ReduceOp::Sum, total)?;
        }
    }
    builder.store(MAX_OPERANDS - 1, total)?;
    builder.finish(Schedule::Independent)
}

struct Generator<'a> {
    rng: &'a mut Rng,
    builder: ProgramBuilder,
    values: Vec<Value>,
}

impl Generator<'_> {
    fn program(rng: &mut Rng, dtypes: &[DType], grouped: bool) -> Result<Program> {
        // Three types for each program, so that values of one type often meet.
        let dtypes: Vec<DType> = (0..3).map(|_| pick(rng, dtypes)).collect();
        let outputs = rng.usize(1..=2);
        let operand = |k| {
            let indexing = match (k < outputs, rng.usize(..5)) {
                (true, _) if grouped => Indexing::Masked(CROWDED),
                (false, CROWDED) => Indexing::Masked(CROWDED),
                (_, 0) => Indexing::Masked(0),
                _ => Indexing::Direct,
            };
            Operand::new(pick(rng, &dtypes), indexing)
        };
        let operands: Vec<Operand> = (0..outputs + 3).map(operand).collect();
        let mut builder = ProgramBuilder::new(&operands, &dtypes)?;
        let mut values = vec![builder.index()?, builder.scalar(0)?, builder.scalar(1)?, builder.scalar(2)?];
        values.extend((0..operands.len()).map(|k| builder.load(k)).collect::<Result<Vec<_>>>()?);

        let mut generator = Generator { rng, builder, values };
        let reductions = if grouped { 0 } else { generator.rng.usize(..4) };
        for result in 0..outputs + reductions {
            for _ in 0..generator.rng.usize(2..8) {
                let dtype = pick(generator.rng, &dtypes);
                generator.step(if dtype.has_arithmetic() { dtype } else { DType::I32 })?;
            }
            if let Some(output) = operands[..outputs].get(result) {
                let value = generator.newest(output.dtype)?;
                generator.builder.store(result, value)?;
            } else {
                let dtype = pick(generator.rng, &dtypes);
                generator.reduce(dtype)?;
            }
        }
        generator.builder.finish(if grouped { Schedule::Grouped(CROWDED) } else { Schedule::Independent })
    }

    /// Adds an operation on the newest value, so that none goes unused.
    fn step(&mut self, dtype: DType) -> Result<()> {
        use BinaryOp::{Add, Div, Max, Min, Mul, Sub};
        let (x, y) = (self.newest(dtype)?, self.any(dtype)?);
        let value = match self.rng.u8(..10) {
            0 | 1 => {
                let op = self.suitable(&[UnaryOp::Neg, UnaryOp::Abs, UnaryOp::Sqrt, UnaryOp::Conj], |op| {
                    op.suits(dtype)
                });
                let changed = self.builder.unary(op, y)?;
                self.builder.binary(Add, x, changed)?
            }
            2 | 3 => {
                let op = self.suitable(&[CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le], |op| {
                    op.suits(dtype)
                });
                let (condition, otherwise) = (self.builder.compare(op, x, y)?, self.any(dtype)?);
                self.builder.select(condition, x, otherwise)?
            }
            4 if dtype.is_complex() => self.builder.imaginary(x)?,
            4 | 5 if dtype.is_float() => self.math_function(x, y, dtype)?,
            _ => {
                let op = self.suitable(&[Add, Sub, Mul, Div, Min, Max], |op| op.suits(dtype));
                self.builder.binary(op, x, y)?
            }
        };
        self.values.push(value);
        Ok(())
    }

    fn math_function(&mut self, x: Value, y: Value, dtype: DType) -> Result<Value> {
        use UnaryOp::{Acos, Asin, Cbrt, Ceil, Cos, Exp, Floor, Log, Sin, Tan, Tanh};
        match self.rng.u8(..8) {
            0 => self.builder.binary(pick(self.rng, &[BinaryOp::Pow, BinaryOp::Atan2]), x, y),
            1 => {
                // The sign of a computed NaN is not defined.
                let is_number = self.builder.compare(CompareOp::Eq, y, y)?;
                let sign = self.builder.select(is_number, y, x)?;
                self.builder.binary(BinaryOp::CopySign, x, sign)
            }
            2 | 3 => self.any(dtype).and_then(|addend| self.builder.fma(x, y, addend)),
            _ => {
                let op = pick(self.rng, &[Exp, Log, Sin, Cos, Tan, Asin, Acos, Tanh, Cbrt, Floor, Ceil]);
                self.builder.unary(op, x)
            }
        }
    }

    fn reduce(&mut self, dtype: DType) -> Result<()> {
        let dtype = if dtype.has_arithmetic() { dtype } else { DType::I64 };
        let op = self.suitable(&[ReduceOp::Sum, ReduceOp::Sum, ReduceOp::Min, ReduceOp::Max], |op| {
            op.combiner().suits(dtype)
        });
        let term = self.newest(dtype)?;
        self.builder.reduce(op, term)
    }

    fn suitable<Op: Copy>(&mut self, ops: &[Op], suits: impl Fn(&Op) -> bool) -> Op {
        pick(self.rng, &ops.iter().copied().filter(suits).collect::<Vec<_>>())
    }

    fn newest(&mut self, dtype: DType) -> Result<Value> {
        self.builder.convert(self.values[self.values.len() - 1], dtype)
    }

    fn any(&mut self, dtype: DType) -> Result<Value> {
        self.builder.convert(pick(self.rng, &self.values), dtype)
    }
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// The arguments of one launch, on the host.
struct Arguments {
    len: usize,
    /// Each operand's elements with their guards, and the byte offset of the first.
    arrays: Vec<(Vec<u8>, usize)>,
    masks: Vec<Vec<usize>>,
    scalars: Vec<Scalar>,
    /// For each reduction, whether its total stays on the device.
    on_device: Vec<bool>,
}

/// Compares the device with its oracle, on several kinds of data at each length.
///
/// `host` interprets a program until it is prepared and compiles it then, so each launch is checked both ways.
pub fn check(trial: &mut Trial<'_>, program: &Program, lengths: Vec<usize>) -> Check {
    let mut launches = Vec::new();
    for len in lengths {
        for (values, aligned) in [
            (Values::Ordinary, true),
            (Values::Ordinary, false),
            (Values::Special, true),
            (Values::Small, true),
        ] {
            launches.push(Example::checked(trial, program, len, values, aligned)?);
        }
    }
    if trial.ctx.info().addressing == Addressing::Host && !is_reference(trial) {
        trial.ctx.device().prepare_without_loops(std::slice::from_ref(program))?;
        launches.iter().try_for_each(|example| example.check(trial, program, "prepared, "))?;
    }
    Ok(())
}

pub fn check_one(
    trial: &mut Trial<'_>,
    program: &Program,
    len: usize,
    values: Values,
    aligned: bool,
) -> Check {
    Example::checked(trial, program, len, values, aligned).map(drop)
}

fn is_reference(trial: &Trial<'_>) -> bool {
    trial.ctx.info().backend == trial.reference.info().backend
}

/// `reference` is the oracle of every other device. Its own is the host's interpreter.
fn oracle(trial: &Trial<'_>) -> Result<Context> {
    if !is_reference(trial) {
        return Ok(trial.reference.clone());
    }
    let mut host = Host::default();
    host.jit = Some(Jit::Off);
    Context::from_device(host.open(0)?)
}

/// One launch, and what the oracle makes of it.
struct Example {
    description: String,
    arguments: Arguments,
    arrays: Vec<Vec<u8>>,
    totals: Vec<Scalar>,
}

impl Example {
    fn checked(
        trial: &mut Trial<'_>,
        program: &Program,
        len: usize,
        values: Values,
        aligned: bool,
    ) -> Check<Self> {
        let description = format!("length {len}, {values:?}, aligned: {aligned}");
        let arguments = draw(&mut trial.rng, program, len, values, aligned);
        let (arrays, totals) = launch(&oracle(trial)?, program, &arguments)?;
        let example = Self { description, arguments, arrays, totals };
        example.check(trial, program, "").map(|()| example)
    }

    fn check(&self, trial: &mut Trial<'_>, program: &Program, stage: &str) -> Check {
        trial.trying(format_args!("{stage}{}", self.description));
        let (found, totals) = launch(trial.ctx, program, &self.arguments)?;
        for (k, operand) in program.operands().iter().enumerate() {
            let first = self.arguments.arrays[k].1;
            with_type!(operand.dtype, T => compare::<T>(k, &found[k], &self.arrays[k], first))?;
        }
        ensure(found.last() == self.arrays.last(), "a total on the device overran its element")?;
        expect_scalars(&totals, &self.totals)
    }
}

fn draw(rng: &mut Rng, program: &Program, len: usize, values: Values, aligned: bool) -> Arguments {
    let kind = |mask| {
        if mask == CROWDED {
            [MaskKind::Duplicates, MaskKind::Sorted][usize::from(aligned)]
        } else {
            MaskKind::Full
        }
    };
    let masks = (0..program.mask_count()).map(|mask| kind(mask).draw(rng, len).0).collect();
    let mut bytes =
        |dtype, count| with_type!(dtype, T => bytemuck::cast_slice(&values.draw::<T>(rng, count)).to_vec());
    let scalars =
        program.scalars().iter().map(|&dtype| Scalar::from_bytes(dtype, &bytes(dtype, 1))).collect();
    let array = |(k, operand): (usize, &Operand)| {
        let offset = GUARD + if aligned { 0 } else { k + 1 };
        let len = if operand.indexing == Indexing::Uniform { 1 } else { len };
        (bytes(operand.dtype, offset + len + GUARD), offset * operand.dtype.size())
    };
    let arrays = program.operands().iter().enumerate().map(array).collect();
    Arguments {
        len,
        arrays,
        masks,
        scalars,
        on_device: program.reductions().iter().map(|_| rng.bool()).collect(),
    }
}

/// Gives every array afterwards, then the bytes around the totals on the device, and every total.
fn launch(ctx: &Context, program: &Program, arguments: &Arguments) -> Result<(Vec<Vec<u8>>, Vec<Scalar>)> {
    const SLOT: usize = 32;
    let mut raw = RawStream::new(ctx)?;
    let operands = arguments
        .arrays
        .iter()
        .map(|(bytes, offset)| Ok(raw.upload(bytes)?.at(*offset)))
        .collect::<Result<Vec<_>>>()?;
    let masks =
        arguments.masks.iter().map(|indices| upload_mask(&mut raw, indices)).collect::<Result<Vec<_>>>()?;
    let slots = raw.upload(&[0x5a_u8; MAX_REDUCTIONS * SLOT])?;
    let destination = |(r, &on_device): (usize, &bool)| {
        if on_device { Destination::Device(slots.at(r * SLOT)) } else { Destination::Host }
    };
    let destinations: Vec<Destination> = arguments.on_device.iter().enumerate().map(destination).collect();

    let mut launch = Launch::new(program, arguments.len, &operands);
    (launch.masks, launch.scalars, launch.destinations) = (&masks, &arguments.scalars, &destinations);
    let mut totals = vec![Scalar::I8(0); destinations.len()];
    // SAFETY: each operand has an allocation of its own with `len` elements, which no index of a mask
    // passes, or with one if it is uniform.
    // Only a grouped program stores through the mask that has duplicates.
    let (mut arrays, mut slots) = unsafe {
        raw.device.launch(raw.stream, &launch, &mut totals)?;
        let arrays = operands
            .iter()
            .zip(&arguments.arrays)
            .map(|(first, (bytes, _))| raw.download(first.memory.at(0), bytes.len()));
        (arrays.collect::<Result<Vec<_>>>()?, raw.download::<u8>(slots.at(0), MAX_REDUCTIONS * SLOT)?)
    };
    for (r, &(_, term)) in program.reductions().iter().enumerate().filter(|&(r, _)| arguments.on_device[r]) {
        totals[r] = Scalar::from_bytes(program.dtype(term), &slots[r * SLOT..]);
        slots[r * SLOT..][..program.dtype(term).size()].fill(0);
    }
    arrays.push(slots);
    Ok((arrays, totals))
}

fn upload_mask(raw: &mut RawStream<'_>, indices: &[usize]) -> Result<MaskTable> {
    let mut upload =
        |table: &[usize]| raw.upload(&table.iter().map(|&entry| entry as u32).collect::<Vec<_>>());
    let mut order: Vec<usize> = (0..indices.len()).collect();
    order.sort_by_key(|&position| indices[position]);
    let mut starts = vec![0];
    for group in order.chunk_by(|&a, &b| indices[a] == indices[b]) {
        starts.push(starts[starts.len() - 1] + group.len());
    }
    let held: Vec<usize> = starts[..starts.len() - 1].iter().map(|&start| indices[order[start]]).collect();
    let order = (!indices.is_sorted()).then(|| upload(&order)).transpose()?;
    let groups = Groups::new(starts.len() - 1, upload(&starts)?, upload(&held)?, order);
    Ok(MaskTable::new(upload(indices)?, (groups.count < indices.len()).then_some(groups)))
}

fn compare<T: Sample>(operand: usize, found: &[u8], expected: &[u8], offset: usize) -> Check {
    let elements = |bytes| bytemuck::pod_collect_to_vec::<u8, T>(bytes);
    let indices = -((offset / size_of::<T>()) as isize)..;
    indices.zip(elements(found).into_iter().zip(elements(expected))).try_for_each(
        |(index, (found, expected))| expect(format_args!("operand{operand}[{index}]"), found, expected),
    )
}
