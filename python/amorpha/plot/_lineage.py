"""The ancestors of an organism, generation by generation."""

from __future__ import annotations

import numpy as np
from matplotlib.figure import Figure

from .._trajectory import Path
from ..evolve import Lineage
from ._error import outline
from ._figure import charts, figure_of, plain
from ._tables import Table, wrong_table

_PANELS = {
    "metabolic_error": "metabolic error",
    "genome_size": "genome size",
    "functional_genes": "functional genes",
}


def lineage(source: Path | Lineage, *, title: str | None = None) -> Figure:
    """Draws the error, the genome size and the gene count along a line of descent.

    Args:
        source: A lineage, or the table that ``amorpha evolve lineage --ancestors`` wrote.
    """
    if isinstance(source, Lineage):
        columns = {name: np.asarray(source.ancestors[name]) for name in _PANELS}
        columns["generation"] = np.arange(len(source.ancestors))
    else:
        table = Table(source)
        table.names = [name.lower() for name in table.names]
        if not {"generation", *_PANELS} <= set(table.names):
            raise wrong_table(table.path, "evolve lineage --ancestors", table.names)
        columns = table.columns(["generation", *_PANELS])
    panels = charts(len(_PANELS), 1, (5.6, 6.0))
    for ax, (name, words) in zip(panels, _PANELS.items(), strict=True):
        shown = outline(columns[name])
        ax.step(columns["generation"][shown], columns[name][shown], where="post", linewidth=1)
        ax.set_ylabel(words)
    panels[-1].set_xlabel("generation")
    panels[0].set_title(plain(title or ""), loc="left")
    return figure_of(panels[0])
