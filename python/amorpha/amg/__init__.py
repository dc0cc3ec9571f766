"""Algebraic multigrid for real and complex systems, set up and solved on the CPU or a GPU.

`solve` needs no tuning. A `Hierarchy` keeps the set-up, for more right-hand sides, new values or
another library's solver. The other functions are the stages of the set-up. A matrix is anything
that `amorpha.sparse.as_matrix` takes, and a node is ``block_size`` consecutive rows of it.
"""

from ._hierarchy import Hierarchy, Level, solve
from ._solution import Convergence, Iteration, Solution
from ._stages import (
    Fit,
    aggregate,
    coarsest_inverse,
    fit_candidates,
    galerkin_product,
    rigid_body_modes,
    smooth_prolongator,
    spectral_radius,
    strength,
)

__all__ = [
    "Convergence",
    "Fit",
    "Hierarchy",
    "Iteration",
    "Level",
    "Solution",
    "aggregate",
    "coarsest_inverse",
    "fit_candidates",
    "galerkin_product",
    "rigid_body_modes",
    "smooth_prolongator",
    "solve",
    "spectral_radius",
    "strength",
]
