"""Moduli along a run, and the vibrational density of states."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from .._arrays import Array
from .._scalars import Path
from ..glass import DensityOfStates
from ._clock import clock_of
from ._figure import TOTAL_COLOR, add_legend, finish_panels, line_style, panels, start_at_zero
from ._labels import Labels, Wording
from ._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

#: GPa and THz in the units that energies, lengths and masses give, by the unit of energy.
_GIGAPASCALS = {"eV": 160.2176634, "kcal/mol": 6.947695}
_TERAHERTZ = {"eV": 98.22695 / math.tau, "kcal/mol": 20.45483 / math.tau}
_NAMES = {
    "shear_modulus": "shear modulus $G$",
    "shear_modulus_xy": "shear modulus $G_{xy}$",
    "bulk_modulus": "bulk modulus $K$",
}


def _factor(words: Labels, factors: Mapping[str, float]) -> float | None:
    return factors.get(words.unit("pe")) if words.unit("x") == "Å" else None


def _loaded_stress(result: Result) -> str:
    """That of the largest strain, or xy if there is none."""
    if len(result.among("total_strain", "strain_component")) < 2:
        return "stress_xy"
    component = result.text("strain_component")[np.argmax(np.abs(result["total_strain"]))]
    return result.among(f"stress_{component}", "stress_xy")[0]


def moduli(
    source: Path | Mapping[str, Array],
    *,
    columns: Sequence[str] | None = None,
    against: str | None = None,
    title: str | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws the stress and the moduli against strain. A frame without moduli leaves a gap.

    Args:
        source: A file from ``amorpha moduli --summary``, or its columns.
        columns: Stresses or moduli, each in a panel. By default the stress that the strain
            loads, the modulus of that shear beside its Born term, and the bulk modulus.
        against: As for `series`.
        wording: As for `series`. With the units "metal" or "real", all are in GPa.
    """
    words, result = Labels(title, **wording), Result(source, "moduli")
    if len(result.among("shear_modulus", "bulk_modulus", "stress_xy")) < 3:
        raise result.not_from("moduli --summary")
    if np.isnan(result["shear_modulus"]).all():
        raise ValueError(f"{result.place}: no frame has moduli")
    clock = clock_of(result, against)
    stress = _loaded_stress(result)
    plane = stress.removeprefix("stress_")
    is_sheared = plane[0] != plane[1] and bool(result.among(f"birch_{plane}_{plane}"))
    shear = f"birch_{plane}_{plane}" if is_sheared else "shear_modulus"
    names = columns or [stress, shear, "bulk_modulus"]
    factor = _factor(words, _GIGAPASCALS)
    scale, unit = (factor, "GPa") if factor else (1.0, words.unit("press"))
    unit = unit.replace("σᵈ", "σ³" if result.among("stress_zz") else "σ²")
    axes, style = panels(len(names)), line_style(len(clock.values))
    for ax, name in zip(axes, names, strict=True):
        ax.plot(clock.values, scale * result[name], color=TOTAL_COLOR, **style)
    if is_sheared and not columns:
        born = scale * result[f"born_{plane}_{plane}"]
        axes[1].plot(clock.values, born, color="C0", **style)
        add_legend(axes[1], axes[1].lines, ["relaxed", "affine (Born)"])
        # Before an event the modulus dives without bound, which would flatten all the rest.
        if np.nanmin(axes[1].lines[0].get_ydata()) < -np.nanmax(born):
            axes[1].set_ylim(-np.nanmax(born), 1.1 * np.nanmax(born))
    known = _NAMES | {stress: rf"stress $\sigma_{{{plane}}}$"}
    known[f"birch_{plane}_{plane}"] = f"modulus $C_{{{plane}{plane}}}$"
    labels = [words(name, known.get(name), unit) for name in names]
    return finish_panels(axes, words(clock.name), labels, words)


def vdos(
    source: Path | DensityOfStates | Mapping[str, Array],
    *,
    title: str | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws the density of states, and below it that over Debye's power of the frequency.

    The band is the standard error that the random vectors leave.

    Args:
        source: A file from ``amorpha vdos``, its columns, or the Python result.
        wording: As for `series`. With the units "metal" or "real", the frequency ν is in THz.
    """
    words, result = Labels(title, **wording), Result(source, "vdos")
    if len(result.among("omega", "dos", "reduced_dos")) < 3:
        raise result.not_from("vdos")
    omega, dos, reduced = result["omega"], result["dos"], result["reduced_dos"]
    error = result["dos_error"] if result.among("dos_error") else np.zeros_like(dos)
    power = min((1, 2), key=lambda power: np.abs(reduced * omega**power - dos).sum())
    factor = _factor(words, _TERAHERTZ)
    scale, symbol = (factor, r"\nu") if factor else (1.0, r"\omega")
    x = scale * omega
    axes = panels(2)
    for ax, weight in zip(axes, (np.ones_like(x), x**-power), strict=True):
        values, spread = weight * dos / scale, weight * error / scale
        ax.fill_between(x, values - spread, values + spread, color="0.8", linewidth=0)
        ax.plot(x, values, color=TOTAL_COLOR, linewidth=1.3)
        start_at_zero(ax)
    axes[0].set_xlim(0.0, x.max() + x.min())
    over = symbol + "^2" * (power == 2)
    units = ("THz", "1/THz", "1/THz" + "²³"[power - 1]) if factor else ("", "", "")
    labels = [
        words("dos", f"$D({symbol})$", units[1]),
        words("reduced_dos", f"$D({symbol})/{over}$", units[2]),
    ]
    return finish_panels(axes, words("omega", f"frequency ${symbol}$", units[0]), labels, words)
