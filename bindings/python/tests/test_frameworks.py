"""PyTorch, JAX and CuPy, where they are installed."""

import numpy as np
import pytest

import devmath
from checks import ELEMENTS, assert_same, context_or_skip, module_or_skip, sample, skip


@pytest.fixture(scope="module")
def torch():
    return module_or_skip("torch")


@pytest.fixture(scope="module")
def jax():
    jax = module_or_skip("jax")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_platforms", "cpu")
    return jax


@pytest.fixture(scope="module")
def cupy():
    return module_or_skip("cupy")


@pytest.fixture(params=["cpu", "cuda"])
def torch_device(request, torch):
    """PyTorch's name for a device, and a context on it."""
    if request.param == "cpu":
        return "cpu", devmath.Context("host")
    backend = "hip" if torch.version.hip else "cuda"
    if not torch.cuda.is_available():
        skip(backend, "PyTorch has no GPU")
    return "cuda:0", context_or_skip(f"{backend}:0")


def test_torch_shares_in_both_directions(torch, torch_device):
    device, ctx = torch_device
    for dtype in ELEMENTS:
        a = sample((3, 4), dtype)
        tensor = torch.tensor(a, device=device)
        assert_same(ctx.adopt(tensor.T), a.T)
        ctx.rone(tensor)
        assert_same(tensor.cpu().numpy(), np.ones_like(a))

        array = ctx.array(a, order="F")
        view = torch.from_dlpack(array)
        assert_same(view.cpu().numpy(), a)
        view.zero_()
        # This waits for PyTorch's stream.
        view.cpu()
        assert_same(array, np.zeros_like(a))


def test_torch_tensors_that_would_be_misread_are_refused(torch, host):
    z = torch.tensor([1 + 2j, 3 + 4j])
    for tensor, error in [
        (z.conj(), devmath.ExchangeError),
        (z[:1].conj().imag, devmath.ExchangeError),
        (torch.ones(3, requires_grad=True), devmath.ExchangeError),
        (torch.ones(3, dtype=torch.bfloat16), devmath.TypeMismatchError),
    ]:
        with pytest.raises(error, match="glsum: `a`"):
            host.glsum(tensor)
    assert (host.glsum(torch.arange(4.0)[1::2]), host.glsum(torch.ones(1).expand(3))) == (4, 3)


def test_torch_tensors_are_copied_and_stand_in_formulas(torch, host):
    a = sample(6)
    assert_same(host.array(torch.tensor(a)[::2]), a[::2])
    array = host.array(a)
    host.run(array.set(torch.tensor(a) * array - torch.tensor(a)))
    assert_same(array, a * a - a)


def test_jax_arrays_are_read_in_place_and_never_written(jax, host):
    for dtype in ELEMENTS:
        a = sample((3, 4), dtype)
        theirs = jax.numpy.array(a)
        array = host.adopt(theirs)
        assert np.asarray(array).ctypes.data == theirs.unsafe_buffer_pointer()
        with pytest.raises(devmath.ReadOnlyError):
            host.rzero(theirs)
        with pytest.raises(devmath.ReadOnlyError):
            host.adopt(theirs, writable=True)
        assert_same(array, a)


def test_jax_takes_our_arrays_in_place(jax, host):
    a = sample((3, 4))
    array = host.array(a)
    theirs = jax.numpy.from_dlpack(array)
    assert theirs.unsafe_buffer_pointer() == np.asarray(array).ctypes.data
    assert_same(theirs, a)


def test_cupy_shares_in_both_directions(cupy):
    ctx, a = context_or_skip("cuda:0"), sample((3, 4))
    with cupy.cuda.Stream(non_blocking=True) as stream:
        theirs = cupy.asarray(a) * 2
        ctx.cadd(theirs, 1.0)
        assert_same(theirs.get(), a * 2 + 1)
        for take in cupy.from_dlpack, cupy.asarray:
            array = ctx.array(a, order="F")
            ctx.cadd(array, 1.0)
            view = take(array)
            view *= 2
            stream.synchronize()
            assert_same(array, (a + 1) * 2)
