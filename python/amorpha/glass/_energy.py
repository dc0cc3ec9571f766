"""The energy and its derivatives at any configuration."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._arrays import Array, Home, as_array, on_host
from .._core import glass as native
from .._describe import summarized
from .._inputs import Periodic
from .._results import components
from .._trajectory import Reals
from ..sparse import Matrix
from ._solid import Configuration, Potential, Solid, Tabulated, voigt_labels


@summarized
@dataclass(frozen=True, eq=False, kw_only=True)
class Energy(Tabulated):
    """The energy, forces and stress of a configuration, from `energy`.

    Tensors are in `voigt_order`, and tension is positive.
    """

    total: float
    stress: Reals = field(repr=False)  #: NaN if the cell has no extent along an open axis.
    pressure: float
    max_force_component: float
    energies: Array = field(repr=False)  #: (n,): half of each pair's, and any embedding energy.
    forces: Array = field(repr=False)  #: (n, dim)
    virials: Array = field(repr=False)  #: (n, strains): LAMMPS's stress/atom, as an energy.
    stresses: Array = field(repr=False)  #: Those over the volume per particle.
    pressures: Array = field(repr=False)  #: (n,), of `stresses`.
    von_mises: Array = field(repr=False)  #: (n,), of `stresses`.

    @property
    def voigt_order(self) -> tuple[str, ...]:
        """The tensors' components: xx, yy, zz, yz, xz, xy, or in two dimensions xx, yy, xy."""
        return voigt_labels(len(self.stress))

    def _summary(self) -> dict[str, Any]:
        row = {"energy": self.total, "max_force_component": self.max_force_component}
        means = {f"mean_stress_{label}": self.stress[k] for k, label in enumerate(self.voigt_order)}
        return row | {"mean_pressure": self.pressure} | means

    def _fields(self) -> dict[str, Array]:
        columns = {"potential_energy": self.energies, "pressure": self.pressures}
        columns["von_mises_stress"] = self.von_mises
        for name, tensors in (("stress", self.stresses), ("virial", self.virials)):
            parts = zip(self.voigt_order, on_host(tensors, name).T, strict=True)
            columns |= {f"{name}_{label}": part for label, part in parts}
        return columns | components("force_{}", self.forces)


def energy(
    positions: Configuration,
    potential: Potential,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    types: Array = None,
    diameters: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Energy:
    """The energy, forces and stress of the whole and of each particle, without a kinetic part.

    The configuration need not be at a minimum, and may have open axes. The arguments are those of
    `moduli`.
    """
    solid = Solid(positions, potential, cell, periodic, types, diameters, device, threads)
    return Energy(**solid.give(native.energy(*solid.arguments)))


def hessian(
    positions: Configuration,
    potential: Potential,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    types: Array = None,
    diameters: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Matrix:
    """The energy's second derivatives as a block matrix; ``to_scipy()`` gives a ``bsr_array``.

    Row ``dim * i + a`` is axis a of particle i. The configuration need not be at a minimum, and
    rattlers keep their pairs. An EAM potential also couples atoms that share a neighbour, which
    takes eight times the blocks. The arguments are those of `moduli`.
    """
    solid = Solid(positions, potential, cell, periodic, types, diameters, device, threads)
    return Matrix(native.hessian(*solid.arguments), Home.of(solid.given.positions), threads)


def hessian_product(
    positions: Configuration,
    potential: Potential,
    vectors: Array,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    types: Array = None,
    diameters: Array = None,
    device: object = None,
    threads: int | None = None,
) -> Array:
    """`hessian` times an (n, dim) displacement or each of (count, n, dim). Nothing is assembled."""
    solid = Solid(positions, potential, cell, periodic, types, diameters, device, threads)
    vectors = as_array(vectors, "vectors")
    if vectors.ndim not in (2, 3):
        shape = tuple(vectors.shape)
        raise ValueError(f"vectors has shape {shape}, but must be (n, dim) or (count, n, dim)")
    stack = solid.placement.take(
        vectors[None] if vectors.ndim == 2 else vectors, "float64", "vectors"
    )
    products = solid.placement.give(native.hessian_product(*solid.arguments, stack))
    return products[0] if vectors.ndim == 2 else products
