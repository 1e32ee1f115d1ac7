//! Runs one case of a test in a child, on a machine that the test sets up.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use devmath_emulator::Emulator;
use tempfile::TempDir;

use crate::support::skip;

const CASE_VARIABLE: &str = "DEVMATH_TEST_CASE";
const FINISHED: &str = "the case has finished";

/// A child runs the calling test again, passes over every case but its own, and exits after that one.
pub struct Child {
    case: String,
    pub command: Command,
    opencl_vendors: TempDir,
}

impl Child {
    /// It has no GPU, no OpenCL runtime, no launcher and no setting of OpenMP's.
    pub fn new(case: &str) -> Self {
        let mut child = Self::of(case, Command::new(std::env::current_exe().unwrap()));
        child.command.env("CUDA_VISIBLE_DEVICES", "-1").env("HIP_VISIBLE_DEVICES", "-1");
        child
    }

    /// The same with the emulator's GPUs.
    pub fn emulated(case: &str) -> Option<Self> {
        let emulator =
            Emulator::install().inspect_err(|why| skip("emulator", format_args!("{why:#}"))).ok()?;
        Some(Self::of(case, emulator.command(std::env::current_exe().unwrap())))
    }

    fn of(case: &str, mut command: Command) -> Self {
        const SETTINGS: &str = "DEVMATH_THREADS OMP GOMP_ KMP_ MV2_ MPI_ PMI PALS_ ALPS_ FLUX_ SLURM_ POCL_";
        for (name, _) in std::env::vars_os() {
            if SETTINGS.split(' ').any(|start| name.to_string_lossy().starts_with(start)) {
                command.env_remove(name);
            }
        }
        let opencl_vendors = tempfile::tempdir().unwrap();
        command.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]);
        command
            .env(CASE_VARIABLE, case)
            .env("OCL_ICD_VENDORS", opencl_vendors.path())
            .env("DEVMATH_CACHE", "off");
        Self { case: case.to_owned(), command, opencl_vendors }
    }

    /// Sets variables that are written as in a shell: `A=1 B=2`.
    pub fn with(mut self, variables: &str) -> Self {
        self.command.envs(variables.split_whitespace().map(|variable| variable.split_once('=').unwrap()));
        self
    }

    /// Adds `pocl`, `intel` or `rusticl`.
    pub fn with_opencl(mut self, name: &str) -> Option<Self> {
        let mut library = tool(name)?;
        if name == "intel" {
            self.command.env("LD_LIBRARY_PATH", library.join("lib"));
            library.push("lib/intel-ocl-cpu/libintelocl.so");
        }
        let icd = self.opencl_vendors.path().join(name).with_extension("icd");
        fs::write(icd, OsStr::as_encoded_bytes(library.as_ref())).unwrap();
        Some(self.with("RUSTICL_ENABLE=llvmpipe LP_CL=1"))
    }

    /// What the child wrote to standard error. In another case's child it is `None`.
    pub fn run(mut self, work: impl FnOnce()) -> Option<String> {
        match std::env::var(CASE_VARIABLE) {
            Ok(case) if case == self.case => {
                drop(self);
                work();
                println!("{FINISHED}");
                std::process::exit(0)
            }
            Ok(_) => None,
            Err(_) => {
                let output = self.command.output().unwrap();
                let (out, log) =
                    (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
                let (case, status) = (&self.case, output.status);
                assert!(status.success() && out.contains(FINISHED), "{case}: {status}\n{out}\n{log}");
                Some(log.into_owned())
            }
        }
    }
}

fn tool(name: &str) -> Option<PathBuf> {
    let path = std::env::var_os("DEVMATH_TOOLS")
        .and_then(|tools| PathBuf::from(tools).join(name).canonicalize().ok());
    if path.is_none() {
        skip(name, "it is not in the folder DEVMATH_TOOLS, which `.ci/install FOLDER` fills");
    }
    path
}
