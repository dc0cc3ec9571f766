"""The labels and scales that particular analyses put on a curve, a map or a series."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._arrays import Array
from .._rdf import Rdf
from .._scalars import Path, choice
from ..glass import Correlation, StructureFactor
from ._clock import clock_of
from ._curve import draw_curves, with_partials
from ._figure import (
    add_legend,
    check_drawable,
    finish,
    finish_panels,
    limits,
    line_style,
    panels,
    start_at_zero,
)
from ._labels import Labels, Wording
from ._pixels import draw_map
from ._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


def summary(
    source: Path | Mapping[str, Array],
    *,
    against: str | None = None,
    title: str | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws mean and largest D²min, the participation ratio, and clusters if there are any.

    Args:
        source: A file from ``amorpha strain --summary``, or its columns as a dict or a data frame.
        against, wording: As for `series`.

    Raises:
        ValueError: If the table is not a summary, or D²min is zero throughout.
    """
    words, result = Labels(title, **wording), Result(source, "summary")
    if len(result.among("mean_d2min", "max_d2min")) < 2:
        raise result.not_from("strain --summary")
    clock = clock_of(result, against)
    # The reference frame has no place on a log axis, and no participation ratio.
    moved = result["max_d2min"] > 0
    if not moved.any():
        raise ValueError(f"{result.place}: every D2min is zero, as in the reference frame")
    clusters = result.among("clusters", "largest_cluster")
    names = ["participation_ratio", *(clusters if len(clusters) == 2 else [])]
    axes, x = panels(1 + len(names)), clock.values[moved]
    style = line_style(len(x))
    axes[0].plot(x, result["max_d2min"][moved], color="C3", **style)
    for ax, name in zip(axes, ["mean_d2min", *names], strict=True):
        ax.plot(x, result[name][moved], color="C0", **style)
    axes[0].set_yscale("log")
    add_legend(axes[0], axes[0].lines, ["largest", "mean"])
    for ax in axes[1:]:
        start_at_zero(ax)
    for ax in axes[2:]:
        ax.yaxis.set_major_locator(MaxNLocator(nbins=5, integer=True))
    return finish_panels(axes, words(clock.name), [*map(words, ["d2min", *names])], words)


def rdf(
    source: Path | Rdf | Mapping[str, Array],
    *,
    field: str | None = None,
    vmax: float | None = None,
    title: str | None = None,
    ax: Axes | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws g(r) and its partials, over the ideal gas's 1.

    Args:
        source: A file from ``amorpha rdf``, its columns, or the Python result.
        field: The one column to draw, such as "g_1_2".
        vmax: The top of the vertical axis.
        wording: As for `series`.
    """
    words, result = Labels(title, **wording), Result(source, "rdf")
    if len(result.among("r", "g")) < 2:
        raise result.not_from("rdf")
    curves = with_partials(result, "g", words, field)
    ax = draw_curves(result.place, result["r"], curves, "linear", (0.0, vmax), ax)
    ax.axhline(1.0, color="0.5", linewidth=0.8, linestyle="--", zorder=1)
    ax.set_xlim(0.0, result["r"].max() + result["r"].min())
    return finish(ax, words("r"), words("g", "$g(r)$"), words)


def structure_factor(
    source: Path | StructureFactor | Mapping[str, Array],
    *,
    field: str | None = None,
    scale: Literal["linear", "log"] = "linear",
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: str = "viridis",
    title: str | None = None,
    ax: Axes | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws S(q) and its partials against q, or as a map if it is in a plane.

    Args:
        source: A file from ``amorpha structure-factor``, its columns, or the Python result.
        field: The one column to draw, such as "S_1_2". By default all curves, or the map of S.
        scale, vmin, vmax: Of the vertical axis or the colours.
        wording: As for `series`.
    """
    choice("scale", scale, ("linear", "log"))
    given = source._columns() if isinstance(source, StructureFactor) else source
    words, result = Labels(title, **wording), Result(given, "structure-factor")
    plane, drawn, ends = result.among("qx", "qy", "qz"), field or "S", (vmin, vmax)
    if not result.among("S") or (len(plane) != 2 and not result.among("q")):
        raise result.not_from("structure-factor")
    curves = with_partials(result, "S", words, drawn if plane else field)
    if plane:
        what = r"$S(\mathbf{q})$" + ("" if drawn == "S" else f", {next(iter(curves))}")
        names = [*plane, drawn]
        return draw_map(result, names, scale, ends, cmap, words, ax, is_signed=False, quantity=what)
    check_drawable(result.place, drawn, result[drawn], scale == "log", *ends)
    filled = np.isfinite(result[drawn])  # A shell may hold no wavevector.
    curves = {name: values[filled] for name, values in curves.items()}
    ax = draw_curves(result.place, result["q"][filled], curves, scale, ends, ax)
    return finish(ax, words("q"), words("S", "$S(q)$"), words)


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
    **wording: Unpack[Wording],
) -> Figure:
    """Draws a correlation over its value at r = 0: the map, or the radial and cos 4θ curves.

    Args:
        source: Either file from ``amorpha correlate``, its columns, or the Python result.
        show: The part of a Python result to draw. A table holds only one.
        scale: "log" makes both axes of the curves logarithmic, and the colours so on both sides.
        vmin, vmax: Of the vertical axis or the colours.
        wording: As for `series`.
    """
    choice("scale", scale, ("linear", "log"))
    part = choice("show", show, ("map", "curves"))
    given = source._columns(part) if isinstance(source, Correlation) else source
    words, result = Labels(title, **wording), Result(given, "correlate")
    plane, is_log = result.among("x", "y", "z"), scale == "log"
    if not result.among("normalized") or (len(plane) != 2 and not result.among("cos4")):
        raise result.not_from("correlate")
    if plane:
        ends = limits(result.place, (-1.0, 1.0), vmin, vmax) if is_log else (vmin, vmax)
        names, what = [*plane, "normalized"], r"$C(\mathbf{r})\,/\,C(0)$"
        return draw_map(result, names, scale, ends, cmap, words, ax, is_signed=True, quantity=what)

    check_drawable(result.place, "the correlation", result["normalized"], is_log, vmin, vmax)
    cos4, what = result["cos4"] / result["correlation"][0], r"$\cos 4\theta$ part"
    curves = {"radial average": result["normalized"]}
    curves |= {f"size of the {what}": np.abs(cos4)} if is_log else {what: cos4}
    axes_scale = "log-log" if is_log else scale
    ax = draw_curves(result.place, result["r"], curves, axes_scale, (vmin, vmax), ax)
    if is_log:
        ax.set_ylim(limits(result.place, (max(ax.get_ylim()[0], 1e-4), 1.5), vmin, vmax))
    else:
        ax.axhline(0.0, color="0.5", linewidth=0.8, zorder=1)
        ax.set_xlim(0.0, result["r"].max())
    length = result["correlation_length"][0] if result.among("correlation_length") else np.nan
    if np.isfinite(length):
        note = f"correlation length {words.amount(length, 'r', 3)}"
        ax.axvline(length, color="0.3", linestyle=":", label=note)
    add_legend(ax)
    return finish(ax, words("r"), words("normalized", r"$C(r)\,/\,C(0)$"), words)
