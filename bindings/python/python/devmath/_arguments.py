"""The checks that a call's arrays and masks pass before any work starts."""

from collections.abc import Iterable

from ._bare import BareArray, BareContext, Mask
from ._errors import (
    LengthMismatchError,
    OrderMismatchError,
    ReadOnlyError,
    TypeMismatchError,
    WrongContextError,
)
from ._importing import adopt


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


def check_layout(routine: str, model_name: str, model: BareArray, name: str, array: BareArray) -> None:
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


def alike(context: BareContext, routine: str, sources: dict[str, object]) -> list[BareArray]:
    """Arrays of one type, shape and order."""
    named = [(name, as_array(context, routine, name, source)) for name, source in sources.items()]
    for other in named[1:]:
        check_dtype(routine, *named[0], *other)
        check_layout(routine, *named[0], *other)
    return [array for _, array in named]


def numbered(routine: str, name: str, items: Iterable[object]) -> dict[str, object]:
    if not isinstance(items, Iterable):
        raise TypeMismatchError(f"{routine}: `{name}` must be a list, not {type(items).__name__}")
    return {f"{name}[{number}]": item for number, item in enumerate(items)}
