"""Describes the caller's arrays to the C++ side by address and strides, without a copy."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._arrays import Array, Placement, as_array, dtype_name, gpu_of, memory_of
from .._core import sparse as core

_READ_IN_PLACE = ("int32", "int64", "float32", "float64")


def as_numbers(array: Array, name: str) -> Array:
    """Also takes containers that give only a copy, such as Taichi's."""
    if hasattr(array, "to_numpy") and not hasattr(array, "__array__"):
        array = array.to_numpy()
    return as_array(array, name)


def _readable_dtype(array: Array, name: str) -> str:
    dtype = dtype_name(array)
    if dtype in ("float16", "bfloat16"):
        if name != "values":
            raise ValueError(f"{name} holds {dtype}, which is too coarse for indices")
        return "float32"
    if dtype in _READ_IN_PLACE:
        return dtype
    return "int64" if dtype.startswith(("int", "uint")) else "float64"


def _place(array: Array, placement: Placement, name: str) -> tuple[Array, str, int, Sequence[int]]:
    """The owner of the numbers on the call's device, their type, address and strides in bytes."""
    if dtype_name(array) == "bool":
        array = array * 1
    dtype = _readable_dtype(array, name)
    is_native = getattr(array.dtype, "isnative", True)
    shape = tuple(array.shape)
    is_readable = dtype == dtype_name(array) and is_native and gpu_of(array) == placement.gpu
    array = placement.move(array) if is_readable else placement.take(array, dtype, name)
    return array, dtype, *memory_of(array, shape, np.dtype(dtype).itemsize)


def view_of(
    array: Array, placement: Placement, name: str, shape: Sequence[int] | None = None
) -> core.AnyView:
    """The array on the call's device, broadcast to `shape` if there is one."""
    own = tuple(array.shape)
    shape = own if shape is None else tuple(shape)
    try:
        fits = np.broadcast_shapes(own, shape) == shape
    except ValueError:
        fits = False
    if not fits:
        raise ValueError(f"{name} has the shape {own}, but {shape} is needed")

    owner, dtype, address, strides = _place(array, placement, name)
    strides = [0 if extent == 1 else stride for extent, stride in zip(own, strides, strict=False)]
    padded = [0] * (len(shape) - len(own)) + strides
    return core.AnyView(address, core.NumberType[dtype], shape, padded, placement.gpu, owner)
