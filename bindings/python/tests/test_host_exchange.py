"""Sharing host memory with NumPy, and with any producer or consumer of DLPack."""

import weakref

import numpy as np
import pytest

import capsules
import devmath
from capsules import Producer
from checks import ELEMENTS, assert_same, context_or_skip, sample


class Wrapped:
    """A NumPy array that offers only DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


either_way = pytest.mark.parametrize("offer", [lambda a: a, Wrapped], ids=["ndarray", "dlpack"])


@either_way
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ELEMENTS)
def test_adopted_memory_is_shared(host, offer, dtype, order):
    a, values = np.zeros((3, 4), dtype, order), sample((3, 4), dtype)
    array = host.adopt(offer(a))
    assert array.order == order
    a[...] = values
    assert_same(array, values)
    host.rone(array)
    assert_same(a, np.ones((3, 4), dtype))


@pytest.mark.parametrize("view", [np.from_dlpack, np.asarray])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ELEMENTS)
def test_lent_memory_is_shared(host, view, dtype, order):
    array, values = host.zeros((3, 4), dtype, order), sample((3, 4), dtype)
    a = view(array)
    host.rone(array)
    assert_same(a, np.ones((3, 4), dtype))
    a[...] = values
    assert_same(array, values)


@either_way
def test_calls_take_foreign_arrays(host, offer):
    a, b = sample(9, seed=1), sample(9, seed=2)
    expected = a.copy()
    expected[1:8] += 0.1 * b[2:]
    host.add2s2(offer(a[1:8]), offer(b[2:]), 0.1)
    assert_same(a, expected)
    out = host.array(b)
    host.run(out.set(offer(a) * out))
    assert_same(out, a * b)


@either_way
def test_overlap_is_found_between_separate_adoptions(host, offer):
    a = sample(9)
    with pytest.raises(devmath.OverlapError):
        host.add2(offer(a[1:]), offer(a[:-1]))
    host.add2(offer(a), offer(a))
    assert_same(a, 2 * sample(9))


@either_way
@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (1, 3, 1)])
def test_degenerate_shapes(host, offer, shape):
    a = sample(shape)
    assert_same(np.from_dlpack(host.adopt(offer(a))), a)


@either_way
@pytest.mark.parametrize(
    "change",
    [
        lambda a: a[::2],
        lambda a: a[..., 1:3],
        lambda a: a[::-1],
        lambda a: a.ravel()[::-1],
        lambda a: a.transpose(1, 0, 2),
        lambda a: np.broadcast_to(a[0, 0], (3, 6)),
    ],
)
def test_any_strides_are_shared_both_ways(host, offer, change):
    a, expected = sample((4, 5, 6)), sample((4, 5, 6))
    array = host.adopt(offer(change(a)))
    assert_same(array, change(a))
    for back in np.from_dlpack(array), np.asarray(array):
        assert (back.ctypes.data, back.strides) == (change(a).ctypes.data, change(a).strides)
    assert array.writable == change(a).flags.writeable
    if array.writable:
        host.cmult(offer(change(a)), 3.0)
        change(expected)[...] *= 3.0
        assert_same(a, expected)


def test_strides_that_no_run_can_take(host):
    with pytest.raises(devmath.NotContiguousError, match="not whole elements"):
        host.glsum(np.zeros(3, "f8,f4")["f0"])
    a = np.zeros(3)
    with pytest.raises(devmath.OverlapError, match="repeat"):
        host.rone(np.lib.stride_tricks.as_strided(a, (2, 2), (8, 8)))
    assert not a.any()


@pytest.mark.parametrize(
    ("source", "error", "text"),
    [
        (np.ones(3, np.dtype(float).newbyteorder()), devmath.TypeMismatchError, "byte-swapped"),
        (Wrapped(np.ones(3, np.dtype(float).newbyteorder())), devmath.ExchangeError, "byte order"),
        (np.ones(25, np.uint8)[1:].view(float), devmath.InvalidArgumentError, "multiple of 8"),
        (np.ones(3, np.uint32), devmath.TypeMismatchError, "uint32"),
        (Wrapped(np.ones(3, np.float16)), devmath.TypeMismatchError, "float16"),
        (Wrapped(np.ones(3, bool)), devmath.TypeMismatchError, "bool"),
        (np.ma.array([1.0], mask=True), devmath.TypeMismatchError, "masked"),
    ],
)
def test_elements_that_would_be_misread_are_refused(host, source, error, text):
    with pytest.raises(error, match=f"glsum: `a`.*{text}"):
        host.glsum(source)


@either_way
def test_read_only_memory_is_read_and_never_written(host, offer):
    a = np.frombuffer(np.arange(4.0).tobytes())
    array = host.adopt(offer(a))
    assert host.glsum(array) == 6
    for target in offer(a), array, array[1:], np.from_dlpack(array), np.asarray(array):
        with pytest.raises(devmath.ReadOnlyError):
            host.rzero(target)
    with pytest.raises(devmath.ReadOnlyError):
        host.adopt(offer(a), writable=True)
    with pytest.raises(devmath.ReadOnlyError):
        devmath.Context("reference").adopt(array, writable=True)
    with pytest.raises(BufferError, match="legacy"):
        array.__dlpack__()
    host.rzero(np.from_dlpack(array, copy=True))
    assert_same(a, np.arange(4.0))


def test_a_legacy_capsule_is_read_only_until_vouched_for(host):
    a = np.ones(3)
    with pytest.raises(devmath.ReadOnlyError, match="writable=True"):
        host.rzero(Producer(a.ctypes.data, [3], major=0))
    assert host.glsum(Producer(a.ctypes.data, [3], major=0)) == 3
    host.rzero(host.adopt(Producer(a.ctypes.data, [3], major=0), writable=True))
    assert_same(a, np.zeros(3))


@pytest.mark.parametrize("major", [0, 1])
def test_a_tensor_is_deleted_once_after_its_last_view(host, major):
    a = sample(7)
    producer = Producer(a.ctypes.data, [2, 3], major=major, byte_offset=8)
    row = host.adopt(producer)[1]
    assert capsules.name_of(producer.capsule).startswith(b"used_dltensor")
    assert (producer.streams, producer.deletions) == ([None], 0)
    assert_same(row, a[4:])
    del row
    assert producer.deletions == 1


@pytest.mark.parametrize(
    ("changes", "error", "is_taken"),
    [
        ({"major": 2}, devmath.ExchangeError, False),
        ({"ndim": -1}, devmath.ExchangeError, False),
        ({"device": (capsules.CUDA, 0)}, devmath.WrongContextError, False),
        ({"flags": capsules.IS_COPIED}, devmath.ExchangeError, True),
        ({"shape": [-2]}, devmath.ExchangeError, True),
        ({"shape": [2**40, 2**40]}, devmath.ExchangeError, True),
        ({"lanes": 2}, devmath.TypeMismatchError, True),
        ({"code": 4, "bits": 16}, devmath.TypeMismatchError, True),
        ({"strides": [2**61]}, devmath.ExchangeError, True),
        ({"strides": [-(2**55)]}, devmath.ExchangeError, True),
        ({"data": 0}, devmath.InvalidArgumentError, True),
    ],
    ids=str,
)
def test_a_refused_tensor_is_deleted_only_if_it_was_taken(host, changes, error, is_taken):
    a = np.ones(4)
    producer = Producer(a.ctypes.data, **{"shape": [2]} | changes)
    with pytest.raises(error, match="adopt: `source`"):
        host.adopt(producer)
    was_renamed = producer.capsule is not None and capsules.name_of(producer.capsule).startswith(b"used")
    assert (was_renamed, producer.deletions) == (is_taken, is_taken)


@either_way
def test_an_adopted_array_keeps_its_source(host, offer):
    a = np.ones(3)
    source, array = weakref.ref(a), host.adopt(offer(a))
    del a
    assert source() is not None
    del array
    assert source() is None


@pytest.mark.parametrize(
    "lend",
    [np.from_dlpack, lambda a: a.__dlpack__(), lambda a: a.__dlpack__(max_version=(1, 0))],
    ids=["taken", "legacy", "versioned"],
)
def test_a_capsule_keeps_its_array(host, lend):
    array = host.zeros(3)
    source, loan = weakref.ref(array), lend(array)
    del array
    assert source() is not None
    del loan
    assert source() is None


def test_what_a_capsule_says(host):
    array = host.zeros((2, 3, 4), "complex64", "F")[..., 1:]
    address = np.asarray(array).ctypes.data
    for version, flags in (None, None), ((0, 8), None), ((1, 0), 0), ((2, 0), 0):
        tensor = capsules.read(array.__dlpack__(max_version=version))
        assert (tensor.flags, tensor.address, tensor.device) == (flags, address, (capsules.CPU, 0))
        assert (tensor.dtype, tensor.shape, tensor.strides) == ((5, 64, 1), [2, 3, 3], [1, 2, 6])
    copy = capsules.read(array.__dlpack__(max_version=(1, 0), copy=True))
    assert (copy.flags, copy.address == address) == (capsules.IS_COPIED, False)


@pytest.mark.parametrize("request_", [{"stream": 1}, {"dl_device": (capsules.CUDA, 0)}], ids=str)
def test_a_request_that_host_memory_cannot_meet(host, request_):
    with pytest.raises(devmath.ExchangeError) as caught:
        host.zeros(3).__dlpack__(**request_)
    assert isinstance(caught.value, BufferError)


def test_host_memory_has_no_cuda_array_interface(host):
    assert not hasattr(host.zeros(3), "__cuda_array_interface__")


def test_opencl_copies_and_never_pretends_to_share():
    ctx, a = context_or_skip("opencl"), sample((2, 3)).T
    array = ctx.array(a)
    assert array.__dlpack_device__() == (capsules.OPENCL, ctx.index)
    assert_same(np.from_dlpack(array, device="cpu"), a)
    with pytest.raises(devmath.UnsupportedError, match="OpenCL"):
        ctx.copy(array, a)
    with pytest.raises(devmath.ExchangeError, match="OpenCL"):
        np.from_dlpack(array)
    with pytest.raises(devmath.ExchangeError, match="copy"):
        np.asarray(array)
