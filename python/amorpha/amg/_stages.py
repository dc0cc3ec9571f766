"""The stages of the set-up, for those who build their own hierarchy."""

from __future__ import annotations

from typing import Any, NamedTuple

from .._arrays import Array, Home, Placement, dtype_name, leader_of
from .._core import amg as core
from .._describe import summarized
from .._scalars import integer, real
from ..sparse import Matrix, as_matrix
from ..sparse._operands import as_vectors, common_dtype, placed_columns
from ._arguments import SETUP, SMOOTHING, optional_nodes, placed_matrix, wide_columns


@summarized
class Fit(NamedTuple):
    """The result of `fit_candidates`.

    The shapes are for n rows, a aggregates and k candidates.
    """

    q: Matrix  #: (n, a·k), with one block_size × k block for each aggregated node.
    r: Array  #: (a·k, k): an upper triangle for each aggregate.


def strength(
    a: Any,
    block_size: int = SETUP.block_size,
    *,
    threshold: float = SETUP.threshold,
    device: object = None,
    threads: int | None = None,
) -> Matrix:
    """The strong connections between nodes, as a symmetric float32 matrix without a diagonal.

    The coupling cᵢⱼ is the size of the blocks (i, j) and (j, i) once the diagonal is scaled to 1.
    It is strong if cᵢⱼ ≥ threshold · √(maxₖ cᵢₖ · maxₖ cⱼₖ). Dirichlet rows have none.
    """
    options = integer(block_size, "block_size", 31), real(threshold, "threshold")
    return placed_matrix(a, device, threads)._derived(core.strength, *options)


def aggregate(strength: Any, *, device: object = None, threads: int | None = None) -> Array:
    """The aggregate of each node as int32, or −1 for a node without connections.

    Each nonzero off the diagonal connects both ways. The result depends only on that graph.
    """
    return placed_matrix(strength, device, threads)._dense(core.aggregate)


def fit_candidates(
    aggregates: Array,
    candidates: Array,
    block_size: int = 1,
    *,
    device: object = None,
    threads: int | None = None,
) -> Fit:
    """A thin QR factorization of the candidates on each aggregate: Q R equals them there.

    A direction that an aggregate lacks becomes a zero column of Q and a zero row of R; the other
    columns are orthonormal. Float32 and complex candidates keep their type, and all others give
    float64.

    Args:
        aggregates: The aggregate of each node. Nodes marked −1 have empty rows in Q.
        candidates: One vector, or several as columns, with `block_size` rows for each node.

    Raises:
        ValueError: For a number below −1 or a candidate that is not finite.
    """
    aggregates = as_vectors(aggregates, "aggregates")
    if aggregates.ndim != 1:
        raise ValueError(
            f"aggregates has the shape {tuple(aggregates.shape)}, but needs a number for each node"
        )
    candidates = as_vectors(candidates, "candidates")
    leader = leader_of(candidates, aggregates)
    placement = Placement(leader, device, threads)
    dtype = common_dtype(dtype_name(candidates))
    q, r = core.fit_candidates(
        placement.executor,
        placement.take(aggregates, "int32", "aggregates"),
        placed_columns(placement, candidates, "candidates", dtype=dtype),
        integer(block_size, "block_size", 31),
    )
    return Fit(Matrix(q, Home.of(leader), threads), placement.give(r))


def spectral_radius(
    a: Any, block_size: int = SETUP.block_size, *, device: object = None, threads: int | None = None
) -> float:
    """Estimates the spectral radius of D⁻¹ A from above, for the nodes' diagonal blocks D."""
    matrix, size = placed_matrix(a, device, threads), integer(block_size, "block_size", 31)
    return core.spectral_radius(matrix._executor, matrix._matrix, size)


def smooth_prolongator(
    a: Any,
    q: Any,
    r: Array,
    *,
    weight: float = SMOOTHING.weight,
    drop: float = SMOOTHING.drop,
    device: object = None,
    threads: int | None = None,
) -> Matrix:
    """The prolongator P = (I − ω D⁻¹ A) Q, for the result of `fit_candidates`.

    Args:
        weight: ω times the spectral radius.
        drop: A neighbour whose pull on a row is below this share of the largest adds no column to
            it. What is dropped moves to the row's own aggregate, so that P R does not change.
    """
    options = core.SmoothingOptions()
    options.weight, options.drop = real(weight, "weight"), real(drop, "drop")
    q = as_matrix(q, device=device, threads=threads)
    matrix = placed_matrix(a, device, threads, q)
    r = wide_columns(matrix._placement(), as_vectors(r, "r"), "r")
    return matrix._derived(core.smooth_prolongator, q.to(matrix.device)._matrix, r, options)


def galerkin_product(
    a: Any, p: Any, *, device: object = None, threads: int | None = None
) -> Matrix:
    """The coarse matrix Pᴴ A P."""
    p = as_matrix(p, device=device, threads=threads)
    matrix = placed_matrix(a, device, threads, p)
    return matrix._derived(core.galerkin_product, p.to(matrix.device)._matrix)


def coarsest_inverse(a: Any, *, device: object = None, threads: int | None = None) -> Array:
    """The dense pseudoinverse of a semidefinite or diagonally dominant matrix.

    Raises:
        ValueError: If pivots on the diagonal do not give it.
    """
    return placed_matrix(a, device, threads)._dense(core.coarsest_inverse)


def rigid_body_modes(
    coordinates: Array, *, nodes: Array = None, device: object = None, threads: int | None = None
) -> Array:
    """The translations, and then the rotations about the centroid, of (n, d) points with d ≤ 3.

    The result is (n·d, d (d + 1) / 2), with a point's components in consecutive rows. With
    `nodes`, as `solve` takes them, it has a row for each of those. They then need their components,
    unless every node has d rows.
    """
    coordinates = as_vectors(coordinates, "coordinates")
    placement = Placement(coordinates, device, threads)
    points = placed_columns(placement, coordinates, "coordinates")
    rows = optional_nodes(placement, nodes)
    return placement.give(core.rigid_body_modes(placement.executor, points, rows))
