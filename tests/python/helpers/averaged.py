"""What averaging over windows should make of a made-up shear run."""

import copy

import numpy as np


def averaged_run(shear_run, size, kept=None):
    """A copy whose fractional coordinates are the means over each whole window of `kept` frames.

    The other frames are NaN.
    """
    kept = list(range(len(shear_run.cells))) if kept is None else kept
    fractions = shear_run.positions @ np.linalg.inv(shear_run.cells)
    result = copy.copy(shear_run)
    result.positions = np.full_like(fractions, np.nan)
    for first in range(len(kept) - size + 1):
        window = kept[first : first + size]
        center = window[(size - 1) // 2]
        result.positions[center] = fractions[window].mean(axis=0) @ shear_run.cells[center]
    return result
