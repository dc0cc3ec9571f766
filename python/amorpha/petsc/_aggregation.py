"""The tentative prolongator: each rank aggregates and fits its own nodes with `amorpha.amg`."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from petsc4py import PETSc

from .. import amg, sparse
from ._distributed import Mat, Numbers, Owner, Rows, fetched, index_set, starts_of, total

#: With fewer nodes than this on a rank, the cuts between ranks would shape most aggregates.
_FEWEST_NODES = 200
#: The share of the nodes that may have all their strong neighbours on other ranks.
_MOST_STRANDED = 0.1


class Tentative(NamedTuple):
    q: Mat  #: Its rows are distributed as the matrix's, and its columns as the aggregates.
    candidates: Numbers  #: Of this rank's coarse rows.


def _merged_rows(a: Mat, ranks: int) -> Numbers:
    """The rows that this rank aggregates, if the first of every `ranks` takes those of them all."""
    starts, rank = a.getOwnershipRanges(), a.comm.rank
    if rank % ranks:
        return np.arange(0)
    return np.arange(starts[rank], starts[min(rank + ranks, a.comm.size)])


def _without_repulsion(a: Rows, candidate: Numbers) -> Rows:
    """Without the entries that push neighbours apart, as those along a stretched element do.
    However large they are, smooth error does not follow them."""
    if not a.height:
        return a
    row, diagonal = a.row_of_entries(), a.diagonal_blocks(0, 1).ravel()
    pushes = (candidate * diagonal)[row].conj() * a.values * candidate[a.columns]
    return a.where((pushes.real <= 0) | (a.columns == row))


def _with_neighbors(a: Mat, rows: Numbers, size: int, candidates: Numbers) -> tuple[Rows, slice]:
    """The submatrix of some consecutive nodes and all that they touch, and their place in it."""
    with Owner() as temporary:
        reach = temporary(index_set(rows, PETSc.COMM_SELF))
        if a.comm.size > 1:
            a.increaseOverlap(reach, 1)
        nodes = np.unique(reach.getIndices() // size)
        whole = (size * nodes[:, None] + np.arange(size)).ravel()
        places = temporary(index_set(whole, PETSc.COMM_SELF))
        near = Rows.of(temporary(a.createSubMatrices([places])[0]))
    if candidates.shape[1] == size == 1:
        near = _without_repulsion(near, fetched(candidates, whole, a.comm)[:, 0])
    first = int(np.searchsorted(nodes, rows[0] // size)) if len(rows) else 0
    return near, slice(first, first + len(rows) // size)


def _own_part(graph: sparse.Matrix, own: slice) -> tuple[Rows, Numbers]:
    """The connections among the own nodes, and whether each of those has any at all."""
    offsets = graph.offsets[own.start : own.stop + 1]
    entries = slice(offsets[0], offsets[-1])
    rows = Rows(offsets - offsets[0], graph.columns[entries] - own.start, graph.values[entries])
    return rows.where((rows.columns >= 0) & (rows.columns < rows.height)), np.diff(offsets) > 0


def _aggregates(
    near: Rows, own: slice, size: int, threshold: float, threads: int
) -> tuple[Numbers, int]:
    """The aggregate of each own node, and how many nodes are alone in theirs.

    Strength is judged with the neighbours on other ranks, or a weak coupling beside a cut would
    pass for the strongest.
    """
    if own.start == own.stop:
        return np.zeros(0, np.int32), 0
    a = sparse.from_csr(*near, (near.height, near.height), threads=threads)
    strong, has_strong = _own_part(amg.strength(a, size, threshold=threshold, threads=threads), own)
    graph = sparse.from_csr(*strong, (strong.height, strong.height), threads=threads)
    aggregates = np.array(amg.aggregate(graph, threads=threads))

    is_coupled = has_strong
    if not has_strong.all():
        # A node with only weak couplings joins the neighbour that holds it most firmly.
        weak, is_coupled = _own_part(amg.strength(a, size, threshold=0.0, threads=threads), own)
        weak = weak.where(~has_strong[weak.row_of_entries()] & (aggregates[weak.columns] >= 0))
        nodes = weak.row_of_entries()
        firmest = np.lexsort((weak.values, nodes))[weak.offsets[1:][np.diff(weak.offsets) > 0] - 1]
        aggregates[nodes[firmest]] = aggregates[weak.columns[firmest]]

    alone = np.flatnonzero(is_coupled & (aggregates < 0))
    aggregates[alone] = aggregates.max() + 1 + np.arange(len(alone))
    return aggregates, len(alone)


def tentative_prolongator(
    a: Mat, size: int, candidates: Numbers, threshold: float, threads: int
) -> Tentative:
    """For nodes of `size` rows. Neighbouring ranks merge while they have too few nodes, or too
    few of them adjoin, and so coarse levels live on ever fewer ranks."""
    comm, nodes = a.comm, a.size[0] // size
    ranks = 1
    while ranks < comm.size and nodes * ranks < _FEWEST_NODES * comm.size:
        ranks *= 2
    while True:
        rows = _merged_rows(a, ranks)
        aggregates, alone = _aggregates(
            *_with_neighbors(a, rows, size, candidates), size, threshold, threads
        )
        if ranks >= comm.size or total(alone, comm) <= _MOST_STRANDED * nodes:
            break
        ranks *= 2

    if ranks > 1:
        candidates = fetched(candidates, rows, comm)
    fit = amg.fit_candidates(aggregates, candidates, size, threads=threads)
    plain = fit.q.without_blocks()
    first = starts_of(len(fit.r), comm)[comm.rank]
    q = Rows(plain.offsets, first + plain.columns.astype(np.int64), plain.values)
    matrix = q.to_matrix(len(fit.r), comm)
    if ranks > 1:
        with Owner() as temporary:
            own_rows = temporary(index_set(np.arange(*a.getOwnershipRange()), comm))
            own_columns = temporary(index_set(first + np.arange(len(fit.r)), comm))
            matrix = temporary(matrix).createSubMatrix(own_rows, own_columns)
    return Tentative(matrix, fit.r)
