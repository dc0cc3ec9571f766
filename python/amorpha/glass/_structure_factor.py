"""The static structure factor."""

from __future__ import annotations

import math
from typing import Any, Literal, NamedTuple, TypeAlias

from .._arrays import Array, on_host
from .._describe import summarized
from .._frames import Source, with_types
from .._inputs import Periodic
from .._results import Columns, DataFrame, data_frame, grid_columns, partial_columns
from .._runner import average, partials
from .._supply import Sample
from ._modes import periodic_sample_of

Plane: TypeAlias = Literal["xy", "xz", "yz"]


@summarized
class StructureFactor(NamedTuple):
    """S(q) and its partials, from `structure_factor`.

    For shells the arrays have one axis. In a plane, ``total[i, j]`` is at ``(q[i], q[j])``.
    """

    q: Array  #: The mean |q| of each shell, or the pixels' middles along either axis.
    total: Array  #: The mean of |f(q)|²/N; NaN where there is no wavevector.
    modes: Array  #: The number of wavevectors, over all frames.
    partial: dict[tuple[Any, Any], Array]  #: By ordered pair of types; they add up to `total`.
    plane: Plane | None

    def _columns(self) -> Columns:
        q = on_host(self.q, "q")
        columns = grid_columns((f"q{axis}" for axis in self.plane), q) if self.plane else {"q": q}
        columns["S"] = on_host(self.total, "total").ravel()
        columns["modes"] = on_host(self.modes, "modes").ravel()
        return columns | partial_columns("S", self.partial)

    def to_pandas(self) -> DataFrame:
        """The table of ``amorpha structure-factor``."""
        return data_frame(self._columns())


def structure_factor(
    positions: Source,
    *,
    qmax: float,
    cell: Any = None,
    periodic: Periodic | None = None,
    bins: int | None = None,
    plane: Plane | None = None,
    partial: bool = False,
    types: Array = None,
    tolerance: float = 1e-6,
    device: object = None,
    threads: int | None = None,
) -> StructureFactor:
    """S(q) by shell or in a plane.

    Args:
        positions: (n, 2) or (n, 3), a frame, or frames to average over, such as a trajectory.
        bins: Shells up to `qmax`, or pixels from 0 to `qmax`. By default as fine as the first
            cell allows, up to 200 shells or 100 pixels.
        plane: Gives square pixels in this plane, in 3D one pixel thick.
        partial: Also gives Re(fₐ conj f_b)/N for each pair of types. `types` implies it.
        types: Integers or labels, in the first frame's rows; by default the frames' own.
        tolerance: As for `density_modes`.
    """
    frames = with_types(positions, cell, types)
    samples = (Sample(periodic_sample_of(frame, cell, periodic, own)) for frame, own in frames)
    options: dict[str, Any] = {"qmax": qmax, "bins": bins, "plane": plane, "tolerance": tolerance}
    options["partial"] = bool(partial) or types is not None
    tables, give = average("structure-factor", samples, device, threads, **options)
    columns = tables["structure_factor"]["columns"]
    rows = len(columns["S"])
    shape = (rows,) if plane is None else (math.isqrt(rows),) * 2

    def shaped(column: Array) -> Array:
        return give(column.reshape(shape))

    q = give([*columns.values()][len(shape) - 1][: shape[0]])
    by_pair = partials(tables["structure_factor"], shaped)
    return StructureFactor(q, shaped(columns["S"]), shaped(columns["modes"]), by_pair, plane)
