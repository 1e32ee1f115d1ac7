//! Expands macros as C's preprocessor does.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::problem::{Problem, Result};
use super::tokens::Token;
use crate::ErrorKind;

/// The most work that expanding may be, in tokens.
const MAX_EXPANSION: usize = 1 << 21;

/// How deep uses of macros may lie in each other's arguments.
const MAX_DEPTH: usize = 100;

pub struct Macro<'a> {
    /// `None` if it has no brackets. The last is `__VA_ARGS__` if it takes any number.
    parameters: Option<Vec<String>>,
    pub body: Vec<Token<'a>>,
}

impl<'a> Macro<'a> {
    pub fn without_parameters(body: Vec<Token<'a>>) -> Self {
        Self { parameters: None, body }
    }

    /// From what follows the name in a `#define`.
    pub fn read(name: &Token<'a>, rest: &[Token<'a>]) -> Self {
        let has_list = rest.first().is_some_and(|open| open.is("(") && open.site.start == name.site.end);
        let Some(close) = rest.iter().position(|token| token.is(")")).filter(|_| has_list) else {
            return Self::without_parameters(rest.to_vec());
        };
        let name_of = |token: &Token<'_>| token.text.replace("...", "__VA_ARGS__");
        let names = rest[1..close].iter().filter(|token| !token.is(",")).map(name_of);
        Self { parameters: Some(names.collect()), body: rest[close + 1..].to_vec() }
    }
}

/// What is still to be read.
enum Pending<'a> {
    Token(Token<'a>),
    /// This macro's expansion ends here.
    End(String),
}

#[derive(Default)]
pub struct Macros<'a> {
    pub defined: FxHashMap<String, Rc<Macro<'a>>>,
    expanding: FxHashSet<String>,
    work: usize,
}

impl<'a> Macros<'a> {
    pub fn expand(&mut self, tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>> {
        self.expand_at(tokens, 0)
    }

    fn expand_at(&mut self, tokens: &[Token<'a>], depth: usize) -> Result<Vec<Token<'a>>> {
        if depth > MAX_DEPTH {
            let message =
                format!("macros lie in each other's arguments deeper than the limit of {MAX_DEPTH}");
            return Err(Problem::general(ErrorKind::LimitExceeded, message));
        }
        let mut pending: Vec<Pending<'a>> = tokens.iter().rev().cloned().map(Pending::Token).collect();
        let mut done = Vec::new();
        while let Some(mut name) = self.next(&mut pending) {
            name.is_final |= self.expanding.contains(&*name.text);
            let Some(definition) = self.defined.get(&*name.text).filter(|_| !name.is_final).cloned() else {
                done.push(name);
                continue;
            };
            let mut arguments = Vec::new();
            if let Some(parameters) = &definition.parameters {
                let Some(call) = self.take_brackets(&mut pending)? else {
                    done.push(name);
                    continue;
                };
                name.site.end = call.iter().fold(name.site.end, |end, token| end.max(token.site.end));
                arguments = split(&call[1..call.len() - 1], parameters.len());
            }
            let replacement = self.substitute(&name, &definition, &arguments, depth)?;
            self.expanding.insert(name.text.to_string());
            pending.push(Pending::End(name.text.into()));
            pending.extend(replacement.into_iter().rev().map(Pending::Token));
        }
        Ok(done)
    }

    fn next(&mut self, pending: &mut Vec<Pending<'a>>) -> Option<Token<'a>> {
        loop {
            match pending.pop()? {
                Pending::Token(token) => return Some(token),
                Pending::End(name) => self.expanding.remove(&name),
            };
        }
    }

    /// Takes a list in round brackets, with the brackets, if a whole one comes next.
    fn take_brackets(&mut self, pending: &mut Vec<Pending<'a>>) -> Result<Option<Vec<Token<'a>>>> {
        let (mut depth, mut count) = (0, 0);
        for next in pending.iter().rev() {
            self.spend(1)?;
            let Pending::Token(token) = next else { continue };
            (depth, count) = (depth + nesting(token), count + 1);
            if depth <= 0 {
                break;
            }
        }
        Ok((depth == 0 && count > 1).then(|| (0..count).filter_map(|_| self.next(pending)).collect()))
    }

    fn substitute(
        &mut self,
        name: &Token<'a>,
        definition: &Macro<'a>,
        arguments: &[Vec<Token<'a>>],
        depth: usize,
    ) -> Result<Vec<Token<'a>>> {
        let (body, parameters) = (&definition.body, definition.parameters.as_deref().unwrap_or_default());
        let is_at = |k: usize, text: &str| body.get(k).is_some_and(|token| token.is(text));
        // A piece with a statement in it keeps its own lines for messages. Any other takes the line that uses it.
        let has_statement = |piece: &[Token<'_>]| piece.iter().any(|token| token.is(";"));
        let keeps_lines = has_statement(body);
        let (mut done, mut is_left_empty): (Vec<Token<'a>>, _) = (Vec::new(), true);
        for (k, token) in body.iter().enumerate().filter(|(_, token)| !token.is("#") && !token.is("##")) {
            let (joins, origin) =
                (is_at(k.wrapping_sub(1), "##"), if keeps_lines { token } else { name }.origin);
            let mut piece = match parameters.iter().position(|parameter| token.is(parameter)) {
                None => vec![token.clone()],
                Some(p) if is_at(k.wrapping_sub(1), "#") => vec![quoted(token, &arguments[p])],
                Some(p) if joins || is_at(k + 1, "##") => arguments[p].clone(),
                Some(p) => self.expand_at(&arguments[p], depth + 1)?,
            };
            self.spend(1 + parameters.len() / 8 + piece.iter().map(weight).sum::<usize>())?;
            let is_own_piece = piece.len() > 1 && has_statement(&piece);
            for token in &mut piece {
                (token.site, token.is_expanded) = (name.site.clone(), true);
                token.origin = if is_own_piece { token.origin } else { origin };
            }
            let is_empty = piece.is_empty();
            if let Some(left) = done.last_mut().filter(|_| joins && !is_left_empty && !is_empty) {
                *left.text.to_mut() += &piece.remove(0).text;
                left.is_final = false;
            }
            is_left_empty = is_empty && (is_left_empty || !joins);
            done.extend(piece);
        }
        Ok(done)
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.work += work;
        if self.work > MAX_EXPANSION {
            let message =
                format!("the source's macros expand to more than the limit of {MAX_EXPANSION} tokens");
            return Err(Problem::general(ErrorKind::LimitExceeded, message));
        }
        Ok(())
    }
}

/// A very long token counts as several.
fn weight(token: &Token<'_>) -> usize {
    1 + token.text.len() / 16
}

fn nesting(token: &Token<'_>) -> isize {
    isize::from(token.is("(")) - isize::from(token.is(")"))
}

/// Cuts a list at its commas into `count` arguments. The last takes what is left, and missing ones are empty.
fn split<'a>(list: &[Token<'a>], count: usize) -> Vec<Vec<Token<'a>>> {
    let mut depth = 0;
    let pieces = list.splitn(count, |token| {
        depth += nesting(token);
        depth == 0 && token.is(",")
    });
    pieces.map(<[_]>::to_vec).chain(std::iter::repeat(Vec::new())).take(count).collect()
}

fn quoted<'a>(parameter: &Token<'a>, argument: &[Token<'a>]) -> Token<'a> {
    let words: Vec<&str> = argument.iter().map(|token| &*token.text).collect();
    Token { text: format!("{:?}", words.join(" ")).into(), ..parameter.clone() }
}
