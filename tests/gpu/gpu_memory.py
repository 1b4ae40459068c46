"""Device arrays that offer DLPack, made with the driver alone."""

import contextlib
import ctypes
from ctypes import byref, c_int, c_size_t, c_void_p

import numpy


class Driver:
    def __init__(self, target):
        self.is_cuda = target == "cuda"
        self.library = ctypes.CDLL("libcuda.so.1" if self.is_cuda else "libamdhip64.so")
        if self.is_cuda:
            self.call("cuInit", 0)

    def call(self, name, *arguments):
        assert getattr(self.library, name)(*arguments) == 0, name

    def enter(self, device):
        if not self.is_cuda:
            return self.call("hipSetDevice", device)
        self.call("cuDevicePrimaryCtxRetain", byref(context := c_void_p()), device)
        self.call("cuCtxPushCurrent_v2", context)

    def current(self):
        self.call("cuCtxGetDevice" if self.is_cuda else "hipGetDevice", byref(device := c_int()))
        return device.value

    def name(self, device):
        text = ctypes.create_string_buffer(256)
        self.call("cuDeviceGetName" if self.is_cuda else "hipDeviceGetName", text, 256, device)
        return text.value.decode()

    @contextlib.contextmanager
    def capture(self):
        """Gives a stream that is captured in the strictest mode, and a function that replays it."""
        prefix, stream, graph, ready = (
            "cu" if self.is_cuda else "hip",
            *(c_void_p() for _ in range(3)),
        )
        self.call(
            "cuStreamCreate" if self.is_cuda else "hipStreamCreateWithFlags", byref(stream), 0
        )
        self.call("cuStreamBeginCapture_v2" if self.is_cuda else "hipStreamBeginCapture", stream, 0)
        yield stream.value, lambda: self.call(f"{prefix}GraphLaunch", ready, stream)
        self.call(f"{prefix}StreamEndCapture", stream, byref(graph))
        self.call(f"{prefix}GraphInstantiateWithFlags", byref(ready), graph, ctypes.c_uint64(0))

    def allocate(self, size):
        self.call(
            "cuMemAlloc_v2" if self.is_cuda else "hipMalloc",
            byref(address := c_void_p()),
            c_size_t(size),
        )
        return address.value

    def copy(self, to, source, size):
        self.call("cuCtxSynchronize" if self.is_cuda else "hipDeviceSynchronize")
        self.call(
            "cuMemcpy" if self.is_cuda else "hipMemcpy",
            c_void_p(to),
            c_void_p(source),
            c_size_t(size),
            4,
        )


class VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager_and_deleter", c_void_p * 2),
        ("flags", ctypes.c_uint64),
        ("data", c_void_p),
        ("device", c_int * 2),
        ("ndim", c_int),
        ("dtype", ctypes.c_uint8 * 4),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("byte_offset", ctypes.c_uint64),
    )


_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)
_CAPSULE_NAME = b"dltensor_versioned"


class DeviceArray:
    def __init__(self, driver, values, device=0, is_read_only=False):
        self.driver, self.values, self.streams = driver, numpy.array(values), []
        self.address = driver.allocate(self.values.nbytes or 1)
        driver.copy(self.address, self.values.ctypes.data, self.values.nbytes)
        self.shape = (ctypes.c_int64 * self.values.ndim)(*self.values.shape)
        dtype = ("iuf".index(self.values.dtype.kind), 8 * self.values.itemsize, 1, 0)
        place = (2 if driver.is_cuda else 10, device)
        self.tensor = VersionedTensor(
            (1, 0),
            (0, 0),
            is_read_only,
            self.address - 8,
            place,
            len(self.shape),
            dtype,
            ctypes.addressof(self.shape),
            0,
            8,
        )

    def __dlpack_device__(self):
        return tuple(self.tensor.device)

    def __dlpack__(self, stream, max_version):
        self.streams.append(stream)
        return _new_capsule(ctypes.addressof(self.tensor), _CAPSULE_NAME, None)

    def get(self):
        found = numpy.empty_like(self.values)
        self.driver.copy(found.ctypes.data, self.address, found.nbytes)
        return found
