"""Brings matrices and vectors to the device of a call."""

from __future__ import annotations

from typing import Any

from .._arrays import HOST, Array, Placement, device_name, gpu_of
from ..sparse import Matrix, as_matrix
from ..sparse._matrix import _is_sparse
from ..sparse._views import as_numbers


def as_vectors(array: Array, name: str) -> Array:
    """One vector, or several as columns."""
    if _is_sparse(array):
        raise ValueError(f"{name} is a sparse matrix, but must be a dense array")
    array = as_numbers(array, name)
    if array.ndim not in (1, 2):
        raise ValueError(f"{name} has the shape {tuple(array.shape)}, but needs one or two axes")
    return array


def placed_columns(placement: Placement, array: Array, name: str, dtype: str = "float64") -> Array:
    """With two axes, on the call's device. What comes back may not have a shape."""
    array = as_vectors(array, name)
    return placement.take(array[:, None] if array.ndim == 1 else array, dtype, name)


def optional_columns(placement: Placement, array: Array, name: str) -> Array:
    return None if array is None else placed_columns(placement, array, name)


def placed_matrix(a: Any, device: object, threads: int | None, *others: Array) -> Matrix:
    """On `device`; without one, on the GPU that holds it or one of the call's other operands."""
    matrix = as_matrix(a, device=device, threads=threads)
    if device is not None or matrix._matrix.gpu != HOST:
        return matrix
    gpus = [other._matrix.gpu if isinstance(other, Matrix) else gpu_of(other) for other in others]
    gpu = max(gpus, default=HOST)
    return matrix if gpu == HOST else matrix.to(device_name(gpu))
