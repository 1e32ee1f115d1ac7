"""The rules of docs/numerics.md, in NumPy."""

import math
from fractions import Fraction

import numpy as np


def _complex(real, imag, dtype):
    values = np.empty(np.shape(real), dtype)
    values.real, values.imag = real, imag
    return values


def _multiply(x, y):
    if x.dtype.kind != "c":
        return x * y
    # NumPy's own complex product may be fused.
    return _complex(x.real * y.real - x.imag * y.imag, x.real * y.imag + x.imag * y.real, x.dtype)


def _divide(x, y):
    if x.dtype.kind == "f":
        return x / y
    if x.dtype.kind == "i":
        return np.where(y == 0, 0, (x - np.fmod(x, y)) // y)
    a, b, c, d = x.real, x.imag, y.real, y.imag
    r = d / c
    t = c + d * r
    first = _complex((a + b * r) / t, (b - a * r) / t, x.dtype)
    r = c / d
    t = c * r + d
    return np.where(abs(c) >= abs(d), first, _complex((a * r + b) / t, (b * r - a) / t, x.dtype))


def _operator(function):
    def apply(x, y):
        x, y = (z.data if isinstance(z, Value) else np.asarray(z, x.data.dtype) for z in (x, y))
        with np.errstate(all="ignore"):
            return Value(function(x, y))

    return apply


class Value:
    """An array or a scalar with devmath's arithmetic."""

    def __init__(self, data):
        self.data = np.asarray(data)

    __add__ = __radd__ = _operator(np.add)
    __rsub__ = _operator(lambda x, y: y - x)
    __sub__ = _operator(np.subtract)
    __mul__ = _operator(_multiply)
    __truediv__ = _operator(_divide)
    __rtruediv__ = _operator(lambda x, y: _divide(y, x))
    # NumPy leaves open which of two zeros is the larger.
    maximum = _operator(lambda x, y: np.where(x == y, np.where(np.signbit(x), y, x), np.maximum(x, y)))
    minimum = _operator(lambda x, y: np.where(x == y, np.where(np.signbit(x), x, y), np.minimum(x, y)))

    def abs(self):
        return Value(np.abs(self.data))

    def sqrt(self):
        with np.errstate(invalid="ignore"):
            return Value(np.sqrt(self.data))

    def conj(self):
        return Value(np.conj(self.data))


def stored(value, dtype):
    """The elements of a formula's result, which may be a bare 0 or 1."""
    return value.data if isinstance(value, Value) else np.asarray(value, dtype)


def tree(terms):
    """The ordered sum of real terms, as a float64."""
    if terms.size == 0:
        return np.float64(0.0)
    # Adding -0 changes nothing.
    padded = np.concatenate([terms.astype(np.float64), np.full(-terms.size % 1024, -0.0)])
    rows = padded.reshape(-1, 32, 32)
    lanes = np.full((len(rows), 32), -0.0)
    for row in range(32):
        lanes += rows[:, row]
    for half in 16, 8, 4, 2, 1:
        lanes = lanes[:, :half] + lanes[:, half:]
    totals = lanes[:, 0]
    while totals.size > 1:
        paired = totals.size - totals.size % 2
        totals = np.concatenate([totals[0:paired:2] + totals[1:paired:2], totals[paired:]])
    return totals[0]


def _rounded_once(terms):
    nearest = math.fsum(terms.tolist())
    if terms.dtype == np.float64:
        return nearest
    # Going through float64 would round twice.
    true, guess = sum(map(Fraction, terms.tolist())), np.float32(nearest)
    candidates = guess, *np.nextafter(guess, np.float32([-np.inf, np.inf]))
    return min(candidates, key=lambda value: (abs(Fraction(float(value)) - true), value.view(np.uint32) % 2))


def total(terms, exact=False):
    """The sum of a vector, in the type that devmath gives it."""
    if terms.dtype.kind == "i":
        return terms.sum(dtype=np.int64)
    if terms.dtype.kind == "c":
        return _complex(total(terms.real, exact), total(terms.imag, exact), terms.dtype)[()]
    return terms.dtype.type(_rounded_once(terms) if exact else tree(terms))


def norm(x, exact=False):
    return x.dtype.type(math.sqrt(math.fsum((x * x).tolist()) if exact else tree(x * x)))
