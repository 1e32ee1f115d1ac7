//! Works out the condition of an `#if`.

use super::tokens::is_identifier;

/// Stands for a value that only a device's compiler knows.
pub const UNKNOWN: &str = "@";

/// From the loosest to the tightest.
const LEVELS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

const MAX_DEPTH: usize = 100;

/// `None` if the device decides.
type Value = Option<i64>;

/// Whether an expanded condition holds. It is `None` too if it cannot be read, which the compiler will explain.
pub fn holds(words: &[&str]) -> Option<bool> {
    let mut reader = Reader(words);
    let value = reader.choice(0)?;
    value.filter(|_| reader.0.is_empty()).map(|value| value != 0)
}

/// Each method gives `None` if the words are no expression.
struct Reader<'a>(&'a [&'a str]);

impl Reader<'_> {
    fn take(&mut self, word: &str) -> Option<()> {
        (*self.0.first()? == word).then(|| self.0 = &self.0[1..])
    }

    fn choice(&mut self, depth: usize) -> Option<Value> {
        let condition = self.binary(0, depth)?;
        if self.take("?").is_none() {
            return Some(condition);
        }
        let (then, (), otherwise) = (self.choice(depth + 1)?, self.take(":")?, self.choice(depth + 1)?);
        Some(condition.and_then(|condition| if condition != 0 { then } else { otherwise }))
    }

    fn binary(&mut self, loosest: usize, depth: usize) -> Option<Value> {
        let mut left = self.operand(depth)?;
        while let Some(&operator) = self.0.first()
            && let Some(level) = (loosest..LEVELS.len()).find(|&level| LEVELS[level].contains(&operator))
        {
            self.0 = &self.0[1..];
            left = apply(operator, left, self.binary(level + 1, depth + 1)?);
        }
        Some(left)
    }

    fn operand(&mut self, depth: usize) -> Option<Value> {
        let word = *self.0.split_off_first().filter(|_| depth < MAX_DEPTH)?;
        Some(match word {
            "(" => self.choice(depth + 1).filter(|_| self.take(")").is_some())?,
            "+" => self.operand(depth + 1)?,
            "-" => self.operand(depth + 1)?.map(i64::wrapping_neg),
            "~" => self.operand(depth + 1)?.map(|x| !x),
            "!" => self.operand(depth + 1)?.map(|x| i64::from(x == 0)),
            UNKNOWN => None,
            name if is_identifier(name) => Some(0),
            literal => Some(integer(literal)?),
        })
    }
}

fn integer(literal: &str) -> Option<i64> {
    let digits = literal.trim_end_matches(['u', 'U', 'l', 'L']);
    match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => i64::from_str_radix(digits, 16).ok(),
        None => i64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }).ok(),
    }
}

fn apply(operator: &str, left: Value, right: Value) -> Value {
    // One side can settle these, whatever the other is.
    let truths = [left, right].map(|value| value.map(|value| value != 0));
    if let Some(settling) = ["&&", "||"].iter().position(|&logical| logical == operator).map(|k| k == 1) {
        let settled = truths.contains(&Some(settling)).then_some(settling);
        return settled.or(left.and(right).map(|_| !settling)).map(i64::from);
    }
    let (x, y) = (left?, right?);
    match operator {
        "|" => Some(x | y),
        "^" => Some(x ^ y),
        "&" => Some(x & y),
        "==" => Some((x == y).into()),
        "!=" => Some((x != y).into()),
        "<" => Some((x < y).into()),
        ">" => Some((x > y).into()),
        "<=" => Some((x <= y).into()),
        ">=" => Some((x >= y).into()),
        "<<" => x.checked_shl(y.try_into().ok()?),
        ">>" => x.checked_shr(y.try_into().ok()?),
        "+" => x.checked_add(y),
        "-" => x.checked_sub(y),
        "*" => x.checked_mul(y),
        "/" => x.checked_div(y),
        _ => x.checked_rem(y),
    }
}
