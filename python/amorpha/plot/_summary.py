"""A run's statistics against its strain."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._arrays import Array
from .._trajectory import Path
from ._figure import charts, figure_of, label, plain, start_at_zero
from ._tables import require_column, statistics

_MOST_MARKERS = 60
_CLUSTER_COLUMNS = ["clusters", "largest_cluster"]


def summary(
    source: Path | Mapping[str, Array], *, against: str | None = None, title: str | None = None
) -> Figure:
    """Draws mean and largest D²min, the participation ratio, and clusters if there are any.

    Args:
        source: A file from ``amorpha strain --summary``, or its columns as a dict or a data frame.
        against: The column along x. By default `total_strain`, or `step` if the cell is still.

    Raises:
        ValueError: If the table is not a summary, or D²min is zero throughout.
    """
    required = ["mean_d2min", "max_d2min", "participation_ratio", *([against] if against else [])]
    optional = ["step", "total_strain", *_CLUSTER_COLUMNS]
    place, columns = statistics(source, "summary", required, optional)
    against = against or ("total_strain" if np.any(columns.get("total_strain", 0)) else "step")
    require_column(place, against, columns)
    # The reference frame has no place on a log axis, and no participation ratio.
    moved = columns["max_d2min"] > 0
    if not moved.any():
        raise ValueError(f"{place}: every D2min is zero, as in the reference frame")

    has_clusters = all(name in columns for name in _CLUSTER_COLUMNS)
    panels = charts(2, 2, (8.4, 5.0)) if has_clusters else charts(2, 1, (5.6, 5.0))
    marker = "o" if moved.sum() <= _MOST_MARKERS else ""

    def draw(panel: int, name: str, color: str) -> None:
        x, y = columns[against][moved], columns[name][moved]
        panels[panel].plot(x, y, color=color, marker=marker, markersize=4)

    draw(0, "max_d2min", "C3")
    draw(0, "mean_d2min", "C0")
    panels[0].set_yscale("log")
    panels[0].set_ylabel(label("d2min"), fontsize="large")
    panels[0].legend(["largest", "mean"], frameon=False)
    panels[0].set_title(plain(title or ""), loc="left")
    for k, name in enumerate(["participation_ratio", *_CLUSTER_COLUMNS][: len(panels) - 1], 1):
        draw(k, name, "C0")
        start_at_zero(panels[k])
        panels[k].set_ylabel(label(name), fontsize="large")
    for panel in panels[2:]:
        panel.yaxis.set_major_locator(MaxNLocator(nbins=5, integer=True))
    for panel in panels[1::2]:
        panel.set_xlabel(label(against), fontsize="large")
    figure = figure_of(panels[0])
    figure.align_ylabels()
    return figure
