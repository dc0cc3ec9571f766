"""Hands arrays to the C++ side by address, and makes results in the caller's library."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._arrays import Array, Home, Placement, as_array, device_name, memory_of, thread_count
from .._core import fft as native
from .._scalars import integer
from .._tensors import is_tensor, require_own_memory

Integers: TypeAlias = int | Iterable[int]
#: A NumPy array and its element; or an address, the element, shape, strides and GPU.
Operand: TypeAlias = tuple[Any, ...]
Operation: TypeAlias = Callable[[_core.Executor, Operand, Operand], None]

_SIZES = {"float32": 4, "float64": 8, "complex64": 8, "complex128": 16}
_REAL = {"complex64": "float32", "complex128": "float64"}
_COMPLEX = {real: name for name, real in _REAL.items()}


def integers(values: Any, name: str, convert: Callable[[Any, str], int] = integer) -> list[int]:
    """One integer or several; None gives none."""
    if values is None:
        return []
    if type(values) is not tuple and (
        type(values) is int or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0
    ):
        return [convert(values, name)]
    entry = f"an entry of {name}"
    items = [convert(value, entry) for value in values]
    if not items:
        raise ValueError(f"{name} is empty, but needs at least one entry")
    return items


def is_empty(given: Any) -> bool:
    if type(given) is tuple:
        return not given
    return isinstance(given, Sized) and getattr(given, "ndim", 1) > 0 and len(given) == 0


def _axis(value: Any, name: str) -> int:
    return integer(value, name, 31)


def axis_list(axes: Integers | None) -> list[int]:
    return integers(axes, "axes", _axis)


def axes_from_end(axes: list[int], rank: int) -> list[int]:
    """Distinct axes as negative numbers, for work that does not reach the C++ side as given."""
    for axis in axes:
        if not -rank <= axis < rank:
            raise ValueError(f"there is no axis {axis} in an array of rank {rank}")
    from_end = [axis % rank - rank for axis in axes]
    if len(set(from_end)) < len(axes):
        raise ValueError(f"the axes {tuple(axes)} name an axis twice")
    return from_end


@cache
def _name_of(dtype: object) -> str:
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def element_of(dtype: object, name: str = "x") -> str:
    """The type that an array is transformed in."""
    found = _name_of(dtype)
    if found in _SIZES:
        return found
    if found in ("float16", "bfloat16", "complex32"):
        return "complex64" if found == "complex32" else "float32"
    if found.startswith(("int", "uint", "bool")):
        return "float64"
    raise ValueError(f"{name} holds {found}, but must hold numbers of at most double precision")


def is_complex(dtype: object) -> bool:
    return element_of(dtype) in _REAL


@dataclass(frozen=True, slots=True)
class _Type:
    """One of the four element types, as the C++ side and as a library name it."""

    element: native.Element
    dtype: Any
    size: int


@cache
def _type_named(name: str, library: str) -> _Type:
    dtype = getattr(sys.modules["torch"], name) if library == "torch" else np.dtype(name)
    return _Type(native.Element[name], dtype, _SIZES[name])


@cache
def _types_of(
    dtype: object, library: str, name: str, complex_sides: tuple[bool, bool]
) -> tuple[_Type, ...]:
    """What an operation reads and writes, if it is given an array of this type."""
    element = element_of(dtype, name)
    if element in _REAL and not complex_sides[0]:
        raise ValueError(f"{name} must be real, but holds {element}")
    names = ((_COMPLEX if side else _REAL).get(element, element) for side in complex_sides)
    return tuple(_type_named(each, library) for each in names)


def _converted(x: Array, library: str, dtype: Any) -> Array:
    x = x.to(dtype) if library == "torch" else x.astype(dtype, copy=False)
    return x if library != "numpy" or x.flags.aligned else x.copy()


def _described(x: Array, shape: Sequence[int], kind: _Type, gpu: int) -> Operand:
    if isinstance(x, np.ndarray):
        return x, kind.element
    address, strides = memory_of(x, shape, kind.size)
    return address, kind.element, tuple(shape), strides, gpu


def _empty(like: Array, library: str, shape: Sequence[int], dtype: Any) -> Array:
    if library == "numpy":
        return np.empty(shape, dtype)
    if library == "torch":
        return like.new_empty(shape, dtype=dtype)
    with like.device:
        return sys.modules["cupy"].empty(shape, dtype)


def writable(out: Array, name: str, home: Home, placement: Placement) -> Operand:
    """An array of the caller's that is written as it is."""
    if Home.of(out) != home or (home.library == "numpy" and not isinstance(out, np.ndarray)):
        raise ValueError(f"{name} must be a {home.library} array on {device_name(home.gpu)}")
    if placement.gpu != home.gpu:
        raise ValueError(f"{name} is on {device_name(home.gpu)}, so the call must run there")
    element = _name_of(out.dtype)
    if element not in _SIZES:
        raise ValueError(f"{name} holds {element}, but must hold one of {', '.join(_SIZES)}")
    if home.library == "torch":
        if out.requires_grad or out.is_conj() or out.is_neg():
            raise ValueError(f"{name} must neither require a gradient nor be a lazy conjugate")
        require_own_memory(out, name)
        if not out.is_inference():  # Autograd then notices if it had saved the old values.
            sys.modules["torch"].autograd.graph.increment_version(out)
    if home.library == "numpy" and not (out.flags.writeable and out.dtype.isnative):
        raise ValueError(f"{name} must be writable, and in the machine's byte order")
    return _described(out, out.shape, _type_named(element, home.library), home.gpu)


def array_of(x: Array, name: str) -> Array:
    if type(x) is np.ndarray:
        return x
    if is_tensor(x) and x.layout != sys.modules["torch"].strided:
        raise ValueError(f"{name} must be a dense tensor, but has the layout {x.layout}")
    return as_array(x, name)


class Call:
    """An operation, prepared for the arrays of one library, device and element type."""

    __slots__ = ("_given", "_home", "_is_numpy", "_operation", "_shape", "_taken")

    def __init__(
        self,
        operation: Operation,
        home: Home,
        dtype: object,
        name: str,
        shape: Sequence[int],
        complex_sides: tuple[bool, bool] = (True, True),
    ) -> None:
        """`shape` is the result's, and `complex_sides` says which of the two arrays is complex."""
        self._operation, self._home, self._shape = operation, home, shape
        self._taken, self._given = _types_of(dtype, home.library, name, complex_sides)
        self._is_numpy = home.library == "numpy"

    def run(self, x: Array, out: Array, device: object, threads: int | None) -> Array:
        """`x` is what `array_of` gave."""
        taken, given, shape = self._taken, self._given, self._shape
        if x.dtype is not taken.dtype or (self._is_numpy and not x.flags.aligned):
            x = _converted(x, self._home.library, taken.dtype)
        if self._is_numpy and device is None and out is None:  # There is nothing to place.
            executor = _core.Executor("cpu", thread_count(threads))
            out = np.empty(shape, given.dtype)
            self._operation(executor, (x, taken.element), (out, given.element))
            return out

        home = library, gpu = self._home
        placement = Placement(home, device, threads)
        target = None if out is None else writable(out, "out", home, placement)
        if placement.gpu == gpu:
            if target is None:
                out = _empty(x, library, shape, given.dtype)
                target = _described(out, shape, given, gpu)
            self._operation(placement.executor, _described(x, x.shape, taken, gpu), target)
            return out
        moved = placement.move(x)
        result = native.empty(placement.executor, shape, given.element)
        self._operation(
            placement.executor,
            _described(moved, x.shape, taken, placement.gpu),
            _described(result, shape, given, placement.gpu),
        )
        return placement.give(result)


def compute(
    operation: Operation,
    x: Array,
    name: str,
    shape: Sequence[int],
    out: Array,
    device: object,
    threads: int | None,
    complex_sides: tuple[bool, bool] = (True, True),
) -> Array:
    """Runs an operation once from `x`, which `array_of` gave, into a result of this shape."""
    call = Call(operation, Home.of(x), x.dtype, name, shape, complex_sides)
    return call.run(x, out, device, threads)
