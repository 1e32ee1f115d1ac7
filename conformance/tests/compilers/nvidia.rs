use std::process::Command;

use devmath::hal::Program;
use devmath_conformance::tool;
use devmath_cuda::nvrtc::Nvrtc;
use devmath_gpu::SharedLibrary;

use crate::spills::fuses;
use crate::{NAMED, every_kind, module, multiply_adds, programs, read_with, section, streams};

fn try_nvrtc(major: i32, driver_major: i32, capability: i32) -> Option<devmath::Result<Nvrtc>> {
    let file = tool(&format!("nvrtc{major}"))?.join(format!("libnvrtc.so.{major}"));
    // SAFETY: the library is NVRTC.
    Some(unsafe { Nvrtc::new(SharedLibrary::load(&file).unwrap(), driver_major, capability) })
}

pub fn nvrtc(major: i32, capability: i32) -> Option<Nvrtc> {
    try_nvrtc(major, major, capability).map(Result::unwrap)
}

/// The instructions that do not round as the promise requires. Without `.rn`, ptxas may still contract.
pub fn loose_arithmetic(ptx: &str) -> Vec<&str> {
    let is_loose = |opcode: &&str| {
        let parts: Vec<&str> = opcode.split('.').collect();
        let is_float = parts.iter().any(|part| ["f32", "f64"].contains(part));
        let must_round = ["add", "sub", "mul", "div", "sqrt", "rcp"].contains(&parts[0]);
        is_float
            && (["fma", "mad"].contains(&parts[0])
                || parts.contains(&"ftz")
                || must_round && !parts.contains(&"rn"))
    };
    ptx.split_whitespace().filter(is_loose).collect()
}

fn has_128_bit_load(ptx: &str) -> bool {
    let is_wide = |opcode: &str| {
        opcode.contains(".v2.") && opcode.ends_with("64") || opcode.contains(".v4.") && opcode.ends_with("32")
    };
    ptx.split_whitespace().any(|opcode| opcode.starts_with("ld.global") && is_wide(opcode))
}

/// Compiles a module, and gives what is wrong with its kernels.
fn faults(nvrtc: &Nvrtc, programs: &[Program], with_others: bool) -> Vec<String> {
    let (source, names) = module(programs, with_others);
    let options = [&nvrtc.options[..], &["--ptxas-options=-v".into()]].concat();
    let compilation = nvrtc.compiler.compile(&source, &options).unwrap();
    let (ptx, log) = (String::from_utf8(compilation.ptx().unwrap()).unwrap(), compilation.log());
    assert!(compilation.cubin().unwrap().starts_with(b"\x7fELF"));

    // Only the kernels of programs that ask for fused operations may have any.
    let mut unfused = ptx.clone();
    for (_, name) in programs.iter().zip(&names).filter(|(program, _)| fuses(program)) {
        let code = section(&ptx, &format!(".entry {name}("), ".entry");
        unfused = unfused.replace(code, &code.replace("fma.rn.f", ""));
    }
    let mut faults: Vec<String> = loose_arithmetic(&unfused).into_iter().map(String::from).collect();
    let loading = ptx.split(".entry").filter(|code| code.contains("ld.global")).count();
    assert!(loading > programs.len() / 2, "loads are spelled in a way that this test does not know");
    for (program, name) in programs.iter().zip(&names) {
        let memory = " ".to_owned() + section(&log, &format!("Function properties for {name}\n"), "\n");
        if NAMED.contains(program)
            && !memory.ends_with(" 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads")
        {
            faults.push(format!("{name}:{memory} in {:?}", program.operands()));
        }
        // An integer a - a needs no load at all.
        let code = section(&ptx, &format!(".entry {name}("), ".entry");
        if streams(program) && code.contains("ld.global") && !has_128_bit_load(code) {
            faults.push(format!("no 128-bit load in {name} of {:?}", program.operands()));
        }
    }
    faults
}

#[test]
fn nvrtc_13_compiles_every_kernel_for_sm_90_with_wide_loads_and_no_spill_or_contraction() {
    let Some(nvrtc) = nvrtc(13, 90) else { return };
    let all = programs(&[""]);
    assert!(all.iter().filter(|program| streams(program)).count() > 300);
    let faults: Vec<String> = all.chunks(48).flat_map(|batch| faults(&nvrtc, batch, true)).collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn nvrtc_12_compiles_every_kind_of_kernel_for_sm_80_likewise() {
    let Some(nvrtc) = nvrtc(12, 80) else { return };
    assert_eq!(faults(&nvrtc, &every_kind(), true), Vec::<String>::new());
}

#[test]
fn without_our_options_the_contraction_check_fails() {
    for mut control in [nvrtc(13, 90), nvrtc(12, 80)].into_iter().flatten() {
        control.options.truncate(1);
        for program in multiply_adds() {
            assert!(faults(&control, &[program], false).iter().any(|fault| fault.starts_with("fma.")));
        }
    }
}

/// The listing for sm_90, and the names of the programs' kernels.
pub fn machine_code(programs: &[Program]) -> Option<(String, Vec<String>)> {
    let (Some(nvrtc), Some(tools)) = (nvrtc(13, 90), tool("cuobjdump")) else { return None };
    let ((source, names), mut cuobjdump) = (module(programs, false), Command::new(tools.join("cuobjdump")));
    Some((
        read_with(cuobjdump.env("NVDISASM_PATH", &tools).arg("-sass"), &nvrtc.compile(&source).unwrap()),
        names,
    ))
}

#[test]
fn the_machine_code_keeps_the_wide_accesses_and_has_no_fused_operation() {
    let programs = multiply_adds();
    let Some((listing, names)) = machine_code(&programs) else { return };
    for (program, name) in programs.iter().zip(names) {
        let code = section(&listing, &format!("Function : {name}\n"), "Function :");
        assert!(code.matches("LDG.E.128").count() >= 4, "{name} has few wide loads in flight");
        assert!(code.contains("STG.E.128") || !program.reductions().is_empty(), "{name} has no wide store");
        assert!(!code.contains(" FFMA") && !code.contains(" DFMA"), "{name}");
    }
}

#[test]
fn gathers_and_scatters_load_all_their_indices_first() {
    let Some((listing, names)) = machine_code(&crate::gathers_and_scatters()) else { return };
    for name in names {
        let code = section(&listing, &format!("Function : {name}\n"), "Function :");
        let letter = |word: &str| match word {
            "LDG.E" => Some('i'),
            _ if word.starts_with("LDG") => Some('l'),
            _ => word.starts_with("STG").then_some('s'),
        };
        let accesses = String::from_iter(code.split_whitespace().filter_map(letter));
        // There is a path for whole aligned tiles, and one for the rest. Only between them may a load follow a store.
        assert_eq!(accesses.matches("si").count() + accesses.matches("sl").count(), 1, "{name}: {accesses}");
        assert!(!name.contains("gather") || !accesses.contains("li"), "{name}: {accesses}");
    }
}

#[test]
fn a_compiler_is_matched_to_the_driver_and_the_device() {
    let (Some(too_new), Some(volta)) = (try_nvrtc(13, 12, 90), try_nvrtc(13, 13, 70)) else { return };
    assert!(too_new.unwrap_err().to_string().contains("too new for a driver of CUDA 12"));
    assert!(volta.unwrap_err().to_string().contains("no longer compiles for sm_70"));

    let (Some(volta), Some(future)) = (try_nvrtc(12, 13, 70), nvrtc(12, 990)) else { return };
    let (source, _) = module(&multiply_adds()[..1], false);
    assert!(volta.unwrap().compile(&source).unwrap().starts_with(b"\x7fELF"));
    let ptx = future.compile(&source).unwrap();
    assert!(ptx.ends_with(b"\0") && String::from_utf8(ptx).unwrap().contains(".target sm_"));
    assert!(future.compile("not a program").unwrap_err().to_string().contains("devmath.cu(1)"));
}
