"""Large errors with small residuals, against a direct solve refined in extended precision."""

import json

import numpy as np
import pytest
from scipy import sparse
from scipy.io import mmwrite
from scipy.sparse.linalg import splu
from support import run
from systems import bars_of, diffusion

from amorpha import amg


def islands(contrast, seed=0, side=100, **options):
    """Half of the cells are stiff, which is just too few to span the sample."""
    random = np.random.default_rng(seed)
    is_stiff = random.random((side, side)) < 0.5
    a = diffusion((side, side), np.where(is_stiff, contrast, 1.0), **options)
    return a, a @ random.random(side**2)


def error_of(a, b, x):
    factors = splu(a.tocsc())
    exact, wide = np.zeros(len(b), np.longdouble), a.astype(np.longdouble)
    for _ in range(6):
        exact += factors.solve((b - wide @ exact).astype(float))
    return float(np.linalg.norm(x - exact) / np.linalg.norm(exact))


@pytest.mark.parametrize("method", ["cg", "gmres"])
@pytest.mark.parametrize("contrast", [1e6, 1e8, 1e10])
@pytest.mark.parametrize("seed", range(3))
def test_islands_reach_their_places(seed, contrast, method, device):
    a, b = islands(contrast, seed)
    result = amg.solve(a, b, method=method, device=device)
    assert result.converged
    assert result.iterations <= 40
    assert error_of(a, b, result.x) < 1e-5


@pytest.mark.parametrize("seed", range(4))
def test_the_cycle_moves_every_island(seed, device):
    """So it does not take more iterations than for a mild contrast, whatever the stopping rule."""
    a, b = islands(1e10, seed)
    result = amg.solve(a, b, rtol=0, max_iterations=13, device=device)
    assert error_of(a, b, result.x) < 1e-4


@pytest.mark.parametrize("contrast", [1e12, 1e13])
def test_an_error_that_rounding_leaves_is_a_failure_and_is_estimated(contrast, device):
    a, b = islands(contrast, side=64)
    result = amg.solve(a, b, device=device)
    assert result.status == "stagnated"
    assert result.residual < 1e-8
    error = error_of(a, b, result.x)
    assert error < 10 * error_of(a, b, splu(a.tocsc()).solve(b))
    assert 0.05 < result.estimated_error / error < 20


def test_islands_without_a_wall(device):
    a, b = islands(1e10, neumann=True)
    result = amg.solve(a, b, device=device)
    assert result.converged
    assert error_of(a[1:, 1:], b[1:], result.x[1:] - result.x[0]) < 1e-3


@pytest.mark.parametrize("contrast", [1e8, 1e10])
def test_inclusions_that_the_cycle_cannot_turn(contrast, device):
    """A truss without its rigid-body modes as near-null vectors."""
    stretch, points, (first, second) = bars_of((24, 24))
    stretch = stretch.tocsc()[:, 48:]
    is_inside = np.all(abs(points % 12 - 6) < 3, axis=1)
    stiffness = np.where(is_inside[first] & is_inside[second], contrast, 1)
    a = (stretch.T @ sparse.diags_array(stiffness) @ stretch).tocsr()
    b = a @ np.random.default_rng(0).random(a.shape[0])
    result = amg.solve(a, b, block_size=2, device=device)
    assert result.converged
    assert error_of(a, b, result.x) < 1e-4


@pytest.mark.parametrize("method", ["cg", "gmres"])
@pytest.mark.parametrize("decades", [0, 3])
@pytest.mark.parametrize("shape", [(300,), (40, 40)], ids=["beam", "plate"])
def test_a_slow_solve_knows_its_error(shape, decades, method, device):
    """The cycle hardly moves the smooth modes of bending."""
    random = np.random.default_rng(1)
    laplacian = diffusion(shape, np.ones(shape))
    units = sparse.diags_array(10 ** (decades * random.random(laplacian.shape[0])))
    a = (units @ laplacian @ laplacian @ units).tocsr()
    b = a @ random.random(a.shape[0])
    result = amg.solve(a, b, method=method, device=device)
    error = error_of(a, b, result.x)
    assert result.converged or (shape, method) == ((300,), "gmres")
    assert not result.converged or error < 1e-3
    assert error < 300 * result.estimated_error  # Both methods have plateaus.


def test_a_guess_with_a_small_residual_is_still_corrected(device):
    a, b = islands(1e10)
    x = splu(a.tocsc()).solve(b)
    guess = x + 0.1 * splu(a.tocsc()).solve(a.diagonal() * 1e-12)
    assert error_of(a, b, guess) > 1e-2
    assert amg.solve(a, b, x0=guess, max_iterations=0, device=device).status == "max_iterations"
    assert error_of(a, b, amg.solve(a, b, x0=guess, device=device).x) < 1e-5


def test_limits_hold_while_the_error_is_reduced(device):
    a, b = islands(1e10)
    hierarchy = amg.Hierarchy(a, device=device)
    most = hierarchy.solve(b).iterations - 4
    cut = hierarchy.solve(b, max_iterations=most)
    stopped = hierarchy.solve(b, callback=lambda it: it.number == most)
    assert (cut.status, stopped.status) == ("max_iterations", "stopped")
    assert cut.iterations == stopped.iterations == most
    assert cut.residual < 1e-8


def test_the_command_fails_and_gives_the_error(tmp_path, device):
    a, b = islands(1e13, side=64)
    mmwrite(tmp_path / "A.mtx", a)
    mmwrite(tmp_path / "b.mtx", b[:, None])
    words = ("solve", "A.mtx", "--rhs", "b.mtx", "--json", "--device", device)
    result = run(*words, status=1, cwd=tmp_path)
    assert json.loads(result.stdout)["estimated_error"] > 1e-5
    assert "the relative error of x is about" in result.stderr
