//! `devmath info`.

use std::io::Write;

use devmath::hal::Backend;
use devmath::{Context, DeviceInfo, MemoryInfo};
use devmath_host::Host;
use serde_json::{Value, json};

#[derive(clap::Args)]
pub struct Options {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// A backend's devices that open, and why any others, or the whole backend, do not.
struct Survey {
    name: String,
    devices: Vec<(DeviceInfo, MemoryInfo)>,
    problems: Vec<String>,
    /// For `host`: how it compiles scripts, or why it does not.
    compiler: Option<Result<String, String>>,
}

impl Survey {
    fn of(backend: &dyn Backend) -> Self {
        let (name, host) = (backend.name().to_owned(), Host::default());
        let compiler = (name == host.name()).then(|| host.survey_compiler());
        let mut survey = Self { name, devices: Vec::new(), problems: Vec::new(), compiler };
        let kinds = backend.devices().inspect_err(|error| survey.problems.push(error.to_string()));
        for index in 0..kinds.map_or(0, |kinds| kinds.len()) {
            match backend.open(index).and_then(|device| Ok((device.info().clone(), device.memory_info()?))) {
                Ok(device) => survey.devices.push(device),
                Err(error) => survey.problems.push(format!("device {index} cannot start: {error}")),
            }
        }
        survey
    }

    fn json(&self) -> Value {
        let device = |(info, memory): &(DeviceInfo, MemoryInfo)| {
            json!({
                "index": info.index,
                "name": info.name,
                "kind": info.kind.to_string(),
                "details": info.details,
                "memory_total": memory.total,
                "memory_free": memory.free,
                "f64": info.has_f64,
                "same_bits": info.same_bits(),
                "bits_caveat": info.bits_caveat,
                "jit": self.compiler.as_ref().map(|compiler| {
                    let (Ok(details) | Err(details)) = compiler;
                    json!({ "compiles": compiler.is_ok(), "details": details })
                }),
            })
        };
        json!({
            "name": self.name,
            "available": !self.devices.is_empty(),
            "reason": (!self.problems.is_empty()).then(|| self.problems.join("; ")),
            "devices": self.devices.iter().map(device).collect::<Vec<_>>(),
        })
    }

    fn print(&self, out: &mut impl Write) -> std::io::Result<()> {
        let yes_no = |holds| if holds { "yes" } else { "no" };
        for (info, memory) in &self.devices {
            let total = memory
                .total
                .map_or("?".into(), |bytes| format!("{:.1} GiB", bytes as f64 / f64::from(1 << 30)));
            let (spec, kind, f64, same_bits) =
                (info.spec(), info.kind, yes_no(info.has_f64), yes_no(info.same_bits()));
            writeln!(
                out,
                "{spec:<12} {kind:<5} {total:>10}  {f64:<4} {same_bits:<10} {} ({})",
                info.name, info.details
            )?;
            match &self.compiler {
                Some(Ok(how)) => writeln!(out, "{:<12} scripts are compiled {how}", "")?,
                Some(Err(why)) => writeln!(out, "{:<12} scripts are interpreted: {why}", "")?,
                None => {}
            }
            if let Some(caveat) = &info.bits_caveat {
                writeln!(out, "{:<12} results may differ: {caveat}", "")?;
            }
        }
        self.problems.iter().try_for_each(|problem| writeln!(out, "{:<12} unavailable: {problem}", self.name))
    }
}

pub fn run(options: &Options, out: &mut impl Write) -> anyhow::Result<()> {
    let surveys: Vec<Survey> = devmath::backends().iter().map(|backend| Survey::of(&**backend)).collect();
    if options.json {
        return Ok(writeln!(
            out,
            "{:#}",
            json!({ "backends": surveys.iter().map(Survey::json).collect::<Vec<_>>() })
        )?);
    }
    writeln!(out, "{:<12} {:<5} {:>10}  {:<4} {:<10} NAME", "DEVICE", "KIND", "MEMORY", "F64", "SAME BITS")?;
    surveys.iter().try_for_each(|survey| survey.print(out))?;
    match Context::from_env() {
        Ok(context) => writeln!(out, "\nPrograms started here would use {}.", context.info().spec())?,
        Err(error) => writeln!(out, "\nPrograms started here would fail: {error}")?,
    }
    Ok(())
}
