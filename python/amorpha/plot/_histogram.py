"""The distribution of a field over the particles."""

from __future__ import annotations

from collections import Counter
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
from ._notes import add_titles
from ._samples import Sample, converted, has_frames, samples_of
from ._selection import Frames

if TYPE_CHECKING:
    from typing_extensions import Unpack

# An exactly affine neighbourhood leaves rounding error, so far below the largest value.
_ROUNDING = 1e-12


class _Curve(NamedTuple):
    number: int
    strain: Strain | None
    title: str
    edges: Reals
    density: Reals
    left_out: Counter[str]  #: By reason.


class _Span(NamedTuple):
    """Of the values that a frame can show."""

    low: float
    high: float
    are_integers: bool


def _span(sample: Sample, is_log: bool) -> _Span | None:
    values = sample.values[sample.valid]
    if is_log:
        values = values[values > _ROUNDING * values.max(initial=0.0)]
    if len(values) == 0:
        return None
    return _Span(values.min(), values.max(), bool((values == np.round(values)).all()))


def _edges(spans: Sequence[_Span], bins: int, is_log: bool) -> Reals:
    """For log bins, their logarithms."""
    high = max(span.high for span in spans)
    if is_log:
        floor = _ROUNDING * high
        low = max(min(span.low for span in spans if span.high > floor), floor)
        return np.histogram_bin_edges(np.log10([low, high]), bins)
    low = min(span.low for span in spans)
    if not all(span.are_integers for span in spans):
        return np.histogram_bin_edges([low, high], bins)
    # Bins that held unequal numbers of integers would make a comb.
    width = np.ceil((high - low + 1) / bins)
    return np.arange(low - 0.5, high + width, width)


def _curve(samples: Sequence[Sample], bins: int, is_log: bool, words: Labels) -> _Curve | None:
    """Of these frames together. It reads them twice, for the bins and to count, and keeps none."""
    spans = {at: span for at, sample in enumerate(samples) if (span := _span(sample, is_log))}
    if not spans:
        return None
    edges = _edges([*spans.values()], bins, is_log)
    floor = _ROUNDING * max(span.high for span in spans.values())
    counts, total, numbers = np.zeros(len(edges) - 1), 0, []
    left_out: Counter[str] = Counter()
    for at in spans:
        sample = samples[at]
        values = sample.values[sample.valid]
        total += len(values)
        numbers.append(sample.number or 0)
        left_out["invalid"] += len(sample.values) - len(values)
        if is_log:
            left_out["zero"] += int((np.abs(values) <= floor).sum())
            left_out["negative"] += int((values < -floor).sum())
            values = np.log10(values[values > floor])
        counts += np.histogram(values.clip(edges[0], edges[-1]), edges)[0]
    pooled = f"{len(numbers)} frames from {numbers[0]} to {numbers[-1]}"
    title = pooled if len(numbers) > 1 else sample.title(words)
    density = counts / (total * np.diff(edges))
    return _Curve(
        numbers[0], sample.strain, title, 10**edges if is_log else edges, density, left_out
    )


def _left_out_notes(curves: Sequence[_Curve]) -> list[str]:
    left_out = sum((curve.left_out for curve in curves), Counter[str]())
    counts = ", ".join(f"{count} {reason}" for reason, count in left_out.items())
    return [f"left out: {counts}"] if left_out else []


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
    frames: Frames | None = None,
    pool: bool = False,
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
            to draw, as the reference frame on a log scale, are passed over. By default the last,
            or with `pool` all.
        pool: Counts the frames together, in one curve.
        scale: Of the bins. By default log for D²min, shear strain and softness.
        ax: Where to draw; by default on a new figure.
        wording: As for `series`.

    Raises:
        ValueError: For a missing column or frame, a column of text, or nothing to draw.
    """
    choice("scale", scale, ("auto", "log", "linear"))
    if bins < 1:
        raise ValueError(f"histogram: bins is {bins}, but must be at least 1")
    words = Labels(title, **wording)
    source = converted(source)
    is_field = has_frames(source) or isinstance(source, Frame)
    particles, values = (source, None) if is_field else (None, source)
    if frames is None:
        frames = slice(None) if pool else -1
    samples = samples_of("histogram", particles, values, frames, [field] if field else [])
    sample = samples[0]
    if sample.others:
        raise ValueError(f"{sample.place}: a histogram shows one field")
    if sample.is_text:
        raise ValueError(f"{sample.place}: {sample.field} is text, but a histogram needs numbers")
    if scale == "auto":
        scale = "log" if natural_scale(sample) == "log" else "linear"
    # Each curve has bins of its own; densities stay comparable.
    groups = [samples] if pool else ([each] for each in samples)
    curves = [curve for group in groups if (curve := _curve(group, bins, scale == "log", words))]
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
    probability = "probability " + ("per decade" if scale == "log" else "density")
    figure = finish(ax, words(sample.field), probability, words)
    own_title = curves[0].title if len(curves) == 1 else ""
    add_titles(ax, words.typed(words.title, own_title), _left_out_notes(curves))
    return figure
