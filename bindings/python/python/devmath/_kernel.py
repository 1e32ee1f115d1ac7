"""The program's own kernels."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ._dtypes import CORE_NAMES, Scalar, converted, element_type, is_scalar, natural_type
from ._errors import LimitExceededError, TypeMismatchError
from ._layout import ShapeLike, checked_shape
from ._native import KernelSource


class Kernel:
    """A kernel of your own, in one source for every backend. `Context.launch` runs it.

    `name` chooses among several kernels of the source. `constants` gives names of the source a number or an
    element type, such as `{"N": 8, "T": numpy.float32}`. It belongs to no context, and each device compiles
    it at its first launch. On the CPU that takes a C compiler.
    """

    __slots__ = ("__weakref__", "_made_from", "_native")

    def __init__(
        self, source: str, name: str | None = None, constants: Mapping[str, Scalar | DTypeLike] | None = None
    ) -> None:
        if not isinstance(source, str):
            raise TypeMismatchError(
                f"Kernel: `source` must be text, not {type(source).__name__}; read a file with `read_text`"
            )
        if not isinstance(name, str | None):
            raise TypeMismatchError(f"Kernel: `name` must be text, not {type(name).__name__}")
        if not isinstance(constants, Mapping | None):
            raise TypeMismatchError(f"Kernel: `constants` must be a dict, not {type(constants).__name__}")
        given = dict(constants or {})
        self._native = KernelSource(source, name, [_constant(*item) for item in given.items()])
        self._made_from = source, name, given

    @property
    def name(self) -> str:
        """The kernel's name in its source."""
        return self._native.name

    def __repr__(self) -> str:
        return f"<devmath.Kernel {self.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel, self._made_from


def _constant(name: object, value: Any) -> tuple[str, str, bytes | None]:
    if not isinstance(name, str):
        raise TypeMismatchError(f"Kernel: a constant's name must be text, not {name!r}")
    what = f"Kernel: the constant {name!r}"
    if is_scalar(value):
        is_inexact = isinstance(value, np.inexact)
        dtype = element_type(value.dtype, what) if is_inexact else natural_type(value, what)
        return name, CORE_NAMES[dtype], converted(value, dtype, what).tobytes()
    # The dialect's names come first, since NumPy's "i8" has 64 bits.
    if isinstance(value, str) and value in CORE_NAMES.values():
        return name, value, None
    if value is None:
        raise TypeMismatchError(f"{what} must be a number or an element type, not None")
    return name, CORE_NAMES[element_type(value, what)], None


def launch_shape(
    routine: str, kernel: Kernel, grid: ShapeLike, block: ShapeLike | None
) -> tuple[tuple[int, ...], tuple[int, ...] | None]:
    """The extents of a grid and of its block."""
    if not isinstance(kernel, Kernel):
        raise TypeMismatchError(f"{routine}: `kernel` must be a devmath.Kernel, not {type(kernel).__name__}")
    return _counts(grid, f"{routine}: `grid`"), None if block is None else _counts(
        block, f"{routine}: `block`"
    )


def _counts(shape: ShapeLike, what: str) -> tuple[int, ...]:
    # The general check costs more than a short launch.
    if type(shape) is tuple and all(type(count) is int and 0 <= count <= sys.maxsize for count in shape):
        return shape
    counts = checked_shape(shape, what)
    if max(counts, default=0) > sys.maxsize:
        raise LimitExceededError(f"{what} is {counts}, which overflows 64 bits")
    return counts
