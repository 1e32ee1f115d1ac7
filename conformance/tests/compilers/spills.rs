//! Programs with math functions, and those on sections, stay in registers.

use devmath::hal::{BinaryOp, DType, Indexing, Node, Operand, Program, ProgramBuilder, Schedule, UnaryOp};
use devmath_hip::hiprtc::options;

use crate::amd::{ARCHITECTURES, notes, rocm};
use crate::nvidia::nvrtc;
use crate::{module, programs, section};

/// Whether a program has `fma`, or a function that is defined with it.
pub fn fuses(program: &Program) -> bool {
    program.nodes().iter().any(|&(node, _)| node.is_costly() || matches!(node, Node::Fma(..)))
}

/// Every function and operator, and each kind of kernel with some of them. The longest functions also come alone,
/// since a thread then takes the most elements at a time.
fn with_functions() -> Vec<Program> {
    let mut all = programs(&["math/", "operators/", "/functions-f64", "/scattered-function"]);
    for dtype in [DType::F32, DType::F64] {
        all.extend([false, true].map(|is_pow| alone(dtype, is_pow).unwrap()));
    }
    all
}

fn alone(dtype: DType, is_pow: bool) -> devmath::Result<Program> {
    let mut builder = ProgramBuilder::new(&[Operand::new(dtype, Indexing::Direct); 2], &[])?;
    let (x, y) = (builder.load(0)?, builder.load(1)?);
    let value = if is_pow { builder.binary(BinaryOp::Pow, x, y) } else { builder.unary(UnaryOp::Tan, x) }?;
    builder.store(0, value)?;
    builder.finish(Schedule::Independent)
}

#[test]
fn nvrtc_compiles_the_math_functions_with_no_spill() {
    nvrtc_has_no_spill(&with_functions());
}

#[test]
fn hiprtc_compiles_the_math_functions_with_no_spill() {
    hiprtc_has_no_spill(&with_functions());
}

/// Stores, reductions, exact sums, coordinates, and slices both ways.
fn on_sections() -> Vec<Program> {
    programs(&["sections/long", "sections/indices", "sections/along/f64/long"])
}

#[test]
fn nvrtc_compiles_programs_on_sections_with_no_spill() {
    nvrtc_has_no_spill(&on_sections());
}

#[test]
fn hiprtc_compiles_programs_on_sections_with_no_spill() {
    hiprtc_has_no_spill(&on_sections());
}

fn nvrtc_has_no_spill(programs: &[Program]) {
    let (source, names) = module(programs, false);
    for nvrtc in [nvrtc(13, 90), nvrtc(12, 80)].into_iter().flatten() {
        let options = [&nvrtc.options[..], &["--ptxas-options=-v".into()]].concat();
        let log = nvrtc.compiler.compile(&source, &options).unwrap().log();
        for name in &names {
            let memory = section(&log, &format!("Function properties for {name}\n"), "\n");
            assert!(
                memory.ends_with(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"),
                "{name}: {memory}"
            );
        }
    }
}

fn hiprtc_has_no_spill(programs: &[Program]) {
    let Some((compiler, tools)) = rocm() else { return };
    let (source, names) = module(programs, false);
    for architecture in ARCHITECTURES {
        let code = compiler.compile(&source, &options(architecture)).unwrap().code().unwrap();
        let notes = notes(&tools, &code);
        for name in &names {
            let usage = section(&notes, &format!(".name: {name} "), ".wavefront_size");
            for count in [".private_segment_fixed_size: 0 ", ".vgpr_spill_count: 0 "] {
                assert!(usage.contains(count), "{architecture} {name}: {usage}");
            }
        }
    }
}
