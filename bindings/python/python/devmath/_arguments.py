"""The checks that a call's arrays and masks pass before any work starts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ._array import Array, Mask
from ._errors import (
    LengthMismatchError,
    OrderMismatchError,
    ReadOnlyError,
    TypeMismatchError,
    WrongContextError,
)
from ._importing import adopt

if TYPE_CHECKING:
    from ._context import Context


def as_array(context: Context, routine: str, name: str, source: object) -> Array:
    """An array of this context, or a foreign one in place.

    Letting go of foreign memory waits for the device, so its owner finds a call's work finished.
    """
    if not isinstance(source, Array):
        return adopt(context, source, f"{routine}: `{name}`")
    if source.context._family is not context._family:
        raise WrongContextError(
            f"{routine}: `{name}` belongs to another context, {source.context!r}; copy it with `ctx.array`"
        )
    # A proxy, such as `weakref`'s, passes for an array here but not in the native module.
    return source if issubclass(type(source), Array) else source[...]


def check_mask(context: Context, routine: str, mask: object) -> None:
    if not isinstance(mask, Mask):
        raise TypeMismatchError(
            f"{routine}: the mask must come from `ctx.mask`, not be {type(mask).__name__}"
        )
    if mask._family is not context._family:
        raise WrongContextError(f"{routine}: the mask belongs to another context; make one with this context")


def check_writable(routine: str, name: str, array: Array) -> None:
    if array._why_read_only:
        raise ReadOnlyError(f"{routine}: `{name}` would be written, but {array._why_read_only}")


def check_dtype(routine: str, model_name: str, model: Array, name: str, array: Array) -> None:
    if array.dtype != model.dtype:
        raise TypeMismatchError(
            f"{routine}: `{model_name}` holds {model.dtype} but `{name}` holds {array.dtype}; "
            "convert one of them"
        )


def check_layout(routine: str, model_name: str, model: Array, name: str, array: Array) -> None:
    """Work pairs elements by their place in memory, which is by index only if the layouts are equal."""
    if array._layout == model._layout:
        return
    if array.shape != model.shape:
        raise LengthMismatchError(
            f"{routine}: `{model_name}` has the shape {model.shape} but `{name}` has {array.shape}"
        )
    raise OrderMismatchError(
        f"{routine}: `{model_name}` is in {model.order} order but `{name}` is in {array.order} order; "
        f'copy it with `ctx.array({name}, order="{model.order}")`'
    )


def alike(context: Context, routine: str, sources: dict[str, object]) -> list[Array]:
    """Arrays of one type, shape and order."""
    named = [(name, as_array(context, routine, name, source)) for name, source in sources.items()]
    for other in named[1:]:
        check_dtype(routine, *named[0], *other)
        check_layout(routine, *named[0], *other)
    return [array for _, array in named]
