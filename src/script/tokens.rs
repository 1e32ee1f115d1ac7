//! Cuts a script's text into words, numbers and signs.

use std::fmt::Display;

use crate::{DType, Error, ErrorKind, Result};

const MAX_BYTES: usize = 64 << 10;

/// A cursor over text in lower case. A line's end is a token only outside brackets and after a whole term.
pub struct Tokens<'t> {
    tokens: Vec<&'t str>,
    next: usize,
}

pub fn lower_case(text: &str) -> Result<String> {
    if text.len() > MAX_BYTES {
        let message = format!("the text has {} bytes, more than the limit of {MAX_BYTES}", text.len());
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    Ok(text.trim_start_matches('\u{feff}').to_lowercase())
}

pub fn is_name(token: &str) -> bool {
    token.starts_with(|first: char| first.is_alphabetic() || first == '_')
}

pub fn is_number(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_digit() || first == '.')
}

pub fn element_type(token: &str) -> Option<DType> {
    DType::ALL.iter().copied().find(|dtype| dtype.name() == token)
}

impl<'t> Tokens<'t> {
    pub fn new(mut text: &'t str) -> Self {
        let (mut tokens, mut depth) = (Vec::<&str>::new(), 0);
        loop {
            text = text.trim_start_matches(|letter: char| letter.is_whitespace() && letter != '\n');
            let (token, rest) = text.split_at(token_len(text));
            text = rest;
            let ends_term = |last: &&str| is_name(last) || is_number(last) || [")", "]"].contains(last);
            match token {
                "" => return Self { tokens, next: 0 },
                "\n" if depth > 0 || !tokens.last().is_some_and(ends_term) => continue,
                "(" | "[" => depth += 1,
                ")" | "]" => depth -= 1,
                _ => {}
            }
            tokens.push(token);
        }
    }

    /// The token that many ahead. It is empty past the end.
    pub fn peek(&self, ahead: usize) -> &'t str {
        self.tokens.get(self.next + ahead).copied().unwrap_or_default()
    }

    /// Whether the brackets that follow the next token hold more than one expression.
    pub fn has_several_inputs(&self) -> bool {
        self.brackets_hold(",")
    }

    /// Whether they hold a keyword, as in `axis=0`.
    pub fn has_keyword(&self) -> bool {
        self.brackets_hold("=")
    }

    fn brackets_hold(&self, sign: &str) -> bool {
        let mut depth = 0;
        for &token in self.tokens.iter().skip(self.next + 1) {
            match token {
                "(" | "[" => depth += 1,
                ")" | "]" if depth == 1 => break,
                ")" | "]" => depth -= 1,
                _ if depth == 1 && token == sign => return true,
                _ => {}
            }
        }
        false
    }

    pub fn take(&mut self) -> &'t str {
        let token = self.peek(0);
        self.next += 1;
        token
    }

    pub fn take_if(&mut self, token: &str) -> bool {
        let is_next = self.peek(0) == token;
        self.next += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.take_if(token) { Ok(()) } else { Err(self.unexpected(format_args!("`{token}`"))) }
    }

    pub fn unexpected(&self, expected: impl Display) -> Error {
        match self.peek(0) {
            "" | "\n" => mistake(format_args!("expected {expected} before the end")),
            found => mistake(format_args!("expected {expected}, but found `{}`", found.escape_debug())),
        }
    }
}

pub fn mistake(message: impl Display) -> Error {
    Error::new(ErrorKind::InvalidArgument, message)
}

fn token_len(text: &str) -> usize {
    if ["<=", ">=", "==", "!=", "/=", "**"].iter().any(|sign| text.starts_with(sign)) {
        return 2;
    }
    if !is_name(text) && !is_number(text) {
        return text.chars().next().map_or(0, char::len_utf8);
    }
    let goes_on = |&(at, letter): &(usize, char)| {
        let signs_exponent = "+-".contains(letter) && text[..at].ends_with(['e', 'd']);
        letter.is_alphanumeric() || letter == '_' || is_number(text) && (letter == '.' || signs_exponent)
    };
    text.char_indices().find(|letter| !goes_on(letter)).map_or(text.len(), |(at, _)| at)
}
