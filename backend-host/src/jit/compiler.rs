//! The system's C compiler: which it is, and how it is called.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use devmath_codegen::setting::as_path;
use devmath_hal::InstructionSet;

use super::supervised::{self, Ending};
use crate::simd::{self, Simd, with_simd};

const VARIABLE: &str = "DEVMATH_CC";

const OPTIONS: &[&str] = &[
    "-std=gnu11",
    "-O3",
    // The same bits, also from a wrapper that puts fast math in front of these.
    "-fno-fast-math",
    "-ffp-contract=off",
    // Without it, roots are not vectorised.
    "-fno-math-errno",
    // Linking needs no C library, and brings in no start-up code.
    "-fno-stack-protector",
    "-fPIC",
    "-shared",
    "-nostdlib",
];

/// A source, with the options that it needs beside every source's.
pub struct Job {
    pub source: String,
    /// Each list is tried in turn, until the source compiles.
    pub attempts: Vec<Vec<&'static str>>,
}

impl Job {
    pub fn new(source: String, options: &[&'static str], instructions: InstructionSet) -> Self {
        let attempts =
            simd::c_attempts(instructions, &source).into_iter().map(|more| [options, &more].concat());
        Self { attempts: attempts.collect(), source }
    }

    /// All that decides the output beside the compiler's identity.
    pub fn key(&self) -> String {
        format!("{:?}\n{}", self.attempts, self.source)
    }
}

pub struct Compiler {
    program: PathBuf,
    /// The user's own, as in `DEVMATH_CC="ccache gcc"`, and then ours.
    options: Vec<OsString>,
    /// All that its output depends on, found without running it.
    pub identity: String,
}

impl Compiler {
    pub fn from_env(instructions: InstructionSet) -> Result<Self, String> {
        let setting = as_path(&std::env::var_os(VARIABLE).unwrap_or_default(), std::env::home_dir());
        let text = setting.to_string_lossy();
        // A path with a space in it is a path if there is such a file.
        let mut words: Vec<OsString> = match setting.is_file() {
            true => vec![setting.clone().into()],
            false => text.split_whitespace().map(OsString::from).collect(),
        };
        let name = if words.is_empty() { "cc".into() } else { words.remove(0) };
        let program = find(&name).ok_or_else(|| {
            format!("there is no C compiler {name:?}; install one, or name one with {VARIABLE}")
        })?;
        let target = with_simd!(instructions, S => S::C_OPTIONS);
        words.extend(OPTIONS.iter().chain(target).map(OsString::from));
        let files = std::iter::once(program.clone()).chain(words.first().and_then(|word| find(word)));
        let stamps: Vec<_> = files.map(|file| stamp(&file)).collect();
        let identity = format!("{} {program:?} {stamps:?} {words:?}", std::env::consts::ARCH);
        Ok(Self { program, options: words, identity })
    }

    /// Gives a shared object. All files are made in `workspace`, which is a new folder.
    pub fn compile(&self, job: &Job, workspace: &Path, limit: Duration) -> Result<Vec<u8>, Failure> {
        let attempt = |options: &Vec<&str>| self.attempt(&job.source, options, workspace, limit);
        job.attempts[1..].iter().fold(attempt(&job.attempts[0]), |outcome, options| match outcome {
            Err(Failure::Rejected { .. }) => attempt(options),
            settled => settled,
        })
    }

    fn attempt(
        &self,
        source: &str,
        options: &[&str],
        workspace: &Path,
        limit: Duration,
    ) -> Result<Vec<u8>, Failure> {
        let [input, output, log] = ["loops.c", "loops.so", "log"].map(|name| workspace.join(name));
        let run = || {
            std::fs::write(&input, source)?;
            let (mut command, log) = (Command::new(&self.program), File::create(&log)?);
            command.args(&self.options).arg(&input).args(options).arg("-o").arg(&output);
            // Errors are found in the log by their English words.
            command.env("TMPDIR", workspace).env("LC_ALL", "C");
            // Clang needs no such option, and vectorises nothing with it.
            command.env("CCC_OVERRIDE_OPTIONS", "#x-frounding-math");
            supervised::run(
                command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log),
                workspace,
                limit,
            )
        };
        match run().map_err(|error| format!("{self} cannot be run: {error}"))? {
            Ending::TimedOut => Err(Failure::Hung(format!("{self} did not finish in {} s", limit.as_secs()))),
            Ending::Failed(status) => {
                let log = String::from_utf8_lossy(&std::fs::read(&log).unwrap_or_default())
                    .replace(&*input.to_string_lossy(), "loops.c");
                Err(Failure::Rejected { outcome: format!("{self} failed ({status})"), log })
            }
            Ending::Finished => match std::fs::read(&output) {
                Ok(binary) if is_cut_short(&binary) => {
                    Err(format!("{self} left its output unfinished").into())
                }
                read => read.map_err(|error| format!("{self} left no output: {error}").into()),
            },
        }
    }
}

/// Why there is no code.
pub enum Failure {
    Hung(String),
    /// The compiler ran, and found fault.
    Rejected {
        outcome: String,
        log: String,
    },
    Other(String),
}

impl From<String> for Failure {
    fn from(reason: String) -> Self {
        Self::Other(reason)
    }
}

impl From<Failure> for String {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Hung(reason) | Failure::Other(reason) => reason,
            Failure::Rejected { outcome, log } => {
                let cause = log.lines().find(|line| line.contains("error")).or(log.lines().next());
                outcome + &cause.map(|line| format!(": {line:.300}")).unwrap_or_default()
            }
        }
    }
}

/// Whether an ELF file lacks the table of sections that ends it. Loading such a file kills the process.
fn is_cut_short(binary: &[u8]) -> bool {
    let Some(header) = binary.first_chunk::<64>().filter(|header| header.starts_with(b"\x7fELF")) else {
        return false;
    };
    let half = |at: usize| u64::from(u16::from_ne_bytes([header[at], header[at + 1]]));
    let table: u64 = bytemuck::pod_read_unaligned(&header[40..48]);
    table.saturating_add(half(58) * half(60)) > binary.len() as u64
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.program.display().fmt(f)
    }
}

/// The file that a shell would run. Its links are not followed, since a wrapper may go by its own name.
fn find(name: &OsStr) -> Option<PathBuf> {
    let found = match Path::new(name).components().count() {
        1 => std::env::split_paths(&std::env::var_os("PATH")?)
            .map(|folder| folder.join(name))
            .find(|file| supervised::is_executable(file))?,
        _ => Some(PathBuf::from(name)).filter(|file| file.is_file())?,
    };
    std::path::absolute(found).ok()
}

/// What changes when a program is replaced.
fn stamp(file: &Path) -> impl fmt::Debug + use<> {
    file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()))
}
