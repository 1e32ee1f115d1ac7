"""Random views, each of an array on the device and of its twin in NumPy, with guard cells all around."""

import numpy as np

from checks import assert_same, sample


class Views:
    """Makes pairs of views, and checks afterwards that their whole arrays still agree."""

    def __init__(self, ctx, seed):
        self.ctx, self.random, self.wholes = ctx, np.random.default_rng(seed), []

    def shape(self, rank=None):
        rank = self.random.integers(0, 8) if rank is None else rank
        extents = [0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3] if rank > 3 else [0, 1, 1, 2, 3, 4, 5, 7, 9, 17, 35]
        return tuple(self.random.choice(extents, rank).tolist())

    def narrowed(self, shape):
        """One that broadcasts to `shape`."""
        dropped = self.random.integers(0, len(shape) + 1) if self.random.random() < 0.3 else 0
        return tuple(1 if self.random.random() < 0.25 else extent for extent in shape[dropped:])

    def axes(self, rank):
        chosen = self.random.permutation(rank)[: self.random.integers(0, rank + 1)]
        return tuple(int(axis - rank * self.random.integers(2)) for axis in chosen)

    def pair(self, shape, dtype="float64"):
        """Views of this shape, with steps of either sign and their axes in any order."""
        random, axes = self.random, self.random.permutation(len(shape))
        steps = random.choice([1, 1, -1, 2, -2] if len(shape) < 5 else [1, -1], len(shape)).tolist()
        spans = [shape[axis] * abs(step) for axis, step in zip(axes, steps, strict=True)]
        whole = sample([span + 2 for span in spans] + [3], dtype, random.integers(1 << 30))
        whole = np.array(whole, order=random.choice(["C", "F"]))
        self.wholes.append((self.ctx.array(whole), whole))
        inner, stepped = (*[slice(1, -1)] * len(shape), 1, ...), (*(np.s_[::step] for step in steps), ...)
        return tuple(array[inner][stepped].transpose(np.argsort(axes)) for array in self.wholes[-1])

    def check(self):
        __tracebackhide__ = True
        for array, expected in self.wholes:
            assert_same(array, expected)


def in_memory_order(terms, leader):
    """The terms with their axes ordered by the strides of the array that decides, the fastest last."""
    return terms.transpose(np.argsort([-abs(stride) for stride in leader.strides], kind="stable")).ravel()
