"""Reductions and exchanges against NumPy: `mpirun -n 4 python -m mpi4py on_ranks.py`, on 1, 2 or 4 ranks."""

import numpy as np
import pytest

import devmath

GRIDS = {1: (1, 1), 2: (2, 1), 4: (2, 2)}


def reductions(ctx, rank, size):
    terms = np.random.default_rng(1).standard_normal(4)
    x, level = ctx.array(terms[rank : rank + 1]), list(terms[:size])
    while len(level) > 1:
        level = [left + right for left, right in zip(level[::2], level[1::2], strict=True)]
    assert ctx.glsum(x) == ctx.start_global(devmath.sum(x)).wait() == level[0]
    assert ctx.run_global(devmath.max(x), devmath.sum(x * 0 + 1), exact=True) == (terms[:size].max(), size)
    assert ctx.run(devmath.sum(x)) == terms[rank]


def gather_scatter(ctx, rank, size):
    rng = np.random.default_rng(2)
    ids, values, keys = rng.integers(-1, 9, (4, 5, 3)), rng.standard_normal((4, 5, 3)), rng.permutation(60)
    totals, part = np.zeros(10), slice(4 // size * rank, 4 // size * (rank + 1))
    np.add.at(totals, ids.ravel()[keys.argsort()], values.ravel()[keys.argsort()])
    u, v = ctx.array(values[part]), ctx.array(-values[part])
    plan = ctx.gather_scatter(ids[part], keys.reshape(ids.shape)[part])
    plan.add(u, v)
    assert np.array_equal(plan.is_shared(), np.isin(ids[part], np.delete(ids, part, 0)) & (ids[part] >= 0))
    assert np.array_equal(u.numpy(), np.where(ids < 0, values, totals[ids])[part])
    assert np.array_equal(v.numpy(), -u.numpy())


def halo(ctx, rank, size):
    whole, parts = np.arange(35.0).reshape(7, 5), devmath.Decomposition((7, 5), GRIDS[size])
    padded = np.pad(np.pad(whole, [(2, 2), (0, 0)], "wrap"), [(0, 0), (2, 2)])
    u = ctx.zeros([extent + 4 for extent in parts.shape_of(rank)])
    u[2:-2, 2:-2] = whole[parts.part(rank)]
    with ctx.halo(parts, 2, periodic=(True, False), corners=True).begin(u):
        assert ctx.glsum(u[2:-2, 2:-2]) == whole.sum()
    assert np.array_equal(u.numpy(), padded[tuple(slice(s.start, s.stop + 4) for s in parts.part(rank))])


def pencils(ctx, rank, size):
    whole, (rows, columns) = np.arange(105).reshape(5, 3, 7) * (1 - 2j), GRIDS[size]
    along_x = devmath.Decomposition(whole.shape, (1, rows, columns))
    along_z = devmath.Decomposition(whole.shape, ([0, 5] if rows > 1 else 1, columns, 1))
    z = ctx.zeros(along_z.shape_of(rank), complex, order="F")
    ctx.pencils(along_z, along_x).transpose(z, ctx.array(whole[along_x.part(rank)]))
    assert np.array_equal(z.numpy(), whole[along_z.part(rank)])


def refusals(ctx, rank, size):
    x, plan = ctx.zeros(2), ctx.gather_scatter([0, 1])
    y = ctx.zeros(2 if rank else 3)
    for call in [
        lambda: ctx.glsc2(x, y),
        lambda: ctx.glsc3_many(x, [x, y], x),
        lambda: ctx.run_global(devmath.dot(x, y)),
        lambda: ctx.start_global(devmath.dot(x, y)).wait(),
        lambda: ctx.gather_scatter([0, 1], keys=range(y.size)),
        lambda: plan.add(y),
    ]:
        with pytest.raises(devmath.OtherRankError if rank else devmath.LengthMismatchError):
            call()
    with pytest.raises(devmath.OtherRankError if rank else devmath.TypeMismatchError):
        plan.add(x if rank else "x")
    x[...] = 1
    plan.add(x)
    assert x.numpy().tolist() == [size, size]


CHECKS = [reductions, gather_scatter, halo, pencils, refusals]

if __name__ == "__main__":
    from mpi4py.MPI import COMM_WORLD

    context = devmath.Context("host", comm=COMM_WORLD)
    for check in CHECKS:
        check(context, COMM_WORLD.rank, COMM_WORLD.size)
    if COMM_WORLD.rank == 0:
        print(f"{len(CHECKS)} checks pass on {COMM_WORLD.size} ranks")
