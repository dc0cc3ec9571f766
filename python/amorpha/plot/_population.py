"""A population at one time: its grid, and its best organism's genome and phenotype."""

from __future__ import annotations

import pathlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from .._core import evolve as native
from .._scalars import Path
from ..evolve import Evaluation, Population
from ..evolve._arguments import announced, digits_of, executor_for, model_setup
from ..evolve._evaluate import evaluate_with
from ._figure import add_legend, chart, figure_of, finish, with_large_labels
from ._labels import Labels, plain

_COLORS = {
    "activator": "C0",
    "inhibitor": "C3",
    "non-functional gene": "C8",
    "coding RNA": "0.35",
    "non-coding RNA": "0.78",
}
# From the chromosome, a circle of radius 1: outwards on strand 0, and inwards on strand 1.
_RNA_BAND = (0.025, 0.075)
_GENE_BAND = (0.1, 0.19)
_PROMOTER_BITS = 22
_START_AND_STOP_BITS = 16
_LEAST_EXTENT = 1e-15  #: The model leaves out narrower or lower triangles.


def _population_of(source: Path | Population, replicate: int | None) -> tuple[Population, int]:
    """A population and a replicate of it; from a folder, its last checkpoint."""
    if not isinstance(source, Population):
        return Population.load(source, replicate=replicate), 0
    if not 0 <= (replicate or 0) < source.replicates:
        raise ValueError(f"there is no replicate {replicate}; the last is {source.replicates - 1}")
    return source, replicate or 0


def _organism_of(
    source: Path | Population | Evaluation, replicate: int | None, model: Mapping[str, Any]
) -> tuple[Evaluation, str]:
    """The one given or the best, and the start of a title. `model` scores a genome file."""
    path = None if isinstance(source, Population | Evaluation) else pathlib.Path(source)
    if path and not path.is_dir() and not native.is_checkpoint(path):
        parameters = announced(model_setup("the plot of a genome file", model)).parameters
        executor = executor_for(parameters, None, None)
        organism = evaluate_with(executor, digits_of(path), parameters)
        has_defaults = model.keys() <= {"rules"}
        return organism, f"With the defaults of {parameters.rules}: " if has_defaults else ""
    if model:
        raise ValueError(f"{min(model)} is for a genome file; this source has its own model")
    if isinstance(source, Evaluation):
        return source, ""
    population, chosen = _population_of(source, replicate)
    return population.best(chosen), f"Best of generation {population.generation}: "


def _clockwise(turns: NDArray[np.float64] | float, radius: float) -> NDArray[np.float64]:
    angles = 2 * np.pi * turns
    return np.stack([radius * np.sin(angles), radius * np.cos(angles)], axis=-1)


def _arc(
    size: int, strand: int, position: int, length: int, band: tuple[float, float]
) -> NDArray[np.float64]:
    sign = 1 - 2 * strand
    share = min(length / size, 1.0)
    turns = (position + strand) / size + sign * np.linspace(0, share, 2 + int(200 * share))
    near, far = (_clockwise(turns, 1 + sign * distance) for distance in band)
    return np.concatenate([near, far[::-1]])


def _arcs(organism: Evaluation) -> dict[str, list[NDArray[np.float64]]]:
    size = len(organism.genome)
    arcs: dict[str, list[NDArray[np.float64]]] = {name: [] for name in _COLORS}
    for rna in organism.rnas:
        length = _PROMOTER_BITS + max(rna.length, 0)
        name = "coding RNA" if rna.coding else "non-coding RNA"
        arcs[name].append(_arc(size, rna.strand, rna.promoter, length, _RNA_BAND))
    for gene in organism.proteins:
        length = _START_AND_STOP_BITS + 3 * gene.codons
        effect = "activator" if gene.h > 0 else "inhibitor"
        name = effect if gene.functional else "non-functional gene"
        arcs[name].append(_arc(size, gene.strand, gene.position, length, _GENE_BAND))
    return arcs


def genome(
    source: Path | Population | Evaluation,
    *,
    replicate: int | None = None,
    title: str | None = None,
    ax: Axes | None = None,
    **model: Any,
) -> Figure:
    """Draws RNAs and genes, clockwise from the top: strand 0 outside the circle, strand 1 inside.

    Args:
        source: An evaluation or a genome file; or, for its best organism, a population, a
            checkpoint, or a folder of ``amorpha evolve run``.
        replicate: Default: the first.
        ax: Axes to draw on, in place of a new figure.
        model: For a genome file: `rules`, `params`, `w_max` and so on, as for `Population`.
    """
    organism, words = _organism_of(source, replicate, model)
    size = len(organism.genome)
    ax = ax or Figure(figsize=(5.2, 5.2), layout="constrained").add_subplot()
    ax.add_patch(Circle((0, 0), 1, fill=False, linewidth=1))
    for name, arcs in reversed(_arcs(organism).items()):
        ax.add_collection(PolyCollection(arcs, color=_COLORS[name], linewidth=0.3, label=name))
    for bit in MaxNLocator(8, steps=[1, 2, 5, 10], integer=True).tick_values(0, size):
        if 0 <= bit < 0.96 * size:
            ax.plot(*np.transpose([_clockwise(bit / size, r) for r in (1.21, 1.24)]), color="0.5")
            x, y = _clockwise(bit / size, 1.36)
            ax.text(x, y, f"{bit:,.0f}", ha="center", va="center", fontsize="small", color="0.3")
    keys = [Patch(color=color, label=name) for name, color in _COLORS.items()]
    sides = "Strand 0 outside, 1 inside"
    ax.legend(handles=keys, loc="center", frameon=False, fontsize="small", title=sides)
    ax.set(xlim=(-1.5, 1.5), ylim=(-1.5, 1.5), aspect=1)
    ax.set_axis_off()
    default = f"{words}{size:,} bits, {len(organism.proteins)} genes"
    ax.set_title(plain(default if title is None else title), loc="left")
    return figure_of(ax)


def _outlines(organism: Evaluation) -> Iterator[tuple[list[float], list[float]]]:
    """The x and y of what each protein adds to the phenotype, if it adds anything.

    A piecewise linear phenotype never rises at x = 1. A triangle that overhangs it goes straight
    to (1, 0) from the last point that the curve of its sign has so far, its own points included.
    """
    is_sampled = organism.x[-1] < 1
    last_points = {True: 0.0, False: 0.0}
    for protein in organism.proteins:
        height = protein.h * protein.concentration
        if not protein.functional:
            continue
        xs, ys = [protein.m - protein.w, protein.m, protein.m + protein.w], [0.0, height, 0.0]
        if not is_sampled:
            if min(protein.w, abs(height)) < _LEAST_EXTENT:
                continue
            inside = [x for x in xs if x < 1]
            cut = last_points[height > 0] = max(last_points[height > 0], *inside)
            if xs[-1] > 1:
                kept = sorted({*inside, cut})
                xs, ys = [*kept, 1.0], [*np.interp(kept, xs, ys), 0.0]
        if any(ys):
            yield xs, ys


def phenotype(
    source: Path | Population | Evaluation,
    *,
    replicate: int | None = None,
    title: str | None = None,
    ax: Axes | None = None,
    **model: Any,
) -> Figure:
    """Draws the phenotype over the target, and each functional protein's triangle in outline.

    A triangle that overhangs x = 1 is cut as the model cuts it.
    The arguments are those of `genome`.
    """
    organism, words = _organism_of(source, replicate, model)
    ax = ax or chart()
    ax.fill_between(organism.x, organism.target, color="0.85", label="target")
    ax.plot(organism.x, organism.phenotype, color="C0", label="phenotype", zorder=3)
    for k, outline in enumerate(_outlines(organism)):
        ax.plot(*outline, color="C1", linewidth=0.7, label="" if k else "proteins")
    ax.set_xlim(0, 1)
    add_legend(ax)
    return finish(
        ax, "function", "level", Labels(title), f"{words}error {organism.metabolic_error:.4g}"
    )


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
    population, chosen = _population_of(source, replicate)
    errors = population.metabolic_errors()[chosen]
    ax = ax or with_large_labels(Figure(figsize=(5.2, 4.2), layout="constrained").add_subplot())
    image = ax.imshow(errors.T, origin="lower", vmin=vmin, vmax=vmax, cmap=cmap)
    figure_of(ax).colorbar(image, ax=ax, label="metabolic error")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    return finish(ax, "$x$", "$y$", Labels(title), f"Generation {population.generation}")
