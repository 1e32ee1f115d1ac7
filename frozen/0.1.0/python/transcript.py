"""What the parts of the program share: its inputs, and how it prints bits and refusals."""

import hashlib
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

import devmath

# One whole chunk of a sum, and a ragged second.
N = 1100
TYPES = ["int8", "int16", "int32", "int64", "float32", "float64", "complex64", "complex128"]


def samples(seed: int, dtype: str = "float64", count: int = N) -> Any:
    """Their significands are full and their sizes vary, so that any change of order or rounding shows."""
    i = np.arange(2 * count)
    parts = ((i * 7919 + seed * 104729) % 1009 - 504.5) / 97 * (1 << i % 7)
    if dtype.startswith("complex"):
        return parts.view(np.complex128).astype(dtype)
    return (parts.astype(np.int64) if dtype.startswith("int") else parts)[:count].astype(dtype)


def repeats(ctx: devmath.Context) -> devmath.Mask:
    """It names some indices many times, in no order."""
    return ctx.mask(indices=np.arange(N) ** 2 % 301 + 1, n=N, base=1)


def spelled(value: Any) -> str:
    """A value's type and bits. Those of a computed NaN are not defined."""
    if isinstance(value, devmath.Array):
        value = value.numpy()
    if isinstance(value, np.ndarray):
        parts = value.ravel("K").view(value.real.dtype).copy()
        parts[parts != parts] = np.nan if parts.dtype.kind == "f" else 0
        return f"{value.dtype}{list(value.shape)} {hashlib.sha256(parts.tobytes()).hexdigest()[:12]}"
    if isinstance(value, np.generic):
        return f"{value.dtype} {value.item()!r}"
    if isinstance(value, tuple | list):
        return ("({})" if isinstance(value, tuple) else "[{}]").format(", ".join(map(spelled, value)))
    return repr(value)


def outcome(call: Callable[[], Any]) -> str:
    """What a call gives or raises, and how it warns."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            text = spelled(call())
        except Exception as error:
            text = type(error).__name__
    return " and ".join([text, *sorted({warning.category.__name__ for warning in caught})])


def show(
    sources: list[str], names: Callable[[], dict[str, Any]], label: str = "", then: str = "None"
) -> None:
    """Evaluates each expression among fresh names, so that the transcript quotes the code that ran."""
    for source in sources:
        scope = {"np": np, "dm": devmath, **names()}
        line = f"{label}{source}: {outcome(lambda: eval(source, scope))}"  # noqa: B023
        after = eval(then, scope)
        print(line if after is None else f"{line}; {spelled(after)}")
