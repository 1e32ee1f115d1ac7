"""Line solves, against SciPy."""

import numpy as np
import pytest

import devmath
from checks import FLOATS, assert_same, module_or_skip, sample


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("periodic", [False, True])
def test_every_axis_of_a_view_agrees_with_scipy_and_with_reference(ctx, dtype, periodic):
    linalg, reference = module_or_skip("scipy.linalg"), devmath.Context("reference")
    random, key = np.random.default_rng(0), np.s_[1:-1, ::-2, 2:]
    for axis in range(-1, 3):
        whole = random.standard_normal((7, 9, 40)).astype(dtype)
        n = whole[key].shape[axis]
        lower, diagonal, upper = (random.uniform(-1, 1, n).astype(dtype) + mean for mean in (0, 3, 0))
        dense = np.diag(lower[1:], -1) + np.diag(diagonal) + np.diag(upper[:-1], 1).astype(float)
        if periodic:
            dense[0, -1], dense[-1, 0] = lower[0], upper[-1]
        expected = whole.astype(float)
        expected[key] = np.apply_along_axis(lambda d, dense=dense: linalg.solve(dense, d), axis, whole[key])
        ours, defined = ctx.array(whole), reference.array(whole)
        for u in ours, defined:
            u.context.tridiagonal(lower, diagonal, upper, periodic=periodic).solve_lines(u[key], u[key], axis)
        np.testing.assert_allclose(ours.numpy(), expected, rtol=0, atol=16 * np.finfo(dtype).eps)
        assert_same(ours, defined.numpy())


def test_numbers_stand_for_lists_and_one_line_needs_no_axis(host):
    lines, x = host.tridiagonal(1, [2, 2.5], 1), host.zeros(2)
    assert (len(lines), lines.dtype) == (2, np.float64)
    lines.solve_lines(x, np.array([4.0, 6.0]))
    assert_same(x, [1.0, 2.0])
    assert host.tridiagonal(1 / 3, np.ones(4, "float32"), 1 / 3).dtype == np.float32


def test_a_single_row_divides_and_no_lines_are_no_work(host):
    lines, u = host.tridiagonal([9], [4], [9]), host.array(sample((3, 1)))
    lines.solve_lines(u, u, 1)
    lines.solve_lines(u[:0], u[:0], 1)
    assert_same(u, sample((3, 1)) / 4)


@pytest.mark.parametrize(
    ("mistake", "error", "message"),
    [
        (lambda c, t, u: c.tridiagonal(1, [1, 1, 1], 1), "InvalidArgument", "row 1, counted from 0, is 0"),
        (lambda c, t, u: c.tridiagonal(1, [4, np.nan], 1), "InvalidArgument", "row 1.* NaN"),
        (lambda c, t, u: c.tridiagonal([1], [4, 4], [1]), "LengthMismatch", "1, 2 and 1"),
        (lambda c, t, u: c.tridiagonal(1, [4, 4], 1, periodic=True), "LengthMismatch", "at least 3"),
        (lambda c, t, u: c.tridiagonal(1, 4, 1), "LengthMismatch", "must be a list"),
        (lambda c, t, u: c.tridiagonal(1, [4j], 1), "TypeMismatch", "real numbers"),
        (lambda c, t, u: t.solve_lines(u, u), "InvalidArgument", "give the `axis`"),
        (lambda c, t, u: t.solve_lines(u, u, 2), "OutOfRange", "no axis 2"),
        (lambda c, t, u: t.solve_lines(u, u, 0), "LengthMismatch", "3 rows"),
        (lambda c, t, u: t.solve_lines(u, u[0], 1), "LengthMismatch", r"\(4, 3\) but `rhs` has \(3,\)"),
        (lambda c, t, u: t.solve_lines(u[1:], u[:-1], 1), "Overlap", "overlaps"),
        (lambda c, t, u: t.solve_lines(u, 2 * u, 1), "TypeMismatch", "is a formula"),
        (
            lambda c, t, u: t.solve_lines(*[u.astype("float32")] * 2, 1),
            "TypeMismatch",
            "float32 but the matrix",
        ),
        (lambda c, t, u: t.solve_lines(c.adopt(u, writable=False), u, 1), "ReadOnly", "`x`"),
    ],
)
def test_a_mistake_is_named(host, mistake, error, message):
    with pytest.raises(getattr(devmath, f"{error}Error"), match=message):
        mistake(host, host.tridiagonal(1, [4, 4, 4], 1), host.zeros((4, 3)))


def test_the_scale_of_a_periodic_matrix_costs_no_accuracy(host):
    def solved(scale):
        x = host.array(np.linspace(1, 2, 32, dtype="float32") * scale)
        host.tridiagonal(scale, [3 * scale] * 32, scale, periodic=True, dtype="float32").solve_lines(x, x)
        return x.numpy()

    np.testing.assert_allclose(solved(2.0**-118), solved(1.0), rtol=1e-6)
