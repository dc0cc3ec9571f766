"""Hands arrays to the C++ side by address, and makes results in the caller's library."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._arrays import Array, Home, Placement, as_array, device_name, library_of, memory_of
from .._core import fft as native
from .._scalars import integer
from .._tensors import require_own_memory

Integers: TypeAlias = int | Iterable[int]
Operand: TypeAlias = tuple[int, native.Element, Sequence[int], Sequence[int], int]
Operation: TypeAlias = Callable[[_core.Executor, Operand, Operand], None]

_SIZES = {"float32": 4, "float64": 8, "complex64": 8, "complex128": 16}
_ELEMENTS = dict(native.Element.__members__)
_REAL = {"complex64": "float32", "complex128": "float64"}
_COMPLEX = {real: name for name, real in _REAL.items()}


def integers(values: Any, name: str, convert: Callable[[Any, str], int] = integer) -> list[int]:
    """One integer or several; None gives none."""
    if values is None:
        return []
    if type(values) is int or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        return [convert(values, name)]
    items = [convert(value, f"an entry of {name}") for value in values]
    if not items:
        raise ValueError(f"{name} is empty, but needs at least one entry")
    return items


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


def element_of(x: Array, name: str = "x") -> str:
    """The type that an array is transformed in."""
    found = _name_of(x.dtype)
    if found in _SIZES:
        return found
    if found in ("float16", "bfloat16", "complex32"):
        return "complex64" if found == "complex32" else "float32"
    if found.startswith(("int", "uint", "bool")):
        return "float64"
    raise ValueError(f"{name} holds {found}, but must hold numbers of at most double precision")


def is_complex(x: Array) -> bool:
    return element_of(x) in _REAL


def _with_kind(element: str, complex_wanted: bool) -> str:
    return (_COMPLEX if complex_wanted else _REAL).get(element, element)


def _converted(x: Array, library: str, element: str) -> Array:
    if library == "torch":
        return x.to(getattr(sys.modules["torch"], element))
    x = x.astype(element, copy=False)
    return x if library == "cupy" or x.flags.aligned else x.copy()


def _described(x: Array, shape: Sequence[int], element: str, gpu: int) -> Operand:
    address, strides = memory_of(x, shape, _SIZES[element])
    return address, _ELEMENTS[element], tuple(shape), strides, gpu


def _empty(like: Array, library: str, shape: Sequence[int], element: str) -> Array:
    if library == "torch":
        return like.new_empty(shape, dtype=getattr(sys.modules["torch"], element))
    if library == "numpy":
        return np.empty(shape, element)
    with like.device:
        return sys.modules["cupy"].empty(shape, element)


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
    return _described(out, out.shape, element, home.gpu)


def array_of(x: Array, name: str) -> Array:
    if library_of(x) == "torch" and x.layout != sys.modules["torch"].strided:
        raise ValueError(f"{name} must be a dense tensor, but has the layout {x.layout}")
    return as_array(x, name)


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
    """Runs an operation from `x`, which `array_of` gave, into a result of this shape."""
    takes_complex, gives_complex = complex_sides
    element = element_of(x, name)
    if element in _REAL and not takes_complex:
        raise ValueError(f"{name} must be real, but holds {element}")
    element, given = _with_kind(element, takes_complex), _with_kind(element, gives_complex)
    home = Home.of(x)
    placement = Placement(home, device, threads)
    x = _converted(x, home.library, element)
    target = None if out is None else writable(out, "out", home, placement)
    if placement.gpu == home.gpu:
        if target is None:
            out = _empty(x, home.library, shape, given)
            target = _described(out, shape, given, home.gpu)
        operation(placement.executor, _described(x, x.shape, element, home.gpu), target)
        return out
    moved = placement.move(x)
    result = native.empty(placement.executor, shape, _ELEMENTS[given])
    operation(
        placement.executor,
        _described(moved, x.shape, element, placement.gpu),
        _described(result, shape, given, placement.gpu),
    )
    return placement.give(result)
