"""Embedded-atom potentials: LAMMPS's, and a made-up one that needs no LAMMPS."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from support import ROOT

from amorpha import glass

METAL = ROOT / "tests" / "data" / "metal"
LIBRARY = Path(os.environ.get("LAMMPS_POTENTIALS", "/usr/share/lammps/potentials"))
CU_ZR = json.loads((METAL / "minimum.json").read_text())
BARS = 1.6021765e6  #: In 1 eV/Å³, as LAMMPS has it.
GIGAPASCALS = 160.21766
MASSES = np.array([np.nan, 60.0, 25.0])  #: Of the made-up elements, by type.
CUTOFF = 5.5

needs_library = pytest.mark.skipif(not LIBRARY.is_dir(), reason="LAMMPS's potentials are absent")


def taper(r):
    return np.clip(1 - (r / CUTOFF) ** 4, 0, None) ** 4


def embedding(element, density):
    return -(1.0 + 0.3 * element) * np.sqrt(density + 0.5) + 0.004 * density**2


def density_from(source, target, r):
    return (1 + 0.4 * source - 0.15 * target) * np.exp(-1.6 * (r - 2.6)) * taper(r)


def pair_energy(a, b, r):
    decay = np.exp(-1.5 * (r - 2.5 - 0.25 * (a + b)))
    return (0.2 + 0.08 * (a != b)) * (decay**2 - 2 * decay) * taper(r)


def alloy_lines(points=2000):
    """An eam/fs file of the elements Aa and Bb, with five numbers on each line of a table."""
    r, density = np.linspace(0, CUTOFF, points), np.linspace(0, 60, points)

    def table(values):
        return [" ".join(f"{v:.16e}" for v in values[k : k + 5]) for k in range(0, points, 5)]

    lines = ["A made-up alloy", "", "", "2 Aa Bb"]
    lines.append(f"{points} {density[1]:.17g} {points} {r[1]:.17g} {CUTOFF}")
    for a in (0, 1):
        lines += [f"{29 + a} {MASSES[a + 1]} 3.6 fcc", *table(embedding(a, density))]
        lines += table(density_from(a, 0, r)) + table(density_from(a, 1, r))
    for a, b in ((0, 0), (1, 0), (1, 1)):
        lines += table(r * pair_energy(a, b, r))
    return lines


def write_alloy(folder):
    """Gives the potential, which is also in alloy.json."""
    (folder / "alloy.eam.fs").write_text("\n".join(alloy_lines()) + "\n")
    potential = {"style": "eam/fs", "file": str(folder / "alloy.eam.fs"), "elements": ["Aa", "Bb"]}
    (folder / "alloy.json").write_text(json.dumps(potential))
    return potential


def scrambled(dimension, side, spacing=2.5, disorder=0.25):
    """A square or cubic lattice with disorder, in a leaning cell: positions, and the keywords."""
    random = np.random.default_rng(0)
    sites = np.indices([side] * dimension).reshape(dimension, -1).T
    cell = side * spacing * (np.eye(dimension) + 0.15 * np.tri(dimension, k=-1))
    positions = (sites + random.uniform(-disorder, disorder, sites.shape)) @ cell / side
    return positions, {"cell": cell, "types": random.permutation(1 + np.arange(len(sites)) % 2)}


def quenched(potential, dimension, side):
    positions, given = scrambled(dimension, side)
    return glass.relax(positions, potential, **given).positions, given


def strain_matrices(dimension):
    """A unit of each engineering strain, in Voigt order."""
    pairs = [(0, 0), (1, 1), (2, 2), (1, 2), (0, 2), (0, 1)]
    axes = np.eye(dimension)
    outer = [np.outer(axes[a], axes[b]) for a, b in pairs if max(a, b) < dimension]
    return [(matrix + matrix.T) / 2 for matrix in outer]
