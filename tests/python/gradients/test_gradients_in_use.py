"""Differentiable solves in use: kept hierarchies, failures, repeatability, the example."""

import copy
import gc
import runpy
import sys

import numpy as np
import pytest
from support import ROOT

torch = pytest.importorskip("torch")

from torch.testing import assert_close  # noqa: E402

import amorpha.amg  # noqa: E402
from amorpha.torch import _forms, _solver, amg, sparse  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:.*(deprecated|complex operators)")


class Network:
    """Conductances on the edges of an n × n grid whose first line is held at 0."""

    def __init__(self, device, n=24, wind=0.0):
        numbers = torch.arange(n * n, device=device).reshape(n, n)
        ends = [torch.stack([k[:-1].flatten(), k[1:].flatten()], 1) for k in (numbers, numbers.T)]
        edges = torch.cat(ends)
        self.plan = sparse.AssemblyPlan(edges[:, :, None], edges[:, None, :], (n * n, n * n))
        self.element = torch.tensor([[1, -1], [-1 - wind, 1 + wind]], device=device).double()
        self.held = numbers[0]
        self.source = torch.ones(n * n, dtype=torch.float64, device=device)
        self.start = 1 + torch.arange(len(edges), device=device).double().sin() ** 2

    def system(self, conductances):
        a = self.plan.assemble(conductances[:, None, None] * self.element)
        return sparse.fix_unknowns(a, self.source, self.held)

    def dense_gradient(self, conductances):
        a, b = self.system(conductances)
        return gradient_of(torch.linalg.solve(a.to_dense(), b), conductances)


def gradient_of(x, parameter):
    return torch.autograd.grad(x.abs().square().mean(), parameter)[0]


def assert_near(found, wanted):
    assert (found - wanted).norm() <= 1e-6 * wanted.norm()


@pytest.fixture
def set_ups(monkeypatch):
    """Grows by one for each hierarchy that is built anew."""
    calls, build = [], amorpha.amg.Hierarchy.__init__
    counted = lambda *arguments, **options: calls.append(1) or build(*arguments, **options)  # noqa: E731
    monkeypatch.setattr(amorpha.amg.Hierarchy, "__init__", counted)
    return calls


@pytest.mark.parametrize("phase", [1.0, 1 + 0.5j])
@pytest.mark.parametrize("wind", [0.0, 2.0])
def test_backward_after_later_refreshes_uses_each_solves_own_set_up(wind, phase, device, set_ups):
    network = Network(device, wind=wind)
    steps = [(phase * network.start**k).requires_grad_() for k in (1, 2, 3)]
    hierarchy, results = amg.Hierarchy(network.system(steps[0])[0]), []
    for conductances in steps:
        a, b = network.system(conductances)
        hierarchy.refresh(a)
        results.append(hierarchy.solve(b))
    del hierarchy
    for x, conductances in zip(results, steps, strict=True):
        assert_near(gradient_of(x, conductances), network.dense_gradient(conductances))
    assert len(set_ups) == 1


def test_a_set_up_ends_with_its_backward_pass(device):
    gc.collect()
    network, before = Network(device), len(_solver._SET_UPS)
    x = amg.solve(*network.system(network.start.requires_grad_()))
    assert len(_solver._SET_UPS) == before + 1
    x.sum().backward()
    assert len(_solver._SET_UPS) == before


def test_a_saved_copy_of_the_token_or_the_hierarchy_still_solves(device):
    network = Network(device, wind=1.0)
    a, b = network.system(network.start)
    assert_close(copy.deepcopy(amg.Hierarchy(a)).solve(b), amg.solve(a, b))
    conductances = network.start.requires_grad_()
    with torch.autograd.graph.saved_tensors_hooks(lambda x: x.detach().clone(), lambda x: x):
        x = amg.solve(*network.system(conductances))
    assert_near(gradient_of(x, conductances), network.dense_gradient(conductances))


def test_a_hierarchy_keeps_the_values_that_it_was_given(device):
    a, b = (network := Network(device)).system(network.start)
    values = a.values.clone().requires_grad_()
    hierarchy = amg.Hierarchy(a.with_values(values))
    wanted = gradient_of(amg.solve(a.with_values(values), b), values)
    with torch.no_grad():
        values *= 2
    assert_near(gradient_of(hierarchy.solve(b), values), wanted)


def test_a_solve_or_its_adjoint_that_does_not_converge_raises(device):
    network = Network(device)
    a, b = network.system(network.start.requires_grad_())
    with pytest.raises(amg.ConvergenceError, match="the solve ended as 'max_iterations'"):
        amg.solve(a, b, max_iterations=1, method="cg")
    x = amg.solve(a, b, max_iterations=1, method="cg", x0=amg.solve(a, b, rtol=1e-11))
    with pytest.raises(amg.ConvergenceError, match="the adjoint solve"):
        x.sum().backward()


def test_a_tiny_gradient_is_as_exact_as_a_large_one(device):
    network = Network(device)
    conductances = network.start.requires_grad_()
    found = gradient_of(1e-20 * amg.solve(*network.system(conductances)), conductances)
    assert_near(1e40 * found, network.dense_gradient(conductances))


def test_a_real_matrix_takes_a_complex_right_side(device):
    network = Network(device, n=14, wind=1.0)
    conductances = network.start.requires_grad_()
    a, b = network.system(conductances)
    found = gradient_of(amg.solve(a, (0.6 + 0.8j) * b), conductances)
    assert_near(found, network.dense_gradient(conductances))


@pytest.mark.parametrize(("backend", "dynamic"), [("inductor", False), ("aot_eager", True)])
def test_a_compiled_step_keeps_its_hierarchy(backend, dynamic, device, set_ups):
    torch.compiler.reset()
    network = Network(device, wind=1.0)
    hierarchy = amg.Hierarchy(network.system(network.start)[0], near_null=network.source, sweeps=1)

    @torch.compile(fullgraph=True, backend=backend, dynamic=dynamic)
    def step(conductances):
        a, b = network.system(conductances)
        hierarchy.refresh(a)
        return hierarchy.solve(b, rtol=1e-9)

    steps = [(network.start**k).requires_grad_() for k in (1, 2, 3)]
    for x, conductances in zip([*map(step, steps)], steps, strict=True):
        assert_near(gradient_of(x, conductances), network.dense_gradient(conductances))
    assert len(set_ups) == 1


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64], ids=str)
def test_gradients_have_the_same_bits_with_any_threads(dtype, device):
    generator = torch.Generator().manual_seed(0)
    rows, cols = torch.randint(3000, (2, 40_001), generator=generator).to(device)
    values = torch.randn(40_001, dtype=dtype, generator=generator).to(device).requires_grad_()
    x = torch.randn((3000, 3), dtype=dtype, generator=generator).to(device).requires_grad_()

    def gradients(threads):
        torch.set_num_threads(threads)
        a = sparse.from_coo(rows, cols, values, (3000, 3000))
        y = (a @ a.T + a) @ x
        return torch.autograd.grad(y, (values, x), y)

    threads = torch.get_num_threads()
    try:
        wanted = gradients(1)
        assert_close(gradients(3), wanted, rtol=0, atol=0)
    finally:
        torch.set_num_threads(threads)


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128], ids=str)
def test_a_product_with_a_dense_column_has_a_sparse_gradient(dtype, device, monkeypatch):
    """All of G Bᴴ would have 10¹⁰ blocks."""
    monkeypatch.setattr(_forms, "_CHUNK", 30_000)
    n = 100_000
    places = torch.arange(n, device=device)
    u, v, g = (torch.randn((n, 2, 2), dtype=dtype, device=device) for _ in range(3))
    inputs = u.requires_grad_(), v.requires_grad_()
    a = sparse.from_coo(places, places, u, (2 * n, 2 * n))
    b = sparse.from_coo(places, 0 * places, v, (2 * n, 2))
    wanted = torch.autograd.grad(u @ v, inputs, g)
    assert_close(torch.autograd.grad((a @ b).values, inputs, g, retain_graph=True), wanted)
    assert_close(torch.autograd.grad((b.T @ a.T).values, inputs, g.mT), wanted)


def test_a_masked_triplet_may_hold_nan_and_a_matrix_may_be_empty(device):
    places = torch.tensor([0, 1], device=device)
    values = torch.tensor([2.0, torch.nan], device=device, requires_grad=True)
    for mask, wanted in ((places == 0, [4.0, 0.0]), (places < 0, [0.0, 0.0])):
        a = sparse.from_coo(places, places, values, (2, 2), mask=mask)
        (found,) = torch.autograd.grad((a @ a).to_dense().sum(), values)
        assert found.tolist() == wanted


@pytest.mark.parametrize("form", ["mask", "each_true", "columns", "constant", "none"])
def test_fixing_unknowns_agrees_with_the_plain_function(form, device):
    dense = torch.tensor([[4.0, 1, 0], [2, 0, 3], [0, 5, 6]], device=device).double()
    b, mask = dense[:, :2] + 1, torch.tensor([False, True, True], device=device)
    arguments = {
        "mask": (b[:, 0], mask, dense[0]),
        "each_true": (b, mask, dense[0, :2]),
        "columns": (b, mask.nonzero()[:, 0], dense[1:, 1:]),
        "constant": (b, mask, 0.1),
        "none": (b, mask.nonzero()[:0, 0]),
    }[form]
    a, right = sparse.fix_unknowns(sparse.as_matrix(dense), *arguments)
    wanted = amorpha.sparse.fix_unknowns(dense, *arguments)
    assert_close((a.to_dense(), right), (wanted.matrix.to_dense(), wanted.b))


@pytest.mark.parametrize("layout", ["to_dense", "to_sparse_coo", "to_sparse_csr"])
@pytest.mark.filterwarnings("ignore:Sparse")
def test_gradients_reach_a_tensor_in_any_layout(layout, device):
    dense = torch.tensor([[2.0, 1], [0, 4]], device=device, requires_grad=True)
    b = torch.tensor([3.0, 4], device=device)
    (found,) = torch.autograd.grad(amg.solve(getattr(dense, layout)(), b).sum(), dense)
    (wanted,) = torch.autograd.grad(torch.linalg.solve(dense, b).sum(), dense)
    assert_close(found.to_dense(), wanted * (dense != 0))


def test_a_scipy_matrix_is_a_constant_and_comes_back():
    scipy = pytest.importorskip("scipy.sparse")
    given = scipy.random(6, 4, 0.5, random_state=0).tobsr((3, 2))
    assert (sparse.as_matrix(given).detach().to_scipy() != given).nnz == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a, i: sparse.from_coo(i, i + 1, 1.0, (3, 3)), "triplet 2 has column 3"),
        (lambda a, i: sparse.from_coo(i, i, torch.ones(2), (3, 3)), r"shape \(2,\), but \(3,\)"),
        (lambda a, i: sparse.from_coo(i, i, torch.ones(3, 2, 2), (7, 6)), "do not divide"),
        (lambda a, i: sparse.from_coo([0], i, 1.0, (3, 3)), "rows is a list"),
        (lambda a, i: a @ torch.ones(4), "with 3 rows"),
        (lambda a, i: a + sparse.from_coo(i, i, 1.0, (3, 4)), "do not fit"),
        (lambda a, i: a.with_values(torch.ones(2)), r"\(3,\) is needed"),
        (lambda a, i: sparse.fix_unknowns(a, i * 1.0, i + 1), "the index 3"),
        (lambda a, i: sparse.fix_unknowns(a, i * 1.0, i > 0, torch.ones(4)), "4 values for 2"),
        (lambda a, i: amg.solve(a * torch.nan, i * 1.0), "row 0"),
    ],
)
def test_bad_input_is_named(call, message):
    places = torch.arange(3)
    with pytest.raises(ValueError, match=message):
        call(sparse.from_coo(places, places, 1.0, (3, 3)), places)


@pytest.mark.gpu
def test_a_side_stream_gives_the_same_gradient():
    network = Network("cuda", wind=1.0)
    conductances = network.start.requires_grad_()
    wanted = gradient_of(amg.solve(*network.system(conductances)), conductances)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)  # Work on another stream would overtake its input.
        late = (conductances.detach() * 1).requires_grad_()
        assert torch.equal(gradient_of(amg.solve(*network.system(late)), late), wanted)


def test_the_example_stiffens_a_cantilever_at_a_fixed_volume(device, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "--cells", "16", "--steps", "20", "--device", device])
    runpy.run_path(str(ROOT / "examples/topology.py"), run_name="__main__")
    table = np.genfromtxt(capsys.readouterr().out.splitlines(), names=True)
    # Timoshenko's beam of this length and shear modulus sags by about 38.2 / E.
    assert table["compliance"][0] == pytest.approx(38.2 / 0.4**3, rel=0.05)
    assert (np.diff(table["compliance"]) < 0).all()
    assert table["compliance"][-1] < 0.25 * table["compliance"][0]
    np.testing.assert_allclose(table["volume"], 0.4, atol=1e-6)
