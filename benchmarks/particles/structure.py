"""Voronoi cells and q6 of the 12 nearest: on one core beside mdapy and freud, or on a GPU."""

from __future__ import annotations

import argparse
import os
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import amorpha
from benchmarks.samples import DENSITY, Reals, median_seconds


def samples(count: int) -> dict[str, tuple[Reals, float, Reals | None]]:
    """Positions in shuffled rows, the box's length and any radii."""
    random = np.random.default_rng(1)
    length = (count / DENSITY) ** (1 / 3)
    gas = random.random((count, 3)) * length
    side = round(count ** (1 / 3))
    sites = np.indices((side,) * 3).reshape(3, -1).T
    jittered = random.permutation(sites + random.normal(0, 0.15, sites.shape)) % side
    directions = random.normal(size=(count, 3))
    depths = (3 / (4 * np.pi) * random.random(count)) ** (1 / 3) * length
    droplet = directions * (depths / np.linalg.norm(directions, axis=1))[:, None]
    return {
        "gas": (gas, length, None),
        "dense": (jittered * length / side, length, None),
        "droplet": (droplet % (1000 * length), 1000 * length, None),
        "polydisperse": packing(gas, length),
    }


def packing(gas: Reals, length: float) -> tuple[Reals, float, Reals]:
    """Spheres of 20 and of 5 times the gas's radius clear an eighth of its volume each."""
    positions, radii = gas, np.full(len(gas), 0.4)
    for radius, offset in ((8.0, 0.0), (2.0, 0.5)):
        side = max(1, round(length / (3.2 * radius)))
        pitch = length / side
        centers = (np.indices((side,) * 3).reshape(3, -1).T + offset) * pitch
        if radius < 8:
            large = length / max(1, round(length / 25.6))
            gaps = (centers + large / 2) % large - large / 2
            is_free = np.linalg.norm(gaps, axis=1) > 8 + radius
        else:
            is_free = np.ones(len(centers), dtype=bool)
        site = np.round(positions / pitch - offset)
        is_inside = np.linalg.norm(positions - (site + offset) * pitch, axis=1) < radius
        is_inside &= is_free[np.ravel_multi_index(tuple(site.T.astype(int) % side), (side,) * 3)]
        positions = np.vstack([positions[~is_inside], centers[is_free]])
        radii = np.r_[radii[~is_inside], np.full(is_free.sum(), radius)]
    return positions, length, radii


def peers(positions: Reals, length: float) -> dict[str, dict[str, Callable[[], Any]]]:
    os.environ["MDAPY_NUM_THREADS"] = "1"
    import freud
    import mdapy

    freud.parallel.set_num_threads(1)
    system = freud.Box.cube(length), (positions - length / 2).astype(np.float32)

    def mdapy_volumes() -> Any:
        atoms = mdapy.System(pos=positions, box=mdapy.Box(length * np.eye(3)))
        atoms.cal_voronoi_volume()
        return atoms.data["volume"].to_numpy()

    def mdapy_q6() -> Any:
        atoms = mdapy.System(pos=positions, box=mdapy.Box(length * np.eye(3)))
        atoms.cal_steinhardt_bond_orientation([6], nnn=12)
        return atoms.data["ql6"].to_numpy()

    steinhardt = freud.order.Steinhardt(6)
    return {
        "voronoi": {
            "mdapy": mdapy_volumes,
            "freud": lambda: freud.locality.Voronoi().compute(system).volumes,
        },
        "q6": {
            "mdapy": mdapy_q6,
            "freud": lambda: steinhardt.compute(system, {"num_neighbors": 12}).particle_order,
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--particles", type=int, default=195_000)
    parser.add_argument("--device", default="cpu")
    parser.add_argument(
        "--no-peers",
        action="store_true",
    )
    options = parser.parse_args()
    warnings.simplefilter("ignore", amorpha.InputWarning)  # Of the droplet's surface.
    place: Callable[[Any], Any] = np.asarray
    if options.device != "cpu":
        import cupy

        place = cupy.asarray
    for name, (positions, length, radii) in samples(options.particles).items():
        common: dict[str, Any] = {"cell": length, "threads": 1}
        placed = place(positions)
        sizes = None if radii is None else place(radii)
        cells = partial(amorpha.voronoi, placed, radii=sizes, **common)
        order = partial(amorpha.order, placed, nearest=12, degrees=6, outputs="q", **common)
        has_peers = name in ("gas", "dense") and options.device == "cpu" and not options.no_peers
        others = peers(positions, length) if has_peers else {}
        for work, run, found in (("voronoi", cells, cells().volume), ("q6", order, order().q6)):
            ours = median_seconds(run, 5)
            line = f"{work}, {name}: {ours:.4f} s, {1e9 * ours / len(positions):.1f} ns each"
            for peer, call in others.get(work, {}).items():
                # freud's float32 swaps a few twelfth neighbours.
                assert np.quantile(abs(call() - found), 0.999) < 1e-3
                theirs = median_seconds(call, 3)
                line += f"; {peer} {theirs:.3f} s, {theirs / ours:.1f}x"
            print(line)


if __name__ == "__main__":
    main()
