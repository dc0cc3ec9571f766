"""Hands arrays of indices and values to the C++ side's assembly."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from .._arrays import Array, Home, Placement, leader_of
from .._core import sparse as core
from .._scalars import member
from ._shapes import Pair, pair_of
from ._views import as_numbers, view_of

Duplicates: TypeAlias = Literal["sum", "last", "error"]
#: An array, its name in messages, and the shape that it broadcasts to.
_Indices: TypeAlias = tuple[Array, str, tuple[int, ...]]


class Assembled(NamedTuple):
    """The arguments of `Matrix`."""

    matrix: core.Matrix
    home: Home
    threads: int | None
    merged: int


def assembly_options(
    duplicates: Duplicates, block: Pair, wide_indices: bool
) -> core.AssemblyOptions:
    rule = member("duplicates", duplicates, core.Duplicates)
    return core.AssemblyOptions(rule, block, bool(wide_indices))


def index_shape(rows: Array, cols: Array) -> tuple[int, ...]:
    try:
        return np.broadcast_shapes(tuple(rows.shape), tuple(cols.shape))
    except ValueError:
        shapes = f"{tuple(rows.shape)} and {tuple(cols.shape)}"
        raise ValueError(f"rows and cols have the shapes {shapes}, which do not match") from None


@dataclass
class Assembler:
    """The options of `from_coo` and `from_csr`."""

    shape: Sequence[int]
    device: object
    threads: int | None
    duplicates: Duplicates = "sum"
    wide_indices: bool = False

    def coo(self, rows: Array, cols: Array, values: Array) -> Assembled:
        rows, cols = as_numbers(rows, "rows"), as_numbers(cols, "cols")
        both = index_shape(rows, cols)
        return self._assemble(core.from_coo, ((rows, "rows", both), (cols, "cols", both)), values)

    def csr(self, offsets: Array, cols: Array, values: Array) -> Assembled:
        offsets, cols = as_numbers(offsets, "offsets"), as_numbers(cols, "cols")
        indices = (offsets, "offsets", tuple(offsets.shape)), (cols, "cols", tuple(cols.shape))
        return self._assemble(core.from_csr, indices, values)

    def _assemble(
        self,
        assemble: Callable[..., tuple[core.Matrix, int]],
        indices: tuple[_Indices, _Indices],
        values: Array,
    ) -> Assembled:
        """`indices` are the rows or their offsets, and then the columns, which `values` follow."""
        (rows, _, _), (cols, _, value_shape) = indices
        values, block = as_numbers(values, "values"), (1, 1)
        if values.ndim == len(value_shape) + 2:  # The two more axes hold a block.
            block = pair_of(values.shape[-2:], "the block")
            value_shape += block
        leader = leader_of(values, rows, cols)
        placement = Placement(leader, self.device, self.threads)
        matrix, merged = assemble(
            placement.executor,
            *(view_of(array, placement, name, extents) for array, name, extents in indices),
            view_of(values, placement, "values", value_shape),
            pair_of(self.shape, "shape"),
            assembly_options(self.duplicates, block, self.wide_indices),
        )
        return Assembled(matrix, Home.of(leader), self.threads, merged)
