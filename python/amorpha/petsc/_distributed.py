"""Between a rank's NumPy arrays and PETSc's matrices and vectors. Every function is collective."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from petsc4py import PETSc

Mat: TypeAlias = Any
Vec: TypeAlias = Any
Numbers: TypeAlias = NDArray[Any]

IS_COMPLEX = np.issubdtype(PETSc.ScalarType, np.complexfloating)


class Owner(ExitStack):
    """Destroys the PETSc objects that it was called with, in the same order on every rank."""

    def __call__(self, thing: Any) -> Any:
        self.callback(thing.destroy)
        return thing


class Rows(NamedTuple):
    """A rank's rows in CSR form, with global columns."""

    offsets: Numbers
    columns: Numbers
    values: Numbers

    @staticmethod
    def of(a: Mat) -> Rows:
        return Rows(*a.getValuesCSR())

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    def row_of_entries(self) -> Numbers:
        """Counted from the rank's first row."""
        return np.repeat(np.arange(self.height), np.diff(self.offsets))

    def sums(self, of_entries: Numbers) -> Numbers:
        return np.bincount(self.row_of_entries(), of_entries, self.height)

    def diagonal_blocks(self, first: int, size: int) -> Numbers:
        """(nodes, size, size), if the rank's rows start at `first`."""
        row, column = self.row_of_entries(), self.columns - first
        is_inside = row // size == column // size
        blocks = np.zeros((self.height, size), self.values.dtype)
        blocks[row[is_inside], column[is_inside] % size] = self.values[is_inside]
        return blocks.reshape(-1, size, size)

    def where(self, is_kept: Numbers) -> Rows:
        before = np.concatenate(([0], np.cumsum(is_kept)))
        return Rows(before[self.offsets], self.columns[is_kept], self.values[is_kept])

    def to_matrix(self, own_columns: int, comm: Any) -> Mat:
        csr = (
            self.offsets.astype(PETSc.IntType),
            self.columns.astype(PETSc.IntType),
            self.values.astype(PETSc.ScalarType),
        )
        size = (self.height, None), (own_columns, None)
        matrix = PETSc.Mat().createAIJ(size, csr=csr, comm=comm)
        matrix.assemble()
        return matrix


def vector_of(own: Numbers, comm: Any) -> Vec:
    vector = PETSc.Vec().createMPI((len(own), None), comm=comm)
    vector.setArray(np.ascontiguousarray(own, PETSc.ScalarType))
    return vector


def numbers_of(vector: Vec) -> Numbers:
    return np.array(vector.getArray(readonly=True))


def total(own: float, comm: Any) -> float:
    """The sum over the ranks."""
    with Owner() as temporary:
        return float(temporary(vector_of(np.array([own]), comm)).sum().real)


def starts_of(own: int, comm: Any) -> Numbers:
    """Where each rank's items start if they are numbered in order, and then their number."""
    with Owner() as temporary:
        return np.array(temporary(vector_of(np.zeros(own), comm)).getOwnershipRanges())


def first_row(is_marked: Numbers, comm: Any) -> int | None:
    """The first marked row of all ranks, so that they can all raise the same error."""
    with Owner() as temporary:
        row, mark = temporary(vector_of(is_marked, comm)).max()
    return int(row) if mark > 0 else None


def index_set(indices: Numbers, comm: Any) -> Any:
    return PETSc.IS().createGeneral(indices.astype(PETSc.IntType), comm=comm)


def fetched(own: Numbers, rows: Numbers, comm: Any) -> Numbers:
    """The named rows of a 2D array that is distributed by rows."""
    width = own.shape[1]
    with Owner() as temporary:
        places = temporary(index_set((width * rows[:, None] + np.arange(width)).ravel(), comm))
        source = temporary(vector_of(own.ravel(), comm))
        target = temporary(vector_of(np.zeros(len(rows) * width), comm))
        temporary(PETSc.Scatter().create(source, places, target, None)).scatter(source, target)
        return numbers_of(target).reshape(-1, width)


def block_diagonal(blocks: Numbers, first: int, comm: Any) -> Mat:
    """From a rank's (nodes, size, size) blocks, which start at the row `first`."""
    nodes, size, _ = blocks.shape
    columns = first + np.arange(nodes * size).reshape(nodes, 1, size).repeat(size, axis=1)
    rows = Rows(size * np.arange(nodes * size + 1), columns.ravel(), blocks.ravel())
    return rows.to_matrix(rows.height, comm)


def stored(a: Mat) -> int:
    """Over all ranks."""
    return int(a.getInfo(PETSc.Mat.InfoType.GLOBAL_SUM)["nz_used"])
