"""amorpha.torch.fft against torch.fft and numerical derivatives."""

import pytest

torch = pytest.importorskip("torch")

from amorpha import fft as plain  # noqa: E402
from amorpha.torch import fft  # noqa: E402

FAMILIES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
ARGUMENTS = {
    "": [{}, {"n": 7, "dim": 0, "norm": "ortho"}, {"n": 2, "norm": "forward"}],
    "2": [{}, {"s": (5, 3), "dim": (2, 0)}],
    "n": [{}, {"s": (2, -1), "dim": (-1, 1), "norm": "ortho"}, {"s": (5, 1)}],
}


def leaf(shape, dtype, device):
    generator = torch.Generator().manual_seed(1)
    return torch.randn(shape, dtype=dtype, generator=generator).to(device).requires_grad_()


def dtypes_of(family):
    return [torch.float64] if family in ("rfft", "ihfft") else [torch.float64, torch.complex128]


def check_derivatives(function, x):
    assert torch.autograd.gradcheck(function, x, check_forward_ad=True, fast_mode=x.is_cuda)
    assert torch.autograd.gradgradcheck(function, x, check_fwd_over_rev=True, fast_mode=True)


@pytest.mark.parametrize("suffix", ARGUMENTS)
@pytest.mark.parametrize("family", FAMILIES)
def test_values_and_gradients_equal_pytorchs(family, suffix, device):
    ours, theirs = getattr(fft, family + suffix), getattr(torch.fft, family + suffix)
    for dtype in dtypes_of(family):
        x = leaf((2, 3, 4), dtype, device)
        on_host = x.detach().cpu().requires_grad_()  # Where PyTorch defines c2r for any input.
        for options in ARGUMENTS[suffix]:
            found, wanted = ours(x, **options), theirs(on_host, **options)
            torch.testing.assert_close(found.cpu(), wanted.resolve_conj())
            g = leaf(wanted.shape, wanted.dtype, "cpu").detach()
            torch.testing.assert_close(
                torch.autograd.grad(found, x, g.to(device))[0].cpu(),
                torch.autograd.grad(wanted, on_host, g)[0],
            )
        check_derivatives(lambda x: ours(x, **ARGUMENTS[suffix][1]), x)


@pytest.mark.parametrize("n", [4, 5])
def test_the_hermitian_operations_are_differentiable(n, device):
    half = leaf((3, 2, 3), torch.complex128, device)
    check_derivatives(lambda x: fft.hermitian_fill(x, n, (2, 0)), half)
    check_derivatives(lambda x: fft.double_interior(x, n, dim=0), half)
    check_derivatives(fft.hermitian_fill_adjoint, leaf((3, n), torch.complex128, device))


def test_function_transforms_and_lazy_views(device):
    x = leaf((3, 4, 5), torch.float64, device)
    batched = torch.func.vmap(lambda x: fft.rfftn(x, dim=(1, 0)), in_dims=1)(x)
    torch.testing.assert_close(batched, torch.fft.rfftn(x.movedim(1, 0), dim=(2, 1)))

    def hessian(module):
        return torch.func.hessian(lambda x: (module.irfft(module.rfft(x, 6) ** 2) ** 2).sum())(x[0])

    torch.testing.assert_close(hessian(fft), hessian(torch.fft))
    z = leaf((4, 5), torch.complex64, device).conj()
    torch.testing.assert_close(fft.fft(z), torch.fft.fft(z))
    torch.testing.assert_close(plain.rfft(z.detach().imag), torch.fft.rfft(z.imag).detach())
    whole = torch.arange(6, device=device)
    torch.testing.assert_close(fft.fft(whole), torch.fft.fft(whole))
    # A sum's gradient has zero strides.
    torch.testing.assert_close(
        *(torch.autograd.grad(module.irfftn(x).sum(), x)[0] for module in (fft, torch.fft))
    )


def test_gradients_that_are_zero_without_memory(device):
    z = leaf(9, torch.complex128, device)
    (of_sign,) = torch.autograd.grad(torch.sgn(fft.irfft(z)).sum(), z)
    assert not of_sign.any()

    def second(module):
        loss = module.irfft(z * z).abs().sum()
        (first,) = torch.autograd.grad(loss, z, create_graph=True)
        return torch.autograd.grad(first.abs().square().sum(), z)[0]

    torch.testing.assert_close(second(fft), second(torch.fft))


def test_batched_gradients(device):
    x = leaf((3, 6), torch.float64, device)
    g = leaf((5, 3, 4), torch.complex128, device).detach()
    torch.testing.assert_close(
        torch.autograd.grad(fft.rfft2(x), x, g, is_grads_batched=True)[0],
        torch.stack([torch.autograd.grad(torch.fft.rfft2(x), x, one)[0] for one in g]),
    )

    def hessian(module, vectorize):
        return torch.autograd.functional.hessian(
            lambda x: module.fft2(x).abs().pow(3).sum(), x, vectorize=vectorize
        )

    torch.testing.assert_close(hessian(fft, True), hessian(torch.fft, False))


def test_compiled_functions(device):
    def loss(module, x):
        return (module.irfft2(module.rfft2(x.sin()) ** 2) * x).sum()

    x = leaf((3, 6), torch.float64, device)
    found, wanted = torch.compile(loss, backend="aot_eager")(fft, x), loss(torch.fft, x)
    torch.testing.assert_close(found, wanted)
    torch.testing.assert_close(torch.autograd.grad(found, x), torch.autograd.grad(wanted, x))
    filled = torch.compile(lambda x: fft.hermitian_fill(fft.rfft2(x), 6), backend="aot_eager")
    torch.testing.assert_close(filled(x), torch.fft.fft2(x))


def test_tensors_without_an_address_are_refused():
    for function in (plain.fft, fft.fft):
        with pytest.raises(ValueError, match="dense tensor"):
            function(torch.eye(3).to_sparse())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: fft.fft(x, dim=-3), "no axis -3"),
        (lambda x: torch.func.vmap(lambda row: fft.fft(row, dim=-2))(x), "no axis -2"),
        (lambda x: fft.fftn(x, dim=(1, -1)), "an axis twice"),
        (lambda x: fft.fftn(x, s=(2, 2, 2)), "3 lengths for 2 axes"),
        (lambda x: fft.fftn(x, s=(2, 0)), "must be at least 1"),
        (lambda x: fft.fft(x, -1), "n is -1"),
        (lambda x: fft.fft(x, 2.5), "must be an integer"),
        (lambda x: fft.fft(x, norm="unit"), "norm is 'unit'"),
        (lambda x: fft.rfft(x + 1j), "must be real"),
        (lambda x: fft.rfftn(x[0, 0]), "no axis"),
        (lambda x: fft.hermitian_fill(x, 20), "20"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(leaf((3, 4), torch.float64, "cpu"))
