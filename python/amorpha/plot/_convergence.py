"""The residual of a linear solve against its iterations."""

from __future__ import annotations

import json
import os
import pathlib
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._errors import FormatError
from .._scalars import Path
from ..amg import Convergence, Solution
from ._figure import MOST_MARKERS, chart, curve_colors, explain_curves, finish
from ._labels import Labels

_NO_REPORT = "it is not what amorpha solve --json prints"


def _read_report(path: Path) -> Any:
    try:
        return json.loads(pathlib.Path(path).read_bytes())
    except json.JSONDecodeError as error:
        raise FormatError(f"{os.fspath(path)}:{error.lineno}: {_NO_REPORT}: {error.msg}") from None
    except (UnicodeError, RecursionError):
        raise FormatError(f"{os.fspath(path)}:1: {_NO_REPORT}") from None


def _columns_of(report: Any, place: str) -> list[Convergence]:
    try:
        columns = [
            Convergence(
                str(column["status"]),
                str(column["method"]),
                int(column["iterations"]),
                float(np.array(column["residual"], dtype=float)),  # JSON has null for NaN.
                np.array(column["history"], dtype=float).reshape(len(column["history"])),
            )
            for column in report["columns"]
        ]
    except KeyError as error:
        raise ValueError(f"{place}: {_NO_REPORT}: there is no {error}") from None
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{place}: {_NO_REPORT}: its columns have another form") from None
    return columns


def _outcome(columns: list[Convergence]) -> str:
    failed = [column for column in columns if not column.converged]
    if failed and len(columns) > 1:
        return f"{len(failed)} of {len(columns)} columns did not converge"
    told = max(columns, key=lambda column: column.iterations)
    ending = f"not converged ({told.status}) after" if failed else "converged in"
    plural = "" if told.iterations == 1 else "s"
    return f"{told.method.upper()}: {ending} {told.iterations} iteration{plural}"


def convergence(
    source: Path | Solution | Mapping[str, Any], *, title: str | None = None, ax: Axes | None = None
) -> Figure:
    """Draws each column's running estimate of its residual, and as a ring the true one at the end.

    Args:
        source: A file from ``amorpha solve --json``, its content, or a result of `amorpha.amg`.
        ax: Axes to draw on, in place of a new figure.

    Raises:
        ValueError: If the source is none of these.
    """
    if isinstance(source, Solution):
        place, columns = "the solution", list(source.columns)
    elif isinstance(source, str | os.PathLike):
        place = os.fspath(source)
        columns = _columns_of(_read_report(source), place)
    else:
        place, columns = "the source", _columns_of(source, "the source")
    if not columns:
        raise ValueError(f"{place}: there is no right-hand side to draw")

    ax = ax or chart()
    numbers = list(range(1, len(columns) + 1))
    # Following on from earlier curves lets calls share one `ax`.
    colors = curve_colors(numbers) if len(columns) > 1 else [f"C{len(ax.lines)}"]
    marker = "o" if max(len(column.history) for column in columns) <= MOST_MARKERS else ""
    if any((column.history > 0).any() for column in columns):
        ax.set_yscale("log")
    for column, color in zip(columns, colors, strict=True):
        ax.plot(column.history, color=color, marker=marker, markersize=3)
        ax.scatter(column.iterations, column.residual, s=70, facecolor="none", edgecolor=color)
    if len(columns) > 1:
        explain_curves([ax], numbers, "column")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    return finish(ax, "iteration", r"$\|b - Ax\| \, / \, \|b\|$", Labels(title), _outcome(columns))
