"""The arguments that say how a genome is scored."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from .._core import evolve as native
from .._scalars import real

#: The terms of the target, each (height, center, width).
Gaussians: TypeAlias = Sequence[Sequence[float]]


def _terms(gaussians: Gaussians) -> list[list[float]]:
    try:
        terms: list[list[float]] = np.array(gaussians, float).reshape(len(gaussians), 3).tolist()
    except (TypeError, ValueError):
        raise ValueError(
            f"gaussians is {gaussians!r}, but must be a list of (height, center, width)"
        ) from None
    return terms


def model_of(
    rules: str, w_max: float | None, k: float | None, gaussians: Gaussians | None
) -> native.Model:
    return native.Model(
        str(rules),
        None if w_max is None else real(w_max, "w_max"),
        None if k is None else real(k, "k"),
        None if gaussians is None else _terms(gaussians),
    )
