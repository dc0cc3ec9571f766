"""Tensors that are more than the numbers at their address give NumPy's result, or are refused."""

import numpy as np
import pytest
from array_calls import INPUTS, for_each_argument, result_of
from numpy.testing import assert_array_equal

from amorpha import fft, sparse
from amorpha.random import Streams

torch = pytest.importorskip("torch")

from torch._subclasses import FakeTensorMode  # noqa: E402
from torch.autograd import forward_ad  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:.*(deprecated|beta state|invariant checks)")


def lazily_negated(array, device="cpu"):
    numbers = torch.tensor(array, device=device)
    view = torch.complex(numbers, -numbers).conj().imag
    assert view.is_neg()
    return view


@for_each_argument
def test_lazy_negation(name, argument, device):
    found = result_of(name, device, **{argument: lazily_negated(INPUTS[argument], device)})
    assert_array_equal(found, result_of(name, device))


def test_lazy_conjugation_and_lazy_values_of_a_sparse_tensor():
    z = np.arange(6) * (1 + 2j)
    assert_array_equal(fft.fft(torch.tensor(z).conj()), fft.fft(z.conj()))
    assert_array_equal(fft.fftshift(torch.tensor(z).conj()), np.fft.fftshift(z.conj()))
    tensor = torch.sparse_coo_tensor([[0, 1], [1, 0]], lazily_negated([2.0, 3.0]))
    assert sparse.as_matrix(tensor).to_dense().tolist() == [[0, 2], [3, 0]]


@for_each_argument
def test_a_gradient_is_never_dropped_unasked(name, argument):
    def call(tensor):
        return result_of(name, **{argument: tensor})

    x = torch.tensor(INPUTS[argument])
    with pytest.raises(ValueError, match=r"requires a gradient.*detach"):
        call(x.clone().requires_grad_())
    with forward_ad.dual_level(), pytest.raises(ValueError, match="requires a gradient"):
        call(forward_ad.make_dual(x, x))
    for transformed in (
        lambda: torch.func.grad(call)(x),
        lambda: torch.func.jvp(call, (x,), (x,)),
        lambda: torch.func.vmap(call)(x[None]),
    ):
        with pytest.raises(ValueError, match="belongs to a transform"):
            transformed()
    with torch.no_grad():
        assert_array_equal(call(torch.nn.Parameter(x)), result_of(name))


def test_a_sparse_tensor_or_a_list_that_requires_a_gradient_is_refused():
    dense = torch.eye(3, requires_grad=True)
    for matrix in (dense.to_sparse(), dense.to_sparse_csr(), list(dense)):
        with pytest.raises(ValueError, match=r"requires (a )?grad"):
            sparse.as_matrix(matrix)


def test_users_can_write_their_own_derivatives():
    a = sparse.as_matrix(dense := torch.tensor([[1.0, 2.0], [0.0, 3.0]], dtype=torch.float64))

    class Product(torch.autograd.Function):
        forward = staticmethod(lambda _, x: a @ x)
        backward = staticmethod(lambda _, g: a.T @ g)
        jvp = staticmethod(lambda _, tangent: a @ tangent)

    x = dense[0].clone().requires_grad_()
    assert torch.autograd.gradcheck(Product.apply, x, check_forward_ad=True)


def test_a_trace_that_would_miss_the_call_is_refused():
    with pytest.raises(ValueError, match="is being traced"):
        make_fx(lambda x: fft.fft(x))(torch.ones(4))
    if hasattr(torch.jit, "trace"):
        with pytest.raises(ValueError, match="is being traced"):
            torch.jit.trace(lambda x: fft.fft(x), torch.ones(4))


def test_the_compiler_breaks_its_graph_at_a_plain_call():
    compiled = torch.compile(lambda x: fft.fft(x.sin()).abs(), backend="aot_eager")
    for x in torch.tensor([[1.0, 2.0], [0.0, 3.0]]):
        torch.testing.assert_close(compiled(x), torch.fft.fft(x.sin()).abs())
    with pytest.raises(ValueError, match="requires a gradient"):
        compiled(torch.ones(2, requires_grad=True))


def test_autograd_notices_an_output_that_it_had_saved():
    weights, out = torch.ones(3, requires_grad=True), torch.ones(3, dtype=torch.complex64)
    loss = (weights * out).abs().sum()
    fft.double_interior(out, 4, out=out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with forward_ad.dual_level(), pytest.raises(ValueError, match="out requires a gradient"):
        fft.double_interior(out, 4, out=forward_ad.make_dual(out.clone(), out))


class OnRocm:
    """As an array of CuPy or JAX on an AMD GPU."""

    def __dlpack_device__(self):
        return 10, 0


def test_other_devices_are_not_taken_for_the_host(monkeypatch):
    with FakeTensorMode():
        on_gpu, fake = torch.ones(3, 3, device="cuda"), torch.ones(3, 3)
    monkeypatch.setattr(torch.version, "hip", "6.2")
    for array, message in (
        (on_gpu, "on a ROCm GPU"),
        (OnRocm(), "DLPack's type 10"),
        (torch.ones(3, 3, device="meta"), "on the device meta"),
    ):
        for call in (fft.fft, sparse.as_matrix, lambda like: Streams(1, like=like)):
            with pytest.raises(ValueError, match=message):
                call(array)
    with pytest.raises(ValueError, match="is a FakeTensor"):
        sparse.from_triplets(fake, (3, 3), field_axis=0)
