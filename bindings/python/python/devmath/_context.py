"""A device with all that can be asked of it, and its arrays and scalars. The three name each other."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal, NoReturn, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._arguments import alike, as_array, check_dtype, check_writable, numbered
from ._bare import BareArray, Mask
from ._copies import assign, new_array, new_mask, traits, transpose, zeros
from ._decomposition import Decomposition
from ._dtypes import AnyArray, DType, Scalar, converted, default_type, element_type, is_scalar
from ._errors import Error, ExchangeError, InvalidArgumentError, OutOfRangeError, TypeMismatchError
from ._evaluation import (
    assign_formula,
    assign_reduction,
    assign_where,
    describe,
    evaluate,
    first_extreme,
    is_condition,
    is_lazy,
)
from ._exchanges import GatherScatter, Halo, Pencils, gather_scatter, halo, pencils
from ._exporting import cuda_array_interface, to_dlpack
from ._formula import Operand, convert, max, min
from ._importing import HOST, adopt, device_of
from ._kernel import Kernel, launch_shape
from ._layout import Key, Order, ShapeLike, checked_order, checked_shape, integers, permutation
from ._native import DeviceScalarBase, Formula, Pending, Reduction, Statement
from ._routines import Routines
from ._sparse import SparseMatrix, from_lists, from_scipy
from ._tridiagonal import Tridiagonal, factored


class Array(BareArray):
    """An array on a device, made by `Context.array`, `Context.zeros` or `Context.adopt`.

    Indexing, `reshape`, `T` and `transpose` give views of the same memory, which lives until the last of them
    goes. An index holds integers, slices, `None` and `...`. Operators build a `Formula`, and an assignment or
    an operator such as `+=` computes one at once.
    """

    __slots__ = ("__weakref__",)
    _context: Context

    def __new__(cls, *_: object) -> Array:
        raise TypeMismatchError("an array is made by `ctx.array`, `ctx.zeros` or `ctx.adopt`")

    @classmethod
    def _of(cls, bare: BareArray) -> Array:
        return cls._new(bare._context, bare._vector, bare._dtype, bare._layout, bare._why_read_only)

    @property
    def context(self) -> Context:
        """The context that made it."""
        return self._context

    def element(self, *index: SupportsIndex) -> DeviceScalar:
        """One element, named by an integer for each axis, as a device scalar that shares its memory."""
        if len(index) != self.ndim:
            raise OutOfRangeError(
                f"element: give an index for each of the {self.ndim} axes, not {len(index)}"
            )
        return DeviceScalar._new(self[integers(index, "element: an index")])

    def copy(self, order: Order | None = None) -> Array:
        """A new contiguous array with the same elements, in C or Fortran order: by default its `order`."""
        return self._context.array(self, order=order)

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, _: object) -> Array:
        return self.copy()

    def astype(self, dtype: DTypeLike) -> Array:
        """A new array of another type, as `devmath.convert` gives it."""
        element = element_type(dtype, "astype: `dtype`")
        if element == self.dtype:
            return self.copy()
        return Array._of(evaluate(self._context, "astype", convert(self, element)))

    def argmin(self) -> int:
        """As `Context.argmin`."""
        return self._context.argmin(self)

    def argmax(self) -> int:
        """As `Context.argmax`."""
        return self._context.argmax(self)

    def __setitem__(
        self, key: Key | Formula | Mask | NDArray[np.bool_], values: ArrayLike | Operand | Reduction
    ) -> None:
        """Sets a part to a scalar, a formula, a reduction, or values from anywhere, which are broadcast.

        If the two sides overlap, all values are computed first. With a comparison, booleans or a mask as
        the index, it sets the elements where those hold to a scalar.
        """
        context, what = self._context, "assignment: the value"
        check_writable("assignment", "a", self)
        if is_condition(key):
            assign_where(context, self, key, values)
            return
        part = self[key]  # type: ignore[index]
        if isinstance(values, BareArray):
            # `a[key] += x` ends by assigning the part to itself.
            if not part._is_same(values):
                assign(context, part, values, what)
        elif isinstance(values, Formula):
            assign_formula(context, part, values)
        elif isinstance(values, Reduction):
            assign_reduction(context, part, values)
        elif is_scalar(values):
            context.cfill(part, converted(values, part.dtype, what))
        else:
            assign(context, part, values, what)

    def _is_same(self, other: BareArray) -> bool:
        return (
            self._vector.address == other._vector.address
            and self._layout == other._layout
            and self._dtype == other._dtype
            and self._context._family is other._context._family
        )

    def _update(self, formula: Formula) -> Self:
        check_writable("assignment", "a", self)
        assign_formula(self._context, self, formula)
        return self

    def __iadd__(self, other: Operand) -> Self:
        return self._update(self + other)

    def __isub__(self, other: Operand) -> Self:
        return self._update(self - other)

    def __imul__(self, other: Operand) -> Self:
        return self._update(self * other)

    def __itruediv__(self, other: Operand) -> Self:
        return self._update(self / other)

    def __imod__(self, other: Operand) -> Self:
        return self._update(self % other)

    def __ipow__(self, other: Operand) -> Self:  # type: ignore[misc, override]
        return self._update(self**other)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """The same memory on the CPU backends. The others give a copy if asked, as by `numpy.array`."""
        if self.__dlpack_device__() == HOST:
            return np.array(np.from_dlpack(self), dtype, copy=copy)
        # A copy that nobody asked for would lose writes that reach the array on the CPU.
        if not copy:
            raise ExchangeError(
                f"NumPy cannot reach memory on {self._context.spec}; copy it with `a.numpy()`"
            )
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        """DLPack's number for the kind of device, and the device's index."""
        return device_of(self._context)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A DLPack capsule, as the array API standard describes it. `stream` waits for the work so far."""
        return to_dlpack(self, stream, max_version, dl_device, copy)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Version 3 of the CUDA array interface. Only arrays on `cuda` have it."""
        return cuda_array_interface(self)


class DeviceScalar(DeviceScalarBase):
    """One value on a device, made by `Context.device_scalar` or `Array.element`.

    A reduction can `store` its result in it and a formula can use it like any scalar, so neither makes the
    host wait. Unlike a number, it has a type of its own. A run that `set`s it has one position.
    """

    __slots__ = ("__weakref__",)
    _array: Array

    def __new__(cls, *_: object) -> DeviceScalar:
        raise TypeMismatchError("a device scalar is made by `ctx.device_scalar` or `a.element`")

    @classmethod
    def _new(cls, array: Array) -> DeviceScalar:
        return DeviceScalarBase.__new__(cls, array)

    @property
    def context(self) -> Context:
        """The context that made it."""
        return self._array.context

    @property
    def dtype(self) -> DType:
        """Its type."""
        return self._array.dtype

    def numpy(self) -> Any:
        """Its value as a NumPy scalar, once all earlier work on it has finished."""
        return self._array.numpy()[()]

    def item(self) -> Any:
        """Its value as a Python number."""
        return self._array.item()

    def _real(self) -> Any:
        if self.dtype.kind == "c":
            raise TypeMismatchError(f"a device scalar of {self.dtype} is no float; read it with `s.numpy()`")
        return self.numpy()

    def __float__(self) -> float:
        return float(self._real())

    def __int__(self) -> int:
        return int(self._real())

    def __complex__(self) -> complex:
        return complex(self.numpy())

    def __repr__(self) -> str:
        return f"<devmath.DeviceScalar {self.dtype} on {self.context.spec}>"

    def __reduce__(self) -> NoReturn:
        raise TypeMismatchError("a device scalar cannot be pickled or copied so; use `s.numpy()`")


class Context(Routines):
    """A device and a stream of work on it. Calls take effect in the order that they are made.

    `backend` is a comma-separated list of `name[:index]`, of which the first that starts is used. The names
    are `cuda`, `hip`, `opencl`, `host`, `reference` and `auto`. Without it, `DEVMATH_BACKEND` gives the list.
    When `auto` passes over a GPU that cannot start, a `RuntimeWarning` gives the reason, once.

    The arrays of a call have one type, broadcast as in NumPy, and may be another library's on this device.
    Any thread may call, and the GIL is released while work runs or waits. A refused call changes nothing.
    """

    def zeros(self, shape: ShapeLike, dtype: DTypeLike = np.float64, order: Order = "C") -> Array:
        """A new array of zeros."""
        extents, order = checked_shape(shape, "zeros: `shape`"), checked_order(order, "zeros: `order`")
        return Array._of(zeros(self, extents, element_type(dtype, "zeros: `dtype`"), order))

    def zeros_like(self, model: ArrayLike | Operand, dtype: DTypeLike | None = None) -> Array:
        """Zeros with the shape and the order of an array or a formula, and by default its type."""
        what = "zeros_like: `model`"
        shape, own, order = (
            describe(self, "zeros_like", model) if is_lazy(model) else traits(self, model, what)
        )
        element = element_type(own, what) if dtype is None else element_type(dtype, "zeros_like: `dtype`")
        return Array._of(zeros(self, shape, element, order))

    def full(
        self, shape: ShapeLike, value: Scalar, dtype: DTypeLike | None = None, order: Order = "C"
    ) -> Array:
        """A new array with one value everywhere. Its type defaults to NumPy's for the value."""
        extents, order = checked_shape(shape, "full: `shape`"), checked_order(order, "full: `order`")
        element = default_type(value, dtype, "full")
        number = converted(value, element, "full: `value`")
        array = Array._of(zeros(self, extents, element, order))
        self.cfill(array, number)
        return array

    def array(
        self,
        data: ArrayLike | Operand | Reduction,
        dtype: DTypeLike | None = None,
        order: Order | None = None,
        *,
        exact: bool = False,
    ) -> Array:
        """A new array with the values of a list, an array from anywhere, a formula or a reduction.

        By default it keeps the type, and is in Fortran order only if `data` is. `dtype` may round, but may
        not drop a fraction or an imaginary part, or overflow an integer. `exact` is as in `run`.
        """
        element = None if dtype is None else element_type(dtype, "array: `dtype`")
        order = None if order is None else checked_order(order, "array: `order`")
        if is_lazy(data):
            data = computed = Array._of(evaluate(self, "array", data, order, bool(exact)))
            if element is None or element == computed.dtype:
                return computed
        return Array._of(new_array(self, data, element, order))

    def device_scalar(self, value: Scalar, dtype: DTypeLike | None = None) -> DeviceScalar:
        """A new scalar on the device. Its type defaults to NumPy's for the value."""
        element = default_type(value, dtype, "device_scalar")
        return DeviceScalar._new(self.array(converted(value, element, "device_scalar: `value`")))

    def adopt(self, source: AnyArray, *, writable: bool | None = None) -> Array:
        """An array in the memory of another library's, which must be on this device.

        It keeps that memory alive, and comes after the library's work so far. On a GPU, call `synchronize`
        before the library uses it again. `writable=False` makes it read-only. `writable=True` refuses a
        read-only array, and vouches for one whose legacy DLPack capsule cannot say.
        """
        if isinstance(source, Array) and source.context._family is self._family:
            if writable:
                check_writable("adopt", "source", source)
            why_read_only = "it is read-only" if writable is False else source._why_read_only
            return Array._new(self, source._vector, source.dtype, source._layout, why_read_only)
        return Array._of(adopt(self, source, "adopt: `source`", writable))

    def mask(
        self, indices: ArrayLike | Operand, n: SupportsIndex | None = None, base: SupportsIndex = 0
    ) -> Mask:
        """Checks positions in the memory of arrays of size `n`. They count from `base`, and may repeat.

        Given booleans or a comparison, it names where they hold, in arrays of their shape and order.
        """
        if isinstance(indices, Formula) and is_condition(indices):
            indices = evaluate(self, "mask", indices).numpy().astype(bool)
        return new_mask(self, indices, n, base)

    def sparse(
        self,
        starts: Any = None,
        columns: ArrayLike | None = None,
        values: ArrayLike | None = None,
        *,
        rows: ArrayLike | None = None,
        shape: ShapeLike | None = None,
        base: SupportsIndex = 0,
        dtype: DTypeLike | None = None,
    ) -> SparseMatrix:
        """A matrix from SciPy's in any format, from compressed rows, or with `rows` from triplets.

        Row `i` has the entries from `starts[i]` up to `starts[i + 1]`, and without `shape` the matrix is
        square. Indices count from `base`, which is 0 or 1. Values keep their type, but integers become
        float64.
        """
        if starts is not None and rows is not None:
            raise InvalidArgumentError("sparse: give `starts` for compressed rows or `rows`, but not both")
        if any(given is not None for given in (columns, values, rows)):
            lists = starts if rows is None else rows, columns, values
            return from_lists(self, rows is not None, lists, shape, base, dtype)
        if shape is not None or base != 0:
            raise InvalidArgumentError("sparse: `shape` and `base` go with lists; SciPy's matrix has its own")
        return from_scipy(self, starts, dtype)

    def tridiagonal(
        self,
        lower: ArrayLike,
        diagonal: ArrayLike,
        upper: ArrayLike,
        *,
        periodic: bool = False,
        dtype: DTypeLike | None = None,
    ) -> Tridiagonal:
        """Factors the matrix whose row `i` is `lower[i] x[i-1] + diagonal[i] x[i] + upper[i] x[i+1]`.

        The lists have one length, and a number stands for a list of that number. `lower[0]` and `upper[-1]`
        are the corners of a periodic matrix, and are otherwise ignored. Rows are never exchanged.
        """
        return factored(self, {"lower": lower, "diagonal": diagonal, "upper": upper}, bool(periodic), dtype)

    def gather_scatter(self, ids: ArrayLike, keys: ArrayLike | None = None) -> GatherScatter:
        """Plans, with all ranks, the combining of elements with the same id. A negative id takes no part.

        An id's copies are combined by their keys, then by rank, and then by position.
        """
        return gather_scatter(self, ids, keys)

    def halo(
        self,
        parts: Decomposition,
        width: SupportsIndex | Sequence[SupportsIndex] = 1,
        *,
        periodic: bool | Sequence[bool] = False,
        corners: bool = False,
    ) -> Halo:
        """Plans, with all ranks, the filling of ghost cells on both sides of each axis of a rank's part.

        Beyond the ends of an axis that is not periodic they stay as they are, and without `corners` so do
        those that are ghosts along several axes.
        """
        return halo(self, parts, width, periodic, bool(corners))

    def pencils(self, dst: Decomposition, src: Decomposition) -> Pencils:
        """Plans, with all ranks, the move of an array from one decomposition to another."""
        return pencils(self, dst, src)

    def transpose(self, dst: AnyArray, src: AnyArray, axes: Iterable[SupportsIndex] | None = None) -> None:
        """dst = numpy.transpose(src, axes), in any layouts. If they overlap, `src` is read first."""
        to, source = as_array(self, "transpose", "dst", dst), as_array(self, "transpose", "src", src)
        check_writable("transpose", "dst", to)
        check_dtype("transpose", "dst", to, "src", source)
        transpose(self, to, source, permutation(axes, source.ndim, "transpose: `axes`"))

    def run(self, *statements: Statement | Sequence[Statement], exact: bool = False) -> Any:
        """Runs statements as one pass over memory, with the result that they give one after another.

        It returns `None` with no reduction, the value with one, and a tuple with several. Given a list of
        statements, it always returns a tuple. With `exact`, each sum is the true sum, rounded once.
        """
        return self._queue.run(self, statements, bool(exact))

    def start(self, *statements: Statement | Sequence[Statement], exact: bool = False) -> Pending:
        """As `run`, but it does not wait for the reductions. `Pending.wait` gives what `run` would."""
        return self._queue.start(self, statements, bool(exact))

    def run_global(self, *statements: Statement | Sequence[Statement], exact: bool = False) -> Any:
        """As `run`, but its reductions span the ranks of `comm`, which all make this call."""
        return self._queue.run(self, statements, bool(exact), True)

    def start_global(self, *statements: Statement | Sequence[Statement], exact: bool = False) -> Pending:
        """As `run_global`, but it does not wait for the other ranks."""
        return self._queue.start(self, statements, bool(exact), True)

    def prepare(self, *statements: Statement | Sequence[Statement], exact: bool = False) -> None:
        """Checks and compiles statements without running them, so that their first run is as quick as any.

        It serves all runs of that form, with any scalars and any arrays that alias in the same way.
        """
        self._queue.prepare(self, statements, bool(exact))

    def source(self, *statements: Statement | Sequence[Statement], exact: bool = False) -> str:
        """The source that is generated for a run of these statements, for a person to read. Nothing runs."""
        return self._queue.source(self, statements, bool(exact))

    def argmin(self, formula: Operand) -> int:
        """The flat index in C order of the first smallest element, or of the first NaN. It takes two runs."""
        return first_extreme(self, "argmin", formula, min)

    def argmax(self, formula: Operand) -> int:
        """The flat index in C order of the first largest element, or of the first NaN. It takes two runs."""
        return first_extreme(self, "argmax", formula, max)

    def launch(
        self,
        kernel: Kernel,
        grid: ShapeLike,
        *arguments: AnyArray | DeviceScalar | Scalar,
        block: ShapeLike | None = None,
    ) -> None:
        """Queues a kernel once for each point of a grid, whose 1 to 3 extents are along x, y and z.

        A contiguous array arrives as its memory, and arrays of one type may overlap. Nothing checks the
        kernel's indices, so a wrong one can corrupt memory or end the process.
        """
        kernel_grid, kernel_block = launch_shape("launch", kernel, grid, block)
        kernel._native.launch(self._queue, self, kernel_grid, kernel_block, arguments)

    def prepare_kernel(self, kernel: Kernel, grid: ShapeLike, *, block: ShapeLike | None = None) -> None:
        """Compiles a kernel for launches of this rank and block, and runs nothing."""
        kernel_grid, kernel_block = launch_shape("prepare_kernel", kernel, grid, block)
        kernel._native.prepare(self._queue, kernel_grid, kernel_block)

    def add2s2_many(self, y: AnyArray, xs: Iterable[AnyArray], ss: Iterable[Scalar]) -> None:
        """t = 0, then t = t + xs[k] * ss[k] for each k in order, then y = y + t"""
        routine = "add2s2_many"
        total, *vectors = alike(self, routine, {"y": y, **numbered(routine, "xs", xs)}, "y")
        scalars = list(numbered(routine, "ss", ss).values())
        self._queue.add2s2_many(total, vectors, scalars)

    def glsc3_many(
        self, w: AnyArray, vs: Iterable[AnyArray], c: AnyArray, *, exact: bool = False
    ) -> list[Any]:
        """For each k, the sum of (w * vs[k]) * c."""
        sources = {"w": w, **numbered("glsc3_many", "vs", vs), "c": c}
        try:
            first, *vectors, last = alike(self, "glsc3_many", sources)
        except Error:
            self._queue.refuse_sums(w, len(sources) - 2, bool(exact))
            raise
        return self._queue.glsc3_many(first, vectors, last, bool(exact))

    def keep_part(self, a: AnyArray, part: Literal["re", "im"]) -> None:
        """a = (the real or the imaginary part of a, 0), for complex data"""
        (vector,) = alike(self, "keep_part", {"a": a}, "a")
        if part not in ("re", "im"):
            raise InvalidArgumentError(f'keep_part: `part` must be "re" or "im", not {part!r}')
        self._queue.keep_part(vector, part == "im")
