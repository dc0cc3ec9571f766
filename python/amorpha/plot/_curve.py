"""Draws any result that is a curve: values against one coordinate."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._arrays import Array
from .._scalars import Path, choice
from .._trajectory import Reals
from ._figure import TOTAL_COLOR, add_legend, chart, check_drawable, finish, limits
from ._labels import Labels, Wording
from ._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


def with_partials(
    result: Result, total: str, words: Labels, only: str | None = None
) -> dict[str, Reals]:
    """A column and its partials, such as g and g_1_2, by their names in a legend."""
    partials = (n for n in result.names if re.fullmatch(f"{re.escape(total)}_.+_.+", n))
    names = [only] if only else [total, *partials]

    def pair(name: str) -> str:
        return words.given(
            name, "–".join(map(words.group, name.removeprefix(f"{total}_").split("_")))
        )

    return {"total" if name == total else pair(name): result[name] for name in names}


def draw_curves(
    place: str,
    x: Reals,
    curves: Mapping[str, Reals],
    scale: str,
    ends: tuple[float | None, float | None],
    ax: Axes | None,
) -> Axes:
    """The curves go by their names in the legend. A "total" is black, and alone needs none."""
    ax = ax or chart()
    for name, values in curves.items():
        ax.plot(
            x, values, label=name, linewidth=1.3, color=TOTAL_COLOR if name == "total" else None
        )
    if list(curves) != ["total"]:
        add_legend(ax, ax.lines[-len(curves) :], list(curves))
    if scale == "log-log":
        ax.set_xscale("log", nonpositive="mask")
        ax.set_yscale("log", nonpositive="mask")
    else:
        if scale == "log":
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
    **wording: Unpack[Wording],
) -> Figure:
    """Draws columns against the first.

    Args:
        source: A table's file, its columns, or a named tuple such as `amorpha.rdf` returns.
        columns: By default the second, such as "g", and its partials, such as "g_1_2".
        scale, vmin, vmax: Of the vertical axis; "log-log" is of both.
        wording: As for `series`.
    """
    choice("scale", scale, ("linear", "log", "log-log"))
    words, result = Labels(title, **wording), Result(source, "curve")
    if result.shape == "map":
        raise ValueError(f"{result.place}: this is a map and no curve; draw it with map")
    x = result.others()[0]
    first, *more = columns or result.others(x)[:1]
    check_drawable(result.place, first, result[first], scale != "linear", vmin, vmax)
    if more:
        curves = {words(name): result[name] for name in (first, *more)}
    else:
        curves = with_partials(result, first, words, first if columns else None)
    ax = draw_curves(result.place, result[x], curves, scale, (vmin, vmax), ax)
    return finish(ax, words(x), "" if more else words(first), words)
