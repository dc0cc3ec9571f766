"""Draws any result that is a field: values on the particles of one frame, in their cell."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from .._arrays import Array
from .._local_strain import LocalStrain
from .._scalars import Path, choice
from .._trajectory import Frame, Reals
from ._arrows import draw_arrows
from ._colors import Scale, coloring
from ._figure import figure_of, plain
from ._particles import paint
from ._pixels import draw_map
from ._result import Result
from ._samples import Sample, is_table_file, samples_of
from ._view import Cell, View, bounding_cell, flat_view, slab_view

_SIZE_COLUMNS = {"diameter": 1.0, "radius": 2.0}
_VECTOR_COLUMNS = [
    form.format(axis) for form in ("{}", "{}0", "nonaffine_{}", "nonaffine_xy_{}") for axis in "xyz"
]
# Discs as wide as the spacing would look sparser than a dense packing does.
_DIAMETER_PER_SPACING = 1.08


def _positions(sample: Sample) -> Reals:
    suffix = "" if "x" in sample.columns else "0"
    names = [axis + suffix for axis in "xyz" if axis + suffix in sample.columns]
    if names[:2] != [f"x{suffix}", f"y{suffix}"]:
        raise ValueError(f"{sample.place}: a map needs the columns x and y, or x0 and y0")
    if not np.isfinite(positions := sample.stacked(names)).all():
        raise ValueError(f"{sample.place}: a position is not finite")
    return positions


def _cell(sample: Sample, size: int, box: Any, shear: float, centered: bool) -> Cell | None:
    frame = sample.frame
    if frame is not None and np.linalg.det(frame.cell) != 0:
        if box is not None:
            raise ValueError(f"{sample.place}: the frame has a cell of its own, so give no box")
        return Cell(frame.cell, frame.origin, np.array(frame.periodic))
    if box is None:
        return None
    vectors = np.array(box, dtype=float)
    vectors = np.diag(vectors[:size]) if vectors.ndim == 1 else vectors
    if vectors.shape != (size, size) or not abs(np.linalg.det(vectors)) > 0:
        raise ValueError(
            f"{sample.place}: the particles are in {size}D, so the box needs {size} lengths "
            "or independent vectors"
        )
    vectors[:, 0] += shear * vectors[:, 1]
    return Cell(vectors, -0.5 * centered * vectors.sum(axis=0), np.full(size, True))


def _diameters(sample: Sample, view: View, given: float | None) -> Reals:
    for name, factor in _SIZE_COLUMNS.items():
        if given is None and name in sample.columns:
            return np.asarray(factor * sample.columns[name][view.rows], dtype=float)
    return np.full(len(view.rows), given or _DIAMETER_PER_SPACING * view.spacing)


def _new_axes(span: Reals) -> Axes:
    """On a figure of the cell's shape, with room for the labels and the colour bar."""
    inches = span * min(6.0 / span[0], 4.0 / span[1])
    size = (max(inches[0], 3.0) + 1.6, max(inches[1], 1.8) + 0.9)
    return Figure(figsize=size, layout="constrained").add_subplot()


def _add_titles(ax: Axes, title: str, notes: list[str]) -> None:
    ax.set_title(title, loc="left", pad=6 + 11 * len(notes))
    ax.annotate(
        "\n".join(notes),
        (0.0, 1.0),
        xycoords="axes fraction",
        xytext=(0, 3),
        textcoords="offset points",
        va="bottom",
        fontsize=9,
        color="0.3",
    )


def map(  # noqa: A001
    source: Path | Frame | Sequence[Frame] | Mapping[str, Array] | Array,
    values: LocalStrain | Frame | Array = None,
    *,
    field: str | None = None,
    frame: int = -1,
    slab: Literal["x", "y", "z"] | None = None,
    position: float | None = None,
    thickness: float | None = None,
    arrows: bool = False,
    arrow_scale: float | None = None,
    arrow_field: str | None = None,
    scale: Scale = "auto",
    vmin: float | None = None,
    vmax: float | None = None,
    cmap: str | None = None,
    diameter: float | None = None,
    box: Any = None,
    shear: float = 0.0,
    centered: bool = False,
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Draws particles in their cell, coloured by a field. Invalid ones and rattlers are grey.

    Args:
        source: A file from ``amorpha strain -o`` or ``amorpha moduli --fields``, frames, a frame,
            or (n, dim) positions. A table whose first two columns are a grid is drawn as pixels.
        values: For a frame or positions: an array that `field` then names, or a `LocalStrain` or
            another frame, whose rows are matched by id.
        field: A column of the file or the frame, or a measure of the `LocalStrain`. The name of a
            vector, such as ``mode_1``, gives its length. By default the first there is of
            ``d2min``, ``softness``, ``dipole`` and ``nonaffine_xy``.
        frame: Its number in the input of ``amorpha strain``, or back from the end.
        slab, position, thickness: In 3D, the slice to draw: the cell vector that leaves it, and
            its middle and thickness along its normal. By default z, the cell's middle and two
            particle spacings.
        arrows, arrow_scale: Draws displacements, magnified; by default to fit.
        arrow_field: Their vector. By default the first there is of ``nonaffine``, the vector that
            `field` belongs to, and ``nonaffine_xy``.
        scale, vmin, vmax, cmap: The colour scale, its limits, and a matplotlib colour map.
        diameter: Of the discs. By default from a column, or else from the density.
        box, shear, centered: The cell of a table or of positions: its lengths or vectors, its xy
            shear strain, and whether it is centred on 0.
        title: Replaces the frame and step.
        ax: Where to draw; by default on a new figure.

    Raises:
        ValueError: For a missing column or frame, an empty slab, or nothing to put on the scale.
    """
    sizes = {"diameter": diameter, "thickness": thickness, "arrow_scale": arrow_scale}
    for name, size in sizes.items():
        if size is not None and not 0 < size < np.inf:
            raise ValueError(f"map: {name} is {size}, but must be positive")
    if box is None and (shear or centered):
        raise ValueError("map: shear and centered need a box")
    wants_particles = box is not None or diameter is not None or arrows or values is not None
    if isinstance(source, Mapping) or (is_table_file(source) and not wants_particles):
        table = Result(source, "map")
        if table.shape == "map" or isinstance(source, Mapping):
            choice("scale", scale, ("auto", "log", "linear", "diverging"))
            plane = table.others()[:2]
            names = [*plane, field or table.others(*plane)[0]]
            return draw_map(table, names, scale, (vmin, vmax), cmap, title, ax)
    drawn = [f"{arrow_field}_{axis}" for axis in "xyz" if arrow_field]
    extra = [*_VECTOR_COLUMNS, *_SIZE_COLUMNS, *drawn]
    (sample,) = samples_of("map", source, values, frame, field, extra)
    colors = coloring(sample, scale, vmin, vmax, cmap)
    positions = _positions(sample)
    cell = _cell(sample, positions.shape[1], box, shear, centered)
    bounds = cell or bounding_cell(positions)
    if positions.shape[1] == 3:
        axis = "xyz".index(choice("slab", slab or "z", ("x", "y", "z")))
        view = slab_view(positions, bounds, axis, position, thickness)
    elif (slab, position, thickness) == (None, None, None):
        view = flat_view(positions, bounds)
    else:
        raise ValueError(f"{sample.place}: the particles are in 2D, so there is no slab to cut")
    diameters = _diameters(sample, view, diameter)

    everything = np.vstack([view.corners, view.points])
    low, high = everything.min(axis=0), everything.max(axis=0)
    margin = max(0.7 * diameters.max(), 0.012 * (high - low).max())
    low, high = low - margin, high + margin
    ax = ax or _new_axes(high - low)
    paint(ax, view, colors, diameters)
    if cell is not None:
        ax.add_patch(Polygon(view.corners, fill=False, edgecolor="0.1", linewidth=1.0, zorder=2))
    notes = [view.caption] if view.caption else []
    if invalid := np.count_nonzero(~sample.valid[view.rows]):
        are_rattlers = "rattler" in sample.columns and "valid" not in sample.columns
        kind = ("rattler" if invalid == 1 else "rattlers") if are_rattlers else "invalid"
        notes.append(f"gray: {invalid} {kind}")
    if arrows:
        notes.append(draw_arrows(ax, sample, view, arrow_scale, arrow_field))

    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set_xlabel(view.labels[0], fontsize="large")
    ax.set_ylabel(view.labels[1], fontsize="large")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color("0.6")
    _add_titles(ax, sample.title if title is None else plain(title), notes)
    colors.add_bar(ax, sample.field)
    return figure_of(ax)
