//! Chooses a kernel of a source, and reads its parameters.

use super::names::element_type;
use super::outline::{Function, Outline};
use super::problem::{Problem, Result};
use super::tokens::is_identifier;
use crate::{DType, ErrorKind};

/// Room for as many arrays and scalars as a fused run may have.
const MAX_PARAMETERS: usize = crate::MAX_OPERANDS + crate::MAX_SCALARS;

const FORM: &str = "write it as `KERNEL void name(const f64 *in, f64 *out, i64 count) { ... }`";

/// What a kernel takes in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Parameter {
    /// `const T *`: an array that it only reads.
    Input(DType),
    /// `T *`: an array that it may read and write.
    Output(DType),
    /// `T`: a value.
    Value(DType),
}

impl Parameter {
    /// The type of the value or of the array's elements.
    pub const fn dtype(self) -> DType {
        match self {
            Self::Input(dtype) | Self::Output(dtype) | Self::Value(dtype) => dtype,
        }
    }
}

/// The type as a kernel declares it.
impl std::fmt::Display for Parameter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Input(dtype) => write!(f, "const {dtype} *"),
            Self::Output(dtype) => write!(f, "{dtype} *"),
            Self::Value(dtype) => write!(f, "{dtype}"),
        }
    }
}

/// The kernel with this name, or else the only one.
pub fn choose<'o>(outline: &'o Outline<'_>, name: Option<&str>) -> Result<&'o Function> {
    let kernels: Vec<&Function> = outline.functions.iter().filter(|function| function.is_kernel).collect();
    let starts = (0..outline.words.len()).filter(|&at| outline.words[at] == "KERNEL");
    for (k, start) in starts.enumerate() {
        if kernels.get(k).is_none_or(|kernel| kernel.whole_kernel().start != start) {
            return Err(outline.problem(start, format_args!("the kernel's head cannot be read; {FORM}")));
        }
        if !is_identifier(outline.words[kernels[k].name]) {
            return Err(outline.problem(start, "the kernel's name is not an identifier"));
        }
    }
    let name_of = |kernel: &&Function| outline.words[kernel.name];
    let chosen = kernels.iter().filter(|kernel| name.is_none_or(|name| name == name_of(kernel)));
    let names = || format!("{:.2000}", kernels.iter().map(name_of).collect::<Vec<_>>().join(", "));
    match (&chosen.copied().collect::<Vec<_>>()[..], name) {
        ([kernel], _) => Ok(kernel),
        _ if kernels.is_empty() => {
            Err(Problem::general(ErrorKind::Compile, format_args!("the source has no KERNEL; {FORM}")))
        }
        ([], Some(name)) => {
            let message = format!("the source has no kernel {name:?}; it has {}", names());
            Err(Problem::general(ErrorKind::InvalidArgument, message))
        }
        ([first, second, ..], _) if name_of(first) == name_of(second) => {
            Err(outline.problem(second.name, format_args!("there is already a kernel {}", name_of(first))))
        }
        _ => {
            let message = format!("the source has several kernels, so give the name of one: {}", names());
            Err(Problem::general(ErrorKind::Compile, message))
        }
    }
}

/// Each parameter with its name, and whether it is a device scalar.
pub fn parameters(outline: &Outline<'_>, kernel: &Function) -> Result<Vec<((String, Parameter), bool)>> {
    let items = outline.parameters(kernel);
    if let [only] = &items[..]
        && matches!(outline.words[only.clone()], [] | ["void"])
    {
        return Err(outline.problem(kernel.name, "the kernel needs at least one parameter"));
    }
    if items.len() > MAX_PARAMETERS {
        let message = format!("the kernel has more parameters than the limit of {MAX_PARAMETERS}");
        return Err(Problem::general(ErrorKind::LimitExceeded, message));
    }
    let read = |item: std::ops::Range<usize>| {
        let words = &outline.words[item.clone()];
        let refuse = || {
            let open = words.iter().find(|&&word| outline.expanded.open_macros.contains_key(word));
            let cause = open.map(|name| format!("; {name} depends on the device, so make it a constant"));
            let (words, cause) = (words.join(" "), cause.unwrap_or_default());
            let text =
                format!("`{words}` is no parameter of a type i8, i16, i32, i64, f32, f64, c32 or c64{cause}");
            outline.problem(item.start, text)
        };
        Ok((parameter(words).ok_or_else(refuse)?, words.contains(&"&")))
    };
    items.into_iter().map(read).collect()
}

fn parameter(words: &[&str]) -> Option<(String, Parameter)> {
    let (name, words) = words.split_last().filter(|(name, _)| is_identifier(name))?;
    let words: Vec<&str> = words
        .iter()
        .copied()
        .filter(|&word| !["GLOBAL", "restrict", "__restrict", "__restrict__"].contains(&word))
        .collect();
    let parameter = match *words.strip_suffix(&["const"]).unwrap_or(&words) {
        ["const", element, "*" | "&"] | [element, "const", "*" | "&"] => {
            Parameter::Input(element_type(element)?)
        }
        [element, "*" | "&"] => Parameter::Output(element_type(element)?),
        ["const", value] | [value] => Parameter::Value(element_type(value)?),
        _ => return None,
    };
    Some(((*name).into(), parameter))
}
