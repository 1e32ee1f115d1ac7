//! What is wrong with a kernel's source, and where.

use crate::{Error, ErrorKind};

pub type Result<T> = std::result::Result<T, Problem>;

pub struct Problem {
    kind: ErrorKind,
    /// A byte of the source, unless the problem is with all of it.
    at: Option<usize>,
    text: String,
}

impl Problem {
    pub fn at(at: usize, text: impl ToString) -> Self {
        Self { kind: ErrorKind::Compile, at: Some(at), text: text.to_string() }
    }

    pub fn general(kind: ErrorKind, text: impl ToString) -> Self {
        Self { kind, at: None, text: text.to_string() }
    }

    pub fn in_source(self, source: &str) -> Error {
        let Some(at) = self.at else { return Error::new(self.kind, self.text) };
        let number = source[..at].matches('\n').count();
        let (line, text) = (source.lines().nth(number).unwrap_or_default().trim(), self.text);
        Error::new(self.kind, format_args!("line {} of the kernel's source: {text}\n{line:.300}", number + 1))
    }
}
