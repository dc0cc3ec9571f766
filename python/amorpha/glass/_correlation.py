"""The spatial correlation of a per-particle field."""

from __future__ import annotations

import warnings
from typing import Any, NamedTuple

from .._arrays import Array, Placement
from .._core import glass as native
from .._describe import summarized
from .._errors import InputWarning
from .._inputs import Periodic
from ._arguments import Plane, Source, count_or_zero, per_particle, plane_of, positive, sample_of
from ._fields import fields_of


@summarized
class Correlation(NamedTuple):
    """Values are NaN at distances that no pair has."""

    r: Array  #: (bins + 1,), from 0 to rmax.
    radial: Array  #: The average over a circle or sphere.
    cos4: Array  #: The average of C cos 4θ over a circle in the plane.
    axis: Array  #: (2 pixels + 1,), from −rmax to rmax.
    map: Array  #: ``map[i, j]`` is C at ``(axis[i], axis[j])`` in the plane.
    length: float  #: Where `radial` first falls to 1/e of its start; NaN if it does not.
    smoothing: float
    plane: Plane


def correlate(
    positions: Source,
    values: Array | str,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    selected: Array | str = None,
    rmax: float | None = None,
    smoothing: float | None = None,
    bins: int | None = None,
    pixels: int | None = None,
    plane: Plane = "xy",
    tolerance: float = 1e-6,
    device: object = None,
    threads: int | None = None,
) -> Correlation:
    """C(r) = Σᵢⱼ δfᵢ δfⱼ G(r − rᵢⱼ) / Σᵢⱼ G(r − rᵢⱼ), with δf the field less its frame's mean.

    The sums include i = j and periodic images. Open axes are not wrapped.

    Args:
        positions: (n, 2) or (n, 3), a frame, or frames to average over. Those in which the field
            does not vary, or no particle is selected, are left out.
        values: (n,), one such array for each frame, or the name of a column. With a name, a
            column ``valid`` is the default of `selected`. Masked values are left out.
        selected: The particles that count, such as `LocalStrain.valid`: booleans or 0 and 1,
            given in any of those ways.
        rmax: By default, half the first frame's least width.
        smoothing: The standard deviation of the Gaussian G; by default half a particle spacing.
        bins, pixels: The steps from 0 to `rmax` of the curves and of the map.
        plane: Of the map and of θ.
        tolerance: Of each sum, relative to its value at r = 0.

    Warns:
        InputWarning: If the length is under twice the smoothing, near that of uncorrelated values.
    """
    options = native.CorrelationOptions(
        0.0 if rmax is None else positive(rmax, "rmax"),
        0.0 if smoothing is None else positive(smoothing, "smoothing"),
        count_or_zero(bins, "bins"),
        True,
        count_or_zero(pixels, "pixels"),
        plane_of(plane),
        positive(tolerance, "tolerance"),
    )
    if values is None:
        raise ValueError("values is None, but must be an array or the name of a column")
    placement = average = None
    for source, field, chosen in fields_of(positions, values, selected):
        given = sample_of(source, cell, periodic)
        placement = placement or Placement(given.positions, device, threads)
        frame = given.placed(placement)
        chosen = per_particle(placement, given, chosen, "bool", "selected")
        field = per_particle(placement, given, field, "float64", "values")
        average = average or native.CorrelationAverage(placement.executor, frame, chosen, options)
        average.add(placement.executor, frame, field, chosen)
    assert placement is not None
    assert average is not None
    results, length, warning = average.result(placement.executor)
    if warning:
        warnings.warn(warning, InputWarning, stacklevel=2)
    r, radial, cos4, axis, pixel_values = map(placement.give, results)
    return Correlation(r, radial, cos4, axis, pixel_values, length, average.smoothing, plane)
