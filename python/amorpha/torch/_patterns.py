"""Where a matrix has entries, and the operators that make one pattern from others.

A pattern counts entries, which are numbers or blocks. Its indices are int32 tensors.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from .. import sparse as plain
from ._linear import Tensor
from ._rules import register

INDEX_LIMIT = 2**31 - 1


class Pattern(NamedTuple):
    offsets: Tensor
    columns: Tensor
    width: int

    @property
    def height(self) -> int:
        return self.offsets.shape[0] - 1  # type: ignore[no-any-return]

    def rows(self) -> Tensor:
        """Of each entry."""
        return rows_of_entries(self.offsets, self.columns)


def borrowed(pattern: Pattern, values: Tensor | None = None) -> plain.Matrix:
    """For a kernel's own use. `values` are (entries, block rows, block columns), or else ones."""
    offsets, columns, width = pattern
    if values is None:
        values = torch.ones((len(columns), 1, 1), dtype=torch.float32, device=columns.device)
    shape = pattern.height * values.shape[1], width * values.shape[2]
    offsets, columns, values = (array.contiguous() for array in (offsets, columns, values))
    return plain.borrow_csr(offsets, columns, values, shape, threads=torch.get_num_threads())


def pattern_of(matrix: plain.Matrix) -> Pattern:
    if max(*matrix.shape, matrix.nnz) > INDEX_LIMIT:
        raise ValueError(
            f"the result is {matrix!r}, but a differentiable matrix is limited to {INDEX_LIMIT} "
            "rows, columns and entries"
        )
    width = matrix.shape[1] // matrix.block_shape[1]
    return Pattern(matrix.offsets.int(), matrix.columns.int(), width)


class Finder:
    """Finds entries of a pattern by their rows and columns."""

    def __init__(self, pattern: Pattern) -> None:
        self._width = pattern.width
        self._keys = self._key(pattern.rows(), pattern.columns)

    def _key(self, rows: Tensor, columns: Tensor) -> Tensor:
        return (rows.long() * self._width + columns.long()).reshape(-1)

    def __call__(self, rows: Tensor, columns: Tensor) -> Tensor:
        return torch.searchsorted(self._keys, self._key(rows, columns), out_int32=True)


def _indices(like: Tensor, *lengths: int) -> list[Tensor]:
    return [like.new_empty(length, dtype=torch.int32) for length in lengths]


def _unknown_length() -> int:
    return torch.library.get_ctx().new_dynamic_size()  # type: ignore[no-any-return]


def _planned(rows: Tensor, cols: Tensor, mask: Tensor | None, shape: Sequence[int]) -> list[Tensor]:
    """The pattern; the triplets of each entry, as another pattern; and each triplet's entry."""
    one, threads = rows.new_ones((), dtype=torch.float32), torch.get_num_threads()
    pattern = pattern_of(plain.from_coo(rows, cols, one, shape, mask=mask, threads=threads))
    targets = Finder(pattern)(rows, cols)
    kept = None
    if mask is not None:
        kept = mask.expand(torch.broadcast_shapes(rows.shape, cols.shape)).reshape(-1)
        targets.masked_fill_(~kept, -1)
    triplets = torch.arange(len(targets), device=targets.device)
    extents = len(pattern.columns), len(targets)
    sums = pattern_of(plain.from_coo(targets, triplets, one, extents, mask=kept, threads=threads))
    return [pattern.offsets, pattern.columns, sums.offsets, sums.columns, targets]


def _empty_plan(rows: Tensor, cols: Tensor, _: Tensor | None, shape: Sequence[int]) -> list[Tensor]:
    entries, triplets = _unknown_length(), torch.broadcast_tensors(rows, cols)[0].numel()
    return _indices(rows, shape[0] + 1, entries, entries + 1, _unknown_length(), triplets)


def _transposed(offsets: Tensor, columns: Tensor, width: int) -> list[Tensor]:
    """The pattern, and each old entry's place in it."""
    old = Pattern(offsets, columns, width)
    new = pattern_of(borrowed(old).T)
    return [new.offsets, new.columns, Finder(new)(columns, old.rows())]


def _united(first: list[Tensor], second: list[Tensor], width: int) -> list[Tensor]:
    """The pattern with the entries of both, and the places of the first's and the second's."""
    a, b = Pattern(first[0], first[1], width), Pattern(second[0], second[1], width)
    union = pattern_of(borrowed(a) + borrowed(b))
    find = Finder(union)

    def places(part: Pattern) -> Tensor:
        if len(part.columns) == len(union.columns):
            return torch.arange(len(part.columns), dtype=torch.int32, device=part.columns.device)
        return find(part.rows(), part.columns)

    return [union.offsets, union.columns, places(a), places(b)]


def _multiplied(left: list[Tensor], right: list[Tensor], width: int) -> list[Tensor]:
    b = Pattern(right[0], right[1], width)
    return [*pattern_of(borrowed(Pattern(left[0], left[1], b.height)) @ borrowed(b))[:2]]


rows_of_entries: Any = register(
    "sparse_rows(Tensor offsets, Tensor columns) -> Tensor",
    lambda offsets, columns: torch.repeat_interleave(offsets.diff(), output_size=len(columns)),
    lambda offsets, columns: columns.new_empty(columns.shape),
)
planned = register(
    "sparse_plan(Tensor rows, Tensor cols, Tensor? mask, SymInt[] shape) -> Tensor[]",
    _planned,
    _empty_plan,
)
transposed = register(
    "sparse_transposed_pattern(Tensor offsets, Tensor columns, SymInt width) -> Tensor[]",
    _transposed,
    lambda offsets, columns, width: _indices(offsets, width + 1, *columns.shape, *columns.shape),
)
united = register(
    "sparse_united_pattern(Tensor[] first, Tensor[] second, SymInt width) -> Tensor[]",
    _united,
    lambda a, b, width: _indices(a[0], *a[0].shape, _unknown_length(), *a[1].shape, *b[1].shape),
)
multiplied = register(
    "sparse_product_pattern(Tensor[] left, Tensor[] right, SymInt width) -> Tensor[]",
    _multiplied,
    lambda a, b, width: _indices(a[0], *a[0].shape, _unknown_length()),
)
