"""The arguments that the functions share."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Iterable, Iterator
from typing import Any, Literal, TypeAlias

from .._arrays import Array, Placement, as_array
from .._core import glass as native
from .._inputs import Particles, Periodic, choice, has_own_cell, particles
from .._scalars import integer
from .._tensors import refuse_tracked
from .._trajectory import Frame, Trajectory

Plane: TypeAlias = Literal["xy", "xz", "yz"]
#: Positions, a frame, or several frames to average over.
Source: TypeAlias = Array | Frame | Iterable[Frame]


def frames_of(source: Source) -> tuple[bool, Iterator[Array | Frame]]:
    """Whether the source is a series of frames, and each configuration in it; at least one."""
    if isinstance(source, str | os.PathLike):
        raise ValueError(f"positions is the path {str(source)!r}; open it with amorpha.read")
    if hasattr(source, "shape") or isinstance(source, Frame) or not isinstance(source, Iterable):
        return False, iter([source])
    items = iter(source.without_superseded() if isinstance(source, Trajectory) else source)
    first = next(items, None)
    if first is None:
        raise ValueError("there are no frames or positions")
    if isinstance(first, Frame):
        return True, itertools.chain([first], items)
    return False, iter([[first, *items]])


def sample_of(
    source: Array | Frame, cell: Any, periodic: Periodic | None, types: Array = None
) -> Particles:
    if not isinstance(source, Frame):
        source = as_array(source, "positions")
        if source.ndim != 2 or source.shape[1] not in (2, 3):
            raise ValueError(
                f"positions has shape {tuple(source.shape)}, but must have 2 or 3 columns and a "
                "row for each particle; several frames must come as Frame objects"
            )
    return particles(source, "positions", cell=cell, periodic=periodic, types=types)


def periodic_sample_of(
    source: Array | Frame, cell: Any, periodic: Periodic | None, types: Array = None
) -> Particles:
    """For wavevectors, which open space does not have."""
    given = sample_of(source, cell, periodic, types)
    if cell is None and not has_own_cell(source):
        raise ValueError("a cell is needed, as the wavevectors are those of its reciprocal lattice")
    return given


def plane_of(plane: str) -> native.Plane:
    return native.Plane[choice("plane", plane, ("xy", "xz", "yz"))]


def positive(value: Any, name: str) -> float:
    refuse_tracked(value, name)
    try:
        if 0 < float(value) < math.inf:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{name} is {value!r}, but must be a positive number")


def count_or_zero(value: int | None, name: str) -> int:
    """The C++ side chooses where it gets 0."""
    if value is not None and integer(value, name, 31) < 1:
        raise ValueError(f"{name} is {value}, but must be at least 1")
    return int(value or 0)


def per_particle(
    placement: Placement, given: Particles, values: Array, dtype: str, name: str
) -> Array:
    if values is None:
        return None
    shape, count = tuple(as_array(values, name).shape), len(given.positions)
    if shape != (count,):
        raise ValueError(f"{name} has shape {shape}, but there are {count} particles")
    return placement.take(values, dtype, name)
