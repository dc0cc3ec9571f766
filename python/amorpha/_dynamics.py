"""The motion of particles, averaged over lags and time origins."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._arrays import HOST, Array, Home, Placement, as_array, gpu_of
from ._describe import summarized
from ._foreign import is_frame
from ._frames import Flips, as_frames, with_first
from ._identity import Join, has_row_numbers
from ._inputs import (
    Cutoff,
    DiameterRule,
    NeighborRule,
    Periodic,
    VoronoiRule,
    dimension_of,
    stacked,
)
from ._results import DataFrame, data_frame
from ._runner import run, settings_of
from ._supply import Sample, Supply, sample_from
from ._trajectory import Frame, Trajectory, periodic_word

_CURVES = ("msd", "alpha2", "fs", "overlap", "chi4")
_COUNTS: tuple[Literal["steps", "frames"], ...] = ("steps", "frames")


def _counted_time(result: Dynamics | VanHove) -> dict[str, Array]:
    return {result.time_counts: result.time} if result.time_counts else {}


@summarized
class DynamicsOfType(NamedTuple):
    """As in `Dynamics`, over the particles of one type."""

    msd: Array
    alpha2: Array
    fs: Array
    overlap: Array
    chi4: Array
    relaxation_time: float


@summarized
class VanHove(NamedTuple):
    """The distribution of |u|, with a row for each bin of each lag."""

    lag: Array
    time: Array
    r: Array  #: The middle of the bin.
    probability: Array  #: A density in r.
    time_counts: Literal["steps", "frames"] | None = None  #: As in `Dynamics`.

    def to_pandas(self) -> DataFrame:
        """The table of ``amorpha dynamics --van-hove``."""
        return data_frame(dict(zip(self._fields, self[:-1], strict=False)) | _counted_time(self))


@summarized
class Dynamics(NamedTuple):
    """The MSD, Fs, χ₄ and related curves, from `dynamics`.

    Each array has a value for each lag. Q is the share of particles that overlap.
    """

    lag: Array  #: In frames, or if they are unevenly spaced, in their common interval.
    time: Array
    origins: Array  #: How many pairs of frames the lag has.
    msd: Array  #: ⟨u²⟩
    alpha2: Array  #: d/(d + 2) ⟨u⁴⟩/⟨u²⟩² - 1
    fs: Array  #: ⟨sin(q|u|)/(q|u|)⟩, or in 2D ⟨J₀(q|u|)⟩
    overlap: Array  #: ⟨Q⟩
    chi4: Array  #: N (⟨Q²⟩ - ⟨Q⟩²)
    relaxation_time: float  #: Where `fs` falls to 1/e; NaN unless that is between two lags.
    q: float
    overlap_length: float
    partial: dict[Any, DynamicsOfType]  #: By type.
    van_hove: VanHove | None
    #: What `time` counts if the frames have no times and there is no `timestep`.
    time_counts: Literal["steps", "frames"] | None = None

    def to_pandas(self) -> DataFrame:
        """The table of ``amorpha dynamics``."""
        columns = {name: getattr(self, name) for name in ("lag", "time", "origins", *_CURVES)}
        for name in _CURVES:
            columns |= {f"{name}_{kind}": getattr(own, name) for kind, own in self.partial.items()}
        return data_frame(columns | _counted_time(self))


def _frames_in(source: Any, cell: Any, periodic: Periodic | None, flips: Flips) -> Any:
    """A sequence or an iterator of what `sample_from` takes."""
    if isinstance(source, str | os.PathLike):
        raise ValueError(f"frames is the path {str(source)!r}; open it with amorpha.read")
    if isinstance(source, Trajectory):
        return source.without_superseded()
    source, first = with_first(source)
    if is_frame(first) or (isinstance(first, Frame) and first._provenance.is_centered):
        periodic = periodic if cell is None else None
        return as_frames(source, periodic=periodic, dimension=dimension_of(cell), flips=flips)
    if isinstance(source, Frame | Mapping) or getattr(source, "ndim", 3) != 3:
        raise ValueError("dynamics needs several frames, such as a (frames, n, dim) array")
    return source


def _describer(cell: Any, is_open: bool, **given: Array) -> Callable[[Any], Sample]:
    """The types and diameters that are given follow the first frame's rows."""
    given = {name: values for name, values in given.items() if values is not None}
    firsts: list[Any] = []

    def describe(item: Any) -> Sample:
        sample = sample_from(item, cell, is_open)
        if not given:
            return sample
        own = given
        firsts[:] = firsts or [item]
        if isinstance(item, Frame) and item is not firsts[0] and not has_row_numbers(item):
            if not (join := Join(firsts[0], item)).found.all():
                missing = " and ".join(given)
                raise ValueError(
                    f"frame {item.index} has ids that the first lacks, so no {missing}"
                )
            own = {
                name: join(np.asarray(values.tolist() if gpu_of(values) != HOST else values))
                for name, values in given.items()
            }
        elif isinstance(item, Mapping) and "ids" in item:
            raise ValueError("frames that are dicts with ids must hold their types and columns too")
        sizes = {"diameter": own["diameters"]} if "diameters" in own else sample.columns
        types = own.get("types", sample.given.types)
        return sample._replace(given=replace(sample.given, types=types), columns=sizes)

    return describe


def _stamped(steps: Sequence[int]) -> Callable[[Supply, int, Sample | None], Sample | None]:
    def amend(supply: Supply, index: int, sample: Sample | None) -> Sample | None:
        if supply.size not in (None, len(steps)) or (sample is None) != (index >= len(steps)):
            raise ValueError(f"steps has {len(steps)} entries, but needs one for each frame")
        return sample and sample._replace(step=steps[index], time=None)

    return amend


def _result(tables: dict[str, Any], give: Callable[[Any], Array]) -> Dynamics:
    table = tables["dynamics"]
    columns = {name: give(values) for name, values in table["columns"].items()}
    overall, *by_type = tables["relaxation"]["columns"]["relaxation_time"].tolist()
    partial = {
        kind: DynamicsOfType(**{n: columns[f"{n}_{kind}"] for n in _CURVES}, relaxation_time=time)
        for (kind, _), time in zip(table["partials"], by_type, strict=True)
    }
    counts = next((name for name in _COUNTS if name in columns), None)
    van_hove = None
    if bins := tables.get("van_hove"):
        arrays = {name: give(bins["columns"][name]) for name in VanHove._fields[:-1]}
        van_hove = VanHove(**arrays, time_counts=counts)
    return Dynamics(
        **{name: columns[name] for name in ("lag", "time", "origins", *_CURVES)},
        relaxation_time=overall,
        q=table["chosen"]["q"],
        overlap_length=table["chosen"]["overlap"],
        partial=partial,
        van_hove=van_hove,
        time_counts=counts,
    )


def dynamics(
    frames: Any,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    q: float | None = None,
    overlap: float | None = None,
    lags: Iterable[int] | None = None,
    origins: int | None = None,
    partial: bool = False,
    types: Array = None,
    cage: bool = False,
    cutoff: Cutoff | None = None,
    nearest: int | None = None,
    voronoi: VoronoiRule = False,
    diameters: Array = None,
    diameter_rule: DiameterRule = "shift",
    van_hove: bool = False,
    van_hove_bins: int | None = None,
    van_hove_rmax: float | None = None,
    steps: Array = None,
    timestep: float | None = None,
    spacing: Literal["recorded", "even"] = "recorded",
    affine: Literal["lag", "frame", "fit"] = "lag",
    unwrapped: bool = False,
    images: Literal["recorded", "nearest"] = "recorded",
    match: Literal["id", "row"] | None = None,
    flips: Flips = True,
    memory: float | None = None,
    device: object = None,
    threads: int | None = None,
) -> Dynamics:
    """The MSD, the non-Gaussian parameter, Fs, the overlap and χ₄, over all time origins.

    A displacement u is unwrapped, less the cell's deformation, and less the mean over particles.
    The keywords are the flags of ``amorpha dynamics``.

    Args:
        frames: A trajectory, ours or another library's; a DataFrame of tracks; a (frames, n, dim)
            array; or a list or iterator of frames, arrays or dicts, as for `analyze`.
        cell: For frames that have none. An array may have one for each frame.
        q: The wavenumber of `fs`. By default the peak of the first frame's S(q).
        overlap: Particles that move less overlap. By default 0.3 of the distance to neighbours.
        lags: In frames. By default ten to a decade.
        origins: The most time origins for each lag.
        partial: Also gives the curves of each type. `types` implies it.
        types, diameters: In the first frame's rows. By default the types are the frames' own.
        cage: Takes off the mean u of a particle's neighbours at the origin. They are chosen by
            `cutoff`, `nearest` or `voronoi`, as for `neighbor_list`.
        van_hove: Also gives the distribution of |u| at each lag.
        steps: Of each frame, for frames that are unevenly spaced and do not say so.
        timestep: The time of a step, or of a frame if there are no steps.
        unwrapped: The positions are continuous in time as they stand.
        memory: For frames, in GB. By default a quarter of the device's.
    """
    faces = dict(voronoi) if isinstance(voronoi, Mapping) else {}
    by_faces = isinstance(voronoi, Mapping) or bool(voronoi)
    if not cage and (cutoff is not None or nearest is not None or by_faces):
        raise ValueError("cutoff, nearest and voronoi choose a cage's neighbours; pass cage=True")
    if cage:
        NeighborRule(cutoff, diameters, diameter_rule, nearest, voronoi)  # For its checks.
    options: dict[str, Any] = {
        "q": q,
        "overlap": overlap,
        "lags": lags,
        "origins": origins,
        "partial": bool(partial) or types is not None,
        "cage": bool(cage),
        "cutoff": cutoff,
        "nearest": nearest,
        "voronoi": by_faces,
        **faces,
        "radical": by_faces and diameters is not None,
        "diameter_rule": None if diameters is None or by_faces else diameter_rule,
        "van_hove_bins": van_hove_bins,
        "van_hove_rmax": van_hove_rmax,
        "timestep": timestep,
        "spacing": spacing,
        "affine": affine,
        "unwrapped": bool(unwrapped),
        "images": images,
        "match": match,
        "flips": flips,
        "memory": memory,
    }
    paths, reading = (isinstance(frames, Trajectory) and frames._as_opened()) or (None, {})
    if not paths or any(given is not None for given in (cell, types, diameters, steps)):
        paths, reading = None, {}
    options = reading | {k: v for k, v in options.items() if k != "flips" or v is not True}
    if (flags := reading.get("periodic") if periodic is None else periodic) is not None:
        options["periodic"] = periodic_word(flags)

    source: Supply | Sequence[Any]
    if paths:  # The runner's own threads parse them, on the GPU if the job runs there.
        source, placement = paths, Placement(Home("numpy", HOST), device, threads)
    else:
        frames, cell = stacked(frames, cell)
        is_open = cell is None and periodic is not None
        describe = _describer(cell, is_open, types=types, diameters=diameters)
        frames = _frames_in(frames, cell, periodic, flips)
        source = Supply(frames, describe, device, threads, looks_back=True)
        source.amend = None if steps is None else _stamped(as_array(steps, "steps").tolist())
        placement = source.placement
    wanted = ["dynamics", "relaxation", *(["van_hove"] if van_hove else [])]
    runner = _core.Runner([("dynamics", {})], settings_of(options), wanted)
    return _result(run(runner, placement, source)["tables"], placement.give)
