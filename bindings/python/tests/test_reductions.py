"""Ordered sums against a model of the tree, and exact ones against `math.fsum` and fractions."""

import inspect

import numpy as np
import pytest

import model
from checks import NUMBERS, assert_same, in_types, sample
from model import Value
from rows import REDUCTIONS

# Both sides of a row and of a chunk, and chunks that pair unevenly.
LENGTHS = [0, 1, 31, 33, 1024, 1025, 7 * 1024 + 5]

either_sum = pytest.mark.parametrize("exact", [False, True], ids=["ordered", "exact"])


def each_of(*folds):
    types = {name: row[0] for name, row in REDUCTIONS.items() if row[2] in folds}
    return pytest.mark.parametrize(("name", "dtype"), in_types(types))


def operands_and_terms(ctx, name, dtype):
    term = REDUCTIONS[name][1]
    for n in LENGTHS:
        data = [sample(n, dtype, seed) for seed in range(len(inspect.signature(term).parameters))]
        yield map(ctx.array, data), term(*map(Value, data)).data


@either_sum
@each_of("sum", "norm")
def test_sum(ctx, name, dtype, exact):
    fold = model.total if REDUCTIONS[name][2] == "sum" else model.norm
    for operands, terms in operands_and_terms(ctx, name, dtype):
        found = getattr(ctx, name)(*operands, exact=exact)
        assert isinstance(found, np.generic)
        assert_same(found, fold(terms, exact))


@either_sum
@pytest.mark.parametrize("count", [0, 3, pytest.param(40, marks=pytest.mark.wide)])
@pytest.mark.parametrize(("name", "dtype"), in_types({"glsc3_many": NUMBERS}))
def test_glsc3_many(ctx, name, dtype, count, exact):
    w, c, *vs = (sample(1100, dtype, seed) for seed in range(count + 2))
    found = getattr(ctx, name)(ctx.array(w), map(ctx.array, vs), ctx.array(c), exact=exact)
    assert_same(found, [model.total((Value(w) * v * c).data, exact) for v in vs])


@each_of("max", "min")
def test_extreme(ctx, name, dtype):
    integers = np.dtype(dtype).kind == "i"
    lowest, highest = (np.iinfo(dtype).min, np.iinfo(dtype).max) if integers else (-np.inf, np.inf)
    for operands, terms in operands_and_terms(ctx, name, dtype):
        expected = terms.max(initial=lowest) if REDUCTIONS[name][2] == "max" else terms.min(initial=highest)
        assert_same(getattr(ctx, name)(*operands), expected)


def test_nan_wins_and_zeros_are_ordered(ctx):
    assert np.isnan(ctx.glmax(ctx.array([1.0, np.nan, 2.0])))
    assert_same(ctx.glmax(ctx.array([-0.0, 0.0, -0.0])), 0.0)
    assert_same(ctx.glsum(ctx.array([-0.0, -0.0])), -0.0)


def test_the_tree_follows_memory_and_an_exact_sum_does_not(ctx):
    a = sample((300, 500))
    ordered = {order: model.total(a.ravel(order)) for order in "CF"}
    exact = model.total(a.ravel(), exact=True)
    assert len({*ordered.values(), exact}) == 3, "the data must tell the sums apart"
    for order in "CF":
        array = ctx.array(a, order=order)
        assert_same(ctx.glsum(array, exact=True), exact)
        assert_same(ctx.glsum(array), ordered[order])


def test_an_exact_float32_sum_is_rounded_once(ctx):
    # In float64 this is a tie between two values of float32.
    terms = np.float32([1, 2.0**-24, 2.0**-80])
    assert_same(model.total(terms, exact=True), np.float32(1 + 2.0**-23))
    assert_same(ctx.glsum(ctx.array(terms), exact=True), np.float32(1 + 2.0**-23))
