//! Writes what follows from the table of routines, the C library's sources and the math functions' definitions.
//!
//! A template is Jinja, with `#:` before a statement on a line of its own, and `##` before a comment. It sees the
//! C library's `modules`, the `routines`, the element `types`, its `output` and each setting.

mod declarations;
mod math;
mod table;
mod types;

use std::path::Path;

use anyhow::Context as _;
use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::json;

/// The table of routines, from the checkout's root.
pub const TABLE: &str = "src/routines/table.txt";

/// Each committed file that ends in generated text, with its template in `bindings/generate/templates`.
const COMMITTED: [(&str, &str); 12] = [
    ("src/routines/named.rs", "methods.rs"),
    ("bindings/named/src/list.rs", "list.rs"),
    ("bindings/c/include/devmath.h", "devmath.h"),
    ("bindings/python/python/devmath/_routines.py", "methods.py"),
    ("docs/routines.md", "manual.md"),
    ("bench/src/workload/streaming.rs", "workloads.rs"),
    ("bench/src/workload/masked.rs", "workloads.rs"),
    ("bench/src/workload/sums.rs", "workloads.rs"),
    ("bench/benches/peers/loops.c", "loops.c"),
    ("bindings/tests/c/routines.inc", "test.c"),
    ("bindings/tests/routines_test.F90", "test.F90"),
    ("bindings/python/tests/rows.py", "test.py"),
];

fn read(path: &Path) -> anyhow::Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The text of `output`, from a template and settings of the form `NAME=VALUE`.
pub fn expand(root: &Path, template: &Path, output: &str, settings: &[String]) -> anyhow::Result<String> {
    let routines = table::read(&read(&root.join(TABLE))?).context(TABLE)?;
    let mut known = json!({
        "modules": declarations::read(&root.join("bindings/c/src"))?,
        "routines": routines,
        "types": types::elements(),
        "version": env!("CARGO_PKG_VERSION").split('.').collect::<Vec<_>>(),
        "output": output,
        "notice": format!("Generated from here on: edit {TABLE} or the template, and run devmath-generate."),
    });
    for setting in settings {
        let (name, value) = setting.split_once('=').with_context(|| format!("{setting} has no `=`"))?;
        known[name] = value.into();
    }

    let mut jinja = Environment::new();
    jinja.set_syntax(SyntaxConfig::builder().line_statement_prefix("#:").line_comment_prefix("##").build()?);
    jinja.set_undefined_behavior(UndefinedBehavior::Strict);
    jinja.add_filter("spell", table::spell);
    let text = jinja.render_named_str(&template.to_string_lossy(), &read(template)?, known)?;
    let (width, continuation) = match output.rsplit('.').next() {
        Some("f90" | "F90") => (120, " &"),
        Some("md") => (usize::MAX, ""),
        Some("py") => (110, ""),
        _ => (120, ""),
    };
    Ok(text.lines().map(|line| wrap(line, width, continuation)).collect())
}

/// Each committed file that is stale, with the text that it should have.
pub fn stale(root: &Path) -> anyhow::Result<Vec<(&'static str, String)>> {
    let mut stale = Vec::new();
    for (output, template) in COMMITTED {
        let generated =
            expand(root, &root.join(format!("bindings/generate/templates/{template}.in")), output, &[])?;
        let (present, notice) = (read(&root.join(output))?, generated.lines().next().unwrap_or_default());
        let (by_hand, _) =
            present.split_once(notice).with_context(|| format!("{output} lacks the line {notice:?}"))?;
        if present[by_hand.len()..] != generated {
            stale.push((output, format!("{by_hand}{generated}")));
        }
    }
    for (output, constants) in math::OUTPUTS {
        let generated = math::translate(root, constants)?;
        if !read(&root.join(output)).is_ok_and(|present| present == generated) {
            stale.push((output, generated));
        }
    }
    Ok(stale)
}

/// Breaks a long line of code after its commas. Templates keep comments and texts short themselves.
fn wrap(line: &str, width: usize, continuation: &str) -> String {
    let is_comment = line.trim_start().starts_with(['!', '*', '/']) || line.ends_with("\"\"\"");
    match line
        .get(..width - 2)
        .filter(|_| line.len() > width && !is_comment)
        .and_then(|head| head.rfind(", "))
    {
        Some(comma) => {
            let indent = &line[..line.len() - line.trim_start().len()];
            let rest = wrap(&format!("{indent}    {}", &line[comma + 2..]), width, continuation);
            format!("{}{continuation}\n{rest}", &line[..=comma])
        }
        None => format!("{line}\n"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_generated_file_is_stale() {
        let stale = super::stale(concat!(env!("CARGO_MANIFEST_DIR"), "/../..").as_ref()).unwrap();
        let files = Vec::from_iter(stale.iter().map(|(file, _)| file));
        assert!(files.is_empty(), "run `cargo run -p devmath-generate`, and commit {files:?}");
    }
}
