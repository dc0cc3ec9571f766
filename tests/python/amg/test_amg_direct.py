"""The direct solver, where multigrid does not apply or fails; and empty rows."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import mmread, mmwrite
from scipy.sparse import csgraph
from support import run
from systems import check_solved, convection, diffusion, noise, relative_error, solve_and_check

from amorpha import amg


def shuffled(a):
    return a.tocsr()[np.random.default_rng(0).permutation(a.shape[0])]


def in_units(a, decades):
    left, right = 10 ** np.random.default_rng(1).uniform(-decades, decades, (2, a.shape[0]))
    return (sparse.diags_array(left) @ a @ sparse.diags_array(right)).tocsr(), 1 / right


WAVES = (diffusion((40, 40)) - 1.3 * sparse.eye_array(1600)).tocsr()
HARD = {
    "waves": (WAVES, 1),
    "shuffled rows": (shuffled(convection(30)), 1),
    "shuffled and scaled": in_units(shuffled(convection(30)), 12),
    "skew": (sparse.eye_array(500, k=1) - sparse.eye_array(500, k=-1), 1),
    "random": (sparse.csr_array(noise(300, 300) * (noise(300, 300).T > 1.5)), 1),
    "complex waves": (WAVES + 1e-3j * sparse.eye_array(1600), 1),
}


@pytest.mark.parametrize("name", HARD)
def test_what_multigrid_cannot_solve_is_solved_directly(device, name):
    a, units = HARD[name]
    x = units * noise(a.shape[0])
    result = solve_and_check(a, a @ x, 100, device=device)
    assert result.method == "direct"
    assert len(result.history) == result.iterations + 1
    assert relative_error(result.x / units, x / units) < 1e-8


@pytest.mark.parametrize(
    "options",
    [{"method": "gmres"}, {"max_iterations": 99}, {"callback": lambda it: it.number == 7}],
)
def test_it_does_not_take_over_against_the_callers_will(device, options):
    result = amg.solve(WAVES, noise(1600), **options, device=device)
    assert not result.converged
    assert result.method != "direct"


def test_it_can_be_asked_for(device):
    a, b = convection(30), noise(900, 3)
    for result in (
        amg.solve(a, b, method="direct", device=device),
        amg.Hierarchy(a, device=device).solve(b, method="direct"),
    ):
        check_solved(a, b, result, 1)
        assert result.method == "direct"
    with pytest.raises(ValueError, match=r"row 0 .*zero diagonal.*leave the method unset"):
        amg.solve([[0, 1], [1, 0]], [1, 2], method="gmres", device=device)


def test_a_hierarchy_keeps_its_factors_until_a_refresh(device):
    hierarchy, b = amg.Hierarchy(WAVES, device=device), noise(1600, 2)
    seen = []
    first = hierarchy.solve(b, callback=seen.append)
    check_solved(WAVES, b, first, 100)
    for number, column in enumerate(first.columns):
        counts = [it.number for it in seen if it.column == number]
        assert counts == list(range(1, column.iterations + 1))
    with ThreadPoolExecutor(3) as pool:
        for again in pool.map(hierarchy.solve, [b] * 3):
            assert again.iterations <= 2
            assert_array_equal(again.x, first.x)
    easy = diffusion((40, 40))
    hierarchy.refresh(easy)
    result = hierarchy.solve(b)
    check_solved(easy, b, result)
    assert result.method == "cg"


@pytest.mark.parametrize("shape", [(3,), (7, 7), (40, 40)], ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_a_singular_system_is_solved_only_if_it_has_a_solution(device, shape, seed):
    random = np.random.default_rng(seed)
    a = diffusion(shape, random.uniform(1, 9, shape), neumann=True)[::-1]
    b = a @ random.random(a.shape[0])
    solve_and_check(a, b, 60, method="direct", device=device)
    for excess in (1, 1e-5):
        assert not amg.solve(a, b + excess, device=device).converged


@pytest.mark.parametrize("numbers", [[1.0, -1.0, 2.0], [1.0, -1.0, 1j]], ids=["real", "complex"])
def test_small_matrices_of_any_pattern(device, numbers):
    random = np.random.default_rng(4)
    for _ in range(100):
        size = random.integers(1, 25)
        a = random.choice(numbers, (size, size)) * (random.random((size, size)) < 0.15)
        a += np.diag(random.random(size) < random.uniform(0.3, 1.3))
        b = a @ random.standard_normal(size)
        result = amg.solve(a, b, device=device)
        assert result.converged
        assert np.linalg.norm(a @ result.x - b) <= 1e-8 * np.linalg.norm(b)
        b = random.standard_normal(size) * a.any(axis=1)
        has_solution = np.linalg.matrix_rank(np.c_[a, b]) == np.linalg.matrix_rank(a)
        assert amg.solve(a, b, device=device).converged == has_solution


def test_a_matrix_that_is_merely_ill_conditioned_does_not_pass_as_singular(device):
    a = 1 / (1 + np.add.outer(np.arange(14), np.arange(14)))
    assert not amg.solve(a, a @ noise(14), method="direct", device=device).converged


def test_an_empty_row_may_leave_its_unknown_free(device):
    a = sparse.eye_array(50, k=1)
    assert abs(solve_and_check(a, a @ noise(50), device=device).x[0]) < 1e-6


def test_past_the_limits_it_refuses(device):
    """The factors of a random graph are dense."""
    columns = np.random.default_rng(0).integers(0, 30_000, (30_000, 4))
    rows = np.arange(30_000).repeat(4)
    a = sparse.coo_array((np.ones(120_000), (rows, columns.ravel())), (30_000, 30_000))
    with pytest.raises(ValueError, match=r"row 0 .*nor small enough for the direct solver"):
        amg.solve(a, np.ones(30_000), device=device)


@pytest.mark.parametrize(("name", "note"), [("waves", "took over"), ("skew", "zero diagonal")])
def test_the_command_says_so(tmp_path, device, name, note):
    a = HARD[name][0]
    mmwrite(tmp_path / "A.mtx", a)
    result = run("solve", "A.mtx", "--json", "-o", "x.mtx", "--device", device, cwd=tmp_path)
    report = json.loads(result.stdout)
    assert (report["method"], report["converged"]) == ("direct", True)
    assert report["approach"] == ("direct" if name == "skew" else "multigrid")
    assert note in result.stderr
    assert relative_error(a @ mmread(tmp_path / "x.mtx"), np.ones((a.shape[0], 1))) < 1e-8


def test_isolated_nodes_get_zero(device):
    is_linked = noise(2500) < 1
    links = -sparse.triu(diffusion((50, 50)), 1) * is_linked * is_linked[:, None]
    a = sparse.csr_array(csgraph.laplacian(links + links.T))
    b = a @ noise(2500)[::-1]
    hierarchy = amg.Hierarchy(a, device=device)
    for result in (amg.solve(a, b, device=device), hierarchy.solve(b, x0=np.ones(2500))):
        check_solved(a, b, result)
        assert result.method == "cg"
        assert not result.x[~is_linked].any()
    hierarchy.refresh(3 * a)
    check_solved(3 * a, b, hierarchy.solve(b))
    with pytest.raises(ValueError, match=f"row {np.argmin(a.diagonal())} .*no solution"):
        hierarchy.solve(b + 1)
    assert not amg.solve(sparse.csr_array((3, 3)), np.zeros(3), device=device).x.any()
