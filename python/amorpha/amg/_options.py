"""Turns keyword arguments into the C++ side's options, which hold the defaults and the limits."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np

from .._core import amg as core
from .._core.sparse import Precision
from .._scalars import integer, member, real

Method: TypeAlias = Literal["cg", "gmres"]
Smoother: TypeAlias = Literal["chebyshev", "l1-jacobi", "block-jacobi"]

SETUP = core.HierarchyOptions()
SOLVE = core.SolveOptions()
SMOOTHING = core.SmoothingOptions()


def _spelled(word: object) -> str:
    return str(word).lower().replace("_", "-")


def hierarchy_options(
    *,
    block_size: int,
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
    if smoother is not None:
        options.smoother = member("smoother", _spelled(smoother), core.Smoother, "-")
    if precision is not None:
        word = np.dtype(precision).name if isinstance(precision, type) else precision
        options.precision = member("precision", _spelled(word), Precision)
    return options


def solve_options(
    *, rtol: float, atol: float, max_iterations: int, method: Method | None, restart: int
) -> core.SolveOptions:
    options = core.SolveOptions()
    options.rtol = real(rtol, "rtol")
    options.atol = real(atol, "atol")
    options.max_iterations = integer(max_iterations, "max_iterations", 31)
    options.restart = integer(restart, "restart", 31)
    if method is not None:
        options.method = member("method", _spelled(method), core.Method)
    return options
