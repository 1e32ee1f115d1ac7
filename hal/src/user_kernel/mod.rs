//! A kernel that the application wrote, read from its source.
//!
//! The source is expanded to learn what it holds. A device's compiler still gets the text as it was written, with
//! only those words changed that must be: the heads, the phases, and the uses of `PRIVATE` and `&` variables.

mod condition;
mod constant;
mod directives;
mod edits;
mod head;
mod launch;
mod macros;
mod names;
mod outline;
mod phases;
mod problem;
#[cfg(test)]
mod tests;
#[allow(missing_docs, reason = "it is private to devmath's backends")]
mod text;
mod tokens;
mod variables;

use std::ops::Range;
use std::sync::Arc;

pub use self::constant::Constant;
pub use self::head::Parameter;
pub use self::launch::{KernelArgument, KernelLaunch};
use self::outline::Outline;
pub use self::text::{Form, KernelText, SHARED_LIMIT_FILE};
use crate::{Error, ErrorKind, Result};

/// The threads that a block of a user's kernel may have on every device. Some [take more](crate::DeviceInfo).
pub const MAX_BLOCK_THREADS: usize = 256;

/// The longest source of a user's kernel, in bytes.
pub const MAX_SOURCE_BYTES: usize = 1 << 20;

/// One `KERNEL` of a source in the portable dialect, with its constants. A clone is cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UserKernel {
    parsed: Arc<Parsed>,
    usage: Usage,
}

/// What a backend may know of the launches for which it compiles a kernel. It travels inside the kernel, and so
/// through a backend that wraps another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Usage {
    /// The grid and the block have an extent of 1 along the axes after this many.
    pub rank: usize,
    /// Whether an output may overlap another argument.
    pub overlaps: bool,
    /// Whether [`KernelLaunch::on_host`] does the work.
    pub has_host_code: bool,
}

#[derive(Debug, PartialEq, Eq)]
struct Parsed {
    source: String,
    name: String,
    parameters: Vec<(String, Parameter)>,
    is_device_scalar: Vec<bool>,
    /// From `KERNEL` to the opening brace of its body, inclusive.
    head: Range<usize>,
    is_plain: bool,
    text: KernelText,
    /// Of the text, which a launch should not have to read.
    hash: u64,
}

impl std::hash::Hash for UserKernel {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.parsed.hash, self.usage).hash(state);
    }
}

impl UserKernel {
    /// Finds the name and the parameters of a source's only kernel. The rest is left to the device's compiler.
    pub fn parse(source: &str) -> Result<Self> {
        Self::select(source, None, &[])
    }

    /// As [`parse`](Self::parse), for the kernel with this name, and with values for some names of the source.
    #[doc(hidden)]
    pub fn select(source: &str, name: Option<&str>, constants: &[(&str, Constant)]) -> Result<Self> {
        if source.len() > MAX_SOURCE_BYTES {
            let message =
                format!("the source has {} bytes, more than the limit of {MAX_SOURCE_BYTES}", source.len());
            return Err(Error::new(ErrorKind::LimitExceeded, message));
        }
        // An editor's byte order mark would land in the middle of the module.
        let source = source.trim_start_matches('\u{feff}');
        let parsed = Parsed::new(source, name, &constant::spell(constants)?)
            .map_err(|problem| problem.in_source(source))?;
        Ok(Self { parsed: Arc::new(parsed), usage: Usage { rank: 3, overlaps: true, has_host_code: true } })
    }

    /// The kernel's name, which is an identifier.
    pub fn name(&self) -> &str {
        &self.parsed.name
    }

    /// Each parameter with its name. A device scalar is an array here.
    pub fn parameters(&self) -> &[(String, Parameter)] {
        &self.parsed.parameters
    }

    /// The whole source in three parts: what comes before `KERNEL`, the head as far as the body's opening
    /// brace, and the rest. They serve a device only if the kernel [is plain](Self::is_plain).
    pub fn parts(&self) -> [&str; 3] {
        let Parsed { source, head, .. } = &*self.parsed;
        [&source[..head.start], &source[head.clone()], &source[head.end..]]
    }

    /// Whether the kernel uses `BARRIER` or phases, so that every thread of a block must run.
    pub fn has_barrier(&self) -> bool {
        self.text().form != Form::Points
    }

    /// Whether it is its source's only kernel, with its head written out, and has no constants, phases or device
    /// scalars.
    pub fn is_plain(&self) -> bool {
        self.parsed.is_plain
    }

    /// Whether the parameter with this number is declared with `&`.
    #[doc(hidden)]
    pub fn is_device_scalar(&self, parameter: usize) -> bool {
        self.parsed.is_device_scalar[parameter]
    }

    #[doc(hidden)]
    pub fn text(&self) -> &KernelText {
        &self.parsed.text
    }

    #[doc(hidden)]
    pub fn usage(&self) -> Usage {
        self.usage
    }

    #[doc(hidden)]
    pub fn used_as(&self, usage: Usage) -> Self {
        Self { parsed: Arc::clone(&self.parsed), usage }
    }
}

impl Parsed {
    fn new(source: &str, name: Option<&str>, constants: &[(&str, String)]) -> problem::Result<Self> {
        let raw = tokens::tokens(source);
        let count = |tokens: &[tokens::Token<'_>], word| tokens.iter().filter(|token| token.is(word)).count();
        let mut expanded = directives::expand(source, &raw, constants)?;
        // Such a head may be hidden by a condition on a vendor's macro that we do not know of.
        if constants.is_empty() && count(&expanded.tokens, "KERNEL") == 0 && count(&raw, "KERNEL") == 1 {
            expanded.tokens.clone_from(&raw);
        }
        let outline = Outline::new(&expanded);
        let kernel = head::choose(&outline, name)?;
        let (parameters, is_device_scalar): (_, Vec<bool>) =
            head::parameters(&outline, kernel)?.into_iter().unzip();

        let head_tokens = &expanded.tokens[kernel.whole_kernel().start..=kernel.body.start];
        let head = head_tokens[0].site.start..head_tokens[head_tokens.len() - 1].site.end;
        let is_written_out = raw.iter().filter(|token| head.contains(&token.origin)).map(|token| &token.text);
        let is_plain = is_written_out.eq(head_tokens.iter().map(|token| &token.text))
            && count(&raw, "KERNEL") == 1
            && constants.is_empty()
            && !is_device_scalar.contains(&true);
        let text =
            KernelText::new(source, &outline, kernel, constants, [is_plain, count(&raw, "BARRIER") > 0])?;
        Ok(Self {
            source: source.into(),
            name: outline.words[kernel.name].into(),
            parameters,
            is_device_scalar,
            head,
            is_plain: is_plain && text.form != Form::Phases,
            hash: std::hash::BuildHasher::hash_one(&rustc_hash::FxBuildHasher, [&text.before, &text.after]),
            text,
        })
    }
}
