//! Changes words of a source, and leaves its other text, its directives and its line numbers as they are.

use rustc_hash::FxHashMap;

use super::tokens::Token;

pub struct Edits<'a> {
    source: &'a str,
    tokens: &'a [Token<'a>],
    line_ends: Vec<usize>,
    replacements: FxHashMap<usize, String>,
}

impl<'a> Edits<'a> {
    pub fn new(source: &'a str, tokens: &'a [Token<'a>]) -> Self {
        let line_ends = source.match_indices('\n').map(|(at, _)| at).collect();
        Self { source, tokens, line_ends, replacements: FxHashMap::default() }
    }

    pub fn replace(&mut self, at: usize, text: impl Into<String>) {
        self.replacements.insert(at, text.into());
    }

    pub fn append(&mut self, at: usize, text: &str) {
        self.replacements.entry(at).or_insert_with(|| self.tokens[at].text.to_string()).extend([" ", text]);
    }

    /// What stands for a token now.
    pub fn text(&self, at: usize) -> &str {
        self.replacements.get(&at).map_or(&self.tokens[at].text, String::as_str)
    }

    /// The line that messages about a token should name.
    pub fn line(&self, at: usize) -> usize {
        self.line_of_byte(self.tokens[at].origin)
    }

    fn line_of_byte(&self, byte: usize) -> usize {
        1 + self.line_ends.partition_point(|&end| end < byte)
    }

    /// The text before a token that has been replaced, and the rest. A use of a macro is written out if any of
    /// its tokens has changed.
    pub fn finish(&self, cut: usize) -> [String; 2] {
        let (mut text, mut copied, mut cut_byte, mut next) = (String::new(), 0, 0, 0);
        for site in self.tokens.chunk_by(|x, y| x.site.start == y.site.start) {
            let places = next..next + site.len();
            next = places.end;
            if !places.clone().any(|at| self.replacements.contains_key(&at)) {
                continue;
            }
            text += &self.source[copied..site[0].site.start];
            copied = site.iter().fold(0, |end, token| end.max(token.site.end));
            let mut line = self.line_of_byte(site[0].site.start);
            let mut move_to = |text: &mut String, wanted: usize| {
                if std::mem::replace(&mut line, wanted) != wanted {
                    *text += &format!("\n#line {wanted}\n");
                }
            };
            for at in places.filter(|&at| at == cut || !self.text(at).is_empty()) {
                move_to(&mut text, self.line(at));
                cut_byte = if at == cut { text.len() } else { cut_byte };
                text.extend([" ", self.text(at), " "]);
            }
            move_to(&mut text, self.line_of_byte(copied));
        }
        text.extend([&self.source[copied..], "\n"]);
        let rest = text.split_off(cut_byte);
        [text, rest]
    }
}
