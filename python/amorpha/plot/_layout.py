"""The figure around maps: its panels, and the decimals of their titles."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from ._figure import ONE_COLUMN, TWO_COLUMNS, with_large_labels
from ._scene import Scene

_BAR, _Y_LABELS, _X_LABELS, _TITLE, _NOTE = 0.85, 0.55, 0.5, 0.3, 0.16  # In inches.
_GAP = 0.2  #: After a bar's label, lest it pass for the next panel's.


def map_panels(scene: Scene, rows: int, columns: int, bars: int) -> list[Axes]:
    """Row by row, on a figure of the cell's shape. Each row has room for `bars` colour bars."""
    span = scene.high - scene.low
    room = _Y_LABELS + bars * _BAR + 0.3 * (columns - 1) + _GAP * max(bars - 1, 0)
    is_wide = columns > 1 or span[0] > 2.5 * span[1]
    width = max(((TWO_COLUMNS if is_wide else ONE_COLUMN + 0.3) - room) / columns, 2.0)
    inches = span * min(width / span[0], 3.4 / span[1])
    height = rows * (max(inches[1], 0.3 * inches[0]) + _TITLE) + _X_LABELS
    size = (columns * max(inches[0], 1.5) + room, height + _NOTE * len(scene.notes(0)))
    figure = Figure(figsize=size, layout=ConstrainedLayoutEngine(wspace=0.07 if bars > 1 else 0.02))
    return [with_large_labels(ax) for ax in figure.subplots(rows, columns, squeeze=False).flat]


def decimals_for(scene: Scene) -> int | None:
    """Enough to tell one frame's strain from the next, and the same for all; None if still."""
    values = np.array([strain.value for strain in scene.strains if strain])
    if not values.any():
        return None
    steps = np.abs(np.diff(values))
    step = np.median(steps[steps > 0]) if steps.any() else np.abs(values).max()
    least = int(np.clip(np.ceil(-np.log10(step) - 1e-6), 1, 9))
    return least + int(np.abs(values - values.round(least)).max() > 0.02 * 10.0**-least)
