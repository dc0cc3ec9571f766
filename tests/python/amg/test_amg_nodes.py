"""A map from rows to nodes, for ordering by component and for eliminated components."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import mmread, mmwrite
from support import run
from systems import check_solved, noise, saddle, solve_and_check, true_residual, truss

from amorpha import amg

FREE, POINTS = truss((40, 16))
ALL_ROWS = np.stack(np.divmod(np.arange(POINTS.size), 2), axis=1)
CLAMPED = np.arange(32, POINTS.size)
BY_COMPONENT = np.r_[CLAMPED[::2], CLAMPED[1::2]]
# The left end slides up and down, and the floor to the sides.
ROLLING = np.flatnonzero(POINTS.ravel() > 0)


def part(rows):
    """The matrix, the nodes and components, and the modes."""
    return FREE[rows][:, rows], ALL_ROWS[rows], amg.rigid_body_modes(POINTS)[rows]


def test_ordering_by_component_costs_nothing(device):
    a, _, modes = part(CLAMPED)
    b = noise(POINTS.size)
    usual = solve_and_check(a, b[CLAMPED], near_null=modes, block_size=2, device=device)
    a, nodes, modes = part(BY_COMPONENT)
    result = solve_and_check(a, b[BY_COMPONENT], near_null=modes, nodes=nodes[:, 0], device=device)
    assert_array_equal(result.x, np.r_[usual.x[::2], usual.x[1::2]])


@pytest.mark.parametrize("factor", [1, 1 + 0.1j])
def test_eliminated_components(device, factor):
    a, nodes, modes = part(np.random.default_rng(0).permutation(ROLLING))
    a, b = factor * a, noise(len(nodes), 2)
    assert_allclose(amg.rigid_body_modes(POINTS, nodes=nodes, device=device), modes, atol=1e-13)
    solve_and_check(a, b, 25, near_null=modes, nodes=nodes[:, 0], device=device)
    hierarchy = amg.Hierarchy(a, near_null=modes, nodes=nodes, device=device)
    assert hierarchy.levels[0].block_size == 2
    hierarchy.refresh(3 * a)
    result = hierarchy.solve(b, rtol=1e-10)
    assert true_residual(3 * a, result.x, b) <= 1e-10
    assert hierarchy.solve(b, x0=result.x).iterations == 0
    check_solved(3 * a.conj(), b, hierarchy.adjoint().solve(b), 25)
    x = noise(len(nodes))
    assert np.linalg.norm(hierarchy @ (3 * a @ x) - x) < 0.7 * np.linalg.norm(x)


def test_nodes_of_a_saddle_point(device):
    a, nodes, modes = part(BY_COMPONENT)
    ties = sparse.eye_array(5, a.shape[0], k=100) - sparse.eye_array(5, a.shape[0], k=300)
    k = saddle(a, ties)
    options = {"nodes": np.r_[nodes[:, 0], [0] * 5], "near_null": np.pad(modes, ((0, 5), (0, 0)))}
    solve_and_check(k, noise(k.shape[0]), 45, method="gmres", **options, device=device)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nodes": [0, 1]}, "for each of 3 rows"),
        ({"nodes": [0, -1, 1]}, "row 1 of the nodes is out of range"),
        ({"nodes": [0, 0.5, 1]}, "nodes must hold integers"),
        ({"nodes": [[0, 0], [4, 1], [4, 1]]}, "node 4 has two rows with the same component"),
        ({"nodes": [0, 1, 2], "block_size": 3}, "only one"),
        ({"nodes": [1, 0, 1], "a": [[1, 0, 0], [0, 1, 0], [np.nan, 0, 1]]}, "row 2 .*NaN"),
        ({"nodes": [0] * 65, "a": np.eye(65)}, "a node has 65 rows"),
    ],
)
def test_bad_nodes(device, options, message):
    with pytest.raises(ValueError, match=message):
        amg.Hierarchy(**{"a": np.eye(3), **options}, device=device)


def test_the_command_takes_them_with_coordinates(tmp_path, device):
    a, nodes, _ = part(ROLLING)
    files = {"A": a, "points": POINTS, "nodes": nodes + 1, "bare": nodes[:, :1] + 1, "zero": nodes}
    for name, content in files.items():
        mmwrite(tmp_path / f"{name}.mtx", content)

    def solve(name, status):
        words = (
            f"solve A.mtx --coordinates points.mtx --nodes {name}.mtx -o x.mtx --device {device}"
        )
        return run(*words.split(), status=status, cwd=tmp_path).stderr

    solve("nodes", 0)
    modes = amg.rigid_body_modes(POINTS, nodes=nodes, device=device)
    expected = amg.solve(a, np.ones((len(nodes), 1)), near_null=modes, nodes=nodes, device=device)
    assert_array_equal(mmread(tmp_path / "x.mtx"), expected.x)
    assert "second column" in solve("bare", 1)
    assert "zero.mtx: row 16 holds 0" in solve("zero", 1)
