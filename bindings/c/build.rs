//! Writes the routines' symbols, and gives the shared library the name that it is installed under.

use std::path::Path;

fn main() -> anyhow::Result<()> {
    let (root, template) = (Path::new("../.."), Path::new("../generate/templates/symbols.rs.in"));
    let symbols = devmath_generate::expand(root, template, "symbols.rs", &[])?;
    std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("symbols.rs"), symbols)?;
    for source in [template, &root.join(devmath_generate::TABLE)] {
        println!("cargo::rerun-if-changed={}", source.display());
    }
    if std::env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libdevmath.so.0");
    }
    Ok(())
}
