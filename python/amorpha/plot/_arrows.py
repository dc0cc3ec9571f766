"""Displacements as arrows on a map: few, short and thin enough to leave the field in view."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from numpy.typing import NDArray

from .._trajectory import Reals
from ._labels import vector_name
from ._samples import Sample
from ._vectors import parts_of, vector_of
from ._view import View

_MOST_ARROWS = 1200
_AVERAGED_ARROWS = 400


class Arrows(NamedTuple):
    points: Reals
    moves: Reals
    pitch: float  #: The distance between arrows.
    kind: str
    #: For each of the view's particles, the arrow that stands for it, or -1.
    owners: NDArray[np.intp]

    @property
    def fit(self) -> float:
        """The magnification at which few arrows reach the next, and none passes three."""
        lengths = np.hypot(*self.moves.T)
        if not lengths.any():
            return np.inf
        return self.pitch / float(max(np.percentile(lengths, 95) / 1.3, lengths.max() / 3))

    def draw(self, ax: Axes, factor: float, colors: Reals) -> list[Artist]:
        """White on dark particles and black on light ones, whose RGBA `colors` follow the view."""
        if not self.moves.any():
            return []
        owned = self.owners >= 0
        owners, lightness = self.owners[owned], colors[owned, :3] @ [0.3, 0.59, 0.11]
        is_light = np.bincount(owners, lightness - 0.5) > 0
        quiver = ax.quiver(
            *self.points.T,
            *self.moves.T,
            angles="xy",
            scale_units="xy",
            scale=1.0 / factor,
            units="xy",
            width=0.09 * self.pitch,
            headwidth=3.6,
            headlength=3.8,
            headaxislength=3.4,
            minlength=0.0,
            minshaft=1.5,
            color=np.where(is_light, "black", "white"),
            zorder=3,
        )
        return [quiver]


def _averaged(
    points: Reals, moves: Reals, corner: Reals, pitch: float
) -> tuple[Reals, Reals, NDArray[np.intp]]:
    """The mean over each square of a grid: one particle from each would be mostly noise."""
    places = ((points - corner) // pitch).astype(int)
    columns, rows = (places - places.min(axis=0)).T
    squares = rows * (columns.max() + 1) + columns
    counts = np.bincount(squares)
    # A sliver at the cell's edge has too few particles for a fair mean.
    kept = counts >= np.median(counts[counts > 0]) / 3
    sums = np.column_stack([np.bincount(squares, part) for part in (*points.T, *moves.T)])
    means = sums[kept] / counts[kept, None]
    return means[:, :2], means[:, 2:], np.where(kept, np.cumsum(kept) - 1, -1)[squares]


def _default_vector(sample: Sample) -> str:
    choices = ("nonaffine", vector_of(sample.field, sample.columns), "nonaffine_xy")
    return next((name for name in choices if name and parts_of(name, sample.columns)), "nonaffine")


def arrows_of(sample: Sample, view: View, vector: str | None, pitch: float | None = None) -> Arrows:
    """They are averaged if they are many, or if the `pitch` of other frames is over a spacing."""
    if vector is not None and not parts_of(vector, sample.columns):
        raise ValueError(f"{sample.place}: arrows need the columns {vector}_x and {vector}_y")
    vector = vector or _default_vector(sample)
    parts = parts_of(vector, sample.columns)
    if len(parts) < view.basis.shape[1]:
        raise ValueError(
            f"{sample.place}: arrows need displacements; run amorpha strain with --columns "
            "default,nonaffine, or local_strain with displacements=True"
        )
    moves = sample.stacked(parts)[view.rows, : view.basis.shape[1]] @ view.basis.T
    known = sample.valid[view.rows] & np.isfinite(moves).all(axis=1)
    points, moves, kind = view.points[known], moves[known], vector_name(vector)
    if pitch is None and len(points) > _MOST_ARROWS:
        # A slab has several particles to a spacing squared, so the area decides.
        area = min(np.prod(np.ptp(points, axis=0) + view.spacing), len(points) * view.spacing**2)
        pitch = max(float(np.sqrt(area / _AVERAGED_ARROWS)), 1.01 * view.spacing)
    owners = np.full(len(known), -1)
    if pitch is None or pitch <= view.spacing or len(points) == 0:
        owners[known] = np.arange(len(points))
        return Arrows(points, moves, view.spacing, kind, owners)
    points, moves, owners[known] = _averaged(points, moves, view.corners[0] - 0.01 * pitch, pitch)
    return Arrows(points, moves, pitch, f"averaged {kind}", owners)
