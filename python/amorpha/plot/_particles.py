"""Paints particles: as discs, or as an image when they are too many to tell apart."""

from __future__ import annotations

import itertools
import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.patches import Polygon

from .._trajectory import Reals
from ._colors import Coloring
from ._view import View

_MOST_DISCS = 10_000
_MOST_RIMS = 4000  #: Around more discs they would darken the field.
_MOST_PIXELS_ACROSS = 1000
_FILLING = 1.6  #: In diameters. It closes the holes between the large particles of a mixture.


def paint(
    ax: Axes, view: View, colors: Coloring, values: Reals, diameters: Reals, *, is_filled: bool
) -> list[Artist]:
    """`values` are on the scale, and follow the view's rows.

    Where `is_filled`, larger discs behind close the gaps, which would wash out the colours and
    pass for white arrows.
    """
    if len(values) == 0:
        return []
    if len(values) > _MOST_DISCS:
        return [_paint_image(ax, view, colors, values, float(diameters.mean()))]

    def discs(sizes: Reals, **style: Any) -> Artist:
        places = {"units": "xy", "offsets": view.points, "offset_transform": ax.transData}
        style |= {"cmap": colors.colormap, "norm": colors.norm, **places}
        collection = EllipseCollection(sizes, sizes, 0.0, **style)
        collection.set_array(np.ma.masked_invalid(values))
        return ax.add_collection(collection, autolim=False)

    # A rim keeps pale discs visible, and overlapping ones apart.
    front = discs(
        diameters, edgecolors=(0.0, 0.0, 0.0, 0.35), linewidths=0.25 * (len(values) <= _MOST_RIMS)
    )
    if not is_filled:
        return [front]
    back = discs(_FILLING * diameters, linewidths=0, zorder=0.5)
    back.set_clip_path(Polygon(view.corners, transform=ax.transData))
    return [back, front]


def _paint_image(ax: Axes, view: View, colors: Coloring, values: Reals, diameter: float) -> Artist:
    low = view.points.min(axis=0) - diameter
    span = view.points.max(axis=0) + diameter - low
    pixel = max(span.max() / _MOST_PIXELS_ACROSS, diameter / 6)
    width, height = (span // pixel).astype(int) + 1
    columns, rows = ((view.points - low) // pixel).astype(int).T
    pixels = rows * width + columns
    valid = ~np.isnan(values)
    image = np.full(width * height, np.nan)
    if colors.scale not in ("categorical", "cyclic"):
        # A mean along the colour bar looks as the discs would from afar.
        shades = np.asarray(colors.norm(values[valid]))
        counts = np.bincount(pixels[valid], minlength=len(image))
        np.divide(np.bincount(pixels[valid], shades, len(image)), counts, image, where=counts > 0)
    else:
        image[pixels[valid]] = colors.norm(values[valid])
    rgba = colors.colormap(np.ma.masked_invalid(image), bytes=True)
    rgba[np.bincount(pixels, minlength=len(image)) == 0] = 0
    # One integer a pixel, which is 0 where no particle is centred.
    centers = rgba.view(np.uint32).reshape(height, width)

    # Gaps between particles take the nearest one's colour; real voids stay empty.
    reach = max(1.5, diameter / pixel)
    margin = int(reach)
    padded, filled = np.pad(centers, margin), centers.copy()
    shifts = itertools.product(range(-margin, margin + 1), repeat=2)
    for i, j in sorted(shifts, key=lambda shift: math.hypot(*shift)):
        if math.hypot(i, j) <= reach:
            shifted = padded[margin + i :, margin + j :][:height, :width]
            np.copyto(filled, shifted, where=filled == 0)
    return ax.imshow(
        filled.view(np.uint8).reshape(height, width, 4),
        origin="lower",
        extent=(low[0], low[0] + width * pixel, low[1], low[1] + height * pixel),
    )
