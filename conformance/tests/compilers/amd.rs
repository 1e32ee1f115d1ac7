use std::path::{Path, PathBuf};
use std::process::Command;

use devmath::hal::Program;
use devmath_conformance::tool;
use devmath_gpu::{RuntimeCompiler, SharedLibrary};
use devmath_hip::hiprtc::{check_known, options};

use crate::{NAMED, every_kind, module, multiply_adds, read_with, section, streams};

pub const ARCHITECTURES: [&str; 3] = ["gfx90a:sramecc+:xnack-", "gfx942", "gfx1100"];

/// hiprtc, and the folder of LLVM's tools.
pub fn rocm() -> Option<(RuntimeCompiler, PathBuf)> {
    let home = tool("rocm6")?;
    // SAFETY: the library is hiprtc.
    let compiler = unsafe {
        RuntimeCompiler::new(SharedLibrary::load(&home.join("lib/libhiprtc.so.6")).unwrap(), "hiprtc")
    };
    Some((compiler.unwrap(), home.join("bin")))
}

pub fn disassemble(tools: &Path, code: &[u8]) -> String {
    read_with(Command::new(tools.join("llvm-objdump")).arg("--disassemble"), code)
}

/// What the code says of its kernels, as one line.
pub fn notes(tools: &Path, code: &[u8]) -> String {
    let notes = read_with(Command::new(tools.join("llvm-readelf")).arg("--notes"), code);
    notes.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The listing for gfx90a, and the names of the programs' kernels.
pub fn machine_code(programs: &[Program]) -> Option<(String, Vec<String>)> {
    let ((compiler, tools), (source, names)) = (rocm()?, module(programs, false));
    let code = compiler.compile(&source, &options(ARCHITECTURES[0])).unwrap().code().unwrap();
    Some((disassemble(&tools, &code), names))
}

pub fn kernel<'a>(listing: &'a str, name: &str) -> &'a str {
    section(listing, &format!("<{name}>:\n"), ">:\n")
}

fn is_contracted(code: &str) -> bool {
    let is_fused = |word: &str| ["fma", "mad_f", "mac_f"].iter().any(|part| word.contains(part));
    code.split_whitespace().any(|word| word.starts_with("v_") && is_fused(word))
}

#[test]
fn hiprtc_compiles_every_kind_of_kernel_with_wide_loads_and_no_spill() {
    let Some((compiler, tools)) = rocm() else { return };
    let programs = every_kind();
    let (source, names) = module(&programs, true);
    let mut faults = Vec::new();
    for architecture in ARCHITECTURES {
        let code = compiler.compile(&source, &options(architecture)).unwrap().code().unwrap();
        let (listing, notes) = (disassemble(&tools, &code), notes(&tools, &code));
        for (program, name) in programs.iter().zip(&names).filter(|(program, _)| NAMED.contains(program)) {
            let usage = section(&notes, &format!(".name: {name} "), ".wavefront_size");
            let in_registers = [".private_segment_fixed_size: 0 ", ".vgpr_spill_count: 0 "]
                .iter()
                .all(|count| usage.contains(count));
            faults
                .extend((!in_registers).then(|| format!("{architecture} {:?}: {usage}", program.operands())));
            let has_wide_load = ["global_load_dwordx4", "global_load_b128"]
                .iter()
                .any(|load| kernel(&listing, name).contains(load));
            faults.extend(
                (streams(program) && !has_wide_load)
                    .then(|| format!("{architecture}: no 128-bit load in {:?}", program.operands())),
            );
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn hiprtc_contracts_only_without_our_options() {
    let Some((compiler, tools)) = rocm() else { return };
    let (source, names) = module(&multiply_adds(), false);
    for architecture in ARCHITECTURES {
        let ours = options(architecture);
        for (options, contracts) in [(&ours[..], false), (&ours[..1], true)] {
            let listing = disassemble(&tools, &compiler.compile(&source, options).unwrap().code().unwrap());
            for name in &names {
                assert_eq!(is_contracted(kernel(&listing, name)), contracts, "{name} with {options:?}");
            }
        }
    }
}

#[test]
fn gathers_and_scatters_load_all_their_indices_first() {
    let Some((listing, names)) = machine_code(&crate::gathers_and_scatters()) else { return };
    for name in names {
        let letter = |word: &str| match word {
            "global_load_dword" => Some('i'),
            _ if word.starts_with("global_load") => Some('l'),
            _ => word.starts_with("global_store").then_some('s'),
        };
        let accesses = String::from_iter(kernel(&listing, &name).split_whitespace().filter_map(letter));
        assert!(
            accesses.starts_with("iiii") && !accesses.trim_start_matches('i').contains('i'),
            "{name}: {accesses}"
        );
    }
}

#[test]
fn an_architecture_newer_than_hiprtc_is_refused_before_it_can_crash() {
    let Some((compiler, _)) = rocm() else { return };
    ARCHITECTURES.into_iter().for_each(|architecture| check_known(&compiler, architecture).unwrap());
    let error = check_known(&compiler, "gfx950:sramecc+").unwrap_err();
    assert!(error.to_string().contains("does not know gfx950; install a newer ROCm"), "{error}");
}
