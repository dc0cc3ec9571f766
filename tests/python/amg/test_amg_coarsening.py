"""The choice of a coarsening, on systems that defeat plain aggregation."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import mmwrite
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import spsolve
from support import run
from systems import check_solved, convection, diffusion, noise, solve_and_check

from amorpha import amg

pytest.importorskip("skfem")
from benchmarks.amg.problems import PROBLEMS, bilinear

TAKEN = {"stretched": "classical", "graded": "classical", "rotated": "ideal", "supg": "ideal"}


def made(name, side=48, seed=0):
    return sparse.csr_array(PROBLEMS[name].make(side, np.random.default_rng(seed)))


def iterations(a, most=100, **options):
    """By multigrid: naming the method rules the direct solver out."""
    hierarchy = amg.Hierarchy(a, **options)
    b = a @ np.random.default_rng(1).random(a.shape[0])
    result = hierarchy.solve(b, method="cg" if hierarchy.is_symmetric else "gmres")
    check_solved(a, b, result, most)
    return result.iterations


@pytest.mark.parametrize(("side", "seed"), [(64, 1), (128, 2)])
@pytest.mark.parametrize("name", PROBLEMS)
def test_the_defaults_stay_within_the_limit(device, name, side, seed):
    a = made(name, side, seed)
    b = a @ np.random.default_rng(seed).random(a.shape[0])
    result = solve_and_check(a, b, PROBLEMS[name].most_iterations, device=device)
    assert result.method != "direct"
    taken = amg.Hierarchy(a, device=device).coarsening
    assert taken == TAKEN.get(name.partition("-")[0], taken)


def test_easy_systems_keep_aggregation(device):
    for a in diffusion((60, 60)), diffusion((16, 16, 16)), convection(60, 0.1):
        assert amg.Hierarchy(a, device=device).coarsening == "aggregation"


def test_a_thin_layer_of_stretched_elements_is_found(device):
    a = bilinear(np.ones(200), np.r_[1e-3, 0.03, np.ones(198)])
    assert iterations(a, device=device) <= 15
    assert iterations(a, coarsening="aggregation", device=device) > 25


SCALES = sparse.diags_array(10 ** noise(2500))
KINDS = {
    "insulated": diffusion((50, 50), neumann=True),
    "negative": -diffusion((50, 50)),
    "islands": diffusion((50, 50), np.where(noise(50, 50) > 0.5, 1e6, 1.0)),
    "scaled on both sides": SCALES @ diffusion((50, 50)) @ SCALES,
    "scaled rows": SCALES @ convection(50),
    "scaled columns": convection(50) @ SCALES,
    "in space": diffusion((14, 14, 14)),
    "uncoupled": SCALES.tocsr(),
    "one way": convection(50, 1e12),
}


@pytest.mark.parametrize("coarsening", ["classical", "ideal"])
@pytest.mark.parametrize("kind", KINDS)
def test_each_coarsening_takes_every_scalar_system(device, kind, coarsening):
    iterations(KINDS[kind], 20, coarsening=coarsening, device=device)


@pytest.mark.parametrize("name", ["stretched-100", "rotated", "supg-p1-1e-4"])
def test_scaled_and_shuffled_unknowns_cost_little(device, name):
    a = made(name)
    order = np.random.default_rng(0).permutation(a.shape[0])
    plain = iterations(a, device=device)
    assert iterations(a[order][:, order], device=device) <= plain + 4
    assert iterations(1e30 * a, device=device) <= plain + 1
    rows = sparse.diags_array(10 ** noise(a.shape[0]))
    assert iterations(rows @ a, device=device) <= 2 * plain


@pytest.mark.parametrize("name", ["graded", "supg-p1-1e-4"])
def test_threads_change_no_bit_and_the_error_is_small(name):
    a = made(name, 100)
    b = noise(a.shape[0])
    one, three = (amg.solve(a, b, threads=threads) for threads in (1, 3))
    assert_array_equal(one.x, three.x)
    exact = spsolve(a.tocsc(), b)
    assert np.linalg.norm(one.x - exact) <= 1e-6 * np.linalg.norm(exact)


@pytest.mark.parametrize("coarsening", ["aggregation", "classical", "ideal"])
def test_the_adjoints_cycle_is_the_transpose(device, coarsening):
    a = made("supg-p1-1e-4", 30)
    hierarchy = amg.Hierarchy(a, coarsening=coarsening, precision="float64", device=device)
    identity = np.eye(a.shape[0])
    cycle = hierarchy @ identity
    assert_allclose(hierarchy.adjoint() @ identity, cycle.T, atol=1e-11 * abs(cycle).max())


def graph(nodes, links, power, directed):
    rng = np.random.default_rng(3)
    ends = np.repeat(np.arange(nodes), links), (nodes * rng.random(nodes * links) ** power)
    weights = sparse.coo_array(
        (np.ones(nodes * links), (ends[0], ends[1].astype(int))), (nodes,) * 2
    )
    weights = weights if directed else weights + weights.T
    return sparse.csr_array(sparse.diags_array(weights.sum(axis=1) + 1e-3) - weights)


@pytest.mark.parametrize("coarsening", [None, "classical", "ideal"])
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("power", [1, 4], ids=["even", "with hubs"])
def test_graphs_without_geometry_stay_sparse(device, power, directed, coarsening):
    a = graph(20_000, 4, power, directed)
    hierarchy = amg.Hierarchy(a, coarsening=coarsening, device=device)
    assert hierarchy.operator_complexity <= (2.5 if coarsening is None and not directed else 10)
    b = a @ noise(20_000)
    check_solved(a, b, hierarchy.solve(b), 20)


@pytest.mark.parametrize("links", [1, 2])
def test_a_markov_chain_by_rows_or_by_columns(device, links):
    rng = np.random.default_rng(4)
    ends = np.repeat(np.arange(8000), links), (8000 * rng.random(8000 * links) ** 3).astype(int)
    rates = sparse.coo_array((10 ** noise(8000 * links), ends), (8000, 8000))
    by_rows = sparse.csr_array(sparse.diags_array(rates.sum(axis=1) + 1e-4) - rates)
    for a in by_rows, by_rows.T:
        iterations(a, 30, device=device)


@pytest.mark.parametrize("penalty", [1e3, 1e8, 1e15, 1e30])
@pytest.mark.parametrize("block_size", [1, 2])
def test_penalty_rows_cost_no_more_than_identity_rows(device, block_size, penalty):
    coupling = np.array([[1.0, 0.5], [0.5, 1.0]])[:block_size, :block_size]
    a = sparse.kron(diffusion((50, 50), neumann=True), coupling).tocsr()
    i, j, component = np.indices((50, 50, block_size)).reshape(3, -1)
    is_fixed = np.where(component == 0, i, j) % 49 == 0  # Each component on its own walls.
    free, fixed = sparse.diags_array(1.0 - is_fixed), sparse.diags_array(1.0 * is_fixed)
    for near_null in None, np.tile(np.eye(block_size), (2500, 1)):
        options = {"block_size": block_size, "near_null": near_null, "device": device}
        assert iterations(a + penalty * fixed, **options) <= iterations(
            free @ a @ free + fixed, **options
        )


@pytest.mark.parametrize("spread", [0.3, 1, 3])
@pytest.mark.parametrize("share", [0.03, 0.1, 0.4])
def test_a_guessed_candidate_does_no_worse_than_the_constant(device, share, spread):
    """Scattered absorption makes the constant look rough, though it is still the best."""
    absorption = (np.random.default_rng(2).random((80, 80)) < share) * (np.arange(80) < 30)
    conductance = 10 ** (spread * noise(80, 80))
    a = diffusion((80, 80), conductance, neumann=True)
    a = a + sparse.diags_array(10 * absorption.ravel() * a.diagonal())
    constant = iterations(a, near_null=np.ones(6400), device=device)
    assert iterations(a, device=device) <= constant + 1


@pytest.mark.parametrize("name", ["stretched-100", "graded", "rotated", "speckled", "supg-p1-1e-4"])
@pytest.mark.parametrize("frequency", [1e-5, 1e-2])
def test_complex_systems_get_the_coarsening_of_their_real_part(device, name, frequency):
    k = made(name, 96)
    a = k + 1j * frequency * sparse.diags_array(k.diagonal())
    iterations(a, PROBLEMS[name].most_iterations, device=device)


@pytest.mark.parametrize("name", ["graded", "supg-p1-1e-4"])
def test_blocks_get_the_coarsening_of_their_traces(device, name):
    """Three species, of which the first is held along a wall."""
    a = sparse.kron(made(name, 64), [[2, 0.5, 0], [0.5, 1, 0.2], [0, 0.2, 1]]).tocsr()
    free = sparse.diags_array(
        1.0 * ((np.arange(a.shape[0]) % 3 > 0) | (np.arange(a.shape[0]) > 180))
    )
    for matrix in a, free @ a @ free + sparse.eye_array(a.shape[0]) - free:
        iterations(matrix, PROBLEMS[name].most_iterations, block_size=3, device=device)


@pytest.mark.parametrize(("name", "most"), [("stretched-100", 20), ("graded", 40), ("rotated", 30)])
def test_a_matrix_that_was_scaled_to_a_unit_diagonal(device, name, most):
    k = made(name, 96)
    scales = sparse.diags_array(k.diagonal() ** -0.5)
    iterations(scales @ k @ scales, most, device=device)


@pytest.mark.parametrize("seed", range(3))
def test_the_normalized_laplacian_of_many_small_pieces(device, seed):
    ends = np.random.default_rng(seed).integers(4000, size=(2, 2000))
    links = sparse.coo_array((np.ones(2000), ends), (4000, 4000))
    iterations(
        sparse.csr_array(laplacian((links + links.T).tocsr(), normed=True)), 40, device=device
    )


def test_classical_coarsening_refuses_several_near_null_vectors():
    with pytest.raises(ValueError, match="ideal coarsening takes at most one near-null vector"):
        amg.Hierarchy(diffusion((20, 20)), near_null=noise(400, 2), coarsening="ideal")
    with pytest.raises(ValueError, match="coarsening"):
        amg.Hierarchy(diffusion((20, 20)), coarsening="best")


def test_the_command_says_which_it_took(tmp_path):
    mmwrite(tmp_path / "a.mtx", made("stretched-100"))
    chosen = run("solve", tmp_path / "a.mtx", "--json")
    assert "classical coarsening" in chosen.stderr
    assert json.loads(chosen.stdout)["coarsening"] == "classical"
    asked = run("solve", tmp_path / "a.mtx", "--json", "--coarsening", "ideal")
    assert json.loads(asked.stdout)["coarsening"] == "ideal"
