"""Dense operands: one vector, or several as columns."""

from __future__ import annotations

from .._arrays import Array, Placement, library_of
from .._core import sparse as core
from ._views import as_numbers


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
