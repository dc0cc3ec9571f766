"""Saddle points. With `method="gmres"`, the direct solver cannot cover for the preconditioner."""

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve
from systems import check_solved, diffusion, noise, relative_error, saddle, staggered_flow

from amorpha import amg


def solved(k, most, device, **options):
    b = k @ noise(k.shape[0])
    hierarchy = amg.Hierarchy(k, **options, device=device)
    assert hierarchy.approach == "saddle_point"
    result = hierarchy.solve(b, method="gmres")
    check_solved(k, b, result, most)
    return result


@pytest.mark.parametrize(
    ("viscosity", "drag"), [(1, 0), (1e9, 0), (-1e-6, 0), (1, 0.1), (0, 1), (1, 0.1j)]
)
def test_from_stokes_to_darcy_the_mesh_hardly_matters(device, viscosity, drag):
    counts = []
    for side in (16, 64):
        a, b = staggered_flow(side)
        k = saddle(viscosity * a + drag * sparse.eye_array(a.shape[0]), b)
        counts.append(solved(k, 50, device).iterations)
    assert counts[1] <= counts[0] + 15


def test_unknowns_in_any_order_and_constraints_of_either_sign(device):
    a, b = staggered_flow(24)
    k = sparse.block_array([[a, b[1:].T], [-b[1:], None]], format="csr")
    order = np.random.default_rng(0).permutation(k.shape[0])
    k = k[order][:, order]
    assert relative_error(solved(k, 60, device).x, noise(k.shape[0])) < 1e-4


def test_identity_rows_whose_columns_are_kept(device):
    a, b = staggered_flow(24)
    k = saddle(a, b)
    is_fixed = np.isin(np.arange(k.shape[0]), [*range(20), k.shape[0] - 1])
    k = (sparse.diags_array(1.0 - is_fixed) @ k + sparse.diags_array(1.0 * is_fixed)).tocsr()
    solved(k, 60, device)
    rhs = noise(k.shape[0])
    result = amg.Hierarchy(k, device=device).adjoint().solve(rhs, method="gmres")
    assert relative_error(result.x, spsolve(k.T.tocsc(), rhs)) < 1e-5


def test_a_stabilized_pressure_is_found_from_its_sign(device):
    a, b = staggered_flow(24)
    solved(saddle(a, b, -0.1 * b @ b.T), 40, device)
    flipped = sparse.diags_array(np.where(noise(a.shape[0]) > 1, -1.0, 1.0)) @ a
    assert amg.Hierarchy(flipped, device=device).approach == "multigrid"


def test_a_little_regularization_is_told_from_a_scaling(device):
    a, b = staggered_flow(24)
    solved(saddle(a, b, 1e-6 / 24**2 * sparse.eye_array(24**2)), 50, device)
    units = sparse.diags_array(np.where(noise(a.shape[0]) > 1, 1e-8, 1.0))
    assert amg.Hierarchy(units @ a @ units, device=device).approach == "multigrid"


def test_a_multiplier_for_the_mean(device):
    k = saddle(*staggered_flow(24))
    pressure = saddle(k, sparse.csr_array([k.diagonal() == 0]) / 24**2)
    neumann = saddle(diffusion((48, 48), neumann=True), sparse.csr_array(np.ones((1, 48**2))))
    for k in (pressure, neumann):
        assert relative_error(solved(k, 60, device).x, noise(k.shape[0])) < 1e-5


def test_a_closed_box_cannot_take_a_net_inflow(device):
    k = saddle(*staggered_flow(16))
    assert not amg.solve(k, np.ones(k.shape[0]), device=device).converged


def test_a_refresh(device):
    a, b = staggered_flow(16)
    hierarchy = amg.Hierarchy(saddle(a, b), device=device)
    k = saddle(100 * a, b)
    hierarchy.refresh(k)
    rhs = k @ noise(k.shape[0], 2)
    check_solved(k, rhs, hierarchy.solve(rhs, method="gmres"), 50)
    assert "256 constraints" in str(hierarchy)


@pytest.mark.parametrize(
    ("velocity", "form", "most"),
    [
        ("TriP2", "laplace", 60),
        ("TriP2", "stress", 60),
        ("TriP2", "oseen", 80),
        ("TriMini", "laplace", 70),
        ("TetP2", "laplace", 70),
    ],
)
def test_finite_elements(device, velocity, form, most):
    fem = pytest.importorskip("skfem")
    from skfem.helpers import ddot, div, dot, grad, mul, sym_grad

    def momentum(u, v, w):
        if form == "stress":
            return 2 * ddot(sym_grad(u), sym_grad(v))
        if form == "laplace":
            return ddot(grad(u), grad(v))
        x, y = 2 * w.x - 1
        wind = np.array([2 * y * (1 - x * x), -2 * x * (1 - y * y)])
        return 0.05 * ddot(grad(u), grad(v)) + dot(mul(grad(u), wind), v)

    cell = velocity[:3]
    axes = [np.linspace(0, 1, 17)] * 2 if cell == "Tri" else [np.linspace(0, 1, 5)] * 3
    mesh = getattr(fem, f"Mesh{cell}").init_tensor(*axes)
    u = fem.Basis(mesh, fem.ElementVector(getattr(fem, f"Element{velocity}")()), intorder=4)
    p = u.with_element(getattr(fem, f"Element{cell}P1")())
    free = u.complement_dofs(u.get_dofs(lambda x: np.any((x == 0) | (x == 1), 0) & (x[0] < 1)))
    a = fem.BilinearForm(momentum).assemble(u)[free][:, free]
    b = fem.BilinearForm(lambda v, q, _: div(v) * q).assemble(u, p)[:, free]
    solved(sparse.csr_array(saddle(a, b)), most, device)
