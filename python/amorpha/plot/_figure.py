"""What the pictures share: figures, labels, limits and the colours of curves."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._trajectory import Reals

MOST_MARKERS = 60
MOST_PANELS = 4
_MOST_IN_LEGEND = 6
_LABELS = {
    "d2min": r"$D^2_\mathrm{min}$",
    "mean_d2min": r"mean $D^2_\mathrm{min}$",
    "shear_strain": "local shear strain",
    "mean_shear_strain": "mean local shear strain",
    "volumetric_strain": "local volumetric strain",
    "total_strain": "total strain",
    "cell_strain": "strain since the reference frame",
    "participation_ratio": "participation ratio",
    "largest_cluster": "size of largest cluster",
    **{f"nonaffine_{axis}": f"non-affine displacement along ${axis}$" for axis in "xyz"},
    **{f"{t}{i}{j}": f"${t}_{{{i}{j}}}$" for t in "FHERU" for i in "xyz" for j in "xyz"},
    **{f"q{axis}": f"$q_{axis}$" for axis in "xyz"},
    **{letter: f"${letter}$" for letter in "xyzrqgS"},
}


def plain(text: str) -> str:
    """Keeps matplotlib from reading a user's text as mathematics, and SVG from control codes."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text).replace("$", r"\$")


def vector_name(vector: str) -> str:
    """In words, if it is one that amorpha writes."""
    if strain := re.fullmatch(r"nonaffine_([xyz]{2})", vector):
        return f"non-affine displacement per ${strain[1]}$ strain"
    if mode := re.fullmatch(r"mode_(\d+)", vector):
        return f"displacement in mode {mode[1]}"
    names = {"nonaffine": "non-affine displacement", "dipole": "response to the dipole"}
    return names.get(vector) or plain(vector)


def label(column: str) -> str:
    return _LABELS.get(column) or vector_name(column)


def figure_of(ax: Axes) -> Figure:
    # Twice, to climb out of a subfigure.
    return ax.figure.figure


def charts(rows: int, columns: int, size: tuple[float, float]) -> list[Axes]:
    """The panels of a new figure, column by column. They share their x axis."""
    figure = Figure(figsize=size, layout="constrained")
    panels = list(figure.subplots(rows, columns, sharex=True, squeeze=False).T.flat)
    for panel in panels:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(color="0.92", linewidth=0.6)
        panel.set_axisbelow(True)
        # Step numbers, written out, run into each other.
        panel.ticklabel_format(scilimits=(-3, 4), useMathText=True)
    return panels


def chart() -> Axes:
    return charts(1, 1, (5.6, 3.8))[0]


def finish(ax: Axes, x: str, y: str, title: str | None, default_title: str = "") -> Figure:
    ax.set_xlabel(x, fontsize="large")
    ax.set_ylabel(y, fontsize="large")
    ax.set_title(plain(default_title if title is None else title), loc="left")
    return figure_of(ax)


def finish_panels(axes: Sequence[Axes], x: str, ys: Sequence[str], title: str | None) -> Figure:
    for ax, y in zip(axes, ys, strict=True):
        is_lowest = ax.get_subplotspec().is_last_row()  # type: ignore[union-attr]
        figure = finish(ax, x if is_lowest else "", y, title if ax is axes[0] else None)
    figure.align_ylabels()
    return figure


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


def curve_colors(keys: Sequence[float]) -> list[Any]:
    """A colour for each curve, from dark to light as its key rises."""
    # By rank, near keys get far colours; but only a legend can explain that.
    shades = np.argsort(np.argsort(keys)).tolist() if len(keys) <= _MOST_IN_LEGEND else keys
    return [tuple(color) for color in _curve_scale(shades).to_rgba(np.array(shades))]


def explain_curves(axes: Sequence[Axes], keys: Sequence[float], name: str) -> None:
    """Says what `curve_colors` stand for: in a legend if they are few, or else on a bar."""
    figure = figure_of(axes[0])
    if len(keys) <= _MOST_IN_LEGEND:
        words = [f"{key:.5g}" if key % 1 else f"{key:.0f}" for key in keys]
        curves = [*axes[0].lines, *axes[0].patches][-len(keys) :]
        axes[0].legend(
            curves, words, title=label(name), frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
        )
    else:
        bar = figure.colorbar(_curve_scale(keys), ax=list(axes), label=label(name), pad=0.02)
        bar.locator = MaxNLocator(nbins=6, integer=name != "total_strain")


def _curve_scale(keys: Sequence[float]) -> ScalarMappable:
    # The yellow end of the map is too pale for a line.
    colormap = ListedColormap(mpl.colormaps["plasma"](np.linspace(0.0, 0.8, 256)))
    return ScalarMappable(Normalize(min(keys), max(keys)), colormap)
