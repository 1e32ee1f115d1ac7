//! Translates the definitions of the math functions from Rust to C, once for each type.
//!
//! The C is a list of paragraphs, one for each item, and none uses a later one. The first line of each is a comment
//! with the name that it defines. `devmath_codegen::math` picks from them.

mod body;
mod items;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Context as _, bail};
use syn::{Item, Visibility};

use items::Items;

const SOURCES: &str = "hal/src/math";

/// Each committed file, with the Rust file that has its types and constants.
pub const OUTPUTS: [(&str, &str); 2] =
    [("codegen/kernels/math/f32.h", "single.rs"), ("codegen/kernels/math/f64.h", "double.rs")];

pub fn translate(root: &Path, constants: &str) -> anyhow::Result<String> {
    let mut files = vec![root.join(SOURCES).join(constants)];
    for entry in std::fs::read_dir(root.join(SOURCES).join("definitions"))? {
        files.push(entry?.path());
    }
    files.retain(|file| file.extension().is_some_and(|extension| extension == "rs"));
    let mut items = Vec::new();
    for file in files {
        items
            .extend(syn::parse_file(&crate::read(&file)?).with_context(|| file.display().to_string())?.items);
    }
    Ok(format!("// Generated: edit {SOURCES}, and run devmath-generate.\n{}", paragraphs(&items)?))
}

fn paragraphs(source: &[Item]) -> anyhow::Result<String> {
    let items = Items::new(source)?;
    let mut texts = BTreeMap::new();
    let mut entries = BTreeMap::new();
    for item in source {
        let (name, text) = match item {
            Item::Const(constant) => (&constant.ident, items.constant(constant)),
            Item::Struct(record) => (&record.ident, items.record(record)),
            Item::Fn(function) => (&function.sig.ident, items.function(function)),
            Item::Type(_) | Item::Use(_) | Item::Mod(_) => continue,
            _ => bail!("only functions, constants and structs can be translated"),
        };
        let name = name.to_string();
        texts.insert(items.c_name(&name), text.with_context(|| format!("cannot translate {name}"))?);
        // The usual forms and their test serve the entries of others.
        if let Item::Fn(function) = item
            && matches!(function.vis, Visibility::Public(_))
            && !name.ends_with("_usual")
            && !name.starts_with("is_")
        {
            entries.insert(name, function.sig.inputs.len());
        }
    }

    let mut output = Output { texts: &texts, written: BTreeSet::new(), text: String::new() };
    for (name, arity) in entries {
        let (float, definition) = (&items.float, items.c_name(&name));
        let entry = format!("devmath_{name}_{float}");
        let usual = items.c_name(&format!("{name}_usual"));
        let line = if texts.contains_key(&usual) {
            let is_rare = items.c_name("is_rare_angle");
            format!("DEVMATH_BRANCHING_ENTRY({float}, {entry}, {definition},\n    {usual}, {is_rare})")
        } else {
            format!("DEVMATH_ENTRY({float}, {arity}, {entry}, {definition})")
        };
        output.write(&entry, &line);
    }
    Ok(output.text)
}

/// The items that a text mentions.
fn mentions<'a>(texts: &'a BTreeMap<String, String>, text: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| texts.contains_key(*word))
}

struct Output<'a> {
    texts: &'a BTreeMap<String, String>,
    written: BTreeSet<String>,
    text: String,
}

impl Output<'_> {
    /// Writes a paragraph, after those that it needs.
    fn write(&mut self, name: &str, text: &str) {
        if self.written.insert(name.to_owned()) {
            let texts = self.texts;
            mentions(texts, text).for_each(|needed| self.write(needed, &texts[needed]));
            self.text += &format!("\n// {name}\n{text}\n");
        }
    }
}

#[cfg(test)]
mod tests {
    fn translate(function: &str) -> Result<String, String> {
        let source = syn::parse_file(&format!("type Float = f32; type Bits = u32; {function}")).unwrap();
        super::paragraphs(&source.items).map_err(|error| format!("{error:#}"))
    }

    #[test]
    fn rusts_precedence_and_types_are_kept() {
        let text =
            translate("pub fn f(x: Float) -> Float { if !x.to_bits() & 1 == 0 { 1.0 / x } else { x } }");
        let expected = "return (((~bits_f32(x)) & 1) == 0) ? div_f32(1.0f, x) : x;";
        assert!(text.as_ref().unwrap().contains(expected), "{text:?}");
    }

    #[test]
    fn what_c_would_compute_differently_is_refused() {
        for (body, reason) in [
            ("x.exp()", "the method exp"),
            ("let x = x + x; x", "x is declared twice"),
            ("let n = 1; x", "n needs a type"),
            ("(x as i32) as Float", "a cast from f32 to i32"),
            ("Float::from_bits(1 << x.to_bits())", "a shifted literal"),
            ("x % 2.0", "an operator"),
            ("loop {}", "an expression"),
        ] {
            let error = translate(&format!("pub fn f(x: Float) -> Float {{ {body} }}")).unwrap_err();
            assert!(error.starts_with("cannot translate f") && error.contains(reason), "{error}");
        }
    }
}
