"""Scalars that stay on the device."""

import numpy as np
import pytest

import devmath
import model
from checks import ELEMENTS, NUMBERS, assert_same, in_types, sample
from model import Value

N = 2100


@pytest.mark.parametrize("dtype", ELEMENTS)
def test_a_round_trip_keeps_the_type_and_every_bit(ctx, dtype):
    value = sample((), dtype)[()]
    for scalar in ctx.device_scalar(value), ctx.device_scalar(value.item(), dtype):
        assert (scalar.dtype, scalar.context) == (value.dtype, ctx)
        assert type(scalar.numpy()) is type(value)
        assert_same(scalar.numpy(), value)


def test_a_python_number_has_the_widest_type_of_its_kind(ctx):
    assert [ctx.device_scalar(value).dtype for value in (1, 1.0, 1j)] == ["int64", "float64", "complex128"]
    assert float(ctx.device_scalar(0.1, "float32")) == float(np.float32(0.1))


@pytest.mark.parametrize(("name", "dtype"), in_types({"run": NUMBERS}))
def test_a_formula_uses_it_at_every_position(ctx, name, dtype):
    a, alpha = sample((30, 70), dtype), sample((), dtype, 9)[()]
    x, s = ctx.array(a, order="F"), ctx.device_scalar(alpha)
    getattr(ctx, name)(x.set(s * x + (s - 2)))
    assert_same(x, (Value(alpha) * Value(a) + (Value(alpha) - 2)).data)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize("dtype", ["float32", pytest.param("float64", marks=pytest.mark.wide)])
def test_a_stored_result_has_the_bits_of_a_returned_one(ctx, dtype, exact):
    a, results = sample(N, dtype), ctx.zeros(3, dtype)
    x, (total, length, least) = ctx.array(a), map(results.element, range(3))
    stores = devmath.sum(x).store(total), devmath.norm(x).store(length), devmath.min(x).store(least)
    # Only the reduction that is not stored gives a value.
    assert_same(ctx.run(stores[0], devmath.max(x), *stores[1:], exact=exact), a.max())
    assert_same(results, [model.total(a, exact), model.norm(a, exact), a.min()])


def test_a_run_that_stores_every_result_returns_nothing(ctx):
    x, s = ctx.array(np.int32([1, 2])), ctx.device_scalar(0)
    assert ctx.run(devmath.sum(x).store(s)) is None
    assert_same(s.numpy(), np.int64(3))
    assert ctx.run([devmath.sum(x[:0]).store(s)]) == ()
    assert_same(s.numpy(), np.int64(0))


def test_set_computes_it_from_other_scalars(ctx):
    s, t = ctx.device_scalar(1.0), ctx.device_scalar(3.0)
    ctx.run(s.set(2 * s / t))
    assert_same(s.numpy(), 2 / 3)
    ctx.run(devmath.together(s.set(t), t.set(s)))
    assert_same([s.numpy(), t.numpy()], [3.0, 2 / 3])


def test_an_element_shares_its_arrays_memory(ctx):
    a = np.asfortranarray(sample((3, 4)))
    grid, y = ctx.array(a), ctx.zeros(5)
    corner = grid.element(1, -1)
    fill = y.set(corner)
    ctx.run(fill)
    assert_same(y, np.full(5, a[1, -1]))
    ctx.run(corner.set(7))
    ctx.run(fill)
    a[1, -1] = 7
    assert_same(grid, a)
    assert_same(y, np.full(5, 7.0))


def test_an_array_of_rank_0_is_broadcast(ctx):
    x = ctx.array([1.0, 2.0])
    ctx.run(x[0].set(x[1] * 3))
    assert ctx.run(devmath.sum(ctx.zeros(2) + x[0])) == 12.0
    assert ctx.run(devmath.sum(ctx.zeros(2) + x[0].element())) == 12.0


def test_a_stored_reduction_that_is_never_run_warns(ctx):
    with pytest.warns(RuntimeWarning, match="never run"):
        devmath.sum(ctx.zeros(2)).store(ctx.device_scalar(0.0))


def test_a_device_scalar_converts_to_pythons_numbers(ctx):
    whole, z = ctx.device_scalar(2**60 + 1, dtype="int64"), ctx.device_scalar(1 + 2j, dtype="complex64")
    assert (int(whole), complex(z)) == (2**60 + 1, 1 + 2j)
