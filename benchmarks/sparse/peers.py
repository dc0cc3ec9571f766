"""Assembly and products, beside SciPy on the CPU, or PyTorch and CuPy on a GPU.

Indices are int32 and values float64, already on the device. Each result has sorted columns and
summed duplicates.
"""

from __future__ import annotations

import argparse
import resource
import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from amorpha import sparse
from benchmarks.samples import median_seconds

Triplets = tuple[Any, Any, Any, int]


def random_triplets(xp: Any, count: int) -> Triplets:
    """Fifty in each row."""
    size = count // 50
    random = xp.random.default_rng(1)
    rows, cols = random.integers(0, size, (2, count), dtype="int32")
    return rows, cols, random.random(count), size


def mesh_triplets(xp: Any, count: int) -> Triplets:
    """The 8 × 8 matrices of a cube of hexahedra, element by element."""
    side = round((count / 64) ** (1 / 3))
    grid = xp.arange((side + 1) ** 3, dtype="int32").reshape((side + 1,) * 3)
    corners = [grid[i : i + side, j : j + side, k : k + side] for i, j, k in np.ndindex(2, 2, 2)]
    nodes = xp.stack(corners, axis=-1).reshape(-1, 8)
    rows, cols = xp.repeat(nodes, 8, axis=1).ravel(), xp.tile(nodes, (1, 8)).ravel()
    return rows, cols, xp.random.default_rng(1).random(rows.size), grid.size


def transposed(triplets: Triplets) -> Triplets:
    rows, cols, values, size = triplets
    return cols, rows, values, size


def sorted_triplets(xp: Any, count: int) -> Triplets:
    """A band of 25 diagonals, in the order that a matrix stores them."""
    places = xp.arange(count, dtype="int32")
    rows = places // 25
    return rows, rows + places % 25, xp.random.default_rng(1).random(count), count // 25 + 24


def poisson(xp: Any, side: int) -> sparse.Matrix:
    grid = xp.arange(side**3, dtype="int32").reshape((side,) * 3)
    shape = (side**3, side**3)
    matrix = sparse.from_coo(grid, grid, 6.0, shape)
    for axis in range(3):
        line = xp.moveaxis(grid, axis, 0)
        links = sparse.from_coo(line[1:], line[:-1], -1.0, shape)
        matrix = matrix + links + links.T
    return matrix


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.repeats: int = options.repeats
        self.on_gpu: bool = options.device == "cuda"
        self.xp: Any = __import__("cupy") if self.on_gpu else np

    def seconds(self, work: Callable[[], object]) -> float:
        def finished() -> None:
            work()
            if self.on_gpu:
                self.xp.cuda.Device().synchronize()

        finished()
        return median_seconds(finished, self.repeats)

    def report(self, title: str, ours: Callable[[], object], **peers: Callable[[], object]) -> None:
        own = self.seconds(ours)
        times = {name: self.seconds(work) for name, work in peers.items()}
        beside = "".join(f"  {name} {1e3 * t:.2f} ms ({t / own:.1f}x)" for name, t in times.items())
        print(f"{title:40}{1e3 * own:9.2f} ms{beside}", flush=True)

    def assembly_peers(self, triplets: Triplets) -> dict[str, Callable[[], object]]:
        rows, cols, values, size = triplets
        parts, shape = (values, (rows, cols)), (size, size)
        if not self.on_gpu:
            from scipy.sparse import coo_array

            return {"SciPy": lambda: coo_array(parts, shape=shape).tocsr()}
        import torch
        from cupyx.scipy.sparse import coo_matrix

        indices = torch.from_dlpack(self.xp.stack([rows, cols])).long()
        tensor = torch.from_dlpack(values)
        return {
            "PyTorch": lambda: torch.sparse_coo_tensor(indices, tensor, shape).to_sparse_csr(),
            "CuPy": lambda: coo_matrix(parts, shape=shape).tocsr(),
        }

    def assemble(self, name: str, triplets: Triplets) -> None:
        rows, cols, values, size = triplets
        title = f"{rows.size / 1e6:.0f}M {name} triplets"
        peers = self.assembly_peers(triplets)
        self.report(title, lambda: sparse.from_coo(rows, cols, values, (size, size)), **peers)

    def assemble_every_way(self, name: str, triplets: Triplets) -> None:
        self.assemble(name, triplets)
        rows, cols, values, size = triplets
        shape = (size, size)
        plan = sparse.AssemblyPlan(rows, cols, shape)
        matrix = plan.assemble(values)
        self.report("  refill", lambda: plan.refill(matrix, values))
        planar = self.xp.stack([rows, cols, values])
        interleaved = planar.T.copy()
        self.report("  one float64 array, planar", lambda: sparse.from_triplets(planar, shape))
        self.report("  and interleaved", lambda: sparse.from_triplets(interleaved, shape))

    def multiply(self, side: int) -> None:
        ours = poisson(self.xp, side)
        name, theirs = ("CuPy", ours.to_cupy()) if self.on_gpu else ("SciPy", ours.to_scipy())
        x = self.xp.random.default_rng(1).random(side**3)
        assert abs(ours @ x - theirs @ x).max() < 1e-13
        self.report(
            f"Poisson {side}³ times a vector", lambda: ours @ x, **{name: lambda: theirs @ x}
        )
        self.report("  times itself", lambda: ours @ ours, **{name: lambda: theirs @ theirs})


def assemble_huge(count: int) -> None:
    """Triplet k goes to row k mod R and column k mod 3, so the sums are known."""
    size = 50_000_000  # Coprime to 3.
    repeats = count // (3 * size)
    rows = np.tile(np.arange(size, dtype="int32"), 3 * repeats)
    cols = np.tile(np.arange(3, dtype="int32"), size * repeats)
    values = np.repeat(np.arange(1, repeats + 1, dtype="float32"), 3 * size)
    start = time.perf_counter()
    matrix = sparse.from_coo(rows, cols, values, (size, 3))
    seconds = time.perf_counter() - start
    assert matrix.nnz == 3 * size
    assert (matrix.values == repeats * (repeats + 1) // 2).all()
    assert (matrix.columns == cols[: 3 * size]).all()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{rows.size} triplets, {matrix.offsets.dtype} offsets: {seconds:.1f} s, {peak:.0f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--huge", action="store_true", help="only 2.25e9 triplets, in some 70 GB")
    options = parser.parse_args()
    if options.huge:
        assemble_huge(2_250_000_000)
        return
    warnings.filterwarnings("ignore", "Sparse")
    bench = Bench(options)
    count = 100_000_000 if bench.on_gpu else 10_000_000
    bench.assemble_every_way("random", random_triplets(bench.xp, count))
    bench.assemble_every_way("mesh", mesh_triplets(bench.xp, count))
    bench.assemble("column-major mesh", transposed(mesh_triplets(bench.xp, count)))
    bench.assemble("sorted", sorted_triplets(bench.xp, count))
    bench.multiply(256 if bench.on_gpu else 100)


if __name__ == "__main__":
    main()
