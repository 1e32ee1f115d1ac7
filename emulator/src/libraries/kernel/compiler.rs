//! From kernel text to a shared object, through g++ and a cache that every process shares.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::process::Command;
use std::sync::LazyLock;

use crate::libraries::hardware::Vendor;
use crate::libraries::image::digest;

const PRELUDE: &str = include_str!("prelude.h");

const LANGUAGE: &str = "-xc++ -std=gnu++17 -nostdinc -w -fmax-errors=10";

/// The thread sanitizer's instrumentation reports each access, and the prelude takes those reports.
const CODE: &str = "-pipe -shared -fPIC -fvisibility=hidden -fno-exceptions -fno-asynchronous-unwind-tables \
    -fno-math-errno -fno-strict-aliasing -fsanitize=thread,alignment,bounds,integer-divide-by-zero \
    -fno-sanitize-recover=all --param=tsan-instrument-func-entry-exit=0";

const LINKING: &str = "-nostdlib -s -Wl,-z,defs -lc";

/// g++'s version, or why it cannot be used.
static VERSION: LazyLock<Result<String, String>> = LazyLock::new(|| {
    let answer = |flags: &str| gxx(flags, "").map_err(|error| format!("cannot run g++: {error}"))?;
    answer(&format!("{LANGUAGE} {CODE} -fsyntax-only -"))
        .map_err(|log| format!("the emulator needs g++ 11 or later: {}", log.trim()))?;
    answer("--version")
});

#[derive(Clone, Copy)]
pub struct Options {
    pub vendor: Vendor,
    /// Whether a multiplication and an addition may be fused.
    pub contracts: bool,
}

pub fn check_compiler() -> anyhow::Result<()> {
    VERSION.as_ref().map(drop).map_err(|reason| anyhow::anyhow!("{reason}"))
}

/// The shared object, or the compiler's log.
pub fn compile(source: &str, options: Options) -> io::Result<Result<Vec<u8>, String>> {
    let version = VERSION.as_deref().map_err(|reason| io::Error::other(reason.clone()))?;
    let text = format!("{}{PRELUDE}#line 1 \"kernel\"\n{source}\n", vendor_macros(options.vendor));
    let flags = format!("{LANGUAGE} {CODE} {}", arithmetic(options.contracts));
    let folder = super::work_folder()?;
    let entry =
        |text: &str| folder.join(format!("{:016x}.so", digest((version, &flags, LINKING, source, text))));

    let cached = entry(&text);
    if !cached.exists() {
        let expanded = match gxx(&format!("{LANGUAGE} -E -P -DEMULATOR_FINDING_KERNELS -"), &text)? {
            Ok(expanded) => expanded,
            Err(log) => return Ok(Err(log)),
        };
        // Most kernels expand alike for both vendors, and then one compilation serves both.
        let shared = entry(&format!("{PRELUDE}{expanded}"));
        // Whoever comes second waits for the first, instead of doing the same work.
        let turn = File::create(shared.with_extension("lock"))?;
        turn.lock()?;
        if !shared.exists() {
            let unfinished = shared.with_extension("part");
            let mut command = gxx_command(&format!("{flags} - {LINKING} -o"));
            if let Err(log) = run(command.arg(&unfinished), &(text + &exports(&expanded)))? {
                return Ok(Err(log));
            }
            std::fs::rename(unfinished, &shared)?;
        }
        if !cached.exists() {
            std::fs::hard_link(shared, &cached)?;
        }
    }
    std::fs::read(cached).map(Ok)
}

fn vendor_macros(vendor: Vendor) -> &'static str {
    match vendor {
        Vendor::Nvidia => "#define __CUDACC__ 1\n#define __CUDACC_RTC__ 1\n",
        Vendor::Amd => "#define __HIP__ 1\n#define __HIPCC__ 1\n#define __HIPCC_RTC__ 1\n",
    }
}

/// g++ contracts only at -O2, and only if it may use the instruction.
fn arithmetic(contracts: bool) -> &'static str {
    match contracts {
        false => "-Og -ffp-contract=off",
        #[cfg(target_arch = "x86_64")]
        true if is_x86_feature_detected!("fma") => "-O2 -ffp-contract=fast -mfma",
        true => "-O2 -ffp-contract=fast",
    }
}

/// A line for each kernel in preprocessed text, which exports its signature and its launch bounds.
fn exports(expanded: &str) -> String {
    let export = |declaration: &str| {
        let (mut head, mut rest) = declaration.split_once('(')?;
        let mut bounds = "";
        if head.trim_end().ends_with("__launch_bounds__") {
            let mut depth = 1;
            (bounds, rest) = rest.split_once(|c| {
                depth += i32::from(c == '(') - i32::from(c == ')');
                depth == 0
            })?;
            head = rest.split_once('(')?.0;
        }
        Some(format!("EMULATOR_EXPORT({}, {bounds})\n", head.split_whitespace().next_back()?))
    };
    expanded.split("__global__").skip(1).filter_map(export).collect()
}

fn gxx(flags: &str, input: &str) -> io::Result<Result<String, String>> {
    run(&mut gxx_command(flags), input)
}

fn gxx_command(flags: &str) -> Command {
    let mut command = Command::new("g++");
    command.args(flags.split_whitespace());
    command
}

/// What a command prints: its output if it succeeds, and its errors if not.
fn run(command: &mut Command, input: &str) -> io::Result<Result<String, String>> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes())?;
    file.rewind()?;
    let output = command.stdin(file).output()?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Ok(if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) })
}

#[cfg(test)]
mod tests {
    #[test]
    fn kernels_are_found_with_and_without_launch_bounds() {
        let text = "extern \"C\" __global__ void __launch_bounds__((1 + 1) * 64, 2) first (int x) {}\n\
                    static int helper(int x) { return x; }\n\
                    extern \"C\" __global__ void\nsecond() {}";
        assert_eq!(
            super::exports(text),
            "EMULATOR_EXPORT(first, (1 + 1) * 64, 2)\nEMULATOR_EXPORT(second, )\n"
        );
    }
}
