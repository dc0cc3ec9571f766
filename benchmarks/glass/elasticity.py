"""Moduli and soft modes of a quenched glass, beside matscipy and SciPy where they are installed."""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

from amorpha import glass
from benchmarks.glass.glasses import KOB_ANDERSEN, MODELS, Glass, quench
from benchmarks.samples import Reals, median_seconds

MODES = 10


def timed(title: str, work: Callable[[], Any], repeats: int) -> tuple[Any, float]:
    """With no repeats, the first call is the one that counts."""
    start = time.perf_counter()
    result = work()
    seconds = median_seconds(work, repeats) if repeats else time.perf_counter() - start
    print(f"{title}: {seconds:.3f} s", end="")
    return result, seconds


def matscipy_total(sample: Glass, rtol: float) -> Reals:
    """Born's tensor plus the non-affine one, for a 3D Kob-Andersen glass."""
    from ase import Atoms
    from matscipy.calculators.pair_potential.calculator import LennardJonesLinear, PairPotential
    from matscipy.elasticity import nonaffine_elastic_contribution

    types, cell = sample.particles["types"], [sample.particles["cell"]] * 3
    atoms = Atoms(numbers=types, positions=sample.positions, cell=cell, pbc=True)
    laws = {pair: LennardJonesLinear(e, s, 2.5 * s) for pair, (e, s) in KOB_ANDERSEN.items()}
    atoms.calc = PairPotential(laws)
    total = atoms.calc.get_property("born_constants", atoms)
    total = total + nonaffine_elastic_contribution(atoms, cg_parameters={"rtol": rtol, "atol": 0})
    a, b = np.array([0, 1, 2, 1, 0, 0]), np.array([0, 1, 2, 2, 2, 1])
    return np.asarray(total[a[:, None], b[:, None], a, b])


def compare_moduli(sample: Glass, repeats: int, with_peer: bool, **where: Any) -> None:
    for rtol in (1e-5, 1e-10):
        work = sample.call(glass.moduli, rtol=rtol, **where)
        ours, seconds = timed(f"moduli to {rtol:g}", work, repeats)
        print(f", {ours.iterations} iterations of {ours.preconditioner}", flush=True)
        if with_peer:
            theirs, peer_seconds = timed("  matscipy", partial(matscipy_total, sample, rtol), 0)
            error = np.abs(theirs - ours.total).max() / ours.total.max()
            print(f", {peer_seconds / seconds:.1f}×; they differ by {error:.0e}", flush=True)


def compare_modes(sample: Glass, repeats: int, with_peer: bool, **where: Any) -> None:
    work = sample.call(glass.soft_modes, count=MODES, **where)
    ours, seconds = timed(f"{MODES} modes", work, repeats)
    print(f", {ours.iterations} iterations of {ours.preconditioner}", flush=True)
    work = sample.call(glass.hessian, **where)
    hessian, _ = timed("Hessian", work, repeats)
    print()
    if not with_peer:
        return
    from scipy.sparse.linalg import eigsh

    # It gets the matrix for free, and the same tolerance. A basis above its default is quicker.
    count = MODES + sample.positions.shape[1]
    for basis in (None, 80):
        peer = partial(eigsh, hessian.to_scipy(), count, which="SA", tol=1e-7, ncv=basis)
        (values, _), peer_seconds = timed(f"  eigsh with ncv={basis}", peer, 0)
        found = np.sort(values[values > 1e-6 * values.max()])[:MODES]
        error = np.abs(found / ours.eigenvalues - 1).max()
        print(f", {peer_seconds / seconds:.1f}×; they differ by {error:.0e}", flush=True)


def compare_preconditioners(sample: Glass, repeats: int, **where: Any) -> None:
    for function in (glass.moduli, glass.soft_modes):
        for kind in ("block-jacobi", "multigrid"):
            work = sample.call(function, preconditioner=kind, **where)
            result, _ = timed(f"{function.__name__} with {kind}", work, repeats)
            print(f", {result.iterations} iterations", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--model", choices=MODELS, default="kob-andersen")
    parser.add_argument("--particles", type=int, default=8000)
    parser.add_argument("--dimension", type=int, choices=(2, 3), default=3)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--preconditioners", action="store_true", help="compare the two instead")
    parser.add_argument("--quench-only", action="store_true")
    options = parser.parse_args()
    where = {"device": options.device, "threads": options.threads}

    work = partial(
        quench, options.model, options.particles, options.dimension, options.device, options.seed
    )
    sample, _ = timed("quench from random positions, on all threads", work, 0)
    print(f", {sample.steps} steps", flush=True)
    if options.quench_only:
        return
    if options.preconditioners:
        compare_preconditioners(sample, options.repeats, **where)
        return
    six_digits = np.char.mod("%g", sample.positions).astype(float)
    relax = partial(glass.relax, six_digits, sample.potential, **sample.particles, **where)
    print(f", {timed('relax from six digits', relax, 0)[0].steps} steps")
    has_peers = options.device == "cpu" and (options.model, options.dimension) == (
        "kob-andersen",
        3,
    )
    compare_moduli(sample, options.repeats, has_peers and bool(find_spec("matscipy")), **where)
    compare_modes(sample, options.repeats, has_peers, **where)


if __name__ == "__main__":
    main()
