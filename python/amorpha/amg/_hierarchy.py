"""Solves, with a set-up that is used once or kept: for more solves, new values or other solvers."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any, Literal, NamedTuple

import numpy as np

from .._arrays import Array, Placement
from .._core import amg as core
from .._describe import counted
from .._scalars import choice
from ..sparse import as_matrix
from ..sparse._operands import as_vectors, placed_columns
from ._arguments import (
    SETUP,
    SOLVE,
    Method,
    Smoother,
    hierarchy_options,
    optional_columns,
    placed_matrix,
    solve_options,
)
from ._solution import Callback, Solution, solution_of

_LINALG_MODULES = {"scipy": "scipy.sparse.linalg", "cupy": "cupyx.scipy.sparse.linalg"}


class Level(NamedTuple):
    rows: int
    stored: int  #: Numbers in its matrix.
    block_size: int


class Hierarchy:
    """The levels of multigrid for one matrix, of which it keeps a copy, on one device.

    The arguments are those of `amorpha.amg.solve`. Vectors may be of any kind and on any device,
    and results follow them. Several threads may use it at once, also during a `refresh`.
    """

    def __init__(
        self,
        a: Any,
        *,
        near_null: Array = None,
        block_size: int = SETUP.block_size,
        smoother: Smoother | None = None,
        sweeps: int = SETUP.sweeps,
        cycle: str = SETUP.cycle.name,
        precision: Any = None,
        threshold: float = SETUP.threshold,
        coarsest_rows: int = SETUP.coarsest_rows,
        device: object = None,
        threads: int | None = None,
    ) -> None:
        options = hierarchy_options(
            block_size, smoother, sweeps, cycle, precision, threshold, coarsest_rows
        )
        matrix = as_matrix(a, device=device, threads=threads)
        self.shape = matrix.shape
        self.dtype = np.dtype(np.float64)  #: Of the results; see `precision` for the cycle's.
        self.device = matrix.device
        self._home = matrix._home
        self._threads = threads
        placement = self._placement(self._home)
        vectors = optional_columns(placement, near_null, "near_null")
        self._hierarchy = core.Hierarchy(placement.executor, matrix._matrix, vectors, options)

    def _placement(self, leader: Array, threads: int | None = None) -> Placement:
        return Placement(leader, self.device, self._threads if threads is None else threads)

    @property
    def levels(self) -> tuple[Level, ...]:
        """The finest first."""
        return tuple(Level(it.rows, it.stored, it.block_size) for it in self._hierarchy.levels)

    @property
    def operator_complexity(self) -> float:
        """The numbers stored on all levels over those on the finest."""
        return self._hierarchy.operator_complexity

    @property
    def grid_complexity(self) -> float:
        """The rows of all levels over those of the finest."""
        return self._hierarchy.grid_complexity

    @property
    def is_symmetric(self) -> bool:
        """Apart from its Dirichlet rows, and with one sign on the diagonal: CG will be tried."""
        return self._hierarchy.is_symmetric

    @property
    def smoother(self) -> str:
        return self._hierarchy.smoother

    @property
    def precision(self) -> str:
        """Of the cycle."""
        return self._hierarchy.precision.name

    def solve(
        self,
        b: Array,
        *,
        rtol: float = SOLVE.rtol,
        atol: float = SOLVE.atol,
        x0: Array = None,
        max_iterations: int = SOLVE.max_iterations,
        method: Method | None = None,
        restart: int = SOLVE.restart,
        callback: Callback | None = None,
        threads: int | None = None,
    ) -> Solution:
        """As `amorpha.amg.solve`, on the hierarchy's device."""
        options = solve_options(rtol, atol, max_iterations, method, restart)
        b = as_vectors(b, "b")
        placement = self._placement(b, threads)
        solver = partial(core.solve_with, placement.executor, self._hierarchy)
        return solution_of(solver, placement, b, x0, callback, options)

    def refresh(self, a: Any, *, threads: int | None = None) -> None:
        """Takes new values on the same pattern, and keeps the aggregates.

        If it raises, the hierarchy is as before. Solves that have begun keep the old values.
        """
        threads = self._threads if threads is None else threads
        matrix = as_matrix(a, device=self.device, threads=threads)
        executor = self._placement(matrix._home, threads).executor
        self._hierarchy = self._hierarchy.refreshed(executor, matrix._matrix)

    def matvec(self, r: Array) -> Array:
        """One cycle, which approximates A⁻¹ r, for a vector or the columns of a 2D array."""
        r = as_vectors(r, "r")
        placement = self._placement(r)
        columns = placed_columns(placement, r, "r")
        z = placement.give(self._hierarchy.precondition(placement.executor, columns))
        return z.reshape(tuple(r.shape))

    __matmul__ = matvec

    def rmatvec(self, r: Array) -> Array:
        """The cycle's transpose, which BiCG and QMR ask for. It needs a symmetric matrix."""
        if not self.is_symmetric:
            raise ValueError("the cycle of a nonsymmetric matrix has no transpose; use GMRES")
        return self.matvec(r)

    def as_preconditioner(self, library: Literal["scipy", "cupy"] | None = None) -> Any:
        """`matvec` as a ``LinearOperator``: CuPy's if the matrix was CuPy data, or else SciPy's.

        It follows later calls of `refresh`.
        """
        library = library or ("cupy" if self._home.library == "cupy" else "scipy")
        linalg = import_module(_LINALG_MODULES[choice("library", library, _LINALG_MODULES)])
        return linalg.LinearOperator(
            self.shape, self.matvec, self.rmatvec, self.matvec, dtype=self.dtype
        )

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Hierarchy cannot be pickled or copied; build another from the matrix")

    def __repr__(self) -> str:
        levels, rows = counted(len(self.levels), "level"), counted(self.shape[0], "row")
        return f"<multigrid hierarchy of {levels} for {rows}, on {self.device}>"

    def __str__(self) -> str:
        return self._hierarchy.to_string()


def solve(
    a: Any,
    b: Array,
    *,
    near_null: Array = None,
    block_size: int = SETUP.block_size,
    rtol: float = SOLVE.rtol,
    atol: float = SOLVE.atol,
    x0: Array = None,
    max_iterations: int = SOLVE.max_iterations,
    method: Method | None = None,
    restart: int = SOLVE.restart,
    callback: Callback | None = None,
    smoother: Smoother | None = None,
    sweeps: int = SETUP.sweeps,
    cycle: str = SETUP.cycle.name,
    precision: Any = None,
    threshold: float = SETUP.threshold,
    coarsest_rows: int = SETUP.coarsest_rows,
    device: object = None,
    threads: int | None = None,
) -> Solution:
    """Solves A x = b by a Krylov method with one multigrid cycle an iteration.

    Failing to converge raises nothing, so look at the result's `converged`; `x` is then the best
    iterate.

    Args:
        a: A square, real matrix.
        b: One right-hand side, or several as columns.
        near_null: Vectors that A nearly annihilates, as columns, such as `rigid_body_modes`. By
            default there is one for each row of a node.
        block_size: The rows of a node; 1 stands for the matrix's own square blocks.
        rtol, atol: A column has converged once its `residual` is at most rtol, its
            `balanced_residual` at most 10 rtol, and its `estimated_error` at most 1000 rtol or
            1e-8; or else once |b − A x| ≤ atol. A large contrast calls for a smaller residual.
        x0: A first guess for each column; zero by default.
        max_iterations: For each column.
        method: "cg" or "gmres". By default CG for a symmetric matrix, and GMRES for another or
            once CG finds it indefinite or stalls near the tolerance.
        restart: GMRES starts again after this many iterations, and keeps twice as many vectors.
        callback: Gets an `Iteration` after each. Returning True stops the solve.
        smoother: "chebyshev", "l1-jacobi" or "block-jacobi"; by default chosen from the matrix.
        sweeps: Of the smoother, before and after each coarse correction.
        cycle: "v" or "w".
        precision: Of the cycle, "float32" or "float64"; by default float32 where that is safe.
            The iteration is always in float64.
        threshold: See `strength`.
        coarsest_rows: A level with at most this many rows is inverted.
        device: "cpu", "cuda" or "cuda:N". None is the GPU if `a` or `b` is on one.
        threads: CPU threads; None takes all.

    Raises:
        ValueError: If the shapes do not fit, and, with the row, for a number that is not finite,
            a zero diagonal or an empty row.
    """
    setup = hierarchy_options(
        block_size, smoother, sweeps, cycle, precision, threshold, coarsest_rows
    )
    options = solve_options(rtol, atol, max_iterations, method, restart)
    b = as_vectors(b, "b")
    matrix = placed_matrix(a, device, threads, b)
    placement = Placement(b, matrix.device, threads)
    vectors = optional_columns(placement, near_null, "near_null")
    solver = partial(core.solve, placement.executor, matrix._matrix, vectors, setup)
    return solution_of(solver, placement, b, x0, callback, options)
