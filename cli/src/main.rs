//! The `devmath` command.

mod bench;
mod conformance;
mod devices;
mod info;
mod junit;

use std::fmt::Display;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{ArgAction, Parser, Subcommand};
use tracing_subscriber::filter::LevelFilter;

/// Shows, tests and measures the devices that devmath can use on this machine.
#[derive(Parser)]
#[command(name = "devmath", version)]
struct Arguments {
    /// Log to standard error: once for device selection, twice for compilation, three times for kernel source
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List each backend with its devices and capabilities, or why it is unavailable
    Info(info::Options),
    /// Run the bit-for-bit test matrix; the exit status is 1 if a case fails
    Conformance(conformance::Options),
    /// Measure bandwidth beside the device's own copy rate; the exit status is 1 if a result is wrong
    Bench(bench::Options),
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let levels = [LevelFilter::WARN, LevelFilter::INFO, LevelFilter::DEBUG, LevelFilter::TRACE];
    let level = levels[usize::from(arguments.verbose).min(levels.len() - 1)];
    // The subscriber would report a failed write with `eprintln!`.
    let to_stderr = tracing_subscriber::fmt().with_writer(std::io::stderr).log_internal_errors(false);
    // A mistake in the setting is reported where a device is opened.
    if arguments.verbose > 0 || !devmath::start_ranges().unwrap_or(false) {
        to_stderr.with_max_level(level).without_time().init();
    }

    let mut out = std::io::stdout();
    let outcome = match arguments.command {
        Command::Info(options) => info::run(&options, &mut out).map(|()| true),
        Command::Conformance(options) => conformance::run(&options, &mut out),
        Command::Bench(options) => bench::run(&options, &mut out),
    };
    match outcome {
        Ok(true) => return ExitCode::SUCCESS,
        Ok(false) => {}
        // The reader, such as `head`, has seen all that it wants.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) => {}
        Err(error) => tell(format_args!("devmath: {error:#}")),
    }
    ExitCode::FAILURE
}

/// Writes a line to standard error. `eprintln!` would panic if that is full.
fn tell(line: impl Display) {
    let _ = writeln!(std::io::stderr(), "{line}");
}
