"""Lists the clusters that rearrange between consecutive frames of a trajectory."""

import argparse
from itertools import pairwise

import amorpha


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trajectory")
    parser.add_argument("--cutoff", type=float, required=True)
    parser.add_argument("--threshold", type=float, required=True, help="of D2min")
    options = parser.parse_args()

    for before, after in pairwise(amorpha.read(options.trajectory)):
        strain = amorpha.local_strain(before, after, cutoff=options.cutoff, device="auto")
        clusters = amorpha.find_clusters(after, strain, options.threshold, cutoff=options.cutoff)
        print(after.index, *clusters.sizes)


if __name__ == "__main__":
    main()
