"""From the user's matrix to the finest level. An error is raised on every rank alike."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from petsc4py import PETSc

from ._cycle import Lift
from ._distributed import (
    Mat,
    Numbers,
    Owner,
    Rows,
    fetched,
    first_row,
    numbers_of,
    total,
    vector_of,
)

#: Of the entries' differences from their mirror images, once the diagonal is scaled to 1.
_SYMMETRY_TOLERANCE = 1e-10
_MAX_CANDIDATES = 64


class System(NamedTuple):
    """One level's matrix, with what its coarsening needs to know of this rank's rows."""

    a: Mat
    size: int  #: The rows of a node.
    candidates: Numbers
    masses: Numbers  #: What each row's diagonal would be if nothing in it cancelled.


def _checked_rows(given: Mat) -> Rows:
    if (scalar := np.dtype(PETSc.ScalarType)) not in (np.float64, np.complex128):
        raise ValueError(f"this PETSc is built for {scalar}, but double precision is needed")
    if given.getType() in ("shell", "python", "mffd"):
        raise ValueError(
            f"the matrix has the type {given.getType()}, but multigrid needs its entries; pass an "
            "assembled one as the second argument of setOperators"
        )
    if not np.array_equal(given.getOwnershipRanges(), given.getOwnershipRangesColumn()):
        raise ValueError(
            "the matrix is {} × {}, but must be square, with its rows and columns distributed "
            "alike".format(*given.size)
        )
    with Owner() as temporary:
        is_plain = given.getType() in ("seqaij", "mpiaij")
        rows = Rows.of(given if is_plain else temporary(given.convert("aij", PETSc.Mat())))
    if (row := first_row(rows.sums(~np.isfinite(rows.values)) > 0, given.comm)) is not None:
        raise ValueError(f"row {row} of the matrix has a number that is not finite")
    return rows.where(rows.values != 0)


def _candidates(given: Mat) -> Numbers:
    """The near-null space, or else a constant for each row of a node."""
    rows, size = given.local_size[0], given.getBlockSize()
    space = given.getNearNullSpace()
    if not space.handle:
        return np.tile(np.eye(size), (rows // size, 1))
    vectors = [np.ones(rows)] * space.hasConstant() + [*map(numbers_of, space.getVecs())]
    if not 1 <= len(vectors) <= _MAX_CANDIDATES:
        raise ValueError(
            f"the near-null space has {len(vectors)} vectors, but needs 1 to {_MAX_CANDIDATES}"
        )
    candidates = np.stack(vectors, axis=1)
    if (row := first_row(~np.isfinite(candidates).all(axis=1), given.comm)) is not None:
        raise ValueError(f"row {row} of the near-null space has a number that is not finite")
    return candidates


def finest_system(given: Mat, keep: Owner) -> tuple[System, Lift | None]:
    """A copy of the matrix in which fixed unknowns, whose rows have only a diagonal, have their
    columns cleared too. That gives back the symmetry which ``zeroRows`` takes away."""
    rows, comm = _checked_rows(given), given.comm
    first = given.getOwnershipRange()[0]
    is_diagonal = rows.columns == first + rows.row_of_entries()
    diagonal = rows.diagonal_blocks(first, 1).ravel()
    if (zero := first_row(diagonal == 0, comm)) is not None:
        raise ValueError(
            f"row {zero} of the matrix has a zero diagonal; for a saddle point, use this "
            "preconditioner on the blocks of a fieldsplit"
        )
    is_fixed = np.diff(rows.offsets) == 1
    lift = None
    if total(is_fixed.sum(), comm):
        columns, places = np.unique(rows.columns, return_inverse=True)
        pivots = fetched((diagonal * is_fixed)[:, None], columns, comm)[places, 0]
        is_lifted = (pivots != 0) & ~is_diagonal
        if total(is_lifted.sum(), comm):
            moved = rows.where(is_lifted)
            moved = moved._replace(values=-moved.values / pivots[is_lifted])
            matrix = keep(moved.to_matrix(rows.height, comm))
            lift, rows = Lift(matrix, keep(matrix.createVecLeft())), rows.where(~is_lifted)
    a = keep(rows.to_matrix(rows.height, comm))
    candidates = _candidates(given) * ~is_fixed[:, None]
    return System(a, given.getBlockSize(), candidates, abs(diagonal)), lift


def is_hermitian(system: System) -> bool:
    """Or symmetric if real; with one sign on the diagonal, apart from fixed rows."""
    a, comm = system.a, system.a.comm
    with Owner() as temporary:
        signs = np.sign(numbers_of(temporary(a.getDiagonal())).real) * (
            np.diff(Rows.of(a).offsets) > 1
        )
        if total((signs > 0).sum(), comm) and total((signs < 0).sum(), comm):
            return False
        difference = temporary(a.transpose(PETSc.Mat()))
        difference.conjugate()
        difference.axpy(-1.0, a)
        scales = temporary(vector_of(system.masses**-0.5, comm))
        difference.diagonalScale(scales, scales)
        return bool(difference.norm(PETSc.NormType.INFINITY) <= _SYMMETRY_TOLERANCE)
