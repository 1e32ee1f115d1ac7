"""The tutorial's solver: heat spreads on a periodic square, whose rows are divided among the ranks."""

from mpi4py import MPI

import devmath

N = 64
world = MPI.COMM_WORLD
ctx = devmath.Context(comm=world)

parts = devmath.Decomposition((N, N), ranks=(world.size, 1))
rows = parts.part(world.rank)[0]
halo = ctx.halo(parts, width=1, periodic=True)
u = ctx.zeros((rows.stop - rows.start + 2, N + 2))
centre = u[1:-1, 1:-1]
following = ctx.zeros_like(centre)

x, y = devmath.index(1) - 32, devmath.index(0) + (rows.start - 32)
centre[...] = devmath.exp(devmath.convert(x * x + y * y, "float64") / -50)
for _ in range(100):
    halo.fill(u)
    following[...] = 0.2 * (centre + u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1])
    centre[...] = following

peak, heat = ctx.run_global([devmath.max(centre), devmath.sum(centre)], exact=True)
if world.rank == 0:
    print(f"peak {peak:.15f}, heat {heat:.13f}")
