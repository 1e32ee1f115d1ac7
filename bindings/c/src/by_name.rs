//! The named routines on sections. The functions at the end of this header take contiguous vectors.

use std::ffi::{c_char, c_int};

use devmath::hal::ReduceOp;
use devmath::{Argument, Context, DType, Error, ErrorKind, Mask, Result, Scalar, Variable};
use devmath_named::{ROUTINES, Routine};

use crate::arguments::{Arguments, devmath_argument};
use crate::context::{devmath_context, resolve};
use crate::raw::{List, ListOut, count, invalid, list, text};
use crate::routines::join_if_refused;
use crate::scripts::{deliver, room};
use crate::sections::Usage;
use crate::status::{call, devmath_status};
use crate::types::{devmath_number, dtype};

/// Runs the routine with a name such as "add2s2". Its arguments are its vectors, its scalars and then any mask, all of
/// one element type. A reduction has one result. "add2s2_many" takes y, each of xs and each of ss. "glsc3_many" takes w,
/// each of vs and c, and has a result for each of vs. For "keep_part" there is devmath_typed_keep_part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn devmath_routine_run(
    context: *mut devmath_context,
    name: *const c_char,
    arguments: List<devmath_argument>,
    argument_count: c_int,
    results: ListOut<devmath_number>,
    result_count: c_int,
) -> devmath_status {
    // SAFETY: by the header, `name` is null or terminated.
    let name = unsafe { text(name) };
    // SAFETY: by the header, both lists are null or as long as counted, and each argument is what its length marks.
    call(if name.is_empty() { "routine_run" } else { &name }, || unsafe {
        let (context, given) =
            (resolve(context)?, list("arguments", arguments, count("argument_count", argument_count)?)?);
        let form = Form::named(&name, given.len())?;
        let first = given.first().ok_or_else(|| form.miscounted(0))?;
        let dtype = dtype(first.typed_address().0).map_err(|error| error.during("argument 1"))?;
        let mut found = Arguments::default();
        let looked_up = found.look_up(&context, arguments, argument_count, false, |k| form.usage(k));
        found.lend(|arguments| {
            let checked = looked_up.and_then(|()| {
                Ok((form.sorted(dtype, arguments)?, room(results, result_count, form.results())?))
            });
            if let Some(reduction) = form.global_reduction() {
                join_if_refused(&context, &checked, reduction, dtype, form.results());
            }
            let (sorted, results) = checked?;
            form.run(&context, &sorted).map(|values| deliver(results, values))
        })
    })
}

/// A routine, and for one that takes a list, the length of that.
#[derive(Clone, Copy)]
enum Form {
    Row(&'static Routine),
    AddMany(usize),
    DotMany(usize),
}

/// A call's arguments by their kinds.
#[derive(Default)]
struct Sorted<'a> {
    vectors: Vec<Variable>,
    scalars: Vec<Scalar>,
    mask: Option<&'a Mask>,
}

impl Form {
    fn named(name: &str, arguments: usize) -> Result<Self> {
        match name {
            "add2s2_many" => Ok(Self::AddMany(arguments / 2)),
            "glsc3_many" => Ok(Self::DotMany(arguments.saturating_sub(2))),
            "keep_part" => Err(invalid("it takes a part; call devmath_typed_keep_part")),
            _ => ROUTINES.iter().find(|routine| routine.name == name).map(Self::Row).ok_or_else(|| {
                invalid(format_args!(
                    "no routine is called {name:?}; give a name without its type, such as \"add2s2\""
                ))
            }),
        }
    }

    /// Of its vectors, its scalars and its masks.
    fn counts(self) -> [usize; 3] {
        match self {
            Self::Row(routine) => [routine.vectors.len(), routine.scalars.len(), routine.is_masked.into()],
            Self::AddMany(terms) => [1 + terms, terms, 0],
            Self::DotMany(sums) => [2 + sums, 0, 0],
        }
    }

    fn miscounted(self, arguments: usize) -> Error {
        let [vectors, scalars, masks] = self.counts();
        let message = format!(
            "there are {arguments} arguments, but it takes {vectors} for vectors, {scalars} for scalars and {masks} for a mask"
        );
        Error::new(ErrorKind::LengthMismatch, message)
    }

    fn results(self) -> usize {
        match self {
            Self::Row(routine) => routine.reduction.is_some().into(),
            Self::AddMany(_) => 0,
            Self::DotMany(sums) => sums,
        }
    }

    fn global_reduction(self) -> Option<(ReduceOp, bool)> {
        match self {
            Self::Row(routine) => routine.reduction.filter(|_| routine.is_global),
            Self::AddMany(_) | Self::DotMany(0) => None,
            Self::DotMany(_) => Some((ReduceOp::Sum, false)),
        }
    }

    fn usage(self, k: usize) -> Usage {
        match self {
            Self::Row(routine) => {
                routine.vectors.get(k).map(|&(_, role)| Usage::in_routine(routine, role)).unwrap_or_default()
            }
            Self::AddMany(_) => Usage::paired(k == 0),
            Self::DotMany(_) => Usage::paired(false),
        }
    }

    fn sorted<'a>(self, dtype: DType, arguments: &[Argument<'a>]) -> Result<Sorted<'a>> {
        let ([vectors, scalars, masks], mut sorted) = (self.counts(), Sorted::default());
        if arguments.len() != vectors + scalars + masks {
            return Err(self.miscounted(arguments.len()));
        }
        for (k, &argument) in arguments.iter().enumerate() {
            let (is_vector, is_scalar) = (k < vectors, (vectors..vectors + scalars).contains(&k));
            match argument {
                Argument::Array(vector) if is_vector && vector.dtype() == dtype => {
                    sorted.vectors.push(vector.clone())
                }
                Argument::Value(scalar) if is_scalar && scalar.dtype() == dtype => {
                    sorted.scalars.push(scalar)
                }
                Argument::Mask(mask) if !is_vector && !is_scalar => sorted.mask = Some(mask),
                _ => {
                    let expected = match (is_vector, is_scalar) {
                        (true, _) => format!("a vector or a section of {dtype}"),
                        (_, true) => format!("a scalar of {dtype}"),
                        _ => "a mask".into(),
                    };
                    let message = format!("argument {} must be {expected}", k + 1);
                    return Err(Error::new(ErrorKind::TypeMismatch, message));
                }
            }
        }
        Ok(sorted)
    }

    fn run(self, context: &Context, Sorted { vectors, scalars, mask }: &Sorted<'_>) -> Result<Vec<Scalar>> {
        match self {
            Self::Row(routine) => {
                routine.call(context, &Vec::from_iter(vectors), scalars, *mask).map(Vec::from_iter)
            }
            Self::AddMany(_) => {
                devmath_named::add2s2_many(context, &vectors[0], &vectors[1..], scalars).map(|()| Vec::new())
            }
            Self::DotMany(0) => Ok(Vec::new()),
            Self::DotMany(sums) => {
                devmath_named::glsc3_many(context, &vectors[0], &vectors[1..=sums], &vectors[sums + 1])
            }
        }
    }
}
