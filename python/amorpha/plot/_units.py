"""The unit of each column, in LAMMPS's styles or the user's own."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TypeAlias

Units: TypeAlias = str | Mapping[str, str]

DIMENSIONS = ("length", "time", "stress", "energy", "temperature")
STYLES = {
    "lj": ("σ", "τ", "ε/σᵈ", "ε", "ε/k"),
    "metal": ("Å", "ps", "bar", "eV", "K"),
    "real": ("Å", "fs", "atm", "kcal/mol", "K"),
    "si": ("m", "s", "Pa", "J", "K"),
    "cgs": ("cm", "s", "dyn/cm²", "erg", "K"),
    "electron": ("bohr", "fs", "Pa", "hartree", "K"),
    "micro": ("µm", "µs", "kPa", "fJ", "K"),
    "nano": ("nm", "ns", "MPa", "zJ", "K"),
}
#: Papers on solids give these in GPa.
GIGAPASCALS = {"bar": 1e-4, "atm": 1.01325e-4}

_COLUMNS = {
    r"[xyz]0?|r|position|gyration_radius|radius|diameter|nonaffine(_[xyz])?": "{length}",
    r"d2min|msd": "{length}²",
    r"q[xyz]?|probability": "1/{length}",
    r"time": "{time}",
    r"(change_)?(press|p[xyz]{2})|stress_drop": "{stress}",
    r"(local|nonaffine)_(shear|bulk)_modulus(_xy)?|von_mises_stress": "{energy}/{length}ᵈ",
    r"potential_energy|pe|ke|poteng|kineng|toteng|etotal|enthalpy": "{energy}",
    r"temp": "{temperature}",
}


def unit_system(units: Units | None) -> dict[str, str]:
    """Units by dimension. Text is a style, pairs or both, as in "metal" or "lj,length=d"."""
    system: dict[str, str] = {}
    parts = units.split(",") if isinstance(units, str) else []
    for part in parts:
        dimension, is_pair, unit = (word.strip() for word in part.partition("="))
        if not is_pair and dimension in STYLES:
            system |= zip(DIMENSIONS, STYLES[dimension], strict=True)
        else:
            system[dimension if is_pair else part + "="] = unit
    system |= units if isinstance(units, Mapping) else {}
    if not system.keys() <= set(DIMENSIONS):
        raise ValueError(
            f"units is {units!r}, but must be one of {', '.join(STYLES)}, or pairs such as "
            f"length=nm for any of {', '.join(DIMENSIONS)}"
        )
    return system


def unit_of(column: str, system: Mapping[str, str]) -> str:
    """Empty if it has none, or none that is known. A reduction has its column's."""
    for pattern, unit in _COLUMNS.items():
        if re.fullmatch(rf"((mean|median|sum|min|max|coarse)_)?({pattern})", column):
            try:
                return unit.format_map({name: text for name, text in system.items() if text})
            except KeyError:
                break
    return ""
