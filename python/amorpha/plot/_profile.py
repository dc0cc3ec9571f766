"""Draws any result that is a profile: a curve across the cell for each frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .._arrays import Array, on_host
from .._fields import Profile
from .._scalars import Path, choice
from ._clock import clock_of
from ._figure import (
    MOST_PANELS,
    charts,
    curve_colors,
    explain_curves,
    finish_panels,
    spread,
    start_at_zero,
)
from ._labels import Labels, Wording
from ._result import FRAME_KEYS, SLAB_KEYS, Result
from ._selection import Frames, select
from ._series import classes_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _rows_by_frame(result: Result, name: str, frames: Frames | None) -> list[NDArray[np.intp]]:
    numbers = result["frame"] if result.among("frame") else np.zeros(len(result[name]))
    order = np.argsort(numbers, kind="stable")
    numbers, starts = np.unique(numbers[order], return_index=True)
    blocks = np.split(order, starts[1:])
    if frames is not None:
        chosen = select(frames, len(numbers), lambda at: int(numbers[at]), result.place)
        blocks = [blocks[at] for at in chosen]
    blocks = [rows for rows in blocks if (np.abs(result[name][rows]) > 0).any()]
    if not blocks:
        raise ValueError(f"{result.place}: every {name} is zero, as in the reference frame")
    return blocks if frames is not None else [blocks[at] for at in spread(len(blocks))]


def _keys(result: Result, blocks: list[NDArray[np.intp]]) -> tuple[str, list[float]] | None:
    """What tells the curves apart. All frames have a say, as a few would hide an oscillation."""
    if not result.among("frame"):
        return None
    numbers, firsts = np.unique(result["frame"], return_index=True)
    by_frame = {key: result[key][firsts] for key in result.among(*FRAME_KEYS)}
    name, values = clock_of(Result(by_frame, result.place))
    drawn = np.searchsorted(numbers, [result["frame"][rows[0]] for rows in blocks])
    return name, values[drawn].tolist()


def profile(
    source: Path | Profile | Mapping[str, Array],
    *,
    columns: Sequence[str] | None = None,
    frames: Frames | None = None,
    scale: Literal["linear", "log"] = "linear",
    title: str | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws columns against position, each in a panel with one curve for each frame.

    Args:
        source: A file such as ``amorpha strain --profile`` writes, its columns, or an
            `amorpha.Profile` of D²min.
        columns: By default the first four after the keys and the count of particles.
        frames: Numbers in the input of ``amorpha strain``, or a slice. By default up to six,
            evenly spread. Those in which the first column is all zero are passed over.
        scale: Of the vertical axes.
        wording: As for `series`.

    Raises:
        ValueError: If the table is not a profile, a frame is missing, or all values are zero.
    """
    choice("scale", scale, ("linear", "log"))
    if isinstance(source, Profile):
        position, means = on_host(source.positions, "positions"), on_host(source.means, "means")
        source = {"position": position, "mean_d2min": means}
    words, result = Labels(title, **wording), Result(source, "profile")
    is_one_frame = result.shape == "curve" and result.among("x", "y", "z", "position")
    if result.shape != "profile" and not is_one_frame:
        raise result.not_from("strain --profile")
    axis = (result.among(*SLAB_KEYS) or result.others(*FRAME_KEYS))[0]
    by_class = tuple(f"_{name}" for name in classes_of(result))
    values = result.others(axis, *FRAME_KEYS, "particles")
    names = columns or [name for name in values if not name.endswith(by_class)][:MOST_PANELS]
    blocks = _rows_by_frame(result, names[0], frames)
    keys = _keys(result, blocks)
    colors = ["C0"] if keys is None else curve_colors(keys[1])

    panels = charts(len(names))
    for panel, name in zip(panels, names, strict=True):
        for rows, color in zip(blocks, colors, strict=True):
            panel.plot(result[axis][rows], result[name][rows], color=color, linewidth=1.6)
        if scale == "log":
            panel.set_yscale(scale)
        elif panel.dataLim.ymin >= 0:
            start_at_zero(panel)
    if keys is not None:
        explain_curves(panels, keys[1], words(keys[0]))
    return finish_panels(panels, words(axis), [*map(words, names)], words)
