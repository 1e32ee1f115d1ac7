"""Contexts, arrays, views, copies and shared memory."""

from typing import Any

import numpy as np
from transcript import samples, show

import devmath

CONTEXTS = [
    "[(c.backend, c.index, c.spec, c.has_f64, c.bits_caveat) for c in [dm.Context(backend='CPU')]]",
    "type(ctx.name), type(ctx.trim_pool()), ctx.synchronize(), type(dm.__version__)",
    "dm.Context('no-such-backend')",
    "dm.Context('host:9')",
    "dm.Context(0)",
    "ctx.on(stream=ctx.create_stream()).glsum(a)",
    "isinstance(ctx.create_stream(), dm.Stream)",
    "ctx.on(cpu.create_stream())",
    "cpu.glsum(a)",
]
ARRAYS = [
    "a.shape, a.ndim, a.size, a.nbytes, a.order, a.writable, len(a), a.dtype.name, a.context is ctx",
    "a.T, a.T.order, a[1], a[1, 2], a[1:3], a[-1, 2:], a[...], list(a)",
    "a.reshape(shape=(-1, 3), order='C'), a.T.reshape(24, order='F')",
    "ctx.zeros(shape=(2, 3), dtype=np.int16, order='F'), ctx.zeros(2), ctx.zeros(())",
    "ctx.array([1, 2]), ctx.array([1.5]), ctx.array([1j]), ctx.array(a), ctx.array(host.T).order",
    "ctx.array(data=host[::-1, ::2].astype('>f8'), dtype='float32', order='F')",
    "a.__setitem__(1, 0.1), a.__setitem__(slice(2, 4), host[:2]), a",
    "ctx.transpose(dst=(t := ctx.zeros((6, 4))), src=a, axes=(1, 0)), t",
    "[(len(m), m.n, isinstance(m, dm.Mask)) for m in [ctx.mask([3, 0, 3], 24)]]",
    "a[:, 1]",
    "a[4]",
    "a.reshape(5)",
    "ctx.array([1.5], dtype='int32')",
    "ctx.array([300], dtype='int8')",
    "ctx.zeros(2, dtype='uint8')",
    "ctx.mask([24], 24)",
    "ctx.mask([0.5], 24)",
    "ctx.add2(a, a[1:])",
    "ctx.add2(a[1:], a[:3])",
    "ctx.add2(a, ctx.zeros((4, 6), order='F'))",
    "ctx.add2(a, ctx.zeros((4, 6), 'float32'))",
    "ctx.cmult(a, 1j)",
]
SHARING = [
    "cpu.cmult(host, 0.3), host",
    "cpu.rone(cpu.adopt(source=host, writable=True)[1]), host",
    "cpu.rone(cpu.adopt(host, writable=False))",
    "np.from_dlpack(b := cpu.zeros(3)).fill(0.1), np.asarray(b), b.__dlpack_device__()",
    "np.from_dlpack(cpu.adopt(host, writable=False)).flags.writeable",
    "hasattr(cpu.zeros(1), '__cuda_array_interface__')",
    "cpu.glsum(host[:, ::2])",
    "cpu.glsum(host.astype('>f8'))",
]


def run(ctx: devmath.Context) -> None:
    cpu = devmath.Context("host")

    def names() -> dict[str, Any]:
        host = np.reshape(samples(1, count=24), (4, 6))
        return {"ctx": ctx, "cpu": cpu, "host": host, "a": ctx.array(host)}

    show(CONTEXTS + ARRAYS + SHARING, names)
