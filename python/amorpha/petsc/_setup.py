"""Builds the levels. The aggregates are ours, and every product across ranks is PETSc's."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from petsc4py import PETSc

from ..amg import Level
from ._aggregation import Tentative, tentative_prolongator
from ._cycle import Cycle, Transfer
from ._distributed import (
    IS_COMPLEX,
    Mat,
    Numbers,
    Owner,
    Rows,
    fetched,
    index_set,
    numbers_of,
    stored,
    vector_of,
)
from ._finest import System, finest_system, is_hermitian
from ._smoother import NULL_PIVOT, Smoother, pseudoinverses

#: The Jacobi step that smooths the prolongator, times the spectral radius.
_WEIGHT = 4 / 3
#: Of a row's largest term in the prolongator.
_DROP = 0.03
_RELAXATIONS = 2


class Options(NamedTuple):
    sweeps: int
    threshold: float
    coarsest_rows: int
    threads: int


def _relaxed(system: System, smoother: Smoother) -> Numbers:
    """The candidates after smoothing A x = 0, which bends them to boundaries and penalties."""
    columns = []
    with Owner() as temporary:
        zero = temporary(vector_of(np.zeros(len(system.masses)), system.a.comm))
        for candidate in system.candidates.T:
            x = temporary(vector_of(candidate, system.a.comm))
            for _ in range(_RELAXATIONS):
                smoother.smooth(zero, x, transposed=False, from_zero=False)
            columns.append(numbers_of(x))
    return np.stack(columns, axis=1)


def _truncated(p: Rows, coarse: Numbers, comm: Any) -> Rows:
    """Without the entries that add little to P c, for the one coarse candidate c. They move to
    their row's largest, so P c stays. Weak couplings would else widen each level's stencil."""
    columns, places = np.unique(p.columns, return_inverse=True)
    terms = p.values * fetched(coarse, columns, comm)[places, 0]
    sizes, row = abs(terms), p.row_of_entries()
    largest = np.lexsort((sizes, row))[p.offsets[1:][row] - 1]
    is_small = sizes < _DROP * sizes[largest]
    values = p.values.copy()
    receivers = largest[is_small]
    np.add.at(values, receivers, p.values[receivers] * terms[is_small] / terms[receivers])
    return p._replace(values=values).where(~is_small)


def _smoothed(tentative: Tentative, product: Mat, smoother: Smoother, *, transposed: bool) -> Mat:
    """Q − ω D⁻¹ A Q, from the `product` A Q; or the same with Dᵀ, from Aᵀ Q."""
    q, candidates = tentative
    with Owner() as temporary:
        p = temporary(
            (smoother.inverse.transposeMatMult if transposed else smoother.inverse.matMult)(product)
        )
        p.scale(-_WEIGHT / smoother.radius)
        p.axpy(1.0, q)
        rows = Rows.of(p)
    if candidates.shape[1] == 1:
        rows = _truncated(rows, candidates, q.comm)
    return rows.to_matrix(len(candidates), q.comm)


def _lacks_geometry(system: System, unsmoothed: Mat) -> bool:
    """Whether smoothing would fill the coarse matrix. In a mesh most couplings end inside an
    aggregate or merge, and an aggregate has few neighbours. In a random graph neither is so."""
    width = system.candidates.shape[1]
    couplings = stored(unsmoothed) / width**2
    neighbors = couplings / (unsmoothed.size[0] / width)
    return bool(neighbors > 16 and couplings > 0.4 * stored(system.a) / system.size**2)


def _coarse_masses(q: Mat, masses: Numbers) -> Numbers:
    """Σᵢ mᵢ |qᵢⱼ|² for each column."""
    rows = Rows.of(q)
    with Owner() as temporary:
        squares = temporary(
            rows._replace(values=abs(rows.values) ** 2).to_matrix(q.local_size[1], q.comm)
        )
        coarse = temporary(squares.createVecRight())
        squares.multTranspose(temporary(vector_of(masses, q.comm)), coarse)
        return numbers_of(coarse).real


def _regularised(product: Mat, masses: Numbers) -> Mat:
    """A copy in which a null function, which is a floating piece or a direction that an aggregate
    lacks, has only its mass on the diagonal. A copy also frees the product's work space."""
    rows, first = Rows.of(product), product.getOwnershipRange()[0]
    with Owner() as temporary:
        diagonal = numbers_of(temporary(product.getDiagonal()))
        is_null = abs(diagonal) <= NULL_PIVOT * masses
        live = temporary(vector_of(~is_null, product.comm))
        sign = np.copysign(1.0, temporary(vector_of(diagonal / masses, product.comm)).sum().real)
        offsets = np.concatenate(([0], np.cumsum(is_null)))
        pivots = Rows(offsets, first + np.flatnonzero(is_null), sign * masses[is_null])
        a = rows.to_matrix(rows.height, product.comm)
        a.diagonalScale(live, live)
        a.axpy(1.0, temporary(pivots.to_matrix(rows.height, product.comm)))
    return a


def _coarsened(
    system: System, smoother: Smoother, hermitian: bool, options: Options, keep: Owner
) -> tuple[Transfer, System] | None:
    """None if there is nothing to aggregate."""
    a, width = system.a, system.candidates.shape[1]
    with Owner() as temporary:
        q, candidates = tentative = tentative_prolongator(
            a, system.size, system.candidates, options.threshold, options.threads
        )
        temporary(q)
        if not 0 < q.size[1] // width < a.size[0] // system.size:
            return None
        # The restrictor starts from Qᴴ, and PETSc's products take only plain transposes.
        left = Tentative(temporary(q.copy()), candidates.conj())
        left.q.conjugate()
        product = temporary(a.matMult(q))
        coarse = temporary(left.q.transposeMatMult(product))
        if _lacks_geometry(system, coarse):
            p, r_transposed = keep(q.copy()), keep(left.q.copy())
        elif hermitian and not IS_COMPLEX:
            p = r_transposed = keep(_smoothed(tentative, product, smoother, transposed=False))
            coarse = temporary(a.ptap(p))
        else:
            p = keep(_smoothed(tentative, product, smoother, transposed=False))
            product = temporary(a.transposeMatMult(left.q))
            r_transposed = keep(_smoothed(left, product, smoother, transposed=True))
            coarse = temporary(r_transposed.transposeMatMult(temporary(a.matMult(p))))
        masses = _coarse_masses(q, system.masses)
        masses[masses == 0] = 1.0
        transfer = Transfer(p, r_transposed, keep(p.createVecRight()), keep(p.createVecRight()))
        return transfer, System(keep(_regularised(coarse, masses)), width, candidates, masses)


def _dense_inverse(system: System) -> Mat:
    """The pseudoinverse. Each rank that has rows finds all of it, and keeps those."""
    a, (first, last) = system.a, system.a.getOwnershipRange()
    everything = np.arange(a.size[0] if last > first else 0)
    masses = fetched(system.masses[:, None], everything, a.comm)[:, 0].real
    with Owner() as temporary:
        places = temporary(index_set(everything, PETSc.COMM_SELF))
        rows = Rows.of(temporary(a.createSubMatrices([places])[0]))
    own = np.zeros((0, 0))
    if last > first:
        own = pseudoinverses(rows.diagonal_blocks(0, rows.height)[0], masses)[first:last]
    offsets = len(everything) * np.arange(len(own) + 1)
    return Rows(offsets, np.tile(everything, len(own)), own.ravel()).to_matrix(len(own), a.comm)


def build_cycle(given: Mat, options: Options) -> Cycle:
    cycle = Cycle()
    with cycle.keep as keep:
        system, cycle.lift = finest_system(given, keep)
        hermitian = is_hermitian(system)
        while True:
            a = system.a
            cycle.sizes += (Level(a.size[0], stored(a), system.size),)
            if a.size[0] <= options.coarsest_rows:
                cycle.inverse = keep(_dense_inverse(system))
                break
            smoother = Smoother(a, system.size, system.masses, hermitian, options.sweeps, keep)
            if not cycle.smoothers:
                system = system._replace(candidates=_relaxed(system, smoother))
            cycle.smoothers.append(smoother)
            if not (coarsened := _coarsened(system, smoother, hermitian, options, keep)):
                break
            transfer, system = coarsened
            cycle.transfers.append(transfer)
        cycle.keep = keep.pop_all()
    return cycle
