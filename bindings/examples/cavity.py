"""The lid-driven cavity at Re 100, by artificial compressibility on a staggered grid.

`python cavity.py [CELLS [TIME]]` prints the same bits on every backend, and as `cavity_numpy.py` does.
"""

import sys
from collections.abc import Iterator

import devmath

VISCOSITY, SOUND_SPEED_SQUARED = 0.01, 2.0


def advanced(u: devmath.Array, v: devmath.Array, p: devmath.Array, dt: float, h: float) -> devmath.Formula:
    """The interior of `u`, the velocity along the last axis, one step later."""
    centre, west, east, south, north = u[1:-1, 1:-1], u[1:-1, :-2], u[1:-1, 2:], u[:-2, 1:-1], u[2:, 1:-1]
    across = 0.25 * (v[:-1, 1:-2] + v[:-1, 2:-1] + v[1:, 1:-2] + v[1:, 2:-1])
    advection = centre * (east - west) + across * (north - south)
    diffusion = west + east + south + north - 4.0 * centre
    return centre + dt / h * (VISCOSITY / h * diffusion - 0.5 * advection - (p[:, 1:] - p[:, :-1]))


def flow(ctx: devmath.Context, n: int) -> Iterator[tuple[float, devmath.Array]]:
    """The time and the horizontal velocity after each step, on n by n cells that are indexed [y, x]."""
    h, time = 1.0 / n, 0.0
    dt = 0.2 * min(h * h / VISCOSITY, h)
    u, v, p = ctx.zeros((n + 2, n + 1)), ctx.zeros((n + 1, n + 2)), ctx.zeros((n, n))
    next_u, next_v = u.copy(), v.copy()
    while True:
        # Ghost cells give each wall its speed, which is 1 for the lid.
        ctx.run(u[0].set(-u[1]), u[-1].set(2.0 - u[-2]), v[:, 0].set(-v[:, 1]), v[:, -1].set(-v[:, -2]))
        next_u[1:-1, 1:-1] = advanced(u, v, p, dt, h)
        next_v.T[1:-1, 1:-1] = advanced(v.T, u.T, p.T, dt, h)
        u, v, next_u, next_v, time = next_u, next_v, u, v, time + dt
        p -= SOUND_SPEED_SQUARED * dt / h * (u[1:-1, 1:] - u[1:-1, :-1] + v[1:, 1:-1] - v[:-1, 1:-1])
        yield time, u


def main(cells: str = "128", end: str = "20") -> None:
    ctx, n = devmath.Context(), int(cells)
    u = next(u for time, u in flow(ctx, n) if time >= float(end))
    print("smallest centreline velocity:", ctx.run(devmath.min(u[1:-1, n // 2])))


if __name__ == "__main__":
    main(*sys.argv[1:])
