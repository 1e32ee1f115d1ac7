//! The rows of scripts on `host`, compiled and interpreted.

use std::time::Instant;

use devmath::hal::Backend;
use devmath::{Argument, Context, Script, Variable};
use devmath_bench::workload::SCRIPTED;
use devmath_bench::{Size, Spread};
use devmath_host::{Host, Jit};

use crate::station::Station;
use crate::table::{Line, Row, Target};

const SIZES: [(&str, Size); 2] = [("small", Size(8 << 14)), ("large", Size(8 << 24))];

pub fn measure(station: &Station<'_>) -> anyhow::Result<()> {
    for (way, jit, targets) in
        [("compiled", Jit::Required, [0.9, 0.9]), ("interpreted", Jit::Off, [0.35, 0.7])]
    {
        let station = station.on(open(jit)?);
        for ((size_name, size), target) in SIZES.into_iter().zip(targets) {
            let name = &format!("host/script/{way}/{size_name}");
            let row = Row { name, baseline: "the formula in Rust", target: Target::Each(target) };
            let has_compiler =
                || if jit == Jit::Off { Ok(String::new()) } else { host(jit).survey_compiler() };
            if SCRIPTED.iter().any(|(work, _)| station.table.wants(&format!("{name}/{work}")))
                && station.table.or_skip(name, row.baseline, "", has_compiler()).is_some()
            {
                station.against_ours(&row, size, SCRIPTED, |arrays, pair| pair(arrays))?;
            }
        }
    }
    first_call(station)
}

fn host(jit: Jit) -> Host {
    let mut host = Host::default();
    host.jit = Some(jit);
    host
}

fn open(jit: Jit) -> devmath::Result<Context> {
    Context::from_device(host(jit).open(0)?)
}

/// From a new script's text to the end of its first run. None of these is ever compiled, so none is in the cache.
fn first_call(station: &Station<'_>) -> anyhow::Result<()> {
    // The quickest compilation takes ten times this.
    const MOST_MICROSECONDS: f64 = 2000.0;
    let name = "host/script/first-call";
    if !station.table.wants(name) {
        return Ok(());
    }
    let (ctx, size) = (open(Jit::Auto)?, SIZES[0].1);
    let x = Variable::from(ctx.zeros::<f64>(size.0 / size_of::<f64>())?);
    let time = |terms: usize| {
        let (text, began) = (format!("x = abs(x){}", " - x".repeat(terms)), Instant::now());
        ctx.run_script(&Script::new("f64 *x", &text)?, &[Argument::Array(&x)])?;
        Ok(1e6 * began.elapsed().as_secs_f64())
    };
    let micros = Spread::of((1..=15).map(time).collect::<anyhow::Result<Vec<_>>>()?);
    station.table.print(&Line {
        work: format!("`{name}`"),
        size: size.to_string(),
        result: format!("{:.0} µs", micros.median),
        quartiles: format!("{:.0} to {:.0} µs", micros.low, micros.high),
        target: "waits for no compiler".into(),
        is_met: Some(micros.high < MOST_MICROSECONDS),
        ..Line::default()
    });
    Ok(())
}
