"""Neighbour lists."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

from . import _core
from ._arrays import Array, Placement
from ._describe import summarized
from ._inputs import Cutoff, DiameterRule, NeighborRule, Periodic, VoronoiRule, particles
from ._results import DataFrame, components, data_frame
from ._scalars import choice
from ._trajectory import Frame

_OUTPUTS = "i", "j", "shifts", "vectors", "distances"


class _Bonds(NamedTuple):
    i: Array  #: (bonds,)
    j: Array  #: (bonds,)
    shifts: Array  #: (bonds, dim): whole cell vectors added to particle j.
    vectors: Array  #: (bonds, dim): ``positions[j] - positions[i] + shifts @ cell``.
    distances: Array  #: (bonds,)
    offsets: Array  #: (n + 1,): particle k's bonds are ``offsets[k]:offsets[k + 1]``.


@summarized
class NeighborList(_Bonds):
    """The bonds that `neighbor_list` finds, grouped by ``i``. An output not asked for is None."""

    areas: Array = None  #: (bonds,): of the Voronoi faces. It is left out when the list unpacks.

    def to_pandas(self) -> DataFrame:
        """A row for each bond: those built of i, j, shift_x …, vector_x …, distance and area."""
        vectors = components("shift_{}", self.shifts) | components("vector_{}", self.vectors)
        sizes = {"distance": self.distances, "area": self.areas}
        return data_frame({"i": self.i, "j": self.j, **vectors, **sizes})


def neighbor_list(
    positions: Array | Frame,
    *,
    cutoff: Cutoff | None = None,
    nearest: int | None = None,
    voronoi: VoronoiRule = False,
    cell: Any = None,
    periodic: Periodic | None = None,
    diameters: Array = None,
    diameter_rule: DiameterRule = "shift",
    types: Array = None,
    outputs: str | Iterable[str] = _OUTPUTS,
    half: bool = False,
    device: object = None,
    threads: int | None = None,
) -> NeighborList:
    """Finds the periodic images that are each particle's neighbours.

    In a thin cell they include a particle's own images. The `nearest` come nearest first, and
    `voronoi` neighbours with their faces' areas. The other arguments are those of `local_strain`.

    Args:
        outputs: Which of "i", "j", "shifts", "vectors" and "distances" to build. The offsets always
            come.
        half: Lists each bond once, with i ≤ j, and not once from each end.
    """
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    chosen = {choice("an output", name, _OUTPUTS) for name in names}
    wanted = [*(name in chosen for name in _OUTPUTS), cutoff is None and nearest is None]
    rule = NeighborRule(cutoff, diameters, diameter_rule, nearest, voronoi)
    given = particles(
        positions, "positions", cell=cell, periodic=periodic, types=types, diameters=diameters
    )
    placement = Placement(given.positions, device, threads)
    frame = given.placed(placement, rule)
    results = _core.neighbor_list(placement.executor, frame, rule.options, wanted, bool(half))
    pairs = zip(results, [*wanted, True], strict=True)
    *arrays, areas, offsets = (placement.give(a) if is_built else None for a, is_built in pairs)
    bonds = NeighborList._make([*arrays, offsets])
    bonds.areas = areas
    return bonds


def suggest_cutoff(
    positions: Array | Frame,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    threads: int | None = None,
) -> float | None:
    """The first minimum of g(r), or None if the frame shows none. It samples, on the CPU."""
    given = particles(positions, "positions", cell=cell, periodic=periodic)
    placement = Placement(given.positions, "cpu", threads)
    return _core.suggest_cutoff(placement.executor, given.placed(placement))
