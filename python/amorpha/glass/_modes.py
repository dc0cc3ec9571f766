"""The Fourier modes of particles."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._arrays import Array, Placement
from .._core import glass as native
from .._describe import summarized
from .._inputs import Particles, Periodic, framed, has_own_cell
from .._results import DataFrame, components, data_frame
from .._scalars import real
from .._supply import sample_of
from .._trajectory import Frame


@summarized
class DensityModes(NamedTuple):
    """The Fourier amplitudes of the density, from `density_modes`."""

    q: Array  #: (m, dim), Cartesian. ``q[::-1]`` is ``-q``.
    amplitude: Array  #: (m,), complex.

    def to_pandas(self) -> DataFrame:
        """A row for each wavevector: qx, qy, qz and amplitude."""
        return data_frame(components("q{}", self.q) | {"amplitude": self.amplitude})


def periodic_sample_of(
    source: Array | Frame, cell: Any, periodic: Periodic | None, types: Array = None
) -> Particles:
    """Open space has no wavevectors."""
    source = framed(source, cell)
    given = sample_of(source, cell, periodic, types=types)
    if cell is None and not has_own_cell(source):
        raise ValueError("a cell is needed, as the wavevectors are those of its reciprocal lattice")
    return given


def density_modes(
    positions: Array | Frame,
    cell: Any = None,
    qmax: float | None = None,
    *,
    weights: Array = None,
    tolerance: float = 1e-6,
    device: object = None,
    threads: int | None = None,
) -> DensityModes:
    """Σⱼ fⱼ exp(−i q·xⱼ) for every q of the cell's reciprocal lattice with 0 < |q| ≤ qmax.

    Args:
        positions: (n, 2) or (n, 3), or a frame.
        cell: Periodic: its vectors as rows, or its lengths. None takes the frame's.
        qmax: Required.
        weights: The real fⱼ; 1 by default.
        tolerance: Of each phase factor, from 1e-13 to 0.1. In a disordered sample, an amplitude
            is then off by about tolerance · √Σfⱼ² or less.
    """
    if qmax is None:
        raise ValueError("qmax is needed, as in density_modes(frame, qmax=3)")
    given = periodic_sample_of(positions, cell, None)
    placement = Placement(given.positions, device, threads)
    results = native.density_modes(
        placement.executor,
        given.placed(placement),
        given.take(placement, weights, "float64", "weights"),
        real(qmax, "qmax"),
        real(tolerance, "tolerance"),
    )
    return DensityModes(*map(placement.give, results))
