"""The checks that a call's arrays and masks pass before any work starts."""

from collections.abc import Iterable

from ._bare import BareArray, BareContext, Mask
from ._errors import (
    LengthMismatchError,
    NotContiguousError,
    OrderMismatchError,
    ReadOnlyError,
    TypeMismatchError,
    WrongContextError,
)
from ._importing import adopt
from ._native import Vector


def as_array(context: BareContext, routine: str, name: str, source: object) -> BareArray:
    """An array of this context, or a foreign one in place.

    Letting go of foreign memory waits for the device, so its owner finds a call's work finished.
    """
    if not isinstance(source, BareArray):
        return adopt(context, source, f"{routine}: `{name}`")
    if source._context._family is not context._family:
        raise WrongContextError(
            f"{routine}: `{name}` belongs to another context, {source._context!r}; copy it with `ctx.array`"
        )
    # A proxy, such as `weakref`'s, passes for an array here but not in the native module.
    return source if issubclass(type(source), BareArray) else source[...]


def check_mask(context: BareContext, routine: str, mask: object) -> None:
    if not isinstance(mask, Mask):
        raise TypeMismatchError(
            f"{routine}: the mask must come from `ctx.mask`, not be {type(mask).__name__}"
        )
    if mask._family is not context._family:
        raise WrongContextError(f"{routine}: the mask belongs to another context; make one with this context")


def check_writable(routine: str, name: str, array: BareArray) -> None:
    if array._why_read_only:
        raise ReadOnlyError(f"{routine}: `{name}` would be written, but {array._why_read_only}")


def check_dtype(routine: str, model_name: str, model: BareArray, name: str, array: BareArray) -> None:
    if array.dtype != model.dtype:
        raise TypeMismatchError(
            f"{routine}: `{model_name}` holds {model.dtype} but `{name}` holds {array.dtype}; "
            "convert one of them"
        )


def check_contiguous(routine: str, name: str, array: BareArray, reason: str) -> None:
    if not array.contiguous:
        raise NotContiguousError(
            f"{routine}: `{name}` must be contiguous, since {reason}, but it has the shape "
            f"{array.shape} and the strides {array.strides}; use `.copy()`"
        )


def check_shapes(routine: str, model_name: str, model: BareArray, name: str, array: BareArray) -> None:
    """The two must broadcast, as in NumPy."""
    pairs = zip(reversed(model.shape), reversed(array.shape), strict=False)
    if any(first != second and 1 not in (first, second) for first, second in pairs):
        raise LengthMismatchError(
            f"{routine}: `{model_name}` has the shape {model.shape} but `{name}` has {array.shape}"
        )


def check_layout(routine: str, model_name: str, model: BareArray, name: str, array: BareArray) -> None:
    """A mask names places in memory, which have the same indices only if the layouts are equal."""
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


def alike(context: BareContext, routine: str, sources: dict[str, object], written: str = "") -> list[Vector]:
    """Arrays of one type, as vectors that pair by index. `written` names the one that is written."""
    named = {name: as_array(context, routine, name, source) for name, source in sources.items()}
    first, *others = named.items()
    for other in others:
        check_dtype(routine, *first, *other)
    if written:
        check_writable(routine, written, named[written])
    if first[1].contiguous and all(array._layout == first[1]._layout for _, array in others):
        return [array._vector for array in named.values()]
    for other in others:
        check_shapes(routine, *first, *other)
    rank = max(array.ndim for array in named.values())
    return [array._section(rank) for array in named.values()]


def numbered(routine: str, name: str, items: Iterable[object]) -> dict[str, object]:
    if not isinstance(items, Iterable):
        raise TypeMismatchError(f"{routine}: `{name}` must be a list, not {type(items).__name__}")
    return {f"{name}[{number}]": item for number, item in enumerate(items)}
