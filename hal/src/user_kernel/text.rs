//! Turns a source into the text of one kernel, which every backend compiles behind macros of its own.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::edits::Edits;
use super::names::THREAD_NAMES;
use super::outline::{Function, Outline};
use super::phases::{self, Region};
use super::problem::Result;
use super::tokens::is_identifier;
use super::variables::{Storage, Variable, variables};

/// The file in which a compiler finds fault if a block has more shared memory than `DEVMATH_SHARED_BYTES`.
pub const SHARED_LIMIT_FILE: &str = "devmath-shared-limit";

/// The longest text that takes the place of a constant variable's name.
const LONGEST_VALUE: usize = 1000;

/// How the threads of a block work together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// They do not, and those outside the grid do not run.
    Points,
    /// They wait for each other at `BARRIER()`.
    Barriers,
    /// They run each `EACH_THREAD` together.
    Phases,
}

/// A backend writes the kernel's head and opening brace between `before` and `after`, and defines these macros:
///
/// | Macro | Stands |
/// |---|---|
/// | `DEVMATH_PHASE`, `DEVMATH_PHASE_END` | Around the braces of a phase |
/// | `DEVMATH_PHASE_AFTER_READ` | For `DEVMATH_PHASE` where all threads must first have come this far |
/// | `DEVMATH_PER_THREAD`, `DEVMATH_OF_THREAD` | For the thread's subscripts where a `PRIVATE` is declared, and used |
/// | `DEVMATH_BOUND(name, value)` | For a `const` variable in an array's size, where plain C needs the value |
/// | `DEVMATH_SHARED_BYTES` | For the most shared memory of a block |
#[derive(Debug, PartialEq, Eq)]
pub struct KernelText {
    pub before: String,
    pub after: String,
    pub form: Form,
    /// The name that compilers give the source in their messages.
    pub file: String,
    /// The names in the text that are none of its own functions or macros.
    pub outside_names: BTreeSet<String>,
    /// Whether a function other than the kernel asks for its thread outside a phase.
    pub helpers_ask_for_thread: bool,
}

struct Writer<'a> {
    outline: &'a Outline<'a>,
    edits: Edits<'a>,
    /// Whether uses of macros must stay as they are.
    keeps_macros: bool,
}

impl KernelText {
    /// `is_plain` says that the head is written out, and is the source's only one, and that there are no constants.
    /// `mentions_barrier` counts comments out, but not the branches that are left out.
    pub(super) fn new(
        source: &str,
        outline: &Outline<'_>,
        kernel: &Function,
        constants: &[(&str, String)],
        [is_plain, mentions_barrier]: [bool; 2],
    ) -> Result<Self> {
        let leads_to = |name| {
            let leading = outline.leading_to(&[name]);
            outline.mentions(kernel.body.clone()).any(|word| leading.contains(word))
        };
        let form = match () {
            () if leads_to("EACH_THREAD") => Form::Phases,
            () if leads_to("BARRIER") || is_plain && mentions_barrier => Form::Barriers,
            () => Form::Points,
        };
        let (kept, others): (Vec<_>, Vec<_>) = outline
            .functions
            .iter()
            .partition(|function| !function.is_kernel || function.name == kernel.name);
        let (regions, variables) = (phases::regions(outline, &kept)?, variables(outline));
        variables.iter().try_for_each(|variable| phases::check(outline, &regions, variable))?;
        phases::check_privates(outline, &regions, &variables)?;

        let file = format!("{}.kernel", outline.words[kernel.name]);
        let edits = Edits::new(source, &outline.expanded.tokens);
        let mut writer = Writer { outline, edits, keeps_macros: is_plain && form != Form::Phases };
        writer.mark_bounds(&variables);
        variables.iter().for_each(|variable| writer.mark_uses(variable, kernel, regions[variable.name]));
        writer.mark_phases(&regions);
        for phase in phases::after_reads(outline, &regions, &variables, kernel) {
            writer.edits.replace(phase, "DEVMATH_PHASE_AFTER_READ");
        }
        let mut start = writer.count_shared(&variables, kernel, &file);
        let head = kernel.whole_kernel().start..kernel.body.start + 1;
        others
            .iter()
            .flat_map(|other| other.whole_kernel())
            .chain(head)
            .for_each(|at| writer.edits.replace(at, ""));

        let in_macros = outline.expanded.open_macros.values().flatten().map(|token| &*token.text);
        let left = (0..outline.words.len()).filter(|&at| !writer.edits.text(at).is_empty());
        let names = left.map(|at| outline.words[at]).chain(in_macros.clone());
        let mut outside_names: BTreeSet<String> =
            names.map(String::from).chain(outline.joined_names(false)).collect();
        outside_names.retain(|name| is_identifier(name) && !outline.defines(name));
        outline.joined_names(true).for_each(|name| _ = outside_names.remove(&name));
        let in_helpers =
            kept.iter().filter(|function| !function.is_kernel).flat_map(|helper| helper.body.clone());
        let outside_phases =
            in_helpers.filter(|&at| regions[at] != Region::Phase).map(|at| outline.words[at]);
        let helpers_ask_for_thread = outside_phases.chain(in_macros).any(|word| THREAD_NAMES.contains(&word));

        start
            .extend(constants.iter().map(|(name, value)| format!("#undef {name}\n#define {name} {value}\n")));
        let [before, after] = writer.edits.finish(kernel.body.start);
        let before = format!("{start}#line 1 \"{file}\"\n{before}");
        Ok(Self { before, after, form, file, outside_names, helpers_ask_for_thread })
    }
}

impl Writer<'_> {
    fn may_change(&self, at: usize) -> bool {
        !self.keeps_macros || !self.outline.expanded.tokens[at].is_expanded
    }

    fn mark_phases(&mut self, regions: &[Region]) {
        for at in (0..regions.len()).filter(|&at| regions[at] != Region::Other) {
            if self.outline.starts_phase(at) {
                self.edits.replace(at, "DEVMATH_PHASE");
                self.edits.append(self.outline.end(at + 1), "DEVMATH_PHASE_END");
            } else if self.outline.words[at] == "PRIVATE" && !self.outline.defines("PRIVATE") {
                self.edits.replace(at, "");
            }
        }
    }

    fn mark_uses(&mut self, variable: &Variable, kernel: &Function, region: Region) {
        let (outline, name) = (self.outline, self.outline.words[variable.name]);
        // A helper with such a parameter is C++, and none of our business.
        if variable.storage == Storage::DeviceScalar && kernel.whole_kernel().contains(&variable.name) {
            variable.uses.iter().for_each(|&at| self.edits.replace(at, format!("{name}[0]")));
        }
        // No GPU takes this, and a CPU would give the value only to the first block. A closure may stand in for the source.
        if let Some(value) = variable
            .initialiser
            .as_ref()
            .filter(|_| variable.storage == Storage::Shared && !variable.is_pointer)
        {
            self.edits.replace(value.start - 1, "a_SHARED_variable_takes_no_initial_value");
        }
        // Without phases, every variable is a thread's own.
        let first = variable.declaration.start;
        if variable.storage == Storage::Private
            && outline.words[first] == "PRIVATE"
            && variable.name > first + 1
            && is_identifier(outline.words[first + 1])
        {
            self.edits.replace(first, "");
        }
        if variable.storage != Storage::Private || region != Region::BetweenPhases {
            return;
        }
        // The threads' elements lie side by side, which vectorises, unless something points into the array.
        let rank = outline.subscripts(variable.name).0;
        let has_address = |at: usize| outline.words[..at].iter().rfind(|&&word| word != "(") == Some(&"&");
        let is_by_element =
            variable.uses.iter().all(|&at| outline.subscripts(at).0 >= rank && !has_address(at));
        let place =
            |at: usize| (0..if is_by_element { rank } else { 0 }).fold(at, |last, _| outline.end(last + 1));
        self.edits.append(place(variable.name), "DEVMATH_PER_THREAD");
        variable.uses.iter().for_each(|&at| self.edits.append(place(at), "DEVMATH_OF_THREAD"));
    }

    /// CUDA and OpenCL size an array by `const int n = 8`, but C does not.
    fn mark_bounds(&mut self, variables: &[Variable]) {
        let (outline, mut values) = (self.outline, FxHashMap::<usize, String>::default());
        for variable in variables {
            let bounds = variable.name + 1..outline.subscripts(variable.name).1;
            for (at, value) in bounds.clone().filter_map(|at| Some((at, values.get(&at)?))) {
                if self.may_change(at) {
                    self.edits.replace(at, format!("DEVMATH_BOUND({}, {value})", outline.words[at]));
                }
            }
            let is_scalar = variable.is_const && !variable.is_pointer && bounds.is_empty();
            if let Some(initialiser) =
                variable.initialiser.clone().filter(|words| is_scalar && words.len() < 100)
            {
                let words = initialiser.map(|at| values.get(&at).map_or(outline.words[at], String::as_str));
                let value = format!("((i64)({}))", words.collect::<Vec<_>>().join(" "));
                if value.len() <= LONGEST_VALUE {
                    values.extend(variable.uses.iter().map(|&at| (at, value.clone())));
                }
            }
        }
    }

    /// Has the compiler add up the kernel's shared memory, since only it knows the sizes. A total that is out of
    /// scope counts as 0, by the text that this gives for the start of the source.
    fn count_shared(&mut self, variables: &[Variable], kernel: &Function, file: &str) -> String {
        let is_counted = |variable: &&Variable| {
            let is_kernels =
                kernel.body.contains(&variable.name) && self.may_change(variable.declaration.end);
            is_kernels && variable.storage == Storage::Shared && !variable.is_pointer
        };
        let mut start = String::new();
        for (k, variable) in variables.iter().filter(is_counted).collect::<Vec<_>>().into_iter().enumerate() {
            let (name, end, next) = (self.outline.words[variable.name], variable.declaration.end, k + 1);
            start += &format!("enum {{ devmath_shared_{k} = 0 }};\n");
            let check = format!(
                "\n#line 1 \"{SHARED_LIMIT_FILE}\"\n\
                 enum {{ devmath_shared_{next} = devmath_shared_{k} + sizeof({name}) }}; \
                 typedef char devmath_fits_{next}[devmath_shared_{next} <= DEVMATH_SHARED_BYTES ? 1 : -1];\n\
                 #line {} \"{file}\"\n",
                self.edits.line(end)
            );
            self.edits.append(end, &check);
        }
        start
    }
}
