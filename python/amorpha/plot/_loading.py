"""How far the frames of a file have been strained, and which way their cells should lean.

A result holds each frame's cell as the simulation stored it, flips and all, and may lack frame 0.
The particles' mean deformation gradient then stands witness for what came before.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._trajectory import Frame, Reals

#: The columns that show a shear where there is no cell to go by.
SHEAR_COLUMNS = ("Fxy", "Fxz", "Fyz")
_STILL = 1e-9


class Strain(NamedTuple):
    value: float
    since: str = ""  #: The frame that it counts from, if that is not frame 0.
    is_estimate: bool = False

    def words(self, decimals: int | None = None) -> str:
        digits = f".{2 if self.is_estimate else 4}g" if decimals is None else f".{decimals}f"
        value = round(self.value, 12 if decimals is None else decimals) + 0.0
        text = f"strain {'≈ ' * self.is_estimate}{value:{digits}}".replace("-", "−")
        return f"{text} since {self.since}" if self.since else text


def leading(gradient: NDArray[np.floating[Any]], periodic: Any = True) -> float:
    """The largest entry of F − I along periodic axes, as in a summary."""
    strains = ((gradient - np.eye(len(gradient))) * np.reshape(periodic, (-1, 1))).ravel()
    largest = float(strains[np.argmax(np.abs(strains))])
    return largest if abs(largest) > _STILL else 0.0


def _mean(columns: Mapping[str, Any], name: str) -> tuple[float, float]:
    """Over the valid particles, with its standard error; NaN if there is no such column."""
    values = np.asarray(columns.get(name, [np.nan]))
    if values.dtype.kind != "f":
        return np.nan, np.nan
    is_valid = np.asarray(columns.get("valid", 1) if name in columns else 1) != 0
    values = values[np.isfinite(values) & is_valid]
    if len(values) < 2:
        return np.nan, np.nan
    return float(values.mean()), float(values.std() / np.sqrt(len(values)))


def estimated_shear(columns: Mapping[str, Any]) -> Strain | None:
    """The particles' mean shear, if it stands well clear of their scatter."""
    means = (_mean(columns, name) for name in SHEAR_COLUMNS)
    shears = [mean for mean, error in means if abs(mean) > max(10 * error, _STILL)]
    return Strain(max(shears, key=abs), "the reference", True) if shears else None


def _shear_pairs(frame: Frame) -> list[tuple[int, int]]:
    """(i, j) where cell vector i may gain multiples of vector j, which runs along axis j."""
    lengths = np.linalg.norm(frame.cell, axis=1)
    return [
        (i, j)
        for i, j in permutations(reversed(range(frame.dimension)), 2)
        if frame.periodic[j] and abs(frame.cell[j, j]) > 0.5 * lengths[j]
    ]


def _earlier_flips(first: Frame, start: Reals | None) -> Reals:
    """The integer matrix that undoes the flips before a file's first frame.

    `start` is frame 0's cell by extrapolation: whole periods of tilt in it are flips. Failing that,
    a cell tilted well against its particles' shear has flipped.
    """
    cell, flips = first.unflipped_cell, np.eye(first.dimension)
    for i, j in ((i, j) for i, j in _shear_pairs(first) if i > j):
        mean, error = _mean(first.columns, f"F{'xyz'[j]}{'xyz'[i]}")
        tilt = np.nan if start is None else start[i, j] / start[j, j]
        if abs(tilt - np.round(tilt)) < 1e-4:
            flips[i, j] = -np.round(tilt)
        elif abs(mean) > 10 * error:
            flips[i, j] = np.round(
                (mean * cell[i, i] - cell[i, j]) / cell[j, j] + np.sign(mean) / 4
            )
    return flips


def _witnessed_start(first: Frame, cell: Reals, guesses: list[Reals]) -> Reals | None:
    """The guess at frame 0's cell that gives the particles' mean F, to within its error."""
    axes = "xyz"[: first.dimension]
    means, errors = np.array([[_mean(first.columns, f"F{a}{b}") for a in axes] for b in axes]).T
    misses = []
    for guess in guesses:
        gradient = np.linalg.solve(guess, cell).T
        strain = leading(gradient, first.periodic)
        # Both must lead with the same entry. Plastic flow biases the lesser ones.
        at = [np.argmax(np.abs(f - np.eye(len(axes)))) for f in (means, gradient)]
        allowed = 2 * errors.flat[at] + 0.01 * abs(strain) + _STILL
        miss = (np.abs(means - gradient).flat[at] / allowed).max()
        misses.append(miss if strain and miss < 1 else np.inf)
    return guesses[int(np.argmin(misses))] if min(misses) < np.inf else None


class Loading:
    """From a file's first frame, and if that is not frame 0, its second. Each has its number."""

    def __init__(
        self, first: Frame, number: int, second: Callable[[], tuple[Frame, int] | None]
    ) -> None:
        self._flips, self._since = np.eye(first.dimension), ""
        self._start: Reals | None = first.unflipped_cell
        if np.linalg.det(first.cell) == 0 or not any(first.periodic):
            self._start = None
        elif number > 0 or _mean(first.columns, "Fxy")[1] > _STILL:
            self._look_back(first, number, second())

    def _look_back(self, first: Frame, number: int, second: tuple[Frame, int] | None) -> None:
        """A "frame 0" that has moved has its reference in another file, or has lost its number."""
        cell, start = first.unflipped_cell, None
        if second is not None and second[1] > number:
            change = (second[0].unflipped_cell - cell) / (second[1] - number)
            if np.abs(change).max() > _STILL * np.abs(cell).max():
                start = cell - max(number, 1) * change
                start = start if np.linalg.det(start) * np.linalg.det(cell) > 0 else None
        if np.array_equal(cell, first.cell):
            self._flips = _earlier_flips(first, start)
        cell = self._flips @ cell
        guesses = [np.diag(np.diag(cell))] if np.diag(cell).all() else []
        if start is not None:
            start = self._flips @ start
            # Steady shear that leads back to an upright cell needs no other witness.
            tolerance = 1e-4 * np.abs(cell - start).max()
            if number and guesses and np.allclose(start, guesses[0], 0, tolerance):
                self._start = guesses[0]
                return
            guesses.append(start)
        self._start = _witnessed_start(first, cell, guesses) if guesses else None
        if self._start is None:
            is_start = number == 0 and "frame" in first.columns
            self._start, self._since = cell, "" if is_start else f"frame {number}"

    def strain(self, frame: Frame) -> Strain | None:
        """None if there is no cell that could deform."""
        if self._start is None or self._start.shape != frame.cell.shape:
            return None
        gradient = np.linalg.solve(self._start, self._flips @ frame.unflipped_cell).T
        return Strain(leading(gradient, frame.periodic), self._since)

    def leaning_cell(self, frame: Frame) -> Reals:
        """An equivalent cell that leans the way of the shear, by less than its own length."""
        if self._start is None or self._start.shape != frame.cell.shape:
            return frame.cell
        cell = np.array(self._flips @ frame.unflipped_cell)
        if np.array_equal(cell, frame.cell):
            return frame.cell
        for i, j in _shear_pairs(frame):
            cell[i] -= np.trunc(cell[i, j] / cell[j, j] * (1 + _STILL)) * cell[j]
        return cell
