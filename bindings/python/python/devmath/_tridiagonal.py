"""One tridiagonal matrix, solved along every line of an array."""

from typing import NoReturn, SupportsIndex

import numpy as np
from numpy.typing import DTypeLike

from ._arguments import as_array, check_dtype, check_writable
from ._bare import BareArray, BareContext
from ._copies import on_host
from ._dtypes import CORE_NAMES, AnyArray, DType, flattened, inexact_type, integer
from ._errors import InvalidArgumentError, LengthMismatchError, OutOfRangeError, TypeMismatchError
from ._evaluation import is_lazy
from ._native import Factored


class Tridiagonal:
    """A factored matrix on a device, made by `Context.tridiagonal`. Its `len` is the number of rows."""

    __slots__ = ("__weakref__", "_context", "_dtype", "_is_periodic", "_native", "_rows")
    _context: BareContext
    _dtype: DType
    _is_periodic: bool
    _native: Factored
    _rows: int

    def __init__(self, *_: object) -> None:
        raise TypeMismatchError("a tridiagonal matrix is made by `ctx.tridiagonal`")

    @property
    def dtype(self) -> DType:
        """The type of its values, and of the arrays that it solves for."""
        return self._dtype

    def solve_lines(self, x: AnyArray, rhs: AnyArray, axis: SupportsIndex | None = None) -> None:
        """Sets each line of `x` along an axis to the solution for that line of `rhs`.

        They are views of one shape, and either the same elements or apart. A single line needs no `axis`.
        """
        if is_lazy(rhs):
            raise TypeMismatchError("solve_lines: `rhs` is a formula; assign it to `x`, and give `x` twice")
        # As an assignment does, it goes to the stream of the array's own context.
        context = x._context if isinstance(x, BareArray) else self._context
        to = as_array(context, "solve_lines", "x", x)
        source = to if rhs is x else as_array(context, "solve_lines", "rhs", rhs)
        check_writable("solve_lines", "x", to)
        check_dtype("solve_lines", "x", to, "rhs", source)
        if axis is None and to.ndim != 1:
            raise InvalidArgumentError(
                f"solve_lines: `x` has the shape {to.shape}, so give the `axis` of its lines"
            )
        along = 0 if axis is None else integer(axis, "solve_lines: `axis`")
        if not -to.ndim <= along < to.ndim:
            raise OutOfRangeError(f"solve_lines: there is no axis {along} in the shape {to.shape}")
        if to.shape != source.shape:
            raise LengthMismatchError(
                f"solve_lines: `x` has the shape {to.shape} but `rhs` has {source.shape}"
            )
        self._native.solve(context._queue, to._section(1), source._section(1), along % to.ndim)

    def __len__(self) -> int:
        return self._rows

    def __repr__(self) -> str:
        kind = "periodic" if self._is_periodic else "plain"
        return f"<devmath.Tridiagonal {self._dtype}, {kind}, of {self._rows} rows on {self._context.spec}>"

    def __reduce__(self) -> NoReturn:
        raise TypeMismatchError("a tridiagonal matrix cannot be pickled or copied; keep its diagonals")


def factored(
    context: BareContext, diagonals: dict[str, object], is_periodic: bool, dtype: DTypeLike | None
) -> Tridiagonal:
    """The lower, the main and the upper diagonal, by their names."""
    given = {f"tridiagonal: `{name}`": diagonal for name, diagonal in diagonals.items()}
    hosts = {what: on_host(context, diagonal, what) for what, diagonal in given.items()}
    for what, host in hosts.items():
        if host.ndim > 1 or host.dtype.kind not in "biuf":
            raise TypeMismatchError(f"{what} must be real numbers in a list, not {host.dtype} {host.shape}")
    lists = [host for host in hosts.values() if host.ndim]
    if not lists:
        raise LengthMismatchError("tridiagonal: one diagonal must be a list, which gives the number of rows")
    element, rows = inexact_type(np.result_type(*lists), dtype, "tridiagonal"), lists[0].size
    named = [
        (CORE_NAMES[element], flattened(host if host.ndim else np.full(rows, host), element, "C", what))
        for what, host in hosts.items()
    ]
    matrix = Tridiagonal.__new__(Tridiagonal)
    matrix._native = Factored(context._queue, named, is_periodic)
    matrix._context, matrix._dtype, matrix._is_periodic, matrix._rows = context, element, is_periodic, rows
    return matrix
