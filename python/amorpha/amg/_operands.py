"""Brings matrices and vectors to the device of a call."""

from __future__ import annotations

from typing import Any

from .._arrays import HOST, Array, Placement, device_name, gpu_of
from ..sparse import Matrix, as_matrix
from ..sparse._vectors import as_vectors, placed_columns


def optional_columns(placement: Placement, array: Array, name: str) -> Array:
    return None if array is None else placed_columns(placement, as_vectors(array, name), name)


def placed_matrix(a: Any, device: object, threads: int | None, *others: Array) -> Matrix:
    """On `device`; without one, on the GPU that holds it or one of the call's other operands."""
    matrix = as_matrix(a, device=device, threads=threads)
    if device is not None or matrix._matrix.gpu != HOST:
        return matrix
    gpus = [other._matrix.gpu if isinstance(other, Matrix) else gpu_of(other) for other in others]
    gpu = max(gpus, default=HOST)
    return matrix if gpu == HOST else matrix.to(device_name(gpu))
