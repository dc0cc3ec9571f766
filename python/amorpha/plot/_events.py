"""The distributions of rearrangements' sizes and of stress drops."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._arrays import Array
from .._scalars import Path
from .._trajectory import Reals
from ._figure import charts, check_drawable, finish_panels, panels, plain_log_ticks
from ._labels import Labels, Wording
from ._result import Result
from ._stress import stress_unit

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _draw_density(ax: Axes, values: Reals, bins: int | None, is_count: bool) -> None:
    """Points for bins of equal ratio, with Poisson's error. A count n takes up [n, n + 1)."""
    low, high = values.min(), values.max() + 1 if is_count else max(values.max(), 2 * values.min())
    bins = bins or int(np.clip(np.sqrt(len(values)), 3, 5 * np.log10(high / low) + 3))
    edges = np.geomspace(low, high, bins + 1)
    edges = np.unique(np.round(edges)) if is_count else edges
    counts = np.histogram(values, edges)[0]
    middles, filled = np.sqrt(edges[:-1] * (edges[1:] - is_count)), counts > 0
    density = (counts / (len(values) * np.diff(edges)))[filled]
    # As a ratio, since the bar of a single event would otherwise reach 0.
    ratio = 1 + 1 / np.sqrt(counts[filled])
    errors = [density - density / ratio, density * ratio - density]
    ax.errorbar(middles[filled], density, errors, fmt="o", markersize=4.5, linewidth=1, color="C0")
    ax.set(xscale="log", yscale="log")
    plain_log_ticks(ax.xaxis, ax.yaxis)


def events(
    source: Path | Mapping[str, Array],
    *,
    columns: Sequence[str] | None = None,
    bins: int | None = None,
    title: str | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws probability densities in logarithmic bins, on logarithmic axes.

    Args:
        source: A file from ``amorpha strain --events``, or its columns.
        columns: By default "size", and "stress_drop" if there is one. The events of a frame share
            its drop, which counts once. Only positive values count.
        bins: By default about five for each decade, or fewer if events are few.
        wording: As for `series`.
    """
    if bins is not None and bins < 1:
        raise ValueError(f"events: bins is {bins}, but must be at least 1")
    words, result = Labels(title, **wording), Result(source, "events")
    if not result.among("size"):
        raise result.not_from("strain --events")
    has_drops = result.among("stress_drop") and (result["stress_drop"] > 0).any()
    names = columns or ["size", *["stress_drop"] * bool(has_drops)]
    axes = charts(1, 2, sharex=False) if len(names) == 2 else panels(len(names), sharex=False)
    xs, ys = [], []
    for ax, name in zip(axes, names, strict=True):
        values, unit, noun = result[name], words.unit(name), "event"
        if name == "stress_drop":
            frames = result["frame"] if result.among("frame") else np.arange(len(values))
            factor, unit = stress_unit(words, result)
            values, noun = factor * values[np.unique(frames, return_index=True)[1]], "drop"
        check_drawable(result.place, name, values, True)
        values = values[(values > 0) & np.isfinite(values)]
        _draw_density(ax, values, bins, name == "size")
        count = f"{len(values)} {noun}{'s' * (len(values) != 1)}"
        ax.set_title(count, loc="right", fontsize="medium", color="0.3")
        xs.append(words(name, "particles in the event" if name == "size" else None, unit))
        ys.append("probability density")
    return finish_panels(axes, xs, ys, words)
