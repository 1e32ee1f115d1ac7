//! The command as a user runs it, on machines set up in different ways.

mod bench;
mod cache;
mod compiler;
mod no_device;
mod opencl_runtimes;
mod usage;

use std::process::{Command, Output};

use serde_json::Value;

/// The command, with none of devmath's settings from the caller's environment and no kernel cache.
fn devmath(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_devmath"));
    std::env::vars_os()
        .filter(|(name, _)| name.to_string_lossy().starts_with("DEVMATH_"))
        .for_each(|(name, _)| _ = command.env_remove(name));
    command.args(arguments).env("DEVMATH_CACHE", "off");
    command
}

#[derive(Debug)]
struct Run {
    status: i32,
    out: String,
    log: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let (out, log) =
            (String::from_utf8(output.stdout).unwrap(), String::from_utf8_lossy(&output.stderr).into_owned());
        Self { status: output.status.code().unwrap_or_else(|| panic!("{}: {log}", output.status)), out, log }
    }
}

impl Run {
    fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    /// A backend's part of the JSON output.
    fn backend(&self, name: &str) -> Value {
        let report: Value = serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("{self:?}"));
        report["backends"].as_array().unwrap().iter().find(|backend| backend["name"] == name).unwrap().clone()
    }
}
