"""A program written against the Python package of devmath 0.1.0."""

import arrays
import formulas
import objects
import routines

import devmath

ctx = devmath.Context()
for topic in routines, arrays, formulas, objects:
    print("#", topic.__doc__)
    topic.run(ctx)
