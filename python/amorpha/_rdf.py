"""The radial distribution function."""

from __future__ import annotations

from typing import Any, NamedTuple

from ._arrays import Array
from ._describe import summarized
from ._frames import Source, with_types
from ._inputs import Periodic
from ._results import DataFrame, data_frame, partial_columns
from ._runner import average, partials
from ._supply import Sample, sample_of


@summarized
class Rdf(NamedTuple):
    """The radial distribution function g(r), from `rdf`."""

    r: Array  #: (bins,): the middle of each shell.
    g: Array  #: NaN where no part of a shell fits in the sample.
    coordination: Array  #: The mean number of neighbours within a shell's outer edge.
    partial: dict[tuple[Any, Any], Array]  #: g by ordered pair of types; each tends to 1.

    def to_pandas(self) -> DataFrame:
        """The table of ``amorpha rdf``."""
        curves = {"r": self.r, "g": self.g, "coordination": self.coordination}
        return data_frame(curves | partial_columns("g", self.partial))


def rdf(
    positions: Source,
    *,
    rmax: float,
    bins: int | None = None,
    cell: Any = None,
    periodic: Periodic | None = None,
    partial: bool = False,
    types: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Rdf:
    """g(r) in `bins` shells up to `rmax`, 200 by default.

    Along an open axis, the part of each shell that lies outside the sample is allowed for.

    Args:
        positions: (n, 2) or (n, 3), a frame, or frames to average over, such as a trajectory.
        partial: Also gives g for each pair of types. `types` implies it.
        types: Integers or labels, in the first frame's rows; by default the frames' own.
    """
    frames = with_types(positions, cell, types)
    samples = (Sample(sample_of(frame, cell, periodic, types=own)) for frame, own in frames)
    partial = bool(partial) or types is not None
    tables, give = average("rdf", samples, device, threads, rmax=rmax, bins=bins, partial=partial)
    r, g, coordination = map(give, [*tables["rdf"]["columns"].values()][:3])
    return Rdf(r, g, coordination, partials(tables["rdf"], give))
