"""amorpha.fft against scipy.fft, and the cases that have broken other libraries."""

import inspect
import itertools
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import scipy.fft
from fft_cases import assert_close, input_for, noise, ordered_subsets
from hypothesis import given, settings
from hypothesis import strategies as st

from amorpha import fft

FAMILIES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
NAMES = [family + suffix for family in FAMILIES for suffix in ("", "2", "n")]
NORMS = [None, "backward", "ortho", "forward"]


def check(name, x, *arguments, device, **options):
    before = x.copy()
    found = getattr(fft, name)(x, *arguments, device=device, **options)
    np.testing.assert_array_equal(x, before)
    assert_close(found, getattr(scipy.fft, name)(before, *arguments, **options))


@pytest.mark.parametrize("name", NAMES)
def test_each_function_equals_scipys(name, device):
    for single, norm in itertools.product((False, True), NORMS):
        check(name, input_for(name, (3, 6, 5), single), norm=norm, device=device)
    if name.startswith(("fft", "ifft", "irfft", "hfft")):
        check(name, noise((3, 6, 5)), device=device)
    ours, theirs = (inspect.signature(getattr(m, name)).parameters for m in (fft, scipy.fft))
    assert list(ours) == [*theirs, "device", "threads"]
    assert pickle.loads(pickle.dumps(getattr(fft, name))) is getattr(fft, name)


@st.composite
def calls(draw):
    family = draw(st.sampled_from(FAMILIES))
    shape = draw(st.lists(st.integers(1, 9), min_size=1, max_size=5))
    axes = draw(st.permutations(range(len(shape))))[: draw(st.integers(1, len(shape)))]
    axes = [axis - len(shape) * draw(st.booleans()) for axis in axes]
    s = [draw(st.sampled_from([-1, -1, 1, 2, 5, 8, 11])) for _ in axes]
    steps = [draw(st.sampled_from([1, 1, 1, -1, 2])) for _ in shape]
    x = input_for(family, np.abs(steps) * shape, draw(st.booleans()))
    x = x.real if family.endswith("fft") and draw(st.booleans()) else x
    x = x[tuple(slice(None, None, step) for step in steps)]
    x = np.asfortranarray(x) if draw(st.integers(0, 4)) == 0 else x
    return family + "n", x, s, axes, draw(st.sampled_from(NORMS))


@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@settings(max_examples=150)
@given(calls())
def test_any_axes_lengths_and_strides(where, call):
    check(*call, device=where)


@pytest.mark.parametrize(
    "shape", [(1,), (2,), (3,), (1, 1), (2, 1), (1, 2), (5, 7), (3, 1, 9), (71, 303)]
)
def test_odd_and_tiny_lengths_survive_a_round_trip(shape, device):
    x = noise(shape)
    assert_close(fft.irfftn(fft.rfftn(x, device=device), shape, device=device), x)
    assert_close(fft.hfftn(fft.ihfftn(x, device=device), shape, device=device), x)
    assert_close(fft.ifftn(fft.fftn(x, device=device), device=device), x + 0j)


@pytest.mark.parametrize(
    ("shape", "axes"),
    [
        ((4, 5, 6, 7), (0, 1, 2, 3)),
        ((3, 4, 5, 6, 7), (4, 0, -2, 1)),
        ((2, 3, 2, 3, 2, 3, 2, 3, 4), (0, 1, 2, 3, 5, 6, 7, 8)),
        ((70, 33, 90), (1,)),
        ((40, 30, 50), (2, 0)),
        ((67, 201), (0, 1)),
        ((100, 1009), (0, 1)),
        ((2, 2**18 + 2**10), (1,)),
        ((2**18, 2), (1, 0)),
    ],
)
def test_many_axes_and_long_ones(shape, axes, device):
    for name in ("fftn", "rfftn", "irfftn"):
        check(name, input_for(name, shape), None, axes, device=device)
    check("ifftn", noise(shape, "complex64"), None, axes, device=device)
    check("ifftn", noise(shape, "float32"), None, axes, device=device)


@pytest.mark.parametrize("name", ["fft", "rfft", "irfft"])
def test_an_empty_batch_gives_an_empty_result(name, device):
    check(name, input_for(name, (0, 6)), device=device)
    check(name, input_for(name, (6, 0)), 4, 0, device=device)
    check(name, input_for(name, (3, 0)), 4, device=device)


@pytest.mark.parametrize("single", [False, True])
def test_imaginary_edge_bins_are_ignored(single, device):
    half = input_for("irfft", 4097, single)
    half[0] += 1000j
    half[-1] -= 1000j
    check("irfft", half, 8192, device=device)
    check("irfftn", input_for("irfft", (16, 32, 17), single), device=device)


def test_misaligned_and_unusual_arrays(device):
    check("rfftn", noise((2, 35, 35, 35))[1], device=device)
    check("fftn", noise((2, 35, 35, 35))[1], device=device)
    records = np.zeros(
        12, [("flag", "u1"), ("real", "f8"), ("pad", "7u1"), ("z", "c16"), ("w", "f8")]
    )
    records["real"], records["z"] = noise(12), noise(12, "complex128")
    check("rfft", records["real"], device=device)
    check("fft", records["z"], device=device)
    check("fft2", np.broadcast_to(noise(5), (4, 5)), device=device)
    for dtype in ("int16", "bool", "float16", ">f8", ">c8"):
        check("fft", (5 * noise(8)).astype(dtype), device=device)
    assert_close(fft.rfft([1, 2, 3], device=device), scipy.fft.rfft([1, 2, 3]))


def test_a_cached_plan_repeats_bit_for_bit_with_any_threads(device):
    x = noise((40, 50, 61))
    half = fft.rfftn(x, device=device, threads=1)
    back = fft.irfftn(half, x.shape, device=device, threads=1)
    check("rfftn", noise(x.shape, seed=1), device=device)
    with ThreadPoolExecutor(4) as pool:
        for again in pool.map(lambda n: fft.rfftn(x, device=device, threads=n), [1, 2, 3, 5] * 2):
            np.testing.assert_array_equal(again, half)
    np.testing.assert_array_equal(fft.irfftn(half, x.shape, device=device, workers=-1), back)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_long_plans_do_not_pile_up():
    program = """
import resource, numpy, amorpha
def pages(): return int(open("/proc/self/statm").read().split()[1])
before = pages()
for n in range(100_000, 100_080): amorpha.fft.rfft(numpy.ones(n), threads=1)
print((pages() - before) * resource.getpagesize() >> 20)
"""
    assert int(subprocess.check_output([sys.executable, "-c", program], timeout=120)) < 80


@pytest.mark.parametrize("name", ["rfft", "irfft"])
@pytest.mark.parametrize("length", [9, 12])
@pytest.mark.parametrize("axis", [0, 1, 2])
def test_a_bad_or_huge_line_does_not_spoil_its_neighbours(name, length, axis, device):
    x = input_for(name, (length,) * 3)
    lines = np.moveaxis(x, axis, -1)
    lines[1, 1, 3], lines[2, 2, 3], lines[3, 3, 3] = np.nan, np.inf, 1e200
    others = ~np.eye(length, dtype=bool)
    found = np.moveaxis(getattr(fft, name)(x, length, axis, device=device), axis, -1)
    assert_close(found[others], getattr(scipy.fft, name)(lines[others], length))


@pytest.mark.parametrize("single", [False, True])
@pytest.mark.parametrize("n", [2, 13, 48, 343, 508, 509, 513, 1000, 2048, 4096, 8192, 16384])
def test_a_middle_axis_of_any_length(n, single, device):
    for name in ("fft", "ifft", "rfft", "ihfft"):
        check(name, input_for(name, (5, n, 19), single), axis=1, device=device)
    for name in ("irfft", "hfft"):
        check(name, input_for(name, (5, n // 2 + 1, 19), single), n, 1, device=device)
    check("fft", input_for("rfft", (5, n - 1, 19), single), n, 1, device=device)
    check("ifft", input_for("ifft", (5, n - 1, 19), single), n, 1, device=device)


def test_a_cached_call_excuses_no_bad_argument():
    x = noise((4, 6))
    fft.rfftn(x, (1, 6), (0, 1))
    for s, axes in [((1, 6), (0, 1.0)), ((1, 6), (False, True)), ((True, 6), (0, 1))]:
        with pytest.raises(ValueError, match="must be an integer"):
            fft.rfftn(x, s, axes)


def test_a_cached_call_follows_the_array_and_the_arguments():
    axes = [0, 1]
    for dtype, norm in itertools.product(("f8", ">f8", "f4", "i8", "c16", "c8"), NORMS):
        for x in (noise((4, 6), dtype), noise((6, 4), dtype).T, noise((4, 5), dtype)):
            for axes[:] in ([0, 1], [1]):  # The same list, changed.
                check("ifftn", x, None, axes, norm, device=None)


def test_lengths_name_the_last_axes_and_no_axes_copy():
    x = noise((4, 5, 6))
    check("rfftn", x, (3, 8), device="cpu")
    check("fftn", x, 3, 1, device="cpu")
    same = fft.fftn(x, axes=())
    assert same is not x
    np.testing.assert_array_equal(same, x)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: fft.fftn(x, axes=(0, -2)), r"the axes \(0, -2\) name axis 0 twice"),
        (lambda x: fft.fft(x, axis=2), "no axis 2 in an array of rank 2"),
        (lambda x: fft.fft2(x[0]), "no axis -2"),
        (lambda x: fft.fft(x, axis=2**40), "out of range"),
        (lambda x: fft.fft(x, axis=1.0), "axis is 1.0, but must be an integer"),
        (lambda x: fft.fft(x, 0), "n is 0"),
        (lambda x: fft.fft(x, -1), "n is -1"),
        (lambda x: fft.fftn(x, (3, 0)), "length on axis 1 is 0"),
        (lambda x: fft.fftn(x[:0]), "length on axis 0 is 0"),
        (lambda x: fft.fftn(x, (2**40, 2**40)), "too large"),
        (lambda x: fft.fftn(x, (3,), (0, 1)), r"s is \(3\), but the axes are \(0, 1\)"),
        (lambda x: fft.fftn(x, (3, 3, 3)), "one length for each"),
        (lambda x: fft.rfftn(x, axes=()), "axes is empty"),
        (lambda x: fft.rfft(x[0, 0]), "has no axes"),
        (lambda x: fft.hermitian_fill(x[:, :1], 2), "^hermitian_fill: .* 1 bin on axis 1"),
        (lambda x: fft.hermitian_fill_adjoint(x, 2), "^hermitian_fill_adjoint: there is no axis"),
        (lambda x: fft.fft(x, True), "n is True"),
        (lambda x: fft.fft(x, threads=1.5), "threads is 1.5"),
        (lambda x: fft.fft(x, threads="2"), "threads is '2'"),
        (lambda x: fft.fft(x, norm=x), "norm is"),
        (lambda x: fft.fft(np.ma.array(x, mask=x > 0)), "x has masked entries"),
        (lambda x: fft.fftn(x, axes=(), norm="unit"), "norm is 'unit'"),
        (lambda x: fft.fftn(x, axes=(), device="tpu"), "tpu"),
        (lambda x: fft.Transform("c2c", "forward", 5), "input_shape is 5"),
        (lambda x: fft.fftfreq(4, "a"), "d is 'a'"),
        (lambda x: fft.fftfreq(4, 1j), "d is 1j"),
        (lambda x: fft.fftfreq(4, x), "d is array"),
        (lambda x: fft.fftfreq(4, xp="torch"), "xp is 'torch'"),
        (lambda x: fft.rfft(x + 0j), "must be real"),
        (lambda x: fft.fft(x.astype(str)), "must hold numbers"),
        (lambda x: fft.fft(x.astype(np.longdouble)), "at most double precision"),
        (lambda x: fft.fft(x, norm="unit"), "norm is 'unit'"),
        (lambda x: fft.fft(x, workers=0), "workers is 0"),
        (lambda x: fft.fft(x, plan=1), "plan must be None"),
        (lambda x: fft.hermitian_fill(x, 12, (0, 1)), "6 bins on axis 1, but n = 12 has 7"),
        (lambda x: fft.double_interior(x, 4, 0), "4 bins on axis 0, but n = 4 has 3"),
        (lambda x: fft.hermitian_fill(x, 10, out=x), r"has shape \(4, 6\)"),
        (lambda x: fft.hermitian_fill_in_place(x), "must hold complex128"),
        (lambda x: fft.hermitian_fill_in_place(np.broadcast_to(1j, 3)), "must be writable"),
        (lambda x: fft.hermitian_fill_in_place([1j, 2j]), "must be a numpy array"),
        (lambda x: fft.fftshift(x, (1, -1)), "twice"),
        (lambda x: fft.fftshift(x, 3), "no axis 3"),
        (lambda x: fft.fftfreq(0), "n is 0"),
        (lambda x: fft.rfftfreq(4, 0), "d is 0"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(noise((4, 6)))


@pytest.mark.parametrize("shape", [(6,), (5, 4), (2, 1, 7), (3, 4, 2, 5)])
def test_the_fill_and_every_adjoint_for_every_order_of_axes(shape, device):
    def assert_adjoint(x, ax, g, adjoint_g):
        size = np.linalg.norm(ax) * np.linalg.norm(g)
        assert abs(np.vdot(ax, g).real - np.vdot(x, adjoint_g).real) <= 1e-15 * size

    x, g = noise(shape), noise(shape, "complex128", seed=1)
    for axes in ordered_subsets(len(shape)):
        n, s = shape[axes[-1]], [shape[axis] for axis in axes]
        half, full = scipy.fft.rfftn(x, axes=axes), scipy.fft.fftn(x, axes=axes)
        filled = fft.hermitian_fill(half, n, axes, device=device)
        assert_close(filled, full)
        assert_adjoint(half, filled, g, fft.hermitian_fill_adjoint(g, axes, device=device))
        doubled = fft.double_interior(half, n, axes, device=device)
        assert np.vdot(half, doubled).real == pytest.approx(np.vdot(full, full).real)

        h = noise(half.shape, "complex128", seed=2)
        for kernel, a, b in [("c2c", full, g), ("r2c", x, h), ("r2c_full", x, g), ("c2r", h, x)]:
            direction = "inverse" if len(axes) % 2 else "forward"
            transform = fft.Transform(kernel, direction, a.shape, s, axes, "ortho")
            adjoint = transform.apply_adjoint(b, device=device)
            assert (adjoint.shape, adjoint.dtype) == (a.shape, a.dtype)
            assert_adjoint(a, transform.apply(a, device=device), b, adjoint)


def test_results_go_into_the_callers_array():
    x = noise((6, 8))
    full = np.full((6, 8), np.nan, complex)
    half = full[:, :5]
    assert fft.Transform("r2c", "forward", x.shape).apply(x, out=half) is half
    fft.hermitian_fill_in_place(full)
    assert_close(full, scipy.fft.fftn(x))
    with pytest.raises(ValueError, match="overlaps"):
        fft.hermitian_fill(half, 8, out=full)


@pytest.mark.parametrize("n", [1, 2, 5, 8, np.uint8(200), np.uint64(5)])
def test_frequencies_and_shifts_equal_scipys(n):
    np.testing.assert_array_equal(fft.fftfreq(n, 0.3), scipy.fft.fftfreq(int(n), 0.3))
    n = int(n)
    np.testing.assert_array_equal(fft.rfftfreq(n, 0.3), scipy.fft.rfftfreq(n, 0.3))
    x = np.arange(3 * n).reshape(3, n)
    for name, axes in itertools.product(("fftshift", "ifftshift"), (None, -1, (1, 0))):
        np.testing.assert_array_equal(
            getattr(fft, name)(x, axes), getattr(scipy.fft, name)(x, axes)
        )


def test_scipy_hands_over_its_transforms_and_keeps_the_rest():
    x = noise((12, 15))
    wanted = {name: getattr(scipy.fft, name)(x) for name in [*NAMES, "dct"]}
    with scipy.fft.set_backend(fft, only=True):
        for name in NAMES:
            assert_close(getattr(scipy.fft, name)(x), wanted[name])
        assert_close(scipy.fft.rfft(x, None, -1, None, False, 2), wanted["rfft"])
        assert_close(scipy.fft.rfft(x=x, workers=-1), wanted["rfft"])
        assert_close(scipy.fft.irfft2(scipy.fft.rfft2(x[:, :1])), x[:, :1])
        with pytest.raises(NotImplementedError):
            scipy.fft.dct(x)
    with scipy.fft.set_backend(fft):
        assert_close(scipy.fft.dct(x), wanted["dct"])
        assert scipy.fft.fft(x.astype(np.longdouble)).dtype == np.clongdouble
