"""The arguments and results of `amg.solve`, and a `Hierarchy` that is kept."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.sparse import linalg
from support import ROOT, ctrl_c_after
from systems import check_solved, convection, diffusion, noise, solve_and_check, true_residual

from amorpha import amg
from amorpha.sparse import as_matrix

A = diffusion((40, 40))
B = noise(1600)


def test_the_result_holds_plain_values(device):
    result = solve_and_check(A, B, device=device)
    values = result.iterations, result.residual, result.converged, result.status, result.x
    assert [type(value) for value in values] == [int, float, bool, str, np.ndarray]
    assert len(result.history) == result.iterations + 1
    assert result.history[0] == pytest.approx(1)


@pytest.mark.parametrize(
    "convert",
    [sparse.coo_matrix, sparse.csc_array, as_matrix, lambda a: a.astype(np.float32)],
)
def test_every_kind_of_matrix_gives_the_same_bits(device, convert):
    assert_array_equal(amg.solve(convert(A), B, device=device).x, amg.solve(A, B, device=device).x)


def test_lists_integers_and_strides(device):
    assert_allclose(amg.solve([[2, -1], [-1, 2]], [1, 1], device=device).x, [1, 1])
    solve_and_check(A, noise(3200)[::-2], near_null=np.ones(1600, int), device=device)
    assert amg.solve(A, B.astype(np.float32), device=device).x.dtype == np.float64


def test_threads_do_not_change_the_bits():
    assert_array_equal(amg.solve(A, B, threads=1).x, amg.solve(A, B, threads=3).x)


def test_several_right_hand_sides(device):
    b = np.asfortranarray(noise(1600, 3) * [1, 0, 1e-30])
    result = amg.solve(A, b, device=device)
    assert true_residual(A, result.x[:, ::2], b[:, ::2]) <= 1e-8
    assert not result.x[:, 1].any()
    assert (result.columns[1].iterations, result.columns[1].residual) == (0, 0)
    assert result.iterations == max(column.iterations for column in result.columns)
    solve_and_check(A, B[:, None], device=device)


def test_nothing_to_solve(device):
    for a, b in ((A, np.empty((1600, 0))), (sparse.csr_array((0, 0)), np.empty(0))):
        result = amg.solve(a, b, device=device)
        assert (result.x.shape, result.converged, result.iterations) == (b.shape, True, 0)


def test_the_status_is_that_of_the_first_failure(device):
    result = amg.solve(A, np.stack([0 * B, B], axis=1), max_iterations=2, device=device)
    assert [column.status for column in result.columns] == ["converged", "max_iterations"]
    assert (result.converged, result.status, result.iterations) == (False, "max_iterations", 2)
    assert result.residual == pytest.approx(true_residual(A, result.x[:, 1], B))


def test_guess_and_tolerances(device):
    rough = amg.solve(A, B, rtol=1e-4, device=device)
    assert 1e-7 < rough.residual <= 1e-4
    guess = rough.x.copy()
    finished = solve_and_check(A, B, x0=guess, device=device)
    assert finished.history[0] == pytest.approx(rough.residual)
    assert_array_equal(guess, rough.x)
    absolute = amg.solve(A, B, rtol=0, atol=1e-4 * np.linalg.norm(B), device=device)
    assert absolute.iterations == rough.iterations


@pytest.mark.parametrize(
    "options",
    [
        {"smoother": "l1-jacobi"},
        {"smoother": "block_jacobi"},
        {"cycle": "W"},
        {"sweeps": 3},
        {"precision": np.float64},
        {"threshold": 1.0},
        {"coarsest_rows": 1000},
        {"block_size": 2},
        {"method": "gmres", "restart": 4},
    ],
    ids=str,
)
def test_each_option_reaches_the_solver(device, options):
    a = diffusion((40, 40), np.exp(0.3 * noise(40, 40)))
    result = solve_and_check(a, B, 100, **options, device=device)
    assert not np.array_equal(result.x, amg.solve(a, B, device=device).x)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"b": B.astype(str)}, "b must hold real numbers"),
        ({"a": A[:, :-1]}, "must be square"),
        ({"b": B[:-1]}, "the matrix has 1600 rows, but the right-hand sides have 1599"),
        ({"b": B.reshape(1600, 1, 1)}, "one or two axes"),
        ({"b": A}, "b is a sparse matrix"),
        ({"near_null": np.ones((2, 1600))}, "1600 rows, but the near-null vectors have 2"),
        ({"x0": np.ones((1600, 2))}, "needs one guess"),
        ({"block_size": 3}, "does not divide"),
        ({"block_size": 2.0}, "block_size is 2.0, but must be an integer"),
        ({"sweeps": 2**40}, "sweeps is 1099511627776"),
        ({"rtol": -1}, "rtol is -1"),
        ({"rtol": None}, "rtol is None"),
        ({"method": "lu"}, "method is 'lu', but must be 'cg' or 'gmres' or 'direct'"),
        ({"precision": "float16"}, "precision is 'float16'"),
        ({"callback": 3}, "callback is 3"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        amg.solve(**{"a": A, "b": B, **arguments})


def test_a_callback_sees_every_iteration(device):
    seen = []
    result = amg.solve(A, noise(1600, 2), callback=lambda it: seen.append(it) or 1, device=device)
    assert result.converged
    assert [(it.column, it.number, it.residual) for it in seen] == [
        (k, number, residual)
        for k, column in enumerate(result.columns)
        for number, residual in enumerate(column.history[1:], 1)
    ]


def test_a_callback_stops_or_raises(device):
    hierarchy = amg.Hierarchy(A, device=device)
    result = hierarchy.solve(B, callback=lambda it: it.number == 3)
    assert (result.converged, result.status, result.iterations) == (False, "stopped", 3)
    assert result.residual == pytest.approx(true_residual(A, result.x, B))
    with pytest.raises(ZeroDivisionError):
        hierarchy.solve(B, callback=lambda it: 1 / (it.number - 2))
    check_solved(A, B, hierarchy.solve(B))


def test_ctrl_c_ends_a_solve():
    hierarchy = amg.Hierarchy(diffusion((150, 150)), threads=1)
    b = np.broadcast_to(noise(22500, 1), (22500, 1000))
    start = time.thread_time()
    with ctrl_c_after(0.05), pytest.raises(KeyboardInterrupt):
        hierarchy.solve(b)
    assert time.thread_time() - start < 2  # A fraction of what all columns would take.


def test_a_hierarchy_describes_itself(device):
    hierarchy = amg.Hierarchy(A, smoother="l1-jacobi", precision="float64", device=device)
    rows, stored, _ = zip(*hierarchy.levels, strict=True)
    assert hierarchy.levels[0] == (1600, A.nnz, 1)
    assert hierarchy.operator_complexity == pytest.approx(sum(stored) / A.nnz)
    assert hierarchy.grid_complexity == pytest.approx(sum(rows) / 1600)
    assert (hierarchy.smoother, hierarchy.precision) == ("l1-jacobi", "float64")
    assert hierarchy.is_symmetric
    assert all(f" {count} " in str(hierarchy) for count in rows)
    assert f"{len(rows)} levels for 1600 rows, on {device}" in repr(hierarchy)


def test_a_hierarchy_keeps_its_own_matrix(device):
    matrix = as_matrix(A, device=device)
    hierarchy = amg.Hierarchy(matrix)
    matrix[0, 0] = 100.0
    check_solved(A, B, hierarchy.solve(B))


def test_refresh(device):
    hierarchy = amg.Hierarchy(A, device=device)
    levels = hierarchy.levels
    changed = diffusion((40, 40), np.exp(0.3 * noise(40, 40)))
    hierarchy.refresh(changed)
    assert hierarchy.levels == levels
    with pytest.raises(ValueError, match="row 0"):
        hierarchy.refresh(A * np.nan)
    check_solved(changed, B, hierarchy.solve(B))
    hierarchy.refresh(convection(40))
    check_solved(convection(40), B, hierarchy.solve(B), 60)


def test_a_refresh_leaves_running_solves_alone(device):
    hierarchy = amg.Hierarchy(A, device=device)
    with ThreadPoolExecutor(1) as pool:
        result = hierarchy.solve(
            B, callback=lambda _: pool.submit(hierarchy.refresh, 2 * A).result()
        )
    check_solved(A, B, result)
    check_solved(2 * A, B, hierarchy.solve(B))


@pytest.mark.parametrize(("solver", "a"), [(linalg.cg, A), (linalg.bicgstab, convection(40))])
def test_scipys_solvers_take_it_as_a_preconditioner(device, solver, a):
    hierarchy = amg.Hierarchy(a, device=device)
    for preconditioner in (hierarchy, hierarchy.as_preconditioner()):
        x, failure = solver(a, B, M=preconditioner, rtol=1e-9, maxiter=30)
        assert failure == 0
        assert true_residual(a, x, B) <= 1e-8


@pytest.mark.parametrize("a", [A, convection(40)], ids=["symmetric", "nonsymmetric"])
def test_bicg_gets_the_transposed_cycle(device, a):
    preconditioner = amg.Hierarchy(a, device=device).as_preconditioner()
    x, _ = linalg.bicg(a, B, M=preconditioner, rtol=1e-9, maxiter=40)
    assert true_residual(a, x, B) <= 1e-8


def test_a_cycle_is_symmetric_and_takes_columns(device):
    hierarchy = amg.Hierarchy(A, precision="float64", device=device)
    r = noise(1600, 3)
    z = hierarchy.as_preconditioner() @ r
    assert_allclose(z[:, 1], hierarchy @ r[:, 1], atol=1e-13)
    assert_allclose(r.T @ z, z.T @ r, rtol=1e-9)


def test_torch(device):
    torch = pytest.importorskip("torch")
    b = torch.tensor(B, device=device)
    for a in (A, as_matrix(A, device=device).to_torch()):
        for x in (amg.solve(a, b).x, amg.Hierarchy(a, device=device).solve(b).x):
            assert (x.device, x.dtype) == (b.device, torch.float64)
            assert true_residual(A, x.cpu().numpy(), B) <= 1e-8
    q, r = amg.fit_candidates([0, 0, 1], torch.tensor([3.0, 4.0, 2.0], device=device))
    assert (r.device, r.dtype, q.to_dense().device) == (b.device, torch.float32, b.device)
    assert_allclose(r.cpu().numpy(), [[5], [2]], rtol=1e-6)


@pytest.mark.gpu
def test_cupy():
    cupy = pytest.importorskip("cupy")
    cupy_linalg = pytest.importorskip("cupyx.scipy.sparse.linalg")
    a, b = as_matrix(A).to_cupy(), cupy.asarray(B)
    with cupy.cuda.Stream(non_blocking=True):
        hierarchy = amg.Hierarchy(a, near_null=cupy.ones(1600))
        for x in (amg.solve(a, b).x, amg.solve(A, b).x, hierarchy.solve(b, x0=cupy.ones(1600)).x):
            assert true_residual(A, x.get(), B) <= 1e-8
    assert isinstance(amg.aggregate(amg.strength(a)), cupy.ndarray)
    check_solved(A, B, hierarchy.solve(B))
    assert isinstance(hierarchy.as_preconditioner(), cupy_linalg.LinearOperator)
    assert isinstance(hierarchy.as_preconditioner("scipy"), linalg.LinearOperator)
    x, failure = cupy_linalg.cg(a, b, M=hierarchy.as_preconditioner(), maxiter=30)
    assert failure == 0
    assert true_residual(A, x.get(), B) <= 1e-5


def test_the_elasticity_example_agrees_with_beam_theory(device):
    if device == "cuda":
        pytest.importorskip("cupy")
    command = [sys.executable, ROOT / "examples/elasticity.py", "--cells", "5", "--device", device]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    *_, outcome, sag = printed.splitlines()
    assert f"on {device}" in printed
    assert int(outcome.removeprefix("converged after ").split()[0]) <= 40
    assert float(sag.split()[4].rstrip(";")) == pytest.approx(1.5 * 8**4, rel=0.05)
