//! Writes the C for a user's kernel: the files in `kernels/`, the macros that describe it, and its own text.

use devmath_codegen::text::ARITHMETIC;
use devmath_codegen::user;
use devmath_hal::{Form, InstructionSet, Parameter, UserKernel};

use super::built_ins::{self, needs_math_library};
use super::{Order, SHARED_BYTES, Variant};
use crate::jit::Job;
use crate::simd;

pub fn job(variant: &Variant, instructions: InstructionSet, order: Order) -> Job {
    let text = variant.kernel.text();
    // Calls stay inside the kernel's own file, and one that has nowhere to go fails the load.
    let mut options = vec!["-fvisibility=hidden", "-Wl,-z,now", "-fno-strict-aliasing"];
    // A short copy or fill stays a vector loop, and becomes no call.
    options.push("-ffreestanding");
    // Without it, gcc takes 0.0 - (f64)i for -(f64)i.
    options.push("-frounding-math");
    // Each is well short of its stack in `stacks.rs`. Clang takes the first spelling, and gcc the second.
    options.extend(match text.form {
        Form::Barriers => ["-Wframe-larger-than=196608", "-Werror=frame-larger-than=196608"],
        _ => ["-Wframe-larger-than=16777216", "-Werror=frame-larger-than=16777216"],
    });
    options.extend(match order {
        // gcc 12 drops a conversion to f32 and back when it vectorises straight code.
        Order::Forward => ["-fno-tree-slp-vectorize"],
        Order::Backward => ["-O1"],
    });
    options.extend(text.outside_names.iter().any(|name| needs_math_library(name)).then_some("-lm"));
    let source = source(variant, order);
    let usual =
        if devmath_codegen::math::uses_fma(&source) { instructions } else { simd::narrowed(instructions) };
    let mut job = Job::new(source, &options, usual);
    // Without it, gcc vectorises few choices between values. `user.h` fails this attempt where it would change a bit.
    if !matches!(instructions, InstructionSet::Baseline) {
        job.attempts.insert(0, [&job.attempts[0][..], &["-fno-trapping-math"]].concat());
    }
    // Where wide stores are slow, so are a stencil's wide loads, each of which straddles cache lines.
    if usual != instructions && simd::for_stores(instructions) == instructions {
        let wide = simd::c_attempts(instructions, &job.source).swap_remove(0);
        job.attempts.insert(0, [&job.attempts[0][..], &wide].concat());
    }
    job
}

fn source(Variant { kernel, block, has_long_rows }: &Variant, order: Order) -> String {
    let (text, usage) = (kernel.text(), kernel.usage());
    let settings = [
        ("RANK", usage.rank),
        ("APART", (!usage.overlaps).into()),
        ("BACKWARD", (order == Order::Backward).into()),
        ("HELPERS_ASK", text.helpers_ask_for_thread.into()),
    ];
    let driver = match text.form {
        Form::Points => include_str!("../../kernels/points.c"),
        Form::Phases => include_str!("../../kernels/phases.c"),
        Form::Barriers => include_str!("../../kernels/fibers.c"),
    };
    let parameters = list(kernel, |_, name, parameter| format!("{parameter} {name}"));
    [
        include_str!("../../loops/c.h"),
        ARITHMETIC,
        &user::block_size(*block),
        &settings.map(|(name, value)| format!("#define DEVMATH_{name} {value}\n")).concat(),
        &format!("#define DEVMATH_COLUMN {}\n", if *has_long_rows { "i64" } else { "int" }),
        &argument_lists(kernel),
        &user::definitions(text, include_str!("../../kernels/atomics.h"), SHARED_BYTES),
        include_str!("../../kernels/user.h"),
        driver,
        &text.outside_names.iter().filter_map(|name| built_ins::definition(name)).collect::<String>(),
        &text.before,
        &format!("DEVMATH_KERNEL(DEVMATH_PARAMETERS{parameters}) {{ DEVMATH_PROLOGUE"),
        &text.after,
    ]
    .concat()
}

/// The arguments on their way from their slots to the kernel, under names that no user's macro has.
fn argument_lists(kernel: &UserKernel) -> String {
    let declared = list(kernel, |k, _, parameter| match parameter {
        Parameter::Value(dtype) => format!("{dtype} devmath_{k}"),
        pointer => format!("{pointer} qualifier devmath_{k}"),
    });
    format!(
        "#define DEVMATH_DECLARED_ARGUMENTS(qualifier) {declared}\n#define DEVMATH_PASSED_ARGUMENTS {}\n\
         #define DEVMATH_READ_ARGUMENTS(slots) {}\n",
        list(kernel, |k, _, _| format!("devmath_{k}")),
        list(kernel, |k, _, parameter| format!("*({parameter} *)(slots + {k})"))
    )
}

/// An entry for each parameter, with a comma before it.
fn list(kernel: &UserKernel, entry: impl Fn(usize, &str, Parameter) -> String) -> String {
    let numbered = kernel.parameters().iter().enumerate();
    numbered.map(|(k, (name, parameter))| format!(", {}", entry(k, name, *parameter))).collect()
}
