"""Model glasses, quenched from random positions."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from amorpha import glass
from benchmarks.samples import Reals

KOB_ANDERSEN = {(1, 1): (1.0, 1.0), (1, 2): (1.5, 0.8), (2, 2): (0.5, 0.88)}  # ε and σ.


class Glass(NamedTuple):
    positions: Reals
    potential: dict[str, Any]
    particles: dict[str, Any]  #: The cell, and the types or the diameters.
    steps: int  #: Of the quench.

    def call(self, function: Callable[..., Any], **options: Any) -> Callable[[], Any]:
        return partial(function, self.positions, self.potential, **self.particles, **options)


def kob_andersen(count: int, dimension: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """80:20 in space and 65:35 in the plane, at density 1.2."""
    pairs = [
        {"types": types, "epsilon": epsilon, "sigma": sigma, "cutoff": 2.5 * sigma}
        for types, (epsilon, sigma) in KOB_ANDERSEN.items()
    ]
    types = 1 + (np.arange(count) < (0.2 if dimension == 3 else 0.35) * count)
    cell = (count / 1.2) ** (1 / dimension)
    return {"style": "lj_shifted_force", "pairs": pairs}, {"cell": cell, "types": types}


def inverse_power(count: int, dimension: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """Equal numbers of diameters 1 and 1.4."""
    potential = {"style": "ipl_smoothed", "epsilon": 1, "exponent": 10, "reduced_cutoff": 1.48}
    potential |= {"smoothing_order": 3, "nonadditivity": 0}
    cell = (count / (0.82 if dimension == 3 else 0.86)) ** (1 / dimension)
    return potential, {"cell": cell, "diameters": np.resize([1.0, 1.4], count)}


def harmonic(excess: float) -> Callable[[int, int], tuple[dict[str, Any], dict[str, Any]]]:
    """The same diameters, at a packing fraction this far above jamming."""

    def model(count: int, dimension: int) -> tuple[dict[str, Any], dict[str, Any]]:
        diameters = np.resize([1.0, 1.4], count)
        filled = math.pi / (2 * dimension) * (diameters**dimension).sum()
        cell = (filled / ((0.842 if dimension == 2 else 0.647) + excess)) ** (1 / dimension)
        potential = {"style": "soft_sphere", "epsilon": 1, "alpha": 2}
        return potential, {"cell": cell, "diameters": diameters}

    return model


MODELS = {
    "kob-andersen": kob_andersen,
    "inverse-power": inverse_power,
    "harmonic": harmonic(0.1),
    "near-jamming": harmonic(0.005),
    "at-jamming": harmonic(0.0),
}


def quench(model: str, count: int, dimension: int, device: str = "cpu", seed: int = 1) -> Glass:
    potential, particles = MODELS[model](count, dimension)
    positions = particles["cell"] * np.random.default_rng(seed).random((count, dimension))
    relaxed = glass.relax(positions, potential, **particles, device=device)
    return Glass(relaxed.positions, potential, particles, relaxed.steps)
