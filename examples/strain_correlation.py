"""Draws the spatial correlation of the local shear between consecutive frames of a trajectory.

Rearrangements strain their surroundings as quadrupoles, which gives the map lobes of both signs.
"""

import argparse
from itertools import pairwise

import amorpha
from amorpha import glass, plot


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trajectory")
    parser.add_argument("--cutoff", type=float, required=True)
    parser.add_argument("-o", "--output", required=True, help=".png, .svg or .pdf")
    options = parser.parse_args()

    frames = list(amorpha.read(options.trajectory))
    strains = [amorpha.local_strain(*pair, cutoff=options.cutoff) for pair in pairwise(frames)]
    correlation = glass.correlate(
        frames[1:],
        [(strain.gradient[:, 0, 1] + strain.gradient[:, 1, 0]) / 2 for strain in strains],
        selected=[strain.valid for strain in strains],
        device="auto",
    )
    plot.save(plot.correlation(correlation, title="Local shear strain"), options.output)
    print(f"correlation length {correlation.length:.4g}")


if __name__ == "__main__":
    main()
