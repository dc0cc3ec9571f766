import enum
import os
from collections.abc import Callable, Sequence
from typing import Any, TypedDict

from numpy.typing import NDArray

version: str

def build_info() -> dict[str, Any]: ...

class Executor:
    def __init__(self, device: str, threads: int, /) -> None: ...
    def on_stream(self, stream: int, owner: object, /) -> Executor: ...
    @property
    def gpu(self) -> int: ...
    @property
    def why_not_gpu(self) -> str: ...

class Result:
    @property
    def address(self) -> int: ...
    def numpy(self) -> NDArray[Any]: ...
    def __dlpack__(self, **options: object) -> object: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

def moved(executor: Executor, array: object, /) -> Result: ...

class Cell:
    dimension: int
    vectors: list[list[float]]
    origin: list[float]
    periodic: list[bool]
    def __init__(
        self,
        dimension: int,
        vectors: Sequence[Sequence[float]],
        origin: Sequence[float],
        periodic: Sequence[bool],
        /,
    ) -> None: ...

class Frame:
    def __init__(
        self,
        positions: object,
        cell: Cell,
        unflipped: Cell | None,
        ids: object,
        types: object,
        diameters: object,
    ) -> None: ...
    def describe(
        self,
        *,
        images: object,
        is_unwrapped: bool,
        ids_are_rows: bool,
        has_origin: bool,
        cell_is_assumed: bool,
        history: int,
    ) -> None: ...

class DiameterRule(enum.Enum):
    none = 0
    shift = 1
    scale = 2

class PairCutoff:
    def __init__(self, first: int, second: int, cutoff: float, /) -> None: ...

class NeighborOptions:
    def __init__(
        self, cutoff: float, rule: DiameterRule, pairs: Sequence[PairCutoff], /
    ) -> None: ...

class Match(enum.Enum):
    auto = 0
    id = 1
    row = 2

class StrainReference: ...

def prepare_reference(
    executor: Executor,
    reference: Frame,
    neighbors: NeighborOptions,
    /,
    *,
    sums: bool,
    from_current: bool,
    remove_cell_strain: bool,
    displacements: bool,
    min_neighbors: int,
    match: Match,
    check_cells: bool,
) -> StrainReference: ...
def local_strain(
    executor: Executor, reference: StrainReference, current: Frame, /
) -> tuple[tuple[Result, ...], int, int, list[list[float]], list[str]]: ...
def green_strain(executor: Executor, gradient: object, /) -> Result: ...
def shear_strain(executor: Executor, gradient: object, /) -> Result: ...
def volumetric_strain(executor: Executor, gradient: object, /) -> Result: ...
def polar_decomposition(executor: Executor, gradient: object, /) -> tuple[Result, Result]: ...
def neighbor_list(
    executor: Executor, frame: Frame, options: NeighborOptions, /
) -> tuple[Result, ...]: ...
def suggest_cutoff(executor: Executor, frame: Frame, /) -> float | None: ...
def find_clusters(
    executor: Executor,
    frame: Frame,
    values: object,
    selected: object,
    threshold: float,
    options: NeighborOptions,
    /,
) -> tuple[Result, ...]: ...
def profile(
    executor: Executor, frame: Frame, values: object, selected: object, axis: int, bins: int, /
) -> tuple[Result, ...]: ...

class _Fields(TypedDict):
    step: int | None
    time: float | None
    cell: Cell
    unflipped: Cell
    positions: Result
    ids: Result
    images: Result
    is_unwrapped: bool
    ids_are_rows: bool
    has_origin: bool
    cell_was_given: bool
    history: int
    last_unknown_flip: int | None
    types: tuple[Result, list[str]]
    columns: dict[str, tuple[Result, list[str]]]
    packed_columns: list[tuple[list[str], Result]]

def open_input(path: str | os.PathLike[str], /) -> Callable[[object], int]: ...

class FlipEvidence(enum.Enum):
    auto = 0
    particles = 1
    cells = 2

class Trajectory:
    def __init__(
        self,
        paths: Sequence[str | os.PathLike[str]],
        box: Sequence[float] | None,
        shear: float,
        centered: bool,
        periodic: Sequence[bool] | None,
        undo_flips: bool,
        flip_evidence: FlipEvidence,
    ) -> None: ...
    @property
    def format(self) -> str: ...
    def count(self, executor: Executor, /) -> int: ...
    def read(
        self, executor: Executor, index: int, dimension: int, must_be_planar: bool, /
    ) -> _Fields | None: ...
    def superseded(self, executor: Executor, /) -> list[list[int]]: ...
    def take_warnings(self, executor: Executor, /) -> list[str]: ...
