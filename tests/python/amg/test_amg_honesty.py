"""A converged solve has the direct solver's answer, and a failed one its best iterate."""

import json

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite
from scipy.sparse.linalg import spsolve
from support import run
from systems import convection, diffusion, noise

from amorpha import amg


def helmholtz(side, wavenumber):
    return diffusion((side, side)) - (wavenumber / side) ** 2 * sparse.eye_array(side**2)


def penalized(side, wavenumber, penalty):
    """One wall is held at 1 and the others at 0, so its rows make up all of |b|."""
    is_wall = 1 - np.pad(np.ones((side - 2, side - 2)), 1).ravel()
    a = helmholtz(side, wavenumber) + sparse.diags_array(penalty * is_wall)
    return a.tocsr(), penalty * (np.arange(side**2) < side)


def error_of(a, b, x):
    """The direct solver gets rows of one size, as its pivots would follow the large ones."""
    weights = sparse.diags_array(1 / abs(a).sum(axis=1))
    exact = spsolve((weights @ a).tocsc(), weights @ b)
    return np.linalg.norm(x - exact) / np.linalg.norm(exact)


def residuals(a, b, x):
    """The plain one, and the balanced one."""
    sizes = abs(a).sum(axis=1)
    r = b - a @ x
    return [np.linalg.norm(r / w) / np.linalg.norm(b / w) for w in (1, sizes)]


@pytest.mark.parametrize("method", [None, "cg", "gmres"])
@pytest.mark.parametrize("penalty", [1e6, 1e10, 1e14, 1e30])
def test_penalty_rows_do_not_hide_an_unsolved_interior(penalty, method, device):
    a, b = penalized(64, 30, penalty)
    result = amg.solve(a, b, method=method, device=device)
    assert result.converged == (error_of(a, b, result.x) < 1e-4)
    assert result.converged or method is not None
    balanced = residuals(a, b, result.x)[1]
    assert result.balanced_residual == pytest.approx(balanced, rel=1e-3, abs=1e-12)


@pytest.mark.parametrize("wavenumber", [0, 6])
@pytest.mark.parametrize("penalty", [1e6, 1e10, 1e14, 1e30])
def test_penalty_rows_around_an_easy_interior_converge(penalty, wavenumber, device):
    a, b = penalized(48, wavenumber, penalty)
    result = amg.solve(a, b, device=device)
    assert result.converged
    assert error_of(a, b, result.x) < 1e-5


def test_a_tiny_diagonal_does_not_hide_the_interior_either(device):
    """One row makes up all of D⁻¹ b, and the walls all of b."""
    a, b = penalized(32, 0, 1e12)
    a = a.tolil()
    a[500, 500], b[500] = 1e-12, 1
    result = amg.solve(a.tocsr(), b, device=device)
    assert result.converged == (error_of(a.tocsr(), b, result.x) < 1e-4)


def test_penalty_rows_do_not_hide_a_system_without_a_solution(device):
    held, b = penalized(20, 0, 1e12)
    a = sparse.block_diag([held, diffusion((20, 20), neumann=True)], "csr")
    assert amg.solve(a, np.r_[b, np.ones(400)], device=device).status == "stagnated"


HARD = {
    "penalized": penalized(64, 30, 1e10),
    "indefinite": (helmholtz(64, 30).tocsr(), noise(4096)),
    "smooth load": (diffusion((128, 128)), np.ones(128**2)),
    "jumps": (diffusion((48, 48), np.where(noise(48, 48) > 0.5, 1e6, 1.0)), np.ones(48**2)),
    "scaled rows": (sparse.diags_array(10 ** (2 * noise(1600))) @ convection(40), np.ones(1600)),
    "no solution": (diffusion((40, 40), neumann=True), noise(1600) + 1),
}


@pytest.mark.parametrize("method", [None, "gmres"])
@pytest.mark.parametrize("name", HARD)
def test_a_failed_solve_is_no_worse_than_its_start(name, method, device):
    a, b = HARD[name]
    hierarchy = amg.Hierarchy(a, device=device)
    for most in (1, 2, 5, 12, 40):
        stopped = hierarchy.solve(
            b, method=method, max_iterations=99, callback=lambda it, k=most: it.number == k
        )
        result = hierarchy.solve(b, method=method, max_iterations=most)
        np.testing.assert_array_equal(stopped.x, result.x)
        found = residuals(a, b, result.x)
        assert max(found) <= 1
        rounding = 2.0**-52 * np.linalg.norm(abs(a) @ abs(result.x)) / np.linalg.norm(b)
        assert result.residual == pytest.approx(found[0], rel=1e-3, abs=rounding)
        again = hierarchy.solve(b, method=method, max_iterations=1, x0=result.x)
        assert max(again.residual, again.balanced_residual) <= max(
            result.residual, result.balanced_residual
        )


def test_cg_ends_at_the_least_residual_of_its_history(device):
    result = amg.solve(*HARD["no solution"], max_iterations=6, device=device)
    assert result.history[-1] > result.history.min()
    assert result.residual == pytest.approx(result.history.min())


def test_the_command_fails_and_names_the_hidden_residual(tmp_path, device):
    a, b = HARD["penalized"]
    mmwrite(tmp_path / "A.mtx", a)
    mmwrite(tmp_path / "b.mtx", b[:, None])
    words = ("solve", "A.mtx", "--rhs", "b.mtx", "--json", "--method", "gmres", "--device", device)
    result = run(*words, status=1, cwd=tmp_path)
    report = json.loads(result.stdout)
    assert not report["converged"]
    assert report["balanced_residual"] > 1e-5 > report["residual"]
    assert "with each row divided by its size" in result.stderr
