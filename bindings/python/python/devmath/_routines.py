"""The routines whose arguments are arrays, then scalars, then perhaps a mask.

Each method gives the native module its routine's index in the core's table, and its arguments in order.
"""

# fmt: off

from typing import Any

from ._bare import BareContext, Mask
from ._dtypes import AnyArray, Scalar


class Routines(BareContext):
    """The named routines of a `Context`."""

    # Generated from here on: edit src/routines/table.txt or the template, and run devmath-generate.

    def copy(self, a: AnyArray, b: AnyArray) -> None:
        """Copies, with all bits kept: a = b"""
        self._queue.call(self, 0, (a, b))

    def rzero(self, a: AnyArray) -> None:
        """Sets to zero: a = 0"""
        self._queue.call(self, 1, (a,))

    def rone(self, a: AnyArray) -> None:
        """Sets to one: a = 1"""
        self._queue.call(self, 2, (a,))

    def cfill(self, a: AnyArray, s: Scalar) -> None:
        """Sets to a scalar: a = s"""
        self._queue.call(self, 3, (a, s))

    def cmult(self, a: AnyArray, s: Scalar) -> None:
        """Scales in place: a = s * a"""
        self._queue.call(self, 4, (a, s))

    def cmult2(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """Scales a vector: a = s * b"""
        self._queue.call(self, 5, (a, b, s))

    def cdiv(self, a: AnyArray, s: Scalar) -> None:
        """Divides a scalar by each element, in place: a = s / a"""
        self._queue.call(self, 6, (a, s))

    def cdiv2(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """Divides a scalar by each element: a = s / b"""
        self._queue.call(self, 7, (a, b, s))

    def cadd(self, a: AnyArray, s: Scalar) -> None:
        """Adds a scalar in place: a = a + s"""
        self._queue.call(self, 8, (a, s))

    def cadd2(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """Adds a scalar to a vector: a = b + s"""
        self._queue.call(self, 9, (a, b, s))

    def add2(self, a: AnyArray, b: AnyArray) -> None:
        """Adds in place: a = a + b"""
        self._queue.call(self, 10, (a, b))

    def add3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """Adds two vectors: a = b + c"""
        self._queue.call(self, 11, (a, b, c))

    def add4(self, a: AnyArray, b: AnyArray, c: AnyArray, d: AnyArray) -> None:
        """Adds three vectors: a = (b + c) + d"""
        self._queue.call(self, 12, (a, b, c, d))

    def sub2(self, a: AnyArray, b: AnyArray) -> None:
        """Subtracts in place: a = a - b"""
        self._queue.call(self, 13, (a, b))

    def sub3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """Subtracts two vectors: a = b - c"""
        self._queue.call(self, 14, (a, b, c))

    def add2s1(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """Scales in place, and adds a vector: a = s * a + b"""
        self._queue.call(self, 15, (a, b, s))

    def add2s2(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """Adds a scaled vector: a = a + s * b"""
        self._queue.call(self, 16, (a, b, s))

    def addsqr2s2(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """Adds a scaled square: a = a + s * (b * b)"""
        self._queue.call(self, 17, (a, b, s))

    def add3s2(self, a: AnyArray, b: AnyArray, c: AnyArray, s1: Scalar, s2: Scalar) -> None:
        """Combines two vectors: a = s1 * b + s2 * c"""
        self._queue.call(self, 18, (a, b, c, s1, s2))

    def add4s3(self, a: AnyArray, b: AnyArray, c: AnyArray, d: AnyArray, s1: Scalar, s2: Scalar,
        s3: Scalar) -> None:
        """Combines three vectors: a = (s1 * b + s2 * c) + s3 * d"""
        self._queue.call(self, 19, (a, b, c, d, s1, s2, s3))

    def add5s4(self, a: AnyArray, b: AnyArray, c: AnyArray, d: AnyArray, e: AnyArray, s1: Scalar,
        s2: Scalar, s3: Scalar, s4: Scalar) -> None:
        """Accumulates four vectors, unlike add4s3: a = (((a + s1 * b) + s2 * c) + s3 * d) + s4 * e"""
        self._queue.call(self, 20, (a, b, c, d, e, s1, s2, s3, s4))

    def invcol1(self, a: AnyArray) -> None:
        """Inverts in place: a = 1 / a"""
        self._queue.call(self, 21, (a,))

    def invcol2(self, a: AnyArray, b: AnyArray) -> None:
        """Divides in place: a = a / b"""
        self._queue.call(self, 22, (a, b))

    def invcol3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """Divides two vectors: a = b / c"""
        self._queue.call(self, 23, (a, b, c))

    def col2(self, a: AnyArray, b: AnyArray) -> None:
        """Multiplies in place: a = a * b"""
        self._queue.call(self, 24, (a, b))

    def col3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """Multiplies two vectors: a = b * c"""
        self._queue.call(self, 25, (a, b, c))

    def subcol3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """Subtracts a product: a = a - b * c"""
        self._queue.call(self, 26, (a, b, c))

    def addcol3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """Adds a product: a = a + b * c"""
        self._queue.call(self, 27, (a, b, c))

    def addcol4(self, a: AnyArray, b: AnyArray, c: AnyArray, d: AnyArray) -> None:
        """Adds a product of three: a = a + (b * c) * d"""
        self._queue.call(self, 28, (a, b, c, d))

    def addcol3s2(self, a: AnyArray, b: AnyArray, c: AnyArray, s: Scalar) -> None:
        """Adds a scaled product: a = a + (s * b) * c"""
        self._queue.call(self, 29, (a, b, c, s))

    def absval(self, a: AnyArray) -> None:
        """Drops the sign: a = abs(a)"""
        self._queue.call(self, 30, (a,))

    def sqrt_inplace(self, a: AnyArray) -> None:
        """Takes the square root in place: a = sqrt(a)"""
        self._queue.call(self, 31, (a,))

    def pwmax2(self, a: AnyArray, b: AnyArray) -> None:
        """Takes the larger in place: a = maximum(a, b)"""
        self._queue.call(self, 32, (a, b))

    def pwmax3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """Takes the larger of two vectors: a = maximum(b, c)"""
        self._queue.call(self, 33, (a, b, c))

    def cpwmax2(self, a: AnyArray, s: Scalar) -> None:
        """Clips from below, in place: a = maximum(a, s)"""
        self._queue.call(self, 34, (a, s))

    def cpwmax3(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """Clips a vector from below: a = maximum(b, s)"""
        self._queue.call(self, 35, (a, b, s))

    def pwmin2(self, a: AnyArray, b: AnyArray) -> None:
        """Takes the smaller in place: a = minimum(a, b)"""
        self._queue.call(self, 36, (a, b))

    def pwmin3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """Takes the smaller of two vectors: a = minimum(b, c)"""
        self._queue.call(self, 37, (a, b, c))

    def cpwmin2(self, a: AnyArray, s: Scalar) -> None:
        """Clips from above, in place: a = minimum(a, s)"""
        self._queue.call(self, 38, (a, s))

    def cpwmin3(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """Clips a vector from above: a = minimum(b, s)"""
        self._queue.call(self, 39, (a, b, s))

    def vdot3(self, a: AnyArray, u1: AnyArray, u2: AnyArray, u3: AnyArray, v1: AnyArray, v2: AnyArray,
        v3: AnyArray) -> None:
        """The dot product at each point: a = (u1 * v1 + u2 * v2) + u3 * v3"""
        self._queue.call(self, 40, (a, u1, u2, u3, v1, v2, v3))

    def vcross(self, u1: AnyArray, u2: AnyArray, u3: AnyArray, v1: AnyArray, v2: AnyArray, v3: AnyArray,
        w1: AnyArray, w2: AnyArray, w3: AnyArray) -> None:
        """The cross product, where u may be v or w:

        u1 = v2 * w3 - v3 * w2; u2 = v3 * w1 - v1 * w3; u3 = v1 * w2 - v2 * w1
        """
        self._queue.call(self, 41, (u1, u2, u3, v1, v2, v3, w1, w2, w3))

    def affine(self, a: AnyArray, s1: Scalar, s2: Scalar) -> None:
        """Scales and shifts: a = s1 * a + s2"""
        self._queue.call(self, 42, (a, s1, s2))

    def conjugate(self, a: AnyArray) -> None:
        """Conjugates complex data: a = conj(a)"""
        self._queue.call(self, 43, (a,))

    def affine_conj(self, a: AnyArray, s1: Scalar, s2: Scalar) -> None:
        """Conjugates, scales and shifts complex data: a = s1 * conj(a) + s2"""
        self._queue.call(self, 44, (a, s1, s2))

    def vlsc3(self, u: AnyArray, v: AnyArray, w: AnyArray, *, exact: bool = False) -> Any:
        """A weighted dot product on this rank alone: sum((u * v) * w). With `exact`, it rounds once."""
        return self._queue.call(self, 45, (u, v, w), exact)

    def glsum(self, a: AnyArray, *, exact: bool = False) -> Any:
        """The sum over all ranks: sum(a). With `exact`, it rounds once."""
        return self._queue.call(self, 46, (a,), exact)

    def glsc2(self, a: AnyArray, b: AnyArray, *, exact: bool = False) -> Any:
        """The dot product over all ranks, without conjugation: sum(a * b). With `exact`, it rounds once."""
        return self._queue.call(self, 47, (a, b), exact)

    def glsc3(self, a: AnyArray, b: AnyArray, c: AnyArray, *, exact: bool = False) -> Any:
        """A weighted dot product over all ranks: sum((a * b) * c). With `exact`, it rounds once."""
        return self._queue.call(self, 48, (a, b, c), exact)

    def glsubnorm(self, a: AnyArray, b: AnyArray, *, exact: bool = False) -> Any:
        """The Euclidean distance over all ranks: norm(a - b). With `exact`, it rounds once."""
        return self._queue.call(self, 49, (a, b), exact)

    def glmax(self, a: AnyArray) -> Any:
        """The largest element of all ranks: max(a)"""
        return self._queue.call(self, 50, (a,))

    def glmin(self, a: AnyArray) -> Any:
        """The smallest element of all ranks: min(a)"""
        return self._queue.call(self, 51, (a,))

    def masked_copy(self, a: AnyArray, b: AnyArray, mask: Mask) -> None:
        """Copies some elements: a[p] = b[p]. Entry i of the mask names p."""
        self._queue.call(self, 52, (a, b, mask))

    def masked_gather_copy(self, a: AnyArray, b: AnyArray, mask: Mask) -> None:
        """Gathers: a[i] = b[p]. Entry i of the mask names p."""
        self._queue.call(self, 53, (a, b, mask))

    def masked_scatter_copy(self, a: AnyArray, b: AnyArray, mask: Mask) -> None:
        """Scatters, and an element's last entry wins: a[p] = b[i]. Entry i of the mask names p."""
        self._queue.call(self, 54, (a, b, mask))

    def masked_scatter_add(self, a: AnyArray, b: AnyArray, mask: Mask) -> None:
        """Scatters and adds, in the mask's order: a[p] = a[p] + b[i]. Entry i of the mask names p."""
        self._queue.call(self, 55, (a, b, mask))

    def cfill_mask(self, a: AnyArray, s: Scalar, mask: Mask) -> None:
        """Sets some elements to a scalar: a[p] = s. Entry i of the mask names p."""
        self._queue.call(self, 56, (a, s, mask))

    def cadd_mask(self, a: AnyArray, s: Scalar, mask: Mask) -> None:
        """Adds a scalar to some elements: a[p] = a[p] + s. Entry i of the mask names p."""
        self._queue.call(self, 57, (a, s, mask))

    def invcol1_mask(self, a: AnyArray, mask: Mask) -> None:
        """Inverts some elements: a[p] = 1 / a[p]. Entry i of the mask names p."""
        self._queue.call(self, 58, (a, mask))

    def col2_mask(self, a: AnyArray, b: AnyArray, mask: Mask) -> None:
        """Multiplies some elements in place: a[p] = a[p] * b[p]. Entry i of the mask names p."""
        self._queue.call(self, 59, (a, b, mask))

    def col3_mask(self, a: AnyArray, b: AnyArray, c: AnyArray, mask: Mask) -> None:
        """Multiplies some elements of two vectors: a[p] = b[p] * c[p]. Entry i of the mask names p."""
        self._queue.call(self, 60, (a, b, c, mask))

    def sub3_mask(self, a: AnyArray, b: AnyArray, c: AnyArray, mask: Mask) -> None:
        """Subtracts some elements of two vectors: a[p] = b[p] - c[p]. Entry i of the mask names p."""
        self._queue.call(self, 61, (a, b, c, mask))
