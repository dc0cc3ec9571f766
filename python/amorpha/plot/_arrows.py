"""Displacements as arrows on a map."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes

from .._trajectory import Reals
from ._figure import vector_name
from ._samples import Sample
from ._vectors import parts_of, vector_of
from ._view import View

_MOST_ARROWS = 1200
_AVERAGED_ARROWS = 600


def _averaged(points: Reals, moves: Reals, pitch: float) -> tuple[Reals, Reals]:
    """The mean over each square of a grid: one particle from each would be mostly noise."""
    columns, rows = ((points - points.min(axis=0)) // pitch).astype(int).T
    squares = rows * (columns.max() + 1) + columns
    counts = np.bincount(squares)
    # A sliver at the cell's edge has too few particles for a fair mean.
    kept = counts >= np.median(counts[counts > 0]) / 3
    sums = np.column_stack([np.bincount(squares, part) for part in (*points.T, *moves.T)])
    means = sums[kept] / counts[kept, None]
    return means[:, :2], means[:, 2:]


def _default_vector(sample: Sample) -> str:
    choices = ("nonaffine", vector_of(sample.field, sample.columns), "nonaffine_xy")
    return next((name for name in choices if name and parts_of(name, sample.columns)), "nonaffine")


def draw_arrows(
    ax: Axes, sample: Sample, view: View, factor: float | None, vector: str | None
) -> str:
    """Returns the words that explain the arrows."""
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
    points, moves = view.points[known], moves[known]
    kind = vector_name(vector)
    if not moves.any():
        return f"no {kind}"
    pitch = view.spacing
    if len(points) > _MOST_ARROWS:
        pitch = np.sqrt(np.prod(np.ptp(points, axis=0) + view.spacing) / _AVERAGED_ARROWS)
        points, moves = _averaged(points, moves, pitch)
        kind = f"locally averaged {kind}"
    if factor is None:
        lengths = np.hypot(*moves.T)
        fit = 1.3 * pitch / (np.percentile(lengths, 95) or lengths.max() or 1.0)
        factor = float(f"{fit:.1g}")
    ax.quiver(
        *points.T,
        *moves.T,
        angles="xy",
        scale_units="xy",
        scale=1.0 / factor,
        units="xy",
        width=0.15 * pitch,
        headwidth=3.2,
        headlength=3.2,
        headaxislength=2.9,
        minlength=0.0,
        # Pale with a dark rim shows on every colour; white would pass for a gap between discs.
        color="#7df9ff",
        edgecolor="black",
        linewidth=0.3,
        zorder=3,
    )
    return f"arrows: {kind} × {factor:g}"
