"""Every named routine, with its arguments passed by keyword."""

import hashlib
from functools import partial
from typing import Any

from transcript import TYPES, outcome, repeats, samples, spelled

import devmath

ARGUMENTS = {
    "copy": "a b",
    "rzero": "a",
    "rone": "a",
    "cfill": "a s",
    "cmult": "a s",
    "cmult2": "a b s",
    "cdiv": "a s",
    "cdiv2": "a b s",
    "cadd": "a s",
    "cadd2": "a b s",
    "add2": "a b",
    "add3": "a b c",
    "add4": "a b c d",
    "sub2": "a b",
    "sub3": "a b c",
    "add2s1": "a b s",
    "add2s2": "a b s",
    "addsqr2s2": "a b s",
    "add3s2": "a b c s1 s2",
    "add4s3": "a b c d s1 s2 s3",
    "add5s4": "a b c d e s1 s2 s3 s4",
    "invcol1": "a",
    "invcol2": "a b",
    "invcol3": "a b c",
    "col2": "a b",
    "col3": "a b c",
    "subcol3": "a b c",
    "addcol3": "a b c",
    "addcol4": "a b c d",
    "addcol3s2": "a b c s",
    "absval": "a",
    "pwmax2": "a b",
    "pwmax3": "a b c",
    "cpwmax2": "a s",
    "cpwmax3": "a b s",
    "pwmin2": "a b",
    "pwmin3": "a b c",
    "cpwmin2": "a s",
    "cpwmin3": "a b s",
    "vdot3": "a u1 u2 u3 v1 v2 v3",
    "vcross": "u1 u2 u3 v1 v2 v3 w1 w2 w3",
    "affine": "a s1 s2",
    "conjugate": "a",
    "affine_conj": "a s1 s2",
    "vlsc3": "u v w",
    "glsum": "a",
    "glsc2": "a b",
    "glsc3": "a b c",
    "glsubnorm": "a b",
    "glmax": "a",
    "glmin": "a",
    "masked_copy": "a b mask",
    "masked_gather_copy": "a b mask",
    "masked_scatter_copy": "a b mask",
    "masked_scatter_add": "a b mask",
    "cfill_mask": "a s mask",
    "cadd_mask": "a s mask",
    "invcol1_mask": "a mask",
    "col2_mask": "a b mask",
    "col3_mask": "a b c mask",
    "sub3_mask": "a b c mask",
    "add2s2_many": "y xs ss",
    "glsc3_many": "w vs c",
    "keep_part": "a part",
}
SUMS = ["vlsc3", "glsum", "glsc2", "glsc3", "glsubnorm", "glsc3_many"]


def argument(ctx: devmath.Context, name: str, seed: int, dtype: str) -> Any:
    if name in ("xs", "vs"):
        return [ctx.array(samples(seed + k, dtype)) for k in (20, 30)]
    if name.startswith("s"):
        scalars = samples(seed, dtype, 7)[5:].tolist()
        return scalars if name == "ss" else scalars[0]
    if name == "mask":
        return repeats(ctx)
    return "im" if name == "part" else ctx.array(samples(seed, dtype))


def in_one_type(ctx: devmath.Context, routine: str, dtype: str, **options: bool) -> str:
    given = {name: argument(ctx, name, seed, dtype) for seed, name in enumerate(ARGUMENTS[routine].split())}
    result = outcome(partial(getattr(ctx, routine), **given, **options))
    if result.endswith("Error"):
        return result
    arrays = [value for value in given.values() if isinstance(value, devmath.Array)]
    return hashlib.sha256((result + spelled(arrays)).encode()).hexdigest()[:8]


def run(ctx: devmath.Context) -> None:
    for routine in ARGUMENTS:
        print(f"{routine}:", *(in_one_type(ctx, routine, dtype) for dtype in TYPES))
    for routine in SUMS:
        print(f"exact {routine}:", *(in_one_type(ctx, routine, dtype, exact=True) for dtype in TYPES))
