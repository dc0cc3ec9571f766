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
from ..sparse._operands import as_vectors
from ._arguments import (
    SETUP,
    SOLVE,
    Coarsening,
    Method,
    Smoother,
    hierarchy_options,
    optional_columns,
    optional_nodes,
    placed_matrix,
    solve_options,
    wide_columns,
)
from ._solution import Callback, Solution, solution_of

_LINALG_MODULES = {"scipy": "scipy.sparse.linalg", "cupy": "cupyx.scipy.sparse.linalg"}


class Level(NamedTuple):
    """The size of one level of a `Hierarchy`."""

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
        nodes: Array = None,
        coarsening: Coarsening | None = None,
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
            block_size, coarsening, smoother, sweeps, cycle, precision, threshold, coarsest_rows
        )
        matrix = as_matrix(a, device=device, threads=threads)
        self.shape = matrix.shape
        self.device = matrix.device
        self._home = matrix._home
        self._threads = threads
        placement = self._placement(self._home)
        vectors = optional_columns(placement, near_null, "near_null")
        rows = optional_nodes(placement, nodes)
        self._hierarchy = core.Hierarchy(placement.executor, matrix._matrix, vectors, rows, options)
        # The last adjoint that was made, after the hierarchy that it belongs to.
        self._adjoint_pair: tuple[core.Hierarchy, core.Hierarchy] | None = None

    def _placement(self, leader: Array, threads: int | None = None) -> Placement:
        return Placement(leader, self.device, self._threads if threads is None else threads)

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of the matrix, as it is kept; see `precision` for the cycle's."""
        return np.dtype(np.complex128 if self._hierarchy.is_complex else np.float64)

    @property
    def approach(self) -> str:
        """One of "multigrid", "saddle_point" and "direct"."""
        return self._hierarchy.approach

    @property
    def levels(self) -> tuple[Level, ...]:
        """The finest first. For a saddle point, those of the rows that are no constraints."""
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
        """Or Hermitian, but for Dirichlet rows, with a diagonal of one sign: CG will be tried."""
        return self._hierarchy.is_symmetric

    @property
    def coarsening(self) -> str:
        """The one that was taken: "aggregation", "classical" or "ideal"."""
        return self._hierarchy.coarsening.name

    @property
    def smoother(self) -> str:
        """The one that was taken: "chebyshev", "l1-jacobi" or "block-jacobi"."""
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
        hierarchy = self._hierarchy
        solver = partial(core.solve_with, placement.executor, hierarchy)
        return solution_of(solver, placement, b, x0, callback, options, hierarchy.is_complex)

    def refresh(self, a: Any, *, threads: int | None = None) -> None:
        """Takes a new matrix of the same shape, and keeps what still serves of the set-up.

        If it raises, the hierarchy is as before. Solves that have begun keep the old values.
        """
        threads = self._threads if threads is None else threads
        matrix = as_matrix(a, device=self.device, threads=threads)
        executor = self._placement(matrix._home, threads).executor
        self._hierarchy = self._hierarchy.refreshed(executor, matrix._matrix)
        self._adjoint_pair = None

    def _adjoint(self) -> core.Hierarchy:
        hierarchy, pair = self._hierarchy, self._adjoint_pair
        if pair is None or pair[0] is not hierarchy:
            pair = hierarchy, hierarchy.adjoint(self._placement(self._home).executor)
            self._adjoint_pair = pair
        return pair[1]

    def adjoint(self) -> Hierarchy:
        """A hierarchy for Aᴴ, from the same levels or factors; for a Hermitian A, this one.

        A `refresh` of one of two different hierarchies does not reach the other.
        """
        adjoint = self._adjoint()
        if adjoint.shares_data(self._hierarchy):
            return self
        other = object.__new__(type(self))
        other.__dict__.update(self.__dict__, _hierarchy=adjoint, _adjoint_pair=None)
        return other

    def _cycle(self, hierarchy: core.Hierarchy, r: Array) -> Array:
        r = as_vectors(r, "r")
        placement = self._placement(r)
        columns = wide_columns(placement, r, "r", hierarchy.is_complex)
        z = placement.give(hierarchy.precondition(placement.executor, columns))
        return z.reshape(tuple(r.shape))

    def matvec(self, r: Array) -> Array:
        """One cycle, which approximates A⁻¹ r, for a vector or the columns of a 2D array."""
        return self._cycle(self._hierarchy, r)

    __matmul__ = matvec

    def rmatvec(self, r: Array) -> Array:
        """One cycle of the `adjoint`, which BiCG and QMR ask for."""
        return self._cycle(self._adjoint(), r)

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
    nodes: Array = None,
    rtol: float = SOLVE.rtol,
    atol: float = SOLVE.atol,
    x0: Array = None,
    max_iterations: int = SOLVE.max_iterations,
    method: Method | None = None,
    restart: int = SOLVE.restart,
    callback: Callback | None = None,
    coarsening: Coarsening | None = None,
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

    A saddle point gets a block preconditioner. Where multigrid does not apply or fails, a system
    that is small enough is solved directly on the host, and the result's `method` says so.
    Failing to converge raises nothing, so look at the result's `converged`; `x` is then the best
    iterate.

    Args:
        a: A square matrix, real or complex.
        b: One right-hand side, or several as columns.
        near_null: Vectors that A nearly annihilates, as columns, such as `rigid_body_modes`. By
            default there is one for each row of a node.
        block_size: The rows of a node; 1 stands for the matrix's own square blocks.
        nodes: In place of `block_size`, the node of each row; or two columns, with the node and the
            component. Rows may be in any order, and nodes may lack some.
        rtol, atol: A column has converged once its `residual` is at most rtol, its
            `balanced_residual` at most 10 rtol, and its `estimated_error` at most 1000 rtol or
            1e-8; or else once |b − A x| ≤ atol. A large contrast calls for a smaller residual.
        x0: A first guess for each column; zero by default.
        max_iterations: For each column.
        method: "cg", "gmres" or "direct". By default CG for a symmetric or Hermitian matrix, GMRES
            for another or once CG finds it indefinite or stalls near the tolerance, and then the
            direct solver, unless `max_iterations` is below 100.
        restart: GMRES starts again after this many iterations, and keeps twice as many vectors.
        callback: Gets an `Iteration` after each. Returning True stops the solve.
        coarsening: "aggregation", "classical" or "ideal"; by default chosen from the matrix and
            a few trial iterations.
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
            an empty row where b is not 0, or a zero diagonal in a matrix that is neither a saddle
            point nor small enough for the direct solver.
    """
    setup = hierarchy_options(
        block_size, coarsening, smoother, sweeps, cycle, precision, threshold, coarsest_rows
    )
    options = solve_options(rtol, atol, max_iterations, method, restart)
    b = as_vectors(b, "b")
    matrix = placed_matrix(a, device, threads, b, borrow=True)
    placement = Placement(b, matrix.device, threads)
    vectors = optional_columns(placement, near_null, "near_null")
    rows = optional_nodes(placement, nodes)
    solver = partial(core.solve, placement.executor, matrix._matrix, vectors, rows, setup)
    return solution_of(solver, placement, b, x0, callback, options, matrix._matrix.is_complex)
