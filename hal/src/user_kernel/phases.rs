//! The rules of the form in phases. What breaks one would give a CPU and a GPU different results.
//!
//! On a GPU every thread runs the code between phases, and has its own copy of each variable. On a CPU that code runs
//! once for the block.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::names::{POINT_NAMES, THREAD_NAMES};
use super::outline::{Function, Outline};
use super::problem::Result;
use super::tokens::is_identifier;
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
    let per_thread = outline.words.iter().copied().filter(|word| is_atomic(word) && !outline.defines(word));
    let per_thread = Vec::from_iter(per_thread.chain([THREAD_NAMES, POINT_NAMES].concat()));
    let [to_phases, to_barriers, to_threads] =
        [&["EACH_THREAD"], &["BARRIER"], &per_thread[..]].map(|names| outline.leading_to(names));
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
            } else if !in_phase && !to_phases.contains(word) && to_threads.contains(word) {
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

fn is_atomic(word: &str) -> bool {
    word.starts_with("atomic_") && (word.ends_with("_i32") || word.ends_with("_i64"))
}

/// The phases that a thread may start while another is still reading memory between phases. Each needs a barrier first.
pub fn after_reads(
    outline: &Outline<'_>,
    regions: &[Region],
    variables: &[Variable],
    kernel: &Function,
) -> Vec<usize> {
    let names_memory = |variable: &&Variable| variable.is_pointer || variable.storage != Storage::Plain;
    let uses = variables.iter().filter(names_memory).flat_map(|variable| variable.uses.iter().copied());
    let in_macros = (0..regions.len()).filter(|&at| outline.is_open_macro(outline.words[at]));
    let reads: BTreeSet<usize> =
        uses.chain(in_macros).filter(|&at| regions[at] == Region::BetweenPhases).collect();
    let phases = Vec::from_iter(
        (0..regions.len()).filter(|&at| regions[at] != Region::Other && outline.starts_phase(at)),
    );

    // A phase that is a statement of the kernel's own body always runs, and so parts what is before it from what follows.
    let is_straight = phases.iter().all(|at| kernel.body.contains(at)) && !outline.words.contains(&"goto");
    let statements =
        outline.outer(kernel.body.start + 1).take_while(|&at| is_straight && at < kernel.body.end);
    let walls: BTreeSet<usize> = statements
        .filter(|&at| outline.starts_phase(at) && [";", "{", "}"].contains(&outline.before(at)))
        .collect();
    let follows_read = |&phase: &usize| {
        let (start, end) = (walls.range(..phase).next_back(), walls.range(phase..).next());
        reads.range(*start.unwrap_or(&0)..*end.unwrap_or(&usize::MAX)).next().is_some()
    };
    phases.into_iter().filter(follows_read).collect()
}

/// Whether what a variable's name starts here is assigned to, and whether that is reached through `*`, `->` or `[]`.
fn assignment(outline: &Outline<'_>, at: usize) -> (bool, bool) {
    let (mut first, mut last, mut is_indirect) = (at, at, false);
    loop {
        let (subscripts, end) = outline.subscripts(last);
        (last, is_indirect) = (end, is_indirect || subscripts > 0 || outline.word(end + 1) == "->");
        let (opening, outside) = (first.wrapping_sub(1), outline.before(first.wrapping_sub(1)));
        let is_part = ["RE", "IM"].contains(&outside);
        if [".", "->"].contains(&outline.word(last + 1)) {
            last += 2;
        } else if outline.word(opening) == "*" && outline.is_prefix(opening) {
            (first, is_indirect) = (opening, true);
        } else if outline.word(opening) != "(" || is_identifier(outside) && !is_part && outside != "else" {
            let is_set = ASSIGNMENTS.contains(&outline.word(last + 1))
                || ["++", "--"].contains(&outline.before(first));
            return (is_set, is_indirect);
        } else if outline.end(opening) == last + 1
            || outside == "*" && ["+", "-"].contains(&outline.word(last + 1))
        {
            (first, last) = (opening - usize::from(is_part), outline.end(opening));
        } else {
            return (ASSIGNMENTS.contains(&outline.word(last + 1)), is_indirect);
        }
    }
}

/// Refuses a `PRIVATE` whose variable has not been found, since it would become one for the whole block.
pub fn check_privates(outline: &Outline<'_>, regions: &[Region], variables: &[Variable]) -> Result<()> {
    let privates = variables.iter().filter(|variable| variable.storage == Storage::Private);
    let mut counts = FxHashMap::<Range<usize>, usize>::default();
    privates.for_each(|variable| *counts.entry(variable.declaration.clone()).or_default() += 1);
    let whole =
        counts.into_iter().filter(|(declaration, count)| outline.items(declaration.clone()).len() == *count);
    let understood: BTreeSet<usize> = whole.flat_map(|(declaration, _)| declaration).collect();
    let is_lost = |&at: &usize| {
        regions[at] == Region::BetweenPhases && outline.words[at] == "PRIVATE" && !understood.contains(&at)
    };
    match (0..regions.len()).find(is_lost).filter(|_| !outline.defines("PRIVATE")) {
        Some(at) => Err(outline
            .problem(at, "a PRIVATE takes a type's name, stars and sizes alone; give its type a typedef")),
        None => Ok(()),
    }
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
        let (is_set, is_indirect) = assignment(outline, at);
        let is_memory = matches!(variable.storage, Storage::Shared | Storage::DeviceScalar)
            && !variable.is_pointer
            || variable.is_pointer && is_indirect;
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
