"""Set-up plus solve of the hard systems with the defaults, beside PyAMG's best method and hypre.

Each solver starts from a matrix in its own form, and on the CPU has one core. Set
OPENBLAS_NUM_THREADS=1.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from amorpha import amg, sparse
from benchmarks.amg.comparison import RTOL, Outcome, compare
from benchmarks.amg.hypre import Hypre
from benchmarks.amg.problems import PROBLEMS


def by_amorpha(matrix: sparse.Matrix, b: Any) -> Outcome:
    start = time.perf_counter()
    result = amg.solve(matrix, b, rtol=RTOL, threads=1)
    seconds = time.perf_counter() - start
    return seconds, result.iterations, result.x if matrix.device == "cpu" else result.x.get()


def by_pyamg(name: str, a: Any, b: Any) -> Outcome:
    """By the method that is quickest on this kind of system."""
    pyamg = import_module("pyamg")
    residuals: list[float] = []
    start = time.perf_counter()
    if name.startswith("supg"):
        solver, method = pyamg.air_solver(a), "fgmres"
    elif name == "complex":
        solver, method = pyamg.smoothed_aggregation_solver(a, symmetry="symmetric"), "fgmres"
    elif name == "speckled":
        signed = "classical", {"theta": 0.25, "norm": "min"}
        splitting = "RS", {"second_pass": True}
        solver, method = pyamg.ruge_stuben_solver(a, strength=signed, CF=splitting), "cg"
    else:
        solver, method = pyamg.rootnode_solver(a, strength="evolution", smooth="energy"), "cg"
    x = solver.solve(b, tol=RTOL, accel=method, maxiter=100, residuals=residuals)
    return time.perf_counter() - start, len(residuals) - 1, x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    parser.add_argument(
        "--peers", nargs="*", choices=("pyamg", "hypre"), default=["pyamg", "hypre"]
    )
    parser.add_argument("--side", type=int, default=1000, help="about the root of the rows")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()

    hypre = Hypre() if "hypre" in options.peers else None
    for name in options.only:
        rng = np.random.default_rng(0)
        a = PROBLEMS[name].make(options.side, rng).tocsr()
        b = a @ rng.random(a.shape[0])
        placed = b if options.device == "cpu" else import_module("cupy").asarray(b)
        tools: dict[str, Callable[[], Outcome]] = {
            "amorpha": partial(by_amorpha, sparse.as_matrix(a, device=options.device), placed)
        }
        if "pyamg" in options.peers:
            tools["PyAMG"] = partial(by_pyamg, name, a, b)
        if hypre is not None and name != "complex":  # Debian's build is real.
            tools["hypre"] = partial(hypre.solve, a, b, RTOL, convects=name.startswith("supg"))
        print(name)
        compare(a, b, tools, options.repeats)
    if hypre is not None:
        hypre.close()


if __name__ == "__main__":
    main()
