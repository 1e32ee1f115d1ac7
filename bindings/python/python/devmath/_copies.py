"""Copies to the device, and between orders on it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import check_writable
from ._array import Array
from ._dtypes import CORE_NAMES, DType, converted, element_type, flattened, is_scalar
from ._errors import LengthMismatchError, LimitExceededError, OutOfMemoryError, TypeMismatchError
from ._importing import adopt, check_unmasked, is_on_gpu
from ._layout import Order
from ._native import Formula, Layout

if TYPE_CHECKING:
    from ._context import Context

_MAX_RANK = 7


def _on_device(context: Context, data: object, what: str) -> Array | None:
    """`data` as an array of the context, unless it must come through the host."""
    if isinstance(data, Array):
        return data if data.context._family is context._family else None
    return adopt(context, data, what) if is_on_gpu(data) else None


def on_host(context: Context, data: Any, what: str) -> NDArray[Any]:
    """Anything that has elements, as a NumPy array."""
    array = data if isinstance(data, Array) else _on_device(context, data, what)
    if array is not None:
        return array.numpy()
    if isinstance(data, Formula):
        raise TypeMismatchError(f"{what} is a formula; compute it with `ctx.run(x.set(formula))`")
    check_unmasked(data, what)
    try:
        if hasattr(data, "__dlpack__") and not hasattr(data, "__array__"):
            return np.from_dlpack(data)
        return np.asarray(data)
    except (BufferError, RuntimeError, TypeError, ValueError) as error:
        raise TypeMismatchError(f"{what} cannot be read as an array: {error}") from error
    except MemoryError as error:
        raise OutOfMemoryError(f"{what} does not fit on the host: {error}") from None


def new_array(context: Context, data: object, dtype: DType | None, order: Order | None) -> Array:
    what = "array: `data`"
    source = _on_device(context, data, what)
    # NumPy takes `None` for float64 when it compares types.
    if source is not None and (dtype is None or dtype == source.dtype):
        array = context.zeros(source.shape, source.dtype, order or source.order)
        transpose(context, array, source, range(source.ndim))
        return array
    host = on_host(context, data if source is None else source, what)
    dtype = element_type(host.dtype, what) if dtype is None else dtype
    layout = Layout(host.shape, order or ("F" if host.flags.f_contiguous else "C"))
    vector = context._queue.upload(CORE_NAMES[dtype], flattened(host, dtype, layout.order, what))
    return Array._new(context, vector, dtype, layout)


def assign(context: Context, dst: Array, values: object) -> None:
    check_writable("assignment", "a", dst)
    what = "assignment: the value"
    if is_scalar(values):
        context.cfill(dst, converted(values, dst.dtype, what))
        return
    source: Array | NDArray[Any] | None = _on_device(context, values, what)
    if source is None or source.dtype != dst.dtype:
        source = on_host(context, values if source is None else source, what)
    if source.shape != dst.shape:
        raise LengthMismatchError(f"{what} has the shape {source.shape}, but its place has {dst.shape}")
    if isinstance(source, Array):
        transpose(context, dst, source, range(dst.ndim))
        return
    flat = flattened(source, dst.dtype, dst.order, what)
    # On the CPU backends the values may be a NumPy view of the very memory that they go to.
    if abs(dst._vector.address - flat.ctypes.data) < dst.nbytes:
        flat = flattened(flat, dst.dtype, "C", what, copy=True)
    context._queue.upload_into(dst._vector, flat)


def transpose(context: Context, dst: Array, src: Array, axes: Sequence[int]) -> None:
    """The arrays have one type, and `axes` is a permutation."""
    shape = tuple(src.shape[axis] for axis in axes)
    if dst.shape != shape:
        raise LengthMismatchError(
            f"transpose: `src` of shape {src.shape} with the axes {tuple(axes)} gives {shape}, "
            f"but `dst` has {dst.shape}"
        )
    if dst.size == 0:
        return
    extents, to, source = _fewest_axes(
        shape, dst._layout.strides, [src._layout.strides[axis] for axis in axes]
    )
    if len(extents) > _MAX_RANK:
        raise LimitExceededError(f"transpose: {len(extents)} axes move apart, but the limit is {_MAX_RANK}")
    context._queue.copy_strided(extents, (dst._vector, to), (src._vector, source))


def _fewest_axes(
    shape: Sequence[int], dst_strides: Sequence[int], src_strides: Sequence[int]
) -> tuple[list[int], list[int], list[int]]:
    """The same copy with neighbouring axes joined, since the core takes few and needs one."""
    extents, to, source = [1], [1], [1]
    for dst_stride, src_stride, extent in sorted(zip(dst_strides, src_strides, shape, strict=True)):
        if extent == 1:
            continue
        if extents[-1] == 1:
            extents, to, source = [extent], [dst_stride], [src_stride]
        elif src_stride == source[-1] * extents[-1]:
            extents[-1] *= extent
        else:
            extents.append(extent)
            to.append(dst_stride)
            source.append(src_stride)
    return extents, to, source
