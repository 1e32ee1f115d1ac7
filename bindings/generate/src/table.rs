//! Reads the table of routines, whose head explains its columns.

use anyhow::{Context as _, bail, ensure};
use minijinja::value::Kwargs;
use serde_json::{Value, json};

const FUNCTIONS: [&str; 5] = ["abs", "sqrt", "conj", "maximum", "minimum"];

/// Each row, as templates see it.
pub fn read(text: &str) -> anyhow::Result<Vec<Value>> {
    let mut routines: Vec<Value> = Vec::new();
    for (number, row) in
        (1..).zip(text.lines()).filter(|(_, row)| !row.trim().is_empty() && !row.starts_with('#'))
    {
        let routine = routine(row, routines.len()).with_context(|| format!("line {number}"))?;
        let is_new = routines.iter().all(|earlier| earlier["name"] != routine["name"]);
        ensure!(is_new, "line {number}: {} has a row already", routine["name"]);
        routines.push(routine);
    }
    Ok(routines)
}

fn routine(row: &str, number: usize) -> anyhow::Result<Value> {
    let [head, class, formula, neko, aliases, doc] = Vec::from_iter(row.split('|').map(str::trim))[..] else {
        bail!("a row has six columns, with `|` between them")
    };
    ensure!(!neko.is_empty() && !doc.is_empty(), "only the aliases may be left empty");
    let (name, arguments) = call(head).context("the routine must read `name(vectors; scalars)`")?;
    let (vectors, scalars) = arguments.split_once(';').unwrap_or((arguments, ""));
    let [vectors, scalars] = [vectors, scalars].map(|names| words(names).collect::<Vec<_>>());
    ensure!(vectors.len() <= 9 && scalars.len() <= 4, "a routine has at most nine vectors and four scalars");
    for (names, letters) in [(&vectors, "abcdeuvwxyz"), (&scalars, "s")] {
        for name in names {
            // Other names could be those of a language's further arguments, such as `n` and `mask`.
            let letter = name.trim_end_matches(|digit: char| digit.is_ascii_digit());
            ensure!(
                letter.len() == 1 && letters.contains(letter),
                "`{name}` must be a letter of {letters:?}, and perhaps a number"
            );
            ensure!(words(formula).any(|word| word == *name), "the formula does not use `{name}`");
        }
    }

    let tokens = |text| tokens(text, &vectors, &scalars);
    let reduction = call(formula).filter(|(fold, _)| ["sum", "norm", "max", "min"].contains(fold));
    let (mut stores, mut read) = (Vec::new(), Vec::new());
    for (k, statement) in formula.split(';').enumerate().filter(|_| reduction.is_none()) {
        let (target, value) = statement.split_once('=').context("the formula neither assigns nor reduces")?;
        let output = target.trim().trim_end_matches("[p]").trim_end_matches("[i]");
        ensure!(
            vectors.get(k) == Some(&output),
            "`{output}` is not vector {}; the outputs come first, and each is set once",
            k + 1
        );
        stores.push(json!({ "target": tokens(target)?, "value": tokens(value)? }));
        read.extend(words(value));
    }
    let is_masked = formula.contains("[p]");
    let has_mask_length = |name: &&str| is_masked && !formula.contains(&format!("{name}[p]"));
    ensure!(is_masked || !formula.contains("[i]"), "`[i]` needs a vector with `[p]`");
    ensure!(
        !is_masked || stores.len() == 1 && vectors.len() <= 3 && scalars.len() <= 1,
        "with a mask, a routine sets one vector from at most two others and a scalar"
    );

    let neko = match neko {
        "yes" => vec![name],
        "no" => vec![],
        names if is_masked => words(names).collect(),
        other => bail!("the column for Neko is {other:?}, but must be yes or no"),
    };
    // These are the forms of argument that Neko's modules have.
    let suits_neko = |name: &&str| match name.rsplit('_').next() {
        _ if !is_masked => class != "ComplexNumber",
        Some("mask") => !vectors.iter().any(has_mask_length),
        Some("0" | "aligned") => vectors == ["a", "b"] && scalars.is_empty(),
        _ => false,
    };
    if let Some(name) = neko.iter().find(|name| !suits_neko(name)) {
        bail!(
            "Neko's modules have no form for device_{name}; see bindings/fortran/compat/device_math.f90.in"
        );
    }
    let vector = |(k, name): (usize, &&str)| {
        json!({
            "name": name,
            "is_written": k < stores.len(),
            "is_read": k >= stores.len() || read.contains(name),
            "has_mask_length": has_mask_length(name),
        })
    };
    Ok(json!({
        "name": name,
        "number": number,
        "class": class,
        "types": crate::types::of_class(class)?,
        "vectors": vectors.iter().enumerate().map(vector).collect::<Vec<_>>(),
        "scalars": scalars,
        "arguments": ([&vectors[..], &scalars, if is_masked { &["mask"] } else { &[] }].concat()),
        "is_masked": is_masked,
        "formula": formula,
        "stores": stores,
        "reduction": reduction.map(|(fold, _)| fold),
        "term": reduction.map(|(_, term)| tokens(term)).transpose()?,
        "is_global": reduction.is_some() && name.starts_with("gl"),
        "needs_positive_data": formula.contains("sqrt("),
        "neko": neko,
        "aliases": words(aliases).collect::<Vec<_>>(),
        "doc": doc,
    }))
}

/// The two parts of `name(inside)`.
fn call(text: &str) -> Option<(&str, &str)> {
    text.strip_suffix(')')?.split_once('(').map(|(name, inside)| (name.trim(), inside))
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter| !is_in_word(letter)).filter(|word| !word.is_empty())
}

/// Each word and sign of an expression, as its kind, its text and an argument's place in its list.
fn tokens(text: &str, vectors: &[&str], scalars: &[&str]) -> anyhow::Result<Vec<Value>> {
    let is_expression = syn::parse_str::<syn::Expr>(text).is_ok() && !text.contains("**");
    ensure!(is_expression, "`{}` is no expression", text.trim());
    let (mut rest, mut tokens) = (text.trim(), Vec::new());
    while let Some(first) = rest.chars().next() {
        let word = words(rest).next().filter(|_| is_in_word(first)).unwrap_or(&rest[..first.len_utf8()]);
        rest = &rest[word.len()..];
        let place = |names: &[&str]| names.iter().position(|name| *name == word);
        let kind = match word {
            _ if place(vectors).is_some() && rest.starts_with("[p]") => "masked",
            _ if place(vectors).is_some() => "vector",
            _ if place(scalars).is_some() => "scalar",
            _ if FUNCTIONS.contains(&word) => "function",
            "0" => "zero",
            "1" => "one",
            "+" | "-" | "*" | "/" | "(" | ")" | "," | " " => "sign",
            _ => bail!("`{word}` is neither an argument nor something that a formula may use"),
        };
        rest = rest.strip_prefix("[p]").or(rest.strip_prefix("[i]")).unwrap_or(rest);
        tokens.push(json!([kind, word, place(vectors).or(place(scalars))]));
    }
    Ok(tokens)
}

/// The filter that writes an expression in a language. Its keywords give a pattern for a kind of token or for one
/// function, in which `@` stands for the token and `$` for an argument's place.
pub fn spell(tokens: Vec<Vec<minijinja::Value>>, patterns: Kwargs) -> String {
    let spelled = |token: &Vec<minijinja::Value>| {
        let [kind, word, place] = [0, 1, 2].map(|k| token[k].to_string());
        let pattern = patterns.peek::<&str>(&word).or_else(|_| patterns.peek(&kind)).unwrap_or("@");
        pattern.replace('@', &word).replace('$', &place)
    };
    tokens.iter().map(spelled).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_bad_row_is_refused_with_its_line_and_its_cause() {
        for (row, cause) in [
            ("f(a) | Real | a = 0 | no | Doc", "six columns"),
            ("f(a) | Reals | a = 0 | no | | Doc", "\"Reals\""),
            ("f(a) | Real | a = 0 | | | Doc", "left empty"),
            ("f(a, b) | Real | a = 0 | no | | Doc", "does not use `b`"),
            ("f(a) | Real | a = exp(a) | no | | Doc", "`exp` is neither"),
            ("f(a, b) | Real | b = a | no | | Doc", "outputs come first"),
            ("f(a) | Real | abs(a) | no | | Doc", "neither assigns nor reduces"),
            ("f(a) | Real | a = a * a; a = a + 1 | no | | Doc", "each is set once"),
            ("f(a, b) | Real | a += b | no | | Doc", "`a +` is not vector 1"),
            ("f(a, b) | Real | a = (a + b | no | | Doc", "no expression"),
            ("f(a, n) | Real | a = n | no | | Doc", "`n` must be a letter"),
            ("f(a, b) | Real | a[i] = b[i] | no | | Doc", "needs a vector with"),
            ("f(a) | Real | sum(a[p]) | no | | Doc", "sets one vector"),
            ("f(a) | Real | a = 0 | No | | Doc", "yes or no"),
            ("f_0(a, b; s) | Real | a[p] = s * b[i] | yes | | Doc", "no form for device_f_0"),
            ("g(a) | Real | a = 0 | no | | Doc", "has a row already"),
        ] {
            let message = format!(
                "{:#}",
                super::read(&format!("g(a) | Real | a = 1 | no | | Doc\n{row}")).unwrap_err()
            );
            assert!(message.starts_with("line 2: ") && message.contains(cause), "{message}");
        }
    }
}
