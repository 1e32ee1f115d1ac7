"""Computes formulas and reductions at once: into a new array, in an assignment, or to find an extreme."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ._bare import BareArray, BareContext, Mask
from ._copies import check_fits, copy, new_array, zeros
from ._dtypes import BY_CORE_NAME, DType, is_scalar
from ._errors import InvalidArgumentError, LengthMismatchError, OverlapError, TypeMismatchError
from ._formula import Operand, index, min, select
from ._layout import Order
from ._native import DeviceScalarBase, Formula, Operation, Queue, Reduction


class Description(NamedTuple):
    """What an array for a formula's values, or for a reduction's results, must be like."""

    shape: tuple[int, ...]
    dtype: DType
    order: Order


def is_lazy(value: object) -> bool:
    """Whether it has no elements until it is computed."""
    return isinstance(value, Formula | Reduction) and not isinstance(value, BareArray)


def is_condition(key: object) -> bool:
    """Whether an index chooses elements by truth values."""
    if isinstance(key, Operation):
        return key._is_condition
    return isinstance(key, Mask) or (isinstance(key, np.ndarray) and key.dtype.kind == "b")


def describe(context: BareContext, routine: str, value: object) -> Description:
    shape, dtype, order, _ = Queue.describe(context, routine, value)
    return Description(shape or (), BY_CORE_NAME[dtype], order)


def evaluate(
    context: BareContext, routine: str, value: Any, order: Order | None = None, exact: bool = False
) -> BareArray:
    """A new array with a formula's values or a reduction's results."""
    shape, dtype, own_order = describe(context, routine, value)
    array = zeros(context, shape, dtype, order or own_order)
    if isinstance(value, Reduction) and value._axes is None:
        statement = value.store(DeviceScalarBase(array))
    else:
        statement = array.set(value)
    context._queue.store(context, routine, statement, exact)
    return array


def assign_formula(context: BareContext, dst: BareArray, formula: Formula) -> None:
    """It takes one pass, unless the two overlap."""
    try:
        context._queue.store(context, "assignment", dst.set(formula), False)
        return
    except OverlapError:
        pass
    # Its axes lie in the order of `dst`'s, which `index()` follows.
    slowest_first = sorted(range(dst.ndim), key=lambda axis: -abs(dst.strides[axis]))
    temporary = zeros(context, dst.transpose(slowest_first).shape, dst.dtype, "C")
    temporary = temporary.transpose(np.argsort(slowest_first))
    context._queue.store(context, "assignment", temporary.set(formula), False)
    copy(context, "assignment", dst, temporary)


def assign_reduction(context: BareContext, dst: BareArray, reduction: Reduction) -> None:
    """Results that overlap their terms, or that are broadcast, go through a temporary."""
    if reduction._axes is not None:
        try:
            context._queue.store(context, "assignment", dst.set(reduction), False)
            return
        except (OverlapError, LengthMismatchError):
            pass
    check_fits(describe(context, "assignment", reduction).shape, dst, "assignment: the value")
    copy(context, "assignment", dst, evaluate(context, "assignment", reduction))


def assign_where(context: BareContext, dst: BareArray, condition: Any, value: Any) -> None:
    """`dst[condition] = value`"""
    if not (is_scalar(value) or isinstance(value, DeviceScalarBase) or getattr(value, "shape", None) == ()):
        # NumPy would deal the values out to the chosen elements, and not pair them by index.
        raise TypeMismatchError(
            "assignment: `a[condition]` takes only a scalar; "
            "write `a[...] = devmath.select(condition, values, a)`"
        )
    if isinstance(condition, Mask):
        context._queue.store(context, "assignment", dst.at(condition).set(value), False)
        return
    is_on_host = isinstance(condition, np.ndarray)
    shape = condition.shape if is_on_host else describe(context, "assignment", condition).shape or dst.shape
    if shape != dst.shape[: len(shape)]:
        raise LengthMismatchError(
            f"assignment: the condition has the shape {shape}, but the array has {dst.shape}"
        )
    # NumPy pairs booleans with the leading axes, where a formula would be broadcast along those.
    padding = (..., *[None] * (dst.ndim - len(shape)))
    if is_on_host:
        condition = new_array(context, condition[padding], np.dtype(np.int32), dst.order)
    elif shape != dst.shape:
        condition = evaluate(context, "assignment", condition)[padding]
    assign_formula(context, dst, select(condition, value, dst))


def first_extreme(
    context: BareContext, routine: str, formula: Operand, reduction: Callable[[Operand], Reduction]
) -> int:
    """The index, flat and in C order, of the first element that is the reduction's result."""
    shape, _, order, is_plain = Queue.describe(context, routine, formula)
    if shape is None or 0 in shape:
        raise InvalidArgumentError(f"{routine}: there is no element, since the shape is {shape}")
    extreme = context._queue.run(context, (reduction(formula),), False)
    is_extreme = (
        Operation("==", (formula, extreme)) if extreme == extreme else Operation("!=", (formula, formula))
    )
    flat = index()
    if not (is_plain and order == "C"):
        flat = index(0)
        for axis, extent in enumerate(shape[1:], 1):
            flat = flat * extent + index(axis)
    return int(context._queue.run(context, (min(select(is_extreme, flat, np.iinfo(np.int64).max)),), False))
