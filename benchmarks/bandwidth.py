"""How fast memory is copied, which is what the floors are worked out from."""

from __future__ import annotations

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from benchmarks.samples import median_seconds


def on_cpu(threads: int, numbers: int) -> float:
    sources = np.array_split(np.random.default_rng(1).random(numbers), threads)
    targets = [source.copy() for source in sources]
    with ThreadPoolExecutor(threads) as pool:
        return median_seconds(lambda: list(pool.map(np.copyto, targets, sources)), 9)


def on_gpu(numbers: int) -> float:
    import cupy

    source = cupy.random.default_rng(1).random(numbers)
    target = source.copy()

    def copy() -> None:
        cupy.copyto(target, source)
        cupy.cuda.Device().synchronize()

    return median_seconds(copy, 9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    numbers, copies = 2**29, {"GPU": on_gpu}
    if parser.parse_args().device == "cpu":
        counts = {1, len(os.sched_getaffinity(0))}
        numbers, copies = 2**26, {f"{count} threads": partial(on_cpu, count) for count in counts}
    for name, copy in copies.items():
        print(f"{name}: {16e-9 * numbers / copy(numbers):.1f} GB/s, read and written")


if __name__ == "__main__":
    main()
