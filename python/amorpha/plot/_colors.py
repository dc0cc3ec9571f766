"""Chooses how a field's values become colours."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias, get_args

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap, LogNorm, Normalize
from numpy.typing import NDArray

from .._scalars import choice
from .._trajectory import Reals
from ._figure import extension, plain_log_ticks
from ._labels import Labels
from ._samples import Sample

Scale: TypeAlias = Literal["auto", "log", "linear", "diverging", "cyclic", "categorical"]

_INVALID_COLOR = "0.6"
_NO_CLUSTER_COLOR = "#e4ebf2"
_OTHERS_COLOR = "#39424e"
# matplotlib's ten, less the grey that marks invalid particles.
_CATEGORY_COLORS = [f"C{k}" for k in (0, 1, 2, 3, 4, 9, 6, 8, 5)]
_COLORMAPS = {"log": "inferno", "linear": "viridis", "diverging": "RdBu_r"}
# A wheel of hues. matplotlib's twilight passes through the grey of invalid particles.
_WHEEL = ListedColormap(
    0.55 + 0.38 * np.cos(2 * np.pi * (np.linspace(0, 1, 256)[:, None] - np.arange(3) / 3))
)
# These are 1 where there is no strain.
_STRETCHES = {f"{tensor}{axis}{axis}" for tensor in "FU" for axis in "xyz"}
_MOST_DECADES = 5


@dataclass(frozen=True, eq=False)
class Coloring:
    scale: Scale
    norm: Normalize
    colormap: Colormap
    extend: str = "neither"
    kinds: NDArray[Any] | None = None  #: Of a categorical scale, sorted. Any others come last.

    @property
    def ends(self) -> tuple[float, float]:
        return float(self.norm.vmin), float(self.norm.vmax)  # type: ignore[arg-type]

    def on_scale(self, values: NDArray[Any], valid: NDArray[np.bool_]) -> Reals:
        """Within the norm's limits, or NaN if invalid."""
        low, high = self.ends
        if self.kinds is not None:
            values = np.searchsorted(self.kinds, values)
        values = np.where(valid, values, np.nan)
        if self.scale == "cyclic":
            return np.asarray(low + (values - low) % (high - low))
        return np.asarray(np.clip(values, low, high))

    def add_bar(self, ax: Axes, field: str, words: Labels) -> None:
        # An inset follows axes that keep their aspect. A thin cell must not shrink it, though.
        aspect = ax.viewLim.height / ax.viewLim.width
        across, height = max(1.0, aspect), max(1.0, 0.3 / aspect)
        bar = ax.figure.colorbar(
            ScalarMappable(self.norm, self.colormap),
            cax=ax.inset_axes((1 + 0.03 * across, (1 - height) / 2, 0.04 * across, height)),
            extend=self.extend,
        )
        bar.set_label(words(field), fontsize=ax.yaxis.label.get_fontsize())
        if self.kinds is not None:
            texts = [f"{k:.15g}" if self.kinds.dtype.kind == "f" else k for k in self.kinds]
            names = ["none" if (field, t) == ("cluster", "0") else words.group(t) for t in texts]
            bar.set_ticks(range(self.colormap.N), labels=[*names, "others"][: self.colormap.N])
        elif self.scale == "log":
            plain_log_ticks(bar.ax.yaxis)
        elif self.ends == (-np.pi, np.pi):
            bar.set_ticks(
                [k * np.pi / 2 for k in range(-2, 3)], labels=["−π", "−π/2", "0", "π/2", "π"]
            )


def natural_scale(sample: Sample) -> Scale:
    if sample.is_text or sample.field in ("cluster", "type", "valid", "rattler"):
        return "categorical"
    if sample.quantity in ("d2min", "shear_strain", "softness", "dipole"):
        return "log"
    if re.search(r"psi\d+(_average)?_angle$", sample.field):
        return "cyclic"
    if "_modulus" in sample.quantity:  # A few soft spots of the other sign make 0 no middle.
        return "linear"
    values = sample.values[sample.valid]
    is_signed = (values < 0).any() and (values > 0).any()
    return "diverging" if is_signed or sample.quantity in _STRETCHES else "linear"


def no_positive_value(sample: Sample) -> ValueError:
    return ValueError(
        f"{sample.place}: a log scale needs a positive {sample.field}, but there is none; "
        "if this is the reference frame, choose another"
    )


def _categorical(sample: Sample) -> Coloring:
    kinds = np.unique(sample.values[sample.valid])
    has_none = sample.field == "cluster" and kinds[0] == 0
    colors = [_NO_CLUSTER_COLOR, *_CATEGORY_COLORS] if has_none else list(_CATEGORY_COLORS)
    named = kinds[: len(colors)]
    colors = colors[: len(named)] + [_OTHERS_COLOR] * (len(kinds) > len(named))
    colormap = ListedColormap(colors).with_extremes(bad=_INVALID_COLOR)
    return Coloring("categorical", Normalize(-0.5, len(colors) - 0.5), colormap, kinds=named)


def _natural_limits(sample: Sample, scale: Scale) -> tuple[float, float]:
    """Percentiles, so that a few outliers do not flatten the picture."""
    values = sample.values[sample.valid]
    if scale == "cyclic":
        return -np.pi, np.pi
    if scale == "linear" and re.fullmatch(r"psi\d+(_average)?", sample.quantity):
        return 0.0, 1.0
    if scale == "diverging":
        middle = 1.0 if sample.quantity in _STRETCHES else 0.0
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
    # Elastic frames would take half of the colours from the events between them.
    return max(low, high / 10**_MOST_DECADES) if scale == "log" else low, high


def coloring(
    sample: Sample, scale: Scale | None, vmin: float | None, vmax: float | None, cmap: str | None
) -> Coloring:
    scale = scale or "auto"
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
    name = cmap or _COLORMAPS.get(scale)
    return Coloring(
        scale,
        (LogNorm if scale == "log" else Normalize)(vmin, vmax),
        (mpl.colormaps[name] if name else _WHEEL).with_extremes(bad=_INVALID_COLOR),
        "neither" if scale == "cyclic" else extension(sample.values[sample.valid], vmin, vmax),
    )
