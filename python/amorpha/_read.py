"""Opens files, or a table of tracks, as a trajectory."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._arrays import thread_count
from ._errors import warn
from ._foreign import is_data_frame, tracks
from ._foreign.contents import box_vectors
from ._frames import Flips, RunSource, check_dimension, checked_flips, flip_evidence
from ._results import DataFrame
from ._scalars import Path, real
from ._trajectory import Frame, Trajectory, frame_of, periodic_flags


@dataclass(eq=False)
class _Files:
    """The files behind a trajectory and its slices."""

    files: _core.Trajectory
    paths: list[Path]
    options: dict[str, Any]  #: Those that `read` was given.
    executor: _core.Executor
    dimension: int  #: 0 until the first frame that is read decides it.
    is_pipe: bool
    must_be_planar: bool = False

    @property
    def format(self) -> str:
        return self.files.format

    @property
    def length_unit(self) -> str | None:
        return self.files.length_unit or None

    def _warn(self) -> None:
        for message in self.files.take_warnings(self.executor):
            warn(message)

    def count(self) -> int:
        if self.is_pipe:  # list() takes a TypeError for an unknown length.
            raise TypeError("a pipe's frames cannot be counted; go through them in order")
        count = self.files.count(self.executor)
        self._warn()
        return count

    def superseded(self) -> list[range]:
        """As far as the files have been read."""
        return [range(*bounds) for bounds in self.files.superseded(self.executor)]

    def read(self, index: int) -> Frame | None:
        members = self.files.read(self.executor, index, self.dimension, self.must_be_planar)
        self._warn()
        if members is None:
            return None
        if self.dimension == 0:
            self.dimension = members["cell"].dimension
            self.must_be_planar = self.dimension == 2
        return frame_of(members)


def refuse_options(source: str, **options: Any) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"{name} does not apply to {source}")


def _table_cell(lengths: list[float] | None, shear: float) -> Any:
    if lengths is None:
        return None
    if not all(0 < length < np.inf for length in lengths) or not np.isfinite(shear):
        raise ValueError(f"box is {lengths} with shear {shear}, but must be positive and finite")
    return box_vectors(*[*lengths, 0.0][:3], *[shear, 0.0, 0.0])


def read(
    path: Path | Sequence[Path] | DataFrame,
    *,
    dimension: int | None = None,
    box: Sequence[float] | None = None,
    shear: float = 0.0,
    centered: bool = False,
    periodic: bool | Sequence[bool] | None = None,
    flips: Flips = True,
    rename: Mapping[str, str] | None = None,
    scale: float | Sequence[float] | None = None,
    atom_style: str | None = None,
    topology: Path | None = None,
    cells: Path | None = None,
    threads: int | None = None,
) -> Trajectory:
    """Opens a trajectory in any format that amorpha reads, plain or compressed.

    Args:
        path: A file, a pipe, a pattern such as "dump.*", or a list of files. Or a DataFrame as
            trackpy makes it, with the columns x, y and any of z, frame and particle.
        dimension: 2 or 3. By default 2 if z is constant or absent in the first two frames read.
        box, shear, centered: The cell of a file that has none: its lengths, its xy shear strain,
            and whether it is centred on 0. Without a box, such a file has open axes.
        periodic: Replaces the file's periodicity.
        flips: Whether `Frame.unflipped_cell` undoes box flips. The cells show them, and the
            particles where those leave a doubt; "particles" or "cells" takes only those.
        rename: New names of columns by their old, as in {"xc": "x"}.
        scale: What the file's lengths along each axis are multiplied by, such as a pixel's size.
        atom_style: That of a LAMMPS data file which does not show it.
        topology: A file with the ids and types, for DCD, XTC or others that lack them.
        cells: A LAMMPS log or a table with each frame's cell, for files without any.
        threads: For parsing; None takes all.

    Raises:
        OSError: If a file cannot be opened.
        FormatError: When a broken frame is reached, with file and line.
    """
    check_dimension(dimension)
    if box is None and (shear != 0.0 or centered):
        raise ValueError("shear and centered need a box")
    if box is not None and np.shape(box) not in ((2,), (3,)):
        raise ValueError(f"box is {box!r}, but must be two or three lengths")
    flags = None if periodic is None else periodic_flags(periodic)
    lengths = None if box is None else [real(length, "a length of box") for length in box]
    flips = checked_flips(flips)
    factors = [] if scale is None else [real(each, "scale") for each in np.ravel(scale)]
    renames = dict(rename or {})
    if is_data_frame(path):
        refuse_options("a DataFrame", atom_style=atom_style, topology=topology, cells=cells)
        if len(factors) > 3 or not all(0 < factor < np.inf for factor in factors):
            raise ValueError(f"scale is {scale!r}, but must be one to three positive factors")
        cell = _table_cell(lengths, real(shear, "shear"))
        run = tracks.run_of(path, renames, factors, cell, bool(centered), needs_cell=False)
        return Trajectory(RunSource(run, None, flags, dimension, flips, has_one_cell=True))
    paths = list(path) if isinstance(path, Iterable) and not isinstance(path, str) else [path]
    if not all(isinstance(each, str | bytes | os.PathLike) for each in paths):
        raise ValueError(
            f"path has the type {type(path).__name__}, but must be files or a DataFrame; "
            "amorpha.as_frames takes other frames"
        )
    supplement = _core.Supplement(renames, factors, atom_style or "", topology or "", cells or "")
    files = _core.Trajectory(
        paths,
        lengths,
        real(shear, "shear"),
        bool(centered),
        flags,
        bool(flips),
        flip_evidence(flips),
        supplement,
    )
    options: dict[str, Any] = {"dimension": dimension, "box": lengths, "shear": shear or None}
    options |= {"periodic": flags, "centered": bool(centered), "flips": flips}
    options |= {"rename": renames or None, "scale": factors or None, "atom_style": atom_style}
    options |= {"topology": topology, "cells": cells}
    executor = _core.Executor("cpu", thread_count(threads))
    return Trajectory(
        _Files(files, paths, options, executor, dimension or 0, files.format == "pipe")
    )
