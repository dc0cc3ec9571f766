"""The dense arrays and the shapes that go with a matrix, as the C++ side takes them."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .._arrays import Array, Placement, as_array, dtype_name, gpu_of, library_of, memory_of
from .._core import sparse as core
from .._scalars import integer

Pair: TypeAlias = tuple[int, int]

_READ_IN_PLACE = ("int32", "int64", "float32", "float64", "complex64", "complex128")


def pair_of(given: Sequence[int], name: str) -> Pair:
    try:
        rows, columns = map(operator.index, given)
    except (TypeError, ValueError):
        raise ValueError(f"{name} is {given!r}, but must be two integers") from None
    return integer(rows, f"an extent of {name}", 63), integer(columns, f"an extent of {name}", 63)


def block_of(block_size: Any) -> Pair:
    """From one side, or (rows, columns)."""
    sides = np.ravel(block_size).tolist()
    return pair_of(sides * 2 if len(sides) == 1 else sides, "block_size")


def is_complex(array: Array) -> bool:
    return dtype_name(array).startswith("complex")


def common_dtype(*dtypes: str) -> str:
    """What arithmetic on these types gives: single precision only if all have it."""
    is_single = all(dtype in ("float32", "complex64") for dtype in dtypes)
    if any(dtype.startswith("complex") for dtype in dtypes):
        return "complex64" if is_single else "complex128"
    return "float32" if is_single else "float64"


def as_numbers(array: Array, name: str) -> Array:
    """Also takes containers that give only a copy, such as Taichi's."""
    if hasattr(array, "to_numpy") and not hasattr(array, "__array__"):
        array = array.to_numpy()
    return as_array(array, name)


def is_sparse(operand: object) -> bool:
    """Whether it is a `Matrix`, or a sparse matrix of SciPy, CuPy or PyTorch."""
    if library_of(operand) == "torch":
        return "sparse" in str(getattr(operand, "layout", ""))
    return hasattr(operand, "tocoo") or isinstance(getattr(operand, "_matrix", None), core.Matrix)


def as_vectors(array: Array, name: str) -> Array:
    if is_sparse(array):
        raise ValueError(f"{name} is a sparse matrix, but must be a dense array")
    array = as_numbers(array, name)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} has the shape {tuple(array.shape)}, but needs one or two axes")
    return array


def placed_columns(placement: Placement, array: Array, name: str, dtype: str = "float64") -> Array:
    """What `as_vectors` gave, with two axes and on the call's device. It may have no shape."""
    return placement.take(array[:, None] if array.ndim == 1 else array, dtype, name)


def is_read_in_place(array: Array) -> bool:
    return dtype_name(array) in _READ_IN_PLACE and getattr(array.dtype, "isnative", True)


def _readable_dtype(array: Array, name: str) -> str:
    dtype = dtype_name(array)
    if dtype in ("float16", "bfloat16", "complex32"):
        if name != "values":
            raise ValueError(f"{name} holds {dtype}, which is too coarse for indices")
        return "complex64" if is_complex(array) else "float32"
    if dtype in _READ_IN_PLACE or dtype == "bool":
        return dtype
    return "int64" if dtype.startswith(("int", "uint")) else common_dtype(dtype)


def view_of(
    array: Array,
    placement: Placement,
    name: str,
    shape: Sequence[int] | None = None,
    *,
    is_mask: bool = False,
) -> core.AnyView:
    """The array on the call's device by address and strides, broadcast to `shape` if given."""
    own = tuple(array.shape)
    shape = own if shape is None else tuple(shape)
    try:
        fits = np.broadcast_shapes(own, shape) == shape
    except ValueError:
        fits = False
    if not fits:
        raise ValueError(f"{name} has the shape {own}, but {shape} is needed")

    if is_mask and dtype_name(array) != "bool":
        raise ValueError(f"{name} must hold booleans, but holds {dtype_name(array)}")
    if dtype_name(array) == "bool" and not is_mask:
        array = as_array(array * 1, name)
    dtype = _readable_dtype(array, name)
    is_native = getattr(array.dtype, "isnative", True)
    is_readable = dtype == dtype_name(array) and is_native and gpu_of(array) == placement.gpu
    owner = placement.move(array) if is_readable else placement.take(array, dtype, name)
    address, strides = memory_of(owner, own, np.dtype(dtype).itemsize)
    strides = [0 if extent == 1 else stride for extent, stride in zip(own, strides, strict=False)]
    padded = [0] * (len(shape) - len(own)) + strides
    return core.AnyView(address, core.NumberType[dtype], shape, padded, placement.gpu, owner)
