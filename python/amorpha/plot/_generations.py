"""An evolving population's error, and a line of descent, against time."""

from __future__ import annotations

import errno
import pathlib
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from .._errors import FormatError
from .._scalars import Path
from ..evolve import Lineage, Statistics
from ._conditions import draw_courses, runs_along_time
from ._figure import MOST_IN_LEGEND, add_legend, chart, charts, figure_of, finish
from ._labels import Labels, plain
from ._result import Result

_COLORS = {"mean": "C1", "best": "C0", "error": "C0"}
#: Where the colour is a replicate's, these tell its curves apart.
_WEIGHTS: dict[str, dict[str, Any]] = {
    "best": {"linewidth": 1.8, "zorder": 3},
    "mean": {"linewidth": 0.5, "alpha": 0.6},
}
_MOST_POINTS = 4000
_TRAITS = ("metabolic_error", "genome_size", "functional_genes")


class _Curve(NamedTuple):
    replicate: int
    name: str
    generations: NDArray[Any]
    errors: NDArray[Any]


def _replicate_folders(folder: pathlib.Path, replicate: int | None) -> dict[int, pathlib.Path]:
    """All of them, or the one asked for. A single run is replicate 0."""
    matches = (re.fullmatch(r"replicate_(\d+)", entry.name) for entry in folder.iterdir())
    found = {int(match[1]): folder / match[0] for match in matches if match} or {0: folder}
    if replicate is None:
        return dict(sorted(found.items()))
    if replicate not in found:
        raise ValueError(f"{folder}: there is no replicate {replicate}; the last is {max(found)}")
    return {replicate: found[replicate]}


def _statistics_file(folder: pathlib.Path, which: str) -> pathlib.Path:
    """With the "best" or the "mean" error: that of a run under way, or else the finished one."""
    names = [f"stat_fitness_{which.replace('mean', 'glob')}.out", f"stats_simd_{which}.csv"]
    paths = [folder / "stats" / (name + suffix) for suffix in (".partial", "") for name in names]
    return next((path for path in paths if path.exists()), paths[2])


def _read_aevols(path: pathlib.Path) -> NDArray[np.float64]:
    """The generations and errors of a ``stat_fitness`` file, but for a row that is cut off."""
    rows = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
    try:
        return np.loadtxt(
            rows[:-1] if path.suffix == ".partial" else rows, usecols=(0, 4), ndmin=2
        ).T
    except ValueError as fault:
        raise FormatError(f"{path}: {fault}") from None


def _read(path: pathlib.Path, replicate: int, name: str) -> _Curve:
    if path.name.startswith("stat_fitness_"):
        return _Curve(replicate, name, *_read_aevols(path))
    table = Result(path, "error")
    table.names = [column.lower() for column in table.names]
    return _Curve(replicate, name, table["generation"], table["metabolic_error"])


def _curves(source: Path | Statistics, replicate: int | None) -> Iterator[_Curve]:
    if isinstance(source, Statistics):
        count = source.best.shape[1]
        if replicate is not None and not 0 <= replicate < count:
            raise ValueError(f"there is no replicate {replicate}; the last is {count - 1}")
        for r in range(count) if replicate is None else [replicate]:
            yield _Curve(r, "mean", source.generation, source.mean.metabolic_error[:, r])
            yield _Curve(r, "best", source.generation, source.best.metabolic_error[:, r])
    elif (path := pathlib.Path(source)).is_dir():
        for r, folder in _replicate_folders(path, replicate).items():
            files = {which: _statistics_file(folder, which) for which in ("mean", "best")}
            if not any(file.exists() for file in files.values()):
                raise FileNotFoundError(
                    errno.ENOENT, "there are no statistics", str(folder / "stats")
                )
            yield from (_read(file, r, which) for which, file in files.items() if file.exists())
    elif replicate:
        raise ValueError(f"{path}: a table holds one replicate; name the run's folder instead")
    else:
        yield _read(path, 0, "error")


def _outline(values: NDArray[Any]) -> NDArray[np.intp]:
    """The places of the extremes in each of many stretches, which draw as all of them would."""
    size = -(-len(values) // _MOST_POINTS)
    if size <= 1:
        return np.arange(len(values))
    stretches = np.pad(values, (0, -len(values) % size), "edge").reshape(-1, size)
    starts = np.arange(0, len(values), size)
    extremes = [starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)]
    return np.unique(np.concatenate([[0, len(values) - 1], *extremes]))


def _color_by_kind(ax: Axes, lines: Sequence[tuple[int, Line2D]]) -> None:
    """For one replicate, or for a crowd, whose curves are faint."""
    kinds = {str(line.get_label()): line for _, line in lines}
    for _, line in lines:
        alpha = min(1.0, max(0.05, 3 / np.sqrt(len(lines))))
        line.set(color=_COLORS[str(line.get_label())], alpha=alpha)
    if "error" not in kinds:
        add_legend(ax, [Line2D([], [], color=_COLORS[name], label=name) for name in sorted(kinds)])


def _color_by_replicate(ax: Axes, lines: Sequence[tuple[int, Line2D]]) -> None:
    colors = {r: f"C{k}" for k, r in enumerate(dict(lines))}
    for r, line in lines:
        line.set(color=colors[r], **_WEIGHTS[str(line.get_label())])
    kinds = sorted({str(line.get_label()) for _, line in lines})
    keys = [Line2D([], [], color=color, label=str(r)) for r, color in colors.items()]
    keys += [Line2D([], [], color="0.1", label=name, **_WEIGHTS[name]) for name in kinds]
    add_legend(ax, keys, title="replicate")


def error(
    source: Path | Statistics,
    *,
    replicate: int | None = None,
    scale: str = "linear",
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws the best and the mean organism's error in each generation.

    Up to six replicates have a colour each. Of a sweep, draws the `courses` of the best
    organisms' error.

    Args:
        source: A folder of ``amorpha evolve run`` or ``sweep``, one of a run's tables, or what a
            step returned.
        replicate: Default: all.
        scale: "linear" or "log".
        ax: Axes to draw on, in place of a new figure.
    """
    if not isinstance(source, Statistics) and pathlib.Path(source, "conditions.csv").exists():
        if replicate is not None:
            raise ValueError(f"{source}: to choose a replicate, name the folder of a condition")
        runs = runs_along_time(source, "best")
        return draw_courses(runs, ["metabolic_error"], runs.settings, scale, Labels(title), ax)
    ax = ax or chart()
    lines: list[tuple[int, Line2D]] = []
    for r, name, generations, errors in _curves(source, replicate):
        shown = _outline(errors)
        marker = "o" if len(shown) == 1 else ""
        (line,) = ax.plot(generations[shown], errors[shown], label=name, marker=marker)
        lines.append((r, line))
    count = len(dict(lines))
    (_color_by_replicate if 1 < count <= MOST_IN_LEGEND else _color_by_kind)(ax, lines)
    ax.set_yscale(scale)
    default = f"{count} replicates" if count > 1 else ""
    return finish(ax, "generation", "metabolic error", Labels(title), default)


def lineage(source: Path | Lineage, *, title: str | None = None) -> Figure:
    """Draws the error, the genome size and the gene count along a line of descent.

    Args:
        source: A lineage, or the table that ``amorpha evolve lineage --ancestors`` wrote.
    """
    given: Any = source
    if isinstance(source, Lineage):
        given = {name: source.ancestors[name] for name in _TRAITS}
        given["generation"] = source.generations
    columns = Result(given, "lineage")
    columns.names = [name.lower() for name in columns.names]
    if not {"generation", *_TRAITS} <= set(columns.names):
        raise columns.not_from("evolve lineage --ancestors")
    panels = charts(len(_TRAITS))
    for ax, name in zip(panels, _TRAITS, strict=True):
        shown = _outline(columns[name])
        ax.step(columns["generation"][shown], columns[name][shown], where="post", linewidth=1)
        ax.set_ylabel(name.replace("_", " "))
    panels[-1].set_xlabel("generation")
    panels[0].set_title(plain(title or ""), loc="left")
    return figure_of(panels[0])
