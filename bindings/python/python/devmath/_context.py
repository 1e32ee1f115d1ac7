"""A device, and all that can be asked of it."""

from __future__ import annotations

import copy
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _copies, _importing, _native
from ._arguments import alike, as_array, check_dtype, check_writable
from ._array import Array, DeviceScalar, Mask
from ._dtypes import CORE_NAMES, Scalar, converted, element_type, flattened, integer, natural_type, pack
from ._errors import (
    InvalidArgumentError,
    LengthMismatchError,
    OutOfMemoryError,
    OutOfRangeError,
    TypeMismatchError,
    WrongContextError,
)
from ._formula import AnyArray
from ._layout import Order, ShapeLike, checked_order, checked_shape, is_addressable, permutation
from ._native import Layout, Pending, Statement
from ._routines import Routines


@dataclass(frozen=True, eq=False, repr=False)
class Stream:
    """A further queue of a context, made by `Context.create_stream` and used through `Context.on`."""

    _native: _native.Stream
    _family: object


class Context(Routines):
    """A device and a stream of work on it. Calls take effect in the order that they are made.

    `backend` is a comma-separated list of `name[:index]`, of which the first that starts is used. The names
    are `cuda`, `hip`, `opencl`, `host`, `reference` and `auto`. Without it, `DEVMATH_BACKEND` gives the list.
    When `auto` passes over a GPU that cannot start, a `RuntimeWarning` gives the reason, once.

    The arrays of a call agree in type, shape and order, and may be another library's on the same device. Any
    thread may call, and the GIL is released while work runs or waits. A refused call changes nothing.
    """

    def __init__(self, backend: str | None = None) -> None:
        if not isinstance(backend, str | None):
            raise TypeMismatchError(f'Context: `backend` must be text such as "cuda:0", not {backend!r}')
        self._queue = _native.Queue(backend)
        self._backend, self._index, self._name, self._has_f64, self._bits_caveat = self._queue.info()
        # Shared with the handles from `on`, whose arrays are this context's too.
        self._family = object()

    @property
    def backend(self) -> str:
        """The backend's name, such as "cuda"."""
        return self._backend

    @property
    def index(self) -> int:
        """The device's number within its backend."""
        return self._index

    @property
    def spec(self) -> str:
        """The text that selects this device, such as "cuda:0"."""
        return f"{self._backend}:{self._index}"

    @property
    def name(self) -> str:
        """The device's name."""
        return self._name

    @property
    def has_f64(self) -> bool:
        """Whether the device has float64 and complex128."""
        return self._has_f64

    @property
    def bits_caveat(self) -> str | None:
        """Why its results may differ from other backends', or `None` where the same bits are promised."""
        return self._bits_caveat

    def __repr__(self) -> str:
        return f"<devmath.Context on {self.spec} ({self._name})>"

    def synchronize(self) -> None:
        """Waits until all work on this stream has finished. Downloads and reductions wait by themselves."""
        self._queue.synchronize()

    def trim_pool(self) -> int:
        """Gives freed memory back to the driver for other libraries to use, and says how many bytes."""
        return self._queue.trim_pool()

    def create_stream(self) -> Stream:
        """A stream whose work may overlap that of the others. Calls that conflict still take turns."""
        return Stream(self._queue.create_stream(), self._family)

    def on(self, stream: Stream) -> Context:
        """The same context, with its calls going to one of its streams."""
        if not isinstance(stream, Stream):
            raise TypeMismatchError(f"on: `stream` must come from `ctx.create_stream`, not be {stream!r}")
        if stream._family is not self._family:
            raise WrongContextError("on: `stream` belongs to another context")
        handle = copy.copy(self)
        handle._queue = self._queue.on(stream._native)
        return handle

    def zeros(self, shape: ShapeLike, dtype: DTypeLike = np.float64, order: Order = "C") -> Array:
        """A new array of zeros."""
        extents, order = checked_shape(shape, "zeros: `shape`"), checked_order(order, "zeros: `order`")
        element = element_type(dtype, "zeros: `dtype`")
        if not is_addressable(extents, element.itemsize):
            raise OutOfMemoryError(f"zeros: the size of the shape {extents} overflows 64 bits")
        layout = Layout(extents, order)
        return Array._new(self, self._queue.zeros(CORE_NAMES[element], layout.size), element, layout)

    def array(
        self, data: ArrayLike | AnyArray, dtype: DTypeLike | None = None, order: Order | None = None
    ) -> Array:
        """A new array with a copy of `data`: a list, a NumPy array of any layout, or an array on a device.

        By default it keeps the type, and is in Fortran order only if `data` is. `dtype` may round, but may
        not drop a fraction or an imaginary part, or overflow an integer.
        """
        element = None if dtype is None else element_type(dtype, "array: `dtype`")
        return _copies.new_array(
            self, data, element, None if order is None else checked_order(order, "array: `order`")
        )

    def device_scalar(self, value: Scalar, dtype: DTypeLike | None = None) -> DeviceScalar:
        """A new scalar on the device. Its type defaults to NumPy's for the value."""
        what = "device_scalar: `value`"
        widest = natural_type(value, what)
        if dtype is None:
            element = element_type(getattr(value, "dtype", widest), what)
        else:
            element = element_type(dtype, "device_scalar: `dtype`")
        return DeviceScalar._new(self.array(converted(value, element, what)))

    def adopt(self, source: AnyArray, *, writable: bool | None = None) -> Array:
        """An array in the memory of another library's, which must be contiguous and on this device.

        It keeps that memory alive, and comes after the library's work so far. On a GPU, call `synchronize`
        before the library uses it again. `writable=False` makes it read-only. `writable=True` refuses a
        read-only array, and vouches for one whose legacy DLPack capsule cannot say.
        """
        if isinstance(source, Array) and source.context._family is self._family:
            if writable:
                check_writable("adopt", "source", source)
            why_read_only = "it is read-only" if writable is False else source._why_read_only
            return Array._new(self, source._vector, source.dtype, source._layout, why_read_only)
        return _importing.adopt(self, source, "adopt: `source`", writable)

    def mask(self, indices: ArrayLike | AnyArray, n: SupportsIndex, base: SupportsIndex = 0) -> Mask:
        """Checks positions in the memory of arrays of size `n`. They count from `base`, and may repeat."""
        what = "mask: `indices`"
        host = _copies.on_host(self, indices, what)
        if host.ndim != 1 or (host.size and host.dtype.kind not in "iu"):
            raise TypeMismatchError(
                f"{what} must be a list of integers, not {host.dtype} of shape {host.shape}"
            )
        size, first = integer(n, "mask: `n`"), integer(base, "mask: `base`")
        for name, value in ("n", size), ("base", first):
            if not 0 <= value <= sys.maxsize:
                raise OutOfRangeError(f"mask: `{name}` is {value}, but must be from 0 to {sys.maxsize}")
        native = self._queue.mask(flattened(host, np.dtype(np.int64), "C", what), size, first)
        return Mask(native, self._family, host.size, size)

    def transpose(self, dst: AnyArray, src: AnyArray, axes: Iterable[SupportsIndex] | None = None) -> None:
        """dst = numpy.transpose(src, axes), in either order. If they overlap, `src` is read first."""
        to, source = as_array(self, "transpose", "dst", dst), as_array(self, "transpose", "src", src)
        check_writable("transpose", "dst", to)
        check_dtype("transpose", "dst", to, "src", source)
        _copies.transpose(self, to, source, permutation(axes, source.ndim, "transpose: `axes`"))

    def run(self, *statements: Statement | Sequence[Statement], exact: bool = False) -> Any:
        """Runs statements as one pass over memory, with the result that they give one after another.

        It returns `None` with no reduction, the value with one, and a tuple with several. Given a list of
        statements, it always returns a tuple. With `exact`, each sum is the true sum, rounded once.
        """
        return self._queue.run(self, statements, bool(exact))

    def start(self, *statements: Statement | Sequence[Statement], exact: bool = False) -> Pending:
        """As `run`, but it does not wait for the reductions. `Pending.wait` gives what `run` would."""
        return self._queue.start(self, statements, bool(exact))

    def prepare(self, *statements: Statement | Sequence[Statement], exact: bool = False) -> None:
        """Checks and compiles statements without running them, so that their first run is as quick as any.

        It serves all runs of that form, with any scalars and any arrays that alias in the same way.
        """
        self._queue.prepare(self, statements, bool(exact))

    def source(self, *statements: Statement | Sequence[Statement], exact: bool = False) -> str:
        """The source that is generated for a run of these statements, for a person to read. Nothing runs."""
        return self._queue.source(self, statements, bool(exact))

    def add2s2_many(self, y: AnyArray, xs: Iterable[AnyArray], ss: Iterable[Scalar]) -> None:
        """t = 0, then t = t + xs[k] * ss[k] for each k in order, then y = y + t"""
        routine = "add2s2_many"
        total, *vectors = alike(self, routine, {"y": y, **_numbered(routine, "xs", xs)})
        check_writable(routine, "y", total)
        named = _numbered(routine, "ss", ss)
        scalars = [pack(s, CORE_NAMES[total.dtype], f"{routine}: `{name}`") for name, s in named.items()]
        if len(scalars) != len(vectors):
            raise LengthMismatchError(
                f"{routine}: `xs` has {len(vectors)} arrays but `ss` has {len(scalars)}"
            )
        self._queue.add2s2_many(total._vector, [x._vector for x in vectors], scalars)

    def glsc3_many(
        self, w: AnyArray, vs: Iterable[AnyArray], c: AnyArray, *, exact: bool = False
    ) -> list[Any]:
        """For each k, the sum of (w * vs[k]) * c."""
        arrays = alike(self, "glsc3_many", {"w": w, **_numbered("glsc3_many", "vs", vs), "c": c})
        first, *vectors, last = (array._vector for array in arrays)
        return self._queue.glsc3_many(first, vectors, last, bool(exact))

    def keep_part(self, a: AnyArray, part: Literal["re", "im"]) -> None:
        """a = (the real or the imaginary part of a, 0), for complex data"""
        array = as_array(self, "keep_part", "a", a)
        check_writable("keep_part", "a", array)
        if part not in ("re", "im"):
            raise InvalidArgumentError(f'keep_part: `part` must be "re" or "im", not {part!r}')
        self._queue.keep_part(array._vector, part == "im")

    def _assign(self, dst: Array, values: object) -> None:
        _copies.assign(self, dst, values)


def _numbered(routine: str, name: str, items: Iterable[object]) -> dict[str, object]:
    if not isinstance(items, Iterable):
        raise TypeMismatchError(f"{routine}: `{name}` must be a list, not {type(items).__name__}")
    return {f"{name}[{number}]": item for number, item in enumerate(items)}
