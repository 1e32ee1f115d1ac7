"""What NumPy's functions do with devmath's arrays and formulas."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from ._context import Array, DeviceScalar
from ._errors import TypeMismatchError
from ._formula import is_operand, select
from ._native import Formula, Operation

# These answer False when an argument refuses to become a NumPy array.
_COMPARISONS = (np.array_equal, np.array_equiv)

# These would call `Array.transpose`, and so not give a NumPy array as all their kin do.
_TRANSPOSES = (np.transpose, np.moveaxis, np.rollaxis)

_SAME_NAMES = "negative sqrt exp log sin cos tan tanh cbrt floor ceil copysign fmod minimum maximum"
# The name of the operation that each builds.
_UFUNCS: dict[np.ufunc, str] = {
    np.add: "+",
    np.subtract: "-",
    np.multiply: "*",
    np.divide: "/",
    np.power: "**",
    np.remainder: "%",
    np.equal: "==",
    np.not_equal: "!=",
    np.less: "<",
    np.less_equal: "<=",
    np.greater: ">",
    np.greater_equal: ">=",
    np.logical_and: "&",
    np.logical_or: "|",
    np.logical_not: "~",
    np.bitwise_and: "&",
    np.bitwise_or: "|",
    np.invert: "~",
    np.absolute: "abs",
    np.fabs: "abs",
    np.conjugate: "conj",
    np.arcsin: "asin",
    np.arccos: "acos",
    np.arctan2: "atan2",
} | {getattr(np, name): name for name in _SAME_NAMES.split()}
_COMPOSED: dict[np.ufunc, Callable[[Any], Any]] = {
    np.positive: lambda x: x,
    np.square: lambda x: x**2,
    np.isnan: lambda x: x != x,
}

_PLAIN_OPERANDS = Formula, float, int
_PLAIN = np.empty(0)


def array_ufunc(ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any] | None) -> Any:
    """`Formula.__array_ufunc__`, which builds a formula. With `out`, it assigns that."""
    name = _UFUNCS.get(ufunc)
    if method != "__call__" or (name is None and ufunc not in _COMPOSED):
        called = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        raise TypeMismatchError(
            f"devmath has no `numpy.{called}`; use its own functions, such as `devmath.sum`, or `a.numpy()`"
        )
    for value in inputs:
        if not (isinstance(value, _PLAIN_OPERANDS) or is_operand(ufunc.__name__, value)):
            return NotImplemented
    out = options.pop("out", [None])[0] if options else None
    if options or not (out is None or isinstance(out, Array)):
        raise TypeMismatchError(
            f"`numpy.{ufunc.__name__}` of a formula takes no option but a devmath array as `out`; "
            "see `ctx.adopt`"
        )
    formula = _COMPOSED[ufunc](*inputs) if name is None else Operation(name, inputs)
    if out is None:
        return formula
    out[...] = formula
    return out


def array_function(
    function: Callable[..., Any], types: Collection[Any], args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    """`Formula.__array_function__`. All but the comparisons and `where` do as they would without it."""
    if function is np.where and len(args) == 3 and isinstance(args[0], Operation):
        return select(*args)
    if function in _COMPARISONS:
        convert = _copied
    elif function in _TRANSPOSES:
        convert = _shared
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
