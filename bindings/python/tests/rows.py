"""Each routine's types and its formula, whose parameters are the routine's.

A routine that stores also has its number of scalars, and with a mask the arrays that have the mask's length.
"""

from checks import COMPLEX, ELEMENTS, FLOATS, NUMBERS, REALS
from model import Value

# Generated from here on: edit src/routines/table.txt or the template, and run devmath-generate.
# fmt: off
ROUTINES = {
    "copy": (ELEMENTS, lambda a, b: [b], 0),
    "rzero": (ELEMENTS, lambda a: [0], 0),
    "rone": (ELEMENTS, lambda a: [1], 0),
    "cfill": (ELEMENTS, lambda a, s: [s], 1),
    "cmult": (NUMBERS, lambda a, s: [s * a], 1),
    "cmult2": (NUMBERS, lambda a, b, s: [s * b], 1),
    "cdiv": (NUMBERS, lambda a, s: [s / a], 1),
    "cdiv2": (NUMBERS, lambda a, b, s: [s / b], 1),
    "cadd": (NUMBERS, lambda a, s: [a + s], 1),
    "cadd2": (NUMBERS, lambda a, b, s: [b + s], 1),
    "add2": (NUMBERS, lambda a, b: [a + b], 0),
    "add3": (NUMBERS, lambda a, b, c: [b + c], 0),
    "add4": (NUMBERS, lambda a, b, c, d: [(b + c) + d], 0),
    "sub2": (NUMBERS, lambda a, b: [a - b], 0),
    "sub3": (NUMBERS, lambda a, b, c: [b - c], 0),
    "add2s1": (NUMBERS, lambda a, b, s: [s * a + b], 1),
    "add2s2": (NUMBERS, lambda a, b, s: [a + s * b], 1),
    "addsqr2s2": (NUMBERS, lambda a, b, s: [a + s * (b * b)], 1),
    "add3s2": (NUMBERS, lambda a, b, c, s1, s2: [s1 * b + s2 * c], 2),
    "add4s3": (NUMBERS, lambda a, b, c, d, s1, s2, s3: [(s1 * b + s2 * c) + s3 * d], 3),
    "add5s4": (NUMBERS, lambda a, b, c, d, e, s1, s2, s3,
        s4: [(((a + s1 * b) + s2 * c) + s3 * d) + s4 * e], 4),
    "invcol1": (NUMBERS, lambda a: [1 / a], 0),
    "invcol2": (NUMBERS, lambda a, b: [a / b], 0),
    "invcol3": (NUMBERS, lambda a, b, c: [b / c], 0),
    "col2": (NUMBERS, lambda a, b: [a * b], 0),
    "col3": (NUMBERS, lambda a, b, c: [b * c], 0),
    "subcol3": (NUMBERS, lambda a, b, c: [a - b * c], 0),
    "addcol3": (NUMBERS, lambda a, b, c: [a + b * c], 0),
    "addcol4": (NUMBERS, lambda a, b, c, d: [a + (b * c) * d], 0),
    "addcol3s2": (NUMBERS, lambda a, b, c, s: [a + (s * b) * c], 1),
    "absval": (REALS, lambda a: [Value.abs(a)], 0),
    "sqrt_inplace": (FLOATS, lambda a: [Value.sqrt(a)], 0),
    "pwmax2": (REALS, lambda a, b: [Value.maximum(a, b)], 0),
    "pwmax3": (REALS, lambda a, b, c: [Value.maximum(b, c)], 0),
    "cpwmax2": (REALS, lambda a, s: [Value.maximum(a, s)], 1),
    "cpwmax3": (REALS, lambda a, b, s: [Value.maximum(b, s)], 1),
    "pwmin2": (REALS, lambda a, b: [Value.minimum(a, b)], 0),
    "pwmin3": (REALS, lambda a, b, c: [Value.minimum(b, c)], 0),
    "cpwmin2": (REALS, lambda a, s: [Value.minimum(a, s)], 1),
    "cpwmin3": (REALS, lambda a, b, s: [Value.minimum(b, s)], 1),
    "vdot3": (NUMBERS, lambda a, u1, u2, u3, v1, v2, v3: [(u1 * v1 + u2 * v2) + u3 * v3], 0),
    "vcross": (NUMBERS, lambda u1, u2, u3, v1, v2, v3, w1, w2, w3: [v2 * w3 - v3 * w2, v3 * w1 - v1 * w3,
        v1 * w2 - v2 * w1], 0),
    "affine": (NUMBERS, lambda a, s1, s2: [s1 * a + s2], 2),
    "conjugate": (COMPLEX, lambda a: [Value.conj(a)], 0),
    "affine_conj": (COMPLEX, lambda a, s1, s2: [s1 * Value.conj(a) + s2], 2),
}
MASKED = {
    "masked_copy": (ELEMENTS, lambda a, b: [b], 0, ""),
    "masked_gather_copy": (ELEMENTS, lambda a, b: [b], 0, "a"),
    "masked_scatter_copy": (ELEMENTS, lambda a, b: [b], 0, "b"),
    "masked_scatter_add": (NUMBERS, lambda a, b: [a + b], 0, "b"),
    "cfill_mask": (ELEMENTS, lambda a, s: [s], 1, ""),
    "cadd_mask": (NUMBERS, lambda a, s: [a + s], 1, ""),
    "invcol1_mask": (NUMBERS, lambda a: [1 / a], 0, ""),
    "col2_mask": (NUMBERS, lambda a, b: [a * b], 0, ""),
    "col3_mask": (NUMBERS, lambda a, b, c: [b * c], 0, ""),
    "sub3_mask": (NUMBERS, lambda a, b, c: [b - c], 0, ""),
}
REDUCTIONS = {
    "vlsc3": (NUMBERS, lambda u, v, w: (u * v) * w, "sum"),
    "glsum": (ELEMENTS, lambda a: a, "sum"),
    "glsc2": (NUMBERS, lambda a, b: a * b, "sum"),
    "glsc3": (NUMBERS, lambda a, b, c: (a * b) * c, "sum"),
    "glsubnorm": (FLOATS, lambda a, b: a - b, "norm"),
    "glmax": (REALS, lambda a: a, "max"),
    "glmin": (REALS, lambda a: a, "min"),
}
