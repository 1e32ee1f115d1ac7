//! What the commands that work through several devices share.

use anyhow::bail;
use devmath::Context;
use devmath_conformance::is_required;
use indicatif::{ProgressBar, ProgressStyle};

/// The devices that are named. With none named, the first of each backend that is here and not `left_out`.
pub fn open(specs: &[String], left_out: &[&str]) -> anyhow::Result<Vec<Context>> {
    let mut specs = specs.to_vec();
    if specs.is_empty() {
        for backend in devmath::backends().iter().filter(|backend| !left_out.contains(&backend.name())) {
            let name = backend.name();
            match backend.devices() {
                Ok(_) => specs.push(name.to_owned()),
                Err(error) if is_required(name) => bail!("DEVMATH_REQUIRE lists {name}, but: {error}"),
                Err(error) => crate::tell(format_args!("SKIPPED {name}: {error}")),
            }
        }
    }
    Ok(specs.iter().map(|spec| Context::new(spec)).collect::<Result<_, _>>()?)
}

/// A bar that draws itself only where standard error is a terminal.
pub fn progress(context: &Context) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix:12} {bar:30} {pos}/{len} {wide_msg}")
        .unwrap_or(ProgressStyle::default_bar());
    ProgressBar::no_length().with_style(style).with_prefix(context.info().spec())
}
