"""Systems that must converge with the defaults, and those that must be reported."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import csgraph
from systems import (
    check_solved,
    convection,
    diffusion,
    example,
    noise,
    solve_and_check,
    true_residual,
)

from amorpha import amg


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("airfoil", 30),
        ("knot", 30),
        ("unit_cube", 30),
        ("unit_square", 30),
        ("recirc_flow", 60),
        ("local_disc_galerkin_diffusion", 150),
        ("bar", 150),
    ],
)
def test_pyamgs_examples(device, name, most):
    a = example(name)["A"]
    b = noise(a.shape[0])
    if name == "unit_square":  # It is a pure Neumann problem.
        b -= b.mean()
    result = solve_and_check(a, b, most, device=device)
    assert result.method == ("gmres" if name == "recirc_flow" else "cg")


@pytest.mark.parametrize("block_size", [1, 3])
def test_bar_with_its_modes(device, block_size):
    bar = example("bar")
    b = noise(bar["A"].shape[0])
    solve_and_check(bar["A"], b, 40, near_null=bar["B"], block_size=block_size, device=device)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("shape", [(1,), (2,), (2000,), (70, 70), (17, 17, 17)], ids=str)
def test_poisson_of_either_sign(device, shape, sign):
    a = sign * diffusion(shape)
    assert solve_and_check(a, noise(a.shape[0]), device=device).method == "cg"


def test_convection(device):
    assert solve_and_check(convection(50), noise(2500), 60, device=device).method == "gmres"


PIECES = {
    "line": [(1000,)],
    "square": [(60, 60)],
    "cube": [(14, 14, 14)],
    "one level": [(6, 6)],
    "three pieces": [(40, 40), (25, 30), (9, 9, 9)],
    "tiny pieces too": [(2,), (40, 40), (3,), (2, 2), (5,), (20, 20)],
    "only tiny pieces": [(2,), (3,), (2, 2)] * 100,
}


def neumann(name):
    """The matrix, and a right-hand side with no mean on any piece."""
    shapes = PIECES[name]
    made = {shape: diffusion(shape, neumann=True) for shape in set(shapes)}
    piece = np.repeat(np.arange(len(shapes)), [made[shape].shape[0] for shape in shapes])
    b = noise(len(piece))
    means = np.bincount(piece, b) / np.bincount(piece)
    return sparse.block_diag([made[shape] for shape in shapes], "csr"), b - means[piece]


@pytest.mark.parametrize("name", PIECES)
def test_pure_neumann(device, name):
    solve_and_check(*neumann(name), device=device)


@pytest.mark.parametrize("method", [None, "gmres"])
@pytest.mark.parametrize("name", ["square", "one level", "tiny pieces too"])
def test_an_inconsistent_system_ends_promptly(device, name, method):
    a, b = neumann(name)
    result = amg.solve(a, b + 0.1, method=method, device=device)
    assert (result.converged, result.status) == (False, "stagnated")
    assert result.iterations <= 150
    assert result.residual == pytest.approx(true_residual(a, result.x, b + 0.1), rel=1e-2)
    assert result.residual <= 1


@pytest.mark.parametrize("rows", [1, 50, 5000])
def test_identity(device, rows):
    solve_and_check(sparse.eye_array(rows), noise(rows), 2, device=device)


@pytest.mark.parametrize("scale", [1.0, -1.0, 2500.0, -2500.0])
@pytest.mark.parametrize("columns", ["kept", "cleared"])
def test_identity_rows_for_boundaries(device, columns, scale):
    is_inner = np.pad(np.ones((48, 48)), 1).ravel()
    inner = sparse.diags_array(is_inner)
    a = inner @ (scale * diffusion((50, 50)))
    a = (a if columns == "kept" else a @ inner) + sparse.diags_array(1 - is_inner)
    solve_and_check(a.tocsr(), noise(2500), device=device)


@pytest.mark.parametrize(("shape", "side"), [((64, 64), 8), ((16, 16, 16), 4), ((64, 64), 32)])
def test_coefficient_jumps(device, shape, side):
    a = diffusion(shape, np.where(sum(np.indices(shape) // side) % 2, 1e6, 1.0))
    solve_and_check(a, a @ noise(a.shape[0]), device=device)
    solve_and_check(a, noise(a.shape[0]), 40, device=device)


@pytest.mark.parametrize("seed", range(3))
def test_pure_neumann_with_jumps(device, seed):
    random = np.random.default_rng(seed)
    a = diffusion((64, 64), np.where(random.random((64, 64)) < 0.2, 1e6, 1.0), neumann=True)
    b = random.standard_normal(4096)
    solve_and_check(a, b - b.mean(), device=device)


def test_a_nearly_consistent_system_reaches_what_it_can(device):
    a, b = neumann("square")
    solve_and_check(a, b + 5e-9, 60, device=device)


def test_jumps_survive_a_little_convection(device):
    a = diffusion((64, 64), np.where(sum(np.indices((64, 64)) // 8) % 2, 1e6, 1.0))
    assert solve_and_check(a + 1e-3 * convection(64), noise(4096), device=device).method == "gmres"


@pytest.mark.parametrize("drift", [0.0, 0.05])
@pytest.mark.parametrize("penalty", [None, 1e12, 1e30])
def test_boundary_rows_do_not_hide_the_interior(device, penalty, drift):
    """Both operators annihilate x. Without a penalty, the rows have a permeability in SI units."""
    x = (1 + sum(np.indices((50, 50))).ravel()) / 99
    is_edge = 1 - np.pad(np.ones((48, 48)), 1).ravel()
    across = sparse.diags_array([1.0, -1, -1, 1], offsets=[-50, -1, 50, 1], shape=(2500, 2500))
    inner = sparse.diags_array(1 - is_edge)
    a = diffusion((50, 50), neumann=True) + drift * inner @ across
    edge = is_edge * (penalty or 1)
    a = (a if penalty else 1e-9 * inner @ a) + sparse.diags_array(edge)
    assert solve_and_check(a, edge * x, device=device).x == pytest.approx(x, abs=1e-5)


@pytest.mark.parametrize("name", ["airfoil", "recirc_flow", "local_disc_galerkin_diffusion"])
def test_rows_or_columns_of_real_matrices_scaled(device, name):
    a = example(name)["A"]
    scales = sparse.diags_array(10 ** np.random.default_rng(1).uniform(0, 8, a.shape[0]))
    for scaled in (scales @ a, a @ scales):
        x = noise(a.shape[0])
        found = solve_and_check(scaled, scaled @ x, 90, device=device).x
        assert np.linalg.norm(found - x) < 1e-4 * np.linalg.norm(x)


def test_a_power_law_graph_keeps_its_levels_sparse(device):
    later = np.repeat(np.arange(1, 10_000), 3)
    earlier = (np.random.default_rng(1).random(len(later)) ** 3 * later).astype(int)
    links = sparse.coo_array((np.ones(len(later)), (later, earlier)), shape=(10_000, 10_000))
    a = csgraph.laplacian(links + links.T) + 1e-3 * sparse.eye_array(10_000)
    hierarchy = amg.Hierarchy(a, device=device)
    assert hierarchy.operator_complexity < 2
    hierarchy.refresh(2 * a)
    check_solved(2 * a, noise(10_000), hierarchy.solve(noise(10_000)))


def test_a_right_hand_side_too_large_to_measure_is_refused(device):
    with pytest.raises(ValueError, match="must be below 1e290"):
        amg.solve(diffusion((15, 15)), np.full(225, 1e308), device=device)


@pytest.mark.parametrize("sides", ["both", "rows", "columns"])
def test_diagonals_scaled_over_eight_decades(device, sides):
    a = diffusion((60, 60))
    scales = sparse.diags_array(10 ** np.random.default_rng(1).uniform(-2, 2, 3600))
    a = {"both": scales @ a @ scales, "rows": scales @ scales @ a, "columns": a @ scales @ scales}[
        sides
    ]
    b = noise(3600)
    solve_and_check(a, b, 150, device=device)


@pytest.mark.parametrize(
    ("where", "value", "cause"),
    [
        ((37, 38), np.nan, "NaN"),
        ((37, 37), np.inf, "infinity"),
        (37, 0.0, "empty"),
    ],
)
def test_a_faulty_row_is_named(device, where, value, cause):
    a = diffusion((15, 15)).toarray()
    a[where] = value
    with pytest.raises(ValueError, match=f"row 37 .*{cause}"):
        amg.solve(sparse.csr_array(a), np.ones(225), device=device)
    with pytest.raises(ValueError, match=f"row 37 .*{cause}"):
        amg.Hierarchy(sparse.csr_array(a), device=device).solve(np.ones(225))


@pytest.mark.parametrize("name", ["b", "x0", "near_null"])
def test_nan_in_a_vector_is_named(device, name):
    vectors = {"b": np.ones(225), name: np.where(np.arange(225) == 37, np.nan, 1.0)}
    with pytest.raises(ValueError, match=r"row 37 .*NaN"):
        amg.solve(diffusion((15, 15)), **vectors, device=device)
