"""Turns a call's arguments into the C++ side's, whose options hold the defaults and limits."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from .._arrays import HOST, Array, Placement, device_name, gpu_of
from .._core import amg as core
from .._core.sparse import Precision
from .._scalars import integer, member, real
from ..sparse import Matrix, as_matrix
from ..sparse._operands import as_vectors, is_complex, placed_columns

Method: TypeAlias = Literal["cg", "gmres", "direct"]
Coarsening: TypeAlias = Literal["aggregation", "classical", "ideal"]
Smoother: TypeAlias = Literal["chebyshev", "l1-jacobi", "block-jacobi"]

SETUP = core.HierarchyOptions()
SOLVE = core.SolveOptions()
SMOOTHING = core.SmoothingOptions()


def _spelled(word: object) -> str:
    return str(word).lower().replace("_", "-")


def hierarchy_options(
    block_size: int,
    coarsening: Coarsening | None,
    smoother: Smoother | None,
    sweeps: int,
    cycle: str,
    precision: Any,
    threshold: float,
    coarsest_rows: int,
) -> core.HierarchyOptions:
    options = core.HierarchyOptions()
    options.block_size = integer(block_size, "block_size", 31)
    options.sweeps = integer(sweeps, "sweeps", 31)
    options.cycle = member("cycle", _spelled(cycle), core.Cycle)
    options.threshold = real(threshold, "threshold")
    options.coarsest_rows = integer(coarsest_rows, "coarsest_rows", 31)
    if coarsening is not None:
        options.coarsening = member("coarsening", _spelled(coarsening), core.Coarsening)
    if smoother is not None:
        options.smoother = member("smoother", _spelled(smoother), core.Smoother, "-")
    if precision is not None:
        word = np.dtype(precision).name if isinstance(precision, type) else precision
        options.precision = member("precision", _spelled(word), Precision)
    return options


def solve_options(
    rtol: float, atol: float, max_iterations: int, method: Method | None, restart: int
) -> core.SolveOptions:
    options = core.SolveOptions()
    options.rtol = real(rtol, "rtol")
    options.atol = real(atol, "atol")
    options.max_iterations = integer(max_iterations, "max_iterations", 31)
    options.restart = integer(restart, "restart", 31)
    if method is not None:
        options.method = member("method", _spelled(method), core.Method)
    return options


def wide_columns(placement: Placement, array: Array, name: str, as_complex: bool = False) -> Array:
    """What `as_vectors` gave, as columns of float64 or complex128 on the call's device."""
    dtype = "complex128" if as_complex or is_complex(array) else "float64"
    return placed_columns(placement, array, name, dtype)


def optional_columns(placement: Placement, array: Array, name: str) -> Array:
    return None if array is None else wide_columns(placement, as_vectors(array, name), name)


def optional_nodes(placement: Placement, nodes: Array) -> Array:
    if nodes is None:
        return None
    return placed_columns(placement, as_vectors(nodes, "nodes"), "nodes", "int32")


def placed_matrix(
    a: Any, device: object, threads: int | None, *others: Array, borrow: bool = False
) -> Matrix:
    """On `device`; without one, on the GPU that holds it or one of the call's other operands."""
    matrix = as_matrix(a, borrow=borrow, device=device, threads=threads)._with_threads(threads)
    if device is not None or matrix._matrix.gpu != HOST:
        return matrix
    gpus = [other._matrix.gpu if isinstance(other, Matrix) else gpu_of(other) for other in others]
    gpu = max(gpus, default=HOST)
    return matrix if gpu == HOST else matrix.to(device_name(gpu))
