"""What the rest of a Python program sees: NumPy's functions, signals, and running out of memory."""

import signal
import sys
import warnings

import numpy as np
import pytest

import devmath
from checks import context_or_skip


@pytest.mark.parametrize("backend", ["host", "opencl"])
@pytest.mark.parametrize("compare", [np.array_equal, np.array_equiv])
def test_numpys_comparisons_are_right_or_raise(backend, compare):
    ctx = context_or_skip(backend)
    a = ctx.array(np.float32([1, 2]))
    assert compare(a, [1, 2])
    assert compare(a1=np.float32([1, 2]), a2=a)
    assert compare(a.element(1), 2)
    assert not compare(a, ctx.array(np.float32([1, 3])))
    with pytest.raises(devmath.TypeMismatchError, match="no elements yet"):
        compare(a + a, [2, 4])


def test_numpys_other_functions_are_left_alone(host):
    class Choosy:
        def __array_function__(self, function, types, args, kwargs):
            return "taken" if set(types) <= {Choosy, np.ndarray} else NotImplemented

    a = host.array([1.0, 2.0])
    assert np.concatenate([a, np.ones(1)]).tolist() == [1, 2, 1]
    assert isinstance(np.reshape(a, (2, 1)), devmath.Array)
    assert np.concatenate([a, Choosy()]) == "taken"


@pytest.mark.parametrize(
    ("handler", "raised"),
    [(signal.default_int_handler, KeyboardInterrupt), (lambda *_: sys.exit(3), SystemExit)],
)
def test_a_signal_during_the_warning_of_an_unused_store_is_not_lost(host, handler, raised):
    def interrupted():
        host.zeros(1).set(1.0)
        for _ in range(1000):
            pass

    earlier = signal.signal(signal.SIGINT, handler)
    try:
        with warnings.catch_warnings(action="always"):
            warnings.showwarning = lambda *_: signal.raise_signal(signal.SIGINT)
            with pytest.raises(raised):
                interrupted()
    finally:
        signal.signal(signal.SIGINT, earlier)


def test_a_copy_that_does_not_fit_on_the_host_is_out_of_memory(host):
    vast = np.broadcast_to(np.int32(0), 1 << 58)
    for call in host.array, lambda indices: host.mask(indices, 1):
        with pytest.raises(devmath.OutOfMemoryError, match="does not fit on the host"):
            call(vast)
