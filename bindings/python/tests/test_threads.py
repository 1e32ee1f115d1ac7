"""Other threads run during a call, and may share a context."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import devmath
from checks import assert_same

# Only a failing test gets this far.
PATIENCE = 60


@pytest.fixture
def no_switching():
    """A thread then keeps the GIL until it gives it up."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(10 * PATIENCE)
    yield
    sys.setswitchinterval(interval)


def lets_another_thread_run(call, seconds):
    gate, ran, results = threading.Event(), [], []
    thread = threading.Thread(target=lambda: ran.append(gate.wait()))
    thread.start()
    gate.set()
    deadline = time.monotonic() + seconds
    while not ran and time.monotonic() < deadline:
        # Freeing an array releases the GIL too.
        if (result := call()) is not None:
            results.append(result)
    outcome = bool(ran)
    thread.join()
    return outcome


@pytest.mark.usefixtures("no_switching")
def test_the_probe_notices_a_call_that_keeps_the_gil():
    assert not lets_another_thread_run(lambda: sum(range(10_000)), 0.2)


# NumPy keeps the GIL for arrays this small, so only devmath can release it.
CALLS = {
    "routine": lambda ctx, x, y: ctx.add2s2(x, y, 0.1),
    "reduction": lambda ctx, x, y: ctx.glsum(x, exact=True),
    "many": lambda ctx, x, y: ctx.add2s2_many(x, [y, y, y], [1, 2, 3]),
    "run": lambda ctx, x, y: ctx.run(x.set(2 * x)),
    "start": lambda ctx, x, y: ctx.start(devmath.sum(x)),
    "prepare": lambda ctx, x, y: ctx.prepare(x.set(2 * x)),
    "transpose": lambda ctx, x, y: ctx.transpose(x, y),
    "upload": lambda ctx, x, y: ctx.array([1.0]),
    "download": lambda ctx, x, y: x.numpy(),
    "zeros": lambda ctx, x, y: ctx.zeros(1),
    "synchronize": lambda ctx, x, y: ctx.synchronize(),
}


@pytest.mark.usefixtures("no_switching")
@pytest.mark.parametrize("name", CALLS)
def test_a_call_releases_the_gil(ctx, name):
    x, y = ctx.zeros((8, 8)), ctx.zeros((8, 8))
    assert lets_another_thread_run(lambda: CALLS[name](ctx, x, y), PATIENCE)


@pytest.mark.usefixtures("no_switching")
def test_a_wait_releases_the_gil(ctx):
    assert lets_another_thread_run(ctx.start(devmath.sum(ctx.zeros(8))).wait, PATIENCE)


def test_python_sees_work_that_is_half_done(host):
    array, done = host.zeros(2**22), threading.Event()
    elements = memoryview(np.from_dlpack(array))

    def count():
        while not done.is_set():
            host.cadd(array, 1.0)

    with ThreadPoolExecutor(1) as pool:
        counting, deadline, seen = pool.submit(count), time.monotonic() + PATIENCE, False
        while not seen and time.monotonic() < deadline:
            # Between calls all elements are equal, so the one read first could not be the larger.
            seen = elements[0] > elements[-1]
        done.set()
        counting.result()
    assert seen


def test_threads_and_streams_lose_no_update(ctx):
    total = ctx.zeros(1000)

    def work(handle):
        for _ in range(50):
            handle.add2s2(total, handle.array(np.ones(1000)), 1.0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, [ctx, ctx, ctx.on(ctx.create_stream()), ctx.on(ctx.create_stream())]))
    assert_same(total, np.full(1000, 200.0))


def in_a_forked_child(is_right):
    """What becomes of a check there. The alarm ends a child that hangs."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            signal.alarm(PATIENCE)
            status = 0 if is_right() else 1
        except devmath.Error as error:
            status = 2 if "`fork`" in str(error) else 1
        finally:
            os._exit(status)
    return {0: "works", 2: "refused"}.get(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), "fails")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_works_on_the_cpu_and_is_refused_elsewhere(ctx):
    x = ctx.array(np.ones(10**6))
    assert ctx.glsum(x) == 10**6
    expected = "works" if ctx.backend in ("host", "reference") else "refused"
    assert in_a_forked_child(lambda: ctx.glsum(x) == 10**6) == expected


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_wait_in_a_forked_child_works_or_is_refused(ctx):
    pending = ctx.start(devmath.sum(ctx.array(np.ones(10**6))))
    assert in_a_forked_child(lambda: pending.wait() == 10**6) in ("works", "refused")
    assert pending.wait() == 10**6


def test_an_array_outlives_its_context_on_another_thread():
    with ThreadPoolExecutor(1) as pool:
        array = pool.submit(lambda: devmath.Context("host").array([1.0, 2.0])).result()
    assert_same(array, [1.0, 2.0])
