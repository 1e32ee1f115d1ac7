"""The program's own kernels."""

import pickle

import numpy as np
import pytest

import devmath
from checks import assert_same, sample

SOURCE = """
#define AT (POINT_X + EXTENT_X * POINT_Y)

KERNEL void decay(T *y, const T *x, T rate, const T &shift) { y[AT] = x[AT] * rate + shift; }

KERNEL void turn(T *to, const T *from) {
    SHARED T tile[N][N];
    EACH_THREAD { tile[THREAD_Y][THREAD_X] = from[AT]; }
    EACH_THREAD { to[AT] = tile[THREAD_X][THREAD_Y]; }
}
"""


def kernel(name, dtype="f64"):
    return devmath.Kernel(SOURCE, name, {"T": dtype, "N": 32})


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_it_takes_arrays_numbers_and_device_scalars(ctx, dtype):
    values, shift = sample((9, 70), dtype), ctx.device_scalar(0.3, dtype)
    x, y = ctx.array(values), ctx.zeros((9, 70), dtype)
    for output in y, x:
        ctx.launch(kernel("decay", dtype), (70, 9), output, x, 0.7, shift)
        assert_same(output.numpy(), values * dtype(0.7) + dtype(0.3))


def test_phases_run_in_a_block_of_1024_threads(ctx):
    values, turn = sample((32, 32), "float64"), pickle.loads(pickle.dumps(kernel("turn")))
    x = ctx.array(values)
    ctx.prepare_kernel(turn, (32, 32), block=(32, 32))
    ctx.launch(turn, (32, 32), x, x, block=(32, 32))
    assert_same(x.numpy(), values.T.copy())


def test_a_math_function_has_the_bits_of_a_formulas(ctx):
    x, y = ctx.array(sample(100, "float64")), ctx.zeros(100)
    ctx.run(y.set(devmath.sin(x)))
    ctx.launch(devmath.Kernel("KERNEL void f(f64 *x) { x[POINT_X] = sin_f64(x[POINT_X]); }"), 100, x)
    assert_same(x.numpy(), y.numpy())


def test_it_writes_numpys_array_in_place_unless_that_is_read_only(host):
    values, fill = np.zeros(3), devmath.Kernel("KERNEL void fill(f64 *x) { x[POINT_X] = POINT_X; }")
    host.launch(fill, 3, values)
    assert values.tolist() == [0, 1, 2]
    values.flags.writeable = False
    with pytest.raises(devmath.ReadOnlyError, match="`x`"):
        host.launch(fill, 3, values)


@pytest.mark.parametrize(
    ("name", "constants", "words"),
    [
        (None, {"T": "f64", "N": 2}, "decay"),
        ("missing", {"T": "f64", "N": 2}, "turn"),
        ("turn", {"T": "f64", "N": "2; exit(1)"}, "'N'"),
        ("turn", {"T": "f64", "N": float("inf")}, "not finite"),
        ("turn", {"T": "f64", "N 2\n#define M": 2}, "letters"),
    ],
)
def test_a_wrong_name_or_constant_is_refused(name, constants, words):
    with pytest.raises(devmath.Error, match=words):
        devmath.Kernel(SOURCE, name, constants)


def test_a_refused_launch_changes_nothing(ctx):
    x, single, turn = ctx.zeros(4), ctx.zeros(4, "float32"), kernel("turn")
    with pytest.raises(devmath.LengthMismatchError, match="to, from"):
        ctx.launch(turn, 4, x)
    with pytest.raises(devmath.TypeMismatchError, match="`from`"):
        ctx.launch(turn, 4, x, single)
    with pytest.raises(devmath.LimitExceededError, match="limit of"):
        ctx.launch(turn, 4, x, x, block=(128, 128))
    with pytest.raises(devmath.CompileError, match=r"line 2 does not compile: x\[0\] = misspelt;"):
        ctx.launch(devmath.Kernel("KERNEL void f(f64 *x) {\nx[0] = misspelt;\n}"), 1, x)
    assert x.numpy().tolist() == [0] * 4
