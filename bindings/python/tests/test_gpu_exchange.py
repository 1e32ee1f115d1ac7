"""DLPack and the CUDA array interface on `cuda` and `hip`.

The emulator runs work only when something waits for it, so there a missing wait gives stale values.
"""

import sys
import weakref
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

import capsules
import devmath
from checks import assert_same, context_or_skip, sample, skip
from driver import Driver

N = 12
OLD, NEW = sample(N, seed=1), sample(N, seed=2)
KINDS = {"cuda": capsules.CUDA, "hip": capsules.ROCM}

only_cuda = pytest.mark.parametrize("gpu", ["cuda"], indirect=True)


@pytest.fixture(params=KINDS)
def gpu(request):
    return context_or_skip(f"{request.param}:0")


@pytest.fixture
def driver(gpu):
    driver = Driver(gpu.backend)
    yield driver
    driver.close()


class Producer(capsules.Producer):
    """Has a write of NEW in flight, and puts the consumer's stream behind it as DLPack asks."""

    def __init__(self, gpu, driver, **fields):
        self.driver, self.address = driver, driver.place(OLD)
        super().__init__(self.address, **{"shape": [N], "device": (KINDS[gpu.backend], 0)} | fields)
        driver.write_later(self.address, NEW, driver.stream)

    def __dlpack__(self, *, stream, **newer):
        self.driver.chain(self.driver.stream, stream)
        return super().__dlpack__(stream=stream, **newer)


class Interface:
    """Offers only the CUDA array interface."""

    def __init__(self, address, **entries):
        standard = {"version": 3, "shape": (N,), "typestr": "<f8", "data": (address, False)}
        self.__cuda_array_interface__ = standard | entries


def pending(gpu):
    """An array that holds OLD until a queued call has made it OLD + 1."""
    array = gpu.array(OLD)
    gpu.synchronize()
    gpu.cadd(array, 1.0)
    return array


def test_the_consumers_stream_waits_for_our_work(gpu, driver):
    array = pending(gpu)
    tensor = capsules.read(array.__dlpack__(stream=driver.stream, max_version=(1, 0)))
    assert tensor.device == array.__dlpack_device__() == (KINDS[gpu.backend], 0)
    assert_same(driver.read(tensor.address, N, driver.stream), OLD + 1)


def test_it_waits_for_work_on_any_of_our_streams(gpu, driver):
    array, side = pending(gpu), gpu.on(gpu.create_stream())
    side.cadd(array, 1.0)
    tensor = capsules.read(array[2:].__dlpack__(stream=driver.stream))
    assert_same(driver.read(tensor.address, N - 2, driver.stream), OLD[2:] + 1 + 1)


def test_the_default_stream_waits_for_our_work(gpu, driver):
    tensor = capsules.read(pending(gpu).__dlpack__(stream={"cuda": 1, "hip": 0}[gpu.backend]))
    assert_same(driver.read(tensor.address, N, 0), OLD + 1)


@pytest.mark.parametrize(("gpu", "stream"), [("cuda", None), ("cuda", 2), ("hip", None)], indirect=["gpu"])
def test_work_is_finished_for_a_stream_without_a_handle(gpu, driver, stream):
    tensor = capsules.read(pending(gpu).__dlpack__(stream=stream))
    assert_same(driver.read(tensor.address, N, driver.stream), OLD + 1)


def test_minus_one_orders_nothing(gpu, driver):
    if not gpu.name.startswith("emulated"):
        skip("emulator", "hardware may run the work at any time")
    tensor = capsules.read(pending(gpu).__dlpack__(stream=-1))
    assert_same(driver.read(tensor.address, N, driver.stream), OLD)


def test_numbers_that_dlpack_forbids_as_streams(gpu):
    for stream in [-2, 2**64, "1", 3.0, *{"cuda": [0], "hip": [1, 2]}[gpu.backend]]:
        with pytest.raises(devmath.ExchangeError, match="`stream`"):
            gpu.zeros(1).__dlpack__(stream=stream)


@pytest.mark.parametrize(("copy", "expected"), [(None, NEW), (True, OLD + 1)], ids=["shared", "copied"])
def test_a_consumers_write_is_seen_unless_it_has_a_copy(gpu, driver, copy, expected):
    array = pending(gpu)
    tensor = capsules.read(array.__dlpack__(stream=driver.stream, copy=copy))
    assert_same(driver.read(tensor.address, N, driver.stream), OLD + 1)
    driver.write_later(tensor.address, NEW, driver.stream)
    assert_same(driver.read(tensor.address, N, driver.stream), NEW)
    assert_same(array, expected)


@pytest.mark.parametrize(
    ("gpu", "protocol"), [("cuda", "dlpack"), ("hip", "dlpack"), ("cuda", "interface")], indirect=["gpu"]
)
def test_lent_memory_is_not_reused_under_the_consumers_work(gpu, driver, protocol):
    array, copied = gpu.array(OLD), driver.place(NEW)
    if protocol == "dlpack":
        address = capsules.read(array[:].__dlpack__(stream=driver.stream)).address
    else:
        address = array[:].__cuda_array_interface__["data"][0]
    driver.copy_later(copied, address, OLD.nbytes, driver.stream)
    del array
    successor = gpu.array(NEW)
    assert capsules.read(successor.__dlpack__(stream=-1)).address == address
    assert_same(driver.read(copied, N, driver.stream), OLD)


def test_a_producer_is_asked_with_its_device_current(gpu, driver):
    second, asked = context_or_skip(f"{gpu.backend}:1"), []
    array, callers = second.array(OLD), driver.current()

    class Lender:
        __dlpack_device__ = array.__dlpack_device__

        def __dlpack__(self, **options):
            asked.append(driver.current())
            return array.__dlpack__(**options)

    class Describer:
        @property
        def __cuda_array_interface__(self):
            asked.append(driver.current())
            return array.__cuda_array_interface__

    producers = [Lender(), Describer()] if gpu.backend == "cuda" else [Lender()]
    for producer in producers:
        assert_same(second.adopt(producer), OLD)
    assert (callers, asked, driver.current()) == (0, [1] * len(producers), 0)


def test_a_tensor_need_not_be_on_pytorchs_current_device(gpu, monkeypatch):
    second, current = context_or_skip(f"{gpu.backend}:1"), [0]
    array = second.array(OLD)

    @contextmanager
    def device(index):
        current.append(index)
        yield
        current.pop()

    class Tensor:
        """As PyTorch's, it goes by its library's own record of the current device."""

        __module__ = "torch"
        __dlpack_device__ = array.__dlpack_device__

        def __dlpack__(self, **options):
            if current[-1] != 1:
                raise BufferError("the tensor is on another device")
            return array.__dlpack__(**options)

    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=SimpleNamespace(device=device)))
    assert_same(second.adopt(Tensor()), OLD)
    assert current == [0]


def test_the_host_gets_only_copies(gpu):
    assert_same(np.from_dlpack(pending(gpu), device="cpu"), OLD + 1)
    assert_same(np.array(pending(gpu)), OLD + 1)
    with pytest.raises(devmath.ExchangeError):
        np.from_dlpack(pending(gpu), device="cpu", copy=False)


def test_a_call_waits_for_the_producer_and_is_finished_when_it_returns(gpu, driver):
    producer = Producer(gpu, driver)
    gpu.cadd(producer, 1.0)
    assert producer.deletions == 1
    assert_same(driver.read(producer.address, N, driver.stream), NEW + 1)


def test_a_run_lets_go_of_the_producer_too(gpu, driver):
    producer, out = Producer(gpu, driver), gpu.array(OLD)
    gpu.run(out.set(out + producer))
    assert producer.deletions == 1
    assert_same(out, OLD + NEW)


def test_all_our_streams_wait_for_the_producer(gpu, driver):
    side, out = gpu.on(gpu.create_stream()), gpu.zeros((3, 4), order="F")
    gpu.synchronize()
    array = gpu.adopt(Producer(gpu, driver, shape=[3, 4], strides=[1, 3]))
    side.copy(out, array)
    side.synchronize()
    assert_same(out, NEW.reshape((3, 4), order="F"))


def test_synchronize_device_waits_for_other_libraries(gpu, driver):
    address, other = driver.place(OLD), Driver(gpu.backend)
    driver.write_later(address, NEW, driver.stream)
    gpu.synchronize_device()
    assert_same(other.read(address, N, other.stream), NEW)
    other.close()


def test_array_copies_from_the_device(gpu, driver):
    producer = Producer(gpu, driver)
    array = gpu.array(producer)
    assert_same(array, NEW)
    gpu.cadd(array, 1.0)
    gpu.synchronize()
    assert_same(driver.read(producer.address, N, driver.stream), NEW)


def test_two_contexts_share_through_dlpack(gpu):
    array, other = pending(gpu), devmath.Context(gpu.spec)
    other.cadd(other.adopt(array), 1.0)
    assert_same(array, OLD + 1 + 1)


def test_dlpack_refusals(gpu, driver, host):
    with pytest.raises(devmath.ReadOnlyError):
        gpu.rzero(producer := Producer(gpu, driver, flags=capsules.READ_ONLY))
    assert_same(driver.read(producer.address, N, driver.stream), NEW)
    with pytest.raises(devmath.WrongContextError, match=f"lies on {gpu.backend}:1"):
        gpu.rzero(Producer(gpu, driver, device=(KINDS[gpu.backend], 1)))
    with pytest.raises(devmath.WrongContextError, match="lies on the host"):
        gpu.rzero(np.ones(3))
    with pytest.raises(devmath.WrongContextError, match="with its own library"):
        host.array(Producer(gpu, driver))


def test_only_cuda_has_the_interface(gpu):
    assert hasattr(gpu.zeros(1), "__cuda_array_interface__") == (gpu.backend == "cuda")


@only_cuda
def test_the_interface_gives_finished_data_and_a_stream_that_we_follow(gpu, driver):
    array, side = pending(gpu), gpu.on(gpu.create_stream())
    side.cadd(array, 1.0)
    interface = array.__cuda_array_interface__
    (address, read_only), stream = interface.pop("data"), interface.pop("stream")
    assert interface == {"version": 3, "shape": (N,), "typestr": "<f8", "strides": None}
    assert read_only is False
    # As PyTorch does, this consumer reads without a look at `stream`.
    assert_same(driver.read(address, N, driver.stream), OLD + 1 + 1)
    driver.write_later(address, NEW, stream)
    assert_same(array, NEW)


@only_cuda
def test_what_the_interface_says(gpu):
    interface = gpu.adopt(gpu.zeros((2, 3), "complex64", "F"), writable=False).__cuda_array_interface__
    assert (interface["typestr"], interface["strides"], interface["data"][1]) == ("<c8", (8, 16), True)
    assert gpu.zeros(0).__cuda_array_interface__["data"] == (0, False)


@only_cuda
@pytest.mark.parametrize("is_default", [False, True], ids=["own stream", "default stream"])
def test_a_call_waits_for_the_stream_of_an_interface(gpu, driver, is_default):
    address, stream = driver.place(OLD), 0 if is_default else driver.stream
    driver.write_later(address, NEW, stream)
    gpu.cadd(Interface(address, stream=stream or 1), 1.0)
    assert_same(driver.read(address, N, driver.stream), NEW + 1)


@only_cuda
def test_an_interface_is_kept_and_its_strides_are_bytes(gpu, driver):
    source = Interface(driver.place(OLD), shape=(3, 4), strides=(8, 24), version=2)
    reference, array = weakref.ref(source), gpu.adopt(source)
    del source
    assert_same(array, OLD.reshape((3, 4), order="F"))
    assert reference() is not None
    del array
    assert reference() is None


def test_a_reversed_view_crosses_by_dlpack_both_ways(gpu, driver):
    producer = Producer(gpu, driver, shape=[N // 2], strides=[-2], byte_offset=8 * (N - 1))
    view = gpu.adopt(producer)
    assert_same(view, NEW[::-2])
    tensor = capsules.read(view[1:].__dlpack__(stream=driver.stream))
    assert (tensor.address, tensor.strides) == (producer.address + 8 * (N - 3), [-2])


@only_cuda
def test_a_reversed_view_crosses_by_the_interface_both_ways(gpu, driver):
    last = driver.place(OLD) + 8 * (N - 1)
    view = gpu.adopt(Interface(last, shape=(N // 2,), strides=(-16,)))
    assert_same(view, OLD[::-2])
    interface = view[1:].__cuda_array_interface__
    assert (interface["data"][0], interface["strides"]) == (last - 16, (-16,))


@only_cuda
def test_interface_refusals(gpu, driver, host):
    address = driver.place(OLD)
    for entries, error, text in [
        ({"data": (address, True)}, devmath.ReadOnlyError, "read-only"),
        ({"typestr": ">f8"}, devmath.TypeMismatchError, "byte-swapped"),
        ({"typestr": "<u8"}, devmath.TypeMismatchError, "uint64"),
        ({"shape": (6,), "strides": (12,)}, devmath.NotContiguousError, "whole elements"),
        ({"strides": (0,)}, devmath.OverlapError, "repeat"),
        ({"strides": (8, 8)}, devmath.ExchangeError, "malformed"),
        ({"data": None}, devmath.ExchangeError, "malformed"),
        ({"mask": Interface(address)}, devmath.ExchangeError, "mask"),
        ({"stream": 0}, devmath.ExchangeError, "stream 0"),
    ]:
        with pytest.raises(error, match=text):
            gpu.rzero(Interface(address, **entries))
    with pytest.raises(devmath.WrongContextError):
        host.rzero(Interface(address))
    assert_same(driver.read(address, N, driver.stream), OLD)
