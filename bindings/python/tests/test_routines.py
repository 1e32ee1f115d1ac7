"""The routines that work element by element, against NumPy."""

import inspect

import numpy as np
import pytest

from checks import COMPLEX, NUMBERS, assert_same, in_types, sample
from model import Value, stored
from rows import ROUTINES

N = 1031


def vectors(count, dtype):
    return [sample(N, dtype, seed, special=True) for seed in range(count)]


@pytest.mark.parametrize(("name", "dtype"), in_types({name: row[0] for name, row in ROUTINES.items()}))
def test_routine(ctx, name, dtype):
    _, formula, scalar_count = ROUTINES[name]
    names = list(inspect.signature(formula).parameters)
    assert list(inspect.signature(getattr(ctx, name)).parameters) == names
    data, scalars = vectors(len(names) - scalar_count, dtype), sample(scalar_count, dtype, seed=99)
    arrays = [ctx.array(values) for values in data]

    assert getattr(ctx, name)(*arrays, *scalars) is None

    outputs = formula(*map(Value, [*data, *scalars]))
    for array, value in zip(arrays, outputs, strict=False):
        assert_same(array, np.broadcast_to(stored(value, dtype), N), computed=name != "copy")
    for array, values in zip(arrays[len(outputs) :], data[len(outputs) :], strict=True):
        assert_same(array, values)


@pytest.mark.parametrize(("name", "dtype"), in_types({"vcross": NUMBERS}))
def test_vcross_reads_its_inputs_first(ctx, name, dtype):
    data = vectors(6, dtype)
    inputs = [ctx.array(values) for values in data]
    ctx.vcross(*inputs[:3], *inputs)
    for output, value in zip(inputs, ROUTINES[name][1](*map(Value, data[:3] + data)), strict=False):
        assert_same(output, value.data, computed=True)


@pytest.mark.parametrize("count", [0, 3, pytest.param(70, marks=pytest.mark.wide)])
@pytest.mark.parametrize(("name", "dtype"), in_types({"add2s2_many": NUMBERS}))
def test_add2s2_many(ctx, name, dtype, count):
    y, *xs = (sample(N, dtype, seed) for seed in range(count + 1))
    ss, array = sample(count, dtype, seed=99), ctx.array(y)
    getattr(ctx, name)(array, map(ctx.array, xs), ss)
    t = Value(np.zeros_like(y))
    for x, s in zip(xs, ss, strict=True):
        t = t + Value(x) * s
    assert_same(array, (Value(y) + t).data)


@pytest.mark.parametrize(("part", "dtype"), in_types({"re": COMPLEX, "im": COMPLEX}))
def test_keep_part(ctx, part, dtype):
    z = sample(N, dtype, special=True)
    array = ctx.array(z)
    ctx.keep_part(array, part)
    assert_same(array, (z.real if part == "re" else z.imag).astype(dtype), computed=True)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(), (0,), (3, 0), (1, 1), (5, 7), (3, 4, 5), (300, 500)])
def test_any_shape_in_either_order(ctx, shape, order):
    a, b = sample(shape, seed=1), sample(shape, seed=2)
    array = ctx.array(a, order=order)
    ctx.add2s2(array, ctx.array(b, order=order), 0.1)
    assert_same(array, a + 0.1 * b)


@pytest.mark.parametrize("scalar", [3, 3.0, np.int8(3), np.uint64(3), np.float32(3), np.array(3.0)], ids=repr)
def test_a_scalar_takes_the_type_of_the_arrays(ctx, scalar):
    array = ctx.zeros(2)
    ctx.cfill(array, scalar)
    assert_same(array, [3.0, 3.0])


def test_a_large_integer_does_not_pass_through_a_float(ctx):
    array = ctx.zeros(1, "int64")
    ctx.cfill(array, 2**63 - 1)
    assert_same(array, [2**63 - 1])
