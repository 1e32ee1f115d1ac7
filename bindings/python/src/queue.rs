//! A context and its calls. Whatever takes the context's lock runs with the GIL released.

use std::sync::Arc;

use devmath::hal::{self, Addressing, ReduceOp, with_type};
use devmath::{Array, Communicator, Context, DType, Element, ErrorKind, Layout, Part, Sums, Variable};
use devmath_named::ROUTINES;
use pyo3::buffer::PyUntypedBuffer;
use pyo3::prelude::*;
use pyo3::types::{PyList, PySequence, PyTuple};

use crate::array::ArrayBase;
use crate::handles::{Detached, Mask, Stream, Vector, listed_variables};
use crate::ranks::Ranks;
use crate::routine;
use crate::run::{Pending, Request, Walk};
use crate::values::{Failure, Result, each_of, elements, invalid, numpy_scalar, refusal, scalar};

/// A device and a stream of work on it.
#[pyclass(frozen, module = "devmath._native")]
pub struct Queue {
    context: Detached<Context>,
}

impl Queue {
    pub fn work<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Context) -> devmath::Result<T> + Send,
    ) -> Result<T> {
        Ok(py.detach(|| work(&self.context))?)
    }

    pub fn summing<T: Send>(
        &self,
        py: Python<'_>,
        exact: bool,
        work: impl FnOnce(&Context) -> devmath::Result<T> + Send,
    ) -> Result<T> {
        self.work(py, |context| if exact { work(&context.with_sums(Sums::Exact)) } else { work(context) })
    }

    /// Takes part in the collective of a call that has been refused. Its terms are taken to be like `model`'s.
    pub fn join_refused(
        &self,
        model: &Bound<'_, PyAny>,
        reduction: (ReduceOp, bool),
        count: usize,
        exact: bool,
    ) -> Result<()> {
        let dtype = model.cast::<ArrayBase>().map_or(DType::F64, |array| array.get().plain().dtype());
        self.summing(model.py(), exact, |context| {
            context.join_refused(reduction, dtype, count, &invalid("refused"));
            Ok(())
        })
    }

    fn with_host<T: Element, R: Send>(
        &self,
        host: &Bound<'_, PyAny>,
        work: impl FnOnce(&Context, &[T]) -> devmath::Result<R> + Send,
    ) -> PyResult<R> {
        let buffer = PyUntypedBuffer::get(host)?;
        // SAFETY: the buffer outlives the slice, and any bytes are an element. As in NumPy's own calls, a
        // program must not write to an array while another thread's call reads it.
        let data = unsafe { elements::<T>(&buffer).map_err(Failure::from)?.as_ref() };
        Ok(self.work(host.py(), |context| work(context, data))?)
    }
}

/// Puts the context's stream behind all work on a variable, and later work on it behind the stream.
fn claim(context: &Context, variable: &Variable) -> devmath::Result<()> {
    context.with_native(
        |native| with_type!(variable.dtype(), T => native.memory(&variable.buffer::<T>()?).map(|_| ())),
    )
}

fn own_stream(context: &Context) -> devmath::Result<usize> {
    context.with_native(|native| Ok(native.stream().expose_provenance()))
}

/// Makes later work on the stream `second` wait for the work on `first` so far. The host does not wait.
fn chain(context: &Context, first: usize, second: usize) -> devmath::Result<()> {
    if context.info().addressing != Addressing::Device {
        return Err(invalid(format_args!("{} shares no streams", context.info())));
    }
    let device = context.device();
    // SAFETY: on CUDA and HIP a stream is the driver's own handle, which any thread may use at any time. One
    // is this context's, and the exchange protocols promise that the other is alive. A wait outlasts its event.
    unsafe {
        let event = device.record_event(hal::Stream(first))?;
        let waited = device.wait_event(hal::Stream(second), event);
        device.destroy_event(event);
        waited
    }
}

fn element_type(name: &str) -> Result<DType> {
    Ok(name.parse()?)
}

#[pymethods]
impl Queue {
    #[new]
    fn new(py: Python<'_>, backend: Option<&str>, transport: Option<Bound<'_, PyAny>>) -> PyResult<Self> {
        let ranks = transport.map(Ranks::new).transpose()?;
        let context = crate::warnings::relayed(py, || {
            let alone = Context::select(backend, ranks.as_ref().and_then(Ranks::local_rank))?;
            Ok(ranks.map_or_else(|| alone.clone(), |ranks| alone.with_communicator(Arc::new(ranks))))
        })?;
        Ok(Self { context: context.into() })
    }

    /// The backend, the device's index and name, whether it has f64, and why its bits may differ.
    fn info(&self) -> (&str, usize, &str, bool, Option<&str>) {
        let info = self.context.info();
        (&info.backend, info.index, &info.name, info.has_f64, info.bits_caveat.as_deref())
    }

    fn synchronize(&self, py: Python<'_>) -> Result<()> {
        self.work(py, Context::synchronize)
    }

    fn synchronize_device(&self, py: Python<'_>) -> Result<()> {
        self.work(py, Context::synchronize_device)
    }

    fn trim_pool(&self, py: Python<'_>) -> Result<usize> {
        self.work(py, |context| Ok(context.trim_pool()))
    }

    fn create_stream(&self, py: Python<'_>) -> Result<Stream> {
        self.work(py, Context::create_stream).map(|stream| Stream(stream.into()))
    }

    fn on(&self, stream: &Stream) -> Self {
        Self { context: self.context.on(&stream.0).into() }
    }

    /// The driver's handle of this queue's stream.
    fn native_stream(&self, py: Python<'_>) -> Result<usize> {
        self.work(py, own_stream)
    }

    /// Calls `work` with the device current on this thread, and gives its result.
    fn while_current(&self, py: Python<'_>, work: Py<PyAny>) -> PyResult<Py<PyAny>> {
        self.work(py, |context| context.with_native(|_| Ok(Python::attach(|py| work.call0(py)))))?
    }

    /// Puts this queue behind the work on the vector on every other.
    fn claim(&self, py: Python<'_>, vector: &Vector) -> Result<()> {
        self.work(py, |context| claim(context, &vector.variable))
    }

    /// Puts this queue behind another library's stream.
    fn follow(&self, py: Python<'_>, stream: usize) -> Result<()> {
        self.work(py, |context| chain(context, stream, own_stream(context)?))
    }

    /// Puts another library's stream behind this queue.
    fn precede(&self, py: Python<'_>, stream: usize) -> Result<()> {
        self.work(py, |context| chain(context, own_stream(context)?, stream))
    }

    fn zeros(&self, py: Python<'_>, dtype: &str, size: usize) -> Result<Vector> {
        let dtype = element_type(dtype)?;
        self.work(py, |context| context.variable(dtype, &[size])).map(Vector::from)
    }

    fn upload(&self, dtype: &str, host: &Bound<'_, PyAny>) -> PyResult<Vector> {
        with_type!(element_type(dtype)?, T => {
            self.with_host::<T, _>(host, |context, data| context.upload(data).map(Variable::from))
        })
        .map(Vector::from)
    }

    fn upload_into(&self, vector: &Vector, host: &Bound<'_, PyAny>) -> PyResult<()> {
        with_type!(vector.variable.dtype(), T => {
            self.with_host::<T, _>(host, |context, data| context.upload_into(&vector.variable.buffer()?, data))
        })
    }

    /// Fills a new host array, which nothing else uses yet.
    fn download_into(&self, host: &Bound<'_, PyAny>, vector: &Vector) -> PyResult<()> {
        let buffer = PyUntypedBuffer::get(host)?;
        if buffer.readonly() {
            return Err(Failure::from(invalid("the host array is read-only")).into());
        }
        with_type!(vector.variable.dtype(), T => {
            // SAFETY: the buffer is writable and outlives the slice, and the package shares it with nothing.
            let data = unsafe { elements::<T>(&buffer).map_err(Failure::from)?.as_mut() };
            Ok(self.work(host.py(), |context| context.download_into(data, &vector.variable.buffer()?))?)
        })
    }

    /// Uses memory that `lender` keeps alive, and that is ready for work on this queue.
    fn adopt(&self, dtype: &str, address: usize, size: usize, lender: Bound<'_, PyAny>) -> Result<Vector> {
        let (dtype, py, lender) = (element_type(dtype)?, lender.py(), lender.unbind());
        let adopted = self.work(py, |context| {
            let variable = with_type!(dtype, T => {
                // SAFETY: the package passes what an array's own library reports, with its device, type and
                // strides checked, and writes nothing read-only. `lender` is that array or its tensor.
                unsafe { context.adopt::<T>(address, size, lender) }.map(Variable::from)
            })?;
            // The producer has ordered only this stream, so the context's others must follow it.
            claim(context, &variable).map(|()| variable)
        });
        adopted.map(Vector::from)
    }

    fn mask(&self, indices: &Bound<'_, PyAny>, vector_len: usize, base: usize) -> PyResult<Mask> {
        self.with_host::<i64, _>(indices, |context, data| context.mask_with_base(data, vector_len, base))
            .map(|mask| Mask(mask.into()))
    }

    /// Copies between two orders of one shape. Strides count elements.
    fn copy_strided(
        &self,
        py: Python<'_>,
        shape: Vec<usize>,
        dst: (Bound<'_, Vector>, Vec<isize>),
        src: (Bound<'_, Vector>, Vec<isize>),
    ) -> Result<()> {
        let (to, from) = (Layout::strided(&shape, &dst.1)?, Layout::strided(&shape, &src.1)?);
        let (dst, src) = (&dst.0.get().variable, &src.0.get().variable);
        self.work(py, |context| {
            with_type!(dst.dtype(), T => context.copy_array(
                &Array::from_buffer(dst.buffer::<T>()?, to)?,
                &Array::from_buffer(src.buffer::<T>()?, from)?,
            ))
        })
    }

    /// Runs the routine with this index in `ROUTINES`. Here and below, `context` is the package's object that
    /// holds this queue.
    #[pyo3(signature = (context, number, arguments, exact = None, /))]
    fn call<'py>(
        &self,
        context: &Bound<'py, PyAny>,
        number: usize,
        arguments: &Bound<'py, PyTuple>,
        exact: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        let result = routine::call(self, context, &ROUTINES[number], arguments, exact)?;
        result.map(|value| numpy_scalar(context.py(), value)).transpose()
    }

    fn add2s2_many(
        &self,
        py: Python<'_>,
        y: &Vector,
        xs: &Bound<'_, PySequence>,
        ss: &Bound<'_, PySequence>,
    ) -> PyResult<()> {
        let xs = listed_variables(xs)?;
        let ss = each_of(ss, |k, s| scalar(&s, y.variable.dtype(), || format!("add2s2_many: `ss[{k}]`")))?;
        if ss.len() != xs.len() {
            let message = format!("add2s2_many: `xs` has {} arrays but `ss` has {}", xs.len(), ss.len());
            return Err(refusal(ErrorKind::LengthMismatch, message));
        }
        Ok(self.work(py, |context| devmath_named::add2s2_many(context, &y.variable, &xs, &ss))?)
    }

    fn glsc3_many<'py>(
        &self,
        py: Python<'py>,
        w: &Vector,
        vs: &Bound<'_, PySequence>,
        c: &Vector,
        exact: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let vs = listed_variables(vs)?;
        let sums = self.summing(py, exact, |context| {
            devmath_named::glsc3_many(context, &w.variable, &vs, &c.variable)
        })?;
        let list = PyList::empty(py);
        sums.into_iter().try_for_each(|sum| list.append(numpy_scalar(py, sum)?)).map(|()| list)
    }

    fn refuse_sums(&self, model: &Bound<'_, PyAny>, count: usize, exact: bool) -> Result<()> {
        if count == 0 { Ok(()) } else { self.join_refused(model, (ReduceOp::Sum, false), count, exact) }
    }

    fn keep_part(&self, py: Python<'_>, a: &Vector, imaginary: bool) -> Result<()> {
        let part = if imaginary { Part::Im } else { Part::Re };
        self.work(py, |context| devmath_named::keep_part(context, &a.variable, part))
    }

    #[pyo3(signature = (context, statements, exact, is_global = false))]
    fn run<'py>(
        &self,
        context: &Bound<'py, PyAny>,
        statements: &Bound<'py, PyTuple>,
        exact: bool,
        is_global: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let request =
            Request { routine: if is_global { "run_global" } else { "run" }, context, statements, exact };
        let values = match is_global {
            true => request.submit_on_all_ranks(self, Context::run_script_global),
            false => request.submit(self, Context::run_script),
        }?;
        request.results().of(context.py(), &values.unwrap_or_default())
    }

    /// Runs one store, on behalf of a routine that errors name.
    fn store<'py>(
        &self,
        context: &Bound<'py, PyAny>,
        routine: &str,
        statement: &Bound<'py, PyAny>,
        exact: bool,
    ) -> PyResult<()> {
        let statements = &PyTuple::new(context.py(), [statement])?;
        Request { routine, context, statements, exact }.submit(self, Context::run_script).map(drop)
    }

    /// The shape, type and order of a formula's values or a reduction's results, and whether its arrays pair by position.
    #[staticmethod]
    fn describe<'py>(
        context: &Bound<'py, PyAny>,
        routine: &str,
        value: &Bound<'py, PyAny>,
    ) -> PyResult<Bound<'py, PyTuple>> {
        let found = Walk::new(routine, context).describe(value)?;
        let shape = found.shape.map(|shape| PyTuple::new(context.py(), shape)).transpose()?;
        (shape, found.dtype.name(), found.order, found.is_plain).into_pyobject(context.py())
    }

    #[pyo3(signature = (context, statements, exact, is_global = false))]
    fn start<'py>(
        this: Bound<'py, Self>,
        context: &Bound<'py, PyAny>,
        statements: &Bound<'py, PyTuple>,
        exact: bool,
        is_global: bool,
    ) -> PyResult<Pending> {
        let request =
            Request { routine: if is_global { "start_global" } else { "start" }, context, statements, exact };
        let running = match is_global {
            true => request.submit_on_all_ranks(this.get(), Context::start_script_global),
            false => request.submit(this.get(), Context::start_script),
        }?;
        Ok(Pending::new(this.unbind(), running, request.results()))
    }

    fn prepare<'py>(
        &self,
        context: &Bound<'py, PyAny>,
        statements: &Bound<'py, PyTuple>,
        exact: bool,
    ) -> PyResult<()> {
        let request = Request { routine: "prepare", context, statements, exact };
        request.submit(self, Context::prepare_script).map(drop)
    }

    fn source<'py>(
        &self,
        context: &Bound<'py, PyAny>,
        statements: &Bound<'py, PyTuple>,
        exact: bool,
    ) -> PyResult<String> {
        let request = Request { routine: "source", context, statements, exact };
        request.submit(self, Context::script_source).map(Option::unwrap_or_default)
    }
}
