"""What NumPy's functions do with devmath's arrays and formulas."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ._context import Array, DeviceScalar
from ._native import Formula

# These answer False when an argument refuses to become a NumPy array.
_COMPARISONS = (np.array_equal, np.array_equiv)

_PLAIN = np.empty(0)


def array_function(
    function: Callable[..., Any], types: Collection[Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """`Formula.__array_function__`. Only the comparisons differ from what NumPy does without it."""
    if function in _COMPARISONS:
        convert = _copied
    elif all(issubclass(kind, Formula) or kind is np.ndarray for kind in types):
        return _PLAIN.__array_function__(function, (np.ndarray,), args, kwargs)
    else:
        # Another library takes the call, but may decline one with a type that it does not know.
        convert = _shared
    return function(*map(convert, args), **{name: convert(value) for name, value in kwargs.items()})


def _copied(value: Any) -> Any:
    return value.numpy() if isinstance(value, Array | DeviceScalar) else _shared(value)


def _shared(value: Any) -> Any:
    if type(value) in (list, tuple):
        return type(value)(map(_shared, value))
    return np.asarray(value) if isinstance(value, Formula) else value
