import enum
import os
from typing import Any

from . import Executor, Frame, Result
from .sparse import Matrix

class Plane(enum.Enum):
    xy = 0
    xz = 1
    yz = 2

def density_modes(
    executor: Executor, frame: Frame, weights: object, qmax: float, tolerance: float, /
) -> tuple[Result, Result]: ...

class StructureFactorAverage:
    def __init__(
        self,
        first: Frame,
        qmax: float,
        bins: int,
        plane: Plane | None,
        types: int,
        tolerance: float,
        /,
    ) -> None: ...
    def add(self, executor: Executor, frame: Frame, /) -> None: ...
    def result(self) -> tuple[Result, ...]: ...

class CorrelationOptions:
    def __init__(
        self,
        rmax: float,
        smoothing: float,
        bins: int,
        with_map: bool,
        pixels: int,
        plane: Plane,
        tolerance: float,
        /,
    ) -> None: ...

class CorrelationAverage:
    def __init__(
        self, executor: Executor, first: Frame, selected: object, options: CorrelationOptions, /
    ) -> None: ...
    @property
    def smoothing(self) -> float: ...
    def add(
        self, executor: Executor, frame: Frame, values: object, selected: object, /
    ) -> None: ...
    def result(self, executor: Executor, /) -> tuple[tuple[Result, ...], float, str]: ...

class NotAtMinimumError(ValueError): ...
class UnstableError(ValueError): ...
class NotConvergedError(RuntimeError): ...

class Potential:
    @property
    def type_names(self) -> list[str]: ...
    @property
    def force_jump_warning(self) -> str: ...
    @property
    def uses_diameters(self) -> bool: ...

def read_potential(path: str | os.PathLike[str], /) -> Potential: ...
def parse_potential(json: str, /) -> Potential: ...

class Preconditioner(enum.Enum):
    block_jacobi = 0
    multigrid = 1

class ElasticOptions:
    def __init__(
        self,
        force_tolerance: float | None,
        min_overlap: float | None,
        rtol: float,
        max_iterations: int,
        preconditioner: Preconditioner | None,
        /,
    ) -> None: ...

def moduli(
    executor: Executor, frame: Frame, potential: Potential, options: ElasticOptions, /
) -> dict[str, Any]: ...
def dipole_response(
    executor: Executor,
    frame: Frame,
    potential: Potential,
    first: int,
    second: int | None,
    options: ElasticOptions,
    /,
) -> dict[str, Any]: ...
def soft_modes(
    executor: Executor,
    frame: Frame,
    potential: Potential,
    count: int,
    masses: object,
    options: ElasticOptions,
    /,
) -> dict[str, Any]: ...
def relax(
    executor: Executor,
    frame: Frame,
    potential: Potential,
    force_tolerance: float | None,
    max_steps: int,
    /,
) -> dict[str, Any]: ...
def hessian(executor: Executor, frame: Frame, potential: Potential, /) -> Matrix: ...
