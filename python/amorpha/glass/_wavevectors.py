"""What the functions of wavevectors share."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

from .._arrays import Array
from .._inputs import Particles, Periodic, has_own_cell
from .._supply import sample_of
from .._trajectory import Frame

Plane: TypeAlias = Literal["xy", "xz", "yz"]


def periodic_sample_of(
    source: Array | Frame, cell: Any, periodic: Periodic | None, types: Array = None
) -> Particles:
    """Open space has no wavevectors."""
    given = sample_of(source, cell, periodic, types=types)
    if cell is None and not has_own_cell(source):
        raise ValueError("a cell is needed, as the wavevectors are those of its reciprocal lattice")
    return given
