"""Neighbour lists."""

from __future__ import annotations

from typing import Any, NamedTuple

from . import _core
from ._arrays import Array, Placement
from ._describe import summarized
from ._inputs import Cutoff, DiameterRule, NeighborRule, Periodic, particles
from ._trajectory import Frame


@summarized
class NeighborList(NamedTuple):
    """Every bond, once from each end, grouped by ``i``."""

    i: Array  #: (bonds,)
    j: Array  #: (bonds,)
    shifts: Array  #: (bonds, dim): whole cell vectors added to particle j.
    vectors: Array  #: (bonds, dim): ``positions[j] - positions[i] + shifts @ cell``.
    distances: Array  #: (bonds,)
    offsets: Array  #: (n + 1,): particle k's bonds are ``offsets[k]:offsets[k + 1]``.


def neighbor_list(
    positions: Array | Frame,
    *,
    cutoff: Cutoff,
    cell: Any = None,
    periodic: Periodic | None = None,
    diameters: Array = None,
    diameter_rule: DiameterRule = "shift",
    types: Array = None,
    device: object = None,
    threads: int | None = None,
) -> NeighborList:
    """Finds every periodic image within the cutoff of each particle.

    In a thin cell that includes a particle's own images. The arguments are those of
    `local_strain`.
    """
    rule = NeighborRule(cutoff, diameters, diameter_rule)
    given = particles(
        positions, "positions", cell=cell, periodic=periodic, types=types, diameters=diameters
    )
    placement = Placement(given.positions, device, threads)
    results = _core.neighbor_list(placement.executor, given.placed(placement, rule), rule.options)
    return NeighborList(*map(placement.give, results))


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
