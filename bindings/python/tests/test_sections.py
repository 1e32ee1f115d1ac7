"""Formulas, routines and reductions on random views, against NumPy."""

import numpy as np
import pytest

import devmath
import model
from checks import assert_same, sample
from views import Views, in_memory_order

wide = pytest.mark.wide


def cases(count):
    """A few cases of rank 3 run on every device. The others have any rank, and each may compile a kernel."""
    return pytest.mark.parametrize(
        ("seed", "shape"),
        [(0, (5, 3, 35)), *(pytest.param(seed, None, marks=wide) for seed in range(1, count))],
    )


seeds = pytest.mark.parametrize("seed", range(25))


@cases(60)
def test_a_formula_broadcasts_and_writes_only_its_view(ctx, seed, shape):
    views = Views(ctx, seed)
    shape, dtype = shape or views.shape(), ["float64", "float32", "int64"][seed % 3]
    (w, host_w), (x, host_x) = views.pair(shape, dtype), views.pair(shape, dtype)
    y, host_y = views.pair(views.narrowed(shape), dtype)
    w[...] = w - 3 * x * y
    with np.errstate(over="ignore"):
        host_w[...] = host_w - 3 * host_x * host_y
    views.check()


@wide
@seeds
def test_copies_to_from_and_between_views(ctx, seed):
    views = Views(ctx, seed)
    shape, dtype = views.shape(), ["int8", "complex128", "float32"][seed % 3]
    (x, host_x), (y, host_y) = views.pair(shape, dtype), views.pair(views.narrowed(shape), dtype)
    for copy in x, ctx.array(x), x.copy("F"), np.from_dlpack(x, device="cpu"):
        assert_same(copy, host_x)
    turned, host_turned = views.pair(shape[::-1], dtype)
    ctx.transpose(turned, x)
    host_turned[...] = host_x.T
    for ours, theirs in (y, host_y), [sample(shape, dtype)] * 2, [sample(y.shape, dtype)] * 2, (5, 5):
        x[...], host_x[...] = ours, theirs
        views.check()


@wide
@seeds
def test_named_routines(ctx, seed):
    views = Views(ctx, seed)
    shape = views.shape()
    (a, host_a), (b, host_b), (c, host_c) = map(views.pair, [shape, shape, views.narrowed(shape)])
    ctx.add3s2(a, b, c, 0.3, 0.7)
    host_a[...] = 0.3 * host_b + 0.7 * host_c
    ctx.add2s2_many(a, [b, c] * 5, [0.1] * 10)
    host_a += sum([host_b * 0.1, host_c * 0.1] * 5, 0.0)
    z, host_z = views.pair(shape, "complex64")
    ctx.keep_part(z, "im")
    host_z[...] = host_z.imag.copy()
    views.check()
    assert_same(ctx.glsc2(a, c), model.total(in_memory_order(host_a * host_c, host_a)))
    expected = [model.total(in_memory_order(host_a * v * host_c, host_a)) for v in (host_b, host_c)]
    assert_same(ctx.glsc3_many(a, [b, c], c), expected)


FOLDS = {
    "sum": model.total,
    "norm": model.norm,
    "min": lambda terms, _: terms.min(initial=np.inf),
    "max": lambda terms, _: terms.max(initial=-np.inf),
}


@cases(80)
def test_each_result_along_axes_is_the_reduction_of_its_slice(ctx, seed, shape):
    views, name, exact, keepdims = Views(ctx, seed), list(FOLDS)[seed % 4], seed % 5 == 1, seed % 3 == 1
    shape, axes = (shape, (0, -1)) if shape else (found := views.shape(), views.axes(len(found)))
    (x, host_x), (y, host_y) = views.pair(shape), views.pair(views.narrowed(shape))
    terms, expected = np.asarray(host_x * host_y), np.zeros(host_x.sum(axes).shape)
    reduced = [axis % len(shape) for axis in axes]
    for kept in np.ndindex(expected.shape):
        indices = iter(kept)
        key = (*(slice(None) if axis in reduced else next(indices) for axis in range(len(shape))), ...)
        expected[kept] = FOLDS[name](in_memory_order(terms[key], host_x[key]), exact)
    expected = expected.reshape(host_x.sum(axes, keepdims=keepdims).shape)
    reduction = getattr(devmath, name)(x * y, axis=axes, keepdims=keepdims)
    results, host_results = views.pair(expected.shape)
    ctx.run(results.set(reduction), exact=exact)
    host_results[...] = expected
    views.check()
    assert_same(ctx.array(reduction, exact=exact), expected)


@wide
def test_an_assigned_reduction_may_overlap_or_be_broadcast(ctx):
    a = sample((4, 5), "int64") >> 40
    u = ctx.array(a)
    u[0], a[0] = devmath.sum(u, axis=0), a.sum(0)
    assert_same(u, a)
    u[:, :2], a[:, :2] = devmath.dot(u, 2, -1, keepdims=True), (2 * a).sum(-1, keepdims=True)
    u[1:3, 3], a[1:3, 3] = devmath.min(u), a.min()
    assert_same(u, a)
    assert_same(ctx.array(devmath.sum(u < 0, 1)), (a < 0).sum(1))
    assert_same(ctx.array(devmath.max(u)), a.max())


@wide
@seeds
def test_an_index_along_each_axis(ctx, seed):
    views = Views(ctx, seed)
    x, host_x = views.pair(views.shape(1 + seed % 7), "int64")
    for axis in range(-x.ndim, x.ndim, 3):
        x[...], host_x[...] = devmath.index(axis), np.indices(x.shape)[axis]
        views.check()


@wide
@seeds
def test_the_first_extreme_is_numpys(ctx, seed):
    views = Views(ctx, seed)
    x, host_x = views.pair(tuple(max(extent, 1) for extent in views.shape()))
    # Few values make ties.
    x[...] = host_x[...] = views.random.choice([-1.0, -0.0, 0.0, 2.0, np.nan][: 3 + seed % 3], x.shape)
    for array in x, x.copy("C"), x.copy("F"):
        assert (array.argmin(), array.argmax()) == (host_x.argmin(), host_x.argmax())
    assert (ctx.argmin(abs(x)), ctx.argmax(-x)) == (abs(host_x).argmin(), (-host_x).argmax())


@wide
@seeds
def test_an_assignment_whose_sides_overlap_reads_first(ctx, seed):
    for u in (pair := (views := Views(ctx, seed)).pair((6, 6))):
        u[1:] = u[:-1]
        u[:, :-1] = u[:, 1:] - 0.5 * u[:, :-1]
        u += u.T
        u[::-1] *= u[2]
        u[...] = u[3]
        u /= u[1, 1]
    assert_same(*pair)
    views.check()


@wide
def test_disjoint_parts_of_one_array_run_together(ctx):
    a = sample((6, 8))
    u = ctx.array(a)
    ctx.run(u[:, ::2].set(2 * u[:, 1::2]))
    ctx.run(u[:, 0].set(u[:, -2]), u[:, -1].set(u[:, 1]))
    a[:, ::2] = 2 * a[:, 1::2]
    a[:, 0], a[:, -1] = a[:, -2], a[:, 1]
    assert_same(u, a)


@wide
def test_orders_and_a_square_with_its_transpose_pair_by_index(ctx):
    a, b = sample((5, 5)), sample((5, 5), seed=1)
    c, f = ctx.array(a), ctx.array(b, order="F")
    assert_same(ctx.array(c - c.T * f), a - a.T * b)
    ctx.add2(f, c)
    assert_same(f, b + a)


@wide
def test_a_view_pairs_with_a_masks_entries(ctx):
    a, b, positions = sample(9), sample((4, 2), seed=1), [7, 0, 2, 5]
    x, y, mask = ctx.array(a), ctx.array(b), ctx.mask(positions, 9)
    ctx.masked_gather_copy(y[::-1, 0], x, mask)
    ctx.run(x.at(mask).set(y[:, 1]))
    b[::-1, 0] = a[positions]
    a[positions] = b[:, 1]
    assert_same(x, a)
    assert_same(y, b)
    assert_same(ctx.array(x.at(mask)), a[positions])


@wide
def test_contiguous_arrays_may_have_more_than_seven_axes(ctx):
    a = sample((2,) * 9)
    x = ctx.array(a)
    x += x * x
    assert_same(x, a + a * a)
    assert x.argmax() == (a + a * a).argmax()
    with pytest.raises(devmath.LimitExceededError, match="`reshape`"):
        x += x.T


@wide
def test_an_offset_past_32_bits(host, tmp_path):
    # Only the pages that are touched take room.
    whole = np.memmap(tmp_path / "sparse", np.int8, "w+", shape=(3, 2**31 + 8))
    u = host.adopt(whole)
    u[:, -4:-1] = np.int8([[1], [2], [3]])
    u[::-1, 1:3] = u[:, -3:-1]
    assert whole[:, :4].tolist() == [[0, 3, 3, 0], [0, 2, 2, 0], [0, 1, 1, 0]]
    assert u[2, -5:].numpy().tolist() == [0, 3, 3, 3, 0]
