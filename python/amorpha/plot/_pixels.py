"""What the pictures of structure factors and correlations share: their tables, and square maps."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from .._trajectory import Reals
from ._figure import figure_of
from ._tables import Columns, Table, wrong_table

_NO_VALUE_COLOR = "0.85"


def table_columns(
    source: Any, command: str, needed: Callable[[Sequence[str]], list[str]]
) -> tuple[str, Columns]:
    """A name for messages, and the columns of a file or a mapping that `needed` picks."""
    table = Table(source) if isinstance(source, str | os.PathLike) else None
    place, present = (table.path, table.names) if table else (command, list(source))
    if not (names := list(dict.fromkeys(needed(present)))):
        raise wrong_table(place, command, present)
    if table:
        return place, table.columns(names)
    return place, {name: np.asarray(source[name], dtype=float) for name in names}


def plane_columns(names: Sequence[str], prefix: str) -> list[str]:
    """The two columns that place a pixel, or none."""
    found = [prefix + axis for axis in "xyz" if prefix + axis in names]
    return found if len(found) == 2 else []


def pixel_columns(names: Sequence[str], axis: Reals) -> Columns:
    return dict(zip(names, (np.repeat(axis, len(axis)), np.tile(axis, len(axis))), strict=True))


def axes_or_new(ax: Axes | None) -> Axes:
    return ax or Figure(figsize=(6.0, 5.0), layout="constrained").subplots()


def limits(
    place: str, natural: tuple[float, float], vmin: float | None, vmax: float | None
) -> tuple[float, float]:
    low, high = natural[0] if vmin is None else vmin, natural[1] if vmax is None else vmax
    if not low < high:
        raise ValueError(f"{place}: the scale would run from {low:g} to {high:g}, but must rise")
    return low, high


def draw_pixels(
    ax: Axes,
    place: str,
    across: Reals,
    up: Reals,
    values: Reals,
    norm: Normalize,
    cmap: str,
    name: str,
) -> None:
    side = math.isqrt(len(values))
    if side < 2 or not side == len(np.unique(across)) == len(np.unique(up)) == len(values) / side:
        raise ValueError(f"{place}: the rows do not make a square of pixels")
    image = values[np.lexsort((across, up))].reshape(side, side)
    half = 0.5 * np.ptp(across) / (side - 1)
    drawn = ax.imshow(
        image,
        origin="lower",
        extent=(across.min() - half, across.max() + half, up.min() - half, up.max() + half),
        norm=norm,
        cmap=mpl.colormaps[cmap].with_extremes(bad=_NO_VALUE_COLOR),
        interpolation="nearest",
    )
    low, high = drawn.get_clim()
    below, above = bool((values < low).any()), bool((values > high).any())
    bar = figure_of(ax).colorbar(
        drawn,
        cax=ax.inset_axes((1.03, 0.0, 0.035, 1.0)),
        extend=("neither", "min", "max", "both")[below + 2 * above],
    )
    bar.set_label(name, fontsize="large")
