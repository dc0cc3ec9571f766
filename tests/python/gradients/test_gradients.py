"""amorpha.torch.sparse and amorpha.torch.amg: results, derivatives and graphs."""

import copy
import functools
import pickle

import numpy as np
import pytest

torch = pytest.importorskip("torch")

from gradient_cases import NAMES, cases_on, inputs_of  # noqa: E402
from torch.autograd import gradcheck, gradgradcheck  # noqa: E402
from torch.testing import assert_close  # noqa: E402

from amorpha.torch import sparse  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:.*(deprecated|complex operators)")
both_types = pytest.mark.parametrize("dtype", [torch.float64, torch.complex128], ids=str)


def assert_same_with_gradients(ours, dense, inputs, **tolerances):
    found, wanted = ours(*inputs), dense(*inputs)
    assert_close(found, wanted, **tolerances)
    weights = torch.arange(1, found.numel() + 1).reshape(found.shape).to(found)
    gradients = (torch.autograd.grad(y, inputs, weights) for y in (found, wanted))
    assert_close(*gradients, **tolerances)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "dtype", [torch.float32, torch.float64, torch.complex64, torch.complex128], ids=str
)
def test_results_and_gradients_are_those_of_dense_algebra(name, dtype, device):
    case = cases_on(device)[name]
    tolerance = 1000 * torch.finfo(dtype).eps + 1e-7
    inputs = inputs_of(case, dtype, device)
    assert_same_with_gradients(case.ours, case.dense, inputs, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("name", NAMES)
@both_types
def test_first_and_second_derivatives_in_both_modes(name, dtype, device):
    case = cases_on(device)[name]
    inputs = inputs_of(case, dtype, device)
    assert gradcheck(case.ours, inputs, check_forward_ad=True, fast_mode=True)
    assert gradgradcheck(case.ours, inputs, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("outer", ["jacfwd", "jacrev"])
@pytest.mark.parametrize("inner", ["jacfwd", "jacrev"])
def test_the_transforms_of_torch_func_nest(outer, inner, device):
    case = cases_on(device)["solve"]
    v, b = inputs_of(case, torch.float64, device)

    def hessian(f, outer, inner):
        first = getattr(torch.func, inner)(
            lambda s: f(v * s[:, None, None], b * s[0]).square().sum()
        )
        return getattr(torch.func, outer)(first)(v.new_ones(3))

    assert_close(hessian(case.ours, outer, inner), hessian(case.dense, "jacrev", "jacrev"))


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, torch.float64) for name in ("mask", "rows", "diagonal", "unlike_blocks")]
    + [(name, torch.complex128) for name in ("sum", "fixed")],
    ids=str,
)
def test_a_whole_program_compiles(name, dtype, device):
    torch.compiler.reset()
    case = cases_on(device)[name]
    compiled = torch.compile(case.ours, fullgraph=True, backend="aot_eager")
    for seed in (1, 2):
        assert_same_with_gradients(compiled, case.dense, inputs_of(case, dtype, device, seed))


def test_matrices_enter_and_leave_graphs(device):
    torch.compiler.reset()
    places = torch.arange(3, device=device)

    def combined(a):
        b = sum([a @ a, 0.5 * a.T])
        b -= a
        return -b

    def program(wrap, a, x):
        b = wrap(combined)(a)
        return b, wrap(lambda: x @ b + b @ x * b.shape[0])()

    compiled = functools.partial(torch.compile, fullgraph=True, backend="aot_eager")
    for shift in (1, 2):
        v = (places + shift).double().requires_grad_()
        a, twin = (sparse.from_coo(places, (places + shift) % 3, v, (3, 3)) for _ in range(2))
        (b, y), (dense, wanted) = program(compiled, a, v), program(lambda f: f, twin.to_dense(), v)
        assert_close((b.to_dense(), y), (dense, wanted))
        assert_close(*(torch.autograd.grad(z.sum(), v) for z in (y, wanted)))


def test_a_matrix_is_copied_whole_and_is_no_operand_of_other_functions():
    a = sparse.from_coo(torch.arange(2), torch.tensor(1), 3.0, (2, 2))
    for twin in (copy.copy(a), copy.deepcopy(a), pickle.loads(pickle.dumps(a))):
        assert twin.to_dense().tolist() == [[0, 3], [0, 3]]
    x = torch.ones(2)
    for call in (
        torch.sum,
        torch.exp,
        len,
        bool,
        np.asarray,
        lambda a: x + a,
        x.mul_,
        lambda a: 1 / a,
    ):
        with pytest.raises(TypeError):
            call(a)
    with pytest.raises(TypeError, match="scaled by a number"):
        a * x
