"""Brings the caller's arrays to where a call runs, and its results back as the caller's kind."""

from __future__ import annotations

import sys
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._scalars import integer

#: A NumPy, PyTorch or CuPy array; as an argument, also anything that NumPy can convert.
Array: TypeAlias = Any

HOST = -1
_DLPACK_GPU_TYPES = (2, 13)  # CUDA and CUDA managed memory.


def library_of(array: object) -> str:
    """Never imports one: a caller who has such an array has imported its library already."""
    for library, kind in (("torch", "Tensor"), ("cupy", "ndarray")):
        if library in sys.modules and isinstance(array, getattr(sys.modules[library], kind)):
            return library
    return "numpy"


def gpu_of(array: Array) -> int:
    """The number of the GPU that holds an array, or HOST."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return HOST
    kind, number = array.__dlpack_device__()
    return int(number) if kind in _DLPACK_GPU_TYPES else HOST


def as_array(array: Array, name: str) -> Array:
    """A PyTorch or CuPy array as it is, and anything else through NumPy."""
    if library_of(array) == "torch":
        return array.detach()
    if library_of(array) == "cupy":
        return array
    if gpu_of(array) != HOST:
        raise ValueError(f"{name} is on a GPU, but is neither a PyTorch nor a CuPy array")
    if hasattr(array, "mask") and np.ma.is_masked(array):
        raise ValueError(f"{name} has masked entries; fill them or leave them out")
    try:
        return np.asarray(array)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not an array: {error}") from None


def dtype_name(array: Array) -> str:
    """Such as "float32", for every library."""
    return str(array.dtype.name if library_of(array) != "torch" else array.dtype).split(".")[-1]


def _converted(array: Array, dtype: str, name: str) -> Array:
    found = dtype_name(array)
    allowed = {"f": ("int", "uint", "float", "bfloat"), "i": ("int", "uint"), "b": ("bool",)}
    if not found.startswith(allowed[dtype[0]]) and 0 not in array.shape:
        wanted = {"f": "real numbers", "i": "integers", "b": "booleans"}[dtype[0]]
        raise ValueError(f"{name} must hold {wanted}, but holds {found}")
    if dtype.startswith("int") and found != dtype and 0 not in array.shape:
        limits = np.iinfo(dtype)
        if int(array.min()) < limits.min or int(array.max()) > limits.max:
            raise ValueError(f"{name} has a value that does not fit in {dtype}")
    if library_of(array) == "torch":
        return array.to(getattr(sys.modules["torch"], dtype))
    if library_of(array) == "cupy":
        return array.astype(dtype, copy=False)
    return np.require(array, dtype, requirements="A")


def _packed(array: Array) -> Array:
    if library_of(array) == "torch":
        return array.contiguous()
    return sys.modules[library_of(array)].ascontiguousarray(array)


def thread_count(threads: int | None) -> int:
    """For the C++ side, where 0 means all."""
    if threads is not None and not 1 <= integer(threads, "threads") <= 1024:
        raise ValueError(f"threads is {threads}, but must be 1 to 1024")
    return threads or 0


def device_name(gpu: int) -> str:
    return "cpu" if gpu == HOST else f"cuda:{gpu}"


class Home(NamedTuple):
    """A kind of array and its device."""

    library: str
    gpu: int

    @staticmethod
    def of(array: Array) -> Home:
        return array if isinstance(array, Home) else Home(library_of(array), gpu_of(array))


class Placement:
    """Where one call runs, and where its results go: to the kind and device of `leader`."""

    def __init__(self, leader: Array | Home, device: object, threads: int | None) -> None:
        self._library, self._home = Home.of(leader)
        self._threads = thread_count(threads)
        name = None if device is None else str(device)
        if self._home != HOST and name in (None, "cuda", "auto"):
            name = f"cuda:{self._home}"
        self.executor = self._executor(name or "cpu")
        self.gpu = self.executor.gpu
        self.device = device_name(self.gpu)

    def _executor(self, name: str) -> _core.Executor:
        executor = _core.Executor(name, self._threads)
        if executor.gpu != self._home or self._home == HOST:
            return executor
        if self._library == "numpy":
            return executor
        if self._library == "torch":
            stream = sys.modules["torch"].cuda.current_stream(self._home)
            return executor.on_stream(stream.cuda_stream, stream)
        cuda = sys.modules["cupy"].cuda
        with cuda.Device(self._home):
            stream = cuda.get_current_stream()
        return executor.on_stream(stream.ptr, stream)

    def _moved(self, array: Array, target: int) -> Array:
        source = gpu_of(array)
        if source == target:
            return array
        if source != HOST and target != HOST:
            raise ValueError(f"the data are on cuda:{source}, but are needed on cuda:{target}")
        return _core.moved(self._executor(f"cuda:{max(source, target)}"), array)

    def take(self, array: Array, dtype: str, name: str) -> Array:
        """The array with this element type, on the call's device. It is copied only if it must."""
        return self.move(_converted(as_array(array, name), dtype, name))

    def move(self, array: Array) -> Array:
        """The array itself if it is on the call's device, and otherwise a packed copy there."""
        return array if gpu_of(array) == self.gpu else self._moved(_packed(array), self.gpu)

    def give(self, result: _core.Result) -> Array:
        """The result as the caller's kind of array, on the caller's device."""
        result = self._moved(result, self._home)
        if self._home != HOST:
            return sys.modules[self._library].from_dlpack(result)
        if self._library == "torch":
            return sys.modules["torch"].from_numpy(result.numpy())
        return result.numpy()
