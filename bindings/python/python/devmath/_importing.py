"""Uses other libraries' arrays in place, or says why it cannot."""

import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._bare import BareArray, BareContext
from ._dtypes import CORE_NAMES, DType, element_type, unsupported
from ._errors import (
    Error,
    ExchangeError,
    NotContiguousError,
    ReadOnlyError,
    TypeMismatchError,
    UnsupportedError,
    WrongContextError,
)
from ._formula import is_array
from ._layout import is_addressable
from ._native import Layout, Tensor

# DLPack's numbers for kinds of device, and for NumPy's kinds of element.
CPU, CUDA, CUDA_HOST, OPENCL, ROCM, ROCM_HOST, CUDA_MANAGED = 1, 2, 3, 4, 10, 11, 13
TYPE_CODES = {"i": 0, "f": 2, "c": 5}
HOST = CPU, 0

# The protocols' number for the legacy default stream, which the drivers call 0.
LEGACY_STREAM = 1

_GPU_KINDS = {"cuda": CUDA, "hip": ROCM, "opencl": OPENCL}
_DLPACK_VERSION = 1, 3
_DTYPES = {(TYPE_CODES[dtype.kind], 8 * dtype.itemsize, 1): dtype for dtype in CORE_NAMES}
_TYPE_NAMES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex", 6: "bool"}
_DEVICE_NAMES = {CUDA: "cuda", ROCM: "hip", OPENCL: "opencl"}

# A legacy capsule has no read-only flag. The first set has no read-only arrays, and the second no others.
_MUTABLE_LIBRARIES = {"torch", "cupy"}
_IMMUTABLE_LIBRARIES = {"jax", "jaxlib", "tensorflow"}


class _Memory(NamedTuple):
    """What a producer says of its array."""

    address: int
    dtype: DType
    shape: Sequence[int]
    # In bytes. `None` means C order.
    strides: Sequence[int] | None
    # `None` where the protocol cannot say.
    read_only: bool | None
    lender: object


def device_of(context: BareContext) -> tuple[int, int]:
    kind = _GPU_KINDS.get(context.backend)
    return HOST if kind is None else (kind, context.index)


def _reachable_as(device: Sequence[int]) -> tuple[int, int]:
    """The device that works on such memory: the host for pinned memory, and its GPU for managed memory."""
    kind, index = map(int, device)
    if kind in (CPU, CUDA_HOST, ROCM_HOST):
        return HOST
    return CUDA if kind == CUDA_MANAGED else kind, index


def is_on_gpu(source: Any) -> bool:
    """Whether it is an array that the host cannot read."""
    if hasattr(source, "__dlpack_device__"):
        return not isinstance(source, np.ndarray) and _reachable_as(source.__dlpack_device__()) != HOST
    return is_array(source)


def check_unmasked(source: object, what: str) -> None:
    masked = sys.modules.get("numpy.ma")
    if masked is not None and isinstance(source, masked.MaskedArray):
        raise TypeMismatchError(f"{what} is a masked array, whose mask would be ignored; pass `.filled()`")


def _check_device(context: BareContext, device: Sequence[int], what: str) -> None:
    kind, index = _reachable_as(device)
    if (kind, index) != device_of(context):
        name = _DEVICE_NAMES.get(kind, f"the DLPack device {kind}")
        place = "the host" if kind == CPU else f"{name}:{index}"
        advice = "copy it with `ctx.array`" if kind == CPU else "move it with its own library"
        raise WrongContextError(f"{what} lies on {place}, but the context is on {context.spec}; {advice}")


def _stored_type(dtype: Any, what: str) -> DType:
    native = element_type(dtype, what)
    if not np.dtype(dtype).isnative:
        raise TypeMismatchError(f"{what} is byte-swapped ({np.dtype(dtype).str}); copy it with `ctx.array`")
    return native


def _libraries(source: object) -> set[str]:
    """The packages that its class and that one's bases come from."""
    return {kind.__module__.partition(".")[0] for kind in type(source).__mro__}


def _ask(context: BareContext, source: object, question: Callable[[], Any]) -> Any:
    """Asks a producer with the context's device current, since it reports or orders that device's stream."""
    if device_of(context) == HOST:
        return question()
    # PyTorch refuses a tensor of any other device, and has a record of its own of which is current.
    with sys.modules["torch"].cuda.device(context.index) if "torch" in _libraries(source) else nullcontext():
        return context._queue.while_current(question)


def _from_numpy(context: BareContext, source: NDArray[Any], what: str) -> _Memory:
    _check_device(context, HOST, what)
    check_unmasked(source, what)
    dtype = _stored_type(source.dtype, what)
    address, read_only = source.__array_interface__["data"]
    return _Memory(address, dtype, source.shape, source.strides, read_only, source)


def _from_dlpack(context: BareContext, source: Any, what: str) -> _Memory:
    if hasattr(source, "is_neg") and source.is_neg():
        raise ExchangeError(f"{what} is negated lazily, which DLPack cannot say; pass `.resolve_neg()`")
    ordering = {} if device_of(context) == HOST else {"stream": context._queue.native_stream()}

    def export() -> object:
        try:
            return source.__dlpack__(**ordering, max_version=_DLPACK_VERSION, copy=False)
        except TypeError:
            # Producers from before DLPack 1.0 know neither keyword.
            return source.__dlpack__(**ordering)

    try:
        _check_device(context, source.__dlpack_device__(), what)
        tensor = Tensor(_ask(context, source, export))
    except WrongContextError:
        raise
    except (AttributeError, BufferError, RuntimeError, TypeError, ValueError) as error:
        raise ExchangeError(f"{what} cannot be shared through DLPack: {error}") from error
    _check_device(context, tensor.device, what)
    if tensor.is_copy:
        raise ExchangeError(f"{what} was copied by its library, not shared; copy it with `ctx.array`")
    if tensor.dtype not in _DTYPES:
        code, bits, lanes = tensor.dtype
        name = f"{_TYPE_NAMES[code]}{bits}" if code in _TYPE_NAMES else f"of DLPack code {code}"
        raise unsupported(name if lanes == 1 else f"{name} in {lanes} lanes", what)
    dtype = _DTYPES[tensor.dtype]
    strides = None if tensor.strides is None else [stride * dtype.itemsize for stride in tensor.strides]
    return _Memory(tensor.address, dtype, tensor.shape, strides, tensor.read_only, tensor)


def _from_cuda_array_interface(context: BareContext, source: Any, what: str) -> _Memory:
    if context.backend != "cuda":
        raise WrongContextError(f"{what} lies on a CUDA device, but the context is on {context.spec}")
    interface = _ask(context, source, lambda: source.__cuda_array_interface__)
    try:
        (address, read_only), typestr = interface["data"], interface["typestr"]
        shape, strides, stream = interface["shape"], interface.get("strides"), interface.get("stream")
        numbers = [address, *shape, *(strides or ()), 1 if stream is None else stream]
        is_sound = all(isinstance(number, int | np.integer) for number in numbers) and 0 <= address < 2**64
    except (KeyError, TypeError, ValueError):
        is_sound = False
    if not is_sound:
        raise ExchangeError(f"{what} has a malformed __cuda_array_interface__: {interface!r}")
    if interface.get("mask") is not None:
        raise ExchangeError(f"{what} has a mask in its __cuda_array_interface__, which would be ignored")
    dtype = _stored_type(typestr, what)
    if stream is not None:
        if not 0 < stream < 2**64:
            raise ExchangeError(f"{what} names the stream {stream}, which the CUDA array interface forbids")
        context._queue.follow(0 if stream == LEGACY_STREAM else stream)
    return _Memory(int(address), dtype, [int(extent) for extent in shape], strides, bool(read_only), source)


def _describe(context: BareContext, source: object, what: str) -> _Memory:
    if not is_array(source):
        raise TypeMismatchError(f"{what} must be an array, not {type(source).__name__}; see `ctx.array`")
    if context.backend == "opencl":
        raise UnsupportedError(f"{what} cannot be used in place on OpenCL; copy it with `ctx.array`")
    if isinstance(source, np.ndarray):
        return _from_numpy(context, source, what)
    # DLPack comes first, since only it says which device holds the memory.
    if hasattr(source, "__dlpack__"):
        return _from_dlpack(context, source, what)
    return _from_cuda_array_interface(context, source, what)


def _why_read_only(source: object, read_only: bool | None, writable: bool | None) -> str | None:
    """`None` for memory that may be written."""
    if read_only or writable is False:
        return "it is read-only"
    if type(source) is np.ndarray:
        return None
    libraries = _libraries(source)
    if libraries & _IMMUTABLE_LIBRARIES:
        return "it is read-only, as all arrays of its library are"
    if read_only is None and not writable and not libraries & _MUTABLE_LIBRARIES:
        return (
            "it counts as read-only, since its legacy DLPack capsule cannot say; if it is not, use "
            "`ctx.adopt(x, writable=True)`"
        )
    return None


def adopt(context: BareContext, source: object, what: str, writable: bool | None = None) -> BareArray:
    """An array of the context in the memory of `source`."""
    address, dtype, shape, strides, read_only, lender = _describe(context, source, what)
    if any(extent < 0 for extent in shape) or (strides is not None and len(strides) != len(shape)):
        raise ExchangeError(f"{what} has the malformed shape {shape} or strides {strides}")
    if not is_addressable(shape):
        raise ExchangeError(f"{what} has the impossible shape {tuple(shape)}")
    layout = Layout(shape, "C") if strides is None else Layout.of_strides(shape, strides, dtype.itemsize)
    if layout is None:
        found = f"{what} has the shape {tuple(shape)} and strides of {tuple(strides or ())} bytes"
        if any(stride % dtype.itemsize for stride in strides or ()):
            raise NotContiguousError(f"{found}, which are not whole elements; pass a contiguous copy")
        raise ExchangeError(f"{found}, which overflow 64 bits")
    lowest = address - layout.origin * dtype.itemsize
    if lowest < 0:
        raise ExchangeError(
            f"{what} has strides of {tuple(strides or ())} bytes, which lead below the address 0"
        )
    why_read_only = _why_read_only(source, read_only, writable)
    if writable and why_read_only:
        raise ReadOnlyError(f"{what} must be writable, but {why_read_only}")
    try:
        vector = context._queue.adopt(CORE_NAMES[dtype], lowest, layout.span, lender)
    except Error as error:
        raise type(error)(f"{what}: {str(error).removeprefix('adopt: ')}") from None
    return BareArray._new(context, vector, dtype, layout, why_read_only)
