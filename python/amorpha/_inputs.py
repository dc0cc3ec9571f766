"""Checks the arguments that describe particles, and turns them into the C++ side's objects."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, Placement, as_array, coded_labels, dtype_name
from ._errors import warn
from ._foreign import contents_of, is_frame
from ._foreign.contents import Provenance
from ._scalars import choice, integer, real
from ._tensors import refuse_tracked
from ._trajectory import Frame, Trajectory, frame_from

#: One radius, or one for each pair of types, as in ``{(1, 1): 1.4, (1, 2): 1.2, (2, 2): 1.1}``.
Cutoff: TypeAlias = float | Mapping[tuple[Any, Any], float]
Periodic: TypeAlias = bool | Sequence[bool]
DiameterRule: TypeAlias = Literal["shift", "scale"]
#: True, or with the least "min_face" and "min_edge" that count, as in ``{"min_face": 0.1}``.
VoronoiRule: TypeAlias = bool | Mapping[str, float]

_MAX_DIMENSION = 4


def _reals(value: Any, name: str) -> NDArray[np.float64]:
    refuse_tracked(value, name)
    try:
        return np.asarray(value.tolist() if hasattr(value, "tolist") else value, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold real numbers, but is {value!r}") from None


def native_cell(vectors: Any, origin: Any, periodic: Periodic, dimension: int) -> _core.Cell:
    flags = _reals(periodic, "periodic")
    if not set(flags.flat) <= {0, 1}:
        raise ValueError(f"periodic is {periodic!r}, but must hold flags and not axis numbers")
    if flags.shape not in ((), (dimension,)):
        raise ValueError(f"periodic must be one flag or {dimension}, but has shape {flags.shape}")
    if vectors is None and flags.any():
        raise ValueError("a cell is needed; for open space, pass periodic=False")
    matrix = _reals(0.0 if vectors is None else vectors, "the cell")
    if matrix.shape in ((), (dimension,)):
        matrix = np.diag(np.full(dimension, matrix))
    if matrix.shape != (dimension, dimension):
        raise ValueError(
            f"the cell has shape {matrix.shape}, but positions in {dimension} dimensions need "
            f"{dimension} lengths, or {dimension} vectors as rows"
        )
    corner = _reals(0.0 if origin is None else origin, "the origin")
    if corner.shape not in ((), (dimension,)):
        raise ValueError(f"the origin has shape {corner.shape}, but must have ({dimension},)")
    spare = _MAX_DIMENSION - dimension
    return _core.Cell(
        dimension,
        [[*row, *[0.0] * spare] for row in matrix.tolist()] + [[0.0] * _MAX_DIMENSION] * spare,
        np.full(dimension, corner).tolist() + [0.0] * spare,
        np.full(dimension, flags != 0).tolist() + [False] * spare,
    )


def _radius(cutoff: Any) -> float:
    radius = _reals(cutoff, "the cutoff")
    if cutoff is None or radius.ndim != 0:
        raise ValueError("the cutoff must be a number, or a dict of numbers by pair of types")
    return float(radius)


def _cell_options(voronoi: VoronoiRule, radical: bool) -> _core.VoronoiOptions:
    least = {"min_face": 0.0, "min_edge": 0.0}
    if isinstance(voronoi, Mapping):
        for name, value in voronoi.items():
            least[choice("a key of voronoi", name, tuple(least))] = real(value, name)
    elif not isinstance(voronoi, bool | np.bool_):
        raise ValueError(
            f"voronoi is {voronoi!r}, but must be True or a dict; diameters make the cells radical"
        )
    return _core.VoronoiOptions(radical, *least.values())


class NeighborRule:
    """Who is a neighbour, and the per-particle data that it needs.

    Diameters turn on the diameter rule of a cutoff, and make Voronoi cells radical.
    """

    def __init__(
        self,
        cutoff: Cutoff | None,
        diameters: Array,
        diameter_rule: str,
        nearest: int | None = None,
        voronoi: VoronoiRule = False,
    ) -> None:
        is_voronoi = isinstance(voronoi, Mapping) or bool(voronoi)
        if (cutoff is not None) + (nearest is not None) + is_voronoi != 1:
            raise ValueError("give one of cutoff, nearest and voronoi, to say who is a neighbour")
        if nearest is not None and integer(nearest, "nearest", 31) < 1:
            raise ValueError(f"nearest is {nearest}, but must be at least 1")
        if nearest is not None and diameters is not None:
            raise ValueError("the nearest neighbours go by distance alone, and take no diameters")
        choice("diameter_rule", diameter_rule, ("shift", "scale"))
        if diameters is None and diameter_rule != "shift":
            message = f"{diameter_rule=} does nothing unless diameters are passed too"
            warn(message)
        self._pairs: Mapping[tuple[Any, Any], float] = {}
        self._labels: list[str] = []
        radius = 0.0
        if isinstance(cutoff, Mapping):
            if not all(isinstance(pair, tuple) and len(pair) == 2 for pair in cutoff):
                raise ValueError("each key of the cutoff must be a pair of types, such as (1, 2)")
            self._pairs = cutoff
            named = {kind for pair in cutoff for kind in pair}
            if not all(isinstance(kind, numbers.Integral) for kind in named):
                self._labels = sorted(map(str, named))
        elif cutoff is not None:
            radius = _radius(cutoff)
        self.uses_types = bool(self._pairs)
        self.uses_diameters = diameters is not None
        self.options = _core.NeighborOptions(
            radius,
            _core.DiameterRule[diameter_rule if self.uses_diameters and not is_voronoi else "none"],
            [
                _core.PairCutoff(self._code(a), self._code(b), _radius(length))
                for (a, b), length in self._pairs.items()
            ],
            int(nearest or 0),
            _cell_options(voronoi, self.uses_diameters) if is_voronoi else None,
        )

    def _code(self, kind: Any) -> int:
        return self._labels.index(str(kind)) if self._labels else int(kind)

    def coded(self, types: Array) -> Array:
        """Integer types as they are, and labels as the codes that `options` uses."""
        types = as_array(types, "types")
        if not self._labels and not dtype_name(types).startswith(("str", "object")):
            return types
        codes, present = coded_labels(types)
        given = {frozenset(map(str, pair)) for pair in self._pairs}
        for a, b in itertools.combinations_with_replacement(present, 2):
            if frozenset((a, b)) not in given:
                raise ValueError(f"no cutoff is given between types {a} and {b}")
        return np.array([self._code(kind) for kind in present], dtype=np.int32)[codes]


@dataclass(frozen=True)
class Particles:
    """One configuration as the caller described it."""

    positions: Array
    cell: Any
    origin: Any
    periodic: Periodic
    ids: Array
    types: Array
    diameters: Array
    provenance: Provenance
    unflipped: tuple[Any, Any] | None = None
    images: Array = None
    is_unwrapped: bool = False

    def take(self, placement: Placement, values: Array, dtype: str, name: str) -> Array:
        """An optional array with one value for each particle, on the call's device.

        The C++ side would take an empty one for none.
        """
        if values is None:
            return None
        shape, count = tuple(as_array(values, name).shape), len(self.positions)
        if shape != (count,):
            raise ValueError(f"{name} has shape {shape}, but there are {count} particles")
        return placement.take(values, dtype, name)

    def placed(
        self,
        placement: Placement,
        rule: NeighborRule | None = None,
        *,
        codes: Array = None,
        with_diameters: bool = False,
    ) -> _core.Frame:
        """With the data that `rule` needs, or with these codes as its types."""
        dimension = self.positions.shape[1]
        if rule and rule.uses_types and self.types is not None:
            codes = rule.coded(self.types)
        uses_diameters = with_diameters or (rule and rule.uses_diameters)
        is_single = dtype_name(self.positions) == "float32"
        return _core.Frame(
            placement.take(self.positions, "float32" if is_single else "float64", "positions"),
            native_cell(self.cell, self.origin, self.periodic, dimension),
            native_cell(*self.unflipped, self.periodic, dimension) if self.unflipped else None,
            self.take(placement, self.ids, "int64", "ids"),
            self.take(placement, codes, "int32", "types"),
            self.take(
                placement, self.diameters if uses_diameters else None, "float64", "diameters"
            ),
        )

    def placed_to_compare(
        self,
        placement: Placement,
        rule: NeighborRule | None = None,
        *,
        codes: Array = None,
        takes_record: bool,
        unwrapped: bool,
    ) -> _core.Frame:
        """As `placed`, with what it takes to follow the particles into another frame."""
        known = self.provenance
        known.check_is_comparable()
        frame = self.placed(placement, rule, codes=codes)
        images = self.images if takes_record else None
        frame.describe(
            images=None if images is None else placement.take(images, "int32", "images"),
            is_unwrapped=takes_record and (self.is_unwrapped or unwrapped),
            ids_are_rows=known.ids_are_rows,
            has_origin=known.has_origin,
            cell_is_assumed=known.cell_is_assumed,
            history=known.history,
        )
        return frame


def by_frame(value: Any, name: str, rank: int, count: int) -> list[Any]:
    """A value with more than `rank` axes has one entry for each frame."""
    if value is None or as_array(value, name).ndim <= rank:
        return [value] * count
    if len(value) != count:
        raise ValueError(f"{name} has {len(value)} entries, but the stack has {count} frames")
    return list(value.tolist() if hasattr(value, "tolist") else value)


def stacked(source: Any, cell: Any) -> tuple[Any, Any]:
    """A (frames, n, dim) array with a cell for each frame becomes frames with their own."""
    if getattr(source, "ndim", 0) != 3 or cell is None or as_array(cell, "cell").ndim != 3:
        return source, cell
    cells = by_frame(cell, "cell", 2, len(source))
    return [{"positions": x, "cell": c} for x, c in zip(source, cells, strict=True)], None


def dimension_of(cell: Any) -> int | None:
    """Of a cell that the caller gives, if that shows as 2 or 3."""
    shape = () if cell is None else _reals(cell, "the cell").shape
    return shape[0] if shape[:1] in ((2,), (3,)) else None


def framed(source: Any, cell: Any = None, dimension: int | None = None) -> Any:
    """Another library's frame as a `Frame`, in the dimension of any cell that goes with it.

    Anything else stays as it is.
    """
    if isinstance(source, Frame | np.ndarray) or (contents := contents_of(source)) is None:
        return source
    return frame_from(contents, dimension or dimension_of(cell))


def is_indexed(source: Any) -> bool:
    """Other libraries' trajectories are sequences, but do not say so."""
    has_items = hasattr(source, "__len__") and hasattr(source, "__getitem__")
    return has_items and not isinstance(source, Mapping)


def holds_frames(source: Any) -> bool:
    """Whether it is a sequence of frames, ours or another library's."""
    if isinstance(source, Trajectory):
        return True
    if hasattr(source, "shape") or not is_indexed(source) or not len(source):
        return False
    return isinstance(first := source[0], Frame) or is_frame(first)


def has_own_cell(source: Array | Frame) -> bool:
    """Not so for an array, or for a table or plain XYZ file that was read without a box."""
    return isinstance(source, Frame) and bool(source.cell.any())


def particles(
    source: Array | Frame,
    name: str,
    *,
    cell: Any,
    periodic: Periodic | None,
    origin: Any = None,
    ids: Array = None,
    types: Array = None,
    diameters: Array = None,
) -> Particles:
    """From an array of positions, or from a frame, whose own data the arguments override."""
    source = framed(source, cell)
    if holds_frames(source):
        raise ValueError(f"{name} has several frames, where one is needed; choose it by its index")
    positions = as_array(source.positions if isinstance(source, Frame) else source, name)
    if positions.ndim != 2 or not 1 <= positions.shape[1] <= _MAX_DIMENSION:
        raise ValueError(
            f"{name} has shape {tuple(positions.shape)}, but must have one row for each particle "
            f"and 1 to {_MAX_DIMENSION} columns"
        )
    if not isinstance(source, Frame):
        periodic = True if periodic is None else periodic
        known = Provenance(has_origin=origin is not None)
        return Particles(positions, cell, origin, periodic, ids, types, diameters, known)
    known, unflipped, images = source._provenance, None, source.images
    is_bare = not has_own_cell(source) and (known.needs_cell or cell is not None)
    if periodic is None:
        periodic = True if is_bare else source.periodic
    if cell is not None:
        known = replace(known, cell_is_assumed=False, history=0, last_unknown_flip=None)
        if not np.array_equal(_reals(cell, "the cell"), source.cell):
            images = None  # They count the vectors of the frame's own cell.
    elif not is_bare:
        cell, unflipped = source.cell, (source.unflipped_cell, source.unflipped_origin)
    if origin is not None:
        known = replace(known, has_origin=True)
    if ids is not None:
        known = replace(known, ids_are_rows=False)
    if types is not None:
        known = replace(known, type_codes=None)
    return Particles(
        positions,
        cell,
        source.origin if origin is None else origin,
        periodic,
        source.ids if ids is None else ids,
        source.types if types is None else types,
        diameters,
        known,
        unflipped,
        images,
        source.is_unwrapped,
    )
