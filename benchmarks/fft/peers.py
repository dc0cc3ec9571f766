"""Transforms beside scipy.fft on the CPU, or PyTorch and CuPy on a GPU.

Data are float64, unless a title says otherwise.
"""

from __future__ import annotations

import argparse
import itertools
import statistics
import subprocess
import sys
import time
import timeit
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from amorpha import fft

FIRST_CALLS = """
import time, numpy, amorpha
x = numpy.random.default_rng(1).random({shape})
for _ in range(2):
    start = time.perf_counter()
    amorpha.fft.rfftn(x, threads={threads})
    print(time.perf_counter() - start)
"""


def milliseconds(
    works: Mapping[str, Callable[[], object]], repeats: int, wait: Callable[[], object] = lambda: 0
) -> dict[str, float]:
    """Medians, from the call to the finished result. The works take turns, after one warm-up."""
    times: dict[str, list[float]] = {name: [] for name in works}
    for _, (name, work) in itertools.product(range(repeats + 1), works.items()):
        wait()
        start = time.perf_counter()
        work()
        wait()
        times[name].append(1e3 * (time.perf_counter() - start))
    return {name: statistics.median(taken[1:]) for name, taken in times.items()}


def report(title: str, times: Mapping[str, float]) -> None:
    ours = next(iter(times.values()))
    parts = [f"{name} {taken:.4g} ms ({taken / ours:.2f}×)" for name, taken in times.items()]
    print(f"{title:<44}", ", ".join(parts), flush=True)


def tiny_cases() -> list[tuple[str, Any]]:
    cases = [
        ("rfft", (64,), "float64"),
        ("fft", (64,), "complex128"),
        ("fft", (64,), "float32"),
        ("irfft", (33,), "complex128"),
        ("fft2", (8, 8), "complex128"),
        ("rfft2", (32, 32), "float32"),
        ("irfft2", (32, 17), "complex128"),
        ("fftn", (8, 8, 8), "complex64"),
        ("fftshift", (64,), "float64"),
    ]
    random = np.random.default_rng(1)
    return [(name, random.random(shape).astype(dtype)) for name, shape, dtype in cases]


def compare_tiny(name: str, calls: Mapping[str, tuple[Any, Any]]) -> None:
    """Each call is a module and its array. The time is the host's, in the quickest loop."""
    times = dict.fromkeys(calls, np.inf)
    for _, (label, (module, x)) in itertools.product(range(30), calls.items()):
        taken = timeit.timeit(partial(getattr(module, name), x), number=200)
        times[label] = min(times[label], 1e3 * taken / 200)
    report(f"{name} of {tuple(x.shape)} {x.dtype}", times)


def off_the_last_axis(side: int, repeats: int) -> None:
    """PyTorch gives a transposed result here, so it is also timed to one in C order."""
    import cupy
    import torch

    cube, count = (side,) * 3, side**3
    cases: list[tuple[tuple[int, ...], tuple[int, ...]]]
    cases = [(cube, axes) for axes in [(1,), (0,), (0, 2, 1), (0, 2)]]
    for n in (100, 343, 500, 509, 513, 1001, 2048, 4096, 8192, 16384):
        cases.append(((max(count // (n * side), 1), n, side), (1,)))
    cases.append(((16384, max(count // 16384, 1)), (0,)))

    def compare(name: str, x: Any, s: list[int], axes: tuple[int, ...]) -> None:
        array, theirs = cupy.from_dlpack(x), partial(getattr(torch.fft, name), x, s, axes)
        works: dict[str, Callable[[], object]] = {
            "amorpha": partial(getattr(fft, name), array, s, axes),
            "CuPy": partial(getattr(cupy.fft, name), array, s, axes),
            "PyTorch": theirs,
            "in C order": lambda: theirs().contiguous(),
        }
        times = milliseconds(works, repeats, torch.cuda.synchronize)
        report(f"{name} {tuple(x.shape)} over {axes} {x.dtype}".replace("torch.", ""), times)

    for dtype, (shape, axes) in itertools.product((torch.float64, torch.float32), cases):
        x, s = torch.randn(shape, dtype=dtype, device="cuda"), [shape[axis] for axis in axes]
        compare("rfftn", x, s, axes)
        compare("irfftn", fft.rfftn(x, s, axes), s, axes)
        cupy.fft.config.get_plan_cache().clear()
        cupy.get_default_memory_pool().free_all_blocks()
        torch.cuda.empty_cache()


def tiny_on_gpu() -> None:
    import cupy
    import torch

    for name, host in tiny_cases()[:-1]:
        x, tensor = cupy.asarray(host), torch.as_tensor(host, device="cuda")
        compare_tiny(name, {"amorpha": (fft, x), "CuPy": (cupy.fft, x)})
        compare_tiny(name, {"amorpha": (fft, tensor), "PyTorch": (torch.fft, tensor)})


def on_cpu(threads: int, repeats: int) -> None:
    import scipy.fft

    def compare(title: str, name: str, x: Any, *arguments: Any) -> None:
        works = {
            label: partial(getattr(module, name), x, *arguments, workers=threads)
            for label, module in (("amorpha", fft), ("SciPy", scipy.fft))
        }
        report(f"{x.shape} {title}", milliseconds(works, repeats))

    random = np.random.default_rng(1)
    for shape in [(256, 256, 256), (4096, 4096), (1000, 1009)]:
        x = random.random(shape)
        compare("half spectrum", "rfftn", x)
        compare("full spectrum", "fftn", x)
        compare("back to real", "irfftn", fft.rfftn(x), shape)
        command = [sys.executable, "-c", FIRST_CALLS.format(shape=shape, threads=threads)]
        runs = [subprocess.check_output(command, timeout=60).split() for _ in range(3)]
        first, second = 1e3 * np.median(np.array(runs, dtype=float), axis=0)
        report(f"{shape} in a new process", {"second call": second, "first call": first})
    compare("complex", "fft", random.random(2**22) + 1j)
    compare("half spectrum", "rfft", random.random(2**22))
    for name, x in tiny_cases():
        compare_tiny(name, {"amorpha": (fft, x), "SciPy": (scipy.fft, x), "NumPy": (np.fft, x)})


def on_gpu(side: int, repeats: int) -> None:
    import cupy
    import torch

    from amorpha.torch import fft as differentiable

    timed = partial(milliseconds, repeats=repeats, wait=torch.cuda.synchronize)

    def in_a_loop(works: Mapping[str, Callable[[], object]]) -> dict[str, float]:
        """Ten calls in a row, so that the host's share of one overlaps the GPU's of another."""

        def ten_of(work: Callable[[], object]) -> None:
            for _ in range(10):
                work()

        times = timed({name: partial(ten_of, work) for name, work in works.items()})
        return {name: taken / 10 for name, taken in times.items()}

    tensor = torch.randn((side,) * 3, dtype=torch.float64, device="cuda")
    x = cupy.from_dlpack(tensor)

    def compare(title: str, name: str, x: Any, axes: tuple[int, ...] = (0, 1, 2)) -> None:
        works = {
            "amorpha": partial(getattr(fft, name), x, axes=axes),
            "CuPy": partial(getattr(cupy.fft, name), x, axes=axes),
            "PyTorch": partial(getattr(torch.fft, name), torch.from_dlpack(x), dim=axes),
        }
        report(f"{title} over {axes}", timed(works))

    compare("full spectrum", "fftn", x)
    compare("half spectrum", "rfftn", x)
    compare("back to real", "irfftn", fft.rfftn(x))
    compare("a matrix's full spectrum", "fftn", x.ravel()[: 4096**2].reshape(-1, 4096), (0, 1))
    for axes in [(2, 1, 0), (0, 2, 1), (0, 2), (1,), (2,)]:
        compare("half spectrum", "rfftn", x, axes)
        compare("full spectrum", "fftn", x, axes)

    adjoint = partial(fft.Transform("r2c", "forward", x.shape).apply_adjoint, fft.rfftn(x))
    report("adjoint of the half spectrum", timed({"amorpha": adjoint}))
    leaf = tensor.detach().requires_grad_()
    for name in ("rfftn", "fftn"):
        works = {}
        for label, module in (("amorpha", differentiable), ("PyTorch", torch.fft)):
            y = getattr(module, name)(leaf)
            works[label] = partial(torch.autograd.grad, y, leaf, y.detach(), retain_graph=True)
        report(f"backward of {name}, one call", timed(works))
        with torch.autograd.set_multithreading_enabled(False):
            report(f"backward of {name}, on the caller's thread", timed(works))
        report(f"backward of {name}, in a loop", in_a_loop(works))
    del works, y

    def rate(work: Callable[[], object], moved: int) -> float:
        return moved / in_a_loop({"": work})[""] / 1e9

    for dtype in ("complex128", "complex64"):
        full = fft.fftn(x).astype(dtype)
        copy = rate(partial(cupy.copyto, cupy.empty_like(full), full), 2 * full.nbytes)
        print(f"{dtype}: a copy moves {copy:.2f} TB/s")
        for axes in itertools.permutations(range(3)):
            half = fft.hermitian_fill_adjoint(full, axes)
            both = half.nbytes + full.nbytes
            rates = {
                "fill": rate(partial(fft.hermitian_fill, half, side, axes, out=full), both),
                "in place": rate(partial(fft.hermitian_fill_in_place, full, axes), full.nbytes),
                "adjoint": rate(partial(fft.hermitian_fill_adjoint, full, axes, out=half), both),
            }
            print(f"  {axes}", ", ".join(f"{name} {r / copy:.0%}" for name, r in rates.items()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--side", type=int, default=512, help="of the cube on the GPU")
    options = parser.parse_args()
    if options.device == "cuda":
        on_gpu(options.side, options.repeats)
        off_the_last_axis(options.side, options.repeats)
        tiny_on_gpu()
    else:
        on_cpu(options.threads, options.repeats)


if __name__ == "__main__":
    main()
