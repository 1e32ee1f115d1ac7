"""Fused runs, against the same expressions in NumPy."""

import math
import operator

import numpy as np
import pytest

import devmath
import model
from checks import COMPLEX, NUMBERS, assert_same, in_types, sample
from model import Value

N = 2100

# Each would change its bits if a bracket or a side were lost on the way to the core.
EXPRESSIONS = {
    "right sum": lambda x, y, z: x + (y + z),
    "right difference": lambda x, y, z: x - (y - z),
    "right quotient": lambda x, y, z: x / (y / z) * (y * z),
    "sums in a product": lambda x, y, z: (x + y) * (y - z),
    "signs": lambda x, y, z: -(x + y) - -z * +operator.neg(-x),
    "scalars on the left": lambda x, y, z: (0.1 - x) * (3 / y) + (2 + 0.7 * z),
    "NumPy scalars": lambda x, y, z: np.float32(0.1) * x - np.int8(3) / y + z * np.float32(7),
    "abs": lambda x, y, z: abs(x - y) * z,
}


@pytest.mark.parametrize(("name", "dtype"), in_types(dict.fromkeys(EXPRESSIONS, ("float64", "float32"))))
def test_expression(ctx, name, dtype):
    data, out = [sample(N, dtype, seed) for seed in range(3)], ctx.zeros(N, dtype)
    assert ctx.run(out.set(EXPRESSIONS[name](*map(ctx.array, data)))) is None
    assert_same(out, EXPRESSIONS[name](*data))


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(("name", "dtype"), in_types({"run": NUMBERS}))
def test_a_statement_sees_those_before_it(ctx, name, dtype, exact):
    data, alpha = [sample(N, dtype, seed) for seed in range(4)], sample((), dtype, 9)[()]
    x, p, r, w = map(ctx.array, data)
    divided = devmath.quotient(w, alpha) if w.dtype.kind == "i" else w / alpha
    found = getattr(ctx, name)(x.set(x + alpha * p), r.set(r - divided), devmath.dot(r, x), exact=exact)
    x0, p0, r0, w0 = map(Value, data)
    x1, r1 = x0 + Value(alpha) * p0, r0 - w0 / alpha
    assert_same(x, x1.data)
    assert_same(r, r1.data)
    assert_same(found, model.total((r1 * x1).data, exact))


def test_reductions_of_several_types_in_nested_lists(ctx):
    a, k = sample(N), sample(N, "int32")
    x, i = ctx.array(a), ctx.array(k)
    found = ctx.run([devmath.sum(x), (devmath.norm(x), devmath.min(x))], devmath.max(i), devmath.sum(i))
    assert isinstance(found, tuple)
    expected = model.total(a), model.norm(a), a.min(), k.max(), model.total(k)
    for value, wanted in zip(found, expected, strict=True):
        assert_same(value, wanted)


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_list_of_any_length_gives_a_tuple(ctx, count):
    assert ctx.run([devmath.sum(ctx.array([1.0, 2.0]))] * count) == (3.0,) * count


def test_only_quotient_truncates(ctx):
    k = ctx.array(np.int32([7, -7, 0]))
    assert_same(ctx.run(devmath.sum(devmath.select(k, 1, 3) / 2)), 2.5)
    ctx.run(k.set(devmath.quotient(k + k, 4) + devmath.quotient(k, 0)))
    assert_same(k, np.int32([3, -3, 0]))


def test_a_store_that_is_never_run_warns(ctx):
    with pytest.warns(RuntimeWarning, match="never run"):
        ctx.zeros(2).set(1.0)


def test_comparisons(ctx):
    a, b = sample(N, seed=1, special=True), sample(N, seed=2, special=True)
    x, y = ctx.array(a), ctx.array(b)
    comparisons = operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge
    outs = [ctx.zeros(N, "int32") for _ in comparisons]
    ctx.run([out.set(compare(x, y)) for out, compare in zip(outs, comparisons, strict=True)])
    for out, compare in zip(outs, comparisons, strict=True):
        assert_same(out, compare(a, b).astype(np.int32))
    count = ctx.run(devmath.sum(((x < y) == (operator.lt(0, x))) * (y != 0)))
    assert_same(count, np.sum(((a < b) == (a > 0)) & (b != 0)))


def test_functions(ctx):
    a, b = sample(N, seed=1, special=True), sample(N, seed=2, special=True)
    x, y = ctx.array(a), ctx.array(b)
    cases = [
        (devmath.sqrt(devmath.abs(x)), np.sqrt(abs(a))),
        (devmath.minimum(x, y), Value(a).minimum(b).data),
        (devmath.maximum(0, x), Value(a).maximum(0).data),
        (devmath.select(x > y, x, 2), np.where(a > b, a, 2)),
        (devmath.select(x > y, 1, -0.0), np.where(a > b, 1, -0.0)),
        (devmath.convert(devmath.index(), float) / 3, np.arange(N) / 3),
        (7, np.full(N, 7.0)),
    ]
    outs = [ctx.zeros(N) for _ in cases]
    ctx.run([out.set(formula) for out, (formula, _) in zip(outs, cases, strict=True)])
    for out, (_, expected) in zip(outs, cases, strict=True):
        assert_same(out, expected, computed=True)


def test_each_math_function_is_the_one_that_it_names(ctx):
    # With these arguments, no two functions have results that are close.
    x, y = ctx.array([0.3, 0.7]), ctx.array([-2.5, 1.5])
    of_one = ["exp", "log", "sin", "cos", "tan", "asin", "acos", "tanh", "cbrt", "floor", "ceil"]
    inputs = dict.fromkeys(of_one, (x,)) | dict.fromkeys(["pow", "atan2", "copysign"], (x, y))
    outs = {name: ctx.zeros(2) for name in inputs}
    ctx.run([outs[name].set(getattr(devmath, name)(*given)) for name, given in inputs.items()])
    for name, given in inputs.items():
        expected = list(map(getattr(math, name), *(array.numpy() for array in given)))
        np.testing.assert_array_max_ulp(outs[name].numpy(), expected, 2)


def test_fma_rounds_once(ctx):
    x = ctx.array(np.float32([1 + 2**-20]))
    assert_same(ctx.run(devmath.max(devmath.fma(x, 1 - 2**-20, -1))), np.float32(-(2**-40)))


def test_an_integer_exponent_multiplies_and_any_other_takes_pow(ctx):
    a = abs(sample(N))
    x, outs = ctx.array(a), [ctx.zeros(N) for _ in range(8)]
    powers = x**5, x ** np.int8(-2), x**0, x**5.0, devmath.pow(x, 5), 2**x, devmath.pow(2, x), -(x**2)
    ctx.run([out.set(power) for out, power in zip(outs, powers, strict=True)])
    square = a * a
    expected = {0: square * square * a, 1: 1 / square, 2: np.ones(N), 3: outs[4].numpy(), 5: outs[6].numpy()}
    for number, values in (expected | {7: -square}).items():
        assert_same(outs[number], values)
    assert not np.array_equal(outs[0].numpy(), outs[3].numpy())


def test_each_integer_exponent_has_a_form_of_its_own(ctx):
    k = ctx.array([-3])
    assert [ctx.run(devmath.sum(k**n)) for n in (2, 3, 2)] == [9, -27, 9]


def test_percent_is_pythons_and_fmod_goes_with_quotient(ctx):
    k, divisors = ctx.array([7, -7, 7, -7, 7, -(2**63)]), ctx.array([3, 3, -3, -3, 0, -1])
    outs = [ctx.zeros(6, "int64") for _ in range(3)]
    ctx.run(outs[0].set(k % divisors), outs[1].set(devmath.fmod(k, divisors)), outs[2].set(-1 % divisors))
    assert_same(outs[0], [1, 2, -2, -1, 7, 0])
    assert_same(outs[1], [1, -1, 1, -1, 7, 0])
    assert_same(outs[2], [2, 2, -1, -1, -1, 0])


def test_comparisons_combine(ctx):
    a, b = sample(N, seed=1, special=True), sample(N, seed=2, special=True)
    x, y, out = ctx.array(a), ctx.array(b), ctx.zeros(N, "int32")
    ctx.run(out.set((x < y) & ~(x < 0) | (y == 0)))
    assert_same(out, ((a < b) & ~(a < 0) | (b == 0)).astype(np.int32))


def test_conversion_to_an_integer_saturates(ctx):
    out = ctx.zeros(5, "int8")
    ctx.run(out.set(devmath.convert(ctx.array([-1.9, 1.9, 1e9, -np.inf, np.nan]), "int8")))
    assert_same(out, np.int8([-1, 1, 127, -128, 0]))


@pytest.mark.parametrize("dtype", COMPLEX)
def test_complex_parts(ctx, dtype):
    a = sample(N, dtype)
    z, out = ctx.array(a), ctx.zeros(N, a.real.dtype)
    ctx.run(out.set(devmath.re(z) - devmath.im(z)), z.set(devmath.conj(z) * (1 + 2j)))
    assert_same(out, a.real - a.imag)
    assert_same(z, (Value(a).conj() * (1 + 2j)).data)


def test_a_stencil_of_views(ctx):
    a, out = sample(N), ctx.zeros(N)
    u = ctx.array(a)
    ctx.run(out[1:-1].set(u[:-2] - 2 * u[1:-1] + u[2:]))
    assert_same(out, np.pad(a[:-2] - 2 * a[1:-1] + a[2:], 1))


def test_a_sparse_product_adds_in_the_order_of_its_mask(ctx):
    random = np.random.default_rng(0)
    i, j, values, a = random.integers(0, 30, N), random.integers(0, 40, N), sample(N), sample(40)
    rows, columns, y = ctx.mask(i, 30), ctx.mask(j, 40), ctx.zeros(30)
    ctx.run(y.at(rows).set(y.at(rows) + ctx.array(values) * ctx.array(a).at(columns)))
    expected = np.zeros(30)
    np.add.at(expected, i, values * a[j])
    assert_same(y, expected)


def test_a_statement_does_nothing_until_each_run(ctx):
    x = ctx.array([1.0, 2.0])
    double = x.set(2 * x)
    assert_same(x, [1.0, 2.0])
    ctx.run(double)
    ctx.run(double)
    ctx.run(x.set(3 * x))
    assert_same(x, [12.0, 24.0])
