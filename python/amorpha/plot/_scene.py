"""What the maps of several frames have in common: the slab, axes, colours and size of arrows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Polygon
from numpy.typing import NDArray

from .._scalars import choice
from .._trajectory import Reals
from ._arrows import Arrows, arrows_of
from ._colors import Coloring, Scale, coloring, natural_scale
from ._grids import Grid, smoothed, stored_grid
from ._labels import Labels
from ._particles import paint
from ._samples import Sample
from ._view import (
    Cell,
    Slab,
    View,
    bounding_cell,
    flat_view,
    is_packed,
    slab_through,
    slab_view,
    spacing_of,
)

T = TypeVar("T")
#: One for the first field, or one for each. None stands for the default.
ByField: TypeAlias = T | Sequence[T | None] | None

_SIZE_COLUMNS = {"diameter": 1.0, "radius": 2.0}
_VECTORS = ("{}", "{}0", "nonaffine_{}", "nonaffine_xy_{}")
# Discs as wide as the spacing would look sparser than a dense packing does.
_DIAMETER_PER_SPACING = 1.08
_MOST_POOLED = 500_000


@dataclass(frozen=True)
class MapOptions:
    """As `map` describes them."""

    slab: Literal["x", "y", "z"] | None = None
    position: float | None = None
    thickness: float | None = None
    arrows: bool = False
    arrow_scale: float | None = None
    arrow_field: str | None = None
    scale: ByField[Scale] = "auto"
    vmin: ByField[float] = None
    vmax: ByField[float] = None
    cmap: ByField[str] = None
    diameter: float | None = None
    coarse_grain: float | None = None
    box: Any = None
    shear: float = 0.0
    centered: bool = False

    def __post_init__(self) -> None:
        for name in ("diameter", "thickness", "arrow_scale", "coarse_grain"):
            if (size := getattr(self, name)) is not None and not 0 < size < np.inf:
                raise ValueError(f"map: {name} is {size}, but must be positive")
        if self.box is None and (self.shear or self.centered):
            raise ValueError("map: shear and centered need a box")

    @property
    def columns(self) -> list[str]:
        """Those that a map may use besides its fields."""
        vectors = [*_VECTORS, *[f"{self.arrow_field}_{{}}"] * bool(self.arrow_field)]
        return [*(form.replace("{}", axis) for form in vectors for axis in "xyz"), *_SIZE_COLUMNS]

    def colors(self, fields: int) -> list[tuple[Any, ...]]:
        """The scale, limits and colour map of each field."""
        choices = []
        for name in ("scale", "vmin", "vmax", "cmap"):
            given = getattr(self, name)
            given = list(given) if isinstance(given, list | tuple) else [given]
            if len(given) > fields:
                raise ValueError(
                    f"map: {name} has {len(given)} values, but the fields are {fields}"
                )
            choices.append(given + [None] * (fields - len(given)))
        return list(zip(*choices, strict=True))


def _positions(sample: Sample) -> Reals:
    suffix = "" if "x" in sample.columns else "0"
    names = [axis + suffix for axis in "xyz" if axis + suffix in sample.columns]
    if not (sample.is_grid and len(names) == 2) and names[:2] != [f"x{suffix}", f"y{suffix}"]:
        raise ValueError(f"{sample.place}: a map needs the columns x and y, or x0 and y0")
    if not np.isfinite(positions := sample.stacked(names)).all():
        raise ValueError(f"{sample.place}: a position is not finite")
    return positions


def _cell(sample: Sample, size: int, options: MapOptions) -> Cell | None:
    frame = sample.frame
    if frame is not None and np.linalg.det(frame.cell) != 0:
        if options.box is not None:
            raise ValueError(f"{sample.place}: the frame has a cell of its own, so give no box")
        vectors = sample.loading.leaning_cell(frame) if sample.loading else frame.cell
        return Cell(vectors, frame.origin, np.array(frame.periodic))
    if options.box is None:
        return None
    vectors = np.array(options.box, dtype=float)
    vectors = np.diag(vectors[:size]) if vectors.ndim == 1 else vectors
    if vectors.shape != (size, size) or not abs(np.linalg.det(vectors)) > 0:
        raise ValueError(
            f"{sample.place}: the particles are in {size}D, so the box needs {size} lengths "
            "or independent vectors"
        )
    vectors[:, 0] += options.shear * vectors[:, 1]
    return Cell(vectors, -0.5 * options.centered * vectors.sum(axis=0), np.full(size, True))


def _typical(samples: Sequence[Sample]) -> Sample:
    """The last frame, as a bed has settled by then; or the last before half had drained away."""
    least = max(len(samples[0].values) // 2, 1)
    for sample in reversed(samples):
        if len(sample.values) >= least:
            return sample
    raise ValueError(f"{samples[-1].place}: there are no particles")


class _Pool:
    """A field's values from all frames, thinned to a bounded number, with their extremes."""

    def __init__(self, like: Sample, frames: int, scale: Scale | None) -> None:
        self._like, self._quota = like, _MOST_POOLED // frames + 1 if frames > 1 else np.inf
        self._is_categorical = "categorical" in (scale, natural_scale(like))
        self._parts: list[NDArray[Any]] = []
        self._kept = like.values[:0]
        # Rows may be sorted by place or type, so a stride could miss a whole kind.
        self._random = np.random.default_rng(0)

    def add(self, values: NDArray[Any]) -> None:
        if self._is_categorical:
            self._kept = np.union1d(self._kept, values)
        elif len(values) <= self._quota:
            self._parts.append(values)
        else:
            self._parts.append(self._random.choice(values, int(self._quota)))
            self._kept = np.percentile(np.append(self._kept, values), [0, 100])

    def sample(self, place: str) -> Sample:
        field = self._like.field
        return Sample(place, field, {field: np.concatenate([self._kept, *self._parts])})


class Scene:
    """Goes through the frames once, keeping none, to settle how each will be drawn."""

    def __init__(self, samples: Sequence[Sample], options: MapOptions, words: Labels) -> None:
        self.options, self.words = options, words
        typical = _typical(samples)
        self.fields = typical.fields
        self._has_grids = typical.is_grid or options.coarse_grain is not None
        self._view_of = lru_cache(maxsize=1)(self._new_view)
        self._grid_of = lru_cache(maxsize=len(self.fields))(self._new_grid)
        self._choices = options.colors(len(self.fields))
        self._settle_geometry(typical)
        self._pitch = self._arrows(typical, None).pitch if options.arrows else None
        self._survey(samples, typical)

    def _settle_geometry(self, typical: Sample) -> None:
        options, positions = self.options, _positions(typical)
        cell = _cell(typical, positions.shape[1], options)
        self._has_cell, cell = cell is not None, cell or bounding_cell(positions)
        positions = cell.wrapped(positions)
        self._spacing = spacing_of(positions, cell)
        has_size = options.diameter is not None or any(n in typical.columns for n in _SIZE_COLUMNS)
        self._is_filled = not has_size and is_packed(positions, self._spacing)
        self._slab: Slab | None = None
        if positions.shape[1] == 3:
            axis = "xyz".index(choice("slab", options.slab or "z", ("x", "y", "z")))
            thickness = options.thickness or 2.0 * self._spacing
            self._slab = slab_through(positions, cell, axis, options.position, thickness)
        elif (options.slab, options.position, options.thickness) != (None, None, None):
            raise ValueError(
                f"{typical.place}: the particles are in 2D, so there is no slab to cut"
            )

    def _new_view(self, sample: Sample) -> View:
        positions = _positions(sample)
        if sample.is_grid:
            corners = stored_grid(sample, positions).corners
            face = Cell(corners[[1, 3]] - corners[0], corners[0], np.full(2, False))
            x, y = (axis for axis in "xyz" if axis in sample.columns)
            return View(np.arange(len(positions)), positions, np.eye(2), face, 0.0, (x, y))
        cell = _cell(sample, positions.shape[1], self.options) or bounding_cell(positions)
        if self._slab is None:
            return flat_view(positions, cell, self._spacing)
        return slab_view(positions, cell, self._slab, self._spacing)

    def _diameters(self, sample: Sample, view: View) -> Reals:
        given = self.options.diameter
        for name, factor in _SIZE_COLUMNS.items():
            if given is None and name in sample.columns:
                return np.asarray(factor * sample.columns[name][view.rows], dtype=float)
        return np.full(len(view.rows), given or _DIAMETER_PER_SPACING * view.spacing)

    def _arrows(self, sample: Sample, pitch: float | None) -> Arrows:
        return arrows_of(sample, self._view_of(sample), self.options.arrow_field, pitch)

    def _new_grid(self, sample: Sample, k: int) -> Grid:
        """Field `k`, coarse-grained."""
        field = sample.of(self.fields[k])
        if sample.is_grid:
            return stored_grid(field, self._view_of(sample).points)
        scale = self._choices[k][0]
        scale = natural_scale(field) if scale in (None, "auto") else scale
        if scale == "categorical" or field.is_text:
            raise ValueError(f"{field.place}: {field.field} has kinds, which have no mean to map")
        low, high = self._choices[k][1:3]
        period = (np.pi if high is None else high) - (-np.pi if low is None else low)
        if natural_scale(field) == "cyclic":  # Whatever the colours show.
            scale, period = "cyclic", 2 * np.pi
        length, view = self.options.coarse_grain or 0.0, self._view_of(sample)
        return smoothed(field, view, length, period if scale == "cyclic" else None)

    def _survey(self, samples: Sequence[Sample], typical: Sample) -> None:
        pools = [
            _Pool(typical.of(field), len(samples), choices[0])
            for field, choices in zip(self.fields, self._choices, strict=True)
        ]
        bounds, widest, fits = np.empty((0, 2)), 0.0, []
        invalid = np.zeros(len(self.fields), dtype=int)
        self.strains = []
        for sample in samples:
            view = self._view_of(sample)
            everything = np.vstack([bounds, view.extent])
            bounds = np.array([everything.min(0), everything.max(0)]) if len(everything) else bounds
            if not self._has_grids:
                widest = max(widest, self._diameters(sample, view).max(initial=0.0))
            for k, pool in enumerate(pools):
                field = sample.of(self.fields[k])
                invalid[k] += np.count_nonzero(~field.valid[view.rows])
                if self._has_grids:
                    grid = self._grid_of(sample, k).values
                    pool.add(grid[np.isfinite(grid)])
                else:
                    pool.add(field.values[field.valid])
            if self.options.arrows:
                fits.append(self._arrows(sample, self._pitch).fit)
            self.strains.append(sample.strain)

        place = typical.place if len(samples) == 1 else typical.place.rpartition(", frame")[0]
        self.colorings: list[Coloring] = [
            coloring(pool.sample(place), *choices)
            for pool, choices in zip(pools, self._choices, strict=True)
        ]
        margin = max(0.75 * widest, 0.012 * np.ptp(bounds, axis=0).max())
        self.low, self.high = bounds[0] - margin, bounds[1] + margin
        self._axis_names = view.axis_names
        self._notes = [self._field_notes(typical, count, len(samples)) for count in invalid]
        if self._slab is not None:
            self._notes[0].insert(0, self._slab.caption(self.words))
        if self.options.arrows:
            # The rare largest event may have long arrows, lest all others vanish.
            self._settle_arrows(
                sorted(fits)[len(fits) // 25], self._arrows(typical, self._pitch).kind
            )

    def _field_notes(self, typical: Sample, invalid: int, frames: int) -> list[str]:
        if typical.is_grid:
            return []
        if length := self.options.coarse_grain:
            return [f"coarse-grained over {self.words.amount(length, 'r')}"]
        are_rattlers = "rattler" in typical.columns and "valid" not in typical.columns
        kind = "rattler" + "s" * int(invalid > 1) if are_rattlers else "invalid"
        return [f"gray: {f'{invalid} ' * (frames == 1)}{kind}"] if invalid else []

    def _settle_arrows(self, fit: float, kind: str) -> None:
        unit = 10.0 ** np.floor(np.log10(fit)) if fit < np.inf else np.inf
        self._factor = self.options.arrow_scale or (fit // unit * unit if fit < np.inf else 1.0)
        self._notes[0].append(
            f"arrows: {kind} × {self._factor:g}" if fit < np.inf else f"no {kind}"
        )

    def notes(self, k: int) -> list[str]:
        return self._notes[k]

    def set_up(self, ax: Axes) -> None:
        """What stays from frame to frame, but for the colour bar."""
        ax.set(xlim=(self.low[0], self.high[0]), ylim=(self.low[1], self.high[1]), aspect="equal")
        words = self.words
        x, y = (words(n) if len(n) == 1 else words("r", n) for n in self._axis_names)
        ax.set_xlabel(words.typed(words.xlabel, x))
        ax.set_ylabel(words.typed(words.ylabel, y))
        ax.locator_params(nbins="auto", steps=[1, 2, 5, 10])
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color("0.6")

    def draw(self, ax: Axes, sample: Sample, k: int) -> list[Artist]:
        """Field `k` of one frame, from back to front. Arrows go on the first field."""
        view, field, colors = self._view_of(sample), sample.of(self.fields[k]), self.colorings[k]
        values = colors.on_scale(field.values[view.rows], field.valid[view.rows])
        has_arrows = self.options.arrows and k == 0
        if self._has_grids:
            grid = self._grid_of(sample, k)
            grid = grid._replace(values=colors.on_scale(grid.values, np.isfinite(grid.values)))
            # Blending colours, not values, keeps an angle's two ends from meeting in its middle.
            style = {"interpolation": "bilinear", "interpolation_stage": "rgba"}
            empty = colors.colormap.with_extremes(bad=(1, 1, 1, 0))
            drawn: list[Artist] = [grid.draw(ax, cmap=empty, norm=colors.norm, **style)]
        else:
            diameters = self._diameters(sample, view)
            drawn = paint(
                ax, view, colors, values, diameters, is_filled=has_arrows or self._is_filled
            )
        if self._has_cell:
            outline = Polygon(view.corners, fill=False, edgecolor="0.1", linewidth=0.8, zorder=2)
            drawn.append(ax.add_patch(outline))
        if has_arrows:
            under = colors.colormap(colors.norm(np.ma.masked_invalid(values)))
            drawn += self._arrows(sample, self._pitch).draw(ax, self._factor, under)
        return drawn
