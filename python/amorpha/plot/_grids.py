"""Values on a grid that may lean with its cell, and the coarse-graining that gives them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.transforms import Affine2D

from .._fields import coarse_grain
from .._trajectory import Reals
from ._samples import Sample
from ._view import View


class Grid(NamedTuple):
    values: Reals  #: (nx, ny)
    first: Reals  #: The place of values[0, 0].
    steps: Reals  #: (2, 2): from there to values[1, 0] and to values[0, 1].

    @property
    def corners(self) -> Reals:
        places = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * self.values.shape - 0.5
        return np.asarray(self.first + places @ self.steps)

    def draw(self, ax: Axes, **style: Any) -> AxesImage:
        """Leaves the axes' limits alone."""
        nx, ny = self.values.shape
        image = AxesImage(ax, origin="lower", extent=(-0.5, nx - 0.5, -0.5, ny - 0.5), **style)
        image.set_data(self.values.T)
        image.set_transform(Affine2D.from_values(*self.steps.flat, *self.first) + ax.transData)
        return ax.add_image(image)


def grid_of(x: Reals, y: Reals, values: Reals) -> Grid:
    """From (nx, ny) arrays, of at least 2 × 2."""
    points = np.stack([x, y], axis=-1)
    steps = np.array([points[-1, 0], points[0, -1]]) - points[0, 0]
    return Grid(values, points[0, 0], steps / (np.array(x.shape)[:, None] - 1))


def stored_grid(sample: Sample, points: Reals) -> Grid:
    """From rows in which the second coordinate runs fastest."""
    steps = np.diff(points, axis=0)
    jumps = np.flatnonzero(steps @ steps[0] < 0) if len(steps) else steps
    if len(jumps) and len(points) % (jumps[0] + 1) == 0:
        grid = grid_of(*(v.reshape(-1, jumps[0] + 1) for v in (*points.T, sample.values)))
        places = (points - grid.first) @ np.linalg.pinv(grid.steps)
        if np.allclose(places, np.indices(grid.values.shape).reshape(2, -1).T, atol=0.1):
            return grid
    raise ValueError(f"{sample.place}: the rows do not make a whole grid")


def smoothed(sample: Sample, view: View, length: float, period: float | None) -> Grid:
    """The Gaussian mean of the particles in view. Angles, with a `period`, add up as directions."""
    values = np.where(sample.valid, sample.values, np.nan)[view.rows]
    vectors, origin, periodic = view.face
    spacing = max(length / 4, min(length / 2, np.linalg.norm(vectors, axis=1).min() / 100))
    if length > np.linalg.norm(vectors, axis=1).min() / 2:
        raise ValueError(f"{sample.place}: a length of {length:g} is over half of the cell")
    cell: dict[str, Any] = {"cell": vectors, "origin": origin, "periodic": periodic.tolist()}

    def mean(part: Reals) -> Grid:
        return grid_of(*coarse_grain(view.points, part, length=length, spacing=spacing, **cell))

    if period is None:
        return mean(values)
    cosine, sine = (mean(part(2 * np.pi / period * values)) for part in (np.cos, np.sin))
    return sine._replace(values=period / (2 * np.pi) * np.arctan2(sine.values, cosine.values))
