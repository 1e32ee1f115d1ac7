"""Formulas, statements and errors as Python objects."""

import copy
import gc
import operator
import pickle
import weakref
from typing import Any

import numpy as np
from transcript import samples, show

import devmath

KINDS = [
    "x",
    "x[1:]",
    "x.at(mask)",
    "x + 1",
    "-x",
    "x < 1",
    "dm.index()",
    "dm.convert(x, 'int8')",
    "dm.sum(x)",
]
CLASSES = "(dm.Formula, dm.Place, dm.Array, dm.Statement)"
RELATIONS = [
    *(f"[isinstance({kind}, c) for c in {CLASSES}]" for kind in [*KINDS, "used(x.set(1))", "np.ones(4) * x"]),
    f"[[issubclass(c, base) for base in {CLASSES}] for c in {CLASSES}]",
    f"[(c.__module__, c.__name__) for c in {CLASSES}]",
    "[hasattr(f, 'set') for f in (x, x.at(mask), x + 1)]",
    "dm.Array()",
    "+x is x",
    "ctx.run(dm.sum(dm.Formula.__add__(x, 1)), dm.Place.set(x, 2)), x",
]
PROTOCOLS = [
    "bool(x)",
    "bool(x == x)",
    "x in [1]",
    "hash(x)",
    "hash(x + 1)",
    "x == None, x != 'x'",
    "x < None",
    "x == [1, 2]",
    "(1, 2) * x",
    "x + 'x'",
    "x + Reflected(), x.at(mask) * Reflected()",
    "x + dm.sum(x)",
    *(f"operator.{update}(x, 1)" for update in ("iadd", "isub", "imul", "itruediv")),
    "operator.iadd(x.at(mask), 1)",
    "ctx.run(dm.sum(operator.iadd(x * 2, 1)))",
    "operator.iadd(np.ones(4), x)",
    "np.asarray(x + 1)",
    "np.sqrt(x)",
    "bool(dm.sum(x))",
    "float(dm.sum(x))",
    "dm.sum(x) < 1",
    "dm.sum(x) == 1",
    "hash(dm.sum(x))",
    "pickle.dumps(x)",
    "copy.copy(x)",
    "ctx.run(dm.sum(copy.copy(x + 1)), copy.copy(dm.max(x)))",
    "all(type(repr(thing)) is str for thing in (ctx, x, mask, x + 1, dm.sum(x)))",
    # A mistake shows in the run, and not where the formula is built.
    "isinstance(x + ctx.zeros(3, 'int32') + 1j + dm.sqrt('x') + x.at(None), dm.Formula)",
    # A store that is dropped without a run warns, and one in a refused run does not.
    "x.set(1) is None",
    "dm.sum(x) is None",
    "ctx.run(x.set(1j), [x.set(2)])",
]
LIFETIMES = [
    "[weakref.ref(thing)() is thing for thing in (x, ctx, mask, ctx.create_stream())]",
    "lives(lambda: ctx.zeros(4), lambda a: a + 1)",
    "lives(lambda: ctx.zeros(4), lambda a: a.at(mask))",
    "lives(lambda: ctx.zeros(4), lambda a: used(x.set(a)))",
    "lives(lambda: ctx.zeros(4), lambda a: ctx.run(dm.sum(a)))",
    "lives(lambda: ctx.mask([0], 4), lambda m: used(dm.sum(x.at(m))))",
    "lives(lambda: np.ones(4), lambda a: used(dm.sum(x * a)))",
    "lives(lambda: np.ones(4), lambda a: ctx.run(dm.sum(x * a)))",
    "lives(lambda: np.ones(4), ctx.adopt)",
    "lives(lambda: dm.Context('host'), lambda c: c.run(dm.sum(c.zeros(4))))",
    "lives(lambda: np.ones(4).view(Holder), lambda a: setattr(a, 'kept', dm.sum(x * a)))",
]
ERRORS = [
    "Compile",
    "Device",
    "Exchange",
    "InvalidArgument",
    "LengthMismatch",
    "LimitExceeded",
    "NotContiguous",
    "OrderMismatch",
    "OutOfMemory",
    "OutOfRange",
    "Overlap",
    "ReadOnly",
    "TypeMismatch",
    "Unavailable",
    "UnknownBackend",
    "Unsupported",
    "WrongContext",
]


class Reflected:
    """Another library's operand, which gets its turn if a formula declines."""

    def __radd__(self, other: object) -> str:
        return "reflected"

    __rmul__ = __radd__


class Holder(np.ndarray):
    """An array that can keep a formula of itself, which makes a cycle."""


def lives(make: Any, hold: Any) -> tuple[bool, bool]:
    """Whether an object lives while what `hold` makes of it does, and whether it lives after that."""
    thing = make()
    reference, holder = weakref.ref(thing), hold(thing)
    del thing
    gc.collect()
    while_held = reference() is not None
    del holder
    gc.collect()
    return while_held, reference() is not None


def run(_: devmath.Context) -> None:
    # NumPy's arrays take part.
    ctx = devmath.Context("host")

    def used(statement: devmath.Statement) -> devmath.Statement:
        ctx.run(statement)
        return statement

    def names() -> dict[str, Any]:
        modules = {module.__name__: module for module in (copy, operator, pickle, weakref)}
        helpers = {"used": used, "lives": lives, "Reflected": Reflected, "Holder": Holder}
        return {
            "ctx": ctx,
            "x": ctx.array(samples(1, count=4)),
            "mask": ctx.mask([3, 0], 4),
            **modules,
            **helpers,
        }

    show(RELATIONS + PROTOCOLS + LIFETIMES, names)
    bases = devmath.Error, ValueError, TypeError, IndexError, RuntimeError, MemoryError, BufferError
    for name in ERRORS:
        error = getattr(devmath, f"{name}Error")
        print(f"{name}Error:", *(base.__name__ for base in bases if issubclass(error, base)))
