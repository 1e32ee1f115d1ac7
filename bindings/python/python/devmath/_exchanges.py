"""Gather-scatter, halos and pencil transposes between ranks."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from ._arguments import as_array, check_contiguous, check_writable
from ._bare import BareArray, BareContext
from ._copies import on_host
from ._decomposition import Decomposition
from ._dtypes import AnyArray, flattened, integer
from ._errors import InvalidArgumentError, LengthMismatchError, TypeMismatchError
from ._native import Begun, Layout, Plan

Combine = Literal["add", "multiply", "min", "max"]
_WAYS: tuple[Combine, ...] = ("add", "multiply", "min", "max")


class Exchange:
    """An exchange that has begun. Other work may run until `end`, or until the end of its `with` block."""

    _native: Begun
    # Raised only at the end, so that this rank keeps in step with its partners.
    _refusal: Exception | None

    def __init__(self, *_: object) -> None:
        raise TypeMismatchError("an exchange is made by a plan's `begin`")

    def end(self) -> None:
        """Waits for the messages and sets the arrays, or raises what went wrong here or on a partner."""
        refusal, self._refusal = self._refusal, None
        try:
            self._native.end()
        except Exception:
            if refusal is None:
                raise
        if refusal is not None:
            raise refusal

    def __del__(self) -> None:
        try:
            if hasattr(self, "_native"):
                self.end()
        except Exception as error:
            warnings.warn(f"an exchange was never ended, and failed: {error}", RuntimeWarning, stacklevel=2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()


class _Planned:
    _context: BareContext
    _native: Plan

    def __init__(self, *_: object) -> None:
        raise TypeMismatchError("a plan is made by `ctx.gather_scatter`, `ctx.halo` or `ctx.pencils`")

    @classmethod
    def _of(cls, context: BareContext, native: Plan) -> Self:
        plan = cls.__new__(cls)
        plan._context, plan._native = context, native
        return plan

    def _begin(
        self, name: str, fields: Sequence[Any], sources: Sequence[Any] | None = None, combine: str = "add"
    ) -> Exchange:
        # As an assignment does, it goes to the stream of the array's own context.
        own = [field._context for field in fields if isinstance(field, BareArray)]
        context = own[0] if own and own[0]._family is self._context._family else self._context
        exchange = Exchange.__new__(Exchange)
        try:
            if combine not in _WAYS:
                raise InvalidArgumentError(f"{name}: `combine` is {combine!r}, but must be one of {_WAYS}")
            written = [self._field(context, name, field)._section(1) for field in fields]
            read = sources and [as_array(context, name, "src", source)._section(1) for source in sources]
        except Exception as refusal:
            exchange._refusal, exchange._native = refusal, self._native.begin(context._queue, 0, None, None)
            return exchange
        exchange._refusal = None
        exchange._native = self._native.begin(context._queue, _WAYS.index(combine), written, read)
        return exchange

    def _field(self, context: BareContext, name: str, given: Any) -> BareArray:
        field = as_array(context, name, "field", given)
        check_writable(name, "field", field)
        return field


class GatherScatter(_Planned):
    """Which elements, on all ranks, are copies of one another. It is made by `Context.gather_scatter`."""

    _layout: Layout

    def is_shared(self) -> NDArray[np.bool_]:
        """For each of the ids, whether another rank has it too."""
        flags = np.frombuffer(bytearray(self._native.is_shared()), np.bool_)
        return flags.reshape(self._layout.shape, order=self._layout.order)

    def begin(self, combine: Combine, *fields: AnyArray) -> Exchange:
        """Reads the elements that other ranks share. The others may change until the end."""
        return self._begin("gather-scatter", fields, combine=combine)

    def add(self, *fields: AnyArray) -> None:
        """Sets every copy of an id to the sum of all its copies."""
        self.begin("add", *fields).end()

    def multiply(self, *fields: AnyArray) -> None:
        """Sets every copy of an id to their product."""
        self.begin("multiply", *fields).end()

    def min(self, *fields: AnyArray) -> None:
        """Sets every copy of an id to the smallest."""
        self.begin("min", *fields).end()

    def max(self, *fields: AnyArray) -> None:
        """Sets every copy of an id to the largest."""
        self.begin("max", *fields).end()

    def _field(self, context: BareContext, name: str, given: Any) -> BareArray:
        field, ids = super()._field(context, name, given), self._layout
        check_contiguous(name, "field", field, "the ids index its memory")
        if field._layout != ids and not (field.ndim == 1 or (len(ids.shape) == 1 and field.order == "C")):
            raise LengthMismatchError(
                f"{name}: the ids had the shape {ids.shape} in {ids.order} order, "
                f"but the field has {field.shape} in {field.order} order"
            )
        return field


class Halo(_Planned):
    """Where a rank's ghost cells come from. It is made by `Context.halo`."""

    def begin(self, *fields: AnyArray) -> Exchange:
        """Reads what other ranks need. The ghost cells are undefined until the end."""
        return self._begin("halo", fields)

    def fill(self, *fields: AnyArray) -> None:
        """Fills the ghost cells of arrays whose shape is this rank's part with them."""
        self.begin(*fields).end()


class Pencils(_Planned):
    """The way from one decomposition of an array to another. It is made by `Context.pencils`."""

    def begin(self, dst: AnyArray | Sequence[AnyArray], src: AnyArray | Sequence[AnyArray]) -> Exchange:
        """Reads `src`. `dst` is undefined until the end."""
        to, source = (side if isinstance(side, list | tuple) else [side] for side in (dst, src))
        return self._begin("pencil transpose", to, source)

    def transpose(self, dst: AnyArray | Sequence[AnyArray], src: AnyArray | Sequence[AnyArray]) -> None:
        """Sets `dst` to this rank's part of the array that all ranks' `src` make up. Both may be lists."""
        self.begin(dst, src).end()


@contextmanager
def _on_all_ranks(context: BareContext, kind: type[_Planned]) -> Iterator[None]:
    """A rank that refuses its arguments here still takes part in the planning."""
    try:
        yield
    except Exception:
        Plan.refuse(context._queue, [GatherScatter, Halo, Pencils].index(kind))
        raise


def _integers(context: BareContext, given: object, name: str) -> NDArray[Any]:
    host = on_host(context, given, f"gather_scatter: `{name}`")
    if host.size and host.dtype.kind not in "iu":
        raise TypeMismatchError(f"gather_scatter: `{name}` must hold integers, not {host.dtype}")
    return host


def gather_scatter(context: BareContext, ids: object, keys: object) -> GatherScatter:
    with _on_all_ranks(context, GatherScatter):
        given = _integers(context, ids, "ids")
        layout = Layout(given.shape, "F" if np.isfortran(given) else "C")
        lists = [given] if keys is None else [given, _integers(context, keys, "keys")]
        if lists[-1].shape != given.shape:
            raise LengthMismatchError(
                f"gather_scatter: `ids` has the shape {given.shape} but `keys` has {lists[-1].shape}"
            )
        flat, *flat_keys = (
            flattened(one, np.dtype(np.int64), layout.order, "gather_scatter") for one in lists
        )
    plan = GatherScatter._of(context, Plan.gather_scatter(context._queue, flat, next(iter(flat_keys), None)))
    plan._layout = layout
    return plan


def _described(parts: object, name: str) -> tuple[list[list[int]], bool]:
    if not isinstance(parts, Decomposition):
        raise TypeMismatchError(f"{name} must be a devmath.Decomposition, not {type(parts).__name__}")
    return parts._lengths, parts._is_row_major


def _for_each_axis(given: Any, axes: int, convert: Callable[[Any], Any]) -> list[Any]:
    return [convert(one) for one in (given if np.ndim(given) else [given] * axes)]


def halo(context: BareContext, parts: object, width: object, periodic: object, corners: bool) -> Halo:
    with _on_all_ranks(context, Halo):
        described = _described(parts, "halo: `parts`")
        widths = _for_each_axis(width, len(described[0]), lambda one: integer(one, "halo: `width`"))
        if not all(0 <= one < 1 << 62 for one in widths):
            raise InvalidArgumentError(f"halo: `width` is {width}, but must be from 0 to 2^62")
        wraps = _for_each_axis(periodic, len(described[0]), bool)
    return Halo._of(context, Plan.halo(context._queue, described, widths, wraps, corners))


def pencils(context: BareContext, dst: object, src: object) -> Pencils:
    with _on_all_ranks(context, Pencils):
        sides = _described(dst, "pencils: `dst`"), _described(src, "pencils: `src`")
    return Pencils._of(context, Plan.pencils(context._queue, *sides))
