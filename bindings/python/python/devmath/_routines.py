"""The routines whose arguments are arrays, then scalars, then perhaps a mask.

Each method gives the native module its routine's index in the core's table, and its arguments in order.
"""

from typing import Any

from ._bare import BareContext, Mask
from ._dtypes import AnyArray, Scalar


class Routines(BareContext):
    """The named routines of a `Context`. With a mask, `p` is the position that its entry `i` names."""

    def copy(self, a: AnyArray, b: AnyArray) -> None:
        """a = b"""
        self._queue.call(self, 0, (a, b))

    def rzero(self, a: AnyArray) -> None:
        """a = 0"""
        self._queue.call(self, 1, (a,))

    def rone(self, a: AnyArray) -> None:
        """a = 1"""
        self._queue.call(self, 2, (a,))

    def cfill(self, a: AnyArray, s: Scalar) -> None:
        """a = s"""
        self._queue.call(self, 3, (a, s))

    def cmult(self, a: AnyArray, s: Scalar) -> None:
        """a = s * a"""
        self._queue.call(self, 4, (a, s))

    def cmult2(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """a = s * b"""
        self._queue.call(self, 5, (a, b, s))

    def cdiv(self, a: AnyArray, s: Scalar) -> None:
        """a = s / a"""
        self._queue.call(self, 6, (a, s))

    def cdiv2(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """a = s / b"""
        self._queue.call(self, 7, (a, b, s))

    def cadd(self, a: AnyArray, s: Scalar) -> None:
        """a = a + s"""
        self._queue.call(self, 8, (a, s))

    def cadd2(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """a = b + s"""
        self._queue.call(self, 9, (a, b, s))

    def add2(self, a: AnyArray, b: AnyArray) -> None:
        """a = a + b"""
        self._queue.call(self, 10, (a, b))

    def add3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """a = b + c"""
        self._queue.call(self, 11, (a, b, c))

    def add4(self, a: AnyArray, b: AnyArray, c: AnyArray, d: AnyArray) -> None:
        """a = (b + c) + d"""
        self._queue.call(self, 12, (a, b, c, d))

    def sub2(self, a: AnyArray, b: AnyArray) -> None:
        """a = a - b"""
        self._queue.call(self, 13, (a, b))

    def sub3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """a = b - c"""
        self._queue.call(self, 14, (a, b, c))

    def add2s1(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """a = s * a + b"""
        self._queue.call(self, 15, (a, b, s))

    def add2s2(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """a = a + s * b"""
        self._queue.call(self, 16, (a, b, s))

    def addsqr2s2(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """a = a + s * (b * b)"""
        self._queue.call(self, 17, (a, b, s))

    def add3s2(self, a: AnyArray, b: AnyArray, c: AnyArray, s1: Scalar, s2: Scalar) -> None:
        """a = s1 * b + s2 * c"""
        self._queue.call(self, 18, (a, b, c, s1, s2))

    def add4s3(
        self, a: AnyArray, b: AnyArray, c: AnyArray, d: AnyArray, s1: Scalar, s2: Scalar, s3: Scalar
    ) -> None:
        """a = (s1 * b + s2 * c) + s3 * d"""
        self._queue.call(self, 19, (a, b, c, d, s1, s2, s3))

    def add5s4(
        self,
        a: AnyArray,
        b: AnyArray,
        c: AnyArray,
        d: AnyArray,
        e: AnyArray,
        s1: Scalar,
        s2: Scalar,
        s3: Scalar,
        s4: Scalar,
    ) -> None:
        """a = (((a + s1 * b) + s2 * c) + s3 * d) + s4 * e"""
        self._queue.call(self, 20, (a, b, c, d, e, s1, s2, s3, s4))

    def invcol1(self, a: AnyArray) -> None:
        """a = 1 / a"""
        self._queue.call(self, 21, (a,))

    def invcol2(self, a: AnyArray, b: AnyArray) -> None:
        """a = a / b"""
        self._queue.call(self, 22, (a, b))

    def invcol3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """a = b / c"""
        self._queue.call(self, 23, (a, b, c))

    def col2(self, a: AnyArray, b: AnyArray) -> None:
        """a = a * b"""
        self._queue.call(self, 24, (a, b))

    def col3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """a = b * c"""
        self._queue.call(self, 25, (a, b, c))

    def subcol3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """a = a - b * c"""
        self._queue.call(self, 26, (a, b, c))

    def addcol3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """a = a + b * c"""
        self._queue.call(self, 27, (a, b, c))

    def addcol4(self, a: AnyArray, b: AnyArray, c: AnyArray, d: AnyArray) -> None:
        """a = a + (b * c) * d"""
        self._queue.call(self, 28, (a, b, c, d))

    def addcol3s2(self, a: AnyArray, b: AnyArray, c: AnyArray, s: Scalar) -> None:
        """a = a + (s * b) * c"""
        self._queue.call(self, 29, (a, b, c, s))

    def absval(self, a: AnyArray) -> None:
        """a = abs(a)"""
        self._queue.call(self, 30, (a,))

    def pwmax2(self, a: AnyArray, b: AnyArray) -> None:
        """a = max(a, b)"""
        self._queue.call(self, 31, (a, b))

    def pwmax3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """a = max(b, c)"""
        self._queue.call(self, 32, (a, b, c))

    def cpwmax2(self, a: AnyArray, s: Scalar) -> None:
        """a = max(a, s)"""
        self._queue.call(self, 33, (a, s))

    def cpwmax3(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """a = max(b, s)"""
        self._queue.call(self, 34, (a, b, s))

    def pwmin2(self, a: AnyArray, b: AnyArray) -> None:
        """a = min(a, b)"""
        self._queue.call(self, 35, (a, b))

    def pwmin3(self, a: AnyArray, b: AnyArray, c: AnyArray) -> None:
        """a = min(b, c)"""
        self._queue.call(self, 36, (a, b, c))

    def cpwmin2(self, a: AnyArray, s: Scalar) -> None:
        """a = min(a, s)"""
        self._queue.call(self, 37, (a, s))

    def cpwmin3(self, a: AnyArray, b: AnyArray, s: Scalar) -> None:
        """a = min(b, s)"""
        self._queue.call(self, 38, (a, b, s))

    def vdot3(
        self, a: AnyArray, u1: AnyArray, u2: AnyArray, u3: AnyArray, v1: AnyArray, v2: AnyArray, v3: AnyArray
    ) -> None:
        """a = (u1 * v1 + u2 * v2) + u3 * v3"""
        self._queue.call(self, 39, (a, u1, u2, u3, v1, v2, v3))

    def vcross(
        self,
        u1: AnyArray,
        u2: AnyArray,
        u3: AnyArray,
        v1: AnyArray,
        v2: AnyArray,
        v3: AnyArray,
        w1: AnyArray,
        w2: AnyArray,
        w3: AnyArray,
    ) -> None:
        """u = the cross product of v and w, with all inputs read first"""
        self._queue.call(self, 40, (u1, u2, u3, v1, v2, v3, w1, w2, w3))

    def affine(self, a: AnyArray, s1: Scalar, s2: Scalar) -> None:
        """a = s1 * a + s2"""
        self._queue.call(self, 41, (a, s1, s2))

    def conjugate(self, a: AnyArray) -> None:
        """a = conj(a), for complex data"""
        self._queue.call(self, 42, (a,))

    def affine_conj(self, a: AnyArray, s1: Scalar, s2: Scalar) -> None:
        """a = s1 * conj(a) + s2, for complex data"""
        self._queue.call(self, 43, (a, s1, s2))

    def vlsc3(self, u: AnyArray, v: AnyArray, w: AnyArray, *, exact: bool = False) -> Any:
        """The sum of (u * v) * w. With `exact`, the sum is rounded only once."""
        return self._queue.call(self, 44, (u, v, w), exact)

    def glsum(self, a: AnyArray, *, exact: bool = False) -> Any:
        """The sum of a. With `exact`, the sum is rounded only once."""
        return self._queue.call(self, 45, (a,), exact)

    def glsc2(self, a: AnyArray, b: AnyArray, *, exact: bool = False) -> Any:
        """The sum of a * b, without conjugation. With `exact`, the sum is rounded only once."""
        return self._queue.call(self, 46, (a, b), exact)

    def glsc3(self, a: AnyArray, b: AnyArray, c: AnyArray, *, exact: bool = False) -> Any:
        """The sum of (a * b) * c. With `exact`, the sum is rounded only once."""
        return self._queue.call(self, 47, (a, b, c), exact)

    def glsubnorm(self, a: AnyArray, b: AnyArray, *, exact: bool = False) -> Any:
        """The root of the sum of (a - b) * (a - b). With `exact`, the sum is rounded only once."""
        return self._queue.call(self, 48, (a, b), exact)

    def glmax(self, a: AnyArray) -> Any:
        """The largest element."""
        return self._queue.call(self, 49, (a,))

    def glmin(self, a: AnyArray) -> Any:
        """The smallest element."""
        return self._queue.call(self, 50, (a,))

    def masked_copy(self, a: AnyArray, b: AnyArray, mask: Mask) -> None:
        """a[p] = b[p], for each position p of the mask in turn"""
        self._queue.call(self, 51, (a, b, mask))

    def masked_gather_copy(self, a: AnyArray, b: AnyArray, mask: Mask) -> None:
        """a[i] = b[p], for each entry i of the mask in turn, and the position p that it names"""
        self._queue.call(self, 52, (a, b, mask))

    def masked_scatter_copy(self, a: AnyArray, b: AnyArray, mask: Mask) -> None:
        """a[p] = b[i], for each entry i of the mask in turn, and the position p that it names"""
        self._queue.call(self, 53, (a, b, mask))

    def masked_scatter_add(self, a: AnyArray, b: AnyArray, mask: Mask) -> None:
        """a[p] = a[p] + b[i], for each entry i of the mask in turn, and the position p that it names"""
        self._queue.call(self, 54, (a, b, mask))

    def cfill_mask(self, a: AnyArray, s: Scalar, mask: Mask) -> None:
        """a[p] = s, for each position p of the mask in turn"""
        self._queue.call(self, 55, (a, s, mask))

    def cadd_mask(self, a: AnyArray, s: Scalar, mask: Mask) -> None:
        """a[p] = a[p] + s, for each position p of the mask in turn"""
        self._queue.call(self, 56, (a, s, mask))

    def invcol1_mask(self, a: AnyArray, mask: Mask) -> None:
        """a[p] = 1 / a[p], for each position p of the mask in turn"""
        self._queue.call(self, 57, (a, mask))

    def col2_mask(self, a: AnyArray, b: AnyArray, mask: Mask) -> None:
        """a[p] = a[p] * b[p], for each position p of the mask in turn"""
        self._queue.call(self, 58, (a, b, mask))

    def col3_mask(self, a: AnyArray, b: AnyArray, c: AnyArray, mask: Mask) -> None:
        """a[p] = b[p] * c[p], for each position p of the mask in turn"""
        self._queue.call(self, 59, (a, b, c, mask))

    def sub3_mask(self, a: AnyArray, b: AnyArray, c: AnyArray, mask: Mask) -> None:
        """a[p] = b[p] - c[p], for each position p of the mask in turn"""
        self._queue.call(self, 60, (a, b, c, mask))
