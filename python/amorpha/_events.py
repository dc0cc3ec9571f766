"""Rearrangements: the clusters of a pair of frames, each with its place, size and strain."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, Placement, as_array, on_host
from ._describe import summarized
from ._fields import values_on
from ._inputs import Cutoff, DiameterRule, NeighborRule, Periodic, VoronoiRule, framed, particles
from ._local_strain import LocalStrain
from ._results import DataFrame, components, data_frame
from ._scalars import real
from ._trajectory import Frame


@summarized
@dataclass(frozen=True, eq=False)
class Events:
    """Rearrangements with their sizes and places, from `find_events`.

    Each of the m clusters has a row, by falling size: row k is that with the label k + 1.
    """

    sizes: Array  #: (m,)
    centers: Array  #: (m, dim): the mean position, wrapped into the cell.
    gyration_radii: Array  #: (m,): the root mean square distance from the centre.
    sum_d2min: Array  #: (m,)
    max_d2min: Array  #: (m,)
    #: (m,): √(½ e : e), with e the deviator of the particles' mean Green–Lagrange strain.
    deviatoric_strain: Array
    axes: Array  #: (m, dim): along which e stretches most. The first non-zero part is positive.
    percolates: Array  #: (m, dim): the cluster meets its own image across this cell vector.
    labels: Array  #: (n,): each particle's event, or 0, in the rows of the frame.

    def __len__(self) -> int:
        return len(self.sizes)

    def to_pandas(self) -> DataFrame:
        """A row for each event, with the columns of ``amorpha strain --events``."""
        return data_frame(
            {"event": np.arange(1, len(self) + 1), "size": self.sizes}
            | components("{}", self.centers)
            | {"gyration_radius": self.gyration_radii}
            | {"sum_d2min": self.sum_d2min, "max_d2min": self.max_d2min}
            | {"deviatoric_strain": self.deviatoric_strain}
            | components("axis_{}", self.axes)
            | {"percolates": on_host(self.percolates, "percolates").sum(axis=1)}
        )


def find_events(
    positions: Array | Frame,
    strain: LocalStrain,
    threshold: float,
    *,
    cutoff: Cutoff | None = None,
    nearest: int | None = None,
    voronoi: VoronoiRule = False,
    field: str | Array = "d2min",
    below: bool = False,
    cell: Any = None,
    origin: Any = None,
    periodic: Periodic | None = None,
    selected: Array = None,
    diameters: Array = None,
    diameter_rule: DiameterRule = "shift",
    types: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Events:
    """Finds the clusters that `find_clusters` does, and measures each.

    A cluster is unwrapped along its bonds, so its centre is right whatever its length. Along a cell
    vector across which it percolates, its particles are taken around their circular mean.

    Args:
        positions: Usually the current frame of `strain`, which is matched to it by id.
        cutoff, nearest, voronoi: One of them says which particles are connected.
        field: What is held to the threshold: "d2min", "shear_strain", "volumetric_strain" or
            "neighbors"; or an array in the rows of `positions`.
        below: Takes the particles below the threshold, and not those above it.
        selected: Flags for the rows of `positions` that count; by default the valid ones.
    """
    if not isinstance(strain, LocalStrain):
        raise ValueError(f"strain is a {type(strain).__name__}, but must be a LocalStrain")
    rule = NeighborRule(cutoff, diameters, diameter_rule, nearest, voronoi)
    positions = framed(positions, cell)
    given = particles(
        positions,
        "positions",
        cell=cell,
        origin=origin,
        periodic=periodic,
        types=types,
        diameters=diameters,
    )
    is_named = isinstance(field, str)
    values, selected = values_on(positions, strain, field if is_named else None, selected)
    if not is_named:
        values = as_array(field, "field")
    if isinstance(positions, Frame) and strain.ids is not None and strain.ids is not positions.ids:
        strain = strain.matched_to(positions)
    placement = Placement(given.positions, device, threads)
    threshold = real(threshold, "threshold")
    results = _core.find_events(
        placement.executor,
        given.placed(placement, rule),
        placement.take(-1.0 * values if below else values, "float64", "field"),
        placement.take(selected, "bool", "selected"),
        placement.take(strain.d2min, "float64", "d2min"),
        placement.take(strain.gradient, "float64", "gradient"),
        -threshold if below else threshold,
        rule.options,
    )
    return Events(*map(placement.give, results))
