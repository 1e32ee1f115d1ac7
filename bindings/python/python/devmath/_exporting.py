"""Lends arrays to other libraries through DLPack and the CUDA array interface."""

from typing import Any

from ._bare import BareArray
from ._copies import new_array
from ._errors import ExchangeError
from ._importing import CUDA, HOST, LEGACY_STREAM, OPENCL, ROCM, TYPE_CODES, device_of
from ._native import Layout, export_tensor

# The protocols' other numbers for streams without a handle.
_NO_ORDERING, _PER_THREAD_STREAM = -1, 2


def _check_stream(stream: object, kind: int) -> None:
    if stream is None:
        return
    reserved = {CUDA: [0], ROCM: [LEGACY_STREAM, _PER_THREAD_STREAM]}
    if kind not in reserved:
        # PyTorch asks for no ordering where there are no streams.
        if stream != _NO_ORDERING:
            raise ExchangeError(f"__dlpack__: `stream` is {stream!r}, but must be None for host memory")
    elif not isinstance(stream, int) or not _NO_ORDERING <= stream < 2**64 or stream in reserved[kind]:
        raise ExchangeError(f"__dlpack__: `stream` is {stream!r}, which DLPack does not allow on this device")


def _hand_over(array: BareArray, stream: int | None) -> None:
    """Puts the consumer's stream behind all work on the array."""
    if stream == _NO_ORDERING:
        return
    queue = array._context._queue
    queue.claim(array._vector)
    if stream is None or stream == _PER_THREAD_STREAM:
        # A consumer that names no stream may use any, and the second is another one on each thread.
        queue.synchronize()
    else:
        queue.precede(0 if stream == LEGACY_STREAM else stream)


def _exposed(array: BareArray) -> int:
    """The address of the element whose indices are 0."""
    return array._vector.expose() + array._layout.origin * array.dtype.itemsize if array.size else 0


def to_dlpack(
    array: BareArray,
    stream: Any,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    context, own = array._context, device_of(array._context)
    device = own if dl_device is None else (dl_device[0], dl_device[1])
    is_versioned = max_version is not None and max_version[0] >= 1
    is_copy = bool(copy) or device != own
    if device[0] == OPENCL:
        raise ExchangeError(
            "__dlpack__: OpenCL memory cannot be shared; copy it with `a.numpy()`, or ask for the CPU device"
        )
    if device != own and (device != HOST or copy is False):
        raise ExchangeError(
            f"__dlpack__: an array on {context.spec} cannot be given on the device {device} with copy={copy}"
        )
    if not (array.writable or is_versioned or is_copy):
        raise ExchangeError(
            "__dlpack__: the array is read-only, which a legacy capsule cannot say; pass `max_version`"
        )
    _check_stream(stream, device[0])

    owner: object
    if device != own:
        owner = host = array.numpy()
        address, layout = host.ctypes.data, Layout(array.shape, array.order)
    else:
        owner = lent = new_array(context, array, None, None) if is_copy else array
        address, layout = _exposed(lent), lent._layout
        _hand_over(lent, stream)
    return export_tensor(
        owner,
        address,
        device,
        (TYPE_CODES[array.dtype.kind], 8 * array.dtype.itemsize),
        list(zip(array.shape, layout.strides, strict=True)),
        (not (array.writable or is_copy), is_copy) if is_versioned else None,
    )


def cuda_array_interface(array: BareArray) -> dict[str, Any]:
    if array._context.backend != "cuda":
        # Consumers look for the attribute to tell CUDA arrays from others.
        raise AttributeError(f"an array on {array._context.spec} has no __cuda_array_interface__")
    queue = array._context._queue
    queue.claim(array._vector)
    # Consumers may ignore `stream`, and PyTorch does.
    queue.synchronize()
    return {
        "version": 3,
        "shape": array.shape,
        "typestr": array.dtype.str,
        "strides": None if array.contiguous and array.order == "C" else array.strides,
        "data": (_exposed(array), not array.writable),
        # The array keeps its context, and so this stream, alive.
        "stream": queue.native_stream(),
    }
