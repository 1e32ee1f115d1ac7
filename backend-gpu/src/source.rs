//! Writes the text of a module: the files in `kernels/`, and the macros that describe each kernel.

use devmath_codegen::text::{self, ARITHMETIC, Definition, name};
use devmath_hal::exact::{DIGITS, LIMBS};
use devmath_hal::{DType, MAX_RANK, Operand, Program, Result, Schedule, UserKernel};

use crate::kernel::{ExactRow, FAN, Kernel, LOW_RANK, exact_rows, matrices, row_bits};
use crate::{Dialect, Target, user_source};

/// The name of the kernel with this number in its module. None is the start of another, which would
/// make Oclgrind count their shared memory together.
pub fn kernel_name(kernel: &Kernel, number: usize) -> String {
    let routine =
        kernel.program().map_or("", Program::routine).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let name = if routine.is_empty() { template(kernel).0 } else { &routine };
    // PoCL names a file after the kernel, and aborts if that is too long.
    format!("devmath_{number}_{name:.64}")
}

/// For tests that read compilers' output: the text of a module, and the name of each program's kernel.
/// With `others`, the module also has the kernels of folds, merges, transposes and line solves.
pub fn inspect(target: Target, programs: &[Program], others: bool) -> Result<(String, Vec<String>)> {
    let mut kernels: Vec<Kernel> = programs.iter().cloned().map(Kernel::Program).collect();
    let names = kernels.iter().enumerate().map(|(number, kernel)| kernel_name(kernel, number)).collect();
    if others {
        for kernel in programs.iter().flat_map(|program| Kernel::after(program, target)) {
            if !kernels.contains(&kernel) {
                kernels.push(kernel);
            }
        }
        kernels.extend([1, 2, 4, 8, 16].into_iter().flat_map(|size| {
            [Kernel::Rows(size, LOW_RANK), Kernel::Rows(size, MAX_RANK), Kernel::turning(target, size).0]
        }));
        for dtype in [DType::F32, DType::F64] {
            kernels.extend([false, true].map(|is_turned| Kernel::Lines { dtype, is_turned }));
        }
    }
    Ok((module(target, &kernels)?, names))
}

/// For the same tests: the module of a user's kernel.
pub fn inspect_user(target: Target, kernel: &UserKernel, block: [usize; 3]) -> Result<String> {
    module(target, &[Kernel::User(kernel.clone(), block)])
}

pub fn module(target: Target, kernels: &[Kernel]) -> Result<String> {
    let widen = target.has_f64 && !target.rounds_f32_division;
    let mut text = format!(
        "#define HAS_F64 {}\n#define WIDEN_F32_DIVISION {}\n",
        u8::from(target.has_f64),
        u8::from(widen)
    );
    text += match target.dialect {
        Dialect::Cuda => include_str!("../kernels/cuda.h"),
        Dialect::OpenCl => include_str!("../kernels/opencl.h"),
    };
    if let [Kernel::User(..)] = kernels {
        text += include_str!("../kernels/user_pairs.h");
    }
    text += ARITHMETIC;
    if let [kernel @ Kernel::User(source, block)] = kernels {
        return Ok(text + &user_source::text(target, source, *block, &kernel_name(kernel, 0)));
    }
    text += &text::math_functions(kernels.iter().filter_map(Kernel::program));
    text += include_str!("../kernels/program.h");
    text += include_str!("../kernels/walks.h");
    text += include_str!("../kernels/sparse.h");
    text += include_str!("../kernels/ordered.h");
    text += include_str!("../kernels/slices.h");
    text += include_str!("../kernels/strided.h");
    if kernels.iter().any(Kernel::is_exact) {
        text += &format!("#define DIGITS {DIGITS}\n#define LIMBS {LIMBS}\n");
        text += include_str!("../kernels/limbs.h");
        text += include_str!("../kernels/expansion.h");
    }
    for (number, kernel) in kernels.iter().enumerate() {
        text += &text::instance(&describe(target, kernel, number)?, template(kernel).1);
    }
    Ok(text)
}

fn template(kernel: &Kernel) -> (&str, &'static str) {
    match kernel {
        Kernel::Program(program) if matches!(program.schedule(), Schedule::Slices { .. }) => {
            ("slices", include_str!("../kernels/slices.cl"))
        }
        Kernel::Program(program) if program.schedule() != Schedule::Independent => {
            ("grouped", include_str!("../kernels/grouped.cl"))
        }
        Kernel::Program(program) if program.reductions().is_empty() => {
            ("map", include_str!("../kernels/map.cl"))
        }
        Kernel::Program(program) if program.has_exact_sum() => ("exact", include_str!("../kernels/exact.cl")),
        Kernel::Program(_) => ("reduce", include_str!("../kernels/reduce.cl")),
        Kernel::Fold(_) => ("fold", include_str!("../kernels/fold.cl")),
        Kernel::FoldSlices(_) => ("joins", include_str!("../kernels/fold_slices.cl")),
        Kernel::User(source, _) => (source.name(), ""),
        Kernel::Merge => ("merge", include_str!("../kernels/merge.cl")),
        Kernel::Lines { .. } => ("lines", include_str!("../kernels/lines.cl")),
        Kernel::Rows(..) => ("rows", include_str!("../kernels/rows.cl")),
        Kernel::Bands(..) => ("bands", include_str!("../kernels/bands.cl")),
        Kernel::Tiles(..) => ("tiles", include_str!("../kernels/tiles.cl")),
    }
}

fn describe(target: Target, kernel: &Kernel, number: usize) -> Result<Vec<Definition>> {
    let shape = kernel.shape(target);
    let mut definitions = vec![
        ("NAME", kernel_name(kernel, number)),
        ("THREADS", shape.threads.to_string()),
        ("WIDTH", shape.width.to_string()),
        ("DEPTH", shape.depth.to_string()),
    ];
    match kernel {
        Kernel::Program(program) => {
            definitions.extend(text::describe(program)?);
            definitions.extend([
                packs(program, shape.width),
                describe_matrices(program),
                ("FAN", FAN.to_string()),
            ]);
            definitions.extend(describe_rows(program));
            definitions.extend(describe_axes(program));
        }
        Kernel::Fold(signature) | Kernel::FoldSlices(signature) => {
            definitions.extend(text::reductions(signature, |_| "none".into())?)
        }
        Kernel::Merge | Kernel::User(..) => {}
        Kernel::Lines { dtype, is_turned } => {
            definitions.extend([("ELEMENT", dtype.to_string()), ("TURNED", u8::from(*is_turned).to_string())])
        }
        Kernel::Rows(size, rank) => definitions.extend([
            ("ELEMENT", bits(*size).into()),
            ("RANK", rank.to_string()),
            ("INNER_AXES(X)", each(rank - 1, "")),
            ("WALK_STEPS(X, w)", each(*rank, "w, ")),
        ]),
        Kernel::Tiles(size, edge) | Kernel::Bands(size, edge) => {
            definitions.extend([("ELEMENT", bits(*size).into()), ("EDGE", edge.to_string())])
        }
    }
    Ok(definitions)
}

/// The type that moves this many bytes in one access.
fn bits(bytes: usize) -> &'static str {
    match bytes {
        1 => "i8",
        2 => "i16",
        4 => "u32",
        8 => "u64",
        _ => "u128",
    }
}

fn packs(program: &Program, width: usize) -> Definition {
    let entry = |(k, operand): (usize, &Operand)| {
        format!("X({k}, {}, {}) ", operand.dtype, bits(width * operand.dtype.size()))
    };
    ("PACKS(X)", program.operands().iter().enumerate().map(entry).collect())
}

fn describe_matrices(program: &Program) -> Definition {
    ("MATRICES(X)", matrices(program).map(|(m, dtype)| format!("X({m}, {dtype}) ")).collect())
}

/// The macros of `walks.h` and `slices.h`.
fn describe_axes(program: &Program) -> [Definition; 6] {
    let (rank, schedule) = (program.rank(), program.schedule());
    [
        ("RANK", rank.to_string()),
        ("INNER_AXES(X)", each(rank.saturating_sub(1), "")),
        ("WALKS(X)", each(program.walk_count(), "")),
        ("WALK_STEPS(X, w)", each(rank, "w, ")),
        ("WITH_AXES(X)", if rank > 0 { "X()" } else { "" }.into()),
        (
            "SIDE_BY_SIDE",
            u8::from(matches!(schedule, Schedule::Slices { side_by_side: true, .. })).to_string(),
        ),
    ]
}

/// Calls `X` with each number below `count`, after `before`.
fn each(count: usize, before: &str) -> String {
    (0..count).map(|number| format!("X({before}{number}) ")).collect()
}

fn describe_rows(program: &Program) -> [Definition; 4] {
    let [parts, narrow] = row_bits(program).map(|bits| format!("{bits:#x}"));
    let entry = |(number, row): (usize, ExactRow)| {
        let part = if program.dtype(row.term).is_complex() { ["RE", "IM"][row.part] } else { "" };
        format!("X({number}, (f64){part}({})) ", name(row.term))
    };
    [
        ("EXACT_ROWS(X)", exact_rows(program).enumerate().map(entry).collect()),
        ("ROW_COUNT", exact_rows(program).count().to_string()),
        ("ROW_PARTS", parts),
        ("NARROW_ROWS", narrow),
    ]
}
