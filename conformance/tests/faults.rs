//! The matrix must catch devices that are wrong in the ways that real ones are.

#[allow(dead_code, reason = "only its hook is needed here")]
#[path = "../src/intercept.rs"]
mod intercept;

use std::sync::Arc;

use devmath::hal::{
    Backend, BinaryOp, DType, Device, Launch, Location, Node, Program, ProgramBuilder, Scalar, Value,
};
use devmath::{Context, Result};

use devmath_conformance::Matrix;
use devmath_host::{Host, Jit};

use crate::intercept::{Forward, Intercept};

fn faulty(fault: impl Fn(&Launch<'_>, Forward<'_>) -> Result<()> + Send + Sync + 'static) -> Arc<dyn Device> {
    Arc::new(Intercept::new(Context::new("reference").unwrap().device()).on_launch(fault))
}

/// The message of the one case that `filter` selects, which must fail, and must pass without the fault.
fn failure(device: &Arc<dyn Device>, filter: &str) -> String {
    let matrix = Matrix::new().filter(filter);
    matrix.run(&faulty(|launch, forward| forward(launch))).assert_passed();
    let report = matrix.run(device);
    let failures: Vec<_> = report.failures().collect();
    assert_eq!((failures.len(), report.passed()), (1, 0), "{report:?}");
    failures[0].1.to_owned()
}

fn with_len<'a>(launch: &Launch<'a>, len: usize) -> Launch<'a> {
    let mut changed = *launch;
    changed.len = len;
    changed
}

/// The same program, with `edit` deciding what each node becomes.
fn rewrite(
    program: &Program,
    edit: impl Fn(&mut ProgramBuilder, Node, &[Value]) -> Option<Value>,
) -> Program {
    let mut builder = ProgramBuilder::new(program.operands(), program.scalars()).unwrap();
    let mut new: Vec<Value> = Vec::new();
    for &(node, dtype) in program.nodes() {
        let value = edit(&mut builder, node, &new).unwrap_or_else(|| {
            let value = match node {
                Node::Load(operand) => builder.load(operand),
                Node::Scalar(scalar) => builder.scalar(scalar),
                Node::Binary(op, x, y) => builder.binary(op, new[x.index()], new[y.index()]),
                Node::Convert(x) => builder.convert(new[x.index()], dtype),
                other => panic!("the faulty cases have no {other:?}"),
            };
            value.unwrap()
        });
        new.push(value);
    }
    program.stores().iter().for_each(|&(operand, value)| builder.store(operand, new[value.index()]).unwrap());
    program.reductions().iter().for_each(|&(op, term)| builder.reduce(op, new[term.index()]).unwrap());
    builder.finish(program.schedule()).unwrap()
}

#[test]
fn a_dropped_tail_is_caught_with_the_command_that_repeats_it() {
    let device = faulty(|launch, forward| {
        forward(&with_len(launch, if launch.len > 1024 { launch.len & !3 } else { launch.len }))
    });
    let message = failure(&device, "vector/add2s2/f64/aligned");
    assert!(message.starts_with("length 1025, Aligned: array0[1024] is"), "{message}");
    assert!(
        message.ends_with("devmath conformance --backend reference:0 --filter 'vector/add2s2/f64/aligned'")
    );
    assert!(failure(&device, "reduce/glsum/i32/aligned").starts_with("length 1025"));
}

#[test]
fn an_overrun_is_caught_by_the_guard_cells() {
    let device = faulty(|launch, forward| forward(&with_len(launch, launch.len.next_multiple_of(4))));
    for case in ["vector/copy/i8/unaligned", "vector/rzero/f32/aligned"] {
        let message = failure(&device, case);
        assert!(message.contains("the guard cell array0[1]"), "{message}");
    }
}

#[test]
fn a_contracted_multiply_add_is_caught() {
    // A product of two f32 is exact in f64, so adding there leaves it unrounded, as a fused operation does.
    let device = faulty(|launch, forward| {
        let program = rewrite(launch.program, |builder, node, new| {
            let Node::Binary(BinaryOp::Add, x, y) = node else { return None };
            let (product, addend) =
                if matches!(launch.program.nodes()[y.index()].0, Node::Binary(..)) { (y, x) } else { (x, y) };
            let (Node::Binary(BinaryOp::Mul, a, b), dtype) = launch.program.nodes()[product.index()] else {
                return None;
            };
            let [a, b, c] =
                [a, b, addend].map(|value| builder.convert(new[value.index()], DType::F64).unwrap());
            let exact = builder.binary(BinaryOp::Mul, a, b).unwrap();
            let sum = builder.binary(BinaryOp::Add, exact, c).unwrap();
            builder.convert(sum, dtype).ok()
        });
        let mut changed = *launch;
        (changed.program, changed.host_loop) = (&program, None);
        forward(&changed)
    });
    assert!(failure(&device, "vector/add2s2/f32/aligned").contains("array0["));
    assert!(failure(&device, "numerics/no-contraction").contains("x·y + z in f32"));
}

#[test]
fn a_changed_sum_order_is_caught() {
    // Sums a copy whose first and last terms have changed places.
    let device = faulty(|launch, forward| {
        let (size, first) = (launch.program.operands()[0].dtype.size(), launch.operands[0]);
        // SAFETY: on `reference` a handle is an address, and the operand has `len` elements.
        let mut bytes = unsafe {
            std::slice::from_raw_parts((first.memory.0 + first.offset) as *const u8, launch.len * size)
        }
        .to_vec();
        (0..size).for_each(|byte| bytes.swap(byte, (launch.len - 1) * size + byte));
        let operands: [Location; 1] = [devmath::hal::Memory(bytes.as_ptr().expose_provenance()).at(0)];
        let mut changed = *launch;
        changed.operands = &operands;
        forward(&changed)
    });
    assert!(failure(&device, "reduce/glsum/f64/aligned").contains("the result is"));
    assert!(failure(&device, "reduce/cancelling/f32/aligned").contains("the result is"));
    assert!(failure(&device, "numerics/sum-tree").contains("a lane adds in order"));
}

#[test]
fn a_lost_sign_of_zero_is_caught() {
    let device = faulty(|launch, forward| {
        let positive = |scalar: &Scalar| if *scalar == Scalar::F64(0.0) { Scalar::F64(0.0) } else { *scalar };
        let scalars: Vec<Scalar> = launch.scalars.iter().map(positive).collect();
        let mut changed = *launch;
        (changed.scalars, changed.host_loop) = (&scalars, None);
        forward(&changed)
    });
    assert!(
        Matrix::new()
            .filter("f64/special")
            .max_length(1100)
            .run(&device)
            .failures()
            .any(|(_, message)| message.contains("-0.0"))
    );
}

#[test]
fn a_device_that_errs_or_panics_fails_its_case() {
    let errs = faulty(|_, _| Err(devmath::Error::new(devmath::ErrorKind::Device, "the device is lost")));
    assert!(failure(&errs, "vector/rone/i8/aligned").contains("rone: the device is lost"));
    assert!(failure(&faulty(|_, _| panic!("a bug")), "vector/rone/i8/aligned").contains("panicked: a bug"));
}

#[test]
fn a_device_without_f64_skips_only_f64_and_sums_in_f32() {
    let mut host = Host::default();
    host.jit = Some(Jit::Off);
    let mut device = Intercept::new(&host.open(0).unwrap());
    (device.info.has_f64, device.info.bits_caveat) = (false, Some("no f64".into()));
    let report = Matrix::new().max_length(1100).run(&(Arc::new(device) as Arc<dyn Device>));
    assert_eq!(report.failures().next(), None);
    for (name, reason) in report.skips() {
        let needs_compiler = name.starts_with("kernel/") && reason.contains("DEVMATH_JIT");
        assert!(name.contains("f64") || name.contains("c64") || needs_compiler, "{name}: {reason}");
    }
    assert!(report.passed() > report.skips().count());
}
