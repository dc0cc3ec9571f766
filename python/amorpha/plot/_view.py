"""Lays particles out on the page: wrapped into the cell and, in 3D, cut to a slab."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._trajectory import Reals
from ._labels import Labels


class Cell(NamedTuple):
    vectors: Reals
    origin: Reals
    periodic: NDArray[np.bool_]

    def wrapped(self, points: Reals) -> Reals:
        images = np.floor((points - self.origin) @ np.linalg.inv(self.vectors)) * self.periodic
        return np.asarray(points - images @ self.vectors)

    def corners(self) -> Reals:
        return np.asarray(self.origin + np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) @ self.vectors)


@dataclass(frozen=True, eq=False)
class View:
    rows: NDArray[np.intp]  #: The particles shown, from back to front.
    points: Reals  #: (len(rows), 2), on the page.
    basis: Reals  #: (2, dim): the page's directions.
    face: Cell  #: The cell on the page.
    spacing: float  #: The typical distance between particles.
    axis_names: tuple[str, str] = ("x", "y")

    @property
    def corners(self) -> Reals:
        return self.face.corners()

    @property
    def extent(self) -> Reals:
        """Points that the axes must hold: the cell's, less an open side that is mostly empty."""
        if len(self.points) == 0:
            return self.points
        vectors, origin, periodic = self.face
        places = (self.points - origin) @ np.linalg.inv(vectors)
        low, high = places.min(axis=0), places.max(axis=0)
        is_cut = ~periodic & (high - low < 0.5)
        room = 0.25 * (high - low)
        low = np.where(is_cut, np.maximum(low - room, 0), 0)
        high = np.where(is_cut, np.minimum(high + room, 1), 1)
        held = Cell((high - low)[:, None] * vectors, origin + low @ vectors, periodic)
        return np.vstack([held.corners(), self.points.min(axis=0), self.points.max(axis=0)])


class Slab(NamedTuple):
    axis: int  #: The cell vector that leaves it.
    middle: float  #: Along its normal.
    thickness: float
    across: str  #: The name of that direction.

    def caption(self, words: Labels) -> str:
        middle, thickness = words.amount(self.middle, "r"), words.amount(self.thickness, "r", 3)
        return f"slab at {words.name(self.across)} = {middle}, {thickness} thick"


def _spacing_by_boxes(positions: Reals) -> float:
    """Counts the particles in boxes four spacings wide, which needs a few boxes."""
    count, dimension = positions.shape
    offsets = positions - positions.min(axis=0)
    spacing = float(offsets.max()) / count ** (1 / dimension) or 1.0
    for _ in range(3):
        width = 4.0 * spacing
        boxes = (offsets / width).astype(np.int64) @ (1 << 20) ** np.arange(dimension)
        counts = np.unique(boxes, return_counts=True)[1]
        # The median over particles, not boxes, is little moved by the partly filled ones.
        spacing = width / float(np.median(np.repeat(counts, counts))) ** (1 / dimension)
    return spacing


def _spacing_by_neighbors(positions: Reals) -> float:
    """A ball that reaches the k-th neighbour holds k + ½ particles."""
    count, dimension = positions.shape
    centers = positions[:: count // 50 + 1, None]
    distances = np.sort(np.linalg.norm(positions - centers, axis=2), axis=1)
    ranks = np.arange(1, min(count, 6 * dimension))
    if len(ranks) == 0:
        return 1.0
    # Those at the surface have farther to reach.
    radii = np.percentile(distances[:, ranks], 25, axis=0)
    volumes = (np.pi if dimension == 2 else 4 * np.pi / 3) * radii**dimension
    return float(volumes.sum() / (ranks + 0.5).sum()) ** (1 / dimension) or 1.0


def spacing_of(positions: Reals, cell: Cell) -> float:
    """(Volume per particle)^(1/dim) where the particles are, so that vacuum does not count."""
    count, dimension = positions.shape
    is_many = count > 24**dimension
    spacing = _spacing_by_boxes(positions) if is_many else _spacing_by_neighbors(positions)
    # For a full cell this is exact, and so steady from frame to frame.
    even = abs(np.linalg.det(cell.vectors) / count) ** (1 / dimension)
    return float(even if 0.8 < spacing / even < 1.25 else spacing)


def is_packed(positions: Reals, spacing: float) -> bool:
    """Whether the particles around the middle keep their distance, as those of a gas do not."""
    from_middle = np.linalg.norm(positions - np.median(positions, axis=0), axis=1)
    count = min(len(positions), 400)
    patch = positions[np.argpartition(from_middle, count - 1)[:count]]
    distances = np.linalg.norm(patch - patch[:, None], axis=2)
    np.fill_diagonal(distances, np.inf)
    # The median is 0.47 spacings for random points in 2D, 0.55 in 3D, and over 0.7 in a glass.
    return bool(np.median(distances.min(axis=1)) > 0.65 * spacing)


def bounding_cell(positions: Reals) -> Cell:
    margin = 1e-3 * np.ptp(positions, axis=0).max() or 1.0
    vectors = np.diag(np.ptp(positions, axis=0) + 2 * margin)
    return Cell(vectors, positions.min(axis=0) - margin, np.full(len(vectors), False))


def flat_view(positions: Reals, cell: Cell, spacing: float) -> View:
    return View(np.arange(len(positions)), cell.wrapped(positions), np.eye(2), cell, spacing)


def _axis_name(direction: Reals, otherwise: str) -> str:
    axis = int(np.argmax(direction))
    return "xyz"[axis] if direction[axis] > 1 - 1e-12 else otherwise


def _page_basis(first: Reals, second: Reals) -> Reals:
    """`first` points right, and `second` upwards."""
    right = first / np.linalg.norm(first)
    up = second - (second @ right) * right
    return np.array([right, up / np.linalg.norm(up)])


def _normal(cell: Cell, axis: int) -> tuple[Reals, float, float]:
    """Of the faces that cell vector `axis` joins, with the cell's bottom and height along it."""
    normal = np.linalg.inv(cell.vectors)[:, axis].astype(float)
    height = 1.0 / float(np.linalg.norm(normal))
    return normal * height, float(cell.origin @ normal) * height, height


def _busy_middle(depths: Reals, height: float, is_periodic: bool, thickness: float) -> float:
    """The first well-filled one of: the cell's middle, the particles', and the fullest slab's."""
    depths = np.sort(depths)
    if is_periodic:
        # The particles' middle is counted from the widest gap, which a film may have anywhere.
        start = (np.argmax(np.diff(depths, append=depths[0] + height)) + 1) % len(depths)
        median = float(depths[(start + len(depths) // 2) % len(depths)])
        depths = np.concatenate([depths - height, depths, depths + height])
    else:
        median = float(np.median(depths))

    def counts(middles: Any) -> NDArray[np.intp]:
        ends = np.searchsorted(depths, np.add.outer([-thickness / 2, thickness / 2], middles))
        return np.asarray(ends[1] - ends[0])

    trials = depths[:: len(depths) // 3000 + 1]
    filled = counts(trials)
    enough = 0.6 * np.median(filled)
    fullest = float(trials[np.argmax(filled)])
    fullest = fullest % height if is_periodic else fullest
    return next((middle for middle in (height / 2, median) if counts(middle) >= enough), fullest)


def slab_through(
    positions: Reals, cell: Cell, axis: int, middle: float | None, thickness: float
) -> Slab:
    """The slab that cell vector `axis` leaves. The positions are in the cell."""
    normal, bottom, height = _normal(cell, axis)
    depths, is_periodic = positions @ normal - bottom, bool(cell.periodic[axis])
    thickness = min(thickness, height) if is_periodic else thickness
    if middle is None:
        middle = bottom + _busy_middle(depths, height, is_periodic, thickness)
    offsets = depths + bottom - middle
    offsets -= is_periodic * height * np.round(offsets / height)
    if not (np.abs(offsets) <= thickness / 2).any():
        raise ValueError(
            f"the slab at {middle:g}, {thickness:g} thick, holds no particles; "
            f"they lie from {bottom + depths.min():g} to {bottom + depths.max():g}"
        )
    return Slab(axis, middle, thickness, _axis_name(normal, "height"))


def slab_view(positions: Reals, cell: Cell, slab: Slab, spacing: float) -> View:
    """Seen along its normal."""
    axis, middle = slab.axis, slab.middle
    normal, bottom, height = _normal(cell, axis)
    if cell.periodic[axis]:
        images = np.round((positions @ normal - middle) / height)
        positions = positions - np.outer(images, cell.vectors[axis])
    depths = positions @ normal - middle
    rows = np.flatnonzero(np.abs(depths) <= slab.thickness / 2)
    inside = [k for k in range(3) if k != axis]
    basis = _page_basis(*cell.vectors[inside])
    rows = rows[np.argsort(depths[rows] * (np.cross(*basis) @ normal), kind="stable")]
    corner = cell.origin + (middle - bottom) / height * cell.vectors[axis]
    face = Cell(cell.vectors[inside] @ basis.T, corner @ basis.T, cell.periodic[inside])
    a, b = (rf"$\mathbf{{{'abc'[k]}}}$" for k in inside)
    names = (
        _axis_name(basis[0], f"along {a}"),
        _axis_name(basis[1], f"normal to {a}, toward {b}"),
    )
    return View(rows, face.wrapped(positions[rows] @ basis.T), basis, face, spacing, names)
