//! Follows a source's `#define` and `#if`, as far as that can be done without a device.
//!
//! A condition such as `#ifdef __CUDACC__` is left open, and both of its branches are read. A macro that is defined
//! in one is not expanded. The device's compiler gets all of the directives again, so nothing is lost by that.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::condition::{self, UNKNOWN};
use super::macros::{Macro, Macros};
use super::names::{depends_on_device, element_type, is_reserved};
use super::problem::{Problem, Result};
use super::tokens::{Token, tokens};

/// A source without its directives and the branches that are not taken.
#[derive(Default)]
pub struct Expanded<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The macros that depend on the device, each with the tokens of all its definitions.
    pub open_macros: FxHashMap<String, Vec<Token<'a>>>,
    /// Every name that is a macro somewhere, unless only in branches that are not taken.
    pub macro_names: FxHashSet<String>,
}

/// Whether something holds, or `None` if the device decides.
type Truth = Option<bool>;

fn both(x: Truth, y: Truth) -> Truth {
    if x == Some(false) || y == Some(false) { Some(false) } else { x.and(y) }
}

/// An `#if` that has not ended.
struct Branching {
    /// Whether the present branch is compiled.
    is_taken: Truth,
    /// Whether the `#if` is reached, and no branch so far has been taken.
    is_waiting: Truth,
}

struct Reader<'a> {
    constants: &'a [(&'a str, String)],
    macros: Macros<'a>,
    branchings: Vec<Branching>,
    /// The names in every `#define` and `#undef`.
    own_macros: FxHashSet<&'a str>,
    read: Expanded<'a>,
}

pub fn expand<'a>(
    source: &'a str,
    raw: &[Token<'a>],
    constants: &'a [(&'a str, String)],
) -> Result<Expanded<'a>> {
    let mut reader = Reader {
        constants,
        macros: Macros::default(),
        branchings: Vec::new(),
        own_macros: FxHashSet::default(),
        read: Expanded::default(),
    };
    for (name, text) in constants {
        reader.macros.defined.insert((*name).into(), Rc::new(Macro::without_parameters(tokens(text))));
        reader.read.macro_names.insert((*name).into());
    }
    for [hash, directive, name] in raw.array_windows() {
        if hash.is("#") && (directive.is("define") || directive.is("undef")) {
            if is_reserved(&name.text) {
                let problem =
                    format!("{} belongs to the dialect, so give your macro another name", name.text);
                return Err(Problem::at(name.origin, problem));
            }
            reader.own_macros.insert(&source[name.site.clone()]);
        }
    }
    // The text between two directives is expanded as a whole, since a macro's arguments may take several lines.
    let (mut text_start, mut at) = (0, 0);
    for line in raw.chunk_by(|_, next| !next.starts_line) {
        if line[0].is("#") {
            reader.text(&raw[text_start..at])?;
            reader.directive(&line[1..])?;
            text_start = at + line.len();
        }
        at += line.len();
    }
    reader.text(&raw[text_start..])?;
    Ok(reader.read)
}

impl<'a> Reader<'a> {
    fn is_compiled(&self) -> Truth {
        self.branchings.last().map_or(Some(true), |branching| branching.is_taken)
    }

    fn text(&mut self, tokens: &[Token<'a>]) -> Result<()> {
        if self.is_compiled() != Some(false) {
            self.read.tokens.append(&mut self.macros.expand(tokens)?);
        }
        Ok(())
    }

    fn directive(&mut self, line: &[Token<'a>]) -> Result<()> {
        let Some((directive, rest)) = line.split_first() else { return Ok(()) };
        match (&*directive.text, rest) {
            ("if" | "ifdef" | "ifndef", _) => self.branch(self.is_compiled(), directive, rest)?,
            ("elif" | "else", _) => {
                let is_waiting = self.branchings.pop().and_then(|earlier| earlier.is_waiting);
                self.branch(is_waiting, directive, rest)?;
            }
            ("endif", _) => drop(self.branchings.pop()),
            ("define" | "undef", [name, rest @ ..]) if self.is_compiled() != Some(false) => {
                self.define(name, directive.is("define").then(|| Macro::read(name, rest)))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn branch(&mut self, is_reached: Truth, directive: &Token<'a>, rest: &[Token<'a>]) -> Result<()> {
        let holds = match (&*directive.text, rest) {
            _ if is_reached == Some(false) => Some(false),
            ("else", _) => Some(true),
            ("ifdef", [name, ..]) => self.is_defined(&name.text),
            ("ifndef", [name, ..]) => self.is_defined(&name.text).map(|is_defined| !is_defined),
            _ => self.holds(rest)?,
        };
        let (is_taken, is_waiting) = (both(is_reached, holds), both(is_reached, holds.map(|holds| !holds)));
        self.branchings.push(Branching { is_taken, is_waiting });
        Ok(())
    }

    fn define(&mut self, name: &Token<'a>, definition: Option<Macro<'a>>) -> Result<()> {
        let key = name.text.to_string();
        if self.constants.iter().any(|(constant, _)| name.is(constant)) {
            let problem = format!(
                "{key} is given as a constant too; put a default between `#ifndef {key}` and `#endif`"
            );
            return Err(Problem::at(name.origin, problem));
        }
        self.read.macro_names.insert(key.clone());
        let earlier = self.macros.defined.remove(&key);
        if self.is_compiled().is_none() {
            let bodies =
                earlier.as_deref().into_iter().chain(&definition).flat_map(|known| known.body.clone());
            self.read.open_macros.entry(key).or_default().extend(bodies);
        } else if let Some(definition) = definition {
            self.macros.defined.insert(key, Rc::new(definition));
        }
        Ok(())
    }

    fn is_defined(&self, name: &str) -> Truth {
        if self.macros.defined.contains_key(name) {
            return Some(true);
        }
        // The guard of a file often looks like a compiler's macro.
        let is_guard = name.starts_with("__") && self.own_macros.contains(name);
        (!self.read.open_macros.contains_key(name) && (is_guard || !depends_on_device(name))).then_some(false)
    }

    fn holds(&mut self, mut condition: &[Token<'a>]) -> Result<Truth> {
        let mut tests_done = Vec::new();
        while let Some(mut token) = condition.split_off_first().cloned() {
            if token.is("defined") {
                let (name, len) = match condition {
                    [open, name, _, ..] if open.is("(") => (name, 3),
                    [name, ..] => (name, 1),
                    [] => return Ok(None),
                };
                token.text =
                    self.is_defined(&name.text).map_or(UNKNOWN, |is| if is { "1" } else { "0" }).into();
                condition = &condition[len..];
            }
            tests_done.push(token);
        }
        let expanded = self.macros.expand(&tests_done)?;
        let names_type =
            |token: &&Token<'_>| !self.constants.is_empty() && element_type(&token.text).is_some();
        if let Some(name) = expanded.iter().find(names_type) {
            let problem = "to an `#if` all types are equal; test `sizeof` in the code, or pass a number";
            return Err(Problem::at(name.origin, problem));
        }
        let is_open = |word: &str| self.is_defined(word).is_none();
        let words = expanded.iter().map(|token| if is_open(&token.text) { UNKNOWN } else { &token.text });
        Ok(condition::holds(&words.collect::<Vec<_>>()))
    }
}
