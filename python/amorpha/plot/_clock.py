"""What a run is drawn against: something that moves on in every frame, so no curve doubles back."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._trajectory import Reals
from ._result import Result

#: A strain that changes by less is still, but for rounding.
_STILL = 1e-9


class Clock(NamedTuple):
    name: str
    values: Reals


def is_steady(strain: Reals) -> bool:
    """Whether it moves one way from each row to the next."""
    steps = np.diff(strain) if len(strain) > 1 else strain
    return bool((steps > _STILL).all() or (steps < -_STILL).all())


def _period(frames: Reals, strain: Reals) -> float | None:
    """In frames, if the strain turns at even intervals. A barostat's noise does not."""
    steps = np.diff(strain)
    moving = np.flatnonzero(np.abs(steps) > _STILL)
    turns = np.flatnonzero(np.diff(np.sign(steps[moving])))
    if len(turns) < 3:
        return None
    # Two frames may lie either side of a turn, at the same strain.
    places = (frames[moving[turns] + 1] + frames[moving[turns + 1]]) / 2
    halves, row = np.diff(places), np.median(np.diff(frames))
    half = float(np.median(halves))
    if half < 2 * row or (np.abs(halves - half) > max(0.1 * half, row * (half > 3 * row))).any():
        return None
    return 2 * float(np.polyfit(np.arange(len(places)), places, 1)[0])


def _cycles(result: Result) -> Reals | None:
    """Counted from frame 0."""
    strain = result["total_strain"]
    frames = result["frame"] if result.among("frame") else np.arange(len(strain), dtype=float)
    period = _period(frames, strain)
    return None if period is None else frames / period


def clock_of(result: Result, against: str | None = None) -> Clock:
    """By default the strain of a steady run, the cycle of an oscillating one, or else the step."""
    has_strain = bool(result.among("total_strain"))
    if against is None and has_strain and is_steady(result["total_strain"]):
        against = "total_strain"
    if against == "accumulated_strain" and not result.among(against):
        return Clock(against, np.cumsum(np.abs(np.diff(result["total_strain"], prepend=0.0))))
    if against in (None, "cycle") and has_strain and not result.among("cycle"):
        if (cycles := _cycles(result)) is not None:
            return Clock("cycle", cycles)
        if against:
            raise ValueError(f"{result.place}: the strain does not oscillate with a fixed period")
    if against is None:
        counters = result.among("step", "timestep", "time", "frame") or ["step"]
        # A run may reset its step, as between minimisations.
        rising = (name for name in counters if (np.diff(result[name]) > 0).all())
        against = next(rising, counters[0])
    return Clock(against, result[against])
