//! A routine whose element type is chosen at run time.

use devmath::hal::ReduceOp;
use devmath::{Context, DType, Error, ErrorKind, Mask, Result, Scalar, Variable};

/// How a routine uses a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It is read.
    In,
    /// It is written, and perhaps read.
    Out,
    /// It is read, and has the mask's length.
    InEntries,
    /// It is written, and has the mask's length.
    OutEntries,
}

impl Role {
    /// Whether the routine stores to it.
    pub fn is_written(self) -> bool {
        matches!(self, Self::Out | Self::OutEntries)
    }

    /// Whether it has an element for each entry of the mask.
    pub fn has_mask_length(self) -> bool {
        matches!(self, Self::InEntries | Self::OutEntries)
    }
}

type Instance = fn(&Context, &[&Variable], &[Scalar], Option<&Mask>) -> Result<Option<Scalar>>;

/// A routine whose arguments are vectors, then scalars, then perhaps a mask.
#[derive(Debug)]
pub struct Routine {
    /// That of the method of `Context`.
    pub name: &'static str,
    /// Each vector's name and use.
    pub vectors: &'static [(&'static str, Role)],
    /// Each scalar's name.
    pub scalars: &'static [&'static str],
    /// Whether it takes a mask.
    pub is_masked: bool,
    /// The operation that gives its result, if it has one, and whether that is a norm.
    pub reduction: Option<(ReduceOp, bool)>,
    /// Whether every rank must call it.
    pub is_global: bool,
    pub(crate) instances: &'static [(DType, Instance)],
}

impl Routine {
    /// Runs it in the type of the first vector, to which the scalars are converted.
    ///
    /// # Panics
    /// Unless it is given as many arguments of each kind as it takes.
    pub fn call(
        &self,
        context: &Context,
        vectors: &[&Variable],
        scalars: &[Scalar],
        mask: Option<&Mask>,
    ) -> Result<Option<Scalar>> {
        let (dtype, first) = (vectors[0].dtype(), self.vectors[0].0);
        let refusal = |message: String| Err(Error::new(ErrorKind::TypeMismatch, message).during(self.name));
        if let Some((other, (name, _))) =
            vectors.iter().zip(self.vectors).find(|(other, _)| other.dtype() != dtype)
        {
            return refusal(format!(
                "`{first}` holds {dtype} but `{name}` holds {}; convert one of them",
                other.dtype()
            ));
        }
        match self.instances.iter().find(|&&(known, _)| known == dtype) {
            Some((_, instance)) => instance(context, vectors, scalars, mask),
            None => {
                let types: Vec<_> = self.instances.iter().map(|(known, _)| known.name()).collect();
                refusal(format!("`{first}` holds {dtype}, but must hold one of {}", types.join(", ")))
            }
        }
    }
}
