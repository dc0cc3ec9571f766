"""A configuration with its potential, as the C++ side takes them, and its nearest minimum."""

from __future__ import annotations

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from .. import _core
from .._arrays import Array, Placement, as_array, coded_labels, dtype_name
from .._core import glass as native
from .._describe import summarized
from .._errors import warn
from .._inputs import Particles, Periodic, framed, has_own_cell
from .._results import DataFrame, components, data_frame
from .._scalars import Path, choice, integer, real
from .._supply import sample_of
from .._tensors import refuse_tracked
from .._trajectory import Frame

#: A JSON file, the object in one as a dict, or an EAM file of LAMMPS.
Potential: TypeAlias = Path | Mapping[str, Any]


@dataclass(frozen=True, eq=False, kw_only=True)
class Tabulated(ABC):
    """A result with its part of the two tables of ``amorpha moduli``."""

    ids: Array = field(default=None, repr=False)  #: (n,): those of the rows. None for bare arrays.

    @abstractmethod
    def _summary(self) -> dict[str, Any]: ...

    @abstractmethod
    def _fields(self) -> dict[str, Array]: ...

    def to_pandas(self, part: Literal["summary", "fields"] = "summary") -> DataFrame:
        """One row with the numbers, or a row for each particle, named as by the command."""
        is_summary = choice("part", part, ("summary", "fields")) == "summary"
        return data_frame(self._summary() if is_summary else {"id": self.ids} | self._fields())


@summarized
@dataclass(frozen=True, eq=False)
class Relaxed(Tabulated):
    """A minimum of the energy, from `relax`.

    It may be passed in place of positions, and then brings along their cell, types and diameters.
    """

    positions: Array = field(repr=False)  #: (n, dim), in float64 and not wrapped.
    energy: float
    max_force_component: float
    max_displacement: float  #: The length of the longest move.
    steps: int  #: Evaluations of the forces.
    _given: Particles = field(repr=False)

    def _summary(self) -> dict[str, Any]:
        state = {"max_force_component": self.max_force_component, "energy": self.energy}
        return state | {"relax_steps": self.steps, "relax_max_displacement": self.max_displacement}

    def _fields(self) -> dict[str, Array]:
        return components("{}", self.positions)


Configuration: TypeAlias = Array | Frame | Relaxed


def voigt_labels(components: int) -> tuple[str, ...]:
    return ("xx", "yy", "xy") if components == 3 else ("xx", "yy", "zz", "yz", "xz", "xy")


def _plain(value: Any) -> Any:
    """What json lacks: NumPy's numbers and arrays, and paths."""
    refuse_tracked(value, "a number of the potential")
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise ValueError(f"the potential holds {value!r}, which is neither a number nor text")


def _potential(potential: Potential) -> native.Potential:
    if isinstance(potential, Mapping):
        return native.parse_potential(json.dumps(dict(potential), default=_plain, indent=1))
    if isinstance(potential, str | os.PathLike):
        return native.read_potential(potential)
    raise ValueError(f"the potential is {potential!r}, but must be a JSON file's path or a dict")


def _type_codes(types: Array, law: native.Potential) -> Array:
    """Numbers as they are if the potential has such, and otherwise by name."""
    types, codes = as_array(types, "types"), law.type_codes
    is_numbered = all(codes.get(str(code)) == code for code in codes.values())
    if is_numbered and not dtype_name(types).startswith(("str", "object")):
        return types
    places, present = coded_labels(types)
    return np.array([law.code_of(label) for label in present])[places]


def _particles(
    source: Configuration, cell: Any, periodic: Periodic | None, types: Array, diameters: Array
) -> Particles:
    if isinstance(source, Relaxed):
        overrides = {"cell": cell, "periodic": periodic, "types": types, "diameters": diameters}
        changes = {name: value for name, value in overrides.items() if value is not None}
        return replace(source._given, positions=source.positions, **changes)
    source = framed(source, cell)
    if cell is None and periodic is None and not has_own_cell(source):
        raise ValueError("a cell is needed; for particles in open space, pass periodic=False")
    given = sample_of(source, cell, periodic, types=types)
    if diameters is None and isinstance(source, Frame):
        diameters = source.diameters
    return replace(given, diameters=diameters)


class Solid:
    """The arguments that every function of a configuration and a potential starts with."""

    def __init__(
        self,
        source: Configuration,
        potential: Potential,
        cell: Any,
        periodic: Periodic | None,
        types: Array,
        diameters: Array,
        device: object,
        threads: int | None,
    ) -> None:
        self.given = _particles(source, cell, periodic, types, diameters)
        self.placement = Placement(self.given.positions, device, threads)
        self.law = law = _potential(potential)
        codes = None
        if not law.uses_diameters and self.given.types is not None:
            codes = _type_codes(self.given.types, law)
        frame = self.given.placed(self.placement, codes=codes, with_diameters=law.uses_diameters)
        self.arguments = (self.placement.executor, frame, law)

    def warn_of_jump(self) -> None:
        if warning := self.law.force_jump_warning:
            warn(warning)

    def masses(self, masses: Array) -> Array:
        return self.given.take(self.placement, masses, "float64", "masses")

    def give(self, fields: dict[str, Any]) -> dict[str, Any]:
        """Arrays by particle as the caller's kind, and the small ones as NumPy's."""
        for name, value in fields.items():
            if isinstance(value, _core.Result):
                fields[name] = self.placement.give(value)
            elif isinstance(value, list):
                fields[name] = np.array(value)
        return fields | {"ids": self.given.ids}


def relax(
    positions: Configuration,
    potential: Potential,
    *,
    cell: Any = None,
    periodic: Periodic | None = None,
    types: Array = None,
    diameters: Array = None,
    force_tolerance: float | None = None,
    max_steps: int = 1_000_000,
    device: object = None,
    threads: int | None = None,
) -> Relaxed:
    """Moves the particles downhill to a local minimum of the energy, in the fixed cell.

    The other arguments are those of `moduli`.

    Args:
        force_tolerance: The largest force component to end with. By default it is 1e-10 of the
            root-mean-square force of a pair, or what rounding leaves if that is more.

    Raises:
        NotConvergedError
    """
    solid = Solid(positions, potential, cell, periodic, types, diameters, device, threads)
    tolerance = None if force_tolerance is None else real(force_tolerance, "force_tolerance")
    fields = native.relax(*solid.arguments, tolerance, integer(max_steps, "max_steps"))
    if warning := fields.pop("warning"):
        warn(warning)
    return Relaxed(**solid.give(fields), _given=solid.given)
