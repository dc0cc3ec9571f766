"""The harmonic response of a configuration: moduli, force dipoles and modes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from .._arrays import Array, on_host
from .._core import glass as native
from .._describe import summarized
from .._inputs import Periodic
from .._results import components
from .._scalars import choice, integer, real
from .._trajectory import Reals
from ._solid import Configuration, Potential, Solid, Tabulated, voigt_labels

Preconditioner: TypeAlias = Literal["auto", "block-jacobi", "multigrid"]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Solved(Tabulated):
    preconditioner: str
    iterations: int
    residual: float  #: The largest relative one, recomputed from the result.


@summarized
@dataclass(frozen=True, eq=False, kw_only=True)
class Moduli(_Solved):
    """The stress and the elastic tensors of a solid, from `moduli`.

    Tensors are NumPy arrays in `voigt_order`, with no factors of 2.
    """

    volume: float
    n_pairs: int  #: Within their cutoff, and without a rattler.
    n_zero_modes: int  #: The rigid motions of each cluster, and dim for each rattler.
    max_force_component: float
    energy: float
    stress: Reals = field(repr=False)  #: Tension is positive.
    pressure: float
    born: Reals = field(repr=False)
    nonaffine: Reals = field(repr=False)  #: With its sign.
    total: Reals = field(repr=False)  #: ``born + nonaffine``
    stress_term: Reals = field(repr=False)
    birch: Reals = field(repr=False)  #: ``total + stress_term``: stress (row) by strain (column).
    bulk_modulus: float
    shear_modulus_xy: float
    shear_modulus: float  #: Averaged over all orientations.
    rattlers: Array = field(repr=False)  #: (n,) flags.
    nonaffine_displacements: Array = field(repr=False)  #: (strains, n, dim), per unit strain.
    nonaffine_displacement_norms: Reals = field(repr=False)

    @property
    def voigt_order(self) -> tuple[str, ...]:
        """The tensors' components: xx, yy, zz, yz, xz, xy, or in two dimensions xx, yy, xy."""
        return voigt_labels(len(self.stress))

    def _summary(self) -> dict[str, Any]:
        rattlers, order = on_host(self.rattlers, "rattlers"), self.voigt_order
        row: dict[str, Any] = {"n_particles": len(rattlers), "volume": self.volume}
        row |= {"n_pairs": self.n_pairs, "n_rattlers": rattlers.sum()}
        numbers = "max_force_component energy pressure bulk_modulus shear_modulus_xy shear_modulus"
        row |= {name: getattr(self, name) for name in numbers.split()}
        row |= {f"stress_{label}": self.stress[a] for a, label in enumerate(order)}
        for name in ("born", "nonaffine", "total", "birch"):
            for (a, b), value in np.ndenumerate(getattr(self, name)):
                if a <= b or name == "birch":  # The others are symmetric.
                    row[f"{name}_{order[a]}_{order[b]}"] = value
        return row

    def _fields(self) -> dict[str, Array]:
        columns = {"rattler": self.rattlers}
        for label, moves in zip(self.voigt_order, self.nonaffine_displacements, strict=True):
            columns |= components(f"nonaffine_{label}_{{}}", moves)
        return columns


@summarized
@dataclass(frozen=True, eq=False, kw_only=True)
class DipoleResponse(_Solved):
    """How a solid responds to a pair of forces, from `dipole_response`."""

    rows: tuple[int, int]
    displacements: Array = field(repr=False)  #: (n, dim), without rigid motions.
    compliance: float  #: The growth of the pair's distance.
    response_norm: float

    def _summary(self) -> dict[str, Any]:
        return {"dipole_compliance": self.compliance, "dipole_response_norm": self.response_norm}

    def _fields(self) -> dict[str, Array]:
        return components("dipole_{}", self.displacements)


@summarized
@dataclass(frozen=True, eq=False, kw_only=True)
class Modes(_Solved):
    """The lowest vibrational modes, from `soft_modes`."""

    eigenvalues: Reals  #: Squared angular frequencies, rising.
    is_stable: bool  #: None is below 0 by more than the remaining forces explain.
    participation_ratios: Reals
    vectors: Array = field(repr=False)  #: (modes, n, dim): unit eigenvectors of Hᵢⱼ/√(mᵢ mⱼ).
    #: (n,): Σ |vᵢ|²/(mᵢ λ) over the modes with λ > 0. It correlates with later rearrangements.
    softness: Array = field(repr=False)

    def _summary(self) -> dict[str, Any]:
        lists = {"eigenvalue": self.eigenvalues, "participation_ratio": self.participation_ratios}
        return {f"{name}_{k}": x for name, own in lists.items() for k, x in enumerate(own, 1)}

    def _fields(self) -> dict[str, Array]:
        columns = {"softness": self.softness}
        for k, vector in enumerate(self.vectors, 1):
            columns |= components(f"mode_{k}_{{}}", vector)
        return columns


def elastic_options(
    force_tolerance: float | None,
    min_overlap: float | None,
    rtol: float,
    max_iterations: int,
    preconditioner: str,
) -> native.ElasticOptions:
    choice("preconditioner", preconditioner, ("auto", "block-jacobi", "multigrid"))
    return native.ElasticOptions(
        None if force_tolerance is None else real(force_tolerance, "force_tolerance"),
        None if min_overlap is None else real(min_overlap, "min_overlap"),
        real(rtol, "rtol"),
        integer(max_iterations, "max_iterations"),
        native.Preconditioner.__members__.get(preconditioner.replace("-", "_")),
    )


def moduli(
    positions: Configuration,
    potential: Potential,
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
) -> Moduli:
    """The stress and the elastic tensors of a configuration at a minimum of its energy.

    Args:
        positions: (n, 2) or (n, 3), a frame, or what `relax` gave.
        potential: A JSON file, or its object as a dict, such as
            ``{"style": "eam/fs", "file": "CuZr_mm.eam.fs", "elements": ["Cu", "Zr"]}``.
        cell: Its vectors as rows, or its lengths. Like `periodic`, `types` and `diameters`, it is
            the frame's by default.
        force_tolerance: The largest force component of a minimum. By default it is 1e-6 of the
            root-mean-square force of a pair, or what rounding leaves if that is more.
        min_overlap: In finding rattlers, a pair is a contact if 1 − r/cutoff is over this. By
            default it is 0, and for soft spheres what gives ten times the largest force component.
        rtol: The relative residual of each solve, or what rounding leaves if that is more.

    Raises:
        NotAtMinimumError, UnstableError, NotConvergedError
    """
    solid = Solid(positions, potential, cell, periodic, types, diameters, device, threads)
    options = elastic_options(force_tolerance, min_overlap, rtol, max_iterations, preconditioner)
    solid.warn_of_jump()
    return Moduli(**solid.give(native.moduli(*solid.arguments, options)))


def dipole_response(
    positions: Configuration,
    potential: Potential,
    rows: int | tuple[int, int],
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
) -> DipoleResponse:
    """The displacements when unit forces push a pair apart.

    `rows` are those of two particles that interact, or of one, whose nearest neighbour is then the
    other. The other arguments and the errors are those of `moduli`.
    """
    pair = [integer(row, "a row") for row in np.ravel(np.array(rows, dtype=object))]
    if len(pair) not in (1, 2):
        raise ValueError(f"rows is {rows!r}, but must be one row or two")
    solid = Solid(positions, potential, cell, periodic, types, diameters, device, threads)
    options = elastic_options(force_tolerance, min_overlap, rtol, max_iterations, preconditioner)
    second = pair[1] if len(pair) == 2 else None
    fields = native.dipole_response(*solid.arguments, pair[0], second, options)
    return DipoleResponse(**solid.give(fields))


def soft_modes(
    positions: Configuration,
    potential: Potential,
    count: int = 10,
    *,
    masses: Array = None,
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
) -> Modes:
    """The lowest `count` modes after each cluster's rigid motions, or all if there are fewer.

    A negative eigenvalue is returned as it is. By default `masses` are an EAM file's, or else 1.
    A mode's residual, |H v − λ v|/λ, is at most 1000 `rtol` and 1e-4, or what rounding leaves. The
    other arguments are those of `moduli`.

    Raises:
        NotAtMinimumError, NotConvergedError
    """
    solid = Solid(positions, potential, cell, periodic, types, diameters, device, threads)
    fields = native.soft_modes(
        *solid.arguments,
        integer(count, "count"),
        solid.masses(masses),
        elastic_options(force_tolerance, min_overlap, rtol, max_iterations, preconditioner),
    )
    return Modes(**solid.give(fields))
