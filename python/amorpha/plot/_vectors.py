"""Fields that a file holds as the columns NAME_x, NAME_y and NAME_z, and the default field."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from ._result import Columns

#: Starts the names of the columns of a coarse-grained map.
COARSE = "coarse"


def parts_of(vector: str, names: Collection[str]) -> list[str]:
    """Its two or three columns, or none if there is no such vector."""
    parts = [f"{vector}_{axis}" for axis in "xyz"]
    return [part for part in parts if part in names] if set(parts[:2]) <= set(names) else []


def vector_of(field: str, names: Collection[str]) -> str | None:
    """The vector that a field is the length or a component of."""
    if parts_of(field, names):
        return field
    stem = field.rpartition("_")[0]
    return stem if field in parts_of(stem, names) else None


def with_length(columns: Columns, field: str) -> Columns:
    """Adds the field, if it names a vector and no column."""
    parts = [] if field in columns else parts_of(field, columns)
    if not parts:
        return columns
    return columns | {field: np.linalg.norm([columns[part] for part in parts], axis=0)}


def default_field(names: Collection[str]) -> str:
    """D²min, or the most telling result of another analysis."""
    if "d2min" not in names:
        structure = ("psi6", "q6", "volume") if "x" in names else ()
        for field in ("softness", "dipole", "nonaffine_xy", *structure):
            if field in names or parts_of(field, names):
                return field
        return next((name for name in names if name.startswith(COARSE)), "d2min")
    return "d2min"
