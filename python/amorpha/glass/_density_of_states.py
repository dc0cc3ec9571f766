"""The distribution of a solid's vibrational frequencies."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .._arrays import Array
from .._core import glass as native
from .._inputs import Periodic
from .._results import DataFrame, data_frame
from .._scalars import integer, real
from .._trajectory import Reals
from ._elasticity import Preconditioner, elastic_options
from ._solid import Configuration, Potential, Solid


class DensityOfStates(NamedTuple):
    """The vibrational spectrum, from `density_of_states`.

    The arrays are NumPy's, with an entry for each bin.
    """

    omega: Reals  #: The angular frequency in the bin's middle.
    dos: Reals  #: D(ω): the share of the modes in the bin, over its width.
    dos_error: Reals  #: The standard error that the random vectors leave.
    reduced_dos: Reals  #: D(ω)/ω^(dim − 1), which shows the boson peak.
    highest_frequency: float  #: No mode is above it, and one is within about 1%.
    n_modes: int  #: All but the rigid motions and those of rattlers.

    def to_pandas(self) -> DataFrame:
        """The table of ``amorpha vdos``."""
        return data_frame({name: getattr(self, name) for name in self._fields[:4]})


def density_of_states(
    positions: Configuration,
    potential: Potential,
    *,
    masses: Array = None,
    moments: int = 1000,
    vectors: int = 16,
    seed: int = 0,
    bins: int = 200,
    max_frequency: float | None = None,
    cell: Any = None,
    periodic: Periodic | None = None,
    types: Array = None,
    diameters: Array = None,
    force_tolerance: float | None = None,
    min_overlap: float | None = None,
    rtol: float = 1e-10,
    max_iterations: int = 100_000,
    preconditioner: Preconditioner = "auto",
    device: object = None,
    threads: int | None = None,
) -> DensityOfStates:
    """The vibrational density of states of a minimum, from Chebyshev moments of its Hessian.

    The other arguments and the errors are those of `moduli`.

    Args:
        masses: By default an EAM file's, or else 1.
        moments: The resolution is about π/(2 moments) of the highest frequency.
        vectors: Random ones, which estimate the trace. With n · dim of them it is exact.
        seed: Of those.
        max_frequency: Where the bins end. By default they hold all modes.
    """
    solid = Solid(positions, potential, cell, periodic, types, diameters, device, threads)
    options = elastic_options(force_tolerance, min_overlap, rtol, max_iterations, preconditioner)
    solid.warn_of_jump()
    spectrum = native.SpectrumOptions(
        integer(moments, "moments"),
        integer(vectors, "vectors"),
        integer(seed, "seed"),
        integer(bins, "bins"),
        None if max_frequency is None else real(max_frequency, "max_frequency"),
    )
    found = native.density_of_states(*solid.arguments, spectrum, solid.masses(masses), options)
    curves: dict[str, Any] = {name: np.array(found[name]) for name in DensityOfStates._fields[:4]}
    return DensityOfStates(**found | curves)
