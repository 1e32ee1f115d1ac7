//! A user's kernel, and its way from Python to the core. The usual launch calls no Python.

use devmath::hal::{Parameter, UserKernel};
use devmath::{Argument, Constant, ErrorKind, Grid, Scalar};
use pyo3::prelude::*;
use pyo3::types::PyTuple;
use smallvec::SmallVec;

use crate::array::ArrayBase;
use crate::formula::DeviceScalarBase;
use crate::handles::is_same_family;
use crate::package::{AS_ARRAY, CHECK_CONTIGUOUS, CHECK_WRITABLE};
use crate::queue::Queue;
use crate::values::{Failure, Result, refusal, scalar};

/// The native part of `devmath.Kernel`.
#[pyclass(frozen, module = "devmath._native")]
pub struct KernelSource(UserKernel);

/// A constant's name, its type's name, and its bytes unless it is the type itself.
type GivenConstant = (String, String, Option<Vec<u8>>);

enum Found<'py> {
    Array(Bound<'py, ArrayBase>),
    Value(Scalar),
}

#[pymethods]
impl KernelSource {
    #[new]
    fn new(py: Python<'_>, source: &str, name: Option<&str>, constants: Vec<GivenConstant>) -> Result<Self> {
        let mut read = Vec::new();
        for (name, dtype, bytes) in &constants {
            let dtype = dtype.parse()?;
            let number = bytes.as_ref().map(|bytes| Constant::Number(Scalar::from_bytes(dtype, bytes)));
            read.push((name.as_str(), number.unwrap_or(Constant::Type(dtype))));
        }
        Ok(Self(py.detach(|| UserKernel::select(source, name, &read))?))
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    fn prepare(
        &self,
        py: Python<'_>,
        queue: &Queue,
        extents: Vec<usize>,
        block: Option<Vec<usize>>,
    ) -> Result<()> {
        let grid = grid(&extents, block)?;
        queue.work(py, |context| context.prepare_source(&self.0, grid, false))
    }

    fn launch<'py>(
        &self,
        queue: &Queue,
        context: &Bound<'py, PyAny>,
        extents: Vec<usize>,
        block: Option<Vec<usize>>,
        arguments: &Bound<'py, PyTuple>,
    ) -> PyResult<()> {
        let (grid, parameters) = (grid(&extents, block).map_err(Failure::from)?, self.0.parameters());
        if arguments.len() != parameters.len() {
            let names = Vec::from_iter(parameters.iter().map(|(name, _)| name.as_str())).join(", ");
            let message = format!(
                "{}: there are {} arguments for the parameters {names}",
                self.name(),
                arguments.len()
            );
            return Err(refusal(ErrorKind::LengthMismatch, message));
        }
        let found =
            parameters.iter().zip(arguments).map(|(parameter, given)| self.find(context, parameter, &given));
        let found: SmallVec<[Found<'py>; 16]> = found.collect::<PyResult<_>>()?;
        let arguments = found.iter().map(|found| match found {
            Found::Array(array) => Argument::Array(array.get().plain()),
            Found::Value(value) => Argument::Value(*value),
        });
        let arguments: SmallVec<[_; 16]> = arguments.collect();
        // SAFETY: as the method's docstring says, the program vouches for the kernel's accesses.
        Ok(queue.work(context.py(), |context| unsafe {
            context.launch_source(&self.0, grid, &arguments, None)
        })?)
    }
}

impl KernelSource {
    /// An array for a scalar's parameter passes, since the core's refusal has the remedy.
    fn find<'py>(
        &self,
        context: &Bound<'py, PyAny>,
        (name, parameter): &(String, Parameter),
        given: &Bound<'py, PyAny>,
    ) -> PyResult<Found<'py>> {
        let py = context.py();
        let given =
            given.cast::<DeviceScalarBase>().map_or(given, |scalar| scalar.get().array.bind(py).as_any());
        let array = match (given.cast::<ArrayBase>(), *parameter) {
            (Ok(own), _) if is_same_family(own.get().context.bind(py), context)? => own.to_owned(),
            (Err(_), Parameter::Value(dtype)) => {
                return scalar(given, dtype, || format!("{}: `{name}`", self.name())).map(Found::Value);
            }
            _ => AS_ARRAY.call(py, (context, self.name(), name, given))?.cast_into()?,
        };
        if matches!(parameter, Parameter::Output(_)) && array.get().why_read_only.is_some() {
            CHECK_WRITABLE.call(py, (self.name(), name, &array))?;
        }
        if !array.get().layout().is_contiguous {
            CHECK_CONTIGUOUS.call(py, (self.name(), name, &array, "a kernel takes its memory"))?;
        }
        Ok(Found::Array(array))
    }
}

fn grid(extents: &[usize], block: Option<Vec<usize>>) -> devmath::Result<Grid> {
    let grid = Grid::new(extents)?;
    block.map_or(Ok(grid), |block| grid.with_block(&block))
}
