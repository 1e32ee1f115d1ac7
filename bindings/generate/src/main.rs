//! Brings the committed files up to date, or expands one template for CMake.

use std::path::Path;

use anyhow::Context as _;

fn main() -> anyhow::Result<()> {
    let write = |path: &Path, text| {
        std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    };
    match &Vec::from_iter(std::env::args().skip(1))[..] {
        [] => {
            let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
            for (output, text) in devmath_generate::stale(root)? {
                write(&root.join(output), text)?;
                println!("wrote {output}");
            }
            Ok(())
        }
        [root, template, output, settings @ ..] => write(
            output.as_ref(),
            devmath_generate::expand(root.as_ref(), template.as_ref(), output, settings)?,
        ),
        _ => anyhow::bail!("usage: devmath-generate [CHECKOUT TEMPLATE OUTPUT [NAME=VALUE]...]"),
    }
}
