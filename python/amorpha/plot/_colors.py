"""Chooses how a field's values become colours."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap, LogNorm, Normalize
from matplotlib.ticker import LogLocator, NullFormatter

from .._scalars import choice
from .._trajectory import Reals
from ._figure import extension, label, plain
from ._samples import Sample

Scale: TypeAlias = Literal["auto", "log", "linear", "diverging", "categorical"]

_INVALID_COLOR = "0.6"
_NO_CLUSTER_COLOR = "#e4ebf2"
_OTHERS_COLOR = "#39424e"
# matplotlib's ten, less the grey that marks invalid particles.
_CATEGORY_COLORS = [f"C{k}" for k in (0, 1, 2, 3, 4, 9, 6, 8, 5)]
_COLORMAPS = {"log": "inferno", "linear": "viridis", "diverging": "RdBu_r"}
# These are 1 where there is no strain.
_STRETCHES = {f"{tensor}{axis}{axis}" for tensor in "FU" for axis in "xyz"}


@dataclass(frozen=True, eq=False)
class Coloring:
    values: Reals  #: One for each particle, within the norm's limits; NaN if invalid.
    norm: Normalize
    colormap: Colormap
    extend: str = "neither"
    categories: list[str] | None = None

    def add_bar(self, ax: Axes, field: str) -> None:
        # An inset follows axes that keep their aspect. A thin cell must not shrink it, though.
        aspect = ax.viewLim.height / ax.viewLim.width
        across, height = max(1.0, aspect), max(1.0, 0.3 / aspect)
        bar = ax.figure.colorbar(
            ScalarMappable(self.norm, self.colormap),
            cax=ax.inset_axes((1 + 0.03 * across, (1 - height) / 2, 0.035 * across, height)),
            extend=self.extend,
        )
        bar.set_label(label(field), fontsize="large")
        low, high = bar.ax.get_ylim()
        if self.categories is not None:
            bar.set_ticks(range(len(self.categories)), labels=self.categories)
        elif isinstance(self.norm, LogNorm) and 5 < high / low < 100:
            # So short a range may hold just one power of ten.
            bar.set_ticks(LogLocator(subs=(1, 2, 5)))
            bar.ax.yaxis.set_major_formatter("{x:g}")
            bar.ax.yaxis.set_minor_formatter(NullFormatter())


def natural_scale(sample: Sample) -> Scale:
    if sample.is_text or sample.field in ("cluster", "type", "valid", "rattler"):
        return "categorical"
    if sample.field in ("d2min", "shear_strain", "softness", "dipole"):
        return "log"
    values = sample.values[sample.valid]
    is_signed = (values < 0).any() and (values > 0).any()
    return "diverging" if is_signed or sample.field in _STRETCHES else "linear"


def no_positive_value(sample: Sample) -> ValueError:
    return ValueError(
        f"{sample.place}: a log scale needs a positive {sample.field}, but there is none; "
        "if this is the reference frame, choose another"
    )


def _categorical(sample: Sample) -> Coloring:
    kinds, codes = np.unique(sample.values[sample.valid], return_inverse=True)
    has_none = sample.field == "cluster" and kinds[0] == 0
    colors = [_NO_CLUSTER_COLOR, *_CATEGORY_COLORS] if has_none else list(_CATEGORY_COLORS)
    names = [plain(kind) if sample.is_text else f"{kind:g}" for kind in kinds[: len(colors)]]
    if has_none:
        names[0] = "none"
    if len(kinds) > len(colors):
        names.append("others")
        colors.append(_OTHERS_COLOR)
    values = np.full(len(sample.values), np.nan)
    values[sample.valid] = np.minimum(codes, len(names) - 1)
    colormap = ListedColormap(colors[: len(names)]).with_extremes(bad=_INVALID_COLOR)
    return Coloring(values, Normalize(-0.5, len(names) - 0.5), colormap, categories=names)


def _natural_limits(sample: Sample, scale: Scale) -> tuple[float, float]:
    """Percentiles, so that a few outliers do not flatten the picture."""
    values = sample.values[sample.valid]
    if scale == "diverging":
        middle = 1.0 if sample.field in _STRETCHES else 0.0
        distances = np.abs(values - middle)
        reach = np.percentile(distances, 99) or distances.max() or 1.0
        return middle - reach, middle + reach
    if scale == "log":
        # An exactly affine neighbourhood leaves rounding error, many decades down.
        values = values[values > max(1e-12 * values.max(), 0.0)]
        if len(values) == 0:
            raise no_positive_value(sample)
    low, high = np.percentile(values, [2, 99.9], method="nearest")
    if low == high:
        low, high = values.min(), values.max()
    if low == high:
        return (low / 10, high) if scale == "log" else (low - 0.5, high + 0.5)
    return low, high


def coloring(
    sample: Sample, scale: Scale, vmin: float | None, vmax: float | None, cmap: str | None
) -> Coloring:
    choice("scale", scale, get_args(Scale))
    if not sample.valid.any():
        raise ValueError(f"{sample.place}: no particle has a valid {sample.field}")
    scale = natural_scale(sample) if scale == "auto" else scale
    if scale == "categorical":
        return _categorical(sample)
    if sample.is_text:
        raise ValueError(f"{sample.place}: {sample.field} is text, so it has no {scale} scale")
    if vmin is None or vmax is None:
        low, high = _natural_limits(sample, scale)
        vmin, vmax = low if vmin is None else vmin, high if vmax is None else vmax
    if not (0 if scale == "log" else -np.inf) < vmin < vmax < np.inf:
        raise ValueError(
            f"{sample.place}: the colors would run from {vmin:g} to {vmax:g}, but the limits "
            f"must rise{' and be positive on a log scale' if scale == 'log' else ''}"
        )
    values = np.where(sample.valid, sample.values, np.nan)
    return Coloring(
        np.clip(values, vmin, vmax),
        (LogNorm if scale == "log" else Normalize)(vmin, vmax),
        mpl.colormaps[cmap or _COLORMAPS[scale]].with_extremes(bad=_INVALID_COLOR),
        extension(values, vmin, vmax),
    )
