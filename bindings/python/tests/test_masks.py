"""The masked routines, against a serial loop."""

import inspect

import numpy as np
import pytest

import devmath
from checks import assert_same, in_types, sample
from model import Value, stored
from rows import MASKED

N = 50
MASKS = {
    "repeats": np.random.default_rng(0).integers(0, N - 5, 3 * N),
    "distinct": np.random.default_rng(0).permutation(N)[:20],
    "empty": [],
}


@pytest.mark.parametrize("kind", ["repeats", "empty", pytest.param("distinct", marks=pytest.mark.wide)])
@pytest.mark.parametrize(("name", "dtype"), in_types({name: row[0] for name, row in MASKED.items()}))
def test_routine(ctx, name, dtype, kind):
    _, step, scalar_count, packed = MASKED[name]
    indices, names = MASKS[kind], list(inspect.signature(step).parameters)
    scalars = dict.fromkeys(names[len(names) - scalar_count :], ())
    shapes = scalars | dict.fromkeys(packed.split(), len(indices))
    data = {key: sample(shapes.get(key, N), dtype, seed) for seed, key in enumerate(names)}
    arguments = {key: values if key in scalars else ctx.array(values) for key, values in data.items()}

    getattr(ctx, name)(*arguments.values(), ctx.mask(indices, N))

    for i, p in enumerate(indices):
        places = dict.fromkeys(names, p) | scalars | dict.fromkeys(packed.split(), i)
        for key, value in zip(names, step(*(Value(data[key][places[key]]) for key in names)), strict=False):
            data[key][places[key]] = stored(value, dtype)
    for key in names:
        assert_same(arguments[key], data[key])


@pytest.mark.parametrize(
    ("indices", "base"),
    [
        ([3, 0], 0),
        ((4, 1), 1),
        (range(3, -1, -3), 0),
        (np.uint8([3, 0]), 0),
        (np.array([4, 1], ">i4"), 1),
        (np.array([0, 9, 3])[::-2], 0),
    ],
)
def test_indices_of_any_type_and_base(ctx, indices, base):
    mask, picked = ctx.mask(indices, 4, base), ctx.zeros(2)
    assert (len(mask), mask.n) == (2, 4)
    ctx.masked_gather_copy(picked, ctx.array([10.0, 11.0, 12.0, 13.0]), mask)
    assert_same(picked, [13.0, 10.0])


@pytest.mark.parametrize("order", ["C", "F"])
def test_indices_count_places_in_memory(ctx, order):
    a, picked = sample((3, 4)), ctx.zeros(2)
    ctx.masked_gather_copy(picked, ctx.array(a, order=order), ctx.mask(ctx.array([1, 7]), 12))
    assert_same(picked, a.ravel(order)[[1, 7]])


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (([4], 4), devmath.OutOfRangeError),
        (([-1], 4), devmath.OutOfRangeError),
        (([0], 4, 1), devmath.OutOfRangeError),
        (([2**32], 4), devmath.OutOfRangeError),
        ((np.uint64([2**64 - 1]), 4), devmath.OutOfRangeError),
        (([0], -1), devmath.OutOfRangeError),
        (([0], 2**70), devmath.OutOfRangeError),
        (([0], 2**40), devmath.LimitExceededError),
        (([0.0], 4), devmath.TypeMismatchError),
        (([True, False], 4), devmath.LengthMismatchError),
        (([0],), devmath.TypeMismatchError),
        (([[0]], 4), devmath.TypeMismatchError),
        (([0], 4.0), devmath.TypeMismatchError),
    ],
)
def test_a_bad_mask_is_refused(ctx, arguments, error):
    with pytest.raises(error, match=r"^mask: "):
        ctx.mask(*arguments)
