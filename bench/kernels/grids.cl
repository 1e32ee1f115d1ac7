// Kernels on structured grids.

// The grid leaves out the boundary of a box.
KERNEL void stencil(f64 *w, const f64 *u, f64 rate) {
    const i64 row = EXTENT_X + 2, plane = row * (EXTENT_Y + 2);
    const i64 at = POINT_X + 1 + row * (POINT_Y + 1) + plane * (POINT_Z + 1);
    w[at] = u[at] + rate * (u[at - 1] + u[at + 1] + u[at - row] + u[at + row] + u[at - plane] + u[at + plane]);
}

// Each point solves a bidiagonal system along a line of its own.
KERNEL void lines(f64 *w, const f64 *u, i64 length, f64 rate) {
    const i64 first = length * (POINT_X + EXTENT_X * POINT_Y);
    f64 last = 0;
    for (i64 at = first; at < first + length; at++) w[at] = last = u[at] - rate * last;
}
