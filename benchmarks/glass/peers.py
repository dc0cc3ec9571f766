"""S(q) of random particles, beside freud and FINUFFT where they are installed."""

from __future__ import annotations

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from amorpha import InputWarning, glass
from benchmarks.samples import DENSITY, Reals, median_seconds

QMAX = 12.0
BINS = 100


def time_freud(positions: Reals, length: float, threads: int, modes: int) -> None:
    import freud

    freud.parallel.set_num_threads(threads)
    peer = freud.diffraction.StaticStructureFactorDirect(
        BINS, QMAX, num_sampled_k_points=round(0.03 * modes)
    )
    start = time.perf_counter()
    peer.compute((freud.box.Box.cube(length), positions - length / 2))
    print(f"freud, 3% of the wavevectors: {time.perf_counter() - start:.1f} s")


def finufft_modes(positions: Reals, length: float, threads: int) -> Callable[[], object]:
    import finufft

    side = 2 * int(QMAX * length / (2 * np.pi)) + 1
    angles = np.ascontiguousarray(2 * np.pi / length * positions.T)
    ones = np.ones(len(positions), complex)
    return partial(finufft.nufft3d1, *angles, ones, (side,) * 3, eps=1e-6, nthreads=threads)


def main() -> None:
    warnings.simplefilter("ignore", InputWarning)  # The values are uncorrelated on purpose.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--particles", type=int, default=20_000)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--freud", action="store_true", help="it takes long")
    options = parser.parse_args()
    xp: Any = __import__("cupy") if options.device == "cuda" else np

    def report(title: str, work: Callable[[], object]) -> None:
        work()
        print(f"{title}: {1e3 * median_seconds(work, options.repeats):.1f} ms", flush=True)

    n, threads = options.particles, options.threads
    length = (n / DENSITY) ** (1 / 3)
    random = np.random.default_rng(1)
    positions = length * random.random((n, 3))
    x, values = xp.asarray(positions), xp.asarray(random.random(n))
    q, amplitude = glass.density_modes(x, length, QMAX)
    rows = xp.asarray(random.integers(len(q), size=100))
    error = xp.abs(amplitude[rows] - xp.exp(-1j * (q[rows] @ x.T)).sum(axis=1)).max() / n**0.5
    print(f"{n:,} particles, {len(q):,} wavevectors; worst of 100 is off by {error:.1e} √n")

    common = {"cell": length, "threads": threads}
    report("S(q)", partial(glass.structure_factor, x, qmax=QMAX, bins=BINS, **common))
    report("density_modes", partial(glass.density_modes, x, length, QMAX, threads=threads))
    report("correlate", partial(glass.correlate, x, values, **common))
    side = (n / DENSITY) ** 0.5
    flat = x[:, :2] * (side / length)
    report("correlate in 2D", partial(glass.correlate, flat, values, cell=side, threads=threads))
    if options.device == "cpu" and find_spec("finufft"):
        report("FINUFFT, modes only", finufft_modes(positions, length, threads))
    if options.freud:
        time_freud(positions, length, threads, len(q))


if __name__ == "__main__":
    main()
