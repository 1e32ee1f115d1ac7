"""Formulas: their bits, the types that scalars take, and what is refused."""

from fractions import Fraction
from functools import partial, reduce
from typing import Any

import numpy as np
from transcript import TYPES, N, repeats, samples, show

import devmath

# Each runs in every type, or is refused in those that lack an operation.
IN_EVERY_TYPE = [
    "run(x.set(y), y.set(3), dm.sum(w))",
    "run(x.set(x + 3 * w - y * w), y.set(-x * (2 - +y)), dm.sum(x), dm.dot(x=x, y=y))",
    "run(x.set(y / w + 2 / (y * y + 1)))",
    "run(x.set(dm.quotient(x=y, y=w) + dm.quotient(7, y)))",
    "run(x.set(dm.minimum(x=abs(x), y=y) - dm.maximum(x=dm.abs(x=w), y=3)), dm.min(x=x), dm.max(x=x * y))",
    "run(x.set(dm.sqrt(x=abs(w))), dm.norm(x=x - y))",
    "run(x.set(dm.conj(z=x) * y), dm.sum(dm.re(z=x) - 2 * dm.im(z=y)))",
    "run(x.set(dm.select(condition=some, then=3, otherwise=y)), dm.sum(x=x != y))",
    "run(dm.sum((x < y) + 2 * (x <= 3) + 4 * (w > y) + 8 * (3 >= w)))",
    "run([dm.sum(dm.convert(x=w, dtype=dtype)) for dtype in TYPES])",
    "run(x.set(value=dm.convert(dm.index(), x.dtype)), y.at(mask=once).set(w.at(often)))",
    "run(x.at(often).set(x.at(often) + y * w.at(once)), dm.sum(y))",
    "run(x.set(x * w), dm.sum(x), dm.dot(y, w), exact=True)",
]

# Each meets an array of every type.
SCALARS = [
    "3",
    "True",
    "300",
    "2**31",
    "-(2**63)",
    "2**70",
    "10**400",
    "0.1",
    "2.0",
    "-0.0",
    "1e300",
    "float('nan')",
    "0.1 + 2j",
    "2 + 0j",
    "Fraction(1, 3)",
    "np.int8(3)",
    "np.uint64(2**63)",
    "np.float16(0.1)",
    "np.float32(0.1)",
    "np.float64(0.1)",
    "np.complex64(0.1j)",
    "np.True_",
    "np.array(0.1)",
    "np.array(3)",
    "'3'",
    "None",
    "[3]",
]

# Scalars that meet only scalars. They run with arrays of int32, float32 and complex128.
UNTYPED = [
    "run(x.set(y), dm.sum(1), dm.sum(0.1), dm.sum(1j), dm.max(np.float32(0.1)), dm.min(np.int8(3)))",
    "run(x.set(dm.select(1, 16777217, 2) + 1))",
    "run(x.set(dm.select(some, 1, 0.1) * y))",
    "run(x.set(dm.select(some, 1, 2) / 3))",
    "run(dm.sum(dm.select(some, 1, 2)), dm.sum(dm.select(some, 1, 0.1)))",
    "run(dm.sum(dm.select(some, 1, 2) / 3), dm.sum(dm.select(some, 1, 2) < 1.5))",
    "run(x.set(dm.sqrt(2) * y))",
    "run(x.set(y), dm.sum(dm.sqrt(2.0)))",
    "run(x.set(y), dm.sum(dm.sqrt(2)))",
    "run(x.set(dm.minimum(1, 2) - dm.abs(-3)))",
    "run(x.set(dm.conj(2)))",
    "run(x.set(y), dm.sum(dm.re(0.1)), dm.sum(dm.im(2 + 0.1j)))",
    "run(x.set(dm.quotient(7, 2)))",
    "run(x.set(y), dm.sum(dm.quotient(-7, 2)))",
    "run(x.set(dm.convert(2.7, x.dtype) + dm.convert(2**40 + 1, x.dtype)))",
    "run(x.set(dm.select(0.5, x, y)))",
    "run(x.set(y), dm.dot(2, 0.1), dm.max(dm.index() * 2**40))",
    "run(x.set((f := dm.maximum(1, 0.1)) * y), dm.sum(f * dm.convert(w, 'float64')))",
]

# These run in float64.
RUNS = [
    "run(), run([]), run(x.set(y)), run([x.set(y)]), run([dm.sum(x)]), run((dm.sum(x),))",
    "run(dm.min(x), [x.set(w), (dm.min(x), [dm.max(y)])])",
    "run(x.set(y - (w - x)), y.set(y / (w * x) - (w + y) * -(-x)))",
    "run(dm.sum((x < y) == (y < w)), dm.sum(-(x < y)))",
    "run(x[1:-1].set(w[:-2] - 2.0 * w[1:-1] + w[2:]))",
    "run(x[3].set(y[4] * w[5]), dm.sum(y[0]))",
    "run(x[:0].set(y[:0]), dm.sum(x[:0]), dm.min(x[:0]), dm.max(x[:0]))",
    "run(x.reshape((100, 11)).T.set(dm.convert(dm.index(), float) * w.reshape((100, 11)).T))",
    "run(x.set(x[:] + y), dm.sum(x[...] * x))",
    "run(x.at(often).set(w), y.at(once).set(0.1))",
    "run(x.set((f := y * w) * f + f), y.set(f), dm.sum(f))",
    "[run(s, t) for s, t in [(x.set(x * 0.3 + y), dm.sum(x))] * 3]",
    "[(run(s), ctx.cadd(x, 0.1), run(s), run(s, exact=True)) for s in [dm.dot(x, w)]]",
    "[run(a.set(a + s * b), dm.sum(b)) for a, b, s in [(x, y, 1), (x, x, 0.1), (y, x, -0.0), (x, y, 2)]]",
    "[(run(s := dm.sum(x * c)), c.fill(0.3), run(s)) for c in [np.array(0.1)]]",
    "ctx.on(ctx.create_stream()).run(x.set(y), dm.sum(x))",
    "run(x.set(sum([y, w] * 32)))",
    "run(dm.sum(sum(k * x[k : k + 9] for k in range(32))))",
    "run(dm.sum(reduce(lambda f, k: x[k : k + 9] - f, range(1, 64), x[:9])))",
    "run([dm.sum(x[k : k + 9]) for k in range(32)])",
]
MISTAKES = [
    "run(x)",
    "run(x + y)",
    "run(None)",
    "run(dm.sum(dm.sum(x)))",
    "run(dm.sum(1))",
    "run(dm.sum('x'))",
    "run(x.set([1.0] * N))",
    "run(x.set(y < w))",
    "run(x.set(y + dm.convert(w, 'float32')))",
    "run(x.set(dm.select(y, x, w)))",
    "run(x.set(y[1:]))",
    "run(x.set(y[0]))",
    "run(x.set(y), dm.sum(w[1:]))",
    "run(x.reshape((100, 11)).set(y))",
    "run(x.reshape((100, 11)).set(y.reshape((11, 100)).T))",
    "run(x[1:].set(x[:-1]))",
    "run(x.set(x.at(once)))",
    "run(x.at(once).set(x.at(often)))",
    "run(x.at(once).set(y), dm.sum(x.at(once)))",
    "run(x[1:].at(once).set(y))",
    "run(x.set(y.at([0] * N)))",
    "run(x.set(cpu.zeros(N)))",
    "run(x.set(y.at(cpu.mask(range(N), N))))",
    "run(x.set(y), y.set(1j))",
    "dm.convert(x, 'uint8')",
    "run(dm.sum(sum(x[k : k + 9] for k in range(65))))",
    "run([dm.sum(x * k) for k in range(33)])",
    "run(x.set(reduce(lambda f, _: f * y + w, range(50_000), x)))",
    "run(x.set(reduce(lambda f, _: f * f, range(5000), x)))",
]

# NumPy's own arrays, on `host`. `fixed` is read-only.
FOREIGN = [
    "run(x.set(theirs))",
    "run(x.set(theirs * y + y / theirs - (theirs - w)), dm.sum(theirs < y), dm.sum(theirs == y))",
    "run(dm.sum(theirs), dm.dot(theirs, fixed), dm.max(dm.sqrt(dm.abs(fixed))))",
    "run(x.set(dm.select(theirs.astype('int32'), theirs, dm.convert(theirs.astype('float32'), float))))",
    "run(x[1:].set(y[1:] + theirs[1:] - theirs[:-1]))",
    "run(x.set(y), dm.sum(np.from_dlpack(x)))",
    "[(theirs.fill(0.1), run(s)) for s in [dm.sum(theirs * y)]]",
    "run(ctx.adopt(theirs).set(theirs + y)), theirs",
    "run(ctx.adopt(fixed).set(y))",
    "run(ctx.adopt(fixed).at(once).set(y))",
    "run(x[1:].set(np.from_dlpack(x)[:-1]))",
    "run(x.set(y + theirs[::-1]))",
    "run(x.set(y + theirs[1:]))",
    "run(x.set(y + theirs[:1]))",
    "run(x.set(y + theirs.astype('float32')))",
    "run(x.set(y + theirs.astype('>f8')))",
    "run(x.set(dm.select(theirs > 0, y, w)))",
    "run(x.set(np.ma.masked_less(theirs, 0)))",
]


def names(ctx: devmath.Context, cpu: devmath.Context, dtype: str) -> dict[str, Any]:
    x, y, w = (ctx.array(samples(seed, dtype)) for seed in (1, 2, 3))
    theirs, fixed = samples(4, dtype), samples(5, dtype)
    fixed.flags.writeable = False
    return {
        "ctx": ctx,
        "cpu": cpu,
        "run": ctx.run,
        "x": x,
        "y": y,
        "w": w,
        "theirs": theirs,
        "fixed": fixed,
        "once": ctx.mask((np.arange(N) * 7 + 3) % N, N),
        "often": repeats(ctx),
        # It holds at a few positions.
        "some": w.at(repeats(ctx)) == w,
        "N": N,
        "TYPES": TYPES,
        "Fraction": Fraction,
        "reduce": reduce,
    }


def run(ctx: devmath.Context) -> None:
    cpu = devmath.Context("host")
    stored = "np.append(x.numpy(), y.numpy())"
    for dtype in TYPES:
        fresh = partial(names, ctx, cpu, dtype)
        show(IN_EVERY_TYPE, fresh, f"{dtype} ", stored)
        show([f"run(x.set({s})) or x" for s in SCALARS], fresh, f"{dtype} ")
    for dtype in "int32", "float32", "complex128":
        fresh = partial(names, ctx, cpu, dtype)
        show([f"run(x.set(({s}) - y * ({s}))) or x" for s in SCALARS], fresh, f"{dtype} ")
        show(UNTYPED, fresh, f"{dtype} ", "x")
    show(RUNS + MISTAKES, partial(names, ctx, cpu, "float64"), then=stored)
    show(FOREIGN, partial(names, cpu, ctx, "float64"), then="x")
