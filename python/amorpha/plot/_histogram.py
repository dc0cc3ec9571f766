"""The distribution of a field over the particles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._arrays import Array
from .._local_strain import LocalStrain
from .._scalars import Path, choice
from .._trajectory import Frame, Reals
from ._clock import is_steady
from ._colors import natural_scale, no_positive_value
from ._figure import chart, curve_colors, explain_curves, finish
from ._labels import Labels, Wording
from ._loading import Strain
from ._samples import Sample, converted, has_frames, samples_of
from ._selection import Frames

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Curve(NamedTuple):
    number: int
    strain: Strain | None
    edges: Reals
    density: Reals
    left_out: int


def _curve(sample: Sample, bins: int, is_log: bool) -> _Curve | None:
    """Each frame has bins of its own, so one pass will do; densities stay comparable."""
    values = sample.values[sample.valid]
    total = len(values)
    if is_log:
        # An exactly affine neighbourhood leaves rounding error, many decades down.
        values = np.log10(values[values > 1e-12 * values.max(initial=0.0)])
    if len(values) == 0:
        return None
    if not is_log and (values == np.round(values)).all():
        # Bins that held unequal numbers of integers would make a comb.
        width = np.ceil((np.ptp(values) + 1) / bins)
        edges = np.arange(values.min() - 0.5, values.max() + width, width)
    else:
        edges = np.histogram_bin_edges(values, bins)
    density = np.histogram(values, edges)[0] / (total * np.diff(edges))
    edges = 10.0**edges if is_log else edges
    return _Curve(
        sample.number or 0, sample.strain, edges, density, len(sample.values) - len(values)
    )


def _keys(curves: Sequence[_Curve]) -> tuple[str, list[float]]:
    """What tells the curves apart: their strains, if those are known and move one way."""
    strains = [curve.strain.value for curve in curves if curve.strain and not curve.strain.since]
    if len(strains) == len(curves) and is_steady(np.array(strains)):
        return "total_strain", strains
    return "frame", [curve.number for curve in curves]


def histogram(
    source: Path | Frame | Sequence[Frame] | LocalStrain | Array,
    *,
    field: str | None = None,
    frames: Frames = -1,
    bins: int = 40,
    scale: Literal["auto", "log", "linear"] = "auto",
    title: str | None = None,
    ax: Axes | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws the distribution of a field over the valid particles, one curve for each frame.

    Args:
        source: A file from ``amorpha strain -o``, frames, a `LocalStrain`, or an array of values.
        field: As for `map`.
        frames: Numbers in the input of ``amorpha strain``, or a slice. Those with nothing
            to draw, as the reference frame on a log scale, are passed over.
        scale: Of the bins. By default log for D²min, shear strain and softness.
        ax: Where to draw; by default on a new figure.
        wording: As for `series`.

    Raises:
        ValueError: For a missing column or frame, a column of text, or nothing to draw.
    """
    choice("scale", scale, ("auto", "log", "linear"))
    if bins < 1:
        raise ValueError(f"histogram: bins is {bins}, but must be at least 1")
    words, curves, own_title = Labels(title, **wording), [], ""
    source = converted(source)
    is_field = has_frames(source) or isinstance(source, Frame)
    particles, values = (source, None) if is_field else (None, source)
    for sample in samples_of("histogram", particles, values, frames, [field] if field else []):
        if sample.others:
            raise ValueError(f"{sample.place}: a histogram shows one field")
        if sample.is_text:
            raise ValueError(
                f"{sample.place}: {sample.field} is text, but a histogram needs numbers"
            )
        if scale == "auto":
            scale = "log" if natural_scale(sample) == "log" else "linear"
        if curve := _curve(sample, bins, scale == "log"):
            curves.append(curve)
            own_title = sample.title(words) if len(curves) == 1 else ""
    if not curves and sample.valid.any():
        raise no_positive_value(sample)
    if not curves:
        raise ValueError(f"{sample.place}: no particle has a valid {sample.field}")

    ax = ax or chart()
    key, numbers = _keys(curves)
    # Following on from earlier curves lets calls share one `ax`.
    colors = curve_colors(numbers) if len(curves) > 1 else [f"C{len(ax.patches)}"]
    for curve, color in zip(curves, colors, strict=True):
        ax.stairs(curve.density, curve.edges, color=color, linewidth=1.6)
    if len(curves) > 1:
        explain_curves([ax], numbers, words(key))
    ax.set(xscale=scale, yscale="log")
    if left_out := sum(curve.left_out for curve in curves):
        why = "invalid or zero" if scale == "log" else "invalid"
        ax.set_title(f"{left_out} left out: {why}", loc="right", fontsize=9, color="0.3")
    probability = "probability " + ("per decade" if scale == "log" else "density")
    return finish(ax, words(sample.field), probability, words, own_title)
