"""Complex solves and stages, against NumPy, SciPy and PyAMG."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import mmread, mmwrite
from scipy.sparse import linalg
from support import run
from systems import check_solved, convection, diffusion, noise, solve_and_check, true_residual

from amorpha import amg


def complex_noise(*shape):
    return noise(*shape, 2).view(complex)[..., 0]


K = diffusion((40, 40))
DAMPED = (K + 0.05j * sparse.eye_array(1600)).tocsr()
GAUGE = np.exp(2j * noise(1600))
HERMITIAN = (sparse.diags_array(GAUGE) @ K @ sparse.diags_array(GAUGE.conj())).tocsr()
B = complex_noise(1600)


@pytest.mark.parametrize("factor", [1, 1j, -1, np.exp(2j)], ids=str)
@pytest.mark.parametrize("frequency", [0, 0.05, 100])
def test_stiffness_and_damping_in_any_phase(device, frequency, factor):
    a = factor * (K + 1j * frequency * sparse.eye_array(1600))
    result = solve_and_check(a, B, 16, device=device)
    assert result.x.dtype == np.complex128
    assert result.method != "direct"


def test_a_hermitian_matrix_takes_cg_and_complex_near_null_vectors(device):
    hierarchy = amg.Hierarchy(HERMITIAN, near_null=GAUGE, device=device)
    result = hierarchy.solve(B)
    check_solved(HERMITIAN, B, result, 14)
    assert result.method == "cg"
    assert hierarchy.levels[0] == (1600, K.nnz, 1)
    assert hierarchy.adjoint() is hierarchy
    assert "Hermitian" in str(hierarchy)


@pytest.mark.parametrize("a", [K, DAMPED, 1j * K], ids=["real", "damped", "imaginary"])
def test_any_operand_may_be_real(device, a):
    b = np.asfortranarray(complex_noise(1600, 3) * [1, 0, 1e-9])
    result = amg.solve(a, b, device=device)
    assert true_residual(a, result.x[:, ::2], b[:, ::2]) <= 1e-8
    assert [len(column.history) - 1 for column in result.columns] == [
        column.iterations for column in result.columns
    ]
    assert result.columns[0].residual == pytest.approx(
        true_residual(a, result.x[:, 0], b[:, 0]), rel=1e-3
    )
    guessed = solve_and_check(a, B.real, x0=B, device=device)
    assert guessed.history[0] == pytest.approx(true_residual(a, B, B.real), rel=0.5)
    solve_and_check(a, B, x0=B.real, near_null=np.ones(1600), device=device)
    assert amg.solve(a, B, x0=amg.solve(a, B, rtol=1e-12).x, device=device).iterations == 0


def test_a_hierarchy_follows_its_numbers(device):
    hierarchy = amg.Hierarchy(K, precision="float64", device=device)
    assert_allclose(hierarchy @ B, hierarchy @ B.real + 1j * (hierarchy @ B.imag), rtol=1e-12)
    for a in (DAMPED, 2j * K, DAMPED.astype(np.complex64)):
        hierarchy.refresh(a)
        check_solved(a, B, hierarchy.solve(B))
    preconditioner = hierarchy.as_preconditioner()
    assert hierarchy.dtype == preconditioner.dtype == np.complex128
    x, failure = linalg.bicg(DAMPED, B, M=preconditioner, rtol=1e-9, maxiter=30)
    assert failure == 0
    assert true_residual(DAMPED, x, B) <= 1e-8


@pytest.mark.parametrize(
    ("a", "method"),
    [
        (convection(40), "gmres"),
        (1j * convection(40), "gmres"),
        (sparse.vstack([sparse.eye_array(40, 1600), K[40:]]), "gmres"),
        (convection(40)[::-1], "direct"),
        (DAMPED[::-1], "direct"),
    ],
)
def test_the_adjoint(device, a, method):
    adjoint = amg.Hierarchy(a, device=device).adjoint()
    result = adjoint.solve(B)
    check_solved(a.conj().T, B, result, 40)
    assert result.method == method
    check_solved(a.conj().T, B, adjoint.solve(B, method="direct"), 1)
    check_solved(a, B, adjoint.adjoint().solve(B, method="direct"), 1)


def test_errors_count_complex_rows(device):
    a = DAMPED.copy()
    a[37, 38] = complex(0, np.nan)
    with pytest.raises(ValueError, match=r"row 37 .*NaN"):
        amg.solve(a, B, device=device)
    bad = np.where(np.arange(1600) == 37, complex(0, np.inf), 1)
    with pytest.raises(ValueError, match=r"row 37 .*NaN"):
        amg.Hierarchy(DAMPED, device=device) @ bad
    with pytest.raises(ValueError, match="limit for complex numbers is 32"):
        amg.solve(DAMPED, B, block_size=40, device=device)


@pytest.mark.parametrize(
    ("a", "b"), [(DAMPED, B.real), (K, B), (DAMPED, sparse.coo_array(B[None]))]
)
def test_the_command(tmp_path, device, a, b):
    b = b.reshape(-1, 1)
    mmwrite(tmp_path / "A.mtx", a)
    mmwrite(tmp_path / "b.mtx", b)
    run("solve", "A.mtx", "--rhs", "b.mtx", "-o", "x.mtx", "--device", device, cwd=tmp_path)
    dense = b.toarray() if sparse.issparse(b) else b
    assert_array_equal(mmread(tmp_path / "x.mtx"), amg.solve(a, dense, device=device).x)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
@pytest.mark.parametrize(("block_size", "count"), [(1, 1), (1, 3), (2, 3), (3, 6)])
def test_fit_candidates(device, block_size, count, dtype):
    aggregates = np.random.default_rng(2).integers(-1, 12, 200)
    candidates = complex_noise(count, 200 * block_size).astype(dtype).T
    q, r = amg.fit_candidates(aggregates, candidates, block_size, device=device)
    assert (q.dtype, r.dtype, q.block_shape) == (dtype, dtype, (block_size, count))
    tolerance = 200 * np.finfo(dtype).eps
    q, is_member = q.to_dense(), (aggregates >= 0).repeat(block_size)
    assert_allclose(q.conj().T @ q, np.eye(12 * count), atol=tolerance)
    assert_allclose(q @ r, candidates * is_member[:, None], atol=tolerance)
    tentative = pytest.importorskip("pyamg.aggregation.tentative")
    members = sparse.csr_array((aggregates[:, None] == np.arange(12)).astype(np.int8))
    their_q, their_r = tentative.fit_candidates(members, candidates.copy())
    assert_allclose(q, their_q.toarray(), atol=tolerance)
    assert_allclose(r, their_r, atol=tolerance)


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_a_complex_multiple_is_no_new_direction(device, dtype):
    candidates = (complex_noise(5, 1) * [1, 0.3 - 2j]).astype(dtype)
    q, r = amg.fit_candidates([0] * 5, candidates, device=device)
    assert not q.to_dense()[:, 1].any()
    assert_allclose(r, np.linalg.norm(candidates[:, 0]) * np.array([[1, 0.3 - 2j], [0, 0]]), 1e-5)


@pytest.mark.parametrize("factor", [1, 1j])
def test_the_stages_make_a_coarse_level(device, factor):
    a, candidate = factor * HERMITIAN[:160, :160], GAUGE[:160]
    dense = a.toarray()
    aggregates = amg.aggregate(amg.strength(a, device=device))
    assert_array_equal(aggregates, amg.aggregate(amg.strength(K[:160, :160])))
    assert_array_equal(amg.aggregate(a, device=device), amg.aggregate(abs(a)))
    jacobi = dense / a.diagonal()[:, None]
    radius = amg.spectral_radius(a, device=device)
    assert 0.95 <= radius / abs(np.linalg.eigvals(jacobi)).max() <= 1.15
    q, r = amg.fit_candidates(aggregates, candidate, device=device)
    p = amg.smooth_prolongator(a, q, r, weight=1.2, drop=0)
    assert_allclose(p.to_dense(), (np.eye(160) - 1.2 / radius * jacobi) @ q.to_dense(), atol=1e-12)
    coarse = amg.galerkin_product(a, p)
    assert_allclose(coarse.to_dense(), p.to_dense().conj().T @ dense @ p.to_dense(), atol=1e-12)
    assert_allclose(amg.coarsest_inverse(coarse), np.linalg.inv(coarse.to_dense()), atol=1e-10)
