"""What a solve reports, while it runs and when it ends."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._arrays import Array, Placement
from .._core import amg as core
from .._describe import summarized
from ..sparse._operands import as_vectors, is_complex
from ._arguments import optional_columns, wide_columns


class Iteration(NamedTuple):
    """What a callback gets after each iteration."""

    column: int
    number: int  #: From 1.
    residual: float  #: The method's running estimate of |b − A x| / |b|.


Callback: TypeAlias = Callable[[Iteration], object]


@summarized
@dataclass(frozen=True, eq=False)
class Convergence:
    """How the solve of one column ended."""

    #: "converged", "rounding_floor", "max_iterations", "stagnated", "indefinite" or "stopped".
    status: str
    method: str  #: "cg", "gmres" or "direct": the one that ran last.
    iterations: int
    residual: float  #: |b − A x| / |b|, recomputed from the returned x; 0 if b is.
    #: The residual at the start, and its estimate after each iteration.
    history: NDArray[np.float64]
    #: The residual with each equation divided by Σⱼ |aᵢⱼ|, so that none hides the others.
    balanced_residual: float = np.nan
    #: The order of |x − A⁻¹ b| / |x|, from CG's last step or one more cycle, and the pace so far.
    estimated_error: float = np.nan

    @property
    def converged(self) -> bool:
        """Whether the status is "converged" or "rounding_floor"."""
        return self.status in ("converged", "rounding_floor")


@summarized
@dataclass(frozen=True, eq=False)
class Solution:
    """The result of a solve: x, and how well it converged.

    `status`, `method` and `history` are those of the first column that did not converge, or else of
    the one that took longest.
    """

    x: Array  #: In float64 or complex128, with the shape and kind of b.
    converged: bool  #: Whether all columns did.
    status: str
    iterations: int  #: The most over the columns.
    residual: float  #: The largest |b − A x| / |b| over the columns, recomputed from `x`.
    method: str
    history: NDArray[np.float64]
    columns: tuple[Convergence, ...] = field(repr=False)
    balanced_residual: float  #: The largest over the columns; see `Convergence`.
    estimated_error: float  #: Likewise.


def _adapted(callback: Callback | None) -> Callable[[int, int, float], bool] | None:
    """The callback as the C++ side calls it."""
    if callback is None:
        return None
    if not callable(callback):
        raise ValueError(f"callback is {callback!r}, but must be a function")

    def stops(column: int, number: int, residual: float) -> bool:
        answer = callback(Iteration(column, number, residual))
        # Not any true value: a callback that ends in file.write() returns a count.
        return answer is True or answer is np.True_

    return stops


def solution_of(
    solver: Callable[..., Any],
    placement: Placement,
    b: Array,
    x0: Array,
    callback: Callback | None,
    options: core.SolveOptions,
    has_complex_matrix: bool,
) -> Solution:
    """Runs a solver of the C++ side that has been given its executor and its matrix."""
    as_complex = has_complex_matrix or (x0 is not None and is_complex(as_vectors(x0, "x0")))
    operands = wide_columns(placement, b, "b", as_complex), optional_columns(placement, x0, "x0")
    x, ends, converged, iterations, residual = solver(*operands, _adapted(callback), options)
    columns = tuple(
        Convergence(
            end.status,
            end.method,
            end.iterations,
            end.residual,
            np.array(end.history),
            end.balanced_residual,
            end.estimated_error,
        )
        for end in ends
    )
    failed = [column for column in columns if not column.converged]
    no_column = Convergence("converged", "cg", 0, 0.0, np.zeros(1), 0.0, 0.0)
    told = max(failed[:1] or columns, key=lambda column: column.iterations, default=no_column)
    return Solution(
        x=placement.give(x).reshape(tuple(b.shape)),
        converged=converged,
        status=told.status,
        iterations=iterations,
        residual=residual,
        method=told.method,
        history=told.history,
        columns=columns,
        balanced_residual=max((column.balanced_residual for column in columns), default=0.0),
        estimated_error=max((column.estimated_error for column in columns), default=0.0),
    )
