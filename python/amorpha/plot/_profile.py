"""Mean D²min and shear strain across the cell, which is how a shear band is seen."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

import numpy as np
from matplotlib.figure import Figure

from .._arrays import Array
from .._fields import Profile
from .._inputs import choice
from .._trajectory import Path
from ._figure import charts, curve_colors, explain_curves, figure_of, label, plain, start_at_zero
from ._samples import on_host
from ._selection import Frames, select
from ._tables import Columns, statistics

_DEFAULT_CURVES = 6
_AXES = ("x", "y", "z", "position")
_MEANS = ("mean_d2min", "mean_shear_strain")
# What may tell the curves apart, best first.
_KEYS = ("total_strain", "step", "frame")


def _curves(place: str, columns: Columns, frames: Frames | None) -> list[Columns]:
    """The rows of each frame to draw."""
    numbers = columns.get("frame", np.zeros(len(columns["mean_d2min"])))
    order = np.argsort(numbers, kind="stable")
    numbers, starts = np.unique(numbers[order], return_index=True)
    blocks = np.split(order, starts[1:])
    if frames is not None:
        chosen = select(frames, len(numbers), lambda at: int(numbers[at]), place)
        blocks = [blocks[at] for at in chosen]
    blocks = [rows for rows in blocks if (columns["mean_d2min"][rows] > 0).any()]
    if not blocks:
        raise ValueError(f"{place}: every D2min is zero, as in the reference frame")
    if frames is None and len(blocks) > _DEFAULT_CURVES:
        blocks = [blocks[round(at)] for at in np.linspace(0, len(blocks) - 1, _DEFAULT_CURVES)]
    return [{name: values[rows] for name, values in columns.items()} for rows in blocks]


def profile(
    source: Path | Profile | Mapping[str, Array],
    *,
    frames: Frames | None = None,
    scale: Literal["linear", "log"] = "linear",
    title: str | None = None,
) -> Figure:
    """Draws mean D²min and shear strain against position, one curve for each frame.

    Args:
        source: A file from ``amorpha strain --profile``, its columns as a dict or a data frame,
            or an `amorpha.Profile` of D²min.
        frames: Numbers in the input of ``amorpha strain``, or a slice. By default up to six,
            evenly spread. Those in which D²min is all zero are passed over.
        scale: Of the vertical axes.

    Raises:
        ValueError: If the table is not a profile, a frame is missing, or D²min is all zero.
    """
    choice("scale", scale, ("linear", "log"))
    if isinstance(source, Profile):
        source = {
            "position": on_host(source.positions, "positions"),
            "mean_d2min": on_host(source.means, "means"),
        }
    place, columns = statistics(source, "profile", [], [*_AXES, *_MEANS, *_KEYS])
    axis = next((name for name in _AXES if name in columns), None)
    if axis is None:
        raise ValueError(f"{place}: a profile needs a column x, y or z")
    curves = _curves(place, columns, frames)
    keys = {name: [curve[name][0] for curve in curves] for name in _KEYS if name in columns}
    # A strain that repeats, in a still cell or under cycles, would not tell the curves apart.
    key = next((name for name in keys if len(set(keys[name])) == len(curves)), None)
    colors = ["C0"] if key is None else curve_colors(keys[key])

    means = [name for name in _MEANS if name in columns]
    panels = charts(len(means), 1, (6.0, 2.2 + 1.4 * len(means)))
    for panel, name in zip(panels, means, strict=True):
        for curve, color in zip(curves, colors, strict=True):
            panel.plot(curve[axis], curve[name], color=color, linewidth=1.6)
        panel.set_yscale(scale)
        if scale == "linear":
            start_at_zero(panel)
        panel.set_ylabel(label(name), fontsize="large")
    if key is not None:
        explain_curves(panels, keys[key], key)
    panels[-1].set_xlabel(label(axis), fontsize="large")
    panels[0].set_title(plain(title or ""), loc="left")
    figure = figure_of(panels[0])
    figure.align_ylabels()
    return figure
