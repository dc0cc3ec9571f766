import enum

from . import Executor, Frame, Result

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
