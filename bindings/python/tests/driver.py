"""Another library on the same GPU: memory and streams straight from the CUDA driver or the HIP runtime."""

import ctypes as c
import os

import numpy as np

# CUDA's name and HIP's. Their arguments agree.
_FUNCTIONS = {
    "current": ("cuCtxGetDevice", "hipGetDevice"),
    "allocate": ("cuMemAlloc_v2", "hipMalloc"),
    "free": ("cuMemFree_v2", "hipFree"),
    "create_stream": ("cuStreamCreate", "hipStreamCreateWithFlags"),
    "destroy_stream": ("cuStreamDestroy_v2", "hipStreamDestroy"),
    "wait": ("cuStreamSynchronize", "hipStreamSynchronize"),
    "upload": ("cuMemcpyHtoDAsync_v2", "hipMemcpyHtoDAsync"),
    "download": ("cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync"),
    "copy": ("cuMemcpyDtoDAsync_v2", "hipMemcpyDtoDAsync"),
    "create_event": ("cuEventCreate", "hipEventCreate"),
    "record": ("cuEventRecord", "hipEventRecord"),
    "follow": ("cuStreamWaitEvent", "hipStreamWaitEvent"),
    "destroy_event": ("cuEventDestroy_v2", "hipEventDestroy"),
}
_NON_BLOCKING = 1


class Driver:
    """Device 0 of `cuda` or `hip`, with one stream of its own."""

    def __init__(self, backend):
        self.is_hip, self.memory = backend == "hip", []
        if self.is_hip:
            self.library = c.CDLL(os.environ.get("DEVMATH_HIP", "libamdhip64.so"))
            assert self.library.hipSetDevice(0) == 0
        else:
            self.library, context = c.CDLL("libcuda.so.1"), c.c_void_p()
            assert self.library.cuDevicePrimaryCtxRetain(c.byref(context), 0) == 0
            assert self.library.cuCtxPushCurrent_v2(context) == 0
        self.stream = self._make("create_stream", _NON_BLOCKING)

    def close(self):
        self._call("wait", self.stream)
        self._call("destroy_stream", self.stream)
        for address in self.memory:
            self._call("free", address)
        if not self.is_hip:
            assert self.library.cuCtxPopCurrent_v2(c.byref(c.c_void_p())) == 0
            assert self.library.cuDevicePrimaryCtxRelease_v2(0) == 0

    def _call(self, name, *arguments):
        function = getattr(self.library, _FUNCTIONS[name][self.is_hip])
        assert function(*map(c.c_uint64, arguments)) == 0, name

    def _make(self, name, argument):
        made = c.c_uint64()
        self._call(name, c.addressof(made), argument)
        return made.value

    def place(self, values):
        """The address of new memory that holds a vector."""
        self.memory.append(address := self._make("allocate", values.nbytes))
        self._call("upload", address, values.ctypes.data, values.nbytes, self.stream)
        self._call("wait", self.stream)
        return address

    def write_later(self, address, values, stream):
        """Queues a write, which the emulator holds back until something waits for it."""
        self.copy_later(address, self.place(values), values.nbytes, stream)

    def copy_later(self, dst, src, size, stream):
        self._call("copy", dst, src, size, stream)

    def current(self):
        """The number of the thread's current device."""
        device = c.c_int()
        self._call("current", c.addressof(device))
        return device.value

    def read(self, address, count, stream):
        """The float64 elements as a stream sees them."""
        values = np.empty(count)
        self._call("download", values.ctypes.data, address, values.nbytes, stream)
        self._call("wait", stream)
        return values

    def chain(self, first, second):
        """Puts the stream `second` behind the work on `first` so far."""
        event = self._make("create_event", 0)
        self._call("record", event, first)
        self._call("follow", second, event, 0)
        self._call("destroy_event", event)
