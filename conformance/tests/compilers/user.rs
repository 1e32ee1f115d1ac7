//! Users' kernels of every form.

use devmath::hal::{Constant, DType, Usage, UserKernel};
use devmath_gpu::{Dialect, Target};
use devmath_hip::hiprtc::options;

use crate::amd::{ARCHITECTURES, disassemble, notes, rocm};
use crate::nvidia::{loose_arithmetic, nvrtc};

const SEVERAL: &str = include_str!("../../kernels/several.cl");

fn module(source: &str, name: Option<&str>, constants: &[(&str, Constant)], block: &[usize]) -> String {
    let kernel = UserKernel::select(source, name, constants).unwrap();
    let kernel = kernel.used_as(Usage { rank: block.len(), ..kernel.usage() });
    let block = std::array::from_fn(|axis| block.get(axis).copied().unwrap_or(1));
    devmath_gpu::inspect_user(Target::new(Dialect::Cuda), &kernel, block).unwrap()
}

/// None asks for a fused operation.
fn unfused() -> Vec<String> {
    let laplacian = |in_phases: i32| {
        let constants = [("N", 8.into()), ("T", DType::F64.into()), ("IN_PHASES", in_phases.into())];
        module(include_str!("../../kernels/laplacian.cl"), None, &constants, &[8, 8])
    };
    vec![
        laplacian(1),
        laplacian(0),
        module(include_str!("../../kernels/points.cl"), None, &[], &[32, 4, 2]),
        module(include_str!("../../kernels/mirror.cl"), None, &[], &[64]),
        module(SEVERAL, Some("block_totals"), &[], &[8, 8, 8]),
        module(SEVERAL, Some("block_totals_at_barriers"), &[], &[32, 32]),
        module(SEVERAL, Some("tally_i32"), &[], &[256]),
        module(SEVERAL, Some("tally_i64"), &[], &[256]),
    ]
}

fn with_functions() -> [String; 2] {
    let source = include_str!("../../kernels/functions.cl");
    [DType::F32, DType::F64].map(|dtype| module(source, None, &[("T", dtype.into())], &[256]))
}

/// It has a mistake on line 3.
fn broken() -> String {
    module("KERNEL void broken(\n  i32 *a) {\n  a[0] = misspelt;\n}", None, &[], &[1])
}

#[test]
fn nvrtc_compiles_them_with_no_spill_or_contraction_and_names_their_lines() {
    for nvrtc in [nvrtc(13, 90), nvrtc(12, 80)].into_iter().flatten() {
        let options = [&nvrtc.options[..], &["--ptxas-options=-v".into()]].concat();
        let ptx = |source: &String| {
            let compilation = nvrtc.compiler.compile(source, &options).unwrap();
            let log = compilation.log();
            assert!(log.contains(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"), "{log}");
            String::from_utf8(compilation.ptx().unwrap()).unwrap()
        };
        unfused().iter().for_each(|source| assert_eq!(loose_arithmetic(&ptx(source)), [""; 0]));
        for source in &with_functions() {
            assert!(loose_arithmetic(&ptx(source)).iter().all(|opcode| opcode.starts_with("fma.rn.f")));
        }
        let error = nvrtc.compile(&broken()).unwrap_err();
        assert!(error.to_string().contains("broken.kernel(3): error"), "{error}");
    }
}

#[test]
fn nvrtc_finds_a_point_with_one_division_for_each_axis_after_the_first() {
    let Some(nvrtc) = nvrtc(13, 90) else { return };
    let divisions = |block: &[usize]| {
        let source = module(SEVERAL, Some("doubled_twice"), &[], block);
        let ptx = nvrtc.compiler.compile(&source, &nvrtc.options).unwrap().ptx().unwrap();
        // Each has one form for small grids and one for large.
        String::from_utf8(ptx).unwrap().matches("div.s64").count()
    };
    assert_eq!([&[256][..], &[32, 8], &[32, 4, 2]].map(divisions), [0, 1, 2]);
}

#[test]
fn hiprtc_compiles_them_with_no_spill_and_names_their_lines() {
    let Some((compiler, tools)) = rocm() else { return };
    for (number, source) in unfused().iter().chain(&with_functions()).enumerate() {
        // The Laplacian in phases comes first.
        for architecture in &ARCHITECTURES[..if number == 0 { 3 } else { 1 }] {
            let code = compiler.compile(source, &options(architecture)).unwrap().code().unwrap();
            let notes = notes(&tools, &code);
            for count in [".private_segment_fixed_size: 0 ", ".vgpr_spill_count: 0 "] {
                assert!(notes.contains(count), "{architecture}: {notes}");
            }
            assert!(disassemble(&tools, &code).contains("global_store"));
        }
    }
    let error = compiler.compile(&broken(), &options(ARCHITECTURES[0])).unwrap_err();
    assert!(error.to_string().contains("broken.kernel:3:"), "{error}");
}
