"""Times reading and writing Matrix Market files, beside SciPy on as many threads.

Files are read from the page cache. Our writer waits for the disk, so SciPy's is also timed with
an fsync. Our reader ends with CSR, so SciPy's is also timed with tocsr.
"""

from __future__ import annotations

import argparse
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse
from scipy.io import _fast_matrix_market

from amorpha.sparse import as_matrix, read_matrix_market, write_matrix_market
from benchmarks.samples import median_seconds


def samples(entries: int) -> dict[str, tuple[Any, str]]:
    """Each matrix, and the symmetry to write it with."""
    random = np.random.default_rng(1)
    rows = entries // 20
    positions = tuple(random.integers(0, rows, (2, entries), dtype=np.int32))
    scattered = scipy.sparse.csr_array((random.normal(size=entries), positions), (rows, rows))
    line = scipy.sparse.diags_array(
        [-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(round((entries / 4) ** (1 / 3)),) * 2
    )
    poisson = scipy.sparse.kronsum(scipy.sparse.kronsum(line, line), line, format="csr")
    return {
        "Random, full precision": (scattered, "general"),
        "3D Poisson, symmetric": (poisson, "symmetric"),
        "Dense, 10 columns": (random.normal(size=(entries // 10, 10)), "general"),
    }


def compare(title: str, path: Path, matrix: Any, symmetry: str, threads: int, repeats: int) -> None:
    is_sparse = scipy.sparse.issparse(matrix)
    ours = as_matrix(matrix) if is_sparse else matrix

    def write_with_scipy(*, sync: bool) -> None:
        scipy.io.mmwrite(path, matrix, symmetry=symmetry)
        if sync:
            with path.open("rb") as file:
                os.fsync(file.fileno())

    writers: dict[str, Callable[[], object]] = {
        "write_matrix_market": lambda: write_matrix_market(
            path, ours, symmetry=symmetry, threads=threads
        ),
        "mmwrite": lambda: write_with_scipy(sync=False),
        "mmwrite, fsync": lambda: write_with_scipy(sync=True),
    }
    readers: dict[str, Callable[[], object]] = {
        "read_matrix_market": lambda: read_matrix_market(path, threads=threads),
        "mmread": lambda: scipy.io.mmread(path),
    }
    if is_sparse:
        readers["mmread, tocsr"] = lambda: scipy.io.mmread(path).tocsr()
    print(f"\n{title}")
    for group in (writers, readers):
        times = [median_seconds(work, repeats) for work in group.values()]
        for name, seconds in zip(group, times, strict=True):
            print(f"  {name:<22}{1e3 * seconds:9.1f} ms{seconds / times[0]:7.2f}×")
    print(f"  The file that was read has {path.stat().st_size / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=5_000_000, help="lines in each file")
    parser.add_argument("--repeats", type=int, default=5, help="the median counts")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()
    _fast_matrix_market.PARALLELISM = options.threads  # What threadpoolctl would set.
    print(f"{options.entries} entries, {options.threads} thread(s), last column: time over ours")
    with tempfile.TemporaryDirectory() as folder:
        for title, (matrix, symmetry) in samples(options.entries).items():
            path = Path(folder) / "a.mtx"
            compare(title, path, matrix, symmetry, options.threads, options.repeats)


if __name__ == "__main__":
    main()
