import enum
from collections.abc import Callable
from typing import TypeAlias

from . import Executor, Result
from .sparse import Matrix, Precision

_Callback: TypeAlias = Callable[[int, int, float], bool] | None
_Solved: TypeAlias = tuple[Result, list[Convergence], bool, int, float]

class Smoother(enum.Enum):
    chebyshev = 0
    l1_jacobi = 1
    block_jacobi = 2

class Cycle(enum.Enum):
    v = 0
    w = 1

class Method(enum.Enum):
    cg = 0
    gmres = 1

class HierarchyOptions:
    block_size: int
    threshold: float
    smoother: Smoother | None
    sweeps: int
    cycle: Cycle
    precision: Precision | None
    coarsest_rows: int

class SolveOptions:
    rtol: float
    atol: float
    max_iterations: int
    method: Method | None
    restart: int

class SmoothingOptions:
    weight: float
    drop: float

class Level:
    rows: int
    stored: int
    block_size: int

class Convergence:
    status: str
    method: str
    iterations: int
    residual: float
    balanced_residual: float
    estimated_error: float
    history: list[float]

class Hierarchy:
    levels: list[Level]
    operator_complexity: float
    grid_complexity: float
    is_symmetric: bool
    smoother: str
    precision: Precision
    def __init__(
        self, e: Executor, a: Matrix, near_null: object, options: HierarchyOptions, /
    ) -> None: ...
    def refreshed(self, e: Executor, a: Matrix, /) -> Hierarchy: ...
    def precondition(self, e: Executor, r: object, /) -> Result: ...
    def to_string(self) -> str: ...

def solve_with(
    e: Executor,
    hierarchy: Hierarchy,
    b: object,
    guess: object,
    callback: _Callback,
    options: SolveOptions,
    /,
) -> _Solved: ...
def solve(
    e: Executor,
    a: Matrix,
    near_null: object,
    setup: HierarchyOptions,
    b: object,
    guess: object,
    callback: _Callback,
    options: SolveOptions,
    /,
) -> _Solved: ...
def strength(e: Executor, a: Matrix, block_size: int, threshold: float, /) -> Matrix: ...
def aggregate(e: Executor, strength: Matrix, /) -> Result: ...
def fit_candidates(
    e: Executor, aggregates: object, candidates: object, block_size: int, /
) -> tuple[Matrix, Result]: ...
def spectral_radius(e: Executor, a: Matrix, block_size: int, /) -> float: ...
def smooth_prolongator(
    e: Executor, a: Matrix, q: Matrix, r: object, options: SmoothingOptions, /
) -> Matrix: ...
def galerkin_product(e: Executor, a: Matrix, p: Matrix, /) -> Matrix: ...
def coarsest_inverse(e: Executor, a: Matrix, /) -> Result: ...
def rigid_body_modes(e: Executor, coordinates: object, /) -> Result: ...
