//! The brackets and the functions of an expanded source, and which functions lead to which.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::directives::Expanded;
use super::names::STATEMENT_WORDS;
use super::problem::Problem;
use super::tokens::is_identifier;

/// Places are numbers of words.
pub struct Outline<'a> {
    pub expanded: &'a Expanded<'a>,
    pub words: Vec<&'a str>,
    /// For an opening bracket, the one that closes it, or else the last word. For any other word, itself.
    ends: Vec<usize>,
    /// The kernels too.
    pub functions: Vec<Function>,
    helper_names: FxHashSet<&'a str>,
}

pub struct Function {
    /// Its name. Its parameters' bracket comes next.
    pub name: usize,
    /// With its braces.
    pub body: Range<usize>,
    pub is_kernel: bool,
}

impl Function {
    /// From `KERNEL`, which stands before `void` and the name.
    pub fn whole_kernel(&self) -> Range<usize> {
        self.name - 2..self.body.end
    }
}

impl<'a> Outline<'a> {
    pub fn new(expanded: &'a Expanded<'a>) -> Self {
        let words: Vec<&str> = expanded.tokens.iter().map(|token| &*token.text).collect();
        let (ends, functions, helper_names) = (ends(&words), Vec::new(), FxHashSet::default());
        let mut outline = Self { expanded, words, ends, functions, helper_names };
        for name in 0..outline.words.len() {
            outline.note_function(name);
        }
        outline
    }

    fn note_function(&mut self, name: usize) {
        let (word, brace) = (self.words[name], self.end(name + 1) + 1);
        let is_kernel = self.words[..name].ends_with(&["KERNEL", "void"]);
        let is_name = || is_identifier(word) && !STATEMENT_WORDS.contains(&word) && !self.is_open_macro(word);
        if self.word(name + 1) != "(" || self.word(brace) != "{" || !(is_kernel || is_name()) {
            return;
        }
        // Where two branches of an `#if` each open a brace, a body seems not to end.
        if let Some(earlier) = self.functions.last_mut() {
            let start = if is_kernel { name - 2 } else { name };
            earlier.body.end = earlier.body.end.min(start).max(earlier.body.start + 1);
        }
        self.helper_names.extend((!is_kernel).then_some(word));
        self.functions.push(Function { name, body: brace..self.end(brace) + 1, is_kernel });
    }

    /// Empty outside the source.
    pub fn word(&self, at: usize) -> &'a str {
        self.words.get(at).copied().unwrap_or_default()
    }

    pub fn before(&self, at: usize) -> &'a str {
        self.word(at.wrapping_sub(1))
    }

    /// The bracket that closes the one here, or else this place.
    pub fn end(&self, at: usize) -> usize {
        self.ends.get(at).copied().unwrap_or(at)
    }

    /// The places from `start` on, passing over what is inside brackets.
    pub fn outer(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&at| Some(self.end(at) + 1))
            .take_while(|&at| at < self.words.len())
    }

    /// The subscripts that follow a place: how many, and where they end.
    pub fn subscripts(&self, at: usize) -> (usize, usize) {
        let opening = self.outer(at + 1).take_while(|&at| self.words[at] == "[");
        opening.fold((0, at), |(count, _), open| (count + 1, self.end(open)))
    }

    /// Cuts a range at the commas outside brackets.
    pub fn items(&self, list: Range<usize>) -> Vec<Range<usize>> {
        let commas =
            self.outer(list.start).take_while(|&at| at < list.end).filter(|&at| self.words[at] == ",");
        let mut start = list.start;
        commas.chain([list.end]).map(|end| std::mem::replace(&mut start, end + 1)..end).collect()
    }

    pub fn parameters(&self, function: &Function) -> Vec<Range<usize>> {
        self.items(function.name + 2..function.body.start - 1)
    }

    pub fn problem(&self, at: usize, text: impl ToString) -> Problem {
        Problem::at(self.expanded.tokens[at].origin, text)
    }

    /// Whether the operator here has no operand before it.
    pub fn is_prefix(&self, at: usize) -> bool {
        let before = self.before(at);
        let ends_value = before.ends_with(|last: char| last.is_alphanumeric() || "_.]".contains(last));
        // After a bracket it may be either, but a product cannot be assigned to.
        !ends_value || STATEMENT_WORDS.contains(&before)
    }

    /// The names that macros which depend on the device may make by joining a stem such as `exp_` to a float's type.
    /// With `defined`, those that they give to helpers, and otherwise the rest.
    pub fn joined_names(&self, defined: bool) -> impl Iterator<Item = String> {
        self.expanded.open_macros.values().flat_map(move |body| {
            let is_head = |at: usize| at >= 2 && body[at - 2].is("FUNCTION");
            let stems = (1..body.len()).filter(move |&at| body[at].is("##") && is_head(at - 1) == defined);
            stems.flat_map(|at| ["f32", "f64"].map(|dtype| format!("{}{dtype}", body[at - 1].text)))
        })
    }

    pub fn is_open_macro(&self, name: &str) -> bool {
        self.expanded.open_macros.contains_key(name)
    }

    /// Whether the source makes this name a function or a macro of its own.
    pub fn defines(&self, name: &str) -> bool {
        self.helper_names.contains(name) || self.expanded.macro_names.contains(name)
    }

    pub fn starts_phase(&self, at: usize) -> bool {
        self.word(at) == "EACH_THREAD" && self.word(at + 1) == "{" && !self.is_open_macro("EACH_THREAD")
    }

    /// The word here, unless it only shares the name of a helper or of a phase.
    pub fn mention(&self, at: usize) -> Option<&'a str> {
        let is_meant = match self.words[at] {
            "EACH_THREAD" => self.starts_phase(at),
            word => !self.helper_names.contains(word) || self.word(at + 1) == "(",
        };
        is_meant.then_some(self.words[at])
    }

    pub fn mentions(&self, range: Range<usize>) -> impl Iterator<Item = &'a str> {
        range.filter_map(|at| self.mention(at))
    }

    /// These names, with every helper and unexpanded macro that uses one of them, directly or not.
    pub fn leading_to(&self, names: &[&'a str]) -> FxHashSet<&'a str> {
        let mut users = FxHashMap::<&str, Vec<&'a str>>::default();
        for helper in self.functions.iter().filter(|function| !function.is_kernel) {
            let name = self.words[helper.name];
            self.mentions(helper.body.clone()).for_each(|word| users.entry(word).or_default().push(name));
        }
        for (name, body) in &self.expanded.open_macros {
            let words = body.iter().map(|token| &*token.text).filter(|&word| word != "EACH_THREAD");
            words.for_each(|word| users.entry(word).or_default().push(name));
        }
        let (mut found, mut waiting) = (FxHashSet::default(), names.to_vec());
        while let Some(name) = waiting.pop() {
            found.insert(name);
            waiting.extend(users.remove(name).unwrap_or_default());
        }
        found
    }
}

fn ends(words: &[&str]) -> Vec<usize> {
    let mut ends: Vec<usize> = (0..words.len()).collect();
    for [opening, closing] in [["(", ")"], ["[", "]"], ["{", "}"]] {
        let mut open = Vec::new();
        for (at, &word) in words.iter().enumerate() {
            if word == opening {
                ends[at] = words.len() - 1;
                open.push(at);
            } else if let Some(start) = open.pop_if(|_| word == closing) {
                ends[start] = at;
            }
        }
    }
    ends
}
