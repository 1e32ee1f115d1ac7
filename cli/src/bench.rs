//! `devmath bench`.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};
use devmath::Context;
use devmath_bench::{Report, Size, Suite, plot};
use serde_json::json;

use crate::devices;

#[derive(clap::Args)]
pub struct Options {
    /// A device to measure, written as for DEVMATH_BACKEND; may be repeated [default: every available backend
    /// but reference]
    #[arg(long, value_name = "SPEC")]
    backend: Vec<String>,
    /// Run only the cases whose name contains this, such as add2s2 or transpose/
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// The size of the largest array, such as 64K or 1G; transposes shrink to fit [default: 256M for vectors,
    /// and whole transposes]
    #[arg(long, value_name = "SIZE")]
    max_bytes: Option<Size>,
    /// The least size of a sweep, which goes down from the largest in steps of four
    #[arg(long, value_name = "SIZE", default_value = "4K")]
    min_bytes: Size,
    /// Sweep the sizes for every routine and transfer, and not only for a few
    #[arg(long)]
    sweep: bool,
    /// How many times to time each case
    #[arg(long, value_name = "N", default_value_t = 7, value_parser = clap::value_parser!(u8).range(1..=99))]
    rounds: u8,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Also draw bandwidth against size
    #[arg(long, value_name = "FILE.svg")]
    plot: Option<PathBuf>,
}

/// Gives whether every case that ran gave the right results.
pub fn run(options: &Options, out: &mut impl Write) -> anyhow::Result<bool> {
    let suite = Suite {
        filter: options.filter.clone().unwrap_or_default(),
        min_bytes: options.min_bytes,
        max_bytes: options.max_bytes,
        sweeps_all: options.sweep,
        rounds: options.rounds.into(),
    };
    let filter = &suite.filter;
    ensure!(
        !suite.names().is_empty(),
        "no case's name contains {filter:?}; a name reads like stream/add2s2/f64"
    );
    let contexts = devices::open(&options.backend, &["reference"])?;
    let cannot_write = |path: &Path| format!("cannot write {}", path.display());
    if let Some(path) = &options.plot {
        // A bad path is refused before the long run, and an earlier plot survives a run that is cut short.
        File::options().append(true).create(true).open(path).with_context(|| cannot_write(path))?;
    }

    if cfg!(debug_assertions) {
        crate::tell(
            "devmath: this is a debug build, whose host loops are several times slower; build with --release",
        );
    }
    let reports = contexts.iter().map(|context| measure(&suite, context)).collect::<Result<Vec<_>, _>>()?;
    // Neither output is lost to a failure of the other.
    let plotted = options
        .plot
        .as_ref()
        .map_or(Ok(()), |path| std::fs::write(path, plot(&reports)?).with_context(|| cannot_write(path)));
    if options.json {
        writeln!(out, "{:#}", json!({ "backends": reports.iter().map(Report::json).collect::<Vec<_>>() }))?;
    } else {
        write!(out, "{}", reports.iter().map(Report::to_string).collect::<Vec<_>>().join("\n"))?;
    }
    plotted?;
    Ok(reports.iter().all(|report| report.failures.is_empty()))
}

fn measure(suite: &Suite, context: &Context) -> anyhow::Result<Report> {
    let bar = devices::progress(context);
    let report = suite.run(context, |name, done, count| {
        bar.set_length(count as u64);
        bar.set_position(done as u64);
        bar.set_message(name.to_owned());
    });
    bar.finish_and_clear();
    report
}
