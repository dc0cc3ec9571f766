"""Brings the caller's arrays to where a call runs, and its results back as the caller's kind."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import warn
from ._scalars import positive_integer
from ._tensors import gpu_of_tensor, is_tensor, resolved

#: A NumPy, PyTorch or CuPy array; as an argument, also anything that NumPy can convert.
Array: TypeAlias = Any

HOST = -1
_DLPACK_HOST_TYPES = (1, 3, 11)  # Plain, and pinned by CUDA or ROCm.
_DLPACK_GPU_TYPES = (2, 13)  # CUDA and CUDA managed memory.


def library_of(array: object) -> str:
    """Never imports one: a caller who has such an array has imported its library already."""
    for library, kind in (("torch", "Tensor"), ("cupy", "ndarray")):
        if library in sys.modules and isinstance(array, getattr(sys.modules[library], kind)):
            return library
    return "numpy"


def gpu_of(array: Array, name: str = "an array") -> int:
    """The number of the CUDA GPU that holds an array, or HOST. Other devices are refused."""
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return HOST
    if is_tensor(array):
        gpu = gpu_of_tensor(array, name)
        return HOST if gpu is None else gpu
    kind, number = array.__dlpack_device__()
    if kind in _DLPACK_HOST_TYPES:
        return HOST
    if kind in _DLPACK_GPU_TYPES:
        return int(number)
    raise ValueError(
        f"{name} is on a device of DLPack's type {int(kind)}, but must be on the CPU or an NVIDIA "
        "GPU; copy it to the host"
    )


def leader_of(*arrays: Array) -> Array:
    """The array that decides where a call runs: one on a GPU first, and a constant last."""
    return max(arrays, key=lambda array: (gpu_of(array) != HOST, array.ndim > 0))


def as_array(array: Array, name: str) -> Array:
    """A PyTorch or CuPy array whose memory holds its values, and anything else through NumPy."""
    if type(array) is np.ndarray:
        return array
    if is_tensor(array):
        return resolved(array, name)
    gpu = gpu_of(array, name)
    if library_of(array) == "cupy":
        return array
    if gpu != HOST:
        raise ValueError(f"{name} is on a GPU, but is neither a PyTorch nor a CuPy array")
    if hasattr(array, "mask") and np.ma.is_masked(array):
        raise ValueError(f"{name} has masked entries; fill them or leave them out")
    try:
        return np.asarray(array)
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} is not an array: {error}") from None


def on_host(array: Array, name: str) -> NDArray[Any]:
    """As a NumPy array, which is a copy only if it must be."""
    array = as_array(array, name)
    if gpu_of(array) != HOST:
        array = array.cpu() if is_tensor(array) else array.get()
    return np.asarray(array)


def dtype_name(array: Array) -> str:
    """Such as "float32", for every library."""
    return str(array.dtype.name if library_of(array) != "torch" else array.dtype).split(".")[-1]


def _converted(array: Array, dtype: str, name: str) -> Array:
    found = dtype_name(array)
    allowed = {"f": ("int", "uint", "float", "bfloat"), "i": ("int", "uint"), "b": ("bool",)}
    allowed["c"] = (*allowed["f"], "complex")
    if not found.startswith(allowed[dtype[0]]) and 0 not in array.shape:
        wanted = {"f": "real numbers", "c": "numbers", "i": "integers", "b": "booleans"}[dtype[0]]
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


def coded_labels(values: Array) -> tuple[NDArray[np.int32], list[str]]:
    """Each value's place among the labels, and those: the distinct values as text, in order."""
    labels, codes = np.unique(np.asarray(values.tolist(), dtype=str), return_inverse=True)
    return codes.astype(np.int32), labels.tolist()


def copied(array: Array) -> Array:
    return array.clone() if library_of(array) == "torch" else array.copy()


def memory_of(array: Array, shape: Sequence[int], itemsize: int) -> tuple[int, Sequence[int]]:
    """The address, and the strides in bytes. A result of the C++ side is packed."""
    if isinstance(array, _core.Result):
        return array.address, [itemsize * math.prod(shape[k + 1 :]) for k in range(len(shape))]
    if is_tensor(array):
        return array.data_ptr(), [itemsize * step for step in array.stride()]
    return array.ctypes.data if isinstance(array, np.ndarray) else array.data.ptr, array.strides


def thread_count(threads: int | None) -> int:
    """For the C++ side, where 0 means all."""
    return 0 if threads is None else positive_integer(threads, "threads", 31)


def device_name(gpu: int) -> str:
    return "cpu" if gpu == HOST else f"cuda:{gpu}"


def executor_named(name: str, threads: int) -> _core.Executor:
    executor = _core.Executor(name, threads)
    if name == "auto" and executor.why_not_gpu:
        warn(f"running on the CPU, as {executor.why_not_gpu}")
    return executor


class Home(NamedTuple):
    """A kind of array and its device."""

    library: str
    gpu: int

    @staticmethod
    def of(array: Array) -> Home:
        if type(array) is np.ndarray:
            return _NUMPY_HOME
        return array if isinstance(array, Home) else Home(library_of(array), gpu_of(array))

    def stream(self) -> tuple[int, Any] | None:
        """The address and the object of the stream on which the library now works, if any."""
        if self.gpu == HOST or self.library == "numpy":
            return None
        cuda = sys.modules[self.library].cuda
        if self.library == "torch":
            stream = cuda.current_stream(self.gpu)
            return stream.cuda_stream, stream
        with cuda.Device(self.gpu):
            stream = cuda.get_current_stream()
        return stream.ptr, stream

    def wait(self) -> None:
        """Until the work that the library has queued on its current stream is done."""
        if stream := self.stream():
            cuda = sys.modules[self.library].cuda
            # The default stream has one address for all GPUs.
            with (cuda.device if self.library == "torch" else cuda.Device)(self.gpu):
                stream[1].synchronize()


_NUMPY_HOME = Home("numpy", HOST)


class Placement:
    """Where one call runs, and where its results go: to the kind and device of `leader`.

    The call runs on the leader's stream, if the leader is on its GPU. Every other GPU array must
    pass through `take` or `move`, which wait for that array's stream.
    """

    def __init__(self, leader: Array | Home, device: object, threads: int | None) -> None:
        self._home = Home.of(leader)
        self._threads = thread_count(threads)
        name = None if device is None else str(device)
        if self._home.gpu != HOST and name in (None, "cuda", "auto"):
            name = device_name(self._home.gpu)
        executor = executor_named(name or "cpu", self._threads)
        self.gpu = executor.gpu
        self.device = device_name(self.gpu)
        self._stream = self._home.stream() if self.gpu == self._home.gpu else None
        self.executor = executor.on_stream(*self._stream) if self._stream else executor

    def _moved(self, array: Array, source: Home, target: Home) -> Array:
        """A copy across the bus. It is ordered on the stream of the side that is on a GPU."""
        if source.gpu != HOST and target.gpu != HOST:
            raise ValueError(
                f"the data are on cuda:{source.gpu}, but are needed on cuda:{target.gpu}"
            )
        far = target if source.gpu == HOST else source
        if far.gpu == self.gpu:
            return _core.moved(self.executor, array)
        executor, stream = _core.Executor(device_name(far.gpu), self._threads), far.stream()
        return _core.moved(executor.on_stream(*stream) if stream else executor, array)

    def take(self, array: Array, dtype: str, name: str, *, packed: bool = False) -> Array:
        """The array with this element type, on the call's device. It is copied only if it must."""
        array = _converted(as_array(array, name), dtype, name)
        return self.move(_packed(array) if packed else array)

    def move(self, array: Array) -> Array:
        """The array itself if it is on the call's device, and otherwise a packed copy there.

        `array` is one that `as_array` gave.
        """
        home = Home.of(array)
        if home.gpu != self.gpu:
            return self._moved(_packed(array), home, Home("numpy", self.gpu))
        stream = home.stream()
        if stream and not (self._stream and self._stream[0] == stream[0]):
            home.wait()  # On the host, as a call with several arrays waits for its result anyway.
        return array

    def give(self, result: _core.Result | NDArray[Any]) -> Array:
        """A packed result as the caller's kind of array, on the caller's device."""
        library, gpu = self._home
        if gpu_of(result) != gpu:
            result = self._moved(result, Home.of(result), self._home)
        if gpu != HOST:
            return sys.modules[library].from_dlpack(result)
        array = result if isinstance(result, np.ndarray) else result.numpy()
        return sys.modules["torch"].from_numpy(array) if library == "torch" else array


def copy_to(home: Home, array: Array, dtype: str, name: str) -> Array:
    """A copy with this element type, as another kind of array or on another device."""
    placement = Placement(home, None, None)
    taken = placement.take(array, dtype, name)
    if isinstance(taken, _core.Result):
        return placement.give(taken)
    copy = copied(taken)
    return copy if library_of(copy) == home.library else sys.modules[home.library].from_dlpack(copy)
