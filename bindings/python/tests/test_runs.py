"""Outputs that are set together, and what else can be done with statements: start, prepare and source."""

import copy
import gc
import weakref

import numpy as np
import pytest

import devmath
import model
from checks import assert_same, sample

N = 2100


def test_together_reads_all_inputs_first(ctx):
    a, b, c = (sample(N, seed=seed) for seed in range(3))
    x, y, z = map(ctx.array, (a, b, c))
    total = ctx.run(devmath.together(x.set(y), devmath.together(y.set(z), z.set(x - y))), devmath.sum(z))
    for found, expected in (x, b), (y, c), (z, a - b), (total, model.total(a - b)):
        assert_same(found, expected)


def test_together_through_a_mask_is_a_serial_loop(ctx):
    x, y, mask = ctx.array([1.0, 2.0, 3.0]), ctx.array([10.0, 20.0, 30.0]), ctx.mask([0, 2, 0], 3)
    ctx.run(devmath.together(x.at(mask).set(y.at(mask)), y.at(mask).set(2 * x.at(mask))))
    assert_same(x, [2.0, 2.0, 30.0])
    assert_same(y, [20.0, 20.0, 6.0])


def test_together_that_is_never_run_warns_once(ctx):
    x, y = ctx.zeros(2), ctx.zeros(2)
    with pytest.warns(RuntimeWarning, match="never run") as warnings:
        devmath.together(x.set(y), y.set(x))
    assert [warning.filename for warning in warnings] == [__file__]


@pytest.mark.parametrize("exact", [False, True])
def test_start_gives_the_results_of_its_own_moment(ctx, exact):
    a = sample(N)
    x = ctx.array(a)
    pending = ctx.start(x.set(3 * x), devmath.sum(x), devmath.max(x), exact=exact)
    ctx.rzero(x)
    for _ in range(2):
        assert_same(pending.wait(), [model.total(3 * a, exact), (3 * a).max()])


def test_wait_returns_as_run_does(ctx):
    x, s = ctx.array([1.0, 2.0]), ctx.device_scalar(0.0)
    assert_same(ctx.start(devmath.sum(x)).wait(), 3.0)
    assert ctx.start([devmath.sum(x)]).wait() == (3.0,)
    assert (ctx.start().wait(), ctx.start([]).wait()) == (None, ())
    assert ctx.start(devmath.sum(x).store(s)).wait() is None
    assert s.numpy() == 3.0


def test_a_started_run_takes_effect_without_a_wait(ctx):
    x = ctx.array([1.0, 2.0])
    ctx.start(x.set(3 * x), devmath.sum(x))
    assert_same(x, [3.0, 6.0])


def test_prepare_and_source_run_nothing_and_count_as_a_use(ctx):
    x, s = ctx.array([1.0, 2.0]), ctx.device_scalar(5.0)
    assert ctx.prepare(x.set(3 * x), devmath.sum(x).store(s)) is None
    ctx.source(x.set(3 * x), devmath.sum(x).store(s))
    assert_same(x, [1.0, 2.0])
    assert s.numpy() == 5.0


def test_the_source_follows_the_form_and_not_the_data(ctx):
    x, y = ctx.zeros(2), ctx.zeros(7)
    source = ctx.source(devmath.sum(devmath.sqrt(2.0 * x)))
    assert source == ctx.source(devmath.sum(devmath.sqrt(5.0 * y)))
    assert source != ctx.source(devmath.sum(devmath.sqrt(2.0 * x)), exact=True)
    assert source.count("sqrt") > ctx.source(devmath.sum(2.0 * x)).count("sqrt")


@pytest.mark.parametrize("name", ["run", "start", "prepare", "source"])
def test_a_refusal_names_the_method(ctx, name):
    x, method = ctx.zeros(4), getattr(ctx, name)
    with pytest.raises(devmath.OverlapError, match=f"^{name}: `array1`"):
        method(x[1:].set(x[:-1]))
    with pytest.raises(devmath.LengthMismatchError, match=f"^{name}: `array1`"):
        method(x.set(x[1:]))
    with pytest.raises(devmath.TypeMismatchError, match=f"^{name}: statement 2: "):
        method(x.set(0), x.set(x > 0))


def test_a_known_form_takes_new_scalars_and_is_checked_again(ctx):
    x, k = ctx.zeros(4), ctx.zeros(4, "int32")
    factor = np.array(2.0)
    kept = x.set(x * factor + 1)
    ctx.run(kept)
    factor[...] = 5.0
    ctx.run(kept)
    assert_same(x, np.full(4, 6.0))
    ctx.run(k.set(k + 1))
    with pytest.raises(devmath.OutOfRangeError):
        ctx.run(k.set(k + 2**31))
    with pytest.raises(devmath.ReadOnlyError):
        ctx.run(ctx.adopt(k, writable=False).set(k + 1))
    assert_same(k, np.ones(4, "int32"))


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_a_scalar_is_rounded_as_numpy_rounds_it(ctx, dtype):
    x = ctx.zeros(1, dtype)
    for value in 0.1, -0.0, 1e-40, 1e-50, np.inf, True, -(2**31), 2**24 + 1, 2**53 + 2**29 + 1, 10**30:
        ctx.run(x.set(value))
        assert_same(x, np.full(1, np.dtype(dtype).type(value)))


def test_a_stream_runs_the_contexts_arrays(ctx):
    x = ctx.array([1.0, 2.0])
    assert ctx.on(ctx.create_stream()).start(x.set(3 * x), devmath.sum(x)).wait() == 9.0


def test_a_copy_of_a_statement_does_the_same(ctx):
    x, mask = ctx.array([1.0, 2.0]), ctx.mask([1], 2)
    statement = x.at(mask).set(copy.copy(copy.copy(x.at(mask)) * 3))
    ctx.run(statement)
    ctx.run(copy.copy(statement))
    assert ctx.run(copy.copy(devmath.sum(x))) == 19.0


def test_a_context_that_holds_its_own_statements_is_collected():
    ctx = devmath.Context("host")
    x, s = ctx.zeros(2), ctx.device_scalar(0.0)
    ctx.statements = x.set(-x.at(ctx.mask([0, 1], 2)) * s), devmath.sum(x).store(s)
    with pytest.raises(devmath.OverlapError):
        ctx.run(ctx.statements)
    alive = weakref.ref(ctx)
    del ctx, x, s
    gc.collect()
    assert alive() is None
