"""The lid-driven cavity at Re 100, by artificial compressibility on a staggered grid.

It is `cavity.py` in NumPy, to compare the source, the bits and the speed with.
"""

import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

VISCOSITY, SOUND_SPEED_SQUARED = 0.01, 2.0


def advanced(u: np.ndarray, v: np.ndarray, p: np.ndarray, dt: float, h: float) -> Any:
    """The interior of `u`, the velocity along the last axis, one step later."""
    centre, west, east, south, north = u[1:-1, 1:-1], u[1:-1, :-2], u[1:-1, 2:], u[:-2, 1:-1], u[2:, 1:-1]
    across = 0.25 * (v[:-1, 1:-2] + v[:-1, 2:-1] + v[1:, 1:-2] + v[1:, 2:-1])
    advection = centre * (east - west) + across * (north - south)
    diffusion = west + east + south + north - 4.0 * centre
    return centre + dt / h * (VISCOSITY / h * diffusion - 0.5 * advection - (p[:, 1:] - p[:, :-1]))


def flow(n: int) -> Iterator[tuple[float, np.ndarray]]:
    """The time and the horizontal velocity after each step, on n by n cells that are indexed [y, x]."""
    h, time = 1.0 / n, 0.0
    dt = 0.2 * min(h * h / VISCOSITY, h)
    u, v, p = np.zeros((n + 2, n + 1)), np.zeros((n + 1, n + 2)), np.zeros((n, n))
    next_u, next_v = u.copy(), v.copy()
    while True:
        # Ghost cells give each wall its speed, which is 1 for the lid.
        u[0], u[-1], v[:, 0], v[:, -1] = -u[1], 2.0 - u[-2], -v[:, 1], -v[:, -2]
        next_u[1:-1, 1:-1] = advanced(u, v, p, dt, h)
        next_v.T[1:-1, 1:-1] = advanced(v.T, u.T, p.T, dt, h)
        u, v, next_u, next_v, time = next_u, next_v, u, v, time + dt
        p -= SOUND_SPEED_SQUARED * dt / h * (u[1:-1, 1:] - u[1:-1, :-1] + v[1:, 1:-1] - v[:-1, 1:-1])
        yield time, u


def main(cells: str = "128", end: str = "20") -> None:
    n = int(cells)
    u = next(u for time, u in flow(n) if time >= float(end))
    print("smallest centreline velocity:", u[1:-1, n // 2].min())


if __name__ == "__main__":
    main(*sys.argv[1:])
