"""Draws any result that is a field: values on the particles of a frame, in their cell."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._arrays import Array, on_host
from .._fields import FieldMap
from .._fields import Result as Computed
from .._scalars import Path, choice
from .._trajectory import Frame
from ._colors import Scale
from ._figure import figure_of
from ._labels import Labels, Wording
from ._layout import decimals_for, map_panels
from ._notes import add_titles
from ._pixels import draw_map
from ._result import Result
from ._samples import Sample, is_table_file, samples_of
from ._scene import ByField, MapOptions, Scene
from ._selection import Frames
from ._vectors import COARSE

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MOST_PANELS = 24


def _draw_panels(
    scene: Scene, samples: Sequence[Sample], ax: Axes | None, colorbar: bool
) -> Figure:
    """One field has its frames side by side. Several stand side by side, a frame to a row."""
    fields, words = len(scene.fields), scene.words
    count = fields * len(samples)
    columns = fields if fields > 1 else 2 if count == 4 else min(count, 3)
    rows = -(-count // columns)
    axes = [ax] if ax else map_panels(scene, rows, columns, fields * colorbar)
    decimals = decimals_for(scene)
    lines = max(len(scene.notes(k)) for k in range(fields))
    for at, panel in enumerate(axes[:count]):
        sample, k = samples[at // fields], at % fields
        scene.draw(panel, sample, k)
        scene.set_up(panel)
        if at % columns:
            panel.set_ylabel("")
        if at + columns < count:
            panel.set_xlabel("")
        if len(samples) == 1:
            title = words.typed(words.title, sample.title(words))
        else:
            title = sample.title(words, decimals, is_short=True)
        notes = scene.notes(k) if at < fields else []
        add_titles(panel, "" if k else title, notes, None if ax else lines * (at < columns))
        if colorbar and (fields > 1 or at % columns == columns - 1 or count == 1):
            scene.colorings[k].add_bar(panel, scene.fields[k], words)
    for spare in axes[count:]:
        spare.remove()
    if len(samples) > 1 and words.title:
        figure_of(axes[0]).suptitle(words.typed(words.title))
    return figure_of(axes[0])


def map(  # noqa: A001
    source: Path | Frame | Sequence[Frame] | Mapping[str, Array] | FieldMap | Array,
    values: Computed | Frame | Array = None,
    *,
    field: str | Sequence[str] | None = None,
    frame: int = -1,
    frames: Frames | None = None,
    slab: Literal["x", "y", "z"] | None = None,
    position: float | None = None,
    thickness: float | None = None,
    arrows: bool = False,
    arrow_scale: float | None = None,
    arrow_field: str | None = None,
    scale: ByField[Scale] = "auto",
    vmin: ByField[float] = None,
    vmax: ByField[float] = None,
    cmap: ByField[str] = None,
    colorbar: bool = True,
    diameter: float | None = None,
    coarse_grain: float | None = None,
    box: Any = None,
    shear: float = 0.0,
    centered: bool = False,
    title: str | None = None,
    ax: Axes | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws particles in their cell, coloured by a field. Invalid ones and rattlers are grey.

    Args:
        source: A file from ``amorpha strain -o`` or ``amorpha moduli --fields``, frames, a frame,
            or (n, dim) positions. A `FieldMap`, or a table whose first two columns are a grid, is
            drawn as pixels.
        values: For a frame or positions: an array that `field` then names, or a `LocalStrain`,
            `Voronoi`, `Order` or another frame, whose rows are matched by id.
        field: A column of the file or the frame, or a field of the result; or several, to
            go side by side. The name of a vector, such as ``mode_1``, gives its length. By default
            the first there is of ``d2min``, ``softness``, ``dipole``, ``nonaffine_xy``, ``psi6``,
            ``q6`` and ``volume``.
        frame: Its number in the input of ``amorpha strain``, or back from the end.
        frames: Several, to go side by side with one colour scale.
        slab, position, thickness: In 3D, the slice to draw: the cell vector that leaves it, and
            its middle and thickness along its normal. By default z, the middle of the cell or, if
            few particles are there, of the particles, and two particle spacings.
        arrows, arrow_scale: Draws displacements, magnified; by default to fit.
        arrow_field: Their vector. By default the first there is of ``nonaffine``, the vector that
            `field` belongs to, and ``nonaffine_xy``.
        scale, vmin, vmax, cmap: The colour scale, its limits, and a matplotlib colour map: of the
            first field, or a list with an entry or None for each.
        colorbar: False leaves it out, as for panels that share `vmin` and `vmax`.
        diameter: Of the discs. By default from a column, or else from the density, and then the
            gaps between packed particles are filled.
        coarse_grain: Draws the field's local mean over this length, in place of discs.
        box, shear, centered: The cell of a table or of positions: its lengths or vectors, its xy
            shear strain, and whether it is centred on 0.
        title: Replaces the strain, frame and step.
        ax: Where to draw one field of one frame; by default on a new figure.
        wording: As for `series`.

    Raises:
        ValueError: For a missing column or frame, an empty slab, or nothing to put on the scale.
    """
    given = locals()
    options = MapOptions(**{name: given[name] for name in MapOptions.__annotations__})
    words = Labels(title, **wording)
    if frames is not None and frame != -1:
        raise ValueError("map: give frame or frames, but not both")
    fields = [field] if isinstance(field, str) else [*(field or [])]
    if isinstance(source, FieldMap):
        source, fields = {k: on_host(v, k) for k, v in zip(source._names, source, strict=True)}, []
    wants_particles = box is not None or diameter is not None or arrows or values is not None
    if isinstance(source, Mapping) or (is_table_file(source) and not wants_particles):
        table = Result(source, "map")
        is_coarse = any(name.startswith(COARSE) for name in table.names)
        is_plain = isinstance(source, Mapping) and not table.among("frame", "id")
        if not is_coarse and (table.shape == "map" or is_plain):
            if len(fields) > 1 or coarse_grain:
                raise ValueError(f"{table.place}: a grid is drawn as it is, one field at a time")
            ((kind, *ends, colormap),) = options.colors(1)
            kind = choice("scale", kind or "auto", ("auto", "log", "linear", "diverging"))
            plane = table.others()[:2]
            names = [*plane, *(fields or table.others(*plane)[:1])]
            return draw_map(
                table, names, kind, (ends[0], ends[1]), colormap, words, ax, colorbar=colorbar
            )
    chosen = frame if frames is None else frames
    samples = samples_of("map", source, values, chosen, fields, options.columns)
    count = len(samples) * len(samples[-1].fields)
    if count > (1 if ax else _MOST_PANELS):
        room = "ax holds one" if ax else f"a picture holds {_MOST_PANELS}; make a movie"
        raise ValueError(f"map: these frames and fields are {count} panels, but {room}")
    return _draw_panels(Scene(samples, options, words), samples, ax, colorbar)
