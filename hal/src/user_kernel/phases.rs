//! The rules of the form in phases. What breaks one would give a CPU and a GPU different results.
//!
//! On a GPU every thread runs the code between phases, and has its own copy of each variable. On a CPU that code runs
//! once for the block.

use std::ops::Range;

use super::names::{POINT_NAMES, THREAD_NAMES};
use super::outline::{Function, Outline};
use super::problem::Result;
use super::variables::{Storage, Variable};

const ASSIGNMENTS: &[&str] = &["=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"];

/// What a word is part of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Region {
    /// A function that has no phases, or no function.
    Other,
    BetweenPhases,
    Phase,
}

/// The region of each word of these functions.
pub fn regions(outline: &Outline<'_>, functions: &[&Function]) -> Result<Vec<Region>> {
    let [to_phases, to_barriers, to_threads] =
        [&["EACH_THREAD"], &["BARRIER"], THREAD_NAMES].map(|names| outline.leading_to(names));
    let mut regions = vec![Region::Other; outline.words.len()];
    let has_phases =
        |body: &Range<usize>| outline.mentions(body.clone()).any(|word| to_phases.contains(word));
    for body in functions.iter().map(|function| function.body.clone()).filter(has_phases) {
        let mut phase_end = 0;
        for at in body {
            let (in_phase, word) = (at <= phase_end, outline.mention(at).unwrap_or_default());
            regions[at] = if in_phase { Region::Phase } else { Region::BetweenPhases };
            let problem = if outline.words[at] == "EACH_THREAD" && word.is_empty() {
                "EACH_THREAD needs braces around its phase".into()
            } else if to_barriers.contains(word) {
                format!(
                    "{word} waits at a BARRIER, which cannot be mixed with phases; each phase ends in one"
                )
            } else if in_phase && to_phases.contains(word) {
                format!("{word} starts a phase inside a phase")
            } else if in_phase && ["return", "goto"].contains(&word) {
                format!("a thread cannot leave a phase by `{word}`; use `if`, or `continue` to skip the rest")
            } else if !in_phase
                && !to_phases.contains(word)
                && (to_threads.contains(word) || is_per_thread(word))
            {
                format!("{word} differs from thread to thread, so it belongs inside EACH_THREAD")
            } else {
                phase_end = if outline.starts_phase(at) { outline.end(at + 1) } else { phase_end };
                continue;
            };
            return Err(outline.problem(at, problem));
        }
    }
    Ok(regions)
}

fn is_per_thread(word: &str) -> bool {
    POINT_NAMES.contains(&word)
        || word.starts_with("atomic_") && (word.ends_with("_i32") || word.ends_with("_i64"))
}

/// It sees a variable change by its name, and not through a pointer to it.
pub fn check(outline: &Outline<'_>, regions: &[Region], variable: &Variable) -> Result<()> {
    let (name, is_local) = (outline.words[variable.name], regions[variable.name] == Region::Phase);
    if is_local && variable.storage == Storage::Shared {
        return Err(
            outline.problem(variable.name, format_args!("declare the SHARED {name} before the phases"))
        );
    }
    if regions[variable.name] == Region::BetweenPhases
        && variable.storage == Storage::Private
        && variable.initialiser.is_some()
    {
        return Err(
            outline.problem(variable.name, format_args!("give the PRIVATE {name} its value in a phase"))
        );
    }
    for &at in variable.uses.iter().filter(|_| !is_local) {
        let (subscripts, last) = outline.subscripts(at);
        let last = if outline.word(last + 1) == "." { last + 2 } else { last };
        let is_set =
            ASSIGNMENTS.contains(&outline.word(last + 1)) || ["++", "--"].contains(&outline.before(at));
        let is_memory = matches!(variable.storage, Storage::Shared | Storage::DeviceScalar)
            && !variable.is_pointer
            || variable.is_pointer && (subscripts > 0 || outline.before(at) == "*");
        let problem = match (regions[at], variable.storage) {
            (Region::BetweenPhases, Storage::Private) => "is PRIVATE, so it belongs inside EACH_THREAD",
            (Region::BetweenPhases, _) if is_set && is_memory => {
                "is written between phases; write it inside EACH_THREAD, as under `if (THREAD == 0)`"
            }
            (Region::Phase, Storage::Plain) if is_set && !is_memory => {
                "is the same for all threads, so a phase cannot set it; declare it PRIVATE, or inside the phase"
            }
            _ => continue,
        };
        return Err(outline.problem(at, format_args!("{name} {problem}")));
    }
    Ok(())
}
