"""How stiff a solid is around each particle."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._arrays import Array, on_host
from .._core import glass as native
from .._describe import summarized
from .._inputs import Periodic
from .._scalars import real
from ._elasticity import Preconditioner, elastic_options
from ._solid import Configuration, Potential, Solid, Tabulated


@summarized
@dataclass(frozen=True, eq=False, kw_only=True)
class LocalModuli(Tabulated):
    """The elastic moduli around each particle, from `local_moduli`.

    Each array is (n,), in the units of a modulus.
    """

    radius: float
    bulk_modulus: Array = field(repr=False)
    shear_modulus: Array = field(repr=False)  #: Averaged over all orientations.
    shear_modulus_xy: Array = field(repr=False)
    #: n times the particle's share of the non-affine term. It is not coarse-grained.
    nonaffine_shear_modulus: Array = field(repr=False)
    nonaffine_shear_modulus_xy: Array = field(repr=False)

    def _summary(self) -> dict[str, Any]:
        return {f"mean_{name}": on_host(x, name).mean() for name, x in self._fields().items()}

    def _fields(self) -> dict[str, Array]:
        return {
            "local_bulk_modulus": self.bulk_modulus,
            "local_shear_modulus": self.shear_modulus,
            "local_shear_modulus_xy": self.shear_modulus_xy,
            "nonaffine_shear_modulus": self.nonaffine_shear_modulus,
            "nonaffine_shear_modulus_xy": self.nonaffine_shear_modulus_xy,
        }


def local_moduli(
    positions: Configuration,
    potential: Potential,
    radius: float | None = None,
    *,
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
) -> LocalModuli:
    """The slope of the stress around each particle against the cell's strain, with all relaxed.

    The other arguments and the errors are those of `moduli`.

    Args:
        radius: Stresses are averaged with the weights (1 − r²/radius²)². By default it is three
            particle spacings. With 0, the means over the particles are the whole's moduli.
    """
    solid = Solid(positions, potential, cell, periodic, types, diameters, device, threads)
    options = elastic_options(force_tolerance, min_overlap, rtol, max_iterations, preconditioner)
    solid.warn_of_jump()
    reach = None if radius is None else real(radius, "radius")
    return LocalModuli(**solid.give(native.local_moduli(*solid.arguments, reach, options)))
