"""S(q) by shell or in a plane."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from .._arrays import Array
from .._inputs import choice
from .._trajectory import Path
from ..glass import StructureFactor
from ._figure import charts, figure_of, plain
from ._pixels import axes_or_new, draw_pixels, limits, pixel_columns, plane_columns, table_columns
from ._samples import on_host
from ._tables import Columns, require_column


def _columns_of(result: StructureFactor) -> Columns:
    q = on_host(result.q, "q")
    columns = pixel_columns([f"q{a}" for a in result.plane], q) if result.plane else {"q": q}
    columns["S"] = on_host(result.total, "total").ravel()
    for (a, b), values in result.partial.items():
        if f"S_{b}_{a}" not in columns:
            columns[f"S_{a}_{b}"] = on_host(values, "partial").ravel()
    return columns


def _needed(names: Sequence[str], field: str | None) -> list[str]:
    place = plane_columns(names, "q") or (["q"] if "q" in names else [])
    if not place or "S" not in names:
        return []
    return place + [
        name for name in names if name in ("S", "modes", field) or name.startswith("S_")
    ]


def _name(column: str) -> str:
    return plain(column.removeprefix("S_").replace("_", "–")) if column != "S" else "total"


def structure_factor(
    source: Path | StructureFactor | Mapping[str, Array],
    *,
    field: str | None = None,
    scale: Literal["linear", "log"] = "linear",
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: str = "viridis",
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws S(q) and its partials against q, or as a map if it is in a plane.

    Args:
        source: A file from ``amorpha structure-factor``, its columns, or the Python result.
        field: The one column to draw, such as "S_1_2". By default all curves, or the map of S.
        scale, vmin, vmax: Of the vertical axis or the colours.
    """
    choice("scale", scale, ("linear", "log"))
    given = _columns_of(source) if isinstance(source, StructureFactor) else source
    place, columns = table_columns(given, "structure-factor", lambda names: _needed(names, field))
    require_column(place, field or "S", columns)
    values = columns[field or "S"]
    shown = values[values > 0 if scale == "log" else np.isfinite(values)]
    if len(shown) == 0:
        raise ValueError(f"{place}: {field or 'S'} has no value to draw on a {scale} scale")
    if scale == "log" and any(end is not None and end <= 0 for end in (vmin, vmax)):
        raise ValueError(f"{place}: the limits of a log scale must be positive")

    if plane := plane_columns(list(columns), "q"):
        ax = axes_or_new(ax)
        # A single mode's intensity is spread exponentially, so the largest would flatten the rest.
        low, high = np.percentile(shown, [1, 99.5])
        natural = (min(low, high / 10), high) if scale == "log" else (min(low, 0.0), high)
        norm = (LogNorm if scale == "log" else Normalize)(*limits(place, natural, vmin, vmax))
        name = r"$S(\mathbf{q})$" + ("" if field in (None, "S") else f", {_name(field or '')}")
        draw_pixels(ax, place, columns[plane[0]], columns[plane[1]], values, norm, cmap, name)
        ax.set_xlabel(f"$q_{plane[0][1]}$", fontsize="large")
        ax.set_ylabel(f"$q_{plane[1][1]}$", fontsize="large")
    else:
        ax = ax or charts(1, 1, (6.0, 4.0))[0]
        names = [field] if field else ["S", *(name for name in columns if name.startswith("S_"))]
        filled = np.isfinite(values)
        curves = [
            ax.plot(
                columns["q"][filled], columns[name][filled], color="0.1" if name == "S" else None
            )[0]
            for name in names
        ]
        if names != ["S"]:
            ax.legend(curves, [_name(name) for name in names], frameon=False)
        ax.set_yscale(scale)
        ax.set_xlim(left=0.0)
        ax.set_ylim(limits(place, ax.get_ylim(), vmin, vmax))
        ax.set_xlabel("$q$", fontsize="large")
        ax.set_ylabel("$S(q)$", fontsize="large")
    ax.set_title(plain(title or ""), loc="left")
    return figure_of(ax)
