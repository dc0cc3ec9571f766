"""The metabolic error in each cell of an evolving population."""

from __future__ import annotations

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._trajectory import Path
from ..evolve import Population
from ._figure import figure_of, plain
from ._runs import population_of


def grid(
    source: Path | Population,
    *,
    replicate: int | None = None,
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: str = "viridis",
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws the grid, with x to the right and y upwards.

    Args:
        source: A population, a checkpoint, or a folder of ``amorpha evolve run``.
        replicate: Default: the first.
        ax: Axes to draw on, in place of a new figure.
    """
    population, chosen = population_of(source, replicate)
    errors = population.metabolic_errors()[chosen]
    ax = ax or Figure(figsize=(5.2, 4.2), layout="constrained").add_subplot()
    image = ax.imshow(errors.T, origin="lower", vmin=vmin, vmax=vmax, cmap=cmap)
    figure_of(ax).colorbar(image, ax=ax, label="metabolic error")
    for axis, name in ((ax.xaxis, "$x$"), (ax.yaxis, "$y$")):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        axis.set_label_text(name, fontsize="large")
    default = f"Generation {population.generation}"
    ax.set_title(plain(default if title is None else title), loc="left")
    return figure_of(ax)
