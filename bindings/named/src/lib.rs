//! The named routines for other languages: each is compiled once here, and chosen by name and type at run time.

mod irregular;
mod list;

use std::sync::LazyLock;

use devmath::hal::Arithmetic;
use devmath::{Context, DType, Element, Error, ErrorKind, Mask, Result, Scalar, Variable};
use rustc_hash::FxHashMap;

pub use self::irregular::{add2s2_many, affine, binary, convert, glsc3_many, keep_part};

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

/// What a routine returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Returns {
    /// No value.
    Nothing,
    /// A sum of this rank's terms. That of integers is an `i64`.
    LocalSum,
    /// The same over all ranks.
    Sum,
    /// An element of any rank.
    Extreme,
}

type Instance = fn(&Context, &[&Variable], &[Scalar], Option<&Mask>) -> Result<Option<Scalar>>;

/// A routine whose arguments are vectors, then scalars, then perhaps a mask.
#[derive(Debug)]
pub struct Routine {
    /// That of the method of `Context`.
    pub name: &'static str,
    /// What it computes. `p` is the index in entry `i` of the mask.
    pub formula: &'static str,
    /// Each vector's name and use.
    pub vectors: &'static [(&'static str, Role)],
    /// Each scalar's name.
    pub scalars: &'static [&'static str],
    /// Whether it takes a mask.
    pub is_masked: bool,
    /// Its result.
    pub returns: Returns,
    instances: &'static [(DType, Instance)],
}

impl Routine {
    /// The routine with this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, &Routine>> =
            LazyLock::new(|| ROUTINES.iter().map(|routine| (routine.name, routine)).collect());
        BY_NAME.get(name).copied()
    }

    /// The element types that it has.
    pub fn types(&self) -> impl Iterator<Item = DType> {
        self.instances.iter().map(|&(dtype, _)| dtype)
    }

    /// Whether every rank must call it.
    pub fn is_collective(&self) -> bool {
        matches!(self.returns, Returns::Sum | Returns::Extreme)
    }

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
                let types: Vec<_> = self.types().map(DType::name).collect();
                refusal(format!("`{first}` holds {dtype}, but must hold one of {}", types.join(", ")))
            }
        }
    }
}

macro_rules! instances {
    (($function:ident) $($name:ident $type:ty),+) => {
        &[$((<$type as Arithmetic>::DTYPE, $function::<$type>)),+]
    };
}

macro_rules! result {
    (Nothing) => {
        |()| None
    };
    ($value:ident) => {
        |value| Some(value.into())
    };
}

macro_rules! table {
    ($($class:ident $name:ident($($vector:ident: $role:ident),+; $($scalar:ident),*; $($mask:ident)?)
        $returns:ident $formula:literal;)+) => {
        /// Every routine of [`for_each_routine`], in its order.
        pub static ROUTINES: &[Routine] = &[$({
            fn run<T: Element + devmath::$class>(
                context: &Context,
                vectors: &[&Variable],
                scalars: &[Scalar],
                mask: Option<&Mask>,
            ) -> Result<Option<Scalar>> {
                let ([$($vector),+], [$($scalar),*], [$($mask)?]) = (vectors, scalars, mask.as_slice()) else {
                    panic!("{} was given the wrong number of arguments", stringify!($name))
                };
                context
                    .$name($($vector.as_buffer::<T>()?,)+ $(T::convert_from(*$scalar),)* $($mask)?)
                    .map(result!($returns))
            }
            Routine {
                name: stringify!($name),
                formula: $formula,
                vectors: &[$((stringify!($vector), Role::$role)),+],
                scalars: &[$(stringify!($scalar)),*],
                is_masked: !stringify!($($mask)?).is_empty(),
                returns: Returns::$returns,
                instances: with_types_of!($class, instances(run)),
            }
        }),+];
    };
}

for_each_routine!(table);
