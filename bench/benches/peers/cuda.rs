//! The rows of the `cuda` backend.

use std::time::Duration;

use devmath_bench::Size;
use devmath_bench::workload::device_copy;
use devmath_bench::workload::matrices::{PATTERNS, line_solves, product};

use crate::bare_launch;
use crate::cublas::CuBlas;
use crate::cusparse::CuSparse;
use crate::routine::Routine;
use crate::station::{Loaded, Station};
use crate::table::{Line, Row, Target};

const LARGE: Size = Size(1 << 30);

pub fn measure(station: &Station<'_>) -> anyhow::Result<()> {
    station.scaling(Size(LARGE.0 / 4))?;

    let row = Row { name: "cuda/routines", baseline: "device copy", target: Target::Each(0.95) };
    let routines = Routine::all().map(|routine| (routine.name(), routine));
    station.against_ours(&row, LARGE, routines, |arrays, routine| {
        Ok([routine.workload(arrays)?, device_copy(arrays)?])
    })?;

    let cublas = Loaded::new();
    let row = Row { name: "cuda/cublas", baseline: "cuBLAS", target: Target::Each(1.0) };
    station.against_peer(&row, LARGE, Routine::of_blas(), || station.with_peer(&cublas, CuBlas::load))?;

    matrices(station)?;
    station.exact_sums(LARGE, [Target::Each(0.8), Target::Unset])?;
    station.transposes("device copy", [Target::Overall { median: 0.85, least: 0.5 }; 2])?;
    launch(station)
}

fn matrices(station: &Station<'_>) -> anyhow::Result<()> {
    let cusparse = Loaded::new();
    let cusparse = || station.with_peer(&cusparse, CuSparse::load);
    let row = Row { name: "cuda/cusparse/product", baseline: "cuSPARSE", target: Target::Unset };
    let patterns = PATTERNS.map(|(name, pattern)| (name.to_owned(), pattern));
    station.table.measure(&row, patterns, cusparse, |&(ctx, cusparse), pattern| {
        let (size, arrays) = station.arrays(ctx, LARGE)?;
        let (ours, csr) = product(&arrays, pattern)?;
        let theirs = cusparse.product(&ours, &csr)?;
        station.compare(ctx, size, &[ours, theirs], Duration::ZERO)
    })?;
    let row = Row { name: "cuda/cusparse/lines", baseline: "a copy and cuSPARSE", target: Target::Unset };
    station.table.measure(&row, [("0".to_owned(), ())], cusparse, |&(ctx, cusparse), ()| {
        let (size, arrays) = station.arrays(ctx, LARGE)?;
        let (ours, side) = line_solves(&arrays, 0, false)?;
        let theirs = cusparse.lines(&ours, side)?;
        station.compare(ctx, size, &[ours, theirs], Duration::ZERO)
    })?;
    station.cg_iterations()?;
    station.line_solves(LARGE, [Target::Unset; 2])
}

/// The time for each of many launches that are queued without a wait.
fn launch(station: &Station<'_>) -> anyhow::Result<()> {
    let (name, baseline, target) = ("cuda/launch/add2s2", "bare launch", "under 1 µs more");
    if !station.table.wants(name) {
        return Ok(());
    }
    let Some(ctx) = station.table.or_skip(name, baseline, target, station.context()) else { return Ok(()) };
    let (size, arrays) = station.arrays(ctx, Size(8))?;
    let ours = Routine::named(&["add2s2"])[0].workload(&arrays)?;
    let comparison = station.timer.compare(ctx, &ours, &bare_launch::workload(ctx, &ours)?)?;
    let extra = comparison.extra_seconds;
    station.table.print(&Line {
        work: format!("`{name}`"),
        size: size.to_string(),
        baseline: baseline.to_owned(),
        result: format!("{:+.2} µs, of {:.2} µs", 1e6 * extra.median, 1e6 * comparison.seconds.median),
        quartiles: format!("{:+.2} to {:+.2} µs", 1e6 * extra.low, 1e6 * extra.high),
        target: target.to_owned(),
        is_met: Some(extra.median < 1e-6),
        ..Line::default()
    });
    Ok(())
}
