"""The math functions of formulas. All but `fmod` take float32 or float64."""

from ._formula import Operand
from ._native import Formula, Operation


def exp(x: Operand) -> Formula:
    """e to the power of `x`."""
    return Operation("exp", (x,))


def log(x: Operand) -> Formula:
    """The natural logarithm."""
    return Operation("log", (x,))


def sin(x: Operand) -> Formula:
    """The sine of an angle in radians."""
    return Operation("sin", (x,))


def cos(x: Operand) -> Formula:
    """The cosine of an angle in radians."""
    return Operation("cos", (x,))


def tan(x: Operand) -> Formula:
    """The tangent of an angle in radians."""
    return Operation("tan", (x,))


def asin(x: Operand) -> Formula:
    """The angle from -pi/2 to pi/2 whose sine is `x`."""
    return Operation("asin", (x,))


def acos(x: Operand) -> Formula:
    """The angle from 0 to pi whose cosine is `x`."""
    return Operation("acos", (x,))


def tanh(x: Operand) -> Formula:
    """The hyperbolic tangent."""
    return Operation("tanh", (x,))


def cbrt(x: Operand) -> Formula:
    """The cube root, which has the sign of `x`."""
    return Operation("cbrt", (x,))


def floor(x: Operand) -> Formula:
    """The nearest whole number that is not above `x`, as a float."""
    return Operation("floor", (x,))


def ceil(x: Operand) -> Formula:
    """The nearest whole number that is not below `x`, as a float."""
    return Operation("ceil", (x,))


def pow(x: Operand, y: Operand) -> Formula:
    """`x` to the power of `y`. Unlike `x ** y`, it is the same function for an integer `y`."""
    return Operation("pow", (x, y))


def atan2(y: Operand, x: Operand) -> Formula:
    """The angle from -pi to pi of the point `(x, y)`."""
    return Operation("atan2", (y, x))


def copysign(x: Operand, y: Operand) -> Formula:
    """The magnitude of `x` with the sign of `y`."""
    return Operation("copysign", (x, y))


def fma(a: Operand, b: Operand, c: Operand) -> Formula:
    """`a * b + c`, rounded once."""
    return Operation("fma", (a, b, c))


def fmod(x: Operand, y: Operand) -> Formula:
    """The remainder of integers that goes with `quotient`. It has the sign of `x`, unlike `x % y`."""
    return Operation("fmod", (x, y))
