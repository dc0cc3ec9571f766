"""What a per-particle field, such as D²min, says about a whole frame."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array, Placement
from ._describe import summarized
from ._inputs import Cutoff, DiameterRule, Particles, Periodic, choice, neighbor_rule, particles
from ._scalars import integer, real
from ._trajectory import Frame


@summarized
class Clusters(NamedTuple):
    labels: Array  #: (n,): 1 for the largest cluster, 2 for the next; 0 for none.
    sizes: Array  #: (clusters,), falling.


@summarized
class Profile(NamedTuple):
    positions: Array  #: (bins,): each slab's middle, measured along its normal.
    counts: Array  #: (bins,)
    means: Array  #: (bins,); NaN for an empty slab.


def _field(
    placement: Placement, given: Particles, values: Array, selected: Array
) -> tuple[Array, Array]:
    if selected is None:
        selected = np.ones(len(given.positions), dtype=bool)
    return placement.take(values, "float64", "values"), placement.take(selected, "bool", "selected")


def find_clusters(
    positions: Array | Frame,
    values: Array,
    threshold: float,
    *,
    cutoff: Cutoff,
    cell: Any = None,
    periodic: Periodic | None = None,
    selected: Array = None,
    diameters: Array = None,
    diameter_rule: DiameterRule = "shift",
    types: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Clusters:
    """Labels the connected groups of particles whose value exceeds the threshold.

    Neighbours are connected, across periodic faces too. `selected`, such as `LocalStrain.valid`,
    limits the particles that count.
    """
    rule = neighbor_rule(cutoff, diameters, diameter_rule)
    given = particles(
        positions, "positions", cell=cell, periodic=periodic, types=types, diameters=diameters
    )
    placement = Placement(given.positions, device, threads)
    results = _core.find_clusters(
        placement.executor,
        given.placed(placement, rule),
        *_field(placement, given, values, selected),
        real(threshold, "threshold"),
        rule.options,
    )
    return Clusters(*map(placement.give, results))


def profile(
    positions: Array | Frame,
    values: Array,
    axis: int | str,
    *,
    bins: int = 32,
    cell: Any = None,
    origin: Any = None,
    periodic: Periodic | None = None,
    selected: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Profile:
    """Averages values in equal slabs stacked along a cell vector: 0, 1, 2 or "x", "y", "z"."""
    if isinstance(axis, str):
        axis = "xyz".index(choice("axis", axis, ("x", "y", "z")))
    given = particles(positions, "positions", cell=cell, origin=origin, periodic=periodic)
    placement = Placement(given.positions, device, threads)
    results = _core.profile(
        placement.executor,
        given.placed(placement),
        *_field(placement, given, values, selected),
        integer(axis, "axis", 31),
        integer(bins, "bins", 31),
    )
    return Profile(*map(placement.give, results))
