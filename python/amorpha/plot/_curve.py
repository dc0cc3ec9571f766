"""Draws any result that is a curve: values against one coordinate."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._arrays import Array
from .._scalars import Path, choice
from .._trajectory import Reals
from ._figure import charts, check_drawable, finish, label, limits, plain
from ._result import Result


def with_partials(result: Result, total: str, only: str | None = None) -> dict[str, Reals]:
    """A column and its partials, such as g and g_1_2, by their names in a legend."""
    partials = (n for n in result.names if re.fullmatch(f"{re.escape(total)}_.+_.+", n))
    names = [only] if only else [total, *partials]
    words = (plain(name.removeprefix(f"{total}_").replace("_", "–")) for name in names)
    return {"total" if n == total else w: result[n] for n, w in zip(names, words, strict=True)}


def draw_curves(
    place: str,
    x: Reals,
    curves: Mapping[str, Reals],
    scale: str,
    ends: tuple[float | None, float | None],
    ax: Axes | None,
) -> Axes:
    """The curves go by their names in the legend. A "total" is black, and alone needs none."""
    ax = ax or charts(1, 1, (6.0, 4.0))[0]
    for name, values in curves.items():
        ax.plot(x, values, label=name, color="0.1" if name == "total" else None)
    if list(curves) != ["total"]:
        ax.legend(ax.lines[-len(curves) :], list(curves), frameon=False)
    if scale == "log-log":
        ax.set_xscale("log", nonpositive="mask")
        ax.set_yscale("log", nonpositive="mask")
    else:
        ax.set_yscale(scale)
        ax.set_xlim(left=None if (x < 0).any() else 0.0)
    ax.set_ylim(limits(place, ax.get_ylim(), *ends))
    return ax


def curve(
    source: Path | Mapping[str, Array] | tuple[Array, ...],
    *,
    columns: Sequence[str] | None = None,
    scale: Literal["linear", "log", "log-log"] = "linear",
    vmin: float | None = None,
    vmax: float | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws columns against the first.

    Args:
        source: A table's file, its columns, or a named tuple such as `amorpha.rdf` returns.
        columns: By default the second, such as "g", and its partials, such as "g_1_2".
        scale, vmin, vmax: Of the vertical axis; "log-log" is of both.
    """
    choice("scale", scale, ("linear", "log", "log-log"))
    result = Result(source, "curve")
    if result.shape == "map":
        raise ValueError(f"{result.place}: this is a map and no curve; draw it with map")
    x = result.others()[0]
    first, *more = columns or result.others(x)[:1]
    check_drawable(result.place, first, result[first], scale != "linear", vmin, vmax)
    if more:
        curves = {label(name): result[name] for name in (first, *more)}
    else:
        curves = with_partials(result, first, first if columns else None)
    ax = draw_curves(result.place, result[x], curves, scale, (vmin, vmax), ax)
    return finish(ax, label(x), "" if more else label(first), title)
