//! Cuts a kernel's source into the tokens of C.

use std::borrow::Cow;
use std::ops::Range;

/// Longest first.
const OPERATORS: &[&str] = &[
    "<<=", ">>=", "...", "##", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=",
    "*=", "/=", "%=", "&=", "|=", "^=",
];

#[derive(Clone, Debug)]
pub struct Token<'a> {
    pub text: Cow<'a, str>,
    /// The bytes of the source that it stands for: its own, or those of the whole use of a macro.
    pub site: Range<usize>,
    /// The place in the source to which a message about it should point.
    pub origin: usize,
    /// Whether a macro gave it.
    pub is_expanded: bool,
    /// Whether it names a macro from inside that macro, and so is never expanded.
    pub is_final: bool,
    pub starts_line: bool,
}

impl Token<'_> {
    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_word)
}

pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut at, mut starts_line) = (Vec::new(), 0, true);
    while let Some(first) = source[at..].chars().next() {
        let rest = &source[at..];
        if let Some(len) = comment_or_splice(rest).or(first.is_whitespace().then_some(first.len_utf8())) {
            starts_line |= first == '\n' || first == '\r';
            at += len;
            continue;
        }
        let len = token_length(rest, first);
        let (text, site) = (rest[..len].into(), at..at + len);
        tokens.push(Token { text, site, origin: at, is_expanded: false, is_final: false, starts_line });
        (at, starts_line) = (at + len, false);
    }
    tokens
}

/// The length of a comment, or of a backslash that joins two lines.
fn comment_or_splice(rest: &str) -> Option<usize> {
    if rest.starts_with("//") {
        return Some(rest.find('\n').unwrap_or(rest.len()));
    }
    if let Some(inside) = rest.strip_prefix("/*") {
        return Some(inside.find("*/").map_or(rest.len(), |end| end + 4));
    }
    let next_line = rest.strip_prefix('\\')?.trim_start_matches([' ', '\t', '\r']).strip_prefix('\n')?;
    Some(rest.len() - next_line.len())
}

fn token_length(rest: &str, first: char) -> usize {
    // Up to the first character after the first that `ends` it, given the one before.
    let until = |ends: &mut dyn FnMut(char, char) -> bool| {
        let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
        pairs.find(|&(before, (_, c))| ends(before, c)).map_or(rest.len(), |(_, (at, _))| at)
    };
    if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
        until(&mut |before, c| !(is_word(c) || c == '.' || "eEpP".contains(before) && "+-".contains(c)))
    } else if is_word(first) {
        until(&mut |_, c| !is_word(c))
    } else if first == '"' || first == '\'' {
        let mut is_escaped = false;
        let end = until(&mut |before, c| {
            is_escaped = before == '\\' && !is_escaped;
            (c == first || c == '\n') && !is_escaped
        });
        end + usize::from(rest[end..].starts_with(first))
    } else {
        OPERATORS.iter().find(|operator| rest.starts_with(**operator)).map_or(first.len_utf8(), |op| op.len())
    }
}
