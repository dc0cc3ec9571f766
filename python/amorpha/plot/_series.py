"""Draws any result that is a series: a row for each frame, or for each class of each frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._arrays import Array
from .._scalars import Path, choice
from .._trajectory import Reals
from ._clock import clock_of
from ._figure import (
    MOST_IN_LEGEND,
    MOST_PANELS,
    TOTAL_COLOR,
    add_legend,
    finish_panels,
    line_style,
    panels,
)
from ._labels import Labels, Wording
from ._result import FRAME_KEYS, Result

if TYPE_CHECKING:
    from typing_extensions import Unpack


def classes_of(result: Result) -> list[str]:
    """Those that a summary has columns for, such as mean_d2min_1 beside particles_1."""
    return [n.removeprefix("particles_") for n in result.names if n.startswith("particles_")]


def _by_frame(result: Result) -> Result:
    """A long table of classes as a summary, with columns for the commonest."""
    classes, counts = result.text("class"), result["particles"]
    _, firsts, rows = np.unique(result["frame"], return_index=True, return_inverse=True)
    keys = result.among(*FRAME_KEYS)
    columns = {key: result[key][firsts] for key in keys}
    names, codes = np.unique(classes, return_inverse=True)
    commonest = np.argsort(-np.bincount(codes, counts), kind="stable")[:MOST_IN_LEGEND]
    for column in result.others("class", *keys):
        for code in commonest:
            # A class that a frame lacks has no particles there, and no mean.
            values = np.full(len(firsts), 0.0 if column in ("particles", "share") else np.nan)
            values[rows[codes == code]] = result[column][codes == code]
            columns[f"{column}_{names[code]}"] = values
    return Result(columns, result.place)


def draw_with_classes(ax: Axes, x: Reals, result: Result, column: str, words: Labels) -> bool:
    """The column for all particles and for each class. Returns whether there are any classes."""
    classes = [name for name in classes_of(result) if result.among(f"{column}_{name}")]
    style = line_style(len(x))
    if result.among(column) or not classes:
        color = TOTAL_COLOR if classes else "C0"
        ax.plot(x, result[column], color=color, label=words.group("all"), **style)
    for k, name in enumerate(classes):
        values = result[f"{column}_{name}"]
        if column not in ("particles", "share"):
            values = np.where(result[f"particles_{name}"] > 0, values, np.nan)
        ax.plot(x, values, color=f"C{k}", label=words.group(name, "class"), **style)
    return bool(classes)


def _default_columns(result: Result, against: str) -> list[str]:
    """Those that vary, led by any that are split by class."""
    suffixes = [f"_{name}" for name in classes_of(result)]
    values = result.others(against, *FRAME_KEYS)
    split = [
        name.removesuffix(end) for end in suffixes[:1] for name in values if name.endswith(end)
    ]
    if split := [name for name in split if name != "particles"]:
        return split[:MOST_PANELS]
    numeric = (name for name in values if result.has_numbers(name))
    varying = (name for name in numeric if len(np.unique(result[name])) > 1)
    names = [*islice(varying, MOST_PANELS)] or [*filter(result.has_numbers, values)][:1]
    return names or values[:1]


def series(
    source: Path | Mapping[str, Array],
    *,
    columns: Sequence[str] | None = None,
    against: str | None = None,
    scale: Literal["linear", "log"] = "linear",
    title: str | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws columns along a run, each in a panel, with a curve for each class of particles.

    Args:
        source: A table with a row for each frame, or one of ``--classes``: its file or its columns.
        columns: By default those that are split by class, or else the first four whose numbers
            vary, after those that identify the frame.
        against: The column along x, "cycle" or "accumulated_strain". By default the total strain
            if it moves one way, the cycle if it oscillates, and else the step.
        scale: Of the vertical axes.
        wording: `units`, a style of LAMMPS such as "metal" or a dict such as {"length": "µm"};
            `labels`, a dict of words for columns, types and classes; `xlabel` and `ylabel`; and
            `math`, which lets these words and the title hold matplotlib's mathematics.
    """
    choice("scale", scale, ("linear", "log"))
    words, result = Labels(title, **wording), Result(source, "series")
    if len(result.among("frame", "class", "particles")) == 3:
        result = _by_frame(result)
    clock = clock_of(result, against)
    names = columns or _default_columns(result, clock.name)
    axes = panels(len(names))
    split = []
    for ax, name in zip(axes, names, strict=True):
        split += [ax] * draw_with_classes(ax, clock.values, result, name, words)
        if scale == "log":
            ax.set_yscale("log", nonpositive="mask")
    if split:
        fullest = max(split, key=lambda ax: len(ax.lines))
        add_legend(fullest, fullest.lines)
    return finish_panels(axes, words(clock.name), [*map(words, names)], words)
