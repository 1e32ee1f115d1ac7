"""Making arrays, their views, assignment and transposed copies."""

import itertools

import numpy as np
import pytest

import devmath
from checks import ELEMENTS, assert_same, sample


def unaligned(a):
    copy = np.zeros(a.nbytes + 1, np.uint8)[1:].view(a.dtype).reshape(a.shape)
    copy[...] = a
    return copy


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("dtype", ELEMENTS)
def test_a_round_trip_keeps_every_bit_and_the_order(ctx, dtype, order):
    raw = np.random.default_rng(0).bytes(6000 * np.dtype(dtype).itemsize)
    a = np.frombuffer(raw, dtype).reshape((10, 20, 30), order=order)
    array = ctx.array(a)
    assert (array.shape, array.dtype, array.order) == (a.shape, a.dtype, order)
    assert (array.ndim, array.size, array.nbytes, len(array)) == (a.ndim, a.size, a.nbytes, len(a))
    assert array.writable
    assert array.numpy().strides == a.strides
    assert_same(array, a)


@pytest.mark.parametrize(
    "change",
    [
        lambda a: a[::2],
        lambda a: a[:, 1:3],
        lambda a: a[::-1, :, ::-1],
        lambda a: a.transpose(1, 0, 2),
        lambda a: np.broadcast_to(a[0, 0], (3, 6)),
        lambda a: a.astype(a.dtype.newbyteorder()),
        lambda a: a.astype(a.dtype.newbyteorder()).T[::-1],
        lambda a: (a + 1j).real,
        unaligned,
    ],
)
def test_any_numpy_layout_is_copied_by_value(ctx, change):
    a = change(sample((4, 5, 6)))
    expected = np.array(a.tolist())
    assert_same(ctx.array(a), expected)
    for order in "CF":
        array = ctx.zeros(a.shape, order=order)
        array[...] = a
        assert_same(array, expected)


def test_array_and_numpy_are_copies(ctx):
    a = np.ones(3)
    first = ctx.array(a)
    second = ctx.array(first)
    a[0] = first.numpy()[1] = second[2] = 9
    assert_same(first, np.ones(3))


def test_zeros_clears_memory_that_was_used(ctx):
    ctx.array(np.ones((30, 40)))
    array = ctx.zeros((30, 40), order="F")
    assert array.order == "F"
    assert_same(array, np.zeros((30, 40)))


def test_array_converts_and_reorders(ctx, host):
    a = sample((3, 4))
    for source in a, a.tolist(), ctx.array(a), host.array(a):
        assert_same(ctx.array(source, "float32"), a.astype("float32"))
        reordered = ctx.array(source, order="F")
        assert reordered.order == "F"
        assert_same(reordered, a)
    assert_same(ctx.array(np.uint8([200]), "int16"), np.int16([200]))
    assert_same(np.array(ctx.array(a)), a)


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_view_is_numpys(ctx, order):
    a = np.array(sample((3, 4, 5)), order=order)
    array = ctx.array(a)
    subscripts = [1, -1, slice(None), slice(1, 3), slice(2, 3), slice(2, 2), *np.s_[::2, ::-1]]
    others = [..., (..., 2), (1, ..., 2), (), None, (1, None, ..., None), np.s_[:: 2**62, -(2**70) :: -1]]
    for key in [*itertools.product(subscripts, repeat=3), *subscripts, *others]:
        expected = np.asarray(a[key])
        assert array[key].contiguous == expected.flags.forc
        # Each form of a copy with gaps is a kernel.
        if expected.flags.forc or ctx.backend == "host":
            assert_same(array[key], expected)


def test_views_share_memory_and_keep_it(ctx):
    a, array = np.zeros((3, 4)), ctx.zeros((3, 4))
    for x in a, array:
        x[1] = 1.0
        x.T[:, 2] = [2.0, 3.0, 4.0, 5.0]
        x.reshape((-1, 2))[0, 1] = 6.0
    rows = list(array)
    del array, x
    ctx.zeros((3, 4))
    assert_same([row.numpy() for row in rows], a)


def test_assignment_reads_all_of_an_overlapping_source_first(ctx):
    a = sample(100_000)
    array = ctx.array(a)
    array[1:] = array[:-1]
    # On the CPU this source is the array's own memory.
    array[:-3] = (np.asarray(array) if ctx.backend in ("host", "reference") else array.numpy())[3:]
    a[1:] = a[:-1]
    a[:-3] = a[3:]
    assert_same(array, a)


@pytest.mark.parametrize("orders", ["CC", "CF", "FC", "FF"])
@pytest.mark.parametrize(
    "shape", [(), (7,), (37, 70), (3, 0, 2), (5, 1, 33), pytest.param((2, 3, 4, 5), marks=pytest.mark.wide)]
)
def test_transpose_with_every_permutation(ctx, shape, orders):
    a = sample(shape)
    src = ctx.array(a, order=orders[0])
    for axes in [None, *itertools.permutations(range(-len(shape), 0))]:
        expected = np.transpose(a, axes)
        dst = ctx.zeros(expected.shape, order=orders[1])
        ctx.transpose(dst, src, axes)
        assert_same(dst, expected)


@pytest.mark.wide
@pytest.mark.parametrize("dtype", ELEMENTS)
def test_transpose_at_rank_7_in_every_type(ctx, dtype):
    a, axes = sample((2, 3, 2, 4, 2, 3, 5), dtype), (6, 0, 5, 1, 4, 2, 3)
    dst = ctx.zeros(a.transpose(axes).shape, dtype)
    ctx.transpose(dst, ctx.array(a), axes)
    assert_same(dst, a.transpose(axes))


def test_transpose_in_place(ctx):
    a = sample((70, 70))
    array = ctx.array(a)
    ctx.transpose(array, array)
    assert_same(array, a.T)


def test_axes_that_stay_together_count_as_one(ctx):
    a, axes = sample((2,) * 9), (*range(4, 9), *range(4))
    src, dst = ctx.array(a), ctx.zeros(a.shape)
    ctx.transpose(dst, src, axes)
    with pytest.raises(devmath.LimitExceededError, match=r"^transpose: "):
        ctx.transpose(dst, src)
    assert_same(dst, a.transpose(axes))


def test_trimming_gives_freed_memory_back(ctx):
    ctx.trim_pool()
    ctx.zeros(1000)
    assert ctx.trim_pool() >= 8000
    assert ctx.trim_pool() == 0
