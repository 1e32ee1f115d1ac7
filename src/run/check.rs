//! The rules that make a run safe and give it one result, and the errors for breaking them.

use std::fmt::{self, Display};
use std::sync::Arc;

use crate::buffer::View;
use crate::formula::bindings::{Access, Bindings};
use crate::layout::Arrangement;
use crate::{Buffer, Context, Error, ErrorKind, Mask, Result};

/// A routine and its arguments, for error messages. It is small, since every call builds one.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// The routine's name, and then those of its arguments.
    names: &'a [&'a str],
    /// The address of each argument's view or mask, by which it is recognised.
    arguments: &'a [*const ()],
    /// Where the last argument stands in its list, if it is in one.
    subscript: Option<u32>,
}

impl<'a> Call<'a> {
    #[inline(always)]
    pub fn new(names: &'a [&'a str], arguments: &'a [*const ()]) -> Self {
        Self { names, arguments, subscript: None }
    }

    /// The same, where the last argument is this element of a list.
    pub fn at(self, subscript: usize) -> Self {
        Self { subscript: subscript.try_into().ok(), ..self }
    }

    pub fn routine(&self) -> &'a str {
        self.names[0]
    }
}

/// An argument that an error can name.
pub trait Named {
    #[inline(always)]
    fn place(&self) -> *const () {
        std::ptr::from_ref(self).cast()
    }
}

impl<T> Named for Buffer<T> {
    #[inline(always)]
    fn place(&self) -> *const () {
        self.untyped.place()
    }
}

impl Named for View {}

impl Named for Mask {}

/// `call!(routine, buffers...; mask)` names a routine and its arguments as they are spelled.
macro_rules! call {
    ($routine:ident $(, $buffer:ident)* $(; $mask:ident)?) => {
        $crate::run::Call::new(
            &[stringify!($routine), $(stringify!($buffer),)* $(stringify!($mask),)?],
            &[$($crate::run::Named::place($buffer),)* $($crate::run::Named::place($mask),)?],
        )
    };
}
pub(crate) use call;

/// The length of a run that is plainly in order: only direct buffers of this context, of one length, with
/// nothing overlapping an output. Most runs are, and this is quicker than the rules that can say what is wrong.
#[inline(always)]
fn plain_length(context: &Context, bindings: &Bindings<'_>) -> Option<usize> {
    let Bindings { accesses, masks, targets, excess, .. } = bindings;
    let len =
        accesses.first().filter(|_| masks.is_empty() && targets.is_empty() && excess.is_none())?.view.len;
    let is_plain = |access: &Access<'_>| {
        let is_apart = |other: &Access<'_>| std::ptr::eq(access, other) || !other.view.overlaps(access.view);
        Arc::ptr_eq(access.view.owner(), &context.shared)
            && (access.view.len, access.uniform) == (len, false)
            && !accesses.iter().any(|other| access.view.arrangement.clashes(&other.view.arrangement))
            && (access.writer.is_none() || accesses.iter().all(is_apart))
    };
    accesses.iter().all(is_plain).then_some(len)
}

/// Checks a run, and gives its length.
#[inline(always)]
pub fn check(context: &Context, call: Call<'_>, bindings: &Bindings<'_>) -> Result<usize> {
    plain_length(context, bindings).map_or_else(|| check_each_rule(context, call, bindings), Ok)
}

fn check_each_rule(context: &Context, call: Call<'_>, bindings: &Bindings<'_>) -> Result<usize> {
    if let Some((what, limit)) = bindings.excess {
        let message = format!("there are more {what} than the limit of {limit} for one run; use two runs");
        return Err(Error::new(ErrorKind::LimitExceeded, message));
    }
    let run = Run { call, bindings };
    for (number, mask) in bindings.masks.iter().enumerate() {
        context.check_owner(mask.owner(), run.mask_name(number))?;
    }
    for (operand, access) in bindings.accesses.iter().enumerate() {
        context.check_owner(access.view.owner(), run.name(operand))?;
    }
    let len = run.common_length()?;
    run.check_arrangements()?;
    for (operand, access) in bindings.accesses.iter().enumerate() {
        if access.writer.is_some() {
            run.check_written(operand, access)?;
        }
    }
    for (number, &(_, target)) in bindings.targets.iter().enumerate() {
        context.check_owner(target.owner(), "the scalar of a `store`")?;
        let earlier = bindings.targets[..number].iter().map(|&(_, other)| other);
        if earlier
            .chain(bindings.accesses.iter().map(|access| access.view))
            .any(|other| other.overlaps(target))
        {
            let message = "a scalar that takes a reduction's result appears elsewhere in the run; use another scalar, or two runs";
            return Err(Error::new(ErrorKind::Overlap, message));
        }
    }
    if let Some(outputs) = bindings.mixed_outputs {
        let [first, second] = outputs.map(|operand| run.extent(operand));
        let message =
            format!("{first} and {second} are set together but indexed differently; use two statements");
        return Err(Error::new(ErrorKind::InvalidArgument, message));
    }
    Ok(len)
}

struct Run<'a, 'b> {
    call: Call<'a>,
    bindings: &'a Bindings<'b>,
}

impl Run<'_, '_> {
    fn common_length(&self) -> Result<usize> {
        let Bindings { accesses, masks, .. } = self.bindings;
        let positions = |access: &Access<'_>| access.mask().map_or(access.view.len, |mask| masks[mask].len());
        let mut vectors = accesses.iter().enumerate().filter(|(_, access)| !access.uniform);
        let Some((first, len)) = vectors.clone().next().map(|(first, access)| (first, positions(access)))
        else {
            return Err(Error::new(
                ErrorKind::InvalidArgument,
                "no buffer appears, so the run has no length",
            ));
        };
        for (operand, access) in &mut vectors {
            if let Some(mask) = access.mask().filter(|&mask| masks[mask].vector_len() != access.view.len) {
                let (name, len) = (self.name(operand), access.view.len);
                let (mask, expected) = (self.mask_name(mask), masks[mask].vector_len());
                let message =
                    format!("{name} has {len} elements, but {mask} was made for vectors of {expected}");
                return Err(Error::new(ErrorKind::LengthMismatch, message));
            }
            if positions(access) != len {
                let message =
                    format!("{} but {}; the lengths must be equal", self.length(first), self.length(operand));
                return Err(Error::new(ErrorKind::LengthMismatch, message));
            }
        }
        Ok(len)
    }

    fn check_arrangements(&self) -> Result<()> {
        let arrays = self.bindings.accesses.iter().enumerate();
        let arrays = arrays.filter(|(_, access)| access.view.arrangement.is_known());
        for (first, this) in arrays.clone() {
            for (second, other) in arrays.clone().filter(|(_, other)| other.mask() == this.mask()) {
                let (this, other) = (&this.view.arrangement, &other.view.arrangement);
                Arrangement::check((self.name(first), this), (self.name(second), other))?;
            }
        }
        Ok(())
    }

    fn check_written(&self, operand: usize, written: &Access<'_>) -> Result<()> {
        let (first, last) = written.statements;
        if written.mask().is_some() && first != last {
            let name = self.name(operand);
            let message = format!(
                "{name} is written through a mask, so it cannot be in both statement {first} and {last}; use two runs"
            );
            return Err(Error::new(ErrorKind::Overlap, message));
        }
        for (number, other) in self.bindings.accesses.iter().enumerate() {
            if number != operand && other.view.overlaps(written.view) {
                let remedy = if other.statements.0 > last || other.statements.1 < first {
                    "use two runs"
                } else {
                    "compute or gather into another buffer first"
                };
                let (written, other) = (self.extent(operand), self.extent(number));
                let message = format!(
                    "{written} is written and overlaps {other}; what overlaps an output must be the same range, \
                     indexed directly or through the same `Mask` handle, so {remedy}"
                );
                return Err(Error::new(ErrorKind::Overlap, message));
            }
        }
        Ok(())
    }

    /// Writes the name of the argument at this address, or else `otherwise`.
    fn write_name(
        &self,
        f: &mut fmt::Formatter<'_>,
        address: *const (),
        otherwise: fmt::Arguments<'_>,
    ) -> fmt::Result {
        let Call { names, arguments, subscript } = self.call;
        match (arguments.iter().position(|&argument| argument == address), subscript) {
            (Some(k), Some(subscript)) if k + 1 == arguments.len() => {
                write!(f, "`{}[{subscript}]`", names[k + 1])
            }
            (Some(k), _) => write!(f, "`{}`", names[k + 1]),
            (None, _) => f.write_fmt(otherwise),
        }
    }

    fn name(&self, operand: usize) -> impl Display {
        fmt::from_fn(move |f| {
            let Access { view, statements: (statement, _), .. } = self.bindings.accesses[operand];
            let unnamed = format_args!("buffer {} (first in statement {statement})", operand + 1);
            self.write_name(f, view.place(), unnamed)
        })
    }

    fn mask_name(&self, mask: usize) -> impl Display {
        let place = self.bindings.masks[mask].place();
        fmt::from_fn(move |f| self.write_name(f, place, format_args!("mask {}", mask + 1)))
    }

    /// What gives an operand its number of positions.
    fn length(&self, operand: usize) -> String {
        let access = &self.bindings.accesses[operand];
        match access.mask() {
            Some(mask) => format!("{} has {} entries", self.mask_name(mask), self.bindings.masks[mask].len()),
            None => format!("{} has {} elements", self.name(operand), access.view.len),
        }
    }

    fn extent(&self, operand: usize) -> String {
        let access = &self.bindings.accesses[operand];
        let through =
            access.mask().map(|mask| format!(" through {}", self.mask_name(mask))).unwrap_or_default();
        format!("{} at elements {:?}{through}", self.name(operand), access.view.range())
    }
}
