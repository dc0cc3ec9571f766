"""amorpha.torch.fft in traced, exported and compiled graphs, against torch.fft on new inputs."""

import io

import pytest

torch = pytest.importorskip("torch")

from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.testing import assert_close  # noqa: E402

from amorpha.torch import fft  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore:.*(deprecated|complex operators)")


class Ours(torch.nn.Module):
    def forward(self, x):
        half, n = fft.rfft2(x.sin(), norm="ortho"), x.shape[-1]
        power = (half.conj() * fft.double_interior(half, n, dim=(-2, -1))).real.sum()
        full = fft.hermitian_fill(half, n, dim=(-2, -1)) * fft.fft(x, dim=0)
        return fft.irfft2(half * half, s=x.shape[-2:]) * power + fft.ifftn(full).real


class Theirs(torch.nn.Module):
    def forward(self, x):
        half, full = (f(x.sin(), norm="ortho") for f in (torch.fft.rfft2, torch.fft.fft2))
        smooth = torch.fft.irfft2(half * half, s=x.shape[-2:]) * x.sin().square().sum()
        return smooth + torch.fft.ifftn(full * torch.fft.fft(x, dim=0)).real


def sample(seed, device, shape=(3, 4, 6), dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(seed)).to(device)


def saved_and_loaded(library, program):
    library.save(program, file := io.BytesIO())
    file.seek(0)
    return library.load(file)


def assert_same_with_gradient(function, x):
    x.requires_grad_()
    found, wanted = function(x), Theirs()(x)
    assert_close(found, wanted)
    assert_close(*(torch.autograd.grad(y.square().sum(), x) for y in (found, wanted)))


def exported(x):
    shapes = {"x": {0: torch.export.Dim("batch", min=2)}}
    program = torch.export.export(Ours(), (x,), dynamic_shapes=shapes)
    return saved_and_loaded(torch.export, program).module()


def compiled(**options):
    torch.compiler.reset()
    return torch.compile(Ours(), fullgraph=True, **options)


#: How a graph is made, and a shape that it must also take.
GRAPHS = {
    "trace": (lambda x: saved_and_loaded(torch.jit, torch.jit.trace(Ours(), x)), (2, 5, 7)),
    "make_fx": (lambda x: make_fx(Ours())(x), (3, 4, 6)),
    "symbolic_make_fx": (lambda x: make_fx(Ours(), tracing_mode="symbolic")(x), (2, 5, 8)),
    "export": (exported, (5, 4, 6)),
    "compile": (lambda x: compiled(backend="aot_eager"), (3, 4, 6)),
    "dynamic_compile": (lambda x: compiled(backend="aot_eager", dynamic=True), (2, 5, 7)),
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_is_right_on_other_inputs(name, device):
    if name == "trace" and not hasattr(torch.jit, "trace"):
        pytest.skip("this PyTorch has no torch.jit.trace")
    make, other_shape = GRAPHS[name]
    graph = make(sample(1, device))
    assert_same_with_gradient(graph, sample(2, device))
    assert_same_with_gradient(graph, sample(3, device, other_shape))


@pytest.mark.gpu
def test_inductor_compiles_one_graph():
    """On the CPU its C++ would take a minute to compile."""

    def smooth(module, x):
        return module.irfft2(module.rfft2(x.mT.sin(), s=(4, 4)), s=(4, 3)) * 2

    x = sample(1, "cuda")
    assert_close(torch.compile(smooth, fullgraph=True)(fft, x), smooth(torch.fft, x))


def test_linearize(device):
    x, tangent = sample(1, device), sample(2, device)
    value, derivative = torch.func.linearize(Ours(), x)
    assert_close((value, derivative(tangent)), torch.func.jvp(Theirs(), (x,), (tangent,)))


TRANSFORMS = {
    "jacfwd": torch.func.jacfwd,
    "jacrev": torch.func.jacrev,
    "hessian": lambda f: torch.func.hessian(lambda x: f(x).square().sum()),
    "forward_over_forward": lambda f: torch.func.jacfwd(torch.func.jacfwd(f)),
    "reverse_over_reverse": lambda f: torch.func.jacrev(torch.func.jacrev(f)),
    "reverse_over_forward": lambda f: torch.func.jacrev(torch.func.jacfwd(f)),
    "nested_vmap": lambda f: (
        lambda x: torch.func.vmap(
            lambda a: torch.func.vmap(lambda b: f(a) + f(a * b), in_dims=1)(x)
        )(torch.stack([x, -2 * x]))
    ),
    "functionalize": torch.func.functionalize,
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transforms_of_the_function_and_of_its_graph(name, device):
    transform, x = TRANSFORMS[name], sample(1, device, (2, 2, 3))
    wanted = transform(Theirs())(x)
    assert_close(transform(Ours())(x), wanted)
    assert_close(transform(make_fx(Ours())(sample(2, device, (2, 2, 3))))(x), wanted)


@pytest.mark.parametrize("mode", ["grad", "jvp"])
def test_a_compiled_derivative(mode, device):
    def derivative(module, x):
        def loss(x):
            return module.irfft(module.rfft(x) ** 2).square().sum()

        return torch.func.grad(loss)(x) if mode == "grad" else torch.func.jvp(loss, (x,), (x * x,))

    torch.compiler.reset()
    x = sample(1, device)
    found = torch.compile(derivative, fullgraph=True, backend="aot_eager")(fft, x)
    assert_close(found, derivative(torch.fft, x))


@pytest.mark.parametrize(
    ("name", "is_complex", "arguments"),
    [
        ("fft_transform", True, ("c2c", "inverse", [7, -1], [-1, -3], "ortho")),
        ("fft_transform", False, ("r2c", "forward", [], [-1, -3], "backward")),
        ("fft_transform", False, ("r2c_full", "forward", [2], [-2], "forward")),
        ("fft_transform", True, ("c2r", "inverse", [5, -1], [-3, -2], "backward")),
        ("fft_transform_adjoint", True, ([9], "r2c", "forward", [10], [-1], "backward")),
        ("fft_transform_adjoint", False, ([4], "c2r", "inverse", [], [-1], "backward")),
        ("hermitian_fill", True, (7, [-1, -2])),
        ("hermitian_fill_adjoint", True, ([-1, -3],)),
        ("double_interior", True, (10, [-1])),
    ],
)
def test_pytorchs_own_checks_of_an_operator(name, is_complex, arguments):
    x = sample(1, "cpu", dtype=torch.complex64 if is_complex else torch.float32)
    operator = getattr(torch.ops.amorpha, name).default
    outcomes = torch.library.opcheck(operator, (x.requires_grad_(), *arguments))
    assert set(outcomes.values()) == {"SUCCESS"}
