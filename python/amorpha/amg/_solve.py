"""Set-up and solve in one call."""

from __future__ import annotations

from typing import Any

from .._arrays import Array, Placement
from .._core import amg as core
from ..sparse._vectors import as_vectors, placed_columns
from ._operands import optional_columns, placed_matrix
from ._options import SETUP, SOLVE, Method, Smoother, hierarchy_options, solve_options
from ._solution import Callback, Solution, adapted, solution_of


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
        block_size=block_size,
        smoother=smoother,
        sweeps=sweeps,
        cycle=cycle,
        precision=precision,
        threshold=threshold,
        coarsest_rows=coarsest_rows,
    )
    options = solve_options(
        rtol=rtol, atol=atol, max_iterations=max_iterations, method=method, restart=restart
    )
    b = as_vectors(b, "b")
    matrix = placed_matrix(a, device, threads, b)
    placement = Placement(b, matrix.device, threads)
    solved = core.solve(
        placement.executor,
        matrix._matrix,
        optional_columns(placement, near_null, "near_null"),
        setup,
        placed_columns(placement, b, "b"),
        optional_columns(placement, x0, "x0"),
        adapted(callback),
        options,
    )
    return solution_of(solved, placement, b)
