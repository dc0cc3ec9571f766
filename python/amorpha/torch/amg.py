"""Solves by multigrid that autograd follows, to any order and under ``torch.compile``.

The gradient is that of the exact solution, and takes one more solve with the same hierarchy.
"""

from __future__ import annotations

from typing import Any

import torch

from ..amg._arguments import SOLVE, Method
from . import _solver
from ._linear import Tensor
from ._matrix import as_columns, matrix_of
from ._solver import ConvergenceError
from .sparse import as_matrix

__all__ = ["ConvergenceError", "Hierarchy", "solve"]

_MAX_ITERATIONS, _RESTART = SOLVE.max_iterations, SOLVE.restart


class Hierarchy:
    """The set-up for one matrix, kept for several solves, and with `refresh` for several steps.

    Gradients go to the values that the matrix had when it was given. The options are those of
    `amorpha.amg.Hierarchy`, such as `near_null`; they shape the cycle alone, and get no gradient.
    """

    def __init__(self, a: Any, **options: Any) -> None:
        a = as_matrix(a)
        self._tensors, self._options = _solver.encoded(a.device, **options)
        self._token = _solver.no_token()
        self.refresh(a)

    def refresh(self, a: Any) -> None:
        """Takes a matrix with new values, as `amorpha.amg.Hierarchy.refresh` does.

        Earlier solves keep their own set-up until their backward pass has run.
        """
        a = as_matrix(a)
        offsets, columns, width = a._pattern
        constants = [offsets, columns, self._token, *self._tensors]
        self._token = _solver.set_up(a._blocks.detach(), constants, width, self._options)
        # An optimiser may change the values in place, but the set-up would not follow.
        self._matrix = matrix_of(a._pattern, a._blocks.clone())

    def solve(
        self,
        b: Tensor,
        *,
        rtol: float | None = None,
        x0: Tensor | None = None,
        max_iterations: int = _MAX_ITERATIONS,
        method: Method | None = None,
        restart: int = _RESTART,
    ) -> Tensor:
        """As `amorpha.torch.amg.solve`."""
        a = self._matrix
        columns = as_columns(b, "b", a.shape[0], a.device)
        columns = columns.to(torch.promote_types(a.dtype, b.dtype))
        guess = [] if x0 is None else [as_columns(x0, "x0", a.shape[0], a.device).detach()]
        _, options = _solver.encoded(
            a.device, rtol=rtol, max_iterations=max_iterations, method=method, restart=restart
        )
        offsets, indices, width = a._pattern
        x = _solver.solve(
            [a._blocks.to(columns.dtype), columns],
            [offsets, indices, self._token, *self._tensors, *guess],
            [width, 0, len(guess)],
            f"({self._options}, {options})",
        )
        return x[:, 0] if b.ndim == 1 else x

    def __repr__(self) -> str:
        return f"<differentiable multigrid hierarchy for {self._matrix!r}>"

    def __str__(self) -> str:
        return str(_solver.hierarchy_of(self._token) or repr(self))


def solve(
    a: Any,
    b: Tensor,
    *,
    rtol: float | None = None,
    x0: Tensor | None = None,
    max_iterations: int = _MAX_ITERATIONS,
    method: Method | None = None,
    restart: int = _RESTART,
    **options: Any,
) -> Tensor:
    """The x with A x = b, with gradients for b and for the stored values of A.

    The arguments are those of `amorpha.amg.solve`, and `options` those of `Hierarchy`. They hold
    for the solves of the derivatives too, apart from `x0`. The iteration is in double precision,
    and x has the type that A b would. Without `rtol` it must reach 1e-8, and for a double x it
    goes on to 1e-12 if it can.

    Raises:
        ConvergenceError: If it does not converge. So does ``backward`` for the adjoint solve.
    """
    return Hierarchy(a, **options).solve(
        b, rtol=rtol, x0=x0, max_iterations=max_iterations, method=method, restart=restart
    )
