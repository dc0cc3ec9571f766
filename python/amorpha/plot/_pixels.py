"""Draws any result that is a map: values on a grid."""

from __future__ import annotations

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize, SymLogNorm
from matplotlib.figure import Figure

from .._trajectory import Reals
from ._figure import (
    ONE_COLUMN,
    check_drawable,
    extension,
    figure_of,
    finish,
    limits,
    with_large_labels,
)
from ._labels import Labels
from ._result import Result

_NO_VALUE_COLOR = "0.85"


def _norm(
    place: str, values: Reals, is_log: bool, is_signed: bool, ends: tuple[float | None, ...]
) -> Normalize:
    """By percentiles, since a peak would flatten the rest."""
    values = values[np.isfinite(values)]
    if not is_signed:
        low, high = map(float, np.percentile(values[values > 0] if is_log else values, [1, 99.5]))
        natural = min(low, high / 10 if is_log else 0.0), high
        return (LogNorm if is_log else Normalize)(*limits(place, natural, *ends))
    reach = float(np.percentile(np.abs(values), 100 if is_log else 97)) or 1.0
    low, high = limits(place, (-reach, reach), *ends)
    return (
        SymLogNorm(0.01 * max(-low, high), vmin=low, vmax=high) if is_log else Normalize(low, high)
    )


def draw_map(
    result: Result,
    names: Sequence[str],
    scale: str,
    ends: tuple[float | None, float | None],
    cmap: str | None,
    words: Labels,
    ax: Axes | None,
    *,
    is_signed: bool | None = None,
    quantity: str | None = None,
    colorbar: bool = True,
) -> Figure:
    """`names` are two coordinates and the values, which are a `quantity`.

    The colours are symmetric about 0 if `is_signed`; by default, if a value is negative.
    """
    across, up, values = (result[name] for name in names)
    if is_signed is None:
        is_signed = scale == "diverging" or (scale != "linear" and bool((values < 0).any()))
    is_log = scale == "log"
    check_drawable(result.place, names[2], values, is_log and not is_signed, *ends)
    if not result.is_grid(*names[:2]):
        raise ValueError(f"{result.place}: the rows do not make a square or rectangle of pixels")
    image = values[np.lexsort((across, up))].reshape(len(np.unique(up)), -1)
    dx, dy = 0.5 * np.ptp(across) / (image.shape[1] - 1), 0.5 * np.ptp(up) / (len(image) - 1)
    colormap = mpl.colormaps[cmap or ("RdBu_r" if is_signed else "viridis")]
    ax = ax or with_large_labels(Figure(figsize=(ONE_COLUMN, 3.6), layout="constrained").subplots())
    drawn = ax.imshow(
        image,
        origin="lower",
        extent=(across.min() - dx, across.max() + dx, up.min() - dy, up.max() + dy),
        norm=_norm(result.place, values, is_log, is_signed, ends),
        cmap=colormap.with_extremes(bad=_NO_VALUE_COLOR),
        interpolation="nearest",
    )
    if colorbar:
        beside = ax.inset_axes((1.03, 0.0, 0.035, 1.0))
        bar = figure_of(ax).colorbar(drawn, cax=beside, extend=extension(values, *drawn.get_clim()))
        bar.set_label(words(names[2], quantity), fontsize=ax.yaxis.label.get_fontsize())
    return finish(ax, words(names[0]), words(names[1]), words)
