"""How particles move with time: MSD, Fs, χ₄ and the van Hove function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .._arrays import Array
from .._dynamics import Dynamics
from .._scalars import Path
from .._trajectory import Reals
from ._figure import (
    TOTAL_COLOR,
    add_legend,
    chart,
    curve_colors,
    explain_curves,
    finish,
    finish_panels,
    line_style,
    panels,
    plain_log_ticks,
    spread,
)
from ._labels import Labels, Wording, number
from ._result import Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

_VAN_HOVE_BINS = 40


def _times(result: Result, words: Labels) -> tuple[Reals, str, str]:
    """The time of each row, its label, and its unit."""
    for counted in result.among("steps", "frames"):
        return result[counted], words("time", "$t$", counted), counted
    if result.among("time") and (result["time"] > 0).any():
        return result["time"], words("time", "$t$"), words.unit("time")
    return result["lag"], words("lag", "lag", "frames"), "frames"


def _relaxation_time(times: Reals, fs: Reals) -> float:
    """Where Fs first falls to 1/e, between rows by the logarithm of time; NaN if not seen."""
    below = np.flatnonzero(fs <= 1 / np.e)
    if len(below) == 0 or below[0] == 0:
        return np.nan
    around = [below[0], below[0] - 1]
    return float(np.exp(np.interp(1 / np.e, fs[around], np.log(times[around]))))


def _mark_relaxation(ax: Axes, unit: str, is_keyed: bool) -> None:
    """A mark where each curve crosses 1/e. The legend has the times, and maybe the types."""
    curves, keys = list(ax.lines), []
    names: list[str] = []
    ax.axhline(1 / np.e, color="0.5", linewidth=0.8, linestyle="--", zorder=1)
    ax.annotate("$1/e$", (0.01, 1 / np.e), xycoords=ax.get_yaxis_transform(), va="bottom")
    for curve in curves:
        color, kind = curve.get_color(), "" if is_keyed else f"{curve.get_label()}: "
        if np.isfinite(tau := _relaxation_time(*np.asarray(curve.get_xydata()).T)):
            ax.vlines(tau, 0.0, 1 / np.e, color=color, linewidth=0.8, linestyle=":")
            keys += ax.plot([tau], [1 / np.e], "D", color=color, mfc="white", ms=5, zorder=3)
            symbol = "" if is_keyed and names else r"$\tau_\alpha$ = "
            names.append(f"{kind}{symbol}{number(tau, 3)} {unit}".strip())
        elif not is_keyed:
            keys.append(curve)
            names.append(str(curve.get_label()))
    if keys:
        add_legend(ax, keys, names)
    ax.set_ylim(min(0.0, ax.dataLim.ymin - 0.02), 1.03)


def dynamics(
    source: Path | Mapping[str, Array] | Dynamics,
    *,
    columns: Sequence[str] | None = None,
    title: str | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws a panel for each column against the logarithm of time, with a curve for each type.

    The MSD is on logarithmic axes. On Fs, the relaxation time is marked where it falls to 1/e.

    Args:
        source: A file from ``amorpha dynamics``, its columns, or the Python result.
        columns: By default "msd", "alpha2", "fs" and "chi4". "overlap" is another.
        wording: As for `series`.
    """
    words, result = Labels(title, **wording), Result(source, "dynamics")
    names = columns or result.among("msd", "alpha2", "fs", "chi4")
    if not result.among("lag", "time") or not names:
        raise result.not_from("dynamics")
    times, x_label, unit = _times(result, words)
    rows = np.flatnonzero(times > 0)[np.argsort(times[times > 0], kind="stable")]
    types = [name.removeprefix("msd_") for name in result.names if name.startswith("msd_")]
    style = line_style(len(rows))
    axes = panels(len(names))
    for ax, name in zip(axes, names, strict=True):
        ax.plot(
            times[rows], result[name][rows], color=TOTAL_COLOR, label=words.group("all"), **style
        )
        for k, kind in enumerate(types):
            for partial in result.among(f"{name}_{kind}"):
                label = words.group(kind, "type")
                ax.plot(times[rows], result[partial][rows], color=f"C{k}", label=label, **style)
        ax.set_xscale("log")
        if name == "msd" and (result[name] > 0).any():
            ax.set_yscale("log", nonpositive="mask")
            plain_log_ticks(ax.yaxis)
    plain_log_ticks(axes[0].xaxis)
    by_name = dict(zip(names, axes, strict=True))
    split = [ax for name, ax in by_name.items() if name != "fs" and len(ax.lines) > 1]
    if split:
        add_legend(split[0], split[0].lines)
    if "fs" in by_name:
        _mark_relaxation(by_name["fs"], unit, bool(split or not types))
    return finish_panels(axes, x_label, [*map(words, names)], words)


def _joined(r: Reals, density: Reals) -> tuple[Reals, Reals]:
    """Even bins in fewer groups, as a sparse tail would be mostly gaps and noise."""
    if (size := len(r) // _VAN_HOVE_BINS) < 2:
        return r, density
    means = np.pad(density, (0, -len(r) % size)).reshape(-1, size).mean(axis=1)
    return r[::size] + (size - 1) / 2 * (r[1] - r[0]), means


def van_hove(
    source: Path | Mapping[str, Array] | Dynamics | tuple[Array, ...],
    *,
    lags: Sequence[int] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
    **wording: Unpack[Wording],
) -> Figure:
    """Draws the probability density of a displacement's length, one curve for each lag.

    Args:
        source: A file from ``amorpha dynamics --van-hove``, its columns, or the Python result.
        lags: By default up to six, evenly spread among those of the table.
        wording: As for `series`.
    """
    if (given := getattr(source, "van_hove", source)) is None:
        raise ValueError("van_hove: the result has none; call amorpha.dynamics with van_hove=True")
    words, result = Labels(title, **wording), Result(given, "van-hove")
    if len(result.among("lag", "r", "probability")) < 3:
        raise result.not_from("dynamics --van-hove")
    times, name, _ = _times(result, words)
    held = np.unique(result["lag"][result["lag"] > 0])
    if missing := set(lags or []) - set(held.tolist()):
        listed = ", ".join(f"{lag:g}" for lag in held)
        raise ValueError(f"{result.place}: there is no lag {min(missing)}; the lags are {listed}")
    # Where frames are uneven, several times may have one lag.
    is_chosen = np.isin(result["lag"], lags) if lags else times > 0
    keys = np.unique(times[is_chosen & (result["probability"] > 0)])
    if len(keys) == 0:
        raise ValueError(f"{result.place}: probability has no value to draw")
    drawn = (keys if lags else keys[spread(len(keys))]).tolist()
    ax = ax or chart()
    for time, color in zip(drawn, curve_colors(drawn), strict=True):
        r, density = _joined(result["r"][times == time], result["probability"][times == time])
        ax.plot(r, np.where(density > 0, density, np.nan), color=color, linewidth=1.3)
    ax.set(yscale="log", xlim=(0.0, None))
    explain_curves([ax], drawn, name)
    return finish(ax, words("r"), words("probability", "$P(r, t)$"), words)
