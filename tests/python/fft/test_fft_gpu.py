"""Arrays that live on the GPU: their strides, streams, graphs and sizes."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft
from fft_cases import assert_close, input_for, noise, ordered_subsets

from amorpha import fft

pytestmark = pytest.mark.gpu


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("name", ["fftn", "rfftn", "hfftn"])
def test_strided_and_misaligned_views(cupy, name, single):
    host = input_for(name, (2, 35, 35, 35), single)
    x = cupy.asarray(host)
    for view in (
        lambda x: x[1],
        lambda x: x[0, :, :, :32],
        lambda x: x[0, 1:33, ::2, 1:33],
        lambda x: x[1, ::-1].T,
        lambda x: x[:, 3, :32].real,
    ):
        for axes in (None, (-1,), (1,), (2, 0), (0, 1)):
            found = getattr(fft, name)(view(x), axes=axes)
            assert_close(found.get(), getattr(scipy.fft, name)(view(host), axes=axes))
    np.testing.assert_array_equal(x.get(), host)
    assert_close(getattr(fft, name)(x, device="cpu").get(), getattr(scipy.fft, name)(host))


@pytest.mark.parametrize("axes", ordered_subsets(3))
def test_large_arrays_in_every_order_of_axes(cupy, axes):
    x = cupy.random.default_rng(1).standard_normal((96, 250, 128))
    s = [x.shape[axis] for axis in axes]
    half, full = fft.rfftn(x, axes=axes), cupy.fft.fftn(x, axes=axes)
    for found, wanted in [
        (fft.fftn(x, axes=axes), full),
        (fft.hermitian_fill(half, s[-1], axes), full),
        (fft.ifftn(full, axes=axes), x),
        (fft.irfftn(half, s, axes), x),
    ]:
        assert cupy.linalg.norm(found - wanted) < 3e-15 * cupy.linalg.norm(wanted)


def test_streams_and_threads_share_a_plan(cupy):
    inputs = [noise((200, 1009), seed=seed) for seed in range(4)]

    def round_trips(host):
        with cupy.cuda.Stream(non_blocking=True):
            x = cupy.asarray(host)
            return [y.get() for y in [fft.irfftn(fft.rfftn(x), x.shape) for _ in range(20)]]

    with ThreadPoolExecutor(4) as pool:
        for host, results in zip(inputs, pool.map(round_trips, inputs), strict=True):
            assert_close(results[0], host)
            assert all(np.array_equal(result, results[0]) for result in results)


def test_a_graph_captures_the_fill_and_the_transforms():
    torch = pytest.importorskip("torch")
    x = torch.zeros(30, 41, 64, dtype=torch.float64, device="cuda")

    def work():
        half = fft.rfftn(x, axes=(2, 0))
        full = fft.hermitian_fill(half, 30, (2, 0))
        folded = fft.hermitian_fill_adjoint(full, (2, 0))
        return full, folded, fft.double_interior(half, 30, 0), fft.irfftn(half, axes=(2, 0))

    work()  # Plans cannot be made during a capture.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        full, folded, doubled, back = work()
    for _ in range(2):
        x.normal_()
        graph.replay()
        torch.testing.assert_close(full, torch.fft.fftn(x, dim=(2, 0)))
        torch.testing.assert_close(folded, doubled)
        torch.testing.assert_close(back, x)


def test_the_scale_holds_past_two_billion_elements(cupy):
    shape = (2048, 1024, 1280)
    if cupy.cuda.Device().mem_info[0] < 60e9:
        pytest.skip("it needs 60 GB on the GPU")
    x = cupy.full(shape, 3.0, "float32")
    x[-1] = 2051.0
    half = fft.rfftn(x, norm="forward")
    assert half[0, 0, 0].item() == pytest.approx(4.0)
    del x
    back = fft.irfftn(half, norm="forward")
    assert back[[0, -1], -1, -1].tolist() == pytest.approx([3.0, 2051.0], abs=0.01)
    del back
    cupy.get_default_memory_pool().free_all_blocks()
    half[1, 2, 3] = 1 + 2j
    assert fft.hermitian_fill(half, 1280)[-1, -2, -3].item() == 1 - 2j
    del half
    cupy.get_default_memory_pool().free_all_blocks()
