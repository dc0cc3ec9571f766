"""g(r) on one core, beside freud."""

from __future__ import annotations

import argparse

import freud
import numpy as np

import amorpha
from benchmarks.particles.peers import order_name, report
from benchmarks.samples import Reals, lammps_order, median_seconds, sheared_frames

RMAX = 3.0
BINS = 200


def compare(positions: Reals, cell: Reals, work: str, repeats: int) -> None:
    box = freud.Box.from_matrix(cell.T)
    centered = (positions - cell.sum(axis=0) / 2).astype(np.float32)
    peer = freud.density.RDF(bins=BINS, r_max=RMAX, normalization_mode="finite_size")

    def run() -> Reals:
        return np.asarray(amorpha.rdf(positions, cell=cell, rmax=RMAX, bins=BINS, threads=1).g)

    ours = median_seconds(run, 11)
    theirs = median_seconds(lambda: peer.compute((box, centered)), repeats)
    # freud's float32 moves a few pairs to the next shell, and the inner shells hold few.
    np.testing.assert_allclose(run()[BINS // 4 :], peer.rdf[BINS // 4 :], rtol=5e-3)
    report(work, ours, "freud", theirs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, default=195_000)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    freud.parallel.set_num_threads(1)
    [(positions, cell)] = sheared_frames(options.particles, 1)
    for shuffled in (False, True):
        rows = positions if shuffled else positions[lammps_order(positions)]
        work = f"{options.particles}, {BINS} bins to {RMAX}, {order_name(shuffled)}"
        compare(rows, cell, work, options.repeats)


if __name__ == "__main__":
    main()
