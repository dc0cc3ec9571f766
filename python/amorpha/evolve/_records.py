"""Statistics as record arrays."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._core import evolve as native

Records: TypeAlias = np.recarray[Any, Any]


def records_of(
    traits: _core.Result, details: _core.Result | None, shape: tuple[int, ...]
) -> Records:
    names = native.trait_names
    numbers = traits.numpy().reshape(*shape, len(names))
    if details is not None:
        more = details.numpy().reshape(*shape, len(native.detail_names))
        numbers, names = np.concatenate([numbers, more], axis=-1), names + native.detail_names
    records: Records = numbers.view([(name, float) for name in names])[..., 0].view(np.recarray)
    return records
