"""Stress against strain, beside mean D²min."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from .._arrays import Array
from .._scalars import Path, choice
from .._trajectory import Reals
from ._clock import Clock, clock_of
from ._figure import (
    TOTAL_COLOR,
    add_legend,
    charts,
    curve_scale,
    figure_of,
    finish_panels,
    line_style,
    start_at_zero,
)
from ._labels import Labels, Wording
from ._result import Result
from ._series import draw_with_classes
from ._units import GIGAPASCALS

if TYPE_CHECKING:
    from typing_extensions import Unpack

_PRESSURES = ("pxy", "pxz", "pyz", "pxx", "pyy", "pzz", "press")


def stress_unit(words: Labels, result: Result) -> tuple[float, str]:
    """The factor on the log's stresses, and the unit that they then have."""
    unit = words.unit("press")
    if result.among("cell_Fyy", "y"):
        unit = unit.replace("σᵈ", "σ³" if result.among("cell_Fzz", "z") else "σ²")
    return (GIGAPASCALS[unit], "GPa") if unit in GIGAPASCALS else (1.0, unit)


def _loaded_pressure(result: Result) -> str:
    """The column of the log that goes with the largest strain of the cell."""
    strains: dict[str, float] = {}
    for name in (name for name in result.names if re.fullmatch("cell_F[xyz]{2}", name)):
        a, b = sorted(name[-2:])
        size = float(np.abs(result[name] - (a == b)).sum())
        strains[f"p{a}{b}"] = max(size, strains.get(f"p{a}{b}", 0.0))
    logged = result.among(*_PRESSURES)
    if not logged:
        raise ValueError(
            f"{result.place}: there is no stress, such as pxy; run amorpha strain with --summary "
            "and --log, or name a column of stress"
        )
    if max(strains.values(), default=0.0) < 1e-9:
        return logged[0]
    if (loaded := max(strains, key=strains.__getitem__)) not in logged:
        raise ValueError(
            f"{result.place}: the strain loads {loaded}, but the log has only {', '.join(logged)}; "
            f"add {loaded} to its thermo_style, or name a column of stress"
        )
    return loaded


def _stress_of(result: Result, column: str, words: Labels) -> tuple[Reals, str]:
    """LAMMPS logs the pressure tensor, which is minus the stress."""
    factor, unit = stress_unit(words, result)
    if column not in _PRESSURES:
        return result[column], words(column)
    name = "mean stress" if column == "press" else rf"stress $\sigma_{{{column[1:]}}}$"
    return -factor * result[column], words(column, name, unit)


def _draw_loops(ax: Axes, strain: Reals, stresses: Reals, clock: Clock, words: Labels) -> None:
    """The colour tells each pass through a strain from the others."""
    points = np.column_stack([strain, stresses])
    colors = curve_scale(clock.values.tolist())
    segments = np.stack([points[:-1], points[1:]], axis=1)
    shades = colors.to_rgba((clock.values[:-1] + clock.values[1:]) / 2)
    ax.add_collection(LineCollection([*segments], colors=shades, linewidths=1, capstyle="round"))
    ax.autoscale_view()
    figure_of(ax).colorbar(colors, ax=ax, label=words(clock.name), pad=0.02)


def stress(
    source: Path | Mapping[str, Array],
    *,
    stress: str | None = None,
    field: str = "mean_d2min",
    against: str | None = None,
    scale: Literal["auto", "linear", "log"] = "auto",
    title: str | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws stress against strain, and mean D²min for all particles and each class.

    A strain that turns back gives loops, coloured by cycle or step.

    Args:
        source: A file from ``amorpha strain --summary --log``, or its columns.
        stress: Its column. By default the pressure that the cell's largest strain loads. LAMMPS's
            pressures, such as "pxy", change sign, and from bar or atm they become GPa.
        field: The column of the second panel.
        against, wording: As for `series`.
        scale: Of the second panel. By default log if some frames stand far above the quiet ones.
    """
    choice("scale", scale, ("auto", "linear", "log"))
    words, result = Labels(title, **wording), Result(source, "stress")
    stresses, stress_label = _stress_of(result, stress or _loaded_pressure(result), words)
    clock = clock_of(result, against)
    steps = np.diff(result["total_strain"]) if result.among("total_strain") else np.zeros(1)
    has_loops = against is None and min(steps.max(initial=0), -steps.min(initial=0)) > 1e-6
    first, second = charts(1, 2, sharex=False) if has_loops else charts(2)
    if has_loops:
        _draw_loops(first, result["total_strain"], stresses, clock, words)
    else:
        style = line_style(len(stresses))
        first.plot(clock.values, stresses, color=TOTAL_COLOR, **style)
        if not (stresses < 0).any():
            start_at_zero(first)
    if draw_with_classes(second, clock.values, result, field, words):
        add_legend(second, second.lines)
    values = np.concatenate([np.asarray(line.get_ydata()) for line in second.lines])
    positive, is_signed = values[values > 0], (values < 0).any()
    # The lower quartile stands for the quiet frames, even if most frames hold an event.
    is_spiky = (
        len(positive) > 0 and not is_signed and positive.max() > 100 * np.percentile(positive, 25)
    )
    if scale == "log" or (scale == "auto" and is_spiky):
        second.set_yscale("log", nonpositive="mask")
    elif not is_signed:
        start_at_zero(second)
    x = [words("total_strain"), words(clock.name)] if has_loops else words(clock.name)
    return finish_panels([first, second], x, [stress_label, words(field)], words)
