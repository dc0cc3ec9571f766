"""What the pictures share: figures, limits, legends and the colours of curves."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import LogFormatterSciNotation, LogLocator, MaxNLocator, NullFormatter

from .._trajectory import Reals
from ._labels import Labels, number

MOST_MARKERS = 60
MOST_PANELS = 4
MOST_IN_LEGEND = 6
#: In inches. Scaled to a journal's one or two columns, 10-point type stays above 7.5 points.
ONE_COLUMN, TWO_COLUMNS = 4.4, 8.4
TOTAL_COLOR = "0.1"
_ROWS = "legend-of-rows-"
_MOST_IN_ROW = 45  #: Characters of a legend above a panel, with 6 for each key.


def figure_of(ax: Axes) -> Figure:
    # Twice, to climb out of a subfigure.
    return ax.figure.figure


def with_large_labels(ax: Axes) -> Axes:
    """For a panel of our own. A caller's axes keep their size of label."""
    for axis in (ax.xaxis, ax.yaxis):
        axis.label.set_fontsize("large")
    return ax


def charts(rows: int, columns: int = 1, *, sharex: bool = True) -> list[Axes]:
    """The panels of a new figure, column by column."""
    size = (ONE_COLUMN if columns == 1 else TWO_COLUMNS, max(3.2, 0.8 + 2.0 * rows))
    figure = Figure(figsize=size, layout=ConstrainedLayoutEngine(wspace=0.05))
    panels = list(figure.subplots(rows, columns, sharex=sharex, squeeze=False).T.flat)
    for panel in map(with_large_labels, panels):
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color="0.92", linewidth=0.6)
        panel.set_axisbelow(True)
        # Step numbers, written out, run into each other.
        panel.ticklabel_format(scilimits=(-3, 4), useMathText=True)
        panel.locator_params(nbins=6, steps=[1, 2, 5, 10])
    return panels


def chart() -> Axes:
    return charts(1)[0]


def panels(count: int, *, sharex: bool = True) -> list[Axes]:
    """Four make two columns, and others one."""
    columns = 2 if count == 4 else 1
    return charts(count // columns, columns, sharex=sharex)


def finish(ax: Axes, x: str, y: str, words: Labels, default_title: str = "") -> Figure:
    return finish_panels([ax], x, [y], words, default_title)


def finish_panels(
    axes: Sequence[Axes],
    x: str | Sequence[str],
    ys: Sequence[str],
    words: Labels,
    default_title: str = "",
) -> Figure:
    """One `x` goes under the lowest panels."""
    first = axes[0]
    for k, (ax, y) in enumerate(zip(axes, ys, strict=True)):
        if not isinstance(x, str):
            ax.set_xlabel(words.typed(words.xlabel, x[k]) if k == 0 else x[k])
        elif len(axes) == 1 or ax.get_subplotspec().is_last_row():  # type: ignore[union-attr]
            ax.set_xlabel(words.typed(words.xlabel, x))
        ax.set_ylabel(words.typed(words.ylabel, y) if k == 0 else y)
    legend = first.get_legend()
    rows = int((legend.get_gid() or "").removeprefix(_ROWS) or 0) if legend else 0
    first.set_title(words.typed(words.title, default_title), loc="left", pad=6 + 17 * rows)
    if len(axes) > 1:
        figure_of(first).align_ylabels()
    return figure_of(first)


def add_legend(
    ax: Axes,
    handles: Sequence[Artist] | None = None,
    names: Sequence[str] | None = None,
    title: str | None = None,
) -> None:
    """Outside the panel, where it can cover no data: above in up to three rows, or else beside.

    The legend's gid holds the number of rows, which the title must clear.
    """
    handles = ax.get_legend_handles_labels()[0] if handles is None else handles
    names = [str(handle.get_label()) for handle in handles] if names is None else names
    lengths = [6 + len(re.sub(r"\\[a-z]+|[{}$_^]", "", name)) for name in names]
    columns = len(names) if sum(lengths) <= _MOST_IN_ROW else max(_MOST_IN_ROW // max(lengths), 1)
    rows = -(-len(names) // columns)
    style: dict[str, Any] = {"frameon": False, "handlelength": 1.4, "handletextpad": 0.5}
    if title is None and rows <= 3:
        # At the right, as an axis's power of ten stands at the left.
        style |= {"ncols": columns, "columnspacing": 1.0, "borderaxespad": 0.0, "labelspacing": 0.3}
        legend = ax.legend(handles, names, loc="lower right", bbox_to_anchor=(1, 1), **style)
        legend.set_gid(f"{_ROWS}{rows}")
    else:
        style |= {"ncols": -(-len(names) // 12), "title": title}
        ax.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), **style)


def line_style(points: int) -> dict[str, Any]:
    return {"marker": "o" if points <= MOST_MARKERS else "", "markersize": 3, "linewidth": 1.3}


def check_drawable(place: str, name: str, values: Reals, is_log: bool, *ends: float | None) -> None:
    if not (values > 0 if is_log else np.isfinite(values)).any():
        raise ValueError(f"{place}: {name} has no value to draw{' on a log scale' * is_log}")
    if is_log and any(end is not None and end <= 0 for end in ends):
        raise ValueError(f"{place}: the limits of a log scale must be positive")


def limits(
    place: str, natural: tuple[float, float], vmin: float | None, vmax: float | None
) -> tuple[float, float]:
    low, high = natural[0] if vmin is None else vmin, natural[1] if vmax is None else vmax
    if not low < high:
        raise ValueError(f"{place}: the scale would run from {low:g} to {high:g}, but must rise")
    return low, high


def extension(values: Reals, low: float, high: float) -> str:
    """The ends of a colour bar that values lie beyond."""
    return ("neither", "min", "max", "both")[bool((values < low).any()) + 2 * (values > high).any()]


def start_at_zero(ax: Axes) -> None:
    """With the usual margin above the data, which `set_ylim(bottom=0)` alone would shrink."""
    ax.set_ylim(0.0, 1.06 * ax.dataLim.ymax if ax.dataLim.ymax > 0 else 1.0)


def plain_log_ticks(*axes: Axis) -> None:
    """Labels 1, 2 and 5 where a log axis is too short for two powers of ten to show."""
    for axis in axes:
        low, high = axis.get_view_interval()
        if 5 < high / low < 100:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            if low >= 1e-4 and high <= 1e5:
                axis.set_major_formatter("{x:g}")
            else:
                axis.set_major_formatter(LogFormatterSciNotation(minor_thresholds=(2, 2)))
            axis.set_minor_formatter(NullFormatter())


def spread(count: int, most: int = MOST_IN_LEGEND) -> list[int]:
    """Up to `most` of so many places, evenly, with the first and the last."""
    return [round(at) for at in np.linspace(0, count - 1, min(count, most))]


def curve_colors(keys: Sequence[float]) -> list[Any]:
    """A colour for each curve, from dark to light as its key rises."""
    # By rank, near keys get far colours; but only a legend can explain that.
    shades = np.argsort(np.argsort(keys)).tolist() if len(keys) <= MOST_IN_LEGEND else keys
    return [tuple(color) for color in curve_scale(shades).to_rgba(np.array(shades))]


def explain_curves(axes: Sequence[Axes], keys: Sequence[float], name: str) -> None:
    """Says what `curve_colors` stand for: in a legend if they are few, or else on a bar."""
    if len(keys) <= MOST_IN_LEGEND:
        digits = next((n for n in (3, 5) if len({number(k, n) for k in keys}) == len(keys)), 8)
        curves = [*axes[0].lines, *axes[0].patches][-len(keys) :]
        add_legend(axes[0], curves, [number(key, digits) for key in keys], name)
    else:
        bar = figure_of(axes[0]).colorbar(curve_scale(keys), ax=list(axes), label=name, pad=0.02)
        bar.locator = MaxNLocator(nbins=6, integer=not any(key % 1 for key in keys))


def curve_scale(keys: Sequence[float]) -> ScalarMappable:
    # The yellow end of the map is too pale for a line.
    colormap = ListedColormap(mpl.colormaps["plasma"](np.linspace(0.0, 0.8, 256)))
    return ScalarMappable(Normalize(min(keys), max(keys)), colormap)
