"""The routines that work element by element, against NumPy."""

import inspect

import numpy as np
import pytest

from checks import COMPLEX, ELEMENTS, NUMBERS, REALS, assert_same, in_types, sample
from model import Value

# A routine's types and the new value of its first array. The parameters are the routine's, in its order.
ROUTINES = {
    "copy": (ELEMENTS, lambda a, b: b),
    "rzero": (ELEMENTS, lambda a: Value(np.zeros_like(a.data))),
    "rone": (ELEMENTS, lambda a: Value(np.ones_like(a.data))),
    "cfill": (ELEMENTS, lambda a, s: Value(np.full_like(a.data, s.data))),
    "cmult": (NUMBERS, lambda a, s: s * a),
    "cmult2": (NUMBERS, lambda a, b, s: s * b),
    "cdiv": (NUMBERS, lambda a, s: s / a),
    "cdiv2": (NUMBERS, lambda a, b, s: s / b),
    "cadd": (NUMBERS, lambda a, s: a + s),
    "cadd2": (NUMBERS, lambda a, b, s: b + s),
    "add2": (NUMBERS, lambda a, b: a + b),
    "add3": (NUMBERS, lambda a, b, c: b + c),
    "add4": (NUMBERS, lambda a, b, c, d: (b + c) + d),
    "sub2": (NUMBERS, lambda a, b: a - b),
    "sub3": (NUMBERS, lambda a, b, c: b - c),
    "add2s1": (NUMBERS, lambda a, b, s: s * a + b),
    "add2s2": (NUMBERS, lambda a, b, s: a + s * b),
    "addsqr2s2": (NUMBERS, lambda a, b, s: a + s * (b * b)),
    "add3s2": (NUMBERS, lambda a, b, c, s1, s2: s1 * b + s2 * c),
    "add4s3": (NUMBERS, lambda a, b, c, d, s1, s2, s3: (s1 * b + s2 * c) + s3 * d),
    "add5s4": (NUMBERS, lambda a, b, c, d, e, s1, s2, s3, s4: (((a + s1 * b) + s2 * c) + s3 * d) + s4 * e),
    "invcol1": (NUMBERS, lambda a: 1 / a),
    "invcol2": (NUMBERS, lambda a, b: a / b),
    "invcol3": (NUMBERS, lambda a, b, c: b / c),
    "col2": (NUMBERS, lambda a, b: a * b),
    "col3": (NUMBERS, lambda a, b, c: b * c),
    "subcol3": (NUMBERS, lambda a, b, c: a - b * c),
    "addcol3": (NUMBERS, lambda a, b, c: a + b * c),
    "addcol4": (NUMBERS, lambda a, b, c, d: a + (b * c) * d),
    "addcol3s2": (NUMBERS, lambda a, b, c, s: a + (s * b) * c),
    "absval": (REALS, lambda a: a.abs()),
    "pwmax2": (REALS, lambda a, b: a.maximum(b)),
    "pwmax3": (REALS, lambda a, b, c: b.maximum(c)),
    "cpwmax2": (REALS, lambda a, s: a.maximum(s)),
    "cpwmax3": (REALS, lambda a, b, s: b.maximum(s)),
    "pwmin2": (REALS, lambda a, b: a.minimum(b)),
    "pwmin3": (REALS, lambda a, b, c: b.minimum(c)),
    "cpwmin2": (REALS, lambda a, s: a.minimum(s)),
    "cpwmin3": (REALS, lambda a, b, s: b.minimum(s)),
    "vdot3": (NUMBERS, lambda a, u1, u2, u3, v1, v2, v3: (u1 * v1 + u2 * v2) + u3 * v3),
    "affine": (NUMBERS, lambda a, s1, s2: s1 * a + s2),
    "conjugate": (COMPLEX, lambda a: a.conj()),
    "affine_conj": (COMPLEX, lambda a, s1, s2: s1 * a.conj() + s2),
}
N = 1031


def vectors(count, dtype):
    return [sample(N, dtype, seed, special=True) for seed in range(count)]


@pytest.mark.parametrize(("name", "dtype"), in_types({name: types for name, (types, _) in ROUTINES.items()}))
def test_routine(ctx, name, dtype):
    formula = ROUTINES[name][1]
    names = list(inspect.signature(formula).parameters)
    assert list(inspect.signature(getattr(ctx, name)).parameters) == names
    data = vectors(sum(not name.startswith("s") for name in names), dtype)
    scalars = sample(len(names) - len(data), dtype, seed=99)
    arrays = [ctx.array(values) for values in data]

    assert getattr(ctx, name)(*arrays, *scalars) is None

    assert_same(arrays[0], formula(*map(Value, [*data, *scalars])).data, computed=name != "copy")
    for array, values in zip(arrays[1:], data[1:], strict=True):
        assert_same(array, values)


@pytest.mark.parametrize(("name", "dtype"), in_types({"vcross": NUMBERS}))
def test_vcross_reads_its_inputs_first(ctx, name, dtype):
    data = vectors(6, dtype)
    v1, v2, v3, w1, w2, w3 = map(Value, data)
    expected = v2 * w3 - v3 * w2, v3 * w1 - v1 * w3, v1 * w2 - v2 * w1
    inputs = [ctx.array(values) for values in data]
    for outputs in [ctx.zeros(N, dtype) for _ in expected], inputs[:3]:
        getattr(ctx, name)(*outputs, *inputs)
        for output, value in zip(outputs, expected, strict=True):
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
