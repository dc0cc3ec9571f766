"""Neighbour lists through Python, beside vesin. On a GPU the arrays are CuPy's."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
import vesin

import amorpha
from benchmarks.samples import lammps_order, median_seconds, sheared_frames

OUTPUTS = {"i": "i", "j": "j", "shifts": "S", "vectors": "D", "distances": "d"}


def compare(positions: Any, cell: Any, cutoff: float, outputs: list[str], half: bool) -> None:
    arrays = np
    if not isinstance(positions, np.ndarray):
        import cupy as arrays  # type: ignore[no-redef]

    def seconds(work: Callable[[], Any]) -> tuple[float, int]:
        bonds = len(work()[0])
        # Reading one element waits for the GPU.
        return median_seconds(lambda: int(work()[0][-1]), 5 if arrays is np else 15), bonds

    peer = vesin.NeighborList(cutoff=cutoff, full_list=not half)
    letters, box = "".join(OUTPUTS[name] for name in outputs), arrays.asarray(cell)
    ours, bonds = seconds(
        lambda: amorpha.neighbor_list(
            positions, cutoff=cutoff, cell=cell, outputs=outputs, half=half
        )
    )
    # Without a copy, vesin also reuses its arrays from call to call.
    theirs, their_bonds = seconds(lambda: peer.compute(positions, box, True, letters, copy=False))
    np.testing.assert_equal(bonds, their_bonds)
    print(
        f"  cutoff {cutoff}, {'half' if half else 'full'} list of {letters:6}"
        f"amorpha {1e3 * ours:7.1f} ms  vesin {1e3 * theirs:7.1f} ms  {theirs / ours:4.1f}x"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, default=1_000_000)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_args()
    ((shuffled, cell),) = sheared_frames(options.particles, 1)
    for name, rows in {
        "LAMMPS's order": shuffled[lammps_order(shuffled)],
        "shuffled": shuffled,
    }.items():
        print(f"{options.particles} particles, {name}")
        positions = rows
        if options.device == "cuda":
            import cupy

            positions = cupy.asarray(rows)
        for cutoff in (1.5, 2.5) if options.device == "cuda" else (1.5,):
            compare(positions, cell, cutoff, list(OUTPUTS), half=False)
            compare(positions, cell, cutoff, ["i", "j"], half=False)
            compare(positions, cell, cutoff, ["i", "j"], half=True)


if __name__ == "__main__":
    main()
