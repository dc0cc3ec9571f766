"""An organism's phenotype against its target."""

from __future__ import annotations

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._trajectory import Path
from ..evolve import Evaluation, Population
from ._figure import charts, figure_of, plain
from ._runs import organism_of


def phenotype(
    source: Path | Population | Evaluation,
    *,
    replicate: int | None = None,
    title: str | None = None,
    ax: Axes | None = None,
    **model: Any,
) -> Figure:
    """Draws the phenotype over the target, and each functional protein's triangle in outline.

    Args:
        source: An evaluation or a genome file; or, for its best organism, a population, a
            checkpoint, or a folder of ``amorpha evolve run``.
        replicate: Default: the first.
        ax: Axes to draw on, in place of a new figure.
        model: For a genome file: `rules`, `params`, `w_max` and so on, as for `Population`.
    """
    organism, words = organism_of(source, replicate, model)
    ax = ax or charts(1, 1, (5.6, 3.8))[0]
    ax.fill_between(organism.x, organism.target, color="0.85", label="target")
    ax.plot(organism.x, organism.phenotype, color="C0", label="phenotype", zorder=3)
    name = "proteins"
    for protein in organism.proteins:
        if protein.functional:
            corners = [protein.m - protein.w, protein.m, protein.m + protein.w]
            heights = [0, protein.h * protein.concentration, 0]
            ax.plot(corners, heights, color="C1", linewidth=0.7, label=name)
            name = ""
    ax.set_xlim(0, 1)
    ax.legend(frameon=False)
    ax.set_xlabel("function", fontsize="large")
    ax.set_ylabel("level", fontsize="large")
    default = f"{words}error {organism.metabolic_error:.4g}"
    ax.set_title(plain(default if title is None else title), loc="left")
    return figure_of(ax)
