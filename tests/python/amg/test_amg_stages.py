"""The stages of the multigrid set-up, against NumPy, SciPy and PyAMG."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from systems import diffusion, noise

from amorpha import amg
from amorpha.sparse import as_matrix


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("block_size", "count"), [(1, 1), (1, 3), (2, 3), (3, 6)])
def test_fit_candidates_matches_pyamg(device, block_size, count, dtype):
    tentative = pytest.importorskip("pyamg.aggregation.tentative")
    aggregates = np.random.default_rng(2).integers(-1, 12, 200)
    candidates = noise(200 * block_size, count).astype(dtype)
    members = sparse.csr_array((aggregates[:, None] == np.arange(12)).astype(np.int8))
    their_q, their_r = tentative.fit_candidates(members, candidates)
    q, r = amg.fit_candidates(aggregates, candidates, block_size, device=device)
    assert (q.dtype, r.dtype, q.block_shape) == (dtype, dtype, (block_size, count))
    tolerance = 200 * np.finfo(dtype).eps
    assert_allclose(q.to_dense(), their_q.toarray(), atol=tolerance)
    assert_allclose(r, their_r, atol=tolerance)


@pytest.mark.parametrize("size", [1.0, 1e200, 1e-200])
def test_one_candidate_gives_each_aggregates_norm(device, size):
    # Aggregate 1 is unused, and 3 is all zero.
    candidate = size * np.array([3, 7, 4, -2, 0])
    fit = amg.fit_candidates([0, -1, 0, 2, 3], candidate, device=device)
    assert_allclose(fit.r, size * np.array([[5], [0], [2], [0]]))
    expected = np.zeros((5, 4))
    expected[[0, 2, 3], [0, 0, 2]] = 0.6, 0.8, -1
    assert_allclose(fit.q.to_dense(), expected)


def test_a_missing_direction_is_a_zero_column(device):
    candidates = noise(9, 3)
    candidates[:4, 1] = 2 * candidates[:4, 0]
    q, r = amg.fit_candidates([0, 0, 0, 0, 1, 2, 2, 2, 2], candidates, device=device)
    is_present = np.array([1, 0, 1, 1, 0, 0, 1, 1, 1])
    assert_allclose((q.T @ q).to_dense(), np.diag(is_present), atol=1e-14)
    assert_array_equal(r.any(axis=1), is_present)
    assert_allclose(q @ r, candidates, atol=1e-14)


@pytest.mark.parametrize(
    ("aggregates", "candidates", "count"),
    [([], [], 1), ([], np.empty((0, 3)), 3), ([-1, -1], np.ones((2, 2)), 2)],
)
def test_no_aggregates(device, aggregates, candidates, count):
    q, r = amg.fit_candidates(aggregates, candidates, device=device)
    assert (q.shape, r.shape) == ((len(aggregates), 0), (0, count))


@pytest.mark.parametrize(
    ("aggregates", "candidates", "message"),
    [
        ([0, -2], [1, 1], "node 1 has the aggregate -2"),
        ([0, 2**32], [1, 1], "does not fit in int32"),
        ([0, 0.5], [1, 1], "aggregates must hold integers"),
        ([[0, 0]], [1, 1], r"aggregates has the shape \(1, 2\)"),
        ([0, 0], [1, 1, 1], "2 nodes .* 3 rows"),
        ([0, 0], [1, np.nan], "row 1 .*NaN"),
        ([0, 0], [1, complex(0, np.inf)], "row 1 .*NaN"),
    ],
)
def test_bad_fits(device, aggregates, candidates, message):
    with pytest.raises(ValueError, match=message):
        amg.fit_candidates(aggregates, candidates, device=device)


def test_strength_follows_anisotropy(device):
    line = diffusion((12,))
    a = sparse.kronsum(line, 1e-3 * line)
    rows, cols = amg.strength(a, device=device).to_scipy().nonzero()
    assert (len(rows), set(abs(rows - cols))) == (2 * 12 * 11, {1})
    assert amg.strength(a, threshold=0, device=device).nnz == 4 * 12 * 11
    assert amg.strength(a, 2, device=device).shape == (72, 72)


def test_the_stages_make_a_coarse_level(device):
    a = sparse.block_diag([diffusion((12, 12)), [[1.0]]], "csr")
    dense = a.toarray()
    aggregates = amg.aggregate(amg.strength(a, device=device))
    assert (aggregates.dtype, aggregates[-1], aggregates[:-1].min()) == (np.int32, -1, 0)
    assert_array_equal(aggregates, amg.aggregate(amg.strength(a)))

    jacobi = dense / a.diagonal()[:, None]
    radius = amg.spectral_radius(a, device=device)
    assert 1 <= radius / abs(np.linalg.eigvals(jacobi)).max() <= 1.11
    q, r = amg.fit_candidates(aggregates, np.ones(145), device=device)
    p = amg.smooth_prolongator(a, q, r, weight=1.2, drop=0)
    assert_allclose(p.to_dense(), (np.eye(145) - 1.2 / radius * jacobi) @ q.to_dense(), atol=1e-12)
    coarse = amg.galerkin_product(a, p)
    assert coarse.device.startswith(device)
    assert_allclose(coarse.to_dense(), p.to_dense().T @ dense @ p.to_dense(), atol=1e-12)
    assert_allclose(amg.coarsest_inverse(coarse), np.linalg.inv(coarse.to_dense()), atol=1e-10)


def test_coarsest_inverse_tolerates_singularity(device):
    pieces = [diffusion((5, 5), neumann=True), np.zeros((1, 1)), diffusion((7,), neumann=True)]
    a = sparse.block_diag(pieces).toarray()
    for matrix in (a, a * np.arange(1, 34), 1e-200 * a):
        wanted = np.linalg.pinv(matrix, rcond=1e-12)
        found = amg.coarsest_inverse(matrix, device=device)
        assert_allclose(found, wanted, atol=1e-11 * abs(wanted).max())


def test_coarsest_inverse_refuses_what_it_cannot_invert(device):
    with pytest.raises(ValueError, match="semidefinite"):
        amg.coarsest_inverse([[1.0, 1, 1], [1, 1, -1], [1, -1, 1]], device=device)


@pytest.mark.parametrize(("dimension", "count"), [(1, 1), (2, 3), (3, 6)])
def test_rigid_body_modes_stretch_no_bond(device, dimension, count):
    points = noise(7, dimension)
    modes = amg.rigid_body_modes(points, device=device)
    assert modes.shape == (7 * dimension, count)
    assert np.linalg.matrix_rank(modes) == count
    moves = modes.reshape(7, dimension, count)
    stretch = np.einsum("ijd,ijdk->ijk", points[:, None] - points, moves[:, None] - moves)
    assert_allclose(stretch, 0, atol=1e-13)


@pytest.mark.parametrize(("block_size", "block"), [(3, (3, 3)), ((2, 4), (2, 4))])
def test_with_blocks_matches_scipy(device, block_size, block):
    a = diffusion((6, 6))
    ours = as_matrix(a, device=device).with_blocks(block_size)
    assert (ours.block_shape, ours.nnz) == (block, a.tobsr(block).nnz)
    assert_array_equal(ours.to_dense(), a.toarray())
    with pytest.raises(ValueError, match="5"):
        ours.with_blocks(5)
