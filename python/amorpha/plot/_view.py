"""Lays particles out on the page: wrapped into the cell and, in 3D, cut to a slab."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._trajectory import Reals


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
    corners: Reals  #: (4, 2): of the cell.
    spacing: float  #: The typical distance between particles.
    labels: tuple[str, str] = ("$x$", "$y$")
    caption: str = ""


def _spacing(positions: Reals, cell: Cell) -> float:
    """(Volume per particle)^(1/dim) where the particles are, so that vacuum does not count."""
    count, dimension = positions.shape
    offsets = positions - positions.min(axis=0)
    spacing = float(offsets.max()) / count ** (1 / dimension) or 1.0
    # Counts the particles in boxes four spacings wide, which needs a few boxes.
    for _ in range(3 if count > 12**dimension else 0):
        width = 4.0 * spacing
        boxes = (offsets / width).astype(np.int64) @ (1 << 20) ** np.arange(dimension)
        counts = np.unique(boxes, return_counts=True)[1]
        # The median over particles, not boxes, is little moved by the partly filled ones.
        spacing = width / float(np.median(np.repeat(counts, counts))) ** (1 / dimension)
    # For a full cell this is exact, and so steady from frame to frame.
    even = abs(np.linalg.det(cell.vectors) / count) ** (1 / dimension)
    return float(even if 0.8 < spacing / even < 1.25 else spacing)


def bounding_cell(positions: Reals) -> Cell:
    margin = 1e-3 * np.ptp(positions, axis=0).max() or 1.0
    vectors = np.diag(np.ptp(positions, axis=0) + 2 * margin)
    return Cell(vectors, positions.min(axis=0) - margin, np.full(len(vectors), False))


def flat_view(positions: Reals, cell: Cell) -> View:
    points = cell.wrapped(positions)
    return View(np.arange(len(points)), points, np.eye(2), cell.corners(), _spacing(points, cell))


def _axis_name(direction: Reals, otherwise: str) -> str:
    axis = int(np.argmax(direction))
    return f"${'xyz'[axis]}$" if direction[axis] > 1 - 1e-12 else otherwise


def _page_basis(first: Reals, second: Reals) -> Reals:
    """`first` points right, and `second` upwards."""
    right = first / np.linalg.norm(first)
    up = second - (second @ right) * right
    return np.array([right, up / np.linalg.norm(up)])


def slab_view(
    positions: Reals, cell: Cell, axis: int, middle: float | None, thickness: float | None
) -> View:
    """The slab that cell vector `axis` leaves, seen along its normal and measured along it."""
    positions = cell.wrapped(positions)
    spacing = _spacing(positions, cell)
    normal = np.linalg.inv(cell.vectors)[:, axis].astype(float)
    height = 1.0 / float(np.linalg.norm(normal))
    normal = normal * height
    bottom = float(cell.origin @ normal)
    middle = bottom + height / 2 if middle is None else middle
    thickness = thickness or 2.0 * spacing
    if cell.periodic[axis]:
        images = np.round((positions @ normal - middle) / height)
        positions = positions - np.outer(images, cell.vectors[axis])
        thickness = min(thickness, height)
    depths = positions @ normal - middle
    rows = np.flatnonzero(np.abs(depths) <= thickness / 2)
    if len(rows) == 0:
        raise ValueError(
            f"the slab at {middle:g}, {thickness:g} thick, holds no particles; "
            f"the cell runs from {bottom:g} to {bottom + height:g}"
        )
    inside = [k for k in range(3) if k != axis]
    basis = _page_basis(*cell.vectors[inside])
    rows = rows[np.argsort(depths[rows] * (np.cross(*basis) @ normal), kind="stable")]
    corner = cell.origin + (middle - bottom) / height * cell.vectors[axis]
    face = Cell(cell.vectors[inside] @ basis.T, corner @ basis.T, cell.periodic[inside])
    a, b = (rf"$\mathbf{{{'abc'[k]}}}$" for k in inside)
    labels = (
        _axis_name(basis[0], f"distance along {a}"),
        _axis_name(basis[1], f"distance normal to {a}, toward {b}"),
    )
    across = _axis_name(normal, "height")
    caption = f"slab at {across} = {middle:.4g}, {thickness:.3g} thick"
    points = face.wrapped(positions[rows] @ basis.T)
    return View(rows, points, basis, face.corners(), spacing, labels, caption)
