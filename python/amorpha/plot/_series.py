"""Draws any result that is a series: a row for each frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._arrays import Array
from .._scalars import Path, choice
from .._trajectory import Reals
from ._figure import MOST_MARKERS, MOST_PANELS, charts, finish_panels, label
from ._result import FRAME_KEYS, Result


def clock_of(result: Result) -> str:
    """The total strain, or the step if the cell is still."""
    if result.among("total_strain") and result["total_strain"].any():
        return "total_strain"
    return (result.among("step", "timestep", "time", "frame") or ["step"])[0]


def draw_series(x: Reals, panels: Sequence[Sequence[Reals]]) -> list[Axes]:
    """A panel has one curve, or a red one behind it. Four panels make two columns."""
    columns = 2 if len(panels) == 4 else 1
    rows = len(panels) // columns
    axes = charts(rows, columns, ((5.6, 8.4)[columns - 1], max(3.8, 1.0 + 2.0 * rows)))
    for ax, curves in zip(axes, panels, strict=True):
        for y, color in zip(curves, ("C3", "C0")[-len(curves) :], strict=True):
            ax.plot(x, y, color=color, marker="o" if len(x) <= MOST_MARKERS else "", markersize=4)
    return axes


def series(
    source: Path | Mapping[str, Array],
    *,
    columns: Sequence[str] | None = None,
    against: str | None = None,
    scale: Literal["linear", "log"] = "linear",
    title: str | None = None,
) -> Figure:
    """Draws columns along a run, each in a panel.

    Args:
        source: A table with a row for each frame: its file or its columns.
        columns: By default the first four whose numbers vary, after those that identify the frame.
        against: The column along x. By default `total_strain`, or `step` if the cell is still.
        scale: Of the vertical axes.
    """
    choice("scale", scale, ("linear", "log"))
    result = Result(source, "series")
    against = against or clock_of(result)
    values = result.others(against, *FRAME_KEYS)
    numeric = (name for name in values if result.has_numbers(name))
    varying = (name for name in numeric if len(np.unique(result[name])) > 1)
    names = columns or [*islice(varying, MOST_PANELS)] or [*filter(result.has_numbers, values)][:1]
    names = names or values[:1]
    axes = draw_series(result[against], [[result[name]] for name in names])
    for ax in axes:
        ax.set_yscale(scale)
    return finish_panels(axes, label(against), [*map(label, names)], title)
