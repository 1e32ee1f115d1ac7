//! Finds the variables that a source declares, and the words that mean each of them.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::names::STATEMENT_WORDS;
use super::outline::Outline;
use super::tokens::is_identifier;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Plain,
    Shared,
    Private,
    /// A parameter with `&`.
    DeviceScalar,
}

/// Places are numbers of words.
pub struct Variable {
    pub name: usize,
    pub storage: Storage,
    /// Its whole declaration, up to the `;`. A parameter's ends at its comma or bracket.
    pub declaration: Range<usize>,
    pub is_pointer: bool,
    pub is_const: bool,
    pub initialiser: Option<Range<usize>>,
    pub uses: Vec<usize>,
}

pub fn variables(outline: &Outline<'_>) -> Vec<Variable> {
    let mut variables: Vec<Variable> = Vec::new();
    // For each name, its variables from the outermost in, each with the end of its scope.
    let mut scopes = FxHashMap::<&str, Vec<(usize, usize)>>::default();
    let mut upcoming = FxHashMap::default();
    for function in &outline.functions {
        for item in outline.parameters(function) {
            let parameter =
                declarator(outline, item.clone(), &item, Storage::Plain).map(|parameter| Variable {
                    is_pointer: parameter.is_pointer || outline.word(parameter.name + 1) == "[",
                    ..parameter
                });
            upcoming.extend(parameter.map(|parameter| (parameter.name, (parameter, function.body.end))));
        }
    }
    let mut blocks = vec![outline.words.len()];
    for (at, &word) in outline.words.iter().enumerate() {
        while blocks.pop_if(|end| *end < at).is_some() {}
        if word == "{" {
            blocks.push(outline.end(at));
        }
        let scope_end = match outline.before(at) {
            "" | ";" | "{" | "}" => blocks.last().copied(),
            "(" if outline.before(at - 1) == "for" => Some(statement_end(outline, outline.end(at - 1) + 1)),
            _ => None,
        };
        if let Some(scope_end) = scope_end {
            upcoming.extend(declared(outline, at).into_iter().map(|new| (new.name, (new, scope_end))));
        }
        if let Some((variable, scope_end)) = upcoming.remove(&at) {
            scopes.entry(word).or_default().push((variables.len(), scope_end));
            variables.push(variable);
        } else if let Some(scopes) =
            scopes.get_mut(word).filter(|_| ![".", "->"].contains(&outline.before(at)))
        {
            while scopes.pop_if(|(_, end)| *end < at).is_some() {}
            scopes.last().inspect(|&&(number, _)| variables[number].uses.push(at));
        }
    }
    variables
}

/// No statement is searched further than this many words outside brackets, so that reading takes linear time.
const LONGEST_STATEMENT: usize = 1000;

/// Near enough: that of an `if` comes before its `else`.
fn statement_end(outline: &Outline<'_>, start: usize) -> usize {
    let last =
        outline.outer(start).take(LONGEST_STATEMENT).find(|&at| [";", "{"].contains(&outline.words[at]));
    outline.end(last.unwrap_or(start))
}

/// The variables of the statement that starts here, if it is a declaration.
fn declared(outline: &Outline<'_>, start: usize) -> Vec<Variable> {
    let is_name = |word| is_identifier(word) && !STATEMENT_WORDS.contains(&word) && word != "EACH_THREAD";
    let second = outline.word(start + 1);
    if !is_name(outline.word(start)) || !is_name(second) && second != "*" {
        return Vec::new();
    }
    let ends = |&at: &usize| {
        [";", "}"].contains(&outline.words[at]) || outline.words[at] == "{" && outline.before(at) != "="
    };
    let Some(end) = outline.outer(start).find(ends).filter(|&end| outline.words[end] == ";") else {
        return Vec::new();
    };
    let specifiers = || outline.words[start..end].iter().take_while(|word| is_identifier(word));
    let storage = specifiers().find_map(|&word| match word {
        "SHARED" => Some(Storage::Shared),
        "PRIVATE" if !outline.defines(word) => Some(Storage::Private),
        _ => None,
    });
    let is_const = specifiers().any(|word| ["const", "CONSTANT"].contains(word));
    let items = outline.items(start..end).into_iter();
    let read =
        items.filter_map(|item| declarator(outline, item, &(start..end), storage.unwrap_or(Storage::Plain)));
    read.map(|variable| Variable { is_const, ..variable }).collect()
}

/// Reads words and stars, of which the last is the name, and then perhaps subscripts and an initialiser.
fn declarator(
    outline: &Outline<'_>,
    item: Range<usize>,
    declaration: &Range<usize>,
    storage: Storage,
) -> Option<Variable> {
    let is_leading =
        |&at: &usize| is_identifier(outline.words[at]) || ["*", "&"].contains(&outline.words[at]);
    let name = item.clone().take_while(is_leading).last().filter(|&at| is_identifier(outline.words[at]))?;
    let (next, leading) = (outline.subscripts(name).1 + 1, &outline.words[item.start..name]);
    let initialiser = (next < item.end && outline.words[next] == "=").then_some(next + 1..item.end);
    (next == item.end || initialiser.is_some()).then(|| Variable {
        name,
        storage: if leading.contains(&"&") { Storage::DeviceScalar } else { storage },
        declaration: declaration.clone(),
        is_pointer: leading.contains(&"*"),
        is_const: false,
        initialiser,
        uses: Vec::new(),
    })
}
