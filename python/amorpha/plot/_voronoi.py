"""How common each Voronoi index is."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._arrays import Array
from .._scalars import Path
from .._trajectory import Frame
from ._figure import ONE_COLUMN, add_legend, chart, figure_of, finish
from ._labels import Labels, Wording
from ._result import Result
from ._samples import is_table_file, samples_of
from ._selection import Frames, select

if TYPE_CHECKING:
    from typing_extensions import Unpack

_Counts: TypeAlias = "Counter[tuple[str, str]]"  # By class and type.
_EDGES = ("n3", "n4", "n5", "n6", "n7")
_MOST_TYPES = 9


def _of_classes(table: Result, frames: Frames) -> _Counts:
    numbers = np.unique(table["frame"])
    chosen = select(frames, len(numbers), lambda at: int(numbers[at]), table.place)
    rows = np.isin(table["frame"], numbers[chosen])
    names, codes = np.unique(table.text("class")[rows], return_inverse=True)
    sums = np.bincount(codes, table["particles"][rows])
    return Counter({(str(name), ""): int(n) for name, n in zip(names, sums, strict=True)})


def _of_particles(source: Any, frames: Frames) -> _Counts:
    counts: _Counts = Counter()
    for sample in samples_of("voronoi", source, None, frames, ["faces"], [*_EDGES, "type"]):
        parts = [name for name in _EDGES if name in sample.columns]
        types = sample.columns.get("type", np.full(len(sample.valid), ""))
        kinds, codes = np.unique(types, return_inverse=True)
        rows = np.column_stack([codes, sample.stacked(parts or ["faces"])])[sample.valid]
        distinct, sizes = np.unique(rows.astype(np.int64), axis=0, return_counts=True)
        for (code, *index), size in zip(distinct.tolist(), sizes.tolist(), strict=True):
            # As in a table of classes, n7 is written only where it is not 0.
            name = "-".join(map(str, index[:4] if index[4:] == [0] else index))
            counts[name, str(kinds[code]).removesuffix(".0")] += size
    return counts


def voronoi(
    source: Path | Frame | Sequence[Frame] | Mapping[str, Array],
    *,
    frames: Frames | None = None,
    top: int = 10,
    title: str | None = None,
    ax: Axes | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws the share of the commonest Voronoi indices as bars; in 2D, of each number of sides.

    Args:
        source: A table from ``--by voronoi_index --classes``; or particles with the columns of
            ``amorpha voronoi``, whose bars are divided by type. Invalid cells do not count.
        frames: Those to count together. By default all.
        top: The number of bars.
        wording: As for `series`.
    """
    if top < 1:
        raise ValueError(f"voronoi: top is {top}, but must be at least 1")
    words, chosen = Labels(title, **wording), slice(None) if frames is None else frames
    table = (
        Result(source, "voronoi") if isinstance(source, Mapping) or is_table_file(source) else None
    )
    if table is not None and len(table.among("frame", "class", "particles")) == 3:
        counts = _of_classes(table, chosen)
    elif table is not None and not table.among("faces"):
        raise table.not_from("voronoi --by voronoi_index --classes")
    else:
        counts = _of_particles(source, chosen)
    totals: Counter[str] = Counter()
    for (name, _), count in sorted(counts.items()):
        totals[name] += count
    if not totals.total():
        raise ValueError("voronoi: no cell is valid, so there is nothing to count")
    names = [name for name, _ in totals.most_common(top)]
    are_sides = all(name.isdigit() for name in names)
    names = sorted(names, key=int) if are_sides else names

    if ax is None:
        ax = chart()
        figure_of(ax).set_size_inches(ONE_COLUMN, max(2.4, 0.9 + 0.24 * len(names)))
    kinds = sorted(
        {kind for _, kind in counts}, key=lambda kind: (len(kind) * kind.isdigit(), kind)
    )
    groups = [[kind] for kind in kinds] if len(kinds) <= _MOST_TYPES else [kinds]
    left, bars = np.zeros(len(names)), []
    for k, group in enumerate(groups):
        shares = [100 * sum(counts[n, kind] for kind in group) / totals.total() for n in names]
        bars.append(ax.barh(range(len(names)), shares, 0.72, left, color=f"C{k}")[0])
        left = left + shares
    if len(groups) > 1:
        add_legend(ax, bars, [words.group(kind, "type") for kind in kinds])
    ax.set_yticks(range(len(names)), [*map(words.group, names)])
    ax.set(xlim=(0, 1.04 * left.max()), ylim=(len(names) - 0.4, -0.6))
    ax.grid(False, axis="y")
    what = "sides of the Voronoi cell" if are_sides else "Voronoi index"
    return finish(ax, words("share", "share of particles", "%"), words("class", what), words)
