"""The lower halves of `Context` and `Array`, and the handles that a context gives out.

Checks, copies and the exchange protocols are written for these classes. `_context.py` derives the public
ones, whose methods call that code, so imports point one way.
"""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NoReturn, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from ._dtypes import CORE_NAMES, DType
from ._errors import (
    LengthMismatchError,
    NotContiguousError,
    OutOfMemoryError,
    TypeMismatchError,
    WrongContextError,
)
from ._layout import Order, ShapeLike, checked_order, integers, is_addressable, permutation
from ._native import ArrayBase, Layout, Masked, Place, Queue, Vector
from ._transport import Transport


@dataclass(frozen=True, eq=False, repr=False)
class Stream:
    """A further queue of a context, made by `Context.create_stream` and used through `Context.on`."""

    _native: object
    _family: object


@dataclass(frozen=True, eq=False, repr=False)
class Mask:
    """Checked positions in an array's memory, made by `Context.mask`. Its `len` is the number of entries."""

    _native: object
    _family: object
    _entries: int
    _vector_len: int
    # That of the booleans, if it was made from some.
    _layout: Layout | None = None

    def _check_fit(self, routine: str, array: BareArray) -> None:
        """In another layout its positions would be other elements. The core refuses gaps and other sizes."""
        own = self._layout
        if own is not None and array.contiguous and array.size == own.size and array._layout != own:
            raise LengthMismatchError(
                f"{routine}: the mask's booleans had the shape {own.shape} in {own.order} order, "
                f"but the array has {array.shape} in {array.order} order"
            )

    @property
    def n(self) -> int:
        """The size of the arrays that it indexes."""
        return self._vector_len

    def __len__(self) -> int:
        return self._entries

    def __repr__(self) -> str:
        return f"<devmath.Mask of {self._entries} entries into {self._vector_len} elements>"


class BareContext:
    """What a `Context` knows of its device and its streams."""

    def __init__(self, backend: str | None = None, *, comm: object = None) -> None:
        if not isinstance(backend, str | None):
            raise TypeMismatchError(f'Context: `backend` must be text such as "cuda:0", not {backend!r}')
        self._queue = Queue(backend, None if comm is None else Transport(comm))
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

    def synchronize_device(self) -> None:
        """Waits for all of this context's streams, and on CUDA and HIP for those of other libraries too."""
        self._queue.synchronize_device()

    def trim_pool(self) -> int:
        """Gives freed memory back to the driver for other libraries to use, and says how many bytes."""
        return self._queue.trim_pool()

    def create_stream(self) -> Stream:
        """A stream whose work may overlap that of the others. Calls that conflict still take turns."""
        return Stream(self._queue.create_stream(), self._family)

    def on(self, stream: Stream) -> Self:
        """The same context, with its calls going to one of its streams."""
        if not isinstance(stream, Stream):
            raise TypeMismatchError(f"on: `stream` must come from `ctx.create_stream`, not be {stream!r}")
        if stream._family is not self._family:
            raise WrongContextError("on: `stream` belongs to another context")
        handle = copy.copy(self)
        handle._queue = self._queue.on(stream._native)
        return handle


class BareArray(ArrayBase):
    """What an `Array` knows of its own elements. One adopted for a single call is no more than this."""

    __slots__ = ()
    _context: BareContext

    @classmethod
    def _new(
        cls,
        context: BareContext,
        vector: Vector,
        dtype: DType,
        layout: Layout,
        why_read_only: str | None = None,
    ) -> Self:
        return ArrayBase.__new__(cls, context, vector, dtype, layout, why_read_only)

    @property
    def dtype(self) -> DType:
        """The element type."""
        return self._dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of elements along each axis."""
        return self._layout.shape

    @property
    def order(self) -> Order:
        """The order in memory: "F" if the first index is faster than the last, and otherwise "C"."""
        return self._layout.order

    @property
    def contiguous(self) -> bool:
        """Whether it lies in C or Fortran order without gaps, as masks, kernels and `reshape` need."""
        return self._layout.is_contiguous

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next along each axis."""
        return tuple(stride * self._dtype.itemsize for stride in self._layout.strides)

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self.shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return self._layout.size

    @property
    def nbytes(self) -> int:
        """The size of all elements in bytes."""
        return self.size * self._dtype.itemsize

    @property
    def writable(self) -> bool:
        """False for adopted memory that is read-only, and for its views."""
        return not self._why_read_only

    def transpose(self, *axes: SupportsIndex | Iterable[SupportsIndex] | None) -> Self:
        """A view with the axes permuted, as `numpy.ndarray.transpose` gives it."""
        given: Any = axes[0] if len(axes) == 1 else axes or None
        return self._view(self._layout.transposed(permutation(given, self.ndim, "transpose: `axes`")))

    def numpy(self) -> NDArray[Any]:
        """A copy on the host with the same shape and order, once all earlier work on it has finished."""
        try:
            host = np.empty(self.shape, self._dtype, self.order)
        except MemoryError as error:
            raise OutOfMemoryError(f"numpy: {error}") from None
        source = self if self.contiguous else self._packed()
        self._context._queue.download_into(host.ravel(self.order), source._vector)
        return host

    def _packed(self) -> BareArray:
        """A copy without gaps, so that only its elements cross to the host."""
        context = self._context
        vector = context._queue.zeros(CORE_NAMES[self._dtype], self.size)
        packed = BareArray._new(context, vector, self._dtype, Layout(self.shape, self.order))
        context._queue.store(context, "numpy", packed.set(self), False)
        return packed

    def item(self, *index: NoReturn) -> Any:
        """Its only element as a Python number, once all earlier work on it has finished."""
        if index:
            raise TypeMismatchError("item: it takes no index; write `a[i, j].item()`")
        if self.size != 1:
            raise LengthMismatchError(f"item: the array has the shape {self.shape}; index one element first")
        return self.numpy().item()

    def at(self, mask: Mask) -> Place:
        """The elements that a mask names, to be read in a formula or `set`."""
        if isinstance(mask, Mask):
            mask._check_fit("at", self)
        return Masked(self, mask)

    def reshape(self, shape: ShapeLike, *more: SupportsIndex, order: Order = "C") -> Self:
        """A view as `numpy.reshape` gives it. It never copies, so `order` must be the array's own."""
        if not self.contiguous:
            raise NotContiguousError(
                f"reshape: the array has the strides {self.strides}; use `.copy()` first"
            )
        if Layout(self.shape, checked_order(order, "reshape: `order`")) != self._layout:
            raise NotContiguousError(
                f'reshape: the array is in {self.order} order; pass order="{self.order}"'
            )
        given = integers((shape, *more) if more else shape, "reshape: `shape`")
        known = math.prod(extent for extent in given if extent != -1)
        extents = list(given)
        if -1 in given and known > 0:
            extents[given.index(-1)] = self.size // known
        if math.prod(extents) != self.size or min(extents, default=0) < 0 or not is_addressable(extents):
            raise LengthMismatchError(f"reshape: {self.size} elements cannot take the shape {given}")
        return self._view(Layout(extents, order))

    def _view(self, layout: Layout) -> Self:
        return self._new(self._context, self._vector, self._dtype, layout, self._why_read_only)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeMismatchError("an array of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Self]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        access = "" if self.writable else ", read-only"
        layout = f"in {self.order} order" if self.contiguous else f"with the strides {self.strides}"
        return f"<devmath.Array {self._dtype} {self.shape} {layout} on {self._context.spec}{access}>"

    def __str__(self) -> str:
        return str(self.numpy())

    def __format__(self, spec: str) -> str:
        return format(self._number("a format"), spec) if spec else str(self)

    def _number(self, what: str, is_real: bool = False) -> Any:
        if self.shape or (is_real and self._dtype.kind == "c"):
            raise TypeMismatchError(
                f"{what} cannot take an array of {self._dtype} with the shape {self.shape}; "
                "use `.item()` or `.numpy()`"
            )
        return self.item()

    def __bool__(self) -> bool:
        if self.shape:
            return super().__bool__()
        return bool(self.item())

    def __float__(self) -> float:
        return float(self._number("`float`", is_real=True))

    def __int__(self) -> int:
        return int(self._number("`int`", is_real=True))

    def __complex__(self) -> complex:
        return complex(self._number("`complex`"))

    def __reduce__(self) -> NoReturn:
        raise TypeMismatchError("an array cannot be pickled; use `a.numpy()`")
