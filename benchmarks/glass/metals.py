"""Whole commands on a Cu-Zr glass, beside LAMMPS where it is installed."""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

import amorpha
from amorpha import glass
from benchmarks.samples import Reals, median_seconds

POTENTIAL = {"style": "eam/fs", "file": "CuZr_mm.eam.fs", "elements": ["Cu", "Zr"]}
ATOMS_PER_CUBIC_ANGSTROM = 0.0575
BARS = 1.6021765e6  # In 1 eV/Å³, as LAMMPS has it.
STRAIN = 1e-5
FORCE = 1e-8

# The optimised pair style and a thin skin are LAMMPS's quickest settings.
PAIR = """
pair_style eam/fs/opt
pair_coeff * * CuZr_mm.eam.fs Cu Zr
neighbor 0.5 bin
neigh_modify delay 0
thermo_style custom step pe pxx pyy pzz pyz pxz pxy
min_modify line quadratic norm inf
"""
DUMP = "write_dump all custom {} id type x y z modify format float {}\n"
MELT = """
lattice fcc 4.1
region cell prism 0 {cells} 0 {cells} 0 {cells} 0 0 0
create_box 2 cell
create_atoms 1 box
set type 1 type/ratio 2 0.5 1
{pair}
timestep 0.005
velocity all create 4000 1
fix run all npt temp 2200 2200 0.2 iso 0 0 2
run 600
fix run all npt temp 1400 300 0.2 iso 0 0 2
run 3000
"""


def lammps(folder: Path, commands: str) -> float:
    """The seconds that the whole process takes."""
    (folder / "in").write_text("units metal\natom_modify map array\n" + commands)
    start = time.perf_counter()
    subprocess.run(["lmp", "-in", "in", "-screen", "none", "-nocite"], cwd=folder, check=True)
    return time.perf_counter() - start


def cool_melt(folder: Path, atoms: int) -> None:
    """Leaves a snapshot at 300 K and its minimum, each as a dump and a data file."""
    commands = MELT.format(cells=round((atoms / 4) ** (1 / 3)), pair=PAIR)
    commands += DUMP.format("warm.dump", "%.17g") + "write_data warm.data\n"
    commands += "velocity all set 0 0 0\nminimize 0 1e-12 100000 1000000\n"
    lammps(folder, commands + DUMP.format("cold.dump", "%.17g") + "write_data cold.data\n")


def quench(folder: Path, atoms: int, device: str) -> None:
    """Without LAMMPS: a minimum from a scrambled lattice, and that with the noise of 300 K."""
    random, side = np.random.default_rng(1), int(np.ceil(atoms ** (1 / 3)))
    cell = (atoms / ATOMS_PER_CUBIC_ANGSTROM) ** (1 / 3)
    sites = np.indices([side] * 3).reshape(3, -1).T[random.permutation(side**3)[:atoms]]
    positions = (sites + random.uniform(-0.3, 0.3, sites.shape)) * cell / side
    types = 1 + np.arange(atoms) % 2
    cold = glass.relax(positions, POTENTIAL, cell=cell, types=types, device=device).positions
    for name, moved in (("cold", cold), ("warm", cold + random.normal(0, 0.1, cold.shape))):
        frame = {"positions": moved, "cell": cell * np.eye(3), "types": types}
        amorpha.write(folder / f"{name}.dump", [frame])


def lammps_tensor(folder: Path, force: float) -> tuple[Reals, float]:
    """The slope of stress against strain, from twelve strained minimisations."""
    length = amorpha.read(folder / "cold.dump")[0].cell[0, 0]
    commands = ""
    for axis in ("x", "y", "z", "yz", "xz", "xy"):
        for strain in (STRAIN, -STRAIN):
            change = f"scale {1 + strain!r}" if len(axis) == 1 else f"delta {strain * length:.17g}"
            stresses = " ".join(f"$(p{p}:%.17g)" for p in ("xx", "yy", "zz", "yz", "xz", "xy"))
            commands += f"clear\nunits metal\nread_data cold.data\n{PAIR}"
            commands += f"change_box all {axis} {change} remap units box\n"
            commands += f'minimize 0 {force} 100000 1000000\nprint "{stresses}" append stresses\n'
    (folder / "stresses").unlink(missing_ok=True)
    seconds = lammps(folder, commands)
    pressures = np.loadtxt(folder / "stresses")
    return (pressures[1::2] - pressures[::2]).T / (2 * STRAIN * BARS), seconds


def run(folder: Path, options: argparse.Namespace) -> None:
    def timed(title: str, command: str) -> float:
        words = ["amorpha", *command.split(), "--potential", "cuzr.json", "--quiet", "--overwrite"]
        words += ["--device", options.device, "--threads", str(options.threads)]
        seconds = median_seconds(
            lambda: subprocess.run(words, cwd=folder, check=True), options.repeats
        )
        print(f"{title}: {seconds:.3f} s", flush=True)
        return seconds

    has_peer = options.device == "cpu" and shutil.which("lmp") is not None
    (folder / "cuzr.json").write_text(json.dumps(POTENTIAL))
    is_kept = (folder / "cold.dump").exists()
    if has_peer and not is_kept:
        cool_melt(folder, options.atoms)
    elif not is_kept:
        quench(folder, options.atoms, options.device)

    seconds = timed("moduli", "moduli cold.dump -o moduli.json")
    ours = np.array(json.loads((folder / "moduli.json").read_text())["birch"])
    for force in (1e-10, FORCE) if has_peer else ():
        theirs, peer_seconds = lammps_tensor(folder, force)
        print(
            f"  LAMMPS to {force:g} eV/Å: {peer_seconds:.1f} s, {peer_seconds / seconds:.1f}×;",
            end=" ",
        )
        print(f"they differ by {np.abs(theirs - ours).max() / ours.max():.0e}", flush=True)

    seconds = timed("relax", f"convert warm.dump --relax --force-tolerance {FORCE} -o ours.dump")
    if has_peer:
        commands = f"read_data warm.data\n{PAIR}minimize 0 {FORCE} 100000 1000000\n"
        peer_seconds = lammps(folder, commands + DUMP.format("theirs.dump", "%.17g"))
        print(f"  LAMMPS: {peer_seconds:.1f} s, {peer_seconds / seconds:.1f}×", flush=True)
    timed("density of states", "vdos cold.dump -o vdos.csv")
    timed("local moduli", "stiffness cold.dump -o stiffness.dump")
    timed("moduli and ten modes", "moduli cold.dump --modes 10 -o moduli.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    parser.add_argument("--atoms", type=int, default=4000)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="keeps the glass for another run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run(options.folder or Path(scratch), options)


if __name__ == "__main__":
    main()
