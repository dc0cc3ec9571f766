"""Local structure: Voronoi cells and bond-orientational order."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _core
from ._arrays import Array, Home, Placement, as_array, coded_labels, copy_to, on_host
from ._describe import brief, summarized
from ._errors import warn
from ._identity import Identified, Join
from ._inputs import (
    Cutoff,
    DiameterRule,
    NeighborRule,
    Periodic,
    VoronoiRule,
    framed,
    particles,
)
from ._results import DataFrame, data_frame
from ._scalars import choice, integer, real
from ._trajectory import Frame

_OUTPUTS = "q", "w", "average"


class _Cells(NamedTuple):
    volume: Array  #: (n,); in 2D the area.
    faces: Array  #: (n,): those with a particle beyond them.
    voronoi_index: Array  #: (n, 5): the faces with 3 to 7 edges. None in 2D.
    valid: Array  #: (n,): false where the cell reaches an open face, or two particles coincide.


@summarized
class Voronoi(_Cells):
    """Each particle's Voronoi cell, from `voronoi`.

    It unpacks as ``volume, faces, voronoi_index, valid``.
    """

    ids: Array = None  #: (n,): those of the rows. None for bare arrays.

    def matched_to(self, other: Identified) -> Voronoi:
        """As `LocalStrain.matched_to`. Particles that it lacks are zero and not valid."""
        join = Join(self, other)
        matched = Voronoi(*map(join, self))
        matched.ids = join.ids
        return matched

    def _columns(self) -> dict[str, Array]:
        index = () if self.voronoi_index is None else self.voronoi_index.T
        counts = {f"n{edges}": faces for edges, faces in enumerate(index, start=3)}
        return {"volume": self.volume, "faces": self.faces, **counts, "valid": self.valid}

    def to_pandas(self) -> DataFrame:
        """The columns of ``amorpha voronoi``."""
        return data_frame({"id": self.ids} | self._columns())


class Order(dict[str, Array]):
    """The columns of ``amorpha order`` by name, also as attributes: ``order.q6``."""

    ids: Array = None  #: (n,): those of the rows. None for bare arrays.

    def matched_to(self, other: Identified) -> Order:
        """As `LocalStrain.matched_to`. Particles that it lacks are zero and not valid."""
        join = Join(self, other)
        matched = Order({name: join(values) for name, values in self.items()})
        matched.ids = join.ids
        return matched

    def _columns(self) -> dict[str, Array]:
        return dict(self)

    def __getattr__(self, name: str) -> Array:
        if name not in self:
            raise AttributeError(f"there is no {name}; there are {', '.join(self)}")
        return self[name]

    def to_pandas(self) -> DataFrame:
        """The columns of ``amorpha order``."""
        return data_frame({"id": self.ids} | self)

    def __repr__(self) -> str:
        return f"Order({', '.join(f'{name}={brief(values)}' for name, values in self.items())})"


def _radii_by_type(radii: Mapping[Any, float], types: Array) -> Array:
    if types is None:
        raise ValueError("radii by type need the particles' types")
    given = {str(kind): real(radius, "a radius") for kind, radius in radii.items()}
    codes, present = coded_labels(on_host(types, "types").astype(str))
    if missing := [kind for kind in present if kind not in given]:
        raise ValueError(f"radii has none for type {missing[0]}")
    return np.array([given[kind] for kind in present])[codes]


def _radical_diameters(
    positions: Array | Frame, radical: bool, radii: Array | Mapping[Any, float], types: Array
) -> Array:
    """None for plain cells."""
    own = positions if isinstance(positions, Frame) else None
    if radii is None:
        if radical and (own is None or own.diameters is None):
            raise ValueError(
                "radical cells need radii, or a frame with a column radius or diameter"
            )
        return own.diameters if radical and own is not None else None
    if isinstance(radii, Mapping):
        radii = _radii_by_type(radii, own.types if own is not None and types is None else types)
    radii = as_array(radii, "radii")
    count = len(as_array(positions if own is None else own.positions, "positions"))
    if tuple(radii.shape) != (count,):
        raise ValueError(
            f"radii has shape {tuple(radii.shape)}, but there are {count} particles; give one for "
            "each, or a dict by type such as {1: 0.5, 2: 0.44}"
        )
    if not (is_usable := (radii >= 0) & (radii < np.inf)).all():
        row = on_host(is_usable, "radii").argmin()
        raise ValueError(f"radii: row {row} is negative or not finite")
    return 2 * radii


def _ids_beside(values: Array, ids: Array) -> Array:
    return None if ids is None else copy_to(Home.of(values), ids, "int64", "ids")


def voronoi(
    positions: Array | Frame,
    *,
    cell: Any = None,
    origin: Any = None,
    periodic: Periodic | None = None,
    radical: bool = False,
    radii: Array | Mapping[Any, float] = None,
    types: Array = None,
    min_face: float = 0.0,
    min_edge: float = 0.0,
    device: object = None,
    threads: int | None = None,
) -> Voronoi:
    """Measures each particle's Voronoi cell, in two or three dimensions.

    Args:
        cell, origin: Along an open axis, the cell's faces bound the Voronoi cells. They move out to
            any particle beyond them; without a cell, they touch the outermost particles.
        radical: Radical (Laguerre) cells, by a frame's own diameters.
        radii: Radical cells, by a radius for each particle or a dict with one for each of `types`.
        min_face, min_edge: Smaller faces and shorter edges do not count.
    """
    positions = framed(positions, cell)
    diameters = _radical_diameters(positions, radical, radii, types)
    least = {"min_face": min_face, "min_edge": min_edge}
    rule = NeighborRule(None, diameters, "shift", voronoi=least)
    given = particles(
        positions, "positions", cell=cell, origin=origin, periodic=periodic, diameters=diameters
    )
    placement = Placement(given.positions, device, threads)
    results, doubts = _core.voronoi(placement.executor, given.placed(placement, rule), rule.options)
    if doubts:
        warn(f"the frame {' and '.join(doubts)}")
    volume, faces, index, valid = map(placement.give, results)
    cells = Voronoi(volume, faces, index.T if len(index) else None, valid)
    cells.ids = _ids_beside(valid, given.ids)
    return cells


def order(
    positions: Array | Frame,
    *,
    cutoff: Cutoff | None = None,
    nearest: int | None = None,
    voronoi: VoronoiRule = False,
    radical: bool = False,
    radii: Array | Mapping[Any, float] = None,
    degrees: int | Iterable[int] | None = None,
    weighted: bool = False,
    outputs: str | Iterable[str] = _OUTPUTS,
    cell: Any = None,
    periodic: Periodic | None = None,
    diameters: Array = None,
    diameter_rule: DiameterRule = "shift",
    types: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Order:
    """Steinhardt's qₗ and wₗ of each particle, or in two dimensions |ψₗ| and its argument.

    The arguments that choose the neighbours are those of `local_strain`.

    Args:
        radical, radii: With `voronoi`: as for `amorpha.voronoi`.
        degrees: By default 4 and 6, and in 2D just 6.
        weighted: Each bond counts by the area of its Voronoi face.
        outputs: Which to compute besides "q": "w", which in 2D is the angle, and Lechner and
            Dellago's "average".
    """
    names = [outputs] if isinstance(outputs, str) else list(outputs)
    chosen = {choice("an output", name, _OUTPUTS) for name in names}
    has_w, has_average = "w" in chosen, "average" in chosen
    listed = [] if degrees is None else degrees if isinstance(degrees, Iterable) else [degrees]
    if radical or radii is not None:
        if not (voronoi or isinstance(voronoi, Mapping)) or diameters is not None:
            raise ValueError("radical and radii need voronoi=True, and exclude diameters")
        positions = framed(positions, cell)
        diameters = _radical_diameters(positions, radical, radii, types)
    rule = NeighborRule(cutoff, diameters, diameter_rule, nearest, voronoi)
    given = particles(
        positions, "positions", cell=cell, periodic=periodic, types=types, diameters=diameters
    )
    placement = Placement(given.positions, device, threads)
    by_degree, (neighbors, valid) = _core.bond_order(
        placement.executor,
        given.placed(placement, rule),
        rule.options,
        [integer(degree, "a degree", 31) for degree in listed],
        bool(weighted),
        has_w,
        has_average,
    )
    patterns = "q{}", "w{}", "q{}_average", "w{}_average"
    if given.positions.shape[1] == 2:
        patterns = "psi{}", "psi{}_angle", "psi{}_average", "psi{}_average_angle"
    columns = {
        patterns[kind].format(degree): arrays[kind]
        for kind, is_wanted in enumerate([True, has_w, has_average, has_w and has_average])
        for degree, arrays in by_degree
        if is_wanted
    }
    columns |= {"neighbors": neighbors, "valid": valid}
    found = Order({name: placement.give(values) for name, values in columns.items()})
    found.ids = _ids_beside(found.valid, given.ids)
    invalid, count = int((~found.valid).sum()), len(found.valid)
    # The cells at the edge of an open sample are never valid.
    has_edge = cutoff is None and nearest is None and not np.all(given.periodic)
    if 10 * invalid > (9 if has_edge else 1) * count:
        question = "" if cutoff is None else "; is the cutoff too short?"
        message = f"{invalid} of {count} particles have no bond order (marked invalid{question})"
        warn(message)
    return found
