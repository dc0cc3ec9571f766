"""A field's spatial correlation, as curves or as a map."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize, SymLogNorm
from matplotlib.figure import Figure

from .._arrays import Array
from .._inputs import choice
from .._trajectory import Path
from ..glass import Correlation
from ._figure import charts, figure_of, plain
from ._pixels import axes_or_new, draw_pixels, limits, pixel_columns, plane_columns, table_columns
from ._samples import on_host
from ._tables import Columns

_CURVES = ("r", "correlation", "normalized", "cos4")


def _columns_of(result: Correlation, as_map: bool) -> Columns:
    radial = on_host(result.radial, "radial")
    if as_map:
        pixels = pixel_columns(result.plane, on_host(result.axis, "axis"))
        return {**pixels, "normalized": on_host(result.map, "map").ravel() / radial[0]}
    curves = on_host(result.r, "r"), radial, radial / radial[0], on_host(result.cos4, "cos4")
    return dict(zip(_CURVES, curves, strict=True), correlation_length=np.array([result.length]))


def _needed(names: Sequence[str]) -> list[str]:
    if set(_CURVES) <= set(names):
        return [name for name in (*_CURVES, "correlation_length") if name in names]
    plane = plane_columns(names, "")
    return [*plane, "normalized"] if plane and "normalized" in names else []


def _draw_curves(ax: Axes, columns: Columns, is_log: bool) -> None:
    r, variance = columns["r"], columns["correlation"][0]
    ax.plot(r, columns["normalized"], label="radial average")
    if is_log:
        ax.plot(r, np.abs(columns["cos4"]) / variance, label=r"size of the $\cos 4\theta$ part")
        ax.set_xscale("log", nonpositive="mask")
        ax.set_yscale("log", nonpositive="mask")
        ax.set_ylim(max(ax.get_ylim()[0], 1e-4), 1.5)
    else:
        ax.plot(r, columns["cos4"] / variance, label=r"$\cos 4\theta$ part")
        ax.axhline(0.0, color="0.5", linewidth=0.8, zorder=1)
        ax.set_xlim(0.0, r.max())
    length = columns.get("correlation_length", [math.nan])[0]
    if math.isfinite(length):
        ax.axvline(length, color="0.3", linestyle=":", label=f"correlation length {length:.3g}")
    ax.legend(frameon=False)
    ax.set_xlabel("$r$", fontsize="large")
    ax.set_ylabel("$C(r)\\,/\\,C(0)$", fontsize="large")


def correlation(
    source: Path | Correlation | Mapping[str, Array],
    *,
    show: Literal["map", "curves"] = "map",
    scale: Literal["linear", "log"] = "linear",
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: str = "RdBu_r",
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws a correlation over its value at r = 0: the map, or the radial and cos 4θ curves.

    Args:
        source: Either file from ``amorpha correlate``, its columns, or the Python result.
        show: The part of a Python result to draw. A table holds only one.
        scale: "log" makes both axes of the curves logarithmic, and the colours so on both sides.
        vmin, vmax: Of the vertical axis or the colours.
    """
    choice("scale", scale, ("linear", "log"))
    as_map = choice("show", show, ("map", "curves")) == "map"
    given = _columns_of(source, as_map) if isinstance(source, Correlation) else source
    place, columns = table_columns(given, "correlate", _needed)
    values = columns["normalized"]
    if not np.isfinite(values).any():
        raise ValueError(f"{place}: the correlation has no value to draw")

    if plane := plane_columns(list(columns), ""):
        ax = axes_or_new(ax)
        # The peak at r = 0 would hide the lobes around it.
        reach = 1.0 if scale == "log" else float(np.nanpercentile(np.abs(values), 97)) or 1.0
        low, high = limits(place, (-reach, reach), vmin, vmax)
        linear_up_to = 0.01 * max(abs(low), abs(high))
        norm = (
            SymLogNorm(linear_up_to, vmin=low, vmax=high)
            if scale == "log"
            else Normalize(low, high)
        )
        name = r"$C(\mathbf{r})\,/\,C(0)$"
        draw_pixels(ax, place, columns[plane[0]], columns[plane[1]], values, norm, cmap, name)
        ax.set_xlabel(f"${plane[0]}$", fontsize="large")
        ax.set_ylabel(f"${plane[1]}$", fontsize="large")
    else:
        ax = ax or charts(1, 1, (6.0, 4.0))[0]
        _draw_curves(ax, columns, scale == "log")
        ax.set_ylim(limits(place, ax.get_ylim(), vmin, vmax))
    ax.set_title(plain(title or ""), loc="left")
    return figure_of(ax)
