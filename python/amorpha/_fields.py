"""What a per-particle field, such as D²min, says about a whole frame."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np

from . import _core
from ._arrays import Array, Home, Placement, as_array, copy_to, library_of, on_host
from ._describe import summarized
from ._identity import Identified, Join, on_device_of
from ._inputs import (
    Cutoff,
    DiameterRule,
    NeighborRule,
    Particles,
    Periodic,
    VoronoiRule,
    framed,
    particles,
)
from ._local_strain import LocalStrain
from ._results import DataFrame, data_frame
from ._scalars import choice, integer, real
from ._structure import Order, Voronoi
from ._trajectory import Frame

_MEASURES = ("d2min", "shear_strain", "volumetric_strain", "neighbors")

#: It has `ids`, `valid` and named fields.
Result: TypeAlias = LocalStrain | Voronoi | Order


class _LabelsAndSizes(NamedTuple):
    labels: Array  #: (n,): 1 for the largest cluster, 2 for the next; 0 for none.
    sizes: Array  #: (clusters,), falling.


@summarized
class Clusters(_LabelsAndSizes):
    """Connected groups of particles, from `find_clusters`.

    It unpacks as ``labels, sizes``.
    """

    ids: Array = None  #: (n,): those of the labels' rows. None for bare arrays.

    def matched_to(self, other: Identified) -> Clusters:
        """As `LocalStrain.matched_to`. Particles that it lacks get the label 0; `sizes` stay."""
        join = Join(self, other)
        return _clusters(join(self.labels), self.sizes, join.ids)

    def to_pandas(self) -> DataFrame:
        """A row for each particle, with id and cluster."""
        return data_frame({"id": self.ids, "cluster": self.labels})


def _clusters(labels: Array, sizes: Array, ids: Array) -> Clusters:
    clusters = Clusters(labels, sizes)
    clusters.ids = ids
    return clusters


class _Slabs(NamedTuple):
    positions: Array  #: (bins,): each slab's middle, measured along its normal.
    counts: Array  #: (bins,)
    means: Array  #: (bins,); NaN for an empty slab.


@summarized
class Profile(_Slabs):
    """The means of a field in slabs or shells, from `profile`.

    It unpacks as ``positions, counts, means``.
    """

    _names = ("position", "particles", "mean")

    def to_pandas(self) -> DataFrame:
        """As in the command's profile: the axis, particles, and a mean such as mean_d2min."""
        return data_frame(dict(zip(self._names, self, strict=True)))


class _Grid(NamedTuple):
    x: Array  #: (nx, ny): the grid leans with the cell. In 3D, x and y are the axes that remain.
    y: Array  #: (nx, ny)
    values: Array  #: (nx, ny); NaN far from all particles.


@summarized
class FieldMap(_Grid):
    """A field on a 2D grid, from `coarse_grain`.

    It unpacks as ``x, y, values``, which suit matplotlib's ``pcolormesh``.
    """

    _names = ("x", "y", "coarse")

    def to_pandas(self) -> DataFrame:
        """As in the command's map: a row for each grid point."""
        return data_frame(
            {k: on_host(v, k).ravel() for k, v in zip(self._names, self, strict=True)}
        )


def field_name(values: Array | Result, field: str | None) -> str:
    """That of the result's field, which has a default; empty for an array."""
    if not isinstance(values, Result):
        if field is not None:
            raise ValueError(
                f"field is {field!r}, but values is an array and not a LocalStrain or its like"
            )
        return ""
    names = _MEASURES if isinstance(values, LocalStrain) else tuple(values._columns())
    usual = "q6" if "q6" in names else names[0]
    return choice("field", usual if field is None else field, names)


def values_on(
    positions: Array | Frame | Result, values: Array | Result, field: str | None, selected: Array
) -> tuple[Array, Array]:
    """The values and the selection flags, or None for all, in the rows of `positions`."""
    name = field_name(values, field)
    if not isinstance(values, Result):
        return values, selected
    measure = getattr(values, name) if isinstance(values, LocalStrain) else values._columns()[name]
    ids = positions.ids if isinstance(positions, Frame | Result) else None
    if ids is None or values.ids is None or values.ids is ids:
        return measure, values.valid if selected is None else selected
    join = Join(values, positions)
    if selected is None:
        return join(measure), join(values.valid)
    flags = copy_to(Home.of(measure), selected, "bool", "selected")
    if flags.shape == join.found.shape:  # The caller refuses other shapes.
        flags &= join.found
    return join(measure), flags


def _placed(
    placement: Placement, given: Particles, values: Array, selected: Array
) -> tuple[Array, Array]:
    if selected is None:
        selected = np.ones(len(given.positions), dtype=bool)
    return placement.take(values, "float64", "values"), placement.take(selected, "bool", "selected")


def _means(
    placement: Placement,
    name: str,
    values: Array,
    selected: Array,
    average: Callable[[Array, Array], Sequence[_core.Result]],
) -> list[Array]:
    """The results of `average`, whose last are means. Angles add up as directions."""
    if not name.endswith("_angle"):
        return [*map(placement.give, average(values, selected))]
    library = sys.modules[library_of(values)]
    with on_device_of(values):
        parts = library.sin(values), library.cos(values)
    (*places, sines), (*_, cosines) = (map(placement.give, average(p, selected)) for p in parts)
    with on_device_of(sines):
        return [*places, sys.modules[library_of(sines)].arctan2(sines, cosines)]


def find_clusters(
    positions: Array | Frame,
    values: Array | Result,
    threshold: float,
    *,
    cutoff: Cutoff | None = None,
    nearest: int | None = None,
    voronoi: VoronoiRule = False,
    field: str | None = None,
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

    Neighbours are connected, across periodic faces too. The labels follow the rows of `positions`.

    Args:
        values: A `LocalStrain`, `Voronoi` or `Order`, which is matched to a frame by id; or an
            array in the rows of `positions`.
        field: Of a `LocalStrain`: "d2min", the default, "shear_strain", "volumetric_strain" or
            "neighbors". Of the others any column; by default "volume", and "q6" or else the first.
        selected: Flags for the rows of `positions` that count. By default all do, or the valid
            ones of a result. A particle that it lacks never counts.
    """
    rule = NeighborRule(cutoff, diameters, diameter_rule, nearest, voronoi)
    positions = framed(positions, cell)
    given = particles(
        positions, "positions", cell=cell, periodic=periodic, types=types, diameters=diameters
    )
    placement = Placement(given.positions, device, threads)
    results = _core.find_clusters(
        placement.executor,
        given.placed(placement, rule),
        *_placed(placement, given, *values_on(positions, values, field, selected)),
        real(threshold, "threshold"),
        rule.options,
    )
    labels, sizes = map(placement.give, results)
    if given.ids is None and isinstance(values, Result) and values.ids is not None:
        return _clusters(labels, sizes, copy_to(Home.of(labels), values.ids, "int64", "ids"))
    return _clusters(labels, sizes, given.ids)


def _axis_index(axis: int | str) -> int:
    if isinstance(axis, str):
        return "xyz".index(choice("axis", axis, ("x", "y", "z")))
    return integer(axis, "axis", 31)


def _padded(vector: Sequence[float], name: str, dimension: int) -> list[float]:
    numbers = np.asarray(on_host(vector, name), dtype=float)
    if numbers.shape != (dimension,):
        raise ValueError(f"{name} has shape {numbers.shape}, but must have {dimension} numbers")
    return [*numbers.tolist(), *[0.0] * (4 - dimension)]


def profile(
    positions: Array | Frame,
    values: Array | Result,
    axis: int | str | Sequence[float] | None = None,
    *,
    hkl: Sequence[int] | None = None,
    center: Sequence[float] | None = None,
    field: str | None = None,
    bins: int = 32,
    cell: Any = None,
    origin: Any = None,
    periodic: Periodic | None = None,
    selected: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Profile:
    """Averages values in equal slabs or shells.

    `values`, `field` and `selected` are those of `find_clusters`. The angles of an `Order` get
    their circular mean.

    Args:
        axis: A cell vector to stack the slabs along: 0, 1, 2 or "x", "y", "z". Or a Cartesian
            vector that they are normal to, or "radial" for shells.
        hkl: Instead of `axis`: Miller indices, for slabs that go on across periodic faces.
        center: Of the shells; by default the cell's.
    """
    is_radial = isinstance(axis, str) and axis == "radial"
    if (axis is None) == (hkl is None):
        raise ValueError("profile needs either axis or hkl")
    if center is not None and not is_radial:
        raise ValueError('center needs axis="radial"')
    positions = framed(positions, cell)
    given = particles(positions, "positions", cell=cell, origin=origin, periodic=periodic)
    dimension = given.positions.shape[1]
    index, name, vector = 0, "position", None
    if hkl is not None:
        cut, vector = _core.Cut.planes, _padded(hkl, "hkl", dimension)
    elif is_radial:
        cut, name = _core.Cut.shells, "r"
        vector = None if center is None else _padded(center, "center", dimension)
    elif np.ndim(cast(Any, axis)):
        cut, vector = _core.Cut.vector, _padded(cast(Any, axis), "axis", dimension)
    else:
        cut, index = _core.Cut.axis, _axis_index(cast(Any, axis))
        name = "xyzw"[index % 4]
    placement = Placement(given.positions, device, threads)
    placed, count = given.placed(placement), integer(bins, "bins", 31)

    def average(part: Array, flags: Array) -> Sequence[_core.Result]:
        arrays = _placed(placement, given, part, flags)
        return _core.profile(placement.executor, placed, *arrays, index, count, cut, vector)

    named = field_name(values, field)
    slabs = Profile(
        *_means(placement, named, *values_on(positions, values, field, selected), average)
    )
    mean = f"mean_{named}" if named else "mean"
    slabs._names = (name, "particles", mean)
    return slabs


def coarse_grain(
    positions: Array | Frame,
    values: Array | Result,
    *,
    length: float,
    spacing: float | None = None,
    axis: int | str = "z",
    field: str | None = None,
    cell: Any = None,
    origin: Any = None,
    periodic: Periodic | None = None,
    selected: Array = None,
    device: object = None,
    threads: int | None = None,
) -> FieldMap:
    """The mean of values around each point of a 2D grid, weighted by a Gaussian.

    It is right across periodic and leaning faces, and passes over NaN. `values`, `field` and
    `selected` are those of `profile`.

    Args:
        length: The Gaussian's standard deviation.
        spacing: The most between grid points: by default length / 2, and at least length / 8.
        axis: The cell vector along which a 3D system is projected.
    """
    positions = framed(positions, cell)
    given = particles(positions, "positions", cell=cell, origin=origin, periodic=periodic)
    placement = Placement(given.positions, device, threads)
    index = _axis_index(axis)
    placed = given.placed(placement)
    lengths = real(length, "length"), 0.0 if spacing is None else real(spacing, "spacing")

    def average(part: Array, flags: Array) -> Sequence[_core.Result]:
        arrays = _placed(placement, given, part, flags)
        return _core.coarse_grain(placement.executor, placed, *arrays, *lengths, index)

    named = field_name(values, field)
    found = FieldMap(
        *_means(placement, named, *values_on(positions, values, field, selected), average)
    )
    axes = "xy" if given.positions.shape[1] == 2 else "xyz".replace("xyz"[index], "")
    name = f"coarse_{named}" if named else "coarse"
    found._names = (axes[0], axes[1], name)
    return found


def rank_correlation(
    first: Array | Result,
    second: Array | Result,
    *,
    fields: tuple[str | None, str | None] = (None, None),
    selected: Array = None,
    device: object = None,
    threads: int | None = None,
) -> float:
    """Spearman's correlation of two fields, over the particles for which neither is NaN.

    Equal values share the mean of their ranks. It is NaN if either field is constant.

    Args:
        first, second: Arrays in the same rows, or results as for `find_clusters`. Two results are
            matched by id, and count where they are valid.
        fields: Which of each result's.
        selected: Flags for the rows of `first` that count; by default all.
    """
    if isinstance(fields, str) or len(fields) != 2:
        raise ValueError(f'fields is {fields!r}, but must be a pair such as ("d2min", "volume")')
    for name in map(field_name, (first, second), fields):
        if name.endswith("_angle"):
            raise ValueError(f"{name} is an angle, which has no ranks")
    second, second_valid = values_on(first, second, fields[1], None)
    first, first_valid = values_on(None, first, fields[0], None)
    first = as_array(first, "first")
    placement = Placement(first, device, threads)
    for valid in (flags for flags in (first_valid, second_valid) if flags is not None):
        home = Home.of(first)
        own = copy_to(home, valid, "bool", "valid")
        selected = own if selected is None else own & copy_to(home, selected, "bool", "selected")
    if selected is None:
        selected = np.ones(first.shape[:1], dtype=bool)
    return _core.rank_correlation(
        placement.executor,
        placement.take(first, "float64", "first"),
        placement.take(second, "float64", "second"),
        placement.take(selected, "bool", "selected"),
    )
