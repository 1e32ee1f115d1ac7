//! Writes the C for a program: the files in `loops/`, and the macros that describe it.

use devmath_codegen::text::{self, ARITHMETIC, Definition};
use devmath_hal::tree::{CHUNK, LANES};
use devmath_hal::{Program, Result, STREAMING_STEP, Schedule, Terms, Traversal};

use crate::exact_share::term_type;
use crate::streaming;
use crate::traversal::{BACKWARD_PARTS, STRANDS, TURN};

/// The C that `host` compiles for these programs, one file after another.
pub fn source(programs: &[Program]) -> Result<String> {
    Ok(programs
        .iter()
        .map(Program::flat)
        .map(of)
        .collect::<Result<Vec<_>>>()?
        .join("\n// ---- The next pass ----\n\n"))
}

/// A whole file. It has only the loops that the host can call for this program.
pub fn of(program: &Program) -> Result<String> {
    let mut definitions = text::describe(program)?;
    // A loop with many streams gains nothing, and each row of a section pays for the longer start.
    let unrolling = if program.operands().len() <= 4 { r#"_Pragma("GCC unroll 4")"# } else { "" };
    definitions.push(("UNROLLING", unrolling.into()));
    let mut constant = |name, value: usize| definitions.push((name, value.to_string()));
    let loops = if program.schedule() != Schedule::Independent {
        include_str!("../../loops/grouped.c")
    } else if program.has_exact_sum() {
        constant("TERMS_BYTES", size_of::<Terms>());
        definitions.push(terms(program));
        include_str!("../../loops/terms.c")
    } else if !program.reductions().is_empty() {
        constant("LANES", LANES);
        constant("CHUNK", CHUNK);
        constant("STRANDS", STRANDS);
        constant("TURN", TURN);
        constant("BACKWARD", Traversal::Backward as usize);
        constant("BACKWARD_PARTS", BACKWARD_PARTS);
        constant("WOVEN", Traversal::Woven as usize);
        include_str!("../../loops/reduce.c")
    } else if streaming::suits(program) {
        constant("STREAMING_STEP", STREAMING_STEP);
        concat!(include_str!("../../loops/map.c"), "\n", include_str!("../../loops/stream.c"))
    } else {
        include_str!("../../loops/map.c")
    };
    let arithmetic = ARITHMETIC.to_owned() + &text::math_functions([program]);
    let shared = [include_str!("../../loops/c.h"), &arithmetic, include_str!("../../loops/program.h")];
    Ok(shared.join("\n") + &text::instance(&definitions, loops))
}

fn terms(program: &Program) -> Definition {
    let entry = |(r, &(op, term))| {
        let (dtype, widened) = (program.dtype(term), term_type(op, program.dtype(term)));
        format!("X({r}, {widened}, {}) ", text::convert(&text::name(term), dtype, widened))
    };
    ("TERMS(X)", program.reductions().iter().enumerate().map(entry).collect())
}
