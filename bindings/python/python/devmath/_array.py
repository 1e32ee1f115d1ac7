"""Arrays, scalars and masks on a device."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _exporting, _native
from ._dtypes import DType
from ._errors import (
    ExchangeError,
    LengthMismatchError,
    NotContiguousError,
    OutOfMemoryError,
    OutOfRangeError,
    TypeMismatchError,
)
from ._formula import AnyArray
from ._layout import Key, Order, ShapeLike, checked_order, integers, is_addressable
from ._native import ArrayBase, DeviceScalarBase, Layout, Masked, Place

if TYPE_CHECKING:
    from ._context import Context


@dataclass(frozen=True, eq=False, repr=False)
class Mask:
    """Checked positions in an array's memory, made by `Context.mask`. Its `len` is the number of entries."""

    _native: _native.Mask
    _family: object
    _entries: int
    _vector_len: int

    @property
    def n(self) -> int:
        """The size of the arrays that it indexes."""
        return self._vector_len

    def __len__(self) -> int:
        return self._entries

    def __repr__(self) -> str:
        return f"<devmath.Mask of {self._entries} entries into {self._vector_len} elements>"


class Array(ArrayBase):
    """An array without gaps on a device, made by `Context.array`, `Context.zeros` or `Context.adopt`.

    Indexing, `reshape` and `T` give views of the same memory, which lives until the last of them goes.
    An index holds integers, slices and `...`, and must select a contiguous part. Operators build a `Formula`.
    """

    __slots__ = ("__weakref__",)

    def __new__(cls, *_: object) -> Array:
        raise TypeMismatchError("an array is made by `ctx.array`, `ctx.zeros` or `ctx.adopt`")

    @classmethod
    def _new(
        cls,
        context: Context,
        vector: _native.Vector,
        dtype: DType,
        layout: Layout,
        why_read_only: str | None = None,
    ) -> Array:
        return ArrayBase.__new__(cls, context, vector, dtype, layout, why_read_only)

    @property
    def context(self) -> Context:
        """The context that made it."""
        return self._context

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
        """The order in memory: "F" if the first index is the fastest, and "C" if the last is or both are."""
        return self._layout.order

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

    @property
    def T(self) -> Array:
        """A view with the axes reversed, and so in the other order."""
        return self._view(Layout(self.shape[::-1], "F" if self.order == "C" else "C"))

    def numpy(self) -> NDArray[Any]:
        """A copy on the host with the same shape and order, once all earlier work on it has finished."""
        try:
            host = np.empty(self.shape, self._dtype, self.order)
        except MemoryError as error:
            raise OutOfMemoryError(f"numpy: {error}") from None
        self._context._queue.download_into(host.ravel(self.order), self._vector)
        return host

    def at(self, mask: Mask) -> Place:
        """The elements that a mask names, to be read in a formula or `set`."""
        return Masked(self, mask)

    def element(self, *index: SupportsIndex) -> DeviceScalar:
        """One element, named by an integer for each axis, as a device scalar that shares its memory."""
        if len(index) != self.ndim:
            raise OutOfRangeError(
                f"element: give an index for each of the {self.ndim} axes, not {len(index)}"
            )
        return DeviceScalar._new(self[integers(index, "element: an index")])

    def reshape(self, shape: ShapeLike, *, order: Order = "C") -> Array:
        """A view as `numpy.reshape` gives it. It never copies, so `order` must be the array's own."""
        if Layout(self.shape, checked_order(order, "reshape: `order`")) != self._layout:
            raise NotContiguousError(
                f'reshape: the array is in {self.order} order; pass order="{self.order}"'
            )
        given = integers(shape, "reshape: `shape`")
        known = math.prod(extent for extent in given if extent != -1)
        extents = list(given)
        if -1 in given and known > 0:
            extents[given.index(-1)] = self.size // known
        if math.prod(extents) != self.size or min(extents, default=0) < 0 or not is_addressable(extents):
            raise LengthMismatchError(f"reshape: {self.size} elements cannot take the shape {given}")
        return self._view(Layout(extents, order))

    def _view(self, layout: Layout) -> Array:
        return Array._new(self._context, self._vector, self._dtype, layout, self._why_read_only)

    def __setitem__(self, key: Key, values: ArrayLike | AnyArray) -> None:
        """Copies a scalar, or values of the same shape from anywhere, into a contiguous part."""
        self._context._assign(self[key], values)

    def __len__(self) -> int:
        if not self.shape:
            raise TypeMismatchError("an array of rank 0 has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (self[index] for index in range(len(self)))

    def __repr__(self) -> str:
        access = "" if self.writable else ", read-only"
        place = f"in {self.order} order on {self._context.spec}"
        return f"<devmath.Array {self._dtype} {self.shape} {place}{access}>"

    def __reduce__(self) -> NoReturn:
        raise TypeMismatchError("an array cannot be pickled or copied so; use `a.numpy()` or `ctx.array(a)`")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        """The same memory on the CPU backends. The others give a copy if asked, as by `numpy.array`."""
        if self.__dlpack_device__() == _exporting.HOST:
            return np.array(np.from_dlpack(self), dtype, copy=copy)
        # A copy that nobody asked for would lose writes that reach the array on the CPU.
        if not copy:
            raise ExchangeError(
                f"NumPy cannot reach memory on {self._context.spec}; copy it with `a.numpy()`"
            )
        return np.asarray(self.numpy(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        """DLPack's number for the kind of device, and the device's index."""
        return _exporting.device_of(self._context)

    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """A DLPack capsule, as the array API standard describes it. `stream` waits for the work so far."""
        return _exporting.to_dlpack(self, stream, max_version, dl_device, copy)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Version 3 of the CUDA array interface. Only arrays on `cuda` have it."""
        return _exporting.cuda_array_interface(self)


class DeviceScalar(DeviceScalarBase):
    """One value on a device, made by `Context.device_scalar` or `Array.element`.

    A reduction can `store` its result in it and a formula can use it like any scalar, so neither makes the
    host wait. Unlike a number, it has a type of its own. A run that `set`s it has one position.
    """

    __slots__ = ("__weakref__",)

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
