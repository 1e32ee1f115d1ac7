"""Each mistake raises its own exception, says what is wrong, and changes nothing."""

import copy
import functools
import operator
import pickle
from types import SimpleNamespace

import numpy as np
import pytest

import devmath
from checks import assert_same, sample

DATA = {
    "x": sample(6, seed=1),
    "y": sample(6, seed=2),
    "short": sample(5),
    "single": sample(6, "float32"),
    "whole": sample(6, "int32"),
    "tiny": sample(6, "int8"),
    "z": sample(6, "complex128"),
    "c": sample((2, 3)),
    "f": np.asfortranarray(sample((2, 3), seed=3)),
}
CLEAR = "KERNEL void clear(f64 *x) { x[POINT_X] = 0; }"


def doubled(x, times):
    return functools.reduce(lambda formula, _: formula + formula, range(times), x)


def negated(x, times):
    return functools.reduce(lambda formula, _: -formula, range(times), x)


# By exception: a part of the message, and the call. `v` has the arrays of DATA and a few more things.
MISTAKES = {
    devmath.LengthMismatchError: [
        ("add2: `a` has the shape (6,) but `b` has (5,)", lambda ctx, v: ctx.add2(v.x, v.short)),
        ("`b` has (2, 3)", lambda ctx, v: ctx.add2(v.x, v.c)),
        ("cfill_mask", lambda ctx, v: ctx.cfill_mask(v.short, 1, v.mask)),
        ("masked_gather_copy", lambda ctx, v: ctx.masked_gather_copy(v.short, v.x, v.mask)),
        ("`xs[1]`", lambda ctx, v: ctx.add2s2_many(v.x, [v.y, v.short], [1, 2])),
        ("`ss` has 2", lambda ctx, v: ctx.add2s2_many(v.x, [v.y], [1, 2])),
        ("`vs[0]`", lambda ctx, v: ctx.glsc3_many(v.x, [v.short], v.y)),
        ("run: ", lambda ctx, v: ctx.run(v.x.set(0), v.y.set(v.short))),
        ("run: ", lambda ctx, v: ctx.run(v.x.set(v.y.at(v.mask)))),
        ("run: ", lambda ctx, v: ctx.run(v.x.element(0).set(v.y))),
        ("gives (3, 2)", lambda ctx, v: ctx.transpose(v.c, v.f)),
        ("shape (2,)", lambda ctx, v: operator.setitem(v.x, ..., [1.0, 2.0])),
        ("(2, 3) but `array2` has (3, 2)", lambda ctx, v: operator.iadd(v.c, v.f.T)),
        ("never broadcast", lambda ctx, v: operator.iadd(v.c[0], v.f)),
        ("(2, 3), but its place has (3,)", lambda ctx, v: operator.setitem(v.c, 0, v.f)),
        ("(3,), but its place has (6,)", lambda ctx, v: operator.setitem(v.x, ..., devmath.sum(v.c, 0))),
        ("along the axes", lambda ctx, v: ctx.run(v.x.set(devmath.sum(v.c, 0)))),
        ("use two runs", lambda ctx, v: ctx.run(v.c.set(0), devmath.sum(v.f[0]))),
        ("the condition has the shape (3,)", lambda ctx, v: operator.setitem(v.c, v.f[0] < 0, 0)),
        ("the condition has the shape (3,)", lambda ctx, v: operator.setitem(v.c, np.ones(3, bool), 0)),
        ("index one element", lambda ctx, v: v.x.item()),
        ("reshape", lambda ctx, v: v.x.reshape((4, -1))),
    ],
    devmath.OrderMismatchError: [
        ("`a` is in C order but `b` is in F order", lambda ctx, v: ctx.col2_mask(v.c, v.f, v.mask)),
        ("run: ", lambda ctx, v: ctx.run(v.c.at(v.mask).set(v.f.at(v.mask)))),
    ],
    devmath.TypeMismatchError: [
        ("`a` holds float64 but `b` holds float32", lambda ctx, v: ctx.add2(v.x, v.single)),
        ("`a` holds int8", lambda ctx, v: ctx.add2(v.tiny, v.tiny)),
        ("`a` holds complex128", lambda ctx, v: ctx.absval(v.z)),
        ("keep_part", lambda ctx, v: ctx.keep_part(v.x, "re")),
        ("cmult: `s` is 1.5", lambda ctx, v: ctx.cmult(v.whole, 1.5)),
        ("cmult: `s` is 1j", lambda ctx, v: ctx.cmult(v.x, 1j)),
        ("must be a number", lambda ctx, v: ctx.cmult(v.x, "2")),
        ("must be a number", lambda ctx, v: ctx.cmult(v.x, v.y)),
        ("`b` must be an array, not list", lambda ctx, v: ctx.add2(v.x, [1.0] * 6)),
        ("`ctx.mask`", lambda ctx, v: ctx.cfill_mask(v.x, 1, [0])),
        ("`devmath.convert`", lambda ctx, v: ctx.run(v.x.set(0), v.y.set(v.x + v.single))),
        ("`devmath.convert`", lambda ctx, v: ctx.run(v.x.set(v.single))),
        ("narrowed", lambda ctx, v: ctx.run(v.whole.set(v.whole * 0.5))),
        ("run: ", lambda ctx, v: ctx.run(v.whole.set(devmath.sqrt(v.whole)))),
        ("convert the value", lambda ctx, v: ctx.run(v.whole.set(devmath.exp(v.whole)))),
        ("`re` and `im`", lambda ctx, v: ctx.run(v.z.set(devmath.sin(v.z)))),
        ("no power of -1", lambda ctx, v: ctx.run(v.whole.set(v.whole**-1))),
        ("literal integer", lambda ctx, v: ctx.run(v.z.set(v.z**0.5))),
        ("`**` is given float64 and int32", lambda ctx, v: ctx.run(v.x.set(v.x**v.whole))),
        ("no modulus", lambda ctx, v: pow(v.whole, 2, 5)),
        ("`x - y * floor(x / y)`", lambda ctx, v: ctx.run(v.x.set(v.x % 2))),
        ("`&` takes comparisons", lambda ctx, v: ctx.run(v.whole.set(v.whole & 1))),
        ("`|` takes comparisons", lambda ctx, v: ctx.run(v.whole.set((v.x < 0) | v.y))),
        ("`~` takes comparisons", lambda ctx, v: ctx.run(v.whole.set(~v.whole))),
        ("in brackets", lambda ctx, v: v.x < 1 & v.y < 2),
        ("update only arrays", lambda ctx, v: operator.ipow(v.x.element(0), 2)),
        ("update only arrays", lambda ctx, v: operator.imod(v.whole.at(v.mask), 2)),
        ("`devmath.convert`", lambda ctx, v: operator.iadd(v.x, v.single)),
        ("gives an array", lambda ctx, v: ctx.run(devmath.sum(v.c, 0))),
        ("gives an array", lambda ctx, v: devmath.sum(v.c, 0).store(v.x.element(0))),
        ("has an `axis`", lambda ctx, v: ctx.run(v.x[0].set(devmath.sum(v.c)))),
        ("compute it first", lambda ctx, v: ctx.run(v.x.set(devmath.sqrt(devmath.sum(v.c, 0))))),
        ("result is int64", lambda ctx, v: ctx.run(v.whole[0].set(devmath.sum(v.whole[1:], 0)))),
        ("only a scalar", lambda ctx, v: operator.setitem(v.x, v.x < 0, v.y)),
        ("`devmath.select`", lambda ctx, v: v.x[v.x < 0]),
        ("`devmath.select`", lambda ctx, v: operator.setitem(v.x, v.whole, 0)),
        ("`.item()`", lambda ctx, v: float(v.x)),
        ("`.item()`", lambda ctx, v: float(v.z[0])),
        ("no `numpy.sinh`", lambda ctx, v: np.sinh(v.x)),
        ("`devmath.sum`", lambda ctx, v: np.sum(v.x)),
        ("no option", lambda ctx, v: np.exp(v.x, where=True)),
        ("as `out`", lambda ctx, v: operator.iadd(np.ones(6), v.x)),
        ("a statement is", lambda ctx, v: ctx.run(v.x.set(0), v.x + v.y)),
        ("no value", lambda ctx, v: bool(devmath.sum(v.x))),
        ("no value", lambda ctx, v: devmath.sum(v.x) == 0),
        ("no elements yet", lambda ctx, v: np.asarray(v.x + v.y)),
        ("array of the list", lambda ctx, v: v.x == [1.0] * 6),
        ("`/` is given int32", lambda ctx, v: ctx.run(devmath.sum(v.whole / 2))),
        ("`/` is given int32", lambda ctx, v: ctx.run(v.whole.set(devmath.select(v.whole, 1, 3) / 2))),
        ("takes integers", lambda ctx, v: ctx.run(v.x.set(devmath.quotient(v.x, 2)))),
        ("made by `ctx.array`", lambda ctx, v: devmath.Array([1.0])),
        ("no truth value", lambda ctx, v: bool(v.x < v.y)),
        ("uint8", lambda ctx, v: ctx.array(np.uint8([1]))),
        ("float16", lambda ctx, v: ctx.zeros(1, "float16")),
        ("int32 cannot hold", lambda ctx, v: ctx.array([1.5], "int32")),
        ("masked array", lambda ctx, v: ctx.array(np.ma.array([1.0], mask=True))),
        ("is a formula", lambda ctx, v: ctx.mask(v.whole + 1, 6)),
        ("cannot be read", lambda ctx, v: ctx.array([[1.0], [1.0, 2.0]])),
        ("must be an integer", lambda ctx, v: v.x[[0, 1]]),
        ("`a.numpy()`", lambda ctx, v: pickle.dumps(v.x)),
        ("`s.numpy()`", lambda ctx, v: copy.copy(v.x.element(0))),
        ("`s.numpy()`", lambda ctx, v: float(v.z.element(0))),
        ("made by `ctx.device_scalar`", lambda ctx, v: devmath.DeviceScalar(1.0)),
        ("must be a number", lambda ctx, v: ctx.device_scalar([1.0])),
        ("narrowed", lambda ctx, v: ctx.device_scalar(0.5, "int32")),
        ("must be an integer", lambda ctx, v: v.x.element(slice(1))),
        ("`devmath.convert`", lambda ctx, v: ctx.run(v.x.set(v.x * v.single.element(0)))),
        ("`a.element`", lambda ctx, v: devmath.sum(v.x).store(v.y[0])),
        ("result is float64", lambda ctx, v: ctx.run(devmath.sum(v.x).store(v.single.element(0)))),
        ("must be `x.set(..)`", lambda ctx, v: devmath.together(v.x.set(0), devmath.sum(v.x))),
    ],
    devmath.WrongContextError: [
        ("add2: `b` belongs to another context", lambda ctx, v: ctx.add2(v.x, v.other.zeros(6))),
        ("the mask", lambda ctx, v: ctx.cfill_mask(v.x, 1, v.other.mask([0], 6))),
        ("run: ", lambda ctx, v: v.other.run(v.x.set(0))),
        ("`device_scalar1`", lambda ctx, v: ctx.run(v.x.set(v.other.device_scalar(1.0)))),
        ("`stream`", lambda ctx, v: ctx.on(v.other.create_stream())),
    ],
    devmath.OverlapError: [
        ("add2: ", lambda ctx, v: ctx.add2(v.x[1:], v.x[:-1])),
        ("run: ", lambda ctx, v: ctx.run(v.short.set(0), v.x[1:].set(v.x[:-1]))),
        ("overlaps", lambda ctx, v: ctx.run(v.c[:, 1:].set(v.c[:, :-1]))),
        ("overlaps", lambda ctx, v: ctx.run(v.c[:, :2].set(v.c[:, :2].T))),
        ("overlaps", lambda ctx, v: ctx.run(v.c[0].set(devmath.sum(v.c, 0)))),
        ("overlaps", lambda ctx, v: ctx.run(v.x.set(v.x / v.x.element(0)))),
        ("appears elsewhere", lambda ctx, v: ctx.run(devmath.sum(v.x).store(v.x.element(0)))),
    ],
    devmath.OutOfRangeError: [
        ("give a float", lambda ctx, v: ctx.run(v.x.set(v.x**2**31))),
        ("outside the range of int32", lambda ctx, v: ctx.cfill(v.whole, 2**31)),
        ("outside the range of int8", lambda ctx, v: ctx.cfill(v.tiny, np.int64(128))),
        ("outside the range of float64", lambda ctx, v: ctx.cfill(v.x, 10**5000)),
        ("outside the range of int8", lambda ctx, v: operator.setitem(v.tiny, ..., [0, 1, 2, 3, 4, 300])),
        ("no axis -3", lambda ctx, v: ctx.array(devmath.sum(v.c, -3))),
        ("no axis 2", lambda ctx, v: ctx.run(v.c.set(devmath.convert(devmath.index(2), float)))),
        ("no array has such an axis", lambda ctx, v: devmath.max(v.c, 300)),
        ("index 6", lambda ctx, v: v.x[6]),
        ("index 6", lambda ctx, v: v.x.element(6)),
        (f"index {2**70}", lambda ctx, v: v.x[2**70]),
        ("each of the 2 axes", lambda ctx, v: v.c.element(0)),
        ("too many subscripts", lambda ctx, v: v.c[..., ...]),
        ("too many subscripts", lambda ctx, v: v.x[0, 0]),
        ("each of the 2 axes once", lambda ctx, v: ctx.transpose(v.c, v.f, (0, 0))),
    ],
    devmath.NotContiguousError: [
        ("`.copy()`", lambda ctx, v: v.c[:, 1:].reshape(4)),
        ("a mask indexes", lambda ctx, v: ctx.cfill_mask(v.x[::-1], 0, v.mask)),
        ("a mask indexes", lambda ctx, v: ctx.run(v.x[::-1].at(v.mask).set(0))),
        ("a kernel takes", lambda ctx, v: ctx.launch(devmath.Kernel(CLEAR), 1, v.x[::2])),
        ('order="F"', lambda ctx, v: v.f.reshape(6)),
    ],
    devmath.ReadOnlyError: [
        ("rzero: `a`", lambda ctx, v: ctx.rzero(v.fixed)),
        ("rzero: `a`", lambda ctx, v: ctx.rzero(ctx.adopt(v.fixed)[1:].T.reshape(5))),
        ("vcross: `u3`", lambda ctx, v: ctx.vcross(v.y, ctx.zeros(6), v.fixed, *[ctx.zeros(6)] * 6)),
        ("add2s2_many: `y`", lambda ctx, v: ctx.add2s2_many(v.fixed, [v.y], [1])),
        ("keep_part: `a`", lambda ctx, v: ctx.keep_part(ctx.adopt(v.z, writable=False), "re")),
        ("transpose: `dst`", lambda ctx, v: ctx.transpose(v.fixed, v.y)),
        ("run: ", lambda ctx, v: ctx.run(v.y.set(0), v.fixed.set(0))),
        ("run: ", lambda ctx, v: ctx.run(v.fixed.at(v.mask).set(0))),
        ("run: ", lambda ctx, v: ctx.run(v.fixed.element(0).set(0))),
        ("run: ", lambda ctx, v: ctx.run(devmath.sum(v.y).store(v.fixed.element(0)))),
        ("assignment", lambda ctx, v: operator.setitem(v.fixed, 0, 1)),
        ("assignment", lambda ctx, v: operator.iadd(v.fixed, 1)),
        ("adopt", lambda ctx, v: ctx.adopt(v.fixed, writable=True)),
    ],
    devmath.InvalidArgumentError: [
        ("negative extent", lambda ctx, v: ctx.zeros((2, -1))),
        ('"C" or "F"', lambda ctx, v: ctx.zeros(2, order="K")),
        ('"re" or "im"', lambda ctx, v: ctx.keep_part(v.z, "real")),
        ("step cannot be zero", lambda ctx, v: v.x[::0]),
        ("slice indices", lambda ctx, v: v.x[0.5:]),
        ("axis 1 twice", lambda ctx, v: ctx.array(devmath.sum(v.c, (1, -1)))),
        ("a run to itself", lambda ctx, v: ctx.run(v.x[:3].set(devmath.sum(v.c, 0)), devmath.sum(v.c))),
        ("no element", lambda ctx, v: v.x[:0].argmin()),
        ("at least one", lambda ctx, v: devmath.together()),
        ("together", lambda ctx, v: ctx.run(devmath.together(v.x[:2].set(0), v.y.at(v.mask).set(0)))),
        ("no array appears", lambda ctx, v: ctx.run(devmath.sum(1.0))),
    ],
    devmath.LimitExceededError: [
        ("4096 operations", lambda ctx, v: ctx.run(v.x.set(doubled(v.y, 100)))),
        ("4096 operations", lambda ctx, v: ctx.run(v.x.set(negated(v.y, 5000)))),
        ("together: ", lambda ctx, v: devmath.together(*[v.x.set(0)] * 65)),
        ("64", lambda ctx, v: ctx.run(v.x.set(sum([1.0] * 65, v.y)))),
    ],
    devmath.OutOfMemoryError: [
        ("zeros: ", lambda ctx, v: ctx.zeros(2**57)),
        ("overflows 64 bits", lambda ctx, v: ctx.zeros((2**40, 2**40))),
    ],
    devmath.UnknownBackendError: [("metal", lambda ctx, v: devmath.Context("metal"))],
    devmath.UnavailableError: [("99", lambda ctx, v: devmath.Context("host:99"))],
}


@pytest.mark.parametrize(
    ("error", "text", "call"),
    [(error, *case) for error, cases in MISTAKES.items() for case in cases],
    ids=lambda value: value.__name__ if isinstance(value, type) else value if isinstance(value, str) else "",
)
def test_mistake(ctx, host, error, text, call):
    arrays = {name: ctx.array(values) for name, values in DATA.items()}
    fixed = ctx.adopt(arrays["x"], writable=False)
    with pytest.raises(devmath.Error) as caught:
        call(ctx, SimpleNamespace(**arrays, fixed=fixed, mask=ctx.mask([0, 2], 6), other=host))
    assert caught.type is error
    assert text in str(caught.value)
    for name, values in DATA.items():
        assert_same(arrays[name], values)
