//! NVIDIA's and AMD's own compilers on the matrix's kernels. No GPU is needed: the tests read the output.

mod amd;
mod block;
mod coalescing;
mod fences;
mod nvidia;
mod spills;
mod user;

use std::collections::HashSet;
use std::process::Command;
use std::sync::LazyLock;

use devmath::hal::{BinaryOp, Indexing, Node, Program, Schedule};
use devmath_conformance::Matrix;
use devmath_gpu::{Dialect, Target};

fn programs(filters: &[&str]) -> Vec<Program> {
    let mut seen = HashSet::new();
    let all = filters.iter().flat_map(|filter| Matrix::new().filter(filter).programs(true).unwrap());
    all.filter(|program| seen.insert(program.clone())).collect()
}

/// The programs of the named routines, and the exact sums of one array or of eight complex ones.
static NAMED: LazyLock<HashSet<Program>> = LazyLock::new(|| {
    programs(&["vector/", "masked/", "reduce/", "many/", "exact/f64/f", "exact/f64/c", "exact/f64/long"])
        .into_iter()
        .collect()
});

/// Every kind of kernel, in every element type, and every operation.
fn every_kind() -> Vec<Program> {
    let named = [
        "vector/copy/",
        "vector/add2s2/",
        "vector/invcol3/c",
        "reduce/glsum/",
        "reduce/glmax/f32",
        "masked/masked_scatter_add/f",
    ];
    programs(
        &[
            &named[..],
            &[
                "masked/masked_gather_copy/i8",
                "convert/f64/i",
                "fused/limiter/f32",
                "fused/roots/f",
                "fused/parts/c64",
                "random/0",
                "programs/uniform/",
                "sparse/product/c64/ordinary",
                "sparse/fused/",
                "exact/f64/f32-edges",
                "exact/f64/mixed",
                "exact/f64/long",
            ],
        ]
        .concat(),
    )
}

/// Multiplications and additions alone, so that any fused operation in the output is a contraction.
fn multiply_adds() -> Vec<Program> {
    programs(&[
        "vector/add2s2/f32/aligned",
        "vector/add2s2/f64/aligned",
        "vector/col3/c64/aligned",
        "reduce/glsc2/f64/aligned",
    ])
}

/// A module's text, and the names of the programs' kernels.
fn module(programs: &[Program], with_folds_and_transposes: bool) -> (String, Vec<String>) {
    let mut target = Target::new(Dialect::Cuda);
    target.unit_shared_bytes = 228 << 10;
    devmath_gpu::inspect(target, programs, with_folds_and_transposes).unwrap()
}

/// Whether a named routine's kernel must have 128-bit loads: it reads a direct operand that is not narrow.
/// A sum or a gather of 8-bit or 16-bit elements takes only four at a time, and a kernel with axes has no aligned path.
fn streams(program: &Program) -> bool {
    let is_wide = |operand: usize| {
        let all_direct = program.operands().iter().all(|operand| operand.indexing == Indexing::Direct);
        let operand = program.operands()[operand];
        operand.indexing == Indexing::Direct
            && (operand.dtype.size() >= 4 || all_direct && program.reductions().is_empty())
    };
    NAMED.contains(program)
        && program.rank() == 0
        && program.schedule() == Schedule::Independent
        && !changes_nothing(program)
        && program.nodes().iter().any(|(node, _)| matches!(*node, Node::Load(operand) if is_wide(operand)))
}

/// Whether a program is `copy(a, a)`, `pwmax2(a, a)` or `pwmin2(a, a)`, whose accesses a compiler may drop.
fn changes_nothing(program: &Program) -> bool {
    let keeps_value =
        |node: Node| matches!(node, Node::Load(0) | Node::Binary(BinaryOp::Min | BinaryOp::Max, ..));
    program.operands().len() == 1
        && program.reductions().is_empty()
        && program.nodes().iter().all(|&(node, _)| keeps_value(node))
}

/// The part of a listing from `heading` to the next `separator`.
fn section<'a>(listing: &'a str, heading: &str, separator: &str) -> &'a str {
    let (_, rest) = listing.split_once(heading).unwrap_or_else(|| panic!("the output has no {heading}"));
    rest.split(separator).next().unwrap()
}

/// What a tool prints about a binary.
fn read_with(command: &mut Command, binary: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, binary).unwrap();
    let output = command.arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn gathers_and_scatters() -> Vec<Program> {
    let mut masked = programs(&["masked/masked_gather_copy/f64", "masked/masked_scatter_copy/f64"]);
    masked.retain(|program| program.schedule() == Schedule::Independent && program.mask_count() > 0);
    assert!(masked.len() >= 2);
    masked
}
