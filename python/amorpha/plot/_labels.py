"""The words on a picture: the names of columns, their units, and what the user puts instead."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypedDict

from ._units import Units, unit_of, unit_system

_REDUCTIONS = {
    "mean": "mean",
    "median": "median",
    "sum": "summed",
    "min": "least",
    "max": "largest",
}
_ORDER_PARAMETERS = {
    "q{}": "$q_{#}$",
    "q{}_average": r"$\bar q_{#}$",
    "psi{}": r"$|\psi_{#}|$",
    "psi{}_angle": r"$\arg\,\psi_{#}$",
    "psi{}_average": r"$|\bar\psi_{#}|$",
    "psi{}_average_angle": r"$\arg\,\bar\psi_{#}$",
}
_QUANTITIES = {
    "d2min": r"$D^2_\mathrm{min}$",
    "shear_strain": "local shear strain",
    "volumetric_strain": "local volumetric strain",
    "total_strain": "total strain",
    "cell_strain": "strain since the reference frame",
    "accumulated_strain": "accumulated strain",
    "participation_ratio": "participation ratio",
    "largest_cluster": "size of largest cluster",
    "clustered_particles": "particles in clusters",
    "gyration_radius": "radius of gyration",
    "stress_drop": "stress drop",
    "msd": "MSD",
    "fs": "$F_s(q, t)$",
    "chi4": r"$\chi_4(t)$",
    "alpha2": r"$\alpha_2(t)$",
    "potential_energy": "potential energy",
    "von_mises_stress": "von Mises stress",
    "local_bulk_modulus": "local bulk modulus",
    "local_shear_modulus": "local shear modulus",
    "local_shear_modulus_xy": "local shear modulus $G_{xy}$",
    "nonaffine_shear_modulus": "non-affine shear modulus",
    "nonaffine_shear_modulus_xy": "non-affine part of $G_{xy}$",
    "volume": "volume",
    "faces": "faces",
    "temp": "temperature",
    "press": "pressure",
    **{f"nonaffine_{axis}": f"non-affine displacement along ${axis}$" for axis in "xyz"},
    **{f"{t}{i}{j}": f"${t}_{{{i}{j}}}$" for t in "FHERUp" for i in "xyz" for j in "xyz"},
    **{f"q{axis}": f"$q_{axis}$" for axis in "xyz"},
    **{
        name.format(degree): symbol.replace("#", str(degree))
        for name, symbol in _ORDER_PARAMETERS.items()
        for degree in range(1, 21)
    },
    **{letter: f"${letter}$" for letter in "xyzrqgS"},
}


class Wording(TypedDict, total=False):
    """The keywords that pictures of particles and of their tables share."""

    #: A style of LAMMPS, such as "metal", or units by dimension, as in {"length": "µm"}.
    units: Units | None
    #: Words for columns, types and classes, as in {"d2min": "plastic motion", "1": "Cu"}.
    labels: Mapping[str, str] | None
    xlabel: str | None
    ylabel: str | None  #: Of the first panel.
    math: bool  #: Whether the title and these words may hold matplotlib's $mathematics$.


def plain(text: str) -> str:
    """Keeps matplotlib from reading a user's text as mathematics, and SVG from control codes."""
    return _printable(text).replace("$", r"\$")


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def vector_name(vector: str) -> str:
    """In words, if it is one that amorpha writes."""
    if strain := re.fullmatch(r"nonaffine_([xyz]{2})", vector):
        return f"non-affine displacement per ${strain[1]}$ strain"
    if mode := re.fullmatch(r"mode_(\d+)", vector):
        return f"displacement in mode {mode[1]}"
    names = {"nonaffine": "non-affine displacement", "dipole": "response to the dipole"}
    return names.get(vector) or plain(vector)


def number(value: float, digits: int = 4) -> str:
    """With a true minus sign, and whole numbers in full."""
    return (f"{value:.{digits}g}" if value % 1 else f"{value + 0:.0f}").replace("-", "−")


@dataclass(frozen=True)
class Labels:
    title: str | None = None
    units: Units | None = None
    labels: Mapping[str, str] | None = None
    xlabel: str | None = None
    ylabel: str | None = None
    math: bool = False

    def __post_init__(self) -> None:
        unit_system(self.units)

    def typed(self, text: str | None, otherwise: str = "") -> str:
        """The user's text, if there is any."""
        if text is None:
            return otherwise
        if not self.math:
            return plain(text)
        from matplotlib.mathtext import MathTextParser

        try:
            for line in _printable(text).split("\n"):
                MathTextParser("path").parse(line or " ")
        except ValueError as fault:
            cause = str(fault).strip().rpartition("\n")[2]
            raise ValueError(f"matplotlib cannot set {text!r} as mathematics: {cause}") from None
        return _printable(text)

    def given(self, name: str, otherwise: str) -> str:
        return self.typed((self.labels or {}).get(name), otherwise)

    def unit(self, column: str) -> str:
        return plain(unit_of(column, unit_system(self.units)))

    def name(self, column: str) -> str:
        """Without its unit."""
        reduction, _, reduced = column.partition("_")
        if reduction in _REDUCTIONS and reduced in _QUANTITIES:
            return f"{_REDUCTIONS[reduction]} {_QUANTITIES[reduced]}"
        if reduction == "coarse" and reduced:
            return f"coarse-grained {self.name(reduced)}"
        if share := re.fullmatch(r"share_(.+)_above_([-+.\de]+)", column):
            return f"share with {self.name(share[1])} > {share[2]}"
        return _QUANTITIES.get(column) or vector_name(column)

    def __call__(self, column: str, name: str | None = None, unit: str | None = None) -> str:
        """An axis's label: the user's, or else the name and the unit."""
        unit = self.unit(column) if unit is None else unit
        return self.given(column, (name or self.name(column)) + (f" ({unit})" if unit else ""))

    def amount(self, value: float, column: str, digits: int = 4) -> str:
        return f"{number(value, digits)} {self.unit(column)}".strip()

    def group(self, name: str, noun: str = "") -> str:
        """A type or a class. The noun explains a bare number."""
        if re.fullmatch(r"\d+(-\d+){2,}", name):
            return self.given(name, rf"$\langle {name.replace('-', '{,}')} \rangle$")
        return self.given(name, f"{noun} {name}".strip() if name.isdigit() else plain(name))
